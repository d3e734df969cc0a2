"""CSV and TSV, as programs and spreadsheets save them."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tweetlang.output.phrases import counted
from tweetlang.reading import fast
from tweetlang.reading.formats.dialects import UNDECODED, Layout, as_text, is_padded_line
from tweetlang.reading.formats.rows import Table
from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, TOO_LONG, Batch, Options
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import blocks
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.reading.fast.planning import Planner

_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_INNER_RETURN, _RETURN_STAND_IN = re.compile(r"\r(?![\r\n]*$)"), "\ud800"  # decoding never gives the latter


def read_delimited(member: Member, layout: Layout, options: Options) -> Iterator[Batch]:
    reader = _Reader(member, layout, options)
    for first, chunk, start, end in blocks(member):
        yield from reader.read([first, memoryview(chunk)[start:end]])
    yield from reader.read([])


class _Reader:
    def __init__(self, member: Member, layout: Layout, options: Options) -> None:
        self._member, self._options = member, options
        self._delimiter, self._header_line = layout.reading.delimiter, layout.heading.line
        self._begin(Table(layout.reading.rows, layout.heading, self._delimiter, options))
        self._is_padded = self._returns_end_rows = self._has_shown_utf8 = False
        self._data, self._at, self._line, self._size = b"", 0, 1, 0

    def read(self, more: list[Any]) -> Iterator[Batch]:
        """A batch for each header. A row that is not finished waits for more lines, unless there are none."""
        self._data, self._at = b"".join([self._data[self._at :], *more]), 0
        self._size += len(self._data)
        while self._line <= max(self._header_line, 1) and self._at < len(self._data):
            end = self._line_end(self._at)
            self._is_padded = is_padded_line(as_text(self._data[self._at : end]), self._delimiter)
            if not self._header_line:
                break
            self._at, self._line = end, self._line + 1
        table = None
        while table is not self._table:
            table = self._table
            yield self._read_table(is_last=not more)
        self._has_shown_utf8 = self._has_shown_utf8 or not self._data[: self._at].isascii()

    def _begin(self, table: Table) -> None:
        self._table, self._names, self._width = table, list(table.header.names), len(table.header.names)
        self._planner: Planner | None = None
        self._size = 0

    def _read_table(self, is_last: bool) -> Batch:
        table = self._table
        is_plain = self._options.fast and table.has_plain_texts and not self._is_padded
        if is_plain and not self._planner and self._size >= fast.SMALLEST_BYTES:
            self._planner = self._new_planner()
        planner = self._planner
        batch = planner.start(self._data) if planner else Batch(header=table.header)
        batch.counts["rows_above_header"], table.rows_above = table.rows_above, 0
        while table is self._table:
            if planner:
                self._at, self._line = planner.skip(self._at, self._line)
            if self._at == len(self._data) or not self._read_row(batch, is_last):
                break
            if planner:
                planner.learn(self._at)
        return planner.finish() if planner else batch

    def _new_planner(self) -> Planner:
        from tweetlang.reading.fast.planning import Planner
        from tweetlang.reading.platforms.looks import Looks

        def trial(data: bytes, is_narrowed: bool) -> Batch:
            batch, row = Batch(), next(self._csv_reader(iter([data.decode()])))
            if not table.successor(row):
                cells = zip(table.header.names, row, strict=False)
                table.add(batch, 0, [c if looks.at(n.strip()) or not is_narrowed else "" for n, c in cells])
            return batch

        table = self._table
        looks = Looks(table.extractor)
        return Planner(self._options, looks, trial, table.header)

    def _line_end(self, at: int) -> int:
        """A bare carriage return is text, unless the header ends in one or a whole row is on either side."""
        ending: Any = _LINE_END.search(self._data, at)
        self._returns_end_rows |= ending[0] == b"\r" and self._line <= self._header_line
        if ending[0] != b"\r" or self._returns_end_rows:
            return ending.end()
        end = self._data.find(b"\n", at) + 1 or len(self._data)
        cells = {part.count(self._delimiter.encode()) + 1 for part in self._data[at:end].splitlines()}
        return ending.end() if self._width > 1 and cells == {self._width} else end

    def _csv_reader(self, lines: Iterator[str]) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=self._is_padded)

    def _read_row(self, batch: Batch, is_last: bool) -> bool:
        """Read the next row, and say whether it was finished."""
        row, lines, ends, ran_out = self._quoted_row()
        if ran_out and not is_last and len(self._data) - self._at <= MAX_RECORD_BYTES:
            return False
        if row is None or not self._fits(row) or self._are_rows_of_their_own(lines):
            is_cut_off = ran_out and len(lines) == 1
            literal = self._literal_row(lines[0])
            if self._fits(literal) and not (is_cut_off and self._delimiter != "\t"):
                row, lines = literal, lines[:1]
            elif row is None:
                lines = lines[:1]
        if row and (successor := self._table.successor(row)):
            batch.counts["notices"] += 1
            self._begin(successor)
        elif fault := self._fault(row, "".join(lines)):
            batch.unreadable.append((self._line, fault))
        elif row:
            self._table.add(batch, self._line, row)
        self._at, self._line = ends[len(lines) - 1], self._line + len(lines)
        return True

    def _quoted_row(self) -> tuple[list[str] | None, list[str], list[int], bool]:
        """The row by the rules of CSV, the lines that it took and their ends, and whether it needed more."""

        def following() -> Iterator[str]:
            at = self._at
            while at < len(self._data):
                ends.append(self._line_end(at))
                line, at = self._data[at : ends[-1]], ends[-1]
                lines.append(as_text(line if lines else line.removeprefix(codecs.BOM_UTF8)))
                yield _INNER_RETURN.sub(_RETURN_STAND_IN, lines[-1])
            yield ""

        lines: list[str] = []
        ends: list[int] = []
        reader = self._csv_reader(following())
        try:
            return [cell.replace(_RETURN_STAND_IN, "\r") for cell in next(reader)], lines, ends, False
        except csv.Error:
            return None, lines, ends, reader.line_num > len(lines)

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
        if not text.isascii() and UNDECODED.search(text):
            self._has_shown_utf8 = self._has_shown_utf8 or any(
                map(_is_utf8_beyond_ascii, self._data.splitlines())
            )
            if not self._has_shown_utf8:
                raise TweetlangError(f"{self._member.shown}, line {self._line}: {NOT_UTF8}.")
            return NOT_UTF8
        if row is None:
            return "a quotation mark out of place"
        return None if self._fits(row) else f"{counted(len(row), 'cell')} under a header of {self._width}"


def _is_utf8_beyond_ascii(line: bytes) -> bool:
    return not line.isascii() and not UNDECODED.search(as_text(line))
