"""Write posts back out in the format in which they were read, for `filter` and `split`.

A post's *record* is the JSON line or table row that it came from. A `Batch` holds the posts of one stretch of
a file, with their records.
"""

from collections.abc import Callable
from typing import Any

from tweetlang.reading.batch import Batch, pick
from tweetlang.reading.formats.detect import PLAIN_TEXT
from tweetlang.runtime.errors import TweetlangError

SUFFIXES = _JSON_LINES, _TEXT, _CSV, _TSV, _PARQUET = ".jsonl", ".txt", ".csv", ".tsv", ".parquet"


def records_of(batch: Batch, groups: list[list[int]], as_parquet: bool) -> list[Any]:
    """Return the records of each group of the batch's rows: as bytes, or for Parquet as an Arrow table."""
    if not as_parquet:
        records = batch.records()
        return [b"".join(pick(records, rows)) for rows in groups]
    if batch.schema is None:
        raise TweetlangError(f"--format parquet needs Parquet or Arrow, but {batch.file} is {batch.format}.")
    return list(map(batch.arrow_table, groups))


def suffix_for(batch: Batch, as_parquet: bool) -> str:
    """Return the file suffix of the format in which the batch's records are written."""
    if batch.header:
        return _TSV if batch.header.delimiter == "\t" else _CSV
    return _PARQUET if as_parquet else _TEXT if batch.format == PLAIN_TEXT else _JSON_LINES


class RecordWriter:
    """Writes to one output, which can hold only one format and, if that is a table, one set of columns."""

    def __init__(self, write: Callable[[bytes], object], as_parquet: bool) -> None:
        self._write, self._as_parquet = write, as_parquet
        self._layout: object = None  # The format and columns of what has been written so far.
        self._parquet: Any = None  # A `ParquetStream`, once one has been opened.

    def add(self, batch: Batch, records: Any) -> None:
        """Write some of the batch's records, from `records_of`. A table's header goes before the first."""
        header, earlier = batch.header, self._layout
        kind = batch.schema if self._as_parquet else suffix_for(batch, False)
        self._layout = (header.names, header.delimiter) if header else kind
        if earlier is not None and earlier != self._layout:
            problem = f"{batch.file} differs in its format or columns from an earlier file or header"
            raise TweetlangError(f"{problem}, so they cannot share one output. Run a command for each table.")
        if earlier is None and self._as_parquet:
            from tweetlang.cli.parquet import ParquetStream  # pyarrow is slow to import.

            self._parquet = ParquetStream(self._write, records.schema)
        elif earlier is None and header and header.is_in_file:
            self._write(header.encode([header.names]))
        (self._parquet.add if self._parquet else self._write)(records)

    def close(self) -> None:
        """Finish the output. A Parquet file gets its footer."""
        if self._parquet:
            self._parquet.close()
