"""What a post's code says of its language, once a model has read its words.

A model that tells languages apart better also predicts the codes better, however often they are wrong. So the
codes' likelihood can compare two models without any truth, and without trusting the labels that they learned.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from tweetlang.labels.classes import Values
from tweetlang.text.packing import Points
from tweetlang.text.splitting import Floats

ITERATIONS = 4
PULL = 2.0  # posts' worth of belief that half of a language's posts carry its code
SLIP = 0.01  # the chance that a verdict or the prefilter is wrong, so that no one post decides a comparison


@dataclass(eq=False)
class Codes:
    codes: Points  # of each post: a row of `names`
    names: NDArray[np.bool_]  # code x variety: whether the code names the variety's language
    candidates: Values  # post x a few varieties
    allowed: NDArray[np.bool_]  # whether a verdict or the prefilter leaves each of those open
    weights: Floats  # of each post

    def chances(self, log_odds: Floats) -> Floats:
        """Post x candidate: given its words, its code and what is allowed."""
        joint = self._joint(log_odds, 1e-30)
        return joint / joint.sum(axis=1, keepdims=True)

    def log_likelihoods(self, log_odds: Floats) -> Floats:
        """Of each post's code and verdict, given its words."""
        return self.weights * np.log(self._joint(log_odds, SLIP).sum(axis=1))

    def _joint(self, log_odds: Floats, slip: float) -> Floats:
        """EM finds how often each language carries each code."""
        by_words = np.maximum(softmax(log_odds, axis=1), 1e-12).astype(float) * np.where(
            self.allowed, 1, slip
        )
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
            joint = by_words * (posts / posts.sum(axis=0)).ravel()[cells]
        return joint
