"""The featuriser's compiled loops: code points in; words, hashed features or scores out.

They share a file because Numba's cache notices changes only in the file of the function that it compiled.
tests/plain_features.py states the same rules in plain Python.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, void
from numba import uint32 as u32
from numba import uint64 as u64
from numba.extending import intrinsic
from numpy.typing import NDArray

from tweetlang.text.alphabet import CHAR, FOREIGN, SCRIPT, TAG, UPPER

Points = NDArray[np.int32]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
# A text's words: " word word ", each character's weight, each word's end << 2 | kind, and its hash.
Words = tuple[Points, Floats, Points, Points]

LONGEST_TEXT = 10_000  # code points; the rest of a longer text is not read

# A word's kind, which indexes the array of weights. The last weight is that of a word against an n-gram.
PLAIN, NAME, HASHTAG, PLACE, WHOLE_WORD = range(5)
# The places in the array of options.
MIN_N, MAX_N, WORDS, LETTERS_ONLY, PRESENCE, BITS = range(6)

SPACE, HASH, AMPERSAND, DASH, DOT, SLASH, COLON, SEMICOLON, AT, UNDERSCORE, CLOSE = map(ord, " #&-./:;@_)")
A, Z, H, P, R, S, T, ZERO, NINE, TILDE = map(ord, "azhprst09~")
MULTIPLIER = 0x9E3779B1
WORD_SEED, NGRAM_SEED = 0x51ED270B, 0x2C1B3C6D
RETWEET = ((R * MULTIPLIER) ^ T) * MULTIPLIER % 2**32  # the hash of "rt"
NGRAM_BITS = 17  # beside words, n-grams keep to a part of the table that fits the processor's cache

# Leaving out the wrappers that nobody calls shortens compilation.
_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy"}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
_inner = njit(**_LEAN, **_INNER)
compiled = njit(cache=True, nogil=True, **_LEAN)


@_inner
def extend(state: Any, char: Any) -> Any:
    """The hash of a string, from that of all but its last character. Its high bits are the good ones."""
    return u32(u32(state ^ char) * u32(MULTIPLIER))


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch `array[index]` from memory, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(prefetch, [address, *map(ir.IntType(32), (0, 3, 1))])  # to read, to keep, data

    return void(array, index), generate


@_inner
def _alphanumeric(char: int) -> Any:
    return (u32(char - A) <= Z - A) | (u32(char - ZERO) <= NINE - ZERO)


@_inner
def _mention_end(line: Points, at: int) -> int:
    """Past @name, @name.bsky.social or @name@server.org; `at` itself if no name follows."""
    end, ahead = at, at + 1
    while True:
        char = line[u64(ahead)] & CHAR
        if _alphanumeric(char) or char == UNDERSCORE:
            end = ahead + 1
        elif ahead != end or not ((char == DOT) | (char == DASH) | (char == AT)):
            return end
        ahead += 1


@_inner
def _entity_end(line: Points, at: int) -> int:
    """Past &amp; or &#39; and the like; `at` itself if this is only an ampersand."""
    start = ahead = at + 1 + (line[u64(at + 1)] == HASH)
    while _alphanumeric(line[u64(ahead)] & CHAR):
        ahead += 1
    return ahead + 1 if line[u64(ahead)] == SEMICOLON and 2 <= ahead - start <= 6 else at


@_inner
def _link_start(line: Points, slash: int) -> int:
    """Where the http:, https: or host name before a slash starts; `slash` itself if there is none."""
    if slash >= 5 and line[u64(slash - 1)] == COLON:
        at = slash - 5 - ((line[u64(slash - 2)] & CHAR) == S)
        scheme = at >= 0 and line[u64(at)] & CHAR == H and line[u64(at + 3)] & CHAR == P
        return at if scheme and line[u64(at + 1)] & CHAR == T and line[u64(at + 2)] & CHAR == T else slash
    at = slash
    while at > 0 and A <= line[u64(at - 1)] & CHAR <= Z:
        at -= 1
    if slash - at < 2 or at == 0 or line[u64(at - 1)] != DOT:
        return slash
    while at > 0:
        char = line[u64(at - 1)] & CHAR
        if not (_alphanumeric(char) | (char == DOT) | (char == DASH)):
            break
        at -= 1
    return at


@_inner
def _strip(text: Points, table: Points, line: Points, signs: Points) -> int:
    """Look the text up into `line`, and blank its mentions, links and HTML entities. Returns its length."""
    size = count = 0
    last = len(table) - 1
    for index in range(len(text)):
        entry = table[u64(min(text[u64(index)], last))]
        line[u64(size)], signs[u64(count)] = entry, size
        count += (entry == AT) | (entry == SLASH) | (entry == AMPERSAND)
        size += entry != 0
    line[u64(size)] = line[u64(size + 1)] = SPACE

    for sign in range(count):
        start = end = int(signs[u64(sign)])
        entry = line[u64(start)]
        if entry == AT:
            end = _mention_end(line, start)
        elif entry == AMPERSAND:
            end = _entity_end(line, start)
        elif entry == SLASH:
            start = _link_start(line, end)
            while start < signs[u64(sign)] and SPACE < line[u64(end)] & CHAR <= TILDE:
                end += 1
        for at in range(start, end):
            line[u64(at)] = SPACE
    return size


@_inner
def _split_at_spaces(line: Points, size: int, weights: Floats, out: Words) -> int:
    """Words as in 2011: whatever stands between spaces. None, if the text has no letter."""
    chars, worth, ends, hashes = out
    count = read = letters = 0
    length, state = 1, u32(0)
    while read <= size:
        entry = line[u64(read)]
        read += 1
        if entry == HASH and weights[HASHTAG] == 0 and line[u64(read)] & TAG:
            while line[u64(read)] & TAG:
                read += 1
        elif entry != SPACE:
            letters |= entry & SCRIPT
            chars[u64(length)], worth[u64(length)] = entry & CHAR, 1
            state = extend(state, entry & CHAR)
            length += 1
        elif chars[u64(length - 1)] != SPACE:
            chars[u64(length)], worth[u64(length)] = SPACE, 1
            length += 1
            ends[u64(count)], hashes[u64(count)], state = length << 2 | PLAIN, state, u32(0)
            count += 1
    return count if letters else 0


@_inner
def _split_into_letters(line: Points, size: int, weights: Floats, out: Words) -> int:
    """Words as runs of letters of one script, each with its kind. Stretched letters are cut to two."""
    chars, worth, ends, hashes = out
    count = read = 0
    length = 1
    hashtag = place = False
    while read < size:
        entry, following = line[u64(read)], line[u64(read + 1)]
        if entry == SPACE:
            hashtag = False
            read += 1
            continue
        if not entry & SCRIPT:
            hashtag = (entry == HASH) | (hashtag & ((entry & TAG) != 0))
            place = ((entry == AT) & (following == SPACE)) | (place & (entry != CLOSE))
            read += 1
            continue

        capital = ((entry & ~following & UPPER) != 0) & ((following & SCRIPT) != 0) & (count > 0)
        kind = HASHTAG if hashtag else PLACE if place else NAME * capital
        weight, camel = weights[u64(kind)], UPPER * hashtag
        start, state, previous, before = length, u32(0), 0, 0
        while True:
            fresh = (((entry ^ previous) | (entry ^ before)) & CHAR | entry & FOREIGN) != 0
            chars[u64(length)], worth[u64(length)] = entry & CHAR, weight
            state = extend(state, entry & CHAR) if fresh else state
            length += fresh
            read += 1
            entry, previous, before = line[u64(read)], entry, previous
            if (entry ^ previous) & SCRIPT | entry & ~previous & camel:
                break

        if (state == RETWEET) | (weight == 0):
            length = start
            continue
        chars[u64(length)], worth[u64(length)] = SPACE, weight
        length += 1
        ends[u64(count)], hashes[u64(count)] = length << 2 | kind, state
        count += 1
        if entry == SPACE:
            hashtag = False
            read += 1
    return count


@_inner
def _split(text: Points, table: Points, options: Ints, weights: Floats, line: Points, out: Words) -> int:
    """Find a text's words, and return how many there are."""
    chars, worth, ends, _ = out
    size = _strip(text[:LONGEST_TEXT], table, line, ends)
    chars[0] = SPACE
    if options[LETTERS_ONLY]:
        count = _split_into_letters(line, size, weights, out)
    else:
        count = _split_at_spaces(line, size, weights, out)
    worth[0] = worth[1]
    return count


@_inner
def _hash_words(
    words: Words, count: int, bits: int, weights: Floats, indices: Points, values: Floats
) -> None:
    _, _, ends, hashes = words
    for word in range(count):
        state = u32(hashes[u64(word)])
        indices[u64(word)] = extend(state ^ (state >> u32(15)), WORD_SEED) >> (32 - bits)
        values[u64(word)] = weights[ends[u64(word)] & 3] * weights[WHOLE_WORD]


@_inner
def _hash_ngrams(
    words: Words, count: int, options: Ints, states: Points, indices: Points, values: Floats
) -> int:
    """Write each n-gram's index and value, repeats included, after the words'. Returns how many in all."""
    chars, worth, ends, _ = words
    size = count * options[WORDS]
    margin = 1 - options[LETTERS_ONLY]  # the 2011 n-grams do not see the outer spaces
    length = (ends[count - 1] >> 2) - 2 * margin
    shift = u32(32 - (min(options[BITS], NGRAM_BITS) if options[WORDS] else options[BITS]))
    # Each loop runs on to a multiple of 8, which the arrays have room for: it is all vector code then.
    for at in range((length + 7) & -8):
        states[u64(at)] = extend(NGRAM_SEED, chars[u64(margin + at)])
        indices[u64(size + at)] = u32(states[u64(at)]) >> shift
        values[u64(size + at)] = worth[u64(margin + at)]
    size += length if options[MIN_N] == 1 <= options[MAX_N] else 0
    for n in range(2, min(options[MAX_N], length) + 1):
        grams = length - n + 1
        for at in range((grams + 7) & -8):
            state = extend(states[u64(at)], chars[u64(margin + at + n - 1)])
            states[u64(at)] = state
            indices[u64(size + at)] = state >> shift
            values[u64(size + at)] = worth[u64(margin + at + n // 2)]
        size += grams if n >= options[MIN_N] else 0
    return size


@_inner
def _merge(indices: Points, values: Floats, size: int, presence: int, slots: Points) -> int:
    """Keep the first of each index, worth 1 or the sum of its values. Returns how many are left."""
    mask = 63
    while mask < 4 * size:
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        slots[u64(slot)] = 0
    kept = 0
    for at in range(size):
        index, value = indices[u64(at)], values[u64(at)]
        slot = index & mask
        while slots[u64(slot)] and indices[u64(slots[u64(slot)] - 1)] != index:
            slot = (slot + 1) & mask
        if not slots[u64(slot)]:
            indices[u64(kept)], values[u64(kept)] = index, 1 if presence else value
            kept += 1
            slots[u64(slot)] = kept
        elif not presence:
            values[u64(slots[u64(slot)] - 1)] += value
    return kept


@_inner
def _sums(indices: Points, values: Floats, size: int, model: Floats) -> tuple[np.float32, np.float32]:
    """The features' dot product with the model, and with themselves.

    Four running sums do not wait for each other, and their fixed order gives every machine the same result.
    They run backwards, because the words come first and their weights are still on the way from memory.
    """
    values[size] = values[size + 1] = values[size + 2] = 0
    indices[size] = indices[size + 1] = indices[size + 2] = 0
    a = b = c = d = square = np.float32(0)
    for at in range((size - 1) & -4, -1, -4):
        p, q, r, s = values[u64(at)], values[u64(at + 1)], values[u64(at + 2)], values[u64(at + 3)]
        square += (p * p + q * q) + (r * r + s * s)
        if len(model):
            a += p * model[u32(indices[u64(at)])]
            b += q * model[u32(indices[u64(at + 1)])]
            c += r * model[u32(indices[u64(at + 2)])]
            d += s * model[u32(indices[u64(at + 3)])]
    return (a + b) + (c + d), square


@compiled
def featurise(
    text: Points,
    lengths: Ints,
    table: Points,
    options: Ints,
    weights: Floats,
    model: Floats,
    out: NDArray[np.float64],
    out_indices: Points,
    out_values: Floats,
) -> None:
    """Featurise texts laid end to end.

    With a model, `out` gets each text's dot product with it, or -inf for a text without words.
    With an empty one, `out` gets each text's number of features, and the features go to the other outputs.
    """
    longest = 0
    for length in lengths:
        longest = max(longest, min(length, LONGEST_TEXT))
    room = 2 * longest + 32
    most = room * (options[MAX_N] + 2)
    points, floats = np.empty(4 * room + 9 * most, np.int32), np.empty(room + most, np.float32)
    line, values = points[:room], floats[room:]
    words = points[room : 2 * room], floats[:room], points[2 * room : 3 * room], points[3 * room : 4 * room]
    indices, slots = points[4 * room : 4 * room + most], points[4 * room + most :]

    start = written = 0
    for post in range(len(lengths)):
        count = _split(text[start : start + lengths[post]], table, options, weights, line, words)
        start += lengths[post]
        _hash_words(words, count, options[BITS], weights, indices, values)
        for word in range(count if len(model) else 0):
            _prefetch(model, indices[u64(word)])  # type: ignore[call-arg]
        size = _hash_ngrams(words, count, options, line, indices, values) if count else 0
        if options[PRESENCE]:
            size = _merge(indices, values, size, options[PRESENCE], slots)
        dot, square = _sums(indices, values, size, model)
        scale = 1.0 if options[PRESENCE] else 1 / np.sqrt(np.float64(square))
        if len(model):
            out[post] = dot * scale if size else -np.inf
            continue
        if not options[PRESENCE]:
            size = _merge(indices, values, size, options[PRESENCE], slots)
        out[post] = size
        for at in range(size):
            out_indices[u64(written + at)] = indices[u64(at)]
            out_values[u64(written + at)] = values[u64(at)] * scale
        written += size


@compiled
def split_words(
    text: Points, lengths: Ints, table: Points, options: Ints, weights: Floats, out: Points
) -> int:
    """Write each text as a line of words: a digit for the kind, letters, a space. Returns the size."""
    room = 2 * LONGEST_TEXT + 32
    line, chars, ends = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    words = chars, np.empty(room, np.float32), ends, np.empty(room, np.int32)
    start = written = 0
    for length in lengths:
        count = _split(text[start : start + length], table, options, weights, line, words)
        start += length
        at = 1
        for word in ends[:count]:
            out[written] = ZERO + (word & 3)
            written += 1
            while at < word >> 2:
                out[written] = chars[at]
                written += 1
                at += 1
        out[written] = 10
        written += 1
    return written
