"""Estimate each post's language probabilities, given the mix of languages in the posts around it.

A model's probabilities assume the language prior of its training data. `Posterior` replaces that prior by the
one that best explains the audited posts, using the EM algorithm for label shift (Saerens, Latinne and
Decaestecker, 2002). It then refines the result with each post's label (the language field that it came with),
author and group. After each refinement, raking (iterative proportional fitting) restores the earlier totals,
so that all tables of an audit agree.

The probabilities are for the model's *classes*. A language may have several, such as one for each script.
The post x class matrix is sparse, and is held as flat arrays with one *entry* for each plausible pair.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.auditing.intervals import TINY, Floats
from tweetlang.classifier import Classifier
from tweetlang.classifier.authors import cast_votes, count_votes, gains
from tweetlang.labels.classes import admits, numbered
from tweetlang.languages import UNKNOWN
from tweetlang.text.batch import chunks

# Exponents that sharpen the likelihood and the fitted prior, because short posts are underconfident.
LIKELIHOOD_POWER, PRIOR_POWER = 1.75, 1.5
# The exponent that damps the prior of a label or a group. Undamped, a Galician label attracts every post that
# could be Galician. On tweets from Spain, damping makes the labels' error rates 1.1 points more accurate.
SUBSET_POWER = 0.5
EM_STEPS, RAKING_STEPS = 8, 12
PSEUDO_POSTS = 4  # The weight of the parent's prior when the prior of a label or a group is fitted.

_MIN_LOG_ODDS = -9  # A class that is this far behind a text's best one gets no entry.
_MIN_COUNTED = 0.25  # EM ignores lower probabilities, because faint resemblances would add up to a language.
_MIN_RATIO = 0.005  # The results leave out entries below this fraction of the post's best one.
_RESOLUTION = 2**24  # Results are rounded to such fractions, so that their sums are exact in any order.

Integers = NDArray[np.integer]


class Posterior:
    """The language probabilities of a batch of posts. Each array of probabilities has one value per entry.

    `copies` says how many posts of the batch share each post's text. Together they count as one observation.
    """

    def __init__(self, classifier: Classifier, texts: pl.Series, copies: pl.Series) -> None:
        self._languages = classifier.model.languages
        # In a model with just two classes, `und` is no catch-all but stands for all the other languages.
        self._is_unknown = np.equal(self._languages, UNKNOWN) & (len(self._languages) > 2)
        parts = [_plausible(classifier.model.log_odds(packed), self._is_unknown) for packed in chunks(texts)]
        lengths, self._classes, self._odds = map(np.concatenate, zip(*parts, strict=True))
        # `_posts` and `_classes` say which pair each entry is for. `_starts` has each post's first entry.
        self._posts, self._starts = np.repeat(np.arange(len(texts)), lengths), np.r_[0, lengths.cumsum()]
        self._weights = 1 / copies.to_numpy()[self._posts]
        self._model_prior = np.maximum(classifier.model.shares, TINY, dtype=float)
        self._likelihood = self._odds / self._model_prior[self._classes]
        # The likelihood is the model's odds with its own prior divided out. `_prior` is these posts' own.
        counts = self._fit(self._classes, self._model_prior)
        self._prior = counts / counts.sum()

    def estimate(self, posts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """Return the probabilities from the text alone, then with labels and authors, then with groups too.

        `posts` has the columns `label`, `author`, `text_hash` and `group`. Each result has the
        columns `post`, `class` and `posts`, which is the probability. All three give a class the same
        total, and the last two also agree within each label.
        """
        # Each step multiplies the probabilities by the ratio of a narrower prior to the one before it.
        prior = self._prior[self._classes]
        from_text = self._normalised(self._likelihood**LIKELIHOOD_POWER * prior**PRIOR_POWER)

        names, labels = numbered(posts["label"])
        label_prior = self._fit_within(labels, (prior + self._prior_if_right(names, labels)) / 2)
        factors = (label_prior / prior) ** SUBSET_POWER * self._author_factors(posts)
        by_label = by_group = self._raked(from_text, factors, self._classes)

        if posts["group"].n_unique() > 1:
            # A subset is now the posts that have both one group and one label.
            subsets = posts["group"].rank("dense").to_numpy().astype(np.int64) * (len(names) + 1) + labels
            factors = (self._fit_within(_ranked(subsets), label_prior) / label_prior) ** SUBSET_POWER
            by_group = self._raked(by_label, factors, self._cells(labels))
        return self._table(from_text), self._table(by_label), self._table(by_group)

    def _prior_if_right(self, names: list[str], labels: Integers) -> Floats:
        """Return each entry's prior if the post's label is right.

        `labels` gives each post's position in `names`, counted from 1, or 0 if it has no label.
        """
        # `named` (label x class) says which classes each label allows. A label's prior is the model's,
        # renormalised over those. A post without a label gets row 0, the prior of the whole batch.
        named = np.array([admits(each, self._languages) for each in names]).reshape(-1, len(self._languages))
        priors = named * self._model_prior / np.maximum(named @ self._model_prior, TINY)[:, None]
        return np.vstack([self._prior, priors])[labels[self._posts], self._classes]

    def _author_factors(self, posts: pl.DataFrame) -> Floats:
        """Return the factor by which each entry is favoured by the languages of the author's other posts.

        Each confidently classified post votes for its language, as in `classifier.authors`.
        """
        prior, factors = self._prior * ~self._is_unknown, np.ones(len(self._posts))
        if posts["author"].count():
            cast = cast_votes(self._classes, self._normalised(self._odds), prior)
            votes = count_votes(posts["author"], self._max_by_post(cast), posts["text_hash"])
            # The votes are a sparse matrix too. Find the (post, class) pairs that are in both.
            pairs = self._posts * len(prior) + self._classes, votes.posts * len(prior) + votes.languages
            _, entries, voted = np.intersect1d(*pairs, assume_unique=True, return_indices=True)
            factors[entries] += gains(votes, prior)[voted]
        return factors

    def _cells(self, subsets: Integers) -> Integers:
        """Return each entry's *cell*, which is a number for the pair of its post's subset and its class."""
        return _ranked(subsets[self._posts].astype(np.int64) * len(self._languages) + self._classes)

    def _fit_within(self, subsets: Integers, parent: Floats) -> Floats:
        """Fit a prior to each subset of the posts, smoothed towards `parent`. Return it for each entry."""
        cells = self._cells(subsets)
        pseudo_counts = np.zeros(cells.max() + 1)
        pseudo_counts[cells] = PSEUDO_POSTS * parent
        # All entries of a post have its weight, so their maximum is just that weight.
        sizes = np.bincount(subsets, self._max_by_post(self._weights)) + PSEUDO_POSTS
        return self._fit(cells, pseudo_counts)[cells] / sizes[subsets[self._posts]]

    def _fit(self, cells: Integers, pseudo_counts: Floats) -> Floats:
        """Estimate the number of posts in each cell by EM, given each entry's cell.

        One post is subtracted from each cell, so that a single misclassified post cannot raise its own prior.
        """
        counts = pseudo_counts
        for _ in range(EM_STEPS):
            probabilities = self._normalised(self._likelihood * counts[cells])
            counted = probabilities * (probabilities > _MIN_COUNTED) * self._weights
            counts = np.maximum(np.bincount(cells, counted, len(counts)) - 1, 0) + pseudo_counts
        return counts

    def _raked(self, probabilities: Floats, factors: Floats, cells: Integers) -> Floats:
        """Multiply the probabilities by the factors, and then rake each cell back to its former total.

        Plain raking converges slowly, because most posts are too certain to move. So each step is a damped
        Newton step on the cell's log factor, which divides the shortfall by the variance of the cell's total.
        """
        totals, adjusted = np.bincount(cells, probabilities), self._normalised(probabilities * factors)
        for _ in range(RAKING_STEPS):
            variances = np.bincount(cells, adjusted * (1 - adjusted)) + TINY
            steps = np.clip(0.7 * (totals - np.bincount(cells, adjusted)) / variances, -1, 1)
            adjusted = self._normalised(adjusted * np.exp(steps)[cells])
        return adjusted

    def _table(self, probabilities: Floats) -> pl.DataFrame:
        """Return the entries as a table, without the negligible ones."""
        kept = probabilities >= _MIN_RATIO * self._max_by_post(probabilities)[self._posts]
        rounded = np.rint(self._normalised(probabilities * kept)[kept] * _RESOLUTION) / _RESOLUTION
        return pl.DataFrame({"post": self._posts[kept], "class": self._classes[kept], "posts": rounded})

    def _max_by_post(self, values: NDArray) -> NDArray:
        """Return the largest value among each post's entries."""
        return np.maximum.reduceat(values, self._starts[:-1])

    def _normalised(self, odds: Floats) -> Floats:
        """Scale the entries so that those of each post add up to 1."""
        return odds / np.add.reduceat(odds, self._starts[:-1]).repeat(np.diff(self._starts))


def _ranked(numbers: Integers) -> Integers:
    """Renumber the distinct values from 0."""
    return pl.Series(numbers).rank("dense").to_numpy().astype(np.int64) - 1


def _plausible(log_odds: NDArray, is_unknown: NDArray[np.bool_]) -> tuple[Integers, Integers, Floats]:
    """Make a text x class matrix sparse. Return each text's number of entries, their classes and odds.

    The catch-all class `und` fits any text a little and would attract all the odd ones, so it gets an entry
    only where it is the likeliest.
    """
    log_odds = np.maximum(log_odds, -1e9)  # A text in which the model finds no word may be in any language.
    log_odds -= log_odds.max(axis=1, keepdims=True)
    log_odds[:, is_unknown] = np.where(log_odds[:, is_unknown] < 0, -np.inf, 0)
    # The flat indices of the kept pairs, in row-major order, so that a text's entries are adjacent.
    places = np.flatnonzero(log_odds > _MIN_LOG_ODDS)
    texts, classes = np.divmod(places, log_odds.shape[1])
    return np.bincount(texts), classes, np.exp(log_odds.take(places), dtype=float)
