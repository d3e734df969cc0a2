"""Puts each variety's list together from the sources that the table names, and writes it."""

from __future__ import annotations

import lzma
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from tweetlang.languages.lists import BANDS, FULL, list_path
from tweetlang.languages.table import VARIETIES, Variety
from wordlists.counts import Counts, blend, combined
from wordlists.keyboards import as_typed
from wordlists.relatives import shared_words
from wordlists.scripts import respelled
from wordlists.sources import SOURCES, everyday

# The share of a full list's frequency that goes to everyday words, and to other sources where it has some.
_SLANG, _TILT = 0.02, 0.15
_THIN_COVERAGE = 0.75  # at most
_THIN_WORDS = 22_000  # times the coverage, at most. Rarer words would seldom find room in a model


@cache
def standard(tag: str) -> Counts:
    """A variety's words in their standard spelling."""
    variety = VARIETIES[tag]
    parts = _own(variety) + [shared_words(tag, each, standard(each)) for each in variety.relatives]
    first, *others = (part for part in parts if len(part.words))
    if first.coverage < FULL:
        thin = combined(parts)
        coverage = min(thin.coverage, _THIN_COVERAGE)
        return replace(thin.take(slice(round(_THIN_WORDS * coverage))), coverage=coverage)
    share = _TILT if len(variety.sources) > 1 else _SLANG
    return blend([(first, 1 - share), (combined(others), share)], first.coverage) if others else first


def own_words(tag: str) -> int:
    """How many different words its sources hold, without those that it takes from relatives."""
    return len(combined(_own(VARIETIES[tag])).words)


def _own(variety: Variety) -> list[Counts]:
    return [*(_from_source(variety, source) for source in variety.sources), everyday(variety)]


def _from_source(variety: Variety, source: str) -> Counts:
    kind, _, names = source.partition(":")
    if kind == "respelled":
        return respelled(variety.tag, *map(standard, names.split(",")))
    return SOURCES[kind](variety, names.split(","))


def as_text(tag: str) -> str:
    """The list as `tweetlang.languages.lists` reads it."""
    counts = as_typed(tag, standard(tag))
    bands = defaultdict(list)
    for word, band in zip(counts.words, np.rint(-BANDS * np.log10(counts.frequencies)), strict=True):
        bands[int(band)].append(word)
    lines = (" ".join(sorted(bands[band])) for band in range(max(bands) + 1))
    return "\n".join([f"{counts.coverage:.2f}", *lines])


def write_list(tag: str) -> bool:
    """Write the list if its words have changed, and say whether they have."""
    path, text = list_path(tag), as_text(tag).encode()
    if path.exists() and lzma.decompress(path.read_bytes()) == text:
        return False
    filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 21, "lc": 4, "pb": 0}]
    path.write_bytes(lzma.compress(text, filters=filters))
    return True
