"""Labels as VW's examples. Each is a contest between two classes, which VW learns as a yes-or-no question."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.labels.classes import Values
from tweetlang.learner.matrix import FeatureMatrix, FromLexicon, Space
from tweetlang.text.splitting import Floats

SETTLED = 4.0  # log-odds by which a label must lead in a lexicon, for there to be nothing to learn
CONTESTS, MOST_RIVALS = (
    200_000,
    12,
)  # from scratch, a post of many classes meets enough rivals to make so many


class PairwiseExamples(NamedTuple):
    rows: NDArray[np.int64]  # of a sheet
    first: Values  # the column whose weights count for yes
    second: Values  # and for no; -1 for none
    wins: NDArray[np.bool_]  # label set x contest: whether the first is the label
    starts: Floats  # what the weights are added to
    importance: Floats


def arrange(
    space: Space,
    sheet: FeatureMatrix,
    rows: NDArray[np.int64],
    labels: Values,
    boundary: float,
    rng: np.random.Generator,
) -> PairwiseExamples:
    """The contests of these rows, with an importance of 1. `labels` is label set x row of the sheet."""
    own, columns = labels[0], space.layout.columns
    if isinstance(space, FromLexicon):
        classes, starts = sheet.classes[rows], sheet.starts[rows]
        is_label = classes == own[rows, None]
        leads = np.where(is_label, starts, 0).sum(axis=1, keepdims=True) - starts
        open_to = ~is_label & (leads < SETTLED) & is_label.any(axis=1, keepdims=True)
        rows, rivals, leads = rows[open_to.nonzero()[0]], classes[open_to], leads[open_to]
    elif space.classes.are_two or not len(rows):
        rivals, leads = 1 - own[rows], np.zeros(len(rows))
    else:
        # A rival that is drawn often would look less likely than it is, unless it starts behind by as much.
        chances = np.sqrt(np.bincount(own[rows], minlength=len(columns)))
        rows = np.repeat(rows, np.clip(CONTESTS // max(len(rows), 1), 1, MOST_RIVALS))
        rivals = rng.choice(len(columns), len(rows), p=chances / chances.sum())
        rows, rivals = rows[rivals != own[rows]], rivals[rivals != own[rows]]
        leads = np.log(chances[rivals] / chances[own[rows]]) * (1 - 2 * boundary)
    first, second = np.maximum(own[rows], rivals), np.minimum(own[rows], rivals)
    starts = np.where(first == own[rows], leads, -leads) + boundary * (columns[second] >= 0)
    ones = np.ones(len(rows), np.float32)
    return PairwiseExamples(
        rows, columns[first], columns[second], labels[:, rows] == first, starts.astype(np.float32), ones
    )
