"""Turn a model's log-odds for each variety into probabilities for each language, and rank those."""

import gc
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.languages import UNKNOWN
from tweetlang.runtime.jit import compiled
from tweetlang.runtime.vectors import BLOCK, exp, load, store, total

Ranking = list[tuple[str, float]]
Matrix = NDArray[np.float32]


class LanguageColumns:
    """The columns of a text x language matrix, and how a model's varieties map to them.

    Attributes
    ----------
    codes
        The language of each column, sorted, with `und` last.
    of_variety, variety
        The column of each variety, and one variety of each column (or -1).
    sides
        For each variety, a number that is shared by the varieties whose probabilities are reported as one.
    prior
        The share of texts that the model expects in each language, for `authors.reweight`. It is 0 for `und`,
        which gets no votes, unless `und` stands for most of the model, as it does with `languages=`.
    """

    def __init__(
        self, languages: Sequence[str], shares: NDArray[np.floating], includes: Mapping[str, list[str]]
    ) -> None:
        self.codes = [*sorted(set(languages) - {UNKNOWN}), UNKNOWN]
        self.of_variety = np.array([*map(self.codes.index, languages)])
        self.variety = np.full(len(self.codes), -1)
        self.variety[self.of_variety] = np.arange(len(languages))
        groups = [min([code, *includes.get(code, [])]) for code in self.codes]
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.sides = group[self.of_variety]
        self._groups = [np.flatnonzero(group == each) for each in np.flatnonzero(sizes > 1)]
        self.prior = np.bincount(self.of_variety, shares, len(self.codes)).astype(float)
        self.prior[-1] *= 2 * languages.count(UNKNOWN) >= len(languages)

    def probabilities(self, log_odds: NDArray[np.floating]) -> Matrix:
        """Return text x language from text x variety. A text without words gets a row of zeros."""
        out = np.zeros((len(log_odds), len(self.codes)), np.float32)
        row = np.zeros(-(-log_odds.shape[1] // BLOCK) * BLOCK, np.float32)
        _add_up_varieties(np.ascontiguousarray(log_odds, np.float32), self.of_variety, row, out)
        return out

    def merged(self, probabilities: Matrix) -> Matrix:
        """Give the whole probability of each group in `Classifier.includes` to its likeliest member."""
        merged = probabilities.copy() if self._groups else probabilities
        for group in self._groups:
            members = probabilities[:, group]
            is_best = members.argmax(axis=1)[:, None] == np.arange(len(group))
            merged[:, group] = members.sum(axis=1, keepdims=True).clip(max=1) * is_best
        return merged


def rank(parts: Iterable[Matrix], languages: list[str], most: int) -> list[Ranking]:
    """Return the `most` likeliest languages of each row of these matrices, which are overwritten."""
    codes, was_collecting = np.array([*languages, UNKNOWN], object), gc.isenabled()
    gc.disable()  # Creating so many lists would trigger the garbage collector again and again.
    try:
        return [ranking for part in parts for ranking in _rankings(part, codes, min(most, len(codes)))]
    finally:
        if was_collecting:
            gc.enable()


def _rankings(probabilities: Matrix, codes: NDArray[np.object_], most: int) -> Iterable[Ranking]:
    rows, ranks = np.arange(len(probabilities)), []
    for _ in range(most):
        best = probabilities.argmax(axis=1)
        ranks.append(zip(codes[best].tolist(), probabilities[rows, best].tolist(), strict=True))
        probabilities[rows, best] = -1
    return [[*ranking] if ranking[0][1] else [] for ranking in zip(*ranks, strict=True)]


@compiled
def _add_up_varieties(log_odds: Matrix, columns: NDArray[np.int64], row: Matrix, out: Matrix) -> None:
    """Apply softmax, and add each variety's probability to its column. `row` is scratch of whole blocks."""
    for text in range(len(log_odds)):
        own, whole = log_odds[text], f32(0)
        for at in range(len(own)):
            row[u64(at)] = own[u64(at)]
        row[len(own) :] = -np.inf
        for at in range(0, len(row), BLOCK):
            store(row, at, exp(load(row, at)))
            whole += total(load(row, at))
        sums = out[text]
        for at in range(len(own) * np.isfinite(own[0])):
            sums[u64(columns[u64(at)])] += row[u64(at)]
        for at in range(len(sums)):
            sums[u64(at)] = min(sums[u64(at)] * (f32(1) / whole), f32(1))
