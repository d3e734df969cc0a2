"""Adds the non-standard spellings that people type, mostly because they lack the right keyboard.

This is the last step in building a list. Each such spelling takes a fixed share of its word's frequency.
A list is named by a tag such as `de` or `ku-Arab`, for one *variety*: a way of writing a language.
"""

from __future__ import annotations

from dataclasses import replace

from wordlists.counts import Counts, blend
from wordlists.rules import Respelling, bare, letters, rules, then

# In `rules`, each rule is a regular expression, a `>` and its replacement.
# wordfreq spells ß as ss, so it is put back here. It follows a diphthong or a long vowel. The spelling does
# not show whether a single vowel is long, so the common stems with one are listed.
_sharp_s = rules(
    "(ei|ie|eu|äu|gr[oöuü]|stra|sp[aä]|^f[uü]|sü|bl[oö]|st[oö]|mä)ss>${1}ß "
    "^(dr)?ausse([nr])>${1}auße$2 ^mass(nahm|stab|$)>maß$1"
)
# Most Russian text leaves the dots off ё. These rules restore them where ё usually stands.
_yo = rules(
    "([жчшщ])е([^ё]{1,3})$>${1}ё$2 е(т|тся|м|шь|те|нок|к|нн?ый|л)$>ё$1 ([ое])е$>${1}ё "
    "^([бвдзклмнпрст]+)е([дзнпрс]ы?)$>${1}ё$2"
)
_as_spoken = rules("dh>d th>t a([^aeiou]{1,2})a$>o${1}o a$>o")  # Javanese, spelled as it is pronounced
_arabic_keyboard = letters("یک", "يك")

# The share of words that are typed without diacritics, and the varieties for which it is assumed
_WITHOUT_DIACRITICS = {
    0.05: "el et hu pl tr vi",
    0.1: "bm ee ff kab",
    0.2: "bs cs ga gd gl hr lt lv sk sl sr",
    0.3: "az cy gn kea ln mi pap sg tk wo",
    0.5: "ace ak ban bug ht ki ku mad mt ro sq",
    0.7: "ha ig pcm su yo zh-Latn",
}

# For each variety: its other spellings, and the share of a word's frequency that each gets
_TYPED: dict[str, list[tuple[Respelling, float]]] = {
    **{tag: [(bare, share)] for share, tags in _WITHOUT_DIACRITICS.items() for tag in tags.split()},
    # Some people decorate Arabic with the letters of Persian, Urdu and Sindhi.
    "ar": [(letters("كهةىي", ornate), 0.01) for ornate in ("کھہےی", "ڪہۃىي", "گههےي")],
    "bn": [(letters(["\u09af\u09bc", "\u09a1\u09bc", "\u09a2\u09bc"], "\u09df\u09dc\u09dd"), 0.6)],
    "de": [(_sharp_s, 0.8)],
    "fa": [(_arabic_keyboard, 0.15)],
    "jv": [(bare, 0.4), (then(bare, _as_spoken), 0.4)],
    "ku-Arab": [
        (letters("ە", "ه"), 0.15),
        (rules("ە>ه\u200c"), 0.15),  # older Kurdish keyboards
        (_arabic_keyboard, 0.15),
        (letters("ەۆێیک", "ةؤييك"), 0.03),  # as typed for legacy fonts
    ],
    "ps": [(letters("يېګ", "ییگ"), 0.25), (_arabic_keyboard, 0.15), (letters("هيېګ", "ہیےگ"), 0.03)],
    "ru": [(_yo, 0.05)],
    "ur": [(letters("یکہ", "يكه"), 0.03)],
}


def as_typed(tag: str, counts: Counts) -> Counts:
    """Return the list with part of each word's frequency moved to its other spellings."""
    parts = [(replace(counts, words=respell(counts.words)), share) for respell, share in _TYPED.get(tag, [])]
    return blend([(counts, 1 - sum(share for _, share in parts)), *parts], counts.coverage)
