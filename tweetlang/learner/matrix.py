"""What VW's weights are weights of: hashed features from scratch, or corrections to a lexicon's words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.linear import Linear
from tweetlang.labels.classes import Classes, Values
from tweetlang.languages import UNKNOWN
from tweetlang.learner.vw_process import CONSTANT
from tweetlang.runtime.compiling import compiled, compiled_for_vectors, inner
from tweetlang.runtime.vectors import prefetch
from tweetlang.text.features import Featuriser
from tweetlang.text.packing import chunks
from tweetlang.text.splitting import Floats

CANDIDATES = 4  # classes that a lexicon leaves a text in
STEP = np.float32(
    0.125
)  # the value of a word of a lexicon: correcting takes smaller steps than learning anew
MOST_BITS = 23  # of a table for many classes
_AHEAD = 12  # features


class Layout(NamedTuple):
    """Of a table of weights, in which a feature's weights for the classes stand side by side."""

    columns: Values  # -1 for a class without weights
    stride: int
    size: int
    constant: int  # the feature that every text has, or -1


class FeatureMatrix(NamedTuple):
    """Some texts' features, and for each the classes that it could be in, with the scores they start from."""

    bounds: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: Floats
    classes: Values  # text x candidate, as is `starts`
    starts: NDArray[np.float32]
    worded: NDArray[np.bool_]

    @classmethod
    def of(cls, matrix: csr_array, classes: Any, starts: Any, worded: NDArray[np.bool_]) -> FeatureMatrix:
        shape = (matrix.shape[0], classes.shape[-1])
        classes, starts = np.broadcast_to(classes, shape), np.broadcast_to(starts, shape)
        return cls(matrix.indptr.astype(np.int64), matrix.indices, matrix.data, classes, starts, worded)

    def scores(self, layout: Layout, table: Floats, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """Row x candidate."""
        out, features = self.starts[rows], (self.bounds, self.indices, self.values, rows)
        if layout.constant >= 0 and layout.stride == out.shape[1]:
            _add_all_weights(*features, layout, np.r_[table, table[: layout.stride]], out)
        else:
            _add_weights(*features, layout.columns[self.classes[rows]], layout, table, out)
        return out


class Space(Protocol):
    classes: Classes
    layout: Layout

    def sheet(self, texts: Any) -> FeatureMatrix: ...
    def model(self, table: Floats, slope: float) -> Lexicon | Linear: ...


def _columns(classes: Classes, used: Sequence[int]) -> Values:
    """Of two classes only the target needs weights."""
    columns = np.full(len(classes), -1, np.int16)
    weighted = [1] if classes.are_two else used
    columns[weighted] = np.arange(len(weighted))
    return columns


class FromScratch:
    def __init__(self, classes: Classes, used: Values, featuriser: Featuriser, boundary: float) -> None:
        self.classes, self.featuriser = classes, featuriser
        self.used = used if len(used) > 1 else np.union1d(used, np.arange(2, dtype=np.int16))
        self._starts = np.array([boundary, 0] if classes.are_two else [0], np.float32)
        columns = _columns(classes, self.used.tolist())
        stride = int(columns.max()) + 1
        bits = max(featuriser.bits, min(featuriser.bits + (stride - 1).bit_length(), MOST_BITS))
        self.layout = Layout(columns, stride, 1 << bits, CONSTANT % (1 << featuriser.bits))

    def sheet(self, texts: Any) -> FeatureMatrix:
        matrix = self.featuriser.matrix(texts)
        return FeatureMatrix.of(matrix, self.used, self._starts, np.diff(matrix.indptr) > 0)

    def model(self, table: Floats, slope: float) -> Linear:
        _, stride, size, constant = self.layout
        biases = table[(constant * stride + np.arange(stride)) % size].astype(float) - self._starts[0]
        languages = [self.classes.names[each] if each else UNKNOWN for each in self.used]
        return Linear(self.featuriser, languages, table, biases, slope)


@dataclass(eq=False)
class FromLexicon:
    """Each of the lexicon's commonest words has a weight of its own for each class."""

    classes: Classes
    lexicon: Lexicon

    def __post_init__(self) -> None:
        self._of_varieties = self.classes.of(self.lexicon.languages)
        columns = _columns(self.classes, np.unique(self._of_varieties).tolist())
        stride = int(columns.max()) + 1
        self._words = min(self.lexicon.words + 1, (1 << MOST_BITS) // stride)
        self.layout = Layout(columns, stride, 1 << (self._words * stride).bit_length(), -1)

    def matrix(self, texts: Any) -> csr_array:
        bounds, rows, weights = self.lexicon.look_up(texts)
        known = (rows > 0) & (rows < self._words)
        bounds = np.r_[0, known.cumsum()][bounds]
        return csr_array((STEP * weights[known], rows[known], bounds), (len(bounds) - 1, self._words))

    def sheet(self, texts: Any) -> FeatureMatrix:
        odds = np.exp(np.concatenate([self.lexicon.log_odds(packed) for packed in chunks(texts)]))
        by_class = odds @ np.eye(len(self.classes), dtype=np.float32)[self._of_varieties]
        return FeatureMatrix.of(self.matrix(texts), *candidates(by_class, by_class), odds.any(axis=1))

    def model(self, table: Floats, slope: float) -> Lexicon:
        columns, stride = self.layout.columns[self._of_varieties], self.layout.stride
        by_word = table[: self._words * stride].reshape(-1, stride)
        return self.lexicon.corrected(columns, STEP * by_word[1:], by_word[:0], np.zeros(stride))


def candidates(odds: NDArray[np.float32], rank_by: NDArray[np.float32]) -> tuple[Values, NDArray[np.float32]]:
    """The few classes of each text that rank highest, in their own order, and their log-odds."""
    count = min(CANDIDATES, odds.shape[1])
    classes = np.sort(np.argpartition(-rank_by, count - 1, axis=1)[:, :count], axis=1)
    return classes.astype(np.int16), np.log(np.maximum(np.take_along_axis(odds, classes, 1), 1e-30))


@inner
def place_of(layout: Layout, feature: int, column: int) -> Any:
    return (feature * layout.stride + column) & (layout.size - 1)


@compiled_for_vectors
def _add_weights(
    bounds: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: Floats,
    rows: NDArray[np.int64],
    columns: Values,
    layout: Layout,
    table: Floats,
    out: NDArray[np.float32],
) -> None:
    for place in range(len(rows)):
        for candidate in range(out.shape[1]):
            column = columns[place, candidate]
            if column >= 0:
                total = table[place_of(layout, layout.constant, column)] * np.float32(layout.constant >= 0)
                for at in range(bounds[rows[place]], bounds[rows[place] + 1]):
                    total += values[u64(at)] * table[u64(place_of(layout, indices[u64(at)], column))]
                out[place, candidate] += total


@compiled
def _add_all_weights(
    bounds: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: Floats,
    rows: NDArray[np.int64],
    layout: Layout,
    table: Floats,
    out: NDArray[np.float32],
) -> None:
    """The same where every column is a candidate, which is vector code. The table runs on past its end."""
    for place in range(len(rows)):
        first, last, totals = bounds[rows[place]], bounds[rows[place] + 1], out[place]
        for at in range(first, last + 1):
            ahead = place_of(layout, indices[u64(min(at + _AHEAD, len(indices) - 1))], 0)
            for line in range(0, layout.stride, 16):
                prefetch(table, ahead + line)
            feature, value = (
                (indices[u64(at)], values[u64(at)])
                if at < last
                else (np.int32(layout.constant), np.float32(1))
            )
            weights = table[place_of(layout, feature, 0) :]
            for column in range(len(totals)):
                totals[column] += value * weights[column]
