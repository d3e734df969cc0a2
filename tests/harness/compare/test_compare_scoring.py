import numpy as np
import polars as pl
import pytest
from compare_runs import WORDS
from scipy.stats import permutation_test

from experiments.compare.metrics import TruthSet

POSTS = 1000


def truth_set(is_target):
    return TruthSet.of(pl.DataFrame({"text": WORDS[: len(is_target)], "is_target": is_target}))


def f1(is_target, right):
    found = (is_target & right).sum(axis=-1)
    return 2 * found / (2 * found + (~right).sum(axis=-1))


def test_the_f1_test_is_the_paired_permutation_test():
    is_target = np.arange(POSTS) < 40
    first, second = (~np.isin(range(POSTS), wrong) for wrong in ([0, 1, 50, 51, 52], [*range(1, 9), 52, 53]))
    differ = first != second

    def gain(*answers):
        both = np.tile(first, (2, 1))
        both[:, differ] = answers
        return f1(is_target, both[0]) - f1(is_target, both[1])

    exact = permutation_test((first[differ], second[differ]), gain, permutation_type="samples")
    found = truth_set(is_target).compare(first, second)
    assert found.change == pytest.approx(exact.statistic)
    assert found.p == pytest.approx(exact.pvalue, abs=0.01)


@pytest.mark.parametrize(("metric", "share"), [("accuracy", 0.5), ("F1", 0.06)])
@pytest.mark.slow
def test_intervals_hold_the_true_value_95_times_in_100(metric, share):
    random = np.random.default_rng(0)

    def draw(is_target):
        hardness = random.random(len(is_target)) * np.where(is_target, 1, 8)
        return [hardness + random.normal(0, 0.05, len(hardness)) > skill for skill in (0.15, 0.2)]

    is_target = np.arange(POSTS) < share * POSTS
    many, scale = np.tile(is_target, 1000), truth_set(is_target)
    first, second = (f1(many, each) if metric == "F1" else each.mean() for each in draw(many))
    held = []
    for answers in (draw(is_target) for _ in range(200)):
        score, difference = scale.score(answers[0]), scale.compare(*answers)
        held.append([score.low < first < score.high, difference.low < first - second < difference.high])
    assert scale.metric == metric
    assert np.mean(held, axis=0) == pytest.approx([0.96, 0.96], abs=0.035)


def test_equal_answers_on_few_posts_leave_a_wide_bound():
    bounds = [truth_set(np.arange(n) % 2 == 0).compare(np.ones(n), np.ones(n)).bound for n in (30, 3000)]
    assert bounds == pytest.approx([3 / 30, 3 / 3000], rel=0.15)  # the rule of three
