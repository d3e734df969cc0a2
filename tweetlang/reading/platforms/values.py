"""Turn ids, labels and other short values, as files hold them, into plain strings."""

import re
from collections.abc import Collection
from typing import Any

PLACEHOLDERS = frozenset({"[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"})
"""What Reddit leaves in place of a deleted text or author."""
_NOTHING = {"", "NA", "<NA>", "N/A", "#N/A", "NaN", "nan", "NaT", "None", "NULL", "null", "\\N", "[]"}
MISSING_MARKS = PLACEHOLDERS | _NOTHING
"""The strings by which programs and spreadsheets write an empty value."""
MONGO_KEYS = ("$oid", "$numberLong", "$numberInt", "$date")
"""MongoDB's dumps wrap a value in an object with one of these keys."""

_EXACT_FLOATS = 1e15  # a larger float may have lost its last digits
# Scientific notation, with a decimal point or a decimal comma, as in 1.23457E+17.
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")


def is_missing(value: Any) -> bool:
    """Tell whether a value is empty: null, false, NaN, an empty list, or a string such as `NA`."""
    if isinstance(value, str):
        return value.lstrip(" ") in MISSING_MARKS
    if isinstance(value, dict | list):
        return value == []
    return value is None or value is False or str(value) in MISSING_MARKS


def plain(value: Any) -> str | None:
    """Return a value as a string, or None if it is empty. `12.0` is `12`, and a list is joined by commas."""
    if isinstance(value, str):
        text = value.strip(" \t\r\n")
        if text in MISSING_MARKS:
            return None
        return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, float) and abs(value) >= _EXACT_FLOATS:
        # Write it in scientific notation, so that `is_rounded` recognises it.
        return f"{value:.15E}"
    if isinstance(value, dict):
        return next((plain(value[key]) for key in MONGO_KEYS if key in value), None)
    if isinstance(value, bytes):
        return plain(value.decode(errors="replace"))
    if isinstance(value, Collection):
        return ",".join(filter(None, map(plain, value))) or None
    return plain(str(value))


def written_label(value: Any) -> str | None:
    """Return a label as one string. The field may hold a language, a list of them, or an object about one."""
    return plain(list(value.values()) if isinstance(value, dict) else value)


def as_text(value: Any) -> str:
    """Return the value of a text field as a string, which is empty if the value is."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str) else "" if is_missing(value) else str(value)


def objects_in(value: Any) -> list[dict[str, Any]]:
    """Return the objects in a field that should hold one object or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def is_rounded(key: str | None) -> bool:
    """Tell whether an id lost its last digits on its way through a spreadsheet, as `1.23457E+17` has."""
    return bool(key and "+" in key and _ROUNDED.fullmatch(key))
