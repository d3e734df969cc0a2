"""The ranges of a search, checked before its first job."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice, product
from typing import Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from experiments.schema import TYPES
from tweetlang.runtime.errors import TweetlangError

READY_SEARCH = "hydra/sweeper=search"

_OF_THE_TRUTH = ("target", "data", "eval")
_COMBINATIONS_TRIED = 64


def is_search(master: DictConfig) -> bool:
    sweeper = master.hydra.sweeper
    if sweeper._target_.endswith(".BasicSweeper"):
        return False
    if not sweeper._target_.endswith(".OptunaSweeper"):
        raise TweetlangError("Of Hydra's sweepers, basic and optuna are supported.")
    if sweeper.storage is not None:
        raise TweetlangError(
            "Leave hydra.sweeper.storage out: the same command goes on from the finished runs."
        )
    if "hydra.sweeper.direction=minimize" in master.hydra.overrides.hydra:
        raise TweetlangError("Leave hydra.sweeper.direction out: a search looks for the highest score.")
    if min(sweeper.n_trials, sweeper.n_jobs) < 1:
        raise TweetlangError("hydra.sweeper.n_trials and hydra.sweeper.n_jobs must be at least 1.")
    return True


def check_space(
    master: DictConfig, overrides: list[Override], check: Callable[[list[str]], object]
) -> tuple[list[str], list[str], list[str]]:
    """The overrides that give a choice, the others, and those of one possible job."""
    last = {each.key_or_group: each for each in overrides}.values()
    searched = [each for each in last if each.is_sweep_override()]
    fixed = [str(each.input_line) for each in last if not each.is_sweep_override()]
    if not searched:
        raise TweetlangError(
            "There is nothing to search. Give a range, as in 'relabel.top_k=range(0,300,50)'."
        )
    for each in searched:
        if each.key_or_group.partition(".")[0] in _OF_THE_TRUTH:
            raise TweetlangError(
                f"A search cannot choose {each.key_or_group}: its scores must be of one truth."
            )
    ends = [[f"{each.key_or_group}={value}" for value in _ends(each)] for each in searched]
    if not all(ends):
        raise TweetlangError("The search is empty: one of its ranges holds no value.")
    is_grid = master.hydra.sweeper.sampler._target_.endswith(".GridSampler")
    examples = [
        _possible([*ends[:place], [end], *ends[place + 1 :]], fixed, check)
        for place in range(len(ends))
        for end in ends[place]
    ]
    return [_for_optuna(each, is_grid) for each in searched], fixed, examples[0]


def _possible(choices: list[list[str]], fixed: list[str], check: Callable[[list[str]], object]) -> list[str]:
    """A job that passes the check. Keys bound each other, so that some combinations may not."""
    refusals = []
    for combination in islice(product(*choices), _COMBINATIONS_TRIED):
        try:
            check([*fixed, *combination])
            return [*fixed, *combination]
        except TweetlangError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _ends(override: Override) -> list[str]:
    """Every listed value, or the ends of a range."""
    if override.is_interval_sweep():
        interval: Any = override.value()
        kind = int if TYPES.get(override.key_or_group) is int else float
        return [str(kind(interval.start)), str(kind(interval.end))]
    values = list(override.sweep_string_iterator())
    return values[:1] + values[-1:] if override.is_range_sweep() else values


def _for_optuna(override: Override, is_grid: bool) -> str:
    """The sweeper would draw fractions for a whole number, and take in the end that a range leaves out."""
    key, sweep = override.key_or_group, override.value()
    if override.is_interval_sweep() and TYPES.get(key) is int:
        return f"{key}=int({str(override.input_line).partition('=')[2]})"
    if override.is_range_sweep() and not is_grid:
        first, last = sorted(_ends(override), key=float)
        return f"{key}=range({first},{last},{abs(sweep.step)})"  # type: ignore[union-attr]
    return str(override.input_line)
