"""The classes that a post's label can take in a run: each language, or one target language and the rest.

Whatever is known about a post's language is called a *claim*: the set of languages that the post may be in.
A claim is written as one code (``pt``), several codes joined by spaces (``pt es``), or a negation
(``not-pt``). The language field that a post came with is a claim, and so are a reviewer's answer (a
*verdict*) and a language that an early stage ruled out.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.languages import NOT, UNKNOWN, same_language, scored_as

Values = NDArray[np.int16]  # An index into `Classes.names` for each post, or UNLABELLED.

UNLABELLED = -1


def admits(claim: str, languages: Sequence[str], exact: bool = False) -> NDArray[np.bool_]:
    """Tell, for each language, whether the claim allows a post to be in it.

    Unless it is `exact`, a code also admits its close relatives, which platforms seldom tell apart.
    """
    if claim.startswith(NOT):
        return np.not_equal(languages, claim.removeprefix(NOT))
    codes = claim.split()
    return np.isin(languages, codes if exact else [alike for code in codes for alike in same_language(code)])


def numbered(claims: pl.Series) -> tuple[list[str], NDArray[np.int32]]:
    """Return the distinct claims, and each post's position among them, from 1, or 0 for none."""
    distinct = claims.drop_nulls().unique().sort()
    numbers = claims.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32) + 1
    return distinct.to_list(), numbers.fill_null(0).to_numpy()


def claim_table(
    claims: pl.Series, languages: Sequence[str], are_verdicts: bool
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Tabulate which languages each distinct claim admits. Return each post's row, and that boolean table.

    Row 0 is for the posts without a claim. There are two kinds of claim:

    - Verdicts, and the prefilter's decisions, restrict a post to exactly their languages. A post without one
      is not restricted, so row 0 admits every language.
    - A platform's labels are only hints, and admit close relatives too. A post without one hints at no
      language, so row 0 admits none.
    """
    distinct, numbers = numbered(claims)
    rows = [admits(each, languages, are_verdicts) for each in distinct]
    return numbers, np.array([np.full(len(languages), are_verdicts), *rows])


@dataclass(frozen=True)
class Classes:
    """The classes of one run. The first one holds every language that the others do not name."""

    names: tuple[str, ...]

    @classmethod
    def of_one(cls, target: str) -> "Classes":
        """Return the two classes of one language against the rest."""
        return cls((NOT + target, target))

    @classmethod
    def of_all(cls, claims: Iterable[str]) -> "Classes":
        """Return a class for each language that the claims name."""
        codes = {code for claim in claims if not claim.startswith(NOT) for code in claim.split()}
        return cls((UNKNOWN, *sorted(codes - {UNKNOWN})))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def has_target(self) -> bool:
        """Whether there are two classes, the rest and then one target, and not a class for each language."""
        return self.names[0] != UNKNOWN

    @property
    def unknown(self) -> int:
        """The class of the posts that no language fits, or -1 if they share a class with other languages."""
        return -1 if self.has_target else 0

    @property
    def alike(self) -> NDArray[np.bool_]:
        """(class, class): whether the two are scored as one language, as Malay and Indonesian are."""
        scored = np.unique([*map(scored_as, self.names)], return_inverse=True)[1]
        return scored[:, None] == scored

    def of(self, languages: Sequence[str]) -> Values:
        """Return the class of each language."""
        return np.array([self.names.index(each) if each in self.names else 0 for each in languages], np.int16)

    def allowed_by(self, claim: str) -> NDArray[np.bool_]:
        """Tell, for each class, whether the claim allows a post to be in it. This is `admits` for classes."""
        if not self.has_target:
            return admits(claim, self.names)
        # A negation always allows the rest. It allows the target too, unless it negates the target.
        if claim.startswith(NOT):
            return np.array([True, claim != self.names[0]])
        return np.isin([0, 1], self.of(claim.split()))

    def settled_by(self, claims: pl.Series) -> Values:
        """Return the class that each claim names, or UNLABELLED where it leaves a choice."""
        distinct, numbers = numbered(claims)
        return np.array([UNLABELLED, *map(self._settled_by, distinct)], np.int16)[numbers]

    def table_for(self, claims: pl.Series) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Return each post's row in a (claim, class) table of `allowed_by`, and that table.

        Row 0 is for the posts without a claim, and allows every class.
        """
        distinct, numbers = numbered(claims)
        return numbers, np.array([np.ones(len(self), bool), *map(self.allowed_by, distinct)])

    def contradict(self, claims: pl.Series, values: Values) -> NDArray[np.bool_]:
        """Tell, for each post, whether it has a claim that rules out the class in `values`."""
        numbers, table = self.table_for(claims)
        return ~table[numbers, values] & (values != UNLABELLED)

    def column(self, values: Values) -> pl.Series:
        """Return the labels as tables show them: booleans for one language, and codes otherwise."""
        choices = [False, True] if self.has_target else self.names
        # Adding 1 sends UNLABELLED to the leading null.
        return pl.Series([None, *choices]).gather(values + 1)

    def _settled_by(self, claim: str) -> int:
        """Return the class with the claim's name, or else the only one that it admits, or UNLABELLED."""
        if claim in self.names:
            return self.names.index(claim)
        admitted = np.flatnonzero(self.allowed_by(claim))
        return int(admitted[0]) if len(admitted) == 1 else UNLABELLED
