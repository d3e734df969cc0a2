"""The current language label of every post. Each stage of training takes `Labels` and returns new ones.

A label is the number of a class (see `classes`). A *claim* is a set of languages that a post may be in, such
as `pt`, `pt es` or `not-pt`. A *verdict* is a reviewer's claim. The *prefilter* is a stage that rules
languages out by script or characters, and the *mixture* is a stage that infers each post's language.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import UNLABELLED, Values
from tweetlang.labels.posts import Mask, Posts


@dataclass(frozen=True, eq=False)
class Labels:
    """A class for each post, with its history. Every array has one entry for each post."""

    values: Values
    changed_by: NDArray[np.object_]  # The stage that last changed each label, or None.
    locked: Mask  # Whether a verdict settled the label, so that no stage may change it.
    limits: pl.Series  # A claim that no later stage may contradict, from a verdict or from the prefilter.
    certainty: NDArray[np.float32] | None = None  # From 0 to 1, once the mixture has weighed the labels.

    @classmethod
    def given(cls, posts: Posts) -> "Labels":
        """Return the labels that the posts came with, after a reviewer's corrections."""
        labels = cls(posts.given, np.full(len(posts), None), np.zeros(len(posts), bool), posts.verdicts)
        return labels.judged(posts, "review")

    def judged(self, posts: Posts, stage: str) -> "Labels":
        """Apply the posts' verdicts. This is the one place where a verdict changes or locks a label.

        A verdict that only rules a label out, such as `not-es` among many classes, leaves the post
        unlabelled.
        """
        verdicts = posts.classes.settled_by(posts.verdicts)
        locked = (verdicts != UNLABELLED) & posts.has_words
        overruled = posts.classes.contradict(posts.verdicts, self.values)
        return replace(
            self.change(locked | overruled, verdicts, stage),
            locked=locked,
            limits=posts.verdicts.fill_null(self.limits),
            certainty=None if self.certainty is None else np.where(locked, np.float32(1), self.certainty),
        )

    @property
    def importance(self) -> NDArray[np.float32]:
        """How much each post counts in training."""
        return np.ones(len(self.values), np.float32) if self.certainty is None else self.certainty

    def change(self, where: Mask, values: Values, stage: str) -> "Labels":
        """Return a copy in which the unlocked labels at `where` take the new `values`."""
        new = np.where(where & ~self.locked, values, self.values).astype(np.int16)
        changed_by = self.changed_by.copy()
        changed_by[new != self.values] = stage
        return replace(self, values=new, changed_by=changed_by)
