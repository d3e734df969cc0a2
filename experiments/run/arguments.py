"""Parse `key=value` arguments with Hydra, after adding the quotes that its grammar wants around text.

Hydra calls such an argument an *override*. It sets a single key, such as `relabel.top_k=50`, or picks a file
from a *config group*, such as `features=words`. Hydra's grammar rejects unquoted paths that hold `=`,
brackets or non-ASCII letters, and splits them at commas. Here users need only the shell's quoting.

With `-m` (multirun), an override may give a key several values, as in `seed=1,2` or `seed=range(0,10)`. That
is a *sweep*. In Hydra's grammar, `+key` adds a key and `~key` removes one.
"""

import glob
import json
import os
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString

from experiments.schema import DEFAULTS, PATH_KEYS, TYPES
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import RETIRED

GROUPS = ("experiment", "data", "features", "prefilter", "mixture", "relabel", "train", "eval")
STORED = "config"  # the key that names a run's config.yaml to start from
BASELINES = "eval.baselines"  # the only key whose value is a list, so its commas make no sweep

_KEYS = (*DEFAULTS, *GROUPS, STORED)
_PATH_OF = {"data": "data.path", "eval": "eval.gold"}  # what a user who types `data=posts.csv` means


def parse(arguments: list[str], multirun: bool) -> dict[str, Override]:
    """Return the last override of each key or group, after checking that every name exists."""
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    overrides = parser.parse_overrides([_to_hydra_syntax(each, multirun) for each in arguments])
    parsed = {each.key_or_group: each for each in overrides}
    # Every choice for a config group must be one of the group's files.
    chosen = [(key, value) for key, each in parsed.items() for value in values_of(each) if key in GROUPS]
    for key, value in chosen:
        if value not in (options := options_of(key)) and (key, value) != ("experiment", "null"):
            meant = f"{_PATH_OF[key]}={value}" if key in _PATH_OF else _nearest(value, options)
            raise TweetlangError(f"{key}={value} is not one of {', '.join(options)}. Did you mean {meant}?")
    return parsed


def values_of(override: Override) -> list[str]:
    """Return each value that the override gives its key, or the two ends of an interval."""
    if override.is_interval_sweep():
        interval: Any = override.value()
        kind = int if TYPES.get(override.key_or_group) is int else float
        return [str(kind(interval.start)), str(kind(interval.end))]
    values = list(override.sweep_iterator()) if override.is_sweep_override() else [override.value()]
    if not values:
        raise TweetlangError(f"The sweep is empty: {override.input_line} holds no value.")
    return list(map(as_typed, values))


def as_typed(value: object) -> str:
    """Write a value as a user would type it: text as it is, and otherwise `null`, `true` or `0.5`."""
    value = value.text if isinstance(value, QuotedString) else value
    return value if isinstance(value, str) else json.dumps(value, default=str)


def quoted(value: str, key: str = "") -> str:
    """Quote a value for Hydra. The baselines become a list, whether or not the user typed its brackets."""
    if key == BASELINES:
        names = (name.strip(" '\"") for name in value.strip("[]").split(","))
        return f"[{','.join(quoted(name) for name in names if name not in ('', 'null'))}]"
    return value if value == "null" else QuotedString(value, Quote.single).with_quotes()


def options_of(group: str) -> list[str]:
    """Return the choices of a config group."""
    return GlobalHydra.instance().config_loader().get_group_options(group)


def unknown_key(key: str) -> TweetlangError:
    """Make the error for a key that does not exist, with the likeliest key that was meant."""
    if key in RETIRED:
        return TweetlangError(f"{key} is no longer a key: nothing takes its place, so leave it out.")
    same_ending = [each for each in _KEYS if each.endswith("." + key.rpartition(".")[2])]
    return TweetlangError(f"There is no key {key}. Did you mean {_nearest(key, same_ending or _KEYS)}?")


def _to_hydra_syntax(argument: str, multirun: bool) -> str:
    """Rewrite an argument so that Hydra parses text as text. `+key` is the same as `key`."""
    written, equals, value = argument.partition("=")
    key, removed = written.lstrip("+~"), written.startswith("~")
    if not equals and not removed:
        raise TweetlangError(f"'{argument}' is not of the form key=value. See --help.")
    if key not in _KEYS:
        raise unknown_key(key)
    if removed:
        return f"{key}={quoted(_value_when_removed(key))}"
    # Numbers, booleans, group choices and text that is already in Hydra's grammar need no quotes.
    if key not in (STORED, BASELINES) and (TYPES.get(key) is not str or _is_hydra_syntax(value)):
        return f"{key}={value}"
    # With -m, commas separate the values of a sweep, unless they belong to a list or to a file's name.
    is_one_value = not multirun or key in (STORED, BASELINES) or (key in PATH_KEYS and _names_a_file(value))
    return f"{key}=" + ",".join(map(quoted, [value] if is_one_value else value.split(",")))


def _value_when_removed(key: str) -> str:
    """Return the value that `~key` stands for: none where the key allows that, or else its default."""
    if key in GROUPS:
        return next((each for each in ("none", "default") if each in options_of(key)), "null")
    return as_typed(None if key in PATH_KEYS else DEFAULTS.get(key))


def _nearest(word: str, choices: Collection[str]) -> str:
    return get_close_matches(word, choices, n=1, cutoff=0)[0]


def _is_hydra_syntax(value: str) -> bool:
    """Tell whether the user has already written the value in Hydra's grammar."""
    has_quotes = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return has_quotes or (value.startswith("choice(") and value.endswith(")"))


def _names_a_file(value: str) -> bool:
    """Tell whether the value is an existing path, or a glob that matches one."""
    path = os.path.expanduser(value)  # noqa: PTH111
    return os.path.exists(path) or any(glob.iglob(path, recursive=True))  # noqa: PTH110, PTH207
