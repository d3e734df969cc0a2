"""Confidence intervals and significance tests. They use scipy.special, as scipy.stats is slow to import."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtri, stdtr

Z_95 = float(ndtri(0.975))  # a 95% interval reaches this many standard errors to each side


def six_number_summary(values: ArrayLike) -> dict[str, float]:
    """Return what R's summary() prints, which is how Kelcey's 2011 article reports its results."""
    sample = np.asarray(values, float)
    low, first, median, third, high = np.quantile(sample, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return {"min": low, "q1": first, "median": median, "mean": float(sample.mean()), "q3": third, "max": high}


def welch_p(first: ArrayLike, second: ArrayLike) -> float | None:
    """Run Welch's two-sided t-test. Return None if it is undefined: too few values, or no variance."""
    samples = [np.asarray(first, float), np.asarray(second, float)]
    if (sizes := np.array([len(each) for each in samples])).min() < 2:
        return None
    if not any(np.ptp(sample) for sample in samples):
        return 1.0 if samples[0][0] == samples[1][0] else None
    variances = [each.var(ddof=1) for each in samples] / sizes  # of the two means
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(2 * stdtr(freedom, -abs(samples[0].mean() - samples[1].mean()) / np.sqrt(variances.sum())))


def sign_p(wins: int, losses: int) -> float:
    """Run the exact two-sided sign test."""
    return 1.0 if wins == losses else min(1.0, float(2 * bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction for multiple tests."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a proportion."""
    centre, reach = right + Z_95**2 / 2, Z_95 * (right * (total - right) / total + Z_95**2 / 4) ** 0.5
    low, high = ((centre + sign * reach) / (total + Z_95**2) for sign in (-1, 1))
    return low if right else 0.0, high if right < total else 1.0


def reliability(probability: ArrayLike, truth: ArrayLike) -> pl.DataFrame:
    """Bin the probabilities in tenths. Return each bin's posts, mean probability and share that is true."""
    posts = pl.DataFrame({"predicted": np.asarray(probability, float), "observed": np.asarray(truth, float)})
    bins = posts.group_by(bin=(pl.col("predicted") * 10).floor().clip(0, 9))
    return bins.agg(pl.len().alias("posts"), pl.mean("predicted", "observed")).sort("bin").drop("bin")


def calibration_error(probability: ArrayLike, truth: ArrayLike) -> float:
    """Return the expected calibration error over ten equal bins."""
    bins = reliability(probability, truth)
    return float(np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["posts"]))
