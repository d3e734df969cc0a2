"""Turn a corpus into a vocabulary of distinct words and, for each text, a sequence of word numbers.

Training works on this form. A *token* is one occurrence of a word in a text, and a word's *key* is the 64-bit
hash of its letters that the tokeniser gives it. For example, the texts "a b a" and "b c" give the vocabulary
a, b, c, the tokens 0, 1, 0, 1, 2, and the bounds 0, 3, 5, at which the texts' tokens start and end. That is
with `distinct=False`. By default, `tokenise` merges the two tokens of "a" into one, and adds their weights.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.runtime.columns import join
from tweetlang.runtime.jit import compiled, inner, u64
from tweetlang.text.alphabet import CHAR, DENSE, SCRIPT
from tweetlang.text.batch import Packed, Points, as_column, chunks
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import LONGEST, Floats, Keys, Words, mixed, split
from tweetlang.text.word_weights import discount_repeat, trust, word_count

Bounds = NDArray[np.int64]

_CHUNK = 16384


class Vocabulary(NamedTuple):
    """Distinct words. Word n is `letters[bounds[n] : bounds[n + 1]]`.

    Each letter is stored with the flags for its script, as in `alphabet`.
    """

    keys: Keys
    bounds: Bounds
    letters: Points
    spans: Floats  # How many words each counts as. A run in a script without spaces may count as several.
    trusts: Floats  # The factor for each word's evidence that its script and length give.

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def scripts(self) -> Points:
        """The script of each word, as the `SCRIPT` bits of its first letter."""
        return self.letters[self.bounds[:-1]] & SCRIPT

    def take(self, words: NDArray[Any]) -> "Vocabulary":
        """Return the vocabulary of the words with these numbers."""
        lengths = self.bounds[1:][words] - self.bounds[words]
        bounds = np.r_[0, lengths.cumsum()]
        # The old position of each letter is its new position plus the distance by which its word has moved.
        places = np.repeat(self.bounds[words] - bounds[:-1], lengths) + np.arange(bounds[-1])
        letters = self.letters[places]
        return Vocabulary(self.keys[words], bounds, letters, self.spans[words], self.trusts[words])

    def join(self, other: "Vocabulary") -> "Vocabulary":
        """Return these words followed by the other's."""
        return join([self, other._replace(bounds=other.bounds[1:] + self.bounds[-1])])


class Tokens(NamedTuple):
    """Each text's word numbers and weights. Text n has the tokens from `bounds[n]` to `bounds[n + 1]`."""

    bounds: Bounds
    words: Points
    weights: Floats

    @property
    def totals(self) -> Floats:
        """The total weight of each text's words."""
        return np.diff(np.r_[0, self.weights.cumsum(dtype=float)][self.bounds]).astype(np.float32)

    def spread(self, of_texts: NDArray[Any]) -> NDArray[Any]:
        """Repeat each text's value for each of its tokens."""
        return np.repeat(of_texts, np.diff(self.bounds))


def tokenise(texts: Any, featuriser: Featuriser, distinct: bool = True) -> tuple[Tokens, Vocabulary]:
    """Split texts into words, which are numbered in the order in which they first occur.

    If `distinct`, a word that is repeated in a text gets one token, with the sum of its weights.
    """
    texts = as_column(texts)
    # The arrays start almost empty, and are grown in place before each chunk, because the kernel cannot
    # allocate. `size` counts the distinct words so far, and `done` the texts.
    vocabulary = Vocabulary(*[np.zeros(1, kind) for kind in ("u8", "i8", "i4", "f4", "f4")])
    tokens = Tokens(np.zeros(len(texts) + 1, np.int64), *(np.zeros(0, kind) for kind in "if"))
    slots, splitting = np.zeros(2, np.int32), (featuriser.table, featuriser.by_kind, Words.empty())
    size = done = 0
    for packed in map(featuriser.normalize, chunks(texts, _CHUNK)):
        room = len(packed.points) + 1  # No chunk has more words or letters than this.
        for array in (vocabulary.keys, vocabulary.bounds, vocabulary.spans, vocabulary.trusts):
            _grow(array, size + room)
        _grow(vocabulary.letters, vocabulary.bounds[size] + room)
        for column in tokens[1:]:
            _grow(column, tokens.bounds[done] + room)
        if len(slots) < 1.5 * (size + room):
            slots = _slots(vocabulary.keys[:size], 2 * (size + room))
        part = tokens._replace(bounds=tokens.bounds[done:])
        size = _tokenise(packed, splitting, slots, vocabulary, size, part, distinct)
        done += len(packed.lengths)
    for column in tokens[1:]:
        column.resize(tokens.bounds[-1], refcheck=False)
    return tokens, vocabulary.take(np.arange(size))


def number(keys: Keys) -> tuple[Points, Keys]:
    """Return a number for each key, and the distinct keys in the order of their numbers."""
    numbers, distinct = np.empty(len(keys), np.int32), np.empty(len(keys), np.uint64)
    size = _number(keys, np.zeros(2 << len(keys).bit_length(), np.int32), distinct, numbers)
    return numbers, distinct[:size]


def places_in(known: Keys, keys: Keys) -> Points:
    """Return the position of each key among the distinct `known` keys, or -1."""
    # Keys are numbered in order of first occurrence, so a known key's number is its position in `known`.
    numbers = number(np.concatenate([known, keys]))[0][len(known) :]
    return np.where(numbers < len(known), numbers, np.int32(-1))


def _grow(array: NDArray[Any], size: int) -> None:
    """Enlarge an array in place to at least this size."""
    if len(array) < size:
        array.resize(size + len(array) // 4, refcheck=False)


def _slots(keys: Keys, least: int) -> Points:
    """Return a hash table with at least `least` slots that holds these distinct keys."""
    slots = np.zeros(1 << least.bit_length(), np.int32)
    _number(keys, slots, keys.copy(), np.empty(len(keys), np.int32))
    return slots


@inner
def _number_of(key: Any, slots: Points, keys: Keys, size: int) -> int:
    """Return a key's number, adding the key as number `size` if it is new.

    `slots` is a hash table with linear probing. A slot holds a number plus one, or 0 if it is empty.
    """
    slot = np.int64(mixed(key) >> u64(33)) & (len(slots) - 1)
    while slots[u64(slot)] and keys[u64(slots[u64(slot)] - 1)] != key:
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[u64(slot)]:
        slots[u64(slot)], keys[u64(size)] = size + 1, key
    return slots[u64(slot)] - 1


@compiled
def _number(keys: Keys, slots: Points, distinct: Keys, numbers: Points) -> int:
    """Write each key's number to `numbers` and the `distinct` keys, and return how many those are."""
    size = 0
    for at in range(len(keys)):
        numbers[at] = _number_of(keys[at], slots, distinct, size)
        size += numbers[at] == size
    return size


@compiled
def _tokenise(
    packed: Packed, splitting: Any, slots: Points, known: Vocabulary, size: int, out: Tokens, distinct: bool
) -> int:
    """Append a chunk's tokens to `out` and its new words to `known`, and return the new number of words.

    `size` is the number of words in `known` so far, and `slots` is the hash table of their keys. `splitting`
    holds the arguments `table`, `by_kind` and `words` of `split`.
    """
    (table, by_kind, words), start = splitting, 0
    for text, length in enumerate(packed.lengths):
        count = split(packed.points[start : start + length], table, by_kind, words)
        start += length
        first = last = out.bounds[text]
        for word in range(count):
            found = _number_of(words.keys[word], slots, known.keys, size)
            if found == size:
                letters, end = words.line[words.starts[word] : words.ends[word]], known.bounds[size]
                for entry in letters[:LONGEST]:
                    known.letters[end] = entry & (CHAR | SCRIPT | DENSE)
                    end += 1
                known.bounds[size + 1], known.spans[size] = end, word_count(letters)
                known.trusts[size] = trust(letters)
                size += 1
            # The text's tokens so far are `first` to `last`. With `distinct`, search them for this word. If
            # it is not found, a token is appended.
            at = first if distinct else last
            while at < last and out.words[at] != found:
                at += 1
            if at == last:
                out.words[at], out.weights[at] = found, 0
                last += 1
            discount_repeat(words, word)
            out.weights[at] += words.weights[word]
        out.bounds[text + 1] = last
    return size
