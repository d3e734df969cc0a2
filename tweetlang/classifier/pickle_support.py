"""How a model is pickled: by its name if it ships with tweetlang, and otherwise compressed.

A user's own file is never sent by its path. The receiver may not have it, and the next pin replaces it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import ZipFile

import numpy as np

from tweetlang.classifier.file import Model, from_arrays, read_model, write_model
from tweetlang.classifier.old_formats import Header
from tweetlang.runtime.errors import TweetlangError

_PACKAGE = Path(__file__).resolve().parents[1]


class Parcel:
    """Is unpickled as what the function makes of the arguments."""

    def __init__(self, function: Callable[..., Model], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


_PARCELS: WeakKeyDictionary[Model, Parcel] = WeakKeyDictionary()


def parcel_of(model: Model) -> Parcel:
    if model not in _PARCELS:
        write_model(file := BytesIO(), model)
        _PARCELS[model] = Parcel(_unpacked, file.getvalue())
    return _PARCELS[model]


def open_model(path: Path) -> tuple[Model, Header]:
    """`read_model`, but a shipped file is read once, and its model then travels by name."""
    if not path.resolve().is_relative_to(_PACKAGE):
        return read_model(path)
    return _shipped(path.resolve().relative_to(_PACKAGE).as_posix())[:2]


def derived(function: Callable[..., Model], model: Model, *arguments: Any) -> Model:
    """`function(model, *arguments)`, which travels as lightly as the model."""
    result = function(model, *arguments)
    if model in _PARCELS:
        _PARCELS[result] = Parcel(function, _PARCELS[model], *arguments)
    return result


@cache
def _shipped(name: str) -> tuple[Model, Header, list[int]]:
    model, header = read_model(_PACKAGE / name)
    with ZipFile(_PACKAGE / name) as archive:
        checksums = [member.CRC for member in archive.infolist()]
    _PARCELS[model] = Parcel(_by_name, name, checksums)
    return model, header, checksums


def _by_name(name: str, checksums: list[int]) -> Model:
    model, _, own = _shipped(name)
    if own != checksums:
        raise TweetlangError(
            "This starter was pickled by another release of tweetlang. Install the same here."
        )
    return model


def _unpacked(file: bytes) -> Model:
    return from_arrays(np.load(BytesIO(file), allow_pickle=False))[0]
