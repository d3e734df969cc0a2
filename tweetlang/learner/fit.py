"""What training on one set of labels gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.labels.classes import Classes, Values
from tweetlang.labels.labels import Labels
from tweetlang.learner.matrix import HashedSpace
from tweetlang.runtime.jit import compiled
from tweetlang.text.tokenize import Floats


class Standing(NamedTuple):
    """Model x post: how each label stands against the class that the model likes best beside it."""

    margins: NDArray[np.float32]  # the label's lead in raw score
    rivals: Values

    @classmethod
    def of(cls, scores: NDArray[np.float32], classes: Values, labels: Values) -> Standing:
        """Of one model's scores (post x class) for these classes."""
        standing = cls(np.empty(len(labels), np.float32), np.zeros(len(labels), np.int16))
        _stand(scores, classes, labels, *standing)
        return standing

    def answers(self, labels: Values) -> Values:
        """What each model says. A draw goes to the later class."""
        return np.where(
            (self.margins > 0) | (self.margins == 0) & (labels > self.rivals), labels, self.rivals
        )


@dataclass(eq=False)
class Fit(ABC):
    """Several models of one set of labels, whose average is the classifier."""

    target: str
    classes: Classes
    loss: str
    labels: Labels
    rows: NDArray[np.int64]  # the posts that the models learned
    standing: Standing  # on those

    @cached_property
    def classifier(self) -> Classifier:
        return self._classifier()

    def likeliest_labels(self) -> Values:
        """Return each post's likeliest class by all the evidence. By default that is its training label."""
        return self.labels.values

    @abstractmethod
    def _classifier(self) -> Classifier: ...

    @abstractmethod
    def answers(self, texts: pl.Series) -> Values:
        """Model x text: the class. A text without words is in the first."""


@dataclass(eq=False)
class HashedFit(Fit):
    """One model for each shuffle, learned from scratch."""

    space: HashedSpace
    indices: NDArray[np.int64]  # of the weights that were learned
    weights: NDArray[np.float32]  # shuffle x those

    def _classifier(self) -> Classifier:
        """Logistic loss gives probabilities; other scores are scaled to the labels."""
        slope = 1.0 if self.loss == "logistic" else _fit_slope(self.standing.margins.mean(axis=0))
        table = spread(self.indices, self.weights.mean(axis=0, dtype=float), self.space.layout.size)
        posts = np.bincount(self.labels.values[self.rows], minlength=len(self.classes))
        learned = {self.classes.names[each]: int(posts[each]) for each in self.space.used if each}
        return Classifier(self.target, self.space.model(table, slope), learned=learned)

    def answers(self, texts: pl.Series) -> Values:
        space, matrix = self.space, self.space.matrix(texts)
        tables = (spread(self.indices, each, space.layout.size) for each in self.weights)
        best = [space.scores(matrix, table, np.arange(len(texts))).argmax(axis=1) for table in tables]
        return space.used[np.stack(best)] * matrix.worded


@compiled
def _stand(scores: Floats, classes: Values, labels: Values, margins: Floats, rivals: Values) -> None:
    for post in range(len(labels)):
        own = best = -np.inf
        for candidate in range(scores.shape[1]):
            score = scores[post, candidate]
            if classes[candidate] == labels[post]:
                own = score
            elif score > best:
                best, rivals[post] = score, classes[candidate]
        margins[post] = own - best


def spread(indices: NDArray[np.int64], weights: NDArray[Any], size: int) -> Floats:
    """The whole table of weights."""
    table = np.zeros(size, np.float32)
    table[indices] = weights
    return table


def _fit_slope(margins: NDArray[np.float32]) -> float:
    """The slope that gives the labels the highest likelihood."""
    posts, edges = np.histogram(margins, 1000)
    slopes = np.geomspace(0.1, 30, 120)
    losses = (np.logaddexp(0, -np.outer(slopes, (edges[1:] + edges[:-1]) / 2)) * posts).sum(axis=1)
    return float(slopes[losses.argmin()])
