import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tweetlang.auditing.intervals import Judged, Share, adding_up, binomial, powered, reconciled

POSTS = 50_000


def dump(share, missed, mistaken):
    """What is true of each post, and what a model with these error rates says."""
    random = np.random.default_rng(1)
    true = random.random(POSTS) < share
    return true, true ^ (random.random(POSTS) < np.where(true, missed, mistaken))


def resampled(true, said, size):
    random = np.random.default_rng(2)
    samples = (random.choice(POSTS, size, replace=False) for _ in range(600))
    return np.array([powered(said.sum(), POSTS, Judged(said[rows], true[rows], rows)) for rows in samples]).T


@pytest.mark.parametrize("size", [10, 100, 1000])
@pytest.mark.parametrize(
    "errors",
    [(0.4, 0.02, 0.01), (0.4, 0.5, 0), (0.002, 0.2, 0.001), (0.02, 1, 0), (0.001, 0, 0.05), (0, 0, 0)],
)
def test_intervals_cover_whatever_the_bias_the_rarity_and_the_sample_size(errors, size):
    true, said = dump(*errors)
    _, low, high = resampled(true, said, size)
    assert ((low <= true.mean()) & (true.mean() <= high)).mean() >= 0.93


def test_with_errors_enough_to_see_coverage_is_near_95_and_the_estimate_is_unbiased():
    true, said = dump(0.3, 0.3, 0.05)
    share, low, high = resampled(true, said, 500)
    assert 0.93 <= ((low <= true.mean()) & (true.mean() <= high)).mean() <= 0.975
    assert share.mean() == pytest.approx(true.mean(), abs=0.003)


def test_a_good_model_narrows_the_interval_of_the_verdicts_alone():
    true, said = dump(0.4, 0.01, 0.01)
    _, low, high = resampled(true, said, 300)
    alone = binomial(0.4, 300)
    assert (high - low).mean() < 0.4 * (alone.high - alone.low)


def test_copies_in_the_sample_are_one_piece_of_evidence():
    said = true = np.arange(20) < 8
    once = powered(20_000, POSTS, Judged(said, true, np.arange(20)))
    assert (
        powered(20_000, POSTS, Judged(*(np.tile(each, 15) for each in (said, true, np.arange(20))))) == once
    )


def test_judging_every_post_leaves_no_doubt_but_judging_as_many_others_does():
    true, said = dump(0.3, 0.3, 0.05)
    sample = Judged(said, true, np.arange(POSTS))
    assert powered(said.sum(), POSTS, sample) == pytest.approx([true.mean()] * 3)
    _, low, high = powered(said.sum(), POSTS, sample._replace(is_inside=False))
    assert high - low > 0.005


def test_the_model_keeps_its_estimate_until_the_sample_refutes_it():
    sampled = Share(0.5, 0.48, 0.52)
    assert reconciled(0.51, sampled).share == 0.51
    assert reconciled(0.1, sampled).share == pytest.approx(0.5, abs=0.002)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1), st.randoms())
def test_shares_add_up_and_stay_in_their_intervals(pairs, random):
    said, true = np.array(pairs).T
    counted, corrected = np.random.default_rng(random.getrandbits(32)).dirichlet(np.ones(6), 2)
    counted = (1000 * counted).astype(int) + np.bincount(said, minlength=6)
    groups = np.arange(len(said))
    shares = adding_up(
        [
            reconciled(corrected[n], powered(counted[n], counted.sum(), Judged(said == n, true == n, groups)))
            for n in range(6)
        ]
    )
    assert all(0 <= each.low <= each.share <= each.high <= 1 for each in shares)
    assert sum(each.share for each in shares) == pytest.approx(1)
