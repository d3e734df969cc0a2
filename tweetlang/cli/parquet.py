"""Stream Arrow tables into one Parquet file, which may be a pipe."""

import sys
from collections.abc import Callable
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq

from tweetlang.cli import output
from tweetlang.runtime.errors import TweetlangError

# Small tables are gathered into row groups of this size. `split` has such a buffer for every language.
_ROW_GROUP_BYTES = 2**22


class ParquetStream:
    """Passes the bytes of a Parquet file to `write`. The file is valid only after `close`."""

    def __init__(self, write: Callable[[bytes], object], schema: pa.Schema) -> None:
        if write is output.write and sys.stdout.isatty():
            raise TweetlangError("Parquet is binary, so send it to a file, as in > posts.parquet.")
        file = SimpleNamespace(write=write, closed=False)
        self._writer = pq.ParquetWriter(file, schema, compression="zstd")
        self._tables, self._bytes = list[pa.Table](), 0

    def add(self, table: pa.Table) -> None:
        """Append the rows of a table that has the schema of the file."""
        self._tables.append(table)
        self._bytes += table.nbytes
        if self._bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        """Write the remaining rows and the file's footer."""
        with self._writer:
            self._flush()

    def _flush(self) -> None:
        """Write the gathered tables as one row group."""
        tables, self._tables, self._bytes = self._tables, [], 0
        if tables:
            self._writer.write_table(pa.concat_tables(tables))
