"""hydra/sweeper=optuna: Optuna proposes jobs, and sees their scores on the select half of the truth alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import optuna
from hydra.core.override_parser.types import Override
from hydra.utils import instantiate

from experiments.command import say
from experiments.compare.winner import select_score
from experiments.records import Run
from experiments.run.arguments import values_of
from experiments.run.choices import numbered
from experiments.run.compose import Plan, Variant, configure
from experiments.run.inputs import Inputs, load_study
from experiments.schema import TYPES
from tweetlang.runtime.errors import TweetlangError


def search(plan: Plan, inputs: Inputs, run_jobs: Callable[[list[Variant]], list[Run | None]]) -> None:
    """A trial that cannot run, or that fails, does not end the search."""
    config, sweeper = plan.variants[0].config, plan.master.hydra.sweeper
    if load_study(config, inputs).truth is None:
        raise TweetlangError(
            "A search needs truth to score its trials. Give eval.gold, or review a sample of the posts."
        )
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    seed = config.seed if sweeper.sampler.seed is None else sweeper.sampler.seed  # so that a repeat goes on
    study = optuna.create_study(sampler=instantiate(sweeper.sampler, seed=seed), direction="maximize")
    scores = []
    for first in range(0, sweeper.n_trials, sweeper.n_jobs):
        trials = [study.ask() for _ in range(min(sweeper.n_jobs, sweeper.n_trials - first))]
        variants = [_variant(plan, trial) for trial in trials]
        runs = iter(run_jobs(list(filter(None, variants))))
        for trial, variant in zip(trials, variants, strict=True):
            if variant and (run := next(runs)):
                scores.append(select_score(run))
                study.tell(trial, scores[-1])
                say(f"[{run.name}] select half {scores[-1]:.4f}  best so far {max(scores):.4f}")
            else:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
    if not scores:
        raise TweetlangError(f"The search failed. None of its {sweeper.n_trials} trials gave a run.")


def _variant(plan: Plan, trial: optuna.Trial) -> Variant | None:
    proposal = {each.key_or_group: str(_draw(trial, each)) for each in plan.space}
    choices, (name, label) = plan.variants[0].choices | proposal, numbered(trial.number + 1, proposal)
    try:
        return Variant(choices, configure(choices), name, label)
    except TweetlangError as error:
        say(f"[{name}] left out: {error}")
        return None


def _draw(trial: optuna.Trial, override: Override) -> object:
    """Three digits of a drawn fraction are all that a search can tell apart, and can be typed."""
    key, values = override.key_or_group, values_of(override)
    if override.is_range_sweep():
        return values[trial.suggest_int(key, 0, len(values) - 1)]
    if not override.is_interval_sweep():
        return trial.suggest_categorical(key, values)
    interval: Any = override.value()
    (low, high), log = sorted(map(float, values)), "log" in interval.tags
    try:
        if TYPES[key] is int:
            return trial.suggest_int(key, int(low), int(high), log=log)
        return float(f"{trial.suggest_float(key, low, high, log=log):.3g}")
    except ValueError as error:
        raise TweetlangError(f"Cannot search {override.input_line}. {error}") from None
