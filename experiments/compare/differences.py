"""Find the settings that differ between runs, and name them as the user typed them.

A run's *params* are all the keys of its resolved Hydra config, with their values. Its *choices* are the
overrides on its command line. One choice can set many params: `features=kelcey` selects a preset of the
config group `features`, which sets `features.min_n`, `features.max_n` and others. A comparison of runs should
then show the one column `features`, and not a column for each of those params.
"""

from collections.abc import Iterable, Mapping, Sequence

from experiments.records import Run

_PRESETS = ("experiment", "config")  # choices that may set any key
_PATHS = ("data.path", "data.reviews", "eval.gold")  # compared by content, since a file may have moved


def differences(runs: Sequence[Run]) -> dict[str, list[str]]:
    """Return each key or config group that differs between the runs, with its value in each run.

    A param is left out if the typed choices account for it: one of them can set it, and runs with the same
    choices have the same value of it. A param that some of the runs did not record is ignored.
    """
    shared = sorted(set.intersection(*(set(run.params) for run in runs)).difference(_PATHS))
    varying = {key: values for key in shared if _varies(values := [run.params[key] for run in runs])}
    # Start with the typed keys that can set a varying param, and that differ between the runs themselves.
    typed = [key for run in runs for key in run.choices if any(_can_set(key, param) for param in varying)]
    columns = {key: values for key in dict.fromkeys(typed) if _varies(values := _typed_values(runs, key))}
    choices_by_run = list(zip(*columns.values(), strict=True))
    # Then add the params that those choices do not account for.
    for param, values in varying.items():
        if not (any(_can_set(key, param) for key in columns) and _is_function_of(values, choices_by_run)):
            columns.setdefault(param, values)
    return columns | _differing_inputs(runs, columns)


def covarying(columns: Mapping[str, list[str]]) -> list[list[str]]:
    """Group together the keys that only ever change together, as their effects cannot be separated."""
    # Replace each value by the index of its first occurrence, so that `[a, b, a]` and `[x, y, x]` both become
    # `(0, 1, 0)`. Keys with equal tuples divide the runs in the same way.
    by_split: dict[tuple[int, ...], list[str]] = {}
    for key, values in columns.items():
        by_split.setdefault(tuple(map(values.index, values)), []).append(key)
    return list(by_split.values())


def as_typed(choices: Mapping[str, str], keys: Iterable[str]) -> str:
    """Write some of a run's choices as on the command line, such as `relabel.top_k=50 features=words`."""
    return " ".join(f"{key}={choices[key] or repr('')}" for key in keys)


def _typed_values(runs: Sequence[Run], key: str) -> list[str]:
    """Return each run's value of a key or group. Equal values, such as 1 and 1.0, are written alike."""
    # A key that is not a param is a config group, such as `features`.
    if key not in runs[0].params:
        return [run.choices.get(key, "default") for run in runs]
    # Map each value of the param to the way it was typed for the first run that chose it.
    spellings = {run.params.get(key): run.choices[key] for run in reversed(runs) if key in run.choices}
    return [spellings.get(run.params.get(key), run.params.get(key, "default")) for run in runs]


def _differing_inputs(runs: Sequence[Run], found: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Return a column for each input that differs between the runs, since it could explain their scores.

    The inputs are the training posts, the file of a person's label corrections (`data.reviews`), and the
    version of the source code. `found` holds the columns so far. The posts get no column if one of those, a
    `data` setting, accounts for them.
    """
    columns = {}
    # The posts are compared by a hash of their content. Each hash is shown as the path of the first run that
    # has it. If different contents had the same path, the start of the hash is added.
    hashes = [run.tags["data_fingerprint"] for run in runs]
    is_explained = any(key.startswith("data.") and _is_function_of(hashes, found[key]) for key in found)
    if _varies(hashes) and not is_explained:
        paths = [run.choices.get("data.path", run.path("data.path") or "null") for run in runs]
        path_of = {each: paths[hashes.index(each)] for each in hashes}
        is_ambiguous = len(set(path_of.values())) < len(path_of)
        columns["data.path"] = [path_of[each] + (f" [{each[:8]}]" if is_ambiguous else "") for each in hashes]
    if _varies(reviews := [run.choices.get("data.reviews", "") for run in runs]) and all(reviews):
        columns["data.reviews"] = reviews
    if _varies(code := [run.tags["code_version"] for run in runs]):
        columns["code"] = code
    return columns


def _can_set(choice: str, param: str) -> bool:
    """Tell whether a key or config group that was typed on the command line can set this param."""
    return choice in _PRESETS or param == choice or param.startswith(f"{choice}.")


def _varies(values: Sequence[str]) -> bool:
    """Tell whether the values are not all equal."""
    return len(set(values)) > 1


def _is_function_of(values: Sequence[str], causes: Sequence[object]) -> bool:
    """Tell whether runs with equal `causes` always have equal `values`. Both have an element for each run."""
    return len(set(zip(values, causes, strict=True))) == len(set(causes))
