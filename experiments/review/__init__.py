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
    """Return the path of the run's reviews file (`data.reviews`), or None if the run ignored reviews.

    The run stored an absolute path, but the project may have been moved or copied since. So a path inside the
    folder where the run was started is translated to the same path inside the working folder. The exception
    is a run on a remote MLflow server, if the folder where that run was started still exists. Many folders
    can share a server, so the working folder may belong to another project.
    """
    if (path := run.path("data.reviews")) is None:
        return None
    stored = Path(path)
    project = Path(run.tags[FOLDER_TAG]) if FOLDER_TAG in run.tags else _likely_project(run, stored)
    if project is None or not stored.is_relative_to(project) or (remote_uri() and project.exists()):
        return stored
    return stored.relative_to(project).absolute()


def _likely_project(run: Run, stored: Path) -> Path | None:
    """Guess the folder in which a run was started, for a run that lacks the tag that records it.

    `stored` is the path of the run's reviews file. None means that this path should be used as it is.
    """
    # If the project was copied or is still in place, a folder above the file holds the run's artifacts.
    for folder in stored.parents:
        if any(folder.glob(f"mlruns/*/{run.id}")):
            return folder
    if stored.is_relative_to(Path.cwd()):
        return None
    # If the project was moved, its old folder no longer exists. Try each missing folder on the path, the
    # outermost first. Take it if the rest of the path exists relative to the working folder.
    gone = [folder for folder in reversed(stored.parents) if not folder.exists()]
    for folder in gone:
        if stored.relative_to(folder).exists():
            return folder
    # There may be no reviews file yet. A file with the default name is taken to have been in the project's
    # own folder, unless the training data's folder is still there, which suggests that nothing was moved.
    data = run.path("data.path")
    data_is_gone = data is None or not Path(data).parent.exists()
    return stored.parent if gone and stored.name == DEFAULT_FILE and data_is_gone else None
