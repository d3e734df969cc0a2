"""Numba kernels that add words to a text's naive Bayes scores. The scorer, `explain` and spans all use them.

A text has a score for each *variety*, which is one of the model's classes: a language, or one way of writing
it. A word's *evidence* is what it adds to each score, in log-odds. The model, a `Lexicon`, has two sources:

- `add_known` adds words that have a *row* of stored evidence in the model's word table.
- `add_spelled` adds a word that has none. Such a word is *spelled*: it is scored by each variety's character
  n-gram model.

Scores are processed as SIMD vectors of `BLOCK` varieties, called *blocks*, and a set of blocks is a bit mask.
The first block holds the commonest varieties, and the language that the model was trained to find, if any.

The module also defines `Tables`, the form in which kernels take a model. Some of its constants concern the
*lead*, which is the best language's margin over the others. Once that reaches the *needed lead*, the scorer
stops, without spelling the text's remaining unknown words.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import gram_rows, word_rows
from tweetlang.classifier.gram_rows import Found, GramRows, sum_blocks
from tweetlang.classifier.index import Buckets
from tweetlang.classifier.word_rows import WordRows, sum_rows
from tweetlang.runtime import vectors
from tweetlang.runtime.jit import compiled, f32, inner, u64
from tweetlang.runtime.vectors import BLOCK, converted, highest, larger, load, members, repeated, store
from tweetlang.text import word_weights
from tweetlang.text.batch import LONGEST_TEXT, Points
from tweetlang.text.tokenize import LONGEST, Floats, Words, extent, split

# The rows of `Tables.varieties`, which has a column for each variety:
#   PRIOR     the log prior of the variety, with which a text's score starts;
#   UNLISTED  log P(variety) + log P(a word has no row in the lexicon | variety);
#   SHARE     the log of the variety's share of the training posts, before it was adjusted to make PRIOR;
#   FLOOR     the log-probability of a borrowed word, such as a name or a word of another language;
#   TOP_PRIOR the highest PRIOR in the variety's block;
#   UNIFORM   a log prior that favours no variety.
PRIOR, UNLISTED, SHARE, FLOOR, TOP_PRIOR, UNIFORM = range(6)
STORED_ROWS = 4  # A model file stores the first four.
ABSENT = -1e9  # The log-probability of a column that only pads a block.
Known = tuple[Points, Floats, Any]  # The rows of some words, their weights, and a `scale` for all of them.
_LANES = np.arange(BLOCK, dtype=np.float32)


class Scoring(NamedTuple):
    """The constants that a lexicon's answers depend on, beside those in `lexicon.Tempering`.

    The defaults are for new lexicons. A model file stores its own values, so tuning these never changes it.
    """

    # Quantisation: the integer steps in one unit of log-odds, or in a word weight of 1.
    word_steps: float = word_rows.STEPS
    gram_steps: float = gram_rows.STEPS
    correction_steps: float = 1
    weight_steps: float = 16
    # Factors for a word's weight: see `tweetlang.text.word_weights`.
    rare: float = word_weights.RARE
    english: float = word_weights.ENGLISH
    repeated: float = word_weights.REPEATED
    not_latin: float = word_weights.NOT_LATIN
    one_letter: float = word_weights.ONE_LETTER
    # Long texts, which are scored in short passages: see `scorer._add_passages`.
    longest: float = LONGEST_TEXT  # The number of code points that are read.
    long_from: float = 32  # A text is scored in passages if it has at least this many words,
    long_text: float = 160  # and this many code points. Japanese has many short words in a short text.
    passage: float = 4  # The number of words in a passage.
    passage_lead: float = 9  # The most log-odds by which one passage can count against a variety.
    # When to stop spelling unknown words: see `scorer._needed_lead`.
    plain_letters: float = 4.5  # Beyond this many unspelled letters, the needed lead grows as a square root.
    latin_lead: float = 3  # The log-odds that each Latin word is assumed to have added to the lead.
    contending: float = 3  # Spelling skips blocks that trail the best by the needed lead plus this.
    # Lower probabilities for a text that fits no language well: see `decision._raised_unknown`. The
    # *catch-all* variety stands for the languages that the model lacks.
    caution: float = 0  # The log-odds that are added to the catch-all variety,
    caution_a_word: float = 0  # plus this for each word,
    caution_not_latin: float = 0  # plus this for each word that is not in Latin letters.
    # The sum of those three is the *bonus*, which is subtracted from the catch-all's gap to the best variety.
    # If less than `cautious_lead` would remain, the gap is instead multiplied by
    # `cautious_lead / (bonus + cautious_lead)`, so that the catch-all never overtakes the best.
    cautious_lead: float = 2.2


class Tables(NamedTuple):
    """A lexicon in the form that the kernels take."""

    alphabet: Points  # What each character is to the tokeniser.
    by_kind: Floats  # The weight of each kind of word.
    words: Buckets  # The hash index from a word to its row,
    grams: Buckets  # and that from an n-gram to its row.
    word_rows: WordRows
    gram_rows: GramRows
    varieties: NDArray[np.float32]  # The six rows named above x variety, padded to whole blocks.
    gram_columns: NDArray[np.int64]  # Script x block: where the block starts in an n-gram's row, or -1.
    scales: Floats  # The factor for a text's evidence, indexed by the rounded total weight of its words.
    scoring: Scoring
    order: int  # The number of letters in the longest n-gram.
    english: int  # The index of English, from which all other varieties borrow words.
    unknown: int  # The index of the catch-all variety, which has nothing to do with unknown words.
    sure: np.float32  # The constant part of the needed lead (see `lexicon.Tempering`).
    sure_a_letter: np.float32  # What each letter of the remaining unknown words adds to the needed lead.


class Workspace(NamedTuple):
    """The scratch arrays that one thread needs for the functions of this module."""

    sums: NDArray[np.int16]  # For each variety, the weighted sum of some rows.
    spelled: Floats  # For each variety, the log-probability of one word's spelling.
    grams: Found  # The n-grams of that word.

    @classmethod
    def allocate(cls, width: int) -> Self:
        """Allocate the arrays for `width` varieties, which must be whole blocks."""
        sums, spelled = vectors.aligned(width, np.int16), vectors.aligned(width, np.float32)
        return cls(sums, spelled, np.empty((LONGEST + 1, 2), np.int64))


@inner
def every_block(scores: Floats) -> Any:
    """Return the set of all the blocks of an array."""
    return (u64(1) << u64(len(scores) // BLOCK)) - u64(1)


@inner
def blocks_above(scores: Floats, blocks: Any, least: Any) -> Any:
    """Return those of the given blocks in which some variety scores at least `least`."""
    found = u64(0)
    for block in members(blocks):
        found |= u64(highest(load(scores, block * BLOCK)) >= least) << u64(block)
    return found


@inner
def best_of(scores: Floats, blocks: Any = -1) -> tuple[int, Any]:
    """Return the position and value of the highest score in the given blocks, which by default are all."""
    best, start = f32(-np.inf), 0
    for block in members(u64(blocks) & every_block(scores)):
        top = highest(load(scores, block * BLOCK))
        best, start = max(best, top), block * BLOCK if top >= best else start
    # Find the position within the best block: keep the lane numbers where the score is `best`, and take the
    # highest of them.
    return start + int(highest(vectors.where_equal(load(scores, start), best, load(_LANES, 0), 0))), best


@inner
def add_known(
    tables: Tables, known: Known, prior: Floats, work: Workspace, scores: Floats, pruning: Any = (np.inf, 1)
) -> Any:
    """Set `scores` to `prior + scale * sum(weight * row)`, for as many varieties as `prior` has.

    `known` is the triple (rows, weights, scale).

    The rows are added up as integers. Converting those sums to float scores costs as much as the adding, so
    it can be skipped for blocks that are far behind. `pruning` is a pair: a margin in log-odds, and the set
    of blocks that must be written. Any other block is skipped if all its varieties trail the best variety of
    the first block by more than the margin. Returns the set of blocks that were written.
    """
    rows, weights, scale = known
    margin, blocks, done = f32(pruning[0]), u64(pruning[1]), 0  # `done` counts the rows that have been added.
    steps, sums = tables.scoring.weight_steps, work.sums[: len(prior)]
    scale /= tables.scoring.word_steps * steps
    while True:  # One round is enough for about 16 known words.
        # `sum_rows` stops before its 16-bit sums could overflow, and leaves a constant `level` to add to all.
        used, level = sum_rows(tables.word_rows, rows[done:], weights[done:], steps, sums)
        head = converted(load(sums, 0) + level, f32) * scale + load(prior, 0)
        store(scores, 0, head)
        # Keep the blocks whose upper bound, `most`, is within the margin. If rows remain, keep every block.
        least = highest(head) - f32(margin if used == len(rows) else np.inf)
        for at in range(BLOCK, len(sums), BLOCK):
            most = f32(highest(load(sums, at) + level)) * scale + tables.varieties[TOP_PRIOR, u64(at)]
            blocks |= u64(most >= least) << (u64(at) // u64(BLOCK))
        for block in members(blocks & ~u64(1)):
            at = block * BLOCK
            store(scores, at, converted(load(sums, at) + level, f32) * scale + load(prior, at))
        # Any further round adds to the scores so far.
        done, prior = done + used, scores
        if done == len(rows):
            return blocks


@inner
def add_spelled(
    tables: Tables, word: Points, grams: Found, weight: Any, subsets: Any, work: Workspace, scores: Floats
) -> None:
    """Add the evidence of an unknown word, which has these n-grams, to `scores`.

    For a variety v, the evidence is `max(log P(word | v) - log P(word), FLOOR)`, times the word's weight.
    P(word) is the sum of P(word, v) over all varieties, and is approximated by the largest term. The floor is
    there because any variety may have borrowed the word. In the code, `spelled` is log P(word, v) and
    `best_fit` is its maximum. Subtracting SHARE, which is log P(v), from `spelled` gives log P(word | v).

    `subsets` is a pair of bit masks: the `blocks` to add to, and those of them that are `contending`, which
    means that they may still win. Only the latter are scored by n-grams. The others get the floor.

    `grams` has a row for each n-gram, which says where its corrections (column 0) and its log-probabilities
    (column 1) are stored.
    """
    blocks, contending = subsets
    rows, numbers, scoring, spelled = tables.gram_rows, tables.varieties, tables.scoring, work.spelled
    columns, best = tables.gram_columns[gram_rows.script_of(word)], repeated(f32(ABSENT))
    # Compute the word's log-probability in each variety. A block that has no n-grams of its script is absent.
    for block in members(blocks):
        own = repeated(f32(ABSENT))
        if (columns[u64(block)] >= 0) & (((contending >> u64(block)) & u64(1)) != 0):
            sums = converted(sum_blocks(rows.numbers, grams[:, 1], columns[u64(block)]), f32)
            own = sums * (f32(1) / scoring.gram_steps) + load(numbers[UNLISTED], block * BLOCK)
            best = larger(best, own)
        store(spelled, block * BLOCK, own)
    best_fit, span = highest(best), word_weights.word_count(word)
    # Add the corrections: n-gram weights that discriminative training has learned on top of naive Bayes. They
    # cover only the first block's varieties.
    if len(rows.corrections):
        corrections = converted(sum_blocks(rows.corrections, grams[:, 0], 0), f32)
        store(scores, 0, corrections * (weight / scoring.correction_steps) + load(scores, 0))
    # Adjust the word's weight for being unknown, for its script and length, and for how English it looks.
    weight *= scoring.rare * word_weights.trust(word, scoring.not_latin, scoring.one_letter)
    weight *= word_weights.discount_english(np.exp(spelled[u64(tables.english)] - best_fit), scoring.english)
    # In a script without spaces, a run of letters amounts to `span` words, each of which must be borrowed.
    for block in members(blocks):
        at = block * BLOCK
        own = larger(load(spelled, at) - best_fit - load(numbers[SHARE], at), load(numbers[FLOOR], at) * span)
        store(scores, at, own * weight + load(scores, at))


@inner
def add_unknown(tables: Tables, word: Points, weight: Any, blocks: Any, work: Workspace, scores: Any) -> None:
    """Look up an unknown word's n-grams, and add their evidence to the given blocks of `scores`."""
    count = gram_rows.find_grams(tables.gram_rows, tables.grams, word[:LONGEST], tables.order, work.grams)
    grams = work.grams[:count]
    gram_rows.fetch_spelling(tables.gram_rows, grams, tables.gram_columns[gram_rows.script_of(word)], blocks)
    add_spelled(tables, word, grams, weight, (blocks, blocks), work, scores)


@compiled
def each_word(text: Points, tables: Tables, rows: Points, words: Words, work: Workspace, out: Any) -> None:
    """Write the evidence of each of a text's words to `out` (word x variety).

    `rows` has each word's row, which is 0 for an unknown word and adds nothing. Every word gets the weight 1,
    as if it were neither a name nor a hashtag. The first entry of `words.weights` is reused to hold that 1.
    """
    for at in range(min(split(text, tables.alphabet, tables.by_kind, words), len(out))):
        words.weights[0] = 1
        known = rows[at : at + 1], words.weights, f32(1)
        add_known(tables, known, tables.varieties[UNIFORM], work, out[at])
        if not rows[at]:
            add_unknown(tables, words.line[extent(words, at)], f32(1), every_block(out[at]), work, out[at])
