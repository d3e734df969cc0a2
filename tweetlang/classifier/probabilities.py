"""Turn a model's log-odds into a probability for each language, and rank the languages by those.

A model scores *varieties*, which are ways of writing a language, so a language's probability is the sum over
its varieties. The code `und` means that the language is undetermined. `Classifier.probabilities`, `top`
and `authors=` use this module.
"""

import gc

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages import UNKNOWN
from tweetlang.runtime.jit import compiled, f32, u64
from tweetlang.runtime.vectors import BLOCK, exp, load, store, total
from tweetlang.text.tokenize import Floats

Ranking = list[tuple[str, float]]
Matrix = NDArray[np.float32]
Choice = tuple[NDArray[np.intp], Floats]  # One column for each text, and its probability.


class LanguageColumns:
    """The columns of a text x language matrix, and how a model's varieties map to them.

    Parameters
    ----------
    languages, shares
        The language code and the prior probability of each of the model's varieties.
    includes
        For each code, the close relatives that are *merged* with it, which means that they are reported as
        one language. It is empty except in older model files.

    Attributes
    ----------
    codes
        The language of each column, sorted, with `und` last.
    of_variety
        The column of each variety.
    variety
        For each column, one of its varieties, or -1 if it has none.
    sides
        For each variety, a number that identifies its language. Merged languages have the same number.
        `Predictor` adds up the probabilities of the varieties that share a number.
    prior
        The prior probability of each column's language, which is the sum of `shares` over its varieties. The
        module `authors` needs it to reweight a post by the languages of its author's other posts.

        A post in a language whose prior is 0 has no effect on its author's other posts. `und` normally says
        nothing about an author, so its prior is set to 0. It keeps its prior if at least half of the
        varieties are `und`, because it then stands for real languages. That happens when a user limits the
        model to a few `languages=`, which renames all the others to `und`.
    """

    def __init__(self, languages: list[str], shares: Floats, includes: dict[str, list[str]]) -> None:
        self.codes = [*sorted(set(languages) - {UNKNOWN}), UNKNOWN]
        self.of_variety = np.array([*map(self.codes.index, languages)])
        self.variety = np.full(len(self.codes), -1)
        self.variety[self.of_variety] = np.arange(len(languages))
        # Merged languages form a group, named by its alphabetically first code. `group` numbers each column's
        # group, and `_groups` lists the columns of each group that has several.
        groups = [min([code, *includes.get(code, [])]) for code in self.codes]
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.sides = group[self.of_variety]
        self._groups = [np.flatnonzero(group == each) for each in np.flatnonzero(sizes > 1)]
        self.prior = np.bincount(self.of_variety, shares, len(self.codes)).astype(float)
        # The last column is `und`. Its prior becomes 0 if fewer than half of the varieties are `und`.
        self.prior[-1] *= 2 * languages.count(UNKNOWN) >= len(languages)

    def probabilities(self, log_odds: NDArray[np.floating]) -> Matrix:
        """Return text x language from text x variety. A text without words gets a row of zeros."""
        (texts, varieties), out = log_odds.shape, np.zeros((len(log_odds), len(self.codes)), np.float32)
        # Pad the varieties up to a multiple of BLOCK, the length of the kernel's SIMD vectors.
        padded = np.empty((texts, -(-varieties // BLOCK) * BLOCK), np.float32)
        padded[:, :varieties], padded[:, varieties:] = log_odds, -np.inf
        _add_up_varieties(padded, self.of_variety, out)
        return out

    def merged(self, probabilities: Matrix) -> Matrix:
        """Give the whole probability of each group of merged languages to its likeliest member.

        Only an older model file merges close relatives: see `Classifier.includes`.
        """
        merged = probabilities.copy() if self._groups else probabilities
        for group in self._groups:
            members = probabilities[:, group]
            is_best = members.argmax(axis=1)[:, None] == np.arange(len(group))
            merged[:, group] = members.sum(axis=1, keepdims=True).clip(max=1) * is_best
        return merged


def likeliest(probabilities: Matrix, most: int) -> list[Choice]:
    """Return the likeliest language of each row, then the second, and so on. The matrix is overwritten."""
    rows, choices = np.arange(len(probabilities)), []
    for _ in range(min(most, probabilities.shape[1])):
        best = probabilities.argmax(axis=1)
        choices.append((best, probabilities[rows, best]))
        probabilities[rows, best] = -1
    return choices


def rankings(parts: list[list[Choice]], languages: list[str]) -> list[Ranking]:
    """Turn the results of `likeliest` for some chunks into a list of (code, probability) for each text.

    A text without words, whose probabilities are all 0, gets an empty list.
    """
    codes, was_collecting = np.array([*languages, UNKNOWN], object), gc.isenabled()
    # For each chunk, this gives one iterator for each rank, which yields that rank's pair for every text.
    ranks = ([zip(codes[best].tolist(), odds.tolist(), strict=True) for best, odds in part] for part in parts)
    gc.disable()  # Creating so many lists would trigger the garbage collector again and again.
    try:
        return [[*ranking] if ranking[0][1] else [] for part in ranks for ranking in zip(*part, strict=True)]
    finally:
        if was_collecting:
            gc.enable()


@compiled
def _add_up_varieties(log_odds: Matrix, columns: NDArray[np.int64], out: Matrix) -> None:
    """Add the softmax probability of each variety to its column of `out`. `log_odds` is overwritten.

    Each row's maximum must be 0, so that `exp` cannot overflow. A text without words has -inf throughout.
    """
    for text in range(len(out)):
        row, sums, whole = log_odds[text], out[text], f32(0)
        has_words = np.isfinite(row[0])
        for at in range(0, len(row), BLOCK):
            store(row, at, exp(load(row, at)))
            whole += total(load(row, at))
        for at in range(len(columns) * has_words):
            sums[u64(columns[u64(at)])] += row[u64(at)]
        for at in range(len(sums)):
            sums[u64(at)] = min(sums[u64(at)] * (f32(1) / whole), f32(1))
