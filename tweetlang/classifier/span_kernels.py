"""The Numba kernels that tag each word of a text with a language. `code_switching.Tagger` calls them.

The result is the text's *spans*: the stretches that are in one language. The method is a hidden Markov model
with a cost for each switch of language, and a prior on which languages occur together:

1. Find the likeliest single language, which is the *main* one.
2. For every other language at once, find the best way to switch between it and the main one (Viterbi).
3. If the best pair, with its prior, beats the main language alone, try adding a third in the same way.

Terms:

- A *variety* is one of the model's classes: a language, or one way of writing it, such as Hindi in Latin
  letters. Words are tagged with varieties.
- A *passage* is a run of at most `PASSAGE` words that are tagged together. A tweet is one passage.
- The module `candidates` shortlists the varieties for a passage, and gives each a *column*. Columns are
  processed in SIMD vectors of `BLOCK` numbers. The first vector, the *head*, has the commonest varieties.
- A word's *evidence* is its log-odds for each column.
- A variety's *floor* is the log-probability that one of its words is a loan from another language. No word
  can count against the variety by more than that.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.candidates import COLUMNS, PASSAGE, Candidates, find_candidates, gather
from tweetlang.classifier.evidence import ABSENT, best_of
from tweetlang.runtime.jit import compiled, f32, inner, u64
from tweetlang.runtime.vectors import BLOCK, highest, larger, load, repeated, store, where_equal
from tweetlang.text.alphabet import UPPER
from tweetlang.text.batch import Packed, Points
from tweetlang.text.normalize import Origins, locate
from tweetlang.text.tokenize import NAME, PLAIN, ROOM, Floats, Words, extent, split
from tweetlang.text.word_weights import trust, word_count

Matrix = NDArray[np.float32]

MOST_LANGUAGES = 3  # The most languages in one passage.
USUAL_WORDS = 10  # The length of a passage to which `Mixing.chance` applies.
_NO_COLUMN = np.float32(2 * ABSENT)  # The score of a column that holds no candidate.
# Step 2 of `_weigh` adds at most this multiple of a word's score to that score. With a value of 1, a trained
# model tags up to 0.9 percentage points more words wrongly, in the posts that mix one pair of languages.
_SLOPE = 4


class Costs(NamedTuple):
    """The tuned constants of tagging. A model file stores its own.

    Each comment ends with the result of an ablation, in percentage points, on `benchmarks/mixed.py`.
    "Words" is the rise in wrongly tagged words without the constant, and "Tweets" is the rise in monolingual
    tweets that are called mixed. "In one pair" marks a figure for the posts of a single pair of languages,
    and "after training" one for a model that was trained on mixed posts.
    """

    switch: float = 1.3  # The log-odds that a switch of language costs. Words: 2.5.
    tagging: float = 0.6  # A factor for that cost in the final pass, once languages are chosen. Words: 0.4.
    # A bonus for English on a word for which English already scores highest. The word lists of other
    # languages hold English loans, so without it English would lead by too little. Words: 0.6.
    english: float = 1.0
    most: float = 6.0  # The most log-odds that one word counts for. Words: 0.4. Tweets: 2.0.
    # A cap on each variety's floor, so that tagging explains a foreign word as a switch of language and not
    # as a loan (see `_weigh`). Words, after training: 2.4.
    floor: float = -3.2
    # A longer passage is likelier to be mixed, so mixing gets this times log(words / USUAL_WORDS) as a bonus.
    # Words, in one pair: 0.6.
    length: float = 1.2
    name: float = 0.45  # A factor for a capitalised word or an abbreviation. Tweets: 1.6.
    hashtag: float = 0.1  # A factor for a word in a hashtag or a place. Tweets: 0.4.
    short: float = 0.7  # A factor for a word of one or two letters. Words: 0.1. Tweets: 0.5.
    least: float = -6.0  # The score from which a rare variety is a candidate. It only saves time.


class Priors(NamedTuple):
    """What is expected of a text before its words are read."""

    alone: Floats  # For each variety, the log-probability of a text that is in it alone.
    pairs: Matrix  # Variety x variety: the log-probability of a text that mixes the two.
    # A number for each variety's language, which close relatives such as Indonesian and Malay share. A new
    # span starts only where this number changes.
    languages: Points


class Scratch(NamedTuple):
    """Work arrays for one passage. Varieties are identified by their columns in `Candidates`."""

    tags: Points  # The column that each word is tagged with.
    came_from: Points  # Word x chosen language: the back-pointers of the Viterbi algorithm.
    chosen: Points  # The columns of the passage's languages, the main one first.
    scores: Floats  # A score for each column.


# One span. `words` is its length in words.
SPAN = np.dtype([*((name, np.int32) for name in ("text", "start", "end", "variety")), ("words", np.float32)])


@lru_cache(maxsize=64)
def scratch_for(width: int, thread: int) -> tuple[Words, Points, Candidates, Scratch]:
    """Return a thread's work arrays for `find_spans`, for a lexicon with `width` varieties."""
    tags, came_from = np.empty(PASSAGE, np.int32), np.empty((PASSAGE, MOST_LANGUAGES), np.int32)
    scratch = Scratch(tags, came_from, np.empty(MOST_LANGUAGES, np.int32), np.empty(COLUMNS, np.float32))
    return Words.empty(), np.empty(ROOM, np.int32), Candidates.allocate(width), scratch


@compiled
def find_spans(model: Any, work: Any, packed: Packed, origins: Origins, out: NDArray[np.void]) -> int:
    """Write a `SPAN` to `out` for each stretch of the normalised texts, and return their number.

    `model` holds the lexicon's `Tables`, the `Priors` and the `Costs`. `work` is from `scratch_for`, and
    `origins` has two numbers for each character: its start and its end before the texts were normalised.
    """
    (tables, priors, costs), (words, places, candidates, scratch), (points, lengths) = model, work, packed
    start = written = 0
    for row in range(len(lengths)):
        text, own = points[start : start + lengths[row]], origins[2 * start :]
        count = split(text, tables.alphabet, tables.by_kind, words, places)
        # The words are divided into passages of equal size. A span may run on from one into the next.
        # `language` is that of the open span, and `earlier` is where this text's spans start in `out`.
        passages, language, earlier = -(-count // PASSAGE), -1, written
        for passage in range(passages):
            first, last = count * passage // passages, count * (passage + 1) // passages
            size = last - first
            columns = find_candidates(words, first, size, tables, priors.alone, costs.least, candidates)
            evidence = candidates.evidence[:size]
            for word in range(size):
                scores = evidence[word][:columns]
                _weigh(words, first + word, tables.english, candidates.floors, costs, scores)
            _tag(evidence, candidates.varieties[:columns], priors, costs, scratch)
            for word in range(first, last):
                variety = candidates.varieties[u64(scratch.tags[u64(word - first)])]
                if priors.languages[u64(variety)] != language:
                    language, span = priors.languages[u64(variety)], out[u64(written)]
                    span.text, span.start, span.variety, span.words = row, word, variety, 0
                    written += 1
                span = out[u64(written - 1)]
                span.end = word
                span.words += word_count(words.line[extent(words, word)])
        for span in out[earlier:written]:  # Convert word numbers to positions in the original text.
            span.start = locate(span.start, text, words, places, own)[0] - start
            span.end = locate(span.end, text, words, places, own)[1] - start
        start += lengths[row]
    return written


@inner
def _weigh(words: Words, word: int, english: int, floors: Floats, costs: Costs, evidence: Floats) -> None:
    """Turn a word's evidence, in place, into the score that tagging uses for each column.

    1. Subtract each variety's floor, which gives the word's *height*. That is 0 if the word is foreign to the
       variety, and grows with how typical of it the word is.
    2. Undo the effect of a floor above `costs.floor`. Training on mixed posts raises the floors, because it
       takes their switches of language for loans. That lowers the heights, and would hide the switches here.
       So the floor's excess is added back, but at most `_SLOPE` times the height, so that 0 stays 0.
    3. Add a bonus for English (column `english`) if it fits the word best among the head.
    4. Cap each score at `costs.most`, and multiply it by the word's weight.

    Vectors have only a maximum (`larger`), so `min(a, b)` is written as `-larger(-a, -b)`.
    """
    trusted, weight = trust(words.line[extent(words, word)]), _weight_of(word, words, costs)
    # The evidence has already been scaled by `trusted`, a factor for the word's script and length, so the
    # floors are scaled likewise. It also has an arbitrary offset, `level`. That is estimated as the minimum
    # of evidence minus floor over the head, which assumes that the word is foreign to some variety there.
    # `where_equal` leaves the head's padding columns, whose evidence is ABSENT, out of that minimum.
    head = load(evidence, 0)
    level = -highest(where_equal(head, ABSENT, ABSENT, load(floors, 0) * trusted - head))
    for at in range(0, len(evidence), BLOCK):
        height = larger(load(evidence, at) - load(floors, at) * trusted - level, 0)
        excess = larger(load(floors, at) - costs.floor, 0)
        store(evidence, at, height - larger(height * -_SLOPE, excess * -1))
    if english < BLOCK:
        evidence[english] += costs.english * (evidence[english] >= highest(load(evidence, 0)))
    for at in range(0, len(evidence), BLOCK):
        # min(evidence, costs.most) * weight
        store(evidence, at, larger(load(evidence, at) * -1, -costs.most) * -weight)


@inner
def _weight_of(word: int, words: Words, costs: Costs) -> Any:
    """Return the factor for a word's kind and length.

    A word that starts with two capitals, after a word that does not end in one, is taken for an abbreviation
    and weighted as a name.
    """
    kind, start, end = words.kinds[u64(word)], words.starts[u64(word)], words.ends[u64(word)]
    # UPPER is the flag bit of a capital, so `capitals` is nonzero if the first two characters have it.
    capitals = words.line[u64(start)] & words.line[u64(start + 1)] & UPPER
    if kind == PLAIN and word and capitals & ~words.line[u64(words.ends[u64(word - 1)] - 1)]:
        kind = NAME
    weight = f32(1) if kind == PLAIN else costs.name if kind == NAME else costs.hashtag
    return weight * (costs.short if end - start <= 2 else f32(1))


@inner
def _tag(evidence: Matrix, varieties: Points, priors: Priors, costs: Costs, scratch: Scratch) -> None:
    """Choose a passage's languages, and then give each word one of them in `scratch.tags`."""
    scores, chosen = scratch.scores, scratch.chosen
    # Score each candidate as the only language: its prior plus the scores of all the words.
    gather(priors.alone, varieties, _NO_COLUMN, scores)
    for at in range(0, len(varieties), BLOCK):
        totals = load(scores, at)
        for word in range(len(evidence)):
            totals = totals + load(evidence[u64(word)], at)
        store(scores, at, totals)
    main, _ = best_of(scores)  # The likeliest single language.
    scratch.tags[: len(evidence)] = main
    # Score each candidate as a second language: the prior of the pair plus what it gains on the words that it
    # takes over. The passage stays in one language unless that score, with the bonus for the passage's length
    # (see `Costs.length`), beats the prior of `main` alone.
    gather(priors.pairs[varieties[main]], varieties, _NO_COLUMN, scores)
    other, together = _best_addition(evidence, len(varieties), costs, scratch)
    if together <= priors.alone[varieties[main]] - costs.length * np.log(f32(len(evidence) / USUAL_WORDS)):
        return
    chosen[0], chosen[1] = main, other
    _viterbi(2, evidence, f32(1), costs, scratch)
    # Try a third language, with the prior of mixing with either of the two.
    one, two = varieties[main], varieties[other]
    store(scores, BLOCK, repeated(_NO_COLUMN))
    for column, variety in enumerate(varieties):
        with_one = priors.pairs[one, variety] - priors.alone[one]
        scores[column] = max(with_one, priors.pairs[two, variety] - priors.alone[two])
    scores[main] = scores[other] = ABSENT
    chosen[2], gain = _best_addition(evidence, len(varieties), costs, scratch)
    _viterbi(2 + (gain > 0), evidence, costs.tagging, costs, scratch)


@inner
def _best_addition(evidence: Matrix, columns: int, costs: Costs, scratch: Scratch) -> tuple[int, Any]:
    """Add to each column's score the most that it can gain by taking words from their current tags.

    This is a two-state Viterbi pass for every column at once: a word either keeps its tag or takes the
    column's. A column must take at least one stretch of words, and pays for a switch at both ends of each.

    Returns the best column and its score.
    """
    for at in range(0, columns, BLOCK):
        # The best gain of a path that is in the column at this word, and of one that has left it. A path that
        # has not entered the column yet has a gain of 0.
        inside, outside = repeated(f32(ABSENT)), repeated(f32(ABSENT))
        for word in range(len(evidence)):
            own = evidence[u64(word)]
            entering, outside = larger(outside, 0) - costs.switch, larger(outside, inside - costs.switch)
            inside = larger(inside, entering) + load(own, at) - own[u64(scratch.tags[u64(word)])]
        store(scratch.scores, at, larger(outside, inside - costs.switch) + load(scratch.scores, at))
    return best_of(scratch.scores)


@inner
def _viterbi(languages: int, evidence: Matrix, factor: Any, costs: Costs, scratch: Scratch) -> None:
    """Tag the words along the best path through the first `languages` columns of `scratch.chosen`.

    A switch between two words costs `factor * costs.switch`. Starting or ending outside the main language
    costs `costs.switch`, without the factor.
    """
    # `scores` has the best path that ends in each language at the current word, and `leader` is the best of
    # those. Each path either stays in its language, or switches from the previous word's leader.
    scores, chosen, leader = scratch.scores[:languages], scratch.chosen, 0
    for each in range(languages):
        scores[each] = -costs.switch * (each > 0)
    for word in range(len(evidence)):
        previous, leader = leader, 0
        arriving = scores[previous] - factor * costs.switch if word else f32(ABSENT)
        for each in range(languages):
            scratch.came_from[word, each] = previous if arriving > scores[each] else each
            scores[each] = max(scores[each], arriving) + evidence[word, u64(chosen[each])]
            leader = each if scores[each] > scores[leader] else leader
    # Trace the best path back, from the main language unless ending in another is worth a switch.
    each = leader if scores[leader] > scores[0] + costs.switch else 0
    for word in range(len(evidence) - 1, -1, -1):
        scratch.tags[word] = chosen[each]
        each = scratch.came_from[word, u64(each)]
