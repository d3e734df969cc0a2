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
    if sweeper.sampler._target_.endswith(".GridSampler"):
        return False
    if sweeper.storage is not None:
        raise TweetlangError(
            "Leave hydra.sweeper.storage out: the same command goes on from the finished runs."
        )
    if "hydra.sweeper.direction=minimize" in master.hydra.overrides.hydra:
        raise TweetlangError("Leave hydra.sweeper.direction out: a search looks for the highest score.")
    if min(sweeper.n_trials, sweeper.n_jobs) < 1:
        raise TweetlangError("hydra.sweeper.n_trials and hydra.sweeper.n_jobs must be at least 1.")
    return True


def values_of(override: Override) -> list[str]:
    """Each value that the override gives its key, or the two ends of an interval."""
    if override.is_interval_sweep():
        interval: Any = override.value()
        kind = int if TYPES.get(override.key_or_group) is int else float
        return [str(kind(interval.start)), str(kind(interval.end))]
    if not override.is_sweep_override():
        return [override.get_value_element_as_str()]
    if not (values := list(override.sweep_string_iterator())):
        raise TweetlangError(f"The sweep is empty: {override.input_line} holds no value.")
    return values


def check_space(space: list[Override], check: Callable[[list[str]], object]) -> list[str]:
    """One possible proposal. Every listed value, and both ends of a range, must be part of some."""
    ends = []
    for each in space:
        key, values = each.key_or_group, values_of(each)
        if key.partition(".")[0] in _OF_THE_TRUTH:
            raise TweetlangError(f"A search cannot choose {key}: its scores must be of one truth.")
        tried = [values[0], values[-1]] if each.is_range_sweep() else values
        ends.append([f"{key}={value}" for value in tried])
    if not ends:
        raise TweetlangError(
            "There is nothing to search. Give a range, as in 'relabel.top_k=range(0,300,50)'."
        )
    examples = [
        _possible([*ends[:place], [end], *ends[place + 1 :]], check)
        for place in range(len(ends))
        for end in ends[place]
    ]
    return examples[0]


def _possible(choices: list[list[str]], check: Callable[[list[str]], object]) -> list[str]:
    """A proposal that passes the check. Keys bound each other, so that some combinations may not."""
    refusals = []
    for combination in islice(product(*choices), _COMBINATIONS_TRIED):
        try:
            check(list(combination))
            return list(combination)
        except TweetlangError as refusal:
            refusals.append(refusal)
    raise refusals[0]
