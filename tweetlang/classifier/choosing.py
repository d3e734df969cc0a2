"""A model that chooses among a few languages, and calls every other `und`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tweetlang.classifier.file import Model
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.languages import UNKNOWN, same_language

# A user who names languages expects them. So none is taken to be rarer than this share of the texts, and the
# others fall back by these log-odds. They still compete: otherwise their texts would go to a neighbour.
LEAST_SHARE, OTHERS = 0.03, 1.0


def among(model: Model, codes: Sequence[str]) -> Model:
    """A language that counts as a chosen one takes its code."""
    names = {alike: code for code in codes for alike in same_language(code)} | {code: code for code in codes}
    languages = np.array([names.get(code, UNKNOWN) for code in model.languages])
    shifts = np.where(languages == UNKNOWN, -OTHERS, 0)
    for code in codes if isinstance(model, Lexicon) else ():
        own = languages == code
        shifts[own] = max(np.log(LEAST_SHARE / model.shares[own].sum()), 0)  # type: ignore[union-attr]
    return replace(model.shifted(shifts), languages=languages.tolist())
