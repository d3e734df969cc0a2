"""Judging a run's posts by eye, on a local page."""

from pathlib import Path

from experiments.records import Run
from experiments.store import DATABASE
from tweetlang.evaluation.verdicts import DEFAULT_FILE


def reviews_file(run: Run) -> Path | None:
    """The run's data.reviews. If that was a project's usual file, it is this folder's: projects get moved."""
    if (path := run.path("data.reviews")) is None:
        return None
    stored = Path(path)
    in_project = not stored.parent.exists() or stored.with_name(DATABASE).exists()
    return Path(DEFAULT_FILE) if stored.name == DEFAULT_FILE and in_project else stored
