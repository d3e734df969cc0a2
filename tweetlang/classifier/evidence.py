"""The kernels that give one word's evidence for every variety: from its row, or else from its spelling."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import int16 as i16
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.gram_rows import (
    Found,
    GramRows,
    fetch_spelling,
    find_grams,
    script_of,
    sum_corrections,
    sum_grams,
)
from tweetlang.classifier.index import Buckets, row_of
from tweetlang.classifier.word_rows import REST, Bytes, WordRows, add_narrow
from tweetlang.runtime.jit import compiled, inner
from tweetlang.runtime.vectors import (
    BLOCK,
    aligned,
    converted,
    highest,
    larger,
    load,
    next_block,
    repeated,
    store,
)
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import LONGEST, Floats, Words, split
from tweetlang.text.word_weights import discount_english, spans, trust

# The rows of `Tables.varieties`: the log-probabilities of a variety, of its unlisted words, of its share of
# all words and of its borrowing one; its own number; and a prior that favours none.
PRIOR, UNLISTED, SHARE, FLOOR, NUMBER, LEVEL = range(6)
ABSENT = -1e9  # the log-probability of a variety that only fills a block
_LOWEST = -(2**15)

Picks = NDArray[np.int32]  # word x (its row, and what that is multiplied by)
# Few enough for their sums to fit 16 bits: the level of the narrow ones, the wide ones, and a scale for both.
Rows = tuple[int, Picks, Any]


class Scoring(NamedTuple):
    """Every constant that a lexicon's answers depend on, beside its `Tempering` and its tokeniser."""

    word_steps: float  # of a word's row, in one unit of log-odds
    gram_steps: float
    correction_steps: float  # of a gram's correction
    weight_steps: float  # of a known word's weight
    rare: float  # this and the next four are explained in `tweetlang.text.word_weights`
    english: float
    repeated: float
    not_latin: float
    one_letter: float
    longest: float  # code points of a text that are read
    long_from: float  # words from which a text is read in passages
    passage: float  # words in one
    passage_lead: float  # log-odds by which one passage can set a variety back, at most
    long_text: float  # code points that it must have too: Japanese has many short runs of one script
    plain_letters: float  # unread ones, beyond which the doubt that they leave grows as their root
    contending: float  # log-odds beyond that doubt, within which a block of varieties is spelled for
    negligible: float  # log-odds behind the likeliest, from which a block adds nothing to a probability
    caution: float  # log-odds by which the unknown variety is lifted where it is far behind
    caution_a_word: float  # and this much more for each word, since a longer text has more chance to fit
    caution_not_latin: float  # and for each in another script, which few varieties compete for
    cautious_lead: float  # over that variety, below which it is squeezed rather than lifted
    latin_lead: float  # log-odds that a word in Latin letters is taken to add to a lead


class Tables(NamedTuple):
    """A lexicon as the kernels take it."""

    alphabet: Points
    by_kind: Floats
    words: Buckets
    grams: Buckets
    word_rows: WordRows
    gram_rows: GramRows
    varieties: NDArray[np.float32]  # filled up to whole blocks
    prior_tops: Floats  # the highest prior in each block of varieties
    wide_tops: Bytes  # wide row x block: the same for its numbers
    gram_columns: NDArray[np.int64]  # script x block: where that starts in a gram's row, or -1
    scales: Floats  # of the evidence, by the sum of a text's weights
    scoring: Scoring
    order: int  # letters in the longest n-gram
    english: int  # the variety that all others borrow from
    unknown: int  # the variety of a language that the lexicon lacks
    sure: np.float32  # log-odds by which the answer must lead, for the unknown words left to go unread
    sure_a_letter: np.float32  # and this much more for each letter of those


class Workspace(NamedTuple):
    """For one thread."""

    sums: NDArray[np.int16]  # of narrow rows
    spelled: Floats
    grams: Found
    most: NDArray[np.int16]  # the highest of each block of the sums
    bounds: Floats
    pick: Picks  # of one word
    tops: Floats  # the highest of each block of the totals that were written last

    @classmethod
    def fitting(cls, width: int) -> Workspace:
        grams, tops = np.empty((LONGEST + 1, 2), np.int64), np.full(BLOCK, ABSENT, np.float32)
        return cls(
            aligned(width, np.int16),
            aligned(width, np.float32),
            grams,
            np.zeros(BLOCK, np.int16),
            np.zeros(BLOCK, np.float32),
            np.ones((1, 2), np.int32),
            tops,
        )


@inner
def every_block(totals: Floats) -> Any:
    return (u64(1) << u64(len(totals) // BLOCK)) - u64(1)


@inner
def blocks_above(tops: Floats, least: Any, totals: Floats) -> Any:
    blocks = u64(0)
    for block in range(len(totals) // BLOCK):
        blocks |= u64(tops[u64(block)] >= least) << u64(block)
    return blocks


@inner
def write(totals: Floats, block: int, numbers: Any, work: Workspace) -> None:
    store(totals, block * BLOCK, numbers)
    work.tops[u64(block)] = highest(numbers)


@inner
def sum_narrow(tables: Tables, narrow: Picks, work: Workspace) -> int:
    """Start the sums with these rows. Returns their level: what is still to be added to each sum."""
    head, level = repeated(i16(0)), 0
    for at in range(BLOCK, len(work.sums), BLOCK):
        store(work.sums, at, head)
    for at in range(len(narrow)):
        head = head + add_narrow(tables.word_rows, narrow[u64(at), 0], narrow[u64(at), 1], work.sums)
        level += REST * narrow[u64(at), 1]
    store(work.sums, 0, head)
    return level


@inner
def add_sums(tables: Tables, rows: Rows, blocks: Any, work: Workspace, onto: Floats, totals: Floats) -> None:
    """`totals = onto + the rows`, in a set of blocks."""
    level, wide, scale = rows
    while blocks:
        block, blocks = next_block(blocks)
        own = _add_wide(load(work.sums, block * BLOCK) + level, tables.word_rows.wide, wide, block * BLOCK)
        write(totals, block, converted(own, f32) * scale + load(onto, block * BLOCK), work)


@inner
def find_bounds(tables: Tables, rows: Rows, work: Workspace) -> None:
    """For each block after the head, what the prior and the rows come to at most. That is quick to find."""
    level, wide, scale = rows
    for at in range(BLOCK, len(work.sums), BLOCK):  # these sums are never negative, but may look so
        work.most[u64(at) // u64(BLOCK)] = highest(load(work.sums, at) + _LOWEST) - _LOWEST
    most = _add_wide(load(work.most, 0) + level, tables.wide_tops, wide, 0)
    store(work.bounds, 0, converted(most, f32) * scale + load(tables.prior_tops, 0))


@inner
def _add_wide(sums: Any, rows: Bytes, picks: Picks, column: int) -> Any:
    for at in range(len(picks)):
        row = converted(load(rows, picks[u64(at), 0] * rows.shape[1] + column), i16)
        sums = sums + row * np.int8(picks[u64(at), 1])
    return sums


@inner
def add_spelled(
    tables: Tables,
    word: Points,
    grams: Found,
    weight: Any,
    blocks: tuple[Any, Any],
    work: Workspace,
    totals: Floats,
) -> None:
    """A word's spelling tells for a variety as far as it is likelier there than anywhere, or than a loan.

    Of the `blocks`, the first set is added to. The word is a loan in those that are not also in the second.
    """
    rows, numbers, scoring, spelled = tables.gram_rows, tables.varieties, tables.scoring, work.spelled
    (left, contending), columns, best = blocks, tables.gram_columns[script_of(word)], repeated(f32(ABSENT))
    while left:
        (block, left), own = next_block(left), repeated(f32(ABSENT))
        if (columns[u64(block)] >= 0) & (contending >> u64(block) & u64(1) != 0):
            sums = converted(sum_grams(rows, grams, columns[u64(block)]), f32)
            own = sums * (f32(1) / scoring.gram_steps) + load(numbers[UNLISTED], block * BLOCK)
            best = larger(best, own)
        store(spelled, block * BLOCK, own)
    anywhere, span, left = highest(best), spans(word), blocks[0]
    if len(rows.corrections):
        corrections = converted(sum_corrections(rows, grams), f32)
        store(totals, 0, corrections * (weight / scoring.correction_steps) + load(totals, 0))
    weight *= scoring.rare * trust(word, scoring.not_latin, scoring.one_letter)
    weight *= discount_english(np.exp(spelled[u64(tables.english)] - anywhere), scoring.english)
    store(work.tops, 0, repeated(f32(ABSENT)))
    while left:
        block, left = next_block(left)
        at = block * BLOCK
        own = larger(load(spelled, at) - anywhere - load(numbers[SHARE], at), load(numbers[FLOOR], at) * span)
        write(totals, block, own * weight + load(totals, at), work)


@compiled
def add_word(tables: Tables, row: int, word: Points, weight: Any, work: Workspace, totals: Floats) -> None:
    """Add `weight` times a word's evidence, in log-odds. `row` is `row_of(tables.words, its key)`."""
    blocks = every_block(totals)
    if row:
        work.pick[0, 0], is_wide = row, np.int64(row < len(tables.word_rows.wide))
        rows = (
            sum_narrow(tables, work.pick[is_wide:], work),
            work.pick[:is_wide],
            weight / tables.scoring.word_steps,
        )
        add_sums(tables, rows, blocks, work, totals, totals)
    else:
        count = find_grams(tables.gram_rows, tables.grams, word[:LONGEST], tables.order, work.grams)
        grams = work.grams[:count]
        fetch_spelling(tables.gram_rows, grams, tables.gram_columns[script_of(word)], blocks)
        add_spelled(tables, word, grams, weight, (blocks, blocks), work, totals)


@compiled
def add_each_word(text: Points, tables: Tables, words: Words, work: Workspace, out: Any) -> None:
    """`out` is word x variety."""
    for at in range(min(split(text, tables.alphabet, tables.by_kind, words), len(out))):
        row = np.int64(row_of(tables.words, words.keys[at]))
        word = words.line[words.starts[at] : words.ends[at]]
        add_word(tables, row, word, f32(1), work, out[at])
