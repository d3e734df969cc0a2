import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

SWEEP = [
    "-m",
    "relabel.top_k=50,100,200",
    "data.demo_size=2000",
    "mixture.vocabulary=20000",
    "train.shuffles=2",
]
QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def environment(extra=None):
    """This process's variables, without any that would point a command at another store."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    return own | (extra or {})


def command_line(module, *args):
    return [sys.executable, "-m", module if "." in module else f"experiments.{module}", *map(str, args)]


def run(module, *args, cwd, env=None, check=False, prefix=()):
    done = subprocess.run(
        [*prefix, *command_line(module, *args)],
        cwd=cwd,
        env=environment(env),
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="session")
def command():
    """command("run", "-m", ..., cwd=folder) is `python -m experiments.run -m ...` as a real process."""
    return run


@pytest.fixture
def start():
    """Like `command`, but it returns the running process, in a process group of its own."""
    started = []

    def start(module, *args, cwd, env=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        line = command_line(module, *args)
        started.append(subprocess.Popen(line, cwd=cwd, env=environment(env), start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("no chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=120_000)  # The default of five seconds is too short for a busy machine.
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture(scope="session")
def sweep_arguments():
    """What `swept` ran."""
    return list(SWEEP)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """made_once(name, make) is a folder that `make` creates once for all of pytest's workers."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared

    def made_once(name, make):
        folder = shared / name
        with FileLock(folder.with_suffix(".lock")):
            if not folder.with_suffix(".made").exists():
                shutil.rmtree(folder, ignore_errors=True)
                make(folder)
                folder.with_suffix(".made").touch()
        return folder

    return made_once


@pytest.fixture(scope="session")
def swept_original(made_once):
    """The folder that `swept` copies. Do not change it."""

    def sweep(folder):
        folder.mkdir()
        done = run("run", *SWEEP, cwd=folder, check=True)
        folder.with_suffix(".txt").write_text(done.stderr + done.stdout)

    return made_once("swept", sweep)


@pytest.fixture
def swept(swept_original, tmp_path):
    """A private copy of a folder that holds a finished demo sweep of relabel.top_k=50,100,200."""
    return shutil.copytree(swept_original, tmp_path / "project")


@pytest.fixture
def with_pin(swept_original, made_once, tmp_path):
    """Like `swept`, without the cache, and with top_k=50 pinned."""
    from forks import succeeds

    def pin(folder):
        shutil.copytree(swept_original, folder, ignore=shutil.ignore_patterns("cache"))
        succeeds(folder, "top_k=50")

    return shutil.copytree(made_once("pinned", pin), tmp_path / "project")


@pytest.fixture
def store(monkeypatch):
    """store(folder) is a client of the folder's store, opened as the commands open it."""
    from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

    from experiments.store import open_store

    def store(folder):
        # MLflow remembers each run's folder by its id, which the copies of a project share.
        _artifact_repos_cache.clear()
        monkeypatch.chdir(folder)
        return open_store(create=False)

    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME", raising=False)
    return store


@pytest.fixture
def results(store):
    """results(folder) is what its latest sweep found, by run name: equal only for the very same models."""
    import numpy as np

    from experiments.records import latest_runs

    def of_run(run):
        with np.load(run.download("model/model.npz")) as model:
            weights = {name: model[name].tobytes() for name in model}
        metrics = run.metrics | {"posts_per_second": None}  # the one figure that is timed
        return metrics, run.table("shuffles.csv").rows(), run.table("labels.parquet").rows(), weights

    def results(folder):
        client = store(folder)
        return {run.name: of_run(run) for run in latest_runs(client)}

    return results
