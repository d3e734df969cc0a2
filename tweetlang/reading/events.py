"""Records that are not public posts: a platform's notices, and private messages."""

import re
from typing import Any

import msgspec

from tweetlang.reading.records import MAX_DEPTH

DELETION = "delete"
_NOTICE_KEYS = frozenset(
    {DELETION, "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "control"}
    | {"friends", "friends_str", "info", "errors", "error", "message", "meta", "includes"}
    | {"__twarc", "_id", "timestamp_ms"}
)
_EVENT_MARKS = frozenset(
    {
        "event",
        "connection_issue",
        "time_us",
        "$type",
        "rkey",
        "notFound",
        "blocked",
        "actor",
        "announcement_id",
    }
)
_BLUESKY_POST = "app.bsky.feed.post"
_QUOTED_POST = f'"{_BLUESKY_POST}'.encode()
STAND_IN = re.compile(
    r"(?:RT @\w+: )?(?:This (?:[Tt]weet|[Pp]ost)(?: from @\w+)?|@\w+['’]s account) "
    r"(?:has been withheld (?:in|due to) .*|is temporarily unavailable because .* Learn more\.)"
)
"""The English notice that Twitter serves in place of a withheld tweet."""
PRIVATE_VISIBILITIES = frozenset({"direct", "private", "limited", "followers", "specified", "mutuals_only"})
_MESSAGE_MARKS = frozenset({"direct_message", "dmConversation", "dm_conversation_id", "last_status"})
_CORRESPONDENTS = ({"sender_id", "recipient_id"}, {"senderId", "recipientId"})
_PRIVACY_KEYS = _MESSAGE_MARKS | {"sender_id", "senderId", "visibility", "to", "cc", "$type"}
MARKS = _PRIVACY_KEYS | {"error", "errors", "starts_at", DELETION}
"""A record that has text and none of these is neither private nor a notice."""
_EVERYONE = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")


def is_length_or_deletion(value: Any) -> bool:
    """The notices that Twitter's stream is full of, which are worth knowing at a glance."""
    return isinstance(value, int) or (isinstance(value, dict) and len(value) == 1 and DELETION in value)


class _JetstreamEvent(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    did: str
    time_us: int
    kind: str
    commit: msgspec.Raw


_decode_jetstream_event = msgspec.json.Decoder(_JetstreamEvent).decode


def is_jetstream_notice(data: bytes) -> bool:
    """A short cut for the likes and follows that are nine tenths of Jetstream. False proves nothing."""
    if len(data) > 2 * MAX_DEPTH or _QUOTED_POST in data or b"\\" in data or not data.isascii():
        return False
    try:
        return bool(_decode_jetstream_event(data))
    except (ValueError, RecursionError):
        return False


def is_notice(item: dict[str, Any]) -> bool:
    """Whether a record without text is an event. One that carries a post in a way unknown here is not."""
    is_event = (
        (item and (_NOTICE_KEYS.issuperset(item) or not _EVENT_MARKS.isdisjoint(item)))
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


def is_private(item: dict[str, Any]) -> bool:
    """Whether a record is a direct message, or a post for followers only."""
    if _PRIVACY_KEYS.isdisjoint(item):
        return False
    if not _MESSAGE_MARKS.isdisjoint(item) or any(pair <= item.keys() for pair in _CORRESPONDENTS):
        return True
    if str(item.get("$type")).startswith("chat.bsky."):
        return True
    if "attributedTo" in item or {"actor", "object"} <= item.keys():
        return has_private_audience(item.get("to"), item.get("cc"))
    return str(item.get("visibility")).lower() in PRIVATE_VISIBILITIES


def has_private_audience(to: Any, cc: Any) -> bool:
    """Whether an ActivityPub object names those who may read it, and the public is not among them."""
    audience = [each for part in (to, cc) for each in (part if isinstance(part, list) else [part])]
    return (to, cc) != (None, None) and not any(each in _EVERYONE for each in audience)


def _carries_a_post(item: dict[str, Any]) -> bool:
    pending: list[Any] = [item]
    for value in pending:
        if isinstance(value, dict) and value.get("$type") == _BLUESKY_POST and "text" in value:
            return True
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    return False
