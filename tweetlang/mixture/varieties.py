"""The components of the mixture, and the probability that each gives a word before the corpus is counted.

The varieties come in a fixed order: one for each word list, then the *learned* ones, which have no list and
start from posts, and last the *unknown* one, which takes the posts that no other explains.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.languages import UNKNOWN
from tweetlang.languages.lists import FULL
from tweetlang.languages.table import VARIETIES
from tweetlang.mixture.constants import CONSTANTS
from tweetlang.mixture.expectation import Matrix
from tweetlang.mixture.listed import Listed
from tweetlang.mixture.spelling import STEPS, Costs, Speller
from tweetlang.runtime.columns import take
from tweetlang.runtime.jit import compiled_for_vectors
from tweetlang.runtime.vectors import prefetch
from tweetlang.settings import FeatureSettings
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Vocabulary

_LOG_RANGE = 60  # Probabilities that differ by more than e to this power would underflow a float32.
_PROBABILITY_OF_COST = np.exp(-np.arange(_LOG_RANGE * STEPS + 1) / STEPS).astype(np.float32)


class Varieties:
    """The listed varieties, a learned one for each language in `learned`, and the unknown one.

    Each array attribute has one entry for each variety.
    """

    def __init__(self, listed: Listed, learned: Sequence[str], features: FeatureSettings) -> None:
        self.listed, self.lists, self.features = listed, len(listed.tags), features
        self.languages = [*listed.languages, *learned, UNKNOWN]
        coverage = np.r_[listed.coverage, np.zeros(len(learned)), CONSTANTS.unknown_coverage]
        self.is_full, self.is_learned = coverage >= FULL, coverage == 0
        # The share of a variety's running words that comes from its list. The rest is spelled.
        self.coverage = self.with_word_weight(coverage)
        posts = np.full(len(self), CONSTANTS.unlisted_posts, np.float32)
        posts[: self.lists] = [VARIETIES[tag].posts for tag in listed.tags]
        self.world_shares = posts / posts.sum()
        self.penalty = np.zeros(len(self), np.float32)  # In log-odds.
        self.penalty[-1] = CONSTANTS.unknown_penalty
        # See `Speller.fit_unknown`. Among more lists, the best fit of a letter is higher by chance alone.
        fit = float(np.interp(self.lists, (100, 350), CONSTANTS.unknown_fits))
        self.fits = fit, fit

    def __len__(self) -> int:
        return len(self.languages)

    def named(self, languages: Sequence[str]) -> NDArray[np.bool_]:
        """Return whether each variety belongs to one of the languages."""
        return np.isin(self.languages, languages)

    def with_word_weight(self, shares: NDArray[np.floating]) -> Floats:
        """Apply `features.word_weight` to the shares of running words that are drawn whole, not spelled.

        It multiplies their odds, relative to its default, so a weight of 0 leaves only the spelling.
        """
        weighted = shares * self.features.word_weight / FeatureSettings.word_weight
        return (weighted / (weighted + 1 - shares)).astype(np.float32)

    def listed_probabilities(self, places: NDArray[np.int64]) -> csr_array:
        """Return the (word, variety) probabilities that the lists give the words at these places in them.

        A place of -1 stands for an unlisted word. The unknown variety takes the mean over all lists.
        """
        rows = np.full(self.listed.vocabulary.size + 1, -1, np.int32)
        rows[places] = np.arange(len(places))
        words, lists, weights = take(self.listed.uses, rows[self.listed.uses.words] >= 0)
        frequencies = csr_array((weights, (rows[words], lists)), (len(places), self.lists))
        to_varieties = np.c_[np.eye(self.lists, len(self) - 1), np.full(self.lists, 1 / self.lists)]
        return frequencies @ csr_array((to_varieties * self.coverage).astype(np.float32))


def word_priors(
    words: Vocabulary, whole: csr_array, spelled: Floats, speller: Speller, costs: Costs
) -> tuple[Matrix, Floats]:
    """Return `whole + spelled * P(spelling)` as (word, variety), and a scale for each word.

    `whole` is (word, variety), and `spelled` is (variety,). Each row of the result has been multiplied by its
    scale, because the probabilities themselves would underflow.
    """
    priors, scales = np.empty(whole.shape, np.float32), np.empty(words.size, np.float32)
    grams, total = speller.longest_grams(words), np.empty(len(spelled), np.uint16)
    _word_priors(
        words.bounds, grams, costs, (whole.indptr, whole.indices, whole.data), spelled, total, priors, scales
    )
    return priors, scales


@compiled_for_vectors
def _word_priors(
    bounds: NDArray[np.int64],
    grams: Points,
    costs: Costs,
    whole: tuple[Points, Points, Floats],
    spelled: Floats,
    total: NDArray[np.uint16],
    priors: Matrix,
    scales: Floats,
) -> None:
    """Fill `priors` and `scales` for `word_priors`. `whole` is a CSR matrix, and `total` is scratch space."""
    starts, columns, values = whole
    for word in range(len(priors)):
        total[:] = 0
        for at in range(bounds[word] + word, bounds[word + 1] + word + 1):
            row, ahead = costs[u64(grams[at])], costs[u64(grams[min(at + 8, len(grams) - 1)])]
            for variety in range(0, len(total), 64):
                prefetch(ahead, variety)
            for variety in range(len(total)):
                total[variety] += row[variety]
        least, most, out = total[0], f32(0), priors[word]
        for variety in range(len(total)):
            least = min(least, total[variety])
        for cell in range(starts[word], starts[word + 1]):
            most = max(most, values[cell])
        # The scale brings the word's highest probability to about 1.
        log_spelled = -f32(least) / f32(STEPS)
        log_scale = -max(log_spelled, np.log(most)) if most > 0 else -log_spelled
        best, scales[word] = (
            np.exp(max(log_spelled + log_scale, f32(-20))),
            np.exp(min(log_scale, f32(_LOG_RANGE))),
        )
        for variety in range(len(total)):
            behind = min(u64(total[variety] - least), u64(_LOG_RANGE * STEPS))
            out[variety] = best * spelled[variety] * _PROBABILITY_OF_COST[behind]
        for cell in range(starts[word], starts[word + 1]):
            out[columns[cell]] += scales[word] * values[cell]
