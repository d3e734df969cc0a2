"""The spelling model: a character n-gram language model of the words of each variety.

It gives a probability to any word, and so covers the words that neither a list nor the corpus holds. The
n-grams ("grams") of all varieties share one table. Probabilities are smoothed by Witten-Bell interpolation,
and stored as *costs*: negative log-probabilities, rounded to one byte.

A *variety* is one way of writing a language. The *unknown* variety is the catch-all for all other languages.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier.index import Buckets, build_index, gram_key, gram_row, script_keys
from tweetlang.constants import CONSTANTS
from tweetlang.mixture.expectation import Matrix
from tweetlang.runtime.columns import join, take
from tweetlang.runtime.jit import compiled
from tweetlang.text.alphabet import DENSE_SCRIPTS, LATIN, OTHER_SCRIPT, SCRIPT_SHIFT, SCRIPTS, script_id
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import Vocabulary, number, places_in

Costs = NDArray[np.uint8]  # (gram, variety): -log P(last letter | the letters before it), times STEPS
Links = tuple[Points, Points]  # For each gram, the row of its suffix and that of its history.

STEPS = 8  # A cost is a negative natural logarithm times this number, so its resolution is 1/8 nat.
UNKNOWN_ORDER = 3  # The unknown variety's model has no longer n-grams, so that it fits no language closely.
_SCRIPT_PSEUDOCOUNT = 0.01
# The number of letters over which each row of order 0 spreads its probability evenly. The rows are: no gram,
# the end of a word, each named script, and all the other scripts together.
_ALPHABET_SIZES = [1, 1, *(3000 if script in DENSE_SCRIPTS else 60 for script in SCRIPTS), 300]
SCRIPT_ROWS = len(_ALPHABET_SIZES)  # Every table of grams begins with these rows of order 0.


class Uses(NamedTuple):
    """A sparse word x variety matrix in coordinate form: three arrays of equal length."""

    words: Points
    varieties: Points
    weights: Floats


class Grams(NamedTuple):
    """A table of character n-grams, in which every gram comes after its suffixes.

    Row 0 stands for no gram. The next rows have order 0, and each stands for any letter of one script.
    """

    keys: Keys
    orders: NDArray[np.int8]  # The number of letters, counting the spaces around the word.
    shorter: Keys  # The key of the gram without its first letter.
    history: Keys  # The key of the gram without its last letter.

    @classmethod
    def of_scripts(cls) -> "Grams":
        """Return the table with only the grams of order 0. The first is for the end of a word."""
        scripts = np.arange(script_id(OTHER_SCRIPT) + 1) << SCRIPT_SHIFT
        keys = np.r_[np.uint64(0), script_keys(scripts)]
        return cls(keys, np.zeros(len(keys), np.int8), np.zeros_like(keys), np.zeros_like(keys))

    def extended(self, words: Vocabulary, weights: Floats, most: int, max_n: int = 4) -> "Grams":
        """Return this table of scripts followed by the `most` grams that weigh most in the words.

        Single letters are chosen before all longer grams.
        """
        sizes = np.diff(words.bounds) + 1
        keys_at = np.empty((sizes.sum(), max_n + 1), np.uint64)  # (letter of a word, order)
        _write_keys(words, keys_at)
        # `weight` repeats each word's weight for each row of `keys_at`. `parts` collects the distinct grams
        # of each order, starting with an empty table, and `totals` their summed weights.
        weight, parts, totals = np.repeat(weights, sizes), [take(self, slice(0))], [np.zeros(0)]
        for order in range(1, max_n + 1):
            # Near a word's start there are too few letters for this order, and the key repeats the last.
            places = np.flatnonzero(keys_at[:, order] != keys_at[:, order - 1])
            numbers, keys = number(keys_at[places, order])
            place = np.empty(len(keys), np.int64)  # One occurrence of each distinct gram.
            place[numbers] = places
            history = keys_at[place - 1, order - 1] if order > 1 else np.zeros_like(keys)
            parts.append(Grams(keys, np.full(len(keys), order, np.int8), keys_at[place, order - 1], history))
            totals.append(np.bincount(numbers, weight[places], len(keys)).astype(float))
        found, total = join(parts), np.concatenate(totals)
        # Take the single letters and then the heaviest grams. Sorting by order puts suffixes first.
        best = np.lexsort((-total, found.orders > 1))[:most]
        return join([self, take(found, best[np.argsort(found.orders[best], kind="stable")])])


class Speller:
    """Counts the grams of one table in words, and smooths the counts into costs.

    Runs of `min_n` to `max_n` letters are modelled. Whatever `min_n` is, the model finally backs off to
    single letters, and from those to their script.
    """

    def __init__(self, grams: Grams, min_n: int, max_n: int) -> None:
        self.grams, self.min_n, self.max_n, self.index = grams, min_n, max_n, build_index(grams.keys)
        # For each gram, the rows of its `Grams.shorter` and `Grams.history`, or 0 if the table lacks them.
        self.shorter, self.history = (np.maximum(places_in(grams.keys, keys), 0) for keys in grams[2:])
        dense_scripts = np.array([script_id(script) for script in DENSE_SCRIPTS]) << SCRIPT_SHIFT
        # These three masks say whether a gram ends in a letter of a syllabic script (DENSE_SCRIPTS), whether
        # it has a Latin letter, and whether it ends in a doubled letter.
        self._dense = np.isin(grams.keys, script_keys(dense_scripts))
        self._latin = grams.keys == script_keys(np.array([LATIN]))
        self._doubled = (self.shorter == self.history) & (grams.orders == 2)
        # Each pass hands these properties on from shorter grams to the grams that are one letter longer.
        for _ in range(max_n):
            self._dense |= self._dense[self.shorter]
            self._latin |= self._latin[self.shorter] | self._latin[self.history]
            self._doubled |= self._doubled[self.shorter]

    def longest_grams(self, words: Vocabulary) -> Points:
        """Return the row of the longest known gram at each letter of each word, and at each word's end."""
        rows = np.empty(len(words.letters) + words.size, np.int32)
        _find_grams(words, self.index, self.max_n, rows)
        return rows

    def count(self, words: Vocabulary, uses: Uses, varieties: int) -> Matrix:
        """Return the weighted count of each gram in the words of each variety, as (gram, variety)."""
        counts = np.zeros((len(self.shorter), varieties), np.float32)
        _count(words, uses, self.index, self.max_n, self.shorter, counts)
        return counts

    def costs(self, counts: Matrix, pruned: csr_array | None = None) -> Costs:
        """Smooth the (gram, variety) counts into costs. `counts` is overwritten.

        `pruned` holds further counts from which some grams were cut. A history's occurrences whose next
        letter was cut are taken out of its total, so that the cut makes no letter less likely.
        """
        # `totals` counts how often each gram occurs as a history. That count is in the denominator of the
        # probabilities of the grams that extend it by one letter.
        totals = counts
        if pruned is not None and pruned.nnz:
            cells = pruned.tocoo()
            totals = counts.copy()
            np.add.at(counts, (cells.row, cells.col), cells.data)
            np.add.at(totals, (self.history[cells.row], cells.col), cells.data)
        probabilities = np.empty_like(counts)
        counts[0] = 0
        by_script = counts[:SCRIPT_ROWS] + _SCRIPT_PSEUDOCOUNT
        totals[0] = by_script.sum(axis=0)  # Row 0 is the empty history, which precedes every letter.
        probabilities[:SCRIPT_ROWS] = by_script / totals[0] / np.array(_ALPHABET_SIZES)[:, None]
        back_off = np.full_like(counts, CONSTANTS.back_off)
        # `back_off` is (history, variety): the pseudo-count that is given to the next shorter history. A huge
        # one makes the grams of 2 to `min_n - 1` letters take the probability of their suffix unchanged.
        back_off[(self.grams.orders > 0) & (self.grams.orders + 1 < self.min_n)] = 1e12
        per_type = np.float32(CONSTANTS.back_off_per_type)
        _interpolate(counts, totals, (self.shorter, self.history), per_type, back_off, probabilities)
        # Posts often lengthen words, as in "sooo", so a letter that repeats the last gets extra probability.
        probabilities[self._doubled] += CONSTANTS.lengthening
        costs = np.log(probabilities, out=probabilities)
        costs *= -STEPS
        costs[0] = 0
        return np.rint(costs.clip(0, 255, out=costs), out=costs).astype(np.uint8)

    def fit_unknown(self, costs: Costs, fits: tuple[float, float]) -> None:
        """Lower the unknown variety's costs in place, so that it wins the texts that fit no language well.

        Its probability for each letter is raised to at least a fraction of the highest that any variety gives
        that letter. It then wins a text on which every language averages less than that fraction of the best.
        `fits` holds the fraction for Latin letters, and then the one for other alphabets. Syllabic scripts
        have too many signs for such a test, and keep their costs.
        """
        best = costs.min(axis=1)
        # A gram that is longer than UNKNOWN_ORDER takes the best cost of its suffix of that length.
        for order in range(UNKNOWN_ORDER + 1, self.max_n + 1):
            best = np.where(self.grams.orders == order, best[self.shorter], best)
        limit = np.rint(best - STEPS * np.log(np.where(self._latin, *fits)))
        costs[:, -1] = np.where(self._dense, costs[:, -1], np.minimum(costs[:, -1], limit))


@compiled
def _write_keys(words: Vocabulary, out: NDArray[np.uint64]) -> None:
    """Write the keys of the grams of every order that end at each letter, and at each word's end."""
    place = 0
    for word in range(len(words.keys)):
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        for at in range(len(letters) + 1):
            for order in range(out.shape[1]):
                out[place, order] = gram_key(letters, at, order)
            place += 1


@compiled
def _find_grams(words: Vocabulary, index: Buckets, max_n: int, out: Points) -> None:
    """Write the result of `Speller.longest_grams`."""
    for word in range(len(words.keys)):
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        for at in range(len(letters) + 1):
            out[words.bounds[word] + word + at] = gram_row(index, letters, at, max_n)


@compiled
def _count(words: Vocabulary, uses: Uses, index: Buckets, max_n: int, shorter: Points, out: Matrix) -> None:
    """Count the longest known gram at each letter, and then add each gram's counts to its suffixes'."""
    for use, word in enumerate(uses.words):
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        for at in range(len(letters) + 1):
            out[gram_row(index, letters, at, max_n), uses.varieties[use]] += uses.weights[use]
    for gram in range(len(out) - 1, 0, -1):
        own, suffix = out[gram], out[u64(shorter[gram])]
        for variety in range(len(own)):
            suffix[variety] += own[variety]


@compiled
def _interpolate(
    counts: Matrix, totals: Matrix, links: Links, per_type: float, back_off: Matrix, out: Matrix
) -> None:
    """Fill `out` for the grams of order 1 and up by Witten-Bell interpolation.

    The more distinct letters have followed a history, the more weight goes to the shorter history.
    """
    shorter, history = links
    for gram in range(SCRIPT_ROWS, len(counts)):
        count, weight = counts[gram], back_off[u64(history[gram])]
        for variety in range(len(count)):
            weight[variety] += per_type * min(count[variety], np.float32(1))
    for gram in range(SCRIPT_ROWS, len(counts)):
        count, lower, own = counts[gram], out[u64(shorter[gram])], out[gram]
        total, weight = totals[u64(history[gram])], back_off[u64(history[gram])]
        for variety in range(len(count)):
            smoothed = count[variety] + weight[variety] * lower[variety]
            own[variety] = smoothed / (max(total[variety], count[variety]) + weight[variety])
