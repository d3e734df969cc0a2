"""Hydra composes every job's config, and all are checked, before the first job starts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException, ValidationError

from experiments.run.arguments import nearest, to_override, unknown_key
from experiments.run.choices import Naming, as_typed, name_jobs
from experiments.schema import CONFIG_FORMAT, DEFAULTS, TYPES, Config
from tweetlang.errors import TweetlangError

GROUPS = ("experiment", "data", "features", "prefilter", "mixture", "relabel", "train", "eval")
_PATH_OF = {"data": "data.path", "eval": "eval.gold"}
_STORED = "stored"
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass
class Variant:
    naming: Naming
    config: Config

    @property
    def name(self) -> str:
        return self.naming.name


@dataclass
class Plan:
    variants: list[Variant]
    loader: ConfigLoaderImpl
    master: DictConfig  # Hydra's own settings, such as the launcher
    own_folder: Path | None


def config_loader(own_folder: Path | None) -> ConfigLoaderImpl:
    """A loader in which the user's own files come before those of the same name that are shipped."""
    version.setbase("1.3")
    setup_globals()
    JobRuntime().set("name", "tweetlang")
    ConfigStore.instance().store("schema", Config)
    package = Path(__file__).parents[1]
    shipped = package / "conf" if (package / "conf").is_dir() else package.parent / "conf"
    search_path = create_config_search_path(f"file://{shipped}")
    if own_folder is not None:
        if not own_folder.is_dir():
            raise TweetlangError(f"--config-dir {own_folder} is not a folder.")
        search_path.prepend("user", f"file://{own_folder.absolute()}", SearchPathQuery(provider="main"))
    return ConfigLoaderImpl(search_path)


def plan_sweep(arguments: list[str], multirun: bool, own_folder: Path | None = None) -> Plan:
    loader = config_loader(own_folder)
    overrides = [
        _start_from(Path(argument.removeprefix("config=")).expanduser())
        if argument.startswith("config=")
        else to_override(argument, GROUPS, multirun)
        for argument in arguments
    ]
    with _explained():
        own = [each for each in overrides if not each.lstrip("+").startswith("hydra")]
        jobs = _expand(loader, own)
        if not multirun and len(jobs) > 1:
            raise TweetlangError("Several values for a key make a sweep: add -m.")
        master = loader.load_configuration("config", overrides, RunMode.MULTIRUN)
        if not master.hydra.sweeper._target_.endswith(".BasicSweeper"):
            raise TweetlangError("Only hydra/sweeper=basic is supported: list the values to try.")
        in_files = master.hydra.sweeper.get("params") or {}
        swept = [to_override(f"{key}={values}", GROUPS, True) for key, values in in_files.items()]
        jobs = _expand(loader, swept + own) if swept else jobs
        configs = [_configure(loader, job) for job in jobs]
    stored = dict(each.split("=", 1) for each in arguments if each.startswith("config="))
    choices = [stored | as_typed(each for each in job if each != f"{_STORED}=config") for job in jobs]
    return Plan(list(map(Variant, name_jobs(choices), configs)), loader, master, own_folder)


def _expand(loader: ConfigLoaderImpl, overrides: list[str]) -> list[list[str]]:
    parsed = OverridesParser.create(loader).parse_overrides(overrides)
    for override in parsed:
        key = override.key_or_group
        values = override.sweep_string_iterator() if override.is_sweep_override() else [override.value()]
        if key in GROUPS:
            options = [each for each in loader.get_group_options(key) if each != _STORED]
            for value in values:
                if value not in options and not (key == "experiment" and value in (None, "null")):
                    meant = _PATH_OF.get(key)
                    hint = f"Did you mean {f'{meant}={value}' if meant else nearest(str(value), options)}?"
                    raise TweetlangError(f"{key}={value} is not one of {', '.join(options)}. {hint}")
    batches = BasicSweeper.split_arguments(parsed, None)
    if not batches or not batches[0]:
        raise TweetlangError("The sweep is empty: one of its ranges holds no value.")
    return batches[0]


def _configure(loader: ConfigLoaderImpl, overrides: list[str]) -> Config:
    values = [each for each in overrides if each.partition("=")[0] in DEFAULTS]
    composed = deepcopy(_compose(loader, *(each for each in overrides if each not in values)))
    for override in OverridesParser.create().parse_overrides(values):
        OmegaConf.update(composed, override.key_or_group, override.value())
    config = OmegaConf.to_object(composed)
    assert isinstance(config, Config)
    config.check()
    return config


@cache
def _compose(loader: ConfigLoaderImpl, *choices: str) -> DictConfig:
    """Composing is slow, and jobs that differ in values alone can share it."""
    composed = loader.load_configuration("config", list(choices), RunMode.RUN)
    with open_dict(composed):
        del composed["hydra"]
    return cast(DictConfig, OmegaConf.merge(Config, composed))


def _start_from(path: Path) -> str:
    """Register a run's config.yaml as a preset that chooses its own values for every group."""
    path = path / "config.yaml" if path.is_dir() else path
    try:
        stored = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError:
        stored = None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise TweetlangError(f"config={path} is not the config.yaml of a run.")
    if stored.pop("format") > CONFIG_FORMAT:
        raise TweetlangError(f"config={path} was written by a newer tweetlang. Upgrade to use it.")
    groups = [group for group in GROUPS if group in stored]
    store = ConfigStore.instance()
    for group in groups:
        store.store(_STORED, stored.pop(group), group=group)
    preset: dict[str, Any] = {"defaults": [{f"override /{group}": _STORED} for group in groups], **stored}
    store.store("config", preset, group=_STORED, package="_global_")
    return f"{_STORED}=config"


@contextmanager
def _explained() -> Iterator[None]:
    """Put Hydra's errors in this product's terms. Its own advice, to add a +, would hide a mistyped key."""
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
        if isinstance(error, MissingConfigException) and error.missing_cfg_file == "hydra/launcher/ray":
            raise TweetlangError("hydra/launcher=ray needs tweetlang's extra: pip install '.[ray]'") from None
        if isinstance(error, MissingConfigException) and error.options:
            options = ", ".join(error.options)
            raise TweetlangError(
                f"There is no {error.missing_cfg_file}. The choices are {options}."
            ) from None
        message = str(error) if isinstance(error, yaml.YAMLError) else str(error).partition("\n")[0]
        raise TweetlangError(f"{key}: {message}" if key else message) from None
