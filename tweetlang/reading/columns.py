"""Records and table rows of no known platform: the usual names of their fields, and names the user gives."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tweetlang.reading.escapes import unescaped
from tweetlang.reading.records import Post
from tweetlang.reading.values import exact_id, html_to_text, is_missing, written_label

MISSING: Any = object()

_WHOLE_TEXT = (
    "retweeted_status.extended_tweet.full_text retweeted_status.full_text retweeted_status.text "
    "retweet_text extended_tweet.full_text note_tweet.text note_post.text object.body long_object.body "
    "retweeted_tweet.raw_content retweeted_tweet.content reblog.content full_text"
)
_TEXT = (
    "text tweet_text post_text record.text raw_content content tweet body message post toot comment caption "
    "sentence status_text"
)
_OWN = (
    "lang language langs languages tweet_lang tweet_language post_lang post_language lang_code language_code "
    "record.langs twitter_lang iso_language_code locale code label"
)
_PROFILE = (
    "user.lang user.language profile_lang profile_language account_lang account_language author.lang "
    "author.language actor.languages from_user_lang from_user_language user_lang_code user_locale"
)
_TRUTH = re.compile(
    r"(?:gold|truth|true|manual|human|hand|correct|corrected|annotated)(?:lang|language|label)?"
)
_ID = "id_str tweet_id status_id post_id id uri _id"
_AUTHOR = (
    "user.id_str user.id author.id account.id author.did from_user_id actor.id did user.screen_name "
    "screen_name username handle author user"
)
NESTED = (
    "user",
    "author",
    "account",
    "actor",
    "record",
    "object",
    "long_object",
    "retweetedTweet",
    "reblog",
)
_HTML = re.compile(r"^<p|</(?:p|a|span)>|<br\s*/?>")
_PUNCTUATION = re.compile(r"[\W_]+")


class Columns(NamedTuple):
    """The name, if any, of each part of a post. Of several, the first that is filled counts."""

    text: tuple[str, ...]
    own: tuple[str, ...]
    profile: tuple[str, ...]
    id: tuple[str, ...]
    author: tuple[str, ...]


@lru_cache(maxsize=256)
def usual_columns(names: tuple[str, ...]) -> Columns:
    by_folded = {_fold(name): name for name in reversed(names)}

    def present(usual: str) -> tuple[str, ...]:
        return tuple(by_folded[name] for name in _folded(usual) if name in by_folded)

    text = tuple(dict.fromkeys(present(_WHOLE_TEXT) + present(_TEXT)[:1] + present("content")))
    own = present("reblog.language") + present(_OWN)[:1]
    return Columns(text, own, present(_PROFILE), present(_ID)[:1], present(_AUTHOR)[:1])


@lru_cache(maxsize=256)
def label_candidates(names: tuple[str, ...]) -> list[str]:
    """Every name under which a gold file might hold its labels."""
    return [name for name in names if _fold(name) in _folded(_OWN) or _TRUTH.fullmatch(_fold(name))]


def plain_post(record: dict[str, Any], text: Any = MISSING) -> Post | None:
    """The post in a record with the usual names, or None if it has no text. `text` overrides its own."""
    record = _flattened(record)
    columns = usual_columns(tuple(record))
    may_be_html = columns.text == ("content",)
    if text is MISSING:
        if not columns.text:
            return None
        name = _first_filled(record, columns.text)
        text, may_be_html = record[name], name.endswith("content")
        if isinstance(text, int | float) and text == text and may_count(name):
            return None
    elif isinstance(text, list):
        text = _joined(text)
    if isinstance(text, dict | list):
        return None
    post = Post(exact_id(record[columns.id[0]]) if columns.id else None, _as_text(text, may_be_html))
    if columns.own:
        post.own_field = _first_filled(record, columns.own)
        post.own = written_label(record[post.own_field])
    if columns.profile:
        post.profile_field = _first_filled(record, columns.profile)
        post.profile = written_label(record[post.profile_field])
    if columns.author:
        post.author = exact_id(record[columns.author[0]])
    if isinstance(uri := record.get("uri"), str) and "://" in uri and "visibility" in record:
        post.uri = uri  # a Mastodon status in a table
    return post


def may_count(name: str) -> bool:
    """Whether a usual name of the text, such as `post`, may as well be that of a number or a link."""
    return "text" not in name.lower()


def clean_texts(texts: Iterable[Any], field: str = "text") -> list[str]:
    """The values of the column `field` as the reader gives them: escapes undone, and nothing as no words."""
    return [_as_text(text, _fold(field) == "content") for text in texts]


def look_up(value: Any, path: str) -> Any:
    """What a name or dotted path leads to, or MISSING. A number in the path picks from a list."""
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return look_up(value[int(step)], rest) if rest else value[int(step)]
    if not isinstance(value, dict):
        return MISSING
    if rest and isinstance(value.get(step), dict | list):
        return look_up(value[step], rest)
    name = matching_name(tuple(value), path)
    return MISSING if name is None else value[name]


@lru_cache(maxsize=256)
def matching_name(names: Sequence[str], wanted: str) -> str | None:
    """The name that is `wanted`, but for case, spaces and punctuation."""
    if wanted in names:
        return wanted
    folded = _fold(wanted)
    return next((name for name in names if folded and _fold(name) == folded), None)


def listed(names: Iterable[str]) -> str:
    """A short list of field names for a message."""
    shown = [name[:30] for name in names if name]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "") or "none"


def _fold(name: str) -> str:
    return _PUNCTUATION.sub("", name.lower()) + ("_" if name.startswith("_") else "")


@lru_cache
def _folded(names: str) -> list[str]:
    return [_fold(name) for name in names.split()]


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    for key in NESTED:
        if key in record and isinstance(inner := record[key], dict):
            record = record | {f"{key}.{name}": value for name, value in inner.items()}
    return record


def _first_filled(record: dict[str, Any], names: tuple[str, ...]) -> str:
    """The first of these names whose value is not empty, or else the last."""
    for name in names[:-1]:
        if not is_missing(record[name]):
            return name
    return names[-1]


def _joined(parts: list[Any]) -> str | list[Any]:
    """Rich text, kept as strings and marked-up pieces. Any other list is left as it is."""
    pieces: list[Any] = [
        part.get("text") if isinstance(part, dict) and "type" in part else part for part in parts
    ]
    return "".join(pieces) if pieces != parts and all(isinstance(p, str) for p in pieces) else parts


def _as_text(value: Any, may_be_html: bool) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    text = unescaped(value) if isinstance(value, str) else "" if is_missing(value) else str(value)
    return html_to_text(text) if may_be_html and _HTML.search(text) else text
