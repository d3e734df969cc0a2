"""Precision and recall by threshold, from verdicts on the kept posts and on the random sample.

Kept posts are judged far more often than dropped ones, so each judged post stands for as many posts as its
side of the threshold has for each one judged.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
FEWEST = 30  # judged posts, for a recall or for advice

_DRAWS = 4000


class Estimate(msgspec.Struct):
    value: float | None  # none: too few of the posts that it rests on are judged
    low: float
    high: float

    def __str__(self) -> str:
        value = "?" if self.value is None else f"{self.value:.1%}"
        return f"{value} ({100 * self.low:.1f}–{100 * self.high:.1f})"


@dataclass
class Row:
    threshold: float
    kept: int
    judged: int
    precision: Estimate | None  # none: nothing is kept
    recall: Estimate
    f1: float  # among the posts that the judged ones stand for

    @property
    def is_measured(self) -> bool:
        return self.precision is not None and None not in (self.precision.value, self.recall.value)


def by_threshold(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, *further: float) -> list[Row]:
    """`judged` has `score`, `key` and `is_target`, and is a uniform sample on each side of `drawn_at`."""
    sides = {side: int(((scores >= drawn_at) == side).sum()) for side in (True, False)}
    side = pl.col("score") >= drawn_at
    judged = judged.with_columns(
        weight=side.replace_strict(sides, return_dtype=pl.Float64) / pl.len().over(side)
    )
    return [_row(scores, judged, drawn_at, each) for each in sorted({*THRESHOLDS, drawn_at, *further})]


def is_clear_gain(scores: pl.Series, judged: pl.DataFrame, old: Row, new: Row) -> bool:
    """Whether the new threshold gives a higher F1, with 95% confidence.

    Only the posts between the two matter. Keeping them pays if their precision is over half the F1.
    """
    low, high = sorted([old.threshold, new.threshold])
    posts = int(scores.is_between(low, high, "left").sum())
    sample = judged.filter(pl.col("score").is_between(low, high, "left"))
    fewest, most = _in_target(posts, sample, np.random.default_rng(0))
    even = posts * old.f1 / 2
    return bool(np.mean(most < even if new.threshold > old.threshold else fewest > even) >= 0.95)


def _row(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, threshold: float) -> Row:
    random = np.random.default_rng(0)
    found, missed = np.zeros((2, 2, _DRAWS))
    unjudged_from = []
    for low, high in pairwise([-np.inf, *sorted({drawn_at, threshold}), np.inf]):
        posts = int(scores.is_between(low, high, "left").sum())
        sample = judged.filter(pl.col("score").is_between(low, high, "left"))
        (found if low >= threshold else missed)[:] += _in_target(posts, sample, random)
        if posts and sample.is_empty():
            unjudged_from.append(low)

    above, kept = judged.filter(pl.col("score") >= threshold), int((scores >= threshold).sum())
    right, taken = float(above.filter("is_target")["weight"].sum()), float(above["weight"].sum())
    every = float(judged.filter("is_target")["weight"].sum())
    precision = right / taken if taken and all(low < threshold for low in unjudged_from) else None
    dropped, judged_dropped = int((scores < drawn_at).sum()), int((judged["score"] < drawn_at).sum())
    both_sides = judged_dropped >= min(FEWEST, dropped / 2) and (
        judged_dropped < len(judged) or dropped == len(scores)
    )
    recall = right / every if every and both_sides else None
    whole = found + missed[::-1]
    recalls = np.divide(found, whole, out=np.repeat([[0.0], [1.0]], _DRAWS, axis=1), where=whole > 0)
    return Row(
        threshold,
        kept,
        len(above),
        _estimate(precision, found / kept) if kept else None,
        _estimate(recall, recalls),
        2 * right / (taken + every) if right else 0.0,
    )


def _in_target(posts: int, sample: pl.DataFrame, random: np.random.Generator) -> NDArray[np.int64]:
    """Draws of how many of the posts are in the target: a row for the lower bound, and one for the upper.

    Their quantiles are the exact bounds of sampling without replacement. Copies count as one piece of
    evidence, by Kish's effective sample size.
    """
    seen = int(sample["is_target"].sum())
    worth = len(sample) / max(float((sample["key"].unique_counts().cast(float) ** 2).sum()), 1)
    yes, no = seen * worth, (len(sample) - seen) * worth
    shares = [
        random.beta(yes, no + 1, _DRAWS) if yes else np.zeros(_DRAWS),
        random.beta(yes + 1, no, _DRAWS) if no else np.ones(_DRAWS),
    ]
    return seen + random.binomial(posts - len(sample), np.array(shares))


def _estimate(value: float | None, draws: NDArray[np.float64]) -> Estimate:
    bounds = [float(np.quantile(draws[0], 0.025)), float(np.quantile(draws[1], 0.975))]
    bounds += [] if value is None else [value]
    return Estimate(value, min(bounds), max(bounds))
