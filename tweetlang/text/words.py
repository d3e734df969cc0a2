"""Tokenise a polars column of texts.

Training uses the result to recognise *copies*, which are posts that have the same words.
"""

import polars as pl

from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser


def words_of(texts: pl.Series) -> pl.Series:
    """Return each text's words as one string. Copies get the same, whatever their links, case or "RT"."""
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    parts = [pl.Series(featuriser.lines(part), dtype=pl.String) for part in slices(texts)]
    return pl.concat(parts).alias("words")


def slices(texts: pl.Series) -> list[pl.Series]:
    """Split a column into parts that are small enough to work on with little memory."""
    return [texts[start : start + 65536] for start in range(0, max(len(texts), 1), 65536)]
