"""Open the MLflow store, which is mlflow.db in the working folder unless MLFLOW_TRACKING_URI is set."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from experiments.command import root_cause, say
from experiments.processes import OWN_FOLDER
from experiments.relocation import HOME_TAG, follow_move
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
URI_VARIABLE = "MLFLOW_TRACKING_URI"

_CLASSIC_EXPERIMENT = {"mlflow.experimentKind": "custom_model_development"}  # not MLflow's GenAI kind
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}


def open_store(create: bool = True) -> MlflowClient:
    """Return a client of the store, and make that store MLflow's global one."""
    if uri := remote_uri():
        client = reach(uri)
        _follow_move(client)
        return client
    database = Path(DATABASE).absolute()
    if not _is_made(database):
        if not create:
            raise TweetlangError(f"There are no runs in {database.parent}. Use python -m experiments.run.")
        _create(database)
    follow_move(database)
    return connect(sqlite_uri(database))


def remote_uri() -> str | None:
    return os.environ.get(URI_VARIABLE) or None


def sqlite_uri(database: Path) -> str:
    """Return the database's URI.

    MLflow creates the URI's parent folders without unquoting it. So if a path needs quoting, its slashes are
    quoted too, which leaves no folder to create.
    """
    path = str(database)
    return f"sqlite:///{quote(path, safe='') if set(path) & set('%?#') else path}"


def sqlite_path(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix("sqlite:///"))) if uri.startswith("sqlite:///") else None


def connect(uri: str) -> MlflowClient:
    import mlflow

    with environment({URI_VARIABLE: uri}):  # MLflow sets this variable; restore it afterwards
        mlflow.set_tracking_uri(uri)
    return mlflow.MlflowClient(uri)


def experiment_name() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "tweetlang"


def open_experiment(client: MlflowClient, name: str | None = None) -> str:
    """Return an experiment's id, creating or restoring it if necessary. The default is that of the runs."""
    name = name or experiment_name()
    if client.get_experiment_by_name(name) is None:
        database = _database(client)
        at_home = database is not None and database.parent.samefile(".")
        tags = _CLASSIC_EXPERIMENT | ({HOME_TAG: "true"} if at_home else {})
        with ignoring("RESOURCE_ALREADY_EXISTS"):
            client.create_experiment(name, tags=tags)
    _follow_move(client)
    experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage == "deleted":
        with ignoring("RESOURCE_DOES_NOT_EXIST"):  # another process has just restored it
            client.restore_experiment(experiment.experiment_id)
        say(f"The MLflow experiment '{name}' had been deleted. It is restored, with its runs.")
    return experiment.experiment_id


def reach(uri: str) -> MlflowClient:
    """Connect to a store that the user named, and fail quickly if it does not answer."""
    try:
        client = connect(uri)
        with environment(_IMPATIENT):
            client.get_experiment_by_name(experiment_name())
    except Exception as error:  # each kind of store, and each database driver, has its own
        raise TweetlangError(f"Cannot use {URI_VARIABLE}={uri}: {root_cause(error)}") from None
    return client


@contextmanager
def ignoring(error_code: str) -> Iterator[None]:
    """Suppress the MLflow errors that have this code. They all share one exception class."""
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        if error.error_code != error_code:
            raise


def write_shared(write: Callable[..., object], *arguments: object) -> None:
    """Call one of MLflow's writes to a row that another process may be adding at the same moment.

    MLflow looks for a dataset, a tag or an alias, and inserts it if it is absent. When two processes do so
    at once, one of them breaks a uniqueness constraint. Its second attempt finds the row and succeeds.
    """
    with ignoring("BAD_REQUEST"):  # MLflow's code for a broken constraint, from a server too
        write(*arguments)
        return
    write(*arguments)


def _database(client: MlflowClient) -> Path | None:
    """Return the store's SQLite file, if it has one. MLFLOW_TRACKING_URI may name a project's own file."""
    database = sqlite_path(client.tracking_uri)
    return database.parent.resolve() / database.name if database and database.is_file() else None


def _follow_move(client: MlflowClient) -> None:
    database = _database(client)
    if database and (database.parent.samefile(".") or database.with_name("mlruns").is_dir()):
        follow_move(database)


def _is_made(database: Path) -> bool:
    return database.exists() and database.stat().st_size > 0


def _create(database: Path) -> None:
    """Create the database atomically: MLflow builds it in a scratch folder, and it is then moved."""
    from filelock import FileLock

    scratch = database.parent / OWN_FOLDER
    scratch.mkdir(exist_ok=True)
    with FileLock(scratch / "store.lock"):
        if _is_made(database):
            return
        for left_by_a_kill in scratch.glob(f"{DATABASE}*"):
            left_by_a_kill.unlink()
        connect(sqlite_uri(scratch / DATABASE))
        (scratch / DATABASE).replace(database)


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    """Set environment variables for the length of a block."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
