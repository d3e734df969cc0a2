"""Read and encode the shipped word lists, which `python -m wordlists` builds.

There is a list for each *variety*, which is one way of writing a language, such as Hindi in Latin letters. A
list holds words and their frequencies. It also records its *coverage*, which estimates the probability that a
word token in a post of that variety is on the list. Training starts from these lists, and the classifier that
ships with the package is made from them alone.

A list is an xz file of UTF-8 text with three lines:

1. The coverage, as a decimal number.
2. The words in alphabetical order, front-coded. A word that shares its first n letters with the word before
   is written as the control character U+000B + n, followed by its remaining letters. n is at most 20.
3. One character for each word. U+0020 + n says that the word's frequency is `10 ** (-n / BANDS)`.

Both offsets keep these characters clear of the newline, U+000A.
"""

import lzma
import re
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages.table import VARIETIES

DATA = Path(__file__).with_name("data")
BANDS = 12  # Frequencies are rounded to this many steps in each factor of ten.
FULL = 0.8  # A list with at least this coverage is called "full". It was counted in a large corpus.
_PREFIX_OFFSET, _BAND_OFFSET = 0x0B, 0x20  # The characters for n = 0 in lines 2 and 3.


class WordList(NamedTuple):
    """The words of one variety, the most frequent first."""

    words: list[str]
    frequencies: NDArray[np.float64]  # One for each word. They add up to 1.
    coverage: float

    def draw(self, count: int, rng: np.random.Generator) -> list[str]:
        """Sample words with replacement, in proportion to their frequencies."""
        bounds = self.frequencies.cumsum()
        return [self.words[at] for at in np.searchsorted(bounds, rng.random(count) * bounds[-1])]


def list_path(tag: str) -> Path:
    """Return the path of a variety's list."""
    return DATA / f"{tag}.xz"


def word_list(tag: str) -> WordList:
    """Read the list of a variety such as `hi-Latn`. A bare code stands for the language's usual script."""
    coverage, coded, bands = lzma.decompress(list_path(tag).read_bytes()).decode().split("\n")
    words, word = [], ""
    for entry in re.findall("[\x0b-\x1f][^\x0b-\x1f]*", coded):
        word = word[: ord(entry[0]) - _PREFIX_OFFSET] + entry[1:]
        words.append(word)
    # UTF-32 gives each character's code point as an integer. `steps` has the n of line 3 for each word.
    steps = np.frombuffer(bands.encode("utf-32-le"), "<i4") - _BAND_OFFSET
    order = np.argsort(steps, kind="stable")
    frequencies = 10 ** (-steps[order] / BANDS)
    return WordList([words[at] for at in order.tolist()], frequencies / frequencies.sum(), float(coverage))


def encode_list(listed: WordList) -> bytes:
    """Return the uncompressed contents of a list's file."""
    steps = np.rint(-BANDS * np.log10(listed.frequencies)).astype(int).tolist()
    # Sort the words alphabetically, together with their steps.
    words, steps = zip(*sorted(zip(listed.words, steps, strict=True)), strict=True)
    prefixes = map(commonprefix, pairwise(["", *words]))
    shared = (min(len(prefix), _BAND_OFFSET - _PREFIX_OFFSET - 1) for prefix in prefixes)
    coded = "".join(chr(_PREFIX_OFFSET + n) + word[n:] for n, word in zip(shared, words, strict=True))
    return f"{listed.coverage:.2f}\n{coded}\n{''.join(chr(_BAND_OFFSET + step) for step in steps)}".encode()


def separator_of(tag: str) -> str:
    """Return what stands between two of the variety's words in a text: a space, or nothing.

    Chinese and Japanese, which use Han characters (the script `Hani`), get nothing.
    """
    return "" if "Hani" in VARIETIES[tag].scripts else " "
