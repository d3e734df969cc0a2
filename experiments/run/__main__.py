"""Learn a language classifier from posts' language field, and record the run in MLflow.

examples:
  python -m experiments.run -m relabel.top_k=50,100,200      a sweep on the synthetic demo
  python -m experiments.run data.path=posts/ eval.gold=gold.csv target=pt
  python -m experiments.run 'eval.baselines=[starter]'       score the starter on the same truth
  python -m experiments.run -m hydra/sweeper=optuna          search for good settings
  python -m experiments.run config=production/config.yaml    start from a run's config
  python -m experiments.run rerun=true                       repeat a finished run
"""

import argparse
import gc
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from experiments.command import describe, run_command
from experiments.records.attempts import Attempt
from experiments.run import help
from experiments.run.compose import plan_sweep

_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
_WITH_DEFAULT = {"-c": "--cfg=job", "--cfg": "--cfg=job", "-i": "--info=all", "--info": "--info=all"}


def main() -> None:
    parser = _parser()
    # Give a bare --cfg or --info its default value, or it would take the override after it as its value.
    arguments = [
        _WITH_DEFAULT.get(argument, argument) if "=" in following or following.startswith("~") else argument
        for argument, following in pairwise([*sys.argv[1:], "="])
    ]
    try:
        options = parser.parse_intermixed_args(arguments)
    except SystemExit:
        Attempt.begin().refuse("Its options could not be read.")
        raise
    if options.help:
        return print(parser.format_help(), help.reference(options.config_dir), sep="\n")
    if options.cfg or options.info or options.resolve or options.package:
        return help.show(plan_sweep(options.overrides, options.multirun, options.config_dir), options)
    attempt = Attempt.begin()
    gc.disable()  # until `run_sweep` has opened the store, as the imports before that leave no garbage
    try:
        plan = plan_sweep(options.overrides, options.multirun, options.config_dir)
        from experiments.run.sweep import run_sweep  # slow to import, so the config is checked first

        return run_sweep(plan, attempt)
    except Exception as error:
        attempt.refuse(describe(error, to_store=True))
        raise


def _parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter, "add_help": False}
    parser = argparse.ArgumentParser("python -m experiments.run", description=__doc__, **layout)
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


if __name__ == "__main__":
    run_command(main)
