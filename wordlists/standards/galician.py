"""Estimates the frequencies of Galician words from their Spanish and Portuguese cognates.

Tesseract's Galician list says which words exist, but hardly how common they are, and it holds common Spanish
words too. So a word gets its cognates' frequency only as far as both neighbouring languages have it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.languages.table import Variety
from wordlists.counts import Counts, merged
from wordlists.rules import Respelling, bare, rules
from wordlists.sources import wordfreq_list
from wordlists.tesseract import case_forms

_COVERAGE = 0.7
# The lowest and highest frequency of a word of which Tesseract lists 0, 1, 2 or 3 case forms
_LOWEST, _HIGHEST = np.array([0, 1e-6, 3e-6, 1.5e-5]), np.array([0, 1e-5, 5e-5, 1])
_SPANISH_RATIO = 30  # a word that is this much commoner in Spanish than in Portuguese is taken to be Spanish

_from_spanish = rules(
    "j>x g([eiéí])>x$1 ([dt])ad$>${1}ade ud$>ude ue>o ie>e ones$>óns ales$>ais y>i ([^i])ó$>${1}ou"
)
_from_portuguese = rules(
    "ção$>ción ções$>cións são$>sión sões$>sións ão$>ón nh>ñ lh>ll ss>s ç>z j>x g([eiéí])>x$1 ram$>ron m$>n "
    "vel$>ble veis$>bles ^qua>ca z([ei])>c$1 ava(n|s)?$>aba$1"
)


def galician(variety: Variety) -> Counts:
    """Return the words of Tesseract's list that Galician spelling allows, with estimated frequencies."""
    listed = case_forms("glg")
    listed = listed.take(listed.words.str.contains("^[a-il-vxzáéíóúñü]+$").to_numpy())
    unchanged = wordfreq_list("es").of(listed.words)
    spanish = np.maximum(unchanged, _cognate_frequencies(listed.words, "es", _from_spanish))
    portuguese = _cognate_frequencies(listed.words, "pt", _from_portuguese)

    forms = listed.frequencies.astype(int)
    in_both = np.minimum(np.sqrt(spanish * portuguese), 3 * np.minimum(spanish, portuguese))
    frequencies = in_both.clip(_LOWEST[forms], _HIGHEST[forms])
    is_spanish = unchanged > _SPANISH_RATIO * portuguese + _HIGHEST[1]
    return Counts(listed.words, frequencies, _COVERAGE).take(~is_spanish)


def _cognate_frequencies(words: pl.Series, neighbour: str, respell: Respelling) -> NDArray[np.float64]:
    """Return the frequency of the neighbour's words that respell as each Galician word, ignoring accents."""
    counts = wordfreq_list(neighbour)
    return merged([replace(counts, words=bare(respell(counts.words)))], 0).of(bare(words))
