"""Reading stored runs: run format 1."""

from __future__ import annotations

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.store import experiment_name
from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl
    from mlflow import MlflowClient
    from mlflow.entities import Run as StoredRun

RUN_FORMAT = 1
FORMAT_TAG = "tweetlang.format"
MEMBER_TAG = "tweetlang.sweep."  # and a sweep's id; the value is the job's number and its name in that sweep
FINISHED = "attributes.status = 'FINISHED'"

_SHORTEST_PREFIX = 4
_TEXT_COLUMNS = ("id", "text", "code", "lang", "language", "stage")


@dataclass
class Run:
    id: str
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    seconds: float
    client: MlflowClient = field(repr=False, compare=False)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id[:8]}{', synthetic demo' if self.synthetic else ''})"

    @property
    def target(self) -> str:
        return self.params["target"]

    @property
    def synthetic(self) -> bool:
        return self.tags["synthetic"] == "true"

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

    def path(self, key: str) -> str | None:
        """The value of a key that names a file, or None if it was unset. MLflow stores params as text."""
        return None if self.params[key] == "None" else self.params[key]

    def download(self, artifact: str) -> Path:
        """A copy of the artifact, which lasts as long as this process."""
        from mlflow.exceptions import MlflowException

        folder = _downloads() / self.id
        if not (folder / artifact).exists():
            folder.mkdir(exist_ok=True)
            try:
                self.client.download_artifacts(self.id, artifact, str(folder))
            except MlflowException as error:
                raise TweetlangError(f"Cannot fetch {artifact} of run {self.id}: {error.message}") from None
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

    def history(self, metric: str) -> list[tuple[int, float]]:
        """The metric's step and value at each evaluation."""
        return sorted((point.step, point.value) for point in self.client.get_metric_history(self.id, metric))


def list_sweeps(client: MlflowClient) -> dict[str, list[str]]:
    """Each sweep that has finished runs, with their names, the oldest run first."""
    sweeps: dict[str, list[str]] = {}
    for stored in reversed(list(search(client, FINISHED))):
        for sweep, (_, name) in _places(stored).items():
            sweeps.setdefault(sweep, []).append(name)
    return sweeps


def latest_sweep(client: MlflowClient) -> str:
    """The last sweep to start, of those that have a finished run."""
    sweeps = list_sweeps(client)
    if not sweeps:
        raise TweetlangError("There is no finished run yet. Start with python -m experiments.run.")
    return max(sweeps)


def sweep_runs(client: MlflowClient, sweep: str) -> list[Run]:
    """The sweep's finished runs in job order, those that it reused too, under their names in that sweep."""
    members = {}
    for stored in search(client, FINISHED):
        if place := _places(stored).get(sweep):
            number, name = place
            members[number] = _as_run(client, stored, name)
    if not members:
        raise TweetlangError(f"No sweep '{sweep}' has a finished run. The latest is {latest_sweep(client)}.")
    return [members[number] for number in sorted(members)]


def latest_runs(client: MlflowClient) -> list[Run]:
    return sweep_runs(client, latest_sweep(client))


def find_run(client: MlflowClient, wanted: str) -> Run:
    """The finished run with this id, or start of an id. A name means the run that last went by it."""
    runs = list(search(client))
    named = [run for run in runs if run.info.run_name == wanted and run.info.status == "FINISHED"]
    if named:
        return _as_run(client, max(named, key=lambda run: max(_places(run))))
    matches = [run for run in runs if len(wanted) >= _SHORTEST_PREFIX and run.info.run_id.startswith(wanted)]
    if not matches:
        raise TweetlangError(f"No finished run has the id or name '{wanted}'.")
    if len(matches) > 1:
        raise TweetlangError(f"{len(matches)} runs' ids start with '{wanted}'. Give more of the id.")
    if (status := matches[0].info.status) != "FINISHED":
        raise TweetlangError(f"Run {wanted} did not finish: it is {status}.")
    return _as_run(client, matches[0])


def search(client: MlflowClient, condition: str = "") -> Iterator[StoredRun]:
    """tweetlang's runs that meet the condition, newest first."""
    experiment = client.get_experiment_by_name(experiment_name())
    if experiment is None:
        return
    if experiment.lifecycle_stage == "deleted":
        raise TweetlangError(
            f"The MLflow experiment '{experiment.name}' is deleted. python -m experiments.run restores it."
        )
    token = None
    while True:
        page = client.search_runs([experiment.experiment_id], condition, page_token=token)
        yield from (run for run in page if FORMAT_TAG in run.data.tags)
        if not (token := page.token):
            return


def _places(stored: StoredRun) -> dict[str, tuple[int, str]]:
    """The run's job number and name in each sweep that it belongs to."""
    places = {}
    for tag, value in stored.data.tags.items():
        if tag.startswith(MEMBER_TAG):
            number, _, name = value.partition(" ")
            places[tag.removeprefix(MEMBER_TAG)] = int(number), name
    return places


def _as_run(client: MlflowClient, stored: StoredRun, name: str | None = None) -> Run:
    info, data = stored.info, stored.data
    if int(data.tags[FORMAT_TAG]) > RUN_FORMAT:
        raise TweetlangError(f"Run {info.run_id} was made by a newer tweetlang. Upgrade to open it.")
    seconds = (info.end_time - info.start_time) / 1000
    return Run(info.run_id, name or info.run_name, data.params, data.metrics, data.tags, seconds, client)


@cache
def _downloads() -> Path:
    folder = tempfile.mkdtemp(prefix="tweetlang-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
