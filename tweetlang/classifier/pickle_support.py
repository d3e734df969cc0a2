"""Keep pickled classifiers small, for Spark, Ray and joblib.

A model that ships with tweetlang is pickled as its file name. Any other is pickled as its compressed file. A
user's model is never pickled as a path, because the receiver may lack that file, and because the file is
replaced when another model is pinned (promoted to production).

What is pickled in a model's place is called its *recipe*: a function and the arguments that rebuild the
model.
"""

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


class Recipe:
    """An object that unpickles as `function(*arguments)`."""

    def __init__(self, function: Callable[..., Model], *arguments: object) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


_RECIPES: WeakKeyDictionary[Model, Recipe] = WeakKeyDictionary()


def recipe_for(model: Model) -> Recipe:
    """Return what to pickle in the model's place."""
    if model not in _RECIPES:
        write_model(file := BytesIO(), model)
        _RECIPES[model] = Recipe(_unpacked, file.getvalue())
    return _RECIPES[model]


def open_model(path: Path) -> tuple[Model, Header]:
    """Read a model file. One that ships with tweetlang is read only once, and is then pickled by name."""
    if not path.resolve().is_relative_to(_PACKAGE):
        return read_model(path)
    return _shipped(path.resolve().relative_to(_PACKAGE).as_posix())[:2]


def derived(function: Callable[..., Model], model: Model, *arguments: object) -> Model:
    """Return the model `function(model, *arguments)`. If `model` has a recipe, the result's is that call."""
    result = function(model, *arguments)
    if model in _RECIPES:
        _RECIPES[result] = Recipe(function, _RECIPES[model], *arguments)
    return result


@cache
def _shipped(name: str) -> tuple[Model, Header, list[int]]:
    """Read a shipped model, with the checksums that tell one release's file from another's."""
    model, header = read_model(_PACKAGE / name)
    with ZipFile(_PACKAGE / name) as archive:
        checksums = [member.CRC for member in archive.infolist()]
    _RECIPES[model] = Recipe(_by_name, name, checksums)
    return model, header, checksums


def _by_name(name: str, checksums: list[int]) -> Model:
    """Return a shipped model, after checking that it is the one that the sender had."""
    model, _, own = _shipped(name)
    if own != checksums:
        raise TweetlangError("This starter was pickled by another release of tweetlang. Install that one.")
    return model


def _unpacked(file: bytes) -> Model:
    """Return the model in the bytes of a model file."""
    return from_arrays(np.load(BytesIO(file), allow_pickle=False))[0]
