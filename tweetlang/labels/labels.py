"""What a stage takes and returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import UNLABELLED, Values
from tweetlang.labels.posts import Mask, Posts, fingerprint
from tweetlang.runtime.cache import digest

if TYPE_CHECKING:
    from tweetlang.classifier.lexicon import Lexicon


@dataclass(frozen=True, eq=False)
class Samples:
    """Made-up texts, which a classifier learns beside the posts."""

    texts: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    values: Values = field(default_factory=lambda: np.zeros(0, np.int16))
    target_weight: float = 1.0  # in training, of a post or sample in the target language

    @cached_property
    def key(self) -> str:
        return digest(fingerprint(self.texts), self.values, self.target_weight)


@dataclass(frozen=True, eq=False)
class Start:
    """A lexicon for a classifier to start from, and what it makes of each post when that post is left out."""

    key: str
    lexicon: Lexicon
    classes: Values  # post x a few: those in which it could be
    log_odds: NDArray[np.float32]  # of those, by the words alone


@dataclass(frozen=True, eq=False)
class Labels:
    values: Values
    changed_by: NDArray[np.object_]  # the stage that last changed each label, or None
    locked: Mask
    limits: pl.Series  # a claim that no later stage may go against: a verdict, or the prefilter's; else null
    certainty: NDArray[np.float32] | None = None  # from 0 to 1, once the mixture has weighed the labels
    lesson: Samples | Start = field(default_factory=Samples)  # what the mixture teaches beside the labels

    @classmethod
    def given(cls, posts: Posts) -> Labels:
        """The labels that the posts came with, and the reviewer's corrections."""
        labels = cls(posts.given, np.full(len(posts), None), np.zeros(len(posts), bool), posts.verdicts)
        verdicts = posts.classes.settled_by(posts.verdicts)
        locked = (verdicts != UNLABELLED) & posts.has_words
        overruled = posts.classes.contradict(posts.verdicts, posts.given)
        return replace(labels.change(locked | overruled, verdicts, "review"), locked=locked)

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
