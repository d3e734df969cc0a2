"""The result of training on one set of labels: several models, and the classifier that averages them.

There are two learners. `hashed_learner` trains a model on each *shuffle*, which is one random order of the
posts, and `lexicon_learner` trains one for each cross-validation fold. A label is the number of a *class*,
which is a language, or else the target language or not.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier import Classifier
from tweetlang.labels.classes import Classes, Values
from tweetlang.labels.labels import Labels
from tweetlang.learner.matrix import HashedSpace
from tweetlang.runtime.jit import compiled
from tweetlang.text.tokenize import Floats


class Standing(NamedTuple):
    """How each post's label compares with the best-scoring other class. The arrays are (model, post)."""

    margins: NDArray[np.float32]  # the label's raw score minus the rival's
    rivals: Values  # the best-scoring other class

    @classmethod
    def of(cls, scores: NDArray[np.float32], classes: Values, labels: Values) -> "Standing":
        """Compute one model's standing from its (post, class) scores for the given `classes`."""
        standing = cls(np.empty(len(labels), np.float32), np.zeros(len(labels), np.int16))
        _stand(scores, classes, labels, *standing)
        return standing

    def answers(self, labels: Values) -> Values:
        """Return each model's predicted class. A tie goes to the later class."""
        label_wins = (self.margins > 0) | ((self.margins == 0) & (labels > self.rivals))
        return np.where(label_wins, labels, self.rivals)


@dataclass(eq=False)
class Fit(ABC):
    """Several models that were trained on one set of labels. Both learners return one of these."""

    target: str
    classes: Classes
    loss: str
    labels: Labels
    rows: NDArray[np.int64]  # the training posts, in ascending order
    standing: Standing  # on the training posts

    @property
    @abstractmethod
    def classifier(self) -> Classifier:
        """The average of the models, ready to use or to save."""

    def likeliest_labels(self) -> Values:
        """Return each post's likeliest class by all the evidence. By default that is its training label."""
        return self.labels.values

    @abstractmethod
    def answers(self, texts: pl.Series) -> Values:
        """Return the (model, text) predicted classes. A text without words gets class 0."""


@dataclass(eq=False)
class HashedFit(Fit):
    """Linear models over hashed features, one for each shuffle of the training posts."""

    space: HashedSpace
    weights: csr_array  # (shuffle, index in the hash table)

    @cached_property
    def classifier(self) -> Classifier:
        """The average of the models. Unless the loss is logistic, Platt scaling calibrates it."""
        # Platt scaling here fits only a slope, and no intercept.
        slope = 1.0 if self.loss == "logistic" else _fit_slope(self.standing.margins.mean(axis=0))
        table = self.weights.mean(axis=0)
        posts = np.bincount(self.labels.values[self.rows], minlength=len(self.classes))
        learned = {self.classes.names[each]: int(posts[each]) for each in self.space.used if each}
        return Classifier(self.target, self.space.model(table, slope), learned=learned)

    def answers(self, texts: pl.Series) -> Values:
        space, matrix = self.space, self.space.matrix(texts)
        tables = (each.toarray() for each in self.weights)
        best = [space.scores(matrix, table, np.arange(len(texts))).argmax(axis=1) for table in tables]
        return space.used[np.stack(best)] * matrix.worded


@compiled
def _stand(scores: Floats, classes: Values, labels: Values, margins: Floats, rivals: Values) -> None:
    """Fill `margins` and `rivals` for `Standing.of`."""
    for post in range(len(labels)):
        own = best = -np.inf
        for candidate in range(scores.shape[1]):
            score = scores[post, candidate]
            if classes[candidate] == labels[post]:
                own = score
            elif score > best:
                best, rivals[post] = score, classes[candidate]
        margins[post] = own - best


def _fit_slope(margins: NDArray[np.float32]) -> float:
    """Find the slope of the logistic curve that gives the labels the highest likelihood."""
    posts, edges = np.histogram(margins, 1000)
    slopes = np.geomspace(0.1, 30, 120)
    # A grid search: the log loss of each slope is summed over a histogram of the margins, by bin centre.
    losses = (np.logaddexp(0, -np.outer(slopes, (edges[1:] + edges[:-1]) / 2)) * posts).sum(axis=1)
    return float(slopes[losses.argmin()])
