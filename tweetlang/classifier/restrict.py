"""A model that chooses among a few languages, and calls every other `und`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tweetlang.classifier.file import Model
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.languages import UNKNOWN, same_language

# A user who names languages expects them, so none is taken to be rarer than this share of the texts, or than
# its part of a half. The others still compete: otherwise their texts would go to a neighbour.
LEAST_SHARE = 0.05


def among(model: Model, codes: Sequence[str]) -> Model:
    """A language that counts as a chosen one takes its code."""
    names = {alike: code for code in codes for alike in same_language(code)} | {code: code for code in codes}
    languages = np.array([names.get(code, UNKNOWN) for code in model.languages])
    if isinstance(model, Lexicon):
        least, shifts = min(LEAST_SHARE, 0.5 / len(codes)), np.zeros(len(languages))
        for own in (languages == code for code in codes):
            shifts[own] = np.log(least / np.clip(model.shares[own].sum(), 1e-30, least))
        model = replace(model.shifted(shifts), mixing=model.mixing | {"named": True})
    return replace(model, languages=languages.tolist())
