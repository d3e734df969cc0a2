"""Parquet and Arrow files."""

import io
import os
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from tweetlang.reading import fast
from tweetlang.reading.formats.json_lines import read_json_lines
from tweetlang.reading.platforms.envelopes import Extractor
from tweetlang.reading.records import Batch, NotPosts, Options
from tweetlang.reading.sources.containers import CHUNK_BYTES, Member, seekable
from tweetlang.reading.sources.lines import Block

_FEW_ROWS, _ROWS_AT_ONCE = 64, 1024
_TIGHT_PACKING, _MOST_PACKING, _SMALL_BYTES, _LONG_ROW_BYTES = 20, 1000, 2**26, 2**16
_TOO_PACKED = (
    f"it unpacks to over the limit of {_MOST_PACKING:,} times its size, "
    f"in rows of over {_LONG_ROW_BYTES >> 10} KiB"
)


def read_arrow(member: Member, kind: str, options: Options) -> Iterator[Batch]:
    """A large table is read as the JSON lines that would be written for it."""
    with seekable(member, kind) as file:
        tables = _tables(file, kind)
        if (first := next(tables, None)) is None:
            return
        tables = chain([first], tables)
        is_large = options.fast and first.nbytes >= fast.SMALLEST_BYTES and len(first) > _FEW_ROWS
        if is_large and all(_is_time(each) or _is_like_json(each) for each in first.schema.types):
            yield from read_json_lines(map(_as_json, tables), options)
            return
        extractor, line = Extractor(options), 1
        for table in tables:
            batch = Batch()
            for row in table.to_pylist():
                extractor.add(batch, line, row, row)
                line += 1
            yield batch


def _tables(file: IO[bytes], kind: str) -> Iterator[Any]:
    """Gathered a few rows at a time: a column may hold one long value and repeat it at no cost."""
    import pyarrow as pa

    packed, size, count, gathered, gathered_from = file.seek(0, os.SEEK_END), 0, 0, [], 0
    for rows in _parquet_rows(file, packed) if kind == "Parquet" else _arrow_rows(file):
        if any(map(pa.types.is_dictionary, rows.schema.types)):
            rows = pa.record_batch(list(map(_decoded, rows.columns)), rows.schema.names)
        size, count = size + rows.nbytes, count + len(rows)
        _check_packing(size, count, packed)
        gathered += [rows] if len(rows) else []
        if size - gathered_from >= CHUNK_BYTES:
            yield pa.Table.from_batches(gathered)
            gathered, gathered_from = [], size
    if gathered:
        yield pa.Table.from_batches(gathered)


def _decoded(column: Any) -> Any:
    """Without its dictionary, if it has one. Arrow cannot pick from string views."""
    if not hasattr(column, "dictionary"):
        return column
    values = column.dictionary
    return (values.cast("large_string") if values.type == "string_view" else values).take(column.indices)


def _check_packing(size: int, rows: int, packed: int) -> None:
    if size > max(_MOST_PACKING * packed, _SMALL_BYTES + _LONG_ROW_BYTES * rows):
        raise NotPosts(_TOO_PACKED)


def _parquet_rows(file: IO[bytes], packed: int) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    stated = sum(parquet.metadata.row_group(n).total_byte_size for n in range(parquet.num_row_groups))
    _check_packing(stated, parquet.metadata.num_rows, packed)
    rows = _FEW_ROWS if stated > _TIGHT_PACKING * packed else _ROWS_AT_ONCE
    return parquet.iter_batches(1 if stated > _MOST_PACKING * packed else rows, use_threads=False)


def _arrow_rows(file: IO[bytes]) -> Iterator[Any]:
    from pyarrow import ipc

    file.seek(0)
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    reader = ipc.open_stream(file) if is_stream else ipc.open_file(file)
    for rows in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
        yield from (rows.slice(start, _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE))


def _is_time(kind: Any) -> bool:
    return str(kind).startswith("timestamp")


def _is_like_json(kind: Any) -> bool:
    """Whether polars writes its values as msgspec does."""
    if str(kind).startswith(("struct", "list", "large_list")):
        return all(_is_like_json(kind.field(n).type) for n in range(kind.num_fields))
    return str(kind).startswith(("string", "large_string", "int", "uint", "bool", "null", "double", "date32"))


def _as_json(table: Any) -> Block:
    import polars as pl

    columns = [
        _as_written(column) if _is_time(column.type) else pl.Series(column) for column in table.columns
    ]
    pl.DataFrame(dict(zip(table.column_names, columns, strict=True))).write_ndjson(lines := io.BytesIO())
    data = lines.getvalue()
    second = data.index(b"\n") + 1
    return Block(data[:second], data, second, len(data))


def _as_written(times: Any) -> Any:
    """As msgspec writes a datetime, or as pandas prints a time in nanoseconds."""
    import polars as pl
    import pyarrow as pa

    zone, is_fine = times.type.tz, times.type.unit == "ns"
    times = times if is_fine else times.cast(pa.timestamp("us", zone))
    written = pl.Series(times.cast(pa.string())).str.replace(".000000" + "000" * is_fine, "", literal=True)
    if zone not in (None, "UTC"):
        written = written.str.replace(r"([-+]\d\d)(\d\d)$", "$1:$2")
    if is_fine:
        return written.str.replace(r"(\.\d{6})000", "$1").str.replace("Z", "+00:00", literal=True)
    return written.str.replace(" ", "T", literal=True).str.replace("+00:00", "Z", literal=True)
