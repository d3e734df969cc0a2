"""The shipped word lists as arrays, and the spelling model that they give.

Both are the same for every corpus and take seconds to compute, so they are kept in the user's cache folder.

A list holds the word frequencies of one *variety*, which is one way of writing a language. The *spelling
model* is a character n-gram model of each list's words, and a *gram* is one of its n-grams. The *unknown*
variety is the catch-all for the languages that the model lacks, and is spelled like an average of all lists.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from tweetlang.constants import CONSTANTS
from tweetlang.languages import table
from tweetlang.languages.lists import WordList, separator_of, word_list
from tweetlang.mixture.spelling import SCRIPT_ROWS, UNKNOWN_ORDER, Costs, Grams, Speller, Uses
from tweetlang.runtime.arrays import from_sparse_arrays, from_table_arrays, sparse_arrays, table_arrays
from tweetlang.runtime.cache import Arrays, digest, user_cache
from tweetlang.runtime.columns import take
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import Vocabulary, number, tokenise

# These limit time, memory and the size of a model.
GRAMS, GRAMS_FROM = 125_000, 400_000  # The n-gram table has so many rows, chosen from so many words.
SPELLING_WORDS = 12_000  # A list's spelling is learned from this many of its most frequent words.
RUNS, RUN_WORDS = 12_000, 4  # The number and mean length of the runs of words that `_with_runs` makes up.
_BLOCK = 32  # The number of lists whose n-grams are counted at once.


class ListSpelling(NamedTuple):
    """The spelling model of the lists alone."""

    speller: Speller
    costs: Costs  # It has a column for each list, and a last one for the unknown variety.
    counts: csr_array  # (list, gram)
    background: Floats  # (gram,): the counts of an average list, for the short grams only.


@dataclass(eq=False)
class Listed:
    """Word lists, one for each listed variety."""

    tags: list[str]
    coverage: Floats  # (list,): the share of the running words of posts that the list holds.
    vocabulary: Vocabulary  # It is sorted by key.
    # (list, word): each row sums to 1, and stores its most frequent words first. A last, empty column stands
    # for every unlisted word.
    frequencies: csr_array

    @property
    def languages(self) -> list[str]:
        """The language code of each list."""
        return [table.VARIETIES[tag].language for tag in self.tags]

    def take(self, kept: NDArray[np.bool_]) -> "Listed":
        """Return the lists that the mask keeps. They share this vocabulary."""
        rows = np.flatnonzero(kept)
        tags = [self.tags[at] for at in rows]
        return Listed(tags, self.coverage[rows], self.vocabulary, self.frequencies[rows])

    def find(self, keys: Keys) -> NDArray[np.int64]:
        """Return the place of each word in the vocabulary, or -1."""
        places, order = np.empty(len(keys), np.int64), keys.argsort()  # Sorted keys are found much faster.
        # The modulo keeps a key that sorts after every word within bounds.
        places[order] = self.vocabulary.keys.searchsorted(keys[order]) % self.vocabulary.size
        return np.where(self.vocabulary.keys[places] == keys, places, -1)

    def frequencies_at(self, places: NDArray[np.int64]) -> csr_array:
        """Return the (word, list) frequencies of the words at these places. A place of -1 gets zeros."""
        return self.frequencies[:, places].T.tocsr()

    def spelling(self, features: FeatureSettings) -> ListSpelling:
        """Return the spelling model of these lists, for the n-gram lengths of the settings."""
        orders = max(features.min_n, 2), features.max_n  # Single letters are always modelled.
        key = digest("spelling", self.tags, self.coverage, orders, CONSTANTS)
        found = user_cache().remember(key, lambda: self._learn_spelling(*orders))
        speller = Speller(from_table_arrays(Grams, found), *orders)
        return ListSpelling(speller, found["costs"], from_sparse_arrays("counts", found), found["background"])

    def _spelling_uses(self) -> Uses:
        """Return the words that each list's spelling is learned from, with weights that average 1."""
        cells = self.frequencies.tocoo()
        # Each entry's position within its row, which is the word's rank by frequency in that list.
        rank = np.arange(cells.nnz) - self.frequencies.indptr[cells.row]
        words, lists, frequencies = take(Uses(cells.col, cells.row, cells.data), rank < SPELLING_WORDS)
        weights = _normalised(frequencies**CONSTANTS.list_spelling_power, lists)
        return Uses(words, lists, weights * np.bincount(lists).astype(np.float32)[lists])

    def _learn_spelling(self, min_n: int, max_n: int) -> Arrays:
        """Choose the table of grams, count them in each list, and return the arrays of a `ListSpelling`."""
        uses, lists = self._spelling_uses(), len(self.tags)
        # In choosing the grams, a short list counts for nearly as much as a long one.
        weights = uses.weights / np.sqrt(np.bincount(uses.varieties))[uses.varieties]
        # `worth` is each word's total weight over all the lists.
        worth = np.bincount(uses.words, weights).astype(float)
        chosen = np.argsort(-worth, kind="stable")[: min(np.count_nonzero(worth), GRAMS_FROM)]
        grams = Grams.of_scripts().extended(self.vocabulary.take(chosen), worth[chosen], GRAMS, max_n)
        speller = Speller(grams, min_n, max_n)

        # Count a block of lists at a time, which bounds the size of the dense (gram, list) matrix.
        # `background` adds up each list's counts divided by its number of letters.
        costs, sparse, letters, background = [], [], [], np.zeros(len(grams.keys), np.float32)
        for start in range(0, lists, _BLOCK):
            block = take(uses, uses.varieties // _BLOCK == start // _BLOCK)
            block = block._replace(varieties=block.varieties - start)
            counts = speller.count(self.vocabulary, block, min(_BLOCK, lists - start))
            letters.append(counts[1:SCRIPT_ROWS].sum(axis=0))
            background += counts @ (1 / letters[-1])
            sparse.append(csr_array(counts).T.tocsr())
            costs.append(speller.costs(counts))
        # Scale their mean to a list of median size, and keep only the short grams.
        background *= np.median(np.concatenate(letters)) / lists * (grams.orders <= UNKNOWN_ORDER)
        costs.append(speller.costs(unknown_counts(background)[:, None]))
        tables = table_arrays(grams) | sparse_arrays("counts", vstack(sparse, "csr"))
        return tables | {"costs": np.hstack(costs), "background": background}


def unknown_counts(background: Floats) -> Floats:
    """Return the gram counts of the unknown variety.

    They are those of the average list, except that each script's count is raised to at least their mean.
    """
    # Rows 0 and 1 stand for no gram and for the end of a word. One row for each script follows.
    counts, scripts = background.copy(), slice(2, SCRIPT_ROWS)
    counts[scripts] = np.maximum(counts[scripts], counts[scripts].mean())
    return counts


def read_lists() -> Listed:
    """Return every shipped list."""
    found = user_cache().remember("word lists", _tokenise_lists)
    vocabulary, frequencies = from_table_arrays(Vocabulary, found), from_sparse_arrays("frequencies", found)
    return Listed(list(table.VARIETIES), found["coverage"], vocabulary, frequencies)


def _tokenise_lists() -> Arrays:
    """Pass the lists through the tokeniser, and add up the frequencies of entries that become one word."""
    texts, weights, coverage = [], [], []
    for tag in table.VARIETIES:
        listed = word_list(tag) if separator_of(tag) else _with_runs(word_list(tag))
        texts.append(pl.Series(listed.words))
        weights.append(listed.frequencies)
        coverage.append(listed.coverage)
    # Each entry of a list is tokenised as a text of its own, so `varieties` is (token,).
    tokens, vocabulary = tokenise(pl.concat(texts), Featuriser(FeatureSettings(), 0, alphabet()))
    varieties = tokens.spread(np.repeat(np.arange(len(texts)), list(map(len, texts))))
    # Pack each (variety, word) pair into one integer, and add up the frequencies of equal pairs.
    pairs, distinct = number((varieties << 32 | tokens.words).astype(np.uint64))
    frequencies = np.bincount(pairs, tokens.spread(np.concatenate(weights))).astype(float)
    words, varieties = distinct.astype(np.int32), (distinct >> np.uint64(32)).astype(np.int32)
    # Sort the vocabulary by key, for `Listed.find`. `places` maps each word's old number to its new one.
    by_key, places = np.argsort(vocabulary.keys), np.empty(vocabulary.size, np.int32)
    places[by_key] = np.arange(vocabulary.size)
    bounds = np.r_[0, np.bincount(varieties).cumsum()].astype(np.int32)
    shape = len(texts), vocabulary.size + 1
    matrix = csr_array((_normalised(frequencies, varieties), places[words], bounds), shape)
    tables = table_arrays(vocabulary.take(by_key)) | sparse_arrays("frequencies", matrix)
    return tables | {"coverage": np.array(coverage, np.float32)}


def _with_runs(listed: WordList) -> WordList:
    """Add random runs of words to a list of a language that is written without spaces.

    The tokeniser does not segment Chinese or Japanese, so their posts hold runs of words, not single ones.
    """
    rng = np.random.default_rng(0)
    # The lengths of the runs are geometrically distributed. `bounds` cuts the drawn words into runs.
    bounds = np.r_[0, rng.geometric(1 / RUN_WORDS, RUNS).cumsum()].tolist()
    drawn = listed.draw(bounds[-1], rng)
    words = listed.words + ["".join(drawn[start:end]) for start, end in pairwise(bounds)]
    frequencies = np.r_[listed.frequencies / RUN_WORDS, np.full(RUNS, 1 / RUNS)]
    order = np.argsort(-frequencies, kind="stable")
    return listed._replace(words=[words[at] for at in order], frequencies=frequencies[order])


def _normalised(weights: NDArray[np.floating], varieties: NDArray[np.int32]) -> Floats:
    """Scale the weights so that those of each variety sum to 1."""
    return (weights / np.bincount(varieties, weights)[varieties]).astype(np.float32)
