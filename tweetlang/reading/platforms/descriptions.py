"""Load `platforms.toml`, which says where each platform keeps the parts of a post: its text, id and so on.

The file's last entry, `USUAL`, lists the *usual names*: the field names that are tried for any source.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DESCRIPTIONS = tomllib.loads(Path(__file__).with_name("platforms.toml").read_text("utf-8"))
ENVELOPES = frozenset(DESCRIPTIONS["wrappers"].split())  # Keys, such as `data`, that may hold posts.
_IDENTIFYING_PARTS = ("id", "uri", "author", "original", "original_author")
# The attributes of `Platform` that say where a value is, and those that are tests on a record.
PARTS = ("text", "title", *_IDENTIFYING_PARTS, "own", "profile", "time", "version")
CONDITIONS = ("marks", "post_if", "deleted_if", "edited_if", "restores_if")
# A path in braces inside a template, such as `{did}`.
TEMPLATE_PATH = re.compile(r"\{([^}]*)\}")
# Platforms that the code treats specially. HPLT's list of languages ranks guesses, so only the first counts.
TWITTER_V1, TWITTER_V2, RANKED_LABELS = "Twitter v1", "Twitter v2", "HPLT"
# Platforms whose texts are HTML even when they hold no tag.
ALWAYS_HTML = ("Mastodon", "ActivityPub")


@dataclass(frozen=True, eq=False)
class Platform:
    """One kind of record: how to recognise it, and where its parts are.

    A *part*, such as `text`, is a list of dotted paths separated by spaces, and the first path that has a
    value is used. It may also be a template, such as `at://{did}/{rkey}`. A part that is left empty is looked
    for under its usual names.

    A *condition*, such as `marks`, is a list of terms that must all hold, with `|` between alternative lists.
    The term `path` means that the field has a value, `path?` that it exists, and `path=value` that it has
    this value (in lower case). A `!` before a term negates it.
    """

    name: str
    marks: str
    """The condition by which these records are recognised."""
    text: str = ""
    title: str = ""
    id: str = ""
    uri: str = ""
    """A globally unique name, for platforms whose `id` is valid on one server or for one version only."""
    own: str = ""
    """The language that the post itself states."""
    profile: str = ""
    """The language of the author's profile."""
    author: str = ""
    original: str = ""
    """In a retweet or boost, the id of the post that is shared."""
    original_author: str = ""
    time: str = ""
    version: str = ""
    """A value that sorts the versions of an edited post, with the latest last."""
    post_if: str = ""
    """If this is set, a record that fails it is not a post but an event, such as a like."""
    deleted_if: str = ""
    edited_if: str = ""
    withdraws: str = ""
    """If this is set, the record is an event, and its `id` names a `post`, a `version` or an `account`."""
    restores_if: str = ""
    """The condition under which the event undoes an earlier one."""
    event: str = ""
    """A name shared by entries that undo each other's events. By default it is the entry's `marks`."""
    is_export: bool = False
    """Whether such records come from one account's export of its own posts."""
    hook: str = ""
    """The name of a function in `hooks`, for whatever paths cannot express."""
    uses: str = ""
    """Further paths that the hook needs."""


def _load() -> Iterator[Platform]:
    """Yield the file's entries. One with the key `each` is repeated for each string, which replaces *."""
    for entry in DESCRIPTIONS["platform"]:
        for variant in entry.pop("each", [""]):
            keys: dict[str, Any] = {k: v if v is True else v.replace("*", variant) for k, v in entry.items()}
            yield Platform(**keys)


*PLATFORMS, USUAL = _load()


def paths_of(platforms: Iterable[Platform], attributes: Iterable[str]) -> list[str]:
    """Return every path that these parts and conditions of these platforms mention."""
    rows = [getattr(platform, name) for platform in platforms for name in attributes]
    # Drop the `=value` of each term. The paths are then those in a template's braces, or else every word.
    rows = [re.sub(r"=\S*", "", row) for row in rows]
    return [path for row in rows for path in TEMPLATE_PATH.findall(row) or re.findall(r"[\w.]+", row)]
