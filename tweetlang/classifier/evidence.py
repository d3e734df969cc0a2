"""The kernels that give one word's evidence for every variety: from its row, or else from its spelling."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import int16 as i16
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.gram_rows import GramRows, find_grams, script_of, sum_corrections, sum_grams
from tweetlang.classifier.index import Buckets, row_of
from tweetlang.classifier.word_rows import WordRows, add_row
from tweetlang.runtime.compiling import compiled, inner
from tweetlang.runtime.vectors import BLOCK, aligned, converted, highest, larger, load, repeated, store
from tweetlang.text.packing import Points
from tweetlang.text.splitting import LONGEST, Floats, Words, split
from tweetlang.text.weighing import discount_english, spans, trust

# The rows of `Tables.varieties`: the log-probabilities of a variety, of its unlisted words, of its share of
# all words and of its borrowing one; and its own number.
PRIOR, UNLISTED, SHARE, FLOOR, NUMBER = range(5)
ABSENT = -1e9  # the log-probability of a variety that only fills a block


class Scoring(NamedTuple):
    """Every constant that a lexicon's answers depend on, beside its `Tempering` and its tokeniser."""

    word_steps: float  # of a word's row, in one unit of log-odds
    gram_steps: float
    correction_steps: float  # of a gram's correction
    weight_steps: float  # of a known word's weight
    rare: float  # this and the next four are explained in `tweetlang.text.weighing`
    english: float
    repeated: float
    not_latin: float
    one_letter: float
    longest: float  # code points of a text that are read
    long_from: float  # words from which a text is read in passages
    passage: float  # words in one
    passage_lead: float  # log-odds by which one passage can set a variety back, at most


class Tables(NamedTuple):
    """A lexicon as the kernels take it."""

    alphabet: Points
    by_kind: Floats
    words: Buckets
    grams: Buckets
    word_rows: WordRows
    gram_rows: GramRows
    varieties: NDArray[np.float32]  # filled up to whole blocks
    scales: Floats  # of the evidence, by the sum of a text's weights
    scoring: Scoring
    english: int  # the variety that all others borrow from
    sure: np.float32  # log-odds by which the answer must lead, for the unknown words left to go unread
    sure_a_letter: np.float32  # and this much more for each letter of those


class Workspace(NamedTuple):
    """For one thread."""

    sums: NDArray[np.int16]  # all zeros between uses
    spelled: Floats
    grams: Points

    @classmethod
    def fitting(cls, width: int) -> Workspace:
        return cls(aligned(width, np.int16), aligned(width, np.float32), np.empty(LONGEST + 1, np.int32))


@inner
def add_sums(sums: NDArray[np.int16], level: Any, scale: Any, onto: Floats, totals: Floats) -> None:
    """`totals = onto + scale * (sums + level)`, and the sums are cleared."""
    for at in range(0, len(sums), BLOCK):
        store(totals, at, converted(load(sums, at) + level, f32) * scale + load(onto, at))
        store(sums, at, repeated(i16(0)))


@inner
def add_spelled(
    tables: Tables, word: Points, grams: Points, weight: Any, spelled: Floats, totals: Floats
) -> None:
    """A word's spelling tells for a variety as far as it is likelier there than anywhere, or than a loan."""
    rows, numbers, scoring, script = tables.gram_rows, tables.varieties, tables.scoring, script_of(word)
    best, column = repeated(f32(ABSENT)), 0
    for at in range(0, len(totals), BLOCK):
        block = repeated(f32(ABSENT))
        if rows.blocks[script, u64(at // BLOCK)]:
            sums = converted(sum_grams(rows, script, grams, column), f32)
            block, column = sums * (1 / scoring.gram_steps) + load(numbers[UNLISTED], at), column + BLOCK
        store(spelled, at, block)
        best = larger(best, block)
    anywhere, span = highest(best), spans(word)
    corrections = converted(sum_corrections(rows, grams), f32)
    store(totals, 0, corrections * (weight / scoring.correction_steps) + load(totals, 0))
    weight *= scoring.rare * trust(word, scoring.not_latin, scoring.one_letter)
    weight *= discount_english(np.exp(spelled[u64(tables.english)] - anywhere), scoring.english)
    for at in range(0, len(totals), BLOCK):
        own = load(spelled, at) - anywhere - load(numbers[SHARE], at)
        store(totals, at, larger(own, load(numbers[FLOOR], at) * span) * weight + load(totals, at))


@compiled
def add_word(tables: Tables, row: int, word: Points, weight: Any, work: Workspace, totals: Floats) -> None:
    """Add `weight` times a word's evidence, in log-odds. `row` is `row_of(tables.words, its key)`."""
    if row:
        level = add_row(tables.word_rows, row, 1, work.sums)
        add_sums(work.sums, level, weight / tables.scoring.word_steps, totals, totals)
    else:
        count = find_grams(tables.gram_rows, tables.grams, word[:LONGEST], work.grams)
        add_spelled(tables, word, work.grams[:count], weight, work.spelled, totals)


@compiled
def add_each_word(text: Points, tables: Tables, words: Words, work: Workspace, out: Any) -> None:
    """`out` is word x variety."""
    for at in range(min(split(text, tables.alphabet, tables.by_kind, words), len(out))):
        row, word = (
            np.int64(row_of(tables.words, words.keys[at])),
            words.line[words.starts[at] : words.ends[at]],
        )
        add_word(tables, row, word, f32(1), work, out[at])
