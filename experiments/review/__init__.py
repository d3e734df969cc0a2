"""A local web page on which a person labels posts. Start it with `python -m experiments.review`.

Each answer, or *verdict*, is appended to a reviews file. Later runs learn from the verdicts, or are scored on
them. `subjects` loads the posts, `queues` orders them, `server` serves the files in `page/`, and `summary`
measures thresholds. This module finds the reviews file that belongs to a run.
"""

from pathlib import Path

from experiments.records import Run
from experiments.records.runs import FOLDER_TAG
from experiments.store import remote_uri
from tweetlang.labels.verdicts import DEFAULT_FILE


def reviews_file(run: Run) -> Path | None:
    """Return the path in the run's `data.reviews`, or None if the run ignored reviews.

    A file inside the project's folder is looked for in the working folder, because the project may have been
    moved or copied since the run. That does not apply with a remote store, while the first folder exists.
    """
    if (path := run.path("data.reviews")) is None:
        return None
    stored = Path(path)
    project = Path(run.tags[FOLDER_TAG]) if FOLDER_TAG in run.tags else _likely_project(run, stored)
    if project is None or not stored.is_relative_to(project) or (remote_uri() and project.exists()):
        return stored
    return stored.relative_to(project).absolute()


def _likely_project(run: Run, stored: Path) -> Path | None:
    """Guess the project folder of an old run that did not record it, from the path of its reviews file.

    If a folder above that file still holds the run, it is that one. Otherwise the project was moved, so it is
    one of the folders above the file that no longer exist.
    """
    for folder in stored.parents:
        if any(folder.glob(f"mlruns/*/{run.id}")):
            return folder
    if stored.is_relative_to(Path.cwd()):
        return None
    gone = [folder for folder in reversed(stored.parents) if not folder.exists()]
    for folder in gone:
        if stored.relative_to(folder).exists():
            return folder
    data = run.path("data.path")
    data_went_too = data is None or not Path(data).parent.exists()
    return stored.parent if gone and stored.name == DEFAULT_FILE and data_went_too else None
