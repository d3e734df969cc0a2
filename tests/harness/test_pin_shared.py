"""Two folders, each with an experiment of its own or the same one, share a tracking server."""

import shutil
import signal

import pytest
from forks import after, begin, refused, succeeds
from mlflow_cli import serving

import tweetlang
from experiments.pin.card import Card
from experiments.store import connect
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

QUICK = ["mixture=none", "relabel=none", "train.shuffles=1"]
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
        succeeds(root / "ann", "-m", "train.bits=18,8", *REAL, module="run", env=remote)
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


def test_each_folder_pins_its_own_sweep_and_neither_displaces_a_better_model(shared, registered):
    ann, bob, remote = shared
    succeeds(bob, env=remote)
    demo = registered()
    assert "registered" in succeeds(ann, env=remote)
    assert registered() == Card.read(ann / "production").run_name == "bits=18"

    for command in [(), ("--rollback", 1)]:
        error = refused(bob, *command, env=remote)
        assert all(words in error for words in ["synthetic demo", "models:/tweetlang@production"])
    shutil.rmtree(bob / "production")
    apart = remote | {"MLFLOW_EXPERIMENT_NAME": "bob"}
    for name in ("posts.jsonl", "gold.jsonl"):
        shutil.copy(ann / name, bob)
    succeeds(bob, "train.bits=8", *REAL, module="run", env=apart)
    error = refused(bob, env=apart)
    assert all(words in error for words in ["significantly worse than the registered", "neither trained on"])
    assert not (bob / "production").exists()

    succeeds(bob, "--name", "trial", env=remote)
    assert (registered(), registered("tweetlang-trial")) == ("bits=18", demo)
    succeeds(bob, "--force", env=remote)
    assert registered() == demo
    assert "Already pinned" in succeeds(ann, env=remote)
    assert registered() == "bits=18"
    assert not [*ann.glob("mlflow.db"), *bob.glob("mlflow.db")]


def test_a_folder_without_a_sweep_compares_pins_and_rolls_back(shared, registered, tmp_path):
    remote, named = shared[2], ["--name", "third"]
    assert "No sweep was started in this folder" in succeeds(tmp_path, *named, env=remote)
    first = registered("tweetlang-third")
    assert first in succeeds(tmp_path, module="compare", env=remote)
    succeeds(tmp_path, "bits=18", *named, env=remote)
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
    succeeds(folder, "bits=18", "--name", "killed", env=remote)
    for step in ("polars.read_parquet", "experiments.pin.contest._unseen"):
        fault = (after, step, signal.raise_signal, signal.SIGKILL)
        code, _ = begin(folder, "bits=8", "--name", "killed", env=remote, before=fault).finish()
        assert code == -signal.SIGKILL
        assert {path.suffix for path in tmp_path.iterdir() if path != folder} == {".out", ".err"}
    refused(folder, "bits=8", "--name", "killed", env=remote)
    assert not list(folder.rglob("*.parquet"))
