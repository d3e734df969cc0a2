"""Writing a sweep's record, which experiments/records/sweeps.py reads."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import describe, stop_if_interrupted
from experiments.mlflow_internals import SOURCE
from experiments.processes import has_ended
from experiments.records.attempts import Attempt
from experiments.records.runs import FORMAT_TAG, OWNER_TAG, RUN_FORMAT
from experiments.records.sweeps import JOB_TAG, records_experiment, stored_records
from experiments.run.tracking import Job, WorkerKilled, set_tags
from experiments.store import open_experiment

if TYPE_CHECKING:
    from mlflow import MlflowClient

_LONGEST_TAG = 5000  # that MLflow's databases hold


@dataclass
class Record:
    client: MlflowClient
    run_id: str

    def add(self, jobs: list[Job]) -> None:
        tags = {f"{JOB_TAG}{job.number}": json.dumps(job.naming.choices, ensure_ascii=False) for job in jobs}
        set_tags(self.client, self.run_id, tags)


@contextmanager
def recorded(client: MlflowClient, attempt: Attempt) -> Iterator[Record]:
    """The record is FINISHED once every job has had its turn, and FAILED if no job gave a run."""
    experiment = open_experiment(client, records_experiment())
    for record in stored_records(client, "attributes.status = 'RUNNING'"):
        if has_ended(record.data.tags[OWNER_TAG]):
            client.set_terminated(record.info.run_id, "KILLED")
    tags = {
        FORMAT_TAG: str(RUN_FORMAT),
        OWNER_TAG: attempt.owner,
        "sweep": attempt.id,
        "folder": str(Path.cwd()),
        "command": attempt.command[:_LONGEST_TAG],
        **SOURCE,
    }
    run_id = client.create_run(experiment, tags=tags, run_name=f"Sweep {attempt.id}").info.run_id
    status = "KILLED"
    try:
        attempt.hand_over()
        yield Record(client, run_id)
    except BaseException as error:
        with suppress(Exception, KeyboardInterrupt):  # the store may be what failed
            stop_if_interrupted()
            if isinstance(error, Exception):
                client.set_tag(run_id, "error", describe(error)[:_LONGEST_TAG])
                status = "KILLED" if isinstance(error, WorkerKilled) else "FAILED"
        with suppress(Exception):
            client.set_terminated(run_id, status)
        raise
    client.set_terminated(run_id, "FINISHED")
