"""Read and encode the shipped word lists, which `python -m wordlists` builds.

There is a list for each *variety*, which is one way of writing a language, such as Hindi in Latin letters. A
list holds words, their frequencies, and its *coverage*: the estimated share of the words in posts that are on
it. Training starts from these lists, and the classifier that ships with the package is made from them alone.

A list is an xz file of UTF-8 text with three lines:

1. The coverage, as a decimal number.
2. The words in alphabetical order, front-coded: each is a control character, whose number says how many
   letters it shares with the word before, and then its remaining letters.
3. One character for each word, whose number n says that the word's frequency is `10 ** (-n / BANDS)`.

The characters of line 2 are numbered from U+000B and those of line 3 from U+0020, so that neither is a line
end.
"""

import lzma
import re
from itertools import accumulate, pairwise
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages.table import VARIETIES

DATA = Path(__file__).with_name("data")
BANDS = 12  # Frequencies are rounded to this many steps in each factor of ten.
FULL = 0.8  # A list with at least this coverage is called "full". It was counted in a large corpus.
_NOTHING_SHARED, _TOP_BAND = 0x0B, 0x20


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
    entries = re.findall("[\x0b-\x1f][^\x0b-\x1f]*", coded)
    _, *words = accumulate(
        entries, lambda last, new: last[: ord(new[0]) - _NOTHING_SHARED] + new[1:], initial=""
    )
    steps = np.frombuffer(bands.encode("utf-32-le"), "<i4") - _TOP_BAND
    order = np.argsort(steps, kind="stable")
    frequencies = 10 ** (-steps[order] / BANDS)
    return WordList([words[at] for at in order.tolist()], frequencies / frequencies.sum(), float(coverage))


def encode_list(listed: WordList) -> bytes:
    """Return the uncompressed contents of a list's file."""
    steps = np.rint(-BANDS * np.log10(listed.frequencies)).astype(int).tolist()
    words, steps = zip(*sorted(zip(listed.words, steps, strict=True)), strict=True)
    prefixes = map(commonprefix, pairwise(["", *words]))
    shared = (min(len(prefix), _TOP_BAND - _NOTHING_SHARED - 1) for prefix in prefixes)
    coded = "".join(chr(_NOTHING_SHARED + n) + word[n:] for n, word in zip(shared, words, strict=True))
    return f"{listed.coverage:.2f}\n{coded}\n{''.join(chr(_TOP_BAND + step) for step in steps)}".encode()


def separator_of(tag: str) -> str:
    """Return what stands between two of the variety's words in a text: a space, or nothing."""
    return "" if "Hani" in VARIETIES[tag].scripts else " "
