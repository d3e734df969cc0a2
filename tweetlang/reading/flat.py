"""A short cut for records whose names leave no doubt that they are plain posts, as most tables' rows are."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from tweetlang.reading import events
from tweetlang.reading.columns import NESTED, usual_columns
from tweetlang.reading.escapes import unescaped
from tweetlang.reading.platforms import MARKS, MARKS_OF_FLAT_SHAPES
from tweetlang.reading.records import MAX_RECORD_BYTES, Post
from tweetlang.reading.values import exact_id, written_label

FlatReader = Callable[[Sequence[Any]], Post | None]

_DOUBTFUL = events.MARKS | MARKS_OF_FLAT_SHAPES | {"columns"}
_NESTING = {dict, list}
_label_in = lru_cache(maxsize=1024)(written_label)


@lru_cache(maxsize=256)
def flat_reader(names: tuple[str, ...], text: str | None, key: str | None) -> FlatReader | None:
    """A function of a record's values that gives what `Extractor.add` would, or None to leave it to that.

    `text` and `key` are the names, if the user gave any, of the text and the id.
    """
    columns = usual_columns(names)
    if not _DOUBTFUL.isdisjoint(names) or any(name.endswith("content") for name in columns.text):
        return None
    if len(set(names)) < len(names) or any(name not in names or "." in name for name in (text, key) if name):
        return None
    columns = columns._replace(text=(text,) if text else columns.text, id=(key,) if key else columns.id)
    if not columns.text or max(map(len, columns)) > 1:
        return None
    text_at = names.index(columns.text[0])
    own_at, profile_at, id_at, author_at = (names.index(role[0]) if role else None for role in columns[1:])
    may_nest = not (MARKS | set(NESTED)).isdisjoint(names)

    def read(values: Sequence[Any]) -> Post | None:
        text = values[text_at]
        if type(text) is not str or (may_nest and not _NESTING.isdisjoint(map(type, values))):
            return None
        post = Post(None if id_at is None else exact_id(values[id_at]), unescaped(text))
        if (
            (post.id and "+" in post.id)
            or len(text) > MAX_RECORD_BYTES
            or events.STAND_IN.fullmatch(post.text)
        ):
            return None
        if own_at is not None:
            post.own_field, post.own = names[own_at], _label(values[own_at])
        if profile_at is not None:
            post.profile_field, post.profile = names[profile_at], _label(values[profile_at])
        if author_at is not None:
            post.author = exact_id(values[author_at])
        return post

    return read


def _label(value: Any) -> str | None:
    return _label_in(value) if type(value) is str else written_label(value)
