"""Ids, language fields and HTML as files hold them, turned into plain strings."""

import re
from typing import Any

from tweetlang.reading.records import MAX_HTML_TAGS, Unreadable

_EXACT_FLOATS = 1e15
_LONGEST_LABEL = 100
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_FIRST_OF_LIST = re.compile(r"""\[?\s*u?['"]?([\w-]*)['"]?\s*(?:[,;|].*|\])""")
_LINE_BREAK = re.compile(r"<br\s*/?>|</(?:li|h\d|div)>", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"</(?:p|blockquote|pre)>", re.IGNORECASE)


def exact_id(value: Any) -> str | None:
    if isinstance(value, str):
        key = value.strip()
        return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key or None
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


def first_language(value: Any) -> str | None:
    """The language in a field that holds one or a list, even a list printed into a cell."""
    if isinstance(value, list):
        return first_language(value[0]) if value else None
    if value is None or value != value:
        return None
    written = str(value).strip()[:_LONGEST_LABEL]
    if len(written) != 2 or written == "[]":
        listed = _FIRST_OF_LIST.fullmatch(written)
        written = listed[1] if listed else written
    return written or None


def html_to_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if html.count("<") > MAX_HTML_TAGS:
        raise Unreadable(f"over the limit of {MAX_HTML_TAGS:,} HTML tags for a post")
    tree = LexborHTMLParser(_PARAGRAPH_END.sub("\\g<0>\n\n", _LINE_BREAK.sub("\\g<0>\n", html)))
    tree.strip_tags(["script", "style"])
    return tree.body.text().strip() if tree.body else ""
