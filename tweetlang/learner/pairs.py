"""Reduces multiclass labels to binary examples for VW, each of which compares two classes.

An example's score is the difference between the two classes' weights, so its cost does not grow with the
number of languages.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.labels.classes import Values
from tweetlang.learner.matrix import HashedSpace
from tweetlang.text.tokenize import Floats

# With more than two classes, each post is compared with enough rivals to make about so many examples in all.
EXAMPLES, MOST_RIVALS = 200_000, 12


class PairwiseExamples(NamedTuple):
    """Binary examples. Each array has one entry for each example."""

    rows: NDArray[np.int64]  # its row of the feature matrix
    first: Values  # the column of weights that is added to the score, or -1 for none
    second: Values  # the column that is subtracted, or -1 for none
    wins: NDArray[np.bool_]  # (label set, example): whether the first class is the right one
    starts: Floats  # the initial score, to which the weights are added
    importance: Floats


def against_random_rivals(
    space: HashedSpace,
    rows: NDArray[np.int64],
    labels: Values,
    importance: Floats,
    effort: float,
    rng: np.random.Generator,
) -> PairwiseExamples:
    """Compare each post's label with rival classes that are drawn by negative sampling.

    `labels` is (label set, post). `effort` scales the number of rivals, of which a post has at least one.
    """
    own, columns = labels[0], space.columns
    if space.classes.are_two or not len(rows):
        rivals, leads = 1 - own[rows], np.zeros(len(rows))
    else:
        # The initial score corrects for the sampling: a rival that is drawn often would look too unlikely.
        rates = np.sqrt(np.bincount(own[rows], minlength=len(columns)))
        rows = np.repeat(rows, max(int(effort * min(EXAMPLES // len(rows), MOST_RIVALS)), 1))
        rivals = rng.choice(len(columns), len(rows), p=rates / rates.sum())
        rows, rivals = rows[rivals != own[rows]], rivals[rivals != own[rows]]
        leads = np.log(rates[rivals] / rates[own[rows]]) * (1 - 2 * space.boundary)
    first, second = np.maximum(own[rows], rivals), np.minimum(own[rows], rivals)
    starts = np.where(first == own[rows], leads, -leads) + space.boundary * (columns[second] >= 0)
    wins = labels[:, rows] == first
    return PairwiseExamples(rows, columns[first], columns[second], wins, starts.astype("f"), importance[rows])
