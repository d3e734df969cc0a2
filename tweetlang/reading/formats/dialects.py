"""Work out which delimiter a CSV file uses, by trying each one and looking for a header.

Only the file's first lines are examined. `tweetlang.reading.formats.headers` judges the candidates for the
header: its `Heading` says on which line a header stands, and scores how convincing it is. A `Member` is
the file, and `Fields` holds any column names that the user gave.
"""

import csv
import re
from collections import Counter
from typing import NamedTuple

from tweetlang.reading.formats import headers
from tweetlang.reading.formats.headers import Heading, Names, find_heading, names_in
from tweetlang.reading.limits import MAX_RECORD_BYTES
from tweetlang.reading.records import NOT_UTF8, Fields, NotPosts
from tweetlang.reading.sources.containers import Member

UNDECODED = re.compile("[\udc80-\udcff]")  # What `as_text` makes of bytes that are not UTF-8.
_DELIMITERS = ",\t;|"


class Dialect(NamedTuple):
    """The first lines of a file, as one delimiter divides them."""

    delimiter: str
    rows: list[list[str]]
    """The cells of each line. A row that spans several lines stands at the last, and the others are empty."""
    names: list[Names]
    """The same cells, without the spaces around them."""
    is_padded: bool
    """Whether a space follows each delimiter."""


class Layout(NamedTuple):
    """A dialect, and the header that it reveals."""

    dialect: Dialect
    heading: Heading


def dialects_of(head: bytes, member: Member) -> list[Dialect]:
    """Divide the first lines of a file by each possible delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    # The earlier delimiter wins a tie, so a .tsv file tries the tab first.
    delimiters = sorted(_DELIMITERS, key=lambda delimiter: delimiter != "\t" or member.suffix != ".tsv")
    before_binary = head.partition(b"\0")[0]
    lines = list(map(as_text, before_binary.splitlines(keepends=True)[: headers.TOP_ROWS]))
    return [_dialect(lines, delimiter) for delimiter in delimiters]


def find_layout(dialects: list[Dialect], fields: Fields) -> Layout | None:
    """Return the delimiter and line that give the most convincing header, if any has a text column."""
    is_numbered = (fields.text or "").isdecimal()  # then any delimiter finds the column
    candidates = _likeliest_first(dialects)[:1] if is_numbered else dialects
    layouts = [Layout(each, found) for each in candidates if (found := find_heading(each.names, fields))]
    return max(layouts, key=lambda layout: layout.heading.score(), default=None)


def missing_header(dialects: list[Dialect], fields: Fields) -> NotPosts:
    """Return the error for a table in which no text column was found."""
    names = _likeliest_first(dialects)[0].names
    if any(UNDECODED.search(cell) for row in names for cell in row):
        return NotPosts(f"it is {NOT_UTF8}")
    return headers.no_text_column(names, fields)


def _likeliest_first(dialects: list[Dialect]) -> list[Dialect]:
    """Sort the dialects by how evenly they divide the rows, which the true delimiter does best."""

    def evenness(dialect: Dialect) -> tuple[int, int]:
        """Return the number of rows of the commonest width, and that width.

        The number is 0 unless most rows have that width and it is more than one cell.
        """
        widths = Counter(len(row) for row in dialect.rows if row)
        width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        return (count if width > 1 and 2 * count > widths.total() else 0), width

    return sorted(dialects, key=evenness, reverse=True)


def _dialect(lines: list[str], delimiter: str) -> Dialect:
    """Parse the lines as CSV with this delimiter. A line that is not valid CSV is simply split."""
    rows: list[list[str]] = []
    while len(rows) < len(lines):
        reader = csv.reader(lines[len(rows) :], delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            row = next(reader)
            rows += [*[[]] * (reader.line_num - 1), row]
        except csv.Error:
            rows.append(lines[len(rows)].rstrip("\r\n").split(delimiter))
    first = next((line for line in lines if delimiter in line), "")
    return Dialect(delimiter, rows, list(map(names_in, rows)), is_padded_line(first, delimiter))


def is_padded_line(line: str, delimiter: str) -> bool:
    """Tell whether a space follows every delimiter, as in `id, text, lang`."""
    return line.count(f"{delimiter} ") == line.count(delimiter) > 0


def as_text(line: bytes) -> str:
    """Decode UTF-8, keeping each invalid byte as a surrogate that `UNDECODED` finds."""
    return line.decode(errors="surrogateescape")
