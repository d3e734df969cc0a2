"""Draw a bounded training sample from a corpus that is too large for memory, in one pass.

This is priority sampling. Each author gets a random priority from a hash, and the posts with the best
priorities are kept, so an author's posts stay together and the sample is the same in every run. Part of the
room is divided evenly among the language labels that the posts came with (their `code`), which keeps the rare
ones. `evaluation.stream_labels` labels the posts that are left out.
"""

from collections.abc import Collection, Iterable

import polars as pl

from tweetlang.labels.sampling import stable_buckets

UNIFORM_TO_EVEN = 3  # For each place that is divided among the codes, this many go to a uniform sample.
POSTS_PER_AUTHOR = 1000  # An author's further posts come last, so that a few bots cannot fill the sample.
POST_BYTES = 1000  # A text counts as one more post for each so many bytes, since memory is what is bounded.

_PRIORITIES = 2**32
# The number of places in the sample that each post takes up.
_SIZE = pl.col("text").str.len_bytes().cast(pl.Int64) // POST_BYTES + 1


def bounded_sample(parts: Iterable[pl.DataFrame], size: int, wanted: Collection[str] = ()) -> pl.DataFrame:
    """Return at most `size` of the posts, in their order. If they all fit, return them all.

    `parts` are tables from the reader. The posts whose ids are `wanted`, such as reviewed ones, are chosen
    before any others. At most about twice `size` posts are in memory at a time.
    """
    kept: list[pl.DataFrame] = []
    held = 0
    for part in parts:
        kept.append(part)
        held += part.select(_SIZE.sum()).item()
        if held > 2 * size:
            kept, held = [_best(kept, size, wanted)], size
    if held > size or "priority" in kept[0]:  # The column shows that some posts were dropped already.
        return _best(kept, size, wanted).drop("priority")
    return pl.concat(kept)


def _best(parts: list[pl.DataFrame], size: int, wanted: Collection[str]) -> pl.DataFrame:
    """Join the tables, and keep the posts that rank highest, overall or within their code."""
    posts = pl.concat(part if "priority" in part else _with_priority(part) for part in parts)
    is_surplus = pl.col("author").is_not_null() & (pl.int_range(pl.len()).over("author") >= POSTS_PER_AUTHOR)
    # `overall`, added below, is the post's rank by priority, lowest first, with the surplus posts last.
    overall = pl.col("overall")
    # `in_turns` is the post's place in an order that takes the best post of each code, then the second best
    # of each code, and so on.
    in_turns = overall.rank("ordinal").over("code").rank("ordinal").cast(pl.Int64)
    # A post takes the better of its two ranks. Because of the factor, any cutoff admits `UNIFORM_TO_EVEN`
    # times as many posts by `overall` as by `in_turns`.
    best = pl.min_horizontal(overall, UNIFORM_TO_EVEN * in_turns)
    rank = pl.when(pl.col("id").is_in(list(wanted))).then(0).otherwise(best)
    order = posts.with_columns(overall=(pl.col("priority") + _PRIORITIES * is_surplus).rank("ordinal"))
    order = order.select(size=_SIZE, rank=rank).with_row_index("row").sort("rank", "row")
    rows = order.filter(pl.col("size").cum_sum() <= size)["row"].sort()
    # Selected strings are views that keep every part's buffers alive. Converting to Arrow copies them out.
    return pl.DataFrame(posts[rows].to_arrow(compat_level=pl.CompatLevel.oldest()))


def _with_priority(posts: pl.DataFrame) -> pl.DataFrame:
    """Add a random number that an author's posts share. A post without an author has its own."""
    keys = posts["author"].fill_null(posts["id"])
    return posts.with_columns(priority=stable_buckets(keys, _PRIORITIES, salt="sample"))
