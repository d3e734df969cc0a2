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
from tweetlang.runtime.cache import user_cache
from tweetlang.runtime.columns import take
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import Vocabulary, number, tokenise

RUNS, RUN_WORDS = 12_000, 4
GRAMS, GRAMS_FROM = 125_000, 400_000  # chosen in so many words
SPELLED = 12_000  # the commonest words of a list, which teach its spelling
COMMON_SPELLING = 0.5  # the power of a word's frequency by which its spelling counts
_PARTS: tuple[Any, ...] = Vocabulary, Uses, Grams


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
    def spelled(self) -> Uses:
        """The words from which each variety's spelling is learned, and how much each counts."""
        varieties = self.uses.varieties
        early = np.arange(len(varieties)) - np.r_[0, np.bincount(varieties).cumsum()][varieties] < SPELLED
        words, varieties, frequencies = take(self.uses, early)
        sizes = np.bincount(varieties).astype(np.float32)[varieties]
        return Uses(words, varieties, _share_in_variety(frequencies**COMMON_SPELLING, varieties) * sizes)

    @cached_property
    def grams(self) -> Grams:
        """Those that weigh most, where a short list counts for nearly as much as a long one."""
        words, varieties, weights = self.spelled
        totals = np.bincount(words, weights / np.sqrt(np.bincount(varieties))[varieties]).astype(np.float32)
        chosen = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), GRAMS_FROM)]
        return Grams.of_scripts().extended(self.vocabulary.take(chosen), totals[chosen], GRAMS)

    def take(self, kept: NDArray[np.bool_]) -> Listed:
        """Only the varieties that the mask keeps."""
        words, varieties, weights = take(self.uses, kept[self.uses.varieties])
        used = np.bincount(words, minlength=self.vocabulary.size) > 0
        uses = Uses(
            used.cumsum(dtype=np.int32)[words] - 1, kept.cumsum(dtype=np.int32)[varieties] - 1, weights
        )
        tags = [self.tags[at] for at in np.flatnonzero(kept)]
        return Listed(tags, self.coverage[kept], self.vocabulary.take(np.flatnonzero(used)), uses)


@cache
def read_lists() -> Listed:
    """Every list. Tokenising them takes a few seconds, so the result is kept in the user's cache folder."""
    found = user_cache().remember("word lists", lambda: _as_arrays(_tokenised()))
    vocabulary, uses, grams = (
        kind(*(found[f"{kind.__name__}.{each}"] for each in kind._fields)) for kind in _PARTS
    )
    listed = Listed(list(table.VARIETIES), found["coverage"], vocabulary, uses)
    listed.grams = grams
    return listed


def _as_arrays(listed: Listed) -> dict[str, NDArray[Any]]:
    parts: tuple[Any, ...] = listed.vocabulary, listed.uses, listed.grams
    named = {f"{type(part).__name__}.{name}": each for part in parts for name, each in part._asdict().items()}
    return {"coverage": listed.coverage, **named}


def _tokenised() -> Listed:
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
    drawn = listed.draw(bounds[-1], rng)
    words = listed.words + ["".join(drawn[start:end]) for start, end in pairwise(bounds)]
    frequencies = np.r_[listed.frequencies / RUN_WORDS, np.full(RUNS, 1 / RUNS)]
    order = np.argsort(-frequencies, kind="stable")
    return listed._replace(words=[words[at] for at in order], frequencies=frequencies[order])


def _share_in_variety(weights: NDArray[Any], varieties: NDArray[np.int32]) -> NDArray[np.float32]:
    return (weights / np.bincount(varieties, weights)[varieties]).astype(np.float32)
