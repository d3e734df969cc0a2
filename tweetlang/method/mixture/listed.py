"""What the word lists say before any post is read: each list's words, and how it spells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.cache import user_cache
from tweetlang.method.mixture.spelling import Grams, Speller, Uses
from tweetlang.method.mixture.wordlists import all_word_lists
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import OTHER_SCRIPT, SCRIPTS, alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import Vocabulary, number, tokenise

FULL = 0.75  # the coverage from which a list is a full one
USED_SCRIPT = 0.1  # the share of a list's letters from which a script is one of its own
GRAMS = 110_000
GRAMS_FROM = 6000  # words of each list, in which the grams are chosen
COMMON_SPELLING = 0.25  # the power of a word's frequency by which its spelling counts


@dataclass(eq=False)
class Listed:
    """A lane for each list."""

    languages: list[str]
    coverage: NDArray[np.float32]
    vocabulary: Vocabulary
    uses: Uses  # the weights are frequencies, which add up to 1 in each lane
    grams: Grams
    counts: Uses  # of grams in place of words

    def scripts(self, language: str) -> set[str]:
        """Those that the language's lists are written in."""
        names, found = [*SCRIPTS, OTHER_SCRIPT], set()
        grams, lanes, counts = self.counts
        for lane in np.flatnonzero(np.array(self.languages) == language):
            own = (lanes == lane) & (grams >= 2) & (grams < 2 + len(names))  # see `Grams.of_scripts`
            found |= {names[gram - 2] for gram in grams[own][counts[own] > USED_SCRIPT * counts[own].sum()]}
        return found

    def is_full(self, language: str) -> bool:
        return bool((self.coverage[np.array(self.languages) == language] >= FULL).any())


@cache
def read_lists() -> Listed:
    found = user_cache().remember("word lists", _read)

    def part(kind: Any, name: str) -> Any:
        return kind(*(found[f"{name}.{field}"] for field in kind._fields))

    parts = part(Vocabulary, "vocabulary"), part(Uses, "uses"), part(Grams, "grams"), part(Uses, "counts")
    return Listed(found["languages"].tolist(), found["coverage"], *parts)


def _read() -> dict[str, NDArray[Any]]:
    lists = all_word_lists()
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    tokens, vocabulary = tokenise(pl.concat([each.words for each in lists]), featuriser)
    lanes = tokens.spread(np.repeat(np.arange(len(lists)), [len(each.words) for each in lists]))
    pairs, distinct = number((lanes << 32 | tokens.words).astype(np.uint64))
    frequencies = np.bincount(pairs, tokens.spread(np.concatenate([each.frequencies for each in lists])))
    words, lanes = distinct.astype(np.int32), (distinct >> np.uint64(32)).astype(np.int32)
    uses = Uses(words, lanes, _share_in_lane(frequencies, lanes))

    sizes = np.bincount(lanes)
    spelled = _share_in_lane(frequencies**COMMON_SPELLING, lanes) * sizes[lanes].astype(np.float32)
    early = np.arange(len(lanes)) - (sizes.cumsum() - sizes)[lanes] < GRAMS_FROM
    weights = spelled[early] / np.sqrt(np.minimum(sizes, GRAMS_FROM))[lanes[early]]
    grams = Grams.of_scripts().extended(vocabulary.take(words[early]), weights, GRAMS)
    counts = np.zeros((len(grams.keys), len(lists)), np.float32)
    Speller(grams).count(vocabulary, Uses(words, lanes, spelled), counts)
    cells = np.array(counts.nonzero(), np.int32)

    parts: dict[str, Any] = {
        "vocabulary": vocabulary,
        "uses": uses,
        "grams": grams,
        "counts": Uses(cells[0], cells[1], counts[counts > 0]),
    }
    return {
        "languages": np.array([each.language for each in lists]),
        "coverage": np.array([each.coverage for each in lists], np.float32),
        **{
            f"{name}.{field}": array
            for name, part in parts.items()
            for field, array in part._asdict().items()
        },
    }


def _share_in_lane(weights: NDArray[Any], lanes: NDArray[np.int32]) -> NDArray[np.float32]:
    return (weights / np.bincount(lanes, weights)[lanes]).astype(np.float32)
