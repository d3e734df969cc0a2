"""Texts for a person to read. A classifier needs none of this, since the tokeniser undoes the same."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tweetlang.text.escapes import MOJIBAKE, readable

if TYPE_CHECKING:
    import polars as pl

_MOST_TAGS = 10_000
"""Parsing more could take minutes, so such a text keeps them."""
_HTML = re.compile(r"^<p[ >]|</(?:p|a|b|i|em|strong|span|div|li|blockquote|pre|h\d)>|<br\s*/?>")
_BREAK = re.compile(r"<(?:br\s*/?|/li|/h\d|/div|(/p|/blockquote|/pre))>", re.IGNORECASE)
_GARBLED = "|".join("".join(f"[{choices}]" for choices in sign) for sign in MOJIBAKE)
_SIGNS = re.compile(rf"""[\\<]|&#|&[a-zA-Z]{{4,8}};|^b['"]|{_GARBLED}""")


def for_reading(text: str) -> str:
    """Without HTML, escapes and mojibake, unless the result would be taken for those in its turn."""
    plain = _undone(text)
    return plain if plain == text or _undone(plain) == plain else text


def column_for_reading(texts: pl.Series, is_html: pl.Series | None = None) -> pl.Series:
    """`is_html` marks texts that are HTML even if they have no tag."""
    if is_html is not None and len(bare := (is_html & texts.str.contains("^[^<]*&[^<]*$")).arg_true()):
        texts = texts.scatter(bare, "<p>" + texts.gather(bare))
    rows = texts.str.contains(_SIGNS.pattern).arg_true()
    return texts.scatter(rows, list(map(for_reading, texts.gather(rows)))) if len(rows) else texts


def _undone(text: str) -> str:
    if not _SIGNS.search(text):
        return text
    if not _HTML.search(text) or text.count("<") > _MOST_TAGS:
        return readable(text)
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(_BREAK.sub(lambda end: end[0] + ("\n\n" if end[1] else "\n"), text))
    tree.strip_tags(["script", "style"])
    return readable(tree.body.text().strip().replace("&", "&amp;")) if tree.body else ""
