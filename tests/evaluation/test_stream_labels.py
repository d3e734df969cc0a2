"""Tests the labelling of the posts that were left out of a run's training sample."""

import polars as pl
import pytest
from corpora import kelcey

from tweetlang.demo import demo_posts
from tweetlang.evaluation.stream_labels import label_stream
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.evaluation.truth import prepare


@pytest.mark.slow
def test_posts_outside_the_sample_are_labelled_by_a_from_scratch_model_of_one_language():
    posts = demo_posts(2400).with_columns(also=pl.lit(None, pl.String))
    odd = posts.tail(2).with_columns(id=pl.Series(["no words", "no code"]), code=pl.Series(["en", None]))
    english = "I think that we should take the early train home and have dinner with the family"
    posts = pl.concat([posts, odd.with_columns(text=pl.Series(["1234", english]))])
    run = TrainingRun(prepare(posts.head(2400).gather_every(2), "en"), kelcey(1, rounds=0))
    list(run.follow(workers=1))

    labels, learned = pl.concat(label_stream(run, posts.iter_slices(700))), run.labels()
    assert labels["id"].equals(posts["id"]) and labels.head(2400).gather_every(2).equals(learned)
    assert labels.tail(2).select("given", "label", "language", "stage").rows() == [
        (True, None, "und", None),
        (None, True, "en", "final"),
    ]
    others = labels.head(2400).gather_every(2, offset=1)
    # This run corrects none of the sample's labels, so the other posts mostly keep theirs too.
    assert learned["label"].equals(learned["given"]) and (others["label"] == others["given"]).mean() > 0.95
    assert set(others.filter(label=False)["language"]) == set(learned.filter(label=False)["language"])
