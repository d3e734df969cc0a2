"""The results that the training pipeline (`pipeline.learn`) yields after each of its stages.

The pipeline corrects noisy language labels. It trains on the labels as *given*, rules out languages by script
or characters (the *prefilter*), and fits a *mixture* model of words and labels. Each *round* after that flips
the labels that the model disagrees with most, and trains again.

A round may also ask a *judge* (a field, function or language model) for the languages of some posts. A
*verdict* is a statement of a post's language that counts as a fact.
"""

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

GIVEN, PREFILTER, MIXTURE = range(3)  # Values of `Evaluation.step`. Round n is step MIXTURE + n.
FINAL = "final"  # The name of the last stage.


class Asked(NamedTuple):
    """The posts that one round asked the judge about, as row numbers, and its answer for each."""

    rows: NDArray[np.int64]
    answers: list[str | None]  # Each is a code such as `pt`, a negation such as `not-pt`, or None for none.


@dataclass(eq=False)
class Evaluation:
    """The result of one stage: its labels, and the models that were trained on them."""

    step: int
    stage: str
    posts: Posts  # Their verdicts include those of the judge's answers that count as facts.
    fit: Fit  # The trained models, with the labels that they were trained on.
    note: str = ""
    mixture: Mixture | None = None  # The fitted mixture model, from the mixture stage on.
    ranking: Ranking | None = None  # The labels that a round disputed, worst first. It flipped `top_k`.
    # The number of the judge's answers so far, whether or not they count as facts. Abstentions are left out.
    # It is None if there is no judge.
    verdicts: int | None = None
    asked: Asked | None = None
    trust: Trust | None = None  # Whether the judge's answers were used, and why.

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
