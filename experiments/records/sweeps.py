"""Read the sweeps that are stored in MLflow.

Each sweep has a record: an MLflow run that holds its command, its jobs and its result. Records are in an
experiment of their own, so that the table of runs shows only real runs. Tags on a run name its sweeps.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from experiments.processes import has_ended
from experiments.records.attempts import attempts
from experiments.records.old_formats import choices_from_name
from experiments.records.runs import MEMBER_TAG, OWNER_TAG, Run, search
from experiments.store import experiment_name, remote_uri
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

WINNER_TAG = "tweetlang.winner"  # the id of the sweep's best run, if the evidence supports one
JOB_TAG = "tweetlang.job."  # followed by a job's number; the value is its choices, as JSON
WARNINGS_TAG = "tweetlang.warnings"  # what the sweep said before it started, one warning to a line

Status = Literal["finished", "running", "killed", "refused"]
_STATUSES: dict[str, Status] = {"FINISHED": "finished", "FAILED": "refused", "KILLED": "killed"}


@dataclass
class Sweep:
    """One `python -m experiments.run` command and its runs. A single run is a sweep of one job."""

    id: str
    status: Status
    runs: list[Run] = field(default_factory=list)  # the finished ones, in job order
    failed: list[tuple[str, str]] = field(default_factory=list)  # each job's name, and its error
    jobs: dict[int, dict[str, str]] = field(default_factory=dict)  # every job's choices, by its number
    folder: str | None = None  # where it was started, if it has a record
    is_from_here: bool = True
    command: str = ""
    cause: str = ""  # why it was refused
    record: Run | None = None
    baselines: list[Run] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def records_experiment() -> str:
    return f"{experiment_name()} sweeps"


def all_sweeps(client: MlflowClient) -> list[Sweep]:
    """Return every sweep, including refused and killed ones, oldest first."""
    sweeps = {}
    for each in attempts():
        status = "refused" if each.refusal else _status("RUNNING", each.owner)
        sweeps[each.id] = Sweep(each.id, status, command=each.command, cause=each.refusal)
    sweeps |= _stored(client)
    return [sweeps[each] for each in sorted(sweeps)]


def load_sweep(client: MlflowClient, name: str) -> Sweep:
    """Return the sweep with this id, without those of its runs that have been deleted."""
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
        is_from_here=not remote_uri() or tags["folder"] == str(Path.cwd()),  # a local store may have moved
        command=tags["command"],
        cause=tags.get("error", ""),
        record=record,
        warnings=tags.get(WARNINGS_TAG, "").splitlines(),
    )


def _add(number: int, sweep: Sweep, run: Run) -> None:
    """File a run under the sweep by its kind and status. A sweep without a record takes that status."""
    if run.is_baseline:
        sweep.baselines[:0] = [run] * (run.info.status == "FINISHED")
        return
    run.choices = sweep.jobs.setdefault(number, choices_from_name(run.name, run.params))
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
