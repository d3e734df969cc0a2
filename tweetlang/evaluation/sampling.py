"""The order in which posts are drawn for review."""

from __future__ import annotations

import polars as pl

from tweetlang.evaluation.stats import stable_buckets


def shuffled(posts: pl.DataFrame, by: tuple[str, ...] = ("id", "text")) -> pl.DataFrame:
    """The posts in an order that depends on nothing but those columns. Any first part is a uniform sample."""
    keys = ("\0".join(row) for row in posts.select(by).iter_rows())
    return posts.sort(pl.Series(stable_buckets(keys, 2**32, salt="review")), "id")


def drawn(queue: pl.DataFrame, done: pl.Expr) -> pl.DataFrame:
    """The queue up to the first post that is not done. What was done out of turn is no part of a sample."""
    return queue.filter((~done).cum_sum() == 0)
