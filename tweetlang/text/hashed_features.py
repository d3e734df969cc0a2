"""Numba kernels that turn a text into hashed word and character n-gram features, and score them linearly.

They serve the linear model that Vowpal Wabbit learns from scratch (`classifier.linear`). A feature is an
index below `2**bits`, which is a hash of the word or n-gram, and a value. Without `letters_only`, digits and
punctuation count too. That reproduces the *2011 method*: Mat Kelcey's classifier of English tweets, which is
this project's baseline (see docs/kelcey-2011.md).

tests/support/plain_features.py states the same rules in plain Python.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, f32, inner, u32, u64
from tweetlang.text.alphabet import CHAR, SCRIPT, TAG
from tweetlang.text.batch import LONGEST_TEXT, Packed, Points
from tweetlang.text.markup import HASH, SPACE, char_at, strip_markup
from tweetlang.text.tokenize import HASHTAG, MARGIN, Floats, Words, split

Matrix = NDArray[np.float64]

MULTIPLIER, WORD_SEED, NGRAM_SEED = 0x9E3779B1, 0x51ED270B, 0x2C1B3C6D  # The constants of the hash.
NGRAM_BITS = 17  # If words are features too, n-grams use only a part of the table that fits the cache.


class Rules(NamedTuple):
    """`FeatureSettings` in the form that the kernels take."""

    table: Points  # What each character is: see `alphabet`.
    by_kind: Floats  # The weight of each kind of word: plain, name, hashtag and place.
    word_weight: np.float32  # The value of a word's feature, where an n-gram has 1.
    min_n: int
    max_n: int
    letters_only: bool
    presence: bool  # Whether each feature has the value 1. Otherwise values are divided by their L2 norm.
    bits: int
    longest: int = LONGEST_TEXT  # The number of code points of a text that are read.


class Scratch(NamedTuple):
    """Work arrays that are large enough for the longest text of a chunk."""

    words: Words
    chars: Points  # The text as " word word ".
    char_weights: Floats  # The weight of each of those characters.
    states: Points  # The running hash of the n-gram that starts at each character.
    indices: Points  # Each feature's index,
    values: Floats  # and its value.
    slots: Points  # A hash table, for finding features with the same index. It is at most a quarter full.

    @classmethod
    def allocate(cls, longest: int, max_n: int) -> Self:
        """Allocate the arrays for texts of up to `longest` code points."""
        room = 2 * longest + 2 * MARGIN  # At worst, every character is a word and is followed by a space.
        most = room * (max_n + 2)  # At each character, a word and `max_n` n-grams may start.
        chars, states, indices, slots = (np.empty(size, np.int32) for size in (room, room, most, 8 * most))
        char_weights, values = np.empty(room, np.float32), np.empty(most, np.float32)
        return cls(Words.empty(room), chars, char_weights, states, indices, values, slots)


@inner
def _extend(state: Any, char: Any) -> Any:
    """Extend a string's hash by one character. The high bits of the hash are the well-mixed ones."""
    return u32(u32(state ^ char) * u32(MULTIPLIER))


@inner
def _write_all(text: Points, rules: Rules, scratch: Scratch) -> int:
    """Write the text to `scratch.chars` as the 2011 method sees it: a word is whatever stands between spaces.

    Returns the length that was written, or 1 if the text has no letter.
    """
    # Each entry of `line` packs a character (the bits CHAR) with its script (SCRIPT) and flags. The flag TAG
    # marks a character that may continue a hashtag.
    line, chars = scratch.words.line, scratch.chars
    # `strip_markup` borrows `states` as scratch space. It ends the line with a space, which is copied too.
    size, _ = strip_markup(text, rules.table, line, scratch.states)
    read = letters = 0
    length = 1
    while read <= size:
        entry = line[u64(read)]
        read += 1
        # Skip a hashtag if hashtags have no weight. Copy anything else, collapsing runs of spaces.
        if entry & CHAR == HASH and rules.by_kind[HASHTAG] == 0 and line[u64(read)] & TAG:
            while line[u64(read)] & TAG:
                read += 1
        elif entry != SPACE or chars[u64(length - 1)] != SPACE:
            letters |= entry & SCRIPT
            chars[u64(length)], scratch.char_weights[u64(length)] = entry & CHAR, 1
            length += 1
    return length if letters else 1


@inner
def _write_letters(text: Points, rules: Rules, scratch: Scratch) -> int:
    """Write the tokeniser's words to `scratch.chars`, between spaces, and return the length."""
    words, length = scratch.words, 1
    for word in range(split(text, rules.table, rules.by_kind, words)):
        for at in range(words.starts[word], words.ends[word] + 1):
            scratch.chars[u64(length)] = char_at(words.line, at)
            scratch.char_weights[u64(length)] = words.weights[word]
            length += 1
        scratch.chars[u64(length - 1)] = SPACE
    return length


@inner
def _hash_words(length: int, rules: Rules, scratch: Scratch) -> int:
    """Write the index and value of each word in `scratch.chars[:length]`, and return their number."""
    # To avoid a branch, a feature is written at every character. It is kept only at the space that ends a
    # word, where `size` advances. `state` is the hash of the word so far.
    size, state = 0, u32(0)
    for at in range(1, length):
        char = scratch.chars[u64(at)]
        scratch.indices[u64(size)] = _extend(state ^ (state >> u32(15)), WORD_SEED) >> (32 - rules.bits)
        scratch.values[u64(size)] = scratch.char_weights[u64(at)] * rules.word_weight
        size += char == SPACE
        state = u32(0) if char == SPACE else _extend(state, char)
    return size


@inner
def _hash_ngrams(length: int, size: int, rules: Rules, scratch: Scratch) -> int:
    """Append each n-gram's index and value to the `size` features so far, and return the new number."""
    _, chars, char_weights, states, indices, values, _ = scratch
    skipped = 0 if rules.letters_only else 1  # The n-grams of the 2011 method do not see the outer spaces.
    length -= 2 * skipped
    shift = u32(32 - (min(rules.bits, NGRAM_BITS) if rules.word_weight else rules.bits))
    # Each round extends the hash that starts at every position by one character, which gives the n-grams of
    # the next length. Those shorter than `min_n` are overwritten, as `size` does not advance. An n-gram's
    # value is the weight of its middle character. The inner loop overruns to a multiple of 8, which the
    # arrays have room for, so that it is fully vectorised.
    states[: length + 8] = NGRAM_SEED
    for n in range(1, min(rules.max_n, length) + 1):
        grams = length - n + 1
        for at in range((grams + 7) & -8):
            state = _extend(states[u64(at)], chars[u64(skipped + at + n - 1)])
            states[u64(at)] = state
            indices[u64(size + at)] = state >> shift
            values[u64(size + at)] = char_weights[u64(skipped + at + n // 2)]
        size += grams if n >= rules.min_n else 0
    return size


@inner
def _merge(size: int, presence: bool, scratch: Scratch) -> int:
    """Merge those of the first `size` features that have the same index, and return how many are left.

    A merged feature has the sum of the values, or 1 with `presence`.
    """
    # `slots` is an open-addressing hash table with linear probing, whose size is a power of two. A slot holds
    # 1 plus the position of a kept feature, or 0 if it is empty.
    indices, values, slots, mask, kept = scratch.indices, scratch.values, scratch.slots, 63, 0
    while mask < 4 * size:
        mask = 2 * mask + 1
    slots[: mask + 1] = 0
    for at in range(size):
        index, value = indices[u64(at)], values[u64(at)]
        slot = index & mask
        while slots[u64(slot)] and indices[u64(slots[u64(slot)] - 1)] != index:
            slot = (slot + 1) & mask
        if not slots[u64(slot)]:
            indices[u64(kept)], values[u64(kept)] = index, 1 if presence else value
            slots[u64(slot)] = kept = kept + 1
        elif not presence:
            values[u64(slots[u64(slot)] - 1)] += value
    return kept


@inner
def _find_features(text: Points, rules: Rules, scratch: Scratch) -> int:
    """Write a text's features to `scratch`, and return their number."""
    length = _write_letters(text, rules, scratch) if rules.letters_only else _write_all(text, rules, scratch)
    # The leading space takes the weight of the first word.
    scratch.char_weights[0] = scratch.char_weights[1]
    size = _hash_words(length, rules, scratch) if rules.word_weight else 0
    size = _hash_ngrams(length, size, rules, scratch) if length > 1 else 0
    return _merge(size, True, scratch) if rules.presence else size


@inner
def _sums(size: int, scratch: Scratch, model: Floats, column: int, columns: int) -> tuple[Any, Any]:
    """Return the dot product of `size` features with one class's weights, and the features' squared norm.

    Four running sums keep the processor busy. Their order fixes the rounding, which stored models rely on.
    """
    indices, values, mask = scratch.indices, scratch.values, len(model) - 1
    # Pad with zeros, since the loop takes four features at a time, from the last ones to the first.
    values[size] = values[size + 1] = values[size + 2] = 0
    # `& -4` rounds down to a multiple of 4. `& mask` wraps an index around, as `len(model)` is a power of 2.
    a = b = c = d = square = f32(0)
    for at in range((size - 1) & -4, -1, -4):
        p, q, r, s = values[u64(at)], values[u64(at + 1)], values[u64(at + 2)], values[u64(at + 3)]
        square += (p * p + q * q) + (r * r + s * s)
        if len(model):
            a += p * model[u64((indices[u64(at)] * columns + column) & mask)]
            b += q * model[u64((indices[u64(at + 1)] * columns + column) & mask)]
            c += r * model[u64((indices[u64(at + 2)] * columns + column) & mask)]
            d += s * model[u64((indices[u64(at + 3)] * columns + column) & mask)]
    return (a + b) + (c + d), square


@compiled
def featurise(packed: Packed, rules: Rules, scratch: Scratch, model: Floats, out: Matrix, rows: Any) -> None:
    """Compute the features of packed texts, and either score them or write them out.

    `model` is the flat array of weights, in which a feature's weights for the classes are adjacent, and wrap
    around at the array's end. `out` (text x class) gets the dot products, or -inf for a text without words.

    With an empty `model`, `out` gets each text's number of features, and the features themselves go to
    `rows`, which is an array for their indices and one for their values.
    """
    (indices, values), start, written, classes = rows, 0, 0, out.shape[1]
    scratch.chars[0] = SPACE
    for post, length in enumerate(packed.lengths):
        size = _find_features(packed.points[start : start + min(length, rules.longest)], rules, scratch)
        start, scale = start + length, 1.0
        for column in range(classes):
            dot, square = _sums(size, scratch, model, column, classes)
            scale = 1.0 if rules.presence else 1 / np.sqrt(np.float64(square))
            out[post, column] = dot * scale if size else -np.inf
        # Without a model, the loop above has only computed `scale`. With `presence` the features have been
        # merged already. Otherwise they are merged only now, so that `scale` is the same as in scoring.
        if not len(model):
            size = size if rules.presence else _merge(size, False, scratch)
            out[post, 0] = size
            for at in range(size):
                indices[written], values[written] = scratch.indices[u64(at)], scratch.values[u64(at)] * scale
                written += 1
