"""A model's file: a zip of plain arrays, with no pickle in it."""

from __future__ import annotations

import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.lexicon import Lexicon, Tempering
from tweetlang.classifier.linear import Linear
from tweetlang.languages import UNKNOWN
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import HUMP, IN_TAG, from_format_1
from tweetlang.text.features import Featuriser

Model = Lexicon | Linear
Arrays = Mapping[str, NDArray[Any]]

FORMAT = 2
_LISTED_IN_FORMAT_2 = (
    "af ak am ar az be bg bn bo bs ca ceb cs cy da de dv el en eo es et eu fa fi fr ga gl gu ha he hi hr "
    "ht hu hy id ig is it ja jv ka kk km kn ko ku ky lo lt lv mg mk ml mn mr ms mt my ne nl no om or pa "
    "pcm pl ps pt ro ru rw sd si sk sl so sq sr su sv sw ta te tg th ti tl tr ug uk ur uz vi xh yo zh zu "
    "und"
)

_DAMAGE = (BadZipFile, EOFError, LookupError, RuntimeError, TokenError, TypeError, ValueError, zlib.error)


class _Newer(Exception):
    """The file is of a later release."""


def as_arrays(model: Model, **facts: Any) -> dict[str, NDArray[Any]]:
    """`facts` go in the header."""
    header = {
        "format": FORMAT,
        **facts,
        "features": asdict(model.featuriser.settings),
        "languages": model.languages,
    }
    if isinstance(model, Linear):
        header |= {"kind": "linear", "bits": model.featuriser.bits, "slope": model.slope}
        arrays: dict[str, Any] = {"weights": model.weights, "biases": model.biases}
    else:
        header |= {"kind": "lexicon", "words": model.words, "tempering": model.tempering}
        arrays = {"keys": model.keys, "rows": model.rows[:, : len(model.languages)], "numbers": model.numbers}
    return {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "alphabet": model.featuriser.table,
        **arrays,
    }


def from_arrays(arrays: Arrays) -> tuple[Model, dict[str, Any]]:
    """With its header. Nothing reaches the kernels, which check no bounds, that they could not index."""
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT:
        raise _Newer(f"has model format {header['format']}; this tweetlang reads up to {FORMAT}")
    if header["format"] == 1:
        header, arrays = _from_format_1(header, arrays)
    features, table, languages = (
        FeatureSettings(**header["features"]),
        arrays["alphabet"],
        header["languages"],
    )
    features.check()
    unlisted = set(languages) - set(_LISTED_IN_FORMAT_2.split())
    header = {"thresholds": {}, "learned": dict.fromkeys(sorted(unlisted), 0), "credits": ""} | header
    _require(table.dtype == np.int32 and table.ndim == 1 and len(table) > 128 and table.min() >= 0)
    _require(not (table & (HUMP | IN_TAG)).any() and table[ord(" ")] == ord(" "))
    _require(len(languages) > 1 and all(isinstance(code, str) for code in languages))
    if header["kind"] == "linear":
        weights, biases, bits = arrays["weights"], arrays["biases"], int(header["bits"])
        _require(8 <= bits <= 24 and len(biases) in (len(languages), len(languages) - 1))
        _require(_is_sound(weights, np.float32, 1 << max(len(weights).bit_length() - 1, 8)))
        _require(_is_sound(biases, np.float64, len(biases)) and math.isfinite(header["slope"]))
        return Linear(Featuriser(features, bits, table), languages, weights, biases, header["slope"]), header
    keys, rows, numbers = arrays["keys"], arrays["rows"], arrays["numbers"]
    tempering = Tempering(*map(float, header["tempering"]))
    _require(keys.dtype == np.uint64 and keys.ndim == 1 and 0 <= header["words"] < len(keys))
    _require(rows.dtype == np.int8 and rows.shape == (len(keys), len(languages)) and len(languages) <= 4096)
    _require(_is_sound(numbers, np.float32, 4, len(languages)) and np.abs(numbers).max() < 1000)
    _require("en" in languages and all(0 <= each < 1000 for each in tempering))
    featuriser = Featuriser(features, 0, table)
    return Lexicon(
        featuriser, languages, keys, Lexicon.padded(rows), numbers, header["words"], tempering
    ), header


def read_model(path: Path) -> tuple[Model, dict[str, Any]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            model, header = from_arrays(arrays)
            _require(isinstance(header["target"], str) and 0 < header["threshold"] <= 1)
            return model, header
    except _Newer as error:
        raise TweetlangError(f"{path} {error}. Upgrade tweetlang.") from None
    except OSError as error:
        raise TweetlangError(f"Cannot read the model {path}: {error.strerror or 'it is damaged'}.") from None
    except (*_DAMAGE, TweetlangError):
        raise TweetlangError(f"{path} is damaged, or is not a tweetlang model. Pin its run again.") from None


def _from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    weights, biases = arrays["weights"], np.array([header["bias"] - header["boundary"]], float)
    added = {"kind": "linear", "bits": len(weights).bit_length() - 1, "threshold": 0.5}
    migrated = {"weights": weights, "biases": biases, "alphabet": from_format_1(arrays["alphabet"])}
    return header | added | {"languages": [UNKNOWN, header["target"]]}, migrated


def _is_sound(array: NDArray[Any], kind: Any, *shape: int) -> bool:
    return bool(array.dtype == kind and array.shape == shape and np.isfinite(array).all())


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
