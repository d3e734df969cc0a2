"""A batch: the posts of one stretch of a file, held as columns, with the means to write them out again.

Every format's reader yields batches. A column has one entry for each post, and its name, such as `text` or
`id`, is called a *role* (`records.Post` lists them). Three roles say where a post came from: `line` is its
line number, `part` numbers the posts that share a line, and `record` is its original, which `filter` writes.

A record is kept in the form that is cheapest to write out again:

- the bytes of its line, for JSON lines and plain text;
- the number of its row in `Batch.table`, if polars read it (if it read all of them, the column is a Series);
- a list of cells, for any other row of a CSV file or worksheet;
- a decoded JSON value, for a post in a larger document, or for one from which a quoted post was removed.

A column is a Python list or a polars Series. Lists keep polars, which is slow to import, out of the commands
that only read JSON. A command may add columns of its own, such as each post's language.
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct, field, json, structs

from tweetlang.output.tables import csv_lines, guarded
from tweetlang.reading.platforms.lenient_json import decode
from tweetlang.reading.records import Options, Post, Unreadable, Withdrawal, place
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

Column: TypeAlias = "list[Any] | pl.Series"
Columns: TypeAlias = "dict[str, Column]"
_JSON = json.Encoder(enc_hook=str)


def as_list(column: Column) -> list[Any]:
    """Return a column's values as a list."""
    return column if isinstance(column, list) else column.to_list()


def pick(column: Column, rows: list[int]) -> Column:
    """Return the values at these row numbers."""
    return [column[row] for row in rows] if isinstance(column, list) else column[rows]


def public_cells(names: Sequence[str], row: Sequence[Any], public: dict[str, Any]) -> list[Any]:
    """Return a table's row with None in the cells that were blanked in `public`, its copy by column name."""
    named = zip(names, row, strict=False)
    return [None if name and public.get(name) is None else cell for name, cell in named]


class Header(Struct, frozen=True):
    """The columns of a CSV file or worksheet, and what is needed to write its rows again."""

    names: tuple[str, ...]
    delimiter: str
    text_column: int
    id_column: int | None
    is_in_file: bool
    """False if the file has no header, so that the names are only the numbers of the columns."""
    guard: bool
    """Whether to put an apostrophe before text that a spreadsheet would run as a formula."""

    def encode(self, rows: Iterable[Sequence[Any]]) -> bytes:
        """Return these rows as lines of CSV."""
        return csv_lines(rows, self.text_column, self.id_column, self.delimiter, self.guard)


class Batch(Struct):
    """The posts of one stretch of a file, and an account of everything else that it held.

    A format's reader adds single `posts`, and whole `groups` of columns. `finish` then merges both into
    `columns`, which is what every caller uses.
    """

    columns: Columns = {}
    """A column for each role (see `Post`) that some post has."""
    posts: list[Post] = []
    """The posts that were read one at a time."""
    groups: list[Columns] = []
    """The posts that were read many at a time, as columns."""
    withdrawals: list[Withdrawal] = []
    """The statements in this stretch that some post or account is no longer public."""
    counts: Counter[str] = field(default_factory=Counter)
    """The numbers of records that were left out, by the name of their count in the `Report`."""
    unreadable: list[tuple[int, str]] = []
    """The line of each broken record, and the reason."""
    roles_found: set[str] = set()
    """The roles whose field the user named, as with `--label`, and that some record has."""
    ran_hook: bool = False
    """Whether a platform's own code changed a value of a post, so that it is not just a copy of a field."""
    header: Header | None = None
    """The header, if the posts came from a CSV file or a worksheet."""
    table: pl.DataFrame | None = None
    """The original rows, if polars read them."""
    schema: pa.Schema | None = None
    """The schema of a Parquet or Arrow file."""
    file: str = ""
    format: str = ""

    @property
    def count(self) -> int:
        """The number of posts in `columns`."""
        return len(self.columns.get("line", ()))

    def finish(self, options: Options) -> None:
        """Merge `posts` and `groups` into `columns`, in the order of their lines."""
        # The originals are kept only if the caller wants them. `source` is the object that held the post.
        extras = ["record", "is_plain"] * options.records + ["source"] * options.one_by_one
        for role in "line", "part", *options.roles, *extras:
            # `single` has this role's value for each single post, and `grouped` has one column for each
            # group. A role that no post has gets no column.
            single = [post.get(role) for post in self.posts]
            if single.count(None) < len(single) or any(role in group for group in self.groups):
                grouped = [group.get(role, [None] * len(group["line"])) for group in self.groups]
                self.columns[role] = _concatenate([*grouped, single] if single else grouped)
        # Each group is in order, but the groups and the single posts may interleave.
        if self.groups and (lines := as_list(self.columns["line"])) != sorted(lines):
            order = sorted(range(len(lines)), key=lines.__getitem__)
            self.columns = {role: pick(each, order) for role, each in self.columns.items()}
        self.posts, self.groups, self.table = [], [], self.table if options.records else None

    def column(self, role: str) -> Column:
        """Return one value for each post. The role `file` gives the name of the batch's file."""
        default = self.file if role == "file" else None
        return self.columns[role] if role in self.columns else [default] * self.count

    def take(self, rows: list[int]) -> Batch:
        """Return a batch with only the posts at these row numbers."""
        columns, table = {role: pick(each, rows) for role, each in self.columns.items()}, self.table
        if table is not None and not isinstance(numbers := columns.get("record", []), list):
            # A `record` column that is a Series holds row numbers in `table`. Keep only those rows of the
            # table, and renumber the records from 0.
            table, columns["record"] = table[numbers], numbers.to_frame().with_row_index()["index"]
        return structs.replace(self, columns=columns, table=table)

    def ids(self) -> list[str]:
        """Return the posts' ids. A post without one is named by its file and line."""
        if all(ids := as_list(self.column("id"))):
            return ids
        places = zip(ids, as_list(self.column("line")), self.column("part"), strict=True)
        return [key or place(self.file, line, part) for key, line, part in places]

    def records(self) -> list[bytes]:
        """Return each post's record as the line that `filter` and `split` write."""
        records = self.column("record")
        if not isinstance(records, list):
            return self._encode_rows(records)
        # The rows of `table` are encoded together, and then put back among the other records.
        rows = iter(self._encode_rows([record for record in records if type(record) is int]))
        return [next(rows) if type(record) is int else self._encode(record) for record in records]

    def decoded_record(self, row: int) -> Any:
        """Return one post's record as a JSON value, which for a table's row is a dict by column name."""
        record = self._cells_or_record(row)
        if self.header:
            return dict(zip(map(str.strip, self.header.names), record, strict=False))
        with suppress(Unreadable, IndexError):  # A line of plain text stays as it is.
            while isinstance(record, bytes | str):  # Some collectors encode each record twice.
                record = decode(record if isinstance(record, bytes) else record.encode())[0]
        return record

    def replace_record(self, row: int, public: Any) -> None:
        """Replace a post's record by `public`, which is its `decoded_record` with some fields set to None."""
        if self.header:
            public = public_cells(list(map(str.strip, self.header.names)), self._cells_or_record(row), public)
        self.columns["record"] = records = as_list(self.columns["record"])
        records[row] = public

    def _cells_or_record(self, row: int) -> Any:
        """Return one post's record, with a row number of `table` replaced by that row's values."""
        if type(record := self.columns["record"][row]) is not int or self.table is None:
            return record
        return self.table.row(record) if self.header else self.table.row(record, named=True)

    def arrow_table(self, rows: list[int]) -> pa.Table:
        """Return the original rows of these posts of a Parquet or Arrow file, with the file's schema."""
        import polars as pl

        assert self.table is not None
        table, numbers = self.table, as_list(pick(self.column("record"), rows))
        # A record is normally a row number. One from which a quoted post was removed is a dict, which is
        # appended to the table as a new row. `changed` maps its position in `numbers` to that dict.
        if changed := {at: row for at, row in enumerate(numbers) if type(row) is not int}:
            if any(list(row) != table.columns for row in changed.values()):
                raise TweetlangError(f"The posts of {self.file} are not whole rows. Write JSON lines.")
            required = [column.name for column in self.schema or () if not column.nullable]
            if any(row[name] is None for name in required for row in changed.values()):
                raise TweetlangError(f"{self.file}: a required column has a deleted post. Write JSON lines.")
            for added, at in enumerate(changed):  # These rows lost a private post that they quoted.
                numbers[at] = len(table) + added
            table = pl.concat([table, pl.DataFrame(list(changed.values()), table.schema)])
        return table[pl.Series(numbers, dtype=pl.Int64)].to_arrow().cast(self.schema)

    def _encode(self, record: Any) -> bytes:
        """Encode one record that is bytes, a list of cells or a JSON value."""
        if type(record) is bytes:
            return record
        return self.header.encode([record]) if self.header else _JSON.encode(record) + b"\n"

    def _encode_rows(self, rows: Column) -> list[bytes]:
        """Encode these rows of `table`, each as a line of CSV or JSON."""
        if self.table is None or not len(rows):
            return []
        table, header, out = self.table[rows], self.header, io.BytesIO()
        if header:  # A NUL, which no cell here holds, marks where to split the rows.
            table = guarded(table, header.text_column, header.id_column) if header.guard else table
            table.write_csv(out, include_header=False, separator=header.delimiter, line_terminator="\r\n\0")
            return out.getvalue().split(b"\0")[:-1]
        if "Binary" in str(table.schema):  # polars cannot write bytes as JSON.
            return list(map(self._encode, table.iter_rows(named=True)))
        table.write_ndjson(out)
        return io.BytesIO(out.getvalue()).readlines()


def _concatenate(columns: list[Column]) -> Column:
    """Join columns end to end. The result is a Series only if all of them are."""
    if any(isinstance(column, list) for column in columns):
        return as_list(columns[0]) if len(columns) == 1 else list(chain.from_iterable(map(as_list, columns)))
    return reduce(lambda head, tail: head.clone().append(tail), columns)  # type: ignore[union-attr, arg-type]
