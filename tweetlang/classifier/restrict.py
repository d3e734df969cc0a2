"""Restrict a model to the languages that a user names, for the `languages=` option of `tweetlang.load`.

A model's classes are *varieties*: ways of writing a language. Those of the other languages are renamed `und`
(undetermined), and the priors of the named ones are raised.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tweetlang.classifier.file import Model
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.languages import UNKNOWN

# A user who names a language expects to meet it, so its prior is raised to at least this share of the texts.
# If n languages are named and n is above ten, the least share is 0.5 / n instead.
LEAST_SHARE = 0.05


def restricted(model: Model, chosen: Sequence[Sequence[str]]) -> Model:
    """Return a model that calls every language `und` except the chosen ones.

    Each item of `chosen` is a language's code, followed by any codes that count as it. The other languages
    still compete for a text. If they did not, a user who chose Galician would get Portuguese texts as well.
    """
    # Map each code to the chosen language that it counts as. A chosen code always stands for itself.
    names = {other: own[0] for own in chosen for other in own} | {own[0]: own[0] for own in chosen}
    languages = np.array([names.get(code, UNKNOWN) for code in model.languages])
    if isinstance(model, Lexicon):
        least, shifts = min(LEAST_SHARE, 0.5 / len(chosen)), np.zeros(len(languages))
        # Each shift is in log-odds, and is 0 for a language whose prior already reaches the least share.
        for varieties in (languages == own[0] for own in chosen):
            shifts[varieties] = np.log(least / np.clip(model.shares[varieties].sum(), 1e-30, least))
        # Naming the languages also raises the prior that a post mixes them: see `code_switching.py`.
        model = replace(model.shifted(shifts), mixing=model.mixing | {"named": True})
    return replace(model, languages=languages.tolist())
