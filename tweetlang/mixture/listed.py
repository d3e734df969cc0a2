"""What the word lists say before any post is read: each list's words, and how it spells."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.mixture.spelling import Grams, Uses
from tweetlang.mixture.wordlists import WordList, all_word_lists, join_words, separator_of
from tweetlang.runtime.cache import user_cache
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import OTHER_SCRIPT, SCRIPT_SHIFT, SCRIPTS, alphabet, script_id
from tweetlang.text.features import Featuriser
from tweetlang.text.splitting import Floats
from tweetlang.text.vocabulary import Vocabulary, number, tokenise

FULL = 0.75  # the coverage from which a list is a full one
USED_SCRIPT = 0.1  # the share of a list's words from which a script is one of its own
RUNS, RUN_WORDS = 30_000, 4
GRAMS = 125_000
GRAMS_FROM = 6000  # words of each list, in which the grams are chosen
COMMON_SPELLING = 0.25  # the power of a word's frequency by which its spelling counts


@dataclass(eq=False)
class Listed:
    """A variety for each list."""

    languages: list[str]
    coverage: NDArray[np.float32]
    vocabulary: Vocabulary
    uses: Uses  # the weights are frequencies, which add up to 1 in each variety
    spelled: Floats  # how much each of the uses counts in spelling
    grams: Grams
    by_script: NDArray[np.float64]  # variety x script: the share of its words

    def scripts(self, language: str) -> set[str]:
        """Those that the language's lists are written in."""
        used = (self.by_script[np.array(self.languages) == language] > USED_SCRIPT).any(axis=0)
        return {script for script in [*SCRIPTS, OTHER_SCRIPT] if used[script_id(script)]}

    def is_full(self, language: str) -> bool:
        return bool((self.coverage[np.array(self.languages) == language] >= FULL).any())


@cache
def read_lists() -> Listed:
    found = user_cache().remember("word lists", _read)

    def part(kind: Any, name: str) -> Any:
        return kind(*(found[f"{name}.{field}"] for field in kind._fields))

    parts = part(Vocabulary, "vocabulary"), part(Uses, "uses"), found["spelled"], part(Grams, "grams")
    return Listed(found["languages"].tolist(), found["coverage"], *parts, found["by_script"])


def _read() -> dict[str, NDArray[Any]]:
    lists = list(map(_as_written, all_word_lists()))
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    tokens, vocabulary = tokenise(pl.concat([each.words for each in lists]), featuriser)
    varieties = tokens.spread(np.repeat(np.arange(len(lists)), [len(each.words) for each in lists]))
    pairs, distinct = number((varieties << 32 | tokens.words).astype(np.uint64))
    frequencies = np.bincount(pairs, tokens.spread(np.concatenate([each.frequencies for each in lists])))
    words, varieties = distinct.astype(np.int32), (distinct >> np.uint64(32)).astype(np.int32)
    uses = Uses(words, varieties, _share_in_variety(frequencies, varieties))

    sizes = np.bincount(varieties)
    spelled = _share_in_variety(frequencies**COMMON_SPELLING, varieties) * sizes[varieties].astype(np.float32)
    early = np.arange(len(varieties)) - (sizes.cumsum() - sizes)[varieties] < GRAMS_FROM
    weights = spelled[early] / np.sqrt(np.minimum(sizes, GRAMS_FROM))[varieties[early]]
    grams = Grams.of_scripts().extended(vocabulary.take(words[early]), weights, GRAMS)
    by_script = np.zeros((len(lists), script_id(OTHER_SCRIPT) + 1))
    np.add.at(by_script, (varieties, vocabulary.scripts[words] >> SCRIPT_SHIFT), uses.weights)

    parts: dict[str, Any] = {"vocabulary": vocabulary, "uses": uses, "grams": grams}
    return {
        "languages": np.array([each.language for each in lists]),
        "spelled": spelled,
        "by_script": by_script,
        "coverage": np.array([each.coverage for each in lists], np.float32),
        **{
            f"{name}.{field}": array
            for name, part in parts.items()
            for field, array in part._asdict().items()
        },
    }


def _as_written(listed: WordList) -> WordList:
    """Chinese and Japanese words run together, so their posts hold runs of words rather than the words."""
    if separator_of(listed.language):
        return listed
    rng = np.random.default_rng(0)
    lengths = rng.geometric(1 / RUN_WORDS, RUNS)
    runs = join_words(listed.draw(int(lengths.sum()), rng), lengths, "")
    frequencies = np.r_[listed.frequencies / listed.frequencies.sum() / RUN_WORDS, np.full(RUNS, 1 / RUNS)]
    return replace(listed, words=pl.concat([listed.words, runs]), frequencies=frequencies)


def _share_in_variety(weights: NDArray[Any], varieties: NDArray[np.int32]) -> NDArray[np.float32]:
    return (weights / np.bincount(varieties, weights)[varieties]).astype(np.float32)
