"""Reduce multiclass labels to binary examples for Vowpal Wabbit (VW), each of which compares two classes.

A *class* is a language, or else the target language or not. An example pairs a post's labelled class with
another class, its *rival*. The example's score is the difference between the two classes' linear scores, so
its cost does not grow with the number of languages. Each feature has one weight for each class, and a class's
*column* is its position among those weights.

A *label set* is one assignment of labels to all the posts. VW can learn a separate model for each of several
label sets in one pass over the same examples.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tweetlang.labels.classes import Values
from tweetlang.learner.matrix import HashedSpace, Rows
from tweetlang.text.tokenize import Floats

# With more than two classes, each post gets enough rivals to make about EXAMPLES examples in all, but no more
# than MOST_RIVALS.
EXAMPLES, MOST_RIVALS = 200_000, 12


class PairwiseExamples(NamedTuple):
    """Binary examples. Each array has one entry for each example."""

    rows: Rows  # its row of the feature matrix
    first: Values  # the column of weights that is added to the score, or -1 for none
    second: Values  # the column that is subtracted, or -1 for none
    wins: NDArray[np.bool_]  # (label set, example): whether the first class is the right one
    starts: Floats  # the initial score, to which the weights are added
    importance: Floats  # its importance weight in the loss


def against_random_rivals(
    space: HashedSpace, rows: Rows, labels: Values, importance: Floats, effort: float, rng: Generator
) -> PairwiseExamples:
    """Compare each post's label with rival classes that are drawn by negative sampling.

    `rows` selects the posts to learn from. `labels` holds class numbers, with the shape (label set, post),
    and the pairs are made from its first label set. `effort` scales the number of rivals that are drawn for
    each post, which is at least one. A draw of the post's own class is discarded. With only two classes, the
    rival is always the other one.
    """
    own, columns = labels[0], space.columns
    if space.classes.has_target or not len(rows):
        rivals, leads = 1 - own[rows], np.zeros(len(rows))
    else:
        # A class is drawn as a rival in proportion to the square root of its number of posts.
        rates = np.sqrt(np.bincount(own[rows], minlength=len(columns)))
        rows = np.repeat(rows, max(int(effort * min(EXAMPLES // len(rows), MOST_RIVALS)), 1))
        rivals = rng.choice(len(columns), len(rows), p=rates / rates.sum())
        rows, rivals = rows[rivals != own[rows]], rivals[rivals != own[rows]]
        # This is the logQ correction, an offset to the log-odds of the post's own class against the rival.
        # Without it, a class that is often drawn would be learned as too unlikely. Under squared loss scores
        # are not log-odds; `boundary` is then 0.5, so the last factor switches the correction off.
        leads = np.log(rates[rivals] / rates[own[rows]]) * (1 - 2 * space.boundary)
    # The higher class number comes first, whichever is right, so the offset may need its sign reversed.
    # Adding `boundary` puts a tie on the decision boundary, unless the second class has no weights.
    first, second = np.maximum(own[rows], rivals), np.minimum(own[rows], rivals)
    starts = np.where(first == own[rows], leads, -leads) + space.boundary * (columns[second] >= 0)
    wins = labels[:, rows] == first
    return PairwiseExamples(rows, columns[first], columns[second], wins, starts.astype("f"), importance[rows])
