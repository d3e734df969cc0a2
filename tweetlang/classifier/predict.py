"""Answer one question about many texts: each text's likeliest variety, and the probability of a language.

`Predictor` splits a batch into chunks and threads. It works with any model that gives log-odds; the lexicon
has a subclass that answers without computing all of them.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from math import inf, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.decision import UNREAD, WORDLESS
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.vectors import BLOCK
from tweetlang.text import batch
from tweetlang.text.batch import CHUNK, FEW, STRETCH, Packed, Points, chunks, stretches

Probabilities = NDArray[np.float64]
# Takes the `id` of a string and a decisive lead. Returns its variety, or UNREAD, and its probability.
ForString = Callable[[int, float], tuple[int, float]]


class Predictor:
    """Gives the total probability of the varieties on one *side*.

    `sides` has a number for each variety. `side` is the one that is asked about, or -1 for the side of each
    text's likeliest variety.
    """

    def __init__(
        self, log_odds: Callable[[Packed], NDArray[Any]], sides: NDArray[np.int64], side: int
    ) -> None:
        self._log_odds, self._sides, self._side = log_odds, sides, side
        self._decisive = lru_cache(maxsize=16)(partial(_decisive_lead, -(-len(sides) // BLOCK) * BLOCK))

    def one(self, text: str, threshold: float) -> tuple[int, float]:
        """Answer one text, as `batch` does."""
        answer = self._for_string(id(text), self._decisive(threshold))
        if answer[0] != UNREAD:
            return answer
        varieties, probabilities = self.batch([text], 1)
        return varieties.item(), probabilities.item()

    def batch(
        self, texts: Any, workers: int | None, threshold: float | None = 1
    ) -> tuple[Points, Probabilities]:
        """Return each text's likeliest variety (or WORDLESS) and its probability.

        With a threshold of 1 the probabilities are exact. With a lower one they need only lie on the right
        side of it, and with None they are left out. Both are faster.
        """
        texts, decisive = batch.plainest(texts), self._decisive(threshold or 1)
        size = len(texts)
        varieties, probabilities = np.empty(size, np.int32), np.empty(0 if threshold is None else size)
        if size <= FEW and type(texts) is list and self.score_list(texts, varieties, probabilities, decisive):
            return varieties, probabilities
        column = batch.as_column(texts)
        parts = stretches(column)  # The threads share this iterator.

        def work() -> None:
            for part in parts:
                own = batch.part_of(column, part)
                for rows, packed in zip(stretches(own, CHUNK), chunks(own), strict=True):
                    self.score(packed, varieties[part][rows], probabilities[part][rows], decisive)

        if size <= STRETCH or (threads := min(workers or usable_cores(), -(-size // STRETCH))) < 2:
            work()
        else:
            with ThreadPoolExecutor(threads) as pool:
                for thread in [pool.submit(work) for _ in range(threads)]:
                    thread.result()
        return varieties, probabilities

    def score(self, packed: Packed, varieties: Points, probabilities: Probabilities, decisive: float) -> None:
        """Write the answers for one chunk. `probabilities` may be empty."""
        odds = np.exp(self._log_odds(packed))
        whole, best = odds.sum(axis=1), odds.argmax(axis=1)
        varieties[:] = np.where(whole > 0, best, WORDLESS)
        if len(probabilities):
            inside = self._sides == (self._side if self._side >= 0 else self._sides[best, None])
            probabilities[:] = np.minimum((odds * inside).sum(axis=1) / np.maximum(whole, 1), 1)

    def score_list(
        self, texts: list[Any], varieties: Points, probabilities: Probabilities, decisive: float
    ) -> bool:
        """Answer a short list by a fast path, if there is one that applies, and say whether it did."""
        return False

    def for_strings(self, with_probability: bool) -> ForString:
        """Return the fast path for one string. The result is UNREAD where it does not apply."""
        return lambda *_: (UNREAD, 0.0)

    @cached_property
    def _for_string(self) -> ForString:
        return self.for_strings(with_probability=True)


def _decisive_lead(varieties: int, threshold: float) -> float:
    """Return the lead in log-odds beyond which a probability must be on one side of the threshold."""
    return inf if threshold == 1 else abs(log(threshold / (1 - threshold))) + log(2 * varieties)
