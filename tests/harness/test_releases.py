"""What every release stored must open whole. tests/fixtures/make_release.py adds a release."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import tweetlang
from experiments.records import latest_sweep, sweep_runs
from tweetlang.evaluation.verdicts import load_verdicts
from tweetlang.reading import read_posts

ARCHIVES = sorted((Path(__file__).parents[1] / "fixtures").glob("release-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def expected(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "expected.json").read_text())


def test_there_is_a_release_to_open():
    assert ARCHIVES


def test_its_model_scores_as_it_did_from_the_folder_and_the_registry(expected, tmp_path, store):
    store(tmp_path)
    for source in ("production", "models:/tweetlang@production"):
        scores = tweetlang.load(source).probability(list(expected["probabilities"]))
        assert scores == pytest.approx(list(expected["probabilities"].values()), rel=1e-9)


def test_its_reviews_still_apply_to_their_posts(expected, tmp_path):
    verdicts = load_verdicts(tmp_path / "reviews.jsonl", read_posts(tmp_path / "posts.csv").posts, "en")
    assert Counter(verdicts.filter(pl.col("queue") != "copy")["queue"]) == expected["verdicts"]


def test_its_runs_can_be_compared_exported_and_retrained(expected, tmp_path, store, command):
    client = store(tmp_path)
    runs = sweep_runs(client, latest_sweep(client))
    assert [run.name for run in runs] == expected["runs"]
    for run in runs:
        assert run.table("truth.parquet")["right"].mean() == pytest.approx(run.metrics["accuracy"])

    assert expected["runs"][-1] in command("compare", cwd=tmp_path, check=True).stdout
    assert "*" in command("pin", "--list", cwd=tmp_path, check=True).stdout
    command("export", "--to", "labels.parquet", cwd=tmp_path, check=True)
    assert len(pl.read_parquet(tmp_path / "labels.parquet")) == expected["posts"]
    assert (
        "bits: 12"
        in command("run", "config=production/config.yaml", "--cfg", cwd=tmp_path, check=True).stdout
    )
