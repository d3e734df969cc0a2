"""Excel workbooks and Parquet files."""

import os
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any

from tweetlang.reading.containers import Member
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.headers import TOP_ROWS, find_heading, names_in, no_text_column
from tweetlang.reading.records import Batch, Fields, NotPosts
from tweetlang.reading.rows import Table
from tweetlang.runtime.errors import TweetlangError

MAX_WORKBOOK_BYTES = 2**30
_BATCH_ROWS, _BATCH_BYTES = 2048, 2**22
_ROWS_AT_ONCE = 64
_MOST_PACKING, _SMALL_BYTES, _LONG_ROW_BYTES = 1000, 2**26, 2**16
_TOO_PACKED = (
    f"it unpacks to over the limit of {_MOST_PACKING:,} times its size, "
    f"in rows of over {_LONG_ROW_BYTES >> 10} KiB"
)


def read_parquet(member: Member, fields: Fields) -> Iterator[Batch]:
    extractor, batch, size = Extractor(fields), Batch(first_line=1), 0
    with _opened(member, "Parquet") as file:
        number = 0
        for rows in _parquet_rows(file):
            for row in rows.to_pylist():
                extractor.add(batch, number, row, row)
                number += 1
            size += rows.get_total_buffer_size()
            if number >= _BATCH_ROWS or size >= _BATCH_BYTES:
                yield batch
                batch, number, size = Batch(first_line=batch.first_line + number), 0, 0
        yield batch


def _parquet_rows(file: IO[bytes]) -> Iterator[Any]:
    """A few rows at a time: a column may hold one long value and repeat it at no cost."""
    from pyarrow.parquet import ParquetFile

    packed, parquet = file.seek(0, os.SEEK_END), ParquetFile(file)

    def check(size: int, rows: int) -> None:
        if size > max(_MOST_PACKING * packed, _SMALL_BYTES + _LONG_ROW_BYTES * rows):
            raise NotPosts(_TOO_PACKED)

    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    stated = sum(group.total_byte_size for group in groups)
    check(stated, parquet.metadata.num_rows)
    size = count = 0
    for rows in parquet.iter_batches(
        1 if stated > _MOST_PACKING * packed else _ROWS_AT_ONCE, use_threads=False
    ):
        size, count = size + rows.get_total_buffer_size(), count + len(rows)
        check(size, count)
        yield rows


def read_workbook(member: Member, fields: Fields, pass_over: Callable[[str], None]) -> Iterator[Batch]:
    """Every sheet that has a text column. `pass_over` is told of the others."""
    from openpyxl import load_workbook

    with _opened(member, "an Excel workbook") as file:
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise NotPosts(f"unpacked, it is over the limit of {MAX_WORKBOOK_BYTES >> 30} GiB for a workbook")
        with warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        refusals = {}
        for sheet in sheets:
            try:
                yield from _read_sheet(sheet, fields, f"/{sheet.title}" if len(sheets) > 1 else "")
            except NotPosts as refusal:
                refusals[sheet.title] = refusal
        if refusals and len(refusals) == len(sheets):
            raise next(iter(refusals.values()))
        for title, reason in refusals.items():
            pass_over(f"{member.shown}/{title}: {reason}")


def _read_sheet(sheet: Any, fields: Fields, name: str) -> Iterator[Batch]:
    sheet.reset_dimensions()
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    top = _take(rows, TOP_ROWS)
    width = max((len(row) for _, row in top), default=0)
    cells = [[*row, *[None] * (width - len(row))] for _, row in top]
    names = list(map(names_in, cells))
    if not (heading := find_heading(names, fields)):
        raise no_text_column(names, fields)
    table, below = Table(cells, heading, ","), chain(top[heading.line :], rows)
    while part := _take(below, _BATCH_ROWS):
        batch = table.new_batch(name)
        for number, row in part:
            table.add(batch, number, [*map(_cell, row), *[None] * (width - len(row))])
        yield batch


def _take(rows: Iterator[tuple[int, Any]], count: int) -> list[tuple[int, Any]]:
    with warnings.catch_warnings(action="ignore"):
        return list(islice(rows, count))


def _cell(value: Any) -> Any:
    from openpyxl.utils.escape import unescape

    return unescape(value).encode(errors="replace").decode() if isinstance(value, str) else value


@contextmanager
def _opened(member: Member, kind: str) -> Iterator[IO[bytes]]:
    """The member as a file that can seek. These libraries meet a damaged one with errors of any class."""
    with member.path.open("rb") if member.path else tempfile.TemporaryFile() as file:
        if not member.path:
            file.writelines(member.chunks)
        try:
            yield file
        except TweetlangError:
            raise
        except MemoryError as error:
            raise NotPosts("there is not enough memory to unpack it") from error
        except Exception as error:
            raise NotPosts(f"it cannot be opened as {kind}, and may be cut off ({error})") from error
