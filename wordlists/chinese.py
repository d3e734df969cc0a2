"""Simplified Chinese, which is all that `wordfreq` lists, in Traditional characters."""

from __future__ import annotations

import gzip
from collections import Counter, defaultdict
from pathlib import Path

import msgspec
import polars as pl

from tweetlang.languages.table import VARIETIES
from wordlists.sources import messages

_MISJUDGED = dict(zip("里着术吃", "裡著術吃", strict=True))  # by the table or by those texts


def traditional(words: pl.Series) -> pl.Series:
    """Where a character stands for several, the one that Traditional texts use most is taken."""
    from wordfreq.util import data_path

    packed = gzip.decompress(Path(data_path("_chinese_mapping.msgpack.gz")).read_bytes())
    forms = defaultdict(list)
    for point, simple in msgspec.msgpack.decode(packed, type=dict[int, str]).items():
        forms[simple].append(chr(point))
    uses = Counter("".join(messages(VARIETIES["zh-Hant"], ["zh-hant"]).words))

    def usual(simple: str) -> str:
        return max([simple, *forms[simple]], key=lambda char: (uses[char], _is_common(char), char != simple))

    return words.str.replace_many({simple: usual(simple) for simple in forms} | _MISJUDGED)


def _is_common(char: str) -> bool:
    """Whether Big5 has it among its frequently used characters."""
    return b"\xa4" <= char.encode("big5", "ignore") < b"\xc7"
