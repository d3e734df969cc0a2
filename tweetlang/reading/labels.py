"""From labels as they were written to language codes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tweetlang.languages import is_obscure, normalise
from tweetlang.reading.platforms.paths import listed
from tweetlang.reading.platforms.values import LONGEST_LABEL, written_label
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl

_ASIDE = re.compile(r"(?<!^c)\([^)]*\)")
_BETWEEN_ITEMS = re.compile(r"""^c\(|\bu['"]|[][{},;|+/'")]""")
_MOST_ACCIDENTS = 2
"""How many ordinary labels, such as `no` and `war`, may happen to be the code of a well-known language."""


@lru_cache(maxsize=4096)
def codes_in(label: str | None) -> tuple[str, ...]:
    """The languages that a label names, even as a list printed into a cell, in order and each once."""
    items = _BETWEEN_ITEMS.split(_ASIDE.sub("", label or ""))
    return tuple(dict.fromkeys(filter(None, map(normalise, items))))


def code_and_also(label: str | None) -> tuple[str | None, str | None]:
    first, *others = codes_in(label) or [None]
    return first, " ".join(filter(None, others)) or None


def are_other_classes(field: str, labels: Iterable[str | None]) -> bool:
    """Whether these are classes such as pos, neg and neu. Nearly any three letters are some language."""
    if "lang" in field.lower():
        return False
    codes = {code for label in labels for code in codes_in(label)}
    obscure = sum(map(is_obscure, codes))
    return obscure > 0 and len(codes) - obscure <= min(obscure, _MOST_ACCIDENTS)


def not_languages(field: str, labels: Iterable[str | None]) -> TweetlangError:
    values = listed(dict.fromkeys(filter(None, labels)))
    return TweetlangError(
        f"The labels in '{field}' ({values}) do not look like languages. Write codes, such as en and not-en; "
        "if these are languages after all, call the field 'lang'."
    )


def label_codes(labels: Iterable[Any], field: str = "label") -> pl.DataFrame:
    """`code` and `also` for each label of the column `field`: a string, a list of them, None or NaN."""
    import polars as pl

    written = pl.Series([written_label(label) for label in labels], dtype=pl.String).str.head(LONGEST_LABEL)
    distinct = written.unique(maintain_order=True).to_list()
    if are_other_classes(field, distinct):
        raise not_languages(field, distinct)
    rows = [(label, *code_and_also(label)) for label in distinct]
    codes = pl.DataFrame(rows, dict.fromkeys(("written", "code", "also"), pl.String), orient="row")
    return written.to_frame("written").join(codes, "written", "left", maintain_order="left").drop("written")
