"""Write tables as Parquet, as JSON lines, or as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.files import replacing

if TYPE_CHECKING:
    import polars as pl

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_STARTS = frozenset(_FORMULA_STARTS)
_NUMBER = re.compile(r"[-+]\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_INERT_ID = re.compile(r"[-+@][\w.:/@-]*")


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write `frame` in the format that the suffix names. The file appears whole or not at all."""
    write_parts([frame], path)


def write_parts(parts: Iterable[pl.DataFrame], path: Path) -> None:
    """Do as `write_table` does for a table that comes in one or more parts, holding one part at a time."""
    path = Path(path)
    writers = {".parquet": _write_parquet, ".jsonl": _write_json, ".ndjson": _write_json, ".csv": _write_csv}
    if path.suffix.lower() not in writers:
        raise TweetlangError(f"Cannot tell the format of {path}: end its name with {', '.join(writers)}.")
    with replacing(path) as draft, draft.open("wb") as file:
        writers[path.suffix.lower()](iter(parts), file)


def csv_lines(
    rows: Iterable[Sequence[object]],
    text_column: int | None = None,
    id_column: int | None = None,
    delimiter: str = ",",
    guard: bool = True,
) -> bytes:
    """Encode rows as UTF-8 CSV, with an apostrophe before any text that a spreadsheet would run as a formula.

    A signed number outside the text column gets no apostrophe, and neither does a harmless id such as `-Nx3`.
    With `guard=False`, no cell gets one.
    """
    harmless = {text_column: None, id_column: _INERT_ID}
    out = io.StringIO()
    if guard:
        rows = (
            [
                value
                if type(value) is str and value[:1] not in _STARTS
                else _cell(value, harmless.get(column, _NUMBER))
                for column, value in enumerate(row)
            ]
            for row in rows
        )
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue().encode(errors="replace")


def guarded(cells: pl.DataFrame, text_column: int | None, id_column: int | None) -> pl.DataFrame:
    """Put the apostrophes of `csv_lines` into a whole table of strings."""
    harmless = {text_column: None, id_column: _INERT_ID}
    for number, column in enumerate(cells):
        is_formula = column.str.contains(f"^[{re.escape(''.join(_FORMULA_STARTS))}]")
        if is_formula.any() and (pattern := harmless.get(number, _NUMBER)):
            is_formula &= ~column.str.contains(f"^(?:{pattern.pattern})$")
        if is_formula.any():
            cells = cells.with_columns(("'" + column).zip_with(is_formula, column).alias(column.name))
    return cells


def unguarded(cell: str) -> str:
    """Remove the apostrophe that `csv_lines` put before a cell, if it did."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell


def _cell(value: object, harmless: re.Pattern[str] | None) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return value if harmless and harmless.fullmatch(value) else f"'{value}"
    return value


def _write_csv(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for number, part in enumerate(parts):
        places = {name: column for column, name in enumerate(part.columns)}
        file.write(csv_lines([part.columns] * (number == 0)))
        for rows in part.iter_slices():
            file.write(csv_lines(rows.iter_rows(), places.get("text"), places.get("id")))


def _write_json(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for part in parts:
        part.write_ndjson(file)


def _write_parquet(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(parts).to_arrow()
    with ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part.to_arrow().cast(first.schema))
