"""Learn a language classifier from posts' language field, and record the run in MLflow.

examples:
  python -m experiments.run -m relabel.top_k=50,100,200      three runs on generated posts
  python -m experiments.run data.path=posts/ eval.gold=gold.csv target=pt
  python -m experiments.run 'eval.baselines=[starter]'       also score the shipped model
  python -m experiments.run -m hydra/sweeper=optuna          search for good settings
  python -m experiments.run config=production/config.yaml    start from a run's config
  python -m experiments.run rerun=true                       repeat a finished run
"""

import argparse
import ctypes
import gc
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from textwrap import fill
from typing import Any

from hydra.core.global_hydra import GlobalHydra

from experiments.attempts import Attempt
from experiments.command import describe, run_command
from experiments.run.arguments import GROUPS, as_typed, options_of
from experiments.run.compose import PRIMARY, Plan, as_overrides, explained, plan_sweep, start_hydra
from experiments.schema import DEFAULTS

_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
_M_ARENA_MAX = -8  # from glibc's malloc.h


def main() -> None:
    """Run `python -m experiments.run`. The module's docstring is its help text.

    An `Attempt` notes on disk that a sweep was started, so that `experiments.pin` can tell that the latest
    sweep failed, even if it never reached MLflow.
    """
    parser = _parser()
    # `_with_default` looks for an "=" in the next argument, to tell whether that is a `key=value` override.
    # The last argument has no next one, so it is paired with a bare "=" and gets its default too.
    arguments = [_with_default(each, following) for each, following in pairwise([*sys.argv[1:], "="])]
    try:
        options = parser.parse_intermixed_args(arguments)
    except SystemExit:
        Attempt.begin().write(refusal="Its options could not be read.")
        raise
    if options.help:
        return print(parser.format_help(), _reference(options.config_dir), sep="\n")
    if options.cfg or options.info or options.resolve or options.package:
        return _show(plan_sweep(options.overrides, options.multirun, options.config_dir), options)
    attempt = Attempt.begin()
    _share_one_heap()
    gc.disable()  # the libraries that load next make a million objects, which all stay in use
    try:
        plan = plan_sweep(options.overrides, options.multirun, options.config_dir)
        from experiments.run.sweep import run_sweep  # slow to import, so the config is checked first

        # Exempt those objects from all later garbage collections, which would scan them in vain.
        gc.freeze()
        gc.enable()
        return run_sweep(plan, attempt)
    except Exception as error:
        attempt.write(refusal=describe(error, to_store=True))
        raise


def _share_one_heap() -> None:
    """Make all threads allocate from one heap, where the C library is glibc.

    By default each has its own, and cannot reuse what the others freed. That adds a fifth to a run's memory.
    """
    with suppress(OSError):
        ctypes.CDLL("libc.so.6").mallopt(_M_ARENA_MAX, 1)


def _with_default(argument: str, following: str) -> str:
    """Spell out the default of a bare --cfg or --info, so that argparse leaves the next override alone."""
    defaults = {"-c": "--cfg=job", "--cfg": "--cfg=job", "-i": "--info=all", "--info": "--info=all"}
    return defaults.get(argument, argument) if "=" in following or following.startswith("~") else argument


def _parser() -> argparse.ArgumentParser:
    """Build the parser for those of Hydra's options that this command supports."""
    parser = argparse.ArgumentParser("python -m experiments.run", description=__doc__, add_help=False)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    add = parser.add_argument
    add("overrides", nargs="*", metavar="key=value", help="a value for a key, or a choice for a group")
    add("-h", "--help", action="store_true", help="show this, with every group and key")
    add("-m", "--multirun", action="store_true", help="run every combination of values, as in key=a,b,c")
    add("-c", "--cfg", nargs="?", const="job", choices=["job", "hydra", "all"], help="only show the configs")
    add("--resolve", action="store_true", help="with --cfg: show the values of ${...}")
    add("-p", "--package", metavar="KEY", help="with --cfg: show this key or group alone")
    add("-i", "--info", nargs="?", const="all", choices=_TOPICS, help="show how Hydra composes the config")
    add("-cd", "--config-dir", type=Path, metavar="FOLDER", help="a folder of your own config files")
    return parser


def _reference(own_folder: Path | None) -> str:
    """List every config group with its choices, and every key with its default."""
    start_hydra(own_folder)
    groups = (*GROUPS, "hydra/launcher", "hydra/sweeper")
    lines = ["groups:", *(f"  {group}={'|'.join(options_of(group))}" for group in groups)]
    sections: dict[str, str] = {}
    for key, value in DEFAULTS.items():
        section, shown = key.rpartition(".")[0], repr(value) if isinstance(value, str) else as_typed(value)
        # NUL stands for the spaces within a value, so that no line breaks there.
        sections[section] = sections.get(section, "") + "  " + f"{key}={shown}".replace(" ", "\0")
    keys = (fill(each, 100, break_on_hyphens=False, subsequent_indent="    ") for each in sections.values())
    return "\n".join([*lines, "", "keys, with their defaults:", *keys]).replace("\0", " ")


def _show(plan: Plan, options: argparse.Namespace) -> None:
    """Answer --cfg or --info through Hydra. --cfg prints every job, and the other views only the first."""
    hydra: Any = GlobalHydra.instance().hydra
    part = options.cfg or "job"
    if plan.space:
        print(f"# A search of {' '.join(str(each.input_line) for each in plan.space)}, with jobs such as:")
    for variant in plan.variants if part == "job" and not options.info else plan.variants[:1]:
        overrides = [*as_overrides(variant.choices), *plan.master.hydra.overrides.hydra]
        print(f"# {variant.name}")
        with explained():
            if options.info:
                hydra.show_info(options.info, PRIMARY, overrides)
            else:
                hydra.show_cfg(PRIMARY, overrides, part, options.package, options.resolve)


if __name__ == "__main__":
    run_command(main)
