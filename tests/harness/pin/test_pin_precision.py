"""Choosing a threshold for a precision."""

import re

import msgspec
import numpy as np
import polars as pl
import pytest

import tweetlang
from experiments.pin.precision import CANDIDATES, Sample, for_precision, lowest_threshold
from experiments.records import latest_runs
from experiments.review.queues import Review
from experiments.review.subjects import of_run
from tweetlang.evaluation.stats import wilson_interval
from tweetlang.labels.verdicts import Verdict
from tweetlang.runtime.errors import TweetlangError


def calibrated(size, seed=0):
    random = np.random.default_rng(seed)
    score = random.beta(0.3, 0.3, size)
    return pl.DataFrame({"score": score, "is_target": random.random(size) < score, "half": "select"})


def test_the_threshold_is_the_lowest_whose_lower_bound_reaches_the_precision():
    posts = calibrated(2000)
    threshold = lowest_threshold(Sample("", posts), 0.9)
    kept = {
        each: posts.filter(pl.col("score") >= each)["is_target"] for each in CANDIDATES if each <= threshold
    }
    assert [each for each, right in kept.items() if wilson_interval(right.sum(), len(right))[0] >= 0.9] == [
        threshold
    ]
    assert lowest_threshold(Sample("", posts, lowest=0.9), 0.9) == 0.9


def test_the_precision_holds_on_new_posts_nineteen_times_in_twenty():
    new = calibrated(200_000, seed=1000)
    thresholds = [lowest_threshold(Sample("", calibrated(1000, seed)), 0.9) for seed in range(100)]
    assert sum(new.filter(pl.col("score") >= each)["is_target"].mean() >= 0.9 for each in thresholds) >= 95


def test_too_little_truth_says_how_much_more_is_enough():
    def flawless(size):
        return Sample("", pl.DataFrame({"score": [0.9] * size, "is_target": True, "half": "select"}))

    with pytest.raises(TweetlangError, match="too small") as error:
        lowest_threshold(flawless(20), 0.95)
    more = int(re.search(r"about (\d+) more", str(error.value))[1])
    assert lowest_threshold(flawless(20 + more), 0.95) == CANDIDATES[0]
    with pytest.raises(TweetlangError, match="about 1 more"):
        lowest_threshold(flawless(19 + more), 0.95)


def test_a_truth_without_the_language_is_not_blamed_on_the_model():
    posts = pl.DataFrame({"score": [0.9, 0.1] * 50, "is_target": False, "half": "select"})
    with pytest.raises(TweetlangError, match="has no post in that language"):
        lowest_threshold(Sample("", posts), 0.95)


def test_a_model_that_is_never_so_precise_is_not_blamed_on_the_truth():
    posts = pl.DataFrame({"score": 0.9, "is_target": [True, False] * 500, "half": "select"})
    posts[0, "score"] = 0.99
    with pytest.raises(TweetlangError, match=r"the highest is 50\.0%"):
        lowest_threshold(Sample("", posts), 0.95)


@pytest.mark.slow
def test_verdicts_on_the_kept_queue_serve_as_truth(swept, store):
    run = latest_runs(store(swept))[0]
    review = Review(of_run(run, None), swept / "reviews.jsonl")
    asked = review.posts[review.queues["kept"]["place"]]
    verdicts = (
        Verdict(id=id, text=text, target="en", queue="kept", answer="target" if score >= 0.99 else "other")
        for id, text, score in asked.select("id", "text", "score").rows()
    )
    review.path.write_bytes(msgspec.json.Encoder().encode_lines(verdicts))
    chosen = for_precision(run, tweetlang.load(run.download("model/model.npz")), "en", 0.98)
    assert chosen["truth"].startswith("your verdicts") and chosen["recall"] is None
    assert 0.5 <= chosen["threshold"] <= 0.99 and chosen["precision"] > 0.96
