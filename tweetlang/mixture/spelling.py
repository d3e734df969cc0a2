"""How each variety spells: an interpolated model of each letter after the three before it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.classifier.index import ORDER, Buckets, build_index, gram_keys, gram_row, script_keys
from tweetlang.runtime.columns import join, take
from tweetlang.runtime.jit import compiled
from tweetlang.text.alphabet import DENSE_SCRIPTS, LATIN, OTHER_SCRIPT, SCRIPT_SHIFT, SCRIPTS, script_id
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import Vocabulary, number, places_in

STEPS = 8  # of a row's numbers in one unit of log-probability
BACK_OFF = 4.0  # pseudo-counts given to the next shorter history
BACK_OFF_A_KIND = 5.0  # and more for each different letter that has followed the history
LENGTHENING = 0.03  # the chance that a letter is typed twice, for emphasis, in any language
_ANY_SCRIPT = 0.01  # pseudo-counts of every script


class Grams(NamedTuple):
    """Runs of letters, the shortest first. Gram 0 is none; one of order 0 is any letter of a script."""

    keys: Keys
    orders: NDArray[np.int8]
    shorter: Keys  # the gram without its first letter
    history: Keys  # the gram without its last letter

    @classmethod
    def of_scripts(cls) -> Grams:
        """The word's end has no script, and so comes first."""
        scripts = np.arange(script_id(OTHER_SCRIPT) + 1) << SCRIPT_SHIFT
        keys = np.r_[np.uint64(0), script_keys(scripts)]
        return cls(keys, np.zeros(len(keys), np.int8), np.zeros_like(keys), np.zeros_like(keys))

    def extended(self, words: Vocabulary, weights: Floats, most: int) -> Grams:
        """These grams, and the `most` others that weigh most in the words."""
        sizes = np.diff(words.bounds) + 1
        chains = np.empty((sizes.sum(), ORDER + 1), np.uint64)
        _chains(words, chains)
        weight, parts, totals = np.repeat(weights, sizes), [], []
        for order in range(1, ORDER + 1):
            places = np.flatnonzero(chains[:, order] != chains[:, order - 1])
            numbers, keys = number(chains[places, order])
            place = np.empty(len(keys), np.int64)
            place[numbers] = places
            history = chains[place - 1, order - 1] if order > 1 else np.zeros_like(keys)
            parts.append(Grams(keys, np.full(len(keys), order, np.int8), chains[place, order - 1], history))
            totals.append(np.bincount(numbers, weight[places], len(keys)))
        found, total = join(parts), np.concatenate(totals)
        new = np.flatnonzero(places_in(self.keys, found.keys) < 0)
        best = new[np.lexsort((-total[new], found.orders[new] > 1))[:most]]  # every letter, first of all
        joined = join([self, take(found, best)])
        return take(joined, np.argsort(joined.orders, kind="stable"))


class Speller:
    """Counts grams in words, and makes rows from the counts."""

    def __init__(self, grams: Grams) -> None:
        self.grams, self.buckets = grams, build_index(grams.keys)
        self.shorter, self.history = (np.maximum(places_in(grams.keys, keys), 0) for keys in grams[2:])
        self.doubled = np.zeros(len(grams.keys), bool)  # whether a gram ends in the same letter twice
        # Whether it ends in a syllable. Those are too many to judge a fit by, and their languages are listed.
        self.dense = np.isin(
            grams.keys, script_keys(np.array([*map(script_id, DENSE_SCRIPTS)]) << SCRIPT_SHIFT)
        )
        self.latin = grams.keys == script_keys(np.array([LATIN]))
        for order in range(1, ORDER + 1):
            self.latin |= self.latin[self.shorter] | self.latin[self.history]
            self.dense |= self.dense[self.shorter]
            twice = self.shorter == self.history if order == 2 else self.doubled[self.shorter]
            self.doubled |= twice & (grams.orders == order) & (order > 1)

    def count(self, words: Vocabulary, uses: Uses, varieties: int) -> NDArray[np.float32]:
        """Gram x variety."""
        counts = np.zeros((len(self.shorter), varieties), np.float32)
        _count(words, uses, self.buckets, counts)
        _pass_on(self.shorter, counts)
        counts[0] = 0
        return counts

    def learn(self, counts: NDArray[np.float32], fits: tuple[float, float]) -> Spelling:
        """The last variety finds each letter `fits` times as likely as the one that finds it likeliest.

        So it wins a text whose letters are, on the whole, less likely than that in every language.
        The first factor is for Latin letters, and the second for the scripts that fewer varieties share.
        """
        chances, scripts = np.empty_like(counts), len(Grams.of_scripts().keys)
        by_script = counts[:scripts] + _ANY_SCRIPT
        letters = [1, 1, *(3000 if each in DENSE_SCRIPTS else 60 for each in SCRIPTS), 300]
        chances[:scripts] = by_script / by_script.sum(axis=0) / np.array(letters)[:, None]
        seen, back_off = counts.copy(), np.full_like(counts, BACK_OFF)
        seen[0] = by_script.sum(axis=0)
        _interpolate(
            counts, self.shorter, self.history, scripts, np.float32(BACK_OFF_A_KIND), seen, back_off, chances
        )
        best = chances.max(axis=1)
        longest = self.grams.orders == ORDER
        best[longest] = best[self.shorter[longest]]
        chances[:, -1] = np.maximum(chances[:, -1], np.where(self.latin, *fits) * best * ~self.dense)
        chances[self.doubled] += LENGTHENING
        np.log(chances, out=chances)
        offsets = chances.max(axis=1)
        chances -= offsets[:, None]
        chances *= STEPS
        rows = np.rint(np.maximum(chances, -128, out=chances), out=chances).astype(np.int8)
        rows[0] = 0
        return Spelling(self.buckets, rows, offsets)


class Uses(NamedTuple):
    """Words that varieties use, each with a weight."""

    words: Points
    varieties: Points
    weights: Floats


class Spelling(NamedTuple):
    buckets: Buckets
    rows: NDArray[
        np.int8
    ]  # gram x variety: the log-probability of its last letter, in STEPS below the offset
    offsets: Floats

    def log_chances(self, words: Vocabulary) -> NDArray[np.float32]:
        """Word x variety."""
        out = np.zeros((words.size, self.rows.shape[1]), np.float32)
        _spell(words, self, out)
        return out


@compiled
def _chains(words: Vocabulary, out: NDArray[np.uint64]) -> None:
    place = 0
    for word in range(len(words.keys)):
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        for at in range(len(letters) + 1):
            for order, key in enumerate(gram_keys(letters, at)):
                out[place, order] = key
            place += 1


@compiled
def _count(words: Vocabulary, uses: Uses, buckets: Buckets, counts: NDArray[np.float32]) -> None:
    for use in range(len(uses.words)):
        word = uses.words[use]
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        for at in range(len(letters) + 1):
            counts[gram_row(buckets, letters, at), uses.varieties[use]] += uses.weights[use]


@compiled
def _pass_on(shorter: Points, counts: NDArray[np.float32]) -> None:
    """What counts for a gram counts for each of its endings too."""
    for gram in range(len(counts) - 1, 0, -1):
        own, ending = counts[gram], counts[u64(shorter[gram])]
        for variety in range(len(own)):
            ending[variety] += own[variety]


@compiled
def _interpolate(
    counts: NDArray[np.float32],
    shorter: Points,
    history: Points,
    first: int,
    a_kind: np.float32,
    seen: NDArray[np.float32],
    back_off: NDArray[np.float32],
    chances: NDArray[np.float32],
) -> None:
    """The more kinds of letter have followed a history, the likelier a new one is (Witten and Bell)."""
    for gram in range(first, len(counts)):
        count, kinds = counts[gram], back_off[u64(history[gram])]
        for variety in range(len(count)):
            kinds[variety] += a_kind * min(count[variety], np.float32(1))
    for gram in range(first, len(counts)):
        count, before, out = counts[gram], chances[u64(shorter[gram])], chances[gram]
        total, pull = seen[u64(history[gram])], back_off[u64(history[gram])]
        for variety in range(len(count)):
            out[variety] = (count[variety] + pull[variety] * before[variety]) / (
                max(total[variety], count[variety]) + pull[variety]
            )


@compiled
def _spell(words: Vocabulary, spelling: Spelling, out: NDArray[np.float32]) -> None:
    for word in range(len(words.keys)):
        letters, total = words.letters[words.bounds[word] : words.bounds[word + 1]], out[word]
        for at in range(len(letters) + 1):
            gram = gram_row(spelling.buckets, letters, at)
            row, offset = spelling.rows[gram], spelling.offsets[gram]
            for variety in range(len(total)):
                total[variety] += np.float32(row[variety]) * np.float32(1 / STEPS) + offset
