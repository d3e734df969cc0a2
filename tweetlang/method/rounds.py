"""Puts both learners behind the one interface that the rounds use.

Neither class changes its arrays in place, so a shallow copy is an independent branch of the rounds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import softmax

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import admitting
from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Mask, Posts
from tweetlang.languages import ALL, scored_as
from tweetlang.learner.codes import ContextEvidence
from tweetlang.learner.context import Answered
from tweetlang.learner.fit import Fit
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.lexicon_learner import Corrector
from tweetlang.method.questions import choose, doubt
from tweetlang.method.relabel import Ranking, find_candidates, flip_top
from tweetlang.method.trust import Beliefs
from tweetlang.mixture.post_labels import likeliest
from tweetlang.settings import RelabelSettings
from tweetlang.starter import load_starter
from tweetlang.text.batch import chunks
from tweetlang.text.tokenize import Floats


class Rounds(Protocol):
    """A learner, and its latest fit."""

    @property
    def fit(self) -> Fit: ...

    @property
    def note(self) -> str:
        """What to add about the fit to a stage's line in the log."""

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        """Return the disputed labels, and all the labels with the most disputed ones flipped."""

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        """Choose the posts to ask a judge about."""

    def beliefs(self) -> Beliefs:
        """Return the probabilities against which a judge is tested."""

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        """Fit these labels. The posts hold the verdicts that are facts, and `answered` those that are not."""


class CorrectingRounds:
    """The default learner. It disputes a label by its context and by a correction that never saw the post."""

    def __init__(self, corrector: Corrector, labels: Labels, posts: Posts, settings: RelabelSettings) -> None:
        self._corrector, self._top_k = corrector, settings.top_k
        self.learn(labels, posts, "mixture")

    @property
    def note(self) -> str:
        if not self.fit.model.strength:
            return "; no correction, as it did not help on held-out folds"
        return f"; correction at strength {self.fit.model.strength:g}"

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        ranking = find_candidates(self.fit, self.fit.out_of_fold)
        return ranking, flip_top(self.fit.labels, ranking, self._top_k, stage)

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        fit, model = self.fit, self.fit.model
        posts, varieties = model.context.posts, model.context.mixture.varieties
        classes = fit.classes.of([*map(scored_as, varieties)] if fit.target == ALL else varieties)
        from_text = softmax(model.log_odds, axis=1)
        doubts = doubt(classes[model.candidates], from_text, model.posterior, fit.classes.unknown)
        doubts[~(open_to_ask[fit.rows] & _first_of_each(posts.copies[fit.rows]))] = -1
        chosen = choose(
            doubts, posts.words.gather(fit.rows), posts.author_numbers[fit.rows], self._top_k, rng
        )
        return fit.rows[chosen]

    def beliefs(self) -> Beliefs:
        model, context = self.fit.model, self.fit.model.context
        return _beliefs(model.rows, context.mixture.varieties, context.of(model.rows), model.log_odds)

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        self.fit = self._corrector.fit(labels, posts, stage, answered)


class HashedRounds:
    """The from-scratch learner of the 2011 method. A judge is asked about the most disputed labels.

    Where VW can train the rounds of a sweep's other `top_k` values in the same passes, it does, and the runs
    with those values then find their models in the cache.
    """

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
        room = trainer.room_beside(labels) if settings.ranking == "in_sample" else 0
        self._fits = dict.fromkeys([settings.top_k, *other_top_k[:room]], trainer.fit(labels))

    @property
    def fit(self) -> Fit:
        return self._fits[self._settings.top_k]

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        flips = [self._flip(top_k, fit, stage) for top_k, fit in self._fits.items()]
        self._others = [labels for _, labels in flips[1:]]
        return flips[0]

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        rows = ranking.rows[open_to_ask[ranking.rows]]
        return rows[_first_of_each(self._posts.copies[rows])][: self._settings.top_k]

    def beliefs(self) -> Beliefs:
        """Use the starter's reading of the texts, because this learner's own was fitted to the codes."""
        posts, lexicon, rows = self._posts, load_starter().model, np.flatnonzero(self._posts.learnable)
        assert isinstance(lexicon, Lexicon)
        parts = []
        for log_odds in map(lexicon.log_odds, chunks(posts.texts.gather(rows))):
            parts.append((candidates := likeliest(log_odds), np.take_along_axis(log_odds, candidates, 1)))
        candidates, log_odds = map(np.concatenate, zip(*parts, strict=True))
        codes, allowed = admitting(posts.codes.gather(rows), lexicon.languages, False), candidates >= 0
        evidence = ContextEvidence(
            *codes,
            candidates,
            allowed,
            ~allowed[:, 0],
            posts.weights[rows],
            lexicon.tempering.inverse_temperature,
        )
        return _beliefs(rows, lexicon.languages, evidence, np.maximum(log_odds, -100))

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
    rows: NDArray[np.int64], varieties: list[str], evidence: ContextEvidence, log_odds: Floats
) -> Beliefs:
    """Freeze the posts' probabilities, leaving out their verdicts, which may have come from the judge."""
    evidence, log_odds = (
        replace(evidence, allowed=np.ones_like(evidence.allowed)),
        evidence.calibrated(log_odds),
    )
    return Beliefs(
        rows, varieties, evidence.candidates, softmax(log_odds, axis=1), evidence.posterior(log_odds)
    )


def _first_of_each(values: NDArray[np.int32]) -> Mask:
    return pl.Series(values).is_first_distinct().to_numpy()
