"""MLflow's own commands, run by a user on a project's store."""

import os
import sys

from forks import FORKS


def mlflow(folder, *commands, cwd=None):
    """Each command is a line of arguments. They run in a process of their own, by default in the folder."""
    process = FORKS.Process(target=_run, args=(folder, cwd or folder, commands))
    process.start()
    process.join(300)
    assert process.exitcode == 0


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
