"""Labels as VW's examples. Each sets two classes against each other, as a yes-or-no question."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.labels.classes import Values
from tweetlang.learner.matrix import HashedSpace
from tweetlang.text.tokenize import Floats

EXAMPLES, MOST_RIVALS = 200_000, 12  # a post of many classes meets enough rivals to make so many examples


class PairwiseExamples(NamedTuple):
    rows: NDArray[np.int64]  # of a feature matrix
    first: Values  # the column whose weights count for yes
    second: Values  # and for no; either is -1 for none
    wins: NDArray[np.bool_]  # label set x example: whether the first is the label
    starts: Floats  # what the weights are added to
    importance: Floats


def against_random_rivals(
    space: HashedSpace, rows: NDArray[np.int64], labels: Values, importance: Floats, rng: np.random.Generator
) -> PairwiseExamples:
    """`labels` is label set x row of the feature matrix."""
    own, columns = labels[0], space.columns
    if space.classes.are_two or not len(rows):
        rivals, leads = 1 - own[rows], np.zeros(len(rows))
    else:
        # A rival that is drawn often would look less likely than it is, unless it starts behind by as much.
        chances = np.sqrt(np.bincount(own[rows], minlength=len(columns)))
        rows = np.repeat(rows, np.clip(EXAMPLES // len(rows), 1, MOST_RIVALS))
        rivals = rng.choice(len(columns), len(rows), p=chances / chances.sum())
        rows, rivals = rows[rivals != own[rows]], rivals[rivals != own[rows]]
        leads = np.log(chances[rivals] / chances[own[rows]]) * (1 - 2 * space.boundary)
    first, second = np.maximum(own[rows], rivals), np.minimum(own[rows], rivals)
    starts = np.where(first == own[rows], leads, -leads) + space.boundary * (columns[second] >= 0)
    wins = labels[:, rows] == first
    return PairwiseExamples(rows, columns[first], columns[second], wins, starts.astype("f"), importance[rows])
