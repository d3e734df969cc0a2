"""Numba kernels that turn a text's scores into the answer that was asked for. `scorer` calls them.

A text has a score, in log-odds, for each of the model's classes. These are called *varieties*: a variety is a
language, or one way of writing it. Every question is about a *side*, which is a set of varieties whose
probabilities are added up:

- For "is this Serbian?", side 1 is Serbian in both its scripts, and side 0 is everything else.
- For "which language is this?", each language is a side, and the answer is the side of the best variety.

A caller often needs to know only whether a probability is above a threshold. If the scores leave no doubt of
that, the softmax is skipped and the probability is written as 1 or 0.

Scores are processed as SIMD vectors of `BLOCK` varieties, called *blocks*, and a set of blocks is a bit mask.
The argument `tables` is the model, and `text` is the record of one text's state, of the type `scorer.TEXT`.
"""

from math import inf, log
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT, Tables, best_of, blocks_above
from tweetlang.runtime import vectors
from tweetlang.runtime.jit import f32, inner, u64
from tweetlang.runtime.vectors import BLOCK, highest, load, members, repeated, store, where_equal
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats

WORDLESS = -1  # This takes the place of a variety for a text that has no words.
NO_LOG_ODDS = np.empty((0, 0), np.float32)
NEGLIGIBLE = 15  # A variety this many log-odds behind the best one adds nothing to a probability.


class Question(NamedTuple):
    """What is asked of each text: the probability of a given side, or of its likeliest variety's side."""

    sides: Floats  # The side of each variety, padded to whole blocks.
    side: int  # The side that is asked about, or -1 for that of the likeliest variety.
    blocks: np.uint64  # The blocks that are scored for every text, however far behind they are.
    threshold: float  # What the probability will be compared with. See `Predictor` for its special values.
    # If the side's best score leads all others by `decisive` log-odds, its probability is certainly above the
    # threshold. If it trails the best by `hopeless`, its probability is certainly below.
    decisive: float
    hopeless: float

    @classmethod
    def of(cls, tables: Tables, sides: NDArray[np.int64], side: int, threshold: float) -> Self:
        """Prepare the question for a lexicon, given the side of each of its varieties."""
        padded = np.pad(sides, (0, -len(sides) % BLOCK), constant_values=-1).astype(np.float32)
        # The blocks that are always scored are the first, and those with English, with the catch-all variety
        # for unknown languages, or with a variety of the side.
        needed = [0, tables.english, tables.unknown, *np.flatnonzero(sides == side).tolist()]
        blocks = np.uint64(sum({1 << variety // BLOCK for variety in needed}))
        # `decisive` is the size of the threshold's log-odds, plus an allowance for the worst case: if all n
        # other varieties tie with the best rival, together they take log(n) off the lead. The allowance is
        # log(2n), which leaves room to spare. For `hopeless`, the worst case is a tie among the side's own
        # varieties, so n is multiplied by their share of all the varieties.
        decisive = abs(log(threshold / (1 - threshold))) + log(2 * len(padded)) if 0 < threshold < 1 else inf
        hopeless = max(decisive + log(max(np.mean(sides == side), 1e-3)), 0.0)
        return cls(padded, side, blocks, float(threshold), decisive, hopeless)


class Answers(NamedTuple):
    """The output arrays, with a row for each text. Those that are not wanted are empty."""

    varieties: Points  # The likeliest variety (0 if a side was asked about), or WORDLESS.
    probabilities: NDArray[np.float64]  # The probability of the side.
    log_odds: NDArray[np.float32] = NO_LOG_ODDS  # Text x variety.


@inner
def find_lead(scores: Floats, question: Question, text: Any) -> None:
    """Note in `text` its likeliest variety, the side, and the best scores inside and outside that side.

    Only the blocks in `text.blocks` have up-to-date scores. The others are too far behind to matter.
    """
    variety, side, inside, outside = 0, f32(question.side), f32(ABSENT), f32(ABSENT)
    if question.side < 0:
        variety, inside = best_of(scores, text.blocks)
        side = question.sides[u64(variety)]
    for block in members(question.blocks if question.side >= 0 else u64(0)):
        own, sides = load(scores, block * BLOCK), load(question.sides, block * BLOCK)
        inside = max(inside, highest(where_equal(sides, side, own, ABSENT)))
    for block in members(text.blocks):
        own, sides = load(scores, block * BLOCK), load(question.sides, block * BLOCK)
        outside = max(outside, highest(where_equal(sides, side, ABSENT, own)))
    text.variety, text.side, text.inside, text.outside = variety, side, inside, outside


@inner
def _raised_unknown(tables: Tables, scores: Floats, text: Any, best: Any) -> Any:
    """Return a raised score for the catch-all variety, which stands for the languages that the model lacks.

    This calibrates the probabilities: a text that fits even its best language badly keeps that language, but
    gets a lower probability. The catch-all's gap to the `best` score is reduced by a bonus that grows with
    the text's words (see `Scoring.caution`). Where that would nearly close the gap, the gap is multiplied by
    a factor below 1 instead, so that the catch-all never wins by the bonus.
    """
    # `tables.unknown` is the catch-all's index. `text.weight` is the total weight of the text's words,
    # `text.latin` that of its words in Latin letters, and `text.scale` the factor for its words' log-odds.
    scoring, behind = tables.scoring, best - scores[u64(tables.unknown)]
    for_words = scoring.caution_a_word * text.weight + scoring.caution_not_latin * (text.weight - text.latin)
    bonus, lead = scoring.caution + text.scale * for_words, scoring.cautious_lead
    return best - (max(behind - bonus, behind * lead / (bonus + lead)) if bonus > 0 else behind)


@inner
def write_answer(tables: Tables, scores: Floats, question: Question, text: Any, answers: Answers) -> None:
    """Write a text's variety and, if they are wanted, its probability (by softmax) and its log-odds."""
    at, best = u64(text.number), max(text.inside, text.outside)
    answers.varieties[at] = text.variety if text.words else WORDLESS
    if not len(answers.probabilities) + len(answers.log_odds):
        return
    unknown = _raised_unknown(tables, scores, text, best)
    # Skip the softmax if the side is certainly above or below the threshold, or if the text has no words.
    is_certain = text.inside - max(text.outside, unknown) > question.decisive
    if is_certain or text.outside - text.inside > question.hopeless or not text.words:
        if len(answers.probabilities):
            answers.probabilities[at] = is_certain and text.words > 0
        return
    scores[u64(tables.unknown)] = unknown
    if len(answers.probabilities):
        # The softmax's denominator is `whole`, and `part` is the side's part of it. Both are SIMD vectors.
        whole = part = repeated(f32(0))
        for block in members(blocks_above(scores, text.blocks, best - NEGLIGIBLE) | question.blocks):
            odds, sides = vectors.exp(load(scores, block * BLOCK) - best), load(question.sides, block * BLOCK)
            whole, part = whole + odds, part + where_equal(sides, text.side, odds, 0)
        answers.probabilities[at] = min(vectors.total(part) / vectors.total(whole), f32(1))
    for column in range(0, answers.log_odds.shape[1], BLOCK):
        store(answers.log_odds[at], column, load(scores, column) - best)
