"""Tests the statistical functions against published values and closed forms."""

import pytest

from tweetlang.evaluation import stats

KELCEYS_ACCURACIES = [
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


def test_the_summary_gives_the_figures_of_kelceys_article():
    summary = stats.six_number_summary(KELCEYS_ACCURACIES)
    assert list(summary.values()) == pytest.approx([0.8126, 0.8204, 0.8224, 0.8221, 0.8249, 0.8269], abs=5e-5)


def test_welch_gives_what_r_prints_for_students_sleep_data():
    """t.test(extra ~ group, data = sleep): t = -1.8608, df = 17.776, p-value = 0.07939."""
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    assert stats.welch_p(first, second) == pytest.approx(0.07939, abs=5e-6)  # Student's test gives 0.07919


def test_welch_gives_the_closed_form_where_one_side_alone_varies():
    """Then the degrees of freedom are that side's, and with two of them p is 1 - t / sqrt(t² + 2)."""
    t = (5 - 2) / (1 / 3) ** 0.5
    assert stats.welch_p([1, 2, 3], [5] * 7) == pytest.approx(1 - t / (t**2 + 2) ** 0.5)


def test_welch_gives_no_p_value_without_variance():
    assert stats.welch_p([0.8], [0.9]) is None
    assert stats.welch_p([0.8, 0.8], [0.9, 0.9]) is None
    assert stats.welch_p([0.8, 0.8], [0.8, 0.8]) == 1


def test_the_sign_test_is_exact_and_two_sided():
    assert stats.sign_p(0, 6) == stats.sign_p(6, 0) == pytest.approx(2 / 2**6)
    assert stats.sign_p(0, 0) == 1


def test_holm_keeps_the_order_given():
    assert stats.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_interval_is_wilsons():
    assert stats.wilson_interval(97, 100) == pytest.approx((0.9155, 0.9897), abs=1e-4)


def test_calibration_error_weighs_bins_by_their_posts():
    assert stats.calibration_error([1, 1, 1, 0.25], [True, True, True, False]) == pytest.approx(0.25 / 4)
