"""A sweep from start to end: reuse what is finished, launch the rest, and compare."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import say
from experiments.records import find_sweep
from experiments.records.attempts import Attempt
from experiments.run.composing import Plan
from experiments.run.inputs import code_fingerprint, identify, load_study
from experiments.run.launching import launch
from experiments.run.recording import recorded
from experiments.run.tracking import Job, Origin, close_abandoned, reuse_finished
from experiments.schema import DEFAULTS
from experiments.store import open_experiment, open_store
from tweetlang.cache import digest
from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient


def run_sweep(plan: Plan, attempt: Attempt) -> int:
    """The exit code: 0 if every job has a finished run."""
    code = code_fingerprint()
    jobs = _jobs(plan, code)
    for path in {job.config.data.reviews for job in jobs} - {str(Path(DEFAULTS["data.reviews"]).absolute())}:
        if path and not Path(path).exists():
            say(f"There is no file {path}, so no reviews are used. data.reviews names it.")
    client = open_store()
    sweep = Origin(
        attempt.id, client.tracking_uri, open_experiment(client), attempt.owner, code, str(Path.cwd())
    )
    with recorded(client, attempt, plan.own_folder) as record:
        record.add(jobs)
        close_abandoned(client, jobs)
        pending = [job for job in jobs if job.config.rerun or not reuse_finished(client, sweep, job)]
        if reused := len(jobs) - len(pending):
            say(
                f"Skipping {reused} of {len(jobs)} jobs, which are finished already. "
                "rerun=true runs them again."
            )
        failed = _run(client, plan, sweep, pending) if pending else []
        failures = f"{len(failed)} of {len(jobs)} jobs failed: {', '.join(failed)}"
        if len(failed) == len(jobs):
            raise TweetlangError(failures)
    _summarise(client, sweep)
    if failed:
        raise TweetlangError(failures)
    return 0


def _jobs(plan: Plan, code: str) -> list[Job]:
    """A job for each variant that differs from those before it."""
    jobs: dict[str, Job] = {}
    for variant in plan.variants:
        inputs = identify(variant.config)
        key = digest(inputs.key, variant.config.settings(), code)
        jobs.setdefault(key, Job(len(jobs), variant.naming, variant.config, inputs, key))
    return list(jobs.values())


def _run(client: MlflowClient, plan: Plan, sweep: Origin, jobs: list[Job]) -> list[str]:
    """Run the jobs, and name those that failed. Inputs that fail them all leave no run."""
    firsts = {job.inputs: job for job in reversed(jobs)}
    if len(firsts) == 1:
        say("\n".join(load_study(jobs[0].config, jobs[0].inputs).notes))
    else:
        for job in firsts.values():
            job.introduces = True
    try:
        finished = launch(plan, sweep, jobs)
    finally:
        with suppress(Exception):  # the store may be what failed; the next sweep then closes them
            close_abandoned(client, jobs, ending=sweep)
    return [job.name for job, done in zip(jobs, finished, strict=True) if not done]


def _summarise(client: MlflowClient, sweep: Origin) -> None:
    from experiments.compare import publish

    print(f"\nSweep {sweep.id}\n{publish(client, find_sweep(client, sweep.id))}")
    print("\nOpen the runs with: python -m experiments.ui")
