"""Scores and differences on a truth, by the metric that suits it. Each group of copies counts once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from tweetlang.evaluation import evidence, stats

SIGNIFICANT = 0.05
RARE = 0.2  # a target with a smaller share of the truth is ranked by F1
MARGINS = {"accuracy": 0.005, "F1": 0.02}  # runs that are shown to be this close are about as good

_SWAPS = 20_000


@dataclass(frozen=True)
class Score:
    metric: str
    value: float
    low: float  # of its 95% interval, as is `high`
    high: float
    accuracy: float
    baseline: float  # the accuracy of always giving the commonest answer

    @property
    def beats_baseline(self) -> bool:
        return self.accuracy > self.baseline and not np.isclose(self.accuracy, self.baseline)


@dataclass(frozen=True)
class Difference:
    change: float
    low: float
    high: float
    p: float

    @property
    def bound(self) -> float:
        """How large the difference may be, either way."""
        return max(-self.low, self.high)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """A truth, or a half of it. Every `right` that it is given has a value for each post of the whole."""

    metric: str  # "accuracy" or "F1"
    answers: NDArray[np.generic]  # whether each post is in the target; for every language, its code
    commonest: bool | str  # of the answers
    groups: NDArray[np.int64]
    selects: NDArray[np.bool_]
    rows: NDArray[np.bool_]  # the posts that count

    @classmethod
    def of(cls, truth: pl.DataFrame) -> Yardstick:
        """`truth` has `text`, `is_target` (or, for every language, `lang`) and, to be halved, `half`."""
        groups, one_target = evidence.groups(truth["text"]), "is_target" in truth.columns
        answers = truth["is_target" if one_target else "lang"]
        weights = answers.to_frame("answer").with_columns(weight=1 / np.bincount(groups)[groups])
        commonest = weights.group_by("answer").sum().sort("weight", "answer", descending=[True, False])[0, 0]
        rare = one_target and evidence.share(answers, groups) < RARE
        selects = (truth.get_column("half", default=pl.Series([""] * len(truth))) == "select").to_numpy()
        firsts = np.unique(groups, return_index=True)[1]  # format 1 spread a template over both halves
        everything = np.ones(len(truth), bool)
        metric = "F1" if rare else "accuracy"
        return cls(metric, answers.to_numpy(), commonest, groups, selects[firsts][groups], everything)

    def half(self, which: Literal["select", "report"]) -> Yardstick:
        return replace(self, rows=self.selects == (which == "select"))

    @property
    def margin(self) -> float:
        return MARGINS[self.metric]

    @property
    def one_target(self) -> bool:
        return self.answers.dtype == bool

    @property
    def distinct(self) -> int:
        return self.count(self.rows)

    @property
    def representatives(self) -> NDArray[np.intp]:
        """The row of each group's first post."""
        return np.flatnonzero(self.rows)[np.unique(self.groups[self.rows], return_index=True)[1]]

    @property
    def can_score(self) -> bool:
        return bool(self.answers[self.rows].any() if self.one_target else self.rows.any())

    def count(self, posts: ArrayLike) -> int:
        """How many groups hold one of these posts."""
        return len(np.unique(self.groups[self.rows & np.asarray(posts, bool)]))

    def weigh(self, posts: ArrayLike) -> int:
        """How many posts these are, where a whole group weighs as one."""
        return round(self._by_group(posts).sum())

    def value(self, right: ArrayLike) -> float:
        return float(_ratio(self._terms(right).sum(axis=0)))

    def score(self, right: ArrayLike) -> Score:
        interval = self._wilson(*self._terms(right).sum(axis=0))
        accuracy, baseline = (self._by_group(each).mean() for each in (right, self.answers == self.commonest))
        return Score(self.metric, self.value(right), *interval, float(accuracy), float(baseline))

    def interval_of(self, metrics: Mapping[str, float]) -> tuple[float, float]:
        """The 95% interval of a score that a run logged, as if each group were one post."""
        if self.metric == "accuracy":
            return self._wilson(metrics["accuracy"] * self.distinct, self.distinct)
        true = self.weigh(self.answers)
        found = metrics["recall"] * true
        return self._wilson(2 * found, true + (found and found / metrics["precision"]))

    def compare(self, first_right: ArrayLike, second_right: ArrayLike) -> Difference:
        """The first's score minus the second's, paired by post."""
        first, second = self._terms(first_right), self._terms(second_right)
        if self.metric == "F1":
            p = _swapping_p(first, second)
        else:
            rights = (np.asarray(each)[self.rows] for each in (first_right, second_right))
            p = evidence.paired_p(next(rights), next(rights), self.groups[self.rows])
        change = float(_ratio(first.sum(axis=0)) - _ratio(second.sum(axis=0)))
        # One more post that each alone gets right keeps the interval honest where they hardly differ.
        hit_and_miss = np.array([[2, 2], [0, 1]] if self.metric == "F1" else [[1, 1], [0, 1]])
        low, high = _interval(np.vstack([first, hit_and_miss]), np.vstack([second, hit_and_miss[::-1]]))
        return Difference(change, min(low, change), max(high, change), p)

    def _terms(self, right: ArrayLike) -> NDArray[np.float64]:
        """Both metrics are a ratio of two sums. This is what each group adds above and below the line."""
        right = np.asarray(right, float)
        if self.metric == "F1":
            terms = 2 * right * self.answers, np.where(self.answers, 1 + right, 1 - right)
        else:
            terms = right, np.ones(len(right))
        return np.column_stack([self._by_group(each) for each in terms])

    def _wilson(self, above: float, below: float) -> tuple[float, float]:
        """The 95% interval. F1 is 2s / (1 + s), where s is the share found of the posts true or taken."""
        if self.metric == "accuracy":
            return stats.wilson_interval(round(above), round(below))
        low, high = stats.wilson_interval(round(above / 2), max(round(below - above / 2), 1))
        return 2 * low / (1 + low), 2 * high / (1 + high)

    def _by_group(self, values: ArrayLike) -> NDArray[np.float64]:
        return evidence.by_group(np.asarray(values)[self.rows], self.groups[self.rows])


def _ratio(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    return sums[..., 0] / np.maximum(sums[..., 1], np.finfo(float).tiny)


def _interval(first: NDArray[np.float64], second: NDArray[np.float64]) -> tuple[float, float]:
    """The 95% interval of a difference of two ratios, by the delta method."""
    from scipy.stats import norm

    ratios = [_ratio(terms.sum(axis=0)) for terms in (first, second)]
    pulls = [
        (terms[:, 0] - ratio * terms[:, 1]) / terms[:, 1].sum()
        for terms, ratio in zip((first, second), ratios, strict=True)
    ]
    low, high = norm.interval(1 - SIGNIFICANT, ratios[0] - ratios[1], np.linalg.norm(pulls[0] - pulls[1]))
    return max(float(low), -1.0), min(float(high), 1.0)


def _swapping_p(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """A paired permutation test. Groups that differ alike are swapped in bulk, which scipy's cannot do."""
    kinds, counts = np.unique(second - first, axis=0, return_counts=True)
    moved = np.random.default_rng(0).binomial(counts, 0.5, (_SWAPS, len(counts))) @ kinds
    firsts, seconds = first.sum(axis=0), second.sum(axis=0)
    seen, by_chance = (abs(_ratio(firsts + each) - _ratio(seconds - each)) for each in (0, moved))
    return float(((by_chance >= seen - 1e-12).sum() + 1) / (_SWAPS + 1))
