"""MLflow's own commands, as a user runs them."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from forks import FORKS

fetch = build_opener(ProxyHandler({})).open


def mlflow(folder, *commands, cwd=None):
    """Each command is a line of arguments. They run in a process of their own, by default in the folder."""
    process = FORKS.Process(target=_run, args=(folder, cwd or folder, commands))
    process.start()
    process.join(300)
    assert process.exitcode == 0


def environment(**extra):
    own = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return own | {"PATH": path, "MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""} | extra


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


def artifacts(folder, run_id):
    return next(folder.glob(f"mlruns/*/{run_id}/artifacts"))


def run_ids(folder):
    return sorted(path.parts[-3] for path in folder.glob("mlruns/*/*/artifacts/config.yaml"))


def _run(folder, cwd, commands):
    os.chdir(cwd)
    uri = f"sqlite:///{folder}/mlflow.db"
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="", MLFLOW_TRACKING_URI=uri)
    from mlflow.cli import cli

    sys.argv = ["mlflow"]
    for command in commands:
        store = ["--backend-store-uri", uri] if command == "gc" else []
        cli.main([*command.split(), *store], standalone_mode=False)
