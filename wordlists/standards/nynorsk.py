"""Makes a full list of Nynorsk by respelling wordfreq's Bokmål.

A word that both standards spell alike keeps its frequency, so it favours neither.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from tweetlang.languages.table import Variety
from wordlists.counts import Counts, combined, merged
from wordlists.rules import rules
from wordlists.sources import encyclopedia, messages, wordfreq_list
from wordlists.standards import read_sections
from wordlists.tesseract import case_forms

BOKMAL_SHARE = 0.02  # of a word's uses, which keep the Bokmål spelling: quotations, names and slips
# The weight of a changed ending against 1 for the unchanged word: if a corpus attests the result, and if not.
ENDING_WEIGHTS = {"usual endings": (6.0, 0.4), "occasional endings": (0.6, 0.0)}
UNCHANGED_IN_NYNORSK = 6.0  # the weight of the unchanged word if Nynorsk texts have it


def nynorsk(variety: Variety) -> Counts:
    """Return the Bokmål list in Nynorsk spelling."""
    own = combined([messages(variety, ["nn"]), encyclopedia(variety, ["Norwegian_Nynorsk"])])
    sections = read_sections("nynorsk.txt")
    bokmal = wordfreq_list("nb")
    whole = {old: new.split(",") for old, new in (entry.split(">") for entry in sections["words"])}
    is_whole = bokmal.words.is_in(list(whole)).to_numpy()
    parts = [
        bokmal.scaled(BOKMAL_SHARE),
        _replaced(bokmal.take(is_whole), whole),
        *_with_endings(bokmal.take(~is_whole), sections, own),
    ]
    return merged(parts, bokmal.coverage)


def _replaced(bokmal: Counts, forms: dict[str, list[str]]) -> Counts:
    """Divide each word's frequency among its forms, each of which gets half as much as the one before."""
    words, frequencies = [], []
    for word, frequency in zip(bokmal.words, bokmal.frequencies, strict=True):
        shares = 0.5 ** np.arange(len(forms[word]))
        words += forms[word]
        frequencies += list(frequency * shares / shares.sum())
    return Counts(pl.Series(words), np.array(frequencies), bokmal.coverage)


def _with_endings(bokmal: Counts, sections: dict[str, list[str]], own: Counts) -> list[Counts]:
    """Respell the words' stems, and divide each word's frequency among the endings that it may take.

    Tesseract's Norwegian list holds both standards, so a form in it that is rare in Bokmål is Nynorsk.
    `own` holds the words of a few Nynorsk texts.
    """
    stems = rules(" ".join(sections["stems"]))(bokmal.words)
    all_bokmal = wordfreq_list("nb", "large", most=400_000)
    forms, weights = [stems], [np.where(own.of(stems) > 0, UNCHANGED_IN_NYNORSK, 1.0)]
    for section, (if_attested, otherwise) in ENDING_WEIGHTS.items():
        for ending in sections[section]:
            changed = rules(f"(...){ending.replace('>', '>${1}')}")(stems)  # after three letters or more
            is_new = (changed != stems).to_numpy() & (all_bokmal.of(changed) < 0.1 * bokmal.frequencies)
            is_attested = case_forms("nor").of(changed) + own.of(changed) > 0
            forms.append(changed)
            weights.append(is_new * np.where(is_attested, if_attested, otherwise))
    shares = np.array(weights) / np.sum(weights, axis=0)
    return [Counts(words, bokmal.frequencies * share, 0) for words, share in zip(forms, shares, strict=True)]
