"""Recognise a whole table that pandas, or another data frame library, saved as one JSON object.

`DataFrame.to_json` can lay a table out by column (`{"text": {"0": ...}}`), by index (`{"0": {"text": ...}}`)
or split into `columns` and `data`. This module turns each layout back into rows.
"""

from collections.abc import Sequence
from typing import Any

from tweetlang.reading.platforms.layouts import usual_columns
from tweetlang.reading.platforms.paths import matching_name

_SHORTEST_ID = 10
"""An index whose keys have fewer characters than this is taken for row numbers, and not for post ids."""


def frame_rows(item: dict[str, Any], text_name: str | None) -> list[dict[str, Any]] | None:
    """Return the rows of an object laid out by column, by index, or as `columns` and `data`, or else None."""
    first = next(iter(item.values()), None)
    if not isinstance(first, dict | list):
        return None
    if _is_split(item):
        rows = [dict(zip(item["columns"], row, strict=False)) for row in item["data"]]
        index = item.get("index")
        return _indexed(index, rows) if isinstance(index, list) and len(index) == len(rows) else rows
    if not all(type(part) is type(first) for part in item.values()):
        return None
    # `text` is the key of the text column, if the keys are column names: the one that the user named
    # (`text_name`), or else one with a usual name.
    text = matching_name(tuple(item), text_name) if text_name else [*usual_columns(tuple(item)).text, None][0]
    # By column, with lists of equal length: {"text": [...], "lang": [...]}.
    if isinstance(first, list):
        is_table = text and len(item) > 1 and all(len(column) == len(first) for column in item.values())
        if not (text and is_table and _holds_text(item[text])):
            return None
        return [dict(zip(item, row, strict=True)) for row in zip(*item.values(), strict=True)]
    # By column, with each value under its row's index: {"text": {"0": ...}}.
    if text and _is_index(item[text]) and _holds_text(item[text].values()):
        index = list(item[text])
        return _indexed(index, [{name: column.get(key) for name, column in item.items()} for key in index])
    # By index: {"0": {"text": ...}}.
    return _indexed(list(item), list(item.values())) if _is_index(item) else None


def _is_split(item: dict[str, Any]) -> bool:
    """Tell whether an object has a list of names in `columns`, and a list of rows in `data`."""
    names, rows = item.get("columns"), item.get("data")
    has_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return has_names and isinstance(rows, list) and all(isinstance(row, list) for row in rows)


def _is_index(keys: dict[str, Any]) -> bool:
    """Tell whether an object's keys look like a frame's index, and not like field names."""
    return bool(keys) and all(any(map(str.isdigit, key)) for key in keys)


def _holds_text(values: Any) -> bool:
    """Tell whether all the values are single ones, as those of a text column are."""
    return not any(isinstance(value, dict | list) for value in values)


def _indexed(index: Sequence[Any], rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give each row its index as its id, if the frame was indexed by id and so has no column for it."""
    if not rows or usual_columns(tuple(rows[0])).id or len(str(index[0])) < _SHORTEST_ID:
        return rows
    return [{"id": key} | row for key, row in zip(index, rows, strict=True)]
