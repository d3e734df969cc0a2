"""A model as VW learns it from scratch: a weight for each hashed feature and class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages import count_alike
from tweetlang.text.features import Featuriser
from tweetlang.text.packing import Packed, Points, pack
from tweetlang.text.splitting import Floats


@dataclass(eq=False)
class Linear:
    featuriser: Featuriser
    languages: list[str]  # of each variety. With one bias fewer, the first has no weights and a score of 0
    weights: Floats
    biases: NDArray[np.float64]
    slope: float = 1.0  # log-odds for each unit of raw score

    def log_odds(self, packed: Packed) -> NDArray[np.float64]:
        """Text x variety, with 0 for the likeliest variety; all -inf for a text without words."""
        scores = self.featuriser.dot(packed, self.weights, len(self.biases))
        worded = np.isfinite(scores[:, :1])
        out = np.zeros((len(scores), len(self.languages)))
        out[:, -len(self.biases) :] = self.slope * (np.where(worded, scores, 0) + self.biases)
        return np.where(worded, out - out.max(axis=1, keepdims=True), -np.inf)

    def answerer(
        self, wanted: Sequence[str], chances: bool = True, threshold: float = 1
    ) -> Callable[[Packed], tuple[Points, NDArray[np.float64]]]:
        """See `Lexicon.answerer`."""
        alike, chosen = np.array(count_alike(self.languages)), np.isin(self.languages, wanted)

        def answer(packed: Packed) -> tuple[Points, NDArray[np.float64]]:
            odds = np.exp(self.log_odds(packed))
            total, varieties = odds.sum(axis=1), odds.argmax(axis=1)
            mass = (odds * (chosen if wanted else alike[varieties])).sum(axis=1)
            probabilities = np.minimum(mass / np.maximum(total, 1), 1)
            return np.where(total > 0, varieties, -1).astype(np.int32), probabilities if chances else mass[:0]

        return answer

    def string_answerer(
        self, wanted: Sequence[str], chances: bool = True
    ) -> Callable[[str], tuple[int, float]]:
        answer = self.answerer(wanted)

        def answer_one(text: str) -> tuple[int, float]:
            varieties, probabilities = answer(pack([text]))
            return varieties.item(), probabilities.item()

        return answer_one

    def word_evidence(self, text: str) -> tuple[list[str], NDArray[Any], NDArray[Any]]:
        """See `Lexicon.word_evidence`. Features cross words, so each gets what its arrival changes."""
        words = text.split()
        start = np.pad(self.slope * self.biases, (len(self.languages) - len(self.biases), 0))
        so_far = self.log_odds(pack([" ".join(words[: count + 1]) for count in range(len(words))]))
        return (
            words,
            start,
            np.diff(np.where(np.isfinite(so_far), so_far, start), axis=0, prepend=start[None]),
        )

    def unknown_words(self, texts: Any) -> None:
        """Hashed weights do not say which words they know."""
