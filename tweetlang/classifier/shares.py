"""Each language's share of each text's words, as columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages import scored_as

REAL_SHARE, REAL_WORDS = 0.25, 2


@dataclass(frozen=True)
class SpanColumns:
    """The spans of `count` texts, in order. A span's language is `codes[languages[span]]`."""

    count: int
    codes: NDArray[np.str_]
    texts: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    languages: NDArray[np.intp]
    words: NDArray[np.float32]

    def shares(self) -> Shares:
        keys, of_span = np.unique(
            self.texts.astype(int) * len(self.codes) + self.languages, return_inverse=True
        )
        words = np.bincount(of_span, self.words, len(keys))
        texts, languages = np.divmod(keys, len(self.codes))
        order = np.lexsort((-words, texts))
        texts, words = texts[order], words[order]
        shares = words / np.bincount(texts, words)[texts]
        return Shares(self.count, texts, self.codes[languages[order]], words, shares)


@dataclass(frozen=True)
class Shares:
    """An entry for each language of each of `count` texts: by text, and the largest share first."""

    count: int
    texts: NDArray[np.intp]
    codes: NDArray[np.str_]
    words: NDArray[Any]
    shares: NDArray[Any]

    @property
    def mixed(self) -> NDArray[np.bool_]:
        """Whether each text has more than one language."""
        return np.bincount(self.texts, minlength=self.count) > 1

    @property
    def real(self) -> NDArray[np.bool_]:
        """Whether each entry is a real part of its text: all of it, or more than a borrowed word or two."""
        return (self.shares == 1) | ((self.shares >= REAL_SHARE) & (self.words >= REAL_WORDS))

    def pairs(self) -> Counter[tuple[str, str]]:
        """How many texts hold each two languages, which are in alphabetical order."""
        found: Counter[tuple[str, str]] = Counter()
        apart = 1
        while len(firsts := np.flatnonzero(self.texts[apart:] == self.texts[:-apart])):
            both = np.sort([self.codes[firsts], self.codes[firsts + apart]], axis=0)
            found.update(zip(*both.tolist(), strict=True))
            apart += 1
        return found

    def of(self, codes: str | Sequence[str | None] | Any) -> NDArray[Any]:
        """Each text's share in a language: one for all, or one for each. Malay counts as Indonesian."""
        return np.bincount(self.texts, self.shares * self.are_in(codes), self.count)

    def are_in(self, codes: str | Sequence[str | None] | Any) -> NDArray[np.bool_]:
        """Whether each entry is of the language that `of` is asked about."""
        wanted = _scored([codes]) if isinstance(codes, str) else _scored(codes)[self.texts]
        return _scored(self.codes) == wanted


def _scored(codes: Any) -> NDArray[np.str_]:
    distinct, places = np.unique(np.array([code or "" for code in codes], str), return_inverse=True)
    return np.array([*map(scored_as, distinct.tolist())], str)[places]
