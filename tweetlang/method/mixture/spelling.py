"""How likely a language is to spell a word that its list lacks: an interpolated character n-gram model."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.text.features import code_points
from tweetlang.text.kernels import compiled

_BITS = 20
_BACK_OFF = 4.0  # pseudo-counts given to the next shorter history
_ANY_LETTER = 1 / 1000
LONGEST = 24  # letters of a word that are read


def spell_out(words: pl.Series) -> NDArray[np.int32]:
    """The code points of the words, each followed by a space."""
    return code_points((words.str.head(LONGEST) + " ").str.join("").item())


def log_spelling(known: NDArray[np.int32], words: NDArray[np.int32], order: int) -> NDArray[np.float32]:
    """The log-probability of each of `words` under a model of the `known` ones. Both are spelled out."""
    counts = np.zeros(1 << _BITS, np.float32)
    out = np.zeros(np.count_nonzero(words == ord(" ")), np.float32)
    _walk(known, order, counts, out, True)
    _walk(words, order, counts, out, False)
    return out


@compiled
def _walk(
    points: NDArray[np.int32], order: int, counts: NDArray[np.float32], out: NDArray[np.float32], learn: bool
) -> None:
    """Count each character after each of its histories, or use the counts to score each word."""
    word = start = 0
    probability = 1.0
    for at in range(len(points)):
        chance = _ANY_LETTER
        history = 0
        for back in range(min(order, at - start + 2)):
            if back:
                history = (history + (points[at - back] if at - back >= start else 32)) * 0x2545F4914F6CDD1D
            seen = (history >> 40) & ((1 << _BITS) - 1)
            followed = (((history ^ points[at]) + 1) * 0x5851F42D4C957F2D >> 40) & ((1 << _BITS) - 1)
            if learn:
                counts[seen] += 1
                counts[followed] += 1
            elif counts[seen] == 0:
                break
            else:
                chance = (min(counts[followed], counts[seen]) + _BACK_OFF * chance) / (
                    counts[seen] + _BACK_OFF
                )
        probability *= chance
        if points[at] == 32:
            if not learn:
                out[word] = np.log(probability)
            word, start, probability = word + 1, at + 1, 1.0
