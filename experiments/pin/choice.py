"""Choose the run to promote to production when `python -m experiments.pin` is given none.

It is the best run of the latest *sweep*, which is the last `python -m experiments.run` command. If that sweep
failed or is unfinished, the user gets an error, because silently taking an older sweep's best run would put
an unexpected model in production.
"""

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
    if sweep.record and not all(run.has("truth.parquet") for run in sweep.runs):
        # Without their evaluation posts the runs cannot be ranked again, so take the recorded winner.
        for run in sweep.runs:
            if run.id == sweep.record.tags.get(WINNER_TAG):
                return run
    return best_run(sweep.runs)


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
