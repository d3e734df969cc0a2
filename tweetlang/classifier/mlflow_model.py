"""Load a classifier from MLflow's model registry. This is the library's only module that knows MLflow.

To *pin* a model is to promote it to production, which also registers it as a *version* in the registry.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tweetlang.classifier import MODEL_FILE, Classifier
from tweetlang.runtime.errors import TweetlangError

# Matches models:/NAME@ALIAS, models:/NAME/3 and models:/NAME/latest.
_VERSION = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[^/]+)|/(?P<number>[0-9]+|latest))/?")
# Matches the `user:password@` of a URL, which is removed from error messages.
_PASSWORD = re.compile(r"(?<=://)[^/\s]*@")


def load_registered(uri: str) -> Classifier:
    """Load a `models:/` URI. Only the model file is fetched, so no code from the registry is run."""
    with _fetched(uri, f"artifacts/{MODEL_FILE}") as path:
        return Classifier.load(path)


def registered_profile(uri: str) -> dict[str, Any] | None:
    """Return a registered model's profile: the statistics of its scores with which `audit` detects drift.

    The profile is read from the model card that was registered with the model. A model from release 0.2.0 has
    no card, and its profile is an artifact of the MLflow run that trained it.
    """
    with suppress(TweetlangError, ValueError, KeyError), _fetched(uri, "artifacts/card.json") as path:
        return json.loads(path.read_bytes())["profile"]
    with suppress(TweetlangError, ValueError), _fetched(uri, "model/profile.json", of_run=True) as path:
        return json.loads(path.read_bytes())
    return None


@contextmanager
def _fetched(uri: str, file: str, of_run: bool = False) -> Iterator[Path]:
    """Download one file of a model version, or of the MLflow run that trained it, to a temporary folder."""
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # The default of 7 takes minutes.
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    try:
        from mlflow.artifacts import download_artifacts
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError
    except ImportError:
        raise TweetlangError(f"Cannot load {uri} without MLflow: pip install mlflow") from None

    try:
        with TemporaryDirectory(prefix="tweetlang-") as scratch:
            yield Path(download_artifacts(f"{_locate(uri, of_run)}/{file}", dst_path=scratch))
    except (MlflowException, SQLAlchemyError, OSError) as error:
        reason = _PASSWORD.sub("", str(error).partition("\n")[0])
        raise TweetlangError(f"Cannot load {uri}: {reason}") from None


def _locate(uri: str, of_run: bool) -> str:
    """Return the URI of a version's files. MLflow's own answer is stale if a local store has been moved."""
    import mlflow

    wanted = _VERSION.fullmatch(uri)
    if wanted is None:
        raise TweetlangError(f"Cannot load {uri}: expected models:/NAME@ALIAS or models:/NAME/VERSION.")
    _existing_database(mlflow.get_registry_uri())
    database = _existing_database(mlflow.get_tracking_uri())
    client, (name, alias, number) = mlflow.MlflowClient(), wanted.groups()
    if alias:
        number = client.get_model_version_by_alias(name, alias).version
    elif number == "latest":
        versions = client.get_registered_model(name).latest_versions or []
        number = max((int(each.version) for each in versions), default=1)
    location = client.get_model_version_download_uri(name, str(number))
    if of_run:
        location = f"runs:/{client.get_model_version(name, str(number)).run_id}"
    if location.startswith("runs:/"):  # Release 0.1.0 also stored the model in the run.
        run_id, slash, artifact = location.removeprefix("runs:/").partition("/")
        location = f"{client.get_run(run_id).info.artifact_uri}{slash}{artifact}"
    # MLflow records absolute paths, which are wrong once a local store has been moved. So first look for the
    # same folder under the `mlruns` that is beside the SQLite file.
    _, found, inside = location.rpartition("/mlruns/")
    if database and found and (beside := database.parent / "mlruns" / inside).is_dir():
        return beside.as_uri()
    return location


def _existing_database(store_uri: str) -> Path | None:
    """Return the file of a SQLite store. Raises if it is missing, since MLflow would create it."""
    from sqlalchemy import make_url

    if not store_uri.startswith("sqlite:"):
        return None
    database = Path(make_url(store_uri).database or "").absolute()
    if not (database.is_file() and database.stat().st_size):
        raise TweetlangError(
            f"No MLflow store is at {database}. Go to the project's folder, or set MLFLOW_TRACKING_URI."
        )
    return database
