"""Choose the run when `pin` is given none: the winner of the latest sweep, and never of an older one."""

from mlflow import MlflowClient

from experiments.command import say
from experiments.compare.winner import best_run
from experiments.pin.place import Place
from experiments.records import Run, Sweep
from experiments.records.sweeps import WINNER_TAG, last_sweep
from tweetlang.runtime.errors import TweetlangError


def latest_winner(client: MlflowClient, place: Place) -> Run:
    """Return the latest sweep's winner, or raise an error if that sweep has not finished."""
    sweep = last_sweep(client)
    if sweep.status != "finished" or not sweep.runs:
        command = f" ({sweep.command})" if sweep.command else ""
        advice = f"or name a run: {place.command} RUN. Nothing was changed."
        raise TweetlangError(f"The latest sweep{command} {_trouble(sweep)}, {advice}")
    if not sweep.is_from_here:
        where = f", started in {sweep.folder}" if sweep.folder else ""
        say(f"No sweep was started in this folder, so this is the store's latest: {sweep.id}{where}.")
    if sweep.failed:
        say(f"These jobs failed, and are not among the runs: {', '.join(job for job, _ in sweep.failed)}.")
    return _winner_as_recorded(sweep) or best_run(sweep.runs)


def _winner_as_recorded(sweep: Sweep) -> Run | None:
    """Return the winner that the sweep recorded, if its runs' truth is deleted and cannot rank them again."""
    if sweep.record is None or all(run.has("truth.parquet") for run in sweep.runs):
        return None
    return next((run for run in sweep.runs if run.id == sweep.record.tags.get(WINNER_TAG)), None)


def _trouble(sweep: Sweep) -> str:
    """Say what became of an unfinished sweep, and what to do about it."""
    progress = f", with {len(sweep.runs)} of {len(sweep.jobs)} jobs finished" if sweep.jobs else ""
    stop = "" if sweep.cause.endswith((".", "?")) else "."
    return {
        "running": f"is still running{progress}. Wait for it",
        "killed": f"was killed{progress}. Repeat it to finish it",
        "refused": f"was refused: {sweep.cause}{stop} Fix and repeat it",
        "finished": "has no finished run. Repeat it",
    }[sweep.status]
