"""Which posts were deleted, and which of those that share an id are one post."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import polars as pl

from tweetlang.reading.records import Deletion, place
from tweetlang.reading.report import Report

_SHORTEST_GLOBAL_ID = 15
"""A shorter id may be a row number, or belong to another platform."""
_AT_ONCE = 2**20  # posts in doubt


def settled(
    parts: Iterable[pl.LazyFrame], deletions: list[Deletion], files: list[str], report: Report
) -> Iterator[pl.DataFrame]:
    """Each part without the posts that any part deletes, edits or has had before, and with distinct ids.

    Only the posts in doubt are compared, in lots that keep each post's versions together.
    """
    asked = pl.DataFrame(deletions, dict.fromkeys(Deletion._fields, pl.String), orient="row")
    in_doubt = _in_doubt(parts, asked)
    is_kept, lots, ids = ~in_doubt, 1 + int(in_doubt.sum()) // _AT_ONCE, []
    for lot in range(lots):
        is_in_lot = pl.coalesce("uri", "id").hash() % lots == lot
        suspects = pl.concat(
            part.filter(is_in_lot).drop("text").collect() for part in _marked(parts, in_doubt)
        )
        kept = _without_repeats(_without_deleted(suspects, asked, report), report)
        is_kept.scatter(kept["row"], True)
        ids.append(kept.select("row", pl.col("id").hash()))
    namesakes = pl.concat(ids).sort("row").filter(~pl.col("id").is_first_distinct())["row"]
    is_namesake, report.shared_ids = (in_doubt & False).scatter(namesakes, True), len(namesakes)
    for part in _marked(parts, is_kept):
        posts = part.collect()
        rows = is_namesake.gather(posts["row"]).arg_true()
        places = posts[rows].select("uri", "file", "line", "part").iter_rows()
        names = [uri or place(files[file], line, number) for uri, file, line, number in places]
        yield posts.with_columns(posts["id"].scatter(rows, names)) if names else posts


def _in_doubt(parts: Iterable[pl.LazyFrame], asked: pl.DataFrame) -> pl.Series:
    """Whether each post shares its id or URI with another, or a deletion may mean it."""

    def hashes(column: str) -> pl.Series:
        hashed = pl.when(pl.col(column).is_not_null()).then(pl.col(column).hash())
        return pl.concat(part.select(hashed).collect().to_series() for part in parts)

    closed = asked.filter(pl.col("key").is_null())["by"]
    in_doubt = hashes("author").is_in(closed.hash().implode())
    for keys in map(hashes, ("id", "uri")):
        ordered = keys.drop_nulls().sort()  # which takes a fraction of the memory of a table of the keys
        clashing = ordered.filter(ordered == ordered.shift())
        in_doubt |= keys.is_in(pl.concat([clashing, asked["key"].hash()]).implode())
    return in_doubt.fill_null(False)


def _marked(parts: Iterable[pl.LazyFrame], marks: pl.Series) -> Iterator[pl.LazyFrame]:
    """Each part's posts that are marked, with their `row` among all."""
    start = 0
    for part in parts:
        size = part.select(pl.len()).collect().item()
        yield part.with_row_index("row", start).filter(marks.slice(start, size))
        start += size


def _without_deleted(posts: pl.DataFrame, asked: pl.DataFrame, report: Report) -> pl.DataFrame:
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


def _without_repeats(posts: pl.DataFrame, report: Report) -> pl.DataFrame:
    """The last version of each post, once.

    Different texts under one id are taken for versions only on evidence, since a table's id may be that of
    the thread, or have been rounded.
    """
    identity, row, on_a_platform = pl.col("identity"), pl.col("row"), pl.col("platform").is_not_null()
    has_versions = (pl.col("version").n_unique() > 1) & (
        on_a_platform | (identity.str.len_bytes() >= _SHORTEST_GLOBAL_ID)
    )
    is_exact = on_a_platform & ~(pl.col("in_table") & identity.str.contains(r"^\d+$"))
    is_one = identity.str.contains("://") | (
        (pl.col("author").drop_nulls().n_unique() < 2) & (has_versions | is_exact)
    )
    content = pl.struct("text_hash", "version")
    posts = posts.with_columns(identity=pl.coalesce("uri", "id")).with_columns(
        is_one=is_one.all().over(identity),
        is_last=(content == content.sort_by("version", row).last()).over(identity),
    )
    is_earlier = pl.col("is_one") & ~pl.col("is_last")
    latest = posts.filter(~is_earlier)
    kept = latest.filter(
        pl.struct(identity, "text_hash", pl.when(~pl.col("is_one")).then("author")).is_first_distinct()
    )
    report.earlier_versions += len(posts) - len(latest)
    report.repeats += len(latest) - len(kept)
    return kept
