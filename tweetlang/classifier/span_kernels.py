"""The kernels that give each word of a text a language.

A text is in one language, or it switches between two or three. Each further language has a cost, which comes
from how likely the two are to mix, and so has each switch. The Viterbi algorithm finds the best way to switch
between one language and each of the others, for all of those at once.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float32 as f32
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.candidates import PASSAGE, Candidates, find_candidates, gather, letters_of
from tweetlang.classifier.evidence import ABSENT
from tweetlang.classifier.scorer import highest_of, place_of
from tweetlang.runtime.jit import bound, compiled, inner
from tweetlang.runtime.vectors import BLOCK, highest, larger, load, repeated, store, where_equal
from tweetlang.text.alphabet import UPPER
from tweetlang.text.batch import Points
from tweetlang.text.markup import char_at
from tweetlang.text.normalize import Origins
from tweetlang.text.offsets import locate
from tweetlang.text.tokenize import NAME, PLAIN, ROOM, Floats, Words, split
from tweetlang.text.word_weights import spans, trust

Matrix = NDArray[np.float32]

MOST_LANGUAGES = 3  # in a passage
USUAL_WORDS = 10
_DISCOUNT = 0.85  # of a word in its row, for being rare or English: about halfway between the least and none
_LEVEL = 0.2  # log-odds within which two languages suit a word as well
_NEARLY = 2.0  # log-odds by which a pair may lose, and still be worth improving
_JOINERS = tuple(map(ord, "'’-"))
_COLUMNS = 2 * BLOCK
_NO_COLUMN = np.float32(2 * ABSENT)
_NUMBERS = np.arange(_COLUMNS, dtype=np.float32)


class Costs(NamedTuple):
    """In log-odds, apart from `longest` and the last five, which are factors."""

    switch: float = 1.3  # from one language to another
    in_a_word: float = 3.0  # for a switch at an apostrophe, a hyphen or a change of script
    at_an_end: float = 1.4  # for starting or ending in another language than the main one
    length: float = 1.2  # in favour of mixing, times the log of a passage's words over `USUAL_WORDS`
    least: float = -6.0  # for a rare variety to be a candidate
    longest: float = 30  # the words beyond which that grows no more
    most: float = 6.0  # that one word tells
    english: float = 1.0  # for a word that suits no language better: other word lists hold it as a loan
    floor: float = -3.2  # the log-probability of a borrowed word that is no switch
    steep: float = 2.5  # for how fast evidence near a higher floor is raised
    tagging: float = 0.6  # for the switches, once the languages are chosen
    name: float = 0.45  # for the evidence of a capitalised word
    hashtag: float = 0.1  # or of a place
    short: float = 0.7  # for a word of one or two letters


class Priors(NamedTuple):
    alone: Floats  # the log-probability of a text in this variety alone
    pairs: Matrix  # and of one that mixes these two
    languages: Points  # a number that is the same for varieties that count as one language


class Scratch(NamedTuple):
    """For one passage. Its varieties are known by their columns among the candidates."""

    switches: Floats  # the cost of one before each word
    tags: Points  # each word's column
    came_from: Points  # word x chosen language
    chosen: Points
    totals: Floats  # of the evidence in each column
    scores: Floats

    @classmethod
    def empty(cls) -> Scratch:
        return cls(
            np.empty(PASSAGE, np.float32),
            np.empty(PASSAGE, np.int32),
            np.empty((PASSAGE, MOST_LANGUAGES), np.int32),
            np.empty(MOST_LANGUAGES, np.int32),
            *np.empty((2, _COLUMNS), np.float32),
        )


SPAN = np.dtype([*((name, np.int32) for name in ("text", "start", "end", "variety")), ("words", np.float32)])


def room_for_a_thread(width: int) -> tuple[Words, Points, Candidates, Scratch]:
    return Words.empty(), np.empty(ROOM, np.int32), Candidates.fitting(width), Scratch.empty()


@compiled
def find_spans(address: int, kind: Any, points: Points, lengths: Any, origins: Origins, out: Any) -> int:
    """Write a `SPAN` for each stretch of mended texts, and return how many there are."""
    tables, priors, costs, words, places, candidates, scratch = bound(address, kind)
    start = written = 0
    for row in range(len(lengths)):
        text, own = points[start : start + lengths[row]], origins[2 * start :]
        count = split(text, tables.alphabet, tables.by_kind, words, places)
        passages, language, earlier = -(-count // PASSAGE), -1, written
        for passage in range(passages):
            first, last = count * passage // passages, count * (passage + 1) // passages
            columns = find_candidates(
                words, first, last - first, tables, priors.alone, costs.least, candidates
            )
            _weigh(words, first, last - first, tables.english, columns, candidates, costs, scratch)
            _tag(candidates.evidence[: last - first], candidates.varieties[:columns], priors, costs, scratch)
            for word in range(first, last):
                variety = candidates.varieties[u64(scratch.tags[u64(word - first)])]
                if priors.languages[u64(variety)] != language:
                    language, span = priors.languages[u64(variety)], out[u64(written)]
                    span.text, span.start, span.variety, span.words = row, word, variety, 0
                    written += 1
                span = out[u64(written - 1)]
                span.end = word
                span.words += spans(words.line[letters_of(words, word)])
        for span in out[earlier:written]:  # from its first and last word to its place in the text
            span.start = locate(span.start, text, words, places, own)[0] - start
            span.end = locate(span.end, text, words, places, own)[1] - start
        start += lengths[row]
    return written


@inner
def _weigh(
    words: Words,
    first: int,
    count: int,
    english: int,
    columns: int,
    candidates: Candidates,
    costs: Costs,
    scratch: Scratch,
) -> None:
    """Scale each word's evidence, add it up, and note what a switch before the word costs."""
    for at in range(0, _COLUMNS, BLOCK):
        store(scratch.totals, at, repeated(f32(0)))
    for word in range(count):
        weight = _weight_of(first + word, words, costs)
        own = candidates.evidence[u64(word)]
        trusted = f32(_DISCOUNT) * trust(words.line[letters_of(words, first + word)])
        _without_borrowing(own[:columns], trusted, candidates.floors, costs)
        if english < BLOCK:
            own[english] += costs.english * (own[english] >= highest(load(own, 0)) - _LEVEL)
        for at in range(0, columns, BLOCK):
            block = larger(load(own, at) * -1, -costs.most) * -weight
            store(own, at, block)
            store(scratch.totals, at, load(scratch.totals, at) + block)
        scratch.switches[u64(word)] = _switch_before(first + word, words, costs) if word else costs.at_an_end


@inner
def _weight_of(word: int, words: Words, costs: Costs) -> Any:
    """Capitals after a small letter are an abbreviation, which tells as little as a name."""
    kind, start, end = words.kinds[u64(word)], words.starts[u64(word)], words.ends[u64(word)]
    capitals = words.line[u64(start)] & words.line[u64(start + 1)] & UPPER
    if kind == PLAIN and word and capitals & ~words.line[u64(words.ends[u64(word - 1)] - 1)]:
        kind = NAME
    weight = f32(1) if kind == PLAIN else costs.name if kind == NAME else costs.hashtag
    return weight * (costs.short if end - start <= 2 else f32(1))


@inner
def _without_borrowing(evidence: Floats, weight: Any, floors: Floats, costs: Costs) -> None:
    """Make a word's evidence what it would be if every variety seldom borrowed, with 0 as its floor.

    A model of mixed posts has learned that their languages borrow a great deal. Here that is a switch.
    Two straight lines stand in for the logarithm that would undo it exactly.
    """
    first = load(evidence, 0)
    level = -highest(where_equal(first, ABSENT, ABSENT, load(floors, 0) * weight - first))
    for at in range(0, len(evidence), BLOCK):
        height = larger(load(evidence, at) - load(floors, at) * weight - level, 0)
        added = larger(load(floors, at) - costs.floor, 0)
        store(evidence, at, height - larger(height * -costs.steep, added * -1))


@inner
def _switch_before(word: int, words: Words, costs: Costs) -> Any:
    start = words.starts[u64(word)]
    gap, between = start - words.ends[u64(word - 1)], char_at(words.line, start - 1)
    return costs.in_a_word if gap == 0 or (gap == 1 and between in _JOINERS) else costs.switch


@inner
def _tag(evidence: Matrix, varieties: Points, priors: Priors, costs: Costs, scratch: Scratch) -> None:
    """Choose a passage's languages, and then give each word one of them in `scratch.tags`."""
    scores, chosen = scratch.scores, scratch.chosen
    gather(priors.alone, varieties, _NO_COLUMN, scores)
    for at in range(0, _COLUMNS, BLOCK):
        store(scores, at, load(scores, at) + load(scratch.totals, at))
    main, alone = _best(scores)
    alone -= costs.length * np.log(f32(min(len(evidence), costs.longest) / USUAL_WORDS))
    other, together = _best_pair(main, evidence, varieties, priors, costs, scratch)
    if together > alone - _NEARLY:  # the best single language may be a compromise between two others
        third, score = _best_pair(other, evidence, varieties, priors, costs, scratch)
        if score > max(together, alone):
            main, other, together = other, third, score
    if together <= alone:
        _tag_all(main, len(evidence), scratch)
        return
    chosen[0], chosen[1] = main, other
    _follow(2, evidence, f32(1), costs, scratch)
    one, two = varieties[main], varieties[other]
    store(scores, BLOCK, repeated(_NO_COLUMN))
    for column, variety in enumerate(varieties):
        with_one = priors.pairs[one, variety] - priors.alone[one]
        scores[column] = max(with_one, priors.pairs[two, variety] - priors.alone[two])
    scores[main] = scores[other] = ABSENT
    chosen[2], gain = _best_addition(evidence, len(varieties), costs, scratch)
    _follow(2 + (gain > 0), evidence, costs.tagging, costs, scratch)


@inner
def _best(scores: Floats) -> tuple[int, Any]:
    best = highest_of(scores)
    return place_of(scores, best, _NUMBERS), best


@inner
def _tag_all(column: int, count: int, scratch: Scratch) -> None:
    for word in range(count):
        scratch.tags[u64(word)] = column


@inner
def _best_pair(
    main: int, evidence: Matrix, varieties: Points, priors: Priors, costs: Costs, scratch: Scratch
) -> tuple[int, Any]:
    """The likeliest column to be mixed with this one, and the score of the two."""
    _tag_all(main, len(evidence), scratch)
    gather(priors.pairs[varieties[main]], varieties, _NO_COLUMN, scratch.scores)
    other, gain = _best_addition(evidence, len(varieties), costs, scratch)
    return other, scratch.totals[main] + gain


@inner
def _best_addition(evidence: Matrix, columns: int, costs: Costs, scratch: Scratch) -> tuple[int, Any]:
    """Add to each column's score the most that it gains by taking words from their tags. Gives the best."""
    for at in range(0, columns, BLOCK):
        # The best gain of a path that is in the column now, and of one that has been in it.
        inside, outside = repeated(f32(ABSENT)), repeated(f32(ABSENT))
        for word in range(len(evidence)):
            own, switch = evidence[u64(word)], scratch.switches[u64(word)]
            entering, outside = larger(outside, 0) - switch, larger(outside, inside - switch)
            inside = larger(inside, entering) + load(own, at) - own[u64(scratch.tags[u64(word)])]
        store(scratch.scores, at, larger(outside, inside - costs.at_an_end) + load(scratch.scores, at))
    return _best(scratch.scores)


@inner
def _follow(languages: int, evidence: Matrix, factor: Any, costs: Costs, scratch: Scratch) -> None:
    """Tag the words along the best path through the first so many of `scratch.chosen`."""
    scores, chosen = scratch.scores[:languages], scratch.chosen
    for each in range(languages):
        scores[each] = -costs.at_an_end * (each > 0)
    for word in range(len(evidence)):
        leader = _leader(scores)
        arriving = scores[leader] - factor * scratch.switches[word] if word else f32(ABSENT)
        for each in range(languages):
            scratch.came_from[word, each] = leader if arriving > scores[each] else each
            scores[each] = max(scores[each], arriving) + evidence[word, u64(chosen[each])]
    scores[0] += costs.at_an_end
    each = _leader(scores)
    for word in range(len(evidence) - 1, -1, -1):
        scratch.tags[word] = chosen[each]
        each = scratch.came_from[word, u64(each)]


@inner
def _leader(scores: Floats) -> int:
    leader = 0
    for each in range(1, len(scores)):
        leader = each if scores[each] > scores[leader] else leader
    return leader
