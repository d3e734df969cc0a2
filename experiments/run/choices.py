"""A job is the choices that were typed for it. These are the names that tell the jobs apart."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

Choices = dict[str, str]  # a key or group, and its value as typed
Names = tuple[str, str]  # in the terminal, and in MLflow

_INCIDENTAL = ("data.", "eval.", "cache.", "workers", "rerun")
_LONGEST_NAME = 250  # that MLflow's databases hold
_VISIBLE = 21  # characters of a name in MLflow's table


def grid(values: dict[str, list[str]]) -> Iterator[Choices]:
    return (dict(zip(values, combination, strict=True)) for combination in product(*values.values()))


def name_jobs(jobs: list[Choices]) -> list[Names]:
    """Name jobs after what differs between them; a lone job, after what differs from the defaults."""
    keys = [key for key in jobs[0] if len({each[key] for each in jobs}) > 1]
    keys = keys or [key for key in jobs[0] if not key.startswith(_INCIDENTAL)]
    telling = [{key: each[key] for key in keys} for each in jobs]
    names = list(map(_name, telling))
    for labels in (names, list(map(_values_first, telling))):
        if len({label[:_VISIBLE] for label in labels}) == len(set(names)):
            return list(zip(names, labels, strict=True))
    return [numbered(number, each) for number, each in enumerate(telling, 1)]


def numbered(number: int, choices: Choices) -> Names:
    """For where only its number is sure to tell a job from the others, as in a search."""
    return _name(choices), f"#{number} {_values_first(choices)}"[:_LONGEST_NAME]


def _values_first(choices: Choices) -> str:
    return f"{', '.join(choices.values())} ({', '.join(_shortened(choices))})"[:_LONGEST_NAME]


def _name(choices: Choices) -> str:
    parts = ["retrained" if key == "config" else f"{key}={each}" for key, each in _shortened(choices).items()]
    return " ".join(parts)[:_LONGEST_NAME] or "default"


def _shortened(choices: Choices) -> Choices:
    """With `top_k` for `relabel.top_k`, unless two keys end alike."""
    endings = [key.rpartition(".")[2] for key in choices]
    keys = [key if endings.count(end) > 1 else end for key, end in zip(choices, endings, strict=True)]
    return dict(zip(keys, choices.values(), strict=True))
