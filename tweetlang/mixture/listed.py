"""The shipped word lists as arrays, and the spelling model that they give.

Both are the same for every corpus and take seconds to compute, so they are kept in the user's cache folder.

A list holds the word frequencies of one *variety*, which is one way of writing a language. The *spelling
model* is a character n-gram model of each list's words.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.memory import Arrays
from tweetlang.languages import table
from tweetlang.languages.lists import WordList, separator_of, word_list
from tweetlang.mixture.constants import CONSTANTS
from tweetlang.mixture.spelling import SCRIPT_ROWS, UNKNOWN_ORDER, Costs, Grams, Speller, Uses
from tweetlang.runtime.cache import digest, user_cache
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
    background: Floats  # (gram,): the counts of an average list, for the short grams only.


@dataclass(eq=False)
class Listed:
    """Word lists, one for each listed variety."""

    tags: list[str]
    coverage: Floats  # (list,): the share of the running words of posts that the list holds.
    vocabulary: Vocabulary  # It is sorted by key.
    uses: Uses  # Sorted by list, frequent words first. The weights are frequencies that sum to 1 in a list.

    @property
    def languages(self) -> list[str]:
        return [table.VARIETIES[tag].language for tag in self.tags]

    def take(self, kept: NDArray[np.bool_]) -> Listed:
        """Return the lists that the mask keeps. They share this vocabulary."""
        words, varieties, weights = take(self.uses, kept[self.uses.varieties])
        uses = Uses(words, kept.cumsum(dtype=np.int32)[varieties] - 1, weights)
        tags = [self.tags[at] for at in np.flatnonzero(kept)]
        return Listed(tags, self.coverage[kept], self.vocabulary, uses)

    def find(self, keys: Keys) -> NDArray[np.int64]:
        """Return the place of each word in the vocabulary, or -1."""
        places = self.vocabulary.keys.searchsorted(keys) % self.vocabulary.size
        return np.where(self.vocabulary.keys[places] == keys, places, -1)

    def highest_frequencies(self, keys: Keys) -> Floats:
        """Return each word's highest frequency in any list, which is 0 for an unlisted word."""
        highest = np.zeros(self.vocabulary.size + 1, np.float32)
        np.maximum.at(highest, self.uses.words, self.uses.weights)
        return highest[self.find(keys)]

    def spelling_uses(self) -> Uses:
        """Return the words that each list's spelling is learned from, with weights that average 1."""
        varieties = self.uses.varieties
        rank = np.arange(len(varieties)) - np.r_[0, np.bincount(varieties).cumsum()][varieties]
        words, varieties, frequencies = take(self.uses, rank < SPELLING_WORDS)
        sizes = np.bincount(varieties).astype(np.float32)[varieties]
        weights = _normalised(frequencies**CONSTANTS.list_spelling_power, varieties)
        return Uses(words, varieties, weights * sizes)

    def spelling(self, features: FeatureSettings) -> ListSpelling:
        """Return the spelling model of these lists, for the n-gram lengths of the settings."""
        orders = max(features.min_n, 2), features.max_n  # Single letters are always modelled.
        key = digest("spelling", self.tags, self.coverage, orders)
        found = user_cache().remember(key, lambda: self._learn_spelling(*orders))
        return ListSpelling(Speller(from_named(Grams, found), *orders), found["costs"], found["background"])

    def _learn_spelling(self, min_n: int, max_n: int) -> Arrays:
        uses, lists = self.spelling_uses(), len(self.tags)
        # In choosing the grams, a short list counts for nearly as much as a long one.
        weights = uses.weights / np.sqrt(np.bincount(uses.varieties))[uses.varieties]
        worth = np.bincount(uses.words, weights).astype(float)
        chosen = np.argsort(-worth, kind="stable")[: min(np.count_nonzero(worth), GRAMS_FROM)]
        grams = Grams.of_scripts().extended(self.vocabulary.take(chosen), worth[chosen], GRAMS, max_n)
        speller = Speller(grams, min_n, max_n)

        costs, background, letters = [], np.zeros(len(grams.keys), np.float32), []
        for start in range(0, lists, _BLOCK):
            block = take(uses, uses.varieties // _BLOCK == start // _BLOCK)
            block = block._replace(varieties=block.varieties - start)
            counts = speller.count(self.vocabulary, block, min(_BLOCK, lists - start))
            letters.append(counts[1:SCRIPT_ROWS].sum(axis=0))
            background += counts @ (1 / letters[-1])
            costs.append(speller.costs(counts))
        background *= np.median(np.concatenate(letters)) / lists * (grams.orders <= UNKNOWN_ORDER)
        costs.append(speller.costs(unknown_counts(background)[:, None]))
        return {**named(grams), "costs": np.hstack(costs), "background": background}


def named(*tables: Any) -> Arrays:
    """Flatten named tuples of arrays into the dictionary that a `Cache` stores."""
    return {f"{type(t).__name__}.{name}": array for t in tables for name, array in t._asdict().items()}


def from_named(kind: Any, arrays: Arrays) -> Any:
    """Rebuild the named tuple of this class from the result of `named`."""
    return kind(*(arrays[f"{kind.__name__}.{name}"] for name in kind._fields))


def unknown_counts(background: Floats) -> Floats:
    """Return the gram counts of the unknown variety: the average list's, with no script left rare."""
    counts, scripts = background.copy(), slice(2, SCRIPT_ROWS)
    counts[scripts] = np.maximum(counts[scripts], counts[scripts].mean())
    return counts


def read_lists() -> Listed:
    """Return every shipped list."""
    found = user_cache().remember("word lists", _tokenise_lists)
    vocabulary, uses = from_named(Vocabulary, found), from_named(Uses, found)
    return Listed(list(table.VARIETIES), found["coverage"], vocabulary, uses)


def _tokenise_lists() -> Arrays:
    """Pass the lists through the tokeniser, and add up the frequencies of entries that become one word."""
    texts, weights, coverage = [], [], []
    for tag in table.VARIETIES:
        listed = word_list(tag) if separator_of(tag) else _with_runs(word_list(tag))
        texts.append(pl.Series(listed.words))
        weights.append(listed.frequencies)
        coverage.append(listed.coverage)
    tokens, vocabulary = tokenise(pl.concat(texts), Featuriser(FeatureSettings(), 0, alphabet()))
    varieties = tokens.spread(np.repeat(np.arange(len(texts)), list(map(len, texts))))
    pairs, distinct = number((varieties << 32 | tokens.words).astype(np.uint64))
    frequencies = np.bincount(pairs, tokens.spread(np.concatenate(weights))).astype(float)
    words, varieties = distinct.astype(np.int32), (distinct >> np.uint64(32)).astype(np.int32)
    by_key, places = np.argsort(vocabulary.keys), np.empty(vocabulary.size, np.int32)
    places[by_key] = np.arange(vocabulary.size)
    uses = Uses(places[words], varieties, _normalised(frequencies, varieties))
    return {**named(vocabulary.take(by_key), uses), "coverage": np.array(coverage, np.float32)}


def _with_runs(listed: WordList) -> WordList:
    """Add random runs of words to a list of a language that is written without spaces.

    The tokeniser does not segment Chinese or Japanese, so their posts hold runs of words, not single ones.
    """
    rng = np.random.default_rng(0)
    bounds = np.r_[0, rng.geometric(1 / RUN_WORDS, RUNS).cumsum()].tolist()
    drawn = listed.draw(bounds[-1], rng)
    words = listed.words + ["".join(drawn[start:end]) for start, end in pairwise(bounds)]
    frequencies = np.r_[listed.frequencies / RUN_WORDS, np.full(RUNS, 1 / RUNS)]
    order = np.argsort(-frequencies, kind="stable")
    return listed._replace(words=[words[at] for at in order], frequencies=frequencies[order])


def _normalised(weights: NDArray[np.floating], varieties: NDArray[np.int32]) -> Floats:
    """Scale the weights so that those of each variety sum to 1."""
    return (weights / np.bincount(varieties, weights)[varieties]).astype(np.float32)
