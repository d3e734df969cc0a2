"""Pins of a model of every language: what it learned, and a threshold for one language."""

import json
import shutil
from dataclasses import replace
from hashlib import sha256
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pytest
from forks import pinned, refused, succeeds
from served import PYFUNC, URI, bare, lend_compiled_kernels, own_scores, python

import tweetlang
from experiments.pin.card import Card
from experiments.pin.guard import faded, forgotten
from experiments.pin.provenance import data_change
from tweetlang.demo import demo_posts

QUICK = ["target=all", "eval.gold=gold.jsonl", "mixture.vocabulary=20000", "relabel=none", "train.shuffles=1"]


def train(folder):
    """A pin of older posts, and then a run on newer ones, which lack Spanish."""
    folder.mkdir()
    posts = demo_posts(3500, seed=1).select("text", lang="planted").unique("text", maintain_order=True)
    posts[:1500].write_ndjson(folder / "older.jsonl")
    posts[1500:3000].filter(pl.col("lang") != "es").write_ndjson(folder / "newer.jsonl")
    posts[3000:].write_ndjson(folder / "gold.jsonl")
    succeeds(folder, "data.path=older.jsonl", *QUICK, module="run")
    assert "target all" in succeeds(folder)
    said = succeeds(folder, "config=production/config.yaml", "data.path=newer.jsonl", module="run")
    assert "The data differs from what the pin in production was trained on" in said


@pytest.fixture
def project(made_once, tmp_path):
    return shutil.copytree(made_once("languages", train), tmp_path / "project")


@pytest.mark.slow
def test_the_registered_model_names_languages_without_the_training_libraries(project, tmp_path, store):
    quality = Card.read(project / "production").quality
    assert quality["baseline"] < 0.6 < quality["whole_truth"]["macro_f1"] and quality["accuracy"] > 0.9
    store(project)
    lend_compiled_kernels(project)
    assert python(PYFUNC, project, **bare(tmp_path)) == {
        "language": ["en", "es", "ja", "und", "und"],
        "probability": pytest.approx(own_scores(project)),
    }


@pytest.mark.slow
def test_the_card_identifies_the_data_whatever_its_name_and_admits_that_it_had_no_authors(project):
    training, folder = Card.read(project / "production").training, str(project / "production")
    renamed = (project / "older.jsonl").rename(project / "renamed.jsonl")
    assert training["fingerprint"] == sha256(renamed.read_bytes()).hexdigest()[:16]
    assert data_change(folder, str(renamed)) is None
    assert 1300 < training["posts"] == training["posts_without_author"] <= 1500
    assert "is weaker" in training["privacy"]
    assert training["libraries"]["polars"] == pl.__version__


@pytest.mark.slow
def test_a_precision_sets_a_threshold_that_the_served_model_honours(project, store):
    assert "needs --language" in refused(project, "--precision", 0.8)
    assert "more labelled posts" in refused(project, "--precision", 0.9999, "--language", "en")
    assert "On the report half it keeps" in succeeds(project, "--precision", 0.9, "--language", "en")
    chosen = Card.read(project / "production").precision["en"]
    classifier = tweetlang.load(project / "production")
    assert classifier.thresholds == {"en": chosen["threshold"]}
    assert chosen["precision"] > 0.85 and chosen["recall"] > 0.9

    succeeds(project, "--threshold", 1, "--language", "en")
    assert Card.read(project / "production").precision == {}
    store(project)
    model, texts = (
        mlflow.pyfunc.load_model(URI),
        pd.DataFrame({"text": ["good idea", "qué mañana tan bonita"]}),
    )
    assert 0.5 < classifier.probability("good idea", language="en") < 1
    assert model.predict(texts)["language"].tolist() == ["und", "es"]
    assert model.predict(texts, {"threshold": 0.5})["language"].tolist() == ["en", "es"]
    assert model.predict(texts, {"language": "English"})["is_target"].tolist() == [False, False]
    assert model.predict(texts, {"language": "en", "threshold": 0.5})["is_target"].tolist() == [True, False]
    with pytest.raises(mlflow.MlflowException, match="can mean Nigerian Pidgin"):
        model.predict(texts, {"language": "Pidgin"})


@pytest.mark.slow
def test_a_taught_language_that_is_still_listed_but_no_longer_recognised_is_lost(tmp_path):
    old = tweetlang.load("starter")
    fading = replace(old, model=old.model.shifted(-60 * (np.array(old.model.languages) == "es")))
    posts = demo_posts(600).filter(planted="es").select("text", lang="planted")
    posts.write_csv(tmp_path / "examples.csv")
    runs = [SimpleNamespace(params={"data.examples": str(tmp_path / "examples.csv")}, has=lambda _: False)]
    assert forgotten(old, fading) == [] and faded(old, old, runs) == faded(old, fading, []) == {}
    ((code, (before, now)),) = faded(old, fading, runs).items()
    assert (code, now < before / 2) == ("es", True)


@pytest.mark.slow
def test_retraining_on_posts_that_lack_a_language_is_stopped_and_the_advice_keeps_it(project):
    before = pinned(project)
    error = refused(project)
    assert "Spanish (es)" in error and "start=production." in error and pinned(project) == before
    succeeds(
        project, "config=production/config.yaml", "data.path=newer.jsonl", "start=production", module="run"
    )
    succeeds(project)
    assert pinned(project) != before and "es" in tweetlang.load(project / "production").learned


@pytest.mark.slow
def test_a_threshold_for_one_language_reaches_the_card_and_the_registry_and_is_rolled_back(project, store):
    def thresholds():
        store(project)
        card = json.loads((project / "production" / "card.json").read_bytes())
        models = [tweetlang.load(source) for source in ("production", URI)]
        assert all(
            (each.threshold, each.thresholds) == (card["threshold"], card["thresholds"]) for each in models
        )
        each = [models[1].threshold_for(code) for code in ("es", "pt", "en")]
        assert models[1].threshold_for(["es", "pt"]) == max(each[:2])
        return each

    assert "threshold 0.9 for es" in succeeds(project, "--threshold", 0.9, "--language", "Spanish")
    assert thresholds() == [0.9, 0.5, 0.5]
    succeeds(project, "--threshold", 0.2, "--language", "pt-BR")
    succeeds(project, "--threshold", 0.6)
    assert thresholds() == [0.9, 0.2, 0.6]
    assert "--threshold 0.2 --language pt" in succeeds(project, "--force")
    assert thresholds() == [0.5, 0.5, 0.5]
    succeeds(project, "--rollback", 2)
    assert thresholds() == [0.9, 0.5, 0.5]
    assert "does not know" in refused(project, "--threshold", 0.3, "--language", "sjn")


@pytest.mark.parametrize(
    ("target", "learned", "lost"),
    [
        ("all", {"en": 900, "unlisted": 16, "listed": 50}, ["listed", "unlisted"]),
        ("all", {"en": 900, "listed": 49}, []),
        ("all", {"listed": 0}, ["listed"]),
        ("en", {"en": 900, "unlisted": 300}, []),
        ("listed", {"en": 900, "listed": 300}, ["listed"]),
    ],
)
def test_what_counts_as_forgotten(target, learned, lost):
    new = SimpleNamespace(learned={"en": 20}, languages=["en", "listed"])
    assert forgotten(SimpleNamespace(target=target, learned=learned), new) == lost
