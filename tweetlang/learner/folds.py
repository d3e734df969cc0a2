"""Learn a correction's weights on all folds of the posts but one, and choose its strength on that one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from tweetlang.labels.classes import Values
from tweetlang.learner import vw
from tweetlang.learner.correction import Features
from tweetlang.learner.matrix import FeatureMatrix, Layout
from tweetlang.learner.pairs import PairwiseExamples
from tweetlang.runtime.columns import take
from tweetlang.settings import TrainSettings
from tweetlang.text.tokenize import Floats

LEAST = 0.02  # importance of an example, for VW to be given it
MOST_POSTS = 100_000  # that are still in doubt; of more, a random sample is learned


class Pace(NamedTuple):
    """How a correction is learned. VW's steps in log-odds grow with a feature's value."""

    step: float  # the value of a run of letters
    bias_step: float
    passes: int
    settled: float  # log-odds by which a label must lead a rival, for there to be nothing to learn


FROM_LABELS = Pace(step=0.015, bias_step=0.015, passes=1, settled=6.0)
FROM_VERDICTS = Pace(step=0.005, bias_step=0.15, passes=4, settled=np.inf)


class Learned(NamedTuple):
    strength: float
    weights: list[csr_array]  # for each fold, feature x language, with the strength in them
    log_odds: Floats  # post x candidate, corrected by the model that left the post out


@dataclass(eq=False)
class Folds:
    features: Features
    fold: NDArray[np.int64]  # of each post
    count: int
    languages: int
    pool: vw.Pool
    settings: TrainSettings
    seed: int

    def learn(
        self,
        columns: Values,
        log_odds: Floats,
        chances: Floats,
        importance: Floats,
        pace: Pace,
        strength_of: Callable[[Floats, Floats], float],
    ) -> Learned:
        """Each post has candidates with these `columns` and `log_odds`, which should come to its `chances`.

        `strength_of` is given the log-odds, and what is added to them by the models that left each post out.
        """
        examples = _examples(columns, log_odds, chances, importance, pace.settled)
        rows, rng = np.unique(examples.rows), np.random.default_rng(self.seed)
        rows = np.sort(rows[np.argsort(-importance[rows] / rng.random(len(rows)))[:MOST_POSTS]])
        examples = take(examples, np.isin(examples.rows, rows))
        weights = self._train(rows, examples._replace(rows=np.searchsorted(rows, examples.rows)), pace)

        added = np.zeros_like(log_odds)
        for fold, each in enumerate(weights):
            held = np.flatnonzero(self.fold == fold)
            added[held] = np.take_along_axis(self.features.scores(each.toarray(), held), columns[held], 1)
        strength = strength_of(log_odds, added)
        return Learned(
            strength, [each * np.float32(strength) for each in weights], log_odds + strength * added
        )

    def _train(self, rows: NDArray[np.int64], examples: PairwiseExamples, pace: Pace) -> list[csr_array]:
        """VW's table has room for just the features that these rows hold."""
        whole = self.features.matrix(rows)
        used = np.flatnonzero(np.bincount(whole.indices, minlength=whole.shape[1]))
        steps = np.where(used == whole.shape[1] - 1, pace.bias_step, pace.step).astype(np.float32)
        matrix = FeatureMatrix.of(whole[:, used])
        matrix.values[:] *= steps[matrix.indices]
        layout = Layout(self.languages, 1 << max((len(used) * self.languages).bit_length(), 8), -1)

        def one_model(learner: vw.Learner, fold: int) -> csr_array:
            rng = np.random.default_rng([self.seed, fold])
            own = np.flatnonzero(self.fold[rows[examples.rows]] != fold)
            wanted = vw.weights_used(matrix, [take(examples, own)], layout)
            order = np.concatenate([rng.permutation(own) for _ in range(pace.passes * self.settings.passes)])
            weights = learner.learn(matrix, take(examples, order), layout, self.settings, wanted)[0]
            feature, column = np.divmod(wanted, self.languages)
            return csr_array(
                (weights * steps[feature], (used[feature], column)), (whole.shape[1], self.languages)
            )

        return self.pool.map(one_model, self.count)


def _examples(
    columns: Values, log_odds: Floats, chances: Floats, importance: Floats, settled: float
) -> PairwiseExamples:
    """Each post's likeliest candidate against each rival, as far as there is something to learn.

    An example's importance is the part of the words' doubt that its chances take away. So a label that only
    repeats what the words said teaches nothing, and a common language cannot grow by agreeing with itself.
    """
    label = chances.argmax(axis=1)[:, None]
    column = np.take_along_axis(columns, label, 1)
    score, chance = (np.take_along_axis(each, label, 1) for each in (log_odds, chances))
    leads, together = score - log_odds, chance + chances
    wanted, found = chance / together, expit(leads.astype(float)).clip(1e-9, 1 - 1e-9)
    wins = wanted >= found
    taught = together * np.abs(wanted - found) / np.where(wins, 1 - found, found)
    post, rival = ((columns != column) & (leads < settled) & (taught * importance[:, None] > LEAST)).nonzero()
    weights = (taught[post, rival] * importance[post]).astype(np.float32)
    return PairwiseExamples(
        post,
        column[post, 0],
        columns[post, rival],
        wins[None, post, rival],
        leads[post, rival].astype("f"),
        weights,
    )
