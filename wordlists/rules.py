"""Ways to state how words are respelled."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

Respelling = Callable[[pl.Series], pl.Series]


def rules(written: str) -> Respelling:
    """Replacements such as `ph>f ^h>`, made one after another. The left side is a regular expression."""

    def respell(words: pl.Series) -> pl.Series:
        for rule in written.split():
            words = words.str.replace_all(*rule.split(">"))
        return words

    return respell


def letters(old: str | list[str], new: str | list[str]) -> Respelling:
    """Each of the old letters replaced by the new one in its place."""
    return lambda words: words.str.replace_many(list(old), list(new), leftmost=True)


def bare(words: pl.Series) -> pl.Series:
    """Without diacritics."""
    unmarked = words.str.normalize("NFD").str.replace_all(r"\p{M}", "")
    return letters("ıłđħəɓɗƙƴɛɔ", "ildhebdkyeo")(unmarked)
