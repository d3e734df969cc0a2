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

from tweetlang.classifier.evidence import ABSENT, FLOOR, NUMBER, PRIOR, Tables, Workspace, add_spelled
from tweetlang.classifier.gram_rows import fetch_spelling, find_grams, script_of
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.scorer import highest_of, place_of
from tweetlang.classifier.word_rows import HEAD, HEIGHT_BITS, HEIGHT_STEPS, REST, WordRows, fetch_row
from tweetlang.runtime.jit import inner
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
from tweetlang.text.alphabet import LATIN, SCRIPT
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import LONGEST, Floats, Words

PASSAGE = 128  # words; a longer text is tagged in equal parts
ADDED = 4  # candidates, at most


class Candidates(NamedTuple):
    """For one passage. Each candidate has a column, in one of two blocks."""

    varieties: Points  # of each column
    floors: Floats  # the log-probability that its variety borrows a word
    evidence: NDArray[np.float32]  # word x column, in log-odds; only differences within a row matter
    rows: Points  # of each word in the lexicon, or 0
    grams: NDArray[np.int64]  # of each word without a row, as `find_grams` writes them
    gram_counts: Points
    scores: Floats  # of each variety: its prior and its gains
    spelled: Floats
    work: Workspace

    @classmethod
    def fitting(cls, width: int) -> Candidates:
        return cls(
            np.arange(HEAD + BLOCK, dtype=np.int32),
            np.empty(HEAD + BLOCK, np.float32),
            np.empty((PASSAGE, HEAD + BLOCK), np.float32),
            np.empty(PASSAGE, np.int32),
            np.empty((PASSAGE, LONGEST + 1, 2), np.int64),
            np.empty(PASSAGE, np.int32),
            np.empty(width, np.float32),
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
    words: Words, first: int, count: int, tables: Tables, priors: Floats, least: Any, out: Candidates
) -> int:
    """For `count` words from `first` on. Returns how many candidates there are.

    One is added if its prior, and what its words gain over the first ones, come to at least `least`.
    """
    _look_up(words, first, count, tables, out)
    _add_up_gains(words, first, count, tables, priors, out)
    columns, blocks = HEAD, u64(1)
    while columns < HEAD + ADDED:
        best = highest_of(out.scores)
        if best < least:
            break
        out.varieties[columns] = variety = place_of(out.scores, best, tables.varieties[NUMBER])
        out.scores[variety] = ABSENT
        columns, blocks = columns + 1, blocks | u64(1) << u64(variety // BLOCK)
    for word in range(count * (blocks > u64(1))):
        if not out.rows[u64(word)]:
            grams, script = out.grams[u64(word)], script_of(words.line[letters_of(words, first + word)])
            fetch_spelling(
                tables.gram_rows, grams[: out.gram_counts[u64(word)]], tables.gram_columns[script], blocks
            )
    varieties, present = out.varieties[:columns], load(tables.varieties[PRIOR], 0)
    gather(tables.varieties[FLOOR], varieties, f32(0), out.floors)
    for word in range(count):
        evidence = out.evidence[u64(word)]
        if out.rows[u64(word)]:
            _read_row(tables, np.int64(out.rows[u64(word)]), varieties, evidence)
        else:
            _spell(words.line[letters_of(words, first + word)], word, blocks, tables, out)
            gather(out.spelled, varieties, f32(ABSENT), evidence)
        store(evidence, 0, where_equal(present, ABSENT, ABSENT, load(evidence, 0)))
    return columns


@inner
def _look_up(words: Words, first: int, count: int, tables: Tables, out: Candidates) -> None:
    """Each loop fetches what the next needs."""
    for word in range(count):
        prefetch(tables.words, bucket_of(tables.words, words.keys[u64(first + word)]))
    for word in range(count):
        out.rows[u64(word)] = row = np.int64(row_of(tables.words, words.keys[u64(first + word)]))
        if row:
            fetch_row(tables.word_rows, row)
            prefetch(tables.wide_tops, row * BLOCK * (row < len(tables.wide_tops)))
        else:
            fetch_grams(tables.grams, words.line[letters_of(words, first + word)][:LONGEST], tables.order)
    for word in range(count):
        if not out.rows[u64(word)]:
            letters, grams = words.line[letters_of(words, first + word)][:LONGEST], out.grams[u64(word)]
            out.gram_counts[u64(word)] = found = find_grams(
                tables.gram_rows, tables.grams, letters, tables.order, grams
            )
            fetch_spelling(tables.gram_rows, grams[:found], tables.gram_columns[script_of(letters)], u64(1))


@inner
def _add_up_gains(
    words: Words, first: int, count: int, tables: Tables, priors: Floats, out: Candidates
) -> None:
    """Score each later variety by how far its words suit it better than the best of the first ones.

    Hundreds of varieties spell in Latin letters, so there only the known words count.
    """
    scores, rows, unit = out.scores, tables.word_rows, f32(1) / tables.scoring.word_steps
    store(scores, 0, repeated(f32(ABSENT)))
    for at in range(HEAD, len(scores), BLOCK):
        store(scores, at, load(priors, at))
    for word in range(count):
        row, letters = np.int64(out.rows[u64(word)]), words.line[letters_of(words, first + word)]
        if row >= len(rows.wide):
            best = highest(_head(rows, row))
            for entry in rows.narrow[u64(row - len(rows.wide))].view(np.uint16)[HEAD // 2 :]:
                if not entry or _steps_of(entry) <= best:
                    break
                scores[u64(entry >> HEIGHT_BITS)] += f32(_steps_of(entry) - best) * unit
        elif row:
            best = highest(_head(rows, row))
            for at in range(HEAD, len(scores), BLOCK):
                if tables.wide_tops[u64(row), u64(at // BLOCK)] > best:
                    gains = larger(converted(load(rows.wide[u64(row)], at), i16) - best, 0)
                    store(scores, at, converted(gains, f32) * unit + load(scores, at))
        elif letters[0] & SCRIPT != LATIN:
            blocks = u64(1)
            for block in range(1, len(scores) // BLOCK):
                blocks |= u64(tables.gram_columns[script_of(letters), block] >= 0) << u64(block)
            _spell(letters, word, blocks, tables, out)
            top = highest(load(out.spelled, 0))
            for at in range(HEAD, len(scores), BLOCK):
                if blocks >> u64(at // BLOCK) & u64(1):
                    store(scores, at, larger(load(out.spelled, at) - top, 0) + load(scores, at))


@inner
def _head(rows: WordRows, row: int) -> Any:
    if row < len(rows.wide):
        return converted(load(rows.wide[u64(row)], 0), i16)
    return converted(load(rows.narrow[u64(row - len(rows.wide))], 0), i16)


@inner
def _steps_of(entry: Any) -> Any:
    return REST + HEIGHT_STEPS * np.int64(entry & ((1 << HEIGHT_BITS) - 1))


@inner
def _read_row(tables: Tables, row: int, varieties: Points, evidence: Floats) -> None:
    rows, unit = tables.word_rows, f32(1) / tables.scoring.word_steps
    store(evidence, 0, converted(_head(rows, row), f32) * unit)
    store(evidence, HEAD, repeated(f32(ABSENT)))
    for column in range(HEAD, len(varieties)):
        steps = np.int64(rows.wide[u64(row), u64(varieties[column])]) if row < len(rows.wide) else REST
        if row >= len(rows.wide):
            for entry in rows.narrow[u64(row - len(rows.wide))].view(np.uint16)[HEAD // 2 :]:
                steps = _steps_of(entry) if entry >> HEIGHT_BITS == varieties[column] else steps
        evidence[column] = f32(steps) * unit


@inner
def _spell(letters: Points, word: int, blocks: Any, tables: Tables, out: Candidates) -> None:
    """Write the word's evidence in these blocks of `out.spelled`."""
    for at in range(0, len(out.spelled), BLOCK):
        if blocks >> u64(at // BLOCK) & u64(1):
            store(out.spelled, at, repeated(f32(0)))
    grams = out.grams[u64(word)][: out.gram_counts[u64(word)]]
    add_spelled(tables, letters, grams, f32(1), (blocks, blocks), out.work, out.spelled)
