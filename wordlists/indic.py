"""Romanises the scripts of South Asia, roughly as people type them on a Latin keyboard.

These scripts are abugidas: a consonant carries an inherent vowel, unless a vowel sign replaces it or a virama
removes it. Unicode names the letters of all of them alike, so one set of rules on those names serves them
all.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache

_SINHALA_SIGNS = dict(zip("්ංිීුූෙේොෝ", ["-", "n", "-i", "-i", "-u", "-u", "-e", "-e", "-o", "-o"], strict=True))


def romanise(word: str, drop_vowels: bool = True) -> str:
    """Return a word in Latin letters.

    With `drop_vowels`, inherent vowels are left out where Hindi and its neighbours do not pronounce them
    (schwa deletion): at the end of a word, and between two syllables that keep their vowels.
    """
    spelled = re.sub("A-", "", "".join(map(_sound, word))).replace("-", "")
    if drop_vowels:
        spelled = re.sub("(?<=...)A$", "", spelled)
        spelled = re.sub("(?<=[aeiouA][^aeiouA])A(?=[^aeiouA]h?[aeiou])", "", spelled)
    return spelled.lower()


@cache
def _sound(char: str) -> str:
    """Spell one character. `A` marks an inherent vowel, and a leading `-` cancels the one before."""
    *kind, sound = unicodedata.name(char, "?").lower().split()
    if kind[:1] == ["sinhala"]:
        return _sinhala_sound(char)
    if sound in ("anusvara", "candrabindu", "bindi", "tippi"):
        return "n"
    if sound == "virama":
        return "-"
    if "chillu" in kind:  # a Malayalam consonant without a vowel
        return sound[0]
    if kind[:1] in (["tamil"], ["malayalam"]):
        sound = {"llla": "zha", "nya": "nja", "nga": "NGa", "ta": "tha"}.get(sound, sound)
    sound = {"ca": "cha", "cha": "chha", "ssa": "sha", "nya": "na", "nga": "na", "r": "ri"}.get(sound, sound)
    plain = re.sub(r"(.)\1+", r"\1", sound)
    if "vowel" in kind:
        return "-" + plain
    if "letter" in kind:
        return plain[:-1] + "A" if plain.endswith("a") and len(plain) > 1 else plain
    return ""


def _sinhala_sound(char: str) -> str:
    """Spell a Sinhala character. Its letters' names end in "yanna", and its vowel signs need a table."""
    *kind, name = unicodedata.name(char).lower().split()
    if "letter" not in kind:
        return _SINHALA_SIGNS.get(char, "-a")
    sound = re.sub(r"(.)\1+", r"\1", name.removesuffix("yanna"))
    return re.sub("(?<=[^aeiou])a$", "A", sound)
