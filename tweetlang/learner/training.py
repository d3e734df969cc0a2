"""Train on shuffles of the labelled posts, in parallel, and reclassify them."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from queue import SimpleQueue
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.evaluation.stats import stable_buckets
from tweetlang.labels.classes import UNLABELLED
from tweetlang.labels.labels import Labels, Samples, Start
from tweetlang.labels.posts import Mask, Posts
from tweetlang.learner import vw
from tweetlang.learner.fit import Fit, Standing, spread
from tweetlang.learner.matrix import FeatureMatrix, FromLexicon, FromScratch, Space
from tweetlang.learner.pairs import PairwiseExamples, arrange
from tweetlang.runtime.cache import Cache, digest
from tweetlang.runtime.columns import join, stack, take
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings
from tweetlang.text.features import Featuriser
from tweetlang.text.words import without_kinds

Arrays = dict[str, NDArray[Any]]

_SCORED_AT_ONCE = 32768


@dataclass(eq=False)
class _Material:
    """The features of the posts that VW may learn, and then of the samples."""

    lesson: Samples | Start
    space: Space
    sheet: FeatureMatrix | None = None


class Trainer:
    """Fits sets of labels for the same posts. Use it in a `with` block, which ends its VW processes."""

    def __init__(
        self, posts: Posts, settings: Settings, workers: int, cache: Cache, progress: Progress | None = None
    ) -> None:
        self._posts, self._settings, self._workers, self._cache = posts, settings, workers, cache
        self._progress = progress or Progress()
        self._boundary = 0.5 if settings.train.loss == "squared" else 0.0
        self._material: _Material | None = None
        self._last: dict[str, Arrays | None] = {}  # for a stage that changes nothing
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
        self._progress.reset()
        self._progress("training")
        return self.fit_together([labels])[0]

    def room_beside(self, labels: Labels) -> int:
        """How many other sets of labels can share these ones' passes, and then wait in the cache."""
        plain = self._posts.classes.are_two and labels.certainty is None
        return (
            vw.MOST_SHARED - 1 if plain and self._cache.folder and vw.can_share(self._settings.train) else 0
        )

    def fit_together(self, label_sets: Sequence[Labels]) -> list[Fit]:
        """A fit for each set: one, or as many as there is `room_beside` the first."""
        space, keys = self._material_for(label_sets[0]).space, [self._key(labels) for labels in label_sets]
        found = {key: self._last.get(key) or self._cache.get(key) for key in keys}
        missing = {key: labels for key, labels in zip(keys, label_sets, strict=True) if found[key] is None}
        if missing:
            everything = [np.ones(len(self._rows), bool)] * self._settings.train.shuffles
            for key, arrays in zip(missing, self._train(list(missing.values()), everything), strict=True):
                self._cache.put(key, arrays)
                found[key] = arrays
        self._last = found
        self._progress("measuring")
        return [self._as_fit(space, labels, found[key]) for key, labels in zip(keys, label_sets, strict=True)]

    def out_of_fold(self, labels: Labels, folds: int) -> Standing:
        """Each learned post's standing with a model that saw neither it nor a copy of it."""

        def compute() -> Arrays:
            copies = without_kinds(self._posts.words.gather(self._rows))
            fold = stable_buckets(copies, folds, salt=f"fold {self._settings.seed}")
            found = self._train([labels], [fold != held for held in range(folds)])[0]
            own = fold[np.searchsorted(self._rows, found["rows"])][None]
            return {name: np.take_along_axis(found[name], own, axis=0) for name in Standing._fields}

        return Standing(**self._cache.remember(digest("out of fold", folds, self._key(labels)), compute))

    def forget_features(self) -> None:
        self._material = None

    @cached_property
    def _rows(self) -> NDArray[np.int64]:
        """The posts that VW may learn. Of very many a random sample, first of those that have a label."""
        posts, most = self._posts, self._settings.train.most_posts
        rows = np.flatnonzero(posts.learnable)
        if len(rows) <= most:
            return rows
        known = 2 * posts.verdicts.is_not_null().to_numpy() + (posts.given != UNLABELLED)
        return np.sort(
            rows[np.argpartition(np.random.default_rng(0).random(len(rows)) - known[rows], most)[:most]]
        )

    def _key(self, labels: Labels) -> str:
        settings, inputs = (
            self._settings,
            (self._posts.key, labels.values, labels.importance, labels.lesson.key),
        )
        space = self._material_for(labels).space
        return digest("fit", *inputs, space.layout.columns, settings.features, settings.train, settings.seed)

    def _as_fit(self, space: Space, labels: Labels, arrays: Any) -> Fit:
        standing = Standing(arrays["margins"], arrays["rivals"])
        learned = arrays["rows"], standing, arrays["indices"], arrays["weights"]
        return Fit(self._settings.target, space, self._settings.train.loss, labels, *learned)

    def _material_for(self, labels: Labels) -> _Material:
        posts, lesson, features = self._posts, labels.lesson, self._settings.features
        if self._material is None or self._material.lesson is not lesson:
            if isinstance(lesson, Start):
                space: Space = FromLexicon(posts.classes, lesson.lexicon)
            else:
                scripts = (
                    posts.scripts(posts.target) if posts.classes.are_two and features.fold_scripts else None
                )
                featuriser = Featuriser.for_scripts(features, self._settings.train.bits, scripts)
                used = np.setdiff1d(np.r_[labels.values[self._rows], lesson.values], np.int16(UNLABELLED))
                space = FromScratch(posts.classes, used, featuriser, self._boundary)
            self._material = _Material(lesson, space)
        return self._material

    def _sheet(self, material: _Material) -> FeatureMatrix:
        if material.sheet is None:
            lesson, space, texts = material.lesson, material.space, self._posts.texts.gather(self._rows)
            self._progress(f"finding the features of {len(texts):,} posts")
            if isinstance(lesson, Samples):
                material.sheet = space.sheet(pl.concat([texts, lesson.texts.alias(texts.name)]))
            elif isinstance(space, FromLexicon):
                starts = lesson.classes[self._rows], lesson.log_odds[self._rows]
                material.sheet = FeatureMatrix.of(space.matrix(texts), *starts, np.ones(len(texts), bool))
        assert material.sheet is not None
        return material.sheet

    def _train(self, label_sets: list[Labels], subsets: list[Mask]) -> list[Arrays]:
        """For each label set, one model for each subset of the posts that VW may learn."""
        while len(self._learners) < min(self._workers, len(subsets)):
            self._learners.append(vw.Learner())
            self._idle.put(self._learners[-1])
        first, train, count = label_sets[0], self._settings.train, len(self._rows)
        material = self._material_for(first)
        space, sheet = material.space, self._sheet(material)
        samples = first.lesson if isinstance(first.lesson, Samples) else Samples()
        sampled = np.ones(len(samples.values), bool)
        values = np.stack([np.r_[labels.values[self._rows], samples.values] for labels in label_sets])
        learnable = (values[0] != UNLABELLED) & sheet.worded
        if not len(learned := np.flatnonzero(learnable[:count])):
            raise TweetlangError("With these features, none of the labelled posts holds a word.")
        importance = np.r_[first.importance[self._rows], sampled] * np.where(
            values[0], samples.target_weight, 1
        )

        def contests_of(number: int) -> PairwiseExamples:
            rng = np.random.default_rng([self._settings.seed, number])
            rows = np.flatnonzero(learnable & np.r_[subsets[number], sampled])
            contests = arrange(space, sheet, rows, values, self._boundary, rng)
            order = np.concatenate([rng.permutation(len(contests.rows)) for _ in range(train.passes)])
            return take(contests._replace(importance=importance[contests.rows].astype(np.float32)), order)

        def one_model(number: int) -> tuple[NDArray[np.float32], list[Standing]]:
            self._progress(f"training model {number + 1} of {len(subsets)} on {len(learned):,} posts")
            learner = self._idle.get()
            try:
                weights = learner.learn(sheet, contests_of(number), space.layout, train, indices)
            finally:
                self._idle.put(learner)
            tables = (spread(indices, each, space.layout.size) for each in weights)
            return weights, [
                _standing(sheet, space, *each, learned) for each in zip(tables, values, strict=True)
            ]

        differ = len(subsets) if space.layout.stride > 1 or not subsets[0].all() else 1
        indices = vw.weights_used(sheet, map(contests_of, range(differ)), space.layout)
        weights, standings = zip(*self._pool.map(one_model, range(len(subsets))), strict=True)
        return [
            {
                "rows": self._rows[learned],
                "indices": indices,
                "weights": np.stack([each[n] for each in weights]),
            }
            | stack([each[n] for each in standings])._asdict()
            for n in range(len(label_sets))
        ]


def _standing(
    sheet: FeatureMatrix, space: Space, table: Any, labels: Any, rows: NDArray[np.int64]
) -> Standing:
    parts = np.array_split(rows, -(-len(rows) // _SCORED_AT_ONCE))
    return join(
        [
            Standing.of(sheet.scores(space.layout, table, each), sheet.classes[each], labels[each])
            for each in parts
        ]
    )
