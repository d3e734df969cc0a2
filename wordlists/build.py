"""Assembles each variety's word list from the sources that the table of languages names, and writes it.

A *variety* is one way of writing a language, such as Hindi in Latin letters.

A list's *coverage* is the estimated share of the words in posts that are on it. Its *everyday* words are
informal ones, which are written down in `everyday/`.

A *full* list starts from wordfreq's counts. A *thin* list is a blend of small sources, and of words that the
variety probably shares with a relative. Both then gain the spellings that people type on other keyboards.
"""

from __future__ import annotations

import lzma
from dataclasses import replace
from functools import cache

from tweetlang.languages.lists import FULL, WordList, encode_list, list_path
from tweetlang.languages.table import VARIETIES, Variety
from wordlists.counts import Counts, blend, combined
from wordlists.keyboards import as_typed
from wordlists.relatives import shared_words
from wordlists.scripts import respelled
from wordlists.sources import SOURCES, everyday
from wordlists.standards.galician import galician
from wordlists.standards.nynorsk import nynorsk
from wordlists.standards.serbo_croatian import serbo_croatian

# The share of a full list's frequency that goes to its everyday words alone, or to all its further sources.
EVERYDAY_SHARE, OTHER_SOURCES_SHARE = 0.02, 0.15
# Hindi and Urdu in Latin letters share most words, and their lists are rough guesses. Each list takes this
# share from the other, so that a word which one of them happens to lack does not decide a post.
TWIN_SHARE = 0.09
_TWINS = {"hi-Latn": "ur-Latn", "ur-Latn": "hi-Latn"}
_HIGHEST_THIN_COVERAGE = 0.75
_THIN_WORDS = 22_000  # a thin list keeps this many words times its coverage; a model has no room for more
# For these varieties, a module of `wordlists.standards` adapts what the source has.
_STANDARDS = {
    **{(tag, "wordfreq"): serbo_croatian for tag in ("bs", "hr", "sr")},
    ("nn", "wordfreq"): nynorsk,
    ("gl", "tesseract"): galician,
}


@cache
def standard_spelling(tag: str) -> Counts:
    """Return a variety's words in their standard spelling."""
    variety = VARIETIES[tag]
    shared = [shared_words(tag, relative, standard_spelling(relative)) for relative in variety.relatives]
    first, *others = (part for part in _own_sources(variety) + shared if len(part.words))
    if first.coverage < FULL:
        thin = combined([first, *others])
        coverage = min(thin.coverage, _HIGHEST_THIN_COVERAGE)
        return replace(thin.take(slice(round(_THIN_WORDS * coverage))), coverage=coverage)
    share = OTHER_SOURCES_SHARE if len(variety.sources) > 1 else EVERYDAY_SHARE
    return blend([(first, 1 - share), (combined(others), share)], first.coverage) if others else first


def count_own_words(tag: str) -> int:
    """Count the different words in a variety's own sources, without those that it takes from relatives."""
    return len(combined(_own_sources(VARIETIES[tag])).words)


def list_contents(tag: str) -> bytes:
    """Build a variety's list, and return the uncompressed contents of its file."""
    counts = as_typed(tag, standard_spelling(tag))
    if twin := _TWINS.get(tag):
        counts = blend([(counts, 1 - TWIN_SHARE), (standard_spelling(twin), TWIN_SHARE)], counts.coverage)
    return encode_list(WordList(counts.words.to_list(), counts.frequencies, counts.coverage))


def write_list(tag: str) -> bool:
    """Write a variety's list if its contents have changed, and return whether they have."""
    path, contents = list_path(tag), list_contents(tag)
    if path.exists() and lzma.decompress(path.read_bytes()) == contents:
        return False
    filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 21, "lc": 4, "pb": 0}]
    path.write_bytes(lzma.compress(contents, filters=filters))
    return True


def _own_sources(variety: Variety) -> list[Counts]:
    """Return the word counts of each source that the table names for the variety, and its everyday words."""
    return [*(_read_source(variety, source) for source in variety.sources), everyday(variety)]


def _read_source(variety: Variety, source: str) -> Counts:
    """Read one entry of the table's `sources` column, such as `udhr:hau_NE,hau_NG`."""
    kind, _, names = source.partition(":")
    if kind == "respelled":
        return respelled(variety.tag, *map(standard_spelling, names.split(",")))
    if standard := _STANDARDS.get((variety.tag, kind)):
        return standard(variety)
    return SOURCES[kind](variety, names.split(","))
