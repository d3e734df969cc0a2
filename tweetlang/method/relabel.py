"""Rank the training labels that the models dispute, and flip the most disputed ones.

A `Fit` holds several models that were trained on the same labels. Its `Standing` says, for each model and
post, how far the post's label leads the best other class, which is called its *rival*. A label is *disputed*
if some model prefers the rival.

Earlier stages may have constrained the labels. A reviewer's *verdict* or the *prefilter* may rule classes
out, and the *mixture* model gives each label a certainty.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tweetlang.labels.classes import Classes, Values
from tweetlang.labels.labels import Labels
from tweetlang.learner.fit import Fit, Standing
from tweetlang.learner.lexicon_learner import UNSCORED
from tweetlang.runtime.columns import take


class Ranking(NamedTuple):
    """The posts that at least one model misclassifies, with the strongest disagreement first."""

    rows: NDArray[np.int64]
    labels: Values
    rivals: Values  # The class that the model which disagrees most would give instead.
    margins: NDArray[np.float64]  # The label's mean lead over that class, in raw score.
    disagreement: NDArray[np.float64]  # The mean square of prediction minus label.

    @property
    def certainty(self) -> NDArray[np.float64]:
        """How sure the models are that each label is wrong: 0 at the decision boundary, and at most 1.

        The square root of `disagreement` is the root mean square error, which is 0.5 at that boundary. The
        result is negative if that error is smaller, as it may be when only some models dispute the label.
        """
        return np.minimum(2 * np.sqrt(self.disagreement) - 1, 1)

    def renumbered(self, old: Classes, new: Classes) -> "Ranking":
        """Convert the class numbers from `old` to `new`, after a language was added or removed."""
        places = np.array([new.names.index(each) if each in new.names else 0 for each in old.names], np.int16)
        return self._replace(labels=places[self.labels], rivals=places[self.rivals])


def rank_disagreements(fit: Fit, standing: Standing) -> Ranking:
    """Rank the disputed labels by the mean square, over the models, of prediction minus label.

    The prediction is the raw, unclipped score, except under logistic loss, where it is the probability.
    """
    labels = fit.labels.values[fit.rows]
    # The positions, among the training posts, of the disputed labels that no verdict has locked.
    places = np.flatnonzero((standing.answers(labels) != labels).any(axis=0) & ~fit.labels.locked[fit.rows])
    margins = standing.margins[:, places].astype(np.float64)
    # `misses` is (model, disputed post): how far the prediction falls short of the label. Under each loss it
    # is 0.5 at the decision boundary.
    misses = {"squared": 0.5 - margins, "logistic": expit(-margins), "hinge": (1 - margins) / 2}[fit.loss]
    disagreement = (misses**2).mean(axis=0)
    rivals = standing.rivals[margins.argmin(axis=0), places]
    order = np.argsort(-disagreement, kind="stable")
    return take(Ranking(fit.rows[places], labels[places], rivals, margins.mean(axis=0), disagreement), order)


def find_candidates(fit: Fit, standing: Standing) -> Ranking:
    """Rank the disputed labels that a round may flip.

    A label is not flipped to a class that a verdict or the prefilter ruled out, or to a close relative that
    is scored as the same language. It is not flipped if the models did not score it at all, as happens to a
    code that was too rare to learn. After the mixture, the models must also be surer than the mixture was.
    """
    ranking, classes = rank_disagreements(fit, standing), fit.classes
    free = ~classes.contradict(fit.labels.limits.gather(ranking.rows), ranking.rivals)
    free &= ~classes.alike[ranking.labels, ranking.rivals]
    if fit.labels.certainty is not None:
        free &= ranking.certainty > fit.labels.certainty[ranking.rows]
    return take(ranking, free & (ranking.margins > -UNSCORED))


def flip_top(labels: Labels, ranking: Ranking, top_k: int, stage: str) -> Labels:
    """Flip the first `top_k` labels. After the mixture, each takes the models' certainty as its weight."""
    rows, values = ranking.rows[:top_k], labels.values.copy()
    values[rows] = ranking.rivals[:top_k]
    if labels.certainty is not None:
        certainty = labels.certainty.copy()
        certainty[rows] = ranking.certainty[:top_k]
        labels = replace(labels, certainty=certainty)
    return labels.change(values != labels.values, values, stage)
