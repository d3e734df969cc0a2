"""The kernels that score texts with a lexicon. tests/plain_lexicon.py states them in plain Python.

A *lane* is one way of writing a language, and a row holds a word's evidence for every lane.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.models.index import Buckets, bucket_of, fetch_grams, gram_row, row_of
from tweetlang.text.compiling import compiled, compiled_with_gil, inner
from tweetlang.text.packing import LONGEST_TEXT, Points, copy_string, string_length
from tweetlang.text.splitting import LONGEST, ROOM, Floats, Words, after, split
from tweetlang.text.vectors import (
    BLOCK,
    add_row,
    add_scaled,
    aligned,
    highest,
    no_sums,
    place_of,
    prefetch,
    sum_odds,
)
from tweetlang.text.weighing import RARE, discount_english, discount_repeat, spans, trust

STEPS = 8  # of a row's numbers in one unit of log-odds
WEIGHT_STEPS = 16  # of a word's weight
TEMPERED = 256  # entries in the table of scales
# The rows of `Tables.lanes`.
PRIOR, UNLISTED, SHARE, FLOOR, ZEROS = range(5)

_AT_ONCE = 16  # words whose sums fit 16 bits
_LAG, _RING = 2, 8  # texts between one step of the work and the next, and texts that the scratch holds


class Tables(NamedTuple):
    alphabet: Points
    by_kind: Floats
    buckets: Buckets
    rows: NDArray[np.int8]  # row after row; row 0 is all zeros
    lanes: NDArray[np.float32]  # log-probabilities: of a lane, its unlisted words, its share, its borrowing
    blocks: tuple[int, ...]  # see `vectors`
    scales: Floats  # of the evidence, by the sum of a text's weights
    english: int  # its lane
    sure: np.float32  # log-odds by which the known words must lead, for the others to go unread
    sure_a_letter: np.float32  # and this much more for each letter of those


class Scratch(NamedTuple):
    words: Words  # `ROOM` for each text in the ring
    rows: Points  # of those words
    steps: NDArray[np.int8]  # their weights
    counts: Points  # of each text's words
    scales: Floats
    unread: Floats  # the weighted letters of its unknown words
    grams: Points
    totals: Floats
    spelled: Floats

    @classmethod
    def fitting(cls, width: int) -> Scratch:
        room, (totals, spelled) = _RING * ROOM, aligned(2 * width, np.float32).reshape(2, width)
        of_words = Words.empty(room), np.empty(room, np.int32), np.empty(room, np.int8)
        of_texts = np.empty(_RING, np.int32), np.empty(_RING, np.float32), np.empty(_RING, np.float32)
        return cls(*of_words, *of_texts, np.empty(LONGEST + 1, np.int32), totals, spelled)


class Answers(NamedTuple):
    """What is asked of each text, and where it is written."""

    # Side x (inside, outside) x lane: 0 for the lanes that are so, and far below for the others. There is a
    # side for each lane, of the languages that count as its own, or just one: the languages that are wanted.
    sides: NDArray[np.float32]
    lanes: Points  # the likeliest, or 0 if there is one side; -1 without words
    probabilities: NDArray[np.float64]  # of that side, unless it is empty
    log_odds: NDArray[np.float32]  # text x lane, unless it has no rows


@inner
def _width(tables: Tables) -> int:
    return BLOCK * len(tables.blocks)


@inner
def _add_known(tables: Tables, scratch: Scratch, first: int, last: int, scale: Any) -> None:
    onto = tables.lanes[PRIOR]
    for start in range(first, last, _AT_ONCE):
        sums = no_sums(tables.blocks)
        for word in range(start, min(start + _AT_ONCE, last)):
            at = np.int64(scratch.rows[u64(word)]) * _width(tables)
            sums = add_row(sums, tables.rows, at, scratch.steps[u64(word)])
        add_scaled(scratch.totals, onto, scale * f32(1 / STEPS / WEIGHT_STEPS), sums)
        onto = scratch.totals


@inner
def _add_unknown(tables: Tables, scratch: Scratch, word: Points, weight: Any) -> None:
    """A word's spelling tells for a lane as far as it is likelier there than anywhere, or than a loan."""
    letters, grams, spelled = word[:LONGEST], scratch.grams, scratch.spelled
    for at in range(len(letters) + 1):
        grams[u64(at)] = gram_row(tables.buckets, letters, at)
        _fetch(tables, grams[u64(at)])
    sums = no_sums(tables.blocks)
    for at in range(len(letters) + 1):
        sums = add_row(sums, tables.rows, np.int64(grams[u64(at)]) * _width(tables), np.int8(1))
    add_scaled(spelled, tables.lanes[UNLISTED], f32(1 / STEPS), sums)
    anywhere = highest(spelled, tables.lanes[ZEROS], tables.blocks)
    span, share, floor = spans(word), tables.lanes[SHARE], tables.lanes[FLOOR]
    weight *= f32(RARE) * trust(word) * discount_english(np.exp(spelled[tables.english] - anywhere))
    for lane in range(len(spelled)):
        scratch.totals[lane] += weight * max(spelled[lane] - anywhere - share[lane], span * floor[lane])


@inner
def _standing(tables: Tables, totals: Floats, sides: NDArray[np.float32]) -> tuple[int, Any, Any]:
    """The side that is asked about, and the highest totals inside and outside it."""
    if len(sides) == 1:
        return 0, highest(totals, sides[0, 0], tables.blocks), highest(totals, sides[0, 1], tables.blocks)
    best = highest(totals, tables.lanes[ZEROS], tables.blocks)
    lane = place_of(totals, best, tables.blocks)
    return lane, best, highest(totals, sides[u64(lane), 1], tables.blocks)


@compiled
def score(
    points: Points, lengths: NDArray[np.int64], tables: Tables, scratch: Scratch, answers: Answers
) -> None:
    """Each step of the work fetches what the next needs, and works on other texts until that has arrived."""
    start, lag = 0, min(_LAG, len(lengths) - 1)
    for text in range(len(lengths) + 2 * lag):
        if text < len(lengths):
            _find_words(points[start : start + lengths[text]], tables, scratch, text & (_RING - 1))
            start += lengths[text]
        if 0 <= text - lag < len(lengths):
            _find_rows(tables, scratch, (text - lag) & (_RING - 1))
        if text >= 2 * lag:
            _score_one(tables, scratch, (text - 2 * lag) & (_RING - 1), answers, text - 2 * lag)


@inner
def _find_words(text: Points, tables: Tables, scratch: Scratch, place: int) -> None:
    words = after(scratch.words, place * ROOM)
    scratch.counts[u64(place)] = count = split(text, tables.alphabet, tables.by_kind, words)
    for word in range(count):
        prefetch(tables.buckets, bucket_of(tables.buckets, words.keys[u64(word)]))


@inner
def _find_rows(tables: Tables, scratch: Scratch, place: int) -> None:
    words, first = after(scratch.words, place * ROOM), place * ROOM
    weight = unread = f32(0)
    for word in range(scratch.counts[u64(place)]):
        at = u64(word)
        scratch.rows[u64(first + word)] = row = row_of(tables.buckets, words.keys[at])
        _fetch(tables, row)
        discount_repeat(words, word)
        scratch.steps[u64(first + word)] = np.int8(words.weights[at] * f32(WEIGHT_STEPS) + f32(0.5))
        weight += words.weights[at]
        unread += words.weights[at] * f32(min(words.ends[at] - words.starts[at], LONGEST) * (row == 0))
    scratch.scales[u64(place)] = tables.scales[u64(min(np.int64(weight + f32(0.5)), TEMPERED - 1))]
    scratch.unread[u64(place)] = unread


@inner
def _fetch(tables: Tables, row: Any) -> None:
    for line in range(0, _width(tables), 64):
        prefetch(tables.rows, np.int64(row) * _width(tables) + line)


@inner
def _score_one(tables: Tables, scratch: Scratch, place: int, answers: Answers, text: int) -> None:
    words, first = scratch.words, place * ROOM
    last, line = first + scratch.counts[u64(place)], words.line[first:]
    if first == last:
        answers.lanes[text] = -1
        if len(answers.probabilities):
            answers.probabilities[text] = 0
        return
    scale, unread = scratch.scales[u64(place)], scratch.unread[u64(place)]
    _add_known(tables, scratch, first, last, scale)
    side, inside, outside = _standing(tables, scratch.totals, answers.sides)
    if (unread > 0) & (abs(inside - outside) < tables.sure + tables.sure_a_letter * scale * unread):
        for word in range(first, last):
            if not scratch.rows[u64(word)]:
                fetch_grams(tables.buckets, line[words.starts[word] : words.ends[word]][:LONGEST])
        for word in range(first, last):
            if not scratch.rows[u64(word)]:
                _add_unknown(
                    tables, scratch, line[words.starts[word] : words.ends[word]], scale * words.weights[word]
                )
        side, inside, outside = _standing(tables, scratch.totals, answers.sides)
    answers.lanes[text], best = side, max(inside, outside)
    if len(answers.probabilities):
        total, part = sum_odds(scratch.totals, best, answers.sides[u64(side), 0], tables.blocks)
        answers.probabilities[text] = min(part / total, f32(1))
    for lane in range(len(scratch.totals) if len(answers.log_odds) else 0):
        answers.log_odds[text, lane] = scratch.totals[lane] - best


@compiled_with_gil
def score_string(
    points: Points,
    lengths: NDArray[np.int64],
    tables: Tables,
    scratch: Scratch,
    answers: Answers,
    string: int,
) -> tuple[int, float]:
    """The answer for the Python string with this `id`. The GIL keeps other threads off the arrays."""
    lengths[0] = string_length(string)
    copy_string(string, points.ctypes.data, LONGEST_TEXT, 0)
    score(points, lengths, tables, scratch, answers)
    return answers.lanes[0], answers.probabilities[0] if len(answers.probabilities) else 0.0
