import os
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from forks import forked
from omegaconf import OmegaConf

from experiments.records import MissingArtifact
from experiments.records.finding import last_sweep
from experiments.run.ray_cluster import checked_cluster
from experiments.store import open_store

pytestmark = pytest.mark.slow


def test_joblib_gives_the_same_numbers(command, swept, sweep_arguments, results):
    expected = results(swept)
    fresh = ["rerun=true", "cache.folder=null", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    done = command("run", *sweep_arguments, *fresh, cwd=swept, check=True)
    assert "[top_k=200] given" in done.stderr
    assert results(swept) == expected


def test_a_ray_that_the_sweep_starts_stays_on_this_machine(monkeypatch):
    """Against a stand-in for Ray. tests/cluster/run.sh runs the real one."""
    seen = {}

    def init(**options):
        seen.update(options, **os.environ, guard=(Path.home() / "ray_bootstrap_config.yaml").exists())
        raise ConnectionError

    home = Path.home()
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(init=init))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with pytest.raises(ConnectionError), checked_cluster(OmegaConf.create({"address": None}), 1, None, []):
        pass
    assert (seen["address"], seen["include_dashboard"], seen["guard"]) == ("local", False, True)
    assert seen["RAY_USAGE_STATS_ENABLED"] == seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert Path.home() == home != Path(seen["HOME"])


def test_a_sweep_goes_through_a_tracking_server(start, swept, sweep_arguments, results, monkeypatch):
    expected = results(swept)["top_k=50"][0]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    uri = f"http://127.0.0.1:{port}"
    alone = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    options = ["--backend-store-uri", "sqlite:///mlflow.db", "--port", port, "--workers", 1]
    server = start(
        "mlflow.__main__", "server", *options, "--uvicorn-opts", "--no-access-log", cwd=swept, env=alone
    )
    assert any("Uvicorn running" in line for line in server.stdout)

    elsewhere = swept.with_name("elsewhere")
    elsewhere.mkdir()
    remote = {"MLFLOW_TRACKING_URI": uri, "MLFLOW_EXPERIMENT_NAME": "remote"}
    forked("run", *sweep_arguments, "relabel.top_k=50", cwd=elsewhere, env=remote, check=True)
    assert [path.name for path in elsewhere.iterdir()] == [".tweetlang"]
    assert not list(elsewhere.glob(".tweetlang/scratch/*"))
    assert forked("ui", cwd=elsewhere, env=remote, check=True).stdout.startswith(f"{uri}/#/experiments/")

    for name, value in remote.items():
        monkeypatch.setenv(name, value)
    client = open_store()
    assert not last_sweep(client).is_from_here
    monkeypatch.chdir(elsewhere)
    [run] = last_sweep(client).runs
    assert last_sweep(client).is_from_here
    assert run.metrics == expected and len(run.table("labels.parquet")) == 2000
    assert list(swept.glob(f"mlartifacts/*/{run.id}/artifacts/report.html"))
    next(swept.glob(f"mlartifacts/*/{run.id}/artifacts/truth.parquet")).unlink()
    with pytest.raises(MissingArtifact):
        run.table("truth.parquet")
