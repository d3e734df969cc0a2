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
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from experiments.command import describe, is_expected, received_signals, stop_if_interrupted
from experiments.processes import clear_scratch, has_ended, is_local, scratch_folder
from experiments.records import runs
from experiments.records.sweeps import records_experiment
from experiments.run.compose import Variant
from experiments.run.inputs import SYNTHETIC, Inputs, describe_truth
from experiments.schema import flatten
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

    from tweetlang.evaluation.truth import Study

LONGEST_TAG = 5000  # that MLflow's databases hold

_BY_STAGE = ("accuracy", "f1", "macro_f1")
_NEEDED = ("config.yaml", "evaluations.csv", "labels.parquet", "model/model.npz")  # for a run to be reused
_STEPS_BEFORE_ROUNDS = 2
_STEPS = (
    "Steps in the charts: 0 given labels, 1 prefilter, 2 mixture, 3 and up the rounds. "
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
class Job(Variant):
    number: int
    inputs: Inputs
    key: str  # equal for jobs that give the same run
    introduces: bool = False  # whether it is for this job to say what its inputs are


@dataclass
class Recorder:
    """Writes to one job's run."""

    client: MlflowClient
    run_id: str
    job: Job

    def study(self, study: Study, inputs: Inputs) -> None:
        notes = "\n".join(f"    {line}" for line in study.notes)  # indented, nothing in them is Markdown
        tags = {
            "truth": describe_truth(study, inputs) or "none",
            runs.NOTE_TAG: f"{notes[:4500]}\n\n{_STEPS}",
        }
        if study.truth:
            tags |= {"truth_fingerprint": study.truth.fingerprint}
        set_tags(self.client, self.run_id, tags)

    def metrics(self, step: int, stage: str, values: dict[str, float]) -> None:
        """MLflow's charts can only number the steps, so the main figures go under their stage's name too."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        digits = len(str(_STEPS_BEFORE_ROUNDS + self.job.config.relabel.rounds))  # MLflow sorts names as text
        named = {
            f"{key} by stage/{step:0{digits}} {stage}": values[key] for key in _BY_STAGE if key in values
        }
        in_order = sorted(values, key=lambda key: key != "accuracy")  # its comparison opens on the first
        points = [Metric(key, values[key], now, step) for key in in_order]
        self.client.log_batch(self.run_id, points + [Metric(*each, now, 0) for each in named.items()])

    @contextmanager
    def files(self) -> Iterator[Path]:
        """A folder whose files become the run's artifacts."""
        with TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as folder:
            yield Path(folder)
            self.client.log_artifacts(self.run_id, folder)


@contextmanager
def running(
    client: MlflowClient, sweep: Origin, experiment: str, name: str, tags: dict[str, str]
) -> Iterator[str]:
    """A new run's id. It ends FINISHED if the block does, KILLED if that is stopped, and else FAILED."""
    common = {runs.FORMAT_TAG: str(runs.RUN_FORMAT), runs.OWNER_TAG: sweep.owner, "sweep": sweep.id}
    common |= {"mlflow.source.name": "experiments.run"}
    run_id = client.create_run(experiment, tags=common | tags, run_name=name).info.run_id
    try:
        yield run_id
        client.set_terminated(run_id, "FINISHED")
    except BaseException as error:
        is_stopped = bool(received_signals) or not isinstance(error, Exception)
        with suppress(Exception):  # the store may be what failed; the next sweep then closes the run
            client.set_terminated(run_id, "KILLED" if is_stopped or type(error) is WorkerKilled else "FAILED")
            if not is_stopped:
                set_tags(client, run_id, {"error": describe(error)[:LONGEST_TAG]})
                if not is_expected(error):
                    client.log_text(run_id, traceback.format_exc(), "traceback.txt")
        stop_if_interrupted()
        raise


@contextmanager
def tracked(client: MlflowClient, sweep: Origin, job: Job) -> Iterator[Recorder]:
    from mlflow.entities import Dataset, DatasetInput, Param

    path = job.config.data.path or SYNTHETIC
    tags = {
        runs.KEY_TAG: job.key,
        runs.FOLDER_TAG: sweep.folder,
        "synthetic": str(job.config.data.path is None).lower(),
        "data_fingerprint": job.inputs.data,
        "code_version": f"{version('tweetlang')}+{sweep.code}",
        **_membership(sweep, job),
    }
    with running(client, sweep, sweep.experiment_id, job.label, tags) as run_id:
        values = flatten(job.config.stored())
        client.log_batch(run_id, params=[Param(key, str(value)) for key, value in values.items()])
        data = Dataset(Path(path).name, job.inputs.data[:8], "local", json.dumps({"uri": path}))
        client.log_inputs(run_id, [DatasetInput(data)])
        yield Recorder(client, run_id, job)


def reuse_finished(client: MlflowClient, sweep: Origin, job: Job) -> bool:
    """If a whole run of this job exists, make it part of the sweep. It keeps its name and files."""
    for run in runs.search(client, f"attributes.status = 'FINISHED' AND tags.`{runs.KEY_TAG}` = '{job.key}'"):
        if all(map(run.has, _NEEDED)) and (not run.truth_fingerprint or run.has("truth.parquet")):
            set_tags(client, run.id, _membership(sweep, job))
            return True
    return False


def close_abandoned(client: MlflowClient, sweep: Origin, starting: list[Job]) -> None:
    """Between launches, mark KILLED what nothing works on. Of another machine's runs, those now replaced."""
    keys, unended = {job.key for job in starting}, "attributes.status = 'RUNNING'"
    for run in runs.search(client, unended) + runs.search(client, unended, records_experiment()):
        owner, key = run.tags[runs.OWNER_TAG], run.tags.get(runs.KEY_TAG)  # a sweep's record has no key
        if (key and owner == sweep.owner) or (has_ended(owner) if is_local(owner) else key in keys):
            client.set_terminated(run.id, "KILLED")
    clear_scratch()


def set_tags(client: MlflowClient, run_id: str, tags: dict[str, str]) -> None:
    from mlflow.entities import RunTag

    client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()])


def _membership(sweep: Origin, job: Job) -> dict[str, str]:
    return {runs.MEMBER_TAG + sweep.id: f"{job.number} {job.name}"}
