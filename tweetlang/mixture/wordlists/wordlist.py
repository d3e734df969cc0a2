"""A word list, and the ways to make one from words, from texts and from other lists."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.text.alphabet import letters_of

LONGEST = 30_000  # words in a list
FULL = 0.85  # the coverage of a list of that length
_WORD = r"[\p{L}\p{M}\u200c\u200d]+(?:['’‘ʻ][\p{L}\p{M}]+)*"


@dataclass(eq=False)
class WordList:
    language: str
    words: pl.Series  # the most frequent first
    frequencies: NDArray[np.float64]  # relative to each other
    coverage: float = FULL  # the estimated share of the running words of posts that the list holds

    def draw(self, count: int, rng: np.random.Generator, power: float = 1.0) -> pl.Series:
        """Words at random; a power below 1 favours the rarer ones."""
        bounds = np.cumsum(self.frequencies**power)
        return self.words.gather(np.searchsorted(bounds, rng.random(count) * bounds[-1]))


def blend(language: str, parts: Iterable[tuple[WordList, float]], coverage: float) -> WordList:
    """One list, to which each part gives frequency in proportion to its weight."""
    frames = [
        pl.DataFrame({"word": part.words, "frequency": part.frequencies * (weight / part.frequencies.sum())})
        for part, weight in parts
        if len(part.words)
    ]
    # Summed by NumPy, whose order of adding is fixed
    rows = pl.concat(frames).filter(pl.col("word") != "")
    words = rows["word"].unique(maintain_order=True)
    frequencies = np.bincount(rows["word"].cast(pl.Enum(words)).to_physical(), rows["frequency"])
    order = np.argsort(-frequencies, kind="stable")[:LONGEST]
    return WordList(language, words.gather(order), frequencies[order].astype(float), coverage)


def combined(language: str, sources: Iterable[WordList]) -> WordList:
    """One list from several sources, each weighing as much as it covers.

    They hold much the same common words, so each adds only half of its share of what the best one misses.
    """
    parts = [part for part in sources if len(part.words)]
    best, *others = sorted((part.coverage for part in parts), reverse=True)
    missed = (1 - best) * math.prod(1 - coverage / 2 for coverage in others)
    return blend(language, [(part, part.coverage) for part in parts], 1 - missed)


def split(texts: Iterable[str], script: str) -> pl.Series:
    """The words of the texts that are wholly in the script, in lower case."""
    text = pl.Series([" ".join(texts)]).str.normalize("NFC").str.replace_all("İ", "i").str.to_lowercase()
    words = text.str.extract_all(_WORD)[0]
    return words.filter(words.str.contains(rf"^(?:{letters_of([script])}|[\p{{M}}\u200c\u200d'’‘ʻʼ])+$"))


def by_rank(language: str, words: pl.Series, coverage: float) -> WordList:
    """Frequencies by the Zipf-Mandelbrot law, for words of which only the order is known."""
    return WordList(language, words, 1 / (np.arange(len(words)) + 4.0), coverage)


def join_words(words: pl.Series, lengths: NDArray[np.int64], separator: str = " ") -> pl.Series:
    """Texts of the given numbers of words."""
    frame = pl.DataFrame({"text": np.repeat(np.arange(len(lengths)), lengths), "word": words})
    return frame.group_by("text", maintain_order=True).agg("word")["word"].list.join(separator)


def separator_of(language: str) -> str:
    return "" if language in ("ja", "zh") else " "
