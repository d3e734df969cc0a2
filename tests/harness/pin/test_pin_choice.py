"""A bare `pin` never takes another run than the one that its user has just seen win."""

import os
import signal

import pytest
from forks import begin, pinned, refused, succeeds

import tweetlang

pytestmark = pytest.mark.slow

TRIAL = ["data.demo_size=1000", "mixture=none", "relabel=none", "train.shuffles=1"]


def die_on_storing_a_run():
    from mlflow import MlflowClient

    MlflowClient.log_artifacts = lambda *_: os.kill(os.getpid(), signal.SIGKILL)


def test_no_older_sweep_stands_in_for_one_that_was_refused_or_killed(swept, sweep_arguments):
    refused(swept, "data.path=absent.jsonl", module="run")
    error = refused(swept, "--force")
    assert "was refused" in error
    assert "absent.jsonl" in error

    longer = [each.replace("50,100,200", "50,7") for each in sweep_arguments]
    assert begin(swept, *longer, module="run", before=(die_on_storing_a_run,)).finish()[0] == -signal.SIGKILL
    assert "was killed, with 1 of 2 jobs finished" in refused(swept, "--force")
    assert not (swept / "production").exists()
    succeeds(swept, "top_k=100")
    assert pinned(swept) == "top_k=100"


def test_another_target_is_pinned_beside_the_first_and_not_over_it(swept, store):
    succeeds(swept, "top_k=50")
    succeeds(swept, "-m", "target=es", "relabel.top_k=50,100", *TRIAL, module="run")
    error = refused(swept)
    assert all(words in error for words in ["Spanish", "English", "--name es"])
    assert "2 runs are named" in refused(swept, "top_k=100", "--force")

    assert "models:/tweetlang-es@production is version 1" in succeeds(swept, "--name", "es")
    assert "no pin from before" in refused(swept, "--name", "es", "--rollback")
    assert "--name takes" in refused(swept, "--name", "../es")
    assert succeeds(swept, "--list").count("* ") == 2
    assert "target en" not in succeeds(swept, "--list", "--name", "es")
    assert pinned(swept) == "top_k=50"
    store(swept)
    sources = [
        "production",
        "models:/tweetlang@production",
        "production-es",
        "models:/tweetlang-es@production",
    ]
    assert [tweetlang.load(source).target for source in sources] == ["en", "en", "es", "es"]

    succeeds(swept, "--force")
    assert tweetlang.load().target == "es"
    succeeds(swept, "--rollback")
    assert tweetlang.load().target == "en"


def test_a_sweep_whose_posts_are_deleted_still_has_its_winner(swept):
    succeeds(swept)
    winner = pinned(swept)
    succeeds(swept, min({"top_k=50", "top_k=100"} - {winner}))
    for path in swept.glob("mlruns/**/*.parquet"):
        path.unlink()
    assert "no truth is left" in succeeds(swept)
    assert pinned(swept) == winner
