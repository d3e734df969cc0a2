"""How much a word counts as evidence for a language, given its script, its length and whether it is repeated.

These factors come on top of the weight that the tokeniser gives to a plain word, a name, a hashtag or a
place. Training and scoring share them, and a model stores the values that it was trained with. The argument
`word` has each letter with the flags for its script, as in `alphabet`.
"""

from typing import Any

import numpy as np

from tweetlang.runtime.jit import f32, inner, u64
from tweetlang.text.alphabet import DENSE, LATIN, SCRIPT, UNSPACED
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import SEEN_BITS, Words, mixed

# In scripts without spaces, this many syllables or letters count as one word, and a run of them as at
# most MOST_SPANS words.
SYLLABLES, LETTERS, MOST_SPANS = 3, 6, 8
# A word's evidence is multiplied by each of these factors that applies to it.
ONE_LETTER = 0.65  # The word is a single Latin letter.
NOT_LATIN = 2.1  # It is in another script, which people seldom mix into a language that does not use it.
REPEATED = 0.125  # It has occurred earlier in the text.
ENGLISH = 0.7  # It is certainly English, which every language borrows from.
RARE = 0.8  # It is not in the lexicon (the model's table of words), and so is often a name.


@inner
def word_count(word: Points) -> Any:
    """Return how many words a run of letters amounts to: several, in scripts that use no spaces."""
    script = word[0] & SCRIPT
    letters = SYLLABLES if word[0] & DENSE else LETTERS if UNSPACED[0] <= script <= UNSPACED[1] else 0
    return f32(min(max(len(word) / letters, 1), MOST_SPANS) if letters else 1)


@inner
def trust(word: Points, not_latin: float = NOT_LATIN, one_letter: float = ONE_LETTER) -> Any:
    """Return the factor for a word's evidence that its script and length give.

    A Latin word gets 1, or `one_letter` if it is a single letter. Any other gets `not_latin`, times the
    square root of the number of words that it amounts to. In a script of syllables (the flag DENSE), a run
    that is shorter than one word of SYLLABLES characters gets only its proportion of `not_latin`.
    """
    if word[0] & DENSE and len(word) < SYLLABLES:
        return f32(not_latin / SYLLABLES) * f32(len(word))
    if word[0] & SCRIPT != LATIN:
        return f32(not_latin) * np.sqrt(word_count(word))
    return f32(one_letter if len(word) == 1 else 1)


@inner
def discount_english(english: Any, factor: float = ENGLISH) -> Any:
    """Return the factor for a word's evidence, given the probability that it is English."""
    return f32(1) - f32(1 - factor) * english


@inner
def discount_repeat(words: Words, word: int, repeated: float = REPEATED) -> None:
    """Lower a word's weight if it occurred earlier in the text.

    Call this for each word in turn. `words.seen` need not be cleared between texts.
    """
    key = words.keys[u64(word)]
    slot = mixed(key) >> u64(64 - SEEN_BITS)
    # The slot has the position of the last word that hashed to it. That may be a collision, or left from
    # another text, so it counts only if it is earlier and this text has the same key there.
    earlier, words.seen[slot] = words.seen[slot], word
    again = (earlier < word) & (words.keys[u64(earlier)] == key)
    words.weights[u64(word)] *= f32(repeated) if again else f32(1)
