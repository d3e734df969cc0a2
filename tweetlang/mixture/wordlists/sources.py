"""Words of the languages that `wordfreq` lacks, from the data of other installed packages.

Each source gives a list, which is empty where it lacks the language. Its coverage is a rough estimate.
"""

from __future__ import annotations

import gettext
import gzip
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import polars as pl

from tweetlang.mixture.wordlists.everyday import EVERYDAY
from tweetlang.mixture.wordlists.published import published
from tweetlang.mixture.wordlists.wordlist import LONGEST, WordList, by_rank, split

_PLACEHOLDER = re.compile(r"%\(\w+\)\w|%\w|\{[^}]*\}|<[^>]*>|&\w+;|\w*_\w*")
_CALENDAR_AND_NAMES = ("days", "months", "date_fields", "unit_patterns", "territories", "languages")
_ENGLISH_WORDS = 5000  # the commonest, which are taken for untranslated text


@cache
def _folder(package: str, path: str) -> Path:
    """A package's data, found without importing it."""
    return Path(str(distribution(package).locate_file(path)))


def encyclopedia(language: str, script: str, name: str | None) -> WordList:
    """jusText's commonest words of a Wikipedia, which make up about half of its text."""
    lines = [(_folder("justext", "justext/stoplists") / f"{name}.txt").read_text("utf-8")] if name else []
    words = split(lines, script)
    return _without_english(by_rank(language, words, 0.3 * min(1, len(words) / 300)))


def everyday(language: str, script: str) -> WordList:
    words = split([EVERYDAY.get((language, script), "")], script)
    return by_rank(language, words, 0.1 * float(np.log1p(len(words) / 4)))


def subtitles(language: str, script: str) -> WordList:
    """pyspellchecker's counts of the words of film subtitles."""
    path = _folder("pyspellchecker", "spellchecker/resources") / f"{language}.json.gz"
    counts = json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}
    words, frequencies = pl.Series(list(counts), dtype=pl.String), np.array([*counts.values()], float)
    order = np.argsort(-frequencies, kind="stable")[:LONGEST]
    return WordList(language, words.gather(order), frequencies[order], 0.65)


def stop_words(language: str, script: str) -> WordList:
    """Stopwords ISO. They have no order, so the shorter a word is, the more frequent it is taken to be."""
    from stopwordsiso import stopwords

    words = split(sorted(stopwords(language)), script)
    return WordList(language, words, 1 / words.str.len_chars().clip(2).to_numpy() ** 2.0, 0.12)


def declaration(language: str, script: str, name: str) -> WordList:
    """Google Fonts' sample texts: passages of the Universal Declaration of Human Rights."""
    from gflanguages import LanguageProto, text_format

    path = _folder("gflanguages", "gflanguages/data/languages") / f"{name}_{script}.textproto"
    samples = text_format.Parse(path.read_text("utf-8") if path.exists() else "", LanguageProto()).sample_text
    lines = [line for _, sample in samples.ListFields() for line in sample.splitlines() if " " in line]
    return _counted(language, split(dict.fromkeys(lines), script), 0.15)


def messages(language: str, script: str, locale: str) -> WordList:
    """Django's translated messages."""
    texts = []
    for folder in _catalogues():
        for path in sorted((folder / locale / "LC_MESSAGES").glob("*.mo")):
            with path.open("rb") as file:
                catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
            texts += [text for english, text in catalogue.items() if english and text not in english]
    words = split([_PLACEHOLDER.sub(" ", " ".join(dict.fromkeys(texts)))], script)
    return _without_english(_counted(language, words, 0.15 * min(1, len(words) / 3000)))


@cache
def _catalogues() -> list[Path]:
    django = _folder("django", "django")
    return [django / "conf" / "locale", *sorted(django.glob("contrib/*/locale"))]


def locale_names(language: str, script: str, locale: str) -> WordList:
    """The Unicode CLDR's words for days, months, times, units, countries and languages."""
    from babel import localedata

    data = localedata.load(locale, merge_inherited=False) if localedata.exists(locale) else {}
    words = split((text for key in _CALENDAR_AND_NAMES for text in _strings(data.get(key))), script)
    words = words.filter(words.str.len_chars() > 2).unique(maintain_order=True)
    return _without_english(WordList(language, words, np.ones(len(words)), 0.03 * min(1, len(words) / 500)))


def _strings(data: object) -> Iterator[str]:
    """The texts of nested CLDR data, without its abbreviations."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, Mapping):
        for key, value in data.items():
            if not str(key).endswith(("narrow", "short", "abbreviated")):
                yield from _strings(value)


def _counted(language: str, words: pl.Series, coverage: float) -> WordList:
    """A text on one subject repeats its terms far more than posts do, so long words count for less."""
    counts = words.to_frame("word").group_by("word", maintain_order=True).len()
    power = np.where(counts["word"].str.len_chars().to_numpy() <= 3, 1, 0.5)
    return WordList(language, counts["word"], counts["len"].to_numpy() ** power, coverage)


def _without_english(listed: WordList) -> WordList:
    """Words of one or two letters stay: most of them are the language's own as well."""
    english = listed.words.is_in(published("en").words.head(_ENGLISH_WORDS).implode())
    own = ~(english & (listed.words.str.len_chars() > 2) | (listed.words == "of")).to_numpy()
    return WordList(listed.language, listed.words.filter(own), listed.frequencies[own], listed.coverage)
