"""Serve MLflow's UI on 127.0.0.1, and open the result page of the latest sweep.

A sweep is one `python -m experiments.run` command. While the UI runs, the page is rewritten whenever one of
the sweep's runs finishes, or is deleted or restored. With a tracking server, this only prints the link.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from experiments.command import run_command, say, stop_if_interrupted, without_password
from experiments.records.sweeps import Sweep, find_sweep, load_sweep
from experiments.store import open_store
from tweetlang.runtime.errors import TweetlangError

_HOST, _USUAL_PORT = "127.0.0.1", 5000
_POLL_SECONDS = 2


def main() -> None:
    """Run `python -m experiments.ui`."""
    parser = argparse.ArgumentParser("python -m experiments.ui", description=__doc__)
    parser.add_argument("sweep", nargs="?", help="the id of another sweep")
    parser.add_argument("--port", type=int, help=f"default: {_USUAL_PORT}, or any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    options = parser.parse_args()
    client = open_store(create=False)
    sweep = find_sweep(client, options.sweep)
    from mlflow import MlflowException  # these imports are slow, so a mistake is reported first

    from experiments.compare.page import publish, sweep_page

    page = f"/{sweep_page(client, sweep)}"

    def show(address: str) -> None:
        print(address + page, flush=True)
        if sys.stdout.isatty() and not options.no_browser:
            webbrowser.open(address + page)

    if client.tracking_uri.startswith(("http://", "https://")):
        return show(without_password(client.tracking_uri.rstrip("/")).replace(":***@", "@"))
    port = _free_port(options.port)
    say("Starting the MLflow UI. Ctrl-C stops it.")
    with _server(client.tracking_uri, port) as server:
        show(f"http://{_HOST}:{port}")
        while server.poll() is None:  # runs may finish, or be deleted or restored in the UI
            stop_if_interrupted()
            time.sleep(_POLL_SECONDS)
            with suppress(TweetlangError, MlflowException):  # the experiment may be deleted; try again later
                if _state(now := load_sweep(client, sweep.id)) != _state(sweep):
                    publish(client, now)
                    sweep = now
    raise TweetlangError("The MLflow UI stopped by itself.")


def _state(sweep: Sweep) -> object:
    """Return a value that changes whenever the sweep's page must be rewritten."""
    return sweep.status, [run.id for run in sweep.runs]


def _free_port(wanted: int | None) -> int:
    """Return the wanted port if it is free. By default, try the usual one and then any."""
    for port in [_USUAL_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    raise TweetlangError(f"Port {wanted} is not free. Choose another, or leave --port out.")


@contextmanager
def _server(uri: str, port: int) -> Iterator[psutil.Popen]:
    """Start `mlflow server`, wait until it listens, and kill it and its children afterwards."""
    command = [sys.executable, "-m", "mlflow", "server", f"--host={_HOST}", f"--port={port}", "--workers=1"]
    variables = os.environ | {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    variables.setdefault("MLFLOW_ENABLE_AI_GATEWAY", "false")
    with tempfile.TemporaryFile() as log:
        server = psutil.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            while not _listens(server, port):
                if server.poll() is not None:
                    log.seek(0)
                    last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise TweetlangError(f"The MLflow UI did not start: {last_line}")
                time.sleep(0.1)
            yield server
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*server.children(recursive=True), server]:
                    process.kill()


def _listens(server: psutil.Popen, port: int) -> bool:
    """Tell whether the server listens on the port. Another program that took the port does not count."""
    with suppress(psutil.Error):  # a process may end while it is being asked
        sockets = [each for child in server.children(recursive=True) for each in child.net_connections()]
        return any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in sockets)
    return False


if __name__ == "__main__":
    run_command(main)
