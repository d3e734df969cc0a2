import json
from dataclasses import replace

import msgspec
import polars as pl
import pytest
from corpora import evaluations, frame, kelcey, quick

from tweetlang.demo import demo_posts
from tweetlang.evaluation.profile import profile, training_profile
from tweetlang.evaluation.truth import prepare


def with_invented_words(posts, first):
    """Each post ends in a word of its own, which no list has."""
    letters = str.maketrans("0123456789", "bcdfghjklm")
    own = ["qzx" + "a".join(str(first + number)).translate(letters) for number in range(len(posts))]
    return frame([f"{text} {word}" for text, word in zip(posts["text"], own, strict=True)], posts["code"])


@pytest.fixture(scope="module")
def trained():
    study = prepare(with_invented_words(demo_posts(1500), 0), "en")
    return study, evaluations(study, quick())[-1].fit.classifier


def test_posts_of_the_learned_kind_have_the_unknown_words_that_the_profile_expects(trained):
    study, classifier = trained
    expected = training_profile(study, classifier)
    new = with_invented_words(demo_posts(1500, seed=1), 10_000).rename({"code": "claim"})
    learned = pl.DataFrame({"text": study.posts.texts, "claim": study.posts.codes})
    assert expected.basis == "forgotten"
    assert expected.unknown_words == pytest.approx(profile(classifier, new).unknown_words, abs=0.03)
    assert profile(classifier, learned).unknown_words < expected.unknown_words - 0.05


def test_a_profile_counts_scores_and_disagreements_whatever_the_threshold_and_holds_no_text(trained):
    english, spanish = "what a lovely day it is today", "qué día tan bonito hace hoy"
    posts = pl.DataFrame(
        {"text": [english, english, english, spanish, spanish], "claim": ["en", "es", "es en", "en", None]}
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
    monkeypatch.setattr("tweetlang.evaluation.profile.FEWEST_FOR_HASHED", fewest)
    study = prepare(demo_posts(1000), "en")
    made = training_profile(study, evaluations(study, kelcey(1, rounds=0))[-1].fit.classifier)
    assert (made.basis, made.unknown_words) == (basis, None)
    assert (made.posts <= len(study.truth.posts)) == (basis == "unseen")
