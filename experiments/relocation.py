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
_PATH_COLUMNS = [(table, location) for table, (_, location, _) in _OWNERS.items()]
_PATH_COLUMNS += [("model_versions", "storage_location"), ("model_versions", "source")]
_PATH_COLUMNS += [("experiments", "artifact_location")]
_HOMES = "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id)"
_COLLECTED = "tweetlang_collected"  # our own table of the relative paths whose rows `mlflow gc` has removed


def follow_move(database: Path | None) -> None:
    """Repoint the database's paths at its present folder. Nothing is written if they are already right."""
    if database is None or not (database.parent.samefile(".") or database.with_name("mlruns").is_dir()):
        return  # the store is a server, or a database whose artifacts are somewhere else
    with closing(sqlite3.connect(database, timeout=60)) as sql, sql:
        for experiment, old in sql.execute(f"{_HOMES} WHERE key = ?", [HOME_TAG]).fetchall():
            new = (database.parent / "mlruns" / str(experiment)).as_uri()  # MLflow misreads ? and % in a path
            for table, column in _PATH_COLUMNS if old != new else []:
                _repoint(sql, table, column, old, new)
            if os.access(database, os.W_OK) and os.access(database.parent, os.W_OK):
                for table in _OWNERS:
                    _confine_gc(sql, table, experiment, new)
                _finish_gc(sql, database.parent)


def _repoint(sql: sqlite3.Connection, table: str, column: str, old: str, new: str, rows: str = "1") -> None:
    """Replace the folder `old` by `new` at the start of a column's paths, in the rows that match `rows`."""
    where = f"WHERE {rows} AND substr({column} || '/', 1, length(:old) + 1) = :old || '/'"
    if sql.execute(f"SELECT 1 FROM {table} {where}", {"old": old}).fetchall():  # write only if needed
        update = f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) {where}"
        sql.execute(update, {"old": old, "new": new})


def _confine_gc(sql: sqlite3.Connection, table: str, experiment: int, home: str) -> None:
    """Keep the paths of a table's deleted rows relative, so that `mlflow gc` stays within this folder.

    One trigger makes a path relative when its row is marked as deleted. Another notes the path when gc
    removes the row. Each trigger names only one of MLflow's tables, so that MLflow's migrations still work.
    """
    key, location, folder = _OWNERS[table]
    ours, relative_home = f"OLD.experiment_id = {experiment}", f"./mlruns/{experiment}"
    relative = f"'{relative_home}/{folder}' || OLD.{key} || '/artifacts'"
    sql.execute(f"CREATE TABLE IF NOT EXISTS {_COLLECTED} (path TEXT)")
    sql.execute(
        f"CREATE TRIGGER IF NOT EXISTS tweetlang_deleted_{table}_{experiment} "
        f"AFTER UPDATE OF lifecycle_stage ON {table} WHEN {ours} AND NEW.lifecycle_stage = 'deleted' "
        f"BEGIN UPDATE {table} SET {location} = {relative} WHERE {key} = OLD.{key}; END"
    )
    sql.execute(
        f"CREATE TRIGGER IF NOT EXISTS tweetlang_collected_{table}_{experiment} "
        f"AFTER DELETE ON {table} WHEN {ours} BEGIN INSERT INTO {_COLLECTED} VALUES ({relative}); END"
    )
    _repoint(sql, table, location, home, relative_home, "lifecycle_stage = 'deleted'")  # deleted earlier
    _repoint(sql, table, location, relative_home, home, "lifecycle_stage != 'deleted'")  # restored


def _finish_gc(sql: sqlite3.Connection, project: Path) -> None:
    """Delete the files that `mlflow gc` missed because it was started in another folder."""
    for (path,) in sql.execute(f"SELECT path FROM {_COLLECTED}").fetchall():
        shutil.rmtree((project / path).parent, ignore_errors=True)
        sql.execute(f"DELETE FROM {_COLLECTED} WHERE path = ?", [path])
