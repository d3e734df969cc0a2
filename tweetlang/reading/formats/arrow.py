"""Read Parquet files, Arrow files and data frames, a few megabytes at a time.

pyarrow unpacks a file's rows, because it can do so in small steps that we can check against the size limit,
and because it keeps the file's schema. Every such table then becomes a polars frame, in which `polars_tables`
finds the posts.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from tweetlang.reading.batch import Batch, as_list
from tweetlang.reading.formats.polars_tables import read_rows
from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.shapes import Shapes
from tweetlang.reading.sources.containers import CHUNK_BYTES, Member, seekable

# The rows that are unpacked at once from a tightly compressed file, from any other, and from a data frame.
_FEW_ROWS, _MOST_ROWS, _FRAME_ROWS = 64, 1024, 2**16
# These are ratios of unpacked to packed size. A file above the first counts as tightly compressed, and one
# above the second is refused as a decompression bomb.
_HIGH_RATIO, _MAX_RATIO = 20, 1000
# A file counts as a bomb only if it also unpacks to more than `_SMALL_BYTES` plus `_LONG_ROW_BYTES` for each
# row. So a small file passes, and so does one with many short rows that compress very well.
_SMALL_BYTES, _LONG_ROW_BYTES = 2**26, 2**16


def read_arrow(member: Member, kind: str, options: Options) -> Iterator[Batch]:
    """Yield the batches of a file whose `kind` is Parquet or Arrow."""
    # `rules` finds the posts in the rows and leaves out private ones. `first` numbers the next row.
    rules, first = Shapes(options), 1
    with seekable(member, kind) as file:
        for schema, table in _tables(file, kind):
            batch = read_rows(pl.DataFrame(table), first, rules)
            batch.schema, first = schema, first + len(table)
            if not options.texts_only and (classes := _class_labels(schema)):
                _name_classes(batch, classes, options)
            yield batch


def read_data_frame(frame: Any, options: Options) -> Iterator[Batch]:
    """Yield the batches of a polars or pandas frame. A post's line is the number of its row, from 1."""
    rules = Shapes(options)
    for start in range(0, len(frame), _FRAME_ROWS):
        rows = getattr(frame, "iloc", frame)[start : start + _FRAME_ROWS]
        try:
            table = rows if isinstance(rows, pl.DataFrame) else pl.from_pandas(rows.rename(columns=str))
        except (pa.ArrowException, TypeError, ValueError, OverflowError):
            batch = Batch()  # Some column mixes types, which Arrow cannot hold, so take the rows one by one.
            for line, row in enumerate(rows.itertuples(index=False, name=None), start + 1):
                rules.extractor.add(batch, line, _as_json(dict(zip(rows.columns, row, strict=True))), None)
            yield batch
        else:
            yield read_rows(table, start + 1, rules)


def _as_json(value: Any) -> Any:
    """Turn arrays into lists and NaN into None, and replace the half emoji that ends a truncated text."""
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_as_json, value))
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return None if str(value) in ("nan", "<NA>", "NaT") else value


def _class_labels(schema: pa.Schema) -> dict[str, dict[str, str]]:
    """Return the name of each class number, for each `ClassLabel` column of a Hugging Face data set."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        # A list of labels is described as `[feature]` or as `{"feature": feature}`, so unwrap both.
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        features = {column: each[0] if isinstance(each, list) else each for column, each in features.items()}
        names = {column: each.get("feature", each).get("names") for column, each in features.items()}
        return {fold(c): {str(n): name for n, name in enumerate(each)} for c, each in names.items() if each}
    return {}


def _name_classes(batch: Batch, classes: dict[str, dict[str, str]], options: Options) -> None:
    """Replace the class numbers in a batch's labels by their names. The number -1 means no label."""
    batch.finish(options)
    # Map each column of the batch that may hold class numbers to the file's column that it came from. `own`
    # is the language that the post states, and `label` is the field that the user named.
    fields = {"own": next(iter(batch.column("own_field")), ""), "label": options.fields.label}
    for role, field in (fields | options.fields.further()).items():
        if names := classes.get(fold(field or "")):
            numbers = [(label or "").split(",") for label in as_list(batch.column(role))]
            batch.columns[role] = [",".join(names[n] for n in each if n in names) or None for each in numbers]


def _tables(file: IO[bytes], kind: str) -> Iterator[tuple[pa.Schema, pa.Table]]:
    """Yield the file's schema with each table. A file without rows gives one empty table.

    The rows are unpacked in small steps, and the size is checked after each. That is needed because a tiny
    file can hold one huge value that is repeated in every row.
    """
    # `packed` is the file's size in bytes. `size` and `count` are the bytes and rows unpacked so far, and
    # `gathered_from` is the value of `size` when the last table was yielded.
    packed, size, count, gathered, gathered_from = file.seek(0, os.SEEK_END), 0, 0, [], 0
    schema, steps = _parquet_rows(file, packed) if kind == "Parquet" else _arrow_rows(file)
    for rows in filter(len, steps):
        gathered.append(pa.record_batch(list(map(_for_polars, rows.columns)), schema.names))
        size, count = size + gathered[-1].nbytes, count + len(rows)
        _check_ratio(size, count, packed)
        if size - gathered_from >= CHUNK_BYTES:
            yield schema, pa.Table.from_batches(gathered)
            gathered, gathered_from = [], size
    if gathered:
        yield schema, pa.Table.from_batches(gathered)
    elif not count:
        yield schema, pa.table(list(map(_for_polars, schema.empty_table().columns)), schema.names)


def _for_polars(column: Any) -> Any:
    """Expand a dictionary-encoded column, so that its true size shows. Turn huge decimals into strings."""
    if pa.types.is_decimal256(column.type):
        return column.cast(pa.string())
    if not hasattr(column, "dictionary"):
        return column
    values = column.dictionary  # pyarrow's `take` does not support the type `string_view`, hence the cast.
    return (values.cast("large_string") if values.type == "string_view" else values).take(column.indices)


def _check_ratio(size: int, rows: int, packed: int) -> None:
    """Refuse a decompression bomb: `packed` bytes that have unpacked to `size` bytes in so many `rows`."""
    if size > max(_MAX_RATIO * packed, _SMALL_BYTES + _LONG_ROW_BYTES * rows):
        limit = f"the limit of {_MAX_RATIO:,} times its size, in rows of over {_LONG_ROW_BYTES >> 10} KiB"
        raise NotPosts(f"it unpacks to over {limit}")


def _parquet_rows(file: IO[bytes], packed: int) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Return a Parquet file's schema and rows. The more tightly it is compressed, the smaller the steps."""
    parquet = ParquetFile(file)
    # `stated` is the uncompressed size in bytes, according to the file's own metadata.
    stated = sum(parquet.metadata.row_group(n).total_byte_size for n in range(parquet.num_row_groups))
    _check_ratio(stated, parquet.metadata.num_rows, packed)
    rows = 1 if stated > _MAX_RATIO * packed else _FEW_ROWS if stated > _HIGH_RATIO * packed else _MOST_ROWS
    return parquet.schema_arrow, parquet.iter_batches(rows, use_threads=False)


def _arrow_rows(file: IO[bytes]) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Return the schema and rows of an Arrow file, in the stream format or the random-access format."""
    file.seek(0)
    is_stream = not file.peek().startswith(b"ARROW1")  # type: ignore[attr-defined]
    reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
    parts = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
    return reader.schema, (p.slice(at, _MOST_ROWS) for p in parts for at in range(0, len(p), _MOST_ROWS))
