"""Kernels that turn a text's total score for each variety into the answer that was asked for."""

from __future__ import annotations

from math import log
from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT, NUMBER, Tables, Totals, blocks_above
from tweetlang.runtime import vectors
from tweetlang.runtime.jit import inner
from tweetlang.runtime.vectors import BLOCK, highest, larger, load, next_block, repeated, store, where_equal
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats

# In place of a variety: the text has no words, or it cannot take a fast path and has not been scored.
WORDLESS, UNREAD = -1, -2
NEGLIGIBLE = 15  # A variety this many log-odds behind the best one adds nothing to a probability.


class Question(NamedTuple):
    """What is asked of each text. A *side* is a set of varieties whose probabilities are added up."""

    sides: Floats  # The side of each variety, padded to whole blocks.
    blocks: NDArray[np.uint64]  # For each side, a bit for each block that holds one of its varieties.
    side: int  # The side that is asked about, or -1 for that of the likeliest variety.
    slack: float  # A side with few varieties is ruled out by a lead that is smaller by this much.

    @classmethod
    def of(cls, sides: NDArray[np.int64], side: int) -> Question:
        has = np.zeros((max(sides.max(), side) + 1, BLOCK), bool)
        has[sides, np.arange(len(sides)) // BLOCK] = True
        padded = np.pad(sides, (0, -len(sides) % BLOCK), constant_values=-1).astype(np.float32)
        blocks = has @ (1 << np.arange(BLOCK, dtype=np.uint64))
        slack = -log(max(np.mean(sides == side), 1e-3))
        return cls(padded, blocks, side, slack)


class Answers(NamedTuple):
    """The output arrays. Those that are not wanted are empty."""

    varieties: Points  # The likeliest variety (0 if a side was asked about), or WORDLESS.
    probabilities: NDArray[np.float64]  # The probability of the side.
    log_odds: NDArray[np.float32]  # Text x variety.
    decisive: float  # The lead in log-odds beyond which the probability may be given as 0 or 1.


@inner
def find_lead(tables: Tables, totals: Totals, question: Question, text: Any) -> None:
    """Note in `text` its likeliest variety, the side, and the best totals inside and outside that side."""
    variety, side, count = 0, f32(question.side), len(totals.scores) // BLOCK
    if question.side < 0:
        best, at = totals.tops[0], 0
        for block in range(1, count):
            at = block * BLOCK if totals.tops[u64(block)] >= best else at
            best = max(best, totals.tops[u64(block)])
        is_best = where_equal(load(totals.scores, at), best, load(tables.varieties[NUMBER], at), 0)
        variety = int(highest(is_best))
        side = question.sides[u64(variety)]
    rest = f32(ABSENT)  # The best total in the blocks that hold none of the side.
    for block in range(count):
        is_shared = question.blocks[u64(side)] >> u64(block) & u64(1)
        rest = max(rest, f32(ABSENT) if is_shared else totals.tops[u64(block)])
    inside, outside = repeated(f32(ABSENT)), repeated(rest)
    blocks = text.blocks & question.blocks[u64(side)]
    while blocks:
        block, blocks = next_block(blocks)
        own, sides = load(totals.scores, block * BLOCK), load(question.sides, block * BLOCK)
        inside = larger(inside, where_equal(sides, side, own, ABSENT))
        outside = larger(outside, where_equal(sides, side, ABSENT, own))
    text.variety, text.side, text.inside, text.outside = variety, side, highest(inside), highest(outside)


@inner
def is_ruled_out(text: Any, question: Question, answers: Answers) -> Any:
    """Say whether the side trails so far that its probability may be given as 0."""
    return text.outside - text.inside > max(answers.decisive - question.slack, 0)


@inner
def _lifted_unknown(tables: Tables, totals: Totals, caution: Any, best: Any) -> Any:
    """Return the total of the catch-all variety, raised by `caution` but never above the best one.

    So a text that fits its language badly keeps that language, and gets a lower probability.
    """
    lead, behind = tables.scoring.cautious_lead, best - totals.scores[u64(tables.unknown)]
    return best - (max(behind - caution, behind * lead / (caution + lead)) if caution > 0 else behind)


@inner
def write_odds(tables: Tables, totals: Totals, question: Question, text: Any, answers: Answers) -> None:
    """Write a text's probability and log-odds, as far as they are wanted."""
    at, side, best = u64(text.number), text.side, max(text.inside, text.outside)
    unknown = _lifted_unknown(tables, totals, text.caution, best)
    if is_ruled_out(text, question, answers) or text.inside - max(text.outside, unknown) > answers.decisive:
        answers.probabilities[at] = text.inside > text.outside
        return
    totals.scores[u64(tables.unknown)] = unknown
    if len(answers.probabilities):
        whole = part = repeated(f32(0))
        always = question.blocks[u64(side)] | u64(1) << u64(tables.unknown // BLOCK)
        blocks = (blocks_above(totals, best - NEGLIGIBLE) | always) & text.blocks
        while blocks:
            block, blocks = next_block(blocks)
            odds = vectors.exp(load(totals.scores, block * BLOCK) - best)
            sides = load(question.sides, block * BLOCK)
            whole, part = whole + odds, part + where_equal(sides, side, odds, 0)
        answers.probabilities[at] = min(vectors.total(part) / vectors.total(whole), f32(1))
    for column in range(0, answers.log_odds.shape[1], BLOCK):
        store(answers.log_odds[at], column, load(totals.scores, column) - best)
