"""How much a word counts as evidence for a language, beyond its kind."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64

from tweetlang.runtime.jit import inner
from tweetlang.text.alphabet import DENSE, LATIN, SCRIPT, UNSPACED
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import SEEN_BITS, Words, mixed

SYLLABLES, LETTERS, MOST_SPANS = 3, 6, 8  # of a word in scripts without spaces, and words in a run of them
ONE_LETTER = 0.65
NOT_LATIN = 2.1  # people mix Latin words into every language, but other scripts only into their own
REPEATED = 0.125
ENGLISH = 0.7  # for a word that is surely English, which every language borrows
RARE = 0.8  # for a word that a lexicon lacks, which is often a name


@inner
def spans(word: Points) -> Any:
    """How many words a run of letters amounts to: several, in scripts that use no spaces."""
    script = word[0] & SCRIPT
    letters = SYLLABLES if word[0] & DENSE else LETTERS if UNSPACED[0] <= script <= UNSPACED[1] else 0
    return f32(min(max(len(word) / letters, 1), MOST_SPANS) if letters else 1)


@inner
def trust(word: Points, not_latin: float = NOT_LATIN, one_letter: float = ONE_LETTER) -> Any:
    if word[0] & DENSE and len(word) < SYLLABLES:
        return f32(not_latin / SYLLABLES) * f32(len(word))
    if word[0] & SCRIPT != LATIN:
        return f32(not_latin) * np.sqrt(spans(word))
    return f32(one_letter if len(word) == 1 else 1)


@inner
def discount_english(english: Any, factor: float = ENGLISH) -> Any:
    """From the probability that a word is English."""
    return f32(1) - f32(1 - factor) * english


@inner
def discount_repeat(words: Words, word: int, repeated: float = REPEATED) -> None:
    """Call it for each of a text's words in turn. What earlier texts left in `seen` does no harm."""
    key = words.keys[u64(word)]
    slot = mixed(key) >> u64(64 - SEEN_BITS)
    earlier, words.seen[slot] = words.seen[slot], word
    again = (earlier < word) & (words.keys[u64(earlier)] == key)
    words.weights[u64(word)] *= f32(repeated) if again else f32(1)
