"""Estimate a filter's precision and recall at each threshold, from a reviewer's answers on some posts.

A filter keeps the posts whose *score*, the probability of the target language, reaches a threshold. The
reviewer has *judged* (labelled) two random samples: one of all the posts, and one of the posts that score at
least `drawn_at`. This is stratified sampling with two strata, so each judged post is weighted by the inverse
of its stratum's sampling rate.

The intervals are about the finite set of posts under review, and shrink to a point once all are judged. They
come from Monte Carlo draws of how many of the unjudged posts are in the target language.

In every function, `scores` has a value for each post under review. `judged` has a row for each judged post,
with its `score`, whether it `is_target`, and a `key` that duplicates of a text share.
"""

from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
MIN_JUDGED = 30  # How many judged posts are needed to estimate recall, or to advise a threshold.

_DRAWS = 4000


class Estimate(msgspec.Struct):
    """A share and its 95% confidence interval."""

    value: float | None  # None if too few posts are judged.
    low: float
    high: float

    def __str__(self) -> str:
        value = "?" if self.value is None else f"{self.value:.1%}"
        return f"{value} ({100 * self.low:.1f}–{100 * self.high:.1f})"


class AtThreshold(msgspec.Struct):
    """How many posts a threshold keeps, and the precision and recall at it."""

    threshold: float
    kept: int
    precision: Estimate | None  # None if nothing is kept.
    recall: Estimate | None

    @property
    def f1(self) -> float | None:
        """The harmonic mean of precision and recall, or None if either is unknown."""
        precision, recall = (each.value if each else None for each in (self.precision, self.recall))
        if precision is None or recall is None:
            return None
        return 2 * precision * recall / (precision + recall or 1)


def by_threshold(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, *more: float) -> list[AtThreshold]:
    """Measure the usual `THRESHOLDS`, `drawn_at` and any `more`, in ascending order."""
    judged = with_weights(scores, judged, drawn_at)
    return [_measure(scores, judged, drawn_at, each) for each in sorted({*THRESHOLDS, drawn_at, *more})]


def with_weights(scores: pl.Series, judged: pl.DataFrame, drawn_at: float) -> pl.DataFrame:
    """Add the column `weight`: the number of posts that each judged post stands for."""
    is_kept, kept = pl.col("score") >= drawn_at, (scores >= drawn_at).sum()
    posts = pl.when(is_kept).then(kept).otherwise(len(scores) - kept)
    return judged.with_columns(weight=posts / pl.len().over(is_kept))


def measures_recall(scores: pl.Series, judged: pl.DataFrame, drawn_at: float) -> bool:
    """Tell whether enough posts are judged, on both sides of `drawn_at`, to estimate recall."""
    dropped, judged_dropped = int((scores < drawn_at).sum()), int((judged["score"] < drawn_at).sum())
    # Some post that reaches `drawn_at` must be judged, unless no post reaches it.
    covers_kept = judged_dropped < len(judged) or dropped == len(scores)
    return covers_kept and judged_dropped >= min(MIN_JUDGED, dropped / 2)


def is_clear_gain(scores: pl.Series, judged: pl.DataFrame, old: AtThreshold, new: AtThreshold) -> bool:
    """Tell whether the new threshold gives a higher F1 than the old, with 95% confidence.

    Only the posts that score between the two matter. Keeping them raises F1 if their precision is over half
    of the present F1.
    """
    low, high = sorted([old.threshold, new.threshold])
    # These are draws of the lower and the upper bound on the target's posts between the thresholds.
    fewest, most = _draw_targets(scores, judged, low, high, np.random.default_rng(0))
    break_even = abs(new.kept - old.kept) * (old.f1 or 0) / 2
    return bool(np.mean(most < break_even if new.threshold > old.threshold else fewest > break_even) >= 0.95)


def _measure(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, threshold: float) -> AtThreshold:
    """Measure one threshold. `judged` must have its weights."""
    # The threshold and `drawn_at` cut the scores into up to three bands, which are simulated separately.
    # `found` and `missed` count the target's posts that are kept and dropped, in the shape (2, draws).
    random, (found, missed) = np.random.default_rng(0), np.zeros((2, 2, _DRAWS))
    covers_kept = True  # Precision is unknown if a band of kept posts has no judged one.
    for low, high in pairwise([-np.inf, *sorted({drawn_at, threshold}), np.inf]):
        (found if low >= threshold else missed)[:] += _draw_targets(scores, judged, low, high, random)
        if low >= threshold and scores.is_between(low, high, "left").any():
            covers_kept &= judged["score"].is_between(low, high, "left").any()

    above, kept = judged.filter(pl.col("score") >= threshold), int((scores >= threshold).sum())
    true_kept, true_all = (float(each.filter("is_target")["weight"].sum()) for each in (above, judged))
    precision = true_kept / float(above["weight"].sum()) if len(above) and covers_kept else None
    recall = true_kept / true_all if true_all and measures_recall(scores, judged, drawn_at) else None

    # Recall is lowest with the fewest found and the most missed. With neither, it may be anything in 0 to 1.
    total = found + missed[::-1]
    recalls = np.divide(found, total, out=np.repeat([[0.0], [1.0]], _DRAWS, axis=1), where=total > 0)
    precision_estimate = _estimate(precision, found / kept) if kept else None
    return AtThreshold(threshold, kept, precision_estimate, _estimate(recall, recalls))


def _draw_targets(
    scores: pl.Series, judged: pl.DataFrame, low: float, high: float, random: np.random.Generator
) -> NDArray[np.int64]:
    """Simulate how many of the posts that score from `low` up to `high` are in the target language.

    The result has the shape (2, draws). Quantiles of its first row are exact lower confidence bounds for
    sampling without replacement, and those of the second are upper bounds. Duplicates count as one
    observation, by Kish's effective sample size.
    """
    sample = judged.filter(pl.col("score").is_between(low, high, "left"))
    seen, posts = int(sample["is_target"].sum()), int(scores.is_between(low, high, "left").sum())
    # `weight` is the effective sample size divided by the actual one, and is 1 without duplicates.
    weight = len(sample) / max(float((sample["key"].unique_counts().cast(float) ** 2).sum()), 1)
    yes, no = seen * weight, (len(sample) - seen) * weight
    # Draw the target's rate from the two beta distributions of the Clopper-Pearson interval, and then its
    # number among the unjudged posts from a binomial distribution.
    lower = random.beta(yes, no + 1, _DRAWS) if yes else np.zeros(_DRAWS)
    upper = random.beta(yes + 1, no, _DRAWS) if no else np.ones(_DRAWS)
    return seen + random.binomial(posts - len(sample), np.array([lower, upper]))


def _estimate(value: float | None, draws: NDArray[np.float64]) -> Estimate:
    """Take the bounds from draws of the shape (2, draws), and widen them if need be to include the value."""
    bounds = [float(np.quantile(draws[0], 0.025)), float(np.quantile(draws[1], 0.975))]
    bounds += [] if value is None else [value]
    return Estimate(value, min(bounds), max(bounds))
