"""Choose the posts whose answers would teach most."""

from __future__ import annotations

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import Values
from tweetlang.text.tokenize import Floats

ENOUGH_WORDS = 8  # a shorter post has less to teach, and may be in no one language
CHANCE = 0.2  # how much luck counts beside the logarithm of a post's doubt, which varies the questions
UNKNOWN_DOUBT = 0.5
MOST_OF_ONE_WRITER = 3
ALIKE = 0.6  # the share of a post's words that a post already chosen may hold
_LOOKED_AT = 20  # posts for each question


def doubt(classes: Values, by_words: Floats, chances: Floats, unknown: int = -1) -> Floats:
    """From 0 to 1: high where a post's two likeliest classes are level, or its words dispute its code.

    The arrays are post x candidate, and `chances` are given the post's code too. A post of the class
    `unknown` may be of a language that the model has yet to learn.
    """
    both, same = (by_words + chances) / 2, classes[:, :, None] == classes[:, None, :]
    of_classes = np.einsum("pc,pcd->pd", both, same)
    first = np.take_along_axis(classes, of_classes.argmax(axis=1)[:, None], 1)
    lead = of_classes.max(axis=1) - np.where(classes == first, 0, of_classes).max(axis=1)
    return np.maximum(1 - lead, UNKNOWN_DOUBT * (first[:, 0] == unknown))


def choose(
    doubts: Floats, words: pl.Series, writers: NDArray[np.int32], count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Up to `count` posts, the most useful first. A doubt below 0 rules a post out."""
    length = np.minimum(words.str.count_matches(" ", literal=True).to_numpy() / ENOUGH_WORDS, 1)
    worth = np.log(np.maximum(doubts * length, 1e-9)) + CHANCE * rng.gumbel(size=len(doubts))
    rows = np.flatnonzero(doubts >= 0)
    rows = rows[np.argsort(-worth[rows])[: _LOOKED_AT * count]]
    chosen: list[int] = []
    repeats: list[int] = []
    holders: dict[str, list[int]] = {}  # of each word, among the chosen
    written: Counter[int] = Counter()
    for row, line in zip(rows.tolist(), words.gather(rows), strict=True):
        if len(chosen) == count:
            break
        own = set(line.split())
        shared = Counter(holder for word in own for holder in holders.get(word, [])[-50:])
        if written[writers[row]] >= MOST_OF_ONE_WRITER or max(shared.values(), default=0) > ALIKE * len(own):
            repeats.append(row)
            continue
        chosen.append(row)
        written[writers[row]] += 1
        for word in own:
            holders.setdefault(word, []).append(row)
    return np.array([*chosen, *repeats][:count], np.int64)
