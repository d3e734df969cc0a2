import numpy as np
import pytest
import scipy.stats

from tweetlang.evaluation import stats

THE_POSTS_ACCURACIES = [
    0.82496,
    0.81260,
    0.82690,
    0.82654,
    0.82454,
    0.82354,
    0.82078,
    0.82023,
    0.82120,
    0.81990,
]


def test_the_summary_gives_the_posts_figures():
    summary = stats.six_number_summary(THE_POSTS_ACCURACIES)
    assert list(summary.values()) == pytest.approx([0.8126, 0.8204, 0.8224, 0.8221, 0.8249, 0.8269], abs=5e-5)


def test_the_t_test_gives_the_posts_p_value():
    assert stats.t_test_p(-3.7428, 14.367) == pytest.approx(0.002097, abs=1e-6)


def test_welch_equals_scipy():
    other = np.random.default_rng(0).normal(0.83, 0.002, 7)
    expected = scipy.stats.ttest_ind(THE_POSTS_ACCURACIES, other, equal_var=False).pvalue
    assert stats.welch_p(THE_POSTS_ACCURACIES, other) == pytest.approx(expected)


def test_welch_makes_no_claim_without_spread():
    assert stats.welch_p([0.8], [0.9]) is None
    assert stats.welch_p([0.8, 0.8], [0.9, 0.9]) is None
    assert stats.welch_p([0.8, 0.8], [0.8, 0.8]) == 1


def test_the_paired_test_counts_only_the_posts_on_which_two_classifiers_differ():
    first, second = [True] * 112 + [False] * 3, [True] * 100 + [False] * 12 + [True] * 3
    assert stats.paired_p(first, second) == pytest.approx(scipy.stats.binomtest(3, 15).pvalue)
    assert stats.paired_p(first, first) == 1


def test_holm_keeps_the_order_given():
    assert stats.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_interval_is_wilsons():
    assert stats.wilson_interval(97, 100) == pytest.approx(
        scipy.stats.binomtest(97, 100).proportion_ci(method="wilson")
    )


def test_calibration_error_weighs_bins_by_their_posts():
    assert stats.calibration_error([1, 1, 1, 0.25], [True, True, True, False]) == pytest.approx(0.25 / 4)
