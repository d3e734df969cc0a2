"""Posts as the method sees them: with no truth attached."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import UNLABELLED, Classes, Values
from tweetlang.labels.memory import Memory
from tweetlang.languages import ALL, NOT
from tweetlang.languages.table import LISTED, is_full, listed_scripts
from tweetlang.runtime.cache import digest
from tweetlang.text.alphabet import OTHER_SCRIPT, SCRIPTS, letters_of, usual_scripts
from tweetlang.text.words import slices

Mask = NDArray[np.bool_]

USED_SCRIPT = 0.2  # the share of a language's posts from which a script is one of its own
_LOOKED_AT = 5000  # of those posts


def fingerprint(*columns: pl.Series) -> str:
    """A hash of the columns' values that is the same on every machine."""
    parts = (
        part.cast(pl.String).fill_null("\x01").str.join("\x00").item() for c in columns for part in slices(c)
    )
    return digest(*(digest(part.encode()) for part in parts))


def used_by_three(words: NDArray[np.int32], writers: NDArray[np.int32], size: int) -> Mask:
    """Of `size` words, those that three or more writers use. Only such a word may be stored whole."""
    lowest, highest = np.full(size, 2**31 - 1, np.int32), np.full(size, -1, np.int32)
    np.minimum.at(lowest, words, writers)
    np.maximum.at(highest, words, writers)
    shared = np.zeros(size, bool)
    shared[words[(writers != lowest[words]) & (writers != highest[words])]] = True
    return shared


@dataclass(eq=False)
class Posts:
    target: str
    texts: pl.Series
    words: pl.Series
    codes: pl.Series  # the language field, as a claim (see `classes`); null for none
    held_out: Mask  # stages may label these, but nothing learns from them
    verdicts: pl.Series  # a reviewer's claim, which no stage may overrule; null for none
    authors: pl.Series  # null where unknown
    memory: Memory = field(default_factory=Memory)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def has_words(self) -> Mask:
        return (self.words != "").to_numpy()

    @cached_property
    def learnable(self) -> Mask:
        return self.has_words & ~self.held_out

    @cached_property
    def copies(self) -> NDArray[np.int32]:
        """For each post, the first row that holds the same words."""
        rows = (
            self.words.hash()
            .to_frame("words")
            .with_row_index("row")
            .select(pl.col("row").min().over("words"))
        )
        return rows.to_series().cast(pl.Int32).to_numpy()

    @property
    def is_original(self) -> Mask:
        """Whether each post may be learned from, and is the first of its copies."""
        return self.learnable & (self.copies == np.arange(len(self)))

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """How much is learned from each post: its copies count once together."""
        copies = np.bincount(self.copies, self.learnable)[self.copies]
        return (self.learnable / np.maximum(copies, 1)).astype(np.float32)

    @cached_property
    def is_named(self) -> Mask:
        """Whether a verdict says which language each post is in, and not only which it is not in."""
        return (~self.verdicts.str.starts_with(NOT)).fill_null(False).to_numpy()

    @cached_property
    def writers(self) -> NDArray[np.int32]:
        """A number for who wrote each post. Copies have the first one's; an unknown author is a new one."""
        row = pl.int_range(pl.len(), dtype=pl.Int32)
        table = self.authors.to_frame("author").with_columns(row=row)
        first = pl.when(pl.col("author").is_null()).then("row").otherwise(pl.col("row").min().over("author"))
        return table.select(first).to_series().to_numpy()[self.copies]

    @cached_property
    def classes(self) -> Classes:
        if self.target != ALL:
            return Classes.of_one(self.target)
        claims = pl.concat([self.codes.unique(), self.verdicts.unique()]).drop_nulls()
        return Classes.of_all([*LISTED, *self.memory.languages, *claims])

    @cached_property
    def given(self) -> Values:
        """The class that each post's code names. A post without words has no language to name."""
        return np.where(self.has_words, self.classes.settled_by(self.codes), np.int16(UNLABELLED))

    def with_verdicts(self, rows: NDArray[np.int64], answers: list[str | None]) -> Posts:
        """These posts, with the answers as the verdicts of those rows and their copies."""
        copies = pl.Series(self.copies).replace_strict(
            self.copies[rows], answers, default=None, return_dtype=pl.String
        )
        posts = replace(self, verdicts=self.verdicts.fill_null(copies))
        vars(posts).update(copies=self.copies, writers=self.writers, weights=self.weights, source=self.source)
        return posts

    def scripts(self, language: str) -> list[str]:
        """A language's usual scripts and, unless a full list vouches for those, any that its posts use."""
        used = [] if is_full(language) else self.scripts_used(language)
        return sorted(listed_scripts(language).union(usual_scripts(language), used))

    def scripts_used(self, code: str) -> list[str]:
        own = self.words.filter((self.codes == code).fill_null(False) & pl.Series(self.learnable))
        own = own.gather_every(len(own) // _LOOKED_AT + 1)
        uses = {
            each: own.str.contains(f"{letters_of([each])}{{2}}").sum() for each in [*SCRIPTS, OTHER_SCRIPT]
        }
        return [script for script, posts in uses.items() if posts and posts >= USED_SCRIPT * len(own)]

    @cached_property
    def source(self) -> str:
        """A fingerprint of the texts alone."""
        return fingerprint(self.texts)

    @cached_property
    def key(self) -> str:
        return digest(
            self.target,
            self.source,
            fingerprint(self.codes, self.verdicts, self.authors),
            self.held_out,
            self.memory.key,
        )
