"""95% intervals for shares, as arrays with an entry for each language.

With a judged sample they are prediction-powered (Angelopoulos and others, 2023): the model's count over all
posts, put right by its errors on the sample. The usual normal interval shrinks to nothing where a sample
shows no error, as for most rare languages. So each source of error gets binomial bounds of its own, which are
then combined (Zou and Donner's MOVER).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

TAIL = 0.025
TINY = 1e-12

Floats = NDArray[np.float64]


class Share(NamedTuple):
    share: Floats
    low: Floats
    high: Floats

    @property
    def margins(self) -> tuple[Floats, Floats]:
        return self.share - self.low, self.high - self.share


def around(share: Floats, *margins: tuple[Floats, Floats]) -> Share:
    """Each pair is how far below and above the share one independent source of error may put the truth."""
    below, above = (np.sqrt(sum(each**2 for each in side)) for side in zip(*margins, strict=True))
    return Share(share, np.maximum(share - below, 0), np.minimum(share + above, 1))


def binomial(share: Floats, pieces: Floats) -> Share:
    """Jeffreys's interval, widened at 0 and 1 events as Brown, Cai and DasGupta (2001) advise."""

    def lowest(yes: Floats, no: Floats) -> Floats:
        bound = betaincinv(yes + 0.5, no + 0.5, TAIL, out=np.zeros_like(yes), where=yes > 1)
        return np.minimum(bound, TAIL ** (1 / np.maximum(pieces, TINY)))

    share = np.clip(share, 0, 1)
    yes, no = np.round(share * pieces, 9), np.round((1 - share) * pieces, 9)
    return Share(share, np.minimum(lowest(yes, no), share), np.maximum(1 - lowest(no, yes), share))


class Judged(NamedTuple):
    """A random sample of the posts, or of their distinct texts."""

    said: NDArray[np.bool_]  # text x language: the model's yes or no
    true: NDArray[np.bool_]
    tiers: NDArray[Any]  # how much each text is copied
    times: Floats  # the audited posts that have the text, whose language is therefore known
    texts: NDArray[Any]  # a number for each text, as one may take several rows
    templates: NDArray[Any]


def powered(counted: Floats, sizes: Floats, sample: Judged) -> Share:
    """The share that is truly yes, where the model said yes to `counted` (tier x language) of `sizes` posts.

    A sample speaks only for texts that are copied about as often as its own. So it does not matter whether
    posts or distinct texts were drawn, and a much-copied text that nobody judged may be in any language.
    """
    share, margins, unjudged = np.zeros(counted.shape[1]), [], []
    as_text, as_template = _once(sample.texts), _once(sample.templates)
    for tier in np.flatnonzero(sizes):
        for said, size in (True, counted[tier]), (False, sizes[tier] - counted[tier]):
            side = (sample.said == said) & (sample.tiers == tier)[:, None]
            yes, pieces = side & sample.true, as_template @ side
            seen = (as_text @ yes) / np.maximum(as_text @ side, TINY)
            rate = binomial(np.where(pieces > 0, seen, said), pieces)
            unknown = np.maximum(size - sample.times @ side, 0)
            share += (sample.times @ yes + rate.share * unknown) / sizes.sum()
            spread = np.sqrt(unknown * (unknown + pieces)) / sizes.sum()
            below, above = spread * np.array(rate.margins)
            margins.append((below * (pieces > 0), above * (pieces > 0)))
            unjudged.append((below * (pieces == 0), above * (pieces == 0)))
    share = np.minimum(share, 1)
    # Unjudged posts may well all be wrong at once, so their margins do not average out with the others.
    below, above = np.add(around(share, *margins).margins, around(share, *unjudged).margins)
    return around(share, (below, above))


def reconciled(corrected: Floats, sampled: Share) -> Share:
    """The model's estimate while it lies in the sample's interval. The further outside, the less it counts.

    A few hundred verdicts bound a good model's estimate well, but would add more noise than they remove.
    Last, the shares move within their intervals to add up to 1. A language that has no posts gains none.
    """
    _, low, high = sampled
    gap, margin = corrected - sampled.share, np.clip(corrected, low, high) - sampled.share
    share = sampled.share + np.divide(margin**2, gap, out=np.zeros_like(gap), where=gap != 0)
    lack = 1 - share.sum()
    room = np.minimum(high - share, share) if lack > 0 else share - low
    return Share(np.clip(share + lack * room / max(room.sum(), TINY), low, high), low, high)


def moved(shares: Floats, before: Floats, after: Floats) -> Floats:
    """`shares` under the correction that took `before` to `after`.

    A language that lost a tenth of its posts there loses a tenth here, to the languages that gained.
    """
    kept = shares * np.minimum(after / np.maximum(before, TINY), 1)
    gains = np.maximum(after - before, 0)
    freed = (shares - kept).sum(-1, keepdims=True)
    return kept + freed * gains / np.maximum(gains.sum(-1, keepdims=True), TINY)


def _once(numbers: NDArray[Any]) -> Floats:
    """Weights that add up to 1 for each number."""
    _, places, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return 1 / sizes[places]
