"""Lists in other spellings: as people type them, in another script, or as a related language writes them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from tweetlang.mixture.wordlists.wordlist import WordList, blend
from tweetlang.text.alphabet import letters_of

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


cyrillic = letters(["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"], "љњџабвгдђежзијклмнопрстћуфхцчш")

# wordfreq spells ß as ss. It follows a long vowel, and no spelling tells the length of these stems' vowels.
_sharp_s = rules(
    "(ei|ie|eu|äu|gr[oöuü]|stra|sp[aä]|^f[uü]|sü|bl[oö]|st[oö]|mä)ss>${1}ß "
    "^(dr)?ausse([nr])>${1}auße$2 ^mass(nahm|stab|$)>maß$1"
)
_arabic_keyboard = letters("یک", "يك")
_whole_letters = letters(["\u09af\u09bc", "\u09a1\u09bc", "\u09a2\u09bc"], "\u09df\u09dc\u09dd")  # Bengali

_BARE = {
    0.05: "el et hu pl tr vi",
    0.2: "bs cs ga gl hr lt lv sk sl sr",
    0.3: "az cy",
    0.5: "ak ht ku mt ro sq",
    0.7: "ha ig jv pcm su yo",
}

# For a language and a script, other spellings and the share of a word's uses that has each
_TYPED: dict[tuple[str, str], list[tuple[Respelling, float]]] = {
    **{
        (language, "Grek" if language == "el" else "Latn"): [(bare, share)]
        for share, languages in _BARE.items()
        for language in languages.split()
    },
    ("ar", "Arab"): [(letters("كهةىي", ornate), 0.01) for ornate in ("کھہےی", "ڪہۃىي", "گههےي")],  # ornament
    ("bn", "Beng"): [(_whole_letters, 0.6)],
    ("de", "Latn"): [(_sharp_s, 0.8)],
    ("fa", "Arab"): [(_arabic_keyboard, 0.15)],
    ("ku", "Arab"): [(letters("ە", "ه"), 0.2), (_arabic_keyboard, 0.2)],
    ("ps", "Arab"): [(letters("يېګ", "ییگ"), 0.25), (_arabic_keyboard, 0.15)],
    ("ur", "Arab"): [(letters("یکہ", "يكه"), 0.03)],
}


def respelled(listed: WordList, respell: Respelling) -> WordList:
    return replace(listed, words=respell(listed.words))


def as_typed(listed: WordList) -> WordList:
    """The list with part of each word's frequency given to the spellings of other keyboards."""
    for (language, script), variants in _TYPED.items():
        if language == listed.language and listed.words.head(1).str.contains(letters_of([script])).item():
            parts = [(respelled(listed, respell), share) for respell, share in variants]
            standard = 1 - sum(share for _, share in parts)
            return blend(language, [(listed, standard), *parts], listed.coverage)
    return listed
