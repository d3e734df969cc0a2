"""Keep MLflow's absolute artifact paths correct when a project folder is moved or copied.

Every command repoints the paths at the folder that holds the database. But in a copied folder, `mlflow gc`
may run before any command has done so, and would then delete the original folder's files. To prevent that, a
SQLite trigger makes the path of every deleted run or model relative to the project folder.

MLflow has no public call that changes these paths, so this module edits its tables directly. Check it when
upgrading MLflow.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

HOME_TAG = "tweetlang.beside_database"  # marks an experiment whose artifacts move with the database

_OWNERS = {  # for each table whose rows have artifacts: its key column, path column and artifact subfolder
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
_COLLECTED = "tweetlang_collected"  # our own table of the relative paths whose rows `mlflow gc` has removed


def follow_move(database: Path) -> None:
    """Repoint the database's paths at its present folder. Nothing is written if they are already right."""
    if not (database.parent.samefile(".") or database.with_name("mlruns").is_dir()):
        return  # the user has named a database whose artifacts are somewhere else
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
    """Replace the folder `old` by `new` at the start of every path in a column."""
    places = {"old": old, "new": new}
    where = f"WHERE {condition} AND substr({column} || '/', 1, length(:old) + 1) = :old || '/'"
    if connection.execute(f"SELECT 1 FROM {table} {where}", places).fetchall():
        connection.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) {where}", places
        )


def _confine_collecting(connection: sqlite3.Connection, experiment: int, home: str) -> None:
    """Make the paths of deleted rows relative, and those of restored rows absolute again."""
    for table, (_, location, _) in _OWNERS.items():
        _add_triggers(connection, table, experiment)
        paths = connection, table, location
        _repoint(*paths, home, _relative(experiment), "lifecycle_stage = 'deleted'")
        _repoint(*paths, _relative(experiment), home, "lifecycle_stage != 'deleted'")


def _add_triggers(connection: sqlite3.Connection, table: str, experiment: int) -> None:
    """Install the triggers. Each names only one of MLflow's tables, so that its migrations still work."""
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
    """Delete the files that `mlflow gc` missed because it ran in another folder."""
    for (path,) in connection.execute(f"SELECT path FROM {_COLLECTED}").fetchall():
        shutil.rmtree((project / path).parent, ignore_errors=True)
        connection.execute(f"DELETE FROM {_COLLECTED} WHERE path = ?", [path])
