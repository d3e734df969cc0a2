"""Read a training run that is stored in MLflow: its params, metrics, tags and files.

The *truth* is the held-out set of posts whose languages are known. A *sweep* is one `python -m
experiments.run` command, and each of its configs is a *job*. A run corrects its noisy training labels, and
may ask a *judge* for the languages of doubtful posts. The judge is a field of the posts, a Python function or
a large language model. Its answers are the *verdicts* that are counted here.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import polars as pl

from experiments.processes import scratch_folder
from experiments.store import experiment_name, ignoring
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import MODEL

if TYPE_CHECKING:
    from mlflow import MlflowClient, entities

RUN_FORMAT = 3  # the version of the layout of a run's tags and files
# These tags hold, in order: the run's format, a hash of everything that its result depends on, and an
# identifier of the process that made it.
FORMAT_TAG, KEY_TAG, OWNER_TAG = "tweetlang.format", "tweetlang.key", "tweetlang.owner"
FOLDER_TAG = "tweetlang.folder"  # where the sweep that made the run was started
# A run has a tag for each sweep that it belongs to. The tag's name is this prefix and the sweep's id, and its
# value is the number and the name of the run's job in that sweep.
MEMBER_TAG = "tweetlang.sweep."
NOTE_TAG = "mlflow.note.content"  # a run's description, in Markdown
BASELINE_TAG = "baseline"  # marks a run that only scores an existing detector
MODEL_TAG = "model_fingerprint"  # equal for runs whose model files are identical
JUDGE_TAG = "judge"  # says whether the judge's answers were used, and why
LEARNER_TAG = "learner_changed"  # present if the settings forced a linear model in place of the default
LABEL_TRUTH_TAG = "label_truth"  # says what the metric label_accuracy is measured against


class MissingArtifact(TweetlangError):
    """A run no longer has one of its files."""


@dataclass
class Run:
    """An MLflow run. A run can be reused by several sweeps, and `name` is its name in one of them."""

    id: str
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    info: entities.RunInfo = field(repr=False, compare=False)  # its status, times and artifact location
    client: MlflowClient = field(repr=False, compare=False)
    choices: dict[str, str] = field(default_factory=dict, kw_only=True)  # its command-line overrides

    @classmethod
    def of(cls, client: MlflowClient, stored: entities.Run) -> Run:
        """Wrap a run that MLflow's client returned."""
        info, data = stored.info, stored.data
        return cls(info.run_id, info.run_name, data.params, data.metrics, data.tags, info, client)

    @property
    def title(self) -> str:
        """The name and the start of the id, for use in a message."""
        return f"{self.name} ({self.id[:8]}{', synthetic demo' if self.synthetic else ''})"

    @property
    def target(self) -> str:
        """The code of the one language that the model recognises, or `all`."""
        return self.params["target"]

    @property
    def synthetic(self) -> bool:
        """Whether the model was trained on the generated posts of the demo."""
        return self.tags.get("synthetic") == "true"

    @property
    def truth_fingerprint(self) -> str | None:
        """A hash of the truth's content, or None if the run had no truth."""
        return self.tags.get("truth_fingerprint")

    @property
    def has_synthetic_truth(self) -> bool:
        """Whether the run was both trained and evaluated on generated posts, with no `eval.gold` file."""
        return self.synthetic and self.path("eval.gold") is None

    @property
    def judge(self) -> str:
        """The value of `relabel.judge`. The default, `MODEL`, means that the run asked no outside judge."""
        return self.params.get("relabel.judge", MODEL)

    @property
    def verdicts(self) -> int:
        """The number of answers that the judge gave."""
        return int(self.metrics.get("verdicts", 0))

    @property
    def uses_judge(self) -> bool:
        """False if the judge proved too unreliable, so that its answers were ignored."""
        return bool(self.metrics.get("judge_used", True))

    @property
    def label_accuracy(self) -> float | None:
        """The share of the training labels that are right, after the run has corrected them.

        It is None if it was not measured, or was measured against a judge that proved unreliable.
        """
        by_bad_judge = not self.uses_judge and "judge" in self.tags.get(LABEL_TRUTH_TAG, "")
        return None if by_bad_judge else self.metrics.get("label_accuracy")

    @property
    def is_baseline(self) -> bool:
        """Whether the run only scores an existing detector, and so has no model of its own."""
        return BASELINE_TAG in self.tags

    def path(self, key: str) -> str | None:
        """Return the value of a param that names a file, or None if it was unset."""
        return None if self.params[key] == "None" else self.params[key]

    def has(self, artifact: str) -> bool:
        """Tell whether the run has a file with this path among its artifacts."""
        folder = artifact.rpartition("/")[0] or None
        return any(each.path == artifact for each in self.client.list_artifacts(self.id, folder))

    def download(self, artifact: str) -> Path:
        """Return a read-only path to the artifact, which is valid until this process ends."""
        uri = self.info.artifact_uri
        if uri.startswith(("/", "file:")):  # A local store's files are read in place.
            folder = Path(uri if uri.startswith("/") else unquote(urlsplit(uri).path))
        else:
            folder = scratch_folder() / self.id
            if not (folder / artifact).exists() and self.has(artifact):
                folder.mkdir(exist_ok=True)
                self.client.download_artifacts(self.id, artifact, str(folder))
        if not (folder / artifact).exists():
            raise MissingArtifact(f"Run {self.title} has no {artifact}. If it was deleted, repeat the sweep.")
        return folder / artifact

    def table(self, artifact: str) -> pl.DataFrame:
        """Read a Parquet or CSV artifact."""
        with self.download(artifact).open("rb") as file:
            if artifact.endswith(".parquet"):
                return pl.read_parquet(file)
            return pl.read_csv(file, infer_schema_length=None)

    def table_parts(self, artifact: str, rows: int) -> Iterator[pl.DataFrame]:
        """Read a Parquet artifact that may not fit in memory, in batches of `rows` rows."""
        from pyarrow.parquet import ParquetFile

        with self.download(artifact).open("rb") as file:
            yield from map(pl.DataFrame, ParquetFile(file, pre_buffer=False).iter_batches(rows))

    def truth(self) -> pl.DataFrame:
        """Return the truth posts with the run's answers, or an empty frame if they are absent or deleted."""
        with suppress(MissingArtifact):
            return self.table("truth.parquet") if self.truth_fingerprint else pl.DataFrame()
        return pl.DataFrame()


def search(client: MlflowClient, condition: str = "", experiment: str | None = None) -> list[Run]:
    """Return tweetlang's runs that match an MLflow filter, newest first."""
    found = client.get_experiment_by_name(experiment or experiment_name())
    if found is None:
        return []
    pages = [client.search_runs([found.experiment_id], condition)]
    while token := pages[-1].token:
        pages.append(client.search_runs([found.experiment_id], condition, page_token=token))
    return [Run.of(client, run) for page in pages for run in page if FORMAT_TAG in run.data.tags]


def stored_run(client: MlflowClient, run_id: str) -> Run | None:
    """Return the run with this id in any experiment, or None if `mlflow gc` has removed it."""
    with ignoring("RESOURCE_DOES_NOT_EXIST"):
        return readable(Run.of(client, client.get_run(run_id)))
    return None


def readable(run: Run) -> Run:
    """Return the run, unless it is in a format that this release does not know."""
    if int(run.tags[FORMAT_TAG]) > RUN_FORMAT:
        raise TweetlangError(f"Run {run.id} was made by a newer tweetlang. Upgrade to open it.")
    return run
