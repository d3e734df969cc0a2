"""The kernels that score texts with a lexicon.

A *variety* is one way of writing a language, and a row holds a word's evidence for every variety.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.index import Buckets, bucket_of, fetch_grams, gram_row, row_of
from tweetlang.runtime.compiling import bound, compiled, compiled_with_gil, inner
from tweetlang.runtime.vectors import (
    BLOCK,
    add_row,
    add_scaled,
    aligned,
    highest,
    lowest_bit,
    no_sums,
    place_of,
    prefetch,
    sum_odds,
)
from tweetlang.text.packing import LONGEST_TEXT, Points, copy_string, string_length
from tweetlang.text.splitting import LONGEST, ROOM, Floats, Words, after, split
from tweetlang.text.weighing import RARE, discount_english, discount_repeat, spans, trust

STEPS = 8  # of a row's numbers in one unit of log-odds
WEIGHT_STEPS = 16  # of a word's weight
TEMPERED = 256  # entries in the table of scales
# The rows of `Tables.varieties`.
PRIOR, UNLISTED, SHARE, FLOOR, ZEROS = range(5)

_AT_ONCE = 16  # words whose sums fit 16 bits
_RING = 16  # texts that are in hand at once
_KNOWN, _GRAMS, _UNKNOWN = range(3)  # what is next for a text: to add or find those


class Tables(NamedTuple):
    alphabet: Points
    by_kind: Floats
    words: Buckets
    grams: Buckets
    rows: NDArray[np.int8]  # row after row; row 0 is all zeros
    varieties: NDArray[
        np.float32
    ]  # log-probabilities: of a variety, its unlisted words, its share, its borrowing
    blocks: tuple[int, ...]  # see `vectors`
    scales: Floats  # of the evidence, by the sum of a text's weights
    english: int  # its variety
    sure: np.float32  # log-odds by which the answer must lead, for the unknown words left to go unread
    sure_a_letter: np.float32  # and this much more for each letter of those


_IN_HAND = np.dtype(
    [
        *((name, np.int32) for name in ("text", "step")),
        *((name, np.int32) for name in ("first", "word", "last")),  # its words, and the one being spelled
        ("scale", np.float32),
        ("unread", np.float32),  # the weighted letters of its unknown words
    ],
    align=True,
)


class Scratch(NamedTuple):
    words: Words  # of the texts in hand
    rows: Points  # of those words
    steps: NDArray[np.int8]  # their weights
    texts: NDArray[np.void]  # `_IN_HAND`
    grams: Points  # text x letter of the word being spelled
    totals: Floats  # text x variety
    spelled: Floats

    @classmethod
    def fitting(cls, width: int) -> Scratch:
        room, floats = _RING * ROOM, aligned((_RING + 1) * width, np.float32).reshape(-1, width)
        of_words = Words.empty(room), np.empty(room, np.int32), np.empty(room, np.int8)
        of_texts = np.empty(_RING, _IN_HAND), np.empty((_RING, LONGEST + 1), np.int32), floats[1:]
        return cls(*of_words, *of_texts, floats[0])


class Answers(NamedTuple):
    """What is asked of each text, and where it is written."""

    # Side x (inside, outside) x variety: 0 for those that are so, and far below for the others. There is a
    # side for each variety, of the languages that count as its own, or just one: the wanted languages.
    sides: NDArray[np.float32]
    varieties: Points  # the likeliest, or 0 if there is one side; -1 without words
    probabilities: NDArray[np.float64]  # of that side, unless it is empty
    log_odds: NDArray[np.float32]  # text x variety, unless it has no rows
    decisive: float = np.inf  # a lead in log-odds beyond which 0 or 1 will do for the probability


@inner
def _width(tables: Tables) -> int:
    return BLOCK * len(tables.blocks)


@compiled
def score(
    points: Points, lengths: NDArray[np.int64], tables: Tables, scratch: Scratch, answers: Answers
) -> None:
    """Each step of the work fetches what the next needs, and works on other texts until that has arrived."""
    start = room = waiting = 0  # `waiting` has a bit for each place in the ring whose text lacks its answer
    for length in lengths:
        room = max(room, length + ROOM - LONGEST_TEXT)  # no more than is needed, so that texts lie close
    for text in range(len(lengths) + 2):
        if text < len(lengths):
            held = scratch.texts[u64(text % _RING)]
            held.text, held.step, held.first = text, _KNOWN, text % _RING * room
            _find_words(points[start : start + lengths[text]], tables, scratch, held)
            start += lengths[text]
        if 1 <= text <= len(lengths):
            _find_rows(tables, scratch, scratch.texts[u64((text - 1) % _RING)])
        waiting |= (text >= 2) << (text - 2) % _RING
        # Each waiting text takes a step, and more until the place that the next one needs is free.
        needed = 1 << (text + 1) % _RING if text <= len(lengths) else -1
        turn = waiting
        while turn:
            place = lowest_bit(u64(turn))
            waiting ^= _advance(tables, scratch, u64(place), answers) << place
            turn = turn & (turn - 1) or waiting * (waiting & needed != 0)


@inner
def _find_words(text: Points, tables: Tables, scratch: Scratch, held: Any) -> None:
    words = after(scratch.words, held.first)
    count = split(text, tables.alphabet, tables.by_kind, words)
    held.word, held.last = held.first, held.first + count
    for word in range(count):
        prefetch(tables.words, bucket_of(tables.words, words.keys[u64(word)]))


@inner
def _find_rows(tables: Tables, scratch: Scratch, held: Any) -> None:
    words, first = after(scratch.words, held.first), held.first
    weight = unread = f32(0)
    for word in range(held.last - first):
        at = u64(word)
        scratch.rows[u64(first + word)] = row = row_of(tables.words, words.keys[at])
        _fetch(tables, row)
        discount_repeat(words, word)
        scratch.steps[u64(first + word)] = np.int8(words.weights[at] * f32(WEIGHT_STEPS) + f32(0.5))
        weight += words.weights[at]
        unread += words.weights[at] * f32(min(words.ends[at] - words.starts[at], LONGEST) * (row == 0))
    held.scale = tables.scales[u64(min(np.int64(weight + f32(0.5)), TEMPERED - 1))]
    held.unread = unread


@inner
def _fetch(tables: Tables, row: Any) -> None:
    for line in range(0, _width(tables), 64):
        prefetch(tables.rows, np.int64(row) * _width(tables) + line)


@inner
def _advance(tables: Tables, scratch: Scratch, place: int, answers: Answers) -> bool:
    """Take a text's next step, and say whether it has its answer.

    Its known words are added up, and then the others are spelled one by one while the answer is in doubt.
    """
    held, totals, grams = scratch.texts[place], scratch.totals[place], scratch.grams[place]
    if held.first == held.last:
        answers.varieties[held.text] = -1
        if len(answers.probabilities):
            answers.probabilities[held.text] = 0
        return True
    if held.step == _KNOWN:
        _add_known(tables, scratch, held, totals)
    elif held.step == _GRAMS:
        letters, held.step = scratch.words.line[_place_of_word(scratch.words, held)][:LONGEST], _UNKNOWN
        for at in range(len(letters) + 1):
            grams[u64(at)] = gram_row(tables.grams, letters, at)
            _fetch(tables, grams[u64(at)])
        return False
    else:
        _add_unknown(tables, scratch, held, grams, totals)
    side, inside, outside = _standing(tables, totals, answers.sides)
    if _in_doubt(tables, answers, inside - outside, held.scale * held.unread):
        while held.word < held.last and scratch.rows[u64(held.word)]:
            held.word += 1
        if held.word < held.last:
            fetch_grams(tables.grams, scratch.words.line[_place_of_word(scratch.words, held)][:LONGEST])
            held.step = _GRAMS
            return False
    _answer(tables, totals, side, inside, outside, answers, held.text)
    return True


@inner
def _add_known(tables: Tables, scratch: Scratch, held: Any, totals: Floats) -> None:
    onto = tables.varieties[PRIOR]
    for start in range(held.first, held.last, _AT_ONCE):
        sums = no_sums(tables.blocks)
        for word in range(start, min(start + _AT_ONCE, held.last)):
            at = np.int64(scratch.rows[u64(word)]) * _width(tables)
            sums = add_row(sums, tables.rows, at, scratch.steps[u64(word)])
        add_scaled(totals, onto, held.scale * f32(1 / STEPS / WEIGHT_STEPS), sums)
        onto = totals


@inner
def _place_of_word(words: Words, held: Any) -> slice:
    return slice(held.first + words.starts[u64(held.word)], held.first + words.ends[u64(held.word)])


@inner
def _add_unknown(tables: Tables, scratch: Scratch, held: Any, grams: Points, totals: Floats) -> None:
    """A word's spelling tells for a variety as far as it is likelier there than anywhere, or than a loan."""
    words, spelled = scratch.words, scratch.spelled
    word, weight = words.line[_place_of_word(words, held)], words.weights[u64(held.word)]
    held.unread -= weight * f32(min(len(word), LONGEST))
    held.word += 1
    sums = no_sums(tables.blocks)
    for at in range(min(len(word), LONGEST) + 1):
        sums = add_row(sums, tables.rows, np.int64(grams[u64(at)]) * _width(tables), np.int8(1))
    add_scaled(spelled, tables.varieties[UNLISTED], f32(1 / STEPS), sums)
    anywhere = highest(spelled, tables.varieties[ZEROS], tables.blocks)
    span, share, floor = spans(word), tables.varieties[SHARE], tables.varieties[FLOOR]
    english = discount_english(np.exp(spelled[tables.english] - anywhere))
    weight *= held.scale * f32(RARE) * trust(word) * english
    for variety in range(len(spelled)):
        totals[variety] += weight * max(spelled[variety] - anywhere - share[variety], span * floor[variety])


@inner
def _standing(tables: Tables, totals: Floats, sides: NDArray[np.float32]) -> tuple[int, Any, Any]:
    """The side that is asked about, and the highest totals inside and outside it."""
    if len(sides) == 1:
        return 0, highest(totals, sides[0, 0], tables.blocks), highest(totals, sides[0, 1], tables.blocks)
    best = highest(totals, tables.varieties[ZEROS], tables.blocks)
    variety = place_of(totals, best, tables.blocks)
    return variety, best, highest(totals, sides[u64(variety), 1], tables.blocks)


@inner
def _in_doubt(tables: Tables, answers: Answers, lead: Any, unread: Any) -> Any:
    """Whether unknown words of so many letters could change the answer.

    Every language borrows English words, so the known ones may overstate English, but seldom understate it.
    """
    english_trails = (lead < 0) & (answers.sides[0, 0, u64(tables.english)] == 0)
    return (unread > 0) & (abs(lead) < tables.sure + tables.sure_a_letter * unread * f32(not english_trails))


@inner
def _answer(
    tables: Tables, totals: Floats, side: int, inside: Any, outside: Any, answers: Answers, text: int
) -> None:
    answers.varieties[u64(text)], best = side, max(inside, outside)
    if abs(inside - outside) > answers.decisive:
        answers.probabilities[u64(text)] = inside > outside
    elif len(answers.probabilities):
        total, part = sum_odds(totals, best, answers.sides[u64(side), 0], tables.blocks)
        answers.probabilities[u64(text)] = min(part / total, f32(1))
    for variety in range(len(totals) if len(answers.log_odds) else 0):
        answers.log_odds[text, variety] = totals[variety] - best


@compiled_with_gil
def score_string(address: int, kind: Any, string: int) -> tuple[int, float]:
    """The answer for the Python string with this `id`. The GIL keeps other threads off the arrays."""
    points, lengths, tables, scratch, answers = bound(address, kind)
    lengths[0] = string_length(string)
    copy_string(string, points.ctypes.data, LONGEST_TEXT, 0)
    score(points, lengths, tables, scratch, answers)
    return answers.varieties[0], answers.probabilities[0] if len(answers.probabilities) else 0.0
