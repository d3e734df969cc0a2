"""The lists of `wordfreq`, which are counted from large amounts of text, posts among it."""

from __future__ import annotations

from functools import cache

import numpy as np
import polars as pl

from tweetlang.mixture.wordlists.wordlist import LONGEST, WordList

PUBLISHED = (
    "ar", "bg", "bn", "ca", "cs", "da", "de", "el", "en", "es", "fa", "fi", "tl", "fr", "he", "hi",
    "hu", "id", "is", "it", "ja", "ko", "lt", "lv", "mk", "ms", "no", "nl", "pl", "pt", "ro", "ru",
    "hr", "sk", "sl", "sv", "ta", "tr", "uk", "ur", "vi", "zh",
)  # fmt: skip
# Much posted, and with so many verb forms that rarer ones are common. Rarer English words are names.
_MANY_FORMS, LONGER = ("es", "pt", "fr"), 60_000
_THEIR_CODES = {"tl": "fil", "no": "nb", "hr": "sh"}  # "sh" is Bosnian, Croatian and Serbian in Latin letters


@cache
def published(language: str) -> WordList:
    import wordfreq

    size, longest = ("large", LONGER) if language in _MANY_FORMS else ("small", LONGEST)
    path = wordfreq.available_languages(size)[_THEIR_CODES.get(language, language)]
    bands = wordfreq.read_cBpack(path)  # band n holds the words of frequency 10 ** (-n / 100)
    frequencies = np.repeat(10 ** (-np.arange(len(bands)) / 100), list(map(len, bands)))[:longest]
    words = pl.Series([word for band in bands for word in band][:longest])
    spelled = (words.str.contains(r"\p{L}") & ~words.str.contains(r"\d")).to_numpy()
    return WordList(language, words.filter(spelled), frequencies[spelled])
