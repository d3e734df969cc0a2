"""The corpus's words, and how likely a language is to use each of them before it has seen the corpus."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.method.mixture.spelling import LONGEST, log_spelling, spell_out
from tweetlang.method.mixture.wordlists import LISTED_SCRIPTS, WordList
from tweetlang.method.posts import Mask
from tweetlang.text.alphabet import DENSE_SCRIPTS, letters_of
from tweetlang.text.kernels import PLAIN
from tweetlang.text.words import slices, without_kinds, words_of

UNLISTED = 0.15  # the share of a language's words that its list lacks
LIST_ORDER, CORPUS_ORDER, UNKNOWN_ORDER = 4, 3, 2  # the longest n-gram of each kind of spelling model
LETTERS_IN_A_SCRIPT = 30
_UNSPACED_SCRIPTS = ("Thai", "Laoo", "Khmr", "Mymr")


def starts_in(words: pl.Series, scripts: Iterable[str]) -> Mask:
    return words.str.contains(f"^{letters_of(scripts)}").to_numpy()


@dataclass(eq=False)
class Tokens:
    """Each post's distinct words, as numbers."""

    vocabulary: pl.Series
    bounds: NDArray[np.int64]  # post n has the tokens from bounds[n] up to bounds[n + 1]
    words: NDArray[np.int32]
    kinds: NDArray[np.int8]

    @classmethod
    def of(cls, lines: pl.Series) -> Tokens:
        parts = [_distinct_words(part) for part in slices(lines)]
        vocabulary = pl.concat([part["word"].unique(maintain_order=True) for _, part in parts])
        vocabulary = vocabulary.unique(maintain_order=True)
        numbers = pl.Enum(vocabulary)
        words = np.concatenate(
            [part["word"].cast(numbers).to_physical() for _, part in parts], dtype=np.int32
        )
        bounds = np.concatenate([[0], *(sizes for sizes, _ in parts)]).cumsum()
        return cls(vocabulary, bounds, words, np.concatenate([part["kind"] for _, part in parts]))

    def spread(self, of_posts: NDArray[Any]) -> NDArray[Any]:
        """Each post's value, for each of its tokens."""
        return np.repeat(of_posts, np.diff(self.bounds))

    def word_list(self, language: str, posts: Mask) -> WordList:
        """The words of these posts, without names, places and hashtags."""
        counts = np.bincount(self.words[self.spread(posts) & (self.kinds == PLAIN)])
        used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return WordList(language, self.vocabulary.gather(used), counts[used].astype(float))

    @cached_property
    def spans(self) -> NDArray[np.int8]:
        """How many words each entry of the vocabulary amounts to: several, in scripts that use no spaces."""
        letters = self.vocabulary.str.len_chars().to_numpy()
        dense, unspaced = (
            starts_in(self.vocabulary, scripts) for scripts in (DENSE_SCRIPTS, _UNSPACED_SCRIPTS)
        )
        return np.select([dense, unspaced], [letters / 3, letters / 6], 1).round().clip(1, 8).astype(np.int8)

    @cached_property
    def _spelled(self) -> NDArray[np.int32]:
        return spell_out(self.vocabulary)

    def log_spelling(self, known: pl.Series, order: int = CORPUS_ORDER) -> NDArray[np.float32]:
        """The log-probability of each word of the vocabulary in a language that spells like `known`."""
        return log_spelling(spell_out(known), self._spelled, order)

    def log_listed(self, listed: WordList) -> NDArray[np.float32]:
        """The same in a listed language: a word's frequency, and its spelling for what the list lacks."""
        parts = _explode(without_kinds(words_of(listed.words)))
        parts = parts.with_columns(frequency=listed.frequencies[parts["row"].to_numpy()])
        found = (
            self.vocabulary.to_frame("token").with_row_index().join(parts, on="token", maintain_order="right")
        )
        frequencies = np.bincount(found["index"], found["frequency"], len(self.vocabulary))
        rows = np.flatnonzero(frequencies)
        result = self.log_spelling(parts["token"].unique(), LIST_ORDER) + np.float32(np.log(UNLISTED))
        result[rows] = np.logaddexp(
            result[rows], np.log((1 - UNLISTED) * frequencies[rows] / listed.frequencies.sum())
        )
        return result

    def log_unknown(self, lists: Sequence[WordList]) -> NDArray[np.float32]:
        """The same in a language of which nothing is known: it spells a little like all, in any script."""
        like_all = self.log_spelling(pl.concat([each.words.head(2000) for each in lists]), UNKNOWN_ORDER)
        letters = np.minimum(self.vocabulary.str.len_chars().to_numpy(), LONGEST) + 1
        at_random = (-np.log(LETTERS_IN_A_SCRIPT) * letters).astype(np.float32)
        return np.where(starts_in(self.vocabulary, LISTED_SCRIPTS), like_all, at_random)


def _explode(lines: pl.Series) -> pl.DataFrame:
    tokens = lines.str.split(" ").to_frame("token").with_row_index("row").explode("token")
    return tokens.filter(pl.col("token") != "")


def _distinct_words(lines: pl.Series) -> tuple[NDArray[np.int64], pl.DataFrame]:
    """How many each line has, and the words with their kinds."""
    token = pl.col("token")
    words = _explode(lines).select("row", word=token.str.slice(1), kind=token.str.head(1).cast(pl.Int8))
    words = words.unique(["row", "word"], keep="first", maintain_order=True)
    return np.bincount(words["row"], minlength=len(lines)), words.drop("row")
