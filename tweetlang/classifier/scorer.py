"""The kernels that score a batch of texts with a lexicon, which is a table-based naive Bayes model.

Its classes are *varieties* (ways of writing a language), which are processed in *blocks* of `BLOCK`. A known
word has a *row* of log-odds. To *spell* an unknown word is to score it with a character n-gram model, which
is skipped where it is unlikely to change the answer. A *side* is a set of varieties whose probabilities are
added up, and a text's *lead* is the margin in log-odds between the side in question and the other varieties.

Texts are taken in groups, and each group goes through four passes:

1. Split each text into words.
2. Look the words up.
3. Add up the rows of the known words.
4. Spell the unknown words of the texts whose answer is still in doubt, one word of each text at a time.

The tables are far larger than the processor's cache, so each pass prefetches what the next one will read.
`evidence` explains rows, spelling and blocks, and `decision` turns a text's totals into its answer.
tests/support/plain_lexicon.py states the scores in plain Python.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier import decision, evidence
from tweetlang.classifier.decision import NEGLIGIBLE, UNREAD, WORDLESS, Answers, Question
from tweetlang.classifier.evidence import ABSENT, PRIOR, UNIFORM, Tables, Totals, Workspace
from tweetlang.classifier.gram_rows import fetch_spelling, find_grams, script_of
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.word_rows import fetch_row
from tweetlang.runtime.jit import bound, compiled, compiled_with_gil, inner
from tweetlang.runtime.vectors import BLOCK, aligned, highest, larger, load, prefetch, repeated, store
from tweetlang.text.alphabet import LATIN, SCRIPT
from tweetlang.text.batch import Lengths, Points, copy_string, copy_strings, string_length
from tweetlang.text.normalize import mend_text
from tweetlang.text.tokenize import LONGEST, MARGIN, ROOM, Words, after, extent, split
from tweetlang.text.word_weights import discount_repeat, word_count

TEMPERED = 256  # The length of `Tables.scales`.
_GROUP = 32  # The most texts in a group. Their words and totals stay in the processor's cache.

# What is known about one text of the group.
_TEXT = np.dtype(
    [
        ("number", np.int32),  # Its position in the batch.
        ("start", np.int64),  # Its place among the code points of the batch.
        ("end", np.int64),
        ("slot", np.int32),  # Its row in `Scratch.scores`, `tops` and `grams`.
        ("offset", np.int32),  # Where its words start in the scratch arrays.
        ("words", np.int32),
        ("unknown", np.int32),  # The number of unknown words that have not been spelled,
        ("others", np.int32),  # and how many of those are not in Latin letters.
        ("next", np.int32),  # The word that is being spelled,
        ("grams", np.int32),  # and the number of its n-grams.
        ("variety", np.int32),  # This and the next three are set by `find_lead`.
        ("side", np.float32),
        ("inside", np.float32),
        ("outside", np.float32),
        ("blocks", np.uint64),  # The blocks whose totals are kept up to date.
        ("contending", np.uint64),  # The blocks for which its words are spelled.
        ("scale", np.float32),  # The factor for its evidence.
        ("caution", np.float32),  # See `Scoring.caution`.
        ("latin", np.float32),  # The total weight of its words in Latin letters.
        ("unread", np.float32),  # The weighted number of letters in its unspelled words.
    ],
    align=True,
)


class Scratch(NamedTuple):
    """One thread's arrays for a group of texts."""

    words: Words
    rows: Points  # The lexicon's row for each word, or 0.
    texts: NDArray[np.void]  # A `_TEXT` for each text.
    scores: NDArray[np.float32]  # Text x variety. One more row serves for a passage of a long text.
    tops: NDArray[np.float32]  # Text x block.
    grams: NDArray[np.int64]  # For each text, the `Found` of the word that is being spelled.
    doubtful: Points  # The texts that have no answer yet.
    work: Workspace

    @classmethod
    def fitting(cls, width: int) -> Scratch:
        return cls(
            words=Words.empty(2 * ROOM),
            rows=np.empty(2 * ROOM, np.int32),
            texts=np.empty(_GROUP, _TEXT),
            scores=aligned((_GROUP + 1, width), np.float32),
            tops=aligned((_GROUP + 1, BLOCK), np.float32),
            grams=np.empty((_GROUP, LONGEST + 1, 2), np.int64),
            doubtful=np.empty(_GROUP, np.int32),
            work=Workspace.fitting(width),
        )


@inner
def _score(
    points: Points, lengths: Lengths, tables: Tables, scratch: Scratch, question: Question, answers: Answers
) -> None:
    """Answer all the texts, a group at a time."""
    done = start = 0
    while done < len(lengths):
        count = offset = doubtful = 0
        while count < _GROUP and done < len(lengths) and offset <= ROOM:
            text, length = scratch.texts[u64(count)], lengths[u64(done)]
            text.number, text.start, text.end, text.offset = done, start, start + length, offset
            count, done, start, offset = count + 1, done + 1, start + length, offset + length + MARGIN
        for at in range(count + 2):  # Each pass runs one text behind the last, while its prefetches arrive.
            if at < count:
                _split(points, tables, scratch, scratch.texts[u64(at)])
            if 1 <= at <= count:
                _look_up(tables, scratch, scratch.texts[u64(at - 1)])
            if at >= 2:
                text, scratch.doubtful[u64(doubtful)] = scratch.texts[u64(at - 2)], at - 2
                text.slot = doubtful  # Only a text in doubt keeps its row of totals, so few rows are in use.
                _add_up(tables, scratch, text, question, answers)
                doubtful += not _settle(tables, scratch, text, question, answers)
        while doubtful:
            waiting, doubtful = scratch.doubtful[:doubtful], 0
            for at in waiting:
                _look_up_grams(tables, scratch, scratch.texts[u64(at)])
            for at in waiting:
                text, scratch.doubtful[u64(doubtful)] = scratch.texts[u64(at)], at
                _spell(tables, scratch, text, question)
                doubtful += not _settle(tables, scratch, text, question, answers)


@inner
def _totals(scratch: Scratch, slot: int) -> Totals:
    return Totals(scratch.scores[u64(slot)], scratch.tops[u64(slot)])


@inner
def _split(points: Points, tables: Tables, scratch: Scratch, text: Any) -> None:
    """Find a text's words, and prefetch their buckets of the index."""
    words = after(scratch.words, text.offset)
    own = points[text.start : text.end][: int(tables.scoring.longest)]
    text.next, text.contending = -1, 0
    text.words = split(own, tables.alphabet, tables.by_kind, words)
    for word in range(text.words):
        prefetch(tables.words, bucket_of(tables.words, words.keys[u64(word)]))


@inner
def _is_long(tables: Tables, scratch: Scratch, text: Any) -> Any:
    """Say whether a text is scored in passages."""
    has_words = text.words >= max(tables.scoring.long_from, 1)
    return has_words and scratch.words.ends[u64(text.offset + text.words - 1)] >= tables.scoring.long_text


@inner
def _look_up(tables: Tables, scratch: Scratch, text: Any) -> None:
    """Find and prefetch the row of each word, and add up the words' weights."""
    words, scoring = after(scratch.words, text.offset), tables.scoring
    total = unread = latin = f32(0)
    unknown, others, repeat_weight = 0, 0, f32(1) if _is_long(tables, scratch, text) else scoring.repeated
    for word in range(text.words):
        at = u64(word)
        scratch.rows[u64(text.offset + word)] = row = np.int64(row_of(tables.words, words.keys[at]))
        fetch_row(tables.word_rows, row)
        discount_repeat(words, word, repeat_weight)
        weight, is_latin = words.weights[at], words.line[u64(words.starts[at])] & SCRIPT == LATIN
        total += weight
        latin += weight * f32(is_latin)
        unknown += row == 0
        others += (row == 0) & (not is_latin)
        unread += weight * f32(min(words.ends[at] - words.starts[at], LONGEST) * (row == 0))
    text.scale = tables.scales[u64(min(np.int64(total + f32(0.5)), TEMPERED - 1))]
    for_words = scoring.caution_a_word * total + scoring.caution_not_latin * (total - latin)
    text.caution = scoring.caution + text.scale * for_words
    text.unread, text.latin, text.unknown, text.others = unread, latin, unknown, others


@inner
def _add_up(tables: Tables, scratch: Scratch, text: Any, question: Question, answers: Answers) -> None:
    """Set a text's totals to the prior plus the evidence of its known words, and find its lead."""
    totals = _totals(scratch, text.slot)
    own, prior = slice(text.offset, text.offset + text.words), tables.varieties[PRIOR]
    rows, weights = scratch.rows[own], scratch.words.weights[own]
    if _is_long(tables, scratch, text):
        _add_passages(tables, scratch, text, totals)
        decision.find_lead(tables, totals, question, text)
        return
    if question.side >= 0 and question.blocks[u64(question.side)] == 1 and answers.decisive < np.inf:
        # The first block often rules the side out, and adding the other blocks could not bring it back.
        evidence.add_known(tables, rows, weights, text.scale, scratch.work, prior[:BLOCK], totals)
        text.blocks = 1
        decision.find_lead(tables, totals, question, text)
        if decision.is_ruled_out(text, question, answers) and not _in_doubt(tables, question, text):
            return
    evidence.add_known(tables, rows, weights, text.scale, scratch.work, prior, totals)
    text.blocks = evidence.every_block(tables)
    decision.find_lead(tables, totals, question, text)


@inner
def _settle(tables: Tables, scratch: Scratch, text: Any, question: Question, answers: Answers) -> bool:
    """Write a text's answer and return True, unless it is in doubt: then choose the next word to spell."""
    totals, wants_odds = _totals(scratch, text.slot), len(answers.probabilities) + len(answers.log_odds) > 0
    if _in_doubt(tables, question, text):
        _choose_word(tables, scratch, text, question, answers)
        return False
    answers.varieties[u64(text.number)] = text.variety if text.words else WORDLESS
    if len(answers.probabilities):
        answers.probabilities[u64(text.number)] = 0
    if text.words and wants_odds:
        decision.write_odds(tables, totals, question, text, answers)
    return True


@inner
def _in_doubt(tables: Tables, question: Question, text: Any) -> Any:
    """Say whether the words that have not been spelled might well change the answer.

    Every language borrows English words, so the known words may overstate English but seldom understate it.
    A smaller lead is therefore enough against English.
    """
    english_trails = (text.inside < text.outside) & (question.sides[u64(tables.english)] == text.side)
    needed = tables.sure if english_trails else _needed_lead(tables, text)
    return (text.unknown > 0) & (abs(text.inside - text.outside) < needed)


@inner
def _needed_lead(tables: Tables, text: Any) -> Any:
    """Return the log-odds by which the answer must lead for the remaining unknown words to be skipped.

    It grows with their letters. One word in another script can outweigh many in Latin letters, so while such
    a word is unread, the lead must hold even without the Latin words.
    """
    scoring, unread = tables.scoring, max(text.scale * text.unread, f32(0))
    for_letters = tables.sure_a_letter * min(unread, np.sqrt(unread * scoring.plain_letters))
    return tables.sure + for_letters + scoring.latin_lead * text.scale * text.latin * f32(text.others > 0)


@inner
def _choose_word(tables: Tables, scratch: Scratch, text: Any, question: Question, answers: Answers) -> None:
    """Move to a text's next unknown word, and prefetch the buckets of its n-grams.

    Before the first such word, the blocks of varieties that are too far behind to catch up are set aside.
    """
    totals = _totals(scratch, text.slot)
    if not text.contending:
        always = u64(1) | u64(1) << u64(tables.english // BLOCK) | u64(1) << u64(tables.unknown // BLOCK)
        always |= question.blocks[u64(question.side)] if question.side >= 0 else u64(0)
        least = max(text.inside, text.outside) - _needed_lead(tables, text) - tables.scoring.contending
        text.contending = always | evidence.blocks_above(totals, least)
        if not len(answers.log_odds):
            least -= NEGLIGIBLE if len(answers.probabilities) else 0
            text.blocks = always | evidence.blocks_above(totals, least)
    text.next += 1
    while scratch.rows[u64(text.offset + text.next)]:
        text.next += 1
    word = scratch.words.line[extent(scratch.words, text.next, text.offset)]
    fetch_grams(tables.grams, word[:LONGEST], tables.order)


@inner
def _look_up_grams(tables: Tables, scratch: Scratch, text: Any) -> None:
    """Find the n-grams of the chosen word, and prefetch their rows."""
    grams = scratch.grams[u64(text.slot)]
    word = scratch.words.line[extent(scratch.words, text.next, text.offset)][:LONGEST]
    text.grams = find_grams(tables.gram_rows, tables.grams, word, tables.order, grams)
    columns = tables.gram_columns[script_of(word)]
    fetch_spelling(tables.gram_rows, grams[: text.grams], columns, text.contending)


@inner
def _spell(tables: Tables, scratch: Scratch, text: Any, question: Question) -> None:
    """Add the evidence of the chosen word to a text's totals, and find its new lead."""
    totals, grams = _totals(scratch, text.slot), scratch.grams[u64(text.slot)][: text.grams]
    word = scratch.words.line[extent(scratch.words, text.next, text.offset)]
    weight = scratch.words.weights[u64(text.offset + text.next)]
    scaled = weight * text.scale
    evidence.add_spelled(tables, word, grams, scaled, text.blocks, text.contending, scratch.work, totals)
    text.unread -= weight * f32(min(len(word), LONGEST))
    text.others -= word[0] & SCRIPT != LATIN
    text.unknown -= 1
    decision.find_lead(tables, totals, question, text)


@inner
def _add_passages(tables: Tables, scratch: Scratch, text: Any, totals: Totals) -> None:
    """Score a long text in short passages, each with a capped vote, so that its main language wins.

    Words of a rare language or another script carry more evidence, so in a plain sum a small part of the text
    could decide. Small differences between passages still add up, which tells close languages apart.
    """
    words, rows, scoring = after(scratch.words, text.offset), scratch.rows[text.offset :], tables.scoring
    passage, so_far = _totals(scratch, _GROUP), tables.varieties[PRIOR]
    start, size, text.unknown, text.blocks = 0, f32(0), 0, evidence.every_block(tables)
    store(totals.tops, 0, repeated(f32(ABSENT)))
    for word in range(text.words):
        if not rows[u64(word)]:
            fetch_grams(tables.grams, words.line[extent(words, word)][:LONGEST], tables.order)
    for end in range(1, text.words + 1):
        size += word_count(words.line[extent(words, end - 1)])
        if size < scoring.passage and end < text.words:
            continue
        own, uniform = slice(start, end), tables.varieties[UNIFORM]
        evidence.add_known(tables, rows[own], words.weights[own], f32(1), scratch.work, uniform, passage)
        for word in range(start, end):
            if not rows[u64(word)]:
                letters = words.line[extent(words, word)]
                evidence.add_unknown(tables, letters, words.weights[u64(word)], scratch.work, passage)
        best, least = highest(load(passage.tops, 0)), -scoring.passage_lead * size / scoring.passage
        for at in range(0, len(so_far), BLOCK):
            vote = larger(load(passage.scores, at) - best, least) * tables.scales[u64(scoring.passage)]
            evidence.write(totals, at // BLOCK, vote + load(so_far, at))
        start, size, so_far = end, f32(0), totals.scores


# The three entry points get the lexicon and the scratch arrays through `tweetlang.runtime.jit.bind`.


@compiled
def score_batch(
    address: int,
    kind: Any,
    points: Points,
    lengths: Lengths,
    varieties: Points,
    probabilities: NDArray[np.float64],
    log_odds: NDArray[np.float32],
    decisive: float,
) -> None:
    """Answer packed texts that `Featuriser.mend` has normalised. It releases the GIL."""
    tables, scratch, question = bound(address, kind)
    _score(points, lengths, tables, scratch, question, Answers(varieties, probabilities, log_odds, decisive))


@compiled_with_gil
def score_list(
    address: int,
    kind: Any,
    texts: int,
    varieties: Points,
    probabilities: NDArray[np.float64],
    decisive: float,
) -> bool:
    """Answer the Python list with this `id`, or return False if one of its texts needs Python.

    Holding the GIL keeps other threads off the shared scratch arrays.
    """
    (points, lengths), tables, scratch, question, no_log_odds = bound(address, kind)
    lengths, start = lengths[: len(varieties)], 0
    if not 0 <= copy_strings(texts, 0, points, lengths) <= len(points):
        return False
    for length in lengths:
        if not mend_text(points[start : start + length], tables.alphabet):
            return False
        start += length
    answers = Answers(varieties, probabilities, no_log_odds, decisive)
    _score(points, lengths, tables, scratch, question, answers)
    return True


@compiled_with_gil
def score_string(address: int, kind: Any, string: int, decisive: float) -> tuple[int, float]:
    """Answer the Python string with this `id`. Its variety is UNREAD if it needs Python."""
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
