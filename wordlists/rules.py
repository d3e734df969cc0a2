"""Building blocks for respelling words. A respelling is a function from a series of words to another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

import polars as pl

Respelling = Callable[[pl.Series], pl.Series]


def rules(written: str) -> Respelling:
    """Return a respelling that applies rules such as `ph>f ^h>` in order.

    Spaces separate the rules. Each has a regular expression before the `>`, and its replacement after it.
    """

    def respell(words: pl.Series) -> pl.Series:
        for rule in written.split():
            words = words.str.replace_all(*rule.split(">"))
        return words

    return respell


def letters(old: Sequence[str], new: Sequence[str]) -> Respelling:
    """Return a respelling that replaces each old letter by the new one at the same position, all at once."""
    return lambda words: words.str.replace_many(list(old), list(new), leftmost=True)


def transliteration(alphabet: str, spellings: str) -> Respelling:
    """Return a respelling that replaces each letter of an alphabet by its entry in a comma-separated list."""
    return letters(alphabet, spellings.split(","))


def then(*steps: Respelling) -> Respelling:
    """Return a respelling that applies the given ones in order."""
    return lambda words: reduce(lambda done, step: step(done), steps, words)


def bare(words: pl.Series) -> pl.Series:
    """Remove diacritics, including the strokes and hooks that Unicode does not decompose."""
    unmarked = words.str.normalize("NFD").str.replace_all(r"\p{M}", "")
    return letters("ıłđħəɓɗƙƴɛɔ", "ildhebdkyeo")(unmarked)
