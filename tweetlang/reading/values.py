"""Ids, language fields and HTML as files hold them, turned into plain strings."""

import re
from collections.abc import Collection
from typing import Any

from tweetlang.reading.records import MAX_HTML_TAGS, Unreadable

_EXACT_FLOATS = 1e15
_LONGEST_LABEL = 100
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_MISSING_MARKS = frozenset(
    {"", "NA", "<NA>", "N/A", "#N/A", "NaN", "nan", "None", "NULL", "null", "\\N", "[]"}
)
_BREAK = re.compile(r"<(?:br\s*/?|/li|/h\d|/div|(/p|/blockquote|/pre))>", re.IGNORECASE)


def exact_id(value: Any) -> str | None:
    if isinstance(value, str):
        key = value.strip()
        return (
            key[:-2]
            if key.endswith(".0") and key[:-2].isdecimal()
            else None
            if key in _MISSING_MARKS
            else key
        )
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < _EXACT_FLOATS else _float_id(value)
    if isinstance(value, dict):
        return exact_id(value.get("$oid") or value.get("$numberLong") or value.get("$numberInt"))
    return None if value is None or isinstance(value, list) else str(value)


def _float_id(value: float) -> str | None:
    if value != value:
        return None
    return f"{value:.15E}" if abs(value) >= _EXACT_FLOATS else str(value)


def is_rounded(key: str) -> bool:
    """Whether an id has lost its last digits on the way through a spreadsheet, as in 1.23457E+17."""
    return _ROUNDED.fullmatch(key) is not None


def is_missing(value: Any) -> bool:
    """Whether this is nothing, as a program or a table's cell says it."""
    return value.strip() in _MISSING_MARKS if isinstance(value, str) else str(value) in _MISSING_MARKS


def written_label(value: Any) -> str | None:
    """A field that holds one language or a list of them, as one string."""
    if not isinstance(value, str):
        if isinstance(value, Collection) and not isinstance(value, bytes | dict):
            value = ",".join(filter(None, map(written_label, value)))
        value = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    written = value.strip()[:_LONGEST_LABEL]
    return None if written in _MISSING_MARKS else written


def html_to_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if html.count("<") > MAX_HTML_TAGS:
        raise Unreadable(f"over the limit of {MAX_HTML_TAGS:,} HTML tags for a post")
    tree = LexborHTMLParser(_BREAK.sub(lambda end: end[0] + ("\n\n" if end[1] else "\n"), html))
    tree.strip_tags(["script", "style"])
    return tree.body.text().strip() if tree.body else ""
