"""The corpus's words, and how likely each hidden language is to use each of them before seeing the corpus."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.posts import without_kinds, words_of
from tweetlang.spelling import log_spelling, spell_out
from tweetlang.wordlists import WordList

UNLISTED = 0.15  # the share of a language's words that are not in its list
SPELLING_ORDER = 4


@dataclass(eq=False)
class Tokens:
    """Each post's distinct words, as numbers."""

    vocabulary: pl.Series
    bounds: NDArray[np.int64]  # post n has the tokens from bounds[n] up to bounds[n + 1]
    words: NDArray[np.int32]
    kinds: NDArray[np.int8]

    @classmethod
    def of(cls, lines: pl.Series) -> Tokens:
        token = pl.col("token")
        tokens = (
            _explode(lines)
            .select("row", word=token.str.slice(1), kind=token.str.head(1).cast(pl.Int8))
            .unique(["row", "word"], keep="first", maintain_order=True)
        )
        vocabulary = tokens["word"].unique(maintain_order=True)
        words = tokens["word"].cast(pl.Enum(vocabulary)).to_physical().to_numpy().astype(np.int32)
        bounds = np.searchsorted(tokens["row"].to_numpy(), np.arange(len(lines) + 1))
        return cls(vocabulary, bounds, words, tokens["kind"].to_numpy())

    def used_by(self, posts: NDArray[np.bool_], kind: int | None = None) -> NDArray[np.int32]:
        """The words of these posts, once for each post that has them."""
        chosen = np.repeat(posts, np.diff(self.bounds))
        return self.words[chosen if kind is None else chosen & (self.kinds == kind)]

    @cached_property
    def _spelled(self) -> NDArray[np.int32]:
        return spell_out(self.vocabulary)

    def log_spelling(self, known: pl.Series, order: int = SPELLING_ORDER) -> NDArray[np.float32]:
        """The log-probability of each word of the vocabulary in a language that spells like `known`."""
        return log_spelling(spell_out(known), self._spelled, order)

    def log_probability(self, listed: WordList) -> NDArray[np.float32]:
        """The log-probability of each word of the vocabulary: from the list, or failing that its spelling."""
        parts = _explode(without_kinds(words_of(listed.words)))
        parts = parts.with_columns(frequency=listed.frequencies[parts["row"].to_numpy()])
        known = parts.group_by("token", maintain_order=True).agg(pl.col("frequency").sum())
        found = self.vocabulary.to_frame("token").with_row_index().join(known, on="token")
        rows, shares = found["index"].to_numpy(), found["frequency"].to_numpy() / listed.frequencies.sum()
        result = self.log_spelling(known["token"]) + np.float32(np.log(UNLISTED))
        result[rows] = np.logaddexp(result[rows], np.log((1 - UNLISTED) * shares))
        return result


def _explode(lines: pl.Series) -> pl.DataFrame:
    tokens = lines.str.split(" ").to_frame("token").with_row_index("row").explode("token")
    return tokens.filter(pl.col("token") != "")
