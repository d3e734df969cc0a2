"""Which delimiter and which header a table's first lines have."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from tweetlang.reading.formats.headers import (
    TOP_ROWS,
    Heading,
    Names,
    find_heading,
    looks_tabular,
    names_in,
    no_text_column,
)
from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, Fields, NotPosts
from tweetlang.reading.sources.containers import Member

UNDECODED = re.compile("[\udc80-\udcff]")
_DELIMITERS = ",\t;|"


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
    lines = list(map(as_text, before_binary.splitlines(keepends=True)[:TOP_ROWS]))
    return [_reading(lines, delimiter) for delimiter in delimiters]


def find_layout(readings: list[Reading], fields: Fields) -> Layout | None:
    """The line and delimiter that give the most convincing header."""
    is_numbered = (fields.text or "").isdecimal()  # then any delimiter finds the column
    candidates = _likeliest_first(readings)[:1] if is_numbered else readings
    layouts = [Layout(each, heading) for each in candidates if (heading := find_heading(each.names, fields))]
    return max(layouts, key=lambda layout: layout.heading.score, default=None)


def missing_header(readings: list[Reading], fields: Fields) -> NotPosts:
    names = _likeliest_first(readings)[0].names
    if any(UNDECODED.search(cell) for row in names for cell in row):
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
    return Reading(delimiter, rows, list(map(names_in, rows)), is_padded_line(first, delimiter))


def is_padded_line(line: str, delimiter: str) -> bool:
    return line.count(f"{delimiter} ") == line.count(delimiter) > 0


def as_text(line: bytes) -> str:
    return line.decode(errors="surrogateescape")
