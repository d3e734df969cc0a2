"""From what a user types, or leaves out, to finished runs."""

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
    """The last sweep to start, whatever became of it: of this folder's, if it has any."""
    return _opened(_newest(all_sweeps(client)))


def find_sweep(client: MlflowClient, wanted: str | None = None) -> Sweep:
    """A sweep that has a finished run: by default the last to start, of this folder's if it has any."""
    if wanted is None:
        return _opened(_newest([sweep for sweep in all_sweeps(client) if sweep.runs]))
    sweep = next((each for each in all_sweeps(client) if each.id == wanted), None)
    if sweep is None:
        raise TweetlangError(f"There is no sweep '{wanted}'. See python -m experiments.compare --list")
    if not sweep.runs:
        raise TweetlangError(f"Sweep {wanted} has no finished run. {sweep.cause}".strip())
    return _opened(sweep)


def latest_runs(client: MlflowClient) -> list[Run]:
    """In job order, those that the sweep reused too, under their names in that sweep."""
    return find_sweep(client).runs


def find_run(client: MlflowClient, wanted: str, *, latest_wins: bool = False) -> Run:
    """The finished run with this id or start of an id, or this name in any sweep or in MLflow.

    A name that different runs share is refused. With `latest_wins`, which suits a command that replaces
    nothing, it means the latest sweep's run, if that has one.
    """
    sweeps = [sweep for sweep in all_sweeps(client) if sweep.runs]
    members = [(sweep, run) for sweep in sweeps for run in sweep.runs]
    if named := [(sweep, run) for sweep, run in members if wanted in (run.name, run.info.run_name)]:
        return readable(_only(wanted, named, _newest(sweeps), latest_wins))
    matches = [run for run in search(client) if len(wanted) >= _SHORTEST_PREFIX and run.id.startswith(wanted)]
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
    """Repeats of one job give one model, so the last stands for them all."""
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
    raise TweetlangError(
        f"{len(found)} runs are named '{name}': {', '.join(listed)}{more}. Give the id of one."
    )
