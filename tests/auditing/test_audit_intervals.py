"""Tests by simulation that the audit's 95% confidence intervals hold the true share often enough."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tweetlang.auditing import crosstab
from tweetlang.auditing.intervals import JudgedSample, Share, binomial, prediction_powered, reconciled

POSTS = 50_000


def dump(share, missed, mistaken):
    """Simulate whether each post is in a language, and what a model with these error rates answers."""
    random = np.random.default_rng(1)
    true = random.random(POSTS) < share
    return true, true ^ (random.random(POSTS) < np.where(true, missed, mistaken))


def estimate(counted, predicted, true, times=1, templates=None, posts=POSTS):
    """Estimate the shares from a sample without copies. `predicted` and `true` are text x language."""
    texts = np.arange(len(predicted))
    sample = JudgedSample(
        predicted, true, 0 * texts, 0 * texts + times, texts, texts if templates is None else templates
    )
    return prediction_powered(np.broadcast_to(counted, (1, predicted.shape[1])), np.array([posts]), sample)


def resampled(true, predicted, size):
    """Estimate the share from each of 600 samples. They are passed as if they were 600 languages."""
    rows = np.random.default_rng(2).integers(POSTS, size=(size, 600))
    return estimate(predicted.sum(), predicted[rows], true[rows])


@pytest.mark.parametrize("size", [10, 100, 1000])
@pytest.mark.parametrize(
    "errors",
    [(0.4, 0.02, 0.01), (0.4, 0.5, 0), (0.002, 0.2, 0.001), (0.02, 1, 0), (0.001, 0, 0.05), (0, 0, 0)],
)
def test_intervals_cover_whatever_the_bias_the_rarity_and_the_sample_size(errors, size):
    true, predicted = dump(*errors)
    _, low, high = resampled(true, predicted, size)
    assert ((low <= true.mean()) & (true.mean() <= high)).mean() >= 0.93


def test_with_errors_enough_to_see_coverage_is_near_95_and_the_estimate_is_unbiased():
    true, predicted = dump(0.3, 0.3, 0.05)
    share, low, high = resampled(true, predicted, 500)
    assert 0.93 <= ((low <= true.mean()) & (true.mean() <= high)).mean() <= 0.975
    assert share.mean() == pytest.approx(true.mean(), abs=0.003)


def test_a_good_model_narrows_the_interval_of_the_verdicts_alone():
    true, predicted = dump(0.4, 0.01, 0.01)
    _, low, high = resampled(true, predicted, 300)
    alone = binomial(np.array([0.4]), 300)
    assert (high - low).mean() < 0.4 * (alone.high - alone.low)


def test_a_templates_posts_are_one_piece_of_evidence():
    templates = np.arange(300) % 20
    predicted = templates[:, None] < 8
    often, once = (
        estimate(20_000, predicted, predicted, 0, templates),
        estimate(20_000, predicted[:20], predicted[:20], 0),
    )
    assert np.ravel(often) == pytest.approx(np.ravel(once))


def test_judging_every_post_leaves_no_doubt_but_judging_as_many_others_does():
    true, predicted = (each[:, None] for each in dump(0.3, 0.3, 0.05))
    assert np.ravel(estimate(predicted.sum(), predicted, true)) == pytest.approx([true.mean()] * 3)
    _, low, high = estimate(predicted.sum(), predicted, true, times=0)
    assert high - low > 0.005


def test_the_model_keeps_its_estimate_until_the_sample_refutes_it():
    sampled = Share(*np.repeat([[0.5], [0.48], [0.52]], 2, axis=1))
    assert reconciled(np.array([0.51, 0.49]), sampled).share == pytest.approx([0.51, 0.49])
    assert reconciled(np.array([0.1, 0.9]), sampled).share == pytest.approx([0.5, 0.5], abs=0.002)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1), st.randoms())
def test_shares_add_up_and_stay_in_their_intervals(pairs, random):
    predicted, true = np.array(pairs).T[:, :, None] == np.arange(6)
    counted, corrected = np.random.default_rng(random.getrandbits(32)).dirichlet(np.ones(6), 2)
    counted = (1000 * counted).astype(int) + predicted.sum(axis=0)
    share, low, high = reconciled(corrected, estimate(counted, predicted, true, posts=counted.sum()))
    assert ((low >= 0) & (low <= share) & (share <= high) & (high <= 1)).all()
    assert share.sum() == pytest.approx(1)


def test_intervals_cover_a_community_whose_authors_write_unequally_and_keep_to_a_language():
    """Each of 400 rows draws 150 authors. A fifth of them write mostly in `a`, and the others seldom."""
    random = np.random.default_rng(0)
    authors = np.repeat(np.arange(400 * 150), np.ceil(random.lognormal(0, 1.3, 400 * 150)).astype(int))
    leaning = random.choice([0.9, 0.025], 400 * 150, p=[0.2, 0.8])
    languages = np.where(random.random(len(authors)) < leaning[authors], "a", "b")
    posts = pl.DataFrame({"cluster": authors, "author": authors, "column": languages})
    posts = posts.with_columns(row=(pl.col("cluster") // 150).cast(pl.String), stratum=0, posts=1.0)
    nothing = posts.clear()
    found = crosstab.estimate(posts, posts, nothing, list(map(str, range(400))), ["a", "b"], 1)
    found = found.drop_nulls("row").filter(column="a")
    for low, high in ("low", "high"), ("author_low", "author_high"):
        assert 0.93 <= ((found[low] <= 0.2) & (found[high] >= 0.2)).mean() <= 0.985
