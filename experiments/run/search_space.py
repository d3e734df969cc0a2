"""Check a search's options and ranges before its first job starts."""

from collections.abc import Callable

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from experiments.run.arguments import values_of
from experiments.run.choices import Choices
from tweetlang.runtime.errors import TweetlangError

READY_SEARCH = "hydra/sweeper=search"  # has the ranges that are searched when the user gives none


def is_search(master: DictConfig) -> bool:
    """Tell a search from a grid, and refuse sweeper options that cannot work here."""
    sweeper = master.hydra.sweeper
    if not sweeper._target_.endswith((".BasicSweeper", ".OptunaSweeper")):
        raise TweetlangError("Of Hydra's sweepers, basic and optuna are supported.")
    if "sampler" not in sweeper or sweeper.sampler._target_.endswith(".GridSampler"):
        return False
    if sweeper.storage is not None:
        raise TweetlangError("Leave hydra.sweeper.storage out: a repeated search reuses its finished runs.")
    if "hydra.sweeper.direction=minimize" in master.hydra.overrides.hydra:
        raise TweetlangError("Leave hydra.sweeper.direction out: a search looks for the highest score.")
    if min(sweeper.n_trials, sweeper.n_jobs) < 1:
        raise TweetlangError("hydra.sweeper.n_trials and hydra.sweeper.n_jobs must be at least 1.")
    return True


def check_space(space: list[Override], check: Callable[[Choices], object]) -> Choices:
    """Check that every listed value, and both ends of every range, can run. Return one valid trial.

    Keys constrain each other, so a value is refused only if it fails beside each value of the other keys.
    """
    ends = {}
    for each in space:
        key, values = each.key_or_group, values_of(each)
        if key.partition(".")[0] in ("target", "data", "eval"):
            raise TweetlangError(f"A search cannot choose {key}: all its scores must be on one truth.")
        ends[key] = [values[0], values[-1]] if each.is_range_sweep() else values
    if not ends:
        raise TweetlangError("There is nothing to search. Give a range, such as 'seed=range(0,10)'.")
    longest = max(map(len, ends.values()))
    trials = [{key: values[n % len(values)] for key, values in ends.items()} for n in range(longest)]
    valid = [_first_valid([each | {key: end} for each in trials], check) for key in ends for end in ends[key]]
    return valid[0]


def _first_valid(trials: list[Choices], check: Callable[[Choices], object]) -> Choices:
    for trial in trials:
        try:
            check(trial)
            return trial
        except TweetlangError as error:
            refusal = error
    raise refusal
