"""The Numba kernels that split a text into weighted words. This is the only place where a word is defined.

A word is a run of letters of one script, outside any markup. For example:

    RT @ana: Sooo good, Maria!!! #MondayMood https://t.co/x   ->   soo, good, maria, monday, mood

Here "maria" is a name, and the last two are parts of a hashtag. Those kinds of word get lower weights.

The kernels work on the text's *line*: a copy in which each character is replaced by its *entry* in the
model's `table`. An entry is an integer whose bits hold the lower-case character and flags such as its script,
so `entry & SCRIPT` is nonzero for a letter (see `alphabet`). A word is identified by its *key*, a 64-bit hash
of its letters. The loops avoid branches, which the processor would often mispredict, by using `&` for `and`,
and by writing every result but advancing a counter only for those that are kept.

tests/support/plain_features.py states the same rules in plain Python.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, f32, inner, u32, u64
from tweetlang.text import alphabet
from tweetlang.text.alphabet import CHAR, HUMP, IN_PLACE, IN_TAG, LATIN, SCRIPT, UPPER
from tweetlang.text.batch import LONGEST_TEXT, Packed, Points
from tweetlang.text.markup import AT, HASH, SPACE, char_at, entry_of, strip_markup

Floats = NDArray[np.float32]
Keys = NDArray[np.uint64]

PLAIN, NAME, HASHTAG, PLACE = range(4)  # The kinds of word, which index the array of weights `by_kind`.
HASHTAGS_AT_MOST = 0.5  # A text's hashtags together weigh at most this share of its other words.
LONGEST = 24  # Only this many letters of a word are scored by their n-grams.
SEEN_BITS = 10  # `Words.seen` has 2 ** SEEN_BITS slots.
# If a text has at least QUOTING plain Latin words, and at most QUOTED letters of other scripts per such word,
# its non-Latin words are taken to be a quoted title or name. Their weights are multiplied by QUOTATION.
QUOTING, QUOTED, QUOTATION = 6, 1.5, 0.3
MARGIN = 16  # The room that a text needs in each array of `Words`, beyond its length.
ROOM = LONGEST_TEXT + MARGIN

_BRACKET, _NEWLINE = map(ord, ")\n")
BASE = 0x9E3779B97F4A7C15  # A word's key is a polynomial hash of its letters, with this base.
_RETWEET = (ord("r") * BASE + ord("t")) % 2**64  # The key of "RT", which is no word.
_RUN = SCRIPT | HUMP  # A word ends where these bits change: at a new script, or inside #CamelCase.


class Words(NamedTuple):
    """The arrays that `split` fills. Word n is `line[starts[n] : ends[n]]`, in entries of the alphabet."""

    line: Points
    starts: Points
    ends: Points
    kinds: Points  # PLAIN, NAME (a capitalised word that is not the first), HASHTAG or PLACE.
    keys: Keys
    weights: Floats  # How much each word counts, where a plain word has 1.
    seen: Points  # A hash table from a key to the latest word that had it, for finding repeats.

    @classmethod
    def empty(cls, room: int = ROOM) -> Self:
        """Allocate the arrays for a text of up to `room - MARGIN` code points."""
        line, starts, ends, kinds = np.empty((4, room), np.int32)
        keys, weights = np.empty(room, np.uint64), np.empty(room, np.float32)
        return cls(line, starts, ends, kinds, keys, weights, np.zeros(1 << SEEN_BITS, np.int32))


@inner
def mixed(key: Any) -> Any:
    """Scramble a key into a hash whose high bits are evenly spread."""
    return u64(key ^ (key >> u64(29))) * u64(BASE)


@inner
def after(words: Words, room: int) -> Words:
    """Return the parts of the arrays from position `room` on, for a further text."""
    line, starts, ends, kinds, keys, weights, seen = words
    return Words(line[room:], starts[room:], ends[room:], kinds[room:], keys[room:], weights[room:], seen)


@inner
def extent(words: Words, word: int, offset: int = 0) -> slice:
    """Return the part of `words.line` that holds a word, of the text that starts at `offset`."""
    return slice(offset + words.starts[u64(offset + word)], offset + words.ends[u64(offset + word)])


@inner
def _mark_tags_and_places(line: Points, size: int, signs: Points) -> None:
    """Flag the letters of hashtags, which are split at their capitals, and of places.

    A place is a check-in such as "(@ Central Station)". It runs from "@ " to the closing bracket. `signs` has
    the positions of the line's `#` and `@` characters.
    """
    place_end = 0
    for sign in signs:
        at = sign + 1
        if char_at(line, sign) == HASH:
            hump = 0
            while line[u64(at)] & alphabet.TAG:
                entry = line[u64(at)]
                # Toggle HUMP at a capital that does not follow a capital, so that a new word starts there.
                hump ^= HUMP if entry & ~line[u64(at - 1)] & UPPER else 0
                line[u64(at)] = entry | IN_TAG | hump if entry & SCRIPT else entry
                at += 1
        elif char_at(line, sign) == AT and line[u64(at)] == SPACE and at > place_end:
            while at < size and char_at(line, at) != _BRACKET:
                line[u64(at)] |= IN_PLACE if line[u64(at)] & SCRIPT else 0
                at += 1
            place_end = at


@inner
def _differ(entry: Any, one: Any, other: Any) -> Any:
    """Return 0 if the three entries are the same letter.

    Non-letters always differ. So do entries with the flag FOREIGN, because they all hold one placeholder for
    the letters of the scripts that the model does not use.
    """
    # XOR leaves the bits in which two entries differ. The mask ignores flags such as that for a capital.
    differs = ((entry ^ one) | (entry ^ other)) & (CHAR | _RUN)
    return u32(differs | entry & alphabet.FOREIGN | np.int32(entry & SCRIPT == 0))


@inner
def _shorten_repeats(line: Points, size: int, places: Points | None) -> int:
    """Cut three or more repeats of a letter down to two, as in "sooo" to "soo", and return the new length.

    Most texts have no such repeats, and the first loop finds that out with vector instructions. It reads past
    the text's end, up to a whole number of vectors, which at worst makes the second loop run needlessly.

    If `places` is given, it holds each entry's position in the text, and is compacted along with the line.
    """
    least = u32(1)
    # `(size + 5) & -8` is `size - 2` rounded up to a multiple of 8.
    for at in range(2, 2 + ((size + 5) & -8)):
        least = min(least, _differ(line[u64(at)], line[u64(at - 1)], line[u64(at - 2)]))
    if least:
        return size
    # Compact the line and its two closing spaces in place. `length` does not advance at a third repeat.
    length, before, previous = 2, line[0], line[1]
    for at in range(2, size + 2):
        line[u64(length)] = entry = line[u64(at)]
        if places is not None:
            places[u64(length)] = places[u64(at)]
        length += _differ(entry, previous, before) != 0
        before, previous = previous, entry
    return length - 2


@inner
def _find_runs(line: Points, size: int, ends: Points, keys: Keys) -> int:
    """Write the end and key of each run of one script, or of non-letters, and return their number."""
    # To avoid a branch, the current run is written at every character. `count` advances only at an `edge`,
    # where a new run starts, and the rolling hash `key` restarts there.
    count, key, previous = 0, u64(0), line[0]
    for at in range(size + 1):
        entry = line[u64(at)]
        edge = (entry ^ previous) & _RUN != 0
        ends[u64(count)], keys[u64(count)] = at, key
        count += edge
        key = key * (u64(0) if edge else u64(BASE)) + u64(entry & CHAR)
        previous = entry
    return count


@inner
def _is_part_of_a_face(entry: Any) -> Any:
    """Say whether an entry is a symbol that is used to draw faces, such as (^o^)."""
    return entry & (SCRIPT | alphabet.DENSE) == alphabet.DENSE


@inner
def _note_places(text: Points, table: Points, places: Points) -> None:
    """Write the position in the text of each character that is not ignored."""
    size = 0
    for at in range(len(text)):
        places[u64(size)] = at
        size += entry_of(text[u64(at)], table) != 0
    places[u64(size)] = len(text)


@compiled
def split(text: Points, table: Points, by_kind: Floats, words: Words, places: Points | None = None) -> int:
    """Find a text's words, fill `words` with them, and return their number.

    `by_kind` has the weight of each kind of word, and a kind with the weight 0 is dropped. So is a single
    letter that is part of a face, such as (^o^).

    If `places` is given, it gets the position in the text of each entry of `words.line`. Numba compiles a
    separate version without it, so it costs nothing when unused.
    """
    line, starts, ends, kinds, keys, weights, _ = words
    if places is not None:
        _note_places(text, table, places)
    # `starts` first serves as scratch space, for the positions of the `#` and `@` signs.
    size, signs = strip_markup(text, table, line, starts)
    _mark_tags_and_places(line, size, starts[:signs])
    # `latin` counts the plain Latin words, and `others` the letters of other scripts. See QUOTING.
    count = end = latin = others = 0
    # A model keeps the tokeniser version that it was trained with. Version 1 does not lower the weights of
    # quoted titles, or cap the total weight of hashtags.
    limits_weights = table[alphabet.VERSION_AT] >= alphabet.ALL_MARKUP
    for run in range(_find_runs(line, _shorten_repeats(line, size, places), ends, keys)):
        start, end, key = end, ends[u64(run)], keys[u64(run)]
        first, second = line[u64(start)], line[u64(start + 1)]
        if not first & SCRIPT:
            continue
        # A name is a capital followed by a letter that is not one, in any word but the first.
        capital = (first & ~second & UPPER != 0) & (second & SCRIPT != 0) & (count > 0)
        kind = HASHTAG if first & IN_TAG else PLACE if first & IN_PLACE else NAME * capital
        in_a_face = _is_part_of_a_face(second) | _is_part_of_a_face(line[u64(max(start - 1, 0))])
        in_a_face &= (end - start == 1) & (first & SCRIPT != alphabet.HAN)
        kept = (key != u64(_RETWEET)) & (by_kind[u64(kind)] != 0) & (not in_a_face)
        # Every run is written, without a branch. One that is not kept is overwritten by the next.
        at = u64(count)
        starts[at], ends[at], kinds[at], keys[at], weights[at] = start, end, kind, key, by_kind[u64(kind)]
        count += kept
        latin += kept & (kind == PLAIN) & (first & SCRIPT == LATIN)
        others += (end - start) * (kept & (first & SCRIPT != LATIN))
    if (others > 0) & (latin >= QUOTING) & (others <= QUOTED * latin) and limits_weights:
        for word in range(count):
            weights[u64(word)] *= f32(1 if line[u64(starts[u64(word)])] & SCRIPT == LATIN else QUOTATION)
    if signs and limits_weights:
        _limit_hashtags(kinds[:count], weights)
    return count


@inner
def _limit_hashtags(kinds: Points, weights: Floats) -> None:
    """Scale the weights of hashtags down, so that they do not outweigh the other words."""
    tags = others = f32(0)
    for word in range(len(kinds)):
        tags += weights[u64(word)] * f32(kinds[u64(word)] == HASHTAG)
        others += weights[u64(word)] * f32(kinds[u64(word)] != HASHTAG)
    most = f32(HASHTAGS_AT_MOST) * others
    if others == 0 or tags <= most:
        return
    for word in range(len(kinds)):
        weights[u64(word)] *= most / tags if kinds[u64(word)] == HASHTAG else f32(1)


@compiled
def write_words(packed: Packed, table: Points, by_kind: Floats, words: Words, most: int, out: Points) -> int:
    """Write up to `most` words of each text to `out`, with a space after each and a newline after the text.

    Returns the number of code points written.
    """
    start = written = 0
    for length in packed.lengths:
        for word in range(min(split(packed.points[start : start + length], table, by_kind, words), most)):
            for entry in words.line[extent(words, word)]:
                out[written], written = entry & CHAR, written + 1
            out[written], written = SPACE, written + 1
        out[written], written, start = _NEWLINE, written + 1, start + length
    return written
