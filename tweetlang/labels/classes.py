"""What a label can be. Labels are languages, and one language against the rest is the case of two classes.

Whatever is known of a post is a *claim*: the set of languages that it may be in. It is written as a code, as
codes joined by spaces, or as `not-` and a code.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.languages import NOT, UNKNOWN, same_language

Values = NDArray[np.int16]  # a class for each post, or UNLABELLED

UNLABELLED = -1


def admits(claim: str, languages: Sequence[str]) -> NDArray[np.bool_]:
    """Whether the claim lets a post be in each of the languages."""
    if claim.startswith(NOT):
        return ~np.isin(languages, same_language(claim.removeprefix(NOT)))
    return np.isin(languages, [alike for code in claim.split() for alike in same_language(code)])


def numbered(claims: pl.Series) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct claims, and each post's among them counted from 1, or 0 for none."""
    distinct = claims.drop_nulls().unique().sort()
    numbers = claims.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32) + 1
    return distinct.to_list(), numbers.fill_null(0).to_numpy()


def admitting(
    sets: pl.Series, languages: Sequence[str], without: bool
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each post's row in a table of set x language, whose first row is for posts `without` a set."""
    distinct, numbers = numbered(sets)
    return numbers, np.array(
        [np.full(len(languages), without), *(admits(each, languages) for each in distinct)]
    )


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]  # the first is for every language that the others do not name

    @classmethod
    def of_one(cls, target: str) -> Classes:
        return cls((NOT + target, target))

    @classmethod
    def of_all(cls, claims: Iterable[str]) -> Classes:
        codes = {code for claim in claims if not claim.startswith(NOT) for code in claim.split()}
        return cls((UNKNOWN, *sorted(codes - {UNKNOWN})))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def are_two(self) -> bool:
        return self.names[0] != UNKNOWN

    @property
    def unknown(self) -> int:
        """The class of posts that no language fits, or -1 if they share theirs with other languages."""
        return -1 if self.are_two else 0

    def of(self, languages: Sequence[str]) -> Values:
        """The class of each language."""
        if self.are_two:
            return admits(self.names[1], languages).astype(np.int16)
        return np.array([self.names.index(each) if each in self.names else 0 for each in languages], np.int16)

    def admitted(self, claim: str) -> NDArray[np.bool_]:
        """Whether the claim lets a post be in each class."""
        if not self.are_two:
            return admits(claim, self.names)
        if claim.startswith(NOT):
            return np.array([True, admits(claim, same_language(self.names[1])).any()])
        return np.isin([0, 1], self.of(claim.split()))

    def settled_by(self, claims: pl.Series) -> Values:
        """The class that each claim names, or UNLABELLED where it leaves a choice."""
        distinct, numbers = numbered(claims)
        return np.array([UNLABELLED, *map(self._settled_by, distinct)], np.int16)[numbers]

    def contradict(self, claims: pl.Series, values: Values) -> NDArray[np.bool_]:
        """Whether each post has a claim and a class, and the claim rules that class out."""
        distinct, numbers = numbered(claims)
        table = np.array([np.ones(len(self), bool), *map(self.admitted, distinct)])
        return ~table[numbers, values] & (values != UNLABELLED)

    def column(self, values: Values) -> pl.Series:
        """Labels as tables hold them: yes or no for one language, else codes."""
        choices = [False, True] if self.are_two else self.names
        return pl.Series([None, *choices]).gather(values + 1)

    def _settled_by(self, claim: str) -> int:
        if claim in self.names:
            return self.names.index(claim)
        admitted = np.flatnonzero(self.admitted(claim))
        return int(admitted[0]) if len(admitted) == 1 else UNLABELLED
