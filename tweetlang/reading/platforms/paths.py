"""Dotted paths into records. They match whatever the case and punctuation, in nested and in flat records."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

MISSING: Any = object()

_PUNCTUATION = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Tweet ID` is `tweetid`. `_id` and `$type` stay apart from `id` and `type`."""
    return _PUNCTUATION.sub("", name.lower()) + ("_" if name.startswith(("_", "$")) else "")


def keys_along(paths: Iterable[str]) -> set[str]:
    """Every folded key that may be met on these paths: `user`, `lang` and `userlang` for `user.lang`."""
    split = [path.split(".") for path in paths]
    return {fold(".".join(s[start:end])) for s in split for end in range(len(s) + 1) for start in range(end)}


@lru_cache(maxsize=256)
def matching_name(names: Sequence[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if fold(wanted) and fold(name) == fold(wanted)), None)


def look_up(value: Any, path: str) -> Any:
    """What a path leads to, or MISSING. A number in the path picks from a list."""
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return look_up(value[int(step)], rest) if rest else value[int(step)]
    if not isinstance(value, dict):
        return MISSING
    if rest and isinstance(value.get(step), dict | list):
        return look_up(value[step], rest)
    name = matching_name(tuple(value), path)
    return MISSING if name is None else value[name]


class Paths:
    """Looks up many paths at once.

    The objects of a list count as one, or go by their `type`, as in `referenced_tweets.retweeted.text`.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._below: dict[str, dict[str, set[str]]] = {}
        """For each prefix, the paths that a folded key leads to."""
        for steps in (path.split(".") for path in paths):
            for end in range(len(steps) + 1):
                for start in range(end):
                    below = self._below.setdefault(".".join(steps[:start]), {})
                    below.setdefault(fold(".".join(steps[start:end])), set()).add(".".join(steps[:end]))
        self._known = lru_cache(maxsize=4096)(self._match)

    def found_in(self, record: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        self._collect(record, "", found)
        return found

    def _match(self, prefix: str, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        return [(key, path) for key in keys for path in sorted(self._below[prefix].get(fold(key), ()))]

    def _collect(self, holder: Any, prefix: str, found: dict[str, Any]) -> None:
        if isinstance(holder, list):
            for item in holder:
                if not isinstance(item, dict):
                    self._collect({"0": item}, prefix, found)
                else:
                    typed = f"{prefix}.{item.get('type')}"
                    self._collect(item, typed if typed in self._below else prefix, found)
            return
        for key, path in self._known(prefix, tuple(holder)):
            value = holder[key]
            if found.get(path) is None:
                found[path] = value
            if path in self._below and isinstance(value, dict | list):
                self._collect(value, path, found)


def listed(names: Iterable[str]) -> str:
    """A short list of field names for a message."""
    shown = [name[:30] for name in names if name]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "") or "none"
