"""The word lists of `wordfreq`, and further ones spelled from them in another script."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

LONGEST = 30_000  # words in a list
LISTED_SCRIPTS = (
    "Latn",
    "Cyrl",
    "Grek",
    "Arab",
    "Hebr",
    "Hani",
    "Hira",
    "Kana",
    "Hang",
    "Deva",
    "Beng",
    "Taml",
)
_OUR_CODES = {"fil": "tl", "nb": "no", "sh": "hr"}
_OFTEN_ROMANISED = ("hi", "bn", "ta")


@dataclass(eq=False)
class WordList:
    language: str
    words: pl.Series  # the most frequent first
    frequencies: NDArray[np.float64]

    def draw(self, count: int, rng: np.random.Generator, power: float = 1.0) -> pl.Series:
        """Words at random; a power below 1 favours the rarer ones."""
        bounds = np.cumsum(self.frequencies**power)
        return self.words.gather(np.searchsorted(bounds, rng.random(count) * bounds[-1]))


@cache
def _files() -> dict[str, str]:
    import wordfreq

    return {
        _OUR_CODES.get(code, code): path
        for code, path in sorted(wordfreq.available_languages("small").items())
    }


def is_listed(language: str) -> bool:
    return language in _files()


@cache
def word_list(language: str) -> WordList:
    import wordfreq

    bands = wordfreq.read_cBpack(_files()[language])  # band n holds the words of frequency 10 ** (-n / 100)
    frequencies = np.repeat(10 ** (-np.arange(len(bands)) / 100), list(map(len, bands)))[:LONGEST]
    words = pl.Series([word for band in bands for word in band][:LONGEST])
    spelled = (words.str.contains(r"\p{L}") & ~words.str.contains(r"\d")).to_numpy()
    return WordList(language, words.filter(spelled), frequencies[spelled])


def all_word_lists() -> list[WordList]:
    """Every list. A language that people write in two scripts has two."""
    return [*map(word_list, _files()), *map(romanised, _OFTEN_ROMANISED), _serbian_cyrillic()]


def _serbian_cyrillic() -> WordList:
    latin = word_list("hr")  # wordfreq has one list, in Latin letters, for Bosnian, Croatian and Serbian
    letters = ["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"]
    words = latin.words.str.replace_many(letters, list("љњџабвгдђежзијклмнопрстћуфхцчш"), leftmost=True)
    return WordList("sr", words, latin.frequencies)


@cache
def romanised(language: str) -> WordList:
    """An Indic list as people type it on a Latin keyboard."""
    native = word_list(language)
    rows = np.flatnonzero(~native.words.head(10_000).str.contains("[a-z]").to_numpy())
    spellings = [romanise(word, drop_vowels=language != "ta") for word in native.words.gather(rows)]
    return WordList(language, pl.Series(spellings), native.frequencies[rows])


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


def join_words(words: pl.Series, lengths: NDArray[np.int64], separator: str = " ") -> pl.Series:
    """Texts of the given numbers of words."""
    frame = pl.DataFrame({"text": np.repeat(np.arange(len(lengths)), lengths), "word": words})
    return frame.group_by("text", maintain_order=True).agg("word")["word"].list.join(separator)


def separator_of(language: str) -> str:
    return "" if language in ("ja", "zh") else " "
