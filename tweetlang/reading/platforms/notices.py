"""Recognise events and API replies that hold no post and that `platforms.toml` does not describe."""

from typing import Any

# A record with no other keys than these is a notice, and so is a record with any of the second set.
_ONLY = frozenset(
    """delete limit scrub_geo disconnect warning control friends friends_str info errors error message meta
    includes user_profile_modification seq cursor labels __twarc _id timestamp_ms""".split()  # noqa: SIM905
)
_ANY = frozenset(
    [
        "event",
        "connection_issue",
        "time_us",
        "$type",
        "rkey",
        "notFound",
        "blocked",
        "actor",
        "announcement_id",
        "inbox",
    ]
)
NOTICE_KEYS = _ONLY | _ANY | {"type", "action", "path", "account", "uri", "starts_at", "statuses"}
"""All the keys that this module looks at."""


def is_notice(item: dict[str, Any]) -> bool:
    """Tell whether a record without a text is an event. One that holds a post in an unknown way is not."""
    item = {key: value for key, value in item.items() if value is not None}
    is_event = (
        (item and (_ONLY.issuperset(item) or not _ANY.isdisjoint(item)))
        or item.get("type") in ("record", "identity")
        or {"action", "path"} <= item.keys()
        or {"type", "account"} <= item.keys()
        or str(item.get("uri")).startswith(("at://", "did:"))
    )
    return bool(is_event) and not _holds_a_bluesky_post(item)


def is_notice_with_text(item: dict[str, Any]) -> bool:
    """Tell whether a record is an API's error reply or a Mastodon server's announcement."""
    if item.get("message"):
        return bool(item.get("error") or item.get("errors")) and item.get("text") is None
    return "starts_at" in item and item.get("statuses") is not None


def _holds_a_bluesky_post(item: dict[str, Any]) -> bool:
    pending: list[Any] = [item]
    for value in pending:
        if isinstance(value, dict) and value.get("$type") == "app.bsky.feed.post" and "text" in value:
            return True
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    return False
