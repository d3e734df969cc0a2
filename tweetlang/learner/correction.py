"""The correction: a linear model whose log-odds are added to those of a lexicon.

The *lexicon* is the classifier that the mixture model yields. It has a *row* of log-odds by language for each
word and character n-gram that it knows, and identifies each by its *key*, a 64-bit hash.

For each of a few languages, the correction has a bias, and a weight for each of those words and n-grams.
`folds.py` learns the weights. `Correction.compiled_into` adds them into the lexicon's rows, so that the final
classifier needs no second model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from tweetlang.classifier.index import Buckets, build_index, gram_key, row_of
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.constants import CONSTANTS
from tweetlang.labels.classes import Values
from tweetlang.languages import scored_as
from tweetlang.mixture.spelling import Grams
from tweetlang.runtime.cache import Arrays
from tweetlang.runtime.jit import compiled
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import Vocabulary, places_in, tokenise

Csr = tuple[Floats, Points, Points]  # The values, columns and row bounds of a sparse matrix.

REMEMBERED = 0.002  # Weights smaller than this, in log-odds, are not saved for training later models.


class Features(NamedTuple):
    """The (text, feature) matrix, kept as the product of two factors because most words occur many times."""

    texts: csr_array  # (text, word): the weight that the lexicon gives the word in the text.
    words: csr_array  # (word, feature)
    keys: Keys  # (feature,): the key of a word or of an n-gram.

    @classmethod
    def of(cls, texts: Any, lexicon: Lexicon, keys: Keys | None = None) -> "Features":
        """Featurise the texts.

        `keys` names the features. By default they are those of the lexicon's words and n-grams that occur
        in the texts.
        """
        tokens, vocabulary = tokenise(texts, lexicon.featuriser)
        # Each word's weight is scaled by its text's inverse temperature, as in the lexicon's own scores.
        values = tokens.weights * tokens.spread(lexicon.tempering.scales_for(tokens.totals))
        by_word = csr_array((values, tokens.words, tokens.bounds), (len(texts), vocabulary.size))
        if keys is not None:
            return cls(by_word, features_of_words(vocabulary, keys, lexicon), keys)
        keys = np.r_[lexicon.gram_keys, lexicon.word_keys]
        features = features_of_words(vocabulary, keys, lexicon)
        used = np.flatnonzero(np.bincount(features.indices, minlength=len(keys)))
        return cls(by_word, features[:, used], keys[used])

    def scores(self, weights: Floats, rows: Any = slice(None)) -> Floats:
        """Return the log-odds that a correction adds to the texts in `rows`, as (row, language + 1).

        `weights` is (feature + 1, language), and its last row holds the biases. The result's last column is
        0, so that column -1 serves every language that has no correction.
        """
        scores = self.texts[rows] @ (self.words @ weights[:-1]) + weights[-1]
        return np.pad(scores, ((0, 0), (0, 1)))

    def matrix(self, rows: NDArray[np.int64]) -> csr_array:
        """Return the (row, feature) matrix, with a last column of 1 for the bias."""
        return hstack([self.texts[rows] @ self.words, csr_array(np.ones((len(rows), 1), "f"))], "csr")


@dataclass(frozen=True, eq=False)
class Correction:
    """The weights of a correction."""

    languages: list[str]  # One for each column. Close relatives that `scored_as` merges share one.
    keys: Keys
    weights: Floats  # (key, language), in log-odds. A last row holds the biases.

    def columns(self, languages: Sequence[str]) -> Values:
        """Return each language's column of `weights`, or -1 if it has no correction."""
        places = {language: column for column, language in enumerate(self.languages)}
        return np.array([places.get(scored_as(language), -1) for language in languages], np.int16)

    def compiled_into(self, lexicon: Lexicon, words: Vocabulary, grams: Grams) -> Lexicon:
        """Return the lexicon with this correction added to its rows.

        `words` and `grams` are the words and the n-gram table from which the lexicon was built.
        """
        if not self.weights.any():
            return lexicon
        # Replace the biases by a row of zeros, which an n-gram without weights gets through the index -1.
        weights = np.r_[self.weights[:-1], np.zeros_like(self.weights[:1])]
        own = weights[places_in(self.keys, grams.keys)]
        # `shorter` is the row of each n-gram without its first letter.
        by_gram, shorter = own, np.maximum(places_in(grams.keys, grams.shorter), 0)
        # The scorer looks up only the longest known n-gram that ends at each letter. Each n-gram's row must
        # therefore include the weights of all its suffixes.
        for _ in range(lexicon.order - 1):
            by_gram = own + by_gram[shorter]
        by_word = features_of_words(words, self.keys, lexicon) @ self.weights[:-1]
        by_gram = by_gram[places_in(grams.keys, lexicon.gram_keys)]
        corrected = lexicon.corrected(self.columns(lexicon.languages), by_word, by_gram, self.weights[-1])
        remembered = {f"correction.{name}": array for name, array in self.as_arrays().items()}
        return replace(corrected, memory=lexicon.memory | remembered)

    def as_arrays(self) -> Arrays:
        """Return the arrays to save in `Lexicon.memory`, as float16 and without negligible weights."""
        weights = np.where(np.abs(self.weights) < REMEMBERED, 0, self.weights).astype(np.float16)
        kept = weights[:-1].any(axis=1)
        return {
            "languages": np.array(self.languages),
            "keys": self.keys[kept],
            "weights": weights[np.r_[kept, True]],
        }

    @classmethod
    def recalled(cls, arrays: Arrays, languages: list[str], keys: Keys) -> "Correction":
        """Load the correction that `as_arrays` saved, with a column for each of `languages`.

        Its keys are the given ones, followed by any others that were saved. A weight that was not saved is 0.
        """
        if not arrays:
            return cls(languages, keys, np.zeros((len(keys) + 1, len(languages)), np.float32))
        earlier = cls(arrays["languages"].tolist(), arrays["keys"], arrays["weights"].astype(np.float32))
        keys = np.r_[keys, earlier.keys[places_in(keys, earlier.keys) < 0]]
        weights = np.zeros((len(keys) + 1, len(languages)), np.float32)
        # Copy the saved rows and the biases. A language that was not saved gets the padded column of zeros.
        saved = np.pad(earlier.weights, ((0, 0), (0, 1)))
        weights[np.r_[places_in(keys, earlier.keys), -1]] = saved[:, earlier.columns(languages)]
        return cls(languages, keys, weights)


def features_of_words(words: Vocabulary, keys: Keys, lexicon: Lexicon) -> csr_array:
    """Return the (word, feature) matrix, where `keys` names the features.

    A word's features are the whole word and its character n-grams, under the lexicon's feature settings.
    """
    settings = lexicon.featuriser.settings
    # An upper bound on the matrix's entries: one for each word, and one for each n-gram length at each letter
    # and at each word's end.
    room = lexicon.order * (len(words.letters) + words.size) + words.size
    out = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(words.size + 1, np.int32)
    index, word_value = build_index(np.r_[np.uint64(0), keys]), CONSTANTS.word_value * settings.word_weight
    size = _find_features(words, index, settings.min_n, lexicon.order, word_value, out)
    return csr_array((out[0][:size], out[1][:size], out[2]), (words.size, len(keys)))


@compiled
def _find_features(
    words: Vocabulary, index: Buckets, min_n: int, max_n: int, word_value: float, out: Csr
) -> int:
    """Write the values, columns and row bounds of a CSR matrix to `out`. Return the number of values."""
    (values, columns, bounds), size = out, 0
    for word in range(len(words.keys)):
        # An unknown feature gets the column -1. `size` then stays as it is, so the next one overwrites it.
        columns[size], values[size] = np.int32(row_of(index, words.keys[word])) - 1, word_value
        size += columns[size] >= 0
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        # Visit the n-grams that end at each letter or at the word's end. They may include the space before
        # the word, so the longest has `at + 2` characters.
        for at in range(len(letters) + 1):
            for order in range(min_n, min(max_n, at + 2) + 1):
                columns[size], values[size] = np.int32(row_of(index, gram_key(letters, at, order))) - 1, 1
                size += columns[size] >= 0
        bounds[word + 1] = size
    return size
