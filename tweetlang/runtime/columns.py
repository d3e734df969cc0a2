"""Helpers that treat a named tuple of NumPy arrays as a table, with one array for each column.

Training keeps its data in such tuples, because Numba kernels can take them as arguments.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

Table = TypeVar("Table", bound=tuple[Any, ...])


def take(table: Table, rows: Any) -> Table:
    """Return the given rows. Rows run along each array's last axis."""
    return type(table)(*(column[..., rows] for column in table))


def join(tables: Sequence[Table]) -> Table:
    """Concatenate tables."""
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def stack(tables: Sequence[Table]) -> Table:
    """Stack tables along a new first axis."""
    return type(tables[0])(*map(np.stack, zip(*tables, strict=True)))
