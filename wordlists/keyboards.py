"""The other spellings that people give a variety's words, mostly for want of the right keyboard."""

from __future__ import annotations

from dataclasses import replace

from wordlists.counts import Counts, blend
from wordlists.rules import Respelling, bare, letters, rules

# wordfreq spells ß as ss. It follows a long vowel, and no spelling tells the length of these stems' vowels.
_sharp_s = rules(
    "(ei|ie|eu|äu|gr[oöuü]|stra|sp[aä]|^f[uü]|sü|bl[oö]|st[oö]|mä)ss>${1}ß "
    "^(dr)?ausse([nr])>${1}auße$2 ^mass(nahm|stab|$)>maß$1"
)
# Most Russian text leaves the dots off ё. These are the places where it is usual.
_yo = rules(
    "([жчшщ])е([^ё]{1,3})$>${1}ё$2 е(т|тся|м|шь|те|нок|к|нн?ый|л)$>ё$1 ([ое])е$>${1}ё "
    "^([бвдзклмнпрст]+)е([дзнпрс]ы?)$>${1}ё$2"
)
_as_spoken = rules("dh>d th>t a([^aeiou]{1,2})a$>o${1}o a$>o")  # Javanese
_arabic_keyboard = letters("یک", "يك")

_BARE = {
    0.05: "el et hu pl tr vi",
    0.1: "bm ee ff kab",
    0.2: "bs cs ga gd gl hr lt lv sk sl sr",
    0.3: "az cy gn kea ln mi pap sg tk wo",
    0.5: "ace ak ban bug ht ki ku mad mt ro sq",
    0.7: "ha ig pcm su yo zh-Latn",
}

# A variety's other spellings, and the share of a word's uses that has each
_TYPED: dict[str, list[tuple[Respelling, float]]] = {
    **{tag: [(bare, share)] for share, tags in _BARE.items() for tag in tags.split()},
    "ar": [(letters("كهةىي", ornate), 0.01) for ornate in ("کھہےی", "ڪہۃىي", "گههےي")],  # ornament
    "bn": [(letters(["\u09af\u09bc", "\u09a1\u09bc", "\u09a2\u09bc"], "\u09df\u09dc\u09dd"), 0.6)],
    "de": [(_sharp_s, 0.8)],
    "fa": [(_arabic_keyboard, 0.15)],
    "jv": [(bare, 0.4), (lambda words: _as_spoken(bare(words)), 0.4)],
    "ku-Arab": [(letters("ە", "ه"), 0.2), (_arabic_keyboard, 0.2)],
    "ps": [(letters("يېګ", "ییگ"), 0.25), (_arabic_keyboard, 0.15)],
    "ru": [(_yo, 0.05)],
    "ur": [(letters("یکہ", "يكه"), 0.03)],
}


def as_typed(tag: str, counts: Counts) -> Counts:
    """The list with part of each word's frequency given to its other spellings."""
    parts = [(replace(counts, words=respell(counts.words)), share) for respell, share in _TYPED.get(tag, [])]
    return blend([(counts, 1 - sum(share for _, share in parts)), *parts], counts.coverage)
