"""Find the run or sweep that a user means by an id, a name, or nothing at all."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from experiments.command import say
from experiments.records.runs import KEY_TAG, Run, readable, search
from experiments.records.sweeps import Sweep, all_sweeps
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

_SHORTEST_PREFIX = 4
_MOST_LISTED = 5


def last_sweep(client: MlflowClient) -> Sweep:
    """Return the last sweep that was started, even if it failed. This folder's sweeps come first."""
    return _opened(_newest(all_sweeps(client)))


def find_sweep(client: MlflowClient, wanted: str | None = None) -> Sweep:
    """Return the sweep with this id or, by default, the latest one that has a finished run."""
    if wanted is None:
        return _opened(_newest([sweep for sweep in all_sweeps(client) if sweep.runs]))
    sweep = next((each for each in all_sweeps(client) if each.id == wanted), None)
    if sweep is None:
        raise TweetlangError(f"There is no sweep '{wanted}'. See python -m experiments.compare --list")
    if not sweep.runs:
        raise TweetlangError(f"Sweep {wanted} has no finished run. {sweep.cause}".strip())
    return _opened(sweep)


def latest_runs(client: MlflowClient) -> list[Run]:
    """Return the latest sweep's runs in job order, including those that it reused."""
    return find_sweep(client).runs


def find_run(client: MlflowClient, wanted: str, *, latest_wins: bool = False) -> Run:
    """Return the finished run with this id, start of an id, or name. Baselines are refused.

    A name that several runs share is refused too. With `latest_wins`, which suits commands that overwrite
    nothing, such a name means the run in the latest sweep.
    """
    sweeps = [sweep for sweep in all_sweeps(client) if sweep.runs]
    members = [(sweep, run) for sweep in sweeps for run in sweep.runs]
    if named := [(sweep, run) for sweep, run in members if wanted in (run.name, run.info.run_name)]:
        return readable(_only(wanted, named, _newest(sweeps), latest_wins))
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
    as_first_named = (run for _, run in members if run.id == matches[0].id)
    return readable(next(as_first_named, matches[0]))


def _newest(sweeps: list[Sweep]) -> Sweep:
    if not sweeps:
        raise TweetlangError("There is no finished run yet. Start with python -m experiments.run.")
    return max(sweeps, key=lambda sweep: (sweep.is_from_here, sweep.id))


def _opened(sweep: Sweep) -> Sweep:
    return replace(sweep, runs=list(map(readable, sweep.runs)))


def _only(name: str, named: list[tuple[Sweep, Run]], latest: Sweep, latest_wins: bool) -> Run:
    """Pick the one run that a name means. Reruns of a job give the same model, so they count as one."""
    by_job = {run.tags[KEY_TAG]: (sweep, run) for sweep, run in named}
    found = sorted(by_job.values(), key=lambda each: (each[0] is latest, each[0].id), reverse=True)
    sweep, run = found[0]
    if len(found) == 1:
        return run
    if latest_wins and sweep is latest:
        say(f"{len(found)} runs are named {name}. This is the latest sweep's, {run.id[:8]}.")
        return run
    listed = [
        f"{run.id[:8]} (target {run.target}, {'the latest sweep' if sweep is latest else sweep.id})"
        for sweep, run in found[:_MOST_LISTED]
    ]
    more = " and older ones" if len(found) > _MOST_LISTED else ""
    raise TweetlangError(f"{len(found)} runs are named '{name}': {', '.join(listed)}{more}. Give an id.")
