"""Compute 95% confidence intervals for shares. Arrays have one value per language unless stated otherwise.

A *judged sample* is a random sample of the audited posts (the *dump*) whose true languages are known. With
one, the intervals use prediction-powered inference (Angelopoulos and others, 2023): the model's count over
all posts is corrected by its errors on the sample.

The usual normal interval has zero width where the sample shows no error, as it does for most rare languages.
So each source of error gets binomial bounds of its own, and these are combined by the method of variance
estimates recovery (MOVER; Zou and Donner, 2008).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

TAIL = 0.025  # The probability outside each end of an interval.
TINY = 1e-12  # Guards against division by zero.

Floats = NDArray[np.float64]


class Share(NamedTuple):
    """Estimated shares and the bounds of their intervals."""

    share: Floats
    low: Floats
    high: Floats

    @property
    def margins(self) -> tuple[Floats, Floats]:
        """How far the interval reaches below and above the estimate."""
        return self.share - self.low, self.high - self.share


def with_margins(share: Floats, *margins: tuple[Floats, Floats]) -> Share:
    """Put an interval around `share`, adding the margins of independent sources of error in quadrature."""
    below, above = (np.sqrt(sum(each**2 for each in side)) for side in zip(*margins, strict=True))
    return Share(share, np.maximum(share - below, 0), np.minimum(share + above, 1))


def binomial(share: Floats, trials: Floats) -> Share:
    """Return the Jeffreys interval, widened at 0 and 1 events as Brown, Cai and DasGupta (2001) advise."""

    def lower_bound(yes: Floats, no: Floats) -> Floats:
        # This is a quantile of the Beta(yes + 1/2, no + 1/2) posterior, or 0 for at most one event. It is
        # then capped at the exact (Clopper-Pearson) bound for the case that every trial is a yes.
        bound = betaincinv(yes + 0.5, no + 0.5, TAIL, out=np.zeros_like(yes), where=yes > 1)
        return np.minimum(bound, TAIL ** (1 / np.maximum(trials, TINY)))

    share = np.clip(share, 0, 1)
    yes, no = np.round(share * trials, 9), np.round((1 - share) * trials, 9)
    return Share(share, np.minimum(lower_bound(yes, no), share), np.maximum(1 - lower_bound(no, yes), share))


class JudgedSample(NamedTuple):
    """A random sample of posts, or of distinct texts, with known languages. A text may have several rows."""

    predicted: NDArray[np.bool_]  # Row x language: whether the model answered that language.
    true: NDArray[np.bool_]  # Row x language: whether the text is in that language.
    strata: NDArray[np.integer]  # Texts that are copied about equally often are in one stratum.
    occurrences: Floats  # How many of the audited posts have the row's text, and so a known language.
    texts: NDArray[np.integer]  # An id that the rows of one text share.
    templates: NDArray[np.integer]  # An id that near copies share.


def prediction_powered(counts: Floats, sizes: Floats, sample: JudgedSample) -> Share:
    """Estimate the true shares from the model's answers and its errors on a sample.

    `counts` (stratum x language) has the model's answers on the dump, and `sizes` the posts in each stratum.
    Error rates are estimated within strata. It therefore does not matter whether posts or distinct texts were
    sampled, and a much-copied text that nobody judged may be in any language.
    """
    # Both lists collect (below, above) margins: `margins` where there are judged texts, and `unjudged` where
    # there are none. The weights make a text count once in a rate, and near copies once as trials.
    share, margins, unjudged = np.zeros(counts.shape[1]), [], []
    text_weights, template_weights = _split_evenly(sample.texts), _split_evenly(sample.templates)
    for stratum in np.flatnonzero(sizes):
        # For each language, take first the posts that the model assigned to it, and then all the others.
        # `rate` is the share of them that truly are in the language, and `unknown` counts the unjudged ones.
        for answer, size in (True, counts[stratum]), (False, sizes[stratum] - counts[stratum]):
            # `rows` (sample row x language) selects the judged texts of this stratum and answer, so that
            # `weights @ rows` is their weighted count for each language.
            rows = (sample.predicted == answer) & (sample.strata == stratum)[:, None]
            true, trials = rows & sample.true, template_weights @ rows
            observed = (text_weights @ true) / np.maximum(text_weights @ rows, TINY)
            rate = binomial(np.where(trials > 0, observed, answer), trials)
            unknown = np.maximum(size - sample.occurrences @ rows, 0)
            share += (sample.occurrences @ true + rate.share * unknown) / sizes.sum()
            # This is the factor for predicting a count among the unjudged posts, and not only their rate.
            scale = np.sqrt(unknown * (unknown + trials)) / sizes.sum()
            below, above = scale * np.array(rate.margins)
            margins.append((below * (trials > 0), above * (trials > 0)))
            unjudged.append((below * (trials == 0), above * (trials == 0)))
    share = np.minimum(share, 1)
    # Strata without a judged text may all be wrong at once, so their margin is added in full.
    below, above = np.add(with_margins(share, *margins).margins, with_margins(share, *unjudged).margins)
    return with_margins(share, (below, above))


def reconciled(modelled: Floats, sampled: Share) -> Share:
    """Combine the model's estimate with that of a judged sample, keeping the sample's interval.

    A few hundred verdicts bound a good model's estimate well, but would add more noise than they remove. So
    the model's estimate stands while it is inside the interval, and the further outside it is, the less it
    counts. The shares are then moved within their intervals to add up to 1. A share of 0 stays 0.
    """
    _, low, high = sampled
    # `margin` is `gap` cut off at the interval's bound. Inside the interval the two are equal, so that
    # `margin**2 / gap` gives the model's estimate. Outside, it decays towards the sample's as 1 / gap.
    gap, margin = modelled - sampled.share, np.clip(modelled, low, high) - sampled.share
    share = sampled.share + np.divide(margin**2, gap, out=np.zeros_like(gap), where=gap != 0)
    shortfall = 1 - share.sum()
    # The shortfall is divided in proportion to how far each share may move. A share may at most double.
    room = np.minimum(high - share, share) if shortfall > 0 else share - low
    return Share(np.clip(share + shortfall * room / max(room.sum(), TINY), low, high), low, high)


def corrected_alike(shares: Floats, before: Floats, after: Floats) -> Floats:
    """Apply to `shares` the correction that turned `before` into `after`.

    A language that lost a tenth of its posts there loses a tenth here, to the languages that gained.
    """
    kept = shares * np.minimum(after / np.maximum(before, TINY), 1)
    gains = np.maximum(after - before, 0)
    freed = (shares - kept).sum(-1, keepdims=True)
    return kept + freed * gains / np.maximum(gains.sum(-1, keepdims=True), TINY)


def _split_evenly(ids: NDArray[np.integer]) -> Floats:
    """Return a weight for each row, such that the rows of each id weigh 1 together."""
    _, inverse, sizes = np.unique(ids, return_inverse=True, return_counts=True)
    return 1 / sizes[inverse]
