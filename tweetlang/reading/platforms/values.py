"""Ids, labels and other short values as files hold them, turned into plain strings."""

import re
from collections.abc import Collection
from typing import Any

PLACEHOLDERS = frozenset({"[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"})
"""What Reddit leaves of a text or an author."""
MISSING_MARKS = PLACEHOLDERS | {
    "",
    "NA",
    "<NA>",
    "N/A",
    "#N/A",
    "NaN",
    "nan",
    "NaT",
    "None",
    "NULL",
    "null",
    "\\N",
    "[]",
}
MONGO_KEYS = ("$oid", "$numberLong", "$numberInt", "$date")
LONGEST_LABEL = 100

_EXACT_FLOATS = 1e15
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")


def is_missing(value: Any) -> bool:
    """Whether this is nothing, as a program or a table's cell says it."""
    if isinstance(value, str):
        return value.lstrip(" ") in MISSING_MARKS
    if isinstance(value, dict | list):
        return value == []
    return value is None or value is False or str(value) in MISSING_MARKS


def plain(value: Any) -> str | None:
    """`12.0` is 12, and a list is joined with commas."""
    if isinstance(value, str):
        text = value.strip(" \t\r\n")
        if text in MISSING_MARKS:
            return None
        return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and abs(value) >= _EXACT_FLOATS:
        return f"{value:.15E}"
    if isinstance(value, dict):
        return next((plain(value[key]) for key in MONGO_KEYS if key in value), None)
    if isinstance(value, bytes):
        return plain(value.decode(errors="replace"))
    if isinstance(value, Collection):
        return ",".join(filter(None, map(plain, value))) or None
    return plain(str(value))


def written_label(value: Any) -> str | None:
    """A field that holds one language, a list of them or an object about one, as one string."""
    return plain(list(value.values()) if isinstance(value, dict) else value)


def is_rounded(key: str) -> bool:
    """Whether an id has lost its last digits on the way through a spreadsheet, as in 1.23457E+17."""
    return "+" in key and _ROUNDED.fullmatch(key) is not None
