"""Word frequency lists while they are being built, and the operations that make and combine them.

Each list belongs to one *variety*, which is one way of writing a language, such as Hindi in Latin letters.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.languages.table import Variety

MOST_WORDS = 60_000  # in one list
_WORD = r"[\p{L}\p{M}\u200c\u200d]+(?:['’‘ʻ][\p{L}\p{M}]+)*"
# Text in a script without spaces is cut into pieces of this many letters, so that no list holds a sentence.
_PIECE_LENGTHS = {"Hani": 2, "Yiii": 2} | dict.fromkeys(["Thai", "Laoo", "Khmr", "Mymr"], 12)


@dataclass(eq=False)
class Counts:
    """A list of words with their frequencies.

    Attributes
    ----------
    words
        The words. One may appear several times until the list is merged or blended.
    frequencies
        Shape (words,). Only their ratios matter, so they need not add up to 1.
    coverage
        The estimated share of the word tokens in posts that are on the list.
    """

    words: pl.Series
    frequencies: NDArray[np.float64]
    coverage: float

    def take(self, which: slice | NDArray[np.bool_]) -> Counts:
        """Return the words that a slice or a mask selects."""
        rows = np.arange(len(self.words))[which]
        return replace(self, words=self.words.gather(rows), frequencies=self.frequencies[rows])

    def scaled(self, factor: float) -> Counts:
        """Return the list with every frequency multiplied by the factor."""
        return replace(self, frequencies=self.frequencies * factor)

    def of(self, words: pl.Series) -> NDArray[np.float64]:
        """Return the frequency of each of the given words, or 0 for one that is not on the list."""
        own = pl.DataFrame({"word": self.words, "frequency": self.frequencies}).unique("word", keep="first")
        found = words.to_frame("word").join(own, on="word", how="left", maintain_order="left")
        return found["frequency"].fill_null(0).to_numpy()


def merged(parts: Iterable[Counts], coverage: float) -> Counts:
    """Add up each word's frequencies in all the parts, and return one list with the most frequent first."""
    frames = [pl.DataFrame({"word": part.words, "frequency": part.frequencies}) for part in parts]
    rows = pl.concat(frames).filter(pl.col("word") != "", pl.col("frequency") > 0)
    words = rows["word"].unique(maintain_order=True)
    # NumPy adds in a fixed order and polars does not, and the build must be reproducible.
    frequencies = np.bincount(rows["word"].cast(pl.Enum(words)).to_physical(), rows["frequency"])
    order = np.argsort(-frequencies.astype(np.float32), kind="stable")[:MOST_WORDS]
    return Counts(words.gather(order), frequencies[order].astype(float), coverage)


def blend(parts: Iterable[tuple[Counts, float]], coverage: float) -> Counts:
    """Return the weighted mixture of several lists, each of which is normalised first."""
    return merged(
        (part.scaled(weight / part.frequencies.sum()) for part, weight in parts if len(part.words)), coverage
    )


def combined(sources: Iterable[Counts]) -> Counts:
    """Blend the lists of several sources, weighting each by its coverage, and estimate their joint coverage.

    The sources share their common words, so each further one is assumed to cover only half as much of the
    remaining tokens as it would if they were independent.
    """
    parts = [part for part in sources if len(part.words)]
    best, *others = sorted((part.coverage for part in parts), reverse=True)
    missed = (1 - best) * math.prod(1 - coverage / 2 for coverage in others)
    return blend([(part, part.coverage) for part in parts], 1 - missed)


def split_words(texts: Iterable[str], variety: Variety) -> pl.Series:
    """Return the lower-cased words of the texts, leaving out any with a letter of another script."""
    text = pl.Series([" ".join(texts)]).str.normalize("NFC").str.replace_all("İ", "i").str.to_lowercase()
    letters = "".join(rf"\p{{Script_Extensions={script}}}" for script in variety.scripts)
    if longest := _PIECE_LENGTHS.get(variety.script):
        return text.str.extract_all(rf"[{letters}&&[\p{{L}}\p{{M}}]]{{1,{longest}}}")[0]
    words = text.str.extract_all(_WORD)[0]
    return words.filter(words.str.contains(rf"^[{letters}\p{{M}}\p{{Lm}}\u200c\u200d'’‘]+$"))


def by_rank(words: pl.Series, coverage: float) -> Counts:
    """Give Zipf-Mandelbrot frequencies to words of which only the order is known."""
    return Counts(words, 1 / (np.arange(len(words)) + 4.0), coverage)
