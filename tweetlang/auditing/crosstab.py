"""Posts in rows and columns, and the share of each row that each column has, with its interval.

The rows are groups and the columns languages, or the rows are labels and the columns right and wrong.
An interval allows for two things. *Measurement* is how far the model may be off about these very posts.
*Chance* is how far another dump of the same source may differ, and rests on `unit`s that are independent:
an author's posts are one unit, and so are the copies of a text.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.auditing import intervals
from tweetlang.auditing.intervals import TINY, Floats, Judged, Share, around, binomial

_POSTS = pl.col("posts")


class Sums:
    """The sum of `posts` for each value of the other columns, over all the tables that were added."""

    def __init__(self) -> None:
        self._tables: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        self._tables.append(_summed(table))
        if sum(map(len, self._tables)) > 2 * len(self._tables[0]):
            self._tables = [self.table()]

    def table(self) -> pl.DataFrame:
        return _summed(pl.concat(self._tables)) if len(self._tables) > 1 else self._tables[0]


@dataclass
class Estimates:
    """Arrays of row x column, or by row. Their first row is for all the others together."""

    posts: Floats
    counted: Floats  # by the classifier's plain answers
    source: Share  # allows for measurement and chance
    dump: Share  # for measurement alone
    sampled: NDArray[np.int64]  # the judged texts that a row's interval rests on
    authors: NDArray[np.int64]
    of_authors: Share  # where each author weighs the same


class Crosstab:
    def __init__(self) -> None:
        self._said, self._units, self._authors = Sums(), Sums(), Sums()

    def add(self, posts: pl.DataFrame, shared_out: pl.DataFrame, for_authors: pl.DataFrame) -> None:
        """`posts` has a `row`, `tier`, `unit` and `author`, and the `column` that the classifier says.

        The other two give fractions of each `post` to each `column`.
        """
        names = pl.col("row", "column").cast(pl.Categorical)
        self._said.add(posts.drop_nulls("row").select(names, "tier", posts=1.0))
        for sums, key, parts in (self._units, "unit", shared_out), (self._authors, "author", for_authors):
            cells = posts.select("row", key)[parts["post"]].hstack(parts.drop("post"))
            sums.add(cells.drop_nulls().with_columns(names))

    def estimate(
        self,
        rows: Sequence[str],
        columns: Sequence[str],
        judged: pl.DataFrame,
        fewest: int,
        overall: Floats | None = None,
        doubted: pl.DataFrame | None = None,
        blind: Sequence[str] = (),
    ) -> Estimates:
        """A row rests on its own `judged` texts if it has the `fewest`, or if they refute the model.

        `overall` is the model's estimate for all rows together, where that is not their sum. The `doubted`
        posts may belong in none of the columns, and of the `blind` rows only the judged posts can tell.
        """
        grid = _Grid(rows, columns)
        said, cells, judged = map(grid.numbered, (self._said.table(), self._units.table(), judged))
        sizes = np.bincount(said["row"], said["posts"], grid.shape[0]).astype(float)[:, None]
        sizes[0] = sizes.sum()
        counted, expected, samples = grid.sums(said), grid.sums(cells), _samples(grid, said, judged)
        for row in (1 + rows.index(each) for each in blind):
            expected[row] = samples[row][1].share * sizes[row]
        model = _normalised(np.vstack([expected[1:].sum(axis=0), expected[1:]]))
        whole, margins = model[0] if overall is None else _normalised(overall), []
        if samples:
            measured = intervals.reconciled(whole, samples[0][1])
            whole, margins = measured.share, [measured.margins]
        if doubted is not None:
            margins.append((grid.sums(grid.numbered(doubted)) / sizes, np.zeros(1)))
        share = intervals.moved(model, model[0], whole)
        correction = np.abs(share - counted / sizes)  # which may be off by its own size
        dump, sampled = around(share, (correction, correction), *margins), np.zeros(len(sizes), int)
        for row, (texts, own) in samples.items():
            if not row or texts >= fewest or ((share[row] < own.low) | (share[row] > own.high)).any():
                dump.share[row], dump.low[row], dump.high[row] = intervals.reconciled(share[row], own)
                sampled[row] = texts

        source = around(dump.share, dump.margins, binomial(dump.share, _effective_posts(grid, cells)).margins)
        authored, part = grid.numbered(self._authors.table()), _POSTS / _POSTS.sum().over("row", "author")
        count = grid.sums(authored.with_columns(column=0), part)[:, 0]
        of_authors = intervals.moved(_normalised(grid.sums(authored, part)), model, dump.share)
        with_bounds = around(of_authors, dump.margins, binomial(of_authors, count[:, None]).margins)
        return Estimates(sizes[:, 0], counted, source, dump, sampled, count.round().astype(int), with_bounds)


class _Grid:
    """Turns long tables into arrays of row x column. Row 0 is kept for the whole."""

    def __init__(self, rows: Sequence[str], columns: Sequence[str]) -> None:
        self._rows, self._columns = pl.Enum(rows), pl.Enum(columns)
        self.shape = len(rows) + 1, len(columns)

    def numbered(self, table: pl.DataFrame) -> pl.DataFrame:
        """Rows that are not asked for are left out, and columns that are not are -1."""

        def number(name: str, among: pl.Enum) -> pl.Expr:
            return pl.col(name).cast(pl.String).cast(among, strict=False).to_physical().cast(pl.Int64)

        columns = [number(each, self._columns).fill_null(-1) for each in ("column", "true") if each in table]
        row = number("row", self._rows) + 1
        return table.filter(row.is_not_null() | pl.col("row").is_null()).with_columns(row, *columns)

    def dense(self, table: pl.DataFrame, value: pl.Expr, rows: int) -> Floats:
        table = table.select("row", "column", value=value).filter(pl.col("column") >= 0)
        places = table["row"].cast(pl.Int64) * self.shape[1] + table["column"]
        return np.bincount(places, table["value"], rows * self.shape[1]).reshape(rows, -1).astype(float)

    def sums(self, table: pl.DataFrame, value: pl.Expr = _POSTS) -> Floats:
        return np.add(
            *(self.dense(each, value, self.shape[0]) for each in (table.with_columns(row=0), table))
        )


def _samples(grid: _Grid, said: pl.DataFrame, judged: pl.DataFrame) -> dict[int, tuple[int, Share]]:
    """For each row that has judged texts: how many, and what they alone make of the classifier's answers."""
    samples = {}
    for (row,), texts in pl.concat([judged.with_columns(row=pl.lit(0, pl.Int64)), judged]).group_by("row"):
        if row is not None:
            tiers = (said.filter(row=row) if row else said).with_columns(row="tier")
            sizes = np.bincount(tiers["row"], tiers["posts"]).astype(float)
            answers = (texts[each].to_numpy()[:, None] == range(grid.shape[1]) for each in ("column", "true"))
            sample = Judged(
                *answers, *(texts[each].to_numpy() for each in ("tier", "times", "lot", "template"))
            )
            powered = intervals.powered(grid.dense(tiers, _POSTS, len(sizes)), sizes, sample)
            samples[row] = texts["lot"].n_unique(), powered
    return samples


def _effective_posts(grid: _Grid, cells: pl.DataFrame) -> Floats:
    """How many independent posts each share is worth, by the spread between units.

    A row that happens to lack a prolific author of some language would look surer than it is. So no row is
    worth more than its units' sizes allow, if a unit's posts are as much alike as they are in the whole.
    """
    y, n, sums = _POSTS, pl.col("size"), np.zeros((4, *grid.shape))
    for table in cells.with_columns(row=0), cells:
        table = _summed(table).with_columns(size=y.sum().over("row", "unit"))
        sums += [grid.dense(table, value, grid.shape[0]) for value in (y, y * n, y / n, y * y)]
    posts, squared_sizes, units = np.maximum(sums[:3].sum(axis=2, keepdims=True), TINY)
    share, typical_size = sums[0] / posts, squared_sizes / posts
    spread = (sums[3] - 2 * share * sums[1] + share**2 * squared_sizes) / posts
    spread *= units / np.maximum(units - 1, 1)
    independent = share * (1 - share)
    # The correlation within units, which is taken to be 1 until a few units show otherwise.
    others, doubt = max(typical_size.item(0) - 1, TINY), 1 / units.item(0)
    alike = ((spread[0] - independent[0]).sum() / others + doubt) / (independent[0].sum() + doubt)
    design_effect = np.maximum(
        spread / np.maximum(independent, TINY), 1 + np.clip(alike, 0, 1) * (typical_size - 1)
    )
    return posts / np.maximum(design_effect, 1)


def _summed(table: pl.DataFrame) -> pl.DataFrame:
    return table.group_by(pl.exclude("posts"), maintain_order=True).agg(pl.sum("posts"))


def _normalised(posts: Floats) -> Floats:
    return posts / np.maximum(posts.sum(axis=-1, keepdims=True), TINY)
