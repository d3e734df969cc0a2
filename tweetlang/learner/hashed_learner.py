"""The from-scratch learner: linear models over hashed features, with no word lists.

It trains one model on each of several shuffles of the labelled posts, in parallel. It makes the baseline
models of a default run, and every model under `mixture=none`, `mixture.lexicon=false` or the presets that
reproduce Kelcey's method of 2011. The default learner, which starts from word lists, is in `lexicon_learner`.

A *label set* is one assignment of labels to all the posts. Vowpal Wabbit (VW) does the training, and under
some settings it can learn a separate model for each of several label sets in one pass over the examples. A
`Standing` says how far each post's label leads its *rival*, the best-scoring other class.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from tweetlang.labels.classes import UNLABELLED, Values
from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Mask, Posts
from tweetlang.labels.sampling import stable_buckets
from tweetlang.learner import vw
from tweetlang.learner.fit import HashedFit, Standing
from tweetlang.learner.matrix import FeatureMatrix, HashedSpace
from tweetlang.learner.pairs import PairwiseExamples, against_random_rivals
from tweetlang.runtime.arrays import from_sparse_arrays, sparse_arrays
from tweetlang.runtime.cache import Arrays, Cache, digest
from tweetlang.runtime.columns import join, stack, take
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats

# The limits for a baseline with many classes (see `Trainer`).
# The effort scales the number of rivals for each post.
BASELINE_SHUFFLES, BASELINE_POSTS, BASELINE_EFFORT = 2, 40_000, 0.25
_SCORED_AT_ONCE = 32768


def rows_to_learn(posts: Posts, most: int) -> NDArray[np.int64]:
    """Choose at most `most` training posts at random, preferring verdicts, and then labelled posts."""
    rows = np.flatnonzero(posts.learnable)
    if len(rows) <= most:
        return rows
    # `known` gives 2 for a reviewer's verdict and 1 for a label. The random number only breaks the ties.
    known = 2 * posts.verdicts.is_not_null().to_numpy() + (posts.given != UNLABELLED)
    ranks = np.random.default_rng(0).random(len(rows)) - known[rows]
    return np.sort(rows[np.argpartition(ranks, most)[:most]])


class Trainer:
    """Fits any number of label sets for the same posts, and caches the models.

    A *baseline* is a model that is only there to be compared with. For many classes, a full one would take
    over half of a run, so it gets fewer shuffles, a sample of the posts, and fewer examples for each.
    """

    def __init__(
        self,
        posts: Posts,
        settings: Settings,
        pool: vw.Pool,
        cache: Cache,
        progress: Progress | None = None,
        is_baseline: bool = False,
    ) -> None:
        self._posts, self._settings, self._pool, self._cache = posts, settings, pool, cache
        self._shuffles, most, self._effort = settings.train.shuffles, settings.train.most_posts, 1.0
        if is_baseline and not posts.classes.has_target:
            self._shuffles, self._effort = min(self._shuffles, BASELINE_SHUFFLES), BASELINE_EFFORT
            most = min(most, BASELINE_POSTS)
        self._progress, self._rows = progress or Progress(), rows_to_learn(posts, most)
        # The latest fits by cache key, so that a stage that changed no label does not train again.
        self._last: dict[str, Arrays] = {}

    def fit(self, labels: Labels) -> HashedFit:
        """Train one model on each shuffle."""
        self._progress.reset()
        self._progress("training")
        return self.fit_together([labels])[0]

    def room_beside(self, labels: Labels) -> int:
        """Return how many other label sets VW can learn in the same passes as these, to be cached."""
        # Passes can be shared only with two classes, and with labels that no `certainty` weights.
        can_share = self._posts.classes.has_target and vw.can_share(self._settings.train)
        return vw.MOST_SHARED - 1 if can_share and labels.certainty is None and self._cache.folder else 0

    def fit_together(self, label_sets: Sequence[Labels]) -> list[HashedFit]:
        """Fit several label sets in shared passes, skipping those whose models are cached.

        The number of sets after the first must not exceed `room_beside(label_sets[0])`. The sets must label
        the same posts, since the first decides which posts are learned.
        """
        keys = [self._key(labels) for labels in label_sets]
        found = {key: self._last.get(key) or self._cache.get(key) or {} for key in keys}
        missing = {key: labels for key, labels in zip(keys, label_sets, strict=True) if not found[key]}
        if missing:
            everything = [np.ones(len(self._rows), bool)] * self._shuffles
            for key, arrays in zip(missing, self._train(list(missing.values()), everything), strict=True):
                self._cache.put(key, arrays)
                found[key] = arrays
        self._last = found
        self._progress("measuring")
        return [self._as_fit(labels, found[key]) for key, labels in zip(keys, label_sets, strict=True)]

    def out_of_fold(self, labels: Labels, folds: int) -> Standing:
        """Score each training post with a model that saw neither it nor a copy of it."""

        def compute() -> Arrays:
            fold = stable_buckets(self._posts.words.gather(self._rows), folds, f"fold {self._settings.seed}")
            found = self._train([labels], [fold != held for held in range(folds)])[0]
            # Model n was trained without fold n, so take each post's result from the model of its own fold.
            own = fold[np.searchsorted(self._rows, found["rows"])][None]
            return {name: np.take_along_axis(found[name], own, axis=0) for name in Standing._fields}

        return Standing(**self._cache.remember(digest("out of fold", folds, self._key(labels)), compute))

    def _key(self, labels: Labels) -> str:
        """Return the cache key of the models for these labels."""
        settings, inputs = self._settings, (self._posts.key, labels.values, labels.importance)
        return digest("fit", *inputs, settings.features, settings.train, settings.seed, self._effort)

    def _as_fit(self, labels: Labels, arrays: Arrays) -> HashedFit:
        """Wrap the arrays that `_train` returned for one label set."""
        target, classes, loss = self._settings.target, self._posts.classes, self._settings.train.loss
        rows, standing = arrays["rows"], Standing(arrays["margins"], arrays["rivals"])
        weights = from_sparse_arrays("weights", arrays)
        return HashedFit(target, classes, loss, labels, rows, standing, self._space(labels), weights)

    def _space(self, labels: Labels) -> HashedSpace:
        """Return the layout of the weight table, for the classes that occur among these labels."""
        used = np.setdiff1d(labels.values[self._rows], np.int16(UNLABELLED))
        boundary = 0.5 if self._settings.train.loss == "squared" else 0.0
        return HashedSpace(self._posts.classes, used, self._featuriser, boundary)

    @cached_property
    def _featuriser(self) -> Featuriser:
        """The featuriser. For one target, `fold_scripts` reduces foreign scripts to one stand-in letter."""
        posts, features = self._posts, self._settings.features
        scripts = posts.scripts(posts.target) if posts.classes.has_target and features.fold_scripts else None
        return Featuriser.for_scripts(features, self._settings.train.bits, scripts)

    @cached_property
    def _matrix(self) -> FeatureMatrix:
        """The (training post, feature) matrix, which all the fits share."""
        self._progress(f"finding the features of {len(self._rows):,} posts")
        return FeatureMatrix.of(self._featuriser.matrix(self._posts.texts.gather(self._rows)))

    def _train(self, label_sets: list[Labels], subsets: list[Mask]) -> list[Arrays]:
        """Train one model on each subset of the training posts, and return the arrays of each label set."""
        self._pool.start(len(subsets))  # The processes get ready while the features are found.
        space, matrix, train = self._space(label_sets[0]), self._matrix, self._settings.train
        # Here a post is identified by its row of `matrix`, and `self._rows` maps that to its row in `posts`.
        # `values` is (label set, row). `usable` lists the rows that have both a label and a feature.
        values = np.stack([labels.values[self._rows] for labels in label_sets])
        importance = label_sets[0].importance[self._rows]
        usable = np.flatnonzero((values[0] != UNLABELLED) & matrix.worded)
        if not len(usable):
            raise TweetlangError("With these features, none of the labelled posts holds a word.")

        def examples_of(number: int) -> PairwiseExamples:
            """Return one model's examples for all its passes, with each pass shuffled afresh."""
            rng, rows = np.random.default_rng([self._settings.seed, number]), usable[subsets[number][usable]]
            examples = against_random_rivals(space, rows, values, importance, self._effort, rng)
            order = [rng.permutation(len(examples.rows)) for _ in range(train.passes)]
            return take(examples, np.concatenate(order))

        def one_model(learner: vw.Learner, number: int) -> list[tuple[csr_array, Standing]]:
            """Train on one subset, and return the weights and the standing for each label set."""
            self._progress(f"training model {number + 1} of {len(subsets)} on {len(usable):,} posts")
            weights = learner.learn(matrix, examples_of(number), space.layout, train)
            return [
                (weights[at : at + 1], _standing(matrix, space, weights[at].toarray(), labels, usable))
                for at, labels in enumerate(values)
            ]

        # Transpose the results from (model, label set) to (label set, model).
        by_label_set = zip(*self._pool.map(one_model, len(subsets)), strict=True)
        return [
            {"rows": self._rows[usable]}
            | sparse_arrays("weights", vstack([weights for weights, _ in models], "csr"))
            | stack([standing for _, standing in models])._asdict()
            for models in by_label_set
        ]


def _standing(
    matrix: FeatureMatrix, space: HashedSpace, table: Floats, labels: Values, rows: NDArray[np.int64]
) -> Standing:
    """Score these rows with one table of weights, and compare each one's label with its best rival."""
    parts = np.array_split(rows, -(-len(rows) // _SCORED_AT_ONCE))
    return join([Standing.of(space.scores(matrix, table, each), space.used, labels[each]) for each in parts])
