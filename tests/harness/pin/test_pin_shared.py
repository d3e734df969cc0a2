"""Two folders, each with an experiment of its own or the same one, share a tracking server."""

import shutil
import signal

import pytest
from forks import after, begin, refused, succeeds
from mlflow_cli import serving

import tweetlang
from experiments.pin.card import Card
from experiments.records import MissingArtifact
from experiments.records.sweeps import last_sweep
from experiments.store import connect
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

QUICK = ["mixture.every_language=false", "relabel=none", "train.shuffles=1"]
BAD = ["mixture.enabled=false", "train.bits=8"]
REAL = ["data.path=posts.jsonl", "eval.gold=gold.jsonl", *QUICK]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Ann has swept a good and a bad model on a file of posts. Later Bob has tried the demo."""
    root = tmp_path_factory.mktemp("shared")
    for name in ("server", "ann", "bob"):
        (root / name).mkdir()
    posts = demo_posts(3000, seed=1).select("text", lang="planted").unique("text", maintain_order=True)
    posts[:1500].write_ndjson(root / "ann" / "posts.jsonl")
    posts[1500:].write_ndjson(root / "ann" / "gold.jsonl")
    with serving(root / "server", "server", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        remote = {"MLFLOW_TRACKING_URI": address}
        succeeds(root / "ann", "-m", "mixture=default,none", "train.bits=8", *REAL, module="run", env=remote)
        succeeds(root / "bob", "data.demo_size=1000", *QUICK, module="run", env=remote)
        yield root / "ann", root / "bob", remote


@pytest.fixture
def registered(shared):
    """registered(name) is the run at that model's alias, after checking that it loads."""

    def registered(name="tweetlang"):
        client = connect(shared[2]["MLFLOW_TRACKING_URI"])
        assert tweetlang.load(f"models:/{name}@production").target == "en"
        return client.get_model_version_by_alias(name, "production").tags["run_name"]

    return registered


def test_a_sweep_goes_through_the_server_and_leaves_nothing_in_its_folder(shared, store, monkeypatch):
    ann, bob, remote = shared
    assert not [*ann.glob("ml*"), *ann.glob(".tweetlang/scratch/*")]
    assert succeeds(ann, module="ui", env=remote).startswith(
        f"{remote['MLFLOW_TRACKING_URI']}/#/experiments/"
    )
    monkeypatch.setenv(*next(iter(remote.items())))
    assert not last_sweep(store(ann.parent)).is_from_here
    sweep = last_sweep(store(bob))
    (run,), files = sweep.runs, ann.parent.glob("server/mlartifacts/*/*/artifacts")
    assert sweep.is_from_here and len(run.table("labels.parquet")) == 1000 and run.has("report.html")
    next(each for each in files if run.id in each.parts).joinpath("summary.csv").unlink()
    with pytest.raises(MissingArtifact):
        run.table("summary.csv")


def test_a_server_without_logged_models_is_named_as_the_cause(shared):
    """As MLflow 2's does, it answers their address with its page for "not found"."""
    ann, _, remote = shared
    error = refused(ann, "--name", "old", env=remote, before=(ask_for_logged_models_in_vain,))
    assert "older than MLflow 3" in error and not (ann / "production-old").exists()
    assert not connect(remote["MLFLOW_TRACKING_URI"]).search_registered_models("name = 'tweetlang-old'")


def ask_for_logged_models_in_vain():
    from requests import Session

    request = Session.request
    Session.request = lambda self, method, url, **more: request(
        self, method, url.replace("/logged-models", "/absent"), **more
    )


def test_each_folder_pins_its_own_sweep_and_neither_displaces_a_better_model(shared, registered):
    ann, bob, remote = shared
    succeeds(bob, env=remote)
    demo = registered()
    assert "registered" in succeeds(ann, env=remote)
    assert registered() == Card.read(ann / "production").run_name == "mixture=default"

    for command in [(), ("--rollback", 1)]:
        error = refused(bob, *command, env=remote)
        assert all(words in error for words in ["synthetic demo", "models:/tweetlang@production"])
    shutil.rmtree(bob / "production")
    apart = remote | {"MLFLOW_EXPERIMENT_NAME": "bob"}
    for name in ("posts.jsonl", "gold.jsonl"):
        shutil.copy(ann / name, bob)
    succeeds(bob, *BAD, *REAL, module="run", env=apart)
    error = refused(bob, env=apart)
    assert all(words in error for words in ["significantly worse than the registered", "neither trained on"])
    assert not (bob / "production").exists()

    succeeds(bob, "--name", "trial", env=remote)
    assert (registered(), registered("tweetlang-trial")) == ("mixture=default", demo)
    succeeds(bob, "--force", env=remote)
    assert registered() == demo
    assert "Already pinned" in succeeds(ann, env=remote)
    assert registered() == "mixture=default"
    assert not [*ann.glob("mlflow.db"), *bob.glob("mlflow.db")]


def test_a_folder_without_a_sweep_compares_pins_and_rolls_back(shared, registered, tmp_path):
    remote, named = shared[2], ["--name", "third"]
    assert "No sweep was started in this folder" in succeeds(tmp_path, *named, env=remote)
    first = registered("tweetlang-third")
    assert first in succeeds(tmp_path, module="compare", env=remote)
    succeeds(tmp_path, "mixture=default", *named, env=remote)
    succeeds(tmp_path, "--rollback", *named, env=remote)
    assert registered("tweetlang-third") == Card.read(tmp_path / "production-third").run_name == first


def test_a_model_that_no_pin_registered_is_not_displaced(shared):
    ann, _, remote = shared
    succeeds(ann, "--name", "theirs", env=remote)
    connect(remote["MLFLOW_TRACKING_URI"]).delete_model_version_tag("tweetlang-theirs", "1", "pinned_run")
    assert "No pin made version 1" in refused(ann, "--name", "theirs", env=remote)


def test_a_killed_pin_leaves_no_post_in_the_temporary_folder(shared, tmp_path):
    remote = shared[2]
    (folder := tmp_path / "project").mkdir()  # the command's temporary folder is the one above
    succeeds(folder, "mixture=default", "--name", "killed", env=remote)
    for step in ("polars.read_parquet", "experiments.pin.quality._unseen"):
        fault = (after, step, signal.raise_signal, signal.SIGKILL)
        code, _ = begin(folder, "mixture=none", "--name", "killed", env=remote, before=fault).finish()
        assert code == -signal.SIGKILL
        assert {path.suffix for path in tmp_path.iterdir() if path != folder} == {".out", ".err"}
    refused(folder, "mixture=none", "--name", "killed", env=remote)
    assert not list(folder.rglob("*.parquet"))
