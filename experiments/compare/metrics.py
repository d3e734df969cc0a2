"""Score runs on an evaluation set, test their differences for significance, and format the figures.

The *truth* is the evaluation set: held-out posts whose languages are known. It is split into a *selection
half*, on which the best run is picked, and a *report half*, which gives the scores to quote. A model's
*target* is the one language that it recognises, or `all` if it names the language of every post.

The metric is accuracy or, for a rare target, F1. Both are computed as a ratio of two sums over the posts, so
that they can share their code:

    accuracy = right answers / posts
    F1       = 2 TP / (2 TP + FP + FN)

A score has a Wilson interval, and the difference of two scores has an interval by the delta method.
Differences are tested with McNemar's exact test for accuracy, and with a paired permutation test for F1.

Near-duplicate posts, such as retweets, are not independent evidence. They are put in one *group* (see
`tweetlang.evaluation.evidence`), and each group has the weight of one post in every score, interval and test.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from tweetlang.evaluation import evidence, stats

SIGNIFICANT = 0.05  # the significance level of every test
RARE = 0.2  # a target with a smaller share of the truth is ranked by F1
MARGINS = {"accuracy": 0.005, "F1": 0.02}  # two runs tie if their difference is shown to be at most this

_PERMUTATIONS = 20_000  # random permutations in the test of F1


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
    """The evaluation set, or one half of it, together with the metric by which runs are scored on it.

    The methods take `right`, which says for each post whether a run answered it correctly. That array, and
    every field that is an array, has one element for each post of the whole evaluation set. A half has the
    same arrays as the whole, except for the mask `included`.
    """

    metric: str  # "accuracy" or "F1"
    labels: NDArray[np.generic]  # whether each post is in the target language or, for `all`, its language
    commonest: bool | str  # the most frequent of those labels
    groups: NDArray[np.int64]  # the index of each post's group of near-duplicates
    in_selection: NDArray[np.bool_]  # whether each post is in the selection half
    included: NDArray[np.bool_]  # whether each post belongs to this set

    @classmethod
    def of(cls, truth: pl.DataFrame) -> "TruthSet":
        """Build the set from a table with the columns `text`, `is_target` or `lang`, and perhaps `half`."""
        groups, one_target = evidence.groups(truth["text"]), "is_target" in truth.columns
        labels = truth["is_target" if one_target else "lang"]
        # Weight each post by one over the size of its group. The commonest label has the most weight, and a
        # tie goes to the label that sorts first.
        weights = labels.to_frame("label").with_columns(weight=1 / np.bincount(groups)[groups])
        commonest = weights.group_by("label").sum().sort("weight", "label", descending=[True, False])[0, 0]
        metric = "F1" if one_target and evidence.share(labels, groups) < RARE else "accuracy"
        halves = truth.get_column("half", default=pl.Series([""] * len(truth)))
        # A group must not straddle the halves, so all its posts go to the half of its first post.
        first_of_group = np.unique(groups, return_index=True)[1]
        in_selection = (halves == "select").to_numpy()[first_of_group][groups]
        return cls(metric, labels.to_numpy(), commonest, groups, in_selection, np.ones(len(truth), bool))

    def half(self, which: Literal["select", "report"]) -> "TruthSet":
        """Return the selection half or the report half."""
        return replace(self, included=self.in_selection == (which == "select"))

    @property
    def margin(self) -> float:
        """The largest difference in score that counts as a tie."""
        return MARGINS[self.metric]

    @property
    def one_target(self) -> bool:
        """Whether the labels are yes or no for one language, rather than language codes."""
        return self.labels.dtype == bool

    @property
    def distinct(self) -> int:
        """The number of posts in this set, if each group of near-duplicates counts once."""
        return self.count(self.included)

    @property
    def representatives(self) -> NDArray[np.intp]:
        """The row number of the first post of each group."""
        return np.flatnonzero(self.included)[np.unique(self.groups[self.included], return_index=True)[1]]

    @property
    def can_score(self) -> bool:
        """Whether there are any posts, including one in the target language if there is a target."""
        return bool(self.labels[self.included].any() if self.one_target else self.included.any())

    def count(self, posts: ArrayLike) -> int:
        """Count the groups that hold at least one of the posts in this mask."""
        return len(np.unique(self.groups[self.included & np.asarray(posts, bool)]))

    def weigh(self, posts: ArrayLike) -> int:
        """Count the posts in this mask, where each post counts as one over the size of its group."""
        return round(self._group_means(posts).sum())

    def value(self, right: ArrayLike) -> float:
        """Return the accuracy or the F1, whichever is this set's metric."""
        return float(_ratio(self._ratio_terms(right).sum(axis=0)))

    def score(self, right: ArrayLike) -> Score:
        """Return the metric with its confidence interval."""
        interval = self._wilson(*self._ratio_terms(right).sum(axis=0))
        accuracy = float(self._group_means(right).mean())
        baseline = float(self._group_means(self.labels == self.commonest).mean())
        return Score(self.metric, self.value(right), *interval, accuracy, baseline)

    def compare(self, first_right: ArrayLike, second_right: ArrayLike) -> Difference:
        """Return the first score minus the second, with a test and an interval that are paired by post."""
        first, second = self._ratio_terms(first_right), self._ratio_terms(second_right)
        if self.metric == "F1":
            p = _permutation_p(first, second)
        else:
            first_rows, second_rows = np.array([first_right, second_right])[:, self.included]
            p = evidence.paired_p(first_rows, second_rows, self.groups[self.included])
        change = float(_ratio(first.sum(axis=0)) - _ratio(second.sum(axis=0)))
        # Add two pseudo-posts: one that only the first run gets right, and one that only the second does.
        # Without them, runs with the same answers would get an interval of zero width. `hit` and `miss` are
        # what a right answer and a wrong one add to the numerator and the denominator.
        hit, miss = ([2, 2] if self.metric == "F1" else [1, 1]), [0, 1]
        low, high = _delta_interval(np.vstack([first, hit, miss]), np.vstack([second, miss, hit]))
        return Difference(change, min(low, change), max(high, change), p)

    def _ratio_terms(self, right: ArrayLike) -> NDArray[np.float64]:
        """Return what each group adds to the metric's numerator and denominator, with shape (groups, 2)."""
        right = np.asarray(right, float)
        if self.metric == "F1":
            # F1 = 2TP / (2TP + FP + FN). A true positive adds (2, 2), either kind of error adds (0, 1), and a
            # true negative adds nothing.
            terms = 2 * right * self.labels, np.where(self.labels, 1 + right, 1 - right)
        else:
            terms = right, np.ones(len(right))
        return np.column_stack([self._group_means(each) for each in terms])

    def _wilson(self, numerator: float, denominator: float) -> tuple[float, float]:
        """Return the 95% Wilson interval of the metric, given its numerator and denominator.

        F1 is not a binomial proportion, but the Jaccard index J = TP / (TP + FP + FN) is. So the interval is
        computed for J, and its ends are converted by F1 = 2 J / (1 + J).
        """
        if self.metric == "accuracy":
            return stats.wilson_interval(round(numerator), round(denominator))
        # The successes are TP = numerator / 2, and the trials are TP + FP + FN = denominator - TP.
        low, high = stats.wilson_interval(round(numerator / 2), max(round(denominator - numerator / 2), 1))
        return 2 * low / (1 + low), 2 * high / (1 + high)

    def _group_means(self, values: ArrayLike) -> NDArray[np.float64]:
        """Average the values within each group of the scored posts. The result has shape (groups,)."""
        return evidence.by_group(np.asarray(values)[self.included], self.groups[self.included])


def _ratio(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """Divide numerators by denominators, which are the two columns of the last axis."""
    return sums[..., 0] / np.maximum(sums[..., 1], np.finfo(float).tiny)


def _delta_interval(first: NDArray[np.float64], second: NDArray[np.float64]) -> tuple[float, float]:
    """Return the 95% interval of the difference between two runs' scores, by the delta method.

    Each argument has shape (groups, 2), and holds each group's numerator a and denominator b. A run's score
    is R = sum(a) / sum(b), and a group's influence on it is (a - R b) / sum(b). The standard error of the
    difference is the Euclidean norm, over the groups, of the first run's influence minus the second's.
    """
    change = float(_ratio(first.sum(axis=0)) - _ratio(second.sum(axis=0)))
    influences = [terms @ [1, -_ratio(terms.sum(axis=0))] / terms[:, 1].sum() for terms in (first, second)]
    half_width = stats.Z_95 * float(np.linalg.norm(influences[0] - influences[1]))
    return max(change - half_width, -1.0), min(change + half_width, 1.0)


def _permutation_p(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """Return the two-sided p-value of a paired permutation test of two runs' scores.

    Each argument has shape (groups, 2), and holds each group's numerator and denominator. A permutation swaps
    the two runs' results in each group with probability 1/2. Groups in which the runs differ by the same
    amounts have the same effect when swapped, so it is enough to draw from a binomial distribution how many
    of them are swapped.
    """
    # `deltas` holds the distinct per-group differences, with shape (distinct, 2). `moved` is what each
    # permutation transfers from the second run's sums to the first's, with shape (permutations, 2).
    deltas, counts = np.unique(second - first, axis=0, return_counts=True)
    moved = np.random.default_rng(0).binomial(counts, 0.5, (_PERMUTATIONS, len(counts))) @ deltas
    observed = abs(_ratio(first.sum(axis=0)) - _ratio(second.sum(axis=0)))
    permuted = abs(_ratio(first.sum(axis=0) + moved) - _ratio(second.sum(axis=0) - moved))
    # The observed result counts as one more permutation, so the p-value is never 0.
    return float(((permuted >= observed - 1e-12).sum() + 1) / (_PERMUTATIONS + 1))


def percent(share: float) -> str:
    """Format a share as a percentage."""
    return f"{share:.2%}"


def figure(metric: str, value: float) -> str:
    """Format a value of the metric: accuracy as a percentage, and F1 as a fraction."""
    return percent(value) if metric == "accuracy" else f"{value:.3f}"


def change(metric: str, value: float, sign: str = "+") -> str:
    """Format a difference without its unit, such as "+0.25". For accuracy it is in percentage points."""
    return f"{100 * value:{sign}z.2f}" if metric == "accuracy" else f"{value:{sign}z.3f}"


def gap(metric: str, value: float) -> str:
    """Format a difference with its unit, such as "0.25 points" or "0.012 of F1"."""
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
