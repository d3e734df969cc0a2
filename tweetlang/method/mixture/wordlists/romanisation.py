"""Indic words as people type them on a Latin keyboard."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

import numpy as np
import polars as pl

from tweetlang.method.mixture.wordlists.published import published
from tweetlang.method.mixture.wordlists.wordlist import WordList

_COVERAGE = 0.5  # people spell a word in many ways


@cache
def romanised(language: str) -> WordList:
    """An Indic list as people type it on a Latin keyboard."""
    native = published(language)
    rows = np.flatnonzero(~native.words.head(10_000).str.contains("[a-z]").to_numpy())
    spellings = [romanise(word, drop_vowels=language != "ta") for word in native.words.gather(rows)]
    return WordList(language, pl.Series(spellings), native.frequencies[rows], _COVERAGE)


def romanise(word: str, drop_vowels: bool = True) -> str:
    """Spell by the letters' Unicode names. "A" stands for the vowel that a bare consonant carries."""
    spelled = re.sub("A-", "", "".join(map(_sound, word))).replace("-", "")
    if drop_vowels:  # it is silent at the end of a word, and between two spoken syllables
        spelled = re.sub("(?<=...)A$", "", spelled)
        spelled = re.sub("(?<=[aeiouA][^aeiouA])A(?=[^aeiouA]h?[aeiou])", "", spelled)
    return spelled.lower()


@cache
def _sound(char: str) -> str:
    *kind, sound = unicodedata.name(char, "?").lower().split()
    if sound in ("anusvara", "candrabindu"):
        return "n"
    if sound == "virama":
        return "-"
    sound = {"ca": "cha", "cha": "chha", "ssa": "sha", "nya": "na", "nga": "na", "r": "ri"}.get(sound, sound)
    plain = re.sub(r"(.)\1+", r"\1", sound)
    if "vowel" in kind:
        return "-" + plain
    if "letter" in kind:
        return plain[:-1] + "A" if plain.endswith("a") and len(plain) > 1 else plain
    return ""
