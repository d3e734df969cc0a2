"""Turn a cross-tabulation of posts into each column's share of each row, with confidence intervals.

An audit reports two such tables about a collection of posts (the *dump*), and `estimate` computes both:

- The language shares. A row is a group of posts, such as those of one month, and a column is a language.
- The label errors. A row holds the posts that came with one language label, and the columns are "wrong" and
  "right".

An interval allows for two kinds of error:

- Measurement error is how far the classifier may be wrong about the dump itself. It is measured on a *judged
  sample*, if there is one: a random sample of the posts whose true languages are known.
- Sampling error is how far another dump from the same source may differ. For this, the dump is treated as a
  cluster sample, in which an author's posts form one *cluster*, and so do the copies of a text.

The input and output are polars frames in long form. Here "row" and "column" always refer to the
cross-tabulation, while a frame is said to have *lines* and *fields*. Its fields `row` and `column` name a
cell. The arithmetic is done on arrays of the shape (1 + rows, columns), in which row 0 is the total over the
whole dump. A *margin* is the distance from an estimate to one bound of its interval.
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
    """Estimate each column's share of each row, and of the total.

    Parameters
    ----------
    answers
        The classifier's hard decisions: the number of `posts` for each `row`, `column` and `stratum`. A
        stratum holds texts that occur about equally often.
    expected
        Its soft decisions: for each `row`, `column` and `cluster`, `posts` is the sum of the posts'
        probabilities of being in that column. It may also have the field `author`.
    judged
        The judged sample, from `samples.matched`, which may be empty. Each text also needs its `row`, the
        `column` that the classifier chose, and the `true` column.
    rows, columns
        The names to report, in order.
    min_judged
        A row is corrected by its own judged texts if it has this many, or if they contradict the model.
        Otherwise it gets the same correction as the total.
    overall
        The expected number of posts in each column over the whole dump. By default it is `expected` summed
        over the rows.
    doubted
        The number of `posts` by `row` and `column` that may not belong in their column, because they are
        labelled with a language that the model lacks. They lower the intervals' lower bounds.
    judged_only
        Rows about which the model knows nothing, so that they are estimated from their judged posts alone.

    Returns
    -------
    polars.DataFrame
        A line for each `row` and `column`, starting with the total, whose `row` is null. It has the `share`,
        its bounds `low` and `high`, the fields that step 5 below lists and, if authors are known, those of
        `_author_shares`.
    """
    # 1. Convert the frames to arrays. `sizes` (1 + rows, 1) has the number of posts in each row.
    grid = _Grid(rows, columns)
    answers, expected, judged = map(grid.numbered, (answers.drop_nulls("row"), expected, judged))
    sizes = np.bincount(answers["row"], answers["posts"], grid.shape[0]).astype(float)[:, None]
    sizes[0] = sizes.sum()
    hard_counts, soft_counts = grid.sums(answers), grid.sums(expected)
    from_sample, sample_sizes = _estimates_from_sample(grid, answers, judged)
    for row in (1 + rows.index(each) for each in judged_only):
        soft_counts[row] = from_sample[row].share * sizes[row]

    # 2. `modelled` has the shares by the soft counts alone. Correct the total's shares by the judged sample,
    # and pass that correction on to the other rows.
    # `margins` collects a (below, above) pair for each source of error that every row is subject to.
    modelled = _normalised(np.vstack([soft_counts[1:].sum(axis=0), soft_counts[1:]]))
    total, margins = modelled[0] if overall is None else _normalised(overall), []
    if from_sample:
        measured = intervals.reconciled(total, from_sample[0])
        total, margins = measured.share, [measured.margins]
    if doubted is not None:
        margins.append((grid.sums(grid.numbered(doubted)) / sizes, np.zeros(1)))
    share = np.vstack([total, intervals.transfer_correction(modelled[1:], modelled[0], total)])

    # 3. Measurement error gives `in_dump`, the interval for the dump itself. `correction` is how far the
    # estimate has moved from the hard counts. As a heuristic, the estimate is assumed to be wrong by up to
    # that much. A row that is corrected by its own judged texts (see `min_judged`) gets their interval.
    correction = np.abs(share - hard_counts / sizes)
    in_dump, sampled = with_margins(share, (correction, correction), *margins), np.zeros(sizes.shape, int)
    for row, own in from_sample.items():
        contradicts_model = ((share[row] < own.low) | (share[row] > own.high)).any()
        if row == 0 or sample_sizes[row] >= min_judged or contradicts_model:
            in_dump.share[row], in_dump.low[row], in_dump.high[row] = intervals.reconciled(share[row], own)
            sampled[row] = sample_sizes[row]

    # 4. Sampling error is binomial, with the number of posts reduced to allow for the clusters.
    sampling_error = binomial(in_dump.share, _effective_sample_size(grid, expected)).margins

    # 5. Collect the arrays, and flatten them into a frame with a line for each (row, column) pair.
    figures = with_margins(in_dump.share, in_dump.margins, sampling_error)._asdict() | {
        "posts": np.rint(in_dump.share * sizes).astype(int),  # The share as a number of posts.
        "counted": hard_counts.astype(int),  # The classifier's uncorrected count.
        "total": sizes.astype(int),  # All the posts of the row.
        "dump_low": in_dump.low,  # These two bounds allow for measurement error alone.
        "dump_high": in_dump.high,
        "sampled": sampled,  # The number of the row's own judged texts, or 0 if they were not used.
    }
    if "author" in expected and expected["author"].count():
        figures |= _author_shares(grid, expected.drop_nulls("author"), modelled, in_dump)
    flat = {name: np.broadcast_to(each, grid.shape).ravel() for name, each in figures.items()}
    index = pl.DataFrame({"row": [None, *rows]})
    index = index.join(pl.DataFrame({"column": columns}), how="cross", maintain_order="left_right")
    return index.hstack(pl.DataFrame(flat, nan_to_null=True))


class _Grid:
    """Converts frames in long form into (1 + rows, columns) arrays. Row 0 is reserved for the total."""

    def __init__(self, rows: Sequence[str], columns: Sequence[str]) -> None:
        self._rows, self._columns = pl.Enum(rows), pl.Enum(columns)
        self.shape = len(rows) + 1, len(columns)

    def numbered(self, table: pl.DataFrame) -> pl.DataFrame:
        """Replace the names in the fields `row`, `column` and `true` by their indices in the array.

        A line with an unknown row name is dropped, but a null row stays null. An unknown column becomes -1.
        """

        def number(name: str, among: pl.Enum) -> pl.Expr:
            return pl.col(name).cast(among, strict=False).to_physical().cast(pl.Int64)

        columns = [number(each, self._columns).fill_null(-1) for each in ("column", "true") if each in table]
        row = number("row", self._rows) + 1
        return table.filter(row.is_not_null() | pl.col("row").is_null()).with_columns(row, *columns)

    def dense(self, table: pl.DataFrame, value: pl.Expr, rows: int) -> Floats:
        """Sum `value` by cell over a table from `numbered`, into an array with `rows` rows."""
        table = table.select("row", "column", value=value).filter(pl.col("column") >= 0)
        # A weighted `bincount` over the flat index of each (row, column) cell sums the values by cell.
        places = table["row"].cast(pl.Int64) * self.shape[1] + table["column"]
        return np.bincount(places, table["value"], rows * self.shape[1]).reshape(rows, -1).astype(float)

    def sums(self, table: pl.DataFrame, value: pl.Expr = _POSTS) -> Floats:
        """Sum `value` as `dense` does, and also over the whole table into row 0."""
        total = self.dense(table.with_columns(row=0), value, self.shape[0])
        return total + self.dense(table, value, self.shape[0])


def _author_shares(grid: _Grid, table: pl.DataFrame, modelled: Floats, in_dump: Share) -> dict[str, Floats]:
    """Return `author_share`, `author_low`, `author_high` and the number of `authors`.

    These shares give every author equal weight. They get the same correction that turned the model's shares
    of posts (`modelled`) into the final ones (`in_dump`).
    """
    # An author's weights add up to 1 within a row. So putting all the weights into column 0 and summing them
    # gives each row's number of `authors`.
    weight = _POSTS / _POSTS.sum().over("row", "author")
    authors = grid.sums(table.with_columns(column=0), weight)[:, :1]
    share = intervals.transfer_correction(_normalised(grid.sums(table, weight)), modelled, in_dump.share)
    bounded = with_margins(share, in_dump.margins, binomial(share, authors).margins)._asdict()
    figures = {f"author_{name}": np.where(authors, each, np.nan) for name, each in bounded.items()}
    return figures | {"authors": authors.round().astype(int)}


def _estimates_from_sample(grid: _Grid, answers: pl.DataFrame, judged: pl.DataFrame) -> tuple[dict, dict]:
    """Estimate the shares by prediction-powered inference, in the total and in each row with judged texts.

    Return two dicts by row index: the estimates as a `Share`, and the number of distinct judged texts.
    """
    shares, sample_sizes = {}, {}
    # Every judged text is listed twice: under row 0, the total, and under its own row.
    for (row,), texts in pl.concat([judged.with_columns(row=pl.lit(0, pl.Int64)), judged]).group_by("row"):
        if row is not None:
            # Count this row's answers in a (strata, columns) array, by treating each stratum as a row.
            strata = (answers.filter(row=row) if row else answers).with_columns(row="stratum")
            sizes = np.bincount(strata["row"], strata["posts"]).astype(float)
            # A `JudgedSample` takes the predicted and the true column as one-hot (texts, columns) matrices,
            # and then four arrays with a value for each text.
            one_hot = (texts[each].to_numpy()[:, None] == range(grid.shape[1]) for each in ("column", "true"))
            others = (texts[each].to_numpy() for each in ("stratum", "occurrences", "text_hash", "template"))
            counts, sample = grid.dense(strata, _POSTS, len(sizes)), JudgedSample(*one_hot, *others)
            shares[row] = intervals.prediction_powered(counts, sizes, sample)
            sample_sizes[row] = texts["text_hash"].n_unique()
    return shares, sample_sizes


def _effective_sample_size(grid: _Grid, expected: pl.DataFrame) -> Floats:
    """Return, for each cell, its row's number of posts divided by the design effect of clustering.

    The design effect is the factor by which clustering raises the variance of a share. Take a row with N
    posts in k clusters. A cluster has n posts, of which y are in the column, and p = sum(y) / N is the share.
    The effect is the largest of 1 and these two:

    - The observed one: k / (k - 1) * sum((y - p * n)**2) / N, divided by the binomial variance p * (1 - p).
    - Kish's approximation: 1 + rho * (m - 1). Here m = sum(n**2) / N is the size of the average post's
      cluster, and rho is the intraclass correlation of the whole dump. Without this floor, a row that happens
      to lack a prolific author of some language would look too certain.
    """
    # Sum four terms over the clusters of each cell, first for the total and then for the other rows.
    y, n, sums = _POSTS, pl.col("n"), np.zeros((4, *grid.shape))
    for table in expected.with_columns(row=0), expected:
        by_cluster = summed(table.select("row", "column", "cluster", y))
        by_cluster = by_cluster.with_columns(n=y.sum().over("row", "cluster"))
        sums += [grid.dense(by_cluster, term, grid.shape[0]) for term in (y, y * n, y / n, y * y)]
    sum_y, sum_yn, _, sum_yy = sums

    # A cluster's y add up to its n. Summing y, y * n and y / n over the columns gives N, sum(n**2) and k.
    posts, sum_nn, clusters = np.maximum(sums[:3].sum(axis=2, keepdims=True), TINY)
    share, typical_size = sum_y / posts, sum_nn / posts

    # The variance per post, first as the clusters show it and then as it would be for independent posts.
    variance = (sum_yy - 2 * share * sum_yn + share**2 * sum_nn) / posts
    variance *= clusters / np.maximum(clusters - 1, 1)
    if_independent = share * (1 - share)

    # Estimate rho by solving Kish's formula for the total, pooled over the columns. It is shrunk towards 1,
    # the cautious value, while there are few clusters.
    excess = (variance[0] - if_independent[0]).sum() / max(typical_size.item(0) - 1, TINY)
    shrinkage = 1 / clusters.item(0)
    correlation = np.clip((excess + shrinkage) / (if_independent[0].sum() + shrinkage), 0, 1)
    effect = np.maximum(variance / np.maximum(if_independent, TINY), 1 + correlation * (typical_size - 1))
    return posts / np.maximum(effect, 1)


def summed(table: pl.DataFrame) -> pl.DataFrame:
    """Sum the field `posts` for each combination of the frame's other fields."""
    return table.group_by(pl.exclude("posts"), maintain_order=True).agg(pl.sum("posts"))


def _normalised(posts: Floats) -> Floats:
    """Divide each row by its sum."""
    return posts / np.maximum(posts.sum(axis=-1, keepdims=True), TINY)
