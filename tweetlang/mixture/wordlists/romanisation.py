"""South Asian languages as people type them on a Latin keyboard."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

import numpy as np
import polars as pl

from tweetlang.mixture.wordlists.published import published
from tweetlang.mixture.wordlists.respelling import letters, respelled, rules
from tweetlang.mixture.wordlists.sources import everyday
from tweetlang.mixture.wordlists.wordlist import WordList, blend, combined

OFTEN_ROMANISED = ("hi", "ur", "bn", "pa", "ta", "te", "si", "dv")
_WORDS = 10_000
_KEPT = 0.4  # of a list's coverage: people spell a word in many ways
_EVERY_VOWEL_SPOKEN = ("si", "ta", "te")

# Other common ways to type the sounds
_HABITS = {
    "hi": "chch>cch ph>f v>w ([aeio])n$>$1",
    "ur": "chch>ch ph>f v>w ([aeio])n$>$1 e$>ay",
    "bn": "v>b ^y>j ([^aeiou])a([^aeiou])>${1}o$2",
    "pa": "v>w",
    "ta": "th?(th?)?>th ([aeioun])k([^k])>${1}g$2",
    "te": "n$>m th?>th",
    "si": "th?>th v>w",
}
_SINHALA_SIGNS = dict(zip("්ංිීුූෙේොෝ", ["-", "n", "-i", "-i", "-u", "-u", "-e", "-e", "-o", "-o"], strict=True))
_thaana = letters(
    "ހށނރބޅކއވމފދތލގޏސޑޒޓޔޕޖޗޙޚޢޤޝޞަާިީުޫެޭޮޯް",
    "h,sh,n,r,b,lh,k,,v,m,f,dh,th,l,g,gn,s,d,z,t,y,p,j,ch,h,kh,,q,sh,s,a,aa,i,ee,u,oo,e,ey,o,oa,".split(","),  # noqa: SIM905
)


@cache
def romanised(language: str) -> WordList:
    """An Indic list of `wordfreq`, letter by letter."""
    return _in_latin_letters(published(language))


def as_romanised(language: str, native: WordList) -> WordList:
    """A list in Latin letters, in more than one spelling, with the everyday words as people spell them."""
    plain = _in_latin_letters(native)
    habitual = respelled(plain, rules(_HABITS.get(language, "")))
    spelled = blend(language, [(plain, 1), (habitual, 1)], plain.coverage)
    return combined(language, [spelled, everyday(language, "Latn")])


def _in_latin_letters(native: WordList) -> WordList:
    rows = np.flatnonzero(~native.words.head(_WORDS).str.contains("[a-z]").to_numpy())
    words = native.words.gather(rows)
    if native.language == "dv":
        spellings = _thaana(rules("[އށ]ް$>h")(words))
    else:
        spellings = pl.Series([romanise(word, native.language not in _EVERY_VOWEL_SPOKEN) for word in words])
    return WordList(native.language, spellings, native.frequencies[rows], _KEPT * native.coverage)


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
    if kind[:1] == ["sinhala"]:
        return _sinhala_sound(char)
    if sound in ("anusvara", "candrabindu", "bindi", "tippi"):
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


def _sinhala_sound(char: str) -> str:
    """Its letters' names end in "yanna", and those of its vowel signs do not tell their sounds."""
    *kind, name = unicodedata.name(char).lower().split()
    if "letter" not in kind:
        return _SINHALA_SIGNS.get(char, "-a")
    sound = re.sub(r"(.)\1+", r"\1", name.removesuffix("yanna"))
    return re.sub("(?<=[^aeiou])a$", "A", sound)
