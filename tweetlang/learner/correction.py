"""A correction to a lexicon: for a few languages, a bias and a weight for each word and run of letters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from tweetlang.classifier.index import ORDER, Buckets, build_index, gram_keys, row_of
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import Values
from tweetlang.labels.memory import Arrays
from tweetlang.languages import scored_as
from tweetlang.mixture.spelling import Grams
from tweetlang.runtime.jit import compiled
from tweetlang.text.batch import Points
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import Vocabulary, places_in, tokenise

WORD = 3.0  # the value of a whole word, where each of its runs of letters has 1
SHORTEST = 2  # letters in a run, counting the spaces around the word
REMEMBERED = 0.002  # log-odds from which a weight is kept for later models


class Features(NamedTuple):
    """Text x feature, in two factors: most words occur many times."""

    texts: csr_array  # text x word: what the lexicon multiplies the word by
    words: csr_array  # word x feature
    keys: Keys  # of the features

    @classmethod
    def of(cls, texts: Any, lexicon: Lexicon, keys: Keys | None = None) -> Features:
        """By default the features are those of the lexicon's words and runs that the texts hold."""
        tokens, vocabulary = tokenise(texts, lexicon.featuriser)
        values = tokens.weights * tokens.spread(lexicon.tempering.scales_for(tokens.totals))
        by_word = csr_array((values, tokens.words, tokens.bounds), (len(texts), vocabulary.size))
        if keys is not None:
            return cls(by_word, features_of_words(vocabulary, keys), keys)
        keys = np.r_[lexicon.gram_keys, lexicon.word_keys]
        features = features_of_words(vocabulary, keys)
        used = np.flatnonzero(np.bincount(features.indices, minlength=len(keys)))
        return cls(by_word, features[:, used], keys[used])

    def scores(self, weights: Floats, rows: Any = slice(None)) -> Floats:
        """Row x language, with a last column of zeros for all the others."""
        texts = self.texts[rows]
        used = np.flatnonzero(np.bincount(texts.indices, minlength=texts.shape[1]))
        scores = texts[:, used] @ (self.words[used] @ weights[:-1]) + weights[-1]
        return np.pad(scores, ((0, 0), (0, 1)))

    def matrix(self, rows: NDArray[np.int64]) -> csr_array:
        """Row x feature, with a last column for the bias."""
        return hstack([self.texts[rows] @ self.words, csr_array(np.ones((len(rows), 1), "f"))], "csr")


@dataclass(frozen=True, eq=False)
class Correction:
    languages: list[str]  # as they are scored, so that those which count as each other share one
    keys: Keys
    weights: Floats  # key x language, in log-odds; a last row has the biases

    def columns(self, languages: Sequence[str]) -> Values:
        return columns_of(languages, self.languages)

    def compiled_into(self, lexicon: Lexicon, words: Vocabulary, grams: Grams) -> Lexicon:
        """A word's runs are added up in advance, so the lexicon scores as fast as it did."""
        if not self.weights.any():
            return lexicon
        weights = np.r_[self.weights[:-1], np.zeros_like(self.weights[:1])]
        own = weights[places_in(self.keys, grams.keys)]
        by_gram, shorter = own, np.maximum(places_in(grams.keys, grams.shorter), 0)
        for _ in range(ORDER - SHORTEST):  # a spelled letter has one row, that of its longest known run
            by_gram = own + by_gram[shorter]
        by_word = features_of_words(words, self.keys) @ self.weights[:-1]
        by_gram = by_gram[places_in(grams.keys, lexicon.gram_keys)]
        corrected = lexicon.corrected(self.columns(lexicon.languages), by_word, by_gram, self.weights[-1])
        remembered = {f"correction.{name}": array for name, array in self.as_arrays().items()}
        return replace(corrected, memory=lexicon.memory | remembered)

    def as_arrays(self) -> Arrays:
        weights = np.where(np.abs(self.weights) < REMEMBERED, 0, self.weights).astype(np.float16)
        kept = weights[:-1].any(axis=1)
        return {
            "languages": np.array(self.languages),
            "keys": self.keys[kept],
            "weights": weights[np.r_[kept, True]],
        }

    @classmethod
    def recalled(cls, arrays: Arrays, languages: list[str], keys: Keys) -> Correction:
        """What `as_arrays` gave, or nothing, for these languages. It has these keys, and then its own."""
        if not arrays:
            return cls(languages, keys, np.zeros((len(keys) + 1, len(languages)), np.float32))
        earlier = cls(arrays["languages"].tolist(), arrays["keys"], arrays["weights"].astype(np.float32))
        keys = np.r_[keys, earlier.keys[places_in(keys, earlier.keys) < 0]]
        weights = np.zeros((len(keys) + 1, len(languages)), np.float32)
        weights[np.r_[places_in(keys, earlier.keys), -1]] = np.pad(earlier.weights, ((0, 0), (0, 1)))[
            :, earlier.columns(languages)
        ]
        return cls(languages, keys, weights)


def columns_of(languages: Sequence[str], corrected: list[str]) -> Values:
    """Where each language stands among those that are corrected, or -1."""
    places = {language: column for column, language in enumerate(corrected)}
    return np.array([places.get(scored_as(language), -1) for language in languages], np.int16)


def features_of_words(words: Vocabulary, keys: Keys) -> csr_array:
    """Word x key."""
    room = (ORDER - SHORTEST + 1) * (len(words.letters) + words.size) + words.size
    bounds, places = np.zeros(words.size + 1, np.int32), np.empty(room, np.int32)
    values = np.empty(room, np.float32)
    _find_features(words, build_index(np.r_[np.uint64(0), keys]), bounds, places, values)
    return csr_array((values[: bounds[-1]], places[: bounds[-1]], bounds), (words.size, len(keys)))


@compiled
def _find_features(words: Vocabulary, index: Buckets, bounds: Points, places: Points, values: Floats) -> None:
    size = 0
    for word in range(len(words.keys)):
        places[size], values[size] = np.int32(row_of(index, words.keys[word])) - 1, WORD
        size += places[size] >= 0
        letters = words.letters[words.bounds[word] : words.bounds[word + 1]]
        for at in range(len(letters) + 1):
            for order, key in enumerate(gram_keys(letters, at)):
                if SHORTEST <= order <= at + 2:
                    places[size], values[size] = np.int32(row_of(index, key)) - 1, 1
                    size += places[size] >= 0
        bounds[word + 1] = size
