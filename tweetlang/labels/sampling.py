"""Reproducible random draws, made by hashing: buckets for keys, and the order of the review page.

On the review page a person labels posts. A *queue* is a table of posts in the order in which the page asks
about them. If that order is random, the answers so far are a random sample, and can measure a model.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray


def stable_buckets(keys: Iterable[str], buckets: int, salt: str) -> NDArray[np.int64]:
    """Return a pseudo-random bucket for each key. It is the same on every machine and in every release."""
    hashes = b"".join(blake2b(f"{salt}\0{key}".encode(), digest_size=4).digest() for key in keys)
    return np.frombuffer(hashes, "<u4").astype(np.int64) % buckets


def shuffled(posts: pl.DataFrame, by: tuple[str, ...] = ("id", "text")) -> pl.DataFrame:
    """Sort the posts by a hash of some columns, so that the first n are a uniform sample for any n."""
    keys = ("\0".join(row) for row in posts.select(by).iter_rows())
    return posts.sort(pl.Series(stable_buckets(keys, 2**32, salt="review")), "id")


def kept_posts(posts: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """Return the posts that score at least `threshold`, in a random order that also depends on the scores.

    These are the posts that a filter would keep. A person labels the first of them, and a model that was then
    retrained on those labels would look perfect on the same posts. Its scores differ, so it gets a new order.
    The added column `mark` holds the text that is hashed for the score: `1 - score`, to five digits.
    """
    kept = posts.filter(pl.col("score") >= threshold)
    marks = pl.Series([f"{1 - score:.5g}" for score in kept["score"]], dtype=pl.String)
    return shuffled(kept.with_columns(mark=marks), by=("id", "text", "mark"))


def drawn(queue: pl.DataFrame, done: pl.Expr) -> pl.DataFrame:
    """Return the posts of the queue that come before the first one for which `done` is false.

    Only this unbroken start is a random sample. A later post may be done because someone chose it.
    """
    return queue.filter((~done).cum_sum() == 0)
