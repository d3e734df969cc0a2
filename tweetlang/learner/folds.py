"""Learns a correction's weights with Vowpal Wabbit (VW), under cross-validation.

The *correction* is a linear model whose scores are added to the log-odds of the naive Bayes model (see
`correction.py`). Its *strength* is a factor by which all its weights are scaled. It is trained only on each
post's *candidates*, which are the few languages that the post is likeliest to be in.

One model is trained for each fold, on the posts of all the other folds. The held-out predictions choose the
strength, and later show which training labels the model disagrees with.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from tweetlang.constants import CONSTANTS
from tweetlang.labels.classes import Values
from tweetlang.learner import vw
from tweetlang.learner.correction import Features
from tweetlang.learner.matrix import FeatureMatrix, Layout
from tweetlang.learner.pairs import PairwiseExamples
from tweetlang.runtime.columns import take
from tweetlang.settings import TrainSettings
from tweetlang.text.tokenize import Floats

StrengthOf = Callable[[Floats, Floats], float]

# Two limits keep training quick: examples of less importance are dropped, and so are posts beyond this many.
LEAST_IMPORTANCE = 0.02
MOST_POSTS = 100_000


class Learned(NamedTuple):
    """A correction, and its held-out predictions."""

    strength: float
    weights: list[csr_array]  # For each fold, a (feature, language) matrix that includes the strength.
    log_odds: Floats  # (post, candidate): corrected by the model that did not train on the post


@dataclass(eq=False)
class Folds:
    """The training posts' features, split into folds."""

    features: Features
    fold: NDArray[np.int64]  # (post,): the number of each post's fold
    count: int  # the number of folds
    languages: int  # the number of columns of weights
    pool: vw.Pool
    settings: TrainSettings
    seed: int

    def learn(
        self, columns: Values, log_odds: Floats, targets: Floats, importance: Floats, strength_of: StrengthOf
    ) -> Learned:
        """Learn weights that move each post's `log_odds` towards its `targets` probabilities.

        The arrays are (post, candidate). `columns` says which column of weights each candidate uses, or is -1
        for none, and `importance` multiplies the weight of the candidate's training example. `strength_of`
        chooses the strength, given the log-odds and what the held-out models add to them.
        """
        examples = _examples(columns, log_odds, targets, importance)
        # Keep at most MOST_POSTS posts by priority sampling, which favours those of high importance.
        rows, rng = np.unique(examples.rows), np.random.default_rng(self.seed)
        rows = np.sort(rows[np.argsort(-importance[rows].max(axis=1) / rng.random(len(rows)))[:MOST_POSTS]])
        examples = take(examples, np.isin(examples.rows, rows))
        weights = self._train(rows, examples._replace(rows=np.searchsorted(rows, examples.rows)))

        # Score each post with the model that did not train on its fold.
        added = np.zeros_like(log_odds)
        for fold, each in enumerate(weights):
            held = np.flatnonzero(self.fold == fold)
            added[held] = np.take_along_axis(self.features.scores(each.toarray(), held), columns[held], 1)
        strength = strength_of(log_odds, added)
        scaled = [each * np.float32(strength) for each in weights]
        return Learned(strength, scaled, log_odds + strength * added)

    def _train(self, rows: NDArray[np.int64], examples: PairwiseExamples) -> list[csr_array]:
        """Train each fold's model. The features are renumbered, to avoid hash collisions in VW."""
        whole = self.features.matrix(rows)
        used = np.flatnonzero(np.bincount(whole.indices, minlength=whole.shape[1]))
        # The learning rate is set by scaling the feature values. The learned weights are multiplied by the
        # same factor below, so that they apply to the unscaled features.
        step = np.float32(CONSTANTS.step)
        matrix = FeatureMatrix.of(whole[:, used])
        matrix.values[:] *= step
        # The table has room for every pair of a feature and a language. The bias is an ordinary feature.
        layout = Layout(self.languages, 1 << max((len(used) * self.languages).bit_length(), 8), -1)

        def one_model(learner: vw.Learner, fold: int) -> csr_array:
            """Train on the posts outside this fold, and return the (feature, language) weights."""
            rng = np.random.default_rng([self.seed, fold])
            own = np.flatnonzero(self.fold[rows[examples.rows]] != fold)
            order = np.concatenate([rng.permutation(own) for _ in range(self.settings.passes)])
            weights = learner.learn(matrix, take(examples, order), layout, self.settings)
            # Turn the positions in VW's table back into the original features and their languages.
            feature, column = np.divmod(weights.indices, self.languages)
            shape = whole.shape[1], self.languages
            return csr_array((weights.data * step, (used[feature], column)), shape)

        return self.pool.map(one_model, self.count)


def _examples(columns: Values, log_odds: Floats, targets: Floats, importance: Floats) -> PairwiseExamples:
    """Make a binary example of each post's likeliest candidate against each of its other candidates.

    The likeliest candidate, by `targets`, is the post's label. An example is weighted by how far the target
    probability differs from the prediction that `log_odds` make from the text alone. A label that only
    repeats the prediction therefore teaches nothing, and a common language cannot grow by agreeing with
    itself.
    """
    label = targets.argmax(axis=1)[:, None]
    # `column`, `score` and `target` are the label's, as (post, 1), and broadcast against the candidates.
    column = np.take_along_axis(columns, label, 1)
    score, target = (np.take_along_axis(each, label, 1) for each in (log_odds, targets))
    # Within each pair, the label leads by `leads` log-odds. `wanted` is its target probability given that the
    # post is in one of the two languages, and `predicted` is the same probability under `log_odds`.
    leads, of_pair = score - log_odds, target + targets
    wanted, predicted = target / of_pair, expit(leads.astype(float)).clip(1e-9, 1 - 1e-9)
    # VW takes only hard labels, so the soft target is written as a mix of the prediction and the hard label:
    #     wanted = (1 - s) * predicted + s * wins
    # The first term gives no gradient, so training on `wins` with the weight s has the same effect. `shift`
    # is s, multiplied by the target probability that the post is in either language of the pair.
    wins = wanted >= predicted
    shift = of_pair * np.abs(wanted - predicted) / np.where(wins, 1 - predicted, predicted)
    weights = (shift * importance).astype(np.float32)
    # Drop the pairs that share a column of weights, that the label already wins by far, or that weigh little.
    kept = ((columns != column) & (leads < CONSTANTS.settled) & (weights > LEAST_IMPORTANCE)).nonzero()
    post = kept[0]
    wins, leads = wins[kept][None], leads[kept].astype(np.float32)
    return PairwiseExamples(post, column[post, 0], columns[kept], wins, leads, weights[kept])
