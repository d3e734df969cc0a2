"""Train on shuffles of the labelled posts, in parallel, and reclassify them."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.cache import Cache, digest
from tweetlang.classifier import Classifier
from tweetlang.errors import TweetlangError
from tweetlang.evaluation.stats import stable_buckets
from tweetlang.learner import vw
from tweetlang.learner.vw_process import CONSTANT
from tweetlang.method.posts import UNLABELLED, Labels, Mask, Posts, Samples
from tweetlang.settings import Settings
from tweetlang.text.features import Featuriser
from tweetlang.text.words import without_kinds


@dataclass(eq=False)
class Fit:
    """One model for each shuffle of a set of labels."""

    target: str
    featuriser: Featuriser
    loss: str
    labels: Labels
    trained: Mask  # the posts that the models learned
    indices: NDArray[np.int64]  # of the features that occur
    weights: NDArray[np.float32]  # shuffle x those features
    scores: NDArray[np.float32]  # shuffle x post: raw predictions; -inf for a post without words

    @property
    def boundary(self) -> float:
        return 0.5 if self.loss == "squared" else 0.0

    @cached_property
    def classifier(self) -> Classifier:
        """The shuffles' average. Logistic loss gives probabilities; other scores are scaled to the labels."""
        table, bias = _spread(self.indices, self.weights.mean(axis=0, dtype=float), 1 << self.featuriser.bits)
        average = Classifier(self.target, self.featuriser, table, bias, self.boundary)
        if self.loss == "logistic":
            return average
        margins = self.scores.mean(axis=0)[self.trained] - self.boundary
        return replace(
            average, slope=_fit_slope(np.where(self.labels.values[self.trained], margins, -margins))
        )

    def score(self, matrix: csr_array) -> NDArray[np.float32]:
        """Each shuffle's raw predictions for other texts' features."""
        return _score(matrix, self.indices, self.weights)


def _score(matrix: csr_array, indices: NDArray[np.int64], models: NDArray[np.float32]) -> NDArray[np.float32]:
    tables = (_spread(indices, weights, matrix.shape[1]) for weights in models)
    scores = np.stack([matrix @ table + np.float32(bias) for table, bias in tables])
    return np.where(np.diff(matrix.indptr) > 0, scores, -np.inf)


def _spread(
    indices: NDArray[np.int64], weights: NDArray[Any], size: int
) -> tuple[NDArray[np.float32], float]:
    """The whole table of weights, and the bias in it."""
    table = np.zeros(size, np.float32)
    table[indices] = weights
    return table, float(table[CONSTANT % len(table)])


def _fit_slope(margins: NDArray[np.float32]) -> float:
    """The slope that gives the labels the highest likelihood; a margin is positive on its label's side."""
    posts, edges = np.histogram(margins, 1000)
    slopes = np.geomspace(0.1, 30, 120)
    losses = (np.logaddexp(0, -np.outer(slopes, (edges[1:] + edges[:-1]) / 2)) * posts).sum(axis=1)
    return float(slopes[losses.argmin()])


class Trainer:
    """Fits sets of labels for the same posts. Use it in a `with` block, which ends its VW processes."""

    def __init__(self, posts: Posts, settings: Settings, workers: int, cache: Cache) -> None:
        self._posts, self._settings, self._workers, self._cache = posts, settings, workers, cache
        self._featuriser = Featuriser.for_scripts(settings.features, settings.train.bits, posts.scripts)
        self._features: tuple[Samples, csr_array, NDArray[np.int64]] | None = None
        self._pool = ThreadPoolExecutor(workers)
        self._learners: list[vw.Learner] = []
        self._idle: SimpleQueue[vw.Learner] = SimpleQueue()

    def __enter__(self) -> Trainer:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        for learner in self._learners:
            learner.close()

    def fit(self, labels: Labels) -> Fit:
        return self.fit_together([labels])[0]

    def fit_together(self, label_sets: Sequence[Labels]) -> list[Fit]:
        """A fit for each set. Several share passes: they must cover the same posts, under `vw.can_share`."""
        keys = [self._key(labels) for labels in label_sets]
        found = {key: self._cache.get(key) for key in keys}
        missing = {key: labels for key, labels in zip(keys, label_sets, strict=True) if found[key] is None}
        if missing:
            everything = [np.ones(len(self._posts), bool)] * self._settings.train.shuffles
            for key, arrays in zip(missing, self._train(list(missing.values()), everything), strict=True):
                self._cache.put(key, arrays)
                found[key] = arrays
        return [self._as_fit(labels, found[key]) for key, labels in zip(keys, label_sets, strict=True)]

    def out_of_fold(self, labels: Labels, folds: int) -> NDArray[np.float32]:
        """Each post's raw prediction by a model that saw neither it nor a copy of it."""

        def compute() -> dict[str, NDArray[Any]]:
            fold = stable_buckets(without_kinds(self._posts.words), folds, salt=f"fold {self._settings.seed}")
            scores = self._train([labels], [fold != held for held in range(folds)])[0]["scores"]
            return {"scores": np.take_along_axis(scores, fold[None], axis=0)}

        return self._cache.remember(digest("out of fold", folds, self._key(labels)), compute)["scores"]

    def forget_features(self) -> None:
        self._features = None

    def _key(self, labels: Labels) -> str:
        settings = self._settings
        inputs = (self._posts.key, labels.values, labels.importance, labels.target_weight, labels.samples.key)
        return digest("fit", *inputs, settings.features, settings.train, settings.seed)

    def _as_fit(self, labels: Labels, arrays: Any) -> Fit:
        trained = self._learnable(labels) & np.isfinite(arrays["scores"][0])
        return Fit(
            self._settings.target, self._featuriser, self._settings.train.loss, labels, trained, **arrays
        )

    def _learnable(self, labels: Labels) -> Mask:
        return (labels.values != UNLABELLED) & ~self._posts.held_out

    def _matrix(self, samples: Samples) -> tuple[csr_array, NDArray[np.int64]]:
        """The features of the posts and then the samples, and the indices that occur in them."""
        if self._features is None or self._features[0] is not samples:
            self._features = None
            matrix = self._featuriser.matrix([*self._posts.texts.to_list(), *samples.texts.to_list()])
            occurs = np.zeros(matrix.shape[1], bool)
            for part in np.array_split(matrix.indices, 64):
                occurs[part] = True
            occurs[CONSTANT % len(occurs)] = True
            self._features = samples, matrix, np.flatnonzero(occurs)
        return self._features[1:]

    def _train(self, label_sets: list[Labels], subsets: list[Mask]) -> list[dict[str, NDArray[Any]]]:
        """For each label set, one model for each subset of the posts."""
        while len(self._learners) < min(self._workers, len(subsets)):
            self._learners.append(vw.Learner())
            self._idle.put(self._learners[-1])
        first, train, count = label_sets[0], self._settings.train, len(self._posts)
        matrix, indices = self._matrix(first.samples)
        has_words = np.diff(matrix.indptr) > 0
        sampled = np.ones(len(first.samples.labels), bool)
        targets = np.stack([np.r_[labels.values == 1, first.samples.labels] for labels in label_sets])
        learnable = np.r_[self._learnable(first), sampled] & has_words
        if not learnable[:count].any():
            raise TweetlangError("With these features, none of the labelled posts holds a word.")
        by_class = np.where(targets[0], first.target_weight, 1)
        importance = (np.r_[first.importance, sampled] * by_class).astype(np.float32)

        def one_model(number: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
            rows = np.flatnonzero(learnable & np.r_[subsets[number], sampled])
            shuffler = np.random.default_rng([self._settings.seed, number])
            order = np.concatenate([shuffler.permutation(rows) for _ in range(train.passes)])
            learner = self._idle.get()
            try:
                weights = learner.learn(vw.Examples(matrix, order, targets, importance), train, indices)
            finally:
                self._idle.put(learner)
            return weights, _score(matrix, indices, weights)[:, :count]

        weights, scores = zip(*self._pool.map(one_model, range(len(subsets))), strict=True)
        by_set = zip(np.stack(weights, axis=1), np.stack(scores, axis=1), strict=True)
        return [{"indices": indices, "weights": each, "scores": scored} for each, scored in by_set]
