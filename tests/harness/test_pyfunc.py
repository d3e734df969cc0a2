import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from forks import refused, succeeds

import tweetlang

URI = "models:/tweetlang@production"
TEXTS = ["what a lovely morning it is", "qué mañana tan bonita", "今日は良い天気", "", None]
LOAD = f"""
import json, sys, tweetlang
try:
    print(json.dumps(tweetlang.load({URI!r}).probability({TEXTS!r}).tolist()))
except tweetlang.TweetlangError as error:
    print(json.dumps(str(error)))
assert "experiments" not in sys.modules
"""
fetch = build_opener(ProxyHandler({})).open


def environment(**extra):
    own = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return own | {"PATH": path, "MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""} | extra


def python(code, cwd, **extra):
    line = [sys.executable, "-c", code]
    done = subprocess.run(line, cwd=cwd, env=environment(**extra), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def own_scores(folder):
    return tweetlang.load(folder / "production").probability(TEXTS).tolist()


@contextmanager
def serving(folder, *args, **extra):
    """The address of an `mlflow` server on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [
        sys.executable,
        "-m",
        "mlflow",
        *args,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    server = subprocess.Popen(line, cwd=folder, env=environment(**extra), start_new_session=True)
    try:
        for _ in range(1500):
            assert server.poll() is None
            try:
                fetch(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_mlflow_models_serve_answers_with_no_pickle_and_without_the_training_libraries(swept, tmp_path):
    succeeds(swept)
    (model,) = swept.glob("mlruns/*/*/artifacts/pyfunc")
    suffixes = {path.suffix for path in model.rglob("*") if path.is_file()}
    assert suffixes <= {"", ".json", ".npz", ".py", ".txt", ".yaml"}
    required = [line.partition("==")[0] for line in (model / "requirements.txt").read_text().split()]
    assert required == ["mlflow", "numba", "numpy"]
    for package in ["tweetlang", "experiments", "polars", "regex", "langcodes", "wordfreq", "vowpalwabbit"]:
        (tmp_path / f"{package}.py").write_text("raise ModuleNotFoundError(name=__name__)")

    def ask(body):
        request = Request(
            f"{address}/invocations", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with fetch(request) as reply:
            return json.load(reply)["predictions"]

    with serving(
        swept, "models", "serve", "-m", URI, "--env-manager", "local", PYTHONPATH=str(tmp_path)
    ) as address:
        answers = ask({"dataframe_records": [{"text": text} for text in TEXTS]})
        strict = ask({"inputs": {"text": TEXTS[:2]}, "params": {"threshold": 1.0}})
    assert [answer["probability"] for answer in answers] == pytest.approx(own_scores(swept))
    assert [answer["is_target"] for answer in answers] == [True, False, False, False, False]
    assert [answer["is_target"] for answer in strict] == [False, False]


def test_the_pin_and_its_uri_open_after_the_project_is_moved(swept):
    succeeds(swept, "top_k=50")
    moved = swept.rename(swept.with_name("moved é"))
    assert python(LOAD, moved) == own_scores(moved)
    succeeds(moved, "top_k=100")
    assert "version 1" in succeeds(moved, "--rollback")
    assert not swept.exists()


def test_loading_a_uri_creates_no_store(tmp_path):
    assert "No MLflow store" in python(LOAD, tmp_path)
    assert not list(tmp_path.iterdir())


def test_compare_pin_and_load_through_a_tracking_server(tmp_path):
    for name in ("server", "trainer", "pinner"):
        (tmp_path / name).mkdir()
    pinner = tmp_path / "pinner"
    with serving(tmp_path / "server", "server", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        remote = {"MLFLOW_TRACKING_URI": address}
        sweep = ["-m", "seed=1,2", "data.demo_size=500", "mixture=none", "relabel=none", "train.shuffles=1"]
        succeeds(tmp_path / "trainer", *sweep, module="run", env=remote)
        assert "seed=2" in succeeds(pinner, module="compare", env=remote)
        succeeds(pinner, "seed=1", env=remote)
        first = own_scores(pinner)
        succeeds(pinner, "seed=2", "--force", env=remote)
        assert own_scores(pinner) != first
        succeeds(pinner, "--rollback", env=remote)
        assert python(LOAD, pinner, **remote) == own_scores(pinner) == first
    assert "MLFLOW_TRACKING_URI" in refused(pinner, "--rollback", 2, env=remote)
    assert own_scores(pinner) == first
    assert not (pinner / "mlflow.db").exists()
