"""Read and write model files. A file is a zip of plain NumPy arrays, which docs/classifier.md lists.

It holds either a `Lexicon` (naive Bayes, the usual model) or a `Linear` model, and a JSON header with the
classifier's settings. It holds no pickle, so loading one runs no code. The Numba kernels that score texts
check no bounds, so everything that they use as an index is validated here.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.evidence import STORED_ROWS, Scoring
from tweetlang.classifier.gram_rows import SCRIPTS, GramRows
from tweetlang.classifier.index import MAX_ORDER
from tweetlang.classifier.lexicon import TEMPERED, Lexicon, Tempering
from tweetlang.classifier.linear import Linear
from tweetlang.classifier.old_formats import TO_NEXT_FORMAT, Arrays, Header
from tweetlang.classifier.word_rows import ENTRIES, HEAD, HEIGHT_BITS, MOST_VARIETIES, WordRows
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.vectors import BLOCK
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import HUMP, IN_TAG, VERSION, VERSION_AT
from tweetlang.text.batch import LONGEST_TEXT
from tweetlang.text.features import Featuriser

Model = Lexicon | Linear

FORMAT = 5
QUICKLY = 1  # The default zlib level. Level 9 makes a file a fifth smaller, and is many times slower.

_INTEGERS = ("order", "english", "unknown")  # The fields of a `Lexicon` that the header holds as integers.
_MEMORY = "memory/"  # The prefix of the arrays that only further training reads.


class _Newer(Exception):
    """The file was written by a later release."""


def as_arrays(model: Model, **facts: Any) -> dict[str, NDArray[Any]]:
    """Return the arrays of a model's file. `facts`, the classifier's settings, go into its JSON header."""
    header = {"format": FORMAT, **facts, "features": asdict(model.featuriser.settings)}
    header["languages"] = model.languages
    if isinstance(model, Linear):
        header |= {"kind": "linear", "bits": model.featuriser.bits}
        header |= {"slope": model.slope, "longest": model.longest}
        arrays: dict[str, Any] = {"weights": model.weights, "biases": model.biases}
    else:
        words, grams = model.word_rows, model.gram_rows
        header |= {"kind": "lexicon"} | {key: getattr(model, key) for key in _INTEGERS}
        header |= {"tempering": model.tempering, "scoring": model.scoring._asdict(), "mixing": model.mixing}
        arrays = {
            "numbers": model.numbers,
            "posts": np.asarray(model.posts, np.float32),
            "word_keys": model.word_keys,
            "wide": words.wide[:, : len(model.languages)],
            "heads": words.heads,
            "entries": words.entries,
            "gram_keys": model.gram_keys,
            "tables": grams.tables,
            "blocks": grams.blocks,
            "differences": grams.differences(),
            "parents": grams.parents,
            "corrections": grams.corrections,
            **{_MEMORY + name: array for name, array in model.memory.items()},
        }
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    return {"header": text, "alphabet": model.featuriser.table, **arrays}


def from_arrays(arrays: Arrays) -> tuple[Model, Header]:
    """Return the model and the header in these arrays, converted from an older format if need be."""
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT:
        raise _Newer(f"has model format {header['format']}; this tweetlang reads up to {FORMAT}")
    while header["format"] != FORMAT:
        header, arrays = TO_NEXT_FORMAT[header["format"]](header, arrays)
    features, languages = FeatureSettings(**header["features"]), header["languages"]
    features.check()
    # The alphabet maps each code point to a character with flags. It must be of a known version, keep the
    # space as it is, and have neither HUMP nor IN_TAG: flags that only the tokeniser may set, in hashtags.
    table = _take(arrays, "alphabet", np.int32, -1)
    _require(table.min() >= 0 and 0 < table[VERSION_AT] <= VERSION)
    _require(not (table & (HUMP | IN_TAG)).any() and table[ord(" ")] == ord(" "))
    _require(len(languages) > 1 and all(isinstance(code, str) for code in languages))
    if header["kind"] == "linear":
        return _linear(header, arrays, Featuriser(features, int(header["bits"]), table)), header
    return _lexicon(header, arrays, Featuriser(features, 0, table)), header


def write_model(file: IO[bytes], model: Model, level: int = QUICKLY, **facts: Any) -> None:
    """Write a model to an open file. The same model always gives the same bytes."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=level) as archive:
        for name, array in as_arrays(model, **facts).items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array.copy() if not array.flags.c_contiguous else array, allow_pickle=False)


def read_model(path: Path) -> tuple[Model, Header]:
    """Return the model and the header in a file, or raise a `TweetlangError` that says what is wrong."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            model, header = from_arrays(arrays)
        _require(isinstance(header["target"], str) and isinstance(header["credits"], str))
        _require(all(0 < each <= 1 for each in (header["threshold"], *header["thresholds"].values())))
        _require(header["strict"] in (False, True) and all(each >= 0 for each in header["learned"].values()))
        _require(all(isinstance(code, str) for codes in header["includes"].values() for code in codes))
        return model, header
    except MemoryError:
        raise
    except _Newer as error:
        raise TweetlangError(f"{path} {error}. Upgrade tweetlang.") from None
    except OSError as error:
        raise TweetlangError(f"Cannot read the model {path}: {error.strerror or 'it is damaged'}.") from None
    except Exception:  # Damage shows as any of a dozen exceptions, from zipfile, zlib, NumPy and json.
        raise TweetlangError(f"{path} is damaged, or is not a tweetlang model. Pin its run again.") from None


def _linear(header: Header, arrays: Arrays, featuriser: Featuriser) -> Linear:
    """Check a file's contents, and build the linear model that they hold."""
    weights, biases = _take(arrays, "weights", np.float32, -1), _take(arrays, "biases", np.float64, -1)
    # Each class has a bias, except that the first has none if it is the reference class, whose score is 0.
    _require(8 <= featuriser.bits <= 24 and len(header["languages"]) - len(biases) in (0, 1))
    _require(0 < header["longest"] <= LONGEST_TEXT)
    # The weights are a hash table, whose size must be a power of two.
    _require(len(weights) >= 256 and len(weights).bit_count() == 1 and np.isfinite(header["slope"]))
    return Linear(featuriser, header["languages"], weights, biases, header["slope"], int(header["longest"]))


def _lexicon(header: Header, arrays: Arrays, featuriser: Featuriser) -> Lexicon:
    """Check a file's contents, and build the lexicon that they hold.

    The lexicon's classes are *varieties*: languages, or ways of writing one. `count` is their number, and
    `english` and `unknown` are the indices of two of them. `numbers` has a column for each, with its log
    prior and the other log-probabilities that evidence.py lists.
    """
    count, english, unknown = len(header["languages"]), int(header["english"]), int(header["unknown"])
    numbers = _take(arrays, "numbers", np.float32, STORED_ROWS, count)
    scoring = Scoring._make(map(header["scoring"].get, Scoring._fields))
    tempering = Tempering(*map(float, header["tempering"]))
    _require(np.abs(numbers).max() < 1000 and all(0 <= each < 1000 for each in tempering))
    # The first four constants of `Scoring` are quantisation steps, which may not be 0.
    _require(all(0 <= each < 1e9 for each in scoring) and min(scoring[:4]) > 0)
    # `passage`, a number of words, is used as an index into a table of `TEMPERED` scale factors.
    _require(1 <= scoring.passage < TEMPERED)
    _require(english in range(count) and unknown in range(count) and count <= MOST_VARIETIES)
    _require(isinstance(header["mixing"], dict) and header["order"] in range(MAX_ORDER + 1))
    parts = _word_rows(arrays, count) | _gram_rows(arrays, count)
    parts["posts"] = _take(arrays, "posts", np.float32, count)
    parts["memory"] = {key.removeprefix(_MEMORY): arrays[key] for key in arrays if key.startswith(_MEMORY)}
    parts |= {key: header[key] for key in ("languages", "mixing")}
    parts |= {key: int(header[key]) for key in _INTEGERS}
    return Lexicon(featuriser, numbers=numbers, tempering=tempering, scoring=scoring, **parts)


def _word_rows(arrays: Arrays, varieties: int) -> dict[str, Any]:
    """Check and build the fields of a `Lexicon` that hold its known words."""
    # A word's log-odds are either a dense row of `wide`, or a row of `heads` (for the commonest varieties)
    # with a row of `entries` (sparse, for the others). The high bits of an entry are the index of a variety.
    # `wide` has one more row, for "not found". word_rows.py has the details.
    keys, heads = _take(arrays, "word_keys", np.uint64, -1), _take(arrays, "heads", np.int8, -1, HEAD)
    entries = _take(arrays, "entries", np.uint16, len(heads), ENTRIES)
    _require(len(heads) <= len(keys) and entries.max(initial=0) >> HEIGHT_BITS < varieties)
    wide = _take(arrays, "wide", np.int8, 1 + len(keys) - len(heads), varieties)
    return {"word_keys": keys, "word_rows": WordRows.of(wide, heads, entries)}


def _gram_rows(arrays: Arrays, varieties: int) -> dict[str, Any]:
    """Check and build the fields of a `Lexicon` that hold its character n-grams."""
    keys, tables = _take(arrays, "gram_keys", np.uint64, -1), _take(arrays, "tables", np.int64, SCRIPTS, 4)
    differences = _take(arrays, "differences", np.int8, -1)
    blocks = _take(arrays, "blocks", np.bool_, SCRIPTS, -(-varieties // BLOCK))
    corrections = _take(arrays, "corrections", np.int8, -1, HEAD)
    # Each script has a table of n-grams, which a row of `tables` locates: the number of its first n-gram,
    # their count, its start in the flat array `differences`, and its width. It must lie within the n-grams
    # and within `differences`, and have `BLOCK` columns for each block of varieties that `blocks` marks.
    # gram_rows.py has the details.
    (first, count, start, width), grams = tables.T, len(keys)
    _require(tables.min() >= 0 and tables.max() < 2**31 and first.min() == 1 and blocks[:, 0].all())
    _require((first + count).max() <= 1 + grams and (start + count * width).max() <= len(differences))
    _require((width == BLOCK * np.count_nonzero(blocks, axis=1)).all() and len(corrections) in (0, 1 + grams))
    parents = _take(arrays, "parents", np.int32, 1 + grams)
    return {"gram_keys": keys, "gram_rows": GramRows.of(tables, blocks, differences, parents, corrections)}


def _take(arrays: Arrays, name: str, kind: Any, *shape: int) -> NDArray[Any]:
    """Return an array, after checking that it is finite and has this dtype and shape. -1 means any size."""
    array = arrays[name]
    _require(all(wanted in (size, -1) for size, wanted in zip(array.shape, shape, strict=True)))
    _require(array.dtype == kind and (array.dtype.kind != "f" or np.isfinite(array).all()))
    return np.ascontiguousarray(array)


def _require(condition: object) -> None:
    """Raise the error that `read_model` reports as a damaged file, unless the condition holds."""
    if not condition:
        raise ValueError
