"""The linear model that Vowpal Wabbit learns from scratch: a weight for each hashed feature and class.

The usual model is the `Lexicon`, which starts from word lists. This one is trained for the baselines and with
`mixture=none`, and has the same interface, so `Classifier` can use either.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.arguments import Texts
from tweetlang.classifier.predict import Predictor
from tweetlang.text.batch import LONGEST_TEXT, Packed, pack
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats


@dataclass(eq=False)
class Linear:
    """A multinomial logistic regression over hashed word and character n-gram features.

    `biases` has a value for each class, or for each but the first. In the latter case the first class is the
    reference, whose score is always 0, as in binary logistic regression.
    """

    featuriser: Featuriser
    languages: list[str]  # The language of each class.
    weights: Floats  # One flat hash table for all features and classes.
    biases: NDArray[np.float64]
    slope: float = 1.0  # The log-odds for each unit of raw score.
    longest: int = LONGEST_TEXT  # The number of code points of a text that are read.

    scores_words: ClassVar = False  # Its n-grams cross words, so it cannot give each word a language.

    @property
    def shares(self) -> Floats:
        """The prior of each class. The file does not hold the training shares, so they are taken as equal."""
        return np.full(len(self.languages), 1 / len(self.languages), np.float32)

    def log_odds(self, packed: Packed) -> NDArray[np.float64]:
        """Return text x class, with 0 for the likeliest class. A text without words has -inf throughout."""
        scores = self.featuriser.dot(packed, self.weights, len(self.biases), self.longest)
        has_words = np.isfinite(scores[:, :1])
        out = np.zeros((len(scores), len(self.languages)))
        out[:, -len(self.biases) :] = self.slope * (np.where(has_words, scores, 0) + self.biases)
        return np.where(has_words, out - out.max(axis=1, keepdims=True), -np.inf)

    def predictor(self, sides: NDArray[np.int64], side: int, threshold: float) -> Predictor:
        """Return a predictor for one question. `Predictor` explains the arguments."""
        return Predictor(self, sides, side, threshold)

    def word_evidence(self, text: str) -> tuple[list[str], NDArray[np.floating], NDArray[np.floating]]:
        """Return a text's words, each class's score before any word, and what each word adds (word x class).

        N-grams cross words, so a word is credited with the change that appending it makes.
        """
        words = text.split()
        start = np.pad(self.slope * self.biases, (len(self.languages) - len(self.biases), 0))
        # `so_far` (word x class) scores each prefix of the text. A prefix without letters keeps `start`.
        so_far = self.log_odds(pack([" ".join(words[: count + 1]) for count in range(len(words))]))
        so_far = np.where(np.isfinite(so_far), so_far, start)
        return words, start, np.diff(so_far, axis=0, prepend=start[None])

    def unknown_words(self, texts: Texts) -> None:
        """Return None, because hashed weights do not say which words were seen in training."""
