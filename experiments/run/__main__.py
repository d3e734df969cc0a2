"""python -m experiments.run [-m] key=value...: a run, or a sweep."""

from __future__ import annotations

import argparse
from pathlib import Path
from textwrap import fill

from experiments.command import run_command
from experiments.records.attempts import Attempt

_EXAMPLES = """\
examples:
  python -m experiments.run -m relabel.top_k=50,100,200      a sweep on the synthetic demo
  python -m experiments.run data.path=posts/ eval.gold=gold.csv target=pt
  python -m experiments.run config=production/config.yaml    start from a run's config
  python -m experiments.run rerun=true                       repeat a finished run
"""


def main() -> int:
    parser = _parser()
    try:
        options = parser.parse_intermixed_args()
    except SystemExit:
        Attempt.begin().refuse("Its options could not be read.")
        raise
    if options.help:
        print(parser.format_help(), _reference(options.config_dir), sep="\n")
        return 0
    if options.cfg:
        from omegaconf import OmegaConf

        from experiments.run.composing import plan_sweep

        plan = plan_sweep(options.overrides, options.multirun, options.config_dir)
        print("\n".join(f"# {each.name}\n{OmegaConf.to_yaml(each.config)}" for each in plan.variants))
        return 0
    with Attempt.begin() as attempt:
        from experiments.run.composing import plan_sweep

        plan = plan_sweep(options.overrides, options.multirun, options.config_dir)

        from experiments.run.sweep import run_sweep

        return run_sweep(plan, attempt)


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
    add("-c", "--cfg", nargs="?", const="job", choices=["job"], help="show each job's config and run nothing")
    add("-cd", "--config-dir", type=Path, metavar="FOLDER", help="a folder of your own config files")
    return parser


def _reference(own_folder: Path | None) -> str:
    from experiments.run.composing import GROUPS, config_loader
    from experiments.schema import DEFAULTS

    loader = config_loader(own_folder)
    groups = (*GROUPS, "hydra/launcher")
    lines = ["groups:", *(f"  {group}={'|'.join(loader.get_group_options(group))}" for group in groups)]
    sections: dict[str, list[str]] = {}
    for key, value in DEFAULTS.items():
        shown = "null" if value is None else repr(value).lower() if isinstance(value, bool) else repr(value)
        sections.setdefault(key.rpartition(".")[0], []).append(f"{key}={shown}".replace(" ", "\0"))
    lines += ["", "keys, with their defaults:"]
    lines += [
        fill("  ".join(keys), 100, break_on_hyphens=False, initial_indent="  ", subsequent_indent="    ")
        for keys in sections.values()
    ]
    return "\n".join(lines).replace("\0", " ")


if __name__ == "__main__":
    run_command(main)
