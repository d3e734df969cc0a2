"""Events and replies that no platform's entry describes, and that hold no post."""

from typing import Any

_ONLY = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "control"}
    | {"friends", "friends_str", "info", "errors", "error", "message", "meta", "includes"}
    | {"__twarc", "_id", "timestamp_ms"}
)
_ANY = frozenset(
    {"event", "connection_issue", "time_us", "$type", "rkey", "notFound", "blocked", "actor"}
    | {"announcement_id"}
)
NOTICE_KEYS = _ONLY | _ANY | {"type", "action", "path", "account", "uri", "starts_at", "statuses"}
"""All that this module looks at."""


def is_notice(item: dict[str, Any]) -> bool:
    """Whether a record without text is an event. One that carries a post in a way unknown here is not."""
    is_event = (
        (item and (_ONLY.issuperset(item) or not _ANY.isdisjoint(item)))
        or item.get("type") in ("record", "identity")
        or {"action", "path"} <= item.keys()
        or {"type", "account"} <= item.keys()
        or str(item.get("uri")).startswith("at://")
    )
    return bool(is_event) and not _carries_a_post(item)


def is_notice_with_text(item: dict[str, Any]) -> bool:
    """An API's error reply, or a Mastodon server's announcement."""
    if "message" in item:
        return ("error" in item or "errors" in item) and "text" not in item
    return "starts_at" in item and "statuses" in item


def _carries_a_post(item: dict[str, Any]) -> bool:
    pending: list[Any] = [item]
    for value in pending:
        if isinstance(value, dict) and value.get("$type") == "app.bsky.feed.post" and "text" in value:
            return True
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    return False
