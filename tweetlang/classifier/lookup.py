"""The kernels that score texts with a lexicon. tests/plain_lexicon.py states their rules in plain Python."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.evidence import (
    ABSENT,
    NUMBER,
    PRIOR,
    Tables,
    Workspace,
    add_spelled,
    add_sums,
    add_word,
)
from tweetlang.classifier.gram_rows import find_grams
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.word_rows import add_row, fetch_row
from tweetlang.runtime.compiling import bound, compiled, compiled_with_gil, inner
from tweetlang.runtime.vectors import (
    BLOCK,
    aligned,
    exp,
    highest,
    larger,
    load,
    lowest_bit,
    prefetch,
    repeated,
    store,
    total,
    where_equal,
)
from tweetlang.text.mending import mend_text
from tweetlang.text.packing import LONGEST_TEXT, Points, copy_string, string_length
from tweetlang.text.splitting import LONGEST, ROOM, Floats, Words, after, split
from tweetlang.text.weighing import discount_repeat, spans

TEMPERED = 256  # entries in the table of scales
WORDLESS, UNREAD = -1, -2  # in a variety's place

STEPS = 8  # of the mixture's own spelling rows in one unit of log-odds
_AT_ONCE = 16  # words whose sums fit 16 bits
_RING = 16  # texts that are in hand at once
_KNOWN, _GRAMS, _UNKNOWN = range(3)  # what is next for a text: to add or find those

_IN_HAND = np.dtype(
    [
        *((name, np.int32) for name in ("text", "step")),
        *((name, np.int32) for name in ("first", "word", "last")),  # its words, and the one being spelled
        ("grams", np.int32),  # of that one
        ("scale", np.float32),
        ("unread", np.float32),  # the weighted letters of its unknown words
    ],
    align=True,
)


class Scratch(NamedTuple):
    words: Words  # of the texts in hand
    rows: Points  # of those words
    texts: NDArray[np.void]  # `_IN_HAND`
    grams: Points  # text x letter of the word being spelled
    totals: Floats  # text x variety
    passage: Floats
    work: Workspace

    @classmethod
    def fitting(cls, width: int) -> Scratch:
        room, floats = _RING * ROOM, aligned((_RING + 1, width), np.float32)
        of_texts = np.empty(_RING, _IN_HAND), np.empty((_RING, LONGEST + 1), np.int32), floats[1:]
        return cls(
            Words.empty(room), np.empty(room, np.int32), *of_texts, floats[0], Workspace.fitting(width)
        )


class Question(NamedTuple):
    """Varieties that count as one language are on one side."""

    sides: Floats  # of each variety
    side: int  # that is asked about, or -1 for that of the likeliest variety


class Answers(NamedTuple):
    varieties: Points  # the likeliest, or 0 if a side is asked about; or WORDLESS
    probabilities: NDArray[np.float64]  # of the side, unless it is empty
    log_odds: NDArray[np.float32]  # text x variety, unless it has no rows
    decisive: float  # a lead in log-odds beyond which 0 or 1 will do for the probability


@compiled
def score(
    points: Points, lengths: Any, tables: Tables, scratch: Scratch, question: Question, answers: Answers
) -> None:
    """Each step of the work fetches what the next needs, and works on other texts until that has arrived."""
    start = room = waiting = 0  # `waiting` has a bit for each place in the ring whose text lacks its answer
    for length in lengths:
        room = max(room, length + ROOM - LONGEST_TEXT)  # no more than is needed, so that texts lie close
    for text in range(len(lengths) + 2):
        if text < len(lengths):
            held = scratch.texts[u64(text % _RING)]
            held.text, held.step, held.first = text, _KNOWN, text % _RING * room
            _find_words(
                points[start : start + lengths[text]][: int(tables.scoring.longest)], tables, scratch, held
            )
            start += lengths[text]
        if 1 <= text <= len(lengths):
            _find_rows(tables, scratch, scratch.texts[u64((text - 1) % _RING)])
        waiting |= (text >= 2) << (text - 2) % _RING
        # Each waiting text takes a step, and more until the place that the next one needs is free.
        needed = 1 << (text + 1) % _RING if text <= len(lengths) else -1
        turn = waiting
        while turn:
            place = lowest_bit(u64(turn))
            waiting ^= _advance(tables, scratch, u64(place), question, answers) << place
            turn = turn & (turn - 1) or waiting * (waiting & needed != 0)


@inner
def _find_words(text: Points, tables: Tables, scratch: Scratch, held: Any) -> None:
    words = after(scratch.words, held.first)
    count = split(text, tables.alphabet, tables.by_kind, words)
    held.word, held.last = held.first, held.first + count
    for word in range(count):
        prefetch(tables.words, bucket_of(tables.words, words.keys[u64(word)]))


@inner
def _is_long(tables: Tables, held: Any) -> Any:
    return held.last - held.first >= tables.scoring.long_from


@inner
def _find_rows(tables: Tables, scratch: Scratch, held: Any) -> None:
    words, first = after(scratch.words, held.first), held.first
    weight = unread = f32(0)
    again = f32(1) if _is_long(tables, held) else tables.scoring.repeated
    for word in range(held.last - first):
        at = u64(word)
        scratch.rows[u64(first + word)] = row = row_of(tables.words, words.keys[at])
        fetch_row(tables.word_rows, np.int64(row))
        discount_repeat(words, word, again)
        weight += words.weights[at]
        unread += words.weights[at] * f32(min(words.ends[at] - words.starts[at], LONGEST) * (row == 0))
    held.scale = tables.scales[u64(min(np.int64(weight + f32(0.5)), TEMPERED - 1))]
    held.unread = unread


@inner
def _advance(tables: Tables, scratch: Scratch, place: int, question: Question, answers: Answers) -> bool:
    """Take a text's next step, and say whether it has its answer.

    Its known words are added up, and then the others are spelled one by one while the answer is in doubt.
    """
    held, totals, grams = scratch.texts[place], scratch.totals[place], scratch.grams[place]
    if held.first == held.last:
        answers.varieties[held.text] = WORDLESS
        if len(answers.probabilities):
            answers.probabilities[held.text] = 0
        return True
    if held.step == _GRAMS:
        word = scratch.words.line[_place(scratch.words, held.first, held.word)][:LONGEST]
        held.grams, held.step = find_grams(tables.gram_rows, tables.grams, word, grams), _UNKNOWN
        return False
    if held.step == _UNKNOWN:
        word, weight = (
            scratch.words.line[_place(scratch.words, held.first, held.word)],
            scratch.words.weights[u64(held.word)],
        )
        add_spelled(tables, word, grams[: held.grams], weight * held.scale, scratch.work.spelled, totals)
        held.unread -= weight * f32(min(len(word), LONGEST))
        held.word += 1
    elif _is_long(tables, held):
        _add_passages(tables, scratch, held.first, held.last, totals)
        held.unread = 0
    else:
        _add_known(tables, scratch, held, totals)
    variety, side, inside, outside = _standing(tables, totals, question)
    if _in_doubt(tables, question, side, inside - outside, held.scale * held.unread):
        while held.word < held.last and scratch.rows[u64(held.word)]:
            held.word += 1
        if held.word < held.last:
            fetch_grams(
                tables.grams, scratch.words.line[_place(scratch.words, held.first, held.word)][:LONGEST]
            )
            held.step = _GRAMS
            return False
    answers.varieties[u64(held.text)] = variety
    _answer(totals, question, side, inside, outside, answers, held.text)
    return True


@inner
def _place(words: Words, first: int, word: int) -> slice:
    return slice(first + words.starts[u64(word)], first + words.ends[u64(word)])


@inner
def _add_known(tables: Tables, scratch: Scratch, held: Any, totals: Floats) -> None:
    onto, sums, steps = tables.varieties[PRIOR], scratch.work.sums, tables.scoring.weight_steps
    for start in range(held.first, held.last, _AT_ONCE):
        level = 0
        for word in range(start, min(start + _AT_ONCE, held.last)):
            times = np.int64(scratch.words.weights[u64(word)] * steps + f32(0.5))
            level += add_row(tables.word_rows, np.int64(scratch.rows[u64(word)]), times, sums)
        add_sums(sums, level, held.scale / (tables.scoring.word_steps * steps), onto, totals)
        onto = totals


@inner
def _add_passages(tables: Tables, scratch: Scratch, first: int, last: int, totals: Floats) -> None:
    """Let a long text's passages vote, so that the language of most of the words wins.

    Words tell more for a rare language or another script, so a plain sum would let a small part decide.
    Small differences still add up, which tells close languages apart.
    """
    scoring, passage, size = tables.scoring, scratch.passage, f32(0)
    for at in range(0, len(totals), BLOCK):
        store(totals, at, load(tables.varieties[PRIOR], at))
    for word in range(first, last):
        for at in range(0, len(totals) * (size == 0), BLOCK):
            store(passage, at, where_equal(load(tables.varieties[PRIOR], at), ABSENT, ABSENT, 0))
        letters, weight = (
            scratch.words.line[_place(scratch.words, first, word)],
            scratch.words.weights[u64(word)],
        )
        add_word(tables, np.int64(scratch.rows[u64(word)]), letters, weight, scratch.work, passage)
        size += spans(letters)
        if size >= scoring.passage or word == last - 1:
            best, least = highest_of(passage), -scoring.passage_lead * size / scoring.passage
            scale, size = tables.scales[u64(scoring.passage)], f32(0)
            for at in range(0, len(totals), BLOCK):
                store(totals, at, larger(load(passage, at) - best, least) * scale + load(totals, at))


@inner
def highest_of(totals: Floats) -> Any:
    best = load(totals, 0)
    for at in range(BLOCK, len(totals), BLOCK):
        best = larger(best, load(totals, at))
    return highest(best)


@inner
def place_of(totals: Floats, value: Any, numbers: Floats) -> int:
    """The last place that holds the value. `numbers` counts from 0."""
    found = repeated(f32(0))
    for at in range(0, len(totals), BLOCK):
        found = where_equal(load(totals, at), value, load(numbers, at), found)
    return int(highest(found))


@inner
def _standing(tables: Tables, totals: Floats, question: Question) -> tuple[int, Any, Any, Any]:
    """The likeliest variety, the side that is asked about, and the highest totals inside and outside it."""
    variety, side = 0, f32(question.side)
    if question.side < 0:
        variety = place_of(totals, highest_of(totals), tables.varieties[NUMBER])
        side = question.sides[u64(variety)]
    inside = outside = repeated(f32(ABSENT))
    for at in range(0, len(totals), BLOCK):
        block, sides = load(totals, at), load(question.sides, at)
        inside = larger(inside, where_equal(sides, side, block, ABSENT))
        outside = larger(outside, where_equal(sides, side, ABSENT, block))
    return variety, side, highest(inside), highest(outside)


@inner
def _in_doubt(tables: Tables, question: Question, side: Any, lead: Any, unread: Any) -> Any:
    """Whether unknown words of so many letters are likely enough to change the answer.

    Every language borrows English words, so the known ones may overstate English, but seldom understate it.
    """
    english_trails = (lead < 0) & (question.sides[u64(tables.english)] == side)
    return (unread > 0) & (abs(lead) < tables.sure + tables.sure_a_letter * unread * f32(not english_trails))


@inner
def _answer(
    totals: Floats, question: Question, side: Any, inside: Any, outside: Any, answers: Answers, text: int
) -> None:
    best = max(inside, outside)
    if len(answers.probabilities) and abs(inside - outside) > answers.decisive:
        answers.probabilities[u64(text)] = inside > outside
    elif len(answers.probabilities):
        whole = part = repeated(f32(0))
        for at in range(0, len(totals), BLOCK):
            odds = exp(load(totals, at) - best)
            whole, part = whole + odds, part + where_equal(load(question.sides, at), side, odds, 0)
        answers.probabilities[u64(text)] = min(total(part) / total(whole), f32(1))
    for at in range(0, len(totals) * (len(answers.log_odds) > 0), BLOCK):
        store(answers.log_odds[u64(text)], at, load(totals, at) - best)


@compiled
def score_batch(
    address: int,
    kind: Any,
    points: Points,
    lengths: Any,
    varieties: Points,
    probabilities: Any,
    log_odds: Any,
    decisive: float,
) -> None:
    tables, scratch, question = bound(address, kind)
    score(points, lengths, tables, scratch, question, Answers(varieties, probabilities, log_odds, decisive))


@compiled_with_gil
def score_string(address: int, kind: Any, string: int) -> tuple[int, float]:
    """The answer for the Python string with this `id`, or UNREAD. The GIL keeps threads off the arrays."""
    points, lengths, tables, scratch, question, answers = bound(address, kind)
    lengths[0] = string_length(string)
    if lengths[0] > LONGEST_TEXT:
        return UNREAD, 0.0
    copy_string(string, points.ctypes.data, LONGEST_TEXT, 0)
    if not mend_text(points[: lengths[0]], tables.alphabet):
        return UNREAD, 0.0
    score(points, lengths, tables, scratch, question, answers)
    return answers.varieties[0], answers.probabilities[0] if len(answers.probabilities) else 0.0
