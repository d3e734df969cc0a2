"""A top-k round: rank posts by how far the models disagree with their labels, and flip the worst."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tweetlang.learner.training import Fit
from tweetlang.method.posts import Labels


@dataclass(eq=False)
class Ranking:
    """The posts that some model misclassifies, the strongest disagreement first."""

    rows: NDArray[np.int64]
    labels: NDArray[np.int8]
    mean_raw: NDArray[np.float64]
    disagreement: NDArray[np.float64]

    @property
    def certainty(self) -> NDArray[np.float64]:
        """How sure the models are that each label is wrong: 0 at the boundary, and at most 1."""
        return np.minimum(2 * np.sqrt(self.disagreement) - 1, 1)


def rank_disagreements(fit: Fit, scores: NDArray[np.float32]) -> Ranking:
    """Rank by the mean square of prediction - label over the models in `scores` (model x post).

    The prediction is raw, so unclipped, except under logistic loss, where it is the probability.
    """
    labels = fit.labels.values
    misclassified = ((scores >= fit.boundary) != (labels == 1)).any(axis=0)
    rows = np.flatnonzero(misclassified & fit.trained & ~fit.labels.locked)
    raw = scores[:, rows].astype(np.float64)
    predictions = {"squared": raw, "logistic": expit(raw), "hinge": (raw + 1) / 2}[fit.loss]
    disagreement = ((predictions - labels[rows]) ** 2).mean(axis=0)
    order = np.argsort(-disagreement, kind="stable")
    return Ranking(rows[order], labels[rows[order]], raw.mean(axis=0)[order], disagreement[order])


def find_candidates(fit: Fit, scores: NDArray[np.float32]) -> Ranking:
    """What a round may flip. The models overrule the mixture only where they are surer than it was."""
    ranking, certainty = rank_disagreements(fit, scores), fit.labels.certainty
    if certainty is None:
        return ranking
    surer = ranking.certainty > certainty[ranking.rows]
    return Ranking(**{name: column[surer] for name, column in vars(ranking).items()})


def flip_top(labels: Labels, ranking: Ranking, top_k: int, stage: str) -> Labels:
    """After the mixture, a flipped label counts in training as far as the models are sure of it."""
    chosen = np.zeros(len(labels.values), bool)
    chosen[ranking.rows[:top_k]] = True
    if labels.certainty is not None:
        certainty = labels.certainty.copy()
        certainty[ranking.rows[:top_k]] = ranking.certainty[:top_k]
        labels = replace(labels, certainty=certainty)
    return labels.change(chosen, 1 - labels.values, stage)
