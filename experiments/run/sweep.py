"""Run a sweep from start to end: reuse finished runs, launch the other jobs, and compare the results.

A *sweep* is one `python -m experiments.run` command. Its `Plan` is either a *grid* of configs, or a *search*
in which Optuna proposes them. Each config, or *variant*, becomes a *job*, and each job becomes an MLflow run.
The sweep itself has a further MLflow run, its *record*, which holds its command, its warnings and its result
page.

A job's `Inputs` are the fingerprints of the files that it reads. From those files, `load_study` builds the
training posts and the *truth*, which is the held-out evaluation set. A job's *judge* is the field, function
or language model that training may ask for the languages of doubtful posts.
"""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path

from experiments.attempts import Attempt
from experiments.command import say
from experiments.compare.summary import as_text
from experiments.pin.provenance import data_change
from experiments.records.runs import KEY_TAG, Run
from experiments.records.sweeps import JOB_TAG, WARNINGS_TAG, load_sweep, records_experiment
from experiments.run import inert, mlflow_run
from experiments.run.arguments import STORED
from experiments.run.baselines import record_baselines
from experiments.run.compose import Plan, Variant
from experiments.run.inputs import Inputs, code_fingerprint, identify, judge_of, load_study
from experiments.run.launch import launch
from experiments.run.mlflow_run import Job, Origin, Recorder, close_abandoned, reuse_finished, running
from experiments.schema import DEFAULTS
from experiments.store import open_experiment, open_store
from tweetlang.runtime.cache import digest
from tweetlang.runtime.errors import TweetlangError


def run_sweep(plan: Plan, attempt: Attempt) -> None:
    """Run the plan and print the leaderboard. If a job failed, raise after comparing the others.

    `attempt` is the note on disk that this command has started. It gives the sweep its id, and is deleted as
    soon as the sweep has its record in MLflow.
    """
    inputs = [identify(variant.config) for variant in plan.variants]
    # Warn of a missing file of reviewed labels, except at the default path, where it is optional.
    review_files = {each.config.data.reviews for each in plan.variants}
    for path in review_files - {str(Path(DEFAULTS["data.reviews"]).absolute())}:
        if path and not Path(path).exists():
            say(f"data.reviews names {path}, which does not exist, so no reviews are used.")
    # If `config=FILE` names a promoted model, say if the posts differ from those that it was trained on.
    for stored, path in {(each.choices.get(STORED), each.config.data.path) for each in plan.variants}:
        if stored and path and (change := data_change(stored, path)):
            say(change)
    client = open_store()
    experiment, code = open_experiment(client), code_fingerprint()
    sweep = Origin(attempt.id, client.tracking_uri, experiment, attempt.owner, code, str(Path.cwd()))
    tags = {"folder": sweep.folder, "command": attempt.command}
    with running(sweep, f"Sweep {sweep.id}", tags, open_experiment(client, records_experiment())) as record:
        attempt.hand_over()
        jobs = _Jobs(plan, sweep, record)
        if plan.space:  # the ranges of a search
            from experiments.run.search import search

            if load_study(plan.variants[0].config, inputs[0]).truth is None:
                raise TweetlangError("A search needs truth. Give eval.gold, or review a sample of the posts.")
            search(plan, partial(jobs.runs_of, inputs[0]))
        else:
            jobs.complete(plan.variants, inputs)
        if len(jobs.failed) == len(jobs.by_key):
            raise jobs.failure()
    from experiments.compare.page import publish  # only now, as Matplotlib would add to the peak memory

    ended = load_sweep(client, sweep.id)
    print(f"\nSweep {sweep.id}\n{as_text(publish(client, ended), [ended])}")
    print("\nOpen the runs with: python -m experiments.ui")
    if jobs.failed:
        raise jobs.failure()


class _Jobs:
    """The jobs of a sweep. They come all at once in a grid, and a few at a time in a search."""

    def __init__(self, plan: Plan, sweep: Origin, record: Recorder) -> None:
        self.client, self.plan, self.sweep, self.record = record.client, plan, sweep, record
        self.by_key: dict[str, Job] = {}  # every job so far
        self.failed: list[Job] = []
        self._warnings: list[str] = []  # those that have been printed
        self._scored: set[tuple[Inputs, str | None]] = set()  # the (inputs, judge) whose baselines are stored

    def complete(self, variants: list[Variant], inputs: list[Inputs]) -> list[Job]:
        """Reuse or run a job for each variant, and return those jobs. Equal variants share one."""
        # `_job` adds each new job to `by_key`. A search may propose a config again, which adds nothing.
        n_earlier = len(self.by_key)
        wanted = [self._job(variant, own) for variant, own in zip(variants, inputs, strict=True)]
        jobs = list(self.by_key.values())[n_earlier:]

        # Store each new job's overrides in the sweep's record.
        choices = {f"{JOB_TAG}{job.number}": json.dumps(job.choices, ensure_ascii=False) for job in jobs}
        limit = mlflow_run.LONGEST_TAG  # a longer tag would be cut, and its JSON could not be read
        if any(len(each) > limit for each in choices.values()):
            raise TweetlangError(f"A run's overrides exceed {limit:,} characters. Use a config file.")
        self.record.tags(choices)
        close_abandoned(self.sweep, jobs)

        for each in dict.fromkeys(inputs):  # the distinct inputs, in order
            sharing = [variant for variant, own in zip(variants, inputs, strict=True) if own == each]
            self._report_on_inputs(sharing, each, is_only_input=len(sharing) == len(variants))

        # Launch the jobs for which no earlier sweep has left a finished run.
        reuse = partial(reuse_finished, self.sweep)
        pending = [job for job in jobs if job.config.rerun or not reuse(job.key, job.number, job.name)]
        if reused := len(jobs) - len(pending):
            say(f"Skipping {reused} of {len(jobs)} jobs, which are finished. rerun=true runs them again.")
        try:
            finished = launch(self.plan, self.sweep, pending) if pending else []
        finally:
            with suppress(Exception):  # the store may be what failed; the next sweep then closes the runs
                close_abandoned(self.sweep, [])
        self.failed += [job for job, done in zip(pending, finished, strict=True) if not done]
        return wanted

    def runs_of(self, inputs: Inputs, variants: list[Variant]) -> list[Run | None]:
        """Complete a batch of a search's trials, and return each one's run, or None if it failed."""
        jobs = self.complete(variants, [inputs] * len(variants))
        runs = {run.tags[KEY_TAG]: run for run in load_sweep(self.client, self.sweep.id).runs}
        return [runs.get(job.key) for job in jobs]

    def failure(self) -> TweetlangError:
        """Make the error that names the failed jobs, with their cause if they share one."""
        names = ", ".join(job.name for job in self.failed)
        causes = {error for _, error in load_sweep(self.client, self.sweep.id).failed}
        cause = f". {causes.pop()}" if len(causes) == 1 else ""
        return TweetlangError(f"{len(self.failed)} of {len(self.by_key)} jobs failed: {names}{cause}")

    def _job(self, variant: Variant, inputs: Inputs) -> Job:
        """Return the variant's job, whose key is a hash of everything that its result depends on.

        That includes the judge. If the judge's source code cannot be hashed, the sweep's id stands in for it,
        so that no later sweep reuses the run.
        """
        judge = judge_of(variant.config, inputs)
        judge_key = judge and (judge.identity or self.sweep.id)
        key = digest(inputs.key, variant.config.settings(), self.sweep.code, judge_key)
        job = Job(**vars(variant), number=len(self.by_key), inputs=inputs, key=key)
        return self.by_key.setdefault(key, job)

    def _report_on_inputs(self, variants: list[Variant], inputs: Inputs, is_only_input: bool) -> None:
        """Describe the inputs that these variants share, warn of keys without effect, and score baselines.

        Baselines are existing detectors that are scored on the same truth. `is_only_input` says that no
        other variant of the batch has different inputs.
        """
        try:
            study = load_study(variants[0].config, inputs)
        except TweetlangError:
            if is_only_input:
                raise
            return  # its jobs will fail with the same error, and the others can go on
        if not any(inputs == earlier for earlier, _ in self._scored):  # describe these inputs only once
            prefix = "" if is_only_input else f"[{variants[0].name}] "
            say("\n".join(prefix + note for note in study.notes))
        for warning in inert.warnings(variants, study.posts):
            if warning not in self._warnings:
                self._warnings.append(warning)
                self.record.tags({WARNINGS_TAG: "\n".join(self._warnings)})
                say(f"warning: {warning}")
        for config in (variant.config for variant in variants):  # each judge is a baseline of its own
            if (inputs, config.relabel.judge) not in self._scored:
                self._scored.add((inputs, config.relabel.judge))
                record_baselines(self.sweep, config, inputs)
