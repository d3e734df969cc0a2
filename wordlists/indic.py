"""The scripts of South Asia, as people type them on a Latin keyboard."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

_SINHALA_SIGNS = dict(zip("්ංිීුූෙේොෝ", ["-", "n", "-i", "-i", "-u", "-u", "-e", "-e", "-o", "-o"], strict=True))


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
    """Its letters' names end in "yanna", and those of its vowel signs do not tell their sounds."""
    *kind, name = unicodedata.name(char).lower().split()
    if "letter" not in kind:
        return _SINHALA_SIGNS.get(char, "-a")
    sound = re.sub(r"(.)\1+", r"\1", name.removesuffix("yanna"))
    return re.sub("(?<=[^aeiou])a$", "A", sound)
