"""Respells Simplified Chinese, which is all that wordfreq lists, in Traditional characters and in pinyin."""

from __future__ import annotations

import gzip
from collections import Counter, defaultdict
from pathlib import Path

import msgspec
import polars as pl

from tweetlang.languages.table import VARIETIES
from wordlists.sources import messages

# For these characters, wordfreq's table or MediaWiki's texts lead to the less usual Traditional form.
_CORRECTIONS = dict(zip("里着术吃", "裡著術吃", strict=True))


def traditional(words: pl.Series) -> pl.Series:
    """Convert words to Traditional characters.

    Where one Simplified character has several Traditional forms, the form that MediaWiki's Traditional
    translation uses most is taken.
    """
    from wordfreq.util import data_path

    packed = gzip.decompress(Path(data_path("_chinese_mapping.msgpack.gz")).read_bytes())
    forms = defaultdict(list)
    for point, simple in msgspec.msgpack.decode(packed, type=dict[int, str]).items():
        forms[simple].append(chr(point))
    uses = Counter("".join(messages(VARIETIES["zh-Hant"], ["zh-hant"]).words))

    def usual(simple: str) -> str:
        return max([simple, *forms[simple]], key=lambda char: (uses[char], _is_common(char), char != simple))

    return words.str.replace_many({simple: usual(simple) for simple in forms} | _CORRECTIONS)


def pinyin(words: pl.Series) -> pl.Series:
    """Convert words to pinyin with tone marks, each word's syllables written together."""
    from pypinyin import Style, lazy_pinyin

    return pl.Series(["".join(lazy_pinyin(word, Style.TONE)) for word in words])


def _is_common(char: str) -> bool:
    """Return whether the Big5 encoding has the character in its block of frequently used ones."""
    return b"\xa4" <= char.encode("big5", "ignore") < b"\xc7"
