"""A model as VW learns it from scratch: a weight for each hashed feature and class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.predict import Answerer
from tweetlang.text.batch import LONGEST_TEXT, Packed, pack, shortened
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats


@dataclass(eq=False)
class Linear:
    featuriser: Featuriser
    languages: list[str]  # of each variety. With one bias fewer, the first has no weights and a score of 0
    weights: Floats
    biases: NDArray[np.float64]
    slope: float = 1.0  # log-odds for each unit of raw score
    longest: int = LONGEST_TEXT  # code points of a text that are read

    def log_odds(self, packed: Packed) -> NDArray[np.float64]:
        """Text x variety, with 0 for the likeliest variety; all -inf for a text without words."""
        scores = self.featuriser.dot(shortened(packed, self.longest), self.weights, len(self.biases))
        worded = np.isfinite(scores[:, :1])
        out = np.zeros((len(scores), len(self.languages)))
        out[:, -len(self.biases) :] = self.slope * (np.where(worded, scores, 0) + self.biases)
        return np.where(worded, out - out.max(axis=1, keepdims=True), -np.inf)

    def answerer(self, wanted: Sequence[str]) -> Answerer:
        return Answerer(self, wanted)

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
