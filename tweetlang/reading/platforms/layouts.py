"""Decide from a record's field names which platforms it may be from, and which fields to read for each.

A platform's *marks* are the condition on fields by which its records are recognised. The *parts* of a post
are the values to read, such as its text, id and author, and each is found at a dotted *path* such as
`user.lang`. The *usual names* (`USUAL`) are the fallback paths for any source. All come from
`platforms.toml`.
"""

import re
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from tweetlang.reading.platforms.descriptions import CONDITIONS, PARTS, PLATFORMS, USUAL, Platform, paths_of
from tweetlang.reading.platforms.paths import PathFinder, fold
from tweetlang.reading.platforms.values import is_missing, plain

# The usual names for the text are listed in order of preference. Those ahead of `text`, such as `full_text`,
# hold the complete version of a post whose `text` field may be truncated.
_FULL_TEXTS = tuple(takewhile("text".__ne__, USUAL.text.split()))
# Column names that suggest gold-standard labels, such as `true_lang` once its punctuation is removed.
_TRUTH = re.compile(r"(?:gold|truth|true|manual|human|hand|correct(?:ed)?|annotated)(?:lang|language|label)?")

found_in = PathFinder(paths_of((*PLATFORMS, USUAL), (*PARTS, *CONDITIONS, "uses"))).found_in
"""Map each path that any platform mentions, and that a record has, to its value there."""


@cache
def _terms_of(condition: str) -> list[list[tuple[str, str, str]]]:
    """Parse a condition into its alternatives, each of which is a list of terms that must all hold.

    A term becomes (negation, path, wanted). `path=value` tests a field's value, `path?` that the field
    exists, a bare `path` that it is filled, and a leading `!` negates the test. So `a=1 !b | c?` gives
    [[("", "a", "1"), ("!", "b", "")], [("", "c", "?")]].
    """
    return [re.findall(r"(!?)([\w.]+)=?(\S*)", each) for each in condition.split("|") if each]


def holds(condition: str, found: dict[str, Any]) -> bool:
    """Test a condition on `found`, a record's values by path. An empty condition never holds."""
    # The first term that fails rules out its alternative. An alternative with no such term is enough.
    for terms in _terms_of(condition):
        for negation, path, wanted in terms:
            value = found.get(path)
            if wanted == "?":
                is_met = path in found
            elif wanted:
                is_met = not isinstance(value, dict | list) and str(plain(value)).lower() == wanted
            else:
                is_met = not is_missing(value)
            if is_met == bool(negation):
                break
        else:
            return True
    return False


class Layout(NamedTuple):
    """A platform, and for each part of a post the paths that a given record has."""

    platform: Platform
    parts: dict[str, tuple[str, ...]]


@lru_cache(maxsize=4096)
def layouts(paths: tuple[str, ...]) -> list[Layout]:
    """Return a layout for each platform that a record with these paths may be from, and last the fallback.

    A platform qualifies if the fields that identify it are present. Their values are not tested here.
    """

    def parts_of(platform: Platform) -> dict[str, tuple[str, ...]]:
        """Map each part that the platform describes to those of its paths that the record has."""
        rows = {part: getattr(platform, part).split() for part in PARTS}
        # A path with braces is a template, such as `at://{did}/{rkey}`, and is always kept.
        return {part: tuple(p for p in row if p in paths or "{" in p) for part, row in rows.items() if row}

    def may_fit(platform: Platform) -> bool:
        """Tell whether the record has every path that one alternative of the marks needs."""
        return any(all(no or path in paths for no, path, _ in terms) for terms in _terms_of(platform.marks))

    # A record may have several usual names for one part. For the text, the post's own language (`own`) and
    # the id, the later names may mean something else, so only the first and a few exceptions are kept.
    usual = parts_of(USUAL)
    # An empty `text` falls back on `content`, but not on `comment`, which may be an annotator's note.
    usual["text"] = _first_and(usual["text"], (*_FULL_TEXTS, "content"))
    usual["own"] = _first_and(usual["own"], ("reblog.language",))
    # Keep the first id field, and the next one too if the record has Twitter's `id_str`.
    usual["id"] = usual["id"][: 1 + ("id_str" in paths)]
    return [*(Layout(p, usual | parts_of(p)) for p in PLATFORMS if may_fit(p)), Layout(USUAL, usual)]


def _first_and(paths: tuple[str, ...], always: tuple[str, ...]) -> tuple[str, ...]:
    """Keep the paths in `always`, and the first ordinary path.

    The paths in `_FULL_TEXTS` are not ordinary, nor is `reblog.language`, the language of a post that was
    shared on Mastodon. They take precedence but are often empty, so another path must be kept beside them.
    """
    first = next((path for path in paths if path not in (*_FULL_TEXTS, "reblog.language")), None)
    return tuple(path for path in paths if path in always or path == first)


class Columns(NamedTuple):
    """The columns of a table that hold each part of a post. Of several, the first with a value is used.

    `own` is the language that the post states, and `profile` is the language of its author's profile.
    """

    text: tuple[str, ...]
    own: tuple[str, ...]
    profile: tuple[str, ...]
    id: tuple[str, ...]
    author: tuple[str, ...]


@lru_cache(maxsize=256)
def usual_columns(names: tuple[str, ...]) -> Columns:
    """Find the parts of a post among a table's column names. The main text column is the last of `text`."""
    # Treat the header as a record whose values are its own names, so that `found` maps paths to columns.
    found = found_in({name: name for name in names})
    *platforms, usual = (layout.parts for layout in layouts(tuple(found)))
    # If no column has a usual name for the text, take the title and text of the first platform that has any.
    own = [each for each in platforms if each["text"] or each.get("title")]
    parts = usual | {"text": own[0].get("title", ()) + own[0]["text"]} if own and not usual["text"] else usual
    return Columns(*(tuple(found[path] for path in parts[part]) for part in Columns._fields))


@lru_cache(maxsize=256)
def label_candidates(names: tuple[str, ...]) -> list[str]:
    """Return the field names that might hold gold-standard labels, such as `lang` and `true_lang`."""
    # The usual names for a post's language, without the first, which is Mastodon's `reblog.language`.
    usual = set(map(fold, USUAL.own.split()[1:]))
    return [name for name in names if fold(name) in usual or _TRUTH.fullmatch(fold(name))]


def may_be_a_number(name: str) -> bool:
    """Tell whether a usual name for the text, such as `post`, could also be that of a count or a link."""
    return "text" not in name.lower()
