"""Find the posts that a record quotes or answers.

`tweetlang filter` and `split` write whole records, and a record may hold the text of another post, as a
tweet's `quoted_status` does. A deletion event for that post may come much later in the input, so
`Withdrawals.remove_quoted` looks for such posts just before a record is written. A quoted post that is itself
marked as private has been removed earlier, by `privacy`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from tweetlang.reading.platforms import fields
from tweetlang.reading.platforms.lenient_json import decode
from tweetlang.reading.platforms.privacy import CONTEXT
from tweetlang.reading.records import IDENTIFIERS, Post, Unreadable

# The start of the name of a field that may hold another post, such as `quoted` in `quoted_status.text`.
_HOLDER = re.compile(rf"{CONTEXT.pattern}(?:_to)?|.*?(?:renote|includes|referenced)")
_TEXT = re.compile(r"(?i)(?:text|content|body|title|cw)$")


class Quote(NamedTuple):
    """A post inside a record. Setting `container[key]` to None for each of the `keys` removes it."""

    post: Post
    container: Any
    keys: list[Any]


def is_quoted_text(name: str) -> bool:
    """Tell whether the field with this dotted name may be the text of a quoted post."""
    return bool(_HOLDER.match(name) and _TEXT.search(name))


def quotes_in(value: Any, is_inside: bool = False) -> Iterator[Quote]:
    """Yield the quoted posts at any depth of a JSON value.

    `is_inside` is True below a field such as `quoted_status`, where any object may be a quoted post.
    """
    names = tuple(map(str, value)) if isinstance(value, dict) else ()
    # In a flat table, a quoted post is a group of columns with one prefix.
    for prefix, keys in _column_groups(names).items():
        yield from _as_quote({key.removeprefix(prefix): value.get(key) for key in keys}, value, keys)
    for key, item in value.items() if names else enumerate(value if isinstance(value, list) else ()):
        # Lemmy gives each comment with the `post` that it answers.
        may_be_post = bool(is_inside or _HOLDER.match(str(key)) or (key == "post" and "comment" in names))
        if may_be_post and isinstance(item, str) and item.startswith("{"):
            with suppress(Unreadable):  # A cell may hold a whole object, as JSON or as Python prints it.
                for quote in quotes_in(decode(item.encode()), is_inside=True):
                    yield Quote(quote.post, value, [key])
        elif isinstance(item, dict | list):
            yield from _as_quote(item, value, [key]) if may_be_post else ()
            yield from quotes_in(item, may_be_post)


def _as_quote(item: Any, container: Any, keys: list[Any]) -> list[Quote]:
    """Return a list with a quote of this item if it is a post with a text, and otherwise an empty one."""
    parsed = isinstance(item, dict) and fields.parse(item, IDENTIFIERS, {})
    return [Quote(parsed.post, container, keys)] if parsed and parsed.post.get("text") else []


@lru_cache(maxsize=4096)
def _column_groups(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Find the groups of flattened fields that may each be a quoted post, and return them by their prefix.

    The prefixes come from the names that may hold a quoted text: `quoted_text` gives `quoted_`, and
    `reply.parent.text` gives `reply.`, `reply.parent.` and `reply_`. A group is all the names with a prefix.
    """
    prefixes = set[str]()
    for name in filter(is_quoted_text, names):
        holder = _HOLDER.match(name)[0]  # type: ignore[index]
        dotted = (name[: at + 1] for at in range(len(holder), len(name)) if name[at] == ".")
        prefixes |= {f"{holder}_", *dotted}
    return {prefix: [name for name in names if name.startswith(prefix)] for prefix in sorted(prefixes)}
