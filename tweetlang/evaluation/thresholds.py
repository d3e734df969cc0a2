"""Estimate a language filter's precision and recall at each threshold, from a labelled sample of posts.

The filter keeps the posts whose *score*, the classifier's probability of the target language, reaches a
threshold. Every post has a score, but a person has *judged* (given the true language of) only two random
samples: one of all the posts, and one of the posts that score at least `drawn_at`. This is stratified
sampling, with one stratum on each side of `drawn_at`. So in the point estimates, each judged post is weighted
by the inverse of its stratum's sampling rate.

The confidence intervals come from a Monte Carlo simulation of the number of *positives*, which are the posts
that really are in the target language. Only the unjudged posts are simulated, so an interval describes this
finite set of posts, and shrinks to a point once all are judged.

In every function, `scores` holds the scores of all the posts. `judged` has a row for each judged post, with
the columns `score`, `is_target` (whether it is a positive) and `key` (which is equal for duplicate texts).
"""

from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
MIN_JUDGED = 30  # How many judged posts are needed to estimate recall, or to advise a threshold.

_DRAWS = 4000  # The number of Monte Carlo draws.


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
    """Estimate precision and recall at `THRESHOLDS`, `drawn_at` and any `more`, in ascending order."""
    judged = with_weights(scores, judged, drawn_at)
    return [_measure(scores, judged, drawn_at, each) for each in sorted({*THRESHOLDS, drawn_at, *more})]


def with_weights(scores: pl.Series, judged: pl.DataFrame, drawn_at: float) -> pl.DataFrame:
    """Add the column `weight`: the number of posts that each judged post stands for."""
    is_kept, kept = pl.col("score") >= drawn_at, (scores >= drawn_at).sum()
    stratum_size = pl.when(is_kept).then(kept).otherwise(len(scores) - kept)
    return judged.with_columns(weight=stratum_size / pl.len().over(is_kept))


def measures_recall(scores: pl.Series, judged: pl.DataFrame, drawn_at: float) -> bool:
    """Tell whether enough posts are judged, on both sides of `drawn_at`, to estimate recall.

    Of the posts below `drawn_at`, `MIN_JUDGED` must be judged, or half of them if that is fewer.
    """
    dropped, judged_dropped = int((scores < drawn_at).sum()), int((judged["score"] < drawn_at).sum())
    # Some post that reaches `drawn_at` must be judged, unless no post reaches it.
    covers_kept = judged_dropped < len(judged) or dropped == len(scores)
    return covers_kept and judged_dropped >= min(MIN_JUDGED, dropped / 2)


def is_clear_gain(scores: pl.Series, judged: pl.DataFrame, old: AtThreshold, new: AtThreshold) -> bool:
    """Tell whether the new threshold gives a higher F1 than the old, with 95% confidence.

    Only the posts that score between the two thresholds matter. F1 = 2 TP / (kept + positives), where TP
    counts the positives that are kept. So keeping more posts raises F1 exactly if the share of positives
    among them is over F1 / 2, and dropping posts raises it if that share is under F1 / 2.
    """
    low, high = sorted([old.threshold, new.threshold])
    # These are draws of the lower and the upper bound on the number of positives between the thresholds.
    fewest, most = _draw_positives(scores, judged, low, high, np.random.default_rng(0))
    # With this many positives between the thresholds, F1 would not change.
    break_even = abs(new.kept - old.kept) * (old.f1 or 0) / 2
    return bool(np.mean(most < break_even if new.threshold > old.threshold else fewest > break_even) >= 0.95)


def _measure(scores: pl.Series, judged: pl.DataFrame, drawn_at: float, threshold: float) -> AtThreshold:
    """Estimate precision and recall at one threshold. `judged` must come from `with_weights`."""
    # The threshold and `drawn_at` cut the scores into up to three bands, which are simulated separately.
    # `found` counts the positives that are kept, and `missed` those that are dropped. Both have the shape
    # (2, draws), with the lower bound in row 0 and the upper bound in row 1.
    found, missed, random = np.zeros((2, _DRAWS)), np.zeros((2, _DRAWS)), np.random.default_rng(0)
    covers_kept = True  # Precision is unknown if a band of kept posts has no judged one.
    for low, high in pairwise([-np.inf, *sorted({drawn_at, threshold}), np.inf]):
        total = found if low >= threshold else missed
        total += _draw_positives(scores, judged, low, high, random)  # This adds in place.
        if low >= threshold and scores.is_between(low, high, "left").any():
            covers_kept &= judged["score"].is_between(low, high, "left").any()

    # The point estimates are ratios of weighted counts of the judged posts.
    above, kept = judged.filter(pl.col("score") >= threshold), int((scores >= threshold).sum())
    true_kept, true_all = (float(each.filter("is_target")["weight"].sum()) for each in (above, judged))
    precision = true_kept / float(above["weight"].sum()) if len(above) and covers_kept else None
    recall = true_kept / true_all if true_all and measures_recall(scores, judged, drawn_at) else None

    # Recall = found / (found + missed) is lowest with the fewest found and the most missed, so the two rows
    # of `missed` are swapped. In a draw without any positives, its bounds are 0 and 1.
    positives = found + missed[::-1]
    recalls = np.divide(found, positives, out=np.repeat([[0.0], [1.0]], _DRAWS, axis=1), where=positives > 0)
    precision_estimate = _estimate(precision, found / kept) if kept else None
    return AtThreshold(threshold, kept, precision_estimate, _estimate(recall, recalls))


def _draw_positives(
    scores: pl.Series, judged: pl.DataFrame, low: float, high: float, random: np.random.Generator
) -> NDArray[np.int64]:
    """Simulate how many of the posts that score from `low` up to `high` are in the target language.

    The result has the shape (2, draws). A low quantile of its first row is a lower confidence bound on that
    number, and a high quantile of its second row is an upper bound. Up to Monte Carlo error, these are the
    Clopper-Pearson bounds for sampling without replacement, which need no normal approximation.

    Duplicates are not independent, so the sample is discounted to Kish's effective sample size:
    (sum of c)^2 / (sum of c^2), where c is the number of judged posts with each key.
    """
    sample = judged.filter(pl.col("score").is_between(low, high, "left"))
    # The band has `posts` posts, and `seen` of its judged ones are positives.
    seen, posts = int(sample["is_target"].sum()), int(scores.is_between(low, high, "left").sum())
    # This is the effective sample size divided by the actual one, which is 1 without duplicates.
    discount = len(sample) / max(float((sample["key"].unique_counts().cast(float) ** 2).sum()), 1)
    yes, no = seen * discount, (len(sample) - seen) * discount
    # Draw the share of positives from the two beta distributions of the Clopper-Pearson interval, and then
    # their number among the unjudged posts from a binomial distribution.
    lower = random.beta(yes, no + 1, _DRAWS) if yes else np.zeros(_DRAWS)
    upper = random.beta(yes + 1, no, _DRAWS) if no else np.ones(_DRAWS)
    return seen + random.binomial(posts - len(sample), np.array([lower, upper]))


def _estimate(value: float | None, draws: NDArray[np.float64]) -> Estimate:
    """Take the bounds from draws of the shape (2, draws), and widen them if need be to include the value."""
    bounds = [float(np.quantile(draws[0], 0.025)), float(np.quantile(draws[1], 0.975))]
    bounds += [] if value is None else [value]
    return Estimate(value, min(bounds), max(bounds))
