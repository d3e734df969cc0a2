"""The Numba kernel that removes HTML tags and decodes entities, in place. `normalize` calls it.

An HTML parser is nine times as slow, and would lose each character's position in the original text. So the
text keeps its length here: the positions of a tag are filled with the placeholder `GONE`, and those of an
entity, after its character, with `REST`. The module also has the small helpers that other repairs share.
"""

from collections.abc import Mapping
from html.entities import html5
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.runtime.jit import inner, u32, u64
from tweetlang.text import escapes
from tweetlang.text.batch import Points
from tweetlang.text.markup import AMPERSAND, AT, COLON, EQUALS, HASH, SEMICOLON, SLASH, SPACE, ZERO, A

REST, GONE = ord(escapes.REST), ord(escapes.GONE)
LESS_THAN, GREATER_THAN, BANG, X, BACKSLASH, NEWLINE = map(ord, "<>!x\\\n")
CONTEXT_START, CONTEXT_END = 2, 3  # The control characters that are left around a quotation or program code.
_BREAKS = tuple(map(ord, "nrt"))  # A backslash before one of these letters stands for white space.
LOWER = 0x20  # The bit that makes an ASCII letter lower case.

# A tag without attributes is removed only if it is listed here, because people also write <sigh>. An inline
# tag may stand inside a word, and a block tag starts a new line.
INLINE = (
    "a abbr b bdi bdo big cite code del em font i ins kbd mark q s small span strike strong sub sup tt u wbr"
)
BLOCK = (
    "article aside audio blockquote body br caption center dd details div dl dt figcaption figure footer "
    "h1 h2 h3 h4 h5 h6 head header hr html iframe img li ol p pre rp rt ruby section summary table tbody td "
    "th thead time title tr ul video"
)
HIDDEN = "script style"  # These are removed along with their content.
CONTEXT = "blockquote code pre"  # These hold quotations or code, which the module `context` then skips.
_LONGEST_NAME = 8  # The number of characters of a name that fit in its 64-bit key.


def _sorted(values: Mapping[str, int]) -> tuple[NDArray[np.uint64], Points]:
    """Return the names' keys, as `_name` computes them, in sorted order, and their values."""
    # A key is the name's ASCII bytes, cut or zero-padded to eight and read as a little-endian integer.
    keys = np.array(list(values), f"S{_LONGEST_NAME}").view("<u8")
    return np.sort(keys), np.array(list(values.values()), np.int32)[keys.argsort()]


_INLINE, _BLOCK, _HIDDEN, _UNKNOWN = range(4)
_KIND_BY_TAG = {name: kind for kind, names in enumerate([INLINE, BLOCK, HIDDEN]) for name in names.split()}
_TAGS, _KINDS = _sorted(_KIND_BY_TAG)
_CONTEXT_TAGS, _ = _sorted(dict.fromkeys(CONTEXT.split(), 0))
# The named entities that fit in a key, without their semicolon, and the code point of each.
_BY_ENTITY = {name[:-1]: ord(chars[0]) for name, chars in html5.items() if ";" in name[: _LONGEST_NAME + 1]}
_ENTITIES, _CHARACTERS = _sorted(_BY_ENTITY)


@inner
def point_at(text: Points, at: int) -> Any:
    """Return the code point at a position, or 0 outside the text."""
    return text[u64(at)] if u64(at) < u64(len(text)) else np.int32(0)


@inner
def is_letter(point: int) -> Any:
    """Say whether a code point is an ASCII letter."""
    # `A` is the code point of "a". In unsigned arithmetic, one comparison tests both ends of a range.
    return u32((point | LOWER) - A) < 26


@inner
def is_digit(point: int) -> Any:
    """Say whether a code point is an ASCII digit."""
    return u32(point - ZERO) < 10


@inner
def is_hex(point: int) -> Any:
    """Say whether a code point is a hexadecimal digit, in either case."""
    return is_digit(point) | (u32((point | LOWER) - A) < 6)


@inner
def place_in(keys: NDArray[np.uint64], key: Any) -> int:
    """Return the position of a key in a sorted array, or -1. This binary search needs no branches."""
    low, size = 0, len(keys)
    while size > 1:
        half = size >> 1
        low, size = low + half * (keys[u64(low + half)] <= key), size - half
    return low if keys[u64(low)] == key else -1


@inner
def _name(text: Points, start: int, case: int) -> tuple[Any, int]:
    """Return the ASCII letters and digits from `start` on, packed into a 64-bit key, and their end.

    `case` is LOWER to ignore their case, or else 0.
    """
    key, end = u64(0), start
    while is_letter(point_at(text, end)) | is_digit(point_at(text, end)):
        if end - start < _LONGEST_NAME:
            key |= u64(text[u64(end)] | case) << u64(8 * (end - start))
        end += 1
    return key, end


@inner
def _entity(text: Points, at: int) -> tuple[Any, int]:
    """Return the character that `&eacute;`, `&#233;` or `&#xE9;` stands for, and its end (`at` if none)."""
    if point_at(text, at + 1) != HASH:
        key, end = _name(text, at + 1, 0)
        found = place_in(_ENTITIES, key) if end - at - 1 <= _LONGEST_NAME else -1
        point = np.int64(_CHARACTERS[found]) if found >= 0 else 0
    else:
        base = 16 if point_at(text, at + 2) | LOWER == X else 10
        point, end = 0, at + 2 + (base == 16)
        while point <= 0x10FFFF and is_hex(point_at(text, end)) and (base == 16 or is_digit(text[u64(end)])):
            digit = text[u64(end)]
            point = point * base + (digit - ZERO if is_digit(digit) else (digit | LOWER) - A + 10)
            end = end + 1
    return point, end + 1 if 0 < point <= 0x10FFFF and point_at(text, end) == SEMICOLON else at


@inner
def _tag(text: Points, at: int) -> tuple[int, int]:
    """Return the kind of the tag at `at`, and its end (`at` if it is no tag).

    Comments count as tags, and so do Discord's and Slack's `<:name:1>`, `<a:name:1>`, `<@1>` and `<#1>`.
    """
    first = point_at(text, at + 1)
    key, name_end = _name(text, at + 1 + (first == SLASH), LOWER)
    end, found = name_end, place_in(_TAGS, key)
    while end < len(text) and (text[u64(end)] != GREATER_THAN) & (text[u64(end)] != LESS_THAN):
        end += 1
    # `closed` says that the tag ends in `>`, and `follower` is the character after its name.
    closed, follower = point_at(text, end) == GREATER_THAN, point_at(text, name_end)
    kind = _KINDS[found] if found >= 0 and follower != COLON else _UNKNOWN
    if not (is_letter(first) or first == SLASH) or follower == COLON:
        # This is no HTML element, but may be a comment or chat markup. A link such as <https://a.b> is
        # neither.
        is_chat_markup = follower in (COLON, AT, HASH) and SPACE not in text[at:end]
        is_tag = closed and (first == BANG or (is_chat_markup and point_at(text, name_end + 1) != SLASH))
    elif follower == SPACE and EQUALS in text[at:end]:
        # With attributes, any name makes a tag.
        is_tag = closed or end == len(text)  # A truncated text may end inside a tag.
    else:
        # Without attributes, it must be a known name, in a form such as <b>, </b>, <br/> or <br />.
        is_tag = closed and end - name_end <= 2 * (text[u64(end - 1)] == SLASH) and kind != _UNKNOWN
    return kind, end + closed if is_tag else at


@inner
def _script_end(text: Points, start: int) -> int:
    """Return the start of a script's closing tag, or `start` if another tag comes first or none follows."""
    end = start
    while end < len(text) and not (text[u64(end)] == LESS_THAN and point_at(text, end + 1) != SPACE):
        end += 1
    return end if point_at(text, end + 1) == SLASH else start


@inner
def strip_html(text: Points, mark_context: bool) -> bool:
    r"""Turn `<p>caf&eacute;</p>` into `café`, and a written `\n` into white space. Say if anything changed.

    With `mark_context`, line breaks are kept, and the tags of quotations and code leave a mark.
    """
    at, changed = 0, False
    while at < len(text):
        point, end = text[u64(at)], at
        if (point != AMPERSAND) & (point != LESS_THAN) & (point != BACKSLASH):
            at += 1
            continue
        if point == BACKSLASH:
            end = at + 2 * (point_at(text, at + 1) in _BREAKS)
            breaks_line = mark_context and point_at(text, at + 1) == _BREAKS[0]
            text[at:end] = NEWLINE if breaks_line else SPACE
        elif point == AMPERSAND:
            meant, end = _entity(text, at)
            text[at:end] = REST
            text[u64(at)] = meant if end > at else point
        else:
            kind, end = _tag(text, at)
            closes = point_at(text, at + 1) == SLASH
            mark = NEWLINE if mark_context else SPACE
            if mark_context and place_in(_CONTEXT_TAGS, _name(text, at + 1 + closes, LOWER)[0]) >= 0:
                kind, mark = _BLOCK, CONTEXT_END if closes else CONTEXT_START
            if end > at and kind == _HIDDEN and not closes:
                end = _script_end(text, end)
            text[at:end] = GONE
            # Any tag but an inline one separates words, so it leaves white space or a context mark.
            text[u64(at)] = mark if end > at and kind != _INLINE else text[u64(at)]
        changed |= end > at
        at = max(end, at + 1)
    return changed
