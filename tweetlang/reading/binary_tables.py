"""Excel workbooks and Parquet files."""

import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any

from tweetlang.errors import TweetlangError
from tweetlang.reading.containers import Member
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.records import Batch, Fields, NotPosts
from tweetlang.reading.rows import HEADER_SEARCH_ROWS, Table, header_score, names_in, no_text_column

MAX_WORKBOOK_BYTES = 2**30
_BATCH_ROWS = 2048


def read_parquet(member: Member, fields: Fields) -> Iterator[Batch]:
    from pyarrow.parquet import ParquetFile

    extractor, first_row = Extractor(fields), 1
    with _opened(member, "Parquet") as file:
        for rows in ParquetFile(file).iter_batches(_BATCH_ROWS):
            batch = Batch(first_line=first_row)
            for number, row in enumerate(rows.to_pylist()):
                extractor.add(batch, number, row, row)
            first_row += len(rows)
            yield batch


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
    top = _take(rows, HEADER_SEARCH_ROWS)
    line, header = max(top, key=lambda row: header_score(names_in(row[1]), fields), default=(0, ()))
    if not header_score(names_in(header), fields)[0]:
        raise no_text_column((names_in(row) for _, row in top), fields)
    table, below = Table(header, ",", fields), chain(top[line:], rows)
    while part := _take(below, _BATCH_ROWS):
        batch = Batch(header=table.header, file=name)
        for number, row in part:
            table.add(batch, number, [*map(_cell, row), *[None] * (len(header) - len(row))])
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
        except Exception as error:
            raise NotPosts(f"it cannot be opened as {kind}, and may be cut off ({error})") from error
