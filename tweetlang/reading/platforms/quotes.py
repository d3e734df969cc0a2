"""Find the posts that a record quotes or answers, and remove those that the input withdraws.

`tweetlang filter` and `split` write whole records, and a record may hold the text of another post, as a
tweet's `quoted_status` does. A deletion event for that post may come much later in the input. So the reader
notes the ids in such posts with `quoted_ids`, and calls `without_quoted` on a record if any of them turns out
to be withdrawn. A quoted post that is itself marked as private is removed earlier, by `privacy`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from tweetlang.reading.platforms.privacy import CONTEXT, is_skipped
from tweetlang.reading.platforms.values import objects_in, plain

# The start of the name of a field that may hold another post, such as `quoted` in `quoted_status.text`.
_HOLDER = re.compile(rf"{CONTEXT.pattern}|.*?(?:renote|includes|referenced_)")
# The names of ids and of texts. A field such as `in_reply_to_id` only points at yet another post.
_ID = re.compile(r"(?i)(?!.*reply_?to).*(?:id|id_str|uri)$")
_TEXT = re.compile(r"(?i).*(?:text|content|body|title|\.name|\.cw)$")


def is_quoted_part(name: str) -> bool:
    """Tell whether the field with this dotted name may be an id or the text of a quoted post."""
    return bool(_HOLDER.match(name) and (_ID.match(name) or _TEXT.match(name)))


def quoted_ids(value: Any) -> Iterator[str]:
    """Yield the ids of the posts that a record quotes at any depth, and those of their authors."""
    for item in objects_in(value):
        for names in _holders(tuple(item)):
            yield from _ids_in(item, names)
        for name, inner in item.items():
            if type(inner) in (dict, list) and inner and not is_skipped(str(name)):
                yield from quoted_ids(inner)


def without_quoted(value: Any, withdrawn: str) -> Any:
    """Return a copy of a record, with None in the fields of each quoted post that has this id."""
    if isinstance(value, str) and value.startswith('{"') and withdrawn in value:
        with suppress(ValueError):  # Mastodon's stream sends each post as a string of JSON.
            return json.dumps(without_quoted(json.loads(value), withdrawn))
    if not isinstance(value, dict):
        return [without_quoted(item, withdrawn) for item in value] if isinstance(value, list) else value
    gone = [name for names in _holders(tuple(value)) if withdrawn in _ids_in(value, names) for name in names]
    return {name: None if name in gone else without_quoted(item, withdrawn) for name, item in value.items()}


@lru_cache(maxsize=4096)
def _holders(names: tuple[str, ...]) -> list[list[str]]:
    """Group an object's field names by the quoted post that they may hold. Flattening gives a post many."""
    groups: dict[str, list[str]] = {}
    for name in names:
        if start := _HOLDER.match(str(name)):
            groups.setdefault(start[0], []).append(name)
    # Lemmy gives each comment with the post that it answers.
    return [*groups.values(), ["post"]] if {"comment", "post"} <= {*names} else [*groups.values()]


def _ids_in(item: dict[str, Any], names: list[str]) -> list[str]:
    """Return the ids in these fields of an object, or none if the fields only point at a post."""
    leaves = [leaf for name in names for leaf in _leaves(name, item[name])]
    has_text = any(_TEXT.match(name) for name, _ in leaves)
    return [value for name, value in leaves if has_text and _ID.match(name)]


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield the dotted name and the value of each filled field that is in this one, or of this one itself."""
    for item in objects_in(value):
        for key, inner in item.items():
            if not is_skipped(str(key)):
                yield from _leaves(f"{name}.{key}", inner)
    if not isinstance(value, dict | list) and (written := plain(value)):
        yield name, written
