"""Kernels that shortlist the varieties that a passage's words could be in, for `span_kernels`.

A *variety* is one way of writing a language, and a *passage* is a run of words that are tagged together. The
first `HEAD` varieties (the *head*), which are the likeliest, are always candidates. Of the hundreds of
others, a few are added if some words fit them better than any variety of the head.

A word's *evidence* is its log-odds for each variety. A known word has it in a *row* of the model's word table
(the *lexicon*), and an unknown word is *spelled*: scored by a character n-gram model. Varieties are processed
in *blocks* of `BLOCK`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import int16 as i16
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT, FLOOR, NUMBER, PRIOR, Tables, Totals, Workspace, add_spelled
from tweetlang.classifier.gram_rows import fetch_spelling, find_grams, script_of
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.word_rows import HEAD, fetch_row, sum_rows
from tweetlang.runtime import vectors
from tweetlang.runtime.jit import inner
from tweetlang.runtime.vectors import BLOCK, converted, highest, larger, load, repeated, store
from tweetlang.text.alphabet import LATIN, SCRIPT
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import LONGEST, Floats, Words, extent

PASSAGE = 128  # The most words that are tagged together. A longer text is cut into equal passages.
ADDED = 4  # The most candidates beyond the head.
_ONE = np.ones(1, np.float32)


class Candidates(NamedTuple):
    """The arrays for one passage. Each candidate has a column, in one of two blocks."""

    varieties: Points  # The variety of each column.
    floors: Floats  # The log-probability that each column's variety borrows a word.
    evidence: NDArray[np.float32]  # Word x column, in log-odds. Only differences within a row matter.
    rows: Points  # Each word's row in the lexicon, or 0.
    decoded: NDArray[np.int16]  # Word x variety: those rows in full.
    gains: NDArray[np.int16]  # For each variety, by how much the known words prefer it to the head.
    grams: NDArray[np.int64]  # For each unknown word, what `find_grams` wrote.
    gram_counts: Points
    scores: Floats  # For each variety, its prior plus its gains.
    spelled: Floats  # For each variety, the evidence of one unknown word.
    work: Workspace

    @classmethod
    def fitting(cls, width: int) -> Candidates:
        return cls(
            np.arange(HEAD + BLOCK, dtype=np.int32),
            np.empty(HEAD + BLOCK, np.float32),
            np.empty((PASSAGE, HEAD + BLOCK), np.float32),
            np.empty(PASSAGE, np.int32),
            np.empty((PASSAGE, width), np.int16),
            np.empty(width, np.int16),
            np.empty((PASSAGE, LONGEST + 1, 2), np.int64),
            np.empty(PASSAGE, np.int32),
            np.empty(width, np.float32),
            np.empty(width, np.float32),
            Workspace.fitting(width),
        )


@inner
def best_of(scores: Floats, numbers: Floats) -> tuple[int, Any]:
    """Return the position and value of the highest score. `numbers` holds 0, 1, 2 and so on."""
    best, found = load(scores, 0), repeated(f32(0))
    for at in range(BLOCK, len(scores), BLOCK):
        best = larger(best, load(scores, at))
    top = highest(best)
    for at in range(0, len(scores), BLOCK):
        found = vectors.where_equal(load(scores, at), top, load(numbers, at), found)
    return int(highest(found)), top


@inner
def gather(by_variety: Floats, varieties: Points, otherwise: Any, by_column: Floats) -> None:
    """Copy each candidate's value to its column, and fill the unused columns with `otherwise`."""
    store(by_column, 0, converted(load(by_variety, 0), f32))
    store(by_column, HEAD, repeated(otherwise))
    for column in range(HEAD, len(varieties)):
        by_column[column] = by_variety[u64(varieties[column])]


@inner
def find_candidates(
    words: Words, first: int, count: int, tables: Tables, priors: Floats, least: Any, out: Candidates
) -> int:
    """Fill `out` for the `count` words from `first` on, and return the number of candidates.

    A variety beyond the head is added if its prior plus its gains comes to at least `least`.
    """
    _look_up(words, first, count, tables, out)
    _add_up_gains(words, first, count, tables, priors, out)
    columns, blocks = HEAD, u64(1)
    while columns < HEAD + ADDED:
        variety, score = best_of(out.scores, tables.varieties[NUMBER])
        if score < least:
            break
        out.varieties[columns], out.scores[variety] = variety, ABSENT
        columns, blocks = columns + 1, blocks | u64(1) << u64(variety // BLOCK)
    varieties, present = out.varieties[:columns], load(tables.varieties[PRIOR], 0)
    gather(tables.varieties[FLOOR], varieties, f32(0), out.floors)
    for word in range(count):
        evidence = out.evidence[u64(word)]
        if out.rows[u64(word)]:
            gather(out.decoded[u64(word)], varieties, f32(ABSENT), evidence)
            for at in range(0, columns, BLOCK):
                store(evidence, at, load(evidence, at) * (f32(1) / tables.scoring.word_steps))
        else:
            _spell(words.line[extent(words, first + word)], word, blocks, tables, out)
            gather(out.spelled, varieties, f32(ABSENT), evidence)
        store(evidence, 0, vectors.where_equal(present, ABSENT, ABSENT, load(evidence, 0)))
    return columns


@inner
def _look_up(words: Words, first: int, count: int, tables: Tables, out: Candidates) -> None:
    """Find each word's row, or else its n-grams. Each loop prefetches what the next one reads."""
    for word in range(count):
        vectors.prefetch(tables.words, bucket_of(tables.words, words.keys[u64(first + word)]))
    for word in range(count):
        out.rows[u64(word)] = row = np.int64(row_of(tables.words, words.keys[u64(first + word)]))
        fetch_row(tables.word_rows, row)
        if not row:
            fetch_grams(tables.grams, words.line[extent(words, first + word)][:LONGEST], tables.order)
    for word in range(count):
        if not out.rows[u64(word)]:
            letters, grams = words.line[extent(words, first + word)][:LONGEST], out.grams[u64(word)]
            found = find_grams(tables.gram_rows, tables.grams, letters, tables.order, grams)
            out.gram_counts[u64(word)] = found
            fetch_spelling(tables.gram_rows, grams[:found], tables.gram_columns[script_of(letters)], u64(1))


@inner
def _add_up_gains(
    words: Words, first: int, count: int, tables: Tables, priors: Floats, out: Candidates
) -> None:
    """Score each variety beyond the head by how much better its words fit it than the best of the head.

    Hundreds of varieties use Latin letters, so unknown words in that script are too slow to count here.
    """
    scores, gains = out.scores, out.gains
    store(scores, 0, repeated(f32(ABSENT)))
    for at in range(HEAD, len(scores), BLOCK):
        store(scores, at, load(priors, at))
        store(gains, at, repeated(i16(0)))
    for word in range(count):
        row, letters = out.decoded[u64(word)], words.line[extent(words, first + word)]
        if out.rows[u64(word)]:
            sum_rows(tables.word_rows, out.rows[word : word + 1], _ONE, f32(1), row)
            best = highest(load(row, 0))
            for at in range(HEAD, len(scores), BLOCK):
                store(gains, at, larger(load(row, at) - best, 0) + load(gains, at))
        elif letters[0] & SCRIPT != LATIN:
            blocks = u64(1)
            for block in range(1, len(scores) // BLOCK):
                blocks |= u64(tables.gram_columns[script_of(letters), block] >= 0) << u64(block)
            _spell(letters, word, blocks, tables, out)
            top = highest(load(out.spelled, 0))
            for at in range(HEAD, len(scores), BLOCK):
                if blocks >> u64(at // BLOCK) & u64(1):
                    store(scores, at, larger(load(out.spelled, at) - top, 0) + load(scores, at))
    for at in range(HEAD, len(scores), BLOCK):
        known = converted(load(gains, at), f32) * (f32(1) / tables.scoring.word_steps)
        store(scores, at, known + load(scores, at))


@inner
def _spell(letters: Points, word: int, blocks: Any, tables: Tables, out: Candidates) -> None:
    """Write an unknown word's evidence to these blocks of `out.spelled`."""
    for at in range(0, len(out.spelled), BLOCK):
        if blocks >> u64(at // BLOCK) & u64(1):
            store(out.spelled, at, repeated(f32(0)))
    grams = out.grams[u64(word)][: out.gram_counts[u64(word)]]
    add_spelled(tables, letters, grams, f32(1), blocks, blocks, out.work, Totals(out.spelled, out.work.tops))
