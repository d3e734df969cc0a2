"""The index of a lexicon: from a word's key, or that of a few letters, to its row."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import uint32 as u32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, inner
from tweetlang.runtime.vectors import BUCKET, aligned, find, prefetch
from tweetlang.text.alphabet import CHAR, DENSE, SCRIPT
from tweetlang.text.batch import Points
from tweetlang.text.markup import SPACE
from tweetlang.text.tokenize import BASE, Keys, mixed

Buckets = NDArray[np.uint32]

ORDER = 4  # letters in the longest gram
_GRAM_SEED, _SCRIPT_SEED = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D
_KEYS_A_BUCKET = 4  # on average


def build_index(keys: Keys, order: NDArray[np.int64] | None = None) -> Buckets:
    """Key n gives n, but 0 means "not found". A full bucket drops the keys that are later in the `order`."""
    buckets = aligned(((len(keys) - 1) // _KEYS_A_BUCKET + 1) * 2 * BUCKET, np.uint32)
    _fill(keys, np.arange(1, len(keys)) if order is None else order, buckets)
    return buckets


@inner
def bucket_of(buckets: Buckets, key: Any) -> Any:
    count = u64(len(buckets)) // u64(2 * BUCKET)
    return ((mixed(key) >> u64(32)) * count >> u64(32)) * u64(2 * BUCKET)


@inner
def row_of(buckets: Buckets, key: Any) -> Any:
    return find(buckets, bucket_of(buckets, key), u32(mixed(key)))


@compiled
def _fill(keys: Keys, order: NDArray[np.int64], buckets: Buckets) -> None:
    for row in order:
        start = np.int64(bucket_of(buckets, keys[row]))
        for at in range(start, start + BUCKET):
            if not buckets[at + BUCKET]:
                buckets[at], buckets[at + BUCKET] = u32(mixed(keys[row])), row
                break


@compiled
def find_rows(buckets: Buckets, keys: Keys, rows: Points) -> None:
    for at in range(len(keys)):
        rows[at] = row_of(buckets, keys[at])


@inner
def gram_keys(word: Points, at: int) -> tuple[Any, Any, Any, Any, Any]:
    """The keys of a letter's script, and of the 1 to 4 letters that end with it.

    A space stands before the word and at `len(word)`. Nothing stands before that, so there the keys repeat.
    """
    last = word[u64(min(at, len(word) - 1))]
    one = u64(_GRAM_SEED) + u64(last & CHAR if at < len(word) else SPACE)
    two = one * u64(BASE) + u64(word[u64(at - 1)] & CHAR if at > 0 else SPACE)
    three = two * u64(BASE) + u64(word[u64(at - 2)] & CHAR if at > 1 else SPACE) if at > 0 else two
    four = three * u64(BASE) + u64(word[u64(at - 3)] & CHAR if at > 2 else SPACE) if at > 1 else three
    return u64(_SCRIPT_SEED) + u64(last & SCRIPT if at < len(word) else 0), one, two, three, four


@inner
def fetch_grams(buckets: Buckets, word: Points) -> None:
    for at in range(len(word) + 1):
        _, one, two, three, four = gram_keys(word, at)
        for key in (one if word[0] & DENSE else four, two, three):  # few runs of four syllables are known
            prefetch(buckets, bucket_of(buckets, key))


@inner
def gram_row(buckets: Buckets, word: Points, at: int) -> Any:
    """The row of the longest known gram that ends with this letter.

    Three are sought at once: waiting to see whether the next is needed would take longer.
    """
    script, one, two, three, four = gram_keys(word, at)
    of_two, of_three, of_four = row_of(buckets, two), row_of(buckets, three), row_of(buckets, four)
    longest = max(
        np.int64(of_two), (of_three != 0) << 32 | np.int64(of_three), (of_four != 0) << 33 | np.int64(of_four)
    )
    return longest & 0xFFFFFFFF or np.int64(row_of(buckets, one) or row_of(buckets, script))


def script_keys(scripts: NDArray[np.int64]) -> Keys:
    """As `gram_keys` gives them, for the script bits of entries."""
    return np.uint64(_SCRIPT_SEED) + scripts.astype(np.uint64)
