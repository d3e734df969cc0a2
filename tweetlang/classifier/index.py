"""The hash index with which a model finds the row of a word, or of a character n-gram, in its tables.

A word or n-gram is identified by its *key*, a 64-bit hash of its letters. This module also computes the keys
of n-grams. Each bucket of the index fills one cache line, so a lookup costs one memory access. A bucket holds
32-bit fingerprints and not whole keys, and the rare key that finds its bucket full is dropped and treated as
unknown.

The argument `word` has an integer for each letter, whose bits hold the character (`CHAR`), its script
(`SCRIPT`) and some flags: see `text.alphabet`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, inner, u32, u64
from tweetlang.runtime.vectors import BUCKET, aligned, find, prefetch
from tweetlang.text.alphabet import CHAR, DENSE, SCRIPT
from tweetlang.text.batch import Points
from tweetlang.text.markup import SPACE
from tweetlang.text.tokenize import BASE, Keys, mixed

Buckets = NDArray[np.uint32]

ORDER = 4  # The default for `Lexicon.order`, the letters in the longest n-gram.
MAX_ORDER = 8
_GRAM_SEED, _SCRIPT_SEED = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D
_KEYS_PER_BUCKET = 4  # The average load of a bucket, which has room for BUCKET keys.


def build_index(keys: Keys, order: NDArray[np.int64] | None = None) -> Buckets:
    """Return an index that maps key n to n. Key 0 is unused, because row 0 means "not found".

    Keys are inserted in the given `order`, so a full bucket drops the later ones.
    """
    buckets = aligned(((len(keys) - 1) // _KEYS_PER_BUCKET + 1) * 2 * BUCKET, np.uint32)
    _fill(keys, np.arange(1, len(keys)) if order is None else order, buckets)
    return buckets


@inner
def bucket_of(buckets: Buckets, key: Any) -> Any:
    """Return the position at which a key's bucket starts."""
    # A bucket is BUCKET fingerprints followed by their BUCKET rows. The hash's high 32 bits choose one of the
    # `count` buckets by multiply-shift, which avoids a modulo. Its low 32 bits are the fingerprint.
    count = u64(len(buckets)) // u64(2 * BUCKET)
    return ((mixed(key) >> u64(32)) * count >> u64(32)) * u64(2 * BUCKET)


@inner
def row_of(buckets: Buckets, key: Any) -> Any:
    """Return a key's row, or 0."""
    return find(buckets, bucket_of(buckets, key), u32(mixed(key)))


@compiled
def _fill(keys: Keys, order: NDArray[np.int64], buckets: Buckets) -> None:
    """Put each row in the first free place of its key's bucket."""
    for row in order:
        start = np.int64(bucket_of(buckets, keys[row]))
        for at in range(start, start + BUCKET):
            if not buckets[at + BUCKET]:
                buckets[at], buckets[at + BUCKET] = u32(mixed(keys[row])), row
                break


@compiled
def find_rows(buckets: Buckets, keys: Keys, rows: Points) -> None:
    """Write the row of each key to `rows`."""
    for at in range(len(keys)):
        rows[at] = row_of(buckets, keys[at])


@inner
def _letter(word: Points, at: int) -> Any:
    """Return the letter at a position, or a space for the positions around the word."""
    return u64(word[u64(at)] & CHAR if u64(at) < u64(len(word)) else SPACE)


@inner
def _extended(key: Any, word: Points, at: int) -> Any:
    """Prepend the letter at `at` to an n-gram's key. Nothing stands before the word's leading space."""
    return key * u64(BASE) + _letter(word, at) if at >= -1 else key


@inner
def gram_key(word: Points, at: int, order: int) -> Any:
    """Return the key of the n-gram of `order` letters that ends at position `at`.

    The word is padded with one space on each side, so `at` runs from 0 to `len(word)`. Where `order` is more
    than the `at + 2` letters available, the key is that of all of them. Order 0 gives a key for the letter's
    script, which is the last fallback for a letter that the model has never seen.
    """
    if order == 0:
        return u64(_SCRIPT_SEED) + u64(word[u64(at)] & SCRIPT if at < len(word) else 0)
    key = u64(_GRAM_SEED) + _letter(word, at)
    for back in range(1, order):
        key = _extended(key, word, at - back)
    return key


@inner
def fetch_grams(buckets: Buckets, word: Points, order: int) -> None:
    """Prefetch the buckets that `gram_row` will read for this word."""
    for at in range(len(word) + 1):
        key = gram_key(word, at, 1)
        # DENSE flags scripts such as Chinese, whose bigrams are mostly unknown, so the unigram will be read.
        if word[0] & DENSE:
            prefetch(buckets, bucket_of(buckets, key))
        for back in range(1, order):
            key = _extended(key, word, at - back)
            prefetch(buckets, bucket_of(buckets, key))


@inner
def gram_row(buckets: Buckets, word: Points, at: int, order: int = ORDER) -> Any:
    """Return the row of the longest known n-gram, of at most `order` letters, that ends at position `at`.

    If there is none, this is the row of the letter's script, or 0. All lengths from 2 up are looked up
    without branching, which is faster than stopping at the first hit.
    """
    key = single = gram_key(word, at, 1)
    # A hit is packed as `back << 32 | row` and a miss as 0, so the maximum is the longest hit, and its low 32
    # bits are its row.
    longest: Any = 0
    for back in range(1, order):
        key = _extended(key, word, at - back)
        row: Any = np.int64(row_of(buckets, key))
        longest = max(longest, np.int64(row != 0) * back << 32 | row)  # The length ranks before the row.
    row = longest & 0xFFFFFFFF or np.int64(row_of(buckets, single)) * (order > 0)
    return row or np.int64(row_of(buckets, gram_key(word, at, 0)))


def script_keys(scripts: NDArray[np.int64]) -> Keys:
    """Return the keys of order 0 for the script bits of alphabet entries."""
    return np.uint64(_SCRIPT_SEED) + scripts.astype(np.uint64)
