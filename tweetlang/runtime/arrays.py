"""Converts named tuples and sparse matrices to and from the dictionaries of arrays that a `Cache` stores."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tweetlang.runtime.cache import Arrays


def table_arrays(*tables: Any) -> Arrays:
    """Flatten named tuples of arrays. Each array is named after its tuple's class and its field."""
    return {f"{type(t).__name__}.{name}": array for t in tables for name, array in t._asdict().items()}


def from_table_arrays(kind: Any, arrays: Arrays) -> Any:
    """Rebuild the named tuple of this class from the result of `table_arrays`."""
    return kind(*(arrays[f"{kind.__name__}.{name}"] for name in kind._fields))


def sparse_arrays(name: str, matrix: csr_array) -> Arrays:
    """Flatten a sparse matrix into arrays whose names begin with `name`."""
    parts = ("data", "indices", "indptr", "shape")
    return {f"{name}.{part}": np.asarray(getattr(matrix, part)) for part in parts}


def from_sparse_arrays(name: str, arrays: Arrays) -> csr_array:
    """Rebuild the matrix from the result of `sparse_arrays`."""
    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, tuple(arrays[f"{name}.shape"]))
