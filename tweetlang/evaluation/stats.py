"""The statistics behind every reported figure."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Z_95 = 1.959963984540054


def six_number_summary(values: ArrayLike) -> dict[str, float]:
    """What R's summary() prints, which the 2011 post quotes."""
    sample = np.asarray(values, float)
    low, first, median, third, high = np.quantile(sample, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return {"min": low, "q1": first, "median": median, "mean": float(sample.mean()), "q3": third, "max": high}


def t_test_p(t: float, degrees: float) -> float:
    return float(2 * special.stdtr(degrees, -abs(t)))


def welch_p(first: ArrayLike, second: ArrayLike) -> float | None:
    """Welch's two-sided t-test. None if it says nothing: one value a side, or a difference but no spread."""
    samples = [np.asarray(first, float), np.asarray(second, float)]
    if min(map(len, samples)) < 2:
        return None
    difference = samples[0].mean() - samples[1].mean()
    errors = [sample.var(ddof=1) / len(sample) for sample in samples]
    if not any(np.ptp(sample) for sample in samples):
        return 1.0 if samples[0][0] == samples[1][0] else None
    degrees = sum(errors) ** 2 / sum(
        e**2 / (len(sample) - 1) for e, sample in zip(errors, samples, strict=True)
    )
    return t_test_p(difference / math.sqrt(sum(errors)), degrees)


def paired_p(first_right: ArrayLike, second_right: ArrayLike) -> float:
    """McNemar's exact two-sided test of two classifiers on the same posts."""
    first, second = np.asarray(first_right, bool), np.asarray(second_right, bool)
    wins, losses = int((first & ~second).sum()), int((~first & second).sum())
    return 1.0 if wins == losses else min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, corrected for being several."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = (right + Z_95**2 / 2) / (total + Z_95**2)
    reach = Z_95 * math.sqrt(right * (total - right) / total + Z_95**2 / 4) / (total + Z_95**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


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


def stable_buckets(keys: Iterable[str], buckets: int, salt: str) -> NDArray[np.int64]:
    """A bucket for each key, at random but the same in every run, on every machine and in every release."""
    hashes = b"".join(blake2b(f"{salt}\0{key}".encode(), digest_size=4).digest() for key in keys)
    return np.frombuffer(hashes, "<u4").astype(np.int64) % buckets
