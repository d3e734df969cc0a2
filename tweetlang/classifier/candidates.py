"""Numba kernels that shortlist the languages that a passage's words could be in, for `span_kernels`.

Tagging each word with one of several hundred languages would be slow, so the tagger chooses among a few dozen
*candidates*. The model's classes are *varieties*: languages, or ways of writing one. The `HEAD` commonest,
called the *head*, are always candidates. Up to `ADDED` others become candidates if they fit some of the words
better than any variety of the head does.

Other terms:

- A *passage* is a run of words that are tagged together, usually a whole post.
- A word's *evidence* is its log-odds for each variety. A known word has it in a *row* of the model's word
  table (the *lexicon*). An unknown word is *spelled*: it is scored by a character n-gram model.
- A *block* is a SIMD vector of `BLOCK` varieties, and the head is the first. A set of blocks is a bit mask.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT, FLOOR, PRIOR, Tables, Workspace, add_unknown, best_of
from tweetlang.classifier.gram_rows import script_of
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.word_rows import HEAD, fetch_row, sum_rows
from tweetlang.runtime import vectors
from tweetlang.runtime.jit import f32, i16, inner, u64
from tweetlang.runtime.vectors import BLOCK, converted, highest, larger, load, members, repeated, store
from tweetlang.text.alphabet import LATIN, SCRIPT
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import LONGEST, Floats, Words, extent

PASSAGE = 128  # The most words that are tagged together. A longer text is cut into equal passages.
ADDED = 4  # The most candidates beyond the head.
COLUMNS = HEAD + BLOCK  # The columns that hold the candidates: the head, and a block for those added.
_ONE = np.ones(1, np.float32)


class Candidates(NamedTuple):
    """The arrays for one passage. Each candidate has a column, in one of two blocks."""

    varieties: Points  # The variety of each column.
    floors: Floats  # For each column's variety, the log-probability that a word is from another language.
    evidence: NDArray[np.float32]  # Word x column, in log-odds. Only differences within a row matter.
    rows: Points  # Each word's row in the lexicon, or 0.
    decoded: NDArray[np.int16]  # Word x variety: those rows in full.
    gains: NDArray[np.int16]  # For each variety, by how much the known words prefer it to the head.
    scores: Floats  # For each variety, its prior plus its gains.
    spelled: Floats  # For each variety, the evidence of one unknown word.
    work: Workspace

    @classmethod
    def allocate(cls, width: int) -> Self:
        """Allocate the arrays for a lexicon with `width` varieties."""
        varieties, rows = np.arange(COLUMNS, dtype=np.int32), np.empty(PASSAGE, np.int32)
        floors, evidence = np.empty(COLUMNS, np.float32), np.empty((PASSAGE, COLUMNS), np.float32)
        decoded, gains = np.empty((PASSAGE, width), np.int16), np.empty(width, np.int16)
        (scores, spelled), work = np.empty((2, width), np.float32), Workspace.allocate(width)
        return cls(varieties, floors, evidence, rows, decoded, gains, scores, spelled, work)


@inner
def gather(by_variety: Floats, varieties: Points, otherwise: Any, by_column: Floats) -> None:
    """Copy each candidate's value to its column, and fill the unused columns with `otherwise`.

    `by_variety` has a value for every variety of the model, and `varieties` has the variety of each column in
    use. The varieties of the head are their own columns, so they are copied as one block.
    """
    store(by_column, 0, converted(load(by_variety, 0), f32))
    store(by_column, HEAD, repeated(otherwise))
    for column in range(HEAD, len(varieties)):
        by_column[column] = by_variety[u64(varieties[column])]


@inner
def find_candidates(
    words: Words, first: int, count: int, tables: Tables, priors: Floats, least: Any, out: Candidates
) -> int:
    """Choose the candidates for the `count` words from `first` on, and return their number.

    `tables` is the model, and `priors` has each variety's log prior. `out` gets the candidates' `varieties`
    and `floors`, and each word's `evidence` for them.

    A variety beyond the head is added if its prior plus its *gains* comes to at least `least`. It gains from
    each word that fits it better than any variety of the head, by that difference in log-odds.
    """
    _look_up(words, first, count, tables, out)
    _add_gains(words, first, count, tables, priors, out)
    # Add the best-scoring varieties one at a time, and note which blocks they are in.
    columns, blocks = HEAD, u64(1)
    while columns < HEAD + ADDED:
        variety, score = best_of(out.scores)
        if score < least:
            break
        out.varieties[columns], out.scores[variety] = variety, ABSENT
        columns, blocks = columns + 1, blocks | u64(1) << u64(variety // BLOCK)
    varieties, present = out.varieties[:columns], load(tables.varieties[PRIOR], 0)
    gather(tables.varieties[FLOOR], varieties, f32(0), out.floors)
    # Fill in each word's evidence. The lexicon's rows are quantised, in steps of 1 / `word_steps` log-odds.
    for word in range(count):
        evidence = out.evidence[u64(word)]
        if out.rows[u64(word)]:
            gather(out.decoded[u64(word)], varieties, f32(ABSENT), evidence)
            for at in range(0, columns, BLOCK):
                store(evidence, at, load(evidence, at) * (f32(1) / tables.scoring.word_steps))
        else:
            _spell(words.line[extent(words, first + word)], blocks, tables, out)
            gather(out.spelled, varieties, f32(ABSENT), evidence)
        # Rule out the columns of the head that are only padding, whose prior is ABSENT.
        store(evidence, 0, vectors.where_equal(present, ABSENT, ABSENT, load(evidence, 0)))
    return columns


@inner
def _look_up(words: Words, first: int, count: int, tables: Tables, out: Candidates) -> None:
    """Find each word's row, and prefetch that row or else the word's n-grams."""
    for word in range(count):
        vectors.prefetch(tables.words, bucket_of(tables.words, words.keys[u64(first + word)]))
    for word in range(count):
        out.rows[u64(word)] = row = np.int64(row_of(tables.words, words.keys[u64(first + word)]))
        fetch_row(tables.word_rows, row)
        if not row:
            fetch_grams(tables.grams, words.line[extent(words, first + word)][:LONGEST], tables.order)


@inner
def _add_gains(words: Words, first: int, count: int, tables: Tables, priors: Floats, out: Candidates) -> None:
    """Write to `out.scores` the prior plus the gains of each variety beyond the head.

    A variety's gain from a word is `max(its evidence - the best evidence in the head, 0)`. Unknown words in
    Latin letters are skipped, because spelling them for the hundreds of varieties of that script is too slow.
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
            # `sum_rows` has decoded the word's row into `row`. The gains stay in its integer steps for now.
            best = highest(load(row, 0))
            for at in range(HEAD, len(scores), BLOCK):
                store(gains, at, larger(load(row, at) - best, 0) + load(gains, at))
        elif letters[0] & SCRIPT != LATIN:
            # Spell the word only for the head, and for the blocks that have n-grams of its script.
            blocks = u64(1)
            for block in range(1, len(scores) // BLOCK):
                blocks |= u64(tables.gram_columns[script_of(letters), block] >= 0) << u64(block)
            _spell(letters, blocks, tables, out)
            top = highest(load(out.spelled, 0))
            for block in members(blocks & ~u64(1)):
                at = block * BLOCK
                store(scores, at, larger(load(out.spelled, at) - top, 0) + load(scores, at))
    for at in range(HEAD, len(scores), BLOCK):
        # Convert the gains from the known words to log-odds, and add them to the scores.
        known = converted(load(gains, at), f32) * (f32(1) / tables.scoring.word_steps)
        store(scores, at, known + load(scores, at))


@inner
def _spell(letters: Points, blocks: Any, tables: Tables, out: Candidates) -> None:
    """Write an unknown word's evidence to these blocks of `out.spelled`."""
    for block in members(blocks):
        store(out.spelled, block * BLOCK, repeated(f32(0)))
    add_unknown(tables, letters, f32(1), blocks, out.work, out.spelled)
