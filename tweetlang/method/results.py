"""What each stage of the method yields: its labels and the models that were trained on them.

A *judge* is a field, function or language model that the rounds ask for the languages of some posts. A
*verdict* is a statement of a post's language that counts as a fact.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.learner.fit import Fit
from tweetlang.method.relabel import Ranking
from tweetlang.method.trust import Trust
from tweetlang.mixture.stage import Mixture

GIVEN, PREFILTER, MIXTURE = range(3)  # The steps of the first stages. Round n is step MIXTURE + n.
FINAL = "final"  # The name of the last stage.


class Asked(NamedTuple):
    """The questions of one round."""

    rows: NDArray[np.int64]
    answers: list[str | None]  # a code, `not-` and a code, or None for an abstention


@dataclass(eq=False)
class Evaluation:
    """The result of one stage: its labels, and the models that were trained on them."""

    step: int
    stage: str
    posts: Posts  # Their verdicts include those of the judge's answers that count as facts.
    fit: Fit
    note: str = ""
    mixture: Mixture | None = None  # the mixture model under `fit`, from the mixture stage on
    ranking: Ranking | None = None  # the disputed labels, of which a round flipped the first `top_k`
    verdicts: int | None = None  # how many answers the judge has given so far, if there is a judge
    asked: Asked | None = None
    trust: Trust | None = None

    @cached_property
    def labels(self) -> Labels:
        """The final labels, if the run ends at this stage."""
        return final_labels(self.fit, self.posts)


@dataclass
class Skipped:
    """A stage that did not run."""

    stage: str
    reason: str


def final_labels(fit: Fit, posts: Posts) -> Labels:
    """Give each post its likeliest class by all the evidence. This is the last stage.

    The rounds flip only a few labels, but what the model has learned bears on every post, including those
    that were held out of training. A label that a verdict locked does not change.
    """
    return fit.labels.change(posts.has_words, fit.likeliest_labels(), FINAL)
