"""Name the jobs of a sweep after the command-line choices that tell them apart.

A sweep such as `-m relabel.top_k=50,100 seed=1` has one *job* for each combination of values. Here they are
named `top_k=50` and `top_k=100`. Each job gets two names, because MLflow's table of runs is so narrow.
"""

Choices = dict[str, str]  # each key or group that the user typed, with its value as text
Names = tuple[str, str]  # a job's name in the terminal, and its name in MLflow

_INCIDENTAL = ("data.", "eval.", "cache.", "workers", "rerun")  # left out of a lone job's name
_LONGEST_NAME = 250  # the limit of MLflow's databases
_VISIBLE = 21  # MLflow's table cuts a name after this many characters


def name_jobs(jobs: list[Choices]) -> list[Names]:
    """Name jobs after what differs between them, or a lone job after what was typed for it.

    MLflow's table truncates long names. If two would then look the same, the names in MLflow put the values
    before the keys. If that does not tell them apart either, they start with the job's number.
    """
    keys = [key for key in jobs[0] if len({each[key] for each in jobs}) > 1]
    keys = keys or [key for key in jobs[0] if not key.startswith(_INCIDENTAL)]
    differing = [{key: each[key] for key in keys} for each in jobs]
    names = list(map(_name, differing))
    for labels in (names, list(map(_values_first, differing))):
        if len({label[:_VISIBLE] for label in labels}) == len(set(names)):
            return list(zip(names, labels, strict=True))
    return [numbered(number, each) for number, each in enumerate(differing, 1)]


def numbered(number: int, choices: Choices) -> Names:
    """Name a job with its number first in MLflow. A search needs this, as its later jobs are unknown."""
    return _name(choices), f"#{number} {_values_first(choices)}"[:_LONGEST_NAME]


def _values_first(choices: Choices) -> str:
    """Write a name such as `words, none (features, mixture)`."""
    return f"{', '.join(choices.values())} ({', '.join(_shortened(choices))})"[:_LONGEST_NAME]


def _name(choices: Choices) -> str:
    """Write a name such as `features=words top_k=50`.

    The choice `config=FILE`, which repeats an earlier run's config, is written as `retrained`.
    """
    parts = ["retrained" if key == "config" else f"{key}={each}" for key, each in _shortened(choices).items()]
    return " ".join(parts)[:_LONGEST_NAME] or "default"


def _shortened(choices: Choices) -> Choices:
    """Shorten keys such as `relabel.top_k` to `top_k`, unless two keys would become the same."""
    endings = [key.rpartition(".")[2] for key in choices]
    keys = [key if endings.count(end) > 1 else end for key, end in zip(choices, endings, strict=True)]
    return dict(zip(keys, choices.values(), strict=True))
