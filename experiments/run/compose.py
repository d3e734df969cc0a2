"""Turn the command line into a plan, in which Hydra has composed and checked the config of every job.

A *sweep* is one `python -m experiments.run` command, and each config that it trains is a *job*. A sweep is
either a *grid* of all combinations of the listed values, or a *search* in which Optuna proposes values from
ranges. Nothing here reads data or imports a slow library, so a mistake is reported at once.

An *override* is a `key=value` argument, which sets one key or picks a file from a Hydra config group. A job's
*choices* are its overrides as a dictionary of texts, with one value for each key. The *master* config is the
one that also holds Hydra's own settings, such as the launcher and the sweeper.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException, ValidationError

from experiments.run.arguments import BASELINES, GROUPS, STORED, parse, quoted, unknown_key, values_of
from experiments.run.choices import Choices, name_jobs
from experiments.schema import CONFIG_FORMAT, DEFAULTS, TYPES, Config, upgrade_config
from tweetlang.runtime.errors import TweetlangError

PRIMARY = "config"  # the name of the top config file, conf/config.yaml
_IN_EXTRAS = ("hydra/launcher/ray", "hydra/sweeper/optuna")  # plugins that need one of pip's extras
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}
READY_SEARCH = "hydra/sweeper=search"  # has the ranges that are searched when the user gives none


@dataclass
class Variant:
    """One config of a sweep, with the overrides that the user typed for it."""

    choices: Choices
    config: Config
    name: str  # in the terminal and on the leaderboard
    label: str  # in MLflow's table of runs


@dataclass
class Plan:
    """Everything that a command asks for, checked and ready to run."""

    variants: list[Variant]  # every job of a grid, or one example trial of a search
    master: DictConfig  # Hydra's own settings, such as the launcher
    space: list[Override]  # the ranges of a search; empty for a grid


def start_hydra(own_folder: Path | None) -> None:
    """Initialise Hydra with the shipped config files and, before them, the user's own."""
    package = Path(__file__).absolute().parents[1]
    # In a wheel the shipped files are inside the package, and in a checkout they are beside it.
    shipped = package / "conf" if (package / "conf").is_dir() else package.parent / "conf"
    search_path = create_config_search_path(str(shipped))
    if own_folder is not None:
        if not own_folder.is_dir():
            raise TweetlangError(f"--config-dir {own_folder} is not a folder.")
        search_path.prepend("user", f"file://{own_folder.absolute()}")  # Hydra's own option would append it
    ConfigStore.instance().store("schema", Config)
    GlobalHydra.instance().clear()
    _compose_groups.cache_clear()
    hydra.version.setbase("1.3")
    Hydra.create_main_hydra2("tweetlang", search_path)


def plan_sweep(arguments: list[str], multirun: bool, own_folder: Path | None = None) -> Plan:
    """Compose and check the jobs that these overrides ask for. Nothing is read or run."""
    start_hydra(own_folder)
    for_hydra = [each for each in arguments if each.lstrip("+~").startswith(("hydra.", "hydra/"))]
    with explained():
        typed = parse([each for each in arguments if each not in for_hydra], multirun)
        if _swept(typed) and not multirun:
            raise TweetlangError("Several values for a key make a sweep: add -m.")
        master = _master(for_hydra + as_overrides(_fixed(typed)))
        # Config files may give values to sweep too, and the command line overrides them.
        given, space = _in_files(master) | typed, []
        if _is_search(master):
            if not _swept(given):  # no range was given, so search the default ones
                given = _in_files(_master([READY_SEARCH])) | typed
            fixed, space = _fixed(given), _swept(given)
            jobs = [fixed | _check_ranges(space, fixed)]
        elif intervals := [each.input_line for each in given.values() if each.is_interval_sweep()]:
            raise TweetlangError(f"{intervals[0]} needs hydra/sweeper=optuna. For a grid, list values.")
        else:  # Hydra expands the grid into batches of jobs, and without a batch size there is only one
            jobs = [choices_of(job) for job in BasicSweeper.split_arguments(list(given.values()), None)[0]]
    named = zip(jobs, name_jobs(jobs), strict=True)
    return Plan([Variant(job, configure(job), *names) for job, names in named], master, space)


def choices_of(overrides: Sequence[str]) -> Choices:
    """Read the overrides that one of Hydra's sweepers gives for a job."""
    parsed = OverridesParser.create().parse_overrides(list(overrides))
    return _fixed({each.key_or_group: each for each in parsed})


def configure(choices: Choices) -> Config:
    """Compose and check one job's config."""
    # Hydra composes only the groups, which is slow but cached. Single values are then set on a copy.
    values = {key: value for key, value in choices.items() if key in DEFAULTS and key != BASELINES}
    groups = {key: value for key, value in choices.items() if key not in values}
    with explained():
        composed = deepcopy(_compose_groups(*as_overrides(groups)))
        for key, value in values.items():  # the schema converts each text to the key's type
            OmegaConf.update(composed, key, None if value == "null" else value)
        config = OmegaConf.to_object(composed)
    assert isinstance(config, Config)
    config.check()
    return config


def as_overrides(choices: Choices) -> list[str]:
    """Write choices in Hydra's grammar. It takes no null for a group, so `experiment=null` is left out."""
    given = [(key, value) for key, value in choices.items() if (key, value) != ("experiment", "null")]
    # `STORED` is the key of `config=FILE`, which starts from an earlier run's config.
    return [_start_from(value) if key == STORED else f"{key}={quoted(value, key)}" for key, value in given]


def _master(overrides: list[str]) -> DictConfig:
    """Compose a config that includes Hydra's own settings, under `hydra`."""
    return GlobalHydra.instance().config_loader().load_configuration(PRIMARY, overrides, RunMode.MULTIRUN)


def _in_files(master: DictConfig) -> dict[str, Override]:
    """Return the overrides that config files give under `hydra.sweeper.params`."""
    params = master.hydra.sweeper.get("params") or {}
    return parse([f"{key}={values}" for key, values in params.items()], multirun=True)


def _swept(overrides: dict[str, Override]) -> list[Override]:
    """Return the overrides that have several values or a range."""
    return [each for each in overrides.values() if each.is_sweep_override()]


def _fixed(overrides: dict[str, Override]) -> Choices:
    """Return the value of each override that has only one."""
    return {key: values_of(each)[0] for key, each in overrides.items() if not each.is_sweep_override()}


@cache
def _compose_groups(*overrides: str) -> Any:
    """Compose the config groups. This is slow, so jobs that differ only in values share the result."""
    return OmegaConf.merge(Config, hydra.compose(PRIMARY, list(overrides)))


def _start_from(name: str) -> str:
    """Register a stored run's config.yaml with Hydra, and return the override that selects it.

    Each section of the file, such as `features`, is registered as one more choice in the config group of that
    name. The rest becomes a preset that selects those choices. So `features=words` on the command line
    replaces the stored section as a whole, as it would replace the default one.
    """
    given = Path(name).expanduser()
    path = given / "config.yaml" if given.is_dir() else given
    stored = None
    with suppress(yaml.YAMLError):
        stored = yaml.safe_load(path.read_bytes())
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise TweetlangError(f"config={path} is not the config.yaml of a run.")
    if (version := stored.pop("format")) > CONFIG_FORMAT:
        raise TweetlangError(f"config={path} was written by a newer tweetlang. Upgrade to use it.")
    upgrade_config(stored, version)
    groups, store = [group for group in GROUPS if group in stored], ConfigStore.instance()
    for group in groups:  # stored one level down, so that they are not listed among the group's choices
        store.store("config", stored.pop(group), group=f"{group}/stored")
    preset = {"defaults": [{f"override /{group}": "stored/config"} for group in groups], **stored}
    store.store("config", preset, group="stored", package="_global_")
    return "stored=config"


@contextmanager
def explained() -> Iterator[None]:
    """Reword Hydra's errors. Its advice for an unknown key is to add a +, which would hide a typo."""
    try:
        yield
    except OverrideParseException as error:
        raise TweetlangError(f"Cannot read the value in {error.override}.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = error if isinstance(error, OmegaConfBaseException) else error.__cause__ or error.__context__
        key = getattr(cause, "full_key", None)
        if key and isinstance(cause, ConfigKeyError | ConfigAttributeError) and not key.startswith("hydra"):
            raise unknown_key(key) from None
        if isinstance(cause, ValidationError) and key in DEFAULTS:
            kind = _KINDS[TYPES[key]]
            given = "" if cause.value is None else f", not {cause.value}"
            raise TweetlangError(f"{key} must be {kind}{given}. Its default is {DEFAULTS[key]}.") from None
        if isinstance(error, MissingConfigException) and error.missing_cfg_file in _IN_EXTRAS:
            extra = error.missing_cfg_file.rpartition("/")[2]
            raise TweetlangError(f"{extra.title()} is not installed: pip install '.[{extra}]'") from None
        if isinstance(error, MissingConfigException) and error.options:
            missing, options = error.missing_cfg_file, ", ".join(error.options)
            raise TweetlangError(f"There is no {missing}. The choices are {options}.") from None
        message = str(error) if isinstance(error, yaml.YAMLError) else str(error).partition("\n")[0]
        raise TweetlangError(f"{key}: {message}" if key else message) from None


def _is_search(master: DictConfig) -> bool:
    """Tell whether the chosen sweeper makes a search, and refuse its options that cannot work here."""
    sweeper = master.hydra.sweeper
    if not sweeper._target_.endswith((".BasicSweeper", ".OptunaSweeper")):
        raise TweetlangError("Of Hydra's sweepers, basic and optuna are supported.")
    # The basic sweeper has no sampler, and Optuna's GridSampler is run as an ordinary grid.
    if "sampler" not in sweeper or sweeper.sampler._target_.endswith(".GridSampler"):
        return False
    if sweeper.storage is not None:
        raise TweetlangError("Leave hydra.sweeper.storage out: a repeated search reuses its finished runs.")
    if "hydra.sweeper.direction=minimize" in master.hydra.overrides.hydra:
        raise TweetlangError("Leave hydra.sweeper.direction out: a search looks for the highest score.")
    if min(sweeper.n_trials, sweeper.n_jobs) < 1:
        raise TweetlangError("hydra.sweeper.n_trials and hydra.sweeper.n_jobs must be at least 1.")
    return True


def _check_ranges(space: list[Override], fixed: Choices) -> Choices:
    """Check that every listed value of a search, and both ends of every range, give a valid config.

    `space` holds the searched keys, and `fixed` the other choices. Keys constrain each other, as `min_n` and
    `max_n` do, so a value is refused only if it fails in every one of several combinations with the other
    keys' values. Returns the searched keys' values in one valid combination.
    """
    to_check = {}  # the values to check for each key
    for each in space:
        key, values = each.key_or_group, values_of(each)
        if key.partition(".")[0] in ("target", "data", "eval"):
            raise TweetlangError(f"A search cannot choose {key}: all its scores must be on one truth.")
        to_check[key] = [values[0], values[-1]] if each.is_range_sweep() else values
    if not to_check:
        raise TweetlangError("There is nothing to search. Give a range, such as 'seed=range(0,10)'.")
    # Combination n takes the nth value of every key, cycling through the shorter lists. So each value appears
    # at least once, without the cost of the full grid.
    longest = max(map(len, to_check.values()))
    trials = [{key: values[n % len(values)] for key, values in to_check.items()} for n in range(longest)]
    pairs = [(key, value) for key, values in to_check.items() for value in values]
    valid = [_first_valid([trial | {key: value} for trial in trials], fixed) for key, value in pairs]
    return valid[0]


def _first_valid(trials: list[Choices], fixed: Choices) -> Choices:
    """Return the first trial that makes a valid config with the fixed values, or raise the last error."""
    for trial in trials:
        try:
            configure(fixed | trial)
            return trial
        except TweetlangError as error:
            refusal = error
    raise refusal
