"""The accuracy that the default settings must keep, on real posts."""

import json

import numpy as np
import polars as pl
import pytest
from corpora import invented_language

import tweetlang
from tweetlang.evaluation.measure import macro_f1
from tweetlang.evaluation.stats import calibration_error
from tweetlang.languages import scored_as
from tweetlang.reading import read_gold, read_posts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stream(real_data):
    return read_posts(real_data / "stream").posts


def train(posts, target, **more):
    """The prefilter and further shuffles would add a minute, and hardly change the result."""
    return tweetlang.train(
        posts, "text", "code", target, progress=False, prefilter="none", train={"shuffles": 1}, **more
    )


def scores(classifier, path):
    gold = read_gold(path).posts.drop_nulls("code")
    codes, probabilities = classifier.classify(gold["text"])
    true, found = (np.array(list(map(scored_as, each))) for each in (gold["code"], codes))
    return (true != found).mean(), macro_f1(true, found), calibration_error(probabilities, true == found)


def cases(path):
    return list(map(json.loads, path.read_text("utf-8").split("\n")[:-1]))


def test_english_meets_its_targets(real_data, stream):
    result = train(stream, "en")
    for name, most in {"umass": 0.023, "twitter2015": 0.010, "languages": 0.013}.items():
        gold = read_gold(real_data / "gold" / f"{name}.jsonl").posts
        probability, is_english = (
            result.classifier.probability(gold["text"]),
            (gold["code"] == "en").to_numpy(),
        )
        assert ((probability >= 0.5) != is_english).mean() <= most, name
        assert calibration_error(probability, is_english) <= 0.02, name

    judged = stream.with_columns(result.labels["label"]).drop_nulls(["code", "detected", "label"])
    wrong = (judged["code"] == "en") != (judged["detected"] == "en")
    changed = (judged["code"] == "en") != judged["label"]
    assert (wrong & changed).sum() >= max(0.88 * wrong.sum(), 0.95 * changed.sum())
    for case in cases(real_data / "hard-cases.jsonl"):
        assert result.classifier.predict(case["text"]) == (case["lang"] == "en"), case["kind"]


@pytest.mark.parametrize(
    ("corpus", "targets"),
    [
        ("stream", {"gold/twitter2015.jsonl": (0.019, 0.928), "gold/languages.jsonl": (0.054, 0.916)}),
        ("iberia/posts.jsonl.gz", {"iberia/gold.jsonl.gz": (0.057, 0.811)}),
        ("africa/posts.jsonl.gz", {"africa/gold.jsonl.gz": (0.018, 0.818)}),
    ],
)
def test_every_language_meets_its_targets(real_data, corpus, targets):
    classifier = train(read_posts(real_data / corpus).posts, "all").classifier
    for name, (most, best_peers_f1) in targets.items():
        error, f1, calibration = scores(classifier, real_data / name)
        assert (error <= most, f1 > best_peers_f1, calibration <= 0.02) == (True, True, True), name


def test_six_hundred_verdicts_meet_their_target(real_data):
    posts = pl.read_ndjson(real_data / "africa" / "posts.jsonl.gz").with_columns(
        code=pl.col("user").struct["lang"]
    )
    classifier = train(posts, "all", judge="true_lang", relabel={"top_k": 200}).classifier
    assert scores(classifier, real_data / "africa" / "gold.jsonl.gz")[0] <= 0.012


def test_a_rare_neighbour_of_two_big_languages_is_found(real_data):
    classifier = train(read_posts(real_data / "iberia" / "posts.jsonl.gz").posts, "gl").classifier
    gold = read_gold(real_data / "iberia" / "gold.jsonl.gz").posts
    found, true = classifier.predict(gold["text"]), (gold["code"] == "gl").to_numpy()
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) >= 0.6


def test_freely_spelled_posts_keep_their_right_code(real_data, stream):
    social = pl.read_ndjson(real_data / "world" / "social.jsonl.gz")
    arabic = social.filter(lang="aeb-Latn")
    posts = pl.concat(
        [stream.select("text", "code").gather_every(4), arabic.select("text", code=pl.lit("ar"))]
    )
    labels = train(posts, "all", mixture={"vocabulary": 60_000}).labels["label"].tail(len(arabic))
    assert (labels == "ar").mean() > 0.85
    assert (labels == "und").sum() <= 1


def test_posts_in_a_language_without_a_list_are_labelled_unknown(stream):
    unlisted = invented_language().select("text", code=pl.lit("en")).unique("text", maintain_order=True)[:100]
    posts = pl.concat([stream.select("text", "code").head(2000), unlisted])
    labels = train(posts, "all", mixture={"vocabulary": 60_000}).labels["label"].tail(len(unlisted))
    assert (labels == "und").mean() > 0.5
