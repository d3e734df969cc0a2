"""Answer one question about many texts: which class is the likeliest, and how probable is a given language?

A model's classes are called *varieties*: languages, or ways of writing one. `Predictor` works with any model
that gives log-odds for them. The usual model, `Lexicon`, has a faster subclass that does not compute them
all. Texts are scored in *chunks* of a few thousand, each *packed* into one array of code points.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.decision import WORDLESS, Answers
from tweetlang.runtime.columns import join
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.parallel import in_threads
from tweetlang.text.batch import CHUNK, FEW, STRETCH, Packed, Points, as_column, chunks, slices_of

Probabilities = NDArray[np.float64]
T = TypeVar("T")

NO_PROBABILITY, EXACT = 0.0, 1.0  # Two values of `Predictor.threshold` that have a special meaning.


def map_chunks(work: Callable[[Packed], T], texts: Any, size: int, workers: int | None) -> list[T]:
    """Return the result of `work` for each chunk of `size` texts.

    A batch of more than `STRETCH` texts is spread over `workers` threads, or one for each core if it is None.
    """
    if len(texts := as_column(texts)) <= STRETCH or (threads := workers or usable_cores()) < 2:
        return list(map(work, chunks(texts, size)))
    parts = in_threads(lambda own: map_chunks(work, texts[own], size, 1), slices_of(texts, STRETCH), threads)
    return [result for part in parts for result in part]


@dataclass(eq=False)
class Predictor:
    """Gives each text the total probability of one *side*, which is a set of varieties.

    Attributes
    ----------
    model
        A `Lexicon` or a `Linear` model.
    sides
        For each variety, the number of its side. To ask "is this Serbian?", the varieties of Serbian get 1
        and all others 0. To ask "which language is this?", each language gets a number of its own.
    side
        The side that is asked about, or -1 for that of each text's likeliest variety.
    threshold
        The value that the caller will compare the probabilities with. A subclass may return approximate
        probabilities, as long as that comparison comes out right. There are two special values:
        NO_PROBABILITY says that no probabilities are needed, and EXACT, the slowest, asks for exact ones.
    """

    model: Any
    sides: NDArray[np.int64]
    side: int
    threshold: float = EXACT

    def for_string(self, text: str, /) -> Any:
        """Answer quickly for one string, or return None if that is not possible.

        The answer is the variety and the probability or, with NO_PROBABILITY, only the variety. Only the
        lexicon's subclass has such a fast path, so this method always returns None.
        """

    def for_list(self, address: int, varieties: Points, probabilities: Probabilities, /) -> bool:
        """Try a fast path that fills in the two arrays, and say whether it did.

        `address` is the `id` of a short list of texts, which is how compiled code takes a Python object.
        """
        return False

    def one(self, text: str) -> tuple[int, float]:
        """Return one text's likeliest variety and the side's probability. Do not use with NO_PROBABILITY."""
        return self.for_string(text) or tuple(each.item() for each in self.batch([text], 1))

    def batch(self, texts: Any, workers: int | None) -> tuple[Points, Probabilities]:
        """Return each text's likeliest variety (WORDLESS if it has no words), and the side's probability."""
        size = len(texts := texts if type(texts) is list else as_column(texts))
        if size <= FEW:
            varieties, probabilities = np.empty(size, np.int32), np.empty(size if self.threshold else 0)
            if not size or self.for_list(id(texts), varieties, probabilities):
                return varieties, probabilities
        return join(map_chunks(self.score, texts, CHUNK, workers))[:2]

    def score(self, packed: Packed) -> Answers:
        """Return the answers for one chunk."""
        # `odds` is text x variety. The likeliest variety has 1, so `whole` is at least 1, except for a text
        # without words, where it is 0.
        odds = np.exp(self.model.log_odds(packed))
        whole, best = odds.sum(axis=1), odds.argmax(axis=1)
        inside = self.sides == (self.side if self.side >= 0 else self.sides[best, None])
        probabilities = np.minimum((odds * inside).sum(axis=1) / np.maximum(whole, 1), 1)
        return Answers(np.where(whole > 0, best, WORDLESS).astype(np.int32), probabilities)
