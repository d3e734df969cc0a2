"""All that tweetlang knows of MLflow beyond its public API. Check it on moving to another MLflow series."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote


class Owner(NamedTuple):
    """A table whose rows have artifacts, which `mlflow gc` removes once the row is marked deleted."""

    table: str
    key: str
    location: str
    folder: str  # within the experiment's; the artifacts are in KEY/artifacts under it


OWNERS = [
    Owner("runs", "run_uuid", "artifact_uri", ""),
    Owner("logged_models", "model_id", "artifact_location", "models/"),
]
PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    *((owner.table, owner.location) for owner in OWNERS),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
]
TAGGED_EXPERIMENTS = (
    "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) "
    "WHERE key = ?"
)
EXPERIMENT_COLUMN, STAGE_COLUMN = "experiment_id", "lifecycle_stage"

CLASSIC_EXPERIMENT = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on GenAI pages


def empty_database() -> bytes:
    """The file of a SQLite store that holds nothing yet."""
    import sqlalchemy
    from mlflow.store.db.utils import _initialize_tables

    with closing(sqlite3.connect(":memory:")) as memory:
        _initialize_tables(sqlalchemy.create_engine("sqlite://", creator=lambda: memory))
        return memory.serialize()


NOTE_TAG = "mlflow.note.content"  # a run's description, in Markdown
SOURCE = {"mlflow.source.name": "experiments.run"}  # the tag that fills the UI's Source column
_CLASSIC_MODE = "workflowType=machine_learning"  # of the UI, whose other mode has no page for our runs


def metrics_page(experiment_id: str, run_id: str) -> str:
    """A run's charts. Like the other pages, it is an address within the UI's one document."""
    return f"#/experiments/{experiment_id}/runs/{run_id}/model-metrics?{_CLASSIC_MODE}"


def artifact_page(experiment_id: str, run_id: str, artifact: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}/artifacts/{artifact}?{_CLASSIC_MODE}"


def table_page(experiment_id: str, condition: str) -> str:
    return f"#/experiments/{experiment_id}/runs?{_CLASSIC_MODE}&searchFilter={quote(condition)}"


def side_by_side_page(experiment_id: str, run_ids: list[str]) -> str:
    runs, experiments = (quote(json.dumps(ids)) for ids in (run_ids, [experiment_id]))
    return f"#/compare-runs?runs={runs}&experiments={experiments}&{_CLASSIC_MODE}"
