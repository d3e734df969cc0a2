"""Combines a model's prediction from each post's text with its language code, author and verdict.

A post's *code* is the noisy language label that it came with. A *verdict* is a person's statement of its
language, and a *judge* is a field, function or language model that the run asked for it. A post with either
answer is *judged*. The *prefilter* is an earlier step that rules languages out by script or characters.

A *variety* is one of the model's classes: a language, or one form of it, such as Serbian in Latin letters.
Each post is scored only for its few likeliest varieties, its *candidates*. The scores come from the
*lexicon*, a naive Bayes model, and the *correction* is a linear model that may be added to them.

The noise model P(code | variety) is estimated by expectation-maximisation. A model that tells languages apart
better also predicts the codes better, however often they are wrong. So the codes' likelihood can compare two
models without gold labels, and without trusting the labels that the models were trained on.

`CONSTANTS.surprise` is a small probability that stands in for zero, where the model, a verdict or a judge
rules a language out. It keeps one mistake by any of them from outweighing all other evidence.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from tweetlang.constants import CONSTANTS
from tweetlang.labels.classes import Values
from tweetlang.text.tokenize import Floats

Doubles = NDArray[np.float64]

STRENGTHS = (0, 0.5, 0.75, 1, 1.5, 2)  # The multiples of a correction that are tried.
_EM_ITERATIONS = 4


def code_likelihoods(counts: NDArray[np.number], names: NDArray[np.bool_]) -> Doubles:
    """Estimate P(code | variety) from the expected numbers of posts. All three arrays are (code, variety).

    `names` says whether the code names the variety's language. The prior is that half of a language's posts
    carry its own code, and the rest any code.
    """
    code_counts = counts.sum(axis=1, keepdims=True) + 1e-3
    own = names * code_counts
    # Each of the two terms sums to 1 over the codes, which is why the prior is halved below.
    prior = code_counts / code_counts.sum() + own / np.maximum(own.sum(axis=0), 1e-30)
    smoothed = counts + CONSTANTS.noise_prior / 2 * prior
    return smoothed / smoothed.sum(axis=0)


@dataclass(eq=False)
class ContextEvidence:
    """The evidence about some posts other than their text. Each post has a few candidate varieties."""

    codes: NDArray[np.int32]  # (post,): each post's row of `names`
    names: NDArray[np.bool_]  # (code, variety): whether the code names the variety's language
    candidates: Values  # (post, candidate): indices of varieties
    allowed: NDArray[np.bool_]  # (post, candidate): False if a verdict or the prefilter rules it out
    judged: NDArray[np.bool_]  # (post,): whether it has a verdict or an answer from the judge
    weights: Floats  # (post,)
    inverse_temperature: float  # already applied by the lexicon to the log-odds that the methods take
    likelihood: Floats | None = None  # (post, candidate): P(the judge's answer | language), or 1 without one
    by_author: Floats | float = 1.0  # (post, candidate): the factor from the author's other posts

    def posterior(self, log_odds: Floats, trust: float = 1) -> Floats:
        """Return the (post, candidate) posterior, with the code's likelihood raised to the power `trust`."""
        without_code, by_code = self._evidence(log_odds, np.where(self.allowed, 1, 1e-30) * self.by_author)
        joint = without_code * by_code**trust
        if self.likelihood is not None:
            # The floor lets a reliable judge overrule a model that is confidently wrong.
            is_answered = (self.likelihood < 1).any(axis=1, keepdims=True)
            floor = CONSTANTS.surprise / joint.shape[1] * joint.sum(axis=1, keepdims=True)
            joint = (joint + floor * is_answered * self.allowed) * self.likelihood
        return joint / joint.sum(axis=1, keepdims=True)

    def calibrated(self, log_odds: Floats) -> Floats:
        """Rescale log-odds so that their probabilities are about as confident as they should be."""
        return log_odds * (CONSTANTS.calibrated / self.inverse_temperature)

    def strength(self, only_judged: bool, log_odds: Floats, added: Floats) -> float:
        """Choose from `STRENGTHS` the factor by which to scale a correction, using a standard-error rule.

        `log_odds` are the lexicon's and `added` are the correction's, both (post, candidate). Each factor is
        scored by the log-likelihood of the codes, verdicts and judge's answers. The result is the smallest
        one within `CONSTANTS.caution` standard errors of the best.

        The log-odds are calibrated first, so that a correction gets no credit for only lowering confidence.
        Authors are left out, because a correction could predict them from their topics, whatever the
        language. With `only_judged`, the likelihood covers only the judged posts.
        """
        tried = [self.calibrated(log_odds + each * added) for each in STRENGTHS]
        answers = 1 if self.likelihood is None else np.maximum(self.likelihood, CONSTANTS.surprise)
        # For each strength, the (post,) likelihood of the evidence, summed over the post's candidates.
        evidence = (self._evidence(each, np.where(self.allowed, 1, CONSTANTS.surprise)) for each in tried)
        joints = [(without_code * by_code * answers).sum(axis=1) for without_code, by_code in evidence]
        # (strength, post): the gain in log-likelihood over no correction
        gains = self.weights * (self.judged if only_judged else 1) * np.log(joints / joints[0])

        # Any large corpus has a little slang that predicts its codes. So the codes' gains are ignored unless
        # they are large compared with the number of errors that the uncorrected model expects to make.
        # The codes still count against a strength that makes them less likely.
        gain_on_codes = gains @ ~self.judged  # (strength,): the sum over the posts that are not judged
        expected_errors = self.weights @ (1 - softmax(tried[0], axis=1).max(axis=1))
        if gain_on_codes.max() < CONSTANTS.least_gain * expected_errors:
            gains[gain_on_codes > 0] *= self.judged

        # `losses` is (strength, post): the paired difference from the best strength. The standard error of
        # its sum is that under the null hypothesis of no difference, so it is not centred.
        losses = gains[gains.sum(axis=1).argmax()] - gains
        standard_errors = np.sqrt(np.square(losses).sum(axis=1))
        return STRENGTHS[(losses.sum(axis=1) <= CONSTANTS.caution * standard_errors).argmax()]

    def _evidence(self, log_odds: Floats, factors: Doubles) -> tuple[Doubles, Doubles]:
        """Fit the noise model by EM, and return two (post, candidate) arrays.

        The first is the unnormalised probability of each candidate from the text, multiplied by `factors`.
        The second is P(the post's code | candidate).
        """
        without_code = np.maximum(softmax(log_odds, axis=1), 1e-12).astype(float) * factors
        names, joint = self.names, without_code
        # `cells` is (post, candidate): the flat index into a (code, variety) table.
        cells = self.codes[:, None] * np.int64(names.shape[1]) + self.candidates
        for _ in range(_EM_ITERATIONS):
            posterior = joint * (self.weights / joint.sum(axis=1))[:, None]
            counts = np.bincount(cells.ravel(), posterior.ravel(), names.size).reshape(names.shape)
            by_code = code_likelihoods(counts, names).ravel()[cells]
            joint = without_code * by_code
        return without_code, by_code
