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

    Attributes
    ----------
    codes
        The language of each column, sorted, with `und` last.
    of_variety
        The column of each variety.
    variety
        For each column, one of its varieties, or -1 if it has none.
    sides
        For each variety, a number that is shared by the varieties whose probabilities are reported as one.
        Those are the varieties of one language, and of any languages that are merged with it. The argument
        `includes` lists those languages for each code, and is empty except in older model files.
    prior
        The prior probability of each language: the sum of the argument `shares` over its varieties.
        `authors` uses it to let a post's language depend on its author's other posts, and ignores the posts
        in a language whose prior is 0. The prior of `und` is set to 0 for that purpose, unless at least half
        of the varieties are `und`, as they are when a user has limited the model to a few `languages=`.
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
    """Apply softmax to `log_odds` in place, and add each variety's probability to its column of `out`."""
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
