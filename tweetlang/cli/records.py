"""Write posts back out in the format in which they were read, for `filter` and `split`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.detect import PLAIN_TEXT
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.cli.parquet import ParquetStream

SUFFIXES = _JSON_LINES, _TEXT, _CSV, _TSV, _PARQUET = ".jsonl", ".txt", ".csv", ".tsv", ".parquet"


def records_of(batch: Batch, groups: Sequence[Any], as_parquet: bool) -> list[Any]:
    """Return the records of each group of the batch's rows: as bytes, or for Parquet as an Arrow table."""
    if as_parquet and batch.schema is None:
        raise TweetlangError(
            f"--format parquet needs Parquet or Arrow input, but {batch.file} is {batch.format}."
        )
    return list(map(batch.arrow_table, groups)) if as_parquet else batch.records(groups)


def suffix_for(batch: Batch, as_parquet: bool) -> str:
    """Return the file suffix of the format in which the batch's records are written."""
    if batch.header:
        return _TSV if batch.header.delimiter == "\t" else _CSV
    return _PARQUET if as_parquet else _TEXT if batch.format == PLAIN_TEXT else _JSON_LINES


class RecordWriter:
    """Writes to one output, which can hold only one format and, if that is a table, one set of columns."""

    def __init__(self, write: Callable[[bytes], object], as_parquet: bool) -> None:
        self._write, self._as_parquet = write, as_parquet
        self._layout: object = None
        self._parquet: ParquetStream | None = None

    def add(self, batch: Batch, records: Any) -> None:
        """Write some of the batch's records, from `records_of`. A table's header goes before the first."""
        header, earlier = batch.header, self._layout
        self._layout = (header.names, header.delimiter) if header else suffix_for(batch, False)
        if self._as_parquet:
            self._layout = records.schema
        if earlier is not None and earlier != self._layout:
            raise TweetlangError(
                f"{batch.file} differs in its format or columns from an earlier file or header, "
                "so their records cannot share one output. Give each table a command of its own."
            )
        if self._as_parquet:
            from tweetlang.cli.parquet import ParquetStream  # pyarrow is slow to import.

            self._parquet = self._parquet or ParquetStream(self._write, records.schema)
            self._parquet.add(records)
            return
        if header and header.is_in_file and earlier is None:
            self._write(header.encode([header.names]))
        self._write(records)

    def close(self) -> None:
        """Finish the output. A Parquet file gets its footer."""
        if self._parquet:
            self._parquet.close()
