"""Tests the profile: the summary of a classifier's responses that a run stores for detecting drift."""

import json
from dataclasses import replace

import msgspec
import polars as pl
import pytest
from corpora import evaluations, frame, kelcey, quick

from tweetlang.demo import demo_posts
from tweetlang.evaluation.profile import profile, training_profile
from tweetlang.evaluation.truth import prepare

pytestmark = pytest.mark.slow


def with_invented_words(posts):
    """Each post ends in a word of its own, which no list has."""
    letters = str.maketrans("0123456789", "bcdfghjklm")
    own = ["qzx" + "a".join(str(number)).translate(letters) for number in range(len(posts))]
    return frame([f"{text} {word}" for text, word in zip(posts["text"], own, strict=True)], posts["code"])


@pytest.fixture(scope="module")
def trained():
    study = prepare(with_invented_words(demo_posts(1500)), "en")
    return study, evaluations(study, quick())[-1].fit.classifier


def test_a_word_that_one_learned_post_used_is_as_unknown_as_a_new_posts_would_be(trained):
    study, classifier = trained
    expected = training_profile(study, classifier)
    without = profile(classifier, demo_posts(1500).rename({"code": "label"}))
    assert expected.basis == "forgotten" and expected.unknown_words > without.unknown_words + 0.1


def test_a_profile_counts_scores_and_disagreements_whatever_the_threshold_and_holds_no_text(trained):
    english, spanish = "what a lovely day it is today", "qué día tan bonito hace hoy"
    posts = pl.DataFrame(
        {"text": [english, english, english, spanish, spanish], "label": ["en", "es", "es en", "en", None]}
    )
    made = profile(trained[1], posts)
    assert (made.posts, made.labelled, made.disagreements) == (5, 4, 2)
    assert (sum(made.scores[:4]), sum(made.scores[4:])) == (2, 3)
    assert profile(replace(trained[1], threshold=1e-30), posts) == made
    assert [each for each in json.loads(msgspec.json.encode(made)).values() if type(each) is str] == [
        "unseen"
    ]


@pytest.mark.parametrize(("fewest", "basis"), [(50, "unseen"), (1000, "learned")])
def test_held_out_posts_are_used_where_there_are_enough(monkeypatch, fewest, basis):
    monkeypatch.setattr("tweetlang.evaluation.profile.MIN_HELD_OUT_IF_MEMORISED", fewest)
    study = prepare(demo_posts(1000), "en")
    made = training_profile(study, evaluations(study, kelcey(1, rounds=0))[-1].fit.classifier)
    assert (made.basis, made.unknown_words) == (basis, None)
    assert (made.posts <= len(study.truth.posts)) == (basis == "unseen")
