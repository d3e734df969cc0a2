"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from tweetlang.reading.containers import Member
from tweetlang.reading.headers import (
    TOP_ROWS,
    Heading,
    Names,
    find_heading,
    looks_tabular,
    names_in,
    no_text_column,
)
from tweetlang.reading.lines import line_lists
from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, TOO_LONG, Batch, Fields, NotPosts
from tweetlang.reading.report import counted
from tweetlang.reading.rows import Table
from tweetlang.runtime.errors import TweetlangError

_DELIMITERS = ",\t;|"
_UNDECODED = re.compile("[\udc80-\udcff]")
_INNER_RETURN, _RETURN_STAND_IN = re.compile(r"\r(?![\r\n]*$)"), "\ud800"  # decoding never gives the latter


class Reading(NamedTuple):
    """The first lines of a file, as one delimiter divides them."""

    delimiter: str
    rows: list[list[str]]
    """One for each line. A row of several lines stands at its last, with empty ones before it."""
    names: list[Names]
    is_padded: bool
    """Whether a space follows each delimiter."""


class Layout(NamedTuple):
    """A reading that has a text column."""

    reading: Reading
    heading: Heading

    @property
    def row(self) -> list[str]:
        return self.reading.rows[max(self.heading.line - 1, 0)]


def readings_of(head: bytes, member: Member) -> list[Reading]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    delimiters = sorted(_DELIMITERS, key=lambda delimiter: delimiter != "\t" or member.suffix != ".tsv")
    before_binary = head.partition(b"\0")[0]
    lines = list(map(_as_text, before_binary.splitlines(keepends=True)[:TOP_ROWS]))
    return [_reading(lines, delimiter) for delimiter in delimiters]


def find_layout(readings: list[Reading], fields: Fields) -> Layout | None:
    """The line and delimiter that give the most convincing header."""
    is_numbered = (fields.text or "").isdecimal()  # then any delimiter finds the column
    candidates = _likeliest_first(readings)[:1] if is_numbered else readings
    layouts = [Layout(each, heading) for each in candidates if (heading := find_heading(each.names, fields))]
    return max(layouts, key=lambda layout: layout.heading.score, default=None)


def missing_header(readings: list[Reading], fields: Fields) -> NotPosts:
    names = _likeliest_first(readings)[0].names
    if any(_UNDECODED.search(cell) for row in names for cell in row):
        return NotPosts(f"it is {NOT_UTF8}")
    return no_text_column(names, fields)


def is_a_table(readings: list[Reading]) -> bool:
    return any(looks_tabular(reading.names) and not reading.is_padded for reading in readings)


def _likeliest_first(readings: list[Reading]) -> list[Reading]:
    """The true delimiter divides most rows into the same number of cells."""

    def evenness(reading: Reading) -> tuple[int, int]:
        widths = Counter(len(row) for row in reading.rows if row)
        width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        return (count if width > 1 and 2 * count > widths.total() else 0), width

    return sorted(readings, key=evenness, reverse=True)


def _reading(lines: list[str], delimiter: str) -> Reading:
    rows: list[list[str]] = []
    while len(rows) < len(lines):
        reader = csv.reader(lines[len(rows) :], delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            row = next(reader)
            rows += [*[[]] * (reader.line_num - 1), row]
        except csv.Error:
            rows.append(lines[len(rows)].rstrip("\r\n").split(delimiter))
    first = next((line for line in lines if delimiter in line), "")
    return Reading(delimiter, rows, list(map(names_in, rows)), _is_padded(first, delimiter))


def _is_padded(line: str, delimiter: str) -> bool:
    return line.count(f"{delimiter} ") == line.count(delimiter) > 0


def _as_text(line: bytes) -> str:
    return line.decode(errors="surrogateescape")


def read_delimited(member: Member, layout: Layout) -> Iterator[Batch]:
    reader = _Reader(member, layout)
    for lines in line_lists(member):
        yield reader.read(lines)
    yield reader.read([], is_last=True)


class _Reader:
    def __init__(self, member: Member, layout: Layout) -> None:
        self._member, self._delimiter, self._header_line = (
            member,
            layout.reading.delimiter,
            layout.heading.line,
        )
        self._table = Table(layout.reading.rows, layout.heading, self._delimiter)
        self._names = list(self._table.header.names)
        self._width = len(self._names)
        self._is_padded = False
        self._returns_end_rows = False
        self._unfinished: list[str] = []
        self._line = 1
        self._has_shown_utf8 = False

    def read(self, data: list[bytes], is_last: bool = False) -> Batch:
        batch, more = self._table.new_batch(), self._lines(data)
        lines, start = self._unfinished + more, 0
        self._has_shown_utf8 = self._has_shown_utf8 or any(map(_is_utf8_beyond_ascii, more))
        is_sound = _is_sound(data)
        while start < len(lines):
            if is_sound and start >= len(self._unfinished) and self._line > max(self._header_line, 1):
                start += self._read_regular_rows(batch, lines, start)
                if start == len(lines):
                    break
            if self._line == max(self._header_line, 1):
                self._is_padded = _is_padded(lines[start], self._delimiter)
            used = 1 if self._line <= self._header_line else self._read_row(batch, lines, start, is_last)
            if not used:
                break
            start += used
            self._line += used
        self._unfinished = lines[start:]
        return batch

    def _lines(self, data: list[bytes]) -> list[str]:
        """A bare carriage return is text, unless the header ends in one or a whole row is on either side."""
        lines: list[str] = []
        for line in data:
            parts = line.splitlines(keepends=True)
            if len(parts) > 1:
                is_at_header = self._line + len(self._unfinished) + len(lines) <= max(self._header_line, 1)
                self._returns_end_rows |= is_at_header and bool(self._header_line)
                cells = {part.count(self._delimiter.encode()) + 1 for part in parts}
                if not (self._returns_end_rows or (self._width > 1 and cells == {self._width})):
                    parts = [line]
                lines += map(_as_text, parts)
            else:
                lines.append(_as_text(line))
        return lines

    def _read_regular_rows(self, batch: Batch, lines: list[str], start: int) -> int:
        """Read on until a row needs `_read_row`'s care. Returns the number of lines."""
        reader, used = self._csv_reader(map(lines.__getitem__, range(start, len(lines)))), 0
        with suppress(csv.Error):
            for row in reader:
                if len(row) != self._width or (reader.line_num > used + 1 and self._delimiter == "\t"):
                    break
                self._table.add_strings(batch, self._line + used, row)
                used = reader.line_num
        self._line += used
        return used

    def _csv_reader(self, lines: Iterator[str]) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=self._is_padded)

    def _read_row(self, batch: Batch, lines: list[str], start: int, is_last: bool) -> int:
        """Read the row that begins at `start`. Returns its number of lines, or 0 if it is unfinished."""
        row, used = self._quoted_row(lines, start)
        ran_out = row is None and start + used > len(lines)
        if ran_out and not is_last and sum(map(len, lines[start:])) <= MAX_RECORD_BYTES:
            return 0
        if row is None or not self._fits(row) or self._are_rows_of_their_own(lines[start : start + used]):
            is_cut_off = ran_out and start == len(lines) - 1
            literal = self._literal_row(lines[start])
            if self._fits(literal) and not (is_cut_off and self._delimiter != "\t"):
                row, used = literal, 1
            elif row is None:
                used = 1
        text = "".join(lines[start : start + used])
        if fault := self._fault(row, text):
            batch.unreadable.append((self._line, fault))
        elif row:
            self._table.add(batch, self._line, row)
        return used

    def _quoted_row(self, lines: list[str], start: int) -> tuple[list[str] | None, int]:
        """The row by the rules of CSV, and the lines it took: one more than there are if it ran out."""
        following = (_INNER_RETURN.sub(_RETURN_STAND_IN, lines[n]) for n in range(start, len(lines)))
        reader = self._csv_reader(chain(following, [""]))
        try:
            return [cell.replace(_RETURN_STAND_IN, "\r") for cell in next(reader)], reader.line_num
        except csv.Error:
            return None, reader.line_num

    def _literal_row(self, line: str) -> list[str]:
        """The row as written by a program that quotes nothing, so that a post may begin with a quote."""
        return line.rstrip("\r\n").split(self._delimiter, -1 if self._width > 1 else 0)

    def _are_rows_of_their_own(self, lines: list[str]) -> bool:
        """Whether two posts of an unquoted TSV, one opening a quotation and one closing it, ran together."""
        if len(lines) == 1 or self._delimiter != "\t" or self._width == 1:
            return False
        return all(line.count("\t") + 1 == self._width for line in lines)

    def _fits(self, row: list[str]) -> bool:
        if len(row) == self._width or not "".join(row).strip():
            return True
        return not "".join(row[self._width :] + self._names[len(row) :]).strip()

    def _fault(self, row: list[str] | None, text: str) -> str | None:
        if len(text) > MAX_RECORD_BYTES:
            return TOO_LONG
        if not text.endswith(("\n", "\r")) and self._member.damage:
            return "a row that is cut off"
        if not text.isascii() and _UNDECODED.search(text):
            if not self._has_shown_utf8:
                raise TweetlangError(f"{self._member.shown}, line {self._line}: {NOT_UTF8}.")
            return NOT_UTF8
        if row is None:
            return "a quotation mark out of place"
        return None if self._fits(row) else f"{counted(len(row), 'cell')} under a header of {self._width}"


def _is_sound(lines: list[bytes]) -> bool:
    """Whether no row among these lines can be too long, cut off or other than UTF-8."""
    data = b"".join(lines)
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return len(data) <= MAX_RECORD_BYTES and data.endswith(b"\n")


def _is_utf8_beyond_ascii(line: str) -> bool:
    return not line.isascii() and not _UNDECODED.search(line)
