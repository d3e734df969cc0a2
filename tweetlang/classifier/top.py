"""Each text's likeliest few languages."""

from __future__ import annotations

import gc
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.scorer import highest_of, place_of
from tweetlang.runtime.jit import compiled
from tweetlang.runtime.vectors import BLOCK, exp, load, store, total

Ranking = list[tuple[str, float]]


class Ranker:
    """Varieties on one side count together, under the language of the likeliest of them."""

    def __init__(self, languages: list[str], sides: NDArray[Any]) -> None:
        firsts = np.unique(sides, return_index=True)[1]
        others = np.delete(np.arange(len(sides)), firsts)
        self._joins, self._sides = np.column_stack([others, firsts[sides[others]]]), len(firsts)
        self._numbers = np.arange(-(-len(sides) // BLOCK) * BLOCK, dtype=np.float32)
        self._codes = np.array(languages, object)

    def __call__(self, parts: Iterable[NDArray[Any]], most: int) -> list[Ranking]:
        """From log-odds, a few texts at a time. Looking for garbage among so many lists is slow."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return [ranking for log_odds in parts for ranking in self._rankings(log_odds, most)]
        finally:
            if was_collecting:
                gc.enable()

    def _rankings(self, log_odds: NDArray[Any], most: int) -> list[Ranking]:
        shape, odds = (len(log_odds), min(most, self._sides)), np.empty_like(self._numbers)
        varieties, probabilities = np.empty(shape, np.int64), np.empty(shape)
        _rank(np.asarray(log_odds, np.float32), self._joins, odds, self._numbers, varieties, probabilities)
        pairs = [*zip(self._codes[varieties.ravel()].tolist(), probabilities.ravel().tolist(), strict=True)]
        ends = (varieties[:, 0] >= 0) * shape[1] + (starts := np.arange(0, len(pairs), shape[1]))
        return [pairs[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


@compiled
def _rank(log_odds: Any, joins: Any, odds: Any, numbers: Any, varieties: Any, probabilities: Any) -> None:
    """`joins` has each variety that is not the first of its side, and that first."""
    for text in range(len(log_odds)):
        own, whole = log_odds[text], f32(0)
        for at in range(len(own)):
            odds[u64(at)] = own[u64(at)]
        odds[len(own) :] = -np.inf
        for at in range(0, len(odds), BLOCK):
            store(odds, at, exp(load(odds, at)))
            whole += total(load(odds, at))
        odds[len(own) :] = -1
        for join in joins:
            odds[u64(join[1])] += odds[u64(join[0])]
            odds[u64(join[0])] = -1
        for rank in range(varieties.shape[1]):
            first = best = place_of(odds, highest_of(odds), numbers)
            for join in joins:
                best = join[0] if (join[1] == first) & (own[u64(join[0])] >= own[u64(best)]) else best
            varieties[text, rank] = best if np.isfinite(own[0]) else -1
            probabilities[text, rank], odds[u64(first)] = min(odds[u64(first)] / whole, f32(1)), -1
