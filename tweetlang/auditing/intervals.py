"""95% intervals for a share of the posts, from the model alone or from a judged random sample.

With a sample they are prediction-powered (Angelopoulos and others, 2023): the model's count over all posts,
put right by its errors on the sample. The usual normal interval shrinks to nothing where a sample shows no
error, as for most rare languages. So the two kinds of error get binomial bounds of their own, which are then
combined (Zou and Donner's MOVER).
"""

from __future__ import annotations

from math import hypot, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

TAIL = 0.025


class Share(NamedTuple):
    share: float
    low: float
    high: float


def binomial(share: float, pieces: float) -> Share:
    """Jeffreys's interval, widened at 0 and 1 events as Brown, Cai and DasGupta (2001) advise."""

    def lowest(yes: float, no: float) -> float:
        return 0.0 if yes <= 1 else min(float(betaincinv(yes + 0.5, no + 0.5, TAIL)), TAIL ** (1 / pieces))

    yes, no = round(share * pieces, 9), round((1 - share) * pieces, 9)
    return Share(share, min(lowest(yes, no), share), max(1 - lowest(no, yes), share))


def from_model(corrected: float, counted: float, distinct: int) -> Share:
    """Allows for chance, and for the correction to be off by its own size, but not for confident errors."""
    chance, correction = binomial(corrected, distinct), corrected - counted
    return _around(corrected, [corrected - chance.low, correction], [chance.high - corrected, correction])


class Judged(NamedTuple):
    """A random sample: for each post the model's yes or no, the true one, and its group of copies."""

    said: NDArray[np.bool_]
    true: NDArray[np.bool_]
    groups: NDArray[np.int64]
    is_inside: bool = True  # false if it is of other posts from the same source


def powered(counted: int, posts: int, sample: Judged) -> Share:
    """The share of the `posts` that are truly yes, where the model said yes to `counted` of them."""
    share, below, above = 0.0, [], []
    for said, size in (True, counted), (False, posts - counted):
        side = sample.said == said
        pieces = len(np.unique(sample.groups[side]))
        rate = binomial(float(sample.true[side].mean() if pieces else said), pieces)
        # Judged posts of the dump are known. Others only tell of the source, from which the dump differs.
        spread = sqrt(size * max(size - pieces if sample.is_inside else size + pieces, 0)) / posts
        share += rate.share * size / posts
        below.append(spread * (rate.share - rate.low))
        above.append(spread * (rate.high - rate.share))
    return _around(min(share, 1), below, above)


def reconciled(corrected: float, sampled: Share) -> Share:
    """The model's estimate while it lies in the sample's interval. The further outside, the less it counts.

    A few hundred verdicts bound a good model's estimate well, but would add more noise than they remove.
    """
    if sampled.low <= corrected <= sampled.high:
        return sampled._replace(share=corrected)
    margin = (sampled.low if corrected < sampled.low else sampled.high) - sampled.share
    return sampled._replace(share=sampled.share + margin**2 / (corrected - sampled.share))


def adding_up(shares: list[Share]) -> list[Share]:
    """Moved within their intervals so that they add up to 1. A language that has no posts gains none."""
    share, low, high = np.array(shares).T
    lack = 1 - share.sum()
    room = np.minimum(high - share, share) if lack > 0 else share - low
    moved = np.clip(share + lack * room / max(room.sum(), 1e-12), low, high)
    return [each._replace(share=value) for each, value in zip(shares, moved.tolist(), strict=True)]


def _around(share: float, below: list[float], above: list[float]) -> Share:
    return Share(share, max(share - hypot(*below), 0), min(share + hypot(*above), 1))
