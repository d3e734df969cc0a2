"""Hydra composes every job's config, and all are checked, before the first job starts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException, ValidationError

from experiments.run.arguments import Options, is_for_hydra, nearest, to_override, unknown_key
from experiments.run.choices import Naming, as_typed, name_jobs
from experiments.run.search_space import READY_SEARCH, check_space, is_search, values_of
from experiments.schema import CONFIG_FORMAT, DEFAULTS, TYPES, Config
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import MODEL, RETIRED

PRIMARY = "config"
GROUPS = ("experiment", "data", "features", "prefilter", "mixture", "relabel", "train", "eval")
_PATH_OF = {"data": "data.path", "eval": "eval.gold"}
_STORED = "stored"
_IN_EXTRAS = ("hydra/launcher/ray", "hydra/sweeper/optuna")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass
class Variant:
    naming: Naming
    config: Config
    overrides: list[str]


@dataclass
class Plan:
    variants: list[Variant]  # of a search, one example
    loader: ConfigLoader
    master: DictConfig  # Hydra's own settings, such as the launcher
    space: list[Override]  # of a search, the overrides that give it a choice


class _OwnFolder(SearchPathPlugin):
    """Puts the user's config files before the shipped ones of the same name."""

    path: Path | None = None

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if self.path:
            search_path.prepend("user", f"file://{self.path.absolute()}")


def config_loader(own_folder: Path | None) -> ConfigLoader:
    if own_folder is not None and not own_folder.is_dir():
        raise TweetlangError(f"--config-dir {own_folder} is not a folder.")
    ConfigStore.instance().store("schema", Config)
    _OwnFolder.path = own_folder
    Plugins.instance().register(_OwnFolder)
    package = Path(__file__).absolute().parents[1]
    shipped = package / "conf" if (package / "conf").is_dir() else package.parent / "conf"
    GlobalHydra.instance().clear()
    initialize_config_dir(f"{shipped}", "tweetlang", version_base="1.3")
    return GlobalHydra.instance().config_loader()


def plan_sweep(arguments: list[str], multirun: bool, own_folder: Path | None = None) -> Plan:
    loader = config_loader(own_folder)
    options = {
        group: [each for each in loader.get_group_options(group) if each != _STORED] for group in GROUPS
    }
    overrides = [
        _start_from(Path(argument.removeprefix("config=")).expanduser())
        if argument.startswith("config=")
        else to_override(argument, options, multirun)
        for argument in arguments
    ]
    with explained():
        own = [each for each in overrides if not is_for_hydra(each)]
        if any(each.is_sweep_override() for each in _parse(loader, own, options).values()) and not multirun:
            raise TweetlangError("Several values for a key make a sweep: add -m.")
        master = loader.load_configuration(PRIMARY, loadable(overrides), RunMode.MULTIRUN)
        parsed = _parse(loader, _in_files(master, options) + own, options)
        space = []
        if is_search(master):
            if not any(each.is_sweep_override() for each in parsed.values()):
                ready = loader.load_configuration(PRIMARY, [READY_SEARCH], RunMode.MULTIRUN)
                parsed = _parse(loader, _in_files(ready, options) + own, options)
            space = [each for each in parsed.values() if each.is_sweep_override()]
            fixed = [str(each.input_line) for each in parsed.values() if each not in space]
            jobs = [fixed + check_space(space, lambda proposal: configure(loader, fixed + proposal))]
        else:
            jobs = _grid(parsed)
        configs = [configure(loader, job) for job in jobs]
    stored = dict(each.split("=", 1) for each in arguments if each.startswith("config="))
    choices = [stored | as_typed(each for each in job if each != f"{_STORED}=config") for job in jobs]
    variants = list(map(Variant, name_jobs(choices), configs, jobs))
    return Plan(variants, loader, master, space)


def configure(loader: ConfigLoader, overrides: list[str]) -> Config:
    config = OmegaConf.to_object(compose(loader, overrides))
    assert isinstance(config, Config)
    config.check()
    return config


def compose(loader: ConfigLoader, overrides: list[str]) -> DictConfig:
    values = [each for each in overrides if each.partition("=")[0] in DEFAULTS]
    composed = deepcopy(_compose_groups(loader, *(each for each in overrides if each not in values)))
    for override in OverridesParser.create().parse_overrides(values):
        OmegaConf.update(composed, override.key_or_group, override.value())
    return composed


def loadable(overrides: Sequence[str]) -> list[str]:
    """Hydra takes no null for a group, so `experiment=null` becomes no choice of an experiment."""
    presets = [each for each in overrides if each.startswith("experiment=")]
    return [each for each in overrides if each not in presets or (each == presets[-1] != "experiment=null")]


def _in_files(master: DictConfig, options: Options) -> list[str]:
    params = master.hydra.sweeper.get("params") or {}
    return [to_override(f"{key}={values}", options, True) for key, values in params.items()]


def _parse(loader: ConfigLoader, overrides: list[str], options: Options) -> dict[str, Override]:
    """The last override of each key or group."""
    parsed = {each.key_or_group: each for each in OverridesParser.create(loader).parse_overrides(overrides)}
    for group in parsed.keys() & options:
        for value in values_of(parsed[group]):
            if value.strip("'\"") not in options[group] and (group, value) != ("experiment", "null"):
                meant = f"{_PATH_OF[group]}={value}" if group in _PATH_OF else nearest(value, options[group])
                raise TweetlangError(
                    f"{group}={value} is not one of {', '.join(options[group])}. Did you mean {meant}?"
                )
    return parsed


def _grid(overrides: dict[str, Override]) -> list[list[str]]:
    for each in overrides.values():
        if each.is_interval_sweep():
            raise TweetlangError(
                f"{each.input_line} is for a search: add hydra/sweeper=optuna, or list values."
            )
    choices = [[f"{key}={value}" for value in values_of(each)] for key, each in overrides.items()]
    return list(map(list, product(*choices)))


@cache
def _compose_groups(loader: ConfigLoader, *choices: str) -> DictConfig:
    """Composing is slow, and jobs that differ in values alone can share it."""
    composed = loader.load_configuration(PRIMARY, loadable(choices), RunMode.RUN)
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
    if (version := stored.pop("format")) > CONFIG_FORMAT:
        raise TweetlangError(f"config={path} was written by a newer tweetlang. Upgrade to use it.")
    if version < 3:
        stored.setdefault("relabel", {}).setdefault("judge", MODEL)
        for group, key in (each.split(".") for each in RETIRED):
            stored.get(group, {}).pop(key, None)
    groups = [group for group in GROUPS if group in stored]
    store = ConfigStore.instance()
    for group in groups:
        store.store(_STORED, stored.pop(group), group=group)
    preset: dict[str, Any] = {"defaults": [{f"override /{group}": _STORED} for group in groups], **stored}
    store.store("config", preset, group=_STORED, package="_global_")
    return f"{_STORED}=config"


@contextmanager
def explained() -> Iterator[None]:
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
        if isinstance(error, MissingConfigException) and error.missing_cfg_file in _IN_EXTRAS:
            extra = error.missing_cfg_file.rpartition("/")[2]
            raise TweetlangError(
                f"{extra.title()} is an extra of tweetlang: pip install '.[{extra}]'"
            ) from None
        if isinstance(error, MissingConfigException) and error.options:
            options = ", ".join(error.options)
            raise TweetlangError(
                f"There is no {error.missing_cfg_file}. The choices are {options}."
            ) from None
        message = str(error) if isinstance(error, yaml.YAMLError) else str(error).partition("\n")[0]
        raise TweetlangError(f"{key}: {message}" if key else message) from None
