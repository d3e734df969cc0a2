"""Confidence intervals, significance tests and calibration measures for classifiers.

The tests are written with scipy.special, because scipy.stats is slow to import.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtri, stdtr

Z_95 = float(ndtri(0.975))  # A 95% interval reaches this many standard errors to each side.


def six_number_summary(values: ArrayLike) -> dict[str, float]:
    """Return the minimum, quartiles, mean and maximum, as R's `summary()` does."""
    sample = np.asarray(values, float)
    low, first, median, third, high = np.quantile(sample, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return {"min": low, "q1": first, "median": median, "mean": float(sample.mean()), "q3": third, "max": high}


def welch_p(first: ArrayLike, second: ArrayLike) -> float | None:
    """Return the p-value of Welch's two-sided t-test for the means of two samples.

    The result is None where the test is undefined: a sample has fewer than two values, or the samples are two
    different constants.
    """
    samples = [np.asarray(first, float), np.asarray(second, float)]
    if (sizes := np.array([len(each) for each in samples])).min() < 2:
        return None
    if not any(np.ptp(sample) for sample in samples):
        return 1.0 if samples[0][0] == samples[1][0] else None
    variances = [each.var(ddof=1) for each in samples] / sizes  # These are the variances of the two means.
    # The degrees of freedom are Welch-Satterthwaite's, and `stdtr` is the CDF of Student's t.
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(2 * stdtr(freedom, -abs(samples[0].mean() - samples[1].mean()) / np.sqrt(variances.sum())))


def sign_p(wins: int, losses: int) -> float:
    """Return the p-value of the exact two-sided sign test. `bdtr` is the binomial CDF."""
    return 1.0 if wins == losses else min(1.0, float(2 * bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple testing by Holm's method, and return them in the same order."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% score interval for the proportion `right / total`."""
    centre, reach = right + Z_95**2 / 2, Z_95 * (right * (total - right) / total + Z_95**2 / 4) ** 0.5
    low, high = ((centre + sign * reach) / (total + Z_95**2) for sign in (-1, 1))
    return low if right else 0.0, high if right < total else 1.0


def reliability(probability: ArrayLike, truth: ArrayLike) -> pl.DataFrame:
    """Sort predicted probabilities into ten bins, given whether each predicted event came true.

    Each bin that is not empty gives a row: its `posts`, their mean probability (`predicted`), and the share
    of them that came true (`observed`).
    """
    posts = pl.DataFrame({"predicted": np.asarray(probability, float), "observed": np.asarray(truth, float)})
    bins = posts.group_by(bin=(pl.col("predicted") * 10).floor().clip(0, 9))
    return bins.agg(pl.len().alias("posts"), pl.mean("predicted", "observed")).sort("bin").drop("bin")


def calibration_error(probability: ArrayLike, truth: ArrayLike) -> float:
    """Return the expected calibration error over ten equal bins."""
    bins = reliability(probability, truth)
    return float(np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["posts"]))
