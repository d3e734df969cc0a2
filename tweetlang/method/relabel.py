"""A top-k round: rank posts by how far the models disagree with their labels, and flip the worst."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tweetlang.labels.classes import Values
from tweetlang.labels.labels import Labels
from tweetlang.languages import count_alike
from tweetlang.learner.fit import Fit, Standing
from tweetlang.learner.training import Trainer
from tweetlang.runtime.columns import take
from tweetlang.settings import Settings


class Ranking(NamedTuple):
    """The posts that some model misclassifies, the strongest disagreement first."""

    rows: NDArray[np.int64]
    labels: Values
    rivals: Values  # what the model that disagrees most would have instead
    margins: NDArray[np.float64]  # the label's mean lead in raw score
    disagreement: NDArray[np.float64]

    @property
    def certainty(self) -> NDArray[np.float64]:
        """How sure the models are that each label is wrong: 0 at the boundary, and at most 1."""
        return np.minimum(2 * np.sqrt(self.disagreement) - 1, 1)


def rank_disagreements(fit: Fit, standing: Standing) -> Ranking:
    """Rank by the mean square, over the models, of prediction - label.

    The prediction is raw, so unclipped, except under logistic loss, where it is the probability.
    """
    labels = fit.labels.values[fit.rows]
    places = np.flatnonzero((standing.answers(labels) != labels).any(axis=0) & ~fit.labels.locked[fit.rows])
    margins = standing.margins[:, places].astype(np.float64)
    misses = {"squared": 0.5 - margins, "logistic": expit(-margins), "hinge": (1 - margins) / 2}[fit.loss]
    disagreement = (misses**2).mean(axis=0)
    rivals = standing.rivals[margins.argmin(axis=0), places]
    order = np.argsort(-disagreement, kind="stable")
    return take(Ranking(fit.rows[places], labels[places], rivals, margins.mean(axis=0), disagreement), order)


def find_candidates(fit: Fit, standing: Standing) -> Ranking:
    """What a round may flip: not against a limit, between languages that count as each other, or from a
    language that the models have no weights for. They overrule the mixture only where they are surer."""
    ranking, labels, classes = rank_disagreements(fit, standing), fit.labels, fit.space.classes
    free = ~classes.contradict(labels.limits.gather(ranking.rows), ranking.rivals)
    free &= ~np.array(count_alike(classes.names))[ranking.labels, ranking.rivals]
    free &= (fit.space.layout.columns[ranking.labels] >= 0) | classes.are_two
    if labels.certainty is not None:
        free &= ranking.certainty > labels.certainty[ranking.rows]
    return take(ranking, free)


def flip_top(labels: Labels, ranking: Ranking, top_k: int, stage: str) -> Labels:
    """After the mixture, a flipped label counts in training as far as the models are sure of it."""
    rows, values = ranking.rows[:top_k], labels.values.copy()
    values[rows] = ranking.rivals[:top_k]
    if labels.certainty is not None:
        certainty = labels.certainty.copy()
        certainty[rows] = ranking.certainty[:top_k]
        labels = replace(labels, certainty=certainty)
    return labels.change(values != labels.values, values, stage)


class Rounds:
    """A run's rounds. Where VW can train the rounds of other `top_k` in the same passes, it does, and the
    runs with those values then find them in the cache."""

    def __init__(self, trainer: Trainer, fit: Fit, settings: Settings, other_top_k: Sequence[int]) -> None:
        self._trainer, self._settings = trainer, settings.relabel
        company = trainer.room_beside(fit.labels) if self._settings.ranking == "in_sample" else 0
        self._fits = dict.fromkeys([self._settings.top_k, *other_top_k[:company]], fit)
        self._rankings: dict[int, Ranking] = {}

    def rank(self) -> Ranking:
        in_sample, folds = self._settings.ranking == "in_sample", self._settings.folds
        for top_k, fit in self._fits.items():
            standing = fit.standing if in_sample else self._trainer.out_of_fold(fit.labels, folds)
            self._rankings[top_k] = find_candidates(fit, standing)
        return self._rankings[self._settings.top_k]

    def flip(self, stage: str) -> Fit:
        flipped = [
            flip_top(fit.labels, self._rankings[top_k], top_k, stage) for top_k, fit in self._fits.items()
        ]
        self._fits = dict(zip(self._fits, self._trainer.fit_together(flipped), strict=True))
        return self._fits[self._settings.top_k]
