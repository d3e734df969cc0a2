"""A local web page on which a person labels posts. Later runs learn from the verdicts, or are scored on them.

`subjects` loads the posts, `queues` orders them, `server` serves `page/`, and `summary` measures thresholds.
"""

from pathlib import Path

from experiments.records import Run
from experiments.records.runs import FOLDER_TAG
from experiments.store import remote_uri
from tweetlang.labels.verdicts import DEFAULT_FILE


def reviews_file(run: Run) -> Path | None:
    """Return the run's `data.reviews`, following it if the project folder has been moved or copied here."""
    if (path := run.path("data.reviews")) is None:
        return None
    stored = Path(path)
    project = Path(run.tags[FOLDER_TAG]) if FOLDER_TAG in run.tags else _likely_project(run, stored)
    if project is None or not stored.is_relative_to(project) or (remote_uri() and project.exists()):
        return stored
    return stored.relative_to(project).absolute()


def _likely_project(run: Run, stored: Path) -> Path | None:
    """Guess the project folder of a run of format 1, which did not record it.

    It is the parent of the reviews file that still holds the run, or else a parent that no longer exists.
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
