import json
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from forks import pinned, refused, succeeds
from mlflow_cli import artifacts, mlflow, run_ids

import tweetlang
from experiments.compare.metrics import TruthSet
from experiments.pin.card import PIN_FORMAT

pytestmark = pytest.mark.slow

URI = "models:/tweetlang@production"


def card(folder):
    return json.loads((folder / "production" / "card.json").read_text(encoding="utf-8"))


def test_the_winner_is_pinned_with_its_own_scores_and_can_be_shipped(swept):
    leaderboard = succeeds(swept, module="compare")
    succeeds(swept)
    assert re.search(rf"^ *{pinned(swept)} .* best ", leaderboard, re.MULTILINE)
    assert {path.name for path in (swept / "production").iterdir()} == {
        "model.npz",
        "config.yaml",
        "card.json",
    }

    subprocess.run(["cp", "-r", "production", "../shipped"], cwd=swept, check=True)
    stated = card(swept)
    truth = pl.read_parquet(artifacts(swept, stated["run_id"]) / "truth.parquet")
    shutil.rmtree(swept)
    scores = tweetlang.load(swept.parent / "shipped").probability(truth["text"])
    assert np.array_equal(scores, truth["probability"])
    assert f"{stated['quality']['accuracy']:.2%}" in leaderboard
    assert stated["quality"]["accuracy"] == pytest.approx(
        truth.filter(half="report")["right"].mean(), abs=0.02
    )
    assert stated["synthetic"] and (stated["judge"], stated["verdicts"] > 0) == ("planted", True)
    assert stated["credits"] == tweetlang.load(swept.parent / "shipped").credits
    assert "CC BY-SA" in stated["credits"]


def test_pins_are_kept_listed_and_rolled_back_to(with_pin):
    assert "no pin from before" in refused(with_pin, "--rollback")
    succeeds(with_pin, "top_k=100")
    assert "Already pinned" in succeeds(with_pin, "top_k=100")
    succeeds(with_pin, "--rollback")
    assert pinned(with_pin) == "top_k=50"
    succeeds(with_pin, "top_k=200")
    succeeds(with_pin, "--rollback")
    assert pinned(with_pin) == "top_k=50"
    succeeds(with_pin, "--rollback", 2)
    assert pinned(with_pin) == "top_k=100"
    listed = re.findall(r"^(.) +(\d) .*(top_k=\d+)", succeeds(with_pin, "--list"), re.MULTILINE)
    assert listed == [(" ", "1", "top_k=50"), ("*", "2", "top_k=100"), (" ", "3", "top_k=200")]
    assert "no pin 9" in refused(with_pin, "--rollback", 9)

    (with_pin / "pins" / "3" / "model.npz").write_bytes(b"cut short")
    assert "damaged" in refused(with_pin, "--rollback", 3)
    shutil.rmtree(with_pin / "mlruns")
    (with_pin / "mlflow.db").unlink()
    succeeds(with_pin, "--rollback", 1)
    assert pinned(with_pin) == "top_k=50"


def test_what_no_pin_made_is_never_destroyed(swept):
    production = swept / "production"
    production.mkdir()
    (production / "config.yaml").write_text("mine")
    assert "config.yaml" in refused(swept, "--force")
    assert (production / "config.yaml").read_text() == "mine"

    (production / "config.yaml").unlink()
    succeeds(swept, "top_k=50")
    (production / "deploy.sh").write_text("mine")
    assert "deploy.sh" in refused(swept, "top_k=100")
    (production / "deploy.sh").replace(production / "config.yaml")
    succeeds(swept, "top_k=100")
    assert b"mine" in [path.read_bytes() for path in swept.glob("pins/[0-9]*/config.yaml")]

    newer = card(swept) | {"tweetlang_pin_format": PIN_FORMAT + 1}
    (production / "card.json").write_text(json.dumps(newer))
    assert "newer tweetlang" in refused(swept, "top_k=50", "--force")


def test_pinning_again_mends_a_damaged_model(with_pin):
    (with_pin / "production" / "model.npz").write_bytes(b"cut short")
    succeeds(with_pin, "top_k=50")
    assert pinned(with_pin) == "top_k=50"


def test_the_pinned_config_retrains_to_the_same_result_elsewhere_with_one_worker(with_pin, results):
    elsewhere = with_pin.parent / "elsewhere"
    shutil.copytree(with_pin / "production", elsewhere / "production")
    succeeds(elsewhere, "config=production/config.yaml", "cache.folder=null", "workers=1", module="run")
    retrained = next(elsewhere.glob("mlruns/*/*/artifacts/model/model.npz"))
    assert retrained.read_bytes() == (with_pin / "production" / "model.npz").read_bytes()
    assert results(elsewhere) == {"retrained": results(with_pin)["top_k=50"]}


def test_a_version_names_its_run(with_pin, store):
    version = store(with_pin).get_model_version_by_alias("tweetlang", "production")
    assert version.run_id == card(with_pin)["run_id"]
    assert version.tags["run_name"] == "top_k=50"
    assert version.description.startswith(f"top_k=50 (run {version.run_id[:8]})")


def test_gc_of_the_pinned_run_and_then_of_its_experiment_leaves_the_registered_model(with_pin, store):
    first = card(with_pin)["run_id"]
    succeeds(with_pin, "top_k=100")
    mlflow(with_pin, *(f"runs delete --run-id {run}" for run in (first, card(with_pin)["run_id"])), "gc")
    assert not list(with_pin.glob(f"mlruns/*/{first}/artifacts"))
    assert "version 1" in succeeds(with_pin, "--rollback")

    experiment = store(with_pin).get_experiment_by_name("tweetlang").experiment_id
    mlflow(with_pin, f"experiments delete --experiment-id {experiment}", "gc")
    store(with_pin)
    for source in (URI, "models:/tweetlang/1"):
        assert tweetlang.load(source).probability("so it goes") == tweetlang.load().probability("so it goes")
    assert tweetlang.load("models:/tweetlang/latest").target == "en"


def test_a_version_whose_files_are_lost_is_registered_again(with_pin, store):
    succeeds(with_pin, "top_k=100")
    shutil.rmtree(next(with_pin.glob("mlruns/*/models")))
    assert "version 3" in succeeds(with_pin, "--rollback")
    store(with_pin)
    assert tweetlang.load(URI).probability("so it goes") == tweetlang.load().probability("so it goes")


def test_a_threshold_is_stored_measured_kept_and_rolled_back(swept, store, command):
    def thresholds():
        store(swept)
        return {tweetlang.load().threshold, tweetlang.load(URI).threshold, card(swept)["threshold"]}

    succeeds(swept, "top_k=50", "--threshold", 0.6)
    first = card(swept)
    assert "threshold 0.9" in succeeds(swept, "--threshold", 0.9)
    assert "Already pinned" in succeeds(swept, "top_k=50")
    assert (pinned(swept), thresholds()) == ("top_k=50", {0.9})

    truth = pl.read_parquet(artifacts(swept, first["run_id"]) / "truth.parquet")
    report = TruthSet.of(truth).half("report")
    accuracies = [
        report.score((truth["probability"] >= at) == truth["is_target"]).accuracy for at in (0.6, 0.9)
    ]
    assert accuracies[0] != accuracies[1]
    assert [each["quality"]["accuracy"] for each in (first, card(swept))] == pytest.approx(
        accuracies, abs=1e-6
    )
    truth.select("text").write_ndjson(swept / "texts.jsonl")
    kept = command("tweetlang.__main__", "filter", "texts.jsonl", cwd=swept, check=True).stdout
    assert len(kept.splitlines()) == (truth["probability"] >= 0.9).sum()

    assert "--threshold 0.9" in succeeds(swept, "top_k=100")
    assert thresholds() == {0.5}
    for earlier in (0.9, 0.6):
        succeeds(swept, "--rollback")
        assert (pinned(swept), thresholds()) == ("top_k=50", {earlier})
    assert "probability above 0" in refused(swept, "--threshold", 80)

    mlflow(swept, f"runs delete --run-id {first['run_id']}", "gc")
    assert "at threshold 0.6" in succeeds(swept, "--threshold", 0.7)
    assert thresholds() == {0.7}


def test_the_card_holds_the_runs_profile_if_it_has_one(swept):
    without, with_one, _ = run_ids(swept)
    (artifacts(swept, without) / "model" / "profile.json").unlink(missing_ok=True)
    (artifacts(swept, with_one) / "model" / "profile.json").write_text('{"posts": 3, "scores": [1, 2]}')
    succeeds(swept, without)
    assert card(swept)["profile"] is None
    succeeds(swept, with_one)
    assert card(swept)["profile"] == {"posts": 3, "scores": [1, 2]}
