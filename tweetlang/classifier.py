"""The trained classifier and its file."""

from __future__ import annotations

import json
import math
import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any, overload
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from tweetlang.cores import usable_cores
from tweetlang.errors import TweetlangError
from tweetlang.settings import FeatureSettings
from tweetlang.text.features import CHUNK, Featuriser

MODEL_FILE = "model.npz"
FORMAT = 1

_DAMAGE = (BadZipFile, EOFError, LookupError, RuntimeError, TokenError, TypeError, ValueError, zlib.error)


@dataclass(eq=False)
class Classifier:
    """Tells one language from the rest. Safe to share between threads, and to pickle."""

    target: str
    featuriser: Featuriser
    weights: NDArray[np.float32]
    bias: float
    boundary: float = 0.0  # the raw score at which the probability is one half
    slope: float = 1.0  # log-odds for each unit of raw score
    threshold: float = 0.5
    workers: int | None = None

    @overload
    def predict(self, texts: str | None, threshold: float | None = None) -> bool: ...
    @overload
    def predict(self, texts: Iterable[Any], threshold: float | None = None) -> NDArray[np.bool_]: ...
    def predict(self, texts: Any, threshold: float | None = None) -> Any:
        """Whether each text is in the target language. Missing and wordless texts are not."""
        return self.probability(texts) >= (
            self.threshold if threshold is None else check_threshold(threshold)
        )

    @overload
    def probability(self, texts: str | None) -> float: ...
    @overload
    def probability(self, texts: Iterable[Any]) -> NDArray[np.float64]: ...
    def probability(self, texts: Any) -> Any:
        """The probability that each text is in the target language; 0 for missing and wordless texts."""
        if isinstance(texts, str):
            return float(self.probability_of(self.featuriser.dot_one(texts, self.weights) + self.bias))
        if not isinstance(texts, Iterable):
            return self.probability(_text_or_nothing(texts))
        return self.probability_of(self.scores(texts))

    def probability_of(self, scores: Any) -> Any:
        """The logistic function of raw scores, in a form that cannot overflow."""
        return np.exp(-np.logaddexp(0.0, self.slope * (self.boundary - scores)))

    def scores(self, texts: Iterable[Any]) -> NDArray[np.float64]:
        """Vowpal Wabbit's raw prediction for each text; -inf for missing and wordless texts."""
        batch = _as_sequence(texts)
        if len(batch) <= CHUNK:
            return self._score(batch)
        out, starts = np.empty(len(batch)), iter(range(0, len(batch), CHUNK))

        def work() -> None:
            for start in starts:
                out[start : start + CHUNK] = self._score(batch[start : start + CHUNK])

        threads = min(self.workers or usable_cores(), len(batch) // CHUNK)
        with ThreadPoolExecutor(threads) as pool:
            helpers = [pool.submit(work) for _ in range(threads - 1)]
            work()
        for helper in helpers:
            helper.result()
        return out

    def _score(self, chunk: Any) -> NDArray[np.float64]:
        texts = chunk.to_list() if hasattr(chunk, "to_list") else chunk
        try:
            return self.featuriser.dot(texts, self.weights) + self.bias
        except TypeError:
            return self.featuriser.dot([_text_or_nothing(text) for text in texts], self.weights) + self.bias

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file: a zip of plain arrays, with no pickle in it."""
        header = {
            "format": FORMAT,
            "target": self.target,
            "features": asdict(self.featuriser.settings),
            "bias": self.bias,
            "boundary": self.boundary,
            "slope": self.slope,
        }
        encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
        with Path(path).open("wb") as file:
            np.savez(file, header=encoded, weights=self.weights, alphabet=self.featuriser.table)

    @classmethod
    def load(cls, source: str | PathLike[str]) -> Classifier:
        """Read a model file, or the one in a folder."""
        path = Path(source).expanduser()
        path = path / MODEL_FILE if path.is_dir() else path
        if not path.exists():
            raise TweetlangError(f"There is no model at {path}. Pin one with: python -m experiments.pin")
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["format"] > FORMAT:
                    raise TweetlangError(
                        f"{path} has model format {header['format']}; this tweetlang reads up to {FORMAT}. "
                        "Upgrade tweetlang."
                    )
                return cls._assemble(header, arrays["weights"], arrays["alphabet"])
        except OSError as error:
            raise TweetlangError(
                f"Cannot read the model {path}: {error.strerror or 'it is damaged'}."
            ) from None
        except _DAMAGE:
            raise TweetlangError(
                f"{path} is damaged, or is not a tweetlang model. Pin its run again."
            ) from None

    @classmethod
    def _assemble(cls, header: dict[str, Any], weights: NDArray[Any], table: NDArray[Any]) -> Classifier:
        """The kernels check no bounds, so nothing reaches them that they could not index."""
        features = FeatureSettings(**header["features"])
        features.check()
        numbers = [float(header[key]) for key in ("bias", "boundary", "slope")]
        bits = max(len(weights).bit_length() - 1, 8)
        sound = weights.dtype == np.float32 and weights.shape == (1 << bits,) and np.isfinite(weights).all()
        if not (sound and table.dtype == np.int32 and table.ndim == 1 and table.min() >= 0):
            raise ValueError
        if not all(map(math.isfinite, numbers)):
            raise ValueError
        bias, boundary, slope = numbers
        return cls(header["target"], Featuriser(features, bits, table), weights, bias, boundary, slope)


def check_threshold(threshold: float) -> float:
    if not 0 < threshold <= 1:
        raise TweetlangError(f"The threshold is a probability above 0 and up to 1, not {threshold}.")
    return threshold


def _as_sequence(texts: Any) -> Sequence[Any]:
    if hasattr(texts, "columns") or isinstance(texts, bytes | dict):
        raise TypeError(f"Expected a text, or a list or Series of texts, not {type(texts).__name__}.")
    if hasattr(texts, "tolist"):  # pandas and NumPy; a polars Series is converted a slice at a time
        return texts.tolist()
    return texts if isinstance(texts, list) or hasattr(texts, "to_list") else list(texts)


def _text_or_nothing(value: object) -> str:
    """None, NaN, NA and numbers hold no words."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        raise TypeError(f"Expected a text, not {type(value).__name__}.")
    return ""
