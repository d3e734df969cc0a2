"""What a post's code says of its language, once a model has read its words.

A model that tells languages apart better also predicts the codes better, however often they are wrong. So the
codes' likelihood can compare two models without any truth, and without trusting the labels that they learned.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from tweetlang.labels.classes import Values
from tweetlang.learner.constants import JUDGE
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats

STRENGTHS = (0, 0.5, 1, 1.5, 2)
CAUTION = 0.5  # standard errors by which a stronger correction must be better
# A code can also be predicted from its users' slang, whatever their language. So the codes speak for a
# correction only if they gain so much log-likelihood for each post that the words probably get wrong.
WORTHWHILE = 0.12
# What the words said of any other post counts for so much of a verdict, so that a few cannot overturn many.
WORDS_SAY = 0.02
CALIBRATED = 0.84  # the heat at which words are as sure as they should be. A correction is no mere cooling
ITERATIONS = 4
PULL = 2.0  # posts' worth of belief that half of a language's posts carry its code
SLIP = 0.01  # the chance that a verdict or the prefilter is wrong, so that no one post decides a comparison


@dataclass(eq=False)
class Codes:
    codes: Points  # of each post: a row of `names`
    names: NDArray[np.bool_]  # code x variety: whether the code names the variety's language
    candidates: Values  # post x a few varieties
    allowed: NDArray[np.bool_]  # whether a verdict or the prefilter leaves each of those open
    judged: NDArray[np.bool_]  # of each post: whether it has a verdict
    weights: Floats  # of each post
    heat: float  # of the lexicon whose log-odds are given: see `Tempering`
    likelihood: Floats | None = (
        None  # post x candidate: P(the judge's answer | language); 1 without an answer
    )
    by_author: Floats | float = 1.0  # post x candidate: the factor from the author's other posts

    def chances(self, log_odds: Floats, trust: float = 1) -> Floats:
        """Post x candidate: given its words, what is allowed, and its code raised to the power `trust`."""
        by_words, by_code = self._evidence(log_odds, 1e-30)
        joint = by_words * by_code**trust
        if self.likelihood is not None:
            is_answered = (self.likelihood < 1).any(axis=1, keepdims=True)
            floor = JUDGE.surprise / joint.shape[1] * joint.sum(axis=1, keepdims=True)
            joint = (joint + floor * is_answered * self.allowed) * self.likelihood
        return joint / joint.sum(axis=1, keepdims=True)

    def strength(self, log_odds: Floats, added: Floats) -> float:
        """The least multiple of `added` that predicts the codes and verdicts about as well as any."""
        log_odds, added = (each * (CALIBRATED / self.heat) for each in (log_odds, added))
        tried = [log_odds + each * added for each in STRENGTHS]
        answers = 1 if self.likelihood is None else np.maximum(self.likelihood, SLIP)
        joints = ((np.multiply(*self._evidence(each, SLIP)) * answers).sum(axis=1) for each in tried)
        gains, by_words = self.weights * np.log(list(joints)), softmax(log_odds, axis=1)
        gains -= gains[0]
        from_codes = gains @ ~self.judged
        if from_codes.max() < WORTHWHILE * (self.weights @ (1 - by_words.max(axis=1))):
            gains[from_codes > 0] *= self.judged
        kept = [(by_words * log_softmax(each, axis=1)).sum(axis=1) for each in tried]
        likelihoods = gains + WORDS_SAY * self.weights * ~self.judged * np.array(kept)
        losses = likelihoods[likelihoods.sum(axis=1).argmax()] - likelihoods
        return STRENGTHS[(losses.sum(axis=1) <= CAUTION * np.sqrt(np.square(losses).sum(axis=1))).argmax()]

    def _evidence(self, log_odds: Floats, slip: float) -> tuple[Floats, Floats]:
        """Each candidate's chance by the words, and that of the code in it, which is found by EM."""
        by_words = np.maximum(softmax(log_odds, axis=1), 1e-12).astype(float) * np.where(
            self.allowed, 1, slip
        )
        by_words = by_words * self.by_author
        cells = self.codes[:, None] * np.int64(self.names.shape[1]) + self.candidates
        usual = np.bincount(self.codes, self.weights, len(self.names))[:, None] + 1e-3
        own = self.names * usual
        expected = PULL / 2 * (usual / usual.sum() + own / np.maximum(own.sum(axis=0), 1e-30))
        joint = by_words
        for _ in range(ITERATIONS):
            shares = joint * (self.weights / joint.sum(axis=1))[:, None]
            posts = expected + np.bincount(cells.ravel(), shares.ravel(), self.names.size).reshape(
                expected.shape
            )
            by_code = (posts / posts.sum(axis=0)).ravel()[cells]
            joint = by_words * by_code
        return by_words, by_code
