"""The kernels that choose which varieties a passage's words could be in, and give their evidence for those.

The first `HEAD` varieties, which are the likeliest, are always candidates. Of the hundreds of others, a few
are added if some words suit them better than any of those.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import int16 as i16
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT, FLOOR, NUMBER, PRIOR, Tables, Workspace, add_word
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.lookup import highest_of, place_of
from tweetlang.classifier.word_rows import HEAD, add_row, fetch_row
from tweetlang.runtime.compiling import inner
from tweetlang.runtime.vectors import (
    BLOCK,
    converted,
    highest,
    larger,
    load,
    prefetch,
    repeated,
    store,
    where_equal,
)
from tweetlang.text.packing import Points
from tweetlang.text.splitting import LONGEST, Floats, Words

PASSAGE = 128  # words, whose sums fit 16 bits; a longer text is tagged in equal parts
ADDED = 6  # candidates, at most
LEAST = -6.0  # the log-probability of one that is added, with what its words gain over the first ones
_DEEPEST = -255  # steps below its best variety, for a spelled word


class Candidates(NamedTuple):
    """For one passage. Evidence has a column for each candidate, in two blocks."""

    varieties: Points  # of each column
    evidence: NDArray[np.float32]  # word x column, in log-odds; only differences within a row matter
    floors: Floats  # the log-probability that each column's variety borrows a word
    rows: Points  # of each word in the lexicon
    steps: NDArray[np.int16]  # word x variety
    gains: NDArray[np.int16]
    scores: Floats
    work: Workspace

    @classmethod
    def fitting(cls, width: int) -> Candidates:
        return cls(
            np.arange(HEAD + BLOCK, dtype=np.int32),
            np.zeros((PASSAGE, HEAD + BLOCK), np.float32),
            np.empty(HEAD + BLOCK, np.float32),
            np.empty(PASSAGE, np.int32),
            np.empty((PASSAGE, width), np.int16),
            np.empty(width, np.int16),
            np.empty(width, np.float32),
            Workspace.fitting(width),
        )


@inner
def letters_of(words: Words, word: int) -> slice:
    return slice(words.starts[u64(word)], words.ends[u64(word)])


@inner
def gather(by_variety: Floats, varieties: Points, otherwise: Any, by_column: Floats) -> None:
    store(by_column, 0, load(by_variety, 0))
    store(by_column, HEAD, repeated(otherwise))
    for column in range(HEAD, len(varieties)):
        by_column[column] = by_variety[u64(varieties[column])]


@inner
def find_candidates(
    words: Words, first: int, count: int, tables: Tables, priors: Floats, out: Candidates
) -> int:
    """For `count` words from `first` on. Returns how many candidates there are."""
    _write_steps(words, first, count, tables, out)
    scores, unit, columns = out.scores, f32(1) / tables.scoring.word_steps, HEAD
    store(scores, 0, repeated(f32(ABSENT)))
    for at in range(HEAD, len(scores), BLOCK):
        store(scores, at, converted(load(out.gains, at), f32) * unit + load(priors, at))
    while columns < HEAD + ADDED:
        best = highest_of(scores)
        if best < LEAST:
            break
        out.varieties[columns] = variety = place_of(scores, best, tables.varieties[NUMBER])
        scores[variety] = ABSENT
        columns += 1
    present = load(tables.varieties[PRIOR], 0)
    gather(tables.varieties[FLOOR], out.varieties[:columns], f32(0), out.floors)
    for word in range(count):
        steps, evidence = out.steps[u64(word)], out.evidence[u64(word)]
        store(evidence, 0, where_equal(present, ABSENT, ABSENT, converted(load(steps, 0), f32) * unit))
        store(evidence, HEAD, repeated(f32(ABSENT)))
        for column in range(HEAD, columns):
            evidence[u64(column)] = f32(steps[u64(out.varieties[u64(column)])]) * unit
    return columns


@inner
def _write_steps(words: Words, first: int, count: int, tables: Tables, out: Candidates) -> None:
    """Each word's evidence for every variety, and each variety's gains. Each loop fetches for the next."""
    for word in range(count):
        prefetch(tables.words, bucket_of(tables.words, words.keys[u64(first + word)]))
    for word in range(count):
        out.rows[u64(word)] = row = row_of(tables.words, words.keys[u64(first + word)])
        fetch_row(tables.word_rows, np.int64(row))
        if not row:
            fetch_grams(tables.grams, words.line[letters_of(words, first + word)][:LONGEST])
    _clear(out.gains)
    for word in range(count):
        steps = out.steps[u64(word)]
        if out.rows[u64(word)]:
            _clear(steps)
            add_row(tables.word_rows, np.int64(out.rows[u64(word)]), 1, steps)
        else:
            _spell(words.line[letters_of(words, first + word)], tables, out, steps)
        best = highest(load(steps, 0))
        for at in range(HEAD, len(steps), BLOCK):
            store(out.gains, at, load(out.gains, at) + larger(load(steps, at) - best, 0))


@inner
def _clear(steps: NDArray[np.int16]) -> None:
    for at in range(0, len(steps), BLOCK):
        store(steps, at, repeated(i16(0)))


@inner
def _spell(word: Points, tables: Tables, out: Candidates, steps: NDArray[np.int16]) -> None:
    scores = out.scores
    for at in range(0, len(scores), BLOCK):
        store(scores, at, repeated(f32(0)))
    add_word(tables, np.int64(0), word, tables.scoring.word_steps, out.work, scores)
    best = highest_of(scores)
    for variety in range(len(steps)):
        steps[variety] = np.int32(max(scores[variety] - best, f32(_DEEPEST)))
