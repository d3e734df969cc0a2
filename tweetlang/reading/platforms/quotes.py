"""Find the posts that a record quotes or answers.

`tweetlang filter` and `split` write whole records, and a record may hold the text of another post, as a
tweet's `quoted_status` does. A deletion event for that post may come much later in the input, so
`Withdrawals.remove_quoted` looks for such posts just before a record is written. A quoted post that is itself
marked as private has been removed earlier, by `privacy`.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from tweetlang.reading.platforms import fields
from tweetlang.reading.platforms.descriptions import USUAL
from tweetlang.reading.platforms.lenient_json import decode
from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.platforms.privacy import CONTEXT, is_skipped
from tweetlang.reading.records import IDENTIFIERS, Post, Unreadable

# Matches the start of the name of a field that may hold another post, as `quoted_status.text` does.
_match_holder = lru_cache(4096)(re.compile(rf"{CONTEXT.pattern}|.*?(?:renote|includes|referenced)").match)
_TEXT_NAMES = ("title", "cw", *map(fold, USUAL.text.split()))
_WORD_START = re.compile(r"(?<=[\W_])|(?<=[a-z])(?=[A-Z])")


class Quote(NamedTuple):
    """A post inside a record, and a function that empties the record's fields that hold it."""

    post: Post
    remove: Callable[[], None]


def is_quoted_text(name: str) -> bool:
    """Tell whether the field with this dotted name may be the text of a quoted post."""
    return bool(_match_holder(name)) and fold(name).endswith(_TEXT_NAMES)


def quotes_in(value: Any, is_inside: bool = False) -> Iterator[Quote]:
    """Yield the quoted posts at any depth. `is_inside` says that `value` lies in a field that holds them."""
    names = tuple(map(str, value)) if isinstance(value, dict) else ()
    # In a flat table, a quoted post is a group of columns with one prefix.
    for prefix, keys in _column_groups(names).items():
        yield from _as_quote({key.removeprefix(prefix): value.get(key) for key in keys}, value, keys)
    for key, item in value.items() if names else enumerate(value if isinstance(value, list) else ()):
        if not (item[:1] == "{" if isinstance(item, str) else item and isinstance(item, (dict, list))):
            continue
        # Lemmy gives each comment with the `post` that it answers.
        may_be_post = bool(is_inside or _match_holder(str(key)) or (key == "post" and "comment" in names))
        if isinstance(item, str):
            with suppress(Unreadable):  # A string may hold a whole object, as JSON or as Python prints it.
                for post, remove in quotes_in(decoded := decode(item.encode()), may_be_post):
                    yield Quote(post, partial(_remove_and_encode, remove, decoded, value, key))
        elif not is_skipped(str(key)):  # Fields such as `entities` and `card` hold no post.
            yield from _as_quote(item, value, [key]) if may_be_post else ()
            yield from quotes_in(item, may_be_post)


def _as_quote(item: Any, container: Any, keys: list[Any]) -> Iterator[Quote]:
    """Yield a quote if this item, which `container` holds under these keys, is a post with a text."""

    def remove() -> None:
        for key in keys:
            container[key] = None

    if isinstance(item, dict) and (parsed := fields.parse(item, IDENTIFIERS, {})) and parsed.post.get("text"):
        yield Quote(parsed.post, remove)


def _remove_and_encode(remove: Callable[[], None], decoded: list[Any], container: Any, key: Any) -> None:
    """Remove a quote from the values that were decoded from `container[key]`, and store the rest as JSON."""
    remove()
    if container[key] is not None:  # It is None if the post around this quote has been removed too.
        container[key] = "\n".join(json.dumps(each) for each in decoded if each) or None


@lru_cache(maxsize=4096)
def _column_groups(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Map each prefix of a quoted post's text, such as `quoted_` or `reply.parent.`, to the names with it."""
    texts = filter(is_quoted_text, names)
    prefixes = sorted({name[: word.start()] for name in texts for word in _WORD_START.finditer(name)})
    return {p: [name for name in names if name.startswith(p)] for p in prefixes if _match_holder(p)}
