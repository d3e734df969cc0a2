"""Lists in other spellings: as people type them, in another script, or as a related language writes them."""

from __future__ import annotations

import gzip
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from tweetlang.method.mixture.wordlists.wordlist import WordList, blend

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


def traditional(words: pl.Series) -> pl.Series:
    """Simplified Chinese in Traditional characters. Of several, Big5's first is the usual one."""
    from wordfreq.util import data_path

    mapping = gzip.decompress(Path(data_path("_chinese_mapping.msgpack.gz")).read_bytes())
    simplified = msgspec.msgpack.decode(mapping, type=dict[int, str])
    forms: dict[str, str] = {}
    for char in sorted(map(chr, simplified), key=_big5):
        simple = simplified[ord(char)]
        if _big5(char) < _big5(forms.get(simple, simple)) or (
            simple in _MOSTLY_MERGED and simple not in forms
        ):
            forms[simple] = char
    return letters(list(forms), list(forms.values()))(words)


def _big5(char: str) -> bytes:
    return char.encode("big5", "ignore") or b"\xff"


_MOSTLY_MERGED = "么后里几于种并与万听体气叶厂广坏怀愿适价优儿虫丰党据确"  # rare as Traditional characters

cyrillic = letters(["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"], "љњџабвгдђежзијклмнопрстћуфхцчш")

# wordfreq spells ß as ss. It follows a long vowel, and no spelling tells the length of these stems' vowels.
_sharp_s = rules(
    r"(ei|ie|eu|äu|^au|drau|gr[oöuü]|stra|sp[aä]|^f[uü]|sü|bl[oö]|st[oö]|m[aä])ss(e|i|t|b|l|$)>${1}ß${2}"
)
_arabic_keyboard = letters("یک", "يك")
_whole_letters = letters(["\u09af\u09bc", "\u09a1\u09bc", "\u09a2\u09bc"], "\u09df\u09dc\u09dd")  # Bengali

# The share of a word's uses that has the other spelling
_TYPED: dict[str, list[tuple[Respelling, float]]] = {
    **{language: [(bare, 0.05)] for language in ("el", "et", "hu", "pl", "tr", "vi")},
    **{language: [(bare, 0.2)] for language in ("bs", "cs", "ga", "gl", "hr", "lt", "lv", "sk", "sl", "sr")},
    **{language: [(bare, 0.5)] for language in ("ak", "ht", "ku", "mt", "ro", "sq")},
    **{language: [(bare, 0.7)] for language in ("ha", "ig", "jv", "pcm", "su", "yo")},
    "az": [(bare, 0.3)],
    "cy": [(bare, 0.3)],
    "bn": [(_whole_letters, 0.6)],
    "de": [(_sharp_s, 0.8)],
    "fa": [(_arabic_keyboard, 0.15)],
    "ps": [(letters("يېګ", "ییگ"), 0.25), (_arabic_keyboard, 0.15)],
    "ur": [(letters("یکہ", "يكه"), 0.03)],
}
_TYPED_IN_ARABIC = {"ku": [(rules("ە>ه"), 0.2), (_arabic_keyboard, 0.2)]}


def respelled(listed: WordList, respell: Respelling) -> WordList:
    return replace(listed, words=respell(listed.words))


def as_typed(listed: WordList) -> WordList:
    """The list with part of each word's frequency given to the spellings of other keyboards."""
    latin_or_greek = listed.words.head(20).str.contains(r"[\p{Latin}\p{Greek}]").all()
    variants = _TYPED.get(listed.language, [])
    if not latin_or_greek:
        variants = _TYPED_IN_ARABIC.get(listed.language, [each for each in variants if each[0] is not bare])
    if not variants:
        return listed
    parts = [(respelled(listed, respell), share) for respell, share in variants]
    return blend(listed.language, [(listed, 1 - sum(share for _, share in parts)), *parts], listed.coverage)
