"""The shipped word lists, which `python -m wordlists` builds.

A list is an xz file of UTF-8 text. Its first line is the coverage, and line n after that holds the words
whose frequency is `10 ** (-n / BANDS)`, in alphabetical order.
"""

from __future__ import annotations

import lzma
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages.table import VARIETIES

DATA = Path(__file__).with_name("data")
BANDS = 12  # of frequency, in a factor of ten
FULL = 0.8  # the coverage from which a list is a full one, counted from a large amount of text


class WordList(NamedTuple):
    words: list[str]  # the most frequent first
    frequencies: NDArray[np.float64]  # they add up to 1
    coverage: float  # the estimated share of the running words of posts that the list holds

    def draw(self, count: int, rng: np.random.Generator) -> list[str]:
        """Words at random, by their frequencies."""
        bounds = self.frequencies.cumsum()
        return [self.words[at] for at in np.searchsorted(bounds, rng.random(count) * bounds[-1])]


def list_path(tag: str) -> Path:
    return DATA / f"{tag}.xz"


def word_list(tag: str) -> WordList:
    """A variety's words, as people type them. A bare code stands for the language's usual script."""
    coverage, *lines = lzma.decompress(list_path(tag).read_bytes()).decode().split("\n")
    bands = [line.split() for line in lines]
    frequencies = np.repeat(10 ** (-np.arange(len(bands)) / BANDS), list(map(len, bands)))
    words = [word for band in bands for word in band]
    return WordList(words, frequencies / frequencies.sum(), float(coverage))


def separator_of(tag: str) -> str:
    """What stands between two words of the variety's list in a text."""
    return "" if "Hani" in VARIETIES[tag].scripts else " "
