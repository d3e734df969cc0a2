"""Answer --help with every group and key, and pass --cfg and --info on to Hydra."""

from argparse import Namespace
from pathlib import Path
from textwrap import fill
from typing import Any

from hydra.core.global_hydra import GlobalHydra

from experiments.run.arguments import GROUPS, as_typed, options_of
from experiments.run.compose import PRIMARY, Plan, as_overrides, explained, start_hydra
from experiments.schema import DEFAULTS


def reference(own_folder: Path | None) -> str:
    """List every group with its choices, and every key with its default."""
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


def show(plan: Plan, options: Namespace) -> None:
    """Have Hydra print each job's config. Its own config and information are shown for the first job."""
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
