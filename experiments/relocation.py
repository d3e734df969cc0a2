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


def follow_move(database: Path, artifacts: Path) -> None:
    from_tagged = "FROM experiments JOIN experiment_tags USING (experiment_id) WHERE key = ?"
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        locations = connection.execute(f"SELECT artifact_location {from_tagged}", [HOME_TAG]).fetchall()
        new = f"{artifacts}/"
        for old in {location.rpartition("/")[0] + "/" for (location,) in locations} - {new}:
            for table, column in _PATHS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )
