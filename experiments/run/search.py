"""Run a hyperparameter search with Hydra's Optuna sweeper.

The sweeper proposes *trials* in small batches. Each becomes a `Variant` (a checked config with its name), and
is trained and recorded in MLflow like any job of a grid. The evaluation posts are split in two. The sweeper
sees only the scores on the *selection half*, so the final scores on the other half are not inflated by the
search.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import optuna
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus

from experiments.command import say
from experiments.compare.winner import select_score
from experiments.records import Run
from experiments.run.arguments import values_of
from experiments.run.choices import numbered
from experiments.run.compose import Plan, Variant, choices_of, configure
from experiments.run.launch import hydra_context
from experiments.schema import TYPES
from tweetlang.runtime.errors import TweetlangError

RunJobs = Callable[[list[Variant]], list[Run | None]]  # trains or reuses each config; None if it failed


def search(plan: Plan, run_jobs: RunJobs) -> None:
    """Let the sweeper propose trials until it has made `n_trials`. A failed trial does not end the search.

    `plan.space` holds the ranges to search, `plan.master` holds Hydra's own settings, and `plan.variants[0]`
    is an example trial, which supplies the values of the keys that are not searched.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    options, trials = plan.master.hydra.sweeper, _Trials(plan, run_jobs)
    options.direction, options.max_failure_rate, options.params = "maximize", 1.0, None
    # With a fixed seed, repeating the command proposes the same trials again. Those that have finished are
    # reused without training, so an interrupted search resumes where it stopped.
    if options.sampler.seed is None:
        options.sampler.seed = plan.variants[0].config.seed
    with TemporaryDirectory() as folder:  # for the sweeper's own summary, which the leaderboard replaces
        plan.master.hydra.sweep.dir = folder
        make: Any = Plugins.instance().instantiate_sweeper
        sweeper = make(hydra_context=hydra_context(plan), task_function=print, config=plan.master)
        # With its launcher replaced, the sweeper never calls `task_function`, so `print` is a placeholder.
        sweeper.sweeper.launcher = trials
        try:
            sweeper.sweep(list(map(_for_sweeper, plan.space)))
        except ValueError as error:  # a range that Optuna cannot sample, or no trial with a score
            if trials.best is not None:
                raise
            raise TweetlangError(f"The search failed: {error}") from None


@dataclass
class _Trials:
    """Takes the place of the sweeper's launcher, so that trials are checked, reused and recorded as jobs."""

    plan: Plan
    run_jobs: RunJobs
    best: float | None = None

    def launch(self, batch: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        """Run a batch of trials, each given as overrides, and return their scores to the sweeper."""
        variants = [self._variant(number, each) for number, each in enumerate(batch, initial_job_idx + 1)]
        # Only the valid trials are run. An invalid or failed one gets the score None.
        results = iter(self.run_jobs([variant for variant in variants if variant]))
        runs = [next(results) if variant else None for variant in variants]
        scores = [self._score(run) if run else None for run in runs]
        return [JobReturn(status=JobStatus.COMPLETED, _return_value=score) for score in scores]

    def _variant(self, number: int, overrides: Sequence[str]) -> Variant | None:
        """Make a trial's config, or return None if its values are not valid together.

        Floats are rounded to three significant digits, since a search cannot tell closer values apart.
        """
        proposal = choices_of(overrides)
        floats = [key for key, value in proposal.items() if TYPES.get(key) is float and value != "null"]
        proposal |= {key: f"{float(proposal[key]):.3g}" for key in floats}
        choices, (name, label) = self.plan.variants[0].choices | proposal, numbered(number, proposal)
        try:
            return Variant(choices, configure(choices), name, label)
        except TweetlangError as error:
            say(f"[{name}] left out: {error}")
            return None

    def _score(self, run: Run) -> float:
        """Return and print the run's score on the selection half."""
        score = select_score(run)
        self.best = max(score, self.best or 0)
        say(f"[{run.name}] selection half {score:.4f}  best so far {self.best:.4f}")
        return score


def _for_sweeper(override: Override) -> str:
    """Rewrite an override so that the Optuna sweeper reads it as the user means it.

    Unlike Hydra's grid, the sweeper includes the end of a `range`, so the end is replaced by the last value.
    The sweeper also draws floats from `interval(a,b)`. If the key takes integers, the interval is rewritten
    as `int(interval(a,b))`, which makes it draw integers.
    """
    key, written = override.key_or_group, str(override.input_line).partition("=")[2]
    if override.is_range_sweep():
        values: Any = override.value()
        return f"{key}=range({values.start},{values_of(override)[-1]},{values.step})"
    if override.is_interval_sweep() and TYPES[key] is int:
        return f"{key}={written.replace('interval(', 'int(interval(')})"
    return f"{key}={written}"
