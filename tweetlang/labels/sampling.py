"""Random draws that never change: buckets of keys, and the order in which posts come up for review."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray


def stable_buckets(keys: Iterable[str], buckets: int, salt: str) -> NDArray[np.int64]:
    """A bucket for each key, at random but the same in every run, on every machine and in every release."""
    hashes = b"".join(blake2b(f"{salt}\0{key}".encode(), digest_size=4).digest() for key in keys)
    return np.frombuffer(hashes, "<u4").astype(np.int64) % buckets


def shuffled(posts: pl.DataFrame, by: tuple[str, ...] = ("id", "text")) -> pl.DataFrame:
    """The posts in an order that depends on nothing but those columns. Any first part is a uniform sample."""
    keys = ("\0".join(row) for row in posts.select(by).iter_rows())
    return posts.sort(pl.Series(stable_buckets(keys, 2**32, salt="review")), "id")


def kept_posts(posts: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """What the model keeps, shuffled by its scores too.

    A model that was trained on the first of these would look flawless on them. It gets an order of its own.
    """
    kept = posts.filter(pl.col("score") >= threshold)
    marks = pl.Series([f"{1 - score:.5g}" for score in kept["score"]], dtype=pl.String)
    return shuffled(kept.with_columns(mark=marks), by=("id", "text", "mark"))


def drawn(queue: pl.DataFrame, done: pl.Expr) -> pl.DataFrame:
    """The queue up to the first post that is not done. What was done out of turn is no part of a sample."""
    return queue.filter((~done).cum_sum() == 0)
