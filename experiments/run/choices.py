"""What was typed for each job, and the names that tell the jobs apart."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser

_INCIDENTAL = ("data.", "eval.", "cache.", "workers", "rerun")
_LONGEST_NAME = 250  # that MLflow's databases hold
_VISIBLE = 21  # characters of a name in MLflow's table


@dataclass(frozen=True)
class Naming:
    choices: dict[str, str]  # a key or group, and its value
    name: str
    label: str  # the name in MLflow


def as_typed(overrides: Iterable[str]) -> dict[str, str]:
    """Each override's key and value, without the quotes that Hydra's grammar needs."""
    choices = {}
    for override in OverridesParser.create().parse_overrides(list(overrides)):
        value = override.value()
        text = value if isinstance(value, str) else override.get_value_element_as_str()
        choices[override.key_or_group] = text.lower() if isinstance(value, bool) else text
    return choices


def name_jobs(jobs: list[dict[str, str]]) -> list[Naming]:
    """Name jobs after what differs between them; a lone job, after what differs from the defaults."""
    keys = [key for key in jobs[0] if len({each[key] for each in jobs}) > 1]
    keys = keys or [key for key in jobs[0] if not key.startswith(_INCIDENTAL)]
    names = [_name(each, keys) for each in jobs]
    values_first = [_values_first(each, keys) for each in jobs]
    numbered = [f"#{number} {label}" for number, label in enumerate(values_first, 1)]
    distinct = (
        each for each in (names, values_first) if len({n[:_VISIBLE] for n in each}) == len(set(names))
    )
    labels = [label[:_LONGEST_NAME] for label in next(distinct, numbered)]
    return list(map(Naming, jobs, names, labels))


def name_trial(number: int, shared: dict[str, str], proposed: dict[str, str]) -> Naming:
    """A search's other jobs are not known yet, so only its number is sure to tell a trial from them."""
    keys = list(proposed)
    label = f"#{number} {_values_first(proposed, keys)}"
    return Naming(shared | proposed, _name(proposed, keys), label[:_LONGEST_NAME])


def _values_first(choices: dict[str, str], keys: list[str]) -> str:
    return f"{', '.join(choices[key] for key in keys)} ({', '.join(_shortened(keys).values())})"


def _name(choices: dict[str, str], keys: list[str]) -> str:
    parts = [
        "retrained" if key == "config" else f"{end}={choices[key]}" for key, end in _shortened(keys).items()
    ]
    return " ".join(parts)[:_LONGEST_NAME] or "default"


def _shortened(keys: list[str]) -> dict[str, str]:
    endings = [key.rpartition(".")[2] for key in keys]
    return {key: key if endings.count(end) > 1 else end for key, end in zip(keys, endings, strict=True)}
