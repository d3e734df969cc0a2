"""Look up dotted paths, such as `user.lang`, in JSON objects and table rows.

Names match whatever their case and punctuation, so one path finds `{"user": {"lang": ...}}` in a nested
record and `user_lang` or `User Lang` in a flat one.

`look_up` follows one path, such as a field that the user named. `PathFinder` finds the hundreds of paths that
the known platforms use, which would be too slow one at a time.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

MISSING: Any = object()
"""The result for a path that a record does not have. A field that holds null gives None."""

_PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Drop case and punctuation, so that `Tweet ID` is `tweetid`. `_id` and `$type` stay distinct names."""
    return _PUNCTUATION.sub("", name.lower()) + ("_" if name.startswith(("_", "$")) else "")


@lru_cache(maxsize=256)
def matching_name(names: Sequence[str], wanted: str) -> str | None:
    """Return the name that equals `wanted`, or else the first that does so after folding."""
    if wanted in names:
        return wanted
    return next((name for name in names if fold(wanted) and fold(name) == fold(wanted)), None)


def look_up(value: Any, path: str) -> Any:
    """Return the value at one path, or MISSING. A number in the path picks an item of a list."""
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return look_up(value[int(step)], rest) if rest else value[int(step)]
    if not isinstance(value, dict):
        return MISSING
    inner = value.get(matching_name(tuple(value), step))
    if rest and (found := look_up(inner, rest)) is not MISSING:
        return found
    name = matching_name(tuple(value), path)
    return MISSING if name is None else value[name]


class PathFinder:
    """Looks up many paths in one walk over a record.

    The objects of a list are searched in order, and the first value found is used. A path may instead select
    an object by its `type`, as `referenced_tweets.retweeted.text` does.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._below: dict[str, dict[str, set[str]]] = {}
        """A trie of the paths: `_below[prefix][key]` holds the longer paths that a record's key (after
        `fold`) leads to from that prefix."""
        # Any run of consecutive steps may be one flattened key, so each run `steps[start:end]` gets an entry.
        # The one path `user.lang` gives these three:
        #     _below[""]["user"] = {"user"}
        #     _below[""]["userlang"] = {"user.lang"}
        #     _below["user"]["lang"] = {"user.lang"}
        for steps in (path.split(".") for path in set(paths)):
            for end in range(len(steps) + 1):
                for start in range(end):
                    below = self._below.setdefault(".".join(steps[:start]), {})
                    below.setdefault(fold(".".join(steps[start:end])), set()).add(".".join(steps[:end]))
        self._cached_match = lru_cache(maxsize=4096)(self._match)

    def found_in(self, record: dict[str, Any]) -> dict[str, Any]:
        """Map each of the paths that the record has to its value."""
        found: dict[str, Any] = {}
        self._collect(record, "", found)
        return found

    def _match(self, prefix: str, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        """Return each of the keys that continues a wanted path from this prefix, with the longer path."""
        return [(key, path) for key in keys for path in sorted(self._below[prefix].get(fold(key), ()))]

    def _collect(self, holder: Any, prefix: str, found: dict[str, Any]) -> None:
        """Add to `found` the wanted values inside `holder`, which is the object or list at `prefix`."""
        if isinstance(holder, list):
            for item in holder:
                if isinstance(item, dict):
                    by_type = f"{prefix}.{item.get('type')}"
                    self._collect(item, by_type if by_type in self._below else prefix, found)
                else:  # A path such as `langs.0` finds the first filled item of a list of plain values.
                    self._collect({"0": item}, prefix, found)
            return
        for key, path in self._cached_match(prefix, tuple(holder)):
            value = holder[key]
            if found.get(path) is None:
                found[path] = value
            if path in self._below and isinstance(value, dict | list):
                self._collect(value, path, found)


def listed(names: Iterable[str]) -> str:
    """Format a short list of field names for a message."""
    shown = [name[:30] for name in names if name]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "") or "none"
