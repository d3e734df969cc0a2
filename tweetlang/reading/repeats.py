"""Which of the posts that share an id are one post, and which only share a number."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tweetlang.reading.records import place
from tweetlang.reading.report import Report

if TYPE_CHECKING:
    import polars as pl

_SHORTEST_GLOBAL_ID = 15
"""A shorter id, on a record of no known platform, may be a row number that each file starts anew."""


def without_repeats(posts: pl.DataFrame, files: list[str], report: Report) -> pl.DataFrame:
    """The first of each post, each with an id of its own. Only rows whose hashes clash are looked into."""
    import polars as pl

    rows = posts.with_row_index("row")
    suspects = rows.filter(_clashes(posts["id"]) | _clashes(posts["uri"])).drop("text", "author")
    if suspects.is_empty():
        return posts
    identity = pl.coalesce("uri", "id")
    is_global = pl.col("platform") | (identity.str.len_bytes() >= _SHORTEST_GLOBAL_ID)
    is_copy = ~pl.struct(identity, "text_hash").is_first_distinct()
    suspects = suspects.with_columns(
        copy=is_copy, repeat=is_copy | (is_global & ~identity.is_first_distinct())
    )
    repeats = suspects.filter("repeat")
    namesakes = suspects.filter(~pl.col("repeat")).filter(~pl.col("id").is_first_distinct())
    report.repeats += len(repeats)
    report.shared_ids += len(namesakes)
    report.repeats_with_other_text += len(repeats.filter(~pl.col("copy")))
    if len(namesakes):
        places = namesakes.select("uri", "file", "line", "part").iter_rows()
        ids = [uri or place(files[file], line, part) for uri, file, line, part in places]
        rows = rows.with_columns(rows["id"].scatter(namesakes["row"], ids))
    return rows.filter(~pl.col("row").is_in(repeats["row"].implode())).drop("row")


def _clashes(keys: pl.Series) -> pl.Series:
    """Sorting hashes takes a fraction of the memory of a table of the keys."""
    hashes = keys.hash()
    ordered = hashes.filter(keys.is_not_null()).sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).unique().implode())
