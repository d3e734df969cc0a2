"""Combines a model's reading of each post with the rest of the evidence: its code, author and verdict.

The table P(code | language) is estimated by expectation-maximisation. A model that tells languages apart
better also predicts the codes better, however often they are wrong. So the codes' likelihood can compare two
models without gold labels, and without trusting the labels that the models were trained on.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from tweetlang.labels.classes import Values
from tweetlang.learner.constants import CORRECTION, JUDGE
from tweetlang.text.tokenize import Floats

STRENGTHS = (0, 0.5, 1, 1.5, 2)  # the multiples of a correction that are tried
_EM_ITERATIONS = 4


@dataclass(eq=False)
class Codes:
    """The evidence about some posts other than their text. Each post has a few candidate varieties."""

    codes: NDArray[np.int32]  # (post,): each post's row of `names`
    names: NDArray[np.bool_]  # (code, variety): whether the code names the variety's language
    candidates: Values  # (post, candidate): indices of varieties
    allowed: NDArray[np.bool_]  # (post, candidate): whether verdicts and the prefilter leave it open
    judged: NDArray[np.bool_]  # (post,): whether it has a verdict or an answer from the judge
    weights: Floats  # (post,)
    inverse_temperature: float  # that of the lexicon whose log-odds are passed to the methods
    likelihood: Floats | None = None  # (post, candidate): P(the judge's answer | language), or 1 without one
    by_author: Floats | float = 1.0  # (post, candidate): the factor from the author's other posts

    def chances(self, log_odds: Floats, trust: float = 1) -> Floats:
        """Return the (post, candidate) posterior, with the code's likelihood raised to the power `trust`."""
        without_code, by_code = self._evidence(log_odds, 1e-30)
        joint = without_code * by_code**trust
        if self.likelihood is not None:
            # The floor lets a reliable judge overrule a model that is confidently wrong.
            is_answered = (self.likelihood < 1).any(axis=1, keepdims=True)
            floor = JUDGE.surprise / joint.shape[1] * joint.sum(axis=1, keepdims=True)
            joint = (joint + floor * is_answered * self.allowed) * self.likelihood
        return joint / joint.sum(axis=1, keepdims=True)

    def calibrated(self, log_odds: Floats) -> Floats:
        """Rescale log-odds so that their probabilities are about as confident as they should be."""
        return log_odds * (CORRECTION.calibrated / self.inverse_temperature)

    def strength(self, only_judged: bool, log_odds: Floats, added: Floats) -> float:
        """Return the smallest multiple of `added` that predicts the evidence about as well as the best one.

        The log-odds are calibrated first, so that a correction gets no credit for only lowering confidence.
        With `only_judged`, no other post can speak for a correction.
        """
        tried = [self.calibrated(log_odds + each * added) for each in STRENGTHS]
        answers = 1 if self.likelihood is None else np.maximum(self.likelihood, JUDGE.surprise)
        joints = [
            (np.multiply(*self._evidence(each, JUDGE.surprise)) * answers).sum(axis=1) for each in tried
        ]
        gains = (
            self.weights * (self.judged | (not only_judged)) * np.log(joints / joints[0])
        )  # (strength, post), in log-likelihood

        # A small cross-entropy penalty for moving the other posts keeps a few verdicts from overturning many.
        uncorrected = softmax(tried[0], axis=1)
        kept = np.array([(uncorrected * log_softmax(each, axis=1)).sum(axis=1) for each in tried])
        gains += CORRECTION.anchor * self.weights * ~self.judged * kept
        losses = gains[gains.sum(axis=1).argmax()] - gains
        standard_errors = np.sqrt(np.square(losses).sum(axis=1))
        return STRENGTHS[(losses.sum(axis=1) <= CORRECTION.caution * standard_errors).argmax()]

    def _evidence(self, log_odds: Floats, slip: float) -> tuple[Floats, Floats]:
        """Return each candidate's weight before the code is seen, and P(the post's code | candidate).

        `slip` is the factor for a candidate that is not allowed.
        """
        without_code = np.maximum(softmax(log_odds, axis=1), 1e-12).astype(float)
        without_code *= np.where(self.allowed, 1, slip) * self.by_author

        # The prior is that half of a language's posts carry its own code, and the rest any code.
        code_counts = np.bincount(self.codes, self.weights, len(self.names))[:, None] + 1e-3
        own = self.names * code_counts
        prior = code_counts / code_counts.sum() + own / np.maximum(own.sum(axis=0), 1e-30)
        prior *= CORRECTION.code_prior / 2

        cells, joint = self.codes[:, None] * np.int64(self.names.shape[1]) + self.candidates, without_code
        for _ in range(_EM_ITERATIONS):
            posterior = joint * (self.weights / joint.sum(axis=1))[:, None]
            counts = prior + np.bincount(cells.ravel(), posterior.ravel(), prior.size).reshape(prior.shape)
            by_code = (counts / counts.sum(axis=0)).ravel()[cells]
            joint = without_code * by_code
        return without_code, by_code
