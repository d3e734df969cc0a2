"""Remove withdrawn posts, earlier versions of edited posts, and repeats from a corpus.

A post is *withdrawn* if the input says elsewhere that it was deleted or made private. The corpus may be
larger than memory, so it comes in *parts*, which are polars frames, and we make several passes over them.
Between passes we keep only a few masks with one value for each post.

Besides `id`, `author` and `text`, a part has these columns: `uri`, a globally unique name that all versions
of a post share; `version`, which sorts those versions; `text_hash`; `platform`, which is null if unknown;
`in_table`, which says that the post came from a CSV file or worksheet; and its place in the input as `file`,
`line` and `part` (here the post's number on its line).
"""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from tweetlang.reading.records import IDENTIFIERS, place
from tweetlang.reading.report import Report
from tweetlang.reading.withdrawals import SHORTEST_GLOBAL_ID, Withdrawals

Parts = Callable[[], Iterable[pl.LazyFrame]]
"""Returns the parts of a corpus afresh for each pass over them."""

_AT_ONCE = 2**20  # The most posts with a shared id that are compared in memory at once.


def distinct(parts: Parts, gone: Withdrawals, report: Report, keep_repeats: bool) -> Iterator[pl.DataFrame]:
    """Yield each part with only the posts that stay, and give those distinct ids.

    Only the posts that share an id or URI are compared. They are hash-partitioned by their URI, or else their
    id. All versions of a post thus fall into one bucket, and only one bucket is in memory at a time.
    """
    # The masks `is_public`, `is_shared`, `is_kept` and `needs_new_id` have one value for each post of the
    # whole corpus, and the column `row` indexes them.
    is_public = ~pl.concat(_is_withdrawn(part, gone) for part in parts())
    report.deleted += len(is_public) - int(is_public.sum())
    is_shared = (_is_shared(parts, "id") | _is_shared(parts, "uri")) & is_public
    # A public post that shares nothing is kept at once. The loop adds the survivors among the others, and
    # collects their rows and hashed ids in `ids`.
    is_kept, buckets, ids = is_public & ~is_shared, 1 + int(is_shared.sum()) // _AT_ONCE, []
    for bucket in range(buckets):
        is_in_bucket = pl.coalesce("uri", "id").hash() % buckets == bucket
        shared = [part.filter(is_in_bucket).drop("text").collect() for part in _marked(parts, is_shared)]
        kept = _last_versions(pl.concat(shared), report, keep_repeats)
        is_kept.scatter(kept["row"], True)
        ids.append(kept.select("row", pl.col("id").hash()))
    # Of different posts that keep one id, all but the first are renamed by their URI, or file and line.
    clashing = pl.concat(ids).sort("row").filter(~pl.col("id").is_first_distinct())["row"]
    needs_new_id = (is_kept & False).scatter(clashing, True)
    report.shared_ids = 0 if keep_repeats else len(clashing)
    for part in _marked(parts, is_kept):
        posts = part.collect()
        rows = needs_new_id.gather(posts["row"]).arg_true()
        places = posts[rows].select("uri", "file", "line", "part").iter_rows()
        names = [uri or place(*at) for uri, *at in places]
        yield posts.with_columns(posts["id"].scatter(rows, names)) if names else posts


def _is_withdrawn(part: pl.LazyFrame, withdrawals: Withdrawals) -> pl.Series:
    """Mark the withdrawn posts of a part. It goes in slices, since the ids become Python strings."""
    posts = part.select(*IDENTIFIERS, "file").collect()
    is_withdrawn, step = pl.repeat(False, len(posts), eager=True), 2**16
    for start in range(0, len(posts), step):
        rows = withdrawals.covered(posts.slice(start, step).get_column)
        is_withdrawn.scatter([start + row for row in rows], True)
    return is_withdrawn


def _is_shared(parts: Parts, column: str) -> pl.Series:
    """Mark the posts that share their value in this column. Sorting needs less memory than a set."""
    hashed = pl.when(pl.col(column).is_not_null()).then(pl.col(column).hash())
    keys = pl.concat(part.select(hashed).collect().to_series() for part in parts())
    ordered = keys.drop_nulls().sort()
    # After sorting, a hash that equals the one before it is a shared one.
    return keys.is_in(ordered.filter(ordered == ordered.shift()).implode()).fill_null(False)


def _marked(parts: Parts, marks: pl.Series) -> Iterator[pl.LazyFrame]:
    """Yield the marked posts of each part, with their `row` in the whole corpus."""
    start = 0
    for part in parts():
        size = part.select(pl.len()).collect().item()
        yield part.with_row_index("row", start).filter(marks.slice(start, size))
        start += size


def _last_versions(posts: pl.DataFrame, report: Report, keep_repeats: bool) -> pl.DataFrame:
    """Keep the last version of each post, once.

    Rows are grouped by their *identity*: the URI, or else the id. Different texts under one identity count as
    versions of one post only if there is evidence for it, since a table's id may be that of a thread, or may
    have been rounded. Any one of these is evidence enough:

    - The identity is a URI with a scheme, such as `https://`.
    - The rows have at most one author, and the id is from a known platform and cannot have been rounded.
    - The rows have at most one author and differ in `version`, and the id is from a known platform or is long
      enough to be globally unique.
    """
    identity, row, on_a_platform = pl.col("identity"), pl.col("row"), pl.col("platform").is_not_null()
    is_global = on_a_platform | (identity.str.len_bytes() >= SHORTEST_GLOBAL_ID)
    has_versions = (pl.col("version").n_unique() > 1) & is_global
    # A platform's id is exact, unless it is a number in a table, which a spreadsheet may have rounded.
    is_exact = on_a_platform & ~(pl.col("in_table") & identity.str.contains(r"^\d+$"))
    has_one_author = pl.col("author").drop_nulls().n_unique() < 2
    is_one_post = identity.str.contains("://") | (has_one_author & (has_versions | is_exact))
    # The last version has the highest `version`, and among equals comes last in the input. Its exact repeats
    # are marked as last too.
    content = pl.struct("text_hash", "version")
    is_last = (content == content.sort_by("version", row).last()).over(identity)
    posts = posts.with_columns(identity=pl.coalesce("uri", "id"))
    posts = posts.with_columns(is_one_post=is_one_post.all().over(identity), is_last=is_last)
    latest = posts.filter(pl.col("is_last") | ~pl.col("is_one_post"))
    # A repeat has the same identity and text. Unless the rows are one post, it needs the same author too.
    author = pl.when(~pl.col("is_one_post")).then("author")
    is_first = pl.struct(identity, "text_hash", author).is_first_distinct()
    kept = latest if keep_repeats else latest.filter(is_first)
    report.earlier_versions += len(posts) - len(latest)
    report.repeats += len(latest) - len(kept)
    return kept
