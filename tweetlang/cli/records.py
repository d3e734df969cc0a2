"""Posts written again in the form in which they came."""

from tweetlang.reading.formats.detecting import PLAIN_TEXT
from tweetlang.reading.records import Batch
from tweetlang.runtime.errors import TweetlangError

SUFFIXES = _JSON_LINES, _TEXT, _CSV, _TSV = ".jsonl", ".txt", ".csv", ".tsv"


def suffix_for(batch: Batch) -> str:
    if batch.header:
        return _TSV if batch.header.delimiter == "\t" else _CSV
    return _TEXT if batch.format == PLAIN_TEXT else _JSON_LINES


class Output:
    """One output, which holds one format and, if that is a table, one set of columns."""

    def __init__(self) -> None:
        self._form: object = None

    def opening(self, batch: Batch) -> bytes:
        """What goes before the batch's records: a table's header, the first time."""
        header, earlier = batch.header, self._form
        self._form = (header.names, header.delimiter) if header else suffix_for(batch)
        if earlier not in (None, self._form):
            raise TweetlangError(
                f"{batch.file} differs in its format or columns from an earlier file or header, "
                "so their records cannot share one output. Give each table a command of its own."
            )
        return header.encode([header.names]) if header and header.is_in_file and earlier is None else b""
