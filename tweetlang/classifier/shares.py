"""The spans of many texts, and each language's share of their words, stored as columns.

A *span* is a stretch of a text that is in one language, and a *code* is a language's ISO code. The command
line and `audit` use these classes directly, which is faster than a list or dict for each text. *Close
relatives* are languages that a few words cannot tell apart, such as Indonesian and Malay.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages import scored_as

REAL_SHARE, REAL_WORDS = 0.25, 2  # The least share and number of words of a substantial part of a text.


@dataclass(frozen=True)
class SpanColumns:
    """The spans of `count` texts, in order.

    Span n is the characters from `starts[n]` to `ends[n]` of the text with the number `texts[n]`. Its
    language is `codes[languages[n]]`.
    """

    count: int
    codes: NDArray[np.str_]
    texts: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    languages: NDArray[np.intp]
    words: NDArray[np.floating]  # The number of words in each span.

    def fields(self) -> dict[str, NDArray[Any]]:
        """Return the columns that users see, preceded by `row`, the position of each entry's text."""
        places = {"start": self.starts, "end": self.ends}
        return {"row": self.texts, **places, "language": self.codes[self.languages]}

    def shares(self) -> "Shares":
        """Add up the words of each text's spans by language."""
        # Pack each (text, language) pair into one integer. `of_span` has each span's position in `keys`.
        keys, of_span = np.unique(self.texts * len(self.codes) + self.languages, return_inverse=True)
        words = np.bincount(of_span, self.words, len(keys))
        texts, languages = np.divmod(keys, len(self.codes))
        order = np.lexsort((-words, texts))
        texts, words = texts[order], words[order]
        shares = words / np.bincount(texts, words)[texts]
        return Shares(self.count, texts, self.codes[languages[order]], words, shares)


@dataclass(frozen=True)
class Shares:
    """One entry for each language of each of `count` texts, sorted by text and then by falling share."""

    count: int
    texts: NDArray[np.intp]
    codes: NDArray[np.str_]
    words: NDArray[np.number]
    shares: NDArray[np.floating]

    def fields(self) -> dict[str, NDArray[Any]]:
        """Return the columns that users see, preceded by `row`, the position of each entry's text."""
        return {"row": self.texts, "language": self.codes, "share": self.shares}

    @property
    def mixed(self) -> NDArray[np.bool_]:
        """Whether each text has more than one language."""
        return np.bincount(self.texts, minlength=self.count) > 1

    @property
    def real(self) -> NDArray[np.bool_]:
        """Whether each entry is a substantial part of its text: all of it, or more than a loan word."""
        return (self.shares == 1) | ((self.shares >= REAL_SHARE) & (self.words >= REAL_WORDS))

    def pairs(self) -> Counter[tuple[str, str]]:
        """Count the texts that hold each pair of languages. A pair is in alphabetical order."""
        found: Counter[tuple[str, str]] = Counter()
        # A text's entries are adjacent, so pair those that are 1 apart, then 2, until no text has so many.
        apart = 1
        while len(firsts := np.flatnonzero(self.texts[apart:] == self.texts[:-apart])):
            both = np.sort([self.codes[firsts], self.codes[firsts + apart]], axis=0)
            found.update(zip(*both.tolist(), strict=True))
            apart += 1
        return found

    def are_in(self, codes: Iterable[str | None]) -> NDArray[np.bool_]:
        """Say whether each entry is in the language given for its text, or in a close relative of that."""
        return _scored(self.codes) == _scored(codes)[self.texts]


def _scored(codes: Iterable[str | None]) -> NDArray[np.str_]:
    """Replace each code by the one that stands for its group of close relatives."""
    distinct, places = np.unique(np.array([code or "" for code in codes], str), return_inverse=True)
    return np.array([*map(scored_as, distinct.tolist())], str)[places]
