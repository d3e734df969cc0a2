"""MLflow stores absolute paths. After its folder is moved or copied, point them at the new place."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

HOME_TAG = "tweetlang.beside_database"  # on an experiment whose artifacts travel with the database

_PATHS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
]


def follow_move(database: Path) -> None:
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for old, new in _moves(connection, database.with_name("mlruns")):
            for table, column in _PATHS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"old": old, "new": new},
                )


def _moves(connection: sqlite3.Connection, artifacts: Path) -> list[tuple[str, str]]:
    """Old and new place of each tagged experiment. New ones are URIs, as MLflow misreads a ? or %."""
    tagged = connection.execute(
        "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) "
        "WHERE key = ?",
        [HOME_TAG],
    )
    places = [(old, (artifacts / str(experiment)).as_uri()) for experiment, old in tagged]
    return [(old, new) for old, new in places if old != new]
