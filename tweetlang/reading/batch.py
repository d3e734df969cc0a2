"""A batch: the posts of one stretch of a file, held as columns, with the means to write them out again.

A column is a Python list or a polars Series. Lists keep polars out of the commands that only read JSON.
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct, field, json, structs

from tweetlang.output.tables import csv_lines, guarded
from tweetlang.reading.records import Options, Post, Withdrawal, place
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa
    from numpy.typing import ArrayLike

Column: TypeAlias = "list[Any] | pl.Series"
Columns: TypeAlias = "dict[str, Column]"
_JSON = json.Encoder(enc_hook=str)


def as_list(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.to_list()


def pick(column: Column, rows: ArrayLike) -> Column:
    """Return the values at these row numbers."""
    import numpy as np

    if not isinstance(column, list):
        return column[np.asarray(rows, np.int64)]
    return [column[row] for row in (rows if isinstance(rows, list) else np.asarray(rows, np.int64).tolist())]


class Header(Struct, frozen=True):
    """The columns of a CSV file or worksheet, and what is needed to write its rows again."""

    names: tuple[str, ...]
    delimiter: str
    text_column: int
    id_column: int | None
    is_in_file: bool
    """False if the file has no header, so that the names are only the numbers of the columns."""
    guard: bool

    def encode(self, rows: Iterable[Sequence[Any]]) -> bytes:
        return csv_lines(rows, self.text_column, self.id_column, self.delimiter, self.guard)

    def encode_each(self, table: pl.DataFrame) -> list[bytes]:
        """Encode each row as `encode` would. A NUL, which no cell here holds, marks where to split them."""
        table, out = guarded(table, self.text_column, self.id_column) if self.guard else table, io.BytesIO()
        table.write_csv(out, include_header=False, separator=self.delimiter, line_terminator="\r\n\0")
        return out.getvalue().split(b"\0")


class Batch(Struct):
    """The posts of one stretch of a file, and an account of everything else that it held.

    A format's reader adds single `posts`, and whole `groups` of columns. `finish` then merges both into
    `columns`, which is what every caller uses.
    """

    columns: Columns = {}
    """A column for each role (see `Post`) that some post has."""
    posts: list[Post] = []
    groups: list[Columns] = []
    withdrawals: list[Withdrawal] = []
    counts: Counter[str] = field(default_factory=Counter)
    """The records that were left out, as `Report.add` takes them."""
    unreadable: list[tuple[int, str]] = []
    """The line of each broken record, and the reason."""
    roles_found: set[str] = set()
    """The roles whose field, as the user named it, occurred."""
    ran_hook: bool = False
    """Whether some post was read by code, and not by paths alone."""
    header: Header | None = None
    table: pl.DataFrame | None = None
    """The original rows, if polars read them."""
    schema: pa.Schema | None = None
    """The schema of a Parquet or Arrow file."""
    file: str = ""
    format: str = ""

    @property
    def count(self) -> int:
        return len(self.columns.get("line", ()))

    def finish(self, options: Options) -> None:
        """Merge `posts` and `groups` into `columns`, in the order of their lines."""
        extras = {"record": options.records, "source": options.one_by_one}
        roles = ("line", "part", *options.roles, *filter(extras.get, extras))
        single: Columns = {role: [post.get(role) for post in self.posts] for role in roles}
        single = {role: each for role, each in single.items() if as_list(each).count(None) < len(each)}
        groups = [group for group in (*self.groups, single) if group]
        for role in {role for group in groups for role in group}.intersection(roles):
            self.columns[role] = _concatenate([each.get(role, [None] * len(each["line"])) for each in groups])
        if len(groups) > 1 and (lines := as_list(self.columns["line"])) != sorted(lines):
            order = sorted(range(len(lines)), key=lines.__getitem__)
            self.columns = {role: pick(each, order) for role, each in self.columns.items()}
        self.posts, self.groups, self.table = [], [], self.table if options.records else None

    def column(self, role: str) -> Column:
        """Return one value for each post."""
        return self.columns[role] if role in self.columns else [None] * self.count

    def take(self, rows: ArrayLike) -> Batch:
        """Return a batch with only the posts at these row numbers, and where possible only their rows of
        `table`.
        """
        columns, table = {role: pick(each, rows) for role, each in self.columns.items()}, self.table
        if table is not None and not isinstance(numbers := columns.get("record", []), list):
            table, columns["record"] = table[numbers], type(numbers)(range(len(numbers)))
        return structs.replace(self, columns=columns, table=table)

    def ids(self) -> list[str]:
        """Return the posts' ids. A post without one is named by its file and line."""
        if all(ids := as_list(self.column("id"))):
            return ids
        places = zip(ids, as_list(self.column("line")), self.column("part"), strict=True)
        return [key or place(self.file, line, part) for key, line, part in places]

    def records(self, groups: Sequence[Any]) -> list[bytes]:
        """Return the bytes to write for each group of posts. A group is a list of row numbers."""
        import numpy as np

        records = as_list(pick(self.column("record"), np.concatenate([[], *groups])))
        if not {bytes}.issuperset(map(type, records)):
            rows = iter(self._encode_rows([record for record in records if type(record) is int]))
            records = [next(rows) if type(each) is int else self._encode(each) for each in records]
        lines = iter(records)
        return [b"".join(islice(lines, len(group))) for group in groups]

    def arrow_table(self, rows: ArrayLike) -> pa.Table:
        """Return the original rows of these posts of a Parquet or Arrow file, with the file's schema."""
        import polars as pl

        assert self.table is not None
        table, numbers = self.table, as_list(pick(self.column("record"), rows))
        if changed := {at: row for at, row in enumerate(numbers) if type(row) is not int}:
            if any(list(row) != table.columns for row in changed.values()):
                raise TweetlangError(f"The posts of {self.file} are not whole rows. Write JSON lines.")
            for added, at in enumerate(changed):  # these rows lost a private post that they quoted
                numbers[at] = len(table) + added
            table = pl.concat([table, pl.DataFrame(list(changed.values()), table.schema)])
        return table.select(pl.all().gather(pl.Series(numbers, dtype=pl.Int64))).to_arrow().cast(self.schema)

    def _encode(self, record: Any) -> bytes:
        if isinstance(record, bytes):
            return record
        return self.header.encode([record]) if self.header else _JSON.encode(record) + b"\n"

    def _encode_rows(self, rows: list[int]) -> Iterable[bytes]:
        """Encode these rows of `table`, each as a line of CSV or JSON."""
        if self.table is None or not rows:
            return ()
        table = self.table[rows]
        if self.header:
            return self.header.encode_each(table)
        if "Binary" in str(table.schema):  # polars cannot write bytes as JSON
            return map(self._encode, table.iter_rows(named=True))
        table.write_ndjson(lines := io.BytesIO())
        return io.BytesIO(lines.getvalue())


def _concatenate(columns: list[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    if any(isinstance(column, list) for column in columns):
        return list(chain.from_iterable(map(as_list, columns)))
    import polars as pl

    return pl.concat(columns)  # type: ignore[type-var]
