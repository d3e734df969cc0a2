"""What every release stored must open whole. tests/fixtures/make_release.py adds a release."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from forks import refused, succeeds
from mlflow_cli import mlflow

import tweetlang
from experiments.pin.card import Card
from experiments.records import latest_runs
from tweetlang.labels.memory import Memory
from tweetlang.labels.verdicts import load_verdicts
from tweetlang.method.judges import FunctionJudge
from tweetlang.reading import read_posts

pytestmark = pytest.mark.slow

ARCHIVES = sorted((Path(__file__).parents[1] / "fixtures").glob("release-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def expected(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return {"others": {}, "judged": {}, "starts": [], "tolerance": 1e-9} | json.loads(
        (tmp_path / "expected.json").read_text()
    )


def test_there_is_a_release_to_open():
    assert ARCHIVES


def test_its_model_scores_as_it_did_from_the_folder_and_the_registry(expected, tmp_path, store):
    store(tmp_path)
    for source in ("production", "models:/tweetlang@production"):
        scores = tweetlang.load(source).probability(list(expected["probabilities"]))
        assert scores == pytest.approx(list(expected["probabilities"].values()), rel=expected["tolerance"])
    for name, answers in expected["others"].items():
        codes, scores = tweetlang.load(name).classify(list(expected["probabilities"]))
        assert codes.tolist() == [code for code, _ in answers]
        assert scores == pytest.approx([score for _, score in answers], rel=expected["tolerance"])


def test_its_reviews_still_apply_to_their_posts(expected, tmp_path):
    verdicts = load_verdicts(tmp_path / "reviews.jsonl", read_posts(tmp_path / "posts.csv").posts, "en")
    assert Counter(verdicts.filter(pl.col("queue") != "copy")["queue"]) == expected["verdicts"]


def test_its_judges_answers_can_be_adopted_and_its_models_can_be_started_from(expected, tmp_path):
    judge, texts = FunctionJudge(pytest.fail, "frozen", "new", tmp_path), list(expected["judged"])
    for saved in tmp_path.glob("judges/*.jsonl"):
        saved.rename(judge.path)  # This is the changelog's upgrade step.
    assert judge.known(None, texts) == list(expected["judged"].values())
    for name in expected["starts"]:
        assert "es" in Memory.of(tweetlang.load(tmp_path / name)).languages


def test_its_runs_can_be_compared_exported_and_retrained(expected, tmp_path, store):
    runs = latest_runs(store(tmp_path))
    assert [run.name for run in runs] == expected["runs"]
    for run in runs:
        assert run.table("truth.parquet")["right"].mean() == pytest.approx(run.metrics["accuracy"])

    assert expected["runs"][-1] in succeeds(tmp_path, module="compare")
    assert "*" in succeeds(tmp_path, "--list")
    succeeds(tmp_path, "--to", "labels.parquet", module="export")
    assert len(pl.read_parquet(tmp_path / "labels.parquet")) == expected["posts"]
    assert "bits: 12" in succeeds(tmp_path, "config=production/config.yaml", "--cfg", module="run")


def test_its_pin_is_guarded_rolled_back_to_and_then_outlives_gc(expected, tmp_path, store):
    production = tmp_path / "production"
    files, card = {path.name: path.read_bytes() for path in production.iterdir()}, Card.read(production)
    succeeds(tmp_path, "data.demo_size=500", "mixture=none", "relabel=none", "train.shuffles=1", module="run")
    assert "synthetic demo, and the pinned" in refused(tmp_path)
    production.rename(tmp_path / "aside")
    assert "synthetic demo, and the registered" in refused(tmp_path)
    (tmp_path / "aside").rename(production)

    (other,) = set(expected["runs"]) - {card.run_name}
    assert "neither trained on" in succeeds(tmp_path, other)
    succeeds(tmp_path, "--rollback")
    assert {path.name: path.read_bytes() for path in production.iterdir()} == files
    mlflow(tmp_path, f"runs delete --run-id {card.run_id}", "gc")
    store(tmp_path)
    scores = tweetlang.load("models:/tweetlang@production").probability(list(expected["probabilities"]))
    assert scores == pytest.approx(list(expected["probabilities"].values()), rel=expected["tolerance"])
