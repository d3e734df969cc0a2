"""Write tables as Parquet, as JSON lines, or as CSV that is safe to open in a spreadsheet.

A spreadsheet runs a cell that begins with `=`, `+`, `-` or `@` as a formula, and posts often begin so. Such a
cell is *guarded*: it gets an apostrophe before it, which `unguarded` removes again.
"""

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

_SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".csv")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_STARTS = frozenset(_FORMULA_STARTS)  # For a quick test, as most cells need no guard.
# Cells that begin like a formula but are harmless: a signed number, and an id without brackets or spaces.
_NUMBER = re.compile(r"[-+]\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_INERT_ID = re.compile(r"[-+@][\w.:/@-]*")


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write `frame` in the format that the suffix names. The file appears whole or not at all."""
    write_parts([frame], path)


def write_parts(parts: Iterable[pl.DataFrame], path: Path) -> None:
    """Write a table that comes in one or more parts, as `write_table` would, holding one at a time."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise TweetlangError(f"Cannot tell the format of {path}: end its name with {', '.join(_SUFFIXES)}.")
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            _write_parquet(iter(parts), file)
            return
        for number, part in enumerate(parts):
            if suffix == ".csv":
                column = {name: index for index, name in enumerate(part.columns)}
                file.write(csv_lines([part.columns]) if number == 0 else b"")  # The header.
                for rows in part.iter_slices():  # This bounds the memory that the text takes.
                    file.write(csv_lines(rows.iter_rows(), column.get("text"), column.get("id")))
            else:
                part.write_ndjson(file)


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
    # By column index, the pattern of the cells that need no guard. The other columns have `_NUMBER`.
    harmless, out = {text_column: None, id_column: _INERT_ID}, io.StringIO()

    def guard_row(row: Sequence[object]) -> list[object]:
        # The test on the first character is only a fast path, as `_cell` would return such a cell unchanged.
        return [
            cell if type(cell) is str and cell[:1] not in _STARTS else _cell(cell, harmless.get(n, _NUMBER))
            for n, cell in enumerate(row)
        ]

    csv.writer(out, delimiter=delimiter).writerows(map(guard_row, rows) if guard else rows)
    return out.getvalue().encode(errors="replace")


def guarded(cells: pl.DataFrame, text_column: int | None, id_column: int | None) -> pl.DataFrame:
    """Guard a whole table of strings by the rules of `csv_lines`, without a Python call for each cell."""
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
    """Write booleans as polars does, and guard a formula unless the whole of it matches `harmless`."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return value if harmless and harmless.fullmatch(value) else f"'{value}"
    return value


def _write_parquet(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    """Write each part as a row group, with the column types of the first."""
    from pyarrow.parquet import ParquetWriter

    first = next(parts).to_arrow()
    with ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part.to_arrow().cast(first.schema))
