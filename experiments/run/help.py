"""--help, --cfg and --info: what can be chosen, and what a command would run."""

from __future__ import annotations

from pathlib import Path
from textwrap import fill
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from omegaconf import Container, OmegaConf

from experiments.run.arguments import GROUPS, as_typed, options_of, unknown_key
from experiments.run.compose import PRIMARY, Plan, Variant, as_overrides, compose, explained, start_hydra
from experiments.schema import DEFAULTS, flatten

_ABSENT = object()


def reference(own_folder: Path | None) -> str:
    start_hydra(own_folder)
    groups = (*GROUPS, "hydra/launcher", "hydra/sweeper")
    lines = ["groups:", *(f"  {group}={'|'.join(options_of(group))}" for group in groups)]
    sections: dict[str, list[str]] = {}
    for key, value in DEFAULTS.items():
        shown = repr(value) if isinstance(value, str) else as_typed(value)
        sections.setdefault(key.rpartition(".")[0], []).append(f"{key}={shown}".replace(" ", "\0"))
    lines += ["", "keys, with their defaults:"]
    lines += [
        fill("  ".join(keys), 100, break_on_hyphens=False, initial_indent="  ", subsequent_indent="    ")
        for keys in sections.values()
    ]
    return "\n".join(lines).replace("\0", " ")


def show(plan: Plan, topic: str | None, part: str, package: str | None, resolve: bool) -> None:
    """Each job's config. What Hydra says of itself is the same for all, so it is shown for the first."""
    hydra: Any = GlobalHydra.instance().hydra
    first = [*as_overrides(plan.variants[0].choices), *plan.master.hydra.overrides.hydra]
    with explained():
        if topic:
            return hydra.show_info(topic, PRIMARY, first)
        if part != "job":
            return hydra.show_cfg(PRIMARY, first, part, package, resolve)
        shown = [_job_config(variant, package, resolve) for variant in plan.variants]
    if plan.space:
        print(f"# A search of {' '.join(str(each.input_line) for each in plan.space)}, with jobs such as:")
    return print("\n".join(shown))


def _job_config(variant: Variant, package: str | None, resolve: bool) -> str:
    config = OmegaConf.structured(variant.config)
    written: Any = OmegaConf.to_container(compose(variant.choices), resolve=False)
    for key, value in flatten(written).items():
        if not resolve and "${" in str(value):
            OmegaConf.update(config, key, value)
    part = OmegaConf.select(config, package, default=_ABSENT) if package not in (None, "_global_") else config
    if part is _ABSENT:
        raise unknown_key(str(package))
    return f"# {variant.name}\n" + (OmegaConf.to_yaml(part) if isinstance(part, Container) else f"{part}\n")
