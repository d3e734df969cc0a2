"""Find the posts in a polars table. CSV, Parquet, Arrow and data frames all come through here.

The rows are grouped by *shape*: which of their fields are filled, and the values of the few fields that
decide something, such as `visibility`. The rules for finding a post run once for each shape and give a
*template*, which is then filled from whole columns. `tweetlang.reading.shapes` explains this.
"""

from collections.abc import Callable, Iterator

import polars as pl

from tweetlang.reading.batch import Batch
from tweetlang.reading.platforms.privacy import MAY_BE_PRINTED
from tweetlang.reading.shapes import KEPT_VALUES, LONGEST_LIST, WHOLE_RECORD_KEYS, Path, Shapes, Use

_KEPT_STRINGS = [value for value in KEPT_VALUES if isinstance(value, str)]


def read_table(batch: Batch, table: pl.DataFrame, lines: pl.Series, rules: Shapes) -> list[int]:
    """Add to the batch the rows that have a template, and return the numbers of the others.

    `lines` holds each row's line in the file. Each post's `record` is the number of its row in the table.
    """
    if rules.extractor.options.one_by_one or any(key in table.columns for key in WHOLE_RECORD_KEYS):
        return list(range(len(table)))
    # `left` collects the rows that must be read one by one. `keys` are columns that together encode each
    # row's shape, so grouping by them groups by shape.
    left, rows = list[int](), pl.int_range(len(table), eager=True)
    keys = [key for column in table for key in _shape_columns(column, (column.name,), rules, left.extend)]
    # Only the columns that differ between rows are needed to tell the shapes apart.
    keys = [key.alias(str(at)) for at, key in enumerate(keys) if key.ne_missing(key[:1]).any()]
    shapes = pl.DataFrame([*keys, rows.alias("row")]).filter(~pl.col("row").is_in(left))
    for group in shapes.partition_by([key.name for key in keys]) if keys else [shapes] * bool(len(shapes)):
        rows = group["row"]
        if template := rules.template(table.row(rows[0], named=True)):
            values = [_column(table, rows, path) for path in template.paths]
            # `fill` adds the posts, and returns the positions of those that it could not handle.
            rows = rows.gather(rules.fill(batch, template, values, {"line": lines[rows], "record": rows}))
        left += rows.to_list()
    return sorted(set(left))


def read_rows(table: pl.DataFrame, first: int, rules: Shapes) -> Batch:
    """Read a whole table whose first row has the number `first`."""
    batch = Batch(table=table)
    left = read_table(batch, table, pl.int_range(first, first + len(table), eager=True), rules)
    for row, record in zip(left, table[left].iter_rows(named=True), strict=True):
        rules.extractor.add(batch, first + row, record, row)
    return batch


def _shape_columns(values: pl.Series, path: Path, rules: Shapes, leave: Callable) -> Iterator[pl.Series]:
    """Yield columns that are equal for two rows if this field has the same shape in both.

    `leave` is given the numbers of any rows that must be read one by one. `rules.use` says how much of the
    field belongs to the shape: its value (`Use.VALUE`), whether it is filled (`Use.PRESENCE`), or nothing but
    the fields inside it (`Use.NONE`).
    """
    use = rules.use(path)
    if use == Use.SKIPPED or values.null_count() == len(values):
        return
    if isinstance(values.dtype, pl.Struct):
        yield values.is_null()
        for field in values.struct.unnest():
            yield from _shape_columns(field, (*path, field.name), rules, leave)
    elif isinstance(values.dtype, pl.Map):  # its keys differ from row to row
        leave(values.is_not_null().arg_true())
    elif values.dtype.is_nested():
        values = values.arr.to_list() if values.dtype == pl.Array else values
        # A list's shape is its length and the shape of each item.
        if use > Use.NONE or values.dtype.inner.is_nested():  # type: ignore[attr-defined]
            yield (lengths := values.list.len()).clip(0, LONGEST_LIST + 1)
            leave((lengths > LONGEST_LIST).arg_true())
            for at in range(min(lengths.max(), LONGEST_LIST)):  # type: ignore[type-var, arg-type]
                yield from _shape_columns(_item(values, at), (*path, at), rules, leave)
    elif values.dtype in (pl.String, pl.Categorical, pl.Enum):
        values = values.cast(pl.String)
        # A nested object that was saved as a string may hide a privacy flag, so it needs the full rules.
        if MAY_BE_PRINTED.search(str(path[-1])):
            leave(values.str.starts_with("{").arg_true())
        # Strings that may mean a missing value stay apart. All other strings have the same shape.
        if use == Use.PRESENCE:
            is_kept = values.is_in(_KEPT_STRINGS)
            values = values.set(~is_kept, "filled") if is_kept.any() else values.is_null()
        # Yield the column only if the rules look at this field.
        yield from [values] * (use > Use.NONE)
    elif use > Use.NONE:
        values = values.fill_nan(None) if values.dtype.is_float() else values
        yield values if use == Use.VALUE or values.dtype == pl.Boolean else values.is_null()


def _item(lists: pl.Series, at: int) -> pl.Series:
    """Return the item at this index of each list, or null where a list is too short."""
    return (lists.arr if lists.dtype == pl.Array else lists.list).get(at, null_on_oob=True)


def _column(table: pl.DataFrame, rows: pl.Series, path: Path) -> pl.Series:
    """Return the value at a path of keys and list indices, for each of these rows."""
    values = table[str(path[0])]
    for key in path[1:]:
        values = values.struct.field(key) if isinstance(key, str) else _item(values, key)
    values = values if len(rows) == len(values) else values[rows]
    return values.cast(pl.String) if values.dtype in (pl.Categorical, pl.Enum) else values
