"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from tweetlang.errors import TweetlangError
from tweetlang.reading.containers import Member
from tweetlang.reading.lines import line_lists
from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, TOO_LONG, Batch, Fields, NotPosts
from tweetlang.reading.report import counted
from tweetlang.reading.rows import HEADER_SEARCH_ROWS, Table, header_score, names_in, no_text_column

_DELIMITERS = ",\t;|"
_UNDECODED = re.compile("[\udc80-\udcff]")


class Layout(NamedTuple):
    """One way to read the top of a file as a header."""

    score: tuple[int, int]
    line: int
    delimiter: str
    row: list[str]
    is_padded: bool
    """Whether a space follows each delimiter."""


def find_layout(head: bytes, member: Member, fields: Fields) -> Layout | None:
    """The line and delimiter that give the most convincing header."""
    best = max(_layouts(head, member, fields), key=lambda layout: layout.score, default=None)
    return best if best and best.score[0] else None


def missing_header(head: bytes, member: Member, fields: Fields) -> NotPosts:
    layouts = list(_layouts(head, member, fields))
    if any(_UNDECODED.search(cell) for layout in layouts for cell in layout.row):
        return NotPosts(f"it is {NOT_UTF8}")
    return no_text_column((names_in(layout.row) for layout in layouts if layout.line <= 3), fields)


def _layouts(head: bytes, member: Member, fields: Fields) -> Iterator[Layout]:
    delimiters = sorted(_DELIMITERS, key=lambda delimiter: delimiter != "\t" or member.suffix != ".tsv")
    before_binary = head.partition(b"\0")[0]
    for number, line in enumerate(before_binary.splitlines()[:HEADER_SEARCH_ROWS], 1):
        for delimiter in delimiters:
            with suppress(csv.Error):
                text = _as_text(line)
                row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
                is_padded = text.count(f"{delimiter} ") == text.count(delimiter) > 0
                yield Layout(header_score(names_in(row), fields), number, delimiter, row, is_padded)


def _as_text(line: bytes) -> str:
    return line.decode(errors="surrogateescape")


def read_delimited(member: Member, fields: Fields, layout: Layout) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    reader = _Reader(member, fields, layout)
    for lines in line_lists(member):
        yield reader.read([_as_text(part) for line in lines for part in line.splitlines(keepends=True)])
    yield reader.read([], is_last=True)


class _Reader:
    def __init__(self, member: Member, fields: Fields, layout: Layout) -> None:
        self._member, self._layout = member, layout
        self._table = Table(layout.row, layout.delimiter, fields)
        self._width = len(layout.row)
        self._unfinished: list[str] = []
        self._line = 1
        self._has_shown_utf8 = False

    def read(self, more: list[str], is_last: bool = False) -> Batch:
        batch = Batch(header=self._table.header)
        lines, start = self._unfinished + more, 0
        self._has_shown_utf8 = self._has_shown_utf8 or any(map(_is_utf8_beyond_ascii, more))
        while start < len(lines):
            used = 1 if self._line <= self._layout.line else self._read_row(batch, lines, start, is_last)
            if not used:
                break
            start += used
            self._line += used
        self._unfinished = lines[start:]
        return batch

    def _read_row(self, batch: Batch, lines: list[str], start: int, is_last: bool) -> int:
        """Read the row that begins at `start`. Returns its number of lines, or 0 if it is unfinished."""
        row, used = self._quoted_row(lines, start)
        ran_out = row is None and start + used > len(lines)
        if ran_out and not is_last and sum(map(len, lines[start:])) <= MAX_RECORD_BYTES:
            return 0
        if row is None or not self._fits(row) or self._are_rows_of_their_own(lines[start : start + used]):
            is_cut_off = ran_out and start == len(lines) - 1
            literal = self._literal_row(lines[start])
            if self._fits(literal) and not (is_cut_off and self._layout.delimiter != "\t"):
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
        following = chain(map(lines.__getitem__, range(start, len(lines))), [""])
        layout = self._layout
        reader = csv.reader(
            following, delimiter=layout.delimiter, strict=True, skipinitialspace=layout.is_padded
        )
        try:
            return next(reader), reader.line_num
        except csv.Error:
            return None, reader.line_num

    def _literal_row(self, line: str) -> list[str]:
        """The row as written by a program that quotes nothing, so that a post may begin with a quote."""
        return line.rstrip("\r\n").split(self._layout.delimiter, -1 if self._width > 1 else 0)

    def _are_rows_of_their_own(self, lines: list[str]) -> bool:
        """Whether two posts of an unquoted TSV, one opening a quotation and one closing it, ran together."""
        if len(lines) == 1 or self._layout.delimiter != "\t" or self._width == 1:
            return False
        return all(line.count("\t") + 1 == self._width for line in lines)

    def _fits(self, row: list[str]) -> bool:
        if len(row) == self._width or not "".join(row).strip():
            return True
        return not "".join(row[self._width :] + self._layout.row[len(row) :]).strip()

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


def _is_utf8_beyond_ascii(line: str) -> bool:
    return not line.isascii() and not _UNDECODED.search(line)
