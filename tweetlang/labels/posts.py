"""The corpus that a run learns from. `evaluation.truth.prepare` builds it, and every stage reads it.

A *stage* is one step of training, which corrects some of the posts' labels. The corpus holds no answers of
the evaluation set, so they cannot leak into training.

A post's *code* is the noisy language label that it came with, and a *verdict* is a reviewer's statement of
its language. The *target* is the one language that the run learns to recognise, or "all". *Copies* are posts
with the same words. A run may continue from an earlier model, whose word counts are then its *memory*.
"""

import zlib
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

USED_SCRIPT = 0.2  # A script is one of a language's own if this share of its posts uses it.
_SCRIPT_SAMPLE = 5000  # That share is estimated from at most this many posts.


def fingerprint(*columns: pl.Series) -> str:
    """Return a hash of the columns' values that is the same on every machine."""
    parts = (part.cast(pl.String).fill_null("\x01") for column in columns for part in slices(column))
    return digest(*(digest(part.str.join("\x00").item().encode()) for part in parts))


@dataclass(eq=False)
class Posts:
    """A corpus. Every column and array has one entry for each post."""

    target: str
    texts: pl.Series
    words: pl.Series  # The text as the tokeniser reads it: its words, each followed by a space.
    codes: pl.Series  # The language field, as a set of languages (see `classes.py`), or null.
    held_out: Mask  # Stages label these posts, but learn nothing from them.
    verdicts: pl.Series  # A reviewer's set of languages, which no stage may overrule, or null.
    authors: pl.Series  # Null where the author is unknown.
    memory: Memory = field(default_factory=Memory)  # The word counts of the model to start from, if any.
    examples: int = 0  # This many of the last posts are examples that the user added.

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def has_words(self) -> Mask:
        """Whether each post has a word, and not only links, emoji or the like."""
        return (self.words != "").to_numpy()

    @cached_property
    def learnable(self) -> Mask:
        """Whether each post may be learned from."""
        return self.has_words & ~self.held_out & ~self.already_learned

    @cached_property
    def outlines(self) -> NDArray[np.uint32]:
        """A hash of each post's length and of the first letters of its words.

        A model stores these to recognise the posts that it has learned. Unlike a hash of the text, an outline
        cannot confirm a guess at a word, beyond its first letter and its length.
        """
        # The pattern reduces each word to its first letter, so "good day " becomes "gd9".
        initials = self.words.str.replace_all(r"(\S)\S* ?", "$1") + self.words.str.len_chars().cast(pl.String)
        return np.fromiter(map(zlib.crc32, initials.cast(pl.Binary)), np.uint32, len(self))

    @cached_property
    def already_learned(self) -> Mask:
        """Whether the model to start from has counted each post. A verdict on it makes it new again."""
        if not len(self.memory.outlines):
            return np.zeros(len(self), bool)
        return np.isin(self.outlines, self.memory.outlines) & self.verdicts.is_null().to_numpy()

    @property
    def without_author(self) -> int:
        """The number of learnable posts of unknown authors. Each counts as written by a different person."""
        is_unknown = self.authors.is_null().to_numpy() & self.learnable
        return int(is_unknown[: len(self) - self.examples].sum())

    @cached_property
    def copies(self) -> NDArray[np.int32]:
        """For each post, the row of the first post with the same words."""
        hashes = self.words.hash().to_frame("words").with_row_index("row")
        return hashes.select(pl.min("row").over("words")).to_series().cast(pl.Int32).to_numpy()

    @property
    def is_original(self) -> Mask:
        """Whether each post may be learned from, and is the first of its copies."""
        return self.learnable & (self.copies == np.arange(len(self)))

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """The training weight of each post. A post and its copies have a total weight of 1."""
        # For each post, the number of learnable posts with the same words.
        copies = np.bincount(self.copies, self.learnable)[self.copies]
        return (self.learnable / np.maximum(copies, 1)).astype(np.float32)

    @cached_property
    def is_named(self) -> Mask:
        """Whether a verdict says which language each post is in, and not only which it is not in."""
        return (~self.verdicts.str.starts_with(NOT)).fill_null(False).to_numpy()

    @cached_property
    def author_numbers(self) -> NDArray[np.int32]:
        """A number for each post's author. A copy has the first post's, and an unknown author is new."""
        row = pl.int_range(pl.len(), dtype=pl.Int32)
        table = self.authors.to_frame("author").with_columns(row=row)
        # An author's number is the row of their first post.
        first = pl.when(pl.col("author").is_null()).then("row").otherwise(pl.col("row").min().over("author"))
        return table.select(first).to_series().to_numpy()[self.copies]

    @cached_property
    def classes(self) -> Classes:
        """The values that a label can take in this run."""
        if self.target != ALL:
            return Classes.of_one(self.target)
        claims = pl.concat([self.codes.unique(), self.verdicts.unique()]).drop_nulls()
        return Classes.of_all([*LISTED, *self.memory.languages, *claims])

    @cached_property
    def given(self) -> Values:
        """The class that each post's code names. A post without words has no language to name."""
        return np.where(self.has_words, self.classes.settled_by(self.codes), np.int16(UNLABELLED))

    def with_verdicts(self, rows: NDArray[np.int64], answers: list[str | None]) -> "Posts":
        """Return these posts, with the answers as the verdicts of those rows and their copies."""
        firsts = pl.Series(self.copies)
        added = firsts.replace_strict(self.copies[rows], answers, default=None, return_dtype=pl.String)
        posts = replace(self, verdicts=self.verdicts.fill_null(added))
        # These cached properties do not depend on the verdicts, and are slow to compute again.
        for name in "copies", "author_numbers", "weights", "source":
            vars(posts)[name] = getattr(self, name)
        return posts

    def scripts(self, language: str) -> list[str]:
        """Return a language's usual scripts. If its word list is small, add any that its posts use."""
        used = [] if is_full(language) else self.scripts_used(language)
        return sorted(listed_scripts(language).union(usual_scripts(language), used))

    def scripts_used(self, code: str) -> list[str]:
        """Return the scripts that a fair share of the posts with this code use."""
        own = self.words.filter((self.codes == code).fill_null(False) & pl.Series(self.learnable))
        own = own.gather_every(len(own) // _SCRIPT_SAMPLE + 1)
        scripts = [*SCRIPTS, OTHER_SCRIPT]
        # A post uses a script if it has two adjacent letters of it.
        uses = {each: own.str.contains(f"{letters_of([each])}{{2}}").sum() for each in scripts}
        return [script for script, posts in uses.items() if posts and posts >= USED_SCRIPT * len(own)]

    @cached_property
    def source(self) -> str:
        """A fingerprint of the texts alone."""
        return fingerprint(self.texts)

    @cached_property
    def key(self) -> str:
        """A hash of everything that a stage can read here, for caching."""
        labels = fingerprint(self.codes, self.verdicts, self.authors)
        return digest(self.target, self.examples, self.source, labels, self.held_out, self.memory.key)
