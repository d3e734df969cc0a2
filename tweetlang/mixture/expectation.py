"""The kernels of the mixture's E step. tests/support/plain_mixture.py states them in plain Python."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled_for_vectors, inner
from tweetlang.runtime.vectors import prefetch
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Tokens
from tweetlang.text.word_weights import LETTERS, MOST_SPANS, discount_english

Matrix = NDArray[np.float32]


class WordChances(NamedTuple):
    """Each word's chance in each variety, in a unit of the word's own, as the chances underflow."""

    prior: Matrix  # word x variety: from the lists and from spelling
    counts: Matrix  # word x variety: in the corpus
    per_chance: Floats  # of each word: its units in a chance of 1
    spans: Floats
    trusts: Floats


class VarietyWeights(NamedTuple):
    prior: Floats  # of `WordChances.prior`
    per_count: Floats  # the chance that one count adds
    share: Floats  # of all borrowed words
    borrowing: Matrix  # see `by_span`
    english: int  # its variety


class Taught(NamedTuple):
    """What each post has added to the counts, so that it can be judged without."""

    varieties: Points  # of each post
    counts: Floats  # of each token


def by_span(borrowing: Floats) -> Matrix:
    """Span x variety: the chance that so many sixths of a word in a row are borrowed."""
    return (borrowing ** (np.arange(LETTERS * MOST_SPANS + 1)[:, None] / LETTERS)).astype(np.float32)


@inner
def _sixths(span: Any) -> int:
    return int(span * LETTERS + 0.5)


@inner
def _log(value: Any) -> Any:
    """Within 0.0002, and in a form that becomes vector code."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23)
    rest = np.int32(bits - np.int32(exponent << np.int32(23))).view(np.float32)
    ratio = (rest - f32(1)) / (rest + f32(1))
    return f32(np.int32(exponent)) * f32(0.69314718) + ratio * (f32(2) + f32(0.6785) * ratio * ratio)


@inner
def _chance(words: WordChances, varieties: VarietyWeights, word: int, variety: int, own: Any) -> Any:
    others = words.counts[u64(word), variety] - own
    counted = (
        varieties.per_count[variety]
        * words.per_chance[u64(word)]
        * (others if others > f32(1e-3) else f32(0))
    )
    return varieties.prior[variety] * words.prior[u64(word), variety] + counted


@compiled_for_vectors
def weigh(
    tokens: Tokens,
    words: WordChances,
    varieties: VarietyWeights,
    taught: Taught,
    row: Floats,
    anywhere: Floats,
    out: Matrix,
) -> None:
    """Add each post's evidence for each variety to `out`: the weighted sum, over its words, of the log of
    `(1 - borrowing) * chance in the variety / chance anywhere + borrowing`."""
    for post in range(len(out)):
        total, home = out[post], taught.varieties[post]
        for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
            word, weight = tokens.words[token], tokens.weights[token]
            ahead = tokens.words[min(token + 3, len(tokens.words) - 1)]
            for variety in range(0, len(row), 16):
                prefetch(words.prior[ahead], variety)
                prefetch(words.counts[ahead], variety)
            for variety in range(len(row)):
                row[variety] = _chance(words, varieties, word, variety, f32(0))
            row[home] = _chance(words, varieties, word, home, taught.counts[token])
            overall = f32(0)
            for variety in range(len(row)):
                overall += varieties.share[variety] * row[variety]
            anywhere[token] = overall
            weight *= words.trusts[word] * discount_english(
                varieties.share[varieties.english] * row[varieties.english] / overall
            )
            borrowed = varieties.borrowing[_sixths(words.spans[word])]
            for variety in range(len(row)):
                total[variety] += weight * _log(
                    (f32(1) - borrowed[variety]) * row[variety] / overall + borrowed[variety]
                )


@compiled_for_vectors
def find_native(
    tokens: Tokens,
    words: WordChances,
    varieties: VarietyWeights,
    taught: Taught,
    anywhere: Floats,
    found: Points,
    out: Floats,
) -> None:
    """The chance that each token is not borrowed, in the variety that was `found` for its post."""
    for post in range(len(found)):
        variety = found[post]
        for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
            word = tokens.words[token]
            own = taught.counts[token] if variety == taught.varieties[post] else f32(0)
            borrowed = varieties.borrowing[_sixths(words.spans[word]), variety]
            at_home = (1 - borrowed) * _chance(words, varieties, word, variety, own) / anywhere[token]
            out[token] = at_home / (at_home + borrowed)
