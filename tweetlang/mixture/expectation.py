"""The kernels of the mixture's E step. tests/support/plain_mixture.py has the same in plain Python.

A *variety* is one way of writing a language, and one component of the mixture. A *borrowed* word, such as a
name or a quotation, is drawn from all varieties together and not from its post's own.
"""

from typing import NamedTuple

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


class WordProbabilities(NamedTuple):
    """The parts of each word's probability in each variety."""

    prior: Matrix  # (word, variety): from the lists and the spelling model, times the word's scale.
    counts: Matrix  # (word, variety): in the corpus.
    scales: Floats  # (word,): a factor that keeps the word's probabilities from underflowing.
    spans: Floats  # (word,): how many words it amounts to, which is several in a script without spaces.
    trusts: Floats  # (word,): the weight of its evidence. See `text.word_weights`.


class VarietyWeights(NamedTuple):
    """How each variety mixes those parts. The arrays are (variety,) unless noted."""

    prior: Floats  # The weight of `WordProbabilities.prior`.
    per_count: Floats  # The probability that one count in the corpus adds.
    share: Floats  # Its share of the borrowed words.
    borrowing: Matrix  # (span, variety): see `borrowing_by_span`.
    english: int  # The number of the English variety.


class OwnCounts(NamedTuple):
    """What each post has added to the counts, so that it can be scored leave-one-out."""

    varieties: Points  # (post,): the variety in which its words were counted.
    counts: Floats  # (token,): the amount to subtract from the count of the token's word in that variety.


def borrowing_by_span(borrowing: Floats) -> Matrix:
    """Tabulate `borrowing ** span` as (span, variety), for spans in steps of 1 / `LETTERS` words."""
    return (borrowing ** (np.arange(LETTERS * MOST_SPANS + 1)[:, None] / LETTERS)).astype(np.float32)


@inner
def _span_row(span: np.float32) -> int:
    """Return the row of `borrowing_by_span` that is nearest to this span."""
    return int(span * LETTERS + 0.5)


@inner
def _log(value: np.float32) -> np.float32:
    """Approximate the natural logarithm to within 0.0002, in a form that the compiler can vectorise."""
    # Split the value into `2 ** exponent * rest`, with `rest` between sqrt(1/2) and sqrt(2). 0x3F3504F3 is
    # the bit pattern of sqrt(1/2). Then log(rest) = 2 * atanh(ratio), which a cubic approximates.
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23)
    rest = np.int32(bits - np.int32(exponent << np.int32(23))).view(np.float32)
    ratio = (rest - f32(1)) / (rest + f32(1))
    return f32(np.int32(exponent)) * f32(0.69314718) + ratio * (f32(2) + f32(0.6785) * ratio * ratio)


@inner
def _probability(
    words: WordProbabilities, varieties: VarietyWeights, word: int, variety: int, own: np.float32
) -> np.float32:
    """Return the word's scaled probability in the variety, leaving `own` out of its count."""
    count = words.counts[u64(word), variety] - own
    count = count if count > f32(1e-3) else f32(0)  # Less than that is a rounding error of the subtraction.
    counted = varieties.per_count[variety] * words.scales[u64(word)] * count
    return varieties.prior[variety] * words.prior[u64(word), variety] + counted


@compiled_for_vectors
def add_evidence(
    tokens: Tokens,
    words: WordProbabilities,
    varieties: VarietyWeights,
    own: OwnCounts,
    row: Floats,
    marginals: Floats,
    out: Matrix,
) -> None:
    """Add each post's log-likelihood ratio for each variety to `out`, which is (post, variety).

    It is the weighted sum, over the post's words, of `log((1 - b) * P(word | variety) / P(word) + b)`, where
    `b` is the probability of borrowing. Each token's `P(word)` is written to `marginals`. `row` is (variety,)
    scratch space.
    """
    for post in range(len(out)):
        # `home` is the variety in whose counts this post's own words were counted.
        total, home = out[post], own.varieties[post]
        for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
            word, weight = tokens.words[token], tokens.weights[token]
            # Prefetch the rows of a word three tokens ahead. A cache line holds 16 values.
            ahead = tokens.words[min(token + 3, len(tokens.words) - 1)]
            for variety in range(0, len(row), 16):
                prefetch(words.prior[ahead], variety)
                prefetch(words.counts[ahead], variety)
            for variety in range(len(row)):
                row[variety] = _probability(words, varieties, word, variety, f32(0))
            row[home] = _probability(words, varieties, word, home, own.counts[token])
            marginal = f32(0)
            for variety in range(len(row)):
                marginal += varieties.share[variety] * row[variety]
            marginals[token] = marginal
            # `english` is the probability that the word is English. The likelier that is, the less it weighs.
            english = varieties.share[varieties.english] * row[varieties.english] / marginal
            weight *= words.trusts[word] * discount_english(english)
            borrowed = varieties.borrowing[_span_row(words.spans[word])]
            for variety in range(len(row)):
                ratio = (f32(1) - borrowed[variety]) * row[variety] / marginal + borrowed[variety]
                total[variety] += weight * _log(ratio)


@compiled_for_vectors
def find_native(
    tokens: Tokens,
    words: WordProbabilities,
    varieties: VarietyWeights,
    own: OwnCounts,
    marginals: Floats,
    found: Points,
    out: Floats,
) -> None:
    """Write the probability that each token is not borrowed, given the variety `found` for its post."""
    for post in range(len(found)):
        variety = found[post]
        for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
            word = tokens.words[token]
            count = own.counts[token] if variety == own.varieties[post] else f32(0)
            borrowed = varieties.borrowing[_span_row(words.spans[word]), variety]
            native = (1 - borrowed) * _probability(words, varieties, word, variety, count) / marginals[token]
            out[token] = native / (native + borrowed)
