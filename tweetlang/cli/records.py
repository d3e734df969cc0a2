"""Posts written again in the form in which they came."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from tweetlang.output.tables import csv_lines
from tweetlang.reading.formats import PLAIN_TEXT
from tweetlang.reading.records import Batch
from tweetlang.runtime.errors import TweetlangError

SUFFIXES = _JSON_LINES, _TEXT, _CSV, _TSV = ".jsonl", ".txt", ".csv", ".tsv"


def suffix_for(batch: Batch) -> str:
    if batch.header:
        return _TSV if batch.header.delimiter == "\t" else _CSV
    return _TEXT if batch.format == PLAIN_TEXT else _JSON_LINES


class Records:
    """The bytes of one output, which holds one format and, if that is a table, one set of columns."""

    def __init__(self, unchanged: bool) -> None:
        self._guard = not unchanged
        self._form: object = None

    def encode(self, batch: Batch, records: Iterable[Any]) -> bytes:
        """Some of `batch.records()`."""
        is_first = self._form is None
        self._hold_to_one_form(batch)
        if header := batch.header:
            rows = chain([header.names] if is_first and header.is_in_file else [], records)
            return csv_lines(rows, header.text_column, header.id_column, header.delimiter, self._guard)
        data = b"".join(records)
        return data if not data or data.endswith(b"\n") else data + b"\n"

    def _hold_to_one_form(self, batch: Batch) -> None:
        form = (batch.header.names, batch.header.delimiter) if batch.header else suffix_for(batch)
        if self._form not in (None, form):
            raise TweetlangError(
                f"{batch.file} differs in its format or columns from the files before it, "
                "so their records cannot share one output. Give it a command of its own."
            )
        self._form = form
