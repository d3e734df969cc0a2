"""A column of texts as words, and which of the texts are copies of each other."""

from __future__ import annotations

import polars as pl

from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser


def words_of(texts: pl.Series) -> pl.Series:
    """Each text as its line of words, if any. Copies get the same, whatever their links, case or "RT"."""
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    parts = [pl.Series(featuriser.lines(part), dtype=pl.String) for part in slices(texts)]
    return pl.concat(parts).alias("words")


def slices(texts: pl.Series) -> list[pl.Series]:
    """Parts small enough that working on one at a time takes little memory."""
    return [texts[start : start + 65536] for start in range(0, max(len(texts), 1), 65536)]
