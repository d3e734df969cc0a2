"""From `key=value` as typed to overrides that Hydra's grammar reads the same way."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from hydra.core.override_parser.types import Quote, QuotedString

from experiments.schema import DEFAULTS, PATH_KEYS, TYPES
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import RETIRED

Options = Mapping[str, list[str]]  # of each group


def is_for_hydra(argument: str) -> bool:
    return argument.lstrip("+~").startswith(("hydra.", "hydra/"))


def to_override(argument: str, groups: Options, multirun: bool) -> str:
    if is_for_hydra(argument):
        return argument
    written, equals, value = argument.partition("=")
    key, removed = written.lstrip("+~"), written.startswith("~")
    if not equals and not removed:
        raise TweetlangError(f"'{argument}' is not of the form key=value. See --help.")
    if key not in DEFAULTS and key not in groups:
        raise unknown_key(key, groups)
    if removed:
        return f"{key}={_without(key, groups)}"
    if TYPES.get(key) is not str or _is_hydra_syntax(value):
        return f"{key}={value}"
    whole = not multirun or (key in PATH_KEYS and _names_a_file(value))
    values = [value] if whole else value.split(",")
    return f"{key}=" + ",".join(map(_quoted, values))


def unknown_key(key: str, groups: Collection[str] = ()) -> TweetlangError:
    if key in RETIRED:
        return TweetlangError(f"{key} is no longer a key: nothing takes its place, so leave it out.")
    keys = [*DEFAULTS, *groups, "config"]
    same_ending = [each for each in keys if each.endswith("." + key.rpartition(".")[2])]
    return TweetlangError(f"There is no key {key}. Did you mean {nearest(key, same_ending or keys)}?")


def nearest(word: str, choices: Collection[str]) -> str:
    return get_close_matches(word, choices, n=1, cutoff=0)[0]


def _without(key: str, groups: Options) -> str:
    """What `~key` leaves: nothing, where that is possible, and else the default."""
    if key in groups:
        return next((each for each in ("none", "default") if each in groups[key]), "null")
    default = DEFAULTS[key]
    if default is None or key in PATH_KEYS:
        return "null"
    return _quoted(default) if isinstance(default, str) else str(default).lower()


def _quoted(value: str) -> str:
    return value if value == "null" else QuotedString(value, Quote.single).with_quotes()


def _is_hydra_syntax(value: str) -> bool:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return quoted or (value.startswith("choice(") and value.endswith(")"))


def _names_a_file(value: str) -> bool:
    path = os.path.expanduser(value)  # noqa: PTH111
    return os.path.exists(path) or any(glob.iglob(path, recursive=True))  # noqa: PTH110, PTH207
