"""Puts each variety's list together from the sources that the table names, and writes it."""

from __future__ import annotations

import lzma
from collections import defaultdict
from functools import cache

import numpy as np

from tweetlang.languages.lists import BANDS, list_path
from tweetlang.languages.table import VARIETIES, Variety, is_full
from wordlists.counts import Counts, blend, combined
from wordlists.keyboards import as_typed
from wordlists.relatives import shared_words
from wordlists.scripts import respelled
from wordlists.sources import SOURCES, everyday

_TILT = 0.15  # the share of a full list's frequency that its other sources give, where languages share a list


@cache
def standard(tag: str) -> Counts:
    """A variety's words in their standard spelling."""
    variety = VARIETIES[tag]
    parts = [_from_source(variety, source) for source in variety.sources]
    parts += [everyday(variety), *(shared_words(tag, each, standard(each)) for each in variety.relatives)]
    if is_full(tag) and len(variety.sources) > 1:
        return blend([(parts[0], 1 - _TILT), (combined(parts[1:]), _TILT)], parts[0].coverage)
    return combined(parts)


def _from_source(variety: Variety, source: str) -> Counts:
    kind, _, names = source.partition(":")
    if kind == "respelled":
        return respelled(variety.tag, standard(names))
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
