"""Map each word back to its position in the original text, whatever repairs were made. Spans need this."""

import numpy as np
from numba import uint64 as u64

from tweetlang.runtime.jit import inner
from tweetlang.text.batch import Packed, Points
from tweetlang.text.normalize import Origins, mend
from tweetlang.text.tags import GONE
from tweetlang.text.tokenize import Words


def mend_with_origins(packed: Packed, table: Points) -> Origins:
    """Repair the texts, and return where each character started and ended in `packed.points`."""
    origins = np.arange(1, 2 * int(packed.lengths.sum()) + 1, dtype=np.int32)
    origins >>= 1
    mend(packed, table, origins)
    return origins


@inner
def locate(word: int, text: Points, words: Words, places: Points, origins: Origins) -> tuple[int, int]:
    """Return a word's start and end, given the `places` from `split` and the origins of its text."""
    start, end = places[u64(words.starts[u64(word)])], places[u64(words.ends[u64(word)])]
    while text[u64(end - 1)] == GONE:
        end -= 1
    return origins[u64(2 * start)], origins[u64(2 * end - 1)]
