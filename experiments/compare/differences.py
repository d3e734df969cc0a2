"""What tells runs apart, in the terms that were typed: `features=kelcey`, not the seven keys that it sets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from experiments.records import Run

_PRESETS = ("experiment", "config")  # they may set any key
_PLACES = ("data.path", "data.reviews", "eval.gold")  # a file that moved is still the same file


def differences(runs: Sequence[Run]) -> dict[str, list[str]]:
    """Each key or config group that differs, with its value in each run."""
    settings = {
        key: values
        for key in sorted(set.intersection(*(set(run.params) for run in runs)))
        if key not in _PLACES and _varies(values := [run.params[key] for run in runs])
    }
    found = {
        key: values
        for key in dict.fromkeys(key for run in runs for key in run.choices)
        if any(_sets(key, setting) for setting in settings) and _varies(values := _typed(runs, key))
    }
    typed = list(zip(*found.values(), strict=True))
    for setting, values in settings.items():
        follows = any(_sets(key, setting) for key in found) and _follows(values, typed)
        if setting not in found and not follows:
            found[setting] = values
    return found | _inputs(runs, found)


def in_step(columns: Mapping[str, list[str]]) -> list[list[str]]:
    """The keys, with those together that only ever change together."""
    by_split: dict[tuple[int, ...], list[str]] = {}
    for key, values in columns.items():
        by_split.setdefault(tuple(map(values.index, values)), []).append(key)
    return list(by_split.values())


def spell(choices: Mapping[str, str], keys: Iterable[str]) -> str:
    return " ".join(f"{key}={choices[key] or repr('')}" for key in keys)


def _typed(runs: Sequence[Run], key: str) -> list[str]:
    """A value that is typed in two ways, or typed and left to its default, is spelled in the first."""
    if key not in runs[0].params:
        return [run.choices.get(key, "default") for run in runs]
    spellings = {run.params.get(key): run.choices[key] for run in reversed(runs) if key in run.choices}
    return [spellings.get(run.params.get(key), run.params.get(key, "default")) for run in runs]


def _inputs(runs: Sequence[Run], found: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Posts and code that differ in content. Either is a rival explanation of any change in the score."""
    columns = {}
    posts = [run.tags["data_fingerprint"] for run in runs]
    if _varies(posts) and not any(key.startswith("data.") and _follows(posts, found[key]) for key in found):
        places = {
            run.tags["data_fingerprint"]: run.choices.get("data.path", run.path("data.path") or "null")
            for run in reversed(runs)
        }
        is_telling = len(set(places.values())) == len(places)
        columns["data.path"] = [places[each] + ("" if is_telling else f" [{each[:8]}]") for each in posts]
    if _varies(reviews := [run.choices.get("data.reviews", "") for run in runs]) and all(reviews):
        columns["data.reviews"] = reviews
    if _varies(code := [run.tags["code_version"] for run in runs]):
        columns["code"] = code
    return columns


def _sets(choice: str, setting: str) -> bool:
    return choice in _PRESETS or setting == choice or setting.startswith(f"{choice}.")


def _varies(values: Sequence[str]) -> bool:
    return len(set(values)) > 1


def _follows(values: Sequence[str], causes: Sequence[object]) -> bool:
    return len(set(zip(values, causes, strict=True))) == len(set(causes))
