"""The featuriser's compiled loops: code points in; words, hashed features or scores out.

They share a file because Numba's cache notices changes only in the file of the function that it compiled.
tests/plain_features.py states the same rules in plain Python.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numba import uint32 as u32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.alphabet import CHAR, DENSE, FOREIGN, SCRIPT, TAG, UPPER

Points = NDArray[np.int32]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

LONGEST_TEXT = 10_000  # code points; the rest of a longer text is not read

# A word's kind, which indexes the array of weights. The last weight is that of a word against an n-gram.
PLAIN, NAME, HASHTAG, PLACE, WHOLE_WORD = range(5)
# The places in the array of options.
MIN_N, MAX_N, WORDS, LETTERS_ONLY, PRESENCE, BITS = range(6)

SPACE, HASH, AMPERSAND, DASH, DOT, SLASH, COLON, SEMICOLON, AT, UNDERSCORE, CLOSE = map(ord, " #&-./:;@_)")
A, Z, H, P, R, S, T, ZERO, NINE, TILDE = map(ord, "azhprst09~")
FOREIGN_LETTER, FOREIGN_SYLLABLE = 1, 2  # control characters, which no text holds after folding
MULTIPLIER = 0x9E3779B1
WORD_SEED = 0x51ED270B
NGRAM_BITS = 18  # beside words, n-grams keep to a part of the table that fits the processor's cache

_inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", _nrt=False)
_outer = njit(cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy")


@_inner
def mix(state: int, char: int) -> int:
    product = u32(u32(state ^ char) * u32(MULTIPLIER))
    return u32(product ^ (product >> u32(15)))


@_inner
def _alphanumeric(char: int) -> bool:
    return (u32(char - A) <= Z - A) | (u32(char - ZERO) <= NINE - ZERO)


@_inner
def _mention_end(line: Points, at: int) -> int:
    """Past @name, @name.bsky.social or @name@server.org; `at` itself if no name follows."""
    end, ahead = at, at + 1
    while True:
        char = line[u64(ahead)] & CHAR
        if _alphanumeric(char) or char == UNDERSCORE:
            end = ahead + 1
        elif ahead != end or not (char == DOT or char == DASH or char == AT):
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
        if not (_alphanumeric(char) or char == DOT or char == DASH):
            break
        at -= 1
    return at


@_inner
def _strip(text: Points, table: Points, line: Points) -> int:
    """Look the text up into `line`, with a space for each mention, link and HTML entity. Returns its length."""
    size = 0
    last = len(table) - 1
    for index in range(len(text)):
        entry = table[u64(min(text[u64(index)], last))]
        line[u64(size)] = entry
        size += entry != 0
    line[u64(size)] = SPACE

    read = kept = 0
    while read < size:
        entry = line[u64(read)]
        end = read
        if entry <= AT and entry != SPACE:
            if entry == AT:
                end = _mention_end(line, read)
            elif entry == AMPERSAND:
                end = _entity_end(line, read)
            elif entry == SLASH and _link_start(line, kept) < kept:
                kept = _link_start(line, kept)
                while SPACE < line[u64(end)] & CHAR <= TILDE:
                    end += 1
        line[u64(kept)] = SPACE if end > read else entry
        read = max(end, read + 1)
        kept += 1
    line[u64(kept)] = line[u64(kept + 1)] = SPACE
    return kept


@_inner
def _split_at_spaces(line: Points, size: int, weights: Floats, chars: Points, words: Points) -> int:
    """Words as in 2011: whatever stands between spaces. None, if the text has no letter."""
    count = read = 0
    length = 1
    letters = 0
    while read <= size:
        entry = line[u64(read)]
        read += 1
        if entry == HASH and weights[HASHTAG] == 0 and line[u64(read)] & TAG:
            while line[u64(read)] & TAG:
                read += 1
        elif entry != SPACE:
            letters |= entry & SCRIPT
            chars[u64(length)] = _visible(entry)
            length += 1
        elif chars[u64(length - 1)] != SPACE:
            chars[u64(length)] = SPACE
            length += 1
            words[u64(count)] = length << 2 | PLAIN
            count += 1
    return count if letters else 0


@_inner
def _visible(entry: int) -> int:
    stand_in = FOREIGN_SYLLABLE if entry & DENSE else FOREIGN_LETTER
    return stand_in if entry & FOREIGN else entry & CHAR


@_inner
def _split_into_letters(line: Points, size: int, weights: Floats, chars: Points, words: Points) -> int:
    """Words as runs of letters of one script, each with its kind. Stretched letters are cut to two."""
    count = read = 0
    length = 1
    hashtag = place = False
    while read < size:
        first = line[u64(read)]
        read += 1
        if not first & SCRIPT:
            hashtag = first == HASH or (hashtag and (first & TAG) != 0)
            place = (first == AT and line[u64(read)] == SPACE) or (place and first != CLOSE)
            continue

        start = length
        chars[u64(length)] = _visible(first)
        length += 1
        previous, before = first, 0
        capital = first & UPPER and not line[u64(read)] & UPPER and line[u64(read)] & SCRIPT
        while True:
            entry = line[u64(read)]
            if (entry ^ first) & SCRIPT or (hashtag and entry & ~previous & UPPER):
                break
            chars[u64(length)] = _visible(entry)
            length += (((entry ^ previous) | (entry ^ before)) & CHAR) != 0
            previous, before = entry, previous
            read += 1

        kind = HASHTAG if hashtag else PLACE if place else NAME if capital and count else PLAIN
        retweet = length - start == 2 and chars[u64(start)] == R and chars[u64(start + 1)] == T
        if retweet or weights[kind] == 0:
            length = start
            continue
        chars[u64(length)] = SPACE
        length += 1
        words[u64(count)] = length << 2 | kind
        count += 1
    return count


@_inner
def _split(
    text: Points, table: Points, options: Ints, weights: Floats, line: Points, chars: Points, words: Points
) -> int:
    """Write " word word " to `chars`, and each word's end << 2 | kind to `words`. Returns how many words."""
    size = _strip(text[:LONGEST_TEXT], table, line)
    chars[0] = SPACE
    if options[LETTERS_ONLY]:
        return _split_into_letters(line, size, weights, chars, words)
    return _split_at_spaces(line, size, weights, chars, words)


@_inner
def _hash(
    chars: Points,
    words: Points,
    options: Ints,
    weights: Floats,
    states: Points,
    indices: Points,
    values: Floats,
) -> int:
    """Write the index and value of each word and n-gram, repeats included. Returns how many."""
    worth = values[len(values) - len(chars) :]  # of each character's word
    size = 0
    start = 1
    worth[0] = weights[words[0] & 3]
    for word in words:
        state = u32(WORD_SEED)
        weight = weights[word & 3]
        for at in range(start, word >> 2):
            state = mix(state, chars[u64(at)])
            worth[u64(at)] = weight
        start = word >> 2
        indices[u64(size)] = state >> (32 - options[BITS])
        values[u64(size)] = weight * weights[WHOLE_WORD]
        size += options[WORDS]

    margin = 1 - options[LETTERS_ONLY]  # the 2011 n-grams do not see the outer spaces
    length = start - 2 * margin
    shift = u32(32 - (min(options[BITS], NGRAM_BITS) if options[WORDS] else options[BITS]))
    for at in range(length):
        states[u64(at)] = WORD_SEED + 1
    for n in range(1, min(options[MAX_N], length) + 1):
        grams = length - n + 1
        for at in range(grams):
            state = mix(states[u64(at)], chars[u64(margin + at + n - 1)])
            states[u64(at)] = state
            indices[u64(size + at)] = state >> shift
        if n >= options[MIN_N]:
            for at in range(grams):
                values[u64(size + at)] = worth[u64(margin + at + n // 2)]
            size += grams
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


@njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, fastmath={"reassoc"})
def _squared_length(values: Floats, size: int) -> float:
    total = 0.0
    for at in range(size):
        total += np.float64(values[u64(at)]) ** 2
    return total


@_inner
def _dot(indices: Points, values: Floats, size: int, model: Floats) -> float:
    even = odd = 0.0  # two sums, so that neither waits for the other
    for pair in range(size // 2):
        even += model[u32(indices[u64(2 * pair)])] * values[u64(2 * pair)]
        odd += model[u32(indices[u64(2 * pair + 1)])] * values[u64(2 * pair + 1)]
    if size & 1:
        even += model[u32(indices[u64(size - 1)])] * values[u64(size - 1)]
    return even + odd


@_outer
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
    room = 2 * longest + 4
    most = room * (options[MAX_N] + 2)
    scratch = np.empty(3 * room + 9 * most + 64, np.int32)
    line, chars, words = scratch[:room], scratch[room : 2 * room], scratch[2 * room : 3 * room]
    indices, slots = scratch[3 * room : 3 * room + most], scratch[3 * room + most :]
    values = np.empty(most, np.float32)

    start = written = 0
    for post in range(len(lengths)):
        count = _split(text[start : start + lengths[post]], table, options, weights, line, chars, words)
        start += lengths[post]
        size = _hash(chars, words[:count], options, weights, line, indices, values) if count else 0
        scale = 1.0 if options[PRESENCE] or not size else 1 / np.sqrt(_squared_length(values, size))
        if options[PRESENCE] or not len(model):
            size = _merge(indices, values, size, options[PRESENCE], slots)
        if len(model):
            out[post] = _dot(indices, values, size, model) * scale if size else -np.inf
            continue
        out[post] = size
        for at in range(size):
            out_indices[u64(written + at)] = indices[u64(at)]
            out_values[u64(written + at)] = values[u64(at)] * scale
        written += size


@_outer
def split_words(
    text: Points, lengths: Ints, table: Points, options: Ints, weights: Floats, out: Points
) -> int:
    """Write each text as a line of words: a digit for the word's kind, its letters, a space. Returns the size."""
    room = 2 * LONGEST_TEXT + 4
    scratch = np.empty(3 * room, np.int32)
    line, chars, words = scratch[:room], scratch[room : 2 * room], scratch[2 * room :]
    start = written = 0
    for length in lengths:
        count = _split(text[start : start + length], table, options, weights, line, chars, words)
        start += length
        at = 1
        for word in words[:count]:
            out[written] = ZERO + (word & 3)
            written += 1
            while at < word >> 2:
                out[written] = chars[at]
                written += 1
                at += 1
        out[written] = 10
        written += 1
    return written
