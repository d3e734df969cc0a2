"""A stored run: its params, metrics and files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from experiments.processes import scratch_folder
from experiments.store import experiment_name, ignoring
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import MODEL

if TYPE_CHECKING:
    import polars as pl
    from mlflow import MlflowClient
    from mlflow.entities import Run as StoredRun

RUN_FORMAT = 2
FORMAT_TAG, KEY_TAG, OWNER_TAG = "tweetlang.format", "tweetlang.key", "tweetlang.owner"
FOLDER_TAG = "tweetlang.folder"  # where the sweep that made the run was started; not in format 1
MEMBER_TAG = "tweetlang.sweep."  # and a sweep's id; the value is the job's number and its name in that sweep
NOTE_TAG = "mlflow.note.content"  # a run's description, in Markdown
FINISHED = "attributes.status = 'FINISHED'"

_TEXT_COLUMNS = ("id", "text", "code", "lang", "language", "stage")


class MissingArtifact(TweetlangError):
    """A run no longer has one of its files."""


@dataclass
class Run:
    id: str
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    seconds: float
    client: MlflowClient = field(repr=False, compare=False)
    choices: dict[str, str] = field(default_factory=dict, kw_only=True)  # as typed: a key or group, its value

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id[:8]}{', synthetic demo' if self.synthetic else ''})"

    @property
    def target(self) -> str:
        return self.params["target"]

    @property
    def synthetic(self) -> bool:
        return self.tags.get("synthetic") == "true"  # a sweep's record has no such tag

    @property
    def data_fingerprint(self) -> str:
        return self.tags["data_fingerprint"]

    @property
    def truth_fingerprint(self) -> str | None:
        return self.tags.get("truth_fingerprint")

    @property
    def truth_description(self) -> str:
        return self.tags["truth"]

    @property
    def has_synthetic_truth(self) -> bool:
        return self.synthetic and self.path("eval.gold") is None

    @property
    def judge(self) -> str:
        """Who answered in its rounds. Before there was a choice, the model did."""
        return self.params.get("relabel.judge", MODEL)

    @property
    def verdicts(self) -> int:
        """The answers that its rounds asked of a judge other than the model."""
        return int(self.metrics.get("verdicts", 0))

    def path(self, key: str) -> str | None:
        """The value of a key that names a file, or None if it was unset. MLflow stores params as text."""
        return None if self.params[key] == "None" else self.params[key]

    def has(self, artifact: str) -> bool:
        folder = artifact.rpartition("/")[0] or None
        return any(each.path == artifact for each in self.client.list_artifacts(self.id, folder))

    def download(self, artifact: str) -> Path:
        """A path from which to read the artifact while this process lasts. It may be the store's own file."""
        place = self.client.get_run(self.id).info.artifact_uri
        if place.startswith(("/", "file:")):
            folder = Path(place if place.startswith("/") else unquote(urlsplit(place).path))
        else:
            folder = scratch_folder() / self.id
            if not (folder / artifact).exists() and self.has(artifact):
                folder.mkdir(exist_ok=True)
                self.client.download_artifacts(self.id, artifact, str(folder))
        if not (folder / artifact).exists():
            raise MissingArtifact(f"Run {self.title} has no {artifact}. If it was deleted, repeat the sweep.")
        return folder / artifact

    def table(self, artifact: str) -> pl.DataFrame:
        import polars as pl

        with self.download(artifact).open("rb") as file:
            if artifact.endswith(".parquet"):
                return pl.read_parquet(file)
            header = file.readline().decode().strip().split(",")
            file.seek(0)
            texts = {name: pl.String for name in header if name in _TEXT_COLUMNS}
            return pl.read_csv(file, schema_overrides=texts, infer_schema_length=None)

    def truth(self) -> pl.DataFrame | None:
        """The truth posts with the run's answers. None if it has no truth, or that file has been deleted."""
        if self.truth_fingerprint:
            with suppress(MissingArtifact):
                return self.table("truth.parquet")
        return None


def search(client: MlflowClient, condition: str = "") -> Iterator[StoredRun]:
    """tweetlang's runs that meet the condition, newest first."""
    experiment = client.get_experiment_by_name(experiment_name())
    if experiment is None:
        return
    if experiment.lifecycle_stage == "deleted":
        raise TweetlangError(
            f"The MLflow experiment '{experiment.name}' is deleted. python -m experiments.run restores it."
        )
    yield from search_in(client, experiment.experiment_id, condition)


def search_in(client: MlflowClient, experiment_id: str, condition: str = "") -> Iterator[StoredRun]:
    token = None
    while True:
        page = client.search_runs([experiment_id], condition, page_token=token)
        yield from (run for run in page if FORMAT_TAG in run.data.tags)
        if not (token := page.token):
            return


def places(stored: StoredRun) -> dict[str, tuple[int, str]]:
    """The run's job number and name in each sweep that it belongs to."""
    found = {}
    for tag, value in stored.data.tags.items():
        if tag.startswith(MEMBER_TAG):
            number, _, name = value.partition(" ")
            found[tag.removeprefix(MEMBER_TAG)] = int(number), name
    return found


def as_run(client: MlflowClient, stored: StoredRun, name: str | None = None) -> Run:
    info, data = stored.info, stored.data
    seconds = ((info.end_time or info.start_time) - info.start_time) / 1000
    return Run(info.run_id, name or info.run_name, data.params, data.metrics, data.tags, seconds, client)


def stored_run(client: MlflowClient, run_id: str) -> Run | None:
    """The run with this id in any experiment, unless `mlflow gc` has collected it."""
    with ignoring("RESOURCE_DOES_NOT_EXIST"):
        return readable(as_run(client, client.get_run(run_id)))
    return None


def readable(run: Run) -> Run:
    if int(run.tags[FORMAT_TAG]) > RUN_FORMAT:
        raise TweetlangError(f"Run {run.id} was made by a newer tweetlang. Upgrade to open it.")
    return run
