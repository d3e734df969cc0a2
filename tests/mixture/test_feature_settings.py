"""The feature settings govern the mixture, its lexicon and the correction."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from corpora import mixture_classifier, quick

from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import prepare
from tweetlang.languages import scored_as
from tweetlang.learner.correction import Features
from tweetlang.settings import FeatureSettings

pytestmark = pytest.mark.slow


@cache
def classifier_with(**features):
    settings = replace(quick("all"), features=FeatureSettings(**features))
    assert settings.corrects_lexicon
    return mixture_classifier(prepare(demo_posts(600), "all").posts, settings)


def error(classifier):
    """The error on unseen posts that are cut to their first two words."""
    unseen = demo_posts(3000, seed=1).filter(pl.col("text").str.contains(r"^\w{3,} \w{3,} "))
    found = classifier.detect(unseen["text"].str.extract(r"^(\w+ \w+)"))
    return np.mean([scored_as(a) != scored_as(b) for a, b in zip(found, unseen["planted"], strict=True)])


def test_poorer_features_give_a_worse_model():
    default, no_words = classifier_with(), classifier_with(word_weight=0)
    letters = classifier_with(min_n=1, max_n=1, word_weight=0)
    assert default.model.words > 0 == no_words.model.words
    assert error(default) < error(no_words) < error(letters) - 0.1


def test_longer_runs_reach_the_spelling_model_and_the_correction():
    lexicon = classifier_with(min_n=3, max_n=5, word_weight=0).model
    assert lexicon.order == 5
    # " thing " has five runs of three letters, four of four and three of five.
    assert Features.of(["thing"], lexicon).words.sum() == 5 + 4 + 3
    assert Features.of(["thing"], classifier_with(word_weight=0).model).words.sum() == 6 + 5 + 4
