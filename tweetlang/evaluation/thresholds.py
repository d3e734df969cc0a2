"""Precision and recall by threshold, from verdicts on the kept posts and on the random sample.

This is stratified sampling. Posts that the model keeps are judged far more often than those that it drops,
so each verdict is weighted by the inverse of its stratum's sampling rate. The intervals are for the finite
set of posts under review, and come from Monte Carlo draws of how many unjudged posts are in the target.
"""

from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
FEWEST = 30  # Judged posts that a recall, or advice, needs.

_DRAWS = 4000


class Estimate(msgspec.Struct):
    """A share and its 95% interval."""

    value: float | None  # None if too few posts are judged.
    low: float
    high: float

    def __str__(self) -> str:
        value = "?" if self.value is None else f"{self.value:.1%}"
        return f"{value} ({100 * self.low:.1f}–{100 * self.high:.1f})"


@dataclass
class Row:
    """What one threshold keeps, and how well."""

    threshold: float
    kept: int
    judged: int
    precision: Estimate | None  # None if nothing is kept.
    recall: Estimate
    f1: float

    @property
    def is_measured(self) -> bool:
        return self.precision is not None and None not in (self.precision.value, self.recall.value)


def by_threshold(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, *further: float) -> list[Row]:
    """Measure the usual thresholds, `drawn_at` and any further ones.

    `scores` has a value for every post. `judged` has the columns `score`, `key` and `is_target`, and is a
    uniform sample on each side of the score `drawn_at`.
    """
    judged = with_weights(scores, judged, drawn_at)
    return [_row(scores, judged, drawn_at, each) for each in sorted({*THRESHOLDS, drawn_at, *further})]


def with_weights(scores: pl.Series, judged: pl.DataFrame, drawn_at: float) -> pl.DataFrame:
    """Add the column `weight`: the number of posts that each judged post stands for."""
    is_kept, kept = pl.col("score") >= drawn_at, (scores >= drawn_at).sum()
    posts = pl.when(is_kept).then(kept).otherwise(len(scores) - kept)
    return judged.with_columns(weight=posts / pl.len().over(is_kept))


def measures_recall(scores: pl.Series, judged: pl.DataFrame, drawn_at: float) -> bool:
    """Tell whether enough posts are judged, on both sides of `drawn_at`, to estimate recall."""
    dropped, judged_dropped = int((scores < drawn_at).sum()), int((judged["score"] < drawn_at).sum())
    covers_kept = judged_dropped < len(judged) or dropped == len(scores)
    return covers_kept and judged_dropped >= min(FEWEST, dropped / 2)


def is_clear_gain(scores: pl.Series, judged: pl.DataFrame, old: Row, new: Row) -> bool:
    """Tell whether the new threshold gives a higher F1, with 95% confidence.

    Only the posts between the two matter. Keeping them raises F1 if their precision is over F1 / 2.
    """
    low, high = sorted([old.threshold, new.threshold])
    posts = int(scores.is_between(low, high, "left").sum())
    sample = judged.filter(pl.col("score").is_between(low, high, "left"))
    fewest, most = _in_target(posts, sample, np.random.default_rng(0))
    even = posts * old.f1 / 2
    return bool(np.mean(most < even if new.threshold > old.threshold else fewest > even) >= 0.95)


def _row(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, threshold: float) -> Row:
    """Measure one threshold. The scores fall into up to three bands, which are simulated separately."""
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
    recall = right / every if every and measures_recall(scores, judged, drawn_at) else None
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
    """Draw how many of the posts are in the target, given a sample of them. The shape is (2, draws).

    Quantiles of the first row are exact lower bounds for sampling without replacement, and those of the
    second are upper bounds. Copies count as one piece of evidence, by Kish's effective sample size.
    """
    seen = int(sample["is_target"].sum())
    evidence_per_post = len(sample) / max(float((sample["key"].unique_counts().cast(float) ** 2).sum()), 1)
    yes, no = seen * evidence_per_post, (len(sample) - seen) * evidence_per_post
    shares = [
        random.beta(yes, no + 1, _DRAWS) if yes else np.zeros(_DRAWS),
        random.beta(yes + 1, no, _DRAWS) if no else np.ones(_DRAWS),
    ]
    return seen + random.binomial(posts - len(sample), np.array(shares))


def _estimate(value: float | None, draws: NDArray[np.float64]) -> Estimate:
    bounds = [float(np.quantile(draws[0], 0.025)), float(np.quantile(draws[1], 0.975))]
    bounds += [] if value is None else [value]
    return Estimate(value, min(bounds), max(bounds))
