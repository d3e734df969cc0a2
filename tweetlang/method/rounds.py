"""Adapts the two learning algorithms to one interface, `Rounds`, which the rounds of label correction call.

A *round* finds the training labels that the model *disputes* (it prefers another class), flips the `top_k`
most disputed ones, and trains again. It may also ask a *judge* (a field, function or language model) for the
languages of some posts. The two learners are:

- `CorrectingRounds`, the default, which learns a linear *correction* to the log-odds of the mixture model;
- `HashedRounds`, which trains linear models on hashed features from scratch, with Vowpal Wabbit (VW).

A post's *code* is the noisy language label that it came with, and a *verdict* is a label that counts as a
fact. Its *context* is the evidence apart from its text, such as its code and its author's other posts. Its
*candidates* are its few likeliest *varieties*, and a variety is one way of writing a language.

Neither class changes its arrays in place, so a shallow copy can go on training without affecting the
original.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import softmax

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import claim_table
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
        """A remark on the fit, which is appended to the stage's line in the log."""

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        """Return the disputed labels, and all the labels with the most disputed ones flipped."""

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        """Choose the posts to ask a judge about."""

    def beliefs(self) -> Beliefs:
        """Return the probabilities against which a judge is tested."""

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        """Train on these labels. `posts` holds the verdicts, and `answered` a judge's fallible answers."""


class CorrectingRounds:
    """The default learner, which corrects the mixture model.

    It disputes a label by the post's out-of-fold posterior. That combines the post's context with the scores
    from a correction that was not trained on the post.
    """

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
        """Choose posts by uncertainty sampling. See `questions.py`."""
        fit, model = self.fit, self.fit.model
        posts, varieties = model.context.posts, model.context.mixture.varieties
        classes = fit.classes.of([*map(scored_as, varieties)] if fit.target == ALL else varieties)
        from_text = softmax(model.log_odds, axis=1)
        doubts = doubt(classes[model.candidates], from_text, model.posterior, fit.classes.unknown)
        # A negative doubt rules a post out. Of several copies of a post, only the first may be chosen.
        doubts[~(open_to_ask[fit.rows] & _first_of_each(posts.copies[fit.rows]))] = -1
        words, authors = posts.words.gather(fit.rows), posts.author_numbers[fit.rows]
        chosen = choose(doubts, words, authors, self._top_k, rng)
        return fit.rows[chosen]

    def beliefs(self) -> Beliefs:
        model, context = self.fit.model, self.fit.model.context
        return _beliefs(model.rows, context.mixture.varieties, context.of(model.rows), model.log_odds)

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        self.fit = self._corrector.fit(labels, posts, stage, answered)


class HashedRounds:
    """The from-scratch learner, as in Kelcey's method of 2011. A judge gets the most disputed labels.

    `other_top_k` holds the `top_k` values of the runs that will follow in a hyperparameter sweep. Where VW
    can, it trains their models in the same passes over the data as this run's. Those runs then find their
    models in the cache.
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
        # The latest fit for each `top_k`, with this run's own first. Before any flip, all are the same.
        self._fits = dict.fromkeys([settings.top_k, *other_top_k[:room]], trainer.fit(labels))

    @property
    def fit(self) -> Fit:
        return self._fits[self._settings.top_k]

    def flip(self, stage: str) -> tuple[Ranking, Labels]:
        flips = [self._flip(top_k, fit, stage) for top_k, fit in self._fits.items()]
        # Keep the flipped labels of the other `top_k` values, which `learn` trains along with this run's.
        self._others = [labels for _, labels in flips[1:]]
        return flips[0]

    def questions(self, ranking: Ranking, open_to_ask: Mask, rng: np.random.Generator) -> NDArray[np.int64]:
        rows = ranking.rows[open_to_ask[ranking.rows]]
        return rows[_first_of_each(self._posts.copies[rows])][: self._settings.top_k]

    def beliefs(self) -> Beliefs:
        """Score the texts with the *starter*, the shipped model that is built from word lists alone.

        Testing a judge needs probabilities from the text that are independent of the codes, and this
        learner's own models were trained on the codes.
        """
        posts, lexicon, rows = self._posts, load_starter().model, np.flatnonzero(self._posts.learnable)
        assert isinstance(lexicon, Lexicon)
        # Keep only each post's candidates and their log-odds, one chunk of posts at a time.
        parts = []
        for log_odds in map(lexicon.log_odds, chunks(posts.texts.gather(rows))):
            parts.append((candidates := likeliest(log_odds), np.take_along_axis(log_odds, candidates, 1)))
        candidates, log_odds = map(np.concatenate, zip(*parts, strict=True))
        codes = claim_table(posts.codes.gather(rows), lexicon.languages, False)
        allowed, judged = np.ones(candidates.shape, bool), np.zeros(len(rows), bool)
        sharpness = lexicon.tempering.inverse_temperature
        evidence = ContextEvidence(*codes, candidates, allowed, judged, posts.weights[rows], sharpness)
        return _beliefs(rows, lexicon.languages, evidence, np.maximum(log_odds, -100))

    def learn(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> None:
        if answered is not None:  # This learner takes only hard labels.
            labels = labels.judged(replace(posts, verdicts=posts.verdicts.fill_null(answered.upheld)), stage)
        self._fits = dict(zip(self._fits, self._trainer.fit_together([labels, *self._others]), strict=True))

    def _flip(self, top_k: int, fit: Fit, stage: str) -> tuple[Ranking, Labels]:
        """Rank one fit's disputed labels by in-sample or out-of-fold scores, and flip the first `top_k`."""
        in_sample, labels = self._settings.ranking == "in_sample", fit.labels
        standing = fit.standing if in_sample else self._trainer.out_of_fold(labels, self._settings.folds)
        ranking = find_candidates(fit, standing)
        return ranking, flip_top(labels, ranking, top_k, stage)


def _beliefs(
    rows: NDArray[np.int64], varieties: list[str], evidence: ContextEvidence, log_odds: Floats
) -> Beliefs:
    """Return the posts' calibrated probabilities, both from the text alone and with the context.

    Every candidate is allowed, even one that a verdict rules out, because the verdict may have come from the
    judge that these probabilities are to test.
    """
    evidence = replace(evidence, allowed=np.ones_like(evidence.allowed))
    log_odds = evidence.calibrated(log_odds)
    from_text = softmax(log_odds, axis=1)
    return Beliefs(rows, varieties, evidence.candidates, from_text, evidence.posterior(log_odds))


def _first_of_each(values: NDArray[np.int32]) -> Mask:
    """Mark the first occurrence of each value."""
    return pl.Series(values).is_first_distinct().to_numpy()
