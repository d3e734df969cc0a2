"""A stored sweep. Its record is an MLflow run in an experiment apart, so that searches find real runs alone.

A sweep of format 1 has no record, and is pieced together from the tags of its runs.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from experiments.processes import has_ended
from experiments.records.attempts import attempts
from experiments.records.runs import MEMBER_TAG, OWNER_TAG, Run, search
from experiments.store import experiment_name, remote_uri
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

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
    jobs: dict[int, dict[str, str]] = field(default_factory=dict)  # the choices of each, finished or not
    folder: str | None = None  # where it was started, if it has a record
    is_from_here: bool = True
    command: str = ""
    cause: str = ""  # of its refusal
    record: Run | None = None


def records_experiment() -> str:
    return f"{experiment_name()} sweeps"


def all_sweeps(client: MlflowClient) -> list[Sweep]:
    """Every sweep, whatever became of it, the oldest first."""
    sweeps = {}
    for each in attempts():
        status = "refused" if each.refusal else _status("RUNNING", each.owner)
        sweeps[each.id] = Sweep(each.id, status, command=each.command, cause=each.refusal)
    sweeps |= _stored(client)
    return [sweeps[each] for each in sorted(sweeps)]


def load_sweep(client: MlflowClient, name: str) -> Sweep:
    """One that is in the store, whatever is left of it."""
    found = _stored(client, f"tags.sweep = '{name}'", f"tags.`{MEMBER_TAG}{name}` != ''")
    return found.get(name, Sweep(name, "finished"))


def _stored(client: MlflowClient, which_records: str = "", which_runs: str = "") -> dict[str, Sweep]:
    experiment = client.get_experiment_by_name(experiment_name())
    if experiment and experiment.lifecycle_stage == "deleted":
        raise TweetlangError(
            f"The MLflow experiment '{experiment.name}' is deleted. python -m experiments.run restores it."
        )
    records = search(client, which_records, records_experiment())
    sweeps = {record.tags["sweep"]: _recorded(record) for record in records}
    members = []
    for run in search(client, which_runs):
        for name, place in _prefixed(run, MEMBER_TAG).items():
            number, _, job = place.partition(" ")
            sweep = sweeps.setdefault(name, Sweep(name, "finished", is_from_here=not remote_uri()))
            members.append((int(number), sweep, replace(run, name=job)))
    for member in sorted(members, key=lambda member: member[0]):
        _add(*member)
    return sweeps


def _recorded(record: Run) -> Sweep:
    tags = record.tags
    return Sweep(
        tags["sweep"],
        _status(record.info.status, tags[OWNER_TAG]),
        jobs={int(number): json.loads(job) for number, job in _prefixed(record, JOB_TAG).items()},
        folder=tags["folder"],
        is_from_here=not remote_uri() or tags["folder"] == str(Path.cwd()),  # a local store moves along
        command=tags["command"],
        cause=tags.get("error", ""),
        record=record,
    )


def _add(number: int, sweep: Sweep, run: Run) -> None:
    run.choices = sweep.jobs.setdefault(number, _choices_in(run.name, run.params))
    if run.info.status == "FINISHED":
        sweep.runs.append(run)
    elif run.info.status == "FAILED":
        sweep.failed.append((run.name, run.tags.get("error", "")))
    elif sweep.record is None:
        sweep.status = _status(run.info.status, run.tags[OWNER_TAG])


def _status(stored: str, owner: str) -> Status:
    return _STATUSES.get(stored) or ("killed" if has_ended(owner) else "running")


def _prefixed(run: Run, prefix: str) -> dict[str, str]:
    return {tag.removeprefix(prefix): value for tag, value in run.tags.items() if tag.startswith(prefix)}


def _choices_in(name: str, params: dict[str, str]) -> dict[str, str]:
    """The choices that a name such as `top_k=50 features=words` stands for."""
    choices = {}
    for short, value in re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=| retrained|$)", name):
        keys = [key for key in params if key.endswith(f".{short}") and short not in params]
        choices[keys[0] if len(keys) == 1 else short] = value
    return choices
