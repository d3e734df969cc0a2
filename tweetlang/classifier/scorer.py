"""The Numba kernels that classify a batch of texts with a `Lexicon`, which is a naive Bayes model.

A text gets a score, in log-odds, for each of the model's classes. The classes are called *varieties*: a
variety is a language, or one way of writing it. The score is the variety's prior plus what each word adds:

- A *known* word has a *row* in the model's table, with its log-odds for every variety. Adding it is fast.
- An *unknown* word is *spelled*: it is scored by a character n-gram model. That is slow, so it is skipped
  once the answer is clear.

Each text goes through these passes:

1. `_split` splits it into words.
2. `_look_up` finds the words' rows.
3. `_add_up` adds the rows up.
4. While the answer is in doubt, `_choose_word`, `_look_up_grams` and `_spell` add the next unknown word.

The answer is in doubt while its *lead* is small. The lead is the difference between the best score of the
language in question and the best score of any other language.

Two things make this fast. The tables are far larger than the processor's cache, so each pass prefetches what
the next will read, and `_score` interleaves several texts to hide the wait. And scores are SIMD vectors of
`BLOCK` varieties, called *blocks*, of which those that are far behind are skipped. A set of blocks is stored
as a bit mask.

The module `evidence` does the arithmetic for words, and `decision` turns scores into answers.
tests/support/plain_lexicon.py computes the same scores in plain Python, and is the easier place to start.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import decision, evidence
from tweetlang.classifier.decision import NEGLIGIBLE, Answers, Question
from tweetlang.classifier.evidence import PRIOR, UNIFORM, Tables, Workspace, add_known, best_of, blocks_above
from tweetlang.classifier.gram_rows import fetch_spelling, find_grams, script_of
from tweetlang.classifier.index import bucket_of, fetch_grams, row_of
from tweetlang.classifier.word_rows import fetch_row
from tweetlang.runtime import jit
from tweetlang.runtime.jit import bound, boxed, compiled, f32, inner, u64
from tweetlang.runtime.vectors import BLOCK, aligned, larger, load, members, prefetch, store
from tweetlang.text.alphabet import LATIN, SCRIPT
from tweetlang.text.batch import FEW, LONGEST_TEXT, Packed, Points, copy_string, copy_strings, string_length
from tweetlang.text.normalize import normalize_text
from tweetlang.text.tokenize import LONGEST, MARGIN, ROOM, Words, after, extent, split
from tweetlang.text.word_weights import discount_repeat, word_count

_GROUP = 32  # The most texts whose words and scores are kept at once.

# `TEXT` is the NumPy record type that holds the state of one text while it is being scored. Its fields are:
#   number      the text's position in the batch
#   slot        its position in the group
#   offset      where its words start in `Scratch.words`
#   words       its number of words
#   weight      the total weight of its words, where an ordinary word has 1
#   latin       the total weight of those in Latin letters
#   scale       the factor by which its words' log-odds are multiplied (see `lexicon.Tempering`)
#   unknown     the number of unknown words that have not been spelled yet
#   others      how many of those are not in Latin letters
#   unread      the number of letters in those words, each multiplied by its word's weight
#   next        the position of the word that is being spelled
#   grams       the number of n-grams that were found in that word
#   blocks      the set of blocks whose scores are kept up to date
#   contending  the set of blocks that could still win; n-grams are added up only for these
#   variety     the likeliest variety so far
#   side        the number of the language in question (see `decision`)
#   inside      the best score of that language
#   outside     the best score of any other language
_COUNTS = ("number", "slot", "offset", "words", "unknown", "others", "next", "grams", "variety")
_AMOUNTS = ("weight", "latin", "scale", "unread", "side", "inside", "outside")
_TYPES = {"u8": ("blocks", "contending"), "i4": _COUNTS, "f4": _AMOUNTS}
TEXT = np.dtype([(name, kind) for kind, names in _TYPES.items() for name in names], align=True)


class Scratch(NamedTuple):
    """The arrays in which one thread scores a group of texts."""

    words: Words  # The words of all the group's texts.
    rows: Points  # The lexicon's row for each of those words, or 0.
    texts: NDArray[np.void]  # A `TEXT` for each text.
    scores: NDArray[np.float32]  # Text x variety. One more row serves for a passage of a long text.
    # Text x n-gram x 2, for the word that is being spelled. Each pair holds the n-gram's offset in
    # `GramRows.corrections`, and then the offset of its row in `GramRows.numbers`.
    grams: NDArray[np.int64]
    work: Workspace
    packed: Packed  # Room for the code points of a few Python strings.
    single: Answers  # Room for the answer to one string.


@lru_cache(maxsize=64)
def scratch_for(width: int, thread: int | None) -> Scratch:
    """Return a thread's arrays for `width` varieties. Allocating new ones would cost more than a small batch.

    The kernels that hold the GIL never run at the same time, so they share the arrays of thread None.
    """
    return Scratch(
        words=Words.empty(2 * ROOM),
        rows=np.empty(2 * ROOM, np.int32),
        texts=np.empty(_GROUP, TEXT),
        scores=aligned((_GROUP + 1, width), np.float32),
        grams=np.empty((_GROUP, LONGEST + 1, 2), np.int64),
        work=Workspace.allocate(width),
        packed=Packed(np.empty(LONGEST_TEXT, np.int32), np.empty(FEW, np.int64)),
        single=Answers(np.empty(1, np.int32), np.empty(1), decision.NO_LOG_ODDS),
    )


# The three entry points follow. Passing a model's many arrays to a kernel takes longer than scoring a text,
# so `runtime.jit.bind` stores them once, and `bound(address, kind)` reads them back: the model's `Tables`,
# the `Scratch` arrays, and the `Question`, which says what the caller wants to know.


@compiled
def score_packed(address: int, kind: Any, packed: Packed, answers: Answers) -> None:
    """Fill in the `answers` for normalised texts, whose code points are in one array. It releases the GIL."""
    tables, scratch, question = bound(address, kind)
    # The texts are scored in groups that fit the scratch arrays. `done` counts the texts so far and `start`
    # their code points. `count` is the group's size, and `offset` the room that it takes in `scratch.words`.
    done = start = 0
    while done < len(packed.lengths):
        count = offset = 0
        while count < _GROUP and done < len(packed.lengths) and offset <= ROOM:
            text = scratch.texts[u64(count)]
            text.number, text.slot, text.offset = done, count, offset
            count, done, offset = count + 1, done + 1, offset + packed.lengths[u64(done)] + MARGIN
        group = Packed(packed.points[start:], packed.lengths[done - count : done])
        _score(group, tables, scratch, question, answers)
        start += offset - count * MARGIN


@jit.compiled_with_gil
def score_list(address: int, kind: Any, texts: int, varieties: Points, probabilities: Any) -> bool:
    """Write the answers for a short Python list of strings, whose `id` is `texts`.

    Returns False if the caller must take the general path, because the texts do not fit the scratch arrays,
    or one of them is no string or needs a repair that is written in Python.
    """
    tables, scratch, _ = bound(address, kind)
    points, lengths, start = scratch.packed.points, scratch.packed.lengths[: len(varieties)], 0
    if not 0 <= copy_strings(texts, 0, points, lengths) <= len(points):
        return False
    for length in lengths:
        if not normalize_text(points[start : start + length], tables.alphabet, points[:0]):
            return False
        start += length
    score_packed(address, kind, Packed(points, lengths), Answers(varieties, probabilities, scratch.single[2]))
    return True


@jit.compiled_as_builtin
def score_string(owner: int, string: int, kind: Any) -> int:
    """Return, as a Python object, the answer for the one string whose `id` is `string`.

    That is the variety and, unless the question has no threshold, its probability. It is None if the caller
    must take the general path, as in `score_list`.
    """
    address = jit.address_in(owner)
    tables, scratch, question = bound(address, kind)
    (points, lengths), (varieties, probabilities, log_odds) = scratch.packed, scratch.single
    lengths[0] = string_length(string)
    if lengths[0] > len(points):
        return boxed(None)
    copy_string(string, points.ctypes.data, len(points), 0)
    if not normalize_text(points[: lengths[0]], tables.alphabet, points[:0]):
        return boxed(None)
    answers = Answers(varieties, probabilities[: int(question.threshold > 0)], log_odds)
    score_packed(address, kind, Packed(points, lengths[:1]), answers)
    return boxed((varieties[0], probabilities[0])) if question.threshold else boxed(varieties[0])


@inner
def _score(group: Packed, tables: Tables, scratch: Scratch, question: Question, answers: Answers) -> None:
    """Answer a group of texts, whose `number`, `slot` and `offset` have been set in `scratch.texts`.

    This is a software pipeline. Each step starts one text, and moves every unfinished one on by a pass, so
    that other texts' work always stands between a prefetch and the pass that needs the data:

        step    0       1         2         3               4
        text 0  split   look up   add up    look up grams   spell    (the last two repeat while in doubt)
        text 1          split     look up   add up          ...
        text 2                    split     look up         add up
    """
    step, start, count = 0, 0, len(group.lengths)
    # Two bit masks of slots: the texts whose next unknown word has been chosen, and those for whose word the
    # n-grams have been found. `members` iterates over the bits of a mask.
    chosen = found = u64(0)
    while step < count + 2 or chosen | found:
        if step < count:
            _split(group.points[start:][: group.lengths[step]], tables, scratch, scratch.texts[u64(step)])
            start += group.lengths[step]
        if 1 <= step <= count:
            _look_up(tables, scratch, scratch.texts[u64(step - 1)])
        scored = found  # The texts whose scores change in this step.
        if 2 <= step < count + 2:
            _add_up(tables, scratch, scratch.texts[u64(step - 2)], question, answers)
            scored |= u64(1) << u64(step - 2)
        for slot in members(chosen):
            _look_up_grams(tables, scratch, scratch.texts[u64(slot)])
        for slot in members(found):
            _spell(tables, scratch, scratch.texts[u64(slot)], question)
        step, chosen, found = step + 1, u64(0), chosen
        for slot in members(scored):
            text = scratch.texts[u64(slot)]
            if _in_doubt(tables, question, text):
                _choose_word(tables, scratch, text, question, answers)
                chosen |= u64(1) << u64(slot)
            else:
                decision.write_answer(tables, scratch.scores[u64(slot)], question, text, answers)


@inner
def _split(points: Points, tables: Tables, scratch: Scratch, text: Any) -> None:
    """Find a text's words, and prefetch their buckets of the hash index."""
    words = after(scratch.words, text.offset)
    text.next, text.contending = -1, 0
    text.words = split(points[: int(tables.scoring.longest)], tables.alphabet, tables.by_kind, words)
    for word in range(text.words):
        prefetch(tables.words, bucket_of(tables.words, words.keys[u64(word)]))


@inner
def _is_long(tables: Tables, scratch: Scratch, text: Any) -> Any:
    """Say whether a text is long enough to be scored in short passages: see `_add_passages`."""
    has_words = text.words >= max(tables.scoring.long_from, 1)
    return has_words and scratch.words.ends[u64(text.offset + text.words - 1)] >= tables.scoring.long_text


@inner
def _look_up(tables: Tables, scratch: Scratch, text: Any) -> None:
    """Find and prefetch the row of each word, and add up the words' weights."""
    words, total, unread, latin = after(scratch.words, text.offset), f32(0), f32(0), f32(0)
    unknown = others = 0
    repeat_weight = f32(1) if _is_long(tables, scratch, text) else tables.scoring.repeated
    for word in range(text.words):  # In a loop of their own, the memory accesses overlap.
        scratch.rows[u64(text.offset + word)] = row_of(tables.words, words.keys[u64(word)])
    for word in range(text.words):
        at, row = u64(word), np.int64(scratch.rows[u64(text.offset + word)])
        fetch_row(tables.word_rows, row)
        discount_repeat(words, word, repeat_weight)
        weight, is_latin = words.weights[at], words.line[u64(words.starts[at])] & SCRIPT == LATIN
        total += weight
        latin += weight * f32(is_latin)
        unknown += row == 0
        others += (row == 0) & (not is_latin)
        unread += weight * f32(min(words.ends[at] - words.starts[at], LONGEST) * (row == 0))
    text.scale = tables.scales[u64(min(np.int64(total + f32(0.5)), len(tables.scales) - 1))]
    text.weight, text.unread, text.latin, text.unknown, text.others = total, unread, latin, unknown, others


@inner
def _add_up(tables: Tables, scratch: Scratch, text: Any, question: Question, answers: Answers) -> None:
    """Set a text's scores to the prior plus the rows of its known words, and find its lead."""
    scores, prior, work = scratch.scores[u64(text.slot)], tables.varieties[PRIOR], scratch.work
    own = slice(text.offset, text.offset + text.words)
    known = scratch.rows[own], scratch.words.weights[own], text.scale
    if _is_long(tables, scratch, text):
        _add_passages(tables, scratch, text)
        decision.find_lead(scores, question, text)
        return
    if question.side >= 0 and question.blocks == 1 and question.decisive < np.inf:
        # The question is a yes or no about a language of the first block. If it trails a rival in that block
        # by `question.hopeless`, the answer is no: the other blocks could only add more rivals.
        text.blocks = add_known(tables, known, prior[:BLOCK], work, scores)
        decision.find_lead(scores, question, text)
        if text.outside - text.inside > question.hopeless and not _in_doubt(tables, question, text):
            return
    # Only the blocks within this margin of the best score are needed from here on.
    margin = _contending_margin(tables, text) * f32(text.unknown > 0) + _further_margin(answers)
    text.blocks = add_known(tables, known, prior, work, scores, (margin, question.blocks))
    decision.find_lead(scores, question, text)


@inner
def _in_doubt(tables: Tables, question: Question, text: Any) -> Any:
    """Say whether the words that have not been spelled might well change the answer.

    Every language borrows English words, so the known words may overstate English but seldom understate it.
    So if the question is whether a text is English, and English trails, a smaller lead is enough: only
    `tables.sure`, the constant part of `_needed_lead`.
    """
    english_trails = (text.inside < text.outside) & (question.sides[u64(tables.english)] == text.side)
    needed = tables.sure if english_trails else _needed_lead(tables, text)
    return (text.unknown > 0) & (abs(text.inside - text.outside) < needed)


@inner
def _needed_lead(tables: Tables, text: Any) -> Any:
    """Return the log-odds by which the answer must lead for the remaining unknown words to be skipped.

    It is a constant plus a term that grows with those words' letters: linearly at first, and then as a square
    root, since the words' effects partly cancel.

    One word in another script can outweigh many in Latin letters. So while such a word has not been
    spelled, the lead must also cover what the Latin words are assumed to have contributed.
    """
    scoring, unread = tables.scoring, max(text.scale * text.unread, f32(0))
    for_letters = tables.sure_a_letter * min(unread, np.sqrt(unread * scoring.plain_letters))
    return tables.sure + for_letters + scoring.latin_lead * text.scale * text.latin * f32(text.others > 0)


@inner
def _contending_margin(tables: Tables, text: Any) -> Any:
    """Return how far a variety may trail the best one, and still be able to win by the unknown words."""
    return _needed_lead(tables, text) + tables.scoring.contending


@inner
def _further_margin(answers: Answers) -> Any:
    """Return how much further a variety may trail, and still affect the outputs that the caller wants.

    Log-odds need every variety, and a probability needs those that are not negligible. Naming the likeliest
    language needs no further margin.
    """
    return f32(np.inf if len(answers.log_odds) else NEGLIGIBLE if len(answers.probabilities) else 0)


@inner
def _choose_word(tables: Tables, scratch: Scratch, text: Any, question: Question, answers: Answers) -> None:
    """Move to a text's next unknown word, and prefetch the buckets of its n-grams.

    Before the first such word, the blocks of varieties that are too far behind to catch up are set aside.
    """
    if not text.contending:
        scores = scratch.scores[u64(text.slot)]
        least = max(text.inside, text.outside) - _contending_margin(tables, text)
        text.contending = question.blocks | blocks_above(scores, text.blocks, least)
        others = text.blocks & ~text.contending
        text.blocks = text.contending | blocks_above(scores, others, least - _further_margin(answers))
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
    """Add the n-gram scores of the chosen word to a text's scores, and find its new lead."""
    scores, grams = scratch.scores[u64(text.slot)], scratch.grams[u64(text.slot)][: text.grams]
    word = scratch.words.line[extent(scratch.words, text.next, text.offset)]
    weight = scratch.words.weights[u64(text.offset + text.next)]
    scaled = weight * text.scale
    evidence.add_spelled(tables, word, grams, scaled, (text.blocks, text.contending), scratch.work, scores)
    text.unread -= weight * f32(min(len(word), LONGEST))
    text.others -= word[0] & SCRIPT != LATIN
    text.unknown -= 1
    decision.find_lead(scores, question, text)


@inner
def _add_passages(tables: Tables, scratch: Scratch, text: Any) -> None:
    """Score a long text in short passages, each with a capped vote, so that its main language wins.

    Words of a rare language or another script carry more evidence, so in a plain sum a small part of the text
    could decide. Small differences between passages still add up, which tells close languages apart.
    """
    words, rows, scoring = after(scratch.words, text.offset), scratch.rows[text.offset :], tables.scoring
    scores, passage, so_far = scratch.scores[u64(text.slot)], scratch.scores[_GROUP], tables.varieties[PRIOR]
    # The current passage runs from the word `start` to `end`, and amounts to `size` words. The first vote is
    # added to the prior (`so_far`), and each later one to the scores.
    start, size, text.unknown, text.blocks = 0, f32(0), 0, evidence.every_block(scores)
    for word in range(text.words):
        if not rows[u64(word)]:
            fetch_grams(tables.grams, words.line[extent(words, word)][:LONGEST], tables.order)
    for end in range(1, text.words + 1):
        size += word_count(words.line[extent(words, end - 1)])
        if size < scoring.passage and end < text.words:
            continue
        known = rows[start:end], words.weights[start:end], f32(1)
        add_known(tables, known, tables.varieties[UNIFORM], scratch.work, passage)
        for word in range(start, end):
            if not rows[u64(word)]:
                letters = words.line[extent(words, word)]
                evidence.add_unknown(tables, letters, words.weights[word], text.blocks, scratch.work, passage)
        # A passage's vote is each variety's score relative to the best one, clipped from below at `least`.
        best, least = best_of(passage)[1], -scoring.passage_lead * size / scoring.passage
        for at in range(0, len(scores), BLOCK):
            vote = larger(load(passage, at) - best, least) * tables.scales[u64(scoring.passage)]
            store(scores, at, vote + load(so_far, at))
        start, size, so_far = end, f32(0), scores
