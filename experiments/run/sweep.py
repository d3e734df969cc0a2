"""A sweep from start to end: reuse what is finished, launch the rest, and compare."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import say
from experiments.pin.provenance import data_change
from experiments.records import Run
from experiments.records.attempts import Attempt
from experiments.records.runs import KEY_TAG
from experiments.records.sweeps import JOB_TAG, load_sweep, records_experiment
from experiments.run.arguments import STORED
from experiments.run.compose import Plan, Variant
from experiments.run.inputs import Inputs, code_fingerprint, identify, load_study
from experiments.run.launch import launch
from experiments.run.mlflow_run import (
    LONGEST_TAG,
    Job,
    Origin,
    close_abandoned,
    reuse_finished,
    running,
    set_tags,
)
from experiments.schema import DEFAULTS
from experiments.store import open_experiment, open_store
from tweetlang.runtime.cache import digest
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient


def run_sweep(plan: Plan, attempt: Attempt) -> None:
    """Raises if any job is left without a finished run, once the others are compared."""
    inputs = [identify(variant.config) for variant in plan.variants]
    named = {each.config.data.reviews for each in plan.variants}
    for path in named - {str(Path(DEFAULTS["data.reviews"]).absolute())}:
        if path and not Path(path).exists():
            say(f"There is no file {path}, so no reviews are used. data.reviews names it.")
    for stored, path in {(each.choices.get(STORED), each.config.data.path) for each in plan.variants}:
        if stored and path and (change := data_change(stored, path)):
            say(change)
    client = open_store()
    experiment, code = open_experiment(client), code_fingerprint()
    sweep = Origin(attempt.id, client.tracking_uri, experiment, attempt.owner, code, str(Path.cwd()))
    records = open_experiment(client, records_experiment())
    tags = {"folder": sweep.folder, "command": attempt.command[:LONGEST_TAG]}
    with running(client, sweep, records, f"Sweep {sweep.id}", tags) as record:
        attempt.hand_over()
        jobs = _Jobs(client, plan, sweep, record)
        if plan.space:
            from experiments.run.search import search

            search(plan, inputs[0], partial(jobs.runs_of, inputs[0]))
        else:
            jobs.complete(plan.variants, inputs)
        if len(jobs.failed) == len(jobs.by_key):
            raise jobs.failure()
    from experiments.compare.page import publish
    from experiments.compare.summary import as_text

    ended = load_sweep(client, sweep.id)
    print(f"\nSweep {sweep.id}\n{as_text(publish(client, ended), [ended])}")
    print("\nOpen the runs with: python -m experiments.ui")
    if jobs.failed:
        raise jobs.failure()


class _Jobs:
    """A sweep's jobs, which come all at once in a grid, and a few at a time in a search."""

    def __init__(self, client: MlflowClient, plan: Plan, sweep: Origin, record: str) -> None:
        self.client, self.plan, self.sweep, self.record = client, plan, sweep, record
        self.by_key: dict[str, Job] = {}
        self.failed: list[Job] = []
        self._introduced = False

    def complete(self, variants: list[Variant], inputs: list[Inputs]) -> list[Job]:
        """Each variant's job, once that is reused or has run. Equal variants share a job."""
        known = len(self.by_key)
        wanted = list(map(self._job, variants, inputs))
        jobs = list(self.by_key.values())[known:]
        choices = {f"{JOB_TAG}{job.number}": json.dumps(job.choices, ensure_ascii=False) for job in jobs}
        set_tags(self.client, self.record, choices)
        close_abandoned(self.client, self.sweep, jobs)
        pending = [
            job for job in jobs if job.config.rerun or not reuse_finished(self.client, self.sweep, job)
        ]
        if reused := len(jobs) - len(pending):
            say(f"Skipping {reused} of {len(jobs)} jobs, which are finished. rerun=true runs them again.")
        if pending:
            self._run(pending)
        return wanted

    def runs_of(self, inputs: Inputs, variants: list[Variant]) -> list[Run | None]:
        jobs = self.complete(variants, [inputs] * len(variants))
        runs = {run.tags[KEY_TAG]: run for run in load_sweep(self.client, self.sweep.id).runs}
        return [runs.get(job.key) for job in jobs]

    def failure(self) -> TweetlangError:
        names = ", ".join(job.name for job in self.failed)
        causes = {error for _, error in load_sweep(self.client, self.sweep.id).failed}
        cause = f". {causes.pop()}" if len(causes) == 1 else ""
        return TweetlangError(f"{len(self.failed)} of {len(self.by_key)} jobs failed: {names}{cause}")

    def _job(self, variant: Variant, inputs: Inputs) -> Job:
        key = digest(inputs.key, variant.config.settings(), self.sweep.code)
        return self.by_key.setdefault(
            key, Job(**vars(variant), number=len(self.by_key), inputs=inputs, key=key)
        )

    def _run(self, jobs: list[Job]) -> None:
        """Inputs that fail all the jobs leave no run."""
        firsts = {job.inputs: job for job in reversed(jobs)}
        if len(firsts) > 1:
            for job in firsts.values():
                job.introduces = True
        elif not self._introduced:
            say("\n".join(load_study(jobs[0].config, jobs[0].inputs).notes))
        self._introduced = True
        try:
            finished = launch(self.plan, self.sweep, jobs)
        finally:
            with suppress(Exception):  # the store may be what failed; the next sweep then closes them
                close_abandoned(self.client, self.sweep, [])
        self.failed += [job for job, done in zip(jobs, finished, strict=True) if not done]
