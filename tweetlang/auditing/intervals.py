"""Compute 95% confidence intervals for each language's share of a collection of posts.

Counting a classifier's answers gives biased shares, because the classifier makes errors. Those errors can be
measured on a *judged sample*: a random sample of the posts whose true languages are known.

- `prediction_powered` corrects the classifier's counts over all posts by its errors on that sample. This is
  prediction-powered inference (Angelopoulos and others, 2023).
- `reconciled` combines the result with the estimate that the model makes without any sample.
- `binomial` and `with_margins` build the intervals. The usual normal interval has zero width where the sample
  shows no error, as it does for most rare languages. So each source of error gets binomial bounds of its own,
  and these are combined by the method of variance estimates recovery (MOVER; Zou and Donner, 2008).

A *margin* is the distance from an estimate to one bound of its interval. The intervals are not symmetric, so
margins come in (below, above) pairs. Arrays have one value per language unless stated otherwise.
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
    """Put an interval around `share`, given the (below, above) margins of independent sources of error.

    On each side, the combined margin is the square root of the sum of the squared margins.
    """
    below, above = (np.sqrt(sum(each**2 for each in side)) for side in zip(*margins, strict=True))
    return Share(share, np.maximum(share - below, 0), np.minimum(share + above, 1))


def binomial(share: Floats, trials: Floats) -> Share:
    """Return the Jeffreys interval for a proportion `share` that was observed in `trials` trials.

    It is widened at 0 and 1 successes or failures, as Brown, Cai and DasGupta (2001) advise. `trials` may be
    fractional, as an effective sample size is.
    """

    def lower_bound(yes: Floats, no: Floats) -> Floats:
        # The bound is the TAIL quantile of the Beta(yes + 1/2, no + 1/2) posterior, or 0 if `yes` <= 1. It
        # may not exceed TAIL ** (1 / trials), the exact (Clopper-Pearson) bound when every trial is a yes.
        bound = betaincinv(yes + 0.5, no + 0.5, TAIL, out=np.zeros_like(yes), where=yes > 1)
        return np.minimum(bound, TAIL ** (1 / np.maximum(trials, TINY)))

    share = np.clip(share, 0, 1)
    yes, no = np.round(share * trials, 9), np.round((1 - share) * trials, 9)
    # The upper bound on the share of yes is 1 minus the lower bound on the share of no.
    return Share(share, np.minimum(lower_bound(yes, no), share), np.maximum(1 - lower_bound(no, yes), share))


class JudgedSample(NamedTuple):
    """A random sample of posts, or of distinct texts, whose true languages are known.

    The arrays all have the same rows. A judged text usually has one row. It has several if the posts that
    share it were counted apart, for example under different labels or months, or if it was given more than
    one true language. Its posts are then divided among its rows, so that `occurrences` counts no post twice.
    """

    predicted: NDArray[np.bool_]  # (rows, languages): whether the classifier answered that language.
    true: NDArray[np.bool_]  # (rows, languages): whether the text really is in that language.
    strata: NDArray[np.integer]  # The text's stratum. A stratum holds texts that occur about equally often.
    occurrences: Floats  # How many of the collection's posts the row stands for. Their language is known.
    texts: NDArray[np.integer]  # An id that the rows of one text share.
    templates: NDArray[np.integer]  # An id that near duplicates share, such as the posts of one bot.


def prediction_powered(counts: Floats, sizes: Floats, sample: JudgedSample) -> Share:
    """Estimate the true shares from the classifier's answers on all posts and its errors on a sample.

    `counts` (strata, languages) has the number of posts for which the classifier gave each answer, and
    `sizes` (strata) has the number of posts in each stratum.

    For each language, every stratum is split into two *cells*: the posts that the classifier assigned to the
    language, and all its other posts. In one cell:

    - K is the number of posts that are known to be in the language, because their text was judged.
    - U is the number of posts whose text was not judged.
    - r is the fraction of the judged texts that are in the language.
    - n is the sample size behind r: the number of judged texts, with near duplicates counted once.

    With N posts in the whole collection, the cell adds (K + r * U) / N to the language's share. Only the term
    r * U is uncertain. The error in r gives it a variance of U**2 * r * (1 - r) / n, and the chance variation
    of the U posts themselves adds U * r * (1 - r). The sum is U * (U + n) times the variance of r, so the
    cell's margin is the binomial margin of r, multiplied by sqrt(U * (U + n)) / N.

    As r is estimated within strata, it does not matter whether posts or distinct texts were sampled.
    """
    share = np.zeros(counts.shape[1])
    judged_margins, unjudged_margins = [], []  # For the cells with judged texts, and for those without any.
    # With these weights a text counts once in the fraction r, and a set of near duplicates counts once in the
    # sample size n.
    text_weights, template_weights = _split_evenly(sample.texts), _split_evenly(sample.templates)
    for stratum in np.flatnonzero(sizes):
        for is_assigned, cell_size in (True, counts[stratum]), (False, sizes[stratum] - counts[stratum]):
            # `in_cell` (rows, languages) marks the sample's rows that are in each language's cell, so
            # `weights @ in_cell` is a weighted count of them for each language.
            in_cell = (sample.predicted == is_assigned) & (sample.strata == stratum)[:, None]
            in_language, trials = in_cell & sample.true, template_weights @ in_cell  # `trials` is n.
            observed = (text_weights @ in_language) / np.maximum(text_weights @ in_cell, TINY)
            # `rate` is r. In a cell with no judged text, r assumes that the classifier is right, and its
            # interval is the whole range from 0 to 1.
            rate = binomial(np.where(trials > 0, observed, is_assigned), trials)
            unjudged = np.maximum(cell_size - sample.occurrences @ in_cell, 0)  # This is U.
            share += (sample.occurrences @ in_language + rate.share * unjudged) / sizes.sum()
            scale = np.sqrt(unjudged * (unjudged + trials)) / sizes.sum()
            below, above = scale * np.array(rate.margins)
            judged_margins.append((below * (trials > 0), above * (trials > 0)))
            unjudged_margins.append((below * (trials == 0), above * (trials == 0)))
    share = np.minimum(share, 1)
    # The margin of the cells without a judged text is a worst case and not a random error. It is therefore
    # added to the other margin in full, and not in quadrature.
    of_judged, of_unjudged = with_margins(share, *judged_margins), with_margins(share, *unjudged_margins)
    return with_margins(share, tuple(np.add(of_judged.margins, of_unjudged.margins)))


def reconciled(modelled: Floats, sampled: Share) -> Share:
    """Combine the model's estimate of the shares (`modelled`) with the estimate from a judged sample.

    The result always has the sample's interval, which is valid however biased the model is. But with only a
    few hundred judged posts, the sample's point estimate is noisier than that of a good model. So the model's
    estimate is kept as long as it lies inside the interval. The further outside it lies, the closer the
    result is to the sample's estimate. Finally the shares are moved within their intervals so that they add
    up to 1. That step leaves a share of 0 at 0.
    """
    _, low, high = sampled
    # `gap` is the model's estimate minus the sample's, and `margin` is that gap clipped to the interval. The
    # result is the sample's share plus margin**2 / gap. Inside the interval `margin` equals `gap`, which
    # gives the model's estimate. Outside it `margin` stops at the bound, so the term decays as 1 / gap.
    gap, margin = modelled - sampled.share, np.clip(modelled, low, high) - sampled.share
    share = sampled.share + np.divide(margin**2, gap, out=np.zeros_like(gap), where=gap != 0)
    shortfall = 1 - share.sum()
    # The shortfall is divided in proportion to how far each share may move. A share may at most double.
    room = np.minimum(high - share, share) if shortfall > 0 else share - low
    return Share(np.clip(share + shortfall * room / max(room.sum(), TINY), low, high), low, high)


def transfer_correction(shares: Floats, before: Floats, after: Floats) -> Floats:
    """Apply to `shares` the same correction that turned the shares `before` into the shares `after`.

    If the correction took a tenth of a language's posts away, the language loses a tenth in `shares` too.
    What is freed goes to the languages that the correction raised, in proportion to their gains. The last
    axis of each array is the language.
    """
    kept = shares * np.minimum(after / np.maximum(before, TINY), 1)
    gains = np.maximum(after - before, 0)
    freed = (shares - kept).sum(-1, keepdims=True)
    return kept + freed * gains / np.maximum(gains.sum(-1, keepdims=True), TINY)


def _split_evenly(ids: NDArray[np.integer]) -> Floats:
    """Return a weight for each row, such that the rows of each id weigh 1 together."""
    _, inverse, sizes = np.unique(ids, return_inverse=True, return_counts=True)
    return 1 / sizes[inverse]
