"""Words with their frequencies, and the ways to make them from texts and from other such lists."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.languages.table import Variety

LONGEST = 60_000  # words in a list
_WORD = r"[\p{L}\p{M}\u200c\u200d]+(?:['’‘ʻ][\p{L}\p{M}]+)*"
# Scripts without spaces are cut into pieces of so many letters, so that no list holds a sentence.
_PIECES = {"Hani": 2, "Yiii": 2} | dict.fromkeys(["Thai", "Laoo", "Khmr", "Mymr"], 12)


@dataclass(eq=False)
class Counts:
    words: pl.Series
    frequencies: NDArray[np.float64]  # relative to each other
    coverage: float  # the estimated share of the running words of posts that they hold

    def take(self, which: slice | NDArray[np.bool_]) -> Counts:
        rows = np.arange(len(self.words))[which]
        return replace(self, words=self.words.gather(rows), frequencies=self.frequencies[rows])


def blend(parts: Iterable[tuple[Counts, float]], coverage: float) -> Counts:
    """One list, the most frequent first, to which each part gives frequency in proportion to its weight."""
    frames = [
        pl.DataFrame({"word": part.words, "frequency": part.frequencies * (weight / part.frequencies.sum())})
        for part, weight in parts
        if len(part.words)
    ]
    # Summed by NumPy, whose order of adding is fixed
    rows = pl.concat(frames).filter(pl.col("word") != "")
    words = rows["word"].unique(maintain_order=True)
    frequencies = np.bincount(rows["word"].cast(pl.Enum(words)).to_physical(), rows["frequency"])
    order = np.argsort(-frequencies.astype(np.float32), kind="stable")[:LONGEST]
    return Counts(words.gather(order), frequencies[order].astype(float), coverage)


def combined(sources: Iterable[Counts]) -> Counts:
    """One list from several sources, each weighing as much as it covers.

    They hold much the same common words, so each adds only half of its share of what the best one misses.
    """
    parts = [part for part in sources if len(part.words)]
    best, *others = sorted((part.coverage for part in parts), reverse=True)
    missed = (1 - best) * math.prod(1 - coverage / 2 for coverage in others)
    return blend([(part, part.coverage) for part in parts], 1 - missed)


def split(texts: Iterable[str], variety: Variety) -> pl.Series:
    """The words of the texts that are wholly in the variety's script, in lower case."""
    text = pl.Series([" ".join(texts)]).str.normalize("NFC").str.replace_all("İ", "i").str.to_lowercase()
    letters = "".join(rf"\p{{Script_Extensions={script}}}" for script in variety.scripts)
    if variety.script in _PIECES:
        return text.str.extract_all(rf"[{letters}&&[\p{{L}}\p{{M}}]]{{1,{_PIECES[variety.script]}}}")[0]
    words = text.str.extract_all(_WORD)[0]
    return words.filter(words.str.contains(rf"^[{letters}\p{{M}}\p{{Lm}}\u200c\u200d'’‘]+$"))


def by_rank(words: pl.Series, coverage: float) -> Counts:
    """Frequencies by the Zipf-Mandelbrot law, for words of which only the order is known."""
    return Counts(words, 1 / (np.arange(len(words)) + 4.0), coverage)
