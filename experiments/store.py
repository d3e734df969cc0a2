"""Open the MLflow store, which is mlflow.db in the working folder unless MLFLOW_TRACKING_URI is set.

Several commands may use one store at once, so every step here is safe when another process takes it too.
MLflow takes over a second to import, and is therefore imported only by the functions that need it.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from filelock import FileLock

from experiments.command import root_cause, say
from experiments.processes import OWN_FOLDER
from experiments.relocation import HOME_TAG, follow_move
from tweetlang.runtime.cache import user_cache
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
URI_VARIABLE = "MLFLOW_TRACKING_URI"

_CLASSIC_EXPERIMENT = {"mlflow.experimentKind": "custom_model_development"}  # not MLflow's GenAI kind


def open_store(create: bool = True) -> MlflowClient:
    """Return a client of the store, and make that store MLflow's global one."""
    uri = remote_uri() or sqlite_uri(Path(DATABASE).absolute())
    if (database := sqlite_path(uri)) and not _is_made(database):
        if not create:
            raise TweetlangError(f"There are no runs in {database.parent}. Use python -m experiments.run.")
        _create(database)
    # Test a store that the user named before anything else uses it, so that the error names `URI_VARIABLE`.
    client = reach(uri) if remote_uri() else None
    follow_move(database)
    return client or connect(uri)


def remote_uri() -> str | None:
    """Return the store that the user has named in the environment, if any."""
    return os.environ.get(URI_VARIABLE) or None


def sqlite_uri(database: Path) -> str:
    """Return the database's URI.

    MLflow creates the URI's parent folders without unquoting it. So if a path needs quoting, its slashes are
    quoted too, which leaves no folder to create.
    """
    path = str(database)
    return f"sqlite:///{quote(path, safe='') if set(path) & set('%?#') else path}"


def sqlite_path(uri: str) -> Path | None:
    """Return the file of a SQLite store, or None for any other kind of store."""
    path = Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0]))
    return path.parent.resolve() / path.name if uri.startswith("sqlite:///") else None


def connect(uri: str) -> MlflowClient:
    """Return a client of an existing store, and make that store MLflow's global one."""
    import mlflow

    with environment({URI_VARIABLE: uri}):  # MLflow sets this variable; restore it afterwards
        mlflow.set_tracking_uri(uri)
    return mlflow.MlflowClient(uri)


def reach(uri: str) -> MlflowClient:
    """Connect to a store that the user named, and fail quickly if it does not answer."""
    try:
        client = connect(uri)
        with environment({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}):
            client.get_experiment_by_name(experiment_name())
    except Exception as error:  # each kind of store, and each database driver, has its own exceptions
        raise TweetlangError(f"Cannot use {URI_VARIABLE}={uri}: {root_cause(error)}") from None
    return client


def experiment_name() -> str:
    """Return the name of the MLflow experiment that holds the training runs."""
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "tweetlang"


def open_experiment(client: MlflowClient, name: str | None = None) -> str:
    """Return an experiment's id, creating or restoring it if necessary. The default is that of the runs."""
    name, database = name or experiment_name(), sqlite_path(client.tracking_uri)
    while (experiment := client.get_experiment_by_name(name)) is None:
        # This tag lets `follow_move` repair the artifact paths if the project's folder is moved.
        at_home = {HOME_TAG: "true"} if database and database.parent.samefile(".") else {}
        with ignoring("RESOURCE_ALREADY_EXISTS"):  # another process has just created it
            client.create_experiment(name, tags=_CLASSIC_EXPERIMENT | at_home)
    follow_move(database)
    if experiment.lifecycle_stage == "deleted":
        with ignoring("RESOURCE_DOES_NOT_EXIST"):  # another process has just restored it
            client.restore_experiment(experiment.experiment_id)
        say(f"The MLflow experiment '{name}' had been deleted. It is restored, with its runs.")
    return experiment.experiment_id


@contextmanager
def ignoring(error_code: str) -> Iterator[None]:
    """Suppress the MLflow errors that have this code. They all share one exception class."""
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        if error.error_code != error_code:
            raise


def write_shared(write: Callable[..., object], *arguments: object) -> object:
    """Call one of MLflow's writes to a row that another process may be adding at the same moment.

    MLflow looks for a dataset, a tag or an alias, and inserts it if it is absent. When two processes do so
    at once, one of them breaks a uniqueness constraint. Its second attempt finds the row and succeeds.
    """
    with ignoring("BAD_REQUEST"):  # MLflow's code for a broken constraint, from a server too
        return write(*arguments)
    return write(*arguments)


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


def _is_made(database: Path) -> bool:
    return database.exists() and database.stat().st_size > 0


def _create(database: Path) -> None:
    """Create the database atomically, as a copy of an empty one that is kept in the user's cache."""
    (scratch := database.parent / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / "store.lock"):
        if not _is_made(database):
            empty = user_cache().remember(f"MLflow {version('mlflow')} store", _empty_database)
            (scratch / DATABASE).write_bytes(bytes(empty["content"]))
            (scratch / DATABASE).replace(database)


def _empty_database() -> dict[str, Any]:
    """Run MLflow's schema migrations on a new file, which takes a second, and return the file's bytes."""
    with TemporaryDirectory() as folder:
        connect(sqlite_uri(database := Path(folder, DATABASE)))
        with closing(sqlite3.connect(database)) as connection:
            # The default experiment holds this project's path. MLflow adds it again to each copy.
            connection.executescript("DELETE FROM experiments; VACUUM")
        return {"content": bytearray(database.read_bytes())}
