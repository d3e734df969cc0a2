"""The featuriser: the one path from texts to words and features, for both training and classifying.

Every model has a featuriser. A lexicon, which is the usual model, needs only the words. The linear model that
is learned from scratch uses hashed word and character n-gram features.
"""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import REPAIRED, VERSION_AT, alphabet
from tweetlang.text.batch import LONGEST_TEXT, Packed, Points, chunks
from tweetlang.text.hashed_features import Matrix, Rules, Scratch, featurise
from tweetlang.text.normalize import normalize
from tweetlang.text.tokenize import Floats, Words, write_words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NO_WEIGHTS = np.empty(0, np.float32)
_NO_FEATURES = np.empty(0, np.int32), np.empty(0, np.float32)


class Featuriser:
    """Turns texts into words, or into hashed features with `2**bits` columns.

    `table` says what each character is (see `alphabet`), and `by_kind` has the weight of each kind of word.
    """

    def __init__(self, settings: FeatureSettings, bits: int, table: Points) -> None:
        self.settings, self.bits, self.table = settings, bits, table
        by_kind = [1, settings.name_weight, settings.hashtag_weight, settings.place_weight]
        self.by_kind = np.array(by_kind, np.float32)
        options = (settings.min_n, settings.max_n, bool(settings.letters_only), bool(settings.presence))
        self._rules = Rules(table, self.by_kind, np.float32(settings.word_weight), *options, bits)

    @classmethod
    def for_scripts(cls, settings: FeatureSettings, bits: int, scripts: list[str] | None) -> Self:
        """Return a featuriser for a model that recognises one language, which is written in these scripts.

        With `settings.fold_scripts`, the letters of other non-Latin scripts are replaced by placeholders.
        """
        return cls(settings, bits, alphabet(scripts if settings.fold_scripts else None))

    @property
    def normalizes(self) -> bool:
        """Whether `normalize` undoes HTML and the like. The tokenisers of model formats 1 and 2 did not."""
        return bool(self.table[VERSION_AT] >= REPAIRED)

    def normalize(self, packed: Packed) -> Packed:
        """Repair the texts in place. Every text passes through here before it is split."""
        return normalize(packed, self.table)

    def matrix(self, texts: Any) -> "csr_array":
        """Return a sparse text x feature matrix. A text without words has an empty row."""
        from scipy.sparse import csr_array

        # These become the three arrays of the CSR matrix. `sizes` collects each text's number of features,
        # after a leading 0, so that its cumulative sum is the row pointer.
        indices, values, sizes = np.empty(0, np.int32), np.empty(0, np.float32), [np.zeros((1, 1))]
        written = 0
        for packed in chunks(texts):
            # Grow the arrays in place to an upper bound on the features, with slack so that this is rare.
            room = written + 2 * int((packed.lengths + 1).sum()) * (self.settings.max_n + 1)
            for array in (indices, values) if room > len(indices) else ():
                array.resize(room + written // 4, refcheck=False)
            unwritten = indices[written:], values[written:]
            sizes.append(self._run(packed, self._rules, _NO_WEIGHTS, 1, unwritten))
            written += int(sizes[-1].sum())
        for array in (indices, values):
            array.resize(written, refcheck=False)
        bounds = np.concatenate(sizes).cumsum().astype(np.int32 if written < 2**31 else np.int64)
        return csr_array((values, indices, bounds), shape=(len(bounds) - 1, 1 << self.bits))

    def dot(self, packed: Packed, weights: Floats, classes: int = 1, longest: int = LONGEST_TEXT) -> Matrix:
        """Return text x class: the features times the weights, or -inf for a text without words.

        Only the first `longest` code points of a text are read.
        """
        return self._run(packed, self._rules._replace(longest=longest), weights, classes, _NO_FEATURES)

    def _run(self, packed: Packed, rules: Rules, weights: Floats, columns: int, features: Any) -> Matrix:
        """Call the kernel `featurise`, and return its scores (text x class).

        With empty `weights`, it writes the features to `features` and returns each text's number of them.
        """
        out = np.empty((len(packed.lengths), columns))
        scratch = Scratch.allocate(int(packed.lengths.max(initial=0)), self.settings.max_n)
        featurise(self.normalize(packed), rules, scratch, weights, out, features)
        return out

    def lines(self, texts: Any, most: int = LONGEST_TEXT) -> list[str]:
        """Return each text's first `most` words as one string, in which every word is followed by a space."""
        lines: list[str] = []
        words = Words.empty()
        for packed in map(self.normalize, chunks(texts)):
            out = np.empty(2 * (len(packed.points) + len(packed.lengths)), np.int32)
            size = write_words(packed, self.table, self.by_kind, words, most, out)
            lines += out[:size].tobytes().decode("utf-32-le").split("\n")[:-1]
        return lines
