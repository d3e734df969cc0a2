"""The statistics behind every reported figure. scipy.stats is slow to import, so it is imported on use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def six_number_summary(values: ArrayLike) -> dict[str, float]:
    """What R's summary() prints, which the 2011 post quotes."""
    sample = np.asarray(values, float)
    low, first, median, third, high = np.quantile(sample, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return {"min": low, "q1": first, "median": median, "mean": float(sample.mean()), "q3": third, "max": high}


def welch_p(first: ArrayLike, second: ArrayLike) -> float | None:
    """Welch's two-sided t-test. None if it says nothing: one value a side, or a difference but no spread."""
    from scipy.stats import ttest_ind_from_stats

    samples = [np.asarray(first, float), np.asarray(second, float)]
    if min(map(len, samples)) < 2:
        return None
    if not any(np.ptp(sample) for sample in samples):
        return 1.0 if samples[0][0] == samples[1][0] else None
    summaries = [figure for each in samples for figure in (each.mean(), each.std(ddof=1), len(each))]
    return float(ttest_ind_from_stats(*summaries, equal_var=False).pvalue)


def sign_p(wins: int, losses: int) -> float:
    """The exact two-sided test that a win is as likely as a loss."""
    from scipy.stats import binomtest

    return 1.0 if wins == losses else float(binomtest(wins, wins + losses).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, corrected for being several."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    from scipy.stats import binomtest

    low, high = binomtest(right, total).proportion_ci(method="wilson")
    return float(low), float(high)


def reliability(probability: ArrayLike, truth: ArrayLike, bins: int = 10) -> dict[str, NDArray[Any]]:
    """For each occupied bin: its posts, their mean probability, and the share of them that are true."""
    predicted = np.asarray(probability, float)
    bin_of = np.minimum((predicted * bins).astype(int), bins - 1)
    posts, stated, true = (
        np.bincount(bin_of, each, bins) for each in (None, predicted, np.asarray(truth, float))
    )
    used = posts > 0
    return {
        "posts": posts[used],
        "predicted": stated[used] / posts[used],
        "observed": true[used] / posts[used],
    }


def calibration_error(probability: ArrayLike, truth: ArrayLike) -> float:
    """Expected calibration error over ten equal bins."""
    bins = reliability(probability, truth)
    return float(np.average(np.abs(bins["predicted"] - bins["observed"]), weights=bins["posts"]))
