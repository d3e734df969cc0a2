"""Read CSV and TSV files, as programs and spreadsheets really save them.

Python's csv module reads one row at a time, which lets us skip a broken row and cope with unquoted TSV, bare
carriage returns and files that were joined with `cat`. In a large file, `csv_blocks` reads the regular
stretches with polars, and this module reads only what lies between them. `rows.Table` turns the rows into
posts.
"""

import codecs
import csv
import re
from collections.abc import Iterator
from typing import Any

from tweetlang.output.phrases import counted
from tweetlang.reading import shapes
from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.dialects import UNDECODED, Layout, as_text, is_padded_line
from tweetlang.reading.formats.rows import Table
from tweetlang.reading.limits import MAX_RECORD_BYTES, TOO_LONG
from tweetlang.reading.records import NOT_UTF8, Options
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import blocks
from tweetlang.runtime.errors import TweetlangError

_LINE_END = re.compile(rb"\r\n?|\n|\Z")
# The csv module refuses a carriage return inside a line, so we swap it for a code point that no text has.
_INNER_RETURN, _RETURN_STAND_IN = re.compile(r"\r(?![\r\n]*$)"), "\ud800"
_SLOW_BYTES = 2**15  # how much is read row by row before polars is tried again


def read_delimited(member: Member, layout: Layout, options: Options) -> Iterator[Batch]:
    """Yield the batches of a table whose delimiter and header `layout` gives."""
    reader = _Reader(member, layout, options)
    for block in blocks(member):
        yield from reader.read(block)
    yield from reader.read(b"")


class _Reader:
    """Holds the bytes that are not yet read, and the table that the last header began."""

    def __init__(self, member: Member, layout: Layout, options: Options) -> None:
        self._member = member
        self._delimiter, self._header_line = layout.dialect.delimiter, layout.heading.line
        self._table = Table(layout.dialect.rows, layout.heading, self._delimiter, options)
        # Whether a space follows each delimiter, whether a bare carriage return ends a row, and whether the
        # file has shown valid UTF-8 beyond ASCII. If it has, an invalid byte only makes its row unreadable.
        # If not, such a byte means that the file is in another encoding, which is an error.
        self._is_padded = self._returns_end_rows = self._has_shown_utf8 = False
        # The buffer, the offset and line number of its next unread row, and roughly how many bytes the
        # current table has had, which decides whether polars is worth using.
        self._data, self._at, self._line, self._size = b"", 0, 1, 0

    def read(self, more: bytes) -> Iterator[Batch]:
        """Read on with more bytes. An unfinished row waits for the next call, unless `more` is empty."""
        self._data, self._at = self._data[self._at :] + more, 0
        self._size += len(self._data)
        # Skip the lines up to and including the header. The header, or the first line of a file that has
        # none, shows whether spaces follow the delimiters.
        while self._line <= max(self._header_line, 1) and self._at < len(self._data):
            end = self._line_end(self._at)
            self._is_padded = is_padded_line(as_text(self._data[self._at : end]), self._delimiter)
            if not self._header_line:
                break
            self._at, self._line = end, self._line + 1
        # Read at least one batch, which may be empty, and go on while the last one moved `_at` on.
        start = -1
        while start < 0 or start < self._at < len(self._data):
            start, table = self._at, self._table
            batch = self._read_with_polars() or self._read_rows(is_last=not more)
            batch.counts["rows_above_header"], table.rows_above = table.rows_above, 0
            yield batch
        self._has_shown_utf8 = self._has_shown_utf8 or not self._data[: self._at].isascii()

    def _read_with_polars(self) -> Batch | None:
        """Read the regular rows that come next, if the table is large and there are enough of them."""
        if self._is_padded or self._size < shapes.SMALLEST_BYTES or not self._table.may_be_read_as_columns:
            return None
        from tweetlang.reading.formats.csv_blocks import read_block  # polars is slow to import.

        batch, size, lines = read_block(memoryview(self._data)[self._at :], self._line, self._table)
        self._at, self._line = self._at + size, self._line + lines
        return batch

    def _read_rows(self, is_last: bool) -> Batch:
        """Read a short stretch row by row. Stop early at another header, or at an unfinished row."""
        table, stop = self._table, min(self._at + _SLOW_BYTES, len(self._data))
        batch = Batch(header=table.header)
        while table is self._table and self._at < stop and self._read_row(batch, is_last):
            pass
        return batch

    def _line_end(self, at: int) -> int:
        """Find the end of the line that starts here.

        A carriage return without a newline is normally part of a post's text. It ends the line only if the
        header ended that way, or if splitting at such returns gives rows that all have the table's width.
        """
        ending: Any = _LINE_END.search(self._data, at)
        self._returns_end_rows |= ending[0] == b"\r" and self._line <= self._header_line
        if ending[0] != b"\r" or self._returns_end_rows:
            return ending.end()
        end = self._data.find(b"\n", at) + 1 or len(self._data)
        cells = {part.count(self._delimiter.encode()) + 1 for part in self._data[at:end].splitlines()}
        return ending.end() if self._table.width > 1 and cells == {self._table.width} else end

    def _read_row(self, batch: Batch, is_last: bool) -> bool:
        """Read the next row into the batch, or return False if the rest of it has yet to arrive.

        The row is first parsed with CSV quoting. If that fails or does not fit the header, its first line is
        split at every delimiter instead. A row that cannot be read either way is recorded as unreadable.
        """
        row, lines, ends, ran_out = self._quoted_row()
        if ran_out and not is_last and len(self._data) - self._at <= MAX_RECORD_BYTES:
            return False
        if row is None or not self._fits(row) or self._are_several_rows(lines):
            unquoted = self._unquoted_row(lines[0], is_cut_off=ran_out and len(lines) == 1)
            # Go on from the second line, unless the quoted row is the only reading that there is.
            if unquoted or row is None:
                row, lines = unquoted, lines[:1]
        # A different header starts a new table, as in joined files. It is counted as a notice, which is a
        # record that is not a post.
        if row and (successor := self._table.successor(row)):
            batch.counts["notices"] += 1
            self._table, self._size = successor, 0
        elif fault := self._fault(row, "".join(lines)):
            batch.unreadable.append((self._line, fault))
        elif row:
            self._table.add(batch, self._line, row)
        self._at, self._line = ends[len(lines) - 1], self._line + len(lines)
        return True

    def _are_several_rows(self, lines: list[str]) -> bool:
        """Tell whether the lines of one quoted row are really whole rows of a TSV that uses no quoting.

        That happens if one post starts with a quotation mark, and a later post ends with one.
        """
        width = self._table.width
        may_be_several = self._delimiter == "\t" and width > 1 and len(lines) > 1
        return may_be_several and all(line.count("\t") + 1 == width for line in lines)

    def _unquoted_row(self, line: str, is_cut_off: bool) -> list[str] | None:
        """Split a line at every delimiter, taking quotation marks as text. Return None unless that fits.

        `is_cut_off` says that the file ends inside a quotation on this line. In a CSV file, the row is then
        incomplete. A TSV file often has no quoting, so there the post just starts with a quotation mark.
        """
        line = line.rstrip("\r\n")
        row = line.split(self._delimiter) if self._table.width > 1 else [line]
        return row if self._fits(row) and not (is_cut_off and self._delimiter != "\t") else None

    def _quoted_row(self) -> tuple[list[str] | None, list[str], list[int], bool]:
        """Parse the next row by the rules of CSV.

        Return its cells (None if it breaks the rules), the lines that it took, where each of them ends, and
        whether the data ran out inside it.
        """

        def following() -> Iterator[str]:
            """Give the csv module one line at a time, and note each. An empty string marks the end."""
            at = self._at
            while at < len(self._data):
                ends.append(self._line_end(at))
                line, at = self._data[at : ends[-1]], ends[-1]
                lines.append(as_text(line if lines else line.removeprefix(codecs.BOM_UTF8)))
                yield _INNER_RETURN.sub(_RETURN_STAND_IN, lines[-1])
            yield ""

        lines, ends, padded = list[str](), list[int](), self._is_padded
        reader = csv.reader(following(), delimiter=self._delimiter, strict=True, skipinitialspace=padded)
        try:
            return [cell.replace(_RETURN_STAND_IN, "\r") for cell in next(reader)], lines, ends, False
        except csv.Error:  # The data ran out if the reader took the end marker too.
            return None, lines, ends, reader.line_num > len(lines)

    def _fits(self, row: list[str]) -> bool:
        """Tell whether a row matches the header, apart from empty cells and unnamed columns at its end.

        A blank row always fits.
        """
        unmatched = [*row[self._table.width :], *self._table.names[len(row) :]]
        return not ("".join(unmatched).strip() and "".join(row).strip())

    def _fault(self, row: list[str] | None, text: str) -> str | None:
        """Return why a row cannot be read, if it cannot. A file in another encoding is an error."""
        if len(text) > MAX_RECORD_BYTES:
            return TOO_LONG
        if not text.endswith(("\n", "\r")) and self._member.damage:
            return "a row that is cut off"
        if not text.isascii() and UNDECODED.search(text):
            # Look through the whole buffer for a line of valid non-ASCII UTF-8, unless one was seen before.
            lines = () if self._has_shown_utf8 else self._data.splitlines()
            self._has_shown_utf8 |= any(not (x.isascii() or UNDECODED.search(as_text(x))) for x in lines)
            if not self._has_shown_utf8:
                raise TweetlangError(f"{self._member.shown}, line {self._line}: {NOT_UTF8}.")
            return NOT_UTF8
        if row is None:
            return "a quotation mark out of place"
        width = self._table.width
        return None if self._fits(row) else f"{counted(len(row), 'cell')} under a header of {width}"
