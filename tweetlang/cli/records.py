"""Write posts back out in the format in which they were read, for `filter` and `split`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.detect import PLAIN_TEXT
from tweetlang.runtime.errors import TweetlangError

SUFFIXES = _JSON_LINES, _TEXT, _CSV, _TSV = ".jsonl", ".txt", ".csv", ".tsv"


def records_of(batch: Batch, groups: Sequence[Any]) -> list[Any]:
    """Return the records of each group of the batch's rows."""
    return batch.records(groups)


def suffix_for(batch: Batch) -> str:
    """Return the file suffix of the format in which these records are written."""
    if batch.header:
        return _TSV if batch.header.delimiter == "\t" else _CSV
    return _TEXT if batch.format == PLAIN_TEXT else _JSON_LINES


class RecordWriter:
    """Writes to one output, which can hold only one format and, if that is a table, one set of columns."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._layout: object = None

    def add(self, batch: Batch, records: Any) -> None:
        """Write some of the batch's records, from `records_of`. A table's header goes before the first."""
        header, earlier = batch.header, self._layout
        self._layout = (header.names, header.delimiter) if header else suffix_for(batch)
        if earlier not in (None, self._layout):
            raise TweetlangError(
                f"{batch.file} differs in its format or columns from an earlier file or header, "
                "so their records cannot share one output. Give each table a command of its own."
            )
        if header and header.is_in_file and earlier is None:
            self._write(header.encode([header.names]))
        self._write(records)

    def close(self) -> None:
        """Finish the output."""
