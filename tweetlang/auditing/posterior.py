"""Estimate each post's language probabilities, adapted to the mix of languages in its batch of posts.

An audit estimates a language's share of some posts by adding up each post's probability of that language. But
a model's probabilities assume the language prior of its training data, and the audited posts usually have a
different one. `Posterior` corrects the probabilities in three steps:

1. It replaces the prior by the one that best explains these posts, using the EM algorithm for label shift
   (Saerens, Latinne and Decaestecker, 2002).
2. It fits a prior in the same way to the posts of each *label* (the language field that a post came with,
   which may be wrong). It also raises a post's probability of the languages of its author's other posts.
3. It fits a prior to the posts of each label within each *group*, such as one month.

Steps 2 and 3 end with raking (iterative proportional fitting), which restores each language's total from the
step before. These steps thus only move a language's probability between posts, so all tables of an audit give
the language the same total.

The probabilities are for the model's *classes*. A language may have several, such as one for each script.
The class `und` (undetermined) is for texts that fit no language.

The (posts, classes) matrix is sparse, so it is held as flat arrays, sorted by post, with one *entry* for each
plausible pair. A *subset* is a set of posts that share a prior, and a *cell* is one class within one subset.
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

# A post's probabilities are proportional to likelihood**LIKELIHOOD_POWER * prior**PRIOR_POWER. Exponents
# above 1 sharpen them, because the model is underconfident on short posts.
LIKELIHOOD_POWER, PRIOR_POWER = 1.75, 1.5
# The exponent that damps the prior of a label or a group. Undamped, the prior of the label Galician would
# make every ambiguous post with that label count as Galician. On tweets from Spain, damping makes the
# estimated error rates of the labels 1.1 percentage points more accurate.
SUBSET_POWER = 0.5
EM_STEPS, RAKING_STEPS = 8, 12
PSEUDO_POSTS = 4  # A subset's prior is smoothed towards a broader prior, which counts as this many posts.

_MIN_LOG_ODDS = -9  # A class whose log-odds against a text's best class are lower than this gets no entry.
_MIN_COUNTED = 0.25  # EM ignores lower probabilities, because faint resemblances would add up to a language.
_MIN_RATIO = 0.005  # The results leave out entries below this fraction of the post's best one.
_RESOLUTION = 2**24  # Results are multiples of 1 / this, so that their sums are exact in any order.

Integers = NDArray[np.integer]


class Posterior:
    """The language probabilities of a batch of posts. Each array of probabilities has one value per entry.

    `copies` has, for each post, the number of posts in the batch with the same text. In fitting a prior, such
    posts count as one observation together.
    """

    def __init__(self, classifier: Classifier, texts: pl.Series, copies: pl.Series) -> None:
        # For each class, `model.languages` has its language code and `model.shares` its prior probability.
        self._languages = classifier.model.languages
        # In a model with just two classes, `und` is no catch-all but stands for all the other languages.
        self._is_unknown = np.equal(self._languages, UNKNOWN) & (len(self._languages) > 2)
        parts = [_plausible(classifier.model.log_odds(packed), self._is_unknown) for packed in chunks(texts)]
        lengths, self._classes, self._odds = map(np.concatenate, zip(*parts, strict=True))
        # This is the compressed sparse row layout: `_posts` and `_classes` have each entry's row and column,
        # and the entries of post i are those from `_starts[i]` up to `_starts[i + 1]`.
        self._posts, self._starts = np.repeat(np.arange(len(texts)), lengths), np.r_[0, lengths.cumsum()]
        self._weights = 1 / copies.to_numpy()[self._posts]
        self._model_prior = np.maximum(classifier.model.shares, TINY, dtype=float)
        # By Bayes' rule, the likelihood is proportional to the model's odds divided by the model's prior.
        self._likelihood = self._odds / self._model_prior[self._classes]
        # Fit the prior of the whole batch. There is then just one subset, so the cells are the classes.
        counts = self._fit(self._classes, self._model_prior)
        self._prior = counts / counts.sum()

    def estimate(self, posts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """Return the probabilities after each step: from the text, with labels and authors, and with groups.

        `posts` has the columns `label`, `author`, `text_hash` and `group`. Each result has a row for each
        entry, with the indices `post` and `class`. The probability is in the column `posts`, because it is
        summed as an expected number of posts. All three results give a class the same total, and the last two
        also agree within each label.
        """
        prior = self._prior[self._classes]
        from_text = self._normalised(self._likelihood**LIKELIHOOD_POWER * prior**PRIOR_POWER)

        # A label's prior is smoothed towards the mean of the batch's prior and the one that a correct label
        # implies. By Bayes' rule, a new prior is applied by multiplying by its ratio to the old one.
        names, labels = numbered(posts["label"])
        label_prior = self._fit_within(labels, (prior + self._prior_if_right(names, labels)) / 2)
        factors = (label_prior / prior) ** SUBSET_POWER * self._author_factors(posts)
        by_label = by_group = self._raked(from_text, factors, self._classes)

        if posts["group"].n_unique() > 1:
            # A subset is now the posts that share both a group and a label. Pack that pair into a number.
            subsets = posts["group"].rank("dense").to_numpy().astype(np.int64) * (len(names) + 1) + labels
            factors = (self._fit_within(_ranked(subsets), label_prior) / label_prior) ** SUBSET_POWER
            by_group = self._raked(by_label, factors, self._cells(labels))
        return self._table(from_text), self._table(by_label), self._table(by_group)

    def _prior_if_right(self, names: list[str], labels: Integers) -> Floats:
        """Return each entry's prior if the post's label is right.

        `labels` gives each post's position in `names`, counted from 1, or 0 if it has no label.
        """
        # `allowed` (labels, classes) says which classes each label allows. A label's prior is the model's,
        # renormalised over those. A post without a label gets row 0, the prior of the whole batch.
        allowed = np.reshape([admits(each, self._languages) for each in names], (-1, len(self._languages)))
        priors = allowed * self._model_prior / np.maximum(allowed @ self._model_prior, TINY)[:, None]
        return np.vstack([self._prior, priors])[labels[self._posts], self._classes]

    def _author_factors(self, posts: pl.DataFrame) -> Floats:
        """Return the factor by which each entry is favoured by the languages of the author's other posts.

        Each confidently classified post votes for its class, unless that is `und`. `classifier.authors`
        counts the votes, and `gains` there has the formula.
        """
        prior, factors = self._prior * ~self._is_unknown, np.ones(len(self._posts))
        if posts["author"].count():
            # `cast` has the class at the one entry that a post votes for, if any, and -1 at its other
            # entries. The maximum over a post's entries is therefore its vote.
            cast = cast_votes(self._classes, self._normalised(self._odds), prior)
            votes = count_votes(posts["author"], self._max_by_post(cast), posts["text_hash"])
            # `votes` is a sparse (posts, classes) matrix too, with the indices `votes.posts` and
            # `votes.languages`. Pack each (post, class) pair into one number, and intersect the two matrices.
            # `entries` and `voted` are the positions of the shared pairs in this matrix and in `votes`.
            pairs = self._posts * len(prior) + self._classes, votes.posts * len(prior) + votes.languages
            _, entries, voted = np.intersect1d(*pairs, assume_unique=True, return_indices=True)
            factors[entries] += gains(votes, prior)[voted]
        return factors

    def _cells(self, subsets: Integers) -> Integers:
        """Return the number of each entry's cell, given the number of each post's subset."""
        return _ranked(subsets[self._posts].astype(np.int64) * len(self._languages) + self._classes)

    def _fit_within(self, subsets: Integers, parent: Floats) -> Floats:
        """Fit a prior to each subset of the posts, and return its value for each entry.

        `subsets` has the number of each post's subset. `parent` has a broader prior for each entry, towards
        which the fit is smoothed.
        """
        cells = self._cells(subsets)
        pseudo_counts = np.zeros(cells.max() + 1)
        pseudo_counts[cells] = PSEUDO_POSTS * parent
        # Count each subset's posts. All entries of a post have its weight, so their maximum is that weight.
        sizes = np.bincount(subsets, self._max_by_post(self._weights)) + PSEUDO_POSTS
        return self._fit(cells, pseudo_counts)[cells] / sizes[subsets[self._posts]]

    def _fit(self, cells: Integers, pseudo_counts: Floats) -> Floats:
        """Estimate the number of posts in each cell by EM, given each entry's cell.

        The E step computes the posts' probabilities with the current counts as the prior. The M step adds
        them up by cell, and adds the `pseudo_counts`. It subtracts one post from each cell, so that a single
        misclassified post cannot raise its own prior.
        """
        counts = pseudo_counts
        for _ in range(EM_STEPS):
            probabilities = self._normalised(self._likelihood * counts[cells])
            counted = probabilities * (probabilities > _MIN_COUNTED) * self._weights
            counts = np.maximum(np.bincount(cells, counted, len(counts)) - 1, 0) + pseudo_counts
        return counts

    def _raked(self, probabilities: Floats, factors: Floats, cells: Integers) -> Floats:
        """Multiply the probabilities by the factors, and then rake each cell back to its former total.

        Plain raking converges slowly, because most posts are too certain to move. So each step is a Newton
        step on the logarithm of the cell's scale. The derivative of the cell's total with respect to that is
        sum(p * (1 - p)) over its entries. All cells move at once, so the step is damped and clipped.
        """
        totals, adjusted = np.bincount(cells, probabilities), self._normalised(probabilities * factors)
        for _ in range(RAKING_STEPS):
            slopes = np.bincount(cells, adjusted * (1 - adjusted)) + TINY
            steps = np.clip(0.7 * (totals - np.bincount(cells, adjusted)) / slopes, -1, 1)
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
    """Make a (texts, classes) matrix of log-odds sparse. `is_unknown` marks the class `und`.

    Return the number of entries of each text, the class of each entry, and the odds of each entry against its
    text's likeliest class. `und` fits any text a little and would attract all the odd ones, so it gets an
    entry only where it is the likeliest.
    """
    log_odds = np.maximum(log_odds, -1e9)  # A text in which the model finds no word may be in any language.
    log_odds -= log_odds.max(axis=1, keepdims=True)
    log_odds[:, is_unknown] = np.where(log_odds[:, is_unknown] < 0, -np.inf, 0)
    # The flat indices of the kept pairs, in row-major order, so that a text's entries are adjacent.
    places = np.flatnonzero(log_odds > _MIN_LOG_ODDS)
    texts, classes = np.divmod(places, log_odds.shape[1])
    return np.bincount(texts), classes, np.exp(log_odds.take(places), dtype=float)
