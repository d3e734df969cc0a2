"""Posts in rows and columns, and the share of each row that each column has, with its interval.

The rows are groups and the columns languages, or the rows are labels and the columns right and wrong.
An interval allows for two things. *Measurement* is how far the model may be off about these very posts.
*Chance* is how far another dump of the same source may differ, and rests on `unit`s that are independent:
an author's posts are one unit, and so are the copies of a text.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tweetlang.auditing import intervals
from tweetlang.auditing.intervals import TINY, Floats, Judged, Share, around, binomial

_POSTS = pl.col("posts")


def estimate(
    said: pl.DataFrame,
    cells: pl.DataFrame,
    judged: pl.DataFrame,
    rows: Sequence[str],
    columns: Sequence[str],
    fewest: int,
    overall: Floats | None = None,
    doubted: pl.DataFrame | None = None,
    blind: Sequence[str] = (),
    authored: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The figures of each `row` and `column`. They start with a null row, for all the others together.

    `said` has the posts by `row`, `tier` and the `column` that the classifier says. `cells` has them as
    they are shared out, by `row`, `column` and `unit`, and `authored` has `author` for `unit`. A row
    rests on its own `judged` texts if it has the `fewest`, or if they refute the model.

    `overall` is the model's estimate for all rows together, where that is not their sum. The `doubted`
    posts may belong in none of the columns, and of the `blind` rows only the judged posts can tell.
    """
    grid = _Grid(rows, columns)
    said, cells, judged = map(grid.numbered, (said.drop_nulls("row"), cells, judged))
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
    share = np.vstack([whole, intervals.moved(model[1:], model[0], whole)])
    correction = np.abs(share - counted / sizes)  # which may be off by its own size
    dump, sampled = around(share, (correction, correction), *margins), np.zeros(sizes.shape, int)
    for row, (texts, own) in samples.items():
        if not row or texts >= fewest or ((share[row] < own.low) | (share[row] > own.high)).any():
            dump.share[row], dump.low[row], dump.high[row] = intervals.reconciled(share[row], own)
            sampled[row] = texts

    source = around(dump.share, dump.margins, binomial(dump.share, _effective_posts(grid, cells)).margins)
    figures: dict[str, Any] = source._asdict() | {
        "posts": np.rint(dump.share * sizes).astype(int),
        "counted": counted.astype(int),  # by the classifier's plain answers
        "total": sizes.astype(int),
        "dump_low": dump.low,  # for measurement alone
        "dump_high": dump.high,
        "sampled": sampled,  # the judged texts that the interval rests on
    }
    if authored is not None and len(authored):
        figures |= _of_authors(grid, grid.numbered(authored), model, dump)
    flat = {name: np.broadcast_to(each, grid.shape).ravel() for name, each in figures.items()}
    places = pl.DataFrame({"row": [None, *rows]})
    places = places.join(pl.DataFrame({"column": columns}), how="cross", maintain_order="left_right")
    return places.hstack(pl.DataFrame(flat, nan_to_null=True))


def _of_authors(grid: _Grid, cells: pl.DataFrame, model: Floats, dump: Share) -> dict[str, Any]:
    """The shares where each author weighs the same, under the correction that took `model` to `dump`."""
    part = _POSTS / _POSTS.sum().over("row", "author")
    count = grid.sums(cells.with_columns(column=0), part)[:, :1]
    share = intervals.moved(_normalised(grid.sums(cells, part)), model, dump.share)
    bounded = around(share, dump.margins, binomial(share, count).margins)._asdict()
    figures = {f"author_{name}": np.where(count, each, np.nan) for name, each in bounded.items()}
    return figures | {"authors": count.round().astype(int)}


class _Grid:
    """Turns long tables into arrays of row x column. Row 0 is kept for the whole."""

    def __init__(self, rows: Sequence[str], columns: Sequence[str]) -> None:
        self._rows, self._columns = pl.Enum(rows), pl.Enum(columns)
        self.shape = len(rows) + 1, len(columns)

    def numbered(self, table: pl.DataFrame) -> pl.DataFrame:
        """Rows that are not asked for are left out, and columns that are not are -1."""

        def number(name: str, among: pl.Enum) -> pl.Expr:
            return pl.col(name).cast(among, strict=False).to_physical().cast(pl.Int64)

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
        table = summed(table).with_columns(size=y.sum().over("row", "unit"))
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


def summed(table: pl.DataFrame) -> pl.DataFrame:
    """The sum of `posts` for each value of the other columns."""
    return table.group_by(pl.exclude("posts"), maintain_order=True).agg(pl.sum("posts"))


def _normalised(posts: Floats) -> Floats:
    return posts / np.maximum(posts.sum(axis=-1, keepdims=True), TINY)
