"""Posts and their labels, as the method sees them: with no truth attached."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.cache import digest
from tweetlang.languages import same_language
from tweetlang.method.mixture.wordlists import is_listed
from tweetlang.text.alphabet import OTHER_SCRIPT, SCRIPTS, letters_of, usual_scripts
from tweetlang.text.words import slices

Mask = NDArray[np.bool_]

UNLABELLED = -1
USED_SCRIPT = 0.2  # the share of the target's posts from which a script is one of its own


def fingerprint(*columns: pl.Series) -> str:
    """A hash of the columns' values that is the same on every machine."""
    parts = (
        part.cast(pl.String).fill_null("\x01").str.join("\x00").item() for c in columns for part in slices(c)
    )
    return digest(*(digest(part.encode()) for part in parts))


@dataclass(eq=False)
class Posts:
    target: str
    texts: pl.Series
    words: pl.Series
    codes: pl.Series  # the language field; null for none
    held_out: Mask  # stages may label these, but nothing learns from them
    locked: NDArray[np.int8]  # a reviewer's label, which no stage may change; UNLABELLED for none

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def has_words(self) -> Mask:
        return (self.words != "").to_numpy()

    @cached_property
    def given(self) -> NDArray[np.int8]:
        is_target = self.codes.is_in(same_language(self.target))
        return is_target.cast(pl.Int8).fill_null(UNLABELLED).to_numpy()

    @cached_property
    def scripts(self) -> list[str]:
        """The target's usual scripts and, unless a word list vouches for those, any that its posts use."""
        usual = usual_scripts(self.target)
        if is_listed(self.target):
            return usual
        own = self.words.filter((self.given == 1) & self.has_words & ~self.held_out)
        uses = {
            script: own.str.contains(f"0{letters_of([script])}{{2}}").sum()
            for script in [*SCRIPTS, OTHER_SCRIPT]
        }
        return [
            script for script, posts in uses.items() if script in usual or posts >= USED_SCRIPT * len(own)
        ]

    @cached_property
    def key(self) -> str:
        return digest(self.target, fingerprint(self.texts, self.codes), self.held_out, self.locked)


@dataclass(frozen=True, eq=False)
class Samples:
    """Texts made from word lists, which a classifier learns beside the posts."""

    texts: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    labels: Mask = field(default_factory=lambda: np.zeros(0, bool))

    @cached_property
    def key(self) -> str:
        return digest(fingerprint(self.texts), self.labels)


@dataclass(frozen=True, eq=False)
class Labels:
    """What a stage takes and returns."""

    values: NDArray[np.int8]  # 1 for the target language, 0 for any other, or UNLABELLED
    changed_by: NDArray[np.object_]  # the stage that last changed each label, or None
    locked: Mask
    certainty: NDArray[np.float32] | None = None  # from 0 to 1, once the mixture has weighed the labels
    samples: Samples = field(default_factory=Samples)
    target_weight: float = 1.0  # in training, of a post or sample in the target language

    @classmethod
    def given(cls, posts: Posts) -> Labels:
        """The labels that the posts came with, and the reviewer's corrections."""
        labels = cls(posts.given, np.full(len(posts), None), np.zeros(len(posts), bool))
        locked = posts.locked != UNLABELLED
        return replace(labels.change(locked, posts.locked, "review"), locked=locked)

    @property
    def importance(self) -> NDArray[np.float32]:
        """How much each post counts in training."""
        return np.ones(len(self.values), np.float32) if self.certainty is None else self.certainty

    def change(self, where: Mask, values: Any, stage: str) -> Labels:
        """These labels, with `values` in place of the unlocked ones at `where`."""
        new = np.where(where & ~self.locked, values, self.values).astype(np.int8)
        changed_by = self.changed_by.copy()
        changed_by[new != self.values] = stage
        return replace(self, values=new, changed_by=changed_by)
