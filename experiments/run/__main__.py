"""python -m experiments.run [-m] key=value...: a run, or a sweep."""

from __future__ import annotations

import argparse
import sys
from itertools import pairwise
from pathlib import Path

from experiments.command import describe, run_command
from experiments.records.attempts import Attempt

_PARTS = ["job", "hydra", "all"]
_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
_BARE = {"-c": "--cfg=job", "--cfg": "--cfg=job", "-i": "--info=all", "--info": "--info=all"}
_EXAMPLES = """\
examples:
  python -m experiments.run -m relabel.top_k=50,100,200      a sweep on the synthetic demo
  python -m experiments.run data.path=posts/ eval.gold=gold.csv target=pt
  python -m experiments.run -m hydra/sweeper=optuna          search for good settings
  python -m experiments.run config=production/config.yaml    start from a run's config
  python -m experiments.run rerun=true                       repeat a finished run
"""


def main() -> None:
    parser = _parser()
    try:
        options = parser.parse_intermixed_args(_with_topics(sys.argv[1:]))
    except SystemExit:
        Attempt.begin().refuse("Its options could not be read.")
        raise
    if options.help or options.cfg or options.info or options.resolve or options.package:
        return _show(parser, options)
    attempt = Attempt.begin()
    try:
        from experiments.run.compose import plan_sweep

        plan = plan_sweep(options.overrides, options.multirun, options.config_dir)

        from experiments.run.sweep import run_sweep

        return run_sweep(plan, attempt)
    except Exception as error:
        attempt.refuse(describe(error))
        raise


def _show(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    from experiments.run import help
    from experiments.run.compose import plan_sweep

    if options.help:
        return print(parser.format_help(), help.reference(options.config_dir), sep="\n")
    plan = plan_sweep(options.overrides, options.multirun, options.config_dir)
    return help.show(plan, options.info, options.cfg or "job", options.package, options.resolve)


def _with_topics(arguments: list[str]) -> list[str]:
    """Spell out what a bare --cfg or --info shows, lest it take the override that follows for that."""
    return [
        _BARE[argument] if argument in _BARE and ("=" in following or following.startswith("~")) else argument
        for argument, following in pairwise([*arguments, ""])
    ]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m experiments.run",
        description="Learn a language classifier from posts' language field, and record the run in MLflow.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="key=value", help="a value for a key, or a choice for a group")
    add("-h", "--help", action="store_true", help="show this, with every group and key")
    add("-m", "--multirun", action="store_true", help="run every combination of values, as in key=a,b,c")
    add("-c", "--cfg", nargs="?", const="job", choices=_PARTS, help="show each job's config and run nothing")
    add("--resolve", action="store_true", help="with --cfg: show the values of ${...}")
    add("-p", "--package", metavar="KEY", help="with --cfg: show this key or group alone")
    add("-i", "--info", nargs="?", const="all", choices=_TOPICS, help="show how Hydra composes the config")
    add("-cd", "--config-dir", type=Path, metavar="FOLDER", help="a folder of your own config files")
    return parser


if __name__ == "__main__":
    run_command(main)
