"""The life of an MLflow run: it ends FINISHED only once all of it is stored."""

from __future__ import annotations

import json
import shutil
import socket
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from experiments.command import describe, is_expected, stop_if_interrupted
from experiments.records import FINISHED, FORMAT_TAG, MEMBER_TAG, RUN_FORMAT, search
from experiments.run.inputs import SYNTHETIC, Inputs
from experiments.schema import Config, flatten

if TYPE_CHECKING:
    from mlflow import MlflowClient

    from tweetlang.evaluation.truth import Study

KEY_TAG, OWNER_TAG = "tweetlang.key", "tweetlang.owner"


@dataclass(frozen=True)
class Sweep:
    id: str
    tracking_uri: str
    experiment_id: str
    owner: str  # the process that started it
    code: str


@dataclass
class Job:
    number: int
    name: str
    config: Config
    inputs: Inputs
    key: str  # equal for jobs that give the same run
    introduces: bool = False  # whether it is for this job to say what its inputs are


class Recorder:
    """Writes to one run."""

    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self.client, self.run_id = client, run_id

    def study(self, study: Study) -> None:
        tags = {"truth": "none", "mlflow.note.content": _as_plain_markdown(study.notes)}
        if study.truth:
            tags |= {"truth": study.truth.description, "truth_fingerprint": study.truth.fingerprint}
        _set_tags(self.client, self.run_id, tags)

    def metrics(self, step: int, values: dict[str, float]) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        self.client.log_batch(self.run_id, [Metric(key, value, now, step) for key, value in values.items()])

    @contextmanager
    def files(self) -> Iterator[Path]:
        """A folder whose files become the run's artifacts."""
        folder = _scratch(self.run_id)
        folder.mkdir(mode=0o700)
        try:
            yield folder
            self.client.log_artifacts(self.run_id, str(folder))
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def tracked(client: MlflowClient, sweep: Sweep, job: Job) -> Iterator[Recorder]:
    tags = {
        FORMAT_TAG: str(RUN_FORMAT),
        KEY_TAG: job.key,
        OWNER_TAG: sweep.owner,
        "synthetic": str(job.config.data.path is None).lower(),
        "data_fingerprint": job.inputs.data,
        "code_version": f"{version('tweetlang')}+{sweep.code}",
        "mlflow.source.name": "experiments.run",
        **_membership(sweep, job),
    }
    run_id = client.create_run(sweep.experiment_id, tags=tags, run_name=job.name).info.run_id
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


def reuse_finished(client: MlflowClient, sweep: Sweep, job: Job) -> bool:
    """If a whole run of this job exists, make it part of the sweep."""
    for run in search(client, f"{FINISHED} AND tags.`{KEY_TAG}` = '{job.key}'"):
        if client.list_artifacts(run.info.run_id, "model"):
            _set_tags(client, run.info.run_id, {**_membership(sweep, job), "mlflow.runName": job.name})
            return True
    return False


def close_abandoned(client: MlflowClient, jobs: list[Job], ending: Sweep | None = None) -> None:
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
            shutil.rmtree(_scratch(run.info.run_id), ignore_errors=True)


def this_process() -> str:
    process = psutil.Process()
    return f"{socket.gethostname()} {process.pid} {_started(process)}"


def is_local(owner: str) -> bool:
    return owner.split()[0] == socket.gethostname()


def has_ended(owner: str) -> bool:
    _, pid, started = owner.split()
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - int(started)) > 1
    except psutil.Error:
        return True


def _started(process: psutil.Process) -> int:
    """Seconds since boot, which tell a process from a later one with its pid, whatever the clock does."""
    return round(process.create_time() - psutil.boot_time())


def _scratch(run_id: str) -> Path:
    return Path(tempfile.gettempdir(), f"tweetlang-{run_id}")


def _membership(sweep: Sweep, job: Job) -> dict[str, str]:
    return {"sweep": sweep.id, MEMBER_TAG + sweep.id: f"{job.number} {job.name}"}


def _set_tags(client: MlflowClient, run_id: str, tags: dict[str, str]) -> None:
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
    return "\n".join(f"    {line}" for line in lines)[:5000]
