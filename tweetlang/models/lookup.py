"""The kernels that score texts with a lexicon. tests/plain_lexicon.py states them in plain Python.

A *lane* is one way of writing a language, and a row holds a word's evidence for every lane.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.models.index import Buckets, bucket_of, gram_row, row_of
from tweetlang.text.compiling import compiled, compiled_with_gil, inner
from tweetlang.text.packing import LONGEST_TEXT, Points, copy_string, string_length
from tweetlang.text.splitting import LONGEST, ROOM, Floats, Words, after, split
from tweetlang.text.vectors import BLOCK, above, add_block, add_scaled, highest, lowest_bit, no_sums, prefetch
from tweetlang.text.weighing import RARE, discount_english, discount_repeat, spans, trust

STEPS = 8  # of a row's numbers in one unit of log-odds
WEIGHT_STEPS = 16  # of a word's weight
NEGLIGIBLE = 12.0  # log-odds behind the best lane, from which a lane is left out of the probabilities
TEMPERED = 256  # entries in the table of scales
# The rows of `Tables.lanes`.
PRIOR, UNLISTED, SHARE, FLOOR = range(4)

_AT_ONCE = 16  # words whose sums fit 16 bits
_GROUP = 16  # texts whose rows are fetched from memory together


class Tables(NamedTuple):
    alphabet: Points
    by_kind: Floats
    buckets: Buckets
    rows: NDArray[np.int8]  # row after row; row 0 is all zeros
    lanes: NDArray[np.float32]  # log-probabilities: of a lane, its unlisted words, its share, its borrowing
    groups: Points  # lanes of languages that count as each other share a number
    scales: Floats  # of the evidence, by the sum of a text's weights
    english: int  # its lane
    sure: np.float32  # log-odds by which the known words must lead, for the others to go unread
    sure_a_word: np.float32  # and this much more for each of those


class Scratch(NamedTuple):
    words: Words
    rows: Points
    counts: Points
    scales: Floats
    totals: Floats
    spelled: Floats
    masses: Floats  # of each group; all zeros between texts

    @classmethod
    def fitting(cls, width: int) -> Scratch:
        room = 2 * ROOM
        floats = np.zeros((4, width), np.float32)
        return cls(Words.empty(room), np.empty(room, np.int32), np.empty(_GROUP + 1, np.int32), *floats)


class Answers(NamedTuple):
    """What is asked of each text, and where it is written."""

    wanted: NDArray[np.uint64]  # a bit for each lane. With none, the likeliest group is wanted
    lanes: Points  # the likeliest lane of the likeliest group; -1 without words
    probabilities: NDArray[np.float64]  # of the wanted lanes together
    log_odds: NDArray[np.float32]  # text x lane, unless it has no rows


@inner
def steps_of(weight: Any) -> Any:
    return np.int8(weight * f32(WEIGHT_STEPS) + f32(0.5))


@inner
def _add_known(tables: Tables, scratch: Scratch, first: int, last: int, scale: Any) -> None:
    width = len(scratch.totals)
    for block in range(0, width, BLOCK):
        onto = tables.lanes[PRIOR]
        for start in range(first, last, _AT_ONCE):
            sums = no_sums()
            for word in range(start, min(start + _AT_ONCE, last)):
                at = np.int64(scratch.rows[u64(word)]) * width + block
                sums = add_block(tables.rows, at, steps_of(scratch.words.weights[u64(word)]), sums)
            add_scaled(scratch.totals, block, scale * f32(1 / STEPS / WEIGHT_STEPS), sums, onto)
            onto = scratch.totals


@inner
def _add_unknown(tables: Tables, scratch: Scratch, word: Points, weight: Any) -> None:
    """A word's spelling tells for a lane as far as it is likelier there than anywhere, or than a loan."""
    spelled, width = scratch.spelled, len(scratch.totals)
    letters, grams = word[:LONGEST], scratch.rows[-LONGEST - 1 :]
    for at in range(len(letters) + 1):
        grams[u64(at)] = gram_row(tables.buckets, letters, at)
        for block in range(0, width, BLOCK):
            prefetch(tables.rows, np.int64(grams[u64(at)]) * width + block)
    anywhere = f32(-np.inf)
    for block in range(0, width, BLOCK):
        sums = no_sums()
        for at in range(len(letters) + 1):
            sums = add_block(tables.rows, np.int64(grams[u64(at)]) * width + block, np.int8(1), sums)
        add_scaled(spelled, block, f32(1 / STEPS), sums, tables.lanes[UNLISTED])
        anywhere = max(anywhere, highest(spelled, block))
    span, share, floor = spans(word), tables.lanes[SHARE], tables.lanes[FLOOR]
    weight *= f32(RARE) * trust(word) * discount_english(np.exp(spelled[tables.english] - anywhere))
    for lane in range(width):
        scratch.totals[lane] += weight * max(spelled[lane] - anywhere - share[lane], span * floor[lane])


@inner
def _best(totals: Floats) -> Any:
    best = highest(totals, 0)
    for block in range(BLOCK, len(totals), BLOCK):
        best = max(best, highest(totals, block))
    return best


@inner
def _in_doubt(tables: Tables, totals: Floats, wanted: NDArray[np.uint64], limit: Any) -> Any:
    """Whether the lanes above the limit give different answers."""
    lowest, top = np.int32(len(totals)), np.int32(-1)
    yes = no = asked = u64(0)
    for block in range(len(wanted)):
        near = above(totals, block * BLOCK, limit)
        yes, no, asked = yes | near & wanted[block], no | near & ~wanted[block], asked | wanted[block]
        while near:
            group = tables.groups[u64(block * BLOCK + lowest_bit(near))]
            lowest, top = min(lowest, group), max(top, group)
            if lowest != top and not asked:
                break
            near &= near - u64(1)
    return (yes != 0) & (no != 0) if asked else lowest != top


@inner
def _answer(tables: Tables, scratch: Scratch, best: Any, answers: Answers, text: int) -> None:
    totals, masses, groups = scratch.totals, scratch.masses, tables.groups
    lanes = scratch.rows[-len(totals) :]
    total = wanted = f32(0)
    count = asked = 0
    for block in range(len(answers.wanted)):
        asked += answers.wanted[block] != 0
        near = above(totals, block * BLOCK, best - f32(NEGLIGIBLE)) | answers.wanted[block]
        while near:
            bit = lowest_bit(near)
            near &= near - u64(1)
            lanes[u64(count)] = lane = block * BLOCK + bit
            mass = np.exp(totals[u64(lane)] - best)
            total += mass
            wanted += mass if answers.wanted[block] >> u64(bit) & u64(1) else f32(0)
            masses[u64(groups[u64(lane)])] += mass
            count += 1
    winner, most = lanes[0], f32(0)
    for lane in lanes[:count]:
        mass = masses[u64(groups[u64(lane)])]
        if mass > most or (mass == most and totals[u64(lane)] > totals[u64(winner)]):
            winner, most = lane, mass
    answers.lanes[text], answers.probabilities[text] = winner, (wanted if asked else most) / total
    for lane in lanes[:count]:
        masses[u64(groups[u64(lane)])] = 0


@compiled
def score(
    points: Points, lengths: NDArray[np.int64], tables: Tables, scratch: Scratch, answers: Answers
) -> None:
    """Several texts are split before any is looked up, so that nothing waits for memory."""
    words, width = scratch.words, len(scratch.totals)
    start = done = 0
    while done < len(lengths):
        group = letters = count = 0
        while group < _GROUP and done + group < len(lengths) and letters < LONGEST_TEXT - 1024:
            length = lengths[done + group]
            own = points[start : start + length]
            found = split(own, tables.alphabet, tables.by_kind, after(words, letters, count))
            weight = f32(0)
            for word in range(count, count + found):
                words.starts[u64(word)] += letters
                words.ends[u64(word)] += letters
                prefetch(tables.buckets, bucket_of(tables.buckets, words.keys[u64(word)]))
                discount_repeat(words, count, word)
                weight += words.weights[u64(word)]
            scratch.counts[group] = count
            scratch.scales[group] = tables.scales[u64(min(np.int64(weight + f32(0.5)), TEMPERED - 1))]
            group, letters, count, start = group + 1, letters + length + 2, count + found, start + length
        scratch.counts[group] = count
        for word in range(count):
            scratch.rows[u64(word)] = row = row_of(tables.buckets, words.keys[u64(word)])
            prefetch(tables.rows, np.int64(row) * width)
            prefetch(tables.rows, np.int64(row) * width + BLOCK)
        for text in range(group):
            _score_one(tables, scratch, text, answers, done + text)
        done += group


@inner
def _score_one(tables: Tables, scratch: Scratch, member: int, answers: Answers, text: int) -> None:
    words, first, last = scratch.words, scratch.counts[member], scratch.counts[member + 1]
    if first == last:
        answers.lanes[text], answers.probabilities[text] = -1, 0
        return
    scale, unread = scratch.scales[member], f32(0)
    _add_known(tables, scratch, first, last, scale)
    for word in range(first, last):
        if not scratch.rows[u64(word)]:
            unread += words.weights[u64(word)] * spans(words.line[words.starts[word] : words.ends[word]])
    best = _best(scratch.totals)
    if unread and _in_doubt(
        tables, scratch.totals, answers.wanted, best - tables.sure - tables.sure_a_word * scale * unread
    ):
        for word in range(first, last):
            if not scratch.rows[u64(word)]:
                letters = words.line[words.starts[word] : words.ends[word]]
                _add_unknown(tables, scratch, letters, scale * words.weights[u64(word)])
        best = _best(scratch.totals)
    _answer(tables, scratch, best, answers, text)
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
    return answers.lanes[0], answers.probabilities[0]
