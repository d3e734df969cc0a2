"""The one featuriser, which serves training, the mixture and production."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tweetlang.settings import FeatureSettings
from tweetlang.text import kernels
from tweetlang.text.alphabet import alphabet

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CHUNK = 512  # texts for one call of a kernel: few enough to stay in the processor's cache

_NO_INDICES = np.empty(0, np.int32)
_NO_FLOATS = np.empty(0, np.float32)


def code_points(text: str) -> NDArray[np.int32]:
    return np.array([text]).view(np.int32)[: len(text)]


def pack(texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The texts' code points end to end, and their lengths."""
    return code_points("".join(texts)), np.fromiter(map(len, texts), np.int64, len(texts))


class Featuriser:
    """Turns texts into hashed words and character n-grams, 2**bits of them."""

    def __init__(self, settings: FeatureSettings, bits: int, table: NDArray[np.int32]) -> None:
        self.settings, self.bits, self.table = settings, bits, table
        words = settings.word_weight > 0
        options = [settings.min_n, settings.max_n, words, settings.letters_only, settings.presence]
        weights = [
            1,
            settings.name_weight,
            settings.hashtag_weight,
            settings.place_weight,
            settings.word_weight,
        ]
        self._rules = (table, np.array([*options, bits], np.int64), np.array(weights, np.float32))

    @classmethod
    def for_scripts(cls, settings: FeatureSettings, bits: int, scripts: list[str]) -> Featuriser:
        return cls(settings, bits, alphabet(scripts if settings.fold_scripts else None))

    def matrix(self, texts: Sequence[str]) -> csr_array:
        """A row of features for each text. A text without words has an empty row."""
        from scipy.sparse import csr_array

        # Room for the worst case costs nothing: the pages that stay unwritten are never mapped.
        room = sum(2 * min(len(text), kernels.LONGEST_TEXT) + 2 for text in texts) * (self.settings.max_n + 1)
        indices, values = np.empty(room, np.int32), np.empty(room, np.float32)
        sizes = np.zeros(len(texts) + 1)
        written = 0
        for start in range(0, len(texts), CHUNK):
            out = sizes[1 + start : 1 + start + CHUNK]
            chunk = pack(texts[start : start + CHUNK])
            kernels.featurise(*chunk, *self._rules, _NO_FLOATS, out, indices[written:], values[written:])
            written += int(out.sum())
        indices.resize(written, refcheck=False)
        values.resize(written, refcheck=False)
        bounds = sizes.cumsum().astype(np.int32 if written < 2**31 else np.int64)
        return csr_array((values, indices, bounds), shape=(len(texts), 1 << self.bits))

    def dot(self, texts: Sequence[str], weights: NDArray[np.float32]) -> NDArray[np.float64]:
        """`matrix(texts) @ weights` without the matrix, and -inf for a text without words."""
        out = np.empty(len(texts))
        kernels.featurise(*pack(texts), *self._rules, weights, out, _NO_INDICES, _NO_FLOATS)
        return out

    def dot_one(self, text: str, weights: NDArray[np.float32]) -> float:
        out = np.empty(1)
        lengths = np.array((len(text),), np.int64)
        kernels.featurise(code_points(text), lengths, *self._rules, weights, out, _NO_INDICES, _NO_FLOATS)
        return out.item()

    def lines(self, texts: Sequence[str]) -> list[str]:
        """Each text's words, every one led by a digit for its kind and followed by a space."""
        lines: list[str] = []
        for start in range(0, len(texts), CHUNK):
            points, lengths = pack(texts[start : start + CHUNK])
            out = np.empty(3 * (len(points) + len(lengths)), np.int32)
            size = kernels.split_words(points, lengths, *self._rules, out)
            lines += out[:size].tobytes().decode("utf-32-le").split("\n")[:-1]
        return lines
