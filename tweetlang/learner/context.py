"""Gathers what is known about the posts apart from their texts, which is called their *context*.

The context is a post's *code* (the noisy language field that it came with), its author's other posts, a
reviewer's *verdict* on it, and the answer of a *judge* (a field, function or language model that was asked
for its language). `codes.py` combines these with the text's scores.

The *mixture* is the mixture model that was fitted to the posts. Its components are *varieties*: ways of
writing a language, such as Hindi in Latin letters. A post is scored only for its *candidates*, the few
varieties that the mixture found likeliest. The context is used to train the *correction*, a linear model on
top of the mixture's scores, and to choose its *strength*, the factor by which its weights are scaled.

A *claim* is a statement of a post's language, such as `pt` or `not-es`. A post's *limit* is a claim that is
taken as certain. It is the post's verdict or, failing that, the decision of the *prefilter* (a rule on the
post's script or characters). A judge may be wrong, so its answer is a claim but never a limit.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import Values, claim_table
from tweetlang.labels.posts import Mask, Posts
from tweetlang.learner.codes import ContextEvidence
from tweetlang.mixture.stage import Mixture
from tweetlang.text.tokenize import Floats


class Answered(NamedTuple):
    """The answers of a judge who may be wrong, as evidence about the posts."""

    claims: pl.Series  # (post,): the judge's answer, or null
    upheld: pl.Series  # (post,): the same, but only where the answer is more likely right than wrong
    numbers: NDArray[np.int64]  # (post,): the row of `likelihood` for the post's answer
    # (answer, variety): P(answer | variety), scaled to a maximum of 1. The last row is all 1, for no answer.
    likelihood: Floats


@dataclass(eq=False)
class Context:
    """Everything that is known about the posts apart from their texts."""

    mixture: Mixture
    posts: Posts  # These are the mixture's posts, with any verdicts that have come since.
    limits: pl.Series  # Each post's limit, or null if it may be in any language.
    answered: Answered | None
    by_author: Floats | None  # (post, candidate): the factor from the author's other posts.

    @property
    def claims(self) -> pl.Series:
        """Each post's verdict or, failing that, its answer from the judge."""
        verdicts = self.posts.verdicts
        return verdicts if self.answered is None else verdicts.fill_null(self.answered.claims)

    def of(self, rows: NDArray[np.int64]) -> ContextEvidence:
        """Return the evidence about these posts, for each of their candidates."""
        mixture, posts, answered, claims = self.mixture, self.posts, self.answered, self.claims.gather(rows)
        # The mixture's candidates may lack the language that a verdict or the judge names, so the first call
        # adds it. That call's mask is discarded, because a judge's answer rules nothing out. The second call
        # does the same for the limit, and its mask says which candidates remain possible.
        candidates, _ = _make_room(mixture.findings.candidates[rows], claims, mixture.varieties)
        candidates, allowed = _make_room(candidates, self.limits.gather(rows), mixture.varieties)
        # A post is `judged` if it has a verdict or an answer. `have_a_say` tells whether the judged posts
        # help to choose the correction's strength. They do not if they all name the same class, as the user's
        # examples of a new language do, because an ever larger bias towards that class would fit them best.
        # The evidence then marks them as not judged and gives them a weight of 0. They are still trained on.
        judged = claims.is_not_null().to_numpy()
        have_a_say = len(np.unique(posts.classes.settled_by(claims)[judged])) > 1
        return ContextEvidence(
            # This gives the fields `codes` and `names`. False lets a code stand for close relatives too.
            *claim_table(posts.codes.gather(rows), mixture.varieties, False),
            candidates,
            allowed,
            judged & have_a_say,
            posts.weights[rows] * (have_a_say | ~judged),
            mixture.lexicon.tempering.inverse_temperature,
            None if answered is None else answered.likelihood[answered.numbers[rows, None], candidates],
            1.0 if self.by_author is None else self.by_author[rows],
        )


def _make_room(candidates: Values, limits: pl.Series, varieties: list[str]) -> tuple[Values, Mask]:
    """Make sure that each post has a candidate that its claim in `limits` allows. A null claim allows all.

    Where a claim allows none of a post's candidates, the first variety that it allows replaces the last
    candidate. Return the new candidates, and a (post, candidate) mask of those that the claim allows.
    """
    numbers, admitted = claim_table(limits, varieties, True)
    # `admitted` is (limit, variety), and `numbers` gives each post's row in it. A post is `unforeseen` if its
    # limit allows none of its candidates.
    candidates, unforeseen = candidates.copy(), ~admitted[numbers[:, None], candidates].any(axis=1)
    candidates[unforeseen, -1] = admitted.argmax(axis=1)[numbers[unforeseen]]
    return candidates, admitted[numbers[:, None], candidates]
