"""The kernels that find a text's words: the one place where a word is defined.

tests/support/plain_features.py states the same rules in plain Python.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, inner
from tweetlang.text.alphabet import (
    CHAR,
    DENSE,
    FOREIGN,
    HAN,
    HUMP,
    IN_PLACE,
    IN_TAG,
    LATIN,
    SCRIPT,
    TAG,
    UPPER,
)
from tweetlang.text.batch import LONGEST_TEXT, Points
from tweetlang.text.markup import AT, HASH, SPACE, char_at, entry_of, knows_all_markup, strip_markup

Floats = NDArray[np.float32]
Keys = NDArray[np.uint64]

PLAIN, NAME, HASHTAG, PLACE = range(4)  # a word's kind, which indexes the array of weights
HASHTAGS_AT_MOST = 0.5  # all of a text's hashtags weigh at most this much of its other words
LONGEST = 24  # letters of a word that are spelled
SEEN_BITS = 10
# Among so many plain Latin words, up to so many letters of other scripts for each are a title or a name.
QUOTING, QUOTED, QUOTATION = 6, 1.5, 0.3  # and this is their weight
ROOM = LONGEST_TEXT + 16  # in each array of `Words`, for one text

CLOSE = ord(")")
BASE = 0x9E3779B97F4A7C15  # a word's key is its letters as the digits of a number in this base
_RETWEET = (ord("r") * BASE + ord("t")) % 2**64
_RUN = SCRIPT | HUMP  # where these bits change, a word ends


class Words(NamedTuple):
    """The words of some texts. Word n is `line[starts[n] : ends[n]]`, in entries of the alphabet."""

    line: Points
    starts: Points
    ends: Points
    kinds: Points
    keys: Keys
    weights: Floats
    seen: Points  # by a hash of its key, the latest word that had it

    @classmethod
    def empty(cls, room: int = ROOM) -> Words:
        line, starts, ends, kinds = np.empty((4, room), np.int32)
        keys, weights = np.empty(room, np.uint64), np.empty(room, np.float32)
        return cls(line, starts, ends, kinds, keys, weights, np.zeros(1 << SEEN_BITS, np.int32))


@inner
def mixed(key: Any) -> Any:
    """A key as a hash, whose high bits are the good ones."""
    return u64(key ^ (key >> u64(29))) * u64(BASE)


@inner
def after(words: Words, room: int) -> Words:
    """What is left of the arrays for further texts."""
    line, starts, ends, kinds, keys, weights, seen = words
    return Words(line[room:], starts[room:], ends[room:], kinds[room:], keys[room:], weights[room:], seen)


@inner
def _mark_tags_and_places(line: Points, size: int, signs: Points) -> None:
    """A hashtag is cut at its capitals. A place runs from "@ " to a closing bracket."""
    place_end = 0
    for sign in signs:
        at = sign + 1
        if char_at(line, sign) == HASH:
            hump = 0
            while line[u64(at)] & TAG:
                entry = line[u64(at)]
                hump ^= HUMP if entry & ~line[u64(at - 1)] & UPPER else 0
                line[u64(at)] = entry | IN_TAG | hump if entry & SCRIPT else entry
                at += 1
        elif char_at(line, sign) == AT and line[u64(at)] == SPACE and at > place_end:
            while at < size and char_at(line, at) != CLOSE:
                line[u64(at)] |= IN_PLACE if line[u64(at)] & SCRIPT else 0
                at += 1
            place_end = at


@inner
def _breaks_a_stretch(entry: Any, one: Any, other: Any) -> Any:
    """0 if the three are the same letter."""
    differs = ((entry ^ one) | (entry ^ other)) & (CHAR | _RUN)
    return np.uint32(differs | entry & FOREIGN | np.int32(entry & SCRIPT == 0))


@inner
def _cut_stretches(line: Points, size: int, places: Points | None) -> int:
    """Cut stretched letters to two, and return the new size. Looking for them first is vector code."""
    least = np.uint32(1)
    for at in range(2, size):
        least = min(least, _breaks_a_stretch(line[u64(at)], line[u64(at - 1)], line[u64(at - 2)]))
    if least:
        return size
    length, before, previous = 2, line[0], line[1]
    for at in range(2, size + 2):
        line[u64(length)] = entry = line[u64(at)]
        if places is not None:
            places[u64(length)] = places[u64(at)]
        length += _breaks_a_stretch(entry, previous, before) != 0
        before, previous = previous, entry
    return length - 2


@inner
def _find_runs(line: Points, size: int, ends: Points, keys: Keys) -> int:
    """Runs of letters of one script, and of all else between them."""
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
    return entry & (SCRIPT | DENSE) == DENSE


@inner
def _note_places(text: Points, table: Points, places: Points) -> None:
    size = 0
    for at in range(len(text)):
        places[u64(size)] = at
        size += entry_of(text[u64(at)], table) != 0
    places[u64(size)] = len(text)


@compiled
def split(text: Points, table: Points, by_kind: Floats, words: Words, places: Points | None = None) -> int:
    """Find a text's words, and return how many there are.

    `places` gets the place in the text of each entry of `words.line`. Without it, that code is not compiled.
    """
    line, starts, ends, kinds, keys, weights, _ = words
    if places is not None:
        _note_places(text, table, places)
    size, signs = strip_markup(text, table, line, starts)
    _mark_tags_and_places(line, size, starts[:signs])
    count = end = latin = others = 0
    for run in range(_find_runs(line, _cut_stretches(line, size, places), ends, keys)):
        start, end, key = end, ends[u64(run)], keys[u64(run)]
        first, second = line[u64(start)], line[u64(start + 1)]
        if not first & SCRIPT:
            continue
        capital = (first & ~second & UPPER != 0) & (second & SCRIPT != 0) & (count > 0)
        kind = HASHTAG if first & IN_TAG else PLACE if first & IN_PLACE else NAME * capital
        in_a_face = _is_part_of_a_face(second) | _is_part_of_a_face(line[u64(max(start - 1, 0))])
        in_a_face &= (end - start == 1) & (first & SCRIPT != HAN)
        kept = (key != u64(_RETWEET)) & (by_kind[u64(kind)] != 0) & (not in_a_face)
        at = u64(count)
        starts[at], ends[at], kinds[at], keys[at], weights[at] = start, end, kind, key, by_kind[u64(kind)]
        count += kept
        latin += kept & (kind == PLAIN) & (first & SCRIPT == LATIN)
        others += (end - start) * (kept & (first & SCRIPT != LATIN))
    if (others > 0) & (latin >= QUOTING) & (others <= QUOTED * latin) and knows_all_markup(table):
        for word in range(count):
            weights[u64(word)] *= np.float32(
                1 if line[u64(starts[u64(word)])] & SCRIPT == LATIN else QUOTATION
            )
    if signs and knows_all_markup(table):
        _limit_hashtags(kinds[:count], weights)
    return count


@inner
def _limit_hashtags(kinds: Points, weights: Floats) -> None:
    tags = others = np.float32(0)
    for word in range(len(kinds)):
        tags += weights[u64(word)] * np.float32(kinds[u64(word)] == HASHTAG)
        others += weights[u64(word)] * np.float32(kinds[u64(word)] != HASHTAG)
    most = np.float32(HASHTAGS_AT_MOST) * others
    if others == 0 or tags <= most:
        return
    for word in range(len(kinds)):
        weights[u64(word)] *= most / tags if kinds[u64(word)] == HASHTAG else np.float32(1)


@compiled
def write_words(
    points: Points, lengths: Any, table: Points, by_kind: Floats, words: Words, out: Points
) -> int:
    """Write each text as a line of words: each one's letters, and a space. Returns the size."""
    start = written = 0
    for length in lengths:
        count = split(points[start : start + length], table, by_kind, words)
        start += length
        for word in range(count):
            for at in range(words.starts[word], words.ends[word]):
                out[written] = char_at(words.line, at)
                written += 1
            out[written] = SPACE
            written += 1
        out[written] = 10
        written += 1
    return written
