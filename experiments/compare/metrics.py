"""Score runs on held-out posts, test their differences for significance, and format the figures.

The *truth* is the held-out set of posts whose languages are known. It is split into a *selection half*, which
picks the best run, and a *report half*, which gives the scores to quote. The *target* is the one language
that a model recognises, or `all`. The metric is accuracy or, for a rare target, F1. Accuracy is written as a
percentage, with differences in points, and F1 as a fraction.

Copies of a post are not independent evidence, so each *group* of copies (see `tweetlang.evaluation.evidence`)
has the weight of one post in every score, interval and test.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from tweetlang.evaluation import evidence, stats

SIGNIFICANT = 0.05
RARE = 0.2  # a target with a smaller share of the truth is ranked by F1
MARGINS = {"accuracy": 0.005, "F1": 0.02}  # runs that are shown to be this close are tied

_SWAPS = 20_000  # random permutations in the test of F1


@dataclass(frozen=True)
class Score:
    """A score with its 95% confidence interval."""

    metric: str
    value: float
    low: float
    high: float
    accuracy: float
    baseline: float  # the accuracy of always giving the commonest answer

    @property
    def beats_baseline(self) -> bool:
        """Whether the model is more accurate than always giving the commonest answer."""
        return self.accuracy > self.baseline and not np.isclose(self.accuracy, self.baseline)


@dataclass(frozen=True)
class Difference:
    """A difference of two scores, with its 95% confidence interval and the p-value of a paired test."""

    change: float
    low: float
    high: float
    p: float

    @property
    def bound(self) -> float:
        """The largest absolute difference within the interval."""
        return max(-self.low, self.high)


@dataclass(frozen=True, eq=False)
class TruthSet:
    """The truth, or one half of it, together with the metric by which runs are scored on it.

    The methods take `right`, which says for each post whether a run answered it correctly. It and all the
    fields that are arrays have the shape (posts,), for the whole truth. A half differs only in `rows`.
    """

    metric: str  # "accuracy" or "F1"
    answers: NDArray[np.generic]  # whether each post is in the target or, for target=all, its code
    commonest: bool | str  # the most frequent of those answers
    groups: NDArray[np.int64]  # the number of each post's group of copies
    selects: NDArray[np.bool_]  # whether each post is in the selection half
    rows: NDArray[np.bool_]  # whether each post is scored

    @classmethod
    def of(cls, truth: pl.DataFrame) -> TruthSet:
        """Make one from a frame with `text`, either `is_target` or `lang`, and optionally `half`."""
        groups, one_target = evidence.groups(truth["text"]), "is_target" in truth.columns
        answers = truth["is_target" if one_target else "lang"]
        # Weight each post by one over the size of its group. The commonest answer has the most weight, and a
        # tie goes to the answer that sorts first.
        weights = answers.to_frame("answer").with_columns(weight=1 / np.bincount(groups)[groups])
        commonest = weights.group_by("answer").sum().sort("weight", "answer", descending=[True, False])[0, 0]
        rare = one_target and evidence.share(answers, groups) < RARE
        selects = (truth.get_column("half", default=pl.Series([""] * len(truth))) == "select").to_numpy()
        firsts = np.unique(groups, return_index=True)[1]  # a group is in the half of its first post
        everything = np.ones(len(truth), bool)
        metric = "F1" if rare else "accuracy"
        return cls(metric, answers.to_numpy(), commonest, groups, selects[firsts][groups], everything)

    def half(self, which: Literal["select", "report"]) -> TruthSet:
        """Return the selection half or the report half."""
        return replace(self, rows=self.selects == (which == "select"))

    @property
    def margin(self) -> float:
        """The largest difference in score that counts as a tie."""
        return MARGINS[self.metric]

    @property
    def one_target(self) -> bool:
        """Whether the answers are yes or no for one language, and not language codes."""
        return self.answers.dtype == bool

    @property
    def distinct(self) -> int:
        """The number of groups of copies."""
        return self.count(self.rows)

    @property
    def representatives(self) -> NDArray[np.intp]:
        """The row number of the first post of each group."""
        return np.flatnonzero(self.rows)[np.unique(self.groups[self.rows], return_index=True)[1]]

    @property
    def can_score(self) -> bool:
        """Whether there are any posts, including one in the target language if there is a target."""
        return bool(self.answers[self.rows].any() if self.one_target else self.rows.any())

    def count(self, posts: ArrayLike) -> int:
        """Count the groups that hold at least one of the posts in this mask."""
        return len(np.unique(self.groups[self.rows & np.asarray(posts, bool)]))

    def weigh(self, posts: ArrayLike) -> int:
        """Count the posts in this mask, giving each whole group the weight of one post."""
        return round(self._by_group(posts).sum())

    def value(self, right: ArrayLike) -> float:
        """Return the metric."""
        return float(_ratio(self._terms(right).sum(axis=0)))

    def score(self, right: ArrayLike) -> Score:
        """Return the metric with its confidence interval."""
        interval = self._wilson(*self._terms(right).sum(axis=0))
        accuracy, baseline = (self._by_group(each).mean() for each in (right, self.answers == self.commonest))
        return Score(self.metric, self.value(right), *interval, float(accuracy), float(baseline))

    def compare(self, first_right: ArrayLike, second_right: ArrayLike) -> Difference:
        """Return the first score minus the second, with a test and an interval that are paired by post."""
        first, second = self._terms(first_right), self._terms(second_right)
        if self.metric == "F1":
            p = _permutation_p(first, second)
        else:
            rights = (np.asarray(each)[self.rows] for each in (first_right, second_right))
            p = evidence.paired_p(next(rights), next(rights), self.groups[self.rows])
        change = float(_ratio(first.sum(axis=0)) - _ratio(second.sum(axis=0)))
        # Add one pseudo-post in each run's favour, so that near-identical runs get no zero-width interval.
        # The two rows are the `_terms` of a right answer and of a wrong one.
        hit_and_miss = np.array([[2, 2], [0, 1]] if self.metric == "F1" else [[1, 1], [0, 1]])
        low, high = _interval(np.vstack([first, hit_and_miss]), np.vstack([second, hit_and_miss[::-1]]))
        return Difference(change, min(low, change), max(high, change), p)

    def _terms(self, right: ArrayLike) -> NDArray[np.float64]:
        """Return what each group adds to the metric's numerator and denominator, with shape (groups, 2)."""
        right = np.asarray(right, float)
        if self.metric == "F1":
            # F1 = 2TP / (2TP + FP + FN). A true positive adds (2, 2), either kind of error adds (0, 1), and a
            # true negative adds nothing.
            terms = 2 * right * self.answers, np.where(self.answers, 1 + right, 1 - right)
        else:
            terms = right, np.ones(len(right))
        return np.column_stack([self._by_group(each) for each in terms])

    def _wilson(self, above: float, below: float) -> tuple[float, float]:
        """Return Wilson's 95% interval. For F1 it is that of the Jaccard index j, as F1 = 2j / (1 + j)."""
        # `above` and `below` are the metric's numerator and denominator. For F1, `above / 2` is TP and `below
        # - above / 2` is TP + FP + FN.
        if self.metric == "accuracy":
            return stats.wilson_interval(round(above), round(below))
        low, high = stats.wilson_interval(round(above / 2), max(round(below - above / 2), 1))
        return 2 * low / (1 + low), 2 * high / (1 + high)

    def _by_group(self, values: ArrayLike) -> NDArray[np.float64]:
        """Average the values within each group of the scored posts. The result has shape (groups,)."""
        return evidence.by_group(np.asarray(values)[self.rows], self.groups[self.rows])


def _ratio(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """Divide numerators by denominators, which are the two columns of the last axis."""
    return sums[..., 0] / np.maximum(sums[..., 1], np.finfo(float).tiny)


def _interval(first: NDArray[np.float64], second: NDArray[np.float64]) -> tuple[float, float]:
    """Return the 95% interval of a difference of two ratios by the delta method, from their `_terms`."""
    ratios = [_ratio(terms.sum(axis=0)) for terms in (first, second)]
    # A group's influence on a ratio is (its numerator - ratio * its denominator) / the total denominator. The
    # norm of the paired differences of the influences is the standard error.
    influences = [terms @ [1, -_ratio(terms.sum(axis=0))] / terms[:, 1].sum() for terms in (first, second)]
    change, reach = float(ratios[0] - ratios[1]), stats.Z_95 * float(np.linalg.norm(np.subtract(*influences)))
    return max(change - reach, -1.0), min(change + reach, 1.0)


def _permutation_p(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """Run a paired permutation test on the `_terms` of two runs, and return the two-sided p-value.

    Groups that differ by the same amounts are interchangeable, so one binomial draw swaps them all at once.
    """
    # `kinds` holds the distinct differences, with shape (kinds, 2). `moved` is what each permutation
    # transfers from the second run's sums to the first's, with shape (_SWAPS, 2).
    kinds, counts = np.unique(second - first, axis=0, return_counts=True)
    moved = np.random.default_rng(0).binomial(counts, 0.5, (_SWAPS, len(counts))) @ kinds
    firsts, seconds = first.sum(axis=0), second.sum(axis=0)
    seen, by_chance = (abs(_ratio(firsts + each) - _ratio(seconds - each)) for each in (0, moved))
    # The observed split counts as one more permutation, so the p-value is never 0.
    return float(((by_chance >= seen - 1e-12).sum() + 1) / (_SWAPS + 1))


def percent(share: float) -> str:
    """Format a share as a percentage."""
    return f"{share:.2%}"


def figure(metric: str, value: float) -> str:
    """Format a value of the metric."""
    return percent(value) if metric == "accuracy" else f"{value:.3f}"


def change(metric: str, value: float, sign: str = "+") -> str:
    """Format a difference without its unit."""
    return f"{100 * value:{sign}z.2f}" if metric == "accuracy" else f"{value:{sign}z.3f}"


def gap(metric: str, value: float) -> str:
    """Format a difference with its unit."""
    return f"{change(metric, value, '')} {'points' if metric == 'accuracy' else 'of F1'}"


def p_value(p: float) -> str:
    """Format a p-value for a table."""
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def p_clause(p: float) -> str:
    """Format a p-value for a sentence, as "p = 0.03" or "p < 0.001"."""
    return f"p = {p_value(p)}".replace("= <", "< ")


def interval(of: Score) -> str:
    """Format the confidence interval of a score."""
    return f"{figure(of.metric, of.low)} to {figure(of.metric, of.high)}"


def score(of: Score) -> str:
    """Format a score as the end of a sentence, such as "is 97.10% accurate (95% interval ...)"."""
    value = f"is {percent(of.value)} accurate" if of.metric == "accuracy" else f"has F1 {of.value:.3f}"
    return f"{value} (95% interval {interval(of)})"
