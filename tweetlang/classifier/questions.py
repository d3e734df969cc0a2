"""What is asked of a text, and the kernels that answer it from the text's total for each variety."""

from __future__ import annotations

from math import log
from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT, NUMBER, Tables
from tweetlang.runtime.jit import inner
from tweetlang.runtime.vectors import (
    BLOCK,
    exp,
    highest,
    larger,
    load,
    next_block,
    repeated,
    store,
    total,
    where_equal,
)
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats

WORDLESS, UNREAD = -1, -2  # in a variety's place

Standing = tuple[Any, Any, Any]  # a side, and the highest totals inside and outside it


class Question(NamedTuple):
    """Varieties that count as one language are on one side."""

    sides: Floats  # of each variety
    blocks: NDArray[np.uint64]  # of each side: a bit for each block of varieties that has some of it
    apart: NDArray[np.float32]  # side x block: ABSENT for those, else 0
    side: int  # that is asked about, or -1 for that of the likeliest variety
    slack: float  # by which a lead against so few varieties is decisive sooner

    @classmethod
    def of(cls, sides: NDArray[Any], side: int) -> Question:
        has = np.zeros((max(sides.max(), side) + 1, BLOCK), bool)
        has[sides, np.arange(len(sides)) // BLOCK] = True
        padded = np.pad(sides, (0, -len(sides) % BLOCK), constant_values=-1).astype(np.float32)
        blocks = has @ (1 << np.arange(BLOCK, dtype=np.uint64))
        slack = -log(max(np.mean(sides == side), 1e-3))
        return cls(padded, blocks, has * np.float32(ABSENT), side, slack)


class Answers(NamedTuple):
    varieties: Points  # the likeliest, or 0 if a side is asked about; or WORDLESS
    probabilities: NDArray[np.float64]  # of the side, unless it is empty
    log_odds: NDArray[np.float32]  # text x variety, unless it has no rows
    decisive: float  # a lead in log-odds beyond which 0 or 1 will do for the probability


@inner
def likeliest(tables: Tables, totals: Floats, tops: Floats, question: Question) -> tuple[int, Any]:
    """The likeliest variety, unless a side is asked about, and the side."""
    if question.side >= 0:
        return 0, f32(question.side)
    best, numbers = highest(load(tops, 0)), load(tables.varieties[NUMBER], 0)
    at = BLOCK * int(highest(where_equal(load(tops, 0), best, numbers, 0)))
    variety = at + int(highest(where_equal(load(totals, at), best, numbers, 0)))
    return variety, question.sides[u64(variety)]


@inner
def standing(totals: Floats, tops: Floats, question: Question, side: Any, kept: Any) -> tuple[Any, Any]:
    """The highest totals inside and outside the side."""
    inside, outside = repeated(f32(ABSENT)), load(tops, 0) + load(question.apart[u64(side)], 0)
    left = question.blocks[u64(side)] & kept
    while left:
        block, left = next_block(left)
        own, sides = load(totals, block * BLOCK), load(question.sides, block * BLOCK)
        inside = larger(inside, where_equal(sides, side, own, ABSENT))
        outside = larger(outside, where_equal(sides, side, ABSENT, own))
    return highest(inside), highest(outside)


@inner
def _unknown_total(tables: Tables, totals: Floats, held: Any, best: Any) -> Any:
    """A text that fits its language little better than none keeps its name, but loses its certainty."""
    caution, lead, own = held.caution, tables.scoring.cautious_lead, totals[u64(tables.unknown)]
    return best - max(best - own - caution, (best - own) * lead / (caution + lead)) if caution > 0 else own


@inner
def is_decisive(
    tables: Tables, totals: Floats, held: Any, question: Question, found: Standing, answers: Answers
) -> Any:
    _, inside, outside = found
    if inside < outside:
        return outside - inside > answers.decisive - question.slack
    return inside - max(outside, _unknown_total(tables, totals, held, inside)) > answers.decisive


@inner
def write_odds(
    tables: Tables, totals: Floats, held: Any, question: Question, found: Standing, answers: Answers
) -> None:
    """The probability and log-odds of the text in hand."""
    side, inside, outside = found
    best, text = max(inside, outside), u64(held.text)
    if is_decisive(tables, totals, held, question, found, answers):
        answers.probabilities[text] = inside > outside
        return
    totals[u64(tables.unknown)] = _unknown_total(tables, totals, held, best)
    if len(answers.probabilities):
        whole = part = repeated(f32(0))
        left = held.blocks
        while left:
            block, left = next_block(left)
            odds, sides = exp(load(totals, block * BLOCK) - best), load(question.sides, block * BLOCK)
            whole, part = whole + odds, part + where_equal(sides, side, odds, 0)
        answers.probabilities[text] = min(total(part) / total(whole), f32(1))
    for at in range(0, len(totals) * (len(answers.log_odds) > 0), BLOCK):
        store(answers.log_odds[text], at, load(totals, at) - best)
