"""Run functions in threads. This pays where they release the GIL, as NumPy and our Numba code do."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def in_threads(function: Callable[[A], B], items: Iterable[A], workers: int) -> list[B]:
    """Return the function's result for each item, computed by up to `workers` threads."""
    with ThreadPoolExecutor(workers) as threads:
        return list(threads.map(function, items))
