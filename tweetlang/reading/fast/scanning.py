"""Kernels that check rows of JSON or CSV and copy out their posts. They accept less than Python's parsers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from tweetlang.reading.fast import kernels as k
from tweetlang.reading.fast.kernels import (
    BACKSLASH,
    BRACE,
    MINUS,
    NEWLINE,
    PLUS,
    POINT,
    QUOTE,
    RETURN,
    SPACE,
    Bytes,
    Numbers,
    Work,
    after_digits,
    byte_at,
    mixed,
    next_stop,
)
from tweetlang.runtime.jit import compiled, inner

_DEEPEST, _LONGEST_NUMBER = 60, 40
_COMMA, _COLON, _BRACKET, _E, _U, _TAB, _APOSTROPHE, _EQUALS, _AT_SIGN = b",:[eu\t'=@"
_TO_CLOSING = ord("}") - ord("{")
_TRUE, _NULL, _FALS = (int.from_bytes(word, "little") for word in (b"true", b"null", b"fals"))
_HEX = np.array([int(c, 16) if c in "0123456789abcdefABCDEF" else -(2**16) for c in map(chr, range(256))])
_ESCAPED = np.zeros(256, np.int64)  # what a backslash and this letter stand for
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_STARTS_A_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))


class Dialect(NamedTuple):
    columns: Numbers  # how the rules look at each
    delimiter: int
    text_column: int
    id_column: int
    guard: bool
    records: bool


@inner
def _after_spaces(data: Bytes, at: int) -> int:
    while byte_at(data, at) == SPACE:
        at += 1
    return at


@inner
def _after_line_end(data: Bytes, at: int) -> int:
    at += byte_at(data, at) == RETURN
    return at + 1 if byte_at(data, at) == NEWLINE else k.REFUSED


@inner
def _code_unit(data: Bytes, at: int) -> int:
    """The number in an escape such as `\\u00e9`."""
    if byte_at(data, at) != BACKSLASH or byte_at(data, at + 1) != _U:
        return -1
    unit = 0
    for digit in range(2, 6):
        unit = 16 * unit + _HEX[data[u64(at + digit)]]
    return unit


@inner
def _escape(data: Bytes, at: int) -> tuple[int, Any]:
    """Its end, and the character that it stands for."""
    letter = _ESCAPED[data[u64(at + 1)]]
    if letter:
        return at + 2, letter
    unit = _code_unit(data, at)
    if unit >> 11 != 0xD800 >> 11:
        return at + 6 if unit >= 0 else -1, unit
    low = _code_unit(data, at + 6)
    is_pair = unit < 0xDC00 and low >> 10 == 0xDC00 >> 10
    return at + 12 if is_pair else -1, 0x10000 + ((unit & 0x3FF) << 10 | low & 0x3FF)


@inner
def _after_string(data: Bytes, stops: Bytes, at: int) -> int:
    at = next_stop(stops, at + 1)
    while byte_at(data, at) != QUOTE:
        byte = byte_at(data, at)
        if byte == BACKSLASH:
            at = _escape(data, at)[0]
        elif SPACE <= byte < 0x80:
            at = next_stop(stops, at + 1)
        else:
            at = k.after_utf8(data, at)
        if at < 0:
            return -1
    return at + 1


@inner
def _after_number(data: Bytes, start: int) -> tuple[int, int]:
    """With its kind."""
    first = start + (byte_at(data, start) == MINUS)
    whole = first + 1 if byte_at(data, first) == k.ZERO else after_digits(data, first)
    at, has_digits = whole, whole > first
    if byte_at(data, at) == POINT:
        at = after_digits(data, at + 1)
        has_digits &= at > whole + 1
    if byte_at(data, at) | 0x20 == _E:
        exponent = at + 1 + ((byte_at(data, at + 1) == MINUS) | (byte_at(data, at + 1) == PLUS))
        at = after_digits(data, exponent)
        has_digits &= at > exponent
    is_sound = has_digits and at - start <= _LONGEST_NUMBER
    return at if is_sound else -1, k.INTEGER if at == whole and first == start else k.NUMBER


@inner
def _after_scalar(data: Bytes, stops: Bytes, at: int) -> tuple[int, int]:
    """With its kind, which is 0 for null, true and false."""
    if byte_at(data, at) == QUOTE:
        return -1 if k.is_printed_object(data, at + 1) else _after_string(data, stops, at), k.STRING
    word = k.word_at(data, at) & 0xFFFFFFFF
    if word in (_NULL, _TRUE):
        return at + 4, 0
    if word == _FALS and byte_at(data, at + 4) == _E:
        return at + 5, 0
    return _after_number(data, at)


@inner
def _after_json(data: Bytes, at: int, work: Work) -> tuple[int, Any]:
    """With the line's pattern. The rules enter an object or list only by keys that they look at."""
    objects = 0  # a bit for each open object or list, the innermost last
    strangers = 0  # a bit for each depth at which an entered object has a key that is ignored
    depth = entered = 0
    pattern: Any = 0
    key: Any = 0
    look: Any = k.FREE
    while True:
        opening = byte_at(data, at)
        if opening | 0x20 == BRACE:
            if look & k.WHOLE or depth == _DEEPEST:
                return k.REFUSED, 0
            if look != k.IGNORED:
                pattern, entered = mixed(pattern, opening), entered + (entered == depth)
            objects, depth = objects << 1 | (opening == BRACE), depth + 1
            work.trail[u64(depth)] = mixed(work.trail[u64(depth - 1)], key)
            at = _after_spaces(data, at + 1)
            has_ended = byte_at(data, at) == opening + _TO_CLOSING
        else:
            end, kind = _after_scalar(data, work.stops, at)
            if end < 0 or depth == 0:
                return k.REFUSED, 0
            if look != k.IGNORED:
                quoted, is_literal = kind == k.STRING, kind == 0 or look & k.LITERAL != 0
                pattern = mixed(pattern, k.noted(data, at + quoted, end - quoted, kind, is_literal, work))
            at, has_ended = _after_spaces(data, end), True
        if has_ended:
            while byte_at(data, at) != _COMMA:
                if byte_at(data, at) != (BRACE if objects & 1 else _BRACKET) + _TO_CLOSING:
                    return k.REFUSED, 0
                if depth == entered:
                    pattern, entered = mixed(pattern, depth), depth - 1
                objects, depth, at = objects >> 1, depth - 1, _after_spaces(data, at + 1)
                if depth == 0:
                    return _after_line_end(data, at), mixed(pattern, strangers)
            at = _after_spaces(data, at + 1)
        key, look = 0, k.FREE if depth == entered else k.IGNORED
        if objects & 1:
            end = _after_string(data, work.stops, at) if byte_at(data, at) == QUOTE else -1
            if end < 0 or byte_at(data, end) != _COLON:
                return k.REFUSED, 0
            key = k.hash_of(data, at + 1, end - 1, 0)
            look = k.meaning(work.table, key)
            if look == k.UNKNOWN:
                work.values[0, 0], work.values[0, 1] = at, end
                return k.NEW_KEY, key
            if look == k.IGNORED or not (depth == entered or look & k.ANYWHERE):
                look, strangers = k.IGNORED, strangers | (depth == entered) << depth
            else:
                pattern = mixed(pattern, key + work.trail[u64(depth)])
            at = _after_spaces(data, end + 1)


@inner
def _after_cell(data: Bytes, at: int, limit: int, delimiter: int, stops: Bytes) -> tuple[int, bool, int]:
    """The end of what is inside it, whether that needs quotation marks, and its line breaks."""
    quoted, needs_quotes, breaks = byte_at(data, at) == QUOTE, False, 0
    at = next_stop(stops, at + quoted)
    while 0 <= at < limit:
        byte = byte_at(data, at)
        if byte >= 0x80:
            at = k.after_utf8(data, at)
        elif byte in (QUOTE, delimiter, NEWLINE, RETURN):
            if not quoted or (byte == QUOTE and byte_at(data, at + 1) != QUOTE):
                return at, needs_quotes, breaks
            if (byte == NEWLINE and delimiter == _TAB) or (
                byte == RETURN and byte_at(data, at + 1) != NEWLINE
            ):
                break
            at, needs_quotes, breaks = at + 1 + (byte == QUOTE), True, breaks + (byte == NEWLINE)
        else:
            at = next_stop(stops, at + 1)
    return k.REFUSED, False, 0


@inner
def _write_cell(
    data: Bytes,
    start: int,
    end: int,
    needs_quotes: bool,
    column: int,
    dialect: Dialect,
    out: Bytes,
    size: int,
) -> int:
    """As `output.tables.csv_lines` does, to which all but the plain cases of the guard are left."""
    first = byte_at(data, start)
    is_guarded = dialect.guard and start < end and _STARTS_A_FORMULA[u64(first)]
    if (
        is_guarded
        and column != dialect.text_column
        and (first in (PLUS, MINUS) or column == dialect.id_column)
    ):
        at = after_digits(data, start + 1)
        at = after_digits(data, at + 1) if at < end and byte_at(data, at) == POINT else at
        if at != end or not k.is_digit(byte_at(data, end - 1)) or column == dialect.id_column:
            return k.REFUSED
        is_guarded = False
    out[u64(size)] = QUOTE
    out[u64(size + needs_quotes)] = _APOSTROPHE
    size += needs_quotes + is_guarded
    size += k.copy_until(data, start, end, out, size, 0xFF)  # that byte is never a part of UTF-8
    out[u64(size)] = QUOTE
    out[u64(size + needs_quotes)] = dialect.delimiter
    return size + needs_quotes + 1


@inner
def _after_csv(data: Bytes, at: int, limit: int, dialect: Dialect, work: Work) -> tuple[int, Any, int, int]:
    """With the row's pattern, its number of lines, and where its record ends in `work.out`."""
    pattern: Any = 0
    lines, size, width = 1, work.state[k.SIZE], len(dialect.columns)
    for column in range(width):
        quoted = byte_at(data, at) == QUOTE
        start, look = at + quoted, dialect.columns[column]
        end, needs_quotes, breaks = _after_cell(data, at, limit, dialect.delimiter, work.stops)
        if end < 0 or k.is_printed_object(data, start):
            return k.REFUSED, 0, 0, 0
        at, lines = end + quoted, lines + breaks
        if dialect.records:
            size = _write_cell(data, start, end, needs_quotes, column, dialect, work.out, size)
        if size < 0 or (column < width - 1 and byte_at(data, at) != dialect.delimiter):
            return k.REFUSED, 0, 0, 0
        at += column < width - 1
        is_name = k.is_known(data, start, end, k.NAME, work.table)
        if look != k.IGNORED or is_name:
            is_guarded = (
                end - start > 1
                and byte_at(data, start) == _APOSTROPHE
                and _STARTS_A_FORMULA[data[u64(start + 1)]]
            )
            value = k.noted(data, start + is_guarded, end, k.STRING, is_name or look & k.LITERAL != 0, work)
            pattern = mixed(mixed(pattern, column + 1), value)
    if dialect.records:
        work.out[u64(size - 1)], work.out[u64(size)] = RETURN, NEWLINE
    return _after_line_end(data, at), pattern, lines, size + dialect.records


@inner
def _copy_value(data: Bytes, at: int, end: int, out: Bytes, size: int, escape: int) -> int:
    """Without JSON's backslashes, or a table's doubled quotation marks. Returns the new size."""
    while at < end:
        if byte_at(data, at) != escape:
            copied = k.copy_until(data, at, end, out, size, escape)
            at, size = at + copied, size + copied
            continue
        at, point = _escape(data, at) if escape == BACKSLASH else (at + 2, QUOTE)
        more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
        out[u64(size)] = point >> 6 * more | (0xFF80 >> more if more else 0)
        for place in range(more):
            out[u64(size + 1 + place)] = 0x80 | point >> 6 * (more - 1 - place) & 0x3F
        size += 1 + more
    return size


@inner
def _follow(plan: int, data: Bytes, size: int, escape: int, work: Work) -> int:
    """Write a post's roles, of which the text is the first. Returns the new size."""
    bounds, step = work.posts[work.state[k.POSTS]], plan + 2
    bounds[3] = size
    for role in range(work.plans[plan + 1]):
        while work.plans[u64(step)] != k.END:
            piece = work.plans[u64(step)]
            start, end = (work.values[piece, 0], work.values[piece, 1]) if piece >= 0 else (0, 1)
            if size + end - start + k.MARGIN > len(work.out):
                return k.REFUSED
            if piece < 0:
                work.out[u64(size)], size = -2 - piece, size + 1
            else:
                before, size = size, _copy_value(data, start, end, work.out, size, escape)
                if k.needs_care(work.out, before, size, role == 0):
                    return k.REFUSED
            step += 1
        bounds[4 + role], step = size, step + 1
    return size


@inner
def _take(
    end: int, pattern: int, lines: int, record_end: int, is_table: bool, data: Bytes, work: Work
) -> int:
    """Go past the row that ends at `end`, if its pattern has a plan."""
    state = work.state
    at, size, state[k.HASH] = state[k.AT], state[k.SIZE], pattern
    if (
        end < 0
        or end - at > k.LONGEST_ROW
        or state[k.VALUES] > k.MOST_VALUES
        or state[k.POSTS] == len(work.posts)
    ):
        return min(end, k.REFUSED)
    plan = k.meaning(work.table, pattern)
    if plan <= k.SLOW:
        return k.NEW_PATTERN if plan == k.UNKNOWN else k.REFUSED
    if work.plans[plan + 1]:
        post = work.posts[state[k.POSTS]]
        post[0], post[1], post[2] = state[k.LINE], size if is_table else at, record_end
        size = _follow(plan, data, record_end if is_table else size, QUOTE if is_table else BACKSLASH, work)
        if size < 0:
            return k.REFUSED
        state[k.POSTS], state[k.SIZE] = state[k.POSTS] + 1, size
    work.plans[plan] += 1
    state[k.AT], state[k.LINE] = end, state[k.LINE] + lines
    return k.DONE


@compiled
def scan_json(data: Bytes, limit: int, work: Work) -> int:
    """Take the lines from `state[AT]` to `limit`, or say why the one at `state[AT]` needs Python."""
    reason = k.DONE
    while reason == k.DONE and work.state[k.AT] < limit:
        k.begin_row(data, BACKSLASH, work)
        end, pattern = _after_json(data, work.state[k.AT], work)
        reason = _take(end, pattern, 1, end, False, data, work)
    return reason


@compiled
def scan_csv(dialect: Dialect, data: Bytes, limit: int, work: Work) -> int:
    """As `scan_json`. A row that is written again takes at most twice its size."""
    reason = k.DONE
    while reason == k.DONE and work.state[k.AT] < limit:
        if work.state[k.SIZE] + 2 * (limit - work.state[k.AT]) + k.MARGIN > len(work.out):
            return k.REFUSED
        k.begin_row(data, dialect.delimiter, work)
        end, pattern, lines, record_end = _after_csv(data, work.state[k.AT], limit, dialect, work)
        reason = _take(end, pattern, lines, record_end, True, data, work)
    return reason
