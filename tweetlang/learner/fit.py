"""What training on one set of labels gives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.labels.classes import Values
from tweetlang.labels.labels import Labels
from tweetlang.learner.matrix import FeatureMatrix, Space
from tweetlang.runtime.compiling import compiled
from tweetlang.text.splitting import Floats


class Standing(NamedTuple):
    """Model x post: how each label stands against the class that the model likes best beside it."""

    margins: NDArray[np.float32]  # the label's lead in raw score
    rivals: Values

    @classmethod
    def of(cls, scores: NDArray[np.float32], classes: Values, labels: Values) -> Standing:
        """Of one model's scores (post x candidate). A label that is no candidate is level with the last."""
        standing = cls(np.empty(len(labels), np.float32), np.zeros(len(labels), np.int16))
        _stand(scores, classes, labels, *standing)
        return standing

    def answers(self, labels: Values) -> Values:
        """What each model says. A draw goes to the later class."""
        return np.where(
            (self.margins > 0) | (self.margins == 0) & (labels > self.rivals), labels, self.rivals
        )


@dataclass(eq=False)
class Fit:
    """One model for each shuffle of a set of labels."""

    target: str
    space: Space
    loss: str
    labels: Labels
    rows: NDArray[np.int64]  # the posts that the models learned
    standing: Standing  # on those
    indices: NDArray[np.int64]  # of the weights that were learned
    weights: NDArray[np.float32]  # shuffle x those

    @cached_property
    def classifier(self) -> Classifier:
        """The shuffles' average. Logistic loss gives probabilities; other scores are scaled to the labels."""
        slope = 1.0 if self.loss == "logistic" else _fit_slope(self.standing.margins.mean(axis=0))
        table = spread(self.indices, self.weights.mean(axis=0, dtype=float), self.space.layout.size)
        return Classifier(self.target, self.space.model(table, slope))

    def answers(self, sheet: FeatureMatrix) -> Values:
        """Each shuffle's class for other texts. A text without words is in the first class."""
        layout, rows = self.space.layout, np.arange(len(sheet.worded))
        scores = (
            sheet.scores(layout, spread(self.indices, each, layout.size), rows) for each in self.weights
        )
        return np.stack([sheet.classes[rows, each.argmax(axis=1)] * sheet.worded for each in scores])


@compiled
def _stand(scores: Floats, classes: Values, labels: Values, margins: Floats, rivals: Values) -> None:
    for post in range(len(labels)):
        own, lowest, best = -np.inf, np.inf, -np.inf
        for candidate in range(scores.shape[1]):
            score, lowest = scores[post, candidate], min(lowest, scores[post, candidate])
            if classes[post, candidate] == labels[post]:
                own = score
            elif score > best:
                best, rivals[post] = score, classes[post, candidate]
        margins[post] = max(own, lowest) - best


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
