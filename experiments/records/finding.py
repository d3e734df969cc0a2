"""From what a user types, or leaves out, to finished runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from experiments.command import say
from experiments.records.runs import KEY_TAG, Run, as_run, readable, search
from experiments.records.sweeps import Sweep, all_sweeps, newest, opened
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

_SHORTEST_PREFIX = 4
_MOST_LISTED = 5


def latest_sweep(client: MlflowClient) -> str:
    """The last sweep to start, of those that have a finished run: of this folder's, if it has any."""
    return newest(_with_runs(client)).id


def sweep_runs(client: MlflowClient, sweep: str) -> list[Run]:
    """The sweep's finished runs in job order, those that it reused too, under their names in that sweep."""
    sweeps = _with_runs(client)
    for each in sweeps:
        if each.id == sweep:
            return opened(each).runs
    raise TweetlangError(f"No sweep '{sweep}' has a finished run. The latest is {newest(sweeps).id}.")


def latest_runs(client: MlflowClient) -> list[Run]:
    return opened(newest(_with_runs(client))).runs


def find_run(client: MlflowClient, wanted: str, *, latest_wins: bool = False) -> Run:
    """The finished run with this id or start of an id, or this name in any sweep or in MLflow.

    A name that different runs share is refused. With `latest_wins`, which suits a command that replaces
    nothing, it means the latest sweep's run, if that has one.
    """
    stored = {run.info.run_id: run for run in search(client)}
    sweeps = _with_runs(client)
    members = [(sweep, run) for sweep in sweeps for run in sweep.runs]
    if named := [each for each in members if wanted in (each[1].name, stored[each[1].id].info.run_name)]:
        return readable(_only(wanted, named, newest(sweeps), latest_wins))
    matches = [
        run for key, run in stored.items() if len(wanted) >= _SHORTEST_PREFIX and key.startswith(wanted)
    ]
    if not matches:
        raise TweetlangError(f"No finished run has the id or name '{wanted}'.")
    if len(matches) > 1:
        raise TweetlangError(f"{len(matches)} runs' ids start with '{wanted}'. Give more of the id.")
    if (status := matches[0].info.status) != "FINISHED":
        raise TweetlangError(f"Run {wanted} did not finish: it is {status}.")
    as_first_named = (run for _, run in members if run.id == matches[0].info.run_id)
    return readable(next(as_first_named, None) or as_run(client, matches[0]))


def _with_runs(client: MlflowClient) -> list[Sweep]:
    return [sweep for sweep in all_sweeps(client) if sweep.runs]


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
