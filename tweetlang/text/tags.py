"""The kernel that removes HTML tags and entities from a text. See `tweetlang.text.normalize`."""

from __future__ import annotations

from collections.abc import Mapping
from html.entities import html5
from typing import Any

import numpy as np
from numba import uint32 as u32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import inner
from tweetlang.text import escapes
from tweetlang.text.batch import Points
from tweetlang.text.markup import AMPERSAND, AT, COLON, EQUALS, HASH, SEMICOLON, SLASH, SPACE, ZERO, A

REST, GONE = ord(escapes.REST), ord(escapes.GONE)
OPEN, CLOSE, BANG, X, BACKSLASH = map(ord, "<>!x\\")
_BREAKS = tuple(map(ord, "nrt"))
LOWER = 0x20  # the bit that makes an ASCII letter a small one

# Tags that may stand inside a word, and those that part words. People also write <sigh>, which is a word.
INLINE = (
    "a abbr b bdi bdo big cite code del em font i ins kbd mark q s small span strike strong sub sup tt u wbr"
)
PARTING = (
    "article aside audio blockquote body br caption center dd details div dl dt figcaption figure footer "
    "h1 h2 h3 h4 h5 h6 head header hr html iframe img li ol p pre rp rt ruby section summary table tbody td "
    "th thead time title tr ul video"
)
UNREAD = "script style"  # with all that they hold
_LONGEST_NAME = 8  # characters that tell names apart


def _sorted(values: Mapping[str, int]) -> tuple[NDArray[np.uint64], Points]:
    """The keys of the names, as `_name` gives them, and their values."""
    keys = np.array(list(values), f"S{_LONGEST_NAME}").view("<u8")
    return np.sort(keys), np.array(list(values.values()), np.int32)[keys.argsort()]


_INLINE, _PARTING, _UNREAD, _UNKNOWN = range(4)
_TAGS, _KINDS = _sorted(
    {name: kind for kind, names in enumerate([INLINE, PARTING, UNREAD]) for name in names.split()}
)
_ENTITIES, _CHARACTERS = _sorted(
    {name[:-1]: ord(chars[0]) for name, chars in html5.items() if ";" in name[: _LONGEST_NAME + 1]}
)


@inner
def point_at(text: Points, at: int) -> Any:
    """0 outside the text."""
    return text[u64(at)] if u64(at) < u64(len(text)) else np.int32(0)


@inner
def is_letter(point: int) -> Any:
    return u32((point | LOWER) - A) < 26


@inner
def is_digit(point: int) -> Any:
    return u32(point - ZERO) < 10


@inner
def is_hex(point: int) -> Any:
    return is_digit(point) | (u32((point | LOWER) - A) < 6)


@inner
def fill(text: Points, start: int, end: int, point: int) -> None:
    for at in range(start, end):
        text[u64(at)] = point


@inner
def place_in(keys: NDArray[np.uint64], key: Any) -> int:
    """Where the key stands among sorted ones, or -1."""
    low, size = 0, len(keys)
    while size > 1:
        half = size >> 1
        low += half * (keys[u64(low + half)] <= key)
        size -= half
    return low if keys[u64(low)] == key else -1


@inner
def _name(text: Points, start: int, case: int) -> tuple[Any, int]:
    """The key of the ASCII letters and digits from here on, and their end."""
    key, end = u64(0), start
    while is_letter(point_at(text, end)) | is_digit(point_at(text, end)):
        if end - start < _LONGEST_NAME:
            key |= u64(text[u64(end)] | case) << u64(8 * (end - start))
        end += 1
    return key, end


@inner
def _entity(text: Points, at: int) -> tuple[Any, int]:
    """The character that `&eacute;`, `&#233;` or `&#xE9;` stands for, and its end; `at` if it is none."""
    if point_at(text, at + 1) != HASH:
        key, end = _name(text, at + 1, 0)
        found = place_in(_ENTITIES, key) if end - at - 1 <= _LONGEST_NAME else -1
        point = np.int64(_CHARACTERS[found]) if found >= 0 else 0
    else:
        base = 16 if point_at(text, at + 2) | LOWER == X else 10
        point, end = 0, at + 2 + (base == 16)
        while point <= 0x10FFFF and (
            is_hex(point_at(text, end)) if base == 16 else is_digit(point_at(text, end))
        ):
            digit = text[u64(end)]
            point = point * base + (digit - ZERO if is_digit(digit) else (digit | LOWER) - A + 10)
            end = end + 1
    return point, end + 1 if 0 < point <= 0x10FFFF and point_at(text, end) == SEMICOLON else at


@inner
def _has(text: Points, wanted: int) -> bool:
    at = 0
    while at < len(text) and text[u64(at)] != wanted:
        at += 1
    return at < len(text)


@inner
def _tag(text: Points, at: int) -> tuple[int, int]:
    """A tag's kind, and its end; `at` if it is none.

    Comments are tags, and so are Discord's and Slack's `<:name:1>`, `<a:name:1>`, `<@1>` and `<#1>`.
    """
    first = point_at(text, at + 1)
    key, name_end = _name(text, at + 1 + (first == SLASH), LOWER)
    end, found = name_end, place_in(_TAGS, key)
    while end < len(text) and (text[u64(end)] != CLOSE) & (text[u64(end)] != OPEN):
        end += 1
    closed, follower = point_at(text, end) == CLOSE, point_at(text, name_end)
    kind = _KINDS[found] if found >= 0 and follower != COLON else _UNKNOWN
    if not (is_letter(first) or first == SLASH) or follower == COLON:
        of_a_chat = follower in (COLON, AT, HASH) and not _has(text[at:end], SPACE)
        is_tag = closed and (first == BANG or (of_a_chat and point_at(text, name_end + 1) != SLASH))
    elif follower == SPACE and _has(text[at:end], EQUALS):
        is_tag = closed or end == len(text)  # a text that was cut short may end inside one
    else:
        is_tag = closed and end - name_end <= 2 * (text[u64(end - 1)] == SLASH) and kind != _UNKNOWN
    return kind, end + closed if is_tag else at


@inner
def _unread_end(text: Points, start: int) -> int:
    """Where the closing tag of a script starts; `start` if another tag, or none, comes first."""
    end = start
    while end < len(text) and not (text[u64(end)] == OPEN and point_at(text, end + 1) != SPACE):
        end += 1
    return end if point_at(text, end + 1) == SLASH else start


@inner
def strip_html(text: Points) -> bool:
    """`<p>caf&eacute;</p>` becomes ` café `, and a written `\\n` a space. Says whether anything changed."""
    at, changed = 0, False
    while at < len(text):
        point, end = text[u64(at)], at
        if (point != AMPERSAND) & (point != OPEN) & (point != BACKSLASH):
            at += 1
            continue
        if point == BACKSLASH:
            end = at + 2 * (point_at(text, at + 1) in _BREAKS)
            fill(text, at, end, SPACE)
        elif point == AMPERSAND:
            meant, end = _entity(text, at)
            fill(text, at, end, REST)
            text[u64(at)] = meant if end > at else point
        else:
            kind, end = _tag(text, at)
            if end > at and kind == _UNREAD and text[u64(at + 1)] != SLASH:
                end = _unread_end(text, end)
            fill(text, at, end, GONE)
            text[u64(at)] = SPACE if end > at and kind != _INLINE else text[u64(at)]
        changed |= end > at
        at = max(end, at + 1)
    return changed
