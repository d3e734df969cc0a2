"""What is known of each language before any post is seen: its words, and how frequent they are.

The lists are made from the data of installed packages; docs/languages.md credits them.
"""

from __future__ import annotations

from tweetlang.mixture.wordlists.chinese import traditional
from tweetlang.mixture.wordlists.gathered import GATHERED, Variety, gathered
from tweetlang.mixture.wordlists.published import PUBLISHED, published
from tweetlang.mixture.wordlists.respelling import as_typed, cyrillic, respelled
from tweetlang.mixture.wordlists.romanisation import OFTEN_ROMANISED, as_romanised, romanise, romanised
from tweetlang.mixture.wordlists.wordlist import WordList, blend, join_words, separator_of

__all__ = [
    "LISTED",
    "LISTED_SCRIPTS",
    "SOURCES",
    "WordList",
    "all_word_lists",
    "is_listed",
    "join_words",
    "romanise",
    "romanised",
    "separator_of",
    "word_list",
]

SOURCES = ("babel", "django", "gflanguages", "justext", "pyspellchecker", "stopwordsiso", "wordfreq")

# wordfreq has one list for the three. Each one's own sources tilt it.
_SERBO_CROATIAN = {
    "bs": Variety("bs", "Latn", "Bosnian"),
    "hr": Variety("hr", "Latn", "Croatian"),
    "sr": Variety("sr", "Latn", locale="sr_Latn"),
}

LISTED = tuple(sorted({*PUBLISHED, *_SERBO_CROATIAN, *(variety.language for variety in GATHERED)}))
LISTED_SCRIPTS = tuple(
    sorted(
        {"Beng", "Grek", "Hang", "Hani", "Hebr", "Hira", "Kana", "Taml", *(each.script for each in GATHERED)}
    )
)


def is_listed(language: str) -> bool:
    return language in LISTED


def word_list(language: str) -> WordList:
    """A listed language's words in its usual script and standard spelling."""
    if language in _SERBO_CROATIAN:
        shared = published("hr")
        return blend(language, [(shared, 0.85), (gathered(_SERBO_CROATIAN[language]), 0.15)], shared.coverage)
    if language in PUBLISHED:
        return published(language)
    return gathered({each.language: each for each in reversed(GATHERED)}[language])


def all_word_lists() -> list[WordList]:
    """Every list, as people type it. A language that people write in two scripts has two."""
    lists = [
        *map(word_list, dict.fromkeys([*PUBLISHED, *_SERBO_CROATIAN])),
        *map(gathered, GATHERED),
        respelled(word_list("sr"), cyrillic),
        respelled(word_list("zh"), traditional),
    ]
    # Urdu's script leaves out vowels, so its words are spelled from Hindi's
    latin = [as_romanised(code, word_list("hi" if code == "ur" else code)) for code in OFTEN_ROMANISED]
    return [*map(as_typed, lists), *latin]
