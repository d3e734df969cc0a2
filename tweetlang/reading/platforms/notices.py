"""Recognise *notices*: JSON objects that are not posts but events or API replies, such as a rate limit.

They are counted and skipped, whereas an unknown object without a text is reported as unreadable. Events that
delete a post or an account are described in `platforms.toml` instead.
"""

import re
from typing import Any

from tweetlang.reading.platforms.descriptions import DESCRIPTIONS

_ONLY = frozenset(DESCRIPTIONS["notices"]["only"].split())
_ANY = [set(keys.split()) for keys in DESCRIPTIONS["notices"]["any"]]
NOTICE_KEYS = _ONLY.union(*_ANY, ("uri", "starts_at", "statuses"))
"""All the keys that this module looks at."""


def is_notice(item: dict[str, Any]) -> bool:
    """Tell whether a record without a text is an event. One that holds a post in an unknown way is not."""
    item = {key: value for key, value in item.items() if value is not None}
    has_keys = bool(item) and (_ONLY.issuperset(item) or any(keys.issubset(item) for keys in _ANY))
    is_bluesky = item.get("type") in ("record", "identity") or re.match("at:|did:", str(item.get("uri")))
    return bool(has_keys or is_bluesky) and not _holds_a_bluesky_post(item)


def is_notice_with_text(item: dict[str, Any]) -> bool:
    """Tell whether a record is an API's error reply or a Mastodon server's announcement."""
    if item.get("message"):
        return bool(item.get("error") or item.get("errors")) and item.get("text") is None
    return "starts_at" in item and item.get("statuses") is not None


def _holds_a_bluesky_post(item: dict[str, Any]) -> bool:
    """Tell whether there is a Bluesky post at any depth of an object."""
    pending: list[Any] = [item]
    for value in pending:
        if isinstance(value, dict) and value.get("$type") == "app.bsky.feed.post" and "text" in value:
            return True
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    return False
