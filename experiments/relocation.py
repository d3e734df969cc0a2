"""MLflow stores absolute paths. Keep them true of a project folder that is moved or copied.

Every command points them at the folder that it finds the database in. But `mlflow gc` may run in a copy
before any command has, and would remove the original's files. So the database itself, by a trigger, gives
whatever is deleted a path relative to the project folder.

No public call of MLflow's changes these paths, so this file knows its tables. Check it for a new series.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

HOME_TAG = "tweetlang.beside_database"  # on an experiment whose artifacts travel with the database

_OWNERS = {  # tables whose rows have artifacts: their key, their path, and their folder in the experiment's
    "runs": ("run_uuid", "artifact_uri", ""),
    "logged_models": ("model_id", "artifact_location", "models/"),
}
_PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    *((table, location) for table, (_, location, _) in _OWNERS.items()),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
]
_TAGGED = (
    "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id)"
)
_COLLECTED = "tweetlang_collected"  # a table of the relative paths of what `mlflow gc` has collected


def follow_move(database: Path) -> None:
    """Writes only if there is something to change."""
    is_writable = os.access(database, os.W_OK) and os.access(database.parent, os.W_OK)
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for experiment, old in connection.execute(f"{_TAGGED} WHERE key = ?", [HOME_TAG]).fetchall():
            new = (database.parent / _relative(experiment)).as_uri()  # MLflow misreads a ? or % in a path
            if old != new:
                for table, column in _PATH_COLUMNS:
                    _repoint(connection, table, column, old, new)
            if is_writable:
                _confine_collecting(connection, experiment, new)
                _finish_collecting(connection, database.parent)


def _relative(experiment: int) -> str:
    return f"./mlruns/{experiment}"


def _repoint(
    connection: sqlite3.Connection, table: str, column: str, old: str, new: str, condition: str = "TRUE"
) -> None:
    places = {"old": old, "new": new}
    where = f"WHERE {condition} AND substr({column} || '/', 1, length(:old) + 1) = :old || '/'"
    if connection.execute(f"SELECT 1 FROM {table} {where}", places).fetchall():
        connection.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) {where}", places
        )


def _confine_collecting(connection: sqlite3.Connection, experiment: int, home: str) -> None:
    """Also for what was deleted before there were triggers, and for what has been restored."""
    for table, (_, location, _) in _OWNERS.items():
        _add_triggers(connection, table, experiment)
        paths = connection, table, location
        _repoint(*paths, home, _relative(experiment), "lifecycle_stage = 'deleted'")
        _repoint(*paths, _relative(experiment), home, "lifecycle_stage != 'deleted'")


def _add_triggers(connection: sqlite3.Connection, table: str, experiment: int) -> None:
    """They name no other table of MLflow's, so they do not hinder its migrations."""
    key, location, folder = _OWNERS[table]
    ours = f"OLD.experiment_id = {experiment}"
    relative = f"'{_relative(experiment)}/{folder}' || OLD.{key} || '/artifacts'"
    connection.execute(f"CREATE TABLE IF NOT EXISTS {_COLLECTED} (path TEXT)")
    connection.execute(
        f"CREATE TRIGGER IF NOT EXISTS tweetlang_deleted_{table}_{experiment} "
        f"AFTER UPDATE OF lifecycle_stage ON {table} WHEN {ours} AND NEW.lifecycle_stage = 'deleted' "
        f"BEGIN UPDATE {table} SET {location} = {relative} WHERE {key} = OLD.{key}; END"
    )
    connection.execute(
        f"CREATE TRIGGER IF NOT EXISTS tweetlang_collected_{table}_{experiment} "
        f"AFTER DELETE ON {table} WHEN {ours} BEGIN INSERT INTO {_COLLECTED} VALUES ({relative}); END"
    )


def _finish_collecting(connection: sqlite3.Connection, project: Path) -> None:
    """`mlflow gc` does not find the relative paths when it runs in another folder."""
    for (path,) in connection.execute(f"SELECT path FROM {_COLLECTED}").fetchall():
        shutil.rmtree((project / path).parent, ignore_errors=True)
        connection.execute(f"DELETE FROM {_COLLECTED} WHERE path = ?", [path])
