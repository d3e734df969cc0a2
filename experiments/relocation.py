"""Keep MLflow's absolute artifact paths correct when a project folder is moved or copied.

A project folder holds the SQLite database `mlflow.db`, and the runs' files under `mlruns/`. MLflow stores the
absolute paths of those files, which causes two problems:

1. After a move or a copy, the paths still lead to the old folder. So every `python -m experiments` command
   calls `follow_move`, which rewrites them for the folder that now holds the database.
2. `mlflow gc` erases the files of deleted runs. In a copied folder it may run before any of our commands, and
   would then follow the old paths and erase the original folder's files. So a SQLite trigger makes a run's or
   model's path relative as soon as it is marked as deleted. MLflow resolves a relative path against its
   working folder, so a gc that is started in the copy erases the copy's files and spares the original's.

Relative paths have a drawback: a gc that is started outside the project folder removes the database rows but
does not find their files. So a second trigger fires whenever gc removes such a row, and records its path. The
next `follow_move` erases any files that are left there.

MLflow has no public call that changes these paths, so this module edits its tables directly. Check it when
upgrading MLflow.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

HOME_TAG = "tweetlang.beside_database"  # marks an experiment whose artifacts move with the database

# For each table whose rows have artifacts: its key column, its path column and the artifacts' subfolder.
_ARTIFACT_TABLES = {
    "runs": ("run_uuid", "artifact_uri", ""),
    "logged_models": ("model_id", "artifact_location", "models/"),
}
# Every (table, column) that holds an artifact path.
_PATH_COLUMNS = [(table, location) for table, (_, location, _) in _ARTIFACT_TABLES.items()]
_PATH_COLUMNS += [("model_versions", "storage_location"), ("model_versions", "source")]
_PATH_COLUMNS += [("experiments", "artifact_location")]
# This query finds each experiment's *home*, the folder of its artifacts, together with its tags.
_HOMES = "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags USING (experiment_id)"
_GC_TABLE = "tweetlang_collected"  # our own table of the relative paths whose rows `mlflow gc` has removed


def follow_move(database: Path | None) -> None:
    """Repoint the database's paths at its present folder. Nothing is written if they are already right."""
    if database is None or not (database.parent.samefile(".") or database.with_name("mlruns").is_dir()):
        return  # the store is a server, or a database whose artifacts are somewhere else
    # `closing` only closes the connection. Entering the connection itself (`, sql`) also commits the block's
    # changes at the end, or rolls them back on an error.
    with closing(sqlite3.connect(database, timeout=60)) as sql, sql:
        for experiment, old in sql.execute(f"{_HOMES} WHERE key = ?", [HOME_TAG]).fetchall():
            new = (database.parent / "mlruns" / str(experiment)).as_uri()  # MLflow misreads ? and % in a path
            for table, column in _PATH_COLUMNS if old != new else []:
                _repoint(sql, table, column, old, new)
            if os.access(database, os.W_OK) and os.access(database.parent, os.W_OK):
                for table in _ARTIFACT_TABLES:
                    _confine_gc(sql, table, experiment, new)
                _finish_gc(sql, database.parent)


def _repoint(sql: sqlite3.Connection, table: str, column: str, old: str, new: str, rows: str = "1") -> None:
    """Replace the folder `old` by `new` at the start of a column's paths, in some of a table's rows.

    `rows` is an SQL condition, and the default selects every row.
    """
    # A slash is appended to both sides, so that `mlruns/1` matches itself and `mlruns/1/x`, not `mlruns/12`.
    where = f"WHERE {rows} AND substr({column} || '/', 1, length(:old) + 1) = :old || '/'"
    if sql.execute(f"SELECT 1 FROM {table} {where}", {"old": old}).fetchall():  # write only if needed
        update = f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) {where}"
        sql.execute(update, {"old": old, "new": new})


def _confine_gc(sql: sqlite3.Connection, table: str, experiment: int, home: str) -> None:
    """Keep the paths of a table's deleted rows relative, so that `mlflow gc` stays within this folder.

    One trigger makes a path relative when its row is marked as deleted. Another notes the path when gc
    removes the row. Each trigger names only one of MLflow's tables, so that MLflow's migrations still work.
    `home` is the absolute URI of the experiment's artifact folder.
    """
    key, location, folder = _ARTIFACT_TABLES[table]
    # `ours` and `relative` are SQL, in which OLD is the row that fired the trigger.
    ours, relative_home = f"OLD.experiment_id = {experiment}", f"./mlruns/{experiment}"
    relative = f"'{relative_home}/{folder}' || OLD.{key} || '/artifacts'"
    sql.execute(f"CREATE TABLE IF NOT EXISTS {_GC_TABLE} (path TEXT)")
    create = "CREATE TRIGGER IF NOT EXISTS"

    on_marking = f"AFTER UPDATE OF lifecycle_stage ON {table} WHEN {ours} AND NEW.lifecycle_stage = 'deleted'"
    make_relative = f"UPDATE {table} SET {location} = {relative} WHERE {key} = OLD.{key}"
    sql.execute(f"{create} tweetlang_deleted_{table}_{experiment} {on_marking} BEGIN {make_relative}; END")

    on_removal = f"AFTER DELETE ON {table} WHEN {ours}"
    note_path = f"INSERT INTO {_GC_TABLE} VALUES ({relative})"
    sql.execute(f"{create} tweetlang_collected_{table}_{experiment} {on_removal} BEGIN {note_path}; END")

    # Bring up to date the rows that were deleted before the trigger existed, and those restored since.
    _repoint(sql, table, location, home, relative_home, "lifecycle_stage = 'deleted'")
    _repoint(sql, table, location, relative_home, home, "lifecycle_stage != 'deleted'")


def _finish_gc(sql: sqlite3.Connection, project: Path) -> None:
    """Delete the files that `mlflow gc` missed because it was started in another folder."""
    for (path,) in sql.execute(f"SELECT path FROM {_GC_TABLE}").fetchall():
        shutil.rmtree((project / path).parent, ignore_errors=True)
        sql.execute(f"DELETE FROM {_GC_TABLE} WHERE path = ?", [path])
