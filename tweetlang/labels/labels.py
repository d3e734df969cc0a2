"""What a stage takes and returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import UNLABELLED, Values
from tweetlang.labels.posts import Mask, Posts


@dataclass(frozen=True, eq=False)
class Labels:
    values: Values
    changed_by: NDArray[np.object_]  # the stage that last changed each label, or None
    locked: Mask
    limits: pl.Series  # a set of languages that no later stage may go against: a verdict, or the prefilter's
    certainty: NDArray[np.float32] | None = None  # from 0 to 1, once the mixture has weighed the labels

    @classmethod
    def given(cls, posts: Posts) -> Labels:
        """The labels that the posts came with, and the reviewer's corrections."""
        labels = cls(posts.given, np.full(len(posts), None), np.zeros(len(posts), bool), posts.verdicts)
        return labels.judged(posts, "review")

    def judged(self, posts: Posts, stage: str) -> Labels:
        """These labels, with the posts' verdicts in force."""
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

    def change(self, where: Mask, values: Any, stage: str) -> Labels:
        """These labels, with `values` in place of the unlocked ones at `where`."""
        new = np.where(where & ~self.locked, values, self.values).astype(np.int16)
        changed_by = self.changed_by.copy()
        changed_by[new != self.values] = stage
        return replace(self, values=new, changed_by=changed_by)
