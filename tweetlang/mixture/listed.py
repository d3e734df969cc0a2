"""What the word lists say before any post is read: each list's words, and how it spells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.languages import table
from tweetlang.languages.lists import WordList, separator_of, word_list
from tweetlang.mixture.spelling import Grams, Uses
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.splitting import Floats
from tweetlang.text.vocabulary import Vocabulary, number, tokenise

FULL = 0.8  # the coverage from which a list is a full one
RUNS, RUN_WORDS = 30_000, 4
GRAMS = 125_000
GRAMS_FROM = 6000  # words of each list, in which the grams are chosen
COMMON_SPELLING = 0.25  # the power of a word's frequency by which its spelling counts


@dataclass(eq=False)
class Listed:
    """A variety for each list."""

    tags: list[str]
    coverage: NDArray[np.float32]
    vocabulary: Vocabulary
    uses: Uses  # by variety, the commonest first; the weights are frequencies, which add up to 1 in each

    @cached_property
    def languages(self) -> list[str]:
        return [table.VARIETIES[tag].language for tag in self.tags]

    @cached_property
    def spelled(self) -> Floats:
        """How much each of the uses counts in spelling."""
        varieties = self.uses.varieties
        shares = _share_in_variety(self.uses.weights**COMMON_SPELLING, varieties)
        return shares * np.bincount(varieties).astype(np.float32)[varieties]

    @cached_property
    def grams(self) -> Grams:
        words, varieties, _ = self.uses
        sizes = np.bincount(varieties)
        early = np.arange(len(varieties)) - (sizes.cumsum() - sizes)[varieties] < GRAMS_FROM
        weights = self.spelled[early] / np.sqrt(np.minimum(sizes, GRAMS_FROM))[varieties[early]]
        totals = np.bincount(words[early], weights).astype(np.float32)
        chosen = np.flatnonzero(totals)
        return Grams.of_scripts().extended(self.vocabulary.take(chosen), totals[chosen], GRAMS)

    def take(self, kept: NDArray[np.bool_]) -> Listed:
        """Only the varieties that the mask keeps."""
        words, varieties, weights = (column[kept[self.uses.varieties]] for column in self.uses)
        used = np.bincount(words, minlength=self.vocabulary.size) > 0
        uses = Uses(
            used.cumsum(dtype=np.int32)[words] - 1, kept.cumsum(dtype=np.int32)[varieties] - 1, weights
        )
        tags = [self.tags[at] for at in np.flatnonzero(kept)]
        return Listed(tags, self.coverage[kept], self.vocabulary.take(np.flatnonzero(used)), uses)

    def scripts(self, language: str) -> set[str]:
        return table.listed_scripts(language)

    def is_full(self, language: str) -> bool:
        return table.is_full(language)


@cache
def read_lists() -> Listed:
    texts, weights, coverage = [], [], []
    for tag in table.VARIETIES:
        listed = word_list(tag) if separator_of(tag) else _with_runs(word_list(tag))
        texts.append(pl.Series(listed.words))
        weights.append(listed.frequencies)
        coverage.append(listed.coverage)
    tokens, vocabulary = tokenise(pl.concat(texts), Featuriser(FeatureSettings(), 0, alphabet()))
    varieties = tokens.spread(np.repeat(np.arange(len(texts)), list(map(len, texts))))
    pairs, distinct = number((varieties << 32 | tokens.words).astype(np.uint64))
    frequencies = np.bincount(pairs, tokens.spread(np.concatenate(weights)))
    words, varieties = distinct.astype(np.int32), (distinct >> np.uint64(32)).astype(np.int32)
    uses = Uses(words, varieties, _share_in_variety(frequencies, varieties))
    return Listed(list(table.VARIETIES), np.array(coverage, np.float32), vocabulary, uses)


def _with_runs(listed: WordList) -> WordList:
    """Chinese and Japanese words run together, so their posts hold runs of words rather than the words."""
    rng = np.random.default_rng(0)
    bounds = np.r_[0, rng.geometric(1 / RUN_WORDS, RUNS).cumsum()].tolist()
    words = listed.draw(bounds[-1], rng)
    runs = ["".join(words[start:end]) for start, end in pairwise(bounds)]
    frequencies = np.r_[listed.frequencies / RUN_WORDS, np.full(RUNS, 1 / RUNS)]
    return listed._replace(words=listed.words + runs, frequencies=frequencies)


def _share_in_variety(weights: NDArray[Any], varieties: NDArray[np.int32]) -> NDArray[np.float32]:
    return (weights / np.bincount(varieties, weights)[varieties]).astype(np.float32)
