"""All that tweetlang uses of Hydra's private API. Check this file when Hydra's version changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.types import HydraContext
from omegaconf import DictConfig

PRIMARY = "config"


def new_loader(shipped: Path, own: Path | None) -> ConfigLoader:
    """A loader in which the user's own files come before those of the same name that are shipped."""
    version.setbase("1.3")
    search_path = create_config_search_path(f"file://{shipped}")
    if own is not None:
        search_path.prepend("user", f"file://{own.absolute()}", SearchPathQuery(provider="main"))
    return _application(ConfigLoaderImpl(search_path)).config_loader


def combinations(overrides: list[Override]) -> list[list[str]]:
    """The overrides of each job of a grid."""
    batches = BasicSweeper.split_arguments(overrides, None)
    return batches[0] if batches else []


def new_launcher(loader: ConfigLoader, master: DictConfig, task: Callable[[DictConfig], Any]) -> Any:
    return Plugins.instance().instantiate_launcher(HydraContext(loader, Callbacks(master)), task, master)


def run_optuna(
    loader: ConfigLoader,
    master: DictConfig,
    space: list[str],
    launch: Callable[[Sequence[Sequence[str]]], list[JobReturn]],
) -> None:
    """Run Hydra's Optuna sweeper, with `launch` in its launcher's place."""
    plugin: Any = Plugins.instance().instantiate_sweeper(
        hydra_context=HydraContext(loader, Callbacks(master)), task_function=lambda _: None, config=master
    )
    plugin.sweeper.launcher = SimpleNamespace(launch=lambda trials, initial_job_idx: launch(trials))
    try:
        plugin.sweep(space)
    except RuntimeError as error:
        # That is how a grid ends, which the sweeper expects only after a success.
        if "`Study.stop`" not in str(error):
            raise


def show_info(loader: ConfigLoader, topic: str, overrides: list[str]) -> None:
    _application(loader).show_info(topic, PRIMARY, overrides)


def show_config(
    loader: ConfigLoader, part: str, overrides: list[str], package: str | None, resolve: bool
) -> None:
    _application(loader).show_cfg(PRIMARY, overrides, part, package, resolve)


def _application(loader: ConfigLoader) -> Hydra:
    """Making one also registers Hydra's resolvers and the job's name."""
    return Hydra("tweetlang", loader)
