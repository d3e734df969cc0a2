"""The one featuriser, which serves training, the mixture and production."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import VERSION, VERSION_AT, alphabet
from tweetlang.text.batch import Packed, chunks
from tweetlang.text.hashed_features import Rules, Scratch, featurise
from tweetlang.text.normalize import mend
from tweetlang.text.tokenize import Floats, Words, write_words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NO_INDICES = np.empty(0, np.int32)
_NO_FLOATS = np.empty(0, np.float32)


class Featuriser:
    """Turns texts into words, and into hashed words and character n-grams, 2**bits of them."""

    def __init__(self, settings: FeatureSettings, bits: int, table: NDArray[np.int32]) -> None:
        self.settings, self.bits, self.table = settings, bits, table
        by_kind = [1, settings.name_weight, settings.hashtag_weight, settings.place_weight]
        self.by_kind = np.array(by_kind, np.float32)
        options = (settings.min_n, settings.max_n, bool(settings.letters_only), bool(settings.presence))
        self._rules = Rules(table, self.by_kind, np.float32(settings.word_weight), *options, bits)

    @classmethod
    def for_scripts(cls, settings: FeatureSettings, bits: int, scripts: list[str] | None) -> Featuriser:
        return cls(settings, bits, alphabet(scripts if settings.fold_scripts else None))

    @property
    def mends(self) -> bool:
        """Whether `mend` does anything: the tokeniser of a model in format 1 or 2 did not."""
        return VERSION in self.table[VERSION_AT : VERSION_AT + 1]

    def mend(self, packed: Packed) -> Packed:
        """The same texts, repaired in place. Every text passes through here on its way to `split`."""
        return mend(packed, self.table)

    def matrix(self, texts: Any) -> csr_array:
        """A row of features for each text. A text without words has an empty row."""
        from scipy.sparse import csr_array

        indices, values, sizes = np.empty(0, np.int32), np.empty(0, np.float32), [np.zeros((1, 1))]
        written = 0
        for packed in chunks(texts):
            room = written + 2 * int((packed.lengths + 1).sum()) * (self.settings.max_n + 1)
            for array in (indices, values) if room > len(indices) else ():
                array.resize(room + written // 4, refcheck=False)
            sizes.append(self._run(packed, _NO_FLOATS, 1, indices[written:], values[written:]))
            written += int(sizes[-1].sum())
        for array in (indices, values):
            array.resize(written, refcheck=False)
        bounds = np.concatenate(sizes).cumsum().astype(np.int32 if written < 2**31 else np.int64)
        return csr_array((values, indices, bounds), shape=(len(bounds) - 1, 1 << self.bits))

    def dot(self, packed: Packed, weights: Floats, classes: int = 1) -> NDArray[np.float64]:
        """Text x class: the matrix times the weights, and -inf for a text without words."""
        return self._run(packed, weights, classes, _NO_INDICES, _NO_FLOATS)

    def _run(self, packed: Packed, weights: Floats, columns: int, *features: Any) -> NDArray[np.float64]:
        out = np.empty((len(packed.lengths), columns))
        scratch = Scratch.fitting(int(packed.lengths.max(initial=0)), self.settings.max_n)
        featurise(*self.mend(packed), self._rules, scratch, weights, out, *features)
        return out

    def lines(self, texts: Any) -> list[str]:
        """Each text's words, every one followed by a space."""
        lines: list[str] = []
        words = Words.empty()
        for points, lengths in map(self.mend, chunks(texts)):
            out = np.empty(2 * (len(points) + len(lengths)), np.int32)
            size = write_words(points, lengths, self.table, self.by_kind, words, out)
            lines += out[:size].tobytes().decode("utf-32-le").split("\n")[:-1]
        return lines
