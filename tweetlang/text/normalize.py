"""What is done to a text before its words are found: whatever hides its letters is undone, in place.

One quick pass looks for signs, and most texts have none. A repair never lengthens a text. It fills the room
that it frees with `REST` or `GONE`, and `_close_up` then moves that room to the end, where the alphabet
ignores it. For a caller who asks, it also keeps each character's origin in the text as it was given.
"""

from __future__ import annotations

from string import ascii_letters, digits, hexdigits
from typing import Any

import numpy as np
from numba import uint32 as u32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, inner
from tweetlang.text import repairs
from tweetlang.text.alphabet import VERSION, VERSION_AT
from tweetlang.text.batch import Packed, Points
from tweetlang.text.escapes import MOJIBAKE, REPAIRS
from tweetlang.text.tags import GONE, REST, fill, point_at, strip_html

Origins = Points  # each character's start and end, side by side

NO_ORIGINS: Origins = np.empty(0, np.int32)
_NESTED = 3  # times that HTML may have been escaped
_BEYOND = 0x3100  # stands for every later code point
_B, _QUOTE, _APOSTROPHE = map(ord, "b\"'")


def _between(first: int, last: int) -> str:
    return np.arange(first, last + 1, dtype="<u4").tobytes().decode("utf-32-le")


_LATIN = ascii_letters + _between(0xC0, 0x24F)
_CYRILLIC_OR_GREEK = _between(0x386, 0x52F)
_LETTER = _LATIN + _between(0x250, 0x6FF) + _between(0x1D00, 0x1EFF) + chr(_BEYOND)
_BASES, _MARKS = ("".join(set(column)) for column in zip(*repairs.COMPOSITIONS, strict=True))

# A sign is a row of characters, given as the choices for each place. All are sought at once, by the
# shift-and algorithm: each place of each sign has a bit, and `_PLACES` has those that a character fits.
_PLACES = np.zeros(_BEYOND + 1, np.uint64)
_starts = [0]


def _sign(*rows: tuple[str, ...]) -> np.uint64:
    """Add these to the search. Returns the bits that say that one was found."""
    ends = 0
    for row in rows:
        for bit, choices in enumerate(row, _starts[-1]):
            points = np.frombuffer(choices.encode("utf-32-le"), np.uint32)
            _PLACES[np.minimum(points, _BEYOND)] |= np.uint64(1 << bit)
        _starts.append(_starts[-1] + len(row))
        ends |= 1 << _starts[-1] - 1
    return np.uint64(ends)


_HTML = _sign(("<&", ascii_letters + "/!:@#"), ("\\", "nrt"))
_FOR_PYTHON = _sign(("\\", "uUx"), ("<", "Ucdef", "+" + hexdigits, ">" + digits + "ABCDEF"), *MOJIBAKE)
_DECOMPOSED = _sign((_BASES + _between(0x300, 0x36F) + _between(0x1100, 0x1112), _MARKS + repairs.JAMO))
_SPACED = _sign(((_LETTER, " \u3000") * repairs.SPACED)[:-1])
_MIXED_SCRIPTS = _sign((_LATIN, _CYRILLIC_OR_GREEK), (_CYRILLIC_OR_GREEK, _LATIN))
_CODE = _sign((ascii_letters + digits + "+/=_-",) * repairs.LONG_CODE, (hexdigits,) * repairs.SHORT_HASH)
_STARTS = np.uint64(sum(1 << bit for bit in _starts[:-1]))
_ANY = _HTML | _FOR_PYTHON | _DECOMPOSED | _SPACED | _MIXED_SCRIPTS | _CODE


def mend(packed: Packed, table: Points, origins: Origins = NO_ORIGINS) -> Packed:
    """Repair the texts in place. `origins` has a pair for each code point, which moves with it."""
    points, lengths = packed
    left = np.empty((len(lengths), 2), np.int64)
    for start, end in left[: _mend_all(points, lengths, table, origins, left)].tolist():
        text, own = points[start:end], origins[2 * start : 2 * end]
        written = text.tobytes().decode("utf-32-le", "surrogatepass").rstrip(chr(GONE))
        for repair in REPAIRS:
            if (repaired := repair(written)) != written:
                text[: len(written)] = np.frombuffer(repaired.encode("utf-32-le", "surrogatepass"), np.int32)
                _close_up(text, own)
                written = repaired.replace(chr(REST), "").replace(chr(GONE), "")
        _repair(text[: len(written)], table, own, _ANY, np.uint64(0))
    return packed


@compiled
def _signs(text: Points) -> Any:
    state = found = u64(0)
    for at in range(len(text)):
        state = (state << u64(1) | _STARTS) & _PLACES[u64(min(u32(text[u64(at)]), u32(_BEYOND)))]
        found |= state
    printed_bytes = point_at(text, 0) == _B and point_at(text, 1) in (_QUOTE, _APOSTROPHE)
    return found & _ANY | (_FOR_PYTHON if printed_bytes else u64(0))


@compiled
def _close_up(text: Points, origins: Origins) -> int:
    """Move the freed room to the end, and return the size of what is before it."""
    size = 0
    for at in range(len(text)):
        point = text[u64(at)]
        if len(origins):
            if point == REST and size:
                origins[u64(2 * size - 1)] = origins[u64(2 * at + 1)]
            origins[u64(2 * size)], origins[u64(2 * size + 1)] = (
                origins[u64(2 * at)],
                origins[u64(2 * at + 1)],
            )
        text[u64(size)] = point
        size += (point != REST) & (point != GONE)
    fill(text, size, len(text), GONE)
    return size


@compiled
def _repair(text: Points, table: Points, origins: Origins, signs: Any, stop_at: Any) -> bool:
    """False if it met one of the signs `stop_at`."""
    for _ in range(_NESTED):
        if signs & stop_at or not (signs & _HTML and strip_html(text)):
            break
        text = text[: _close_up(text, origins)]
        signs = _signs(text)
    if signs & stop_at:
        return False
    if signs & _DECOMPOSED:
        repairs.compose(text, _PLACES, _DECOMPOSED)
        text = text[: _close_up(text, origins)]
        signs = _signs(text)
    if signs & _SPACED:
        repairs.join_spaced(text, table)
        text = text[: _close_up(text, origins)]
        signs = _signs(text)
    if signs & _MIXED_SCRIPTS:
        repairs.unmask_look_alikes(text, table)
    if signs & _CODE:
        repairs.blank_codes(text)
    return True


@inner
def _mend(text: Points, table: Points, origins: Origins) -> bool:
    signs = _signs(text) if len(table) > VERSION_AT and table[VERSION_AT] == VERSION else u64(0)
    return not signs or _repair(text, table, origins, signs, _FOR_PYTHON)


@inner
def mend_text(text: Points, table: Points) -> bool:
    """`mend` for a kernel. False if the text needs Python: then give it to `mend`."""
    return _mend(text, table, text[:0])


@compiled
def _mend_all(points: Points, lengths: Any, table: Points, origins: Origins, left: NDArray[np.int64]) -> int:
    """Writes the start and end of each text that needs Python, and returns how many do."""
    start = count = 0
    for length in lengths:
        end = start + length
        if not _mend(points[start:end], table, origins[2 * start : 2 * end]):
            left[count, 0], left[count, 1] = start, end
            count += 1
        start = end
    return count
