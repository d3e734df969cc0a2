"""The kernels that score texts with a lexicon. tests/support/plain_lexicon.py states them in Python."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.evidence import (
    ABSENT,
    LEVEL,
    PRIOR,
    Picks,
    Tables,
    Workspace,
    add_spelled,
    add_sums,
    add_word,
    blocks_above,
    every_block,
    find_bounds,
    sum_narrow,
    write,
)
from tweetlang.classifier.gram_rows import fetch_spelling, find_grams, script_of
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.questions import (
    UNREAD,
    WORDLESS,
    Answers,
    Question,
    Standing,
    is_decisive,
    likeliest,
    standing,
    write_odds,
)
from tweetlang.classifier.word_rows import fetch_narrow, fetch_row
from tweetlang.runtime.jit import bound, compiled, compiled_with_gil, inner
from tweetlang.runtime.vectors import (
    BLOCK,
    aligned,
    highest,
    larger,
    load,
    lowest_bit,
    prefetch,
    repeated,
    store,
    where_equal,
)
from tweetlang.text.alphabet import LATIN, SCRIPT
from tweetlang.text.batch import LONGEST_TEXT, Points, copy_string, copy_strings, string_length
from tweetlang.text.normalize import mend_text
from tweetlang.text.tokenize import LONGEST, ROOM, Floats, Words, after, split
from tweetlang.text.word_weights import discount_repeat, spans

TEMPERED = 256  # entries in the table of scales

_AT_ONCE = 16  # words whose sums fit 16 bits
_ROUNDING = 0.01  # log-odds by which a bound may be too low
_RING = 16  # texts that are in hand at once
_KNOWN, _GRAMS, _UNKNOWN = range(3)  # what is next for a text: to add or find those

_IN_HAND = np.dtype(
    [
        *((name, np.int32) for name in ("text", "step")),
        *((name, np.int32) for name in ("first", "word", "last")),  # its words, and the one being spelled
        ("grams", np.int32),  # of that one
        *((name, np.int32) for name in ("narrow", "wide")),  # its known words with such rows
        ("blocks", np.uint64),  # of varieties whose totals are kept
        ("contending", np.uint64),  # and of those that its words are spelled for
        ("scale", np.float32),
        ("caution", np.float32),  # see `Scoring`
        ("latin", np.float32),  # the weight of its words in Latin letters
        ("others", np.int32),  # its unread words in other scripts
        ("unread", np.float32),  # the weighted letters of its unknown words
    ],
    align=True,
)


class Scratch(NamedTuple):
    words: Words  # of the texts in hand
    rows: Points  # of those words
    narrow: Picks
    wide: Picks
    texts: NDArray[np.void]  # `_IN_HAND`
    grams: NDArray[np.int64]  # for each text, the `Found` of the word being spelled
    totals: Floats  # text x variety
    passage: Floats
    work: Workspace

    @classmethod
    def fitting(cls, width: int) -> Scratch:
        room, floats = _RING * ROOM, aligned((_RING + 1, width), np.float32)
        return cls(
            words=Words.empty(room),
            rows=np.empty(room, np.int32),
            narrow=np.empty((room, 2), np.int32),
            wide=np.empty((room, 2), np.int32),
            texts=np.empty(_RING, _IN_HAND),
            grams=np.empty((_RING, LONGEST + 1, 2), np.int64),
            totals=floats[1:],
            passage=floats[0],
            work=Workspace.fitting(width),
        )


@inner
def _score(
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
def _is_long(tables: Tables, scratch: Scratch, held: Any) -> Any:
    has_words = held.last - held.first >= max(tables.scoring.long_from, 1)
    return has_words and scratch.words.ends[u64(held.last - 1)] >= tables.scoring.long_text


@inner
def _find_rows(tables: Tables, scratch: Scratch, held: Any) -> None:
    words, first, scoring = after(scratch.words, held.first), held.first, tables.scoring
    weight = unread = latin = f32(0)
    others = 0
    narrow = wide = np.int64(first)
    again = f32(1) if _is_long(tables, scratch, held) else scoring.repeated
    for word in range(held.last - first):
        scratch.rows[u64(first + word)] = row = row_of(tables.words, words.keys[u64(word)])
        fetch_narrow(tables.word_rows, np.int64(row))
    for word in range(held.last - first):
        at, row = u64(word), scratch.rows[u64(first + word)]
        discount_repeat(words, word, again)
        own, is_narrow = words.weights[at], row >= len(tables.word_rows.wide)
        scratch.narrow[u64(narrow), 0] = scratch.wide[u64(wide), 0] = row
        scratch.narrow[u64(narrow), 1] = scratch.wide[u64(wide), 1] = own * scoring.weight_steps + f32(0.5)
        narrow, wide = narrow + is_narrow, wide + ((row > 0) & (not is_narrow))
        is_latin = words.line[u64(words.starts[at])] & SCRIPT == LATIN
        weight += own
        latin += own * f32(is_latin)
        others += (row == 0) & (not is_latin)
        unread += own * f32(min(words.ends[at] - words.starts[at], LONGEST) * (row == 0))
    for pick in range(first, wide):
        fetch_row(tables.word_rows, np.int64(scratch.wide[u64(pick), 0]))
        prefetch(tables.wide_tops[u64(scratch.wide[u64(pick), 0])], 0)
    held.scale = tables.scales[u64(min(np.int64(weight + f32(0.5)), TEMPERED - 1))]
    for_words = scoring.caution_a_word * weight + scoring.caution_not_latin * (weight - latin)
    held.caution = scoring.caution + held.scale * for_words
    held.unread, held.latin, held.others, held.narrow, held.wide = unread, latin, others, narrow, wide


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
        held.grams, held.step = (
            find_grams(tables.gram_rows, tables.grams, word, tables.order, grams),
            _UNKNOWN,
        )
        columns = tables.gram_columns[script_of(word)]
        fetch_spelling(tables.gram_rows, grams[: held.grams], columns, held.contending)
        return False
    variety, found = 0, (f32(0), f32(0), f32(0))
    if held.step == _UNKNOWN:
        word = scratch.words.line[_place(scratch.words, held.first, held.word)]
        weight, blocks = scratch.words.weights[u64(held.word)], (held.blocks, held.contending)
        add_spelled(tables, word, grams[: held.grams], weight * held.scale, blocks, scratch.work, totals)
        held.unread -= weight * f32(min(len(word), LONGEST))
        held.others -= word[0] & SCRIPT != LATIN
        held.word += 1
    elif _is_long(tables, scratch, held):
        _add_passages(tables, scratch, held.first, held.last, totals)
        held.unread, held.blocks = 0, every_block(totals)
    else:
        variety, found = _add_known(tables, scratch, held, question, answers, totals)
    if held.step != _KNOWN or _is_long(tables, scratch, held):
        variety, found = _find_standing(tables, totals, scratch.work.tops, held, question, answers)
    if _in_doubt(tables, held, question, found):
        while held.word < held.last and scratch.rows[u64(held.word)]:
            held.word += 1
        if held.word < held.last:
            word = scratch.words.line[_place(scratch.words, held.first, held.word)]
            fetch_grams(tables.grams, word[:LONGEST], tables.order)
            held.step = _GRAMS
            return False
    answers.varieties[u64(held.text)] = variety
    if len(answers.probabilities) + len(answers.log_odds):
        write_odds(tables, totals, held, question, found, answers)
    return True


@inner
def _find_standing(
    tables: Tables, totals: Floats, tops: Floats, held: Any, question: Question, answers: Answers
) -> tuple[int, Standing]:
    variety, side = likeliest(tables, totals, tops, question)
    inside = outside = f32(0)
    if (held.unread > 0) | (len(answers.probabilities) + len(answers.log_odds) > 0):
        inside, outside = standing(totals, tops, question, side, held.blocks)
    return variety, (side, inside, outside)


@inner
def _in_doubt(tables: Tables, held: Any, question: Question, found: Standing) -> Any:
    """Whether the unread words are likely enough to change the answer.

    Every language borrows English words, so the known ones may overstate English, but seldom understate it.
    """
    side, inside, outside = found
    english_trails = (inside < outside) & (question.sides[u64(tables.english)] == side)
    return (held.unread > 0) & (
        abs(inside - outside) < (tables.sure if english_trails else _doubt(tables, held))
    )


@inner
def _place(words: Words, first: int, word: int) -> slice:
    return slice(first + words.starts[u64(word)], first + words.ends[u64(word)])


@inner
def _doubt(tables: Tables, held: Any) -> Any:
    """The log-odds by which the answer must lead, for the text's other unknown words to go unread.

    One word in another script can outweigh many in Latin letters, so the lead must then hold without those.
    """
    scoring, unread = tables.scoring, max(held.scale * held.unread, f32(0))
    for_letters = tables.sure_a_letter * min(unread, np.sqrt(unread * scoring.plain_letters))
    return tables.sure + for_letters + scoring.latin_lead * held.scale * held.latin * f32(held.others > 0)


@inner
def _add_known(
    tables: Tables, scratch: Scratch, held: Any, question: Question, answers: Answers, totals: Floats
) -> tuple[int, Standing]:
    """Only for as many blocks of varieties as the answer needs, which for most texts is few.

    Those that are always needed come first, then those that could change the answer, and then those that
    could change its probability or be helped by spelling. The answer is the same wherever this stops.
    """
    scoring, work, onto = tables.scoring, scratch.work, tables.varieties[PRIOR]
    narrow, wide = scratch.narrow[held.first : held.narrow], scratch.wide[held.first : held.wide]
    always = u64(1) | u64(1) << u64(tables.english // BLOCK) | u64(1) << u64(tables.unknown // BLOCK)
    blocks = always | (question.blocks[u64(question.side)] if question.side >= 0 else u64(0))
    blocks = every_block(totals) if len(answers.log_odds) else blocks
    scale = held.scale / (scoring.word_steps * scoring.weight_steps)
    while len(narrow) + len(wide) > _AT_ONCE:
        some, others, blocks = narrow[:_AT_ONCE], wide[: max(_AT_ONCE - len(narrow), 0)], every_block(totals)
        add_sums(tables, (sum_narrow(tables, some, work), others, scale), blocks, work, onto, totals)
        narrow, wide, onto = narrow[len(some) :], wide[len(others) :], totals
    rows = sum_narrow(tables, narrow, work), wide, scale
    store(work.tops, 0, repeated(f32(ABSENT)))

    chances, doubt = len(answers.probabilities) > 0, _doubt(tables, held) if held.unread > 0 else f32(0)
    helped = doubt + scoring.contending if held.unread > 0 else f32(0)
    far = helped + (scoring.negligible if chances else f32(0))
    near = min(max(doubt, f32(answers.decisive) if chances else f32(0)), far)
    held.blocks, best, variety, found = 0, f32(0), 0, (f32(0), f32(0), f32(0))
    for reach in (near, far, f32(0)):
        add_sums(tables, rows, blocks, work, onto, totals)
        is_first, held.blocks = held.blocks == 0, held.blocks | blocks
        if not is_first or (question.side >= 0 and near < far):
            variety, found = _find_standing(tables, totals, work.tops, held, question, answers)
            is_known = not chances or is_decisive(tables, totals, held, question, found, answers)
            is_known &= not is_first or found[1] < found[2]  # further varieties can only turn a yes into a no
            if is_known and not _in_doubt(tables, held, question, found):
                break
        if is_first:
            best = highest(load(work.tops, 0))
            find_bounds(tables, rows, work)
        blocks = blocks_above(work.bounds, best - reach - f32(_ROUNDING), totals) & ~held.blocks
        if not (is_first or blocks):
            break
    if held.unread > 0:
        held.contending = (
            always | blocks_above(work.tops, highest(load(work.tops, 0)) - helped, totals) & held.blocks
        )
        held.blocks = held.blocks if chances or len(answers.log_odds) else held.contending
    return variety, found


@inner
def _add_passages(tables: Tables, scratch: Scratch, first: int, last: int, totals: Floats) -> None:
    """Let a long text's passages vote, so that the language of most of the words wins.

    Words tell more for a rare language or another script, so a plain sum would let a small part decide.
    Small differences still add up, which tells close languages apart.
    """
    scoring, words, size = tables.scoring, scratch.words, f32(0)
    for at in range(0, len(totals), BLOCK):
        store(totals, at, load(tables.varieties[PRIOR], at))
    for word in range(first, last):
        if not scratch.rows[u64(word)]:
            fetch_grams(tables.grams, words.line[_place(words, first, word)][:LONGEST], tables.order)
    start, narrow, wide = first, scratch.narrow[first:], scratch.wide[first:]
    for word in range(first, last):
        size += spans(words.line[_place(words, first, word)])
        if size < scoring.passage and word < last - 1:
            continue
        narrow_used, wide_used = _sum_passage(tables, scratch, first, start, word + 1, narrow, wide)
        best, least = highest(load(scratch.work.tops, 0)), -scoring.passage_lead * size / scoring.passage
        for at in range(0, len(totals), BLOCK):
            vote = larger(load(scratch.passage, at) - best, least) * tables.scales[u64(scoring.passage)]
            store(totals, at, vote + load(totals, at))
        start, size, narrow, wide = word + 1, f32(0), narrow[narrow_used:], wide[wide_used:]
    for at in range(0, len(totals), BLOCK):
        write(totals, at // BLOCK, load(totals, at), scratch.work)


@inner
def _sum_passage(
    tables: Tables, scratch: Scratch, first: int, start: int, end: int, narrow: Picks, wide: Picks
) -> tuple[int, int]:
    """Write these words' evidence in `scratch.passage`. Returns how many rows of each kind are theirs."""
    words, work, passage, narrow_used, wide_used = scratch.words, scratch.work, scratch.passage, 0, 0
    for row in scratch.rows[start:end]:
        narrow_used += row >= len(tables.word_rows.wide)
        wide_used += 0 < row < len(tables.word_rows.wide)
    scale = f32(1) / (tables.scoring.word_steps * tables.scoring.weight_steps)
    rows = sum_narrow(tables, narrow[:narrow_used], work), wide[:wide_used], scale
    add_sums(tables, rows, every_block(passage), work, tables.varieties[LEVEL], passage)
    for word in range(start, end):
        if not scratch.rows[u64(word)]:
            letters = words.line[_place(words, first, word)]
            add_word(tables, np.int64(0), letters, words.weights[u64(word)], work, passage)
    return narrow_used, wide_used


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
    _score(points, lengths, tables, scratch, question, Answers(varieties, probabilities, log_odds, decisive))


@compiled_with_gil
def score_list(
    address: int, kind: Any, texts: int, varieties: Points, probabilities: Any, decisive: float
) -> bool:
    """Answer the Python list with this `id`, unless it needs Python. The GIL keeps threads off the arrays."""
    (points, lengths), tables, scratch, question, unused = bound(address, kind)
    lengths, start = lengths[: len(varieties)], 0
    if not 0 <= copy_strings(texts, 0, points, lengths) <= len(points):
        return False
    for length in lengths:
        if not mend_text(points[start : start + length], tables.alphabet):
            return False
        start += length
    _score(points, lengths, tables, scratch, question, Answers(varieties, probabilities, unused, decisive))
    return True


@compiled_with_gil
def score_string(address: int, kind: Any, string: int, decisive: float) -> tuple[int, float]:
    """The same for one string, whose variety is UNREAD if it needs Python."""
    (points, lengths), tables, scratch, question, outputs = bound(address, kind)
    lengths[0] = string_length(string)
    if lengths[0] > len(points):
        return UNREAD, 0.0
    copy_string(string, points.ctypes.data, len(points), 0)
    if not mend_text(points[: lengths[0]], tables.alphabet):
        return UNREAD, 0.0
    answers = Answers(outputs[0], outputs[1], outputs[2], decisive)
    _score(points, lengths[:1], tables, scratch, question, answers)
    return answers.varieties[0], answers.probabilities[0] if len(answers.probabilities) else 0.0
