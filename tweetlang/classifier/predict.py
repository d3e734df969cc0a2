"""From a model's log-odds to what is asked of each text: its language, and the probability of one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from math import inf, log
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.questions import UNREAD, WORDLESS
from tweetlang.languages import scored_as
from tweetlang.runtime.vectors import BLOCK
from tweetlang.text.batch import CHUNK, Packed, Points, chunks, stretches
from tweetlang.text.features import Featuriser

# From the `id` of a string and a decisive lead, its variety and probability; UNREAD if it needs a list.
ForString = Callable[[int, float], tuple[int, float]]


class Scorer(Protocol):
    featuriser: Featuriser
    languages: list[str]  # of each variety

    def log_odds(self, packed: Packed) -> NDArray[Any]: ...


class Answerer:
    """Gives the probability of the wanted languages or, if none is wanted, of the likeliest variety's."""

    def __init__(self, model: Scorer, wanted: Sequence[str]) -> None:
        self.model, self.wanted = model, wanted
        alike = np.unique([*map(scored_as, model.languages)], return_inverse=True)[1]
        self.sides = np.isin(model.languages, wanted) * 1 if wanted else alike  # see `Question`
        self.decisive = lru_cache(maxsize=16)(partial(_decisive, -(-len(self.sides) // BLOCK) * BLOCK))

    def batch(
        self, packed: Packed, varieties: Points, probabilities: NDArray[np.float64], threshold: float = 1
    ) -> None:
        """Write what `Answers` describes. Given a threshold, a probability need only be on its right side."""
        odds = np.exp(self.model.log_odds(packed))
        whole, best = odds.sum(axis=1), odds.argmax(axis=1)
        varieties[:] = np.where(whole > 0, best, WORDLESS)
        if len(probabilities):
            inside = self.sides == (1 if self.wanted else self.sides[best, None])
            probabilities[:] = np.minimum((odds * inside).sum(axis=1) / np.maximum(whole, 1), 1)

    def column(
        self, texts: Any, varieties: Points, probabilities: NDArray[np.float64], threshold: float = 1
    ) -> None:
        """The same for what `as_column` gives."""
        for part, packed in zip(stretches(texts, CHUNK), chunks(texts), strict=True):
            self.batch(packed, varieties[part], probabilities[part], threshold)

    def few(
        self, texts: list[Any], varieties: Points, probabilities: NDArray[np.float64], threshold: float
    ) -> bool:
        """A short cut for a list of up to `FEW` texts. False if they must be answered as a column instead."""
        return False

    @cached_property
    def string(self) -> ForString:
        return self.for_strings(chances=True)

    def for_strings(self, chances: bool) -> ForString:
        """A short cut for one string. Without `chances`, the probability may be left out."""
        return lambda *_: (UNREAD, 0.0)


def _decisive(varieties: int, threshold: float) -> float:
    """The lead, in log-odds, from which a probability is surely on one side of the threshold."""
    return inf if threshold == 1 else abs(log(threshold / (1 - threshold))) + log(2 * varieties)
