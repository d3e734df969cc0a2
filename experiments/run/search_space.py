"""The ranges of a search, checked before its first job."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from experiments.run.arguments import values_of
from experiments.run.choices import Choices, grid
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


def check_space(space: list[Override], check: Callable[[Choices], object]) -> Choices:
    """One possible proposal. Every listed value, and both ends of a range, must be part of some."""
    ends = {}
    for each in space:
        key, values = each.key_or_group, values_of(each)
        if key.partition(".")[0] in _OF_THE_TRUTH:
            raise TweetlangError(f"A search cannot choose {key}: its scores must be of one truth.")
        ends[key] = [values[0], values[-1]] if each.is_range_sweep() else values
    if not ends:
        raise TweetlangError(
            "There is nothing to search. Give a range, as in 'relabel.top_k=range(0,300,50)'."
        )
    examples = [_possible(ends | {key: [end]}, check) for key in ends for end in ends[key]]
    return examples[0]


def _possible(values: dict[str, list[str]], check: Callable[[Choices], object]) -> Choices:
    """A proposal that passes the check. Keys bound each other, so that some combinations may not."""
    refusals = []
    for proposal in islice(grid(values), _COMBINATIONS_TRIED):
        try:
            check(proposal)
            return proposal
        except TweetlangError as refusal:
            refusals.append(refusal)
    raise refusals[0]
