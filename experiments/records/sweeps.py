"""A stored sweep. Its record is an MLflow run in an experiment apart, so that searches find real runs alone.

A sweep of format 1 has no record, and is pieced together from the tags of its runs.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from experiments.processes import has_ended
from experiments.records.attempts import Attempt, attempts
from experiments.records.runs import MEMBER_TAG, OWNER_TAG, Run, as_run, places, search, search_in
from experiments.store import experiment_name, remote_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as StoredRun

WINNER_TAG = "tweetlang.winner"  # the id of its best run, if it has a sound one
JOB_TAG = "tweetlang.job."  # and the job's number; the value is its choices, as JSON

Status = Literal["finished", "running", "killed", "refused"]
_STATUSES: dict[str, Status] = {"FINISHED": "finished", "FAILED": "refused", "KILLED": "killed"}


@dataclass
class Sweep:
    id: str
    status: Status
    runs: list[Run] = field(default_factory=list)  # those that finished, in job order, as named here
    failed: list[tuple[str, str]] = field(default_factory=list)  # each job's name, and its error
    jobs: list[dict[str, str]] = field(default_factory=list)  # the choices of each, finished or not
    folder: str | None = None  # where it was started; format 1 does not say
    is_from_here: bool = True
    command: str = ""
    cause: str = ""  # of its refusal
    record: str | None = None  # the id of its own MLflow run


def records_experiment() -> str:
    return f"{experiment_name()} sweeps"


def all_sweeps(client: MlflowClient) -> list[Sweep]:
    """Every sweep, whatever became of it, the oldest first."""
    members: dict[str, list[StoredRun]] = {}
    for stored in search(client):
        for sweep in places(stored):
            members.setdefault(sweep, []).append(stored)
    records = {record.data.tags["sweep"]: record for record in stored_records(client)}
    sweeps = {each.id: _attempted(each) for each in attempts()}
    for sweep in members | records:
        sweeps[sweep] = _assemble(client, sweep, records.get(sweep), members.get(sweep, []))
    return [sweeps[each] for each in sorted(sweeps)]


def load_sweep(client: MlflowClient, name: str) -> Sweep:
    """One that is in the store, whatever is left of it."""
    records = stored_records(client, f"tags.sweep = '{name}'")
    members = search(client, f"tags.`{MEMBER_TAG}{name}` != ''")
    return _assemble(client, name, next(iter(records), None), list(members))


def stored_records(client: MlflowClient, condition: str = "") -> list[StoredRun]:
    experiment = client.get_experiment_by_name(records_experiment())
    if experiment is None or experiment.lifecycle_stage == "deleted":
        return []
    return list(search_in(client, experiment.experiment_id, condition))


def _attempted(attempt: Attempt) -> Sweep:
    status = "refused" if attempt.refusal else _unended(attempt.owner)
    return Sweep(attempt.id, status, folder=str(Path.cwd()), command=attempt.command, cause=attempt.refusal)


def _assemble(client: MlflowClient, name: str, record: StoredRun | None, members: list[StoredRun]) -> Sweep:
    sweep = _recorded(record) if record else _unrecorded(name, members)
    tags = record.data.tags.items() if record else []
    jobs = {int(tag.removeprefix(JOB_TAG)): json.loads(job) for tag, job in tags if tag.startswith(JOB_TAG)}
    for stored in sorted(members, key=lambda stored: places(stored)[name]):
        number, job_name = places(stored)[name]
        choices = jobs.setdefault(number, _choices_in(job_name, stored.data.params))
        if stored.info.status == "FINISHED":
            sweep.runs.append(as_run(client, stored, job_name))
            sweep.runs[-1].choices = choices
        elif stored.info.status == "FAILED":
            sweep.failed.append((job_name, stored.data.tags.get("error", "")))
    sweep.jobs = [jobs[number] for number in sorted(jobs)]
    return sweep


def _recorded(record: StoredRun) -> Sweep:
    info, tags = record.info, record.data.tags
    return Sweep(
        tags["sweep"],
        _STATUSES.get(info.status) or _unended(tags[OWNER_TAG]),
        folder=tags["folder"],
        is_from_here=not remote_uri() or tags["folder"] == str(Path.cwd()),  # a local store moves along
        command=tags["command"],
        cause=tags.get("error", ""),
        record=info.run_id,
    )


def _unrecorded(name: str, members: list[StoredRun]) -> Sweep:
    sweep = Sweep(name, "finished", is_from_here=not remote_uri())
    for stored in members:
        if stored.info.status == "KILLED":
            sweep.status = "killed"
        elif stored.info.status == "RUNNING":
            sweep.status = _unended(stored.data.tags[OWNER_TAG])
    return sweep


def _unended(owner: str) -> Status:
    return "killed" if has_ended(owner) else "running"


def _choices_in(name: str, params: dict[str, str]) -> dict[str, str]:
    """The choices that a name such as `top_k=50 features=words` stands for."""
    choices = {}
    for short, value in re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=| retrained|$)", name):
        keys = [key for key in params if key.endswith(f".{short}") and short not in params]
        choices[keys[0] if len(keys) == 1 else short] = value
    return choices
