"""hydra/sweeper=optuna: Optuna proposes jobs, and sees their scores on the select half of the truth alone."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from copy import deepcopy

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import read_write

from experiments.command import say
from experiments.processes import scratch_folder
from experiments.records import Run
from experiments.run.choices import as_typed, name_trial
from experiments.run.composing import Plan, Variant, configure, explained
from experiments.run.hydra_internals import run_optuna
from experiments.run.inputs import Inputs, load_study
from experiments.schema import TYPES
from tweetlang.runtime.errors import TweetlangError

RunJobs = Callable[[list[Variant]], list[Run | None]]


class _Trials:
    """Runs what the sweeper proposes. A trial that cannot run, or that fails, does not end the search."""

    def __init__(self, plan: Plan, run_jobs: RunJobs) -> None:
        self.plan, self.run_jobs = plan, run_jobs
        space = OverridesParser.create().parse_overrides(plan.space)
        self.drawn = {each.key_or_group for each in space if each.is_interval_sweep()}
        self.count = 0
        self.scores: list[float] = []

    def __call__(self, proposals: Sequence[Sequence[str]]) -> list[JobReturn]:
        variants = [self._variant(list(map(self._rounded, proposal))) for proposal in proposals]
        runs = iter(self.run_jobs([each for each in variants if each]))
        return [self._result(next(runs) if variant else None) for variant in variants]

    def _variant(self, proposal: list[str]) -> Variant | None:
        self.count += 1
        example = self.plan.variants[0]
        naming = name_trial(self.count, example.naming.choices, as_typed(proposal))
        overrides = self.plan.fixed + proposal
        try:
            with explained():
                return Variant(naming, configure(self.plan.loader, overrides), overrides)
        except TweetlangError as error:
            say(f"[{naming.name}] left out: {error}")
            return None

    def _rounded(self, override: str) -> str:
        """Three digits of a drawn fraction are all that a search can tell apart, and can be typed."""
        key, _, value = override.partition("=")
        is_fraction = key in self.drawn and TYPES.get(key) is float
        return f"{key}={float(f'{float(value):.3g}')}" if is_fraction else override

    def _result(self, run: Run | None) -> JobReturn:
        from experiments.compare import select_score

        result = JobReturn(status=JobStatus.COMPLETED)
        result.return_value = None  # which the sweeper takes for a failed trial
        if run:
            self.scores.append(select_score(run))
            result.return_value = self.scores[-1]
            say(f"[{run.name}] select half {self.scores[-1]:.4f}  best so far {max(self.scores):.4f}")
        return result


def search(plan: Plan, inputs: Inputs, run_jobs: RunJobs) -> None:
    import optuna

    config = plan.variants[0].config
    if load_study(config, inputs).truth is None:
        raise TweetlangError(
            "A search needs truth to score its trials. Give eval.gold, or review a sample of the posts."
        )
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    logging.getLogger("hydra_plugins.hydra_optuna_sweeper").setLevel(logging.CRITICAL)
    master, trials = deepcopy(plan.master), _Trials(plan, run_jobs)
    with scratch_folder() as folder, read_write(master.hydra):
        master.hydra.sweep.dir = str(folder)  # for the sweeper's own file, whose best score flatters
        sweeper = master.hydra.sweeper
        sweeper.direction, sweeper.max_failure_rate, sweeper.params = "maximize", 1.0, None
        if sweeper.sampler.get("seed", 0) is None:  # so that the same command goes on where it stopped
            sweeper.sampler.seed = config.seed
        try:
            run_optuna(plan.loader, master, plan.space, trials)
        except ValueError as error:
            if trials.scores:
                raise
            if not trials.count:
                raise TweetlangError(f"The search failed. {error}") from None
    if not trials.scores:
        raise TweetlangError(f"The search failed. None of its {trials.count} trials gave a run.")
