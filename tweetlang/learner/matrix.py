"""Sparse feature matrices, and the layout of the hash table in which Vowpal Wabbit (VW) keeps their weights.

A *class* is a value that a label can take: a language, or else the target language or not. Class 0 stands for
every language that has no class of its own.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier.linear import Linear
from tweetlang.labels.classes import Classes, Values
from tweetlang.languages import UNKNOWN
from tweetlang.learner.vw_process import CONSTANT
from tweetlang.runtime.jit import compiled, compiled_for_vectors, inner
from tweetlang.runtime.vectors import prefetch
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats

Rows = NDArray[np.int64]  # Row numbers in a `FeatureMatrix`.

MOST_BITS = 23  # A table for many classes has at most 2 ** MOST_BITS weights.
_AHEAD = 12  # Weights are prefetched this many features ahead.


class Layout(NamedTuple):
    """The shape of a hash table in which each feature's weights for all the classes are adjacent."""

    stride: int  # weights for each feature
    size: int  # a power of two
    constant: int  # the index of the bias feature, or -1 if there is none


class FeatureMatrix(NamedTuple):
    """A (text, feature) matrix in compressed sparse row form, as plain arrays that Numba accepts."""

    bounds: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: Floats

    @classmethod
    def of(cls, matrix: csr_array) -> "FeatureMatrix":
        """Take the arrays of a SciPy matrix, converting their types only where needed."""
        indices, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype("f", copy=False)
        return cls(matrix.indptr.astype(np.int64), indices, values)

    @property
    def worded(self) -> NDArray[np.bool_]:
        """Whether each text has any feature."""
        return np.diff(self.bounds) > 0


class HashedSpace:
    """Maps hashed features and classes to weights.

    `used` lists the classes that occur in the labels. `boundary` is the decision boundary of a binary model:
    0.5 under squared loss, and otherwise 0. With one target language, only the target (class 1) has weights,
    and the score of class 0 is always `boundary`.
    """

    def __init__(self, classes: Classes, used: Values, featuriser: Featuriser, boundary: float) -> None:
        self.classes, self.featuriser, self.boundary = classes, featuriser, boundary
        self.used = used if len(used) > 1 else np.union1d(used, np.arange(2, dtype=np.int16))
        # With one target the slice starts at 1, which leaves class 0 without weights.
        weighted = self.used[classes.has_target :]
        self.columns = np.full(len(classes), -1, np.int16)  # -1 for a class without weights
        self.columns[weighted] = np.arange(len(weighted))
        # The table grows with the number of classes, up to MOST_BITS, but is never smaller than for one.
        bits = max(featuriser.bits, min(featuriser.bits + (len(weighted) - 1).bit_length(), MOST_BITS))
        self.layout = Layout(len(weighted), 1 << bits, CONSTANT % (1 << featuriser.bits))

    def matrix(self, texts: Any) -> FeatureMatrix:
        """Return the hashed features of the texts."""
        return FeatureMatrix.of(self.featuriser.matrix(texts))

    def scores(self, matrix: FeatureMatrix, table: Floats, rows: Rows) -> Floats:
        """Return the (row, used class) scores under a table of weights."""
        out = np.zeros((len(rows), self.layout.stride), np.float32)
        if self.layout.stride == 1:
            _add_weight(matrix, rows, self.layout, table, out[:, 0])
        else:
            _add_weights(matrix, rows, self.layout, np.r_[table, table[: self.layout.stride]], out)
        return np.insert(out, 0, self.boundary, axis=1) if self.classes.has_target else out

    def model(self, table: Floats, slope: float) -> Linear:
        """Wrap a table of weights as a model that a classifier can use and store."""
        stride, size, constant = self.layout
        biases = table[(constant * stride + np.arange(stride)) % size].astype(float)
        languages = [self.classes.names[each] if each else UNKNOWN for each in self.used]
        biases -= self.boundary * self.classes.has_target
        return Linear(self.featuriser, languages, table, biases, slope)


@inner
def place_of(layout: Layout, feature: int, column: int) -> int:
    """Return the position in the table of one feature's weight for one class."""
    return (feature * layout.stride + column) & (layout.size - 1)


@compiled_for_vectors
def _add_weight(matrix: FeatureMatrix, rows: Rows, layout: Layout, table: Floats, out: Floats) -> None:
    """Score texts for a single class. The loop over a text's features is vectorised."""
    bounds, indices, values = matrix
    for place in range(len(rows)):
        total = table[layout.constant]
        for at in range(bounds[rows[place]], bounds[rows[place] + 1]):
            total += values[u64(at)] * table[u64(indices[u64(at)])]
        out[place] = total


@compiled
def _add_weights(matrix: FeatureMatrix, rows: Rows, layout: Layout, table: Floats, out: Floats) -> None:
    """Score texts for many classes. The loop over the classes is vectorised.

    A feature's weights may wrap around the end of the hash table. So that they can be read as one slice,
    `table` must have a copy of its first `layout.stride` weights appended.
    """
    bounds, indices, values = matrix
    for place in range(len(rows)):
        first, last, totals = bounds[rows[place]], bounds[rows[place] + 1], out[place]
        # The one extra step, at `last`, adds the bias.
        for at in range(first, last + 1):
            ahead = place_of(layout, indices[u64(min(at + _AHEAD, len(indices) - 1))], 0)
            # A cache line holds 16 float32 weights.
            for line in range(0, layout.stride, 16):
                prefetch(table, ahead + line)
            feature = indices[u64(at)] if at < last else np.int32(layout.constant)
            value = values[u64(at)] if at < last else np.float32(1)
            weights = table[place_of(layout, feature, 0) :]
            for column in range(len(totals)):
                totals[column] += value * weights[column]
