"""Splits wordfreq's one Serbo-Croatian list into Bosnian, Croatian and Serbian.

Each word gets a log-odds score for each language, which is a weighted sum of four kinds of evidence. Its
frequency is then divided among the languages by those scores. A word without evidence stays equally frequent
in all three, so that a text of such words gets no confident answer.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from tweetlang.languages.table import VARIETIES, Variety
from wordlists.counts import Counts
from wordlists.scripts import serbian_in_latin
from wordlists.sources import messages, wordfreq_list
from wordlists.standards import read_sections
from wordlists.tesseract import case_forms

LANGUAGES = ("bs", "hr", "sr")
Evidence = NDArray[np.float64]  # word x language

# Log-odds for a unit of each kind of evidence. A logistic regression on labelled sentences gives about 0.8,
# 1.5 and 3. Lower weights make as few errors, and keep the probabilities cautious.
TESSERACT_WEIGHT, TRANSLATION_WEIGHT, RULE_WEIGHT = 0.8, 0.8, 2.5
_CORPUS_SHARES = (0.2, 0.3, 0.5)  # of the languages in wordfreq's corpus, judging by pairs such as gde, gdje
_NGRAMS, _RIDGE = (3, 4, 5, 6), 2
_ADDED_COUNT = 2  # to each count of a word in the translations, beside its expected count


def serbo_croatian(variety: Variety) -> Counts:
    """Return the list of `bs`, `hr` or `sr`, in Latin letters."""
    pooled, ratios = _frequency_ratios()
    return replace(pooled, frequencies=pooled.frequencies * ratios[:, LANGUAGES.index(variety.tag)])


@cache
def _frequency_ratios() -> tuple[Counts, Evidence]:
    """Return the pooled list, and each word's frequency in each language as a multiple of the pooled one."""
    pooled = wordfreq_list("sh", most=60_000)
    listed = _tesseract_residuals(pooled)
    excluded = _excluded_by_rules(pooled.words) | _excluded_by_yat(pooled, listed)
    odds = np.exp(
        TESSERACT_WEIGHT * _smoothed_by_ngrams(pooled.words, listed)
        + TRANSLATION_WEIGHT * _log_translation_counts(pooled)
        - RULE_WEIGHT * excluded
    )
    return pooled, odds / np.average(odds, axis=1, weights=_CORPUS_SHARES, keepdims=True)


def _tesseract_residuals(pooled: Counts) -> Evidence:
    """Return how many more case forms of each word a language's list has than usual at its frequency."""
    bands = np.unique(np.rint(3 * np.log(pooled.frequencies)), return_inverse=True)[1]

    def residuals(name: str) -> NDArray[np.float64]:
        listed = case_forms(name)
        forms = replace(listed, words=serbian_in_latin(listed.words)).of(pooled.words)
        return forms - (np.bincount(bands, forms) / np.bincount(bands))[bands]

    found = np.c_[residuals("bos"), residuals("hrv"), (residuals("srp") + residuals("srp-latn")) / 2]
    return found - found.mean(axis=1, keepdims=True)


def _smoothed_by_ngrams(words: pl.Series, evidence: Evidence) -> Evidence:
    """Return a ridge regression's fit of the evidence to the words' character n-grams.

    This pools the inflected forms of a stem and the words with one suffix. It also reaches common words,
    which every one of Tesseract's lists holds, through their rarer forms.
    """
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(word[start : start + size], len(columns)))
        for row, word in enumerate("^" + words + "$")
        for size in _NGRAMS
        for start in range(len(word) - size + 1)
    ]
    ngrams = csr_array((np.ones(len(cells)), tuple(np.transpose(cells))))
    return np.transpose([ngrams @ lsqr(ngrams, each, damp=_RIDGE)[0] for each in evidence.T]).round(2)


def _log_translation_counts(pooled: Counts) -> Evidence:
    """Return the smoothed log of each word's count in the three translations of MediaWiki."""
    translations = [messages(VARIETIES["hr"], [name]) for name in ("bs", "hr", "sr-el")]
    counts = np.transpose([each.of(pooled.words) for each in translations])
    size = counts.sum(axis=0).mean()
    return np.log(counts * size / counts.sum(axis=0) + _ADDED_COUNT + size * pooled.frequencies[:, None])


def _excluded_by_rules(words: pl.Series) -> NDArray[np.bool_]:
    """Return word x language: whether serbo_croatian.txt says that the language does not use the word."""
    excluded = np.zeros((len(words), len(LANGUAGES)), bool)
    for heading, patterns in read_sections("serbo_croatian.txt").items():
        matches = words.str.contains(f"^(?:{'|'.join(patterns)})").to_numpy()
        excluded |= np.outer(matches, ~np.isin(LANGUAGES, heading.split()))
    return excluded


def _excluded_by_yat(pooled: Counts, listed: Evidence) -> NDArray[np.bool_]:
    """Return word x language, for pairs such as `lijepo` and `lepo`, of which Serbian writes the second.

    These are the ijekavian and ekavian reflexes of the old vowel yat. A pair counts if its two words are
    about as frequent, and Tesseract's lists do not contradict it. A word's last letters are an ending, not a
    yat.
    """
    rows = {word: row for row, word in enumerate(pooled.words)}
    excluded = np.zeros_like(listed, bool)
    for word, row in rows.items():
        for yat in re.finditer("(?<=[^aeiou])i?je(?=.)", word):
            other = rows.get(f"{word[: yat.start()]}e{word[yat.end() :]}")
            if other is None or listed[other, -1] < listed[row, -1]:
                continue
            if 0.1 < pooled.frequencies[other] / pooled.frequencies[row] < 10:
                excluded[row, -1] = excluded[other, :-1] = True
    return excluded
