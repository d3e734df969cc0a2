"""Find the settings that differ between runs, in the terms that the user typed.

A run has *params*, which are all its config keys with their values, and *choices*, which are the overrides on
its command line. One choice such as `features=kelcey` sets many params. A comparison should name that choice,
and not each of the params.
"""

from collections.abc import Iterable, Mapping, Sequence

from experiments.records import Run

_PRESETS = ("experiment", "config")  # choices that may set any key
_PATHS = ("data.path", "data.reviews", "eval.gold")  # compared by content, since a file may have moved


def differences(runs: Sequence[Run]) -> dict[str, list[str]]:
    """Return each key or config group that differs between the runs, with its value in each run.

    A param is listed under the choice that the user typed, if that choice explains its values. A param that
    some run lacks, because it is newer than the run, is no difference.
    """
    # `settings` holds the params that differ, and `chosen` the typed keys that could have set them. `found`
    # starts with those of the typed keys that differ themselves.
    shared = sorted(set.intersection(*(set(run.params) for run in runs)).difference(_PATHS))
    settings = {key: values for key in shared if _varies(values := [run.params[key] for run in runs])}
    chosen = [key for run in runs for key in run.choices if any(_sets(key, each) for each in settings)]
    found = {key: values for key in dict.fromkeys(chosen) if _varies(values := _typed(runs, key))}
    # `typed` has one tuple for each run, with its values of those keys.
    typed = list(zip(*found.values(), strict=True))
    for setting, values in settings.items():
        is_explained = any(_sets(key, setting) for key in found) and _is_explained(values, typed)
        if setting not in found and not is_explained:
            found[setting] = values
    return found | _inputs(runs, found)


def covarying(columns: Mapping[str, list[str]]) -> list[list[str]]:
    """Group together the keys that only ever change together, as their effects cannot be separated."""
    # Each value is replaced by the index of its first occurrence, so [a, b, a] and [x, y, x] both become (0,
    # 1, 0). Keys with equal tuples divide the runs in the same way.
    by_split: dict[tuple[int, ...], list[str]] = {}
    for key, values in columns.items():
        by_split.setdefault(tuple(map(values.index, values)), []).append(key)
    return list(by_split.values())


def as_typed(choices: Mapping[str, str], keys: Iterable[str]) -> str:
    """Write some of a run's choices as on the command line."""
    return " ".join(f"{key}={choices[key] or repr('')}" for key in keys)


def _typed(runs: Sequence[Run], key: str) -> list[str]:
    """Return each run's value of a key or group. Equal values, such as 1 and 1.0, are written alike."""
    # A key that is not a param is a config group, such as `features`.
    if key not in runs[0].params:
        return [run.choices.get(key, "default") for run in runs]
    # Map each value of the param to the way it was typed for the first run that chose it.
    spellings = {run.params.get(key): run.choices[key] for run in reversed(runs) if key in run.choices}
    return [spellings.get(run.params.get(key), run.params.get(key, "default")) for run in runs]


def _inputs(runs: Sequence[Run], found: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Return the posts, reviews and code as columns if they differ: each could explain a change in score."""
    columns = {}
    # Each run's posts are identified by a fingerprint of their content. It is shown as the path of the first
    # run that has it, with the fingerprint's start added if different contents had the same path.
    posts = [run.tags["data_fingerprint"] for run in runs]
    is_explained = any(key.startswith("data.") and _is_explained(posts, found[key]) for key in found)
    if _varies(posts) and not is_explained:
        typed = [run.choices.get("data.path", run.path("data.path") or "null") for run in runs]
        paths = {each: typed[posts.index(each)] for each in posts}
        are_distinct = len(set(paths.values())) == len(paths)
        columns["data.path"] = [paths[each] + ("" if are_distinct else f" [{each[:8]}]") for each in posts]
    if _varies(reviews := [run.choices.get("data.reviews", "") for run in runs]) and all(reviews):
        columns["data.reviews"] = reviews
    if _varies(code := [run.tags["code_version"] for run in runs]):
        columns["code"] = code
    return columns


def _sets(choice: str, setting: str) -> bool:
    """Tell whether a typed key or group can set this setting."""
    return choice in _PRESETS or setting == choice or setting.startswith(f"{choice}.")


def _varies(values: Sequence[str]) -> bool:
    """Tell whether the values are not all equal."""
    return len(set(values)) > 1


def _is_explained(values: Sequence[str], causes: Sequence[object]) -> bool:
    """Tell whether runs with equal causes always have equal values."""
    return len(set(zip(values, causes, strict=True))) == len(set(causes))
