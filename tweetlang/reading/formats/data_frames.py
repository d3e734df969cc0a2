"""Read a polars or pandas frame as if it were a Parquet file with the same rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.polars_tables import read_rows
from tweetlang.reading.platforms.extractor import Extractor
from tweetlang.reading.records import Options
from tweetlang.reading.shapes import Shapes

_ROWS_AT_ONCE = 2**16


def read_data_frame(frame: Any, options: Options) -> Iterator[Batch]:
    """Yield the batches of a frame. A post's line is the number of its row, from 1."""
    rules = Shapes(Extractor(options))
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        rows = getattr(frame, "iloc", frame)[start : start + _ROWS_AT_ONCE]
        try:
            table = rows if isinstance(rows, pl.DataFrame) else pl.from_pandas(rows.rename(columns=str))
        except (pa.ArrowException, TypeError, ValueError, OverflowError):
            yield _read_objects(rows, start + 1, rules.extractor)
        else:
            yield read_rows(table, start + 1, rules)


def _read_objects(rows: Any, first: int, extractor: Extractor) -> Batch:
    """Read pandas rows one by one. Their columns mix types, so Arrow cannot hold them."""
    batch, names = Batch(), list(map(str, rows.columns))
    for line, row in enumerate(rows.itertuples(index=False, name=None), first):
        extractor.add(batch, line, _as_json(dict(zip(names, row, strict=True))), None)
    return batch


def _as_json(value: Any) -> Any:
    """Turn arrays into lists and NaN into None, and replace the half emoji that ends a truncated text."""
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_as_json, value))
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return None if str(value) in ("nan", "<NA>", "NaT") else value
