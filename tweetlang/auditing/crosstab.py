"""Turn a cross-tabulation of posts into each column's share of each row, with confidence intervals.

Both main tables of an audit are made here. In one, the rows are groups of posts and the columns are
languages. In the other, the rows are the posts' language labels and the columns are "right" and "wrong".

An interval allows for two kinds of error:

- Measurement error is how far the model may be off about the audited posts themselves (the *dump*). It is
  bounded by a *judged* sample, whose true languages are known, if there is one.
- Sampling error is how far another dump from the same source may differ. For this, the dump is treated as a
  cluster sample, in which an author's posts form one cluster, and so do the copies of a text.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tweetlang.auditing import intervals
from tweetlang.auditing.intervals import TINY, Floats, JudgedSample, Share, binomial, with_margins

_POSTS = pl.col("posts")


def estimate(
    answers: pl.DataFrame,
    expected: pl.DataFrame,
    judged: pl.DataFrame,
    rows: Sequence[str],
    columns: Sequence[str],
    min_judged: int,
    overall: Floats | None = None,
    doubted: pl.DataFrame | None = None,
    judged_only: Sequence[str] = (),
) -> pl.DataFrame:
    """Return a long table of figures by `row` and `column`. It starts with the total, whose `row` is null.

    Parameters
    ----------
    answers
        The number of `posts` by `row`, by the `column` that the classifier answered, and by `stratum`, which
        holds texts that are copied about equally often.
    expected
        The expected number of `posts` by `row`, `column` and `cluster`: the sum of their probabilities. If
        it also has `author`, the result includes the shares when every author has equal weight.
    judged
        The judged sample, as `samples.matched` gives it. Each text also has its `row`, the `column` that the
        classifier answered, and the column that is `true`.
    rows, columns
        The values to report, in order.
    min_judged
        A row uses its own judged texts if it has this many, or if they contradict the model. Otherwise it
        takes the correction of the total.
    overall
        The expected posts of each column in the total, if that is not the sum of the rows.
    doubted
        Posts by `row` and `column` that may belong in no column at all. They widen the intervals downwards.
    judged_only
        Rows about which the model knows nothing, so that only their judged posts count.
    """
    # The arrays below have the shape row x column, and their row 0 is the total.
    grid = _Grid(rows, columns)
    answers, expected, judged = map(grid.numbered, (answers.drop_nulls("row"), expected, judged))
    # `sizes` (row x 1) has the number of posts in each row.
    sizes = np.bincount(answers["row"], answers["posts"], grid.shape[0]).astype(float)[:, None]
    sizes[0] = sizes.sum()
    # `counted` has the classifier's answers and `posts` the expected posts. `samples` maps each row that has
    # judged texts to their number and the shares that they give.
    counted, posts, samples = grid.sums(answers), grid.sums(expected), _sampled_rows(grid, answers, judged)
    # The model's probabilities mean nothing for these rows, so their judged posts take their place.
    for row in (1 + rows.index(each) for each in judged_only):
        posts[row] = samples[row][1].share * sizes[row]

    # Correct the total by the judged sample, and pass that correction on to the rows.
    # `model` has the uncorrected shares, and `margins` collects (below, above) pairs of further error.
    model = _normalised(np.vstack([posts[1:].sum(axis=0), posts[1:]]))
    total, margins = model[0] if overall is None else _normalised(overall), []
    if samples:
        measured = intervals.reconciled(total, samples[0][1])
        total, margins = measured.share, [measured.margins]
    if doubted is not None:
        margins.append((grid.sums(grid.numbered(doubted)) / sizes, np.zeros(1)))
    share = np.vstack([total, intervals.corrected_alike(model[1:], model[0], total)])

    # Measurement error. Without judged texts, the correction is assumed to be off by up to its own size.
    correction = np.abs(share - counted / sizes)
    dump, sampled = with_margins(share, (correction, correction), *margins), np.zeros(sizes.shape, int)
    for row, (texts, own) in samples.items():  # Row 0, the total, always uses its judged texts.
        if not row or texts >= min_judged or ((share[row] < own.low) | (share[row] > own.high)).any():
            dump.share[row], dump.low[row], dump.high[row] = intervals.reconciled(share[row], own)
            sampled[row] = texts

    # Sampling error is added to that, in quadrature.
    sampling_error = binomial(dump.share, _effective_sample_size(grid, expected)).margins
    figures = with_margins(dump.share, dump.margins, sampling_error)._asdict() | {
        "posts": np.rint(dump.share * sizes).astype(int),
        "counted": counted.astype(int),  # The classifier's uncorrected answers.
        "total": sizes.astype(int),
        "dump_low": dump.low,  # The interval for measurement error alone.
        "dump_high": dump.high,
        "sampled": sampled,  # The number of judged texts behind the interval.
    }
    if "author" in expected and expected["author"].count():
        figures |= _author_shares(grid, expected.drop_nulls("author"), model, dump)
    flat = {name: np.broadcast_to(each, grid.shape).ravel() for name, each in figures.items()}
    # Label the flattened arrays with every (row, column) pair, in row-major order.
    index = pl.DataFrame({"row": [None, *rows]})
    index = index.join(pl.DataFrame({"column": columns}), how="cross", maintain_order="left_right")
    return index.hstack(pl.DataFrame(flat, nan_to_null=True))


class _Grid:
    """Converts long tables into row x column arrays. Row 0 is reserved for the total."""

    def __init__(self, rows: Sequence[str], columns: Sequence[str]) -> None:
        self._rows, self._columns = pl.Enum(rows), pl.Enum(columns)
        self.shape = len(rows) + 1, len(columns)

    def numbered(self, table: pl.DataFrame) -> pl.DataFrame:
        """Replace names by indices. Rows that were not asked for are dropped, and such columns become -1."""

        def number(name: str, among: pl.Enum) -> pl.Expr:
            return pl.col(name).cast(among, strict=False).to_physical().cast(pl.Int64)

        columns = [number(each, self._columns).fill_null(-1) for each in ("column", "true") if each in table]
        row = number("row", self._rows) + 1
        return table.filter(row.is_not_null() | pl.col("row").is_null()).with_columns(row, *columns)

    def dense(self, table: pl.DataFrame, value: pl.Expr, rows: int) -> Floats:
        """Sum `value` over a numbered table, into an array with `rows` rows."""
        table = table.select("row", "column", value=value).filter(pl.col("column") >= 0)
        # A weighted `bincount` over the flat index of each (row, column) cell sums the values by cell.
        places = table["row"].cast(pl.Int64) * self.shape[1] + table["column"]
        return np.bincount(places, table["value"], rows * self.shape[1]).reshape(rows, -1).astype(float)

    def sums(self, table: pl.DataFrame, value: pl.Expr = _POSTS) -> Floats:
        """Sum `value` as `dense` does, and also over the whole table into row 0."""
        total, rows = (self.dense(each, value, self.shape[0]) for each in (table.with_columns(row=0), table))
        return total + rows


def _author_shares(grid: _Grid, table: pl.DataFrame, model: Floats, dump: Share) -> dict[str, np.ndarray]:
    """Return the shares when every author has equal weight.

    They get the same correction that turned the model's shares of posts (`model`) into those of `dump`.
    """
    # An author's weights add up to 1 within a row, so a row's sum over all columns counts its `authors`.
    weight = _POSTS / _POSTS.sum().over("row", "author")
    authors = grid.sums(table.with_columns(column=0), weight)[:, :1]
    share = intervals.corrected_alike(_normalised(grid.sums(table, weight)), model, dump.share)
    bounded = with_margins(share, dump.margins, binomial(share, authors).margins)._asdict()
    figures = {f"author_{name}": np.where(authors, each, np.nan) for name, each in bounded.items()}
    return figures | {"authors": authors.round().astype(int)}


def _sampled_rows(grid: _Grid, answers: pl.DataFrame, judged: pl.DataFrame) -> dict[int, tuple[int, Share]]:
    """For each row that has judged texts, return their number and the shares as corrected by them."""
    samples = {}
    for (row,), texts in pl.concat([judged.with_columns(row=pl.lit(0, pl.Int64)), judged]).group_by("row"):
        if row is not None:
            # Count this row's answers by stratum. The strata take the place of the grid's rows.
            strata = (answers.filter(row=row) if row else answers).with_columns(row="stratum")
            sizes = np.bincount(strata["row"], strata["posts"]).astype(float)
            # Build the fields of a `JudgedSample`: the answered and the true column as one-hot matrices (text
            # x column), and then four values for each text.
            one_hot = (texts[each].to_numpy()[:, None] == range(grid.shape[1]) for each in ("column", "true"))
            others = (texts[each].to_numpy() for each in ("stratum", "occurrences", "text_hash", "template"))
            counts, sample = grid.dense(strata, _POSTS, len(sizes)), JudgedSample(*one_hot, *others)
            samples[row] = texts["text_hash"].n_unique(), intervals.prediction_powered(counts, sizes, sample)
    return samples


def _effective_sample_size(grid: _Grid, expected: pl.DataFrame) -> Floats:
    """Return the posts behind each share (row x column), divided by the design effect of clustering.

    The design effect is estimated from the variance between clusters. A row that happens to lack a prolific
    author of some language would then look too certain. So the effect is at least Kish's approximation, from
    the row's cluster sizes and the intraclass correlation of the whole dump.
    """
    # For each cluster, y is its posts in a column and n is all its posts. Sum four terms over each row.
    y, n, sums = _POSTS, pl.col("n"), np.zeros((4, *grid.shape))
    for table in expected.with_columns(row=0), expected:
        table = summed(table.select("row", "column", "cluster", y)).with_columns(
            n=y.sum().over("row", "cluster")
        )
        sums += [grid.dense(table, term, grid.shape[0]) for term in (y, y * n, y / n, y * y)]
    sum_y, sum_yn, _, sum_yy = sums

    # A cluster's y add up to its n. So over a row's columns, y, y * n and y / n add up to the row's posts, to
    # the sum of its squared cluster sizes, and to its number of clusters.
    posts, sum_nn, clusters = np.maximum(sums[:3].sum(axis=2, keepdims=True), TINY)
    share, typical_size = sum_y / posts, sum_nn / posts

    # The variance per post, first as the clusters show it and then as it would be for independent posts.
    variance = (sum_yy - 2 * share * sum_yn + share**2 * sum_nn) / posts
    variance *= clusters / np.maximum(clusters - 1, 1)
    if_independent = share * (1 - share)

    # The whole dump's intraclass correlation, which is shrunk towards 1 while there are few clusters.
    excess = (variance[0] - if_independent[0]).sum() / max(typical_size.item(0) - 1, TINY)
    shrinkage = 1 / clusters.item(0)
    correlation = np.clip((excess + shrinkage) / (if_independent[0].sum() + shrinkage), 0, 1)
    effect = np.maximum(variance / np.maximum(if_independent, TINY), 1 + correlation * (typical_size - 1))
    return posts / np.maximum(effect, 1)


def summed(table: pl.DataFrame) -> pl.DataFrame:
    """Sum `posts` for each combination of the other columns."""
    return table.group_by(pl.exclude("posts"), maintain_order=True).agg(pl.sum("posts"))


def _normalised(posts: Floats) -> Floats:
    """Divide each row by its sum."""
    return posts / np.maximum(posts.sum(axis=-1, keepdims=True), TINY)
