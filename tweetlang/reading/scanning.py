"""Kernels that check lines of JSON and note where some fields lie, without building any value.

They accept less than a JSON decoder does, never more. They read up to `MARGIN` bytes past a line's end.
"""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba import uint64 as u64
from numba.extending import intrinsic
from numpy.typing import NDArray

from tweetlang.runtime.compiling import compiled, inner
from tweetlang.runtime.vectors import Writer, lowest_bit, prefetch, written

Bytes = NDArray[np.uint8]
Bits = Bytes  # eight a byte

BLOCK = 64  # bytes that are marked at once
MARGIN = 2 * BLOCK
LONGEST_NAME = 31
ABSENT, NULL, EMPTY, STRING, INTEGER, OBJECT, OTHER = range(7)  # the kinds of values
LONE = 7  # the kind of a record that has only one field

_DEEPEST, _LONGEST_NUMBER = 60, 40
_MARKED_AHEAD, _FETCHED_AHEAD = 2**15, 2**13  # bytes
QUOTE, BACKSLASH, _SPACE, _RETURN, _NEWLINE, _COMMA, _COLON = b'"\\ \r\n,:'
_BRACE, _BRACKET, _MINUS, _PLUS, _POINT, _ZERO, _E, _U = b"{[-+.0eu"
_TO_CLOSING = ord("}") - ord("{")
_TRUE, _NULL, _FALS = (int.from_bytes(word, "little") for word in (b"true", b"null", b"fals"))
_HEX = np.array([int(c, 16) if c in "0123456789abcdefABCDEF" else -(2**16) for c in map(chr, range(256))])
ESCAPED = np.zeros(256, np.int64)  # what a backslash and this letter stand for
ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')


class Wanted(NamedTuple):
    """A tree of fields, by number. Field 0 is the record itself."""

    children: Bytes  # field x length of a name x the last five bits of its first letter; 0 for none
    names: Bytes
    parents: Bytes
    is_entered: Bytes  # whether it has children


@intrinsic
def _mark_block(_: Any, data: Any, at: Any, stops: Any, place: Any) -> Any:
    """A bit for each of `data[at : at + BLOCK]` that is a quote, a backslash, a control or beyond ASCII."""

    def write(code: Writer) -> None:
        block, tests = (
            code.load(0, ir.IntType(8), BLOCK, 1),
            [("==", QUOTE), ("==", BACKSLASH), ("<", _SPACE)],
        )
        found = (
            code.ir.icmp_signed(test, block, ir.Constant(block.type, [value] * BLOCK))
            for test, value in tests
        )
        bits = code.ir.bitcast(reduce(code.ir.or_, found), ir.IntType(BLOCK))
        code.store(bits, 2, 3)

    return types.void(data, at, stops, place), written(write)


@intrinsic
def _word(_: Any, array: Any, at: Any) -> Any:
    """The eight bytes from `array[at]`."""
    return types.int64(array, at), written(
        lambda code: code.ir.load(code.address(0, ir.IntType(64), 1), align=1)
    )


@inner
def byte_at(data: Bytes, at: int) -> Any:
    return np.int64(data[u64(at)])


@inner
def _next_stop(stops: Bits, at: int) -> int:
    while _word(stops, at >> 3) >> (at & 7) == 0:
        at += 56
    return at + lowest_bit(u64(_word(stops, at >> 3) >> (at & 7)))


@inner
def _after_digits(data: Bytes, at: int) -> int:
    while u64(byte_at(data, at) - _ZERO) < 10:
        at += 1
    return at


@inner
def _after_spaces(data: Bytes, at: int) -> int:
    while byte_at(data, at) == _SPACE:
        at += 1
    return at


# From here on, a negative place means that the line is not accepted.


@inner
def code_unit(data: Bytes, at: int) -> int:
    """The number in an escape such as `\\u00e9`."""
    if byte_at(data, at) != BACKSLASH or byte_at(data, at + 1) != _U:
        return -1
    unit = 0
    for digit in range(2, 6):
        unit = 16 * unit + _HEX[data[u64(at + digit)]]
    return unit


@inner
def _after_escape(data: Bytes, at: int) -> int:
    if ESCAPED[data[u64(at + 1)]]:
        return at + 2
    unit = code_unit(data, at)
    if unit >> 11 != 0xD800 >> 11:
        return at + 6 if unit >= 0 else -1
    return at + 12 if unit < 0xDC00 and code_unit(data, at + 6) >> 10 == 0xDC00 >> 10 else -1


@inner
def _after_utf8(data: Bytes, at: int) -> int:
    """Of one character beyond ASCII."""
    lead, second = byte_at(data, at), byte_at(data, at + 1)
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    lowest = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    highest = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    goes_on = byte_at(data, at + min(2, size - 1)) >> 6 == 2 and byte_at(data, at + size - 1) >> 6 == 2
    return at + size if 0xC2 <= lead <= 0xF4 and lowest <= second <= highest and goes_on else -1


@inner
def _after_string(data: Bytes, stops: Bits, at: int) -> int:
    at = _next_stop(stops, at + 1)
    while byte_at(data, at) != QUOTE:
        byte = byte_at(data, at)
        if byte == BACKSLASH:
            at = _after_escape(data, at)
        elif _SPACE <= byte < 0x80:
            at = _next_stop(stops, at + 1)
        else:
            at = _after_utf8(data, at)
        if at < 0:
            return -1
    return at + 1


@inner
def _after_number(data: Bytes, start: int) -> tuple[int, int]:
    """With its kind."""
    first = start + (byte_at(data, start) == _MINUS)
    whole = first + 1 if byte_at(data, first) == _ZERO else _after_digits(data, first)
    at, has_digits = whole, whole > first
    if byte_at(data, at) == _POINT:
        at = _after_digits(data, at + 1)
        has_digits &= at > whole + 1
    if byte_at(data, at) | 0x20 == _E:
        exponent = at + 1 + ((byte_at(data, at + 1) == _MINUS) | (byte_at(data, at + 1) == _PLUS))
        at = _after_digits(data, exponent)
        has_digits &= at > exponent
    if not has_digits or at - start > _LONGEST_NUMBER:
        return -1, OTHER
    return at, INTEGER if at == whole and first == start else OTHER


@inner
def _after_scalar(data: Bytes, stops: Bits, at: int) -> tuple[int, int]:
    """With its kind."""
    if byte_at(data, at) == QUOTE:
        end = _after_string(data, stops, at)
        return end, EMPTY if end == at + 2 else STRING
    word = _word(data, at) & 0xFFFFFFFF
    if word == _NULL:
        return at + 4, NULL
    if word == _FALS and byte_at(data, at + 4) == _E:
        return at + 5, OTHER
    if word == _TRUE:
        return at + 4, OTHER
    return _after_number(data, at)


@inner
def _child(data: Bytes, at: int, length: int, wanted: Wanted, parent: int) -> Any:
    """The field of this name, or 0."""
    field = wanted.children[u64(parent), u64(min(length, LONGEST_NAME)), data[u64(at)] & 31]
    if field:
        for place in range(length):
            if data[u64(at + place)] != wanted.names[field, u64(place)]:
                return 0
    return np.int64(field)


@inner
def _after_record(
    data: Bytes, stops: Bits, at: int, wanted: Wanted, kinds: Bytes, spans: NDArray[np.int32]
) -> int:
    """Fills in the kind of each field, and where each string and integer starts and ends."""
    objects = 0  # a bit for each open object or list, the innermost last
    members = 0  # of the record
    parent: Any = 0
    depth = known_depth = field = 0  # `parent` is the wanted object that is open at `known_depth`
    while True:
        opening = byte_at(data, at)
        if opening | 0x20 == _BRACE:
            kinds[u64(field)] = OTHER
            if opening == _BRACE and (wanted.is_entered[u64(field)] if field else depth == 0):
                kinds[u64(field)], parent, known_depth = OBJECT, field, depth + 1
            objects, depth = objects << 1 | (opening == _BRACE), depth + 1
            at = _after_spaces(data, at + 1)
            has_ended = byte_at(data, at) == opening + _TO_CLOSING
            if depth > _DEEPEST or known_depth == 0:
                return -1
        else:
            end, kind = _after_scalar(data, stops, at)
            if end < 0 or depth == 0:
                return -1
            if field:
                kinds[u64(field)], spans[u64(field), 0], spans[u64(field), 1] = kind, at, end
            at, has_ended = _after_spaces(data, end), True
        if has_ended:
            while byte_at(data, at) != _COMMA:
                if byte_at(data, at) != (_BRACE if objects & 1 else _BRACKET) + _TO_CLOSING:
                    return -1
                if depth == known_depth:
                    parent, known_depth = np.int64(wanted.parents[u64(parent)]), depth - 1
                objects, depth, at = objects >> 1, depth - 1, _after_spaces(data, at + 1)
                if depth == 0:
                    kinds[0] = LONE if members == 1 else OBJECT
                    return at
            at = _after_spaces(data, at + 1)
        field = 0
        if objects & 1:
            if byte_at(data, at) != QUOTE:
                return -1
            end = _next_stop(stops, at + 1)
            if byte_at(data, end) != QUOTE or byte_at(data, end + 1) != _COLON:
                return -1
            if depth == known_depth:
                members += depth == 1
                field = _child(data, at + 1, end - at - 1, wanted, parent)
                if field and kinds[u64(field)] != ABSENT:
                    return -1
            at = _after_spaces(data, end + 2)


@inner
def _mark_stops(data: Bytes, stops: Bits, first: int, until: int) -> int:
    """From the block `first` to the place `until`. What follows is fetched while a line is read."""
    last = min(until, len(data)) // BLOCK
    for block in range(first, last):
        prefetch(data, block * BLOCK + _FETCHED_AHEAD)
        _mark_block(data, block * BLOCK, stops, block * (BLOCK // 8))
    return last


@compiled
def scan(
    data: Bytes, stops: Bits, end: int, wanted: Wanted, bounds: Any, kinds: Bytes, spans: NDArray[np.int32]
) -> int:
    """Go through the lines from `bounds[0]` to `end`, while there is room, and count them.

    `stops` has a bit for each byte. All are set at first, so a line that outruns the marking is not misread.
    Field 0 of a line that is not accepted is of the kind ABSENT.
    """
    line, marked = 0, bounds[0] // BLOCK
    while bounds[line] < end and line < len(kinds):
        marked = _mark_stops(data, stops, marked, bounds[line] + _MARKED_AHEAD)
        kinds[line] = ABSENT
        at = _after_record(data, stops, bounds[line], wanted, kinds[line], spans[line])
        if at >= 0 and byte_at(data, at) == _RETURN:
            at += 1
        if at < 0 or byte_at(data, at) != _NEWLINE:
            kinds[line] = ABSENT
            at = _next_stop(stops, bounds[line])
            while byte_at(data, at) != _NEWLINE:
                at = _next_stop(stops, at + 1)
        line += 1
        bounds[line] = at + 1
    return line
