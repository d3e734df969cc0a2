"""Generates keyboard mash, which is random keystrokes such as `sdfghjkl`.

It gets a word list as a language does, so that a model can answer `und` (no language) for it.
"""

from __future__ import annotations

import random

import numpy as np
import polars as pl

from tweetlang.languages.table import Variety
from wordlists.counts import Counts

_KEYBOARDS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklm", "wxcvbn"),
    "jcuken": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
}
_WORDS, _SHORTEST, _LONGEST = 3000, 5, 12
_ROWS = (0, 1, 1, 1, 1, 2)  # a row is drawn from these, so mostly the middle one, where the hands rest
_ALONG = 0.35  # the share of the words that run along a row


def mash(variety: Variety, names: list[str]) -> Counts:
    """Return equally frequent random words, as many for each of the named keyboard layouts.

    `variety` is unused: every reader in `sources.SOURCES` takes it. The list is assumed to hold 15% of the
    mashed words that people type.
    """
    rng = random.Random(0)
    words = [_word(_KEYBOARDS[name], rng) for name in names for _ in range(_WORDS // len(names))]
    return Counts(pl.Series(words), np.ones(len(words)), 0.15)


def _word(rows: tuple[str, ...], rng: random.Random) -> str:
    """Draw a run along one row, such as `qwerty`, or short runs of neighbouring keys, such as `sdjfksdj`."""
    length = rng.randint(_SHORTEST, _LONGEST)
    if rng.random() < _ALONG:
        row = rng.choice(rows)
        return row[rng.choice([0, 0, rng.randrange(len(row) - _SHORTEST)]) :][:length]
    word, home = "", rng.choice(_ROWS)
    while len(word) < length:
        row = rows[home if home == 1 and rng.random() < 0.8 else rng.choice(_ROWS)]
        word += row[rng.randrange(len(row)) :][: rng.choice([1, 1, 2, 3])]
    return word
