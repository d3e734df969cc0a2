"""The steps of a round: rank the labels that the models dispute, flip the worst, and choose what to ask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, softmax

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import Classes, Values, admitting
from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Mask, Posts
from tweetlang.languages import ALL, count_alike, scored_as
from tweetlang.learner import codes as codes_module
from tweetlang.learner.codes import Codes
from tweetlang.learner.fit import Fit, Standing
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.lexicon_learner import UNWEIGHED, Answered, Corrector
from tweetlang.method.questions import choose, doubt
from tweetlang.method.trust import Beliefs
from tweetlang.mixture.post_labels import likeliest
from tweetlang.runtime.columns import take
from tweetlang.settings import RelabelSettings
from tweetlang.starter import load_starter
from tweetlang.text.batch import chunks
from tweetlang.text.tokenize import Floats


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

    def renumbered(self, old: Classes, new: Classes) -> Ranking:
        places = np.array([new.names.index(each) if each in new.names else 0 for each in old.names], np.int16)
        return self._replace(labels=places[self.labels], rivals=places[self.rivals])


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
    """What a round may flip: not against a limit, or between languages that count as each other. Nor from a
    language that is outside all that the models weigh, such as a code that was too rare to learn.

    The models overrule the mixture only where they are surer than it was.
    """
    ranking, classes = rank_disagreements(fit, standing), fit.classes
    free = ~classes.contradict(fit.labels.limits.gather(ranking.rows), ranking.rivals)
    free &= ~np.array(count_alike(classes.names))[ranking.labels, ranking.rivals]
    if fit.labels.certainty is not None:
        free &= ranking.certainty > fit.labels.certainty[ranking.rows]
    return take(ranking, free & (ranking.margins > -UNWEIGHED))


def flip_top(labels: Labels, ranking: Ranking, top_k: int, stage: str) -> Labels:
    """After the mixture, a flipped label is as certain as the models are of it."""
    rows, values = ranking.rows[:top_k], labels.values.copy()
    values[rows] = ranking.rivals[:top_k]
    if labels.certainty is not None:
        certainty = labels.certainty.copy()
        certainty[rows] = ranking.certainty[:top_k]
        labels = replace(labels, certainty=certainty)
    return labels.change(values != labels.values, values, stage)


class Rounds(Protocol):
    """What a round needs of a learner."""

    @property
    def fit(self) -> Fit: ...
    @property
    def note(self) -> str: ...

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        """The disputed labels, and the labels with the top of those flipped."""

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        """The posts to ask a judge about."""

    def beliefs(self) -> Beliefs:
        """Return the probabilities against which a judge is tested."""

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        """Fit these labels. The posts hold the verdicts that are facts, and `answered` those that are not."""


class CorrectingRounds:
    """After the mixture. Each post is weighed by a correction that never saw it, and by its code."""

    def __init__(self, corrector: Corrector, labels: Labels, posts: Posts, settings: RelabelSettings) -> None:
        self._corrector, self._top_k = corrector, settings.top_k
        self.learn(labels, posts, "mixture")

    @property
    def note(self) -> str:
        from_labels, from_verdicts = self.fit.strengths
        return f"; correction x{from_labels:g}" + f", from verdicts x{from_verdicts:g}" * bool(from_verdicts)

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        ranking = find_candidates(self.fit, self.fit.out_of_fold)
        return ranking, flip_top(self.fit.labels, ranking, self._top_k, stage)

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        fit, posts = self.fit, self.fit.posts
        scored = [*map(scored_as, fit.mixture.varieties)] if fit.target == ALL else fit.mixture.varieties
        doubts = doubt(fit.classes.of(scored)[fit.candidates], fit.by_words, fit.chances, fit.classes.unknown)
        doubts[~(open_to_ask[fit.rows] & first_of_each(posts.copies[fit.rows]))] = -1
        return fit.rows[
            choose(doubts, posts.words.gather(fit.rows), posts.writers[fit.rows], self._top_k, rng)
        ]

    def beliefs(self) -> Beliefs:
        fit, log_odds = self.fit, np.log(np.maximum(self.fit.by_words, 1e-30))
        return _beliefs(
            fit.posts,
            fit.rows,
            fit.mixture.varieties,
            fit.candidates,
            log_odds,
            fit.mixture.lexicon,
            1.0 if fit.by_author is None else fit.by_author[fit.rows],
        )

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        self.fit = self._corrector.fit(labels, posts, stage, answered)


class HashedRounds:
    """The 2011 loop: a judge looks at the top of the list. Where VW can train the rounds of other `top_k` in
    the same passes, it does, and the runs with those values then find them in the cache."""

    note = ""

    def __init__(
        self,
        trainer: Trainer,
        labels: Labels,
        posts: Posts,
        settings: RelabelSettings,
        other_top_k: Sequence[int],
    ) -> None:
        self._trainer, self._posts, self._settings = trainer, posts, settings
        company = trainer.room_beside(labels) if settings.ranking == "in_sample" else 0
        self._fits = dict.fromkeys([settings.top_k, *other_top_k[:company]], trainer.fit(labels))

    @property
    def fit(self) -> Fit:
        return self._fits[self._settings.top_k]

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        flips = [self._flip(top_k, fit, stage) for top_k, fit in self._fits.items()]
        self._others = [labels for _, labels in flips[1:]]
        return flips[0]

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        rows = ranking.rows[open_to_ask[ranking.rows]]
        return rows[first_of_each(self._posts.copies[rows])][: self._settings.top_k]

    def beliefs(self) -> Beliefs:
        """Use the starter's probabilities, since a model that was fitted to the codes cannot test by them."""
        lexicon, rows = load_starter().model, np.flatnonzero(self._posts.learnable)
        assert isinstance(lexicon, Lexicon)
        parts = []
        for log_odds in map(lexicon.log_odds, chunks(self._posts.texts.gather(rows))):
            parts.append((candidates := likeliest(log_odds), np.take_along_axis(log_odds, candidates, 1)))
        candidates, log_odds = map(np.concatenate, zip(*parts, strict=True))
        return _beliefs(self._posts, rows, lexicon.languages, candidates, np.maximum(log_odds, -70), lexicon)

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        if answered is not None:  # This learner takes only hard labels.
            labels = labels.judged(replace(posts, verdicts=posts.verdicts.fill_null(answered.upheld)), stage)
        self._fits = dict(zip(self._fits, self._trainer.fit_together([labels, *self._others]), strict=True))

    def _flip(self, top_k: int, fit: Fit, stage: str) -> tuple[Ranking, Labels]:
        in_sample, labels = self._settings.ranking == "in_sample", fit.labels
        standing = fit.standing if in_sample else self._trainer.out_of_fold(labels, self._settings.folds)
        ranking = find_candidates(fit, standing)
        return ranking, flip_top(labels, ranking, top_k, stage)


def _beliefs(
    posts: Posts,
    rows: NDArray[np.int64],
    varieties: list[str],
    candidates: Values,
    log_odds: Floats,
    lexicon: Lexicon,
    by_author: Floats | float = 1.0,
) -> Beliefs:
    codes, names = admitting(posts.codes.gather(rows), varieties, False)
    anything, heat = np.ones(candidates.shape, bool), lexicon.tempering.heat
    model = Codes(
        codes, names, candidates, anything, ~anything[:, 0], posts.weights[rows], heat, None, by_author
    )
    log_odds = log_odds * (codes_module.CALIBRATED / heat)
    return Beliefs(rows, varieties, candidates, softmax(log_odds, axis=1), model.chances(log_odds))


def first_of_each(values: NDArray[np.int32]) -> Mask:
    return pl.Series(values).is_first_distinct().to_numpy()
