"""Which platforms a record or a table may be of, going by its names, and where its parts then are."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tweetlang.reading.platforms.known import PLATFORMS, USUAL, Platform
from tweetlang.reading.platforms.paths import Paths, fold, matching_name
from tweetlang.reading.platforms.values import is_missing, plain

PARTS = ("text", "title", "id", "uri", "own", "profile", "author", "time", "version")
CONDITIONS = ("marks", "post_if", "deleted_if", "edited_if")
TEMPLATE_PATH = re.compile(r"\{([^}]*)\}")

_WHOLE_TEXTS = USUAL.text.partition(" text ")[0].split()
_TRUTH = re.compile(
    r"(?:gold|truth|true|manual|human|hand|correct|corrected|annotated)(?:lang|language|label)?"
)


def paths_of(platforms: Iterable[Platform], attributes: Iterable[str]) -> list[str]:
    """Every path that these parts and conditions mention."""
    rows = [getattr(platform, name) for name in attributes for platform in platforms]
    return [
        path for row in rows for path in TEMPLATE_PATH.findall(row) or re.findall(r"(?<![=\w.])[\w.]+", row)
    ]


found_in = Paths(paths_of((*PLATFORMS, USUAL), (*PARTS, *CONDITIONS, "uses"))).found_in


@cache
def _alternatives(condition: str) -> list[list[tuple[str, str, str]]]:
    """Each term as its `!`, its path, and its value or `?`."""
    return [re.findall(r"(!?)([\w.]+)=?(\S*)", each) for each in condition.split("|") if each]


def holds(condition: str, found: dict[str, Any]) -> bool:
    for terms in _alternatives(condition):
        for negation, path, wanted in terms:
            value = found.get(path)
            if wanted == "?":
                is_met = path in found
            elif wanted:
                is_met = not isinstance(value, dict | list) and str(plain(value)).lower() == wanted
            else:
                is_met = is_missing(value) == bool(negation)
            if not is_met:
                break
        else:
            return True
    return False


class Layout(NamedTuple):
    platform: Platform
    parts: dict[str, tuple[str, ...]]
    """The paths of each part that are there."""


@lru_cache(maxsize=4096)
def layouts(paths: tuple[str, ...]) -> list[Layout]:
    """Those whose marks are among these paths, and last the usual names."""
    present = set(paths)

    def parts_of(platform: Platform) -> dict[str, tuple[str, ...]]:
        rows = {part: getattr(platform, part).split() for part in PARTS}
        return {part: tuple(p for p in row if p in present or "{" in p) for part, row in rows.items() if row}

    usual = parts_of(USUAL)
    usual["text"] = _with_one_other(usual["text"], (*_WHOLE_TEXTS, "content"))
    usual["own"] = _with_one_other(usual["own"], ("reblog.language",))
    usual["id"] = usual["id"][:1]
    fitting = (
        platform
        for platform in PLATFORMS
        if any(all(no or path in present for no, path, _ in terms) for terms in _alternatives(platform.marks))
    )
    return [*(Layout(each, usual | parts_of(each)) for each in fitting), Layout(USUAL, usual)]


def _with_one_other(paths: tuple[str, ...], special: tuple[str, ...]) -> tuple[str, ...]:
    """An empty `text` gives way to `content`, but not to a `comment` beside it."""
    first = next((path for path in paths if path not in _WHOLE_TEXTS and path != "reblog.language"), None)
    return tuple(path for path in paths if path in special or path == first)


class Columns(NamedTuple):
    """The names, if any, of each part of a post. Of several, the first that is filled counts."""

    text: tuple[str, ...]
    own: tuple[str, ...]
    profile: tuple[str, ...]
    id: tuple[str, ...]
    author: tuple[str, ...]


@lru_cache(maxsize=256)
def usual_columns(names: tuple[str, ...]) -> Columns:
    """Of a table. A platform's main text is the last, as it is among the usual names."""
    found = found_in({name: name for name in names})
    *platforms, usual = (layout.parts for layout in layouts(tuple(found)))
    own = [each for each in platforms if each["text"] or each.get("title")]
    parts = usual | {"text": own[0].get("title", ()) + own[0]["text"]} if own and not usual["text"] else usual
    return Columns(*(tuple(found[path] for path in parts[part]) for part in Columns._fields))


def usual_time(names: tuple[str, ...]) -> str | None:
    return next(filter(None, (matching_name(names, path) for path in USUAL.time.split())), None)


@lru_cache(maxsize=256)
def label_candidates(names: tuple[str, ...]) -> list[str]:
    """Every name under which a gold file might hold its labels."""
    usual = set(map(fold, USUAL.own.split()[1:]))
    return [name for name in names if fold(name) in usual or _TRUTH.fullmatch(fold(name))]


def may_count(name: str) -> bool:
    """Whether a usual name of the text, such as `post`, may as well be that of a number or a link."""
    return "text" not in name.lower()
