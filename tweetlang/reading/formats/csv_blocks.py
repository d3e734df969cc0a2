"""Read the well-formed stretches of a large CSV file with polars.

polars is fast, but it accepts short rows in silence and cannot skip a broken one. So NumPy first finds how
far the bytes are strictly valid CSV, and `delimited` reads whatever follows with Python's csv module.

A `Table` describes the current header. A file may have several, if tables were joined end to end.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.output.tables import unguarded
from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.headers import LONGEST_NAME, names_in, second_heading
from tweetlang.reading.formats.polars_tables import read_table
from tweetlang.reading.formats.rows import Table
from tweetlang.reading.limits import MAX_RECORD_BYTES
from tweetlang.reading.platforms.descriptions import USUAL, paths_of
from tweetlang.reading.platforms.paths import fold

Numbers = NDArray[np.intp]

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_FEWEST_ROWS = 32  # Fewer rows than this are not worth a call of polars.
_USUAL_NAMES = list(map(fold, paths_of([USUAL], ("text", "id", "own", "profile", "author"))))


def read_block(data: memoryview, line: int, table: Table) -> tuple[Batch | None, int, int]:
    """Read the valid rows at the start of `data`, which begins on this `line`.

    Return their batch and the numbers of bytes and lines that they took, or None and zeros for too few.
    """
    delimiter, width = table.header.delimiter, table.width
    ends, line_ends = _valid_rows(np.frombuffer(data, np.uint8), ord(delimiter), width)
    if len(ends) < _FEWEST_ROWS:
        return None, 0, 0
    try:
        schema = {str(column): pl.String for column in range(width)}
        valid = bytes(data[: ends[-1]])
        cells = pl.read_csv(valid, has_header=False, separator=delimiter, schema=schema, null_values="")
    except pl.exceptions.PolarsError:  # The bytes are not UTF-8.
        return None, 0, 0
    rows = _rows_before_a_header(cells, table)
    if len(cells) != len(ends) or rows < _FEWEST_ROWS:
        return None, 0, 0
    cells, lines = cells[:rows], pl.Series(line + np.concatenate([[0], line_ends[: rows - 1]]))
    batch = Batch(header=table.header, table=cells)
    named = {name: _unguarded(column) for name, column in zip(table.names, cells, strict=True)}
    # `left` holds the numbers of the rows that could not be read as whole columns. They go one by one.
    left = read_table(batch, pl.DataFrame(named), lines, table.shapes)
    for number, row in zip(lines[left], cells[left].fill_null("").iter_rows(), strict=True):
        table.add(batch, number, row)
    return batch, int(ends[rows - 1]), int(line_ends[rows - 1])


def _valid_rows(data: NDArray[np.uint8], delimiter: int, width: int) -> tuple[Numbers, Numbers]:
    """Return, for each row before the first irregular one, the numbers of bytes and of lines up to its end.

    A row is regular if it has `width` cells, quotation marks only around whole cells (or doubled inside
    them), no carriage return of its own outside quotation marks, and no NUL.
    """
    # `places` are the offsets of the bytes that CSV gives a meaning to, and `marks` are those bytes.
    places = np.flatnonzero((data == delimiter) | (data == _QUOTE) | (data <= _RETURN))
    marks = data[places]
    is_quoted = np.bitwise_xor.accumulate(is_quote := marks == _QUOTE)  # True from an opening quote on.
    quotes, is_opening = places[is_quote], is_quoted[is_quote]
    # The byte before each opening quote, or after each closing one. It must end a cell or be another quote.
    neighbours = data.take(np.where(is_opening, quotes - 1, quotes + 1), mode="clip")
    returns = places[(marks == _RETURN) & ~is_quoted]
    stray_quotes = quotes[~np.isin(neighbours, [delimiter, _QUOTE, _RETURN, _NEWLINE])]
    stray_returns = returns[data.take(returns + 1, mode="clip") != _NEWLINE]
    first_fault = np.concatenate([stray_quotes, stray_returns, places[marks == 0], [len(data)]]).min()
    is_newline, is_delimiter = marks == _NEWLINE, marks == delimiter
    # A newline outside quotes ends a row. For each row, `line_ends` counts the lines up to its end, and
    # `ends` is the offset just past its newline.
    line_ends = np.flatnonzero(~is_quoted[is_newline]) + 1
    ends = places[is_newline][line_ends - 1] + 1

    def per_row(is_counted: NDArray[np.bool_]) -> Numbers:
        """Count, for each row, the `marks` that this mask selects."""
        return np.diff(places[is_counted].searchsorted(ends), prepend=0)

    is_irregular = (per_row(is_delimiter & ~is_quoted) != width - 1) | (ends > first_fault)
    is_irregular |= np.diff(ends, prepend=0) > MAX_RECORD_BYTES
    # A TSV may not use quoting at all. A quotation mark in one post and another in a later post then make the
    # lines between them look like one row. The sign of that is a full set of tabs for each of those lines.
    if delimiter == ord("\t"):
        lines = np.diff(line_ends, prepend=0)
        is_irregular |= (lines > 1) & (per_row(is_delimiter) == lines * (width - 1))
    # The index of the first irregular row, or the number of rows if all are regular.
    rows = np.append(is_irregular, True).argmax()
    return ends[:rows], line_ends[:rows]


def _rows_before_a_header(cells: pl.DataFrame, table: Table) -> int:
    """Count the rows before the first that is empty, or is the header of a table that was joined on."""
    text = cells.to_series(table.header.text_column)
    # There are two tests. Rows whose text cell is a usual column name, such as `text` or `id`, are `suspects`
    # and are checked one by one. `others` are the rows that are empty or that repeat at least two of the
    # header's names (or its only one), and these always end the block.
    short = (text.str.len_bytes() < LONGEST_NAME).arg_true()
    is_name = text[short].str.to_lowercase().str.replace_all("[^a-z0-9]+", "").is_in(_USUAL_NAMES)
    has_names = pl.sum_horizontal(pl.all().is_in(table.names)) >= min(2, cells.width)
    others = cells.select(has_names | pl.all_horizontal(pl.all().is_null())).to_series().arg_true()
    # A post whose whole text is a word such as "Text" is no header, and must not end the block.
    suspects, fields = short.filter(is_name), table.options.fields
    rows = zip(suspects, map(names_in, cells[suspects].iter_rows()), strict=True)
    names, column = table.names, table.header.text_column
    headers = (at for at, row in rows if row == names or second_heading(row, names, column, fields))
    return min([next(headers, len(cells)), *others[:1]])


def _unguarded(cells: pl.Series) -> pl.Series:
    """Remove the apostrophe that guards a cell against being run as a formula."""
    rows = cells.str.starts_with("'").arg_true()
    return cells.clone().scatter(rows, list(map(unguarded, cells[rows]))) if len(rows) else cells
