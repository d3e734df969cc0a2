"""Read the sweeps that are stored in MLflow, and find the sweep or run that a user names.

A *sweep* is one `python -m experiments.run` command, and each config that it trains is a *job*. A job that an
earlier sweep has already trained reuses that MLflow run, so a run can belong to several sweeps. The run has a
tag for each of those sweeps, which holds the number and the name of its job in that sweep. A *baseline* is a
run that only scores an existing language detector. Sweep ids sort by starting time.

A sweep also has a *record*: an extra MLflow run that holds its command, its jobs and its results. Records are
kept in an experiment of their own, so that MLflow's table of runs shows only training runs. A sweep whose
record is missing is rebuilt from its runs' tags alone.

The *store* is MLflow's tracking store: a database in the working folder, or a server that several working
folders may share.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from experiments.attempts import attempts
from experiments.command import say
from experiments.processes import has_ended
from experiments.records.old_formats import choices_from_name
from experiments.records.runs import KEY_TAG, MEMBER_TAG, OWNER_TAG, Run, readable, search
from experiments.store import experiment_name, remote_uri
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

WINNER_TAG = "tweetlang.winner"  # the id of the sweep's best run, if the evidence supports one
JOB_TAG = "tweetlang.job."  # followed by a job's number; the value is its choices, as JSON
WARNINGS_TAG = "tweetlang.warnings"  # the warnings that the sweep printed as it started, one to a line

# A sweep is "refused" if an error, such as a bad config, stopped it or all its jobs.
Status = Literal["finished", "running", "killed", "refused"]
_STATUSES: dict[str, Status] = {"FINISHED": "finished", "FAILED": "refused", "KILLED": "killed"}

_SHORTEST_PREFIX = 4  # the fewest characters of a run's id that a user may give
_MOST_LISTED = 5  # the most runs that an error message lists


@dataclass
class Sweep:
    """One `python -m experiments.run` command and its runs. A single run is a sweep of one job."""

    id: str
    status: Status
    runs: list[Run] = field(default_factory=list)  # the finished ones, in job order
    failed: list[tuple[str, str]] = field(default_factory=list)  # each job's name, and its error
    jobs: dict[int, dict[str, str]] = field(default_factory=dict)  # every job's overrides, by its number
    folder: str | None = None  # where it was started, if it has a record
    is_from_here: bool = True  # False if it was started in another folder that shares the store
    command: str = ""
    cause: str = ""  # why it was refused
    record: Run | None = None
    baselines: list[Run] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def records_experiment() -> str:
    """Return the name of the MLflow experiment that holds the sweeps' records."""
    return f"{experiment_name()} sweeps"


def all_sweeps(client: MlflowClient) -> list[Sweep]:
    """Return every sweep, oldest first, including those that failed before they reached the store."""
    sweeps = {}
    # An attempt is a local file that stands for a sweep until the sweep has a record. Its `owner` identifies
    # the sweep's process, and its `refusal` is the error that stopped the sweep, if any.
    for each in attempts():
        status = "refused" if each.refusal else _status("RUNNING", each.owner)
        sweeps[each.id] = Sweep(each.id, status, command=each.command, cause=each.refusal)
    return sorted((sweeps | _read_sweeps(client)).values(), key=lambda sweep: sweep.id)


def load_sweep(client: MlflowClient, name: str) -> Sweep:
    """Return the sweep with this id, without those of its runs that have been deleted."""
    found = _read_sweeps(client, f"tags.sweep = '{name}'", f"tags.`{MEMBER_TAG}{name}` != ''")
    return found.get(name, Sweep(name, "finished"))


def _read_sweeps(client: MlflowClient, which_records: str = "", which_runs: str = "") -> dict[str, Sweep]:
    """Assemble sweeps, by their ids, from the records and the runs that match two MLflow filters."""
    experiment = client.get_experiment_by_name(experiment_name())
    if experiment and experiment.lifecycle_stage == "deleted":
        raise TweetlangError(f"The MLflow experiment '{experiment.name}' is deleted. A sweep restores it.")
    records = search(client, which_records, records_experiment())
    sweeps = {record.tags["sweep"]: _from_record(record) for record in records}
    members = []
    for run in search(client, which_runs):
        for sweep_id, job in _tags_under(run, MEMBER_TAG).items():
            number, _, job_name = job.partition(" ")
            sweep = sweeps.setdefault(sweep_id, Sweep(sweep_id, "finished", is_from_here=not remote_uri()))
            members.append((int(number), sweep, replace(run, name=job_name)))
    for job_number, sweep, run in sorted(members, key=lambda member: member[0]):
        _add_run(job_number, sweep, run)
    return sweeps


def _from_record(record: Run) -> Sweep:
    """Make a sweep, as yet without its runs, from its record."""
    tags = record.tags
    sweep = Sweep(tags["sweep"], _status(record.info.status, tags[OWNER_TAG]), record=record)
    sweep.jobs = {int(number): json.loads(job) for number, job in _tags_under(record, JOB_TAG).items()}
    sweep.folder, sweep.command, sweep.cause = tags["folder"], tags["command"], tags.get("error", "")
    # Every sweep in a local store counts as started here, because the folder may have been moved since.
    sweep.is_from_here = not remote_uri() or sweep.folder == str(Path.cwd())
    sweep.warnings = tags.get(WARNINGS_TAG, "").splitlines()
    return sweep


def _add_run(number: int, sweep: Sweep, run: Run) -> None:
    """Add the run of job `number` to the sweep's baselines, finished runs or failures.

    If the run is unfinished and the sweep has no record, the run's status becomes the sweep's.
    """
    if run.is_baseline:
        if run.info.status == "FINISHED":
            sweep.baselines.insert(0, run)
        return
    run.choices = sweep.jobs.setdefault(number, choices_from_name(run.name, run.params))
    if run.info.status == "FINISHED":
        sweep.runs.append(run)
    elif run.info.status == "FAILED":
        sweep.failed.append((run.name, run.tags.get("error", "")))
    elif sweep.record is None:
        sweep.status = _status(run.info.status, run.tags[OWNER_TAG])


def _status(stored: str, owner: str) -> Status:
    """Translate MLflow's status. A killed run stays RUNNING, so check whether its process, `owner`, lives."""
    return _STATUSES.get(stored) or ("killed" if has_ended(owner) else "running")


def _tags_under(run: Run, prefix: str) -> dict[str, str]:
    """Return the run's tags that start with the prefix, without that prefix."""
    return {tag.removeprefix(prefix): value for tag, value in run.tags.items() if tag.startswith(prefix)}


def last_sweep(client: MlflowClient) -> Sweep:
    """Return the last sweep that was started, even if it failed. Sweeps from this folder are preferred."""
    return _check_readable(_newest(all_sweeps(client)))


def find_sweep(client: MlflowClient, wanted: str | None = None) -> Sweep:
    """Return the sweep with this id or, by default, the latest one that has a finished run."""
    if wanted is None:
        return _check_readable(_newest([sweep for sweep in all_sweeps(client) if sweep.runs]))
    sweep = next((each for each in all_sweeps(client) if each.id == wanted), None)
    if sweep is None:
        raise TweetlangError(f"There is no sweep '{wanted}'. See python -m experiments.compare --list")
    if not sweep.runs:
        raise TweetlangError(f"Sweep {wanted} has no finished run. {sweep.cause}".strip())
    return _check_readable(sweep)


def latest_runs(client: MlflowClient) -> list[Run]:
    """Return the latest sweep's runs in job order, including those that it reused."""
    return find_sweep(client).runs


def find_run(client: MlflowClient, wanted: str, *, latest_wins: bool = False) -> Run:
    """Return the finished run with this id, start of an id, or name. Baselines are refused.

    A name that several runs share is refused too. With `latest_wins`, such a name means the run in the latest
    sweep, if that sweep has one. This suits commands that overwrite nothing, where a wrong guess does no
    harm.
    """
    sweeps = [sweep for sweep in all_sweeps(client) if sweep.runs]
    members = [(sweep, run) for sweep in sweeps for run in sweep.runs]
    if named := [(sweep, run) for sweep, run in members if wanted in (run.name, run.info.run_name)]:
        return readable(_resolve_name(wanted, named, _newest(sweeps), latest_wins))
    matches = [run for run in search(client) if len(wanted) >= _SHORTEST_PREFIX and run.id.startswith(wanted)]
    baselines = (run.name.removeprefix("baseline: ") for sweep in sweeps for run in sweep.baselines)
    if wanted.removeprefix("baseline: ") in baselines or any(run.is_baseline for run in matches):
        raise TweetlangError(f"'{wanted}' is a baseline. It has scores, but no model or labels to use.")
    if not matches:
        raise TweetlangError(f"No finished run has the id or name '{wanted}'.")
    if len(matches) > 1:
        raise TweetlangError(f"{len(matches)} runs' ids start with '{wanted}'. Give more of the id.")
    if (status := matches[0].info.status) != "FINISHED":
        raise TweetlangError(f"Run {wanted} did not finish: it is {status}.")
    # Prefer the run as its earliest sweep lists it, since that has the job's name and overrides.
    return readable(next((run for _, run in members if run.id == matches[0].id), matches[0]))


def _newest(sweeps: list[Sweep]) -> Sweep:
    """Return the latest sweep, preferring those that were started in this folder."""
    if not sweeps:
        raise TweetlangError("There is no finished run yet. Start with python -m experiments.run.")
    return max(sweeps, key=lambda sweep: (sweep.is_from_here, sweep.id))


def _check_readable(sweep: Sweep) -> Sweep:
    """Return the sweep after checking that this release can read all its runs."""
    return replace(sweep, runs=list(map(readable, sweep.runs)))


def _resolve_name(name: str, named: list[tuple[Sweep, Run]], latest: Sweep, latest_wins: bool) -> Run:
    """Pick the one run that a name means, or raise if the name is ambiguous.

    `named` holds the runs with that name, each with its sweep. Runs with the same `KEY_TAG` had the same
    config and inputs, and so gave the same model. They count as one.
    """
    # Of the runs with one key, the dict keeps the last, so those of the `latest` sweep go last.
    distinct = {pair[1].tags[KEY_TAG]: pair for pair in sorted(named, key=lambda pair: pair[0] is latest)}
    # Put the run of the `latest` sweep first, and the others from new to old.
    found = sorted(distinct.values(), key=lambda pair: (pair[0] is latest, pair[0].id), reverse=True)
    sweep, run = found[0]
    if len(found) == 1:
        return run
    if latest_wins and sweep is latest:
        say(f"{len(found)} runs are named {name}. This is the latest sweep's, {run.id[:8]}.")
        return run
    titles = {latest.id: "the latest sweep"}
    listed = [f"{run.id[:8]} (target {run.target}, {titles.get(each.id, each.id)})" for each, run in found]
    some = ", ".join(listed[:_MOST_LISTED]) + (" and older ones" if len(found) > _MOST_LISTED else "")
    raise TweetlangError(f"{len(found)} runs are named '{name}': {some}. Give an id.")
