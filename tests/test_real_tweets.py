"""The accuracy that the default settings must keep, trained on the real stream without its `lang`."""

import json

import polars as pl
from corpora import evaluations

from tweetlang.evaluation.stats import calibration_error
from tweetlang.evaluation.truth import prepare
from tweetlang.reading import read_gold, read_posts
from tweetlang.settings import Settings


def test_the_default_pipeline_meets_its_targets(real_data):
    posts = read_posts(real_data / "stream").posts
    study = prepare(posts.with_columns(detected=pl.lit(None, pl.String)), "en")
    fit = evaluations(study, Settings())[-1].fit

    for name, most in {"umass": 0.030, "twitter2015": 0.011, "languages": 0.024}.items():
        gold = read_gold(real_data / "gold" / f"{name}.jsonl").posts
        assert (fit.classifier.predict(gold["text"]) != (gold["code"] == "en").to_numpy()).mean() <= most, (
            name
        )
        assert calibration_error(fit.classifier.probability(gold["text"]), gold["code"] == "en") <= 0.02, name

    judged = posts.with_columns(label=fit.labels.values == 1).drop_nulls(["code", "detected"])
    wrong = (judged["code"] == "en") != (judged["detected"] == "en")
    changed = (judged["code"] == "en") != judged["label"]
    assert (wrong & changed).sum() >= max(0.88 * wrong.sum(), 0.95 * changed.sum())

    for case in map(json.loads, (real_data / "hard-cases.jsonl").read_text("utf-8").split("\n")[:-1]):
        assert fit.classifier.predict(case["text"]) == (case["lang"] == "en"), case["kind"]
