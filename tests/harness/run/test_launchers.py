import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from omegaconf import OmegaConf

from experiments.run.ray_cluster import checked_cluster

pytestmark = pytest.mark.slow


def test_joblib_gives_the_same_numbers(command, swept, sweep_arguments, results):
    expected = results(swept)
    del expected["top_k=100"]
    fresh = [
        "rerun=true",
        "cache.folder=null",
        "relabel.top_k=50,200",
        "hydra/launcher=joblib",
        "hydra.launcher.n_jobs=2",
    ]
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
