"""A stored sweep. Its record is an MLflow run in an experiment apart, so that searches find real runs alone.

A sweep of format 1 has no record, and is pieced together from the tags of its runs.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from experiments.processes import has_ended, scratch_folder
from experiments.records.attempts import Attempt, attempts
from experiments.records.runs import OWNER_TAG, Run, as_run, places, readable, search, search_in
from experiments.store import experiment_name, remote_uri
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as StoredRun

REPORT_ARTIFACT = "report.html"
JOB_TAG = "tweetlang.job."  # and the job's number; the value is its choices, as JSON
NO_RUNS = "There is no finished run yet. Start with python -m experiments.run."

Status = Literal["finished", "running", "killed", "refused"]
_STATUSES: dict[str, Status] = {"FINISHED": "finished", "FAILED": "refused", "KILLED": "killed"}


@dataclass
class Failure:
    name: str
    choices: dict[str, str]
    error: str


@dataclass
class Sweep:
    id: str
    status: Status
    runs: list[Run] = field(default_factory=list)  # those that finished, in job order, as named here
    failed: list[Failure] = field(default_factory=list)
    jobs: list[dict[str, str]] = field(default_factory=list)  # the choices of each, finished or not
    folder: str | None = None  # where it was started; format 1 does not say
    is_from_here: bool = True
    command: str = ""
    cause: str = ""  # of its refusal
    record: str | None = None  # the id of its own MLflow run

    @property
    def swept(self) -> list[str]:
        """The keys and groups whose choice differs between the jobs."""
        keys = dict.fromkeys(key for job in self.jobs for key in job)
        return [key for key in keys if len({job.get(key) for job in self.jobs}) > 1]

    def store_report(self, page: str) -> None:
        """Keep the report in the record and in the runs that this sweep made."""
        client = self.runs[0].client
        holders = [run.id for run in self.runs if run.tags["sweep"] == self.id]
        with scratch_folder() as folder:
            (folder / REPORT_ARTIFACT).write_text(page, "utf-8")
            for holder in filter(None, [self.record, *holders]):
                client.log_artifact(holder, str(folder / REPORT_ARTIFACT))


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


def find_sweep(client: MlflowClient, wanted: str) -> Sweep:
    for sweep in all_sweeps(client):
        if sweep.id == wanted:
            return opened(sweep)
    raise TweetlangError(f"There is no sweep '{wanted}'. See python -m experiments.compare --list")


def last_sweep(client: MlflowClient) -> Sweep:
    """The last sweep to start, whatever became of it: of this folder's, if it has any."""
    return opened(newest(all_sweeps(client)))


def newest(sweeps: list[Sweep]) -> Sweep:
    if not sweeps:
        raise TweetlangError(NO_RUNS)
    return max(sweeps, key=lambda sweep: (sweep.is_from_here, sweep.id))


def opened(sweep: Sweep) -> Sweep:
    for run in sweep.runs:
        readable(run)
    return sweep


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
            sweep.failed.append(Failure(job_name, choices, stored.data.tags.get("error", "")))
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
