"""Read Excel workbooks with openpyxl. Each sheet is treated like a CSV file, and yields batches of posts."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.headers import TOP_ROWS, find_heading, names_in, no_text_column
from tweetlang.reading.formats.rows import Table
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.sources.containers import Member, seekable

MAX_WORKBOOK_BYTES = 2**30
_BATCH_ROWS = 2048


def read_workbook(member: Member, options: Options, pass_over: Callable[[str], None]) -> Iterator[Batch]:
    """Yield the batches of every sheet that has a text column. `pass_over` is called for each other sheet."""
    with seekable(member, "an Excel workbook") as file:
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise NotPosts(f"unpacked, it is over the limit of {MAX_WORKBOOK_BYTES >> 30} GiB for a workbook")
        with warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        # The error for each sheet that holds no posts, by title. It is raised only if no sheet holds any.
        refusals = {}
        for sheet in sheets:
            try:
                yield from _read_sheet(sheet, options, f"/{sheet.title}" if len(sheets) > 1 else "")
            except NotPosts as refusal:
                refusals[sheet.title] = refusal
        if refusals and len(refusals) == len(sheets):
            raise next(iter(refusals.values()))
        for title, reason in refusals.items():
            pass_over(f"{member.shown}/{title}: {reason}")


def _read_sheet(sheet: Any, options: Options, name: str) -> Iterator[Batch]:
    """Find a sheet's header and yield its batches. In ids and messages, `name` follows the file's name."""
    sheet.reset_dimensions()  # Some programs store a wrong size, which would hide rows.
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    # The header is looked for among the first rows, which are padded to one width.
    top = _take(rows, TOP_ROWS)
    width = max((len(row) for _, row in top), default=0)
    cells = [[*row, *[None] * (width - len(row))] for _, row in top]
    names = list(map(names_in, cells))
    if not (heading := find_heading(names, options.fields)):
        raise no_text_column(names, options.fields)
    table, below = Table(cells, heading, ",", options), chain(top[heading.line :], rows)
    while part := _take(below, _BATCH_ROWS):
        batch = Batch(header=table.header, file=name)
        # The rows above the header are counted in the first batch only.
        batch.counts["rows_above_header"], table.rows_above = table.rows_above, 0
        for number, row in part:
            table.add(batch, number, [*map(_cell, row), *[None] * (width - len(row))])
        yield batch


def _take(rows: Iterator[tuple[int, Any]], count: int) -> list[tuple[int, Any]]:
    """Read some rows without openpyxl's warnings about styles and extensions."""
    with warnings.catch_warnings(action="ignore"):
        return list(islice(rows, count))


def _cell(value: Any) -> Any:
    """Undo Excel's `_x000D_` escapes in a cell."""
    return unescape(value).encode(errors="replace").decode() if isinstance(value, str) else value
