"""Which posts were deleted, and which of those that share an id are one post."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tweetlang.reading.records import Deletion, place
from tweetlang.reading.report import Report

if TYPE_CHECKING:
    import polars as pl

_SHORTEST_GLOBAL_ID = 15
"""A shorter id may be a row number, or belong to another platform."""


def without_deleted(posts: pl.DataFrame, deletions: list[Deletion], report: Report) -> pl.DataFrame:
    import polars as pl

    asked = pl.DataFrame(deletions, dict.fromkeys(Deletion._fields, pl.String), orient="row")
    holds = (pl.col("platform") == pl.col("on")) | (pl.col("key").str.len_bytes() >= _SHORTEST_GLOBAL_ID)
    holds &= pl.col("by").is_null() | (pl.col("by") == pl.col("author"))
    identity = pl.coalesce("uri", "id")
    rows = posts.select("author", "platform", "id", "uri", identity=identity)
    gone = pl.concat(
        rows.join(asked, left_on=column, right_on="key", coalesce=False).filter(holds)["identity"]
        for column in ("id", "uri")
    )
    closed = asked.filter(pl.col("key").is_null())["by"].drop_nulls()
    is_gone = identity.is_in(gone.implode()) | pl.col("author").is_in(closed.implode()).fill_null(False)
    report.deleted += posts.select(identity.filter(is_gone).n_unique()).item()
    return posts.filter(~is_gone)


def without_repeats(posts: pl.DataFrame, files: list[str], report: Report) -> pl.DataFrame:
    """The last version of each post, each with an id of its own. Only ids that clash are looked into.

    Different texts under one id are taken for versions only on evidence, since a table's id may be that of
    the thread, or have been rounded.
    """
    import polars as pl

    rows = posts.with_row_index("row")
    suspects = rows.filter(_clashes(posts["id"]) | _clashes(posts["uri"])).drop("text")
    if suspects.is_empty():
        return posts
    identity, row, on_a_platform = pl.col("identity"), pl.col("row"), pl.col("platform").is_not_null()
    has_versions = (pl.col("version").n_unique() > 1) & (
        on_a_platform | (identity.str.len_bytes() >= _SHORTEST_GLOBAL_ID)
    )
    is_exact = on_a_platform & ~(pl.col("in_table") & identity.str.contains(r"^\d+$"))
    is_one = identity.str.contains("://") | (
        (pl.col("author").drop_nulls().n_unique() < 2) & (has_versions | is_exact)
    )
    content = pl.struct("text_hash", "version")
    suspects = suspects.with_columns(identity=pl.coalesce("uri", "id")).with_columns(
        is_one=is_one.all().over(identity),
        is_last=(content == content.sort_by("version", row).last()).over(identity),
    )
    is_earlier = pl.col("is_one") & ~pl.col("is_last")
    report.earlier_versions += len(suspects.filter(is_earlier))
    latest = suspects.filter(~is_earlier)
    kept = latest.filter(
        pl.struct(identity, "text_hash", pl.when(~pl.col("is_one")).then("author")).is_first_distinct()
    )
    namesakes = kept.filter(~pl.col("id").is_first_distinct())
    report.repeats += len(latest) - len(kept)
    report.shared_ids += len(namesakes)
    if len(namesakes):
        places = namesakes.select("uri", "file", "line", "part").iter_rows()
        ids = [uri or place(files[file], line, part) for uri, file, line, part in places]
        rows = rows.with_columns(rows["id"].scatter(namesakes["row"], ids))
    return rows.filter(~row.is_in(suspects["row"].implode()) | row.is_in(kept["row"].implode())).drop("row")


def _clashes(keys: pl.Series) -> pl.Series:
    """Sorting hashes takes a fraction of the memory of a table of the keys."""
    hashes = keys.hash()
    ordered = hashes.filter(keys.is_not_null()).sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).unique().implode())
