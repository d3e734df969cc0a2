"""What the kernels for JSON lines and CSV share: searching, hashing, and copying a row's values by a plan.

They read up to `MARGIN` bytes past a row's end. A negative place means that the row is not accepted.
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

from tweetlang.reading.platforms.posts import STAND_IN_WORDS
from tweetlang.runtime.jit import compiled, inner
from tweetlang.runtime.vectors import Writer, lowest_bit, prefetch, written

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]

BLOCK = 64  # bytes that are marked at once
MARGIN = 2 * BLOCK
LONGEST_ROW, LONGEST_WORD, MOST_VALUES = 2**20, 24, 200
SLOTS = 2**15
QUOTE, BACKSLASH, SPACE, RETURN, NEWLINE, BRACE, ZERO, POINT, PLUS, MINUS = b'"\\ \r\n{0.+-'

IGNORED, FREE, LITERAL, WHOLE, ANYWHERE = 1, 2, 4, 8, 16
"""How the rules look at a key: not at all, at its value's kind, at a plain value, at all that is inside it;
and whether at any depth."""
WORD, NAME = 1, 2
"""Values that mean something to the rules in any field that they look at, and in any column of a table."""
STRING, INTEGER, NUMBER = 1, 2, 3
UNKNOWN, SLOW = 0, 1
"""What the table says of a pattern that has no plan."""
END = -1
"""Closes a role in a plan. Other steps are the number of a value to copy, or `-2 - byte`."""
DONE, REFUSED, NEW_KEY, NEW_PATTERN = 0, -1, -2, -3
AT, LINE, POSTS, SIZE, MARKED, HASH, VALUES = range(7)
"""The places in `Work.state`."""

_MARKED_AHEAD, _FETCHED_AHEAD = 2**15, 2**13  # bytes
_ONES = 0x0101010101010101
_STAND_IN = tuple(int.from_bytes(word, "little") for word in STAND_IN_WORDS)


class Work(NamedTuple):
    state: Numbers
    table: Numbers  # a hash and its meaning in each row: for keys, words and patterns alike
    plans: Numbers  # each is how often it was used, its number of roles, and its steps
    values: Numbers  # the start, end and kind of each value of the row that the rules may copy
    trail: Numbers  # a hash of the keys that lead to each depth
    stops: Bytes  # a bit for each byte; set where it is not yet marked
    out: Bytes
    posts: Numbers  # for each its line, the bounds of its record, and the bounds of its roles in `out`


@intrinsic
def _mark_block(_: Any, data: Any, at: Any, stops: Any, place: Any, special: Any) -> Any:
    """A bit for each of `data[at : at + BLOCK]` that is `special`, a quote, a control or beyond ASCII."""

    def write(code: Writer) -> None:
        block = code.load(0, ir.IntType(8), BLOCK, 1)
        quotes, spaces = (ir.Constant(block.type, [byte] * BLOCK) for byte in (QUOTE, SPACE))
        tests = [("==", quotes), ("==", code.repeat(code.arguments[4], BLOCK)), ("<", spaces)]
        found = (code.ir.icmp_signed(test, block, value) for test, value in tests)
        bits = code.ir.bitcast(reduce(code.ir.or_, found), ir.IntType(BLOCK))
        code.ir.store(bits, code.address(2, bits.type, 3), align=1)

    return types.void(data, at, stops, place, types.uint8), written(write)


@intrinsic
def word_at(_: Any, array: Any, at: Any) -> Any:
    """The eight bytes from `array[at]`."""
    return types.int64(array, at), written(
        lambda code: code.ir.load(code.address(0, ir.IntType(64), 1), align=1)
    )


@intrinsic
def _put_word(_: Any, array: Any, at: Any, word: Any) -> Any:
    return types.void(array, at, types.int64), written(
        lambda code: code.ir.store(code.arguments[2], code.address(0, ir.IntType(64), 1), align=1)
    )


@inner
def byte_at(data: Bytes, at: int) -> Any:
    return np.int64(data[u64(at)])


@inner
def is_digit(byte: int) -> Any:
    return u64(byte - ZERO) < 10


@inner
def after_digits(data: Bytes, at: int) -> int:
    while is_digit(byte_at(data, at)):
        at += 1
    return at


@inner
def begin_row(data: Bytes, special: int, work: Work) -> None:
    """Mark the stops some way ahead of it. What follows that is fetched meanwhile."""
    last = min(work.state[AT] + _MARKED_AHEAD, len(data)) // BLOCK
    for block in range(work.state[MARKED], last):
        prefetch(data, block * BLOCK + _FETCHED_AHEAD)
        _mark_block(data, block * BLOCK, work.stops, block * (BLOCK // 8), np.uint8(special))
    work.state[MARKED], work.state[VALUES] = last, 0


@inner
def next_stop(stops: Bytes, at: int) -> int:
    while word_at(stops, at >> 3) >> (at & 7) == 0:
        at += 56
    return at + lowest_bit(u64(word_at(stops, at >> 3) >> (at & 7)))


@inner
def after_utf8(data: Bytes, at: int) -> int:
    """Of one character beyond ASCII."""
    lead, second = byte_at(data, at), byte_at(data, at + 1)
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    lowest = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    highest = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    goes_on = byte_at(data, at + min(2, size - 1)) >> 6 == 2 and byte_at(data, at + size - 1) >> 6 == 2
    return at + size if 0xC2 <= lead <= 0xF4 and lowest <= second <= highest and goes_on else -1


@inner
def mixed(so_far: int, more: int) -> Any:
    product = (so_far ^ more) * 0x2545F4914F6CDD1D
    return product ^ np.int64(u64(product) >> u64(32))


@inner
def hash_of(data: Bytes, start: int, end: int, kind: int) -> Any:
    """`kind` is WORD or NAME for a hash that ignores case, else 0."""
    lower, so_far = 0x20 * _ONES * (kind != 0), (4 * (end - start) + kind + 1) << 48
    while end - start >= 8:
        so_far, start = mixed(so_far, word_at(data, start) | lower), start + 8
    return mixed(so_far, (word_at(data, start) | lower) & ((1 << 8 * (end - start)) - 1))


@inner
def _slot(table: Numbers, key: int) -> Any:
    slot = u64(key) >> u64(49)
    while table[slot, 0] != key and table[slot, 1] != UNKNOWN:
        slot = (slot + u64(1)) % u64(SLOTS)
    return slot


@inner
def meaning(table: Numbers, key: int) -> Any:
    return table[_slot(table, key), 1]


@compiled
def remember(table: Numbers, key: int, value: int, word: Bytes, kind: int) -> None:
    """Under `key`, or with a `kind` under the hash of `word`, which has eight bytes to spare."""
    key = hash_of(word, 0, len(word) - 8, kind) if kind else key
    slot = _slot(table, key)
    table[slot, 0], table[slot, 1] = key, value


@inner
def is_known(data: Bytes, start: int, end: int, kind: int, table: Numbers) -> Any:
    if end - start > LONGEST_WORD or is_digit(byte_at(data, start)):
        return False
    return meaning(table, hash_of(data, start, end, kind)) != UNKNOWN


@inner
def is_printed_object(data: Bytes, start: int) -> Any:
    """The check for privacy looks into such a string, wherever it is."""
    return byte_at(data, start) == BRACE


@inner
def noted(data: Bytes, start: int, end: int, kind: int, is_literal: bool, work: Work) -> Any:
    """What a value adds to the pattern: its bytes if they matter, or else its kind."""
    if (
        is_literal
        or start == end
        or byte_at(data, start) == SPACE
        or is_known(data, start, end, WORD, work.table)
    ):
        return hash_of(data, start, end, 0) + kind
    number = min(work.state[VALUES], MOST_VALUES)
    work.values[number, 0], work.values[number, 1], work.values[number, 2] = start, end, kind
    work.state[VALUES] = number + 1
    return kind


@inner
def copy_until(data: Bytes, at: int, end: int, out: Bytes, size: int, special: int) -> int:
    """Copy up to the first `special` byte, and maybe seven more. Returns how many count."""
    copied = 0
    while at + copied < end:
        word = word_at(data, at + copied)
        _put_word(out, size + copied, word)
        others = word ^ special * _ONES
        found = (others - _ONES) & ~others & _ONES << 7
        if found:
            return min(copied + (lowest_bit(u64(found)) >> 3), end - at)
        copied += 8
    return end - at


@inner
def needs_care(out: Bytes, start: int, end: int, is_text: bool) -> Any:
    """Whether the rules might do more with this value than copy it. See `values.plain` and `posts.read`."""
    if is_text:
        has_word = False
        for at in range(start, min(end - 7, start + 80)):
            has_word |= (word_at(out, at) == _STAND_IN[0]) | (word_at(out, at) == _STAND_IN[1])
        return has_word
    if min(byte_at(out, start), byte_at(out, end - 1)) <= SPACE:
        return True
    is_whole = byte_at(out, end - 2) == POINT and byte_at(out, end - 1) == ZERO
    return end - start > 2 and (is_whole or byte_at(out, end - 3) == PLUS)
