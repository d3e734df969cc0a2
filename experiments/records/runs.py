"""A stored run: its params, metrics and files."""

from __future__ import annotations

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
    from mlflow.entities import RunInfo

RUN_FORMAT = 2
FORMAT_TAG, KEY_TAG, OWNER_TAG = "tweetlang.format", "tweetlang.key", "tweetlang.owner"
FOLDER_TAG = "tweetlang.folder"  # where the sweep that made the run was started; not in format 1
MEMBER_TAG = "tweetlang.sweep."  # and a sweep's id; the value is the job's number and its name in that sweep
NOTE_TAG = "mlflow.note.content"  # a run's description, in Markdown


class MissingArtifact(TweetlangError):
    """A run no longer has one of its files."""


@dataclass
class Run:
    id: str
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    info: RunInfo = field(repr=False, compare=False)  # MLflow's: its status, times and place
    client: MlflowClient = field(repr=False, compare=False)
    choices: dict[str, str] = field(default_factory=dict, kw_only=True)  # as typed: a key or group, its value

    @classmethod
    def of(cls, client: MlflowClient, stored: StoredRun) -> Run:
        info, data = stored.info, stored.data
        return cls(info.run_id, info.run_name, data.params, data.metrics, data.tags, info, client)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id[:8]}{', synthetic demo' if self.synthetic else ''})"

    @property
    def seconds(self) -> float:
        return ((self.info.end_time or self.info.start_time) - self.info.start_time) / 1000

    @property
    def target(self) -> str:
        return self.params["target"]

    @property
    def synthetic(self) -> bool:
        return self.tags.get("synthetic") == "true"  # a sweep's record has no such tag

    @property
    def truth_fingerprint(self) -> str | None:
        return self.tags.get("truth_fingerprint")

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
        place = self.info.artifact_uri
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
            return pl.read_csv(file, infer_schema_length=None)

    def truth(self) -> pl.DataFrame:
        """The truth posts with the run's answers. Empty if it has no truth, or that file has been deleted."""
        import polars as pl

        if self.truth_fingerprint:
            with suppress(MissingArtifact):
                return self.table("truth.parquet")
        return pl.DataFrame()


def search(client: MlflowClient, condition: str = "", experiment: str | None = None) -> list[Run]:
    """tweetlang's runs that meet the condition, newest first. A deleted experiment has none."""
    found = client.get_experiment_by_name(experiment or experiment_name())
    if found is None:
        return []
    pages = [client.search_runs([found.experiment_id], condition)]
    while token := pages[-1].token:
        pages.append(client.search_runs([found.experiment_id], condition, page_token=token))
    return [Run.of(client, run) for page in pages for run in page if FORMAT_TAG in run.data.tags]


def stored_run(client: MlflowClient, run_id: str) -> Run | None:
    """The run with this id in any experiment, unless `mlflow gc` has collected it."""
    with ignoring("RESOURCE_DOES_NOT_EXIST"):
        return readable(Run.of(client, client.get_run(run_id)))
    return None


def readable(run: Run) -> Run:
    if int(run.tags[FORMAT_TAG]) > RUN_FORMAT:
        raise TweetlangError(f"Run {run.id} was made by a newer tweetlang. Upgrade to open it.")
    return run
