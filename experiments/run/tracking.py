"""The life of an MLflow run: it ends FINISHED only once all of it is stored."""

from __future__ import annotations

import json
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import describe, is_expected, stop_if_interrupted
from experiments.mlflow_internals import NOTE_TAG, SOURCE
from experiments.processes import clear_scratch, has_ended, is_local, scratch_folder
from experiments.records import FINISHED, FORMAT_TAG, MEMBER_TAG, RUN_FORMAT, search
from experiments.records.runs import FOLDER_TAG, KEY_TAG, OWNER_TAG
from experiments.run.choices import Naming
from experiments.run.inputs import SYNTHETIC, Inputs, describe_truth
from experiments.schema import Config, flatten
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as StoredRun

    from tweetlang.evaluation.truth import Study

_BY_STAGE = ("accuracy", "f1", "macro_f1")
_STEPS = (
    "Steps in the charts: 0 given labels, 1 prefilter, 2 mixture, 3 and up top-k rounds. "
    "`p_*` metrics test a step against this run's own step 0, not against another run."
)


class WorkerKilled(TweetlangError):
    """A sweep ended because the machine ended one of its processes."""


@dataclass(frozen=True)
class Origin:
    """What a job needs to know of its sweep."""

    id: str
    tracking_uri: str
    experiment_id: str
    owner: str  # the process that started it
    code: str
    folder: str  # where it was started


@dataclass
class Job:
    number: int
    naming: Naming
    config: Config
    inputs: Inputs
    key: str  # equal for jobs that give the same run
    introduces: bool = False  # whether it is for this job to say what its inputs are

    @property
    def name(self) -> str:
        return self.naming.name


class Recorder:
    """Writes to one run."""

    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self.client, self.run_id = client, run_id

    def study(self, study: Study, inputs: Inputs) -> None:
        tags = {"truth": describe_truth(study, inputs) or "none"}
        tags |= {NOTE_TAG: f"{_as_plain_markdown(study.notes)}\n\n{_STEPS}"}
        if study.truth:
            tags |= {"truth_fingerprint": study.truth.fingerprint}
        set_tags(self.client, self.run_id, tags)

    def metrics(self, step: int, stage: str, values: dict[str, float]) -> None:
        """MLflow's charts can only number the steps, so the main figures go under their stage's name too."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        points = [Metric(key, value, now, step) for key, value in values.items()]
        named = {f"{key} by stage/{step} {stage}": values[key] for key in _BY_STAGE if key in values}
        self.client.log_batch(self.run_id, points + [Metric(*each, now, 0) for each in named.items()])

    @contextmanager
    def files(self) -> Iterator[Path]:
        """A folder whose files become the run's artifacts."""
        with scratch_folder() as folder:
            yield folder
            self.client.log_artifacts(self.run_id, str(folder))


@contextmanager
def tracked(client: MlflowClient, sweep: Origin, job: Job) -> Iterator[Recorder]:
    tags = {
        FORMAT_TAG: str(RUN_FORMAT),
        KEY_TAG: job.key,
        OWNER_TAG: sweep.owner,
        FOLDER_TAG: sweep.folder,
        "synthetic": str(job.config.data.path is None).lower(),
        "data_fingerprint": job.inputs.data,
        "code_version": f"{version('tweetlang')}+{sweep.code}",
        **SOURCE,
        "sweep": sweep.id,
        **_membership(sweep, job),
    }
    run_id = client.create_run(sweep.experiment_id, tags=tags, run_name=job.naming.label).info.run_id
    try:
        _log_config(client, run_id, job)
        yield Recorder(client, run_id)
        client.set_terminated(run_id, "FINISHED")
    except Exception as error:
        stop_if_interrupted()
        with suppress(Exception):  # the store may be what failed; the next sweep then closes the run
            client.set_terminated(run_id, "FAILED")
            client.set_tag(run_id, "error", describe(error))
            if not is_expected(error):
                client.log_text(run_id, traceback.format_exc(), "traceback.txt")
        raise


def reuse_finished(client: MlflowClient, sweep: Origin, job: Job) -> bool:
    """If a whole run of this job exists, make it part of the sweep. It keeps its name and files."""
    for run in search(client, f"{FINISHED} AND tags.`{KEY_TAG}` = '{job.key}'"):
        if _is_whole(client, run):
            set_tags(client, run.info.run_id, _membership(sweep, job))
            return True
    return False


def close_abandoned(client: MlflowClient, jobs: list[Job], ending: Origin | None = None) -> None:
    """Mark KILLED what nothing works on. Of another machine's runs, those that these jobs replace."""
    keys = {job.key for job in jobs}
    for run in list(search(client, "attributes.status = 'RUNNING'")):
        owner = run.data.tags[OWNER_TAG]
        if ending:
            abandoned = owner == ending.owner
        else:
            abandoned = has_ended(owner) if is_local(owner) else run.data.tags[KEY_TAG] in keys
        if abandoned:
            client.set_terminated(run.info.run_id, "KILLED")
    clear_scratch()


def _is_whole(client: MlflowClient, run: StoredRun) -> bool:
    needed = {"config.yaml", "evaluations.csv", "labels.parquet", "model/model.npz"}
    needed |= {"truth.parquet"} if "truth_fingerprint" in run.data.tags else set()
    listings = (client.list_artifacts(run.info.run_id, folder) for folder in (None, "model"))
    return needed <= {each.path for listing in listings for each in listing}


def _membership(sweep: Origin, job: Job) -> dict[str, str]:
    return {MEMBER_TAG + sweep.id: f"{job.number} {job.name}"}


def set_tags(client: MlflowClient, run_id: str, tags: dict[str, str]) -> None:
    from mlflow.entities import RunTag

    client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()])


def _log_config(client: MlflowClient, run_id: str, job: Job) -> None:
    from mlflow.entities import Dataset, DatasetInput, Param

    values = flatten(job.config.stored())
    client.log_batch(run_id, params=[Param(key, str(value)) for key, value in values.items()])
    path = job.config.data.path
    name = path.rstrip("/").rpartition("/")[2] if path else SYNTHETIC
    source = json.dumps({"uri": path or SYNTHETIC})
    client.log_inputs(run_id, [DatasetInput(Dataset(name, job.inputs.data[:8], "local", source))])


def _as_plain_markdown(lines: list[str]) -> str:
    """An indented block, in which nothing quoted from a file is markup."""
    return "\n".join(f"    {line}" for line in lines)[:4500]
