"""The one check for private posts: direct messages, and posts for followers or from protected accounts."""

import re
from functools import lru_cache
from typing import Any

from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.platforms.values import is_missing, plain

_VISIBILITIES = (
    "direct private limited followers specified mutuals_only mutual list circle personal localonlyprivate"
)
# A spreadsheet saves these in its user's language.
_TRUE = "true t yes y 1 wahr vrai verdadero verdadeiro vero waar sant sann sand tosi prawda pravda истина"
_FALSE = "false f no n 0 falsch faux falso onwaar"
_PRIVATE_VALUES = {
    fold(key): values.split()
    for key, values in {
        "visibility": _VISIBILITIES,
        "protected": _TRUE,
        "is_private": _TRUE,
        "isPublic": _FALSE,
        "privacyStatus": "private",
        "subreddit_type": "private",
        "event_type": "messagecreate participantsjoin participantsleave",
    }.items()
}
_MESSAGE_MARKS = [
    set(map(fold, keys.split()))
    for keys in (
        *(
            "direct_message",
            "dmConversation",
            "dm_conversation_id",
            "message_create",
            "sender_id recipient_id",
        ),
        *("last_status", "private_message", "convoId", "sender_name timestamp_ms", "dest was_comment"),
    )
]
_NOSTR_MESSAGES = ("4", "13", "14", "15", "445", "1059", "21059")
_DECIDING = {*_PRIVATE_VALUES, "to", "cc", "kind", fold("$type")}
_KEYS = _DECIDING.union(*_MESSAGE_MARKS, ("attributedto", "actor", "pubkey"))

_CONTEXT = re.compile(r".*?(?:quot|repl|parent|root|pinned)[a-z]*", re.IGNORECASE)
_NOT_OF_A_POST = re.compile(
    r"mentions|in_?reply_?to_?user|(?:follow(?:ers|ing)|ff)_?visibility", re.IGNORECASE
)
_NESTING = frozenset({dict, list})
_PUBLIC = re.compile(r"\bPublic\b")
_PRINTED = re.compile(
    rf"""['"](?:protected['"]: ?true|visibility['"]: ?u?['"](?:{_VISIBILITIES.replace(" ", "|")})['"])""",
    re.IGNORECASE,
)


def privacy_key(name: str) -> tuple[str, str] | None:
    """The prefix and the key in a name that the check looks at, such as `quote.` and `visibility`."""
    for key in ("visibility", "protected"):
        if fold(name).endswith(key):
            return name[: name.lower().rfind(key)], key
    prefix, dot, last = name.rpartition(".")
    return (prefix + dot, fold(last)) if fold(last) in _KEYS else None


def decides_privacy(name: str) -> bool:
    """Whether the value matters, and not just that there is one."""
    found = privacy_key(name)
    return found is not None and found[1] in _DECIDING


def screened(record: dict[str, Any]) -> dict[str, Any] | None:
    """None if the record is private, or shares what is. A copy if it only quotes or answers a private post.

    The copy lacks that post. Any other record is returned itself.
    """
    changes: dict[str, Any] = {}
    for prefix, names in _groups(tuple(record)):
        if _is_private({key: record[name] for key, name in names.items()}):
            if not (context := _CONTEXT.match(prefix)):
                return None
            changes |= {name: None for name in record if name.startswith(context[0])}
    for name, value in record.items():
        if not (value[:1] == "{" if type(value) is str else type(value) in _NESTING and value):
            continue
        inner = screened(value) if isinstance(value, dict) else _screened_value(value)
        if inner is value or _NOT_OF_A_POST.search(str(name)):
            continue
        if inner is None and not (_CONTEXT.match(str(name)) or (name == "renote" and record.get("text"))):
            return None
        changes.setdefault(name, inner)
    return record | changes if changes else record


def _screened_value(value: Any) -> Any:
    """For any but an object. Each level of nesting takes one call, which keeps within Python's limit."""
    if isinstance(value, str):  # an object that was printed into a cell
        return None if value.startswith("{") and _PRINTED.search(value) else value
    if not isinstance(value, list):
        return value
    kept, is_changed = [], False
    for item in value:
        inner = screened(item) if isinstance(item, dict) else _screened_value(item)
        is_changed |= inner is not item
        if inner is not None or item is None:
            kept.append(inner)
        elif not (isinstance(item, dict) and _CONTEXT.match(str(item.get("type")))):
            return None
    return kept if is_changed else value


@lru_cache(maxsize=4096)
def _groups(names: tuple[str, ...]) -> list[tuple[str, dict[str, str]]]:
    """The names that matter, by the object that they were in before it was flattened."""
    groups: dict[str, dict[str, str]] = {}
    for name in names:
        if (found := privacy_key(str(name))) and not _NOT_OF_A_POST.search(name):
            group = groups.setdefault(found[0], {})
            (group if found[1] not in group else groups.setdefault(name, {}))[found[1]] = name
    return list(groups.items())


def _is_private(values: dict[str, Any]) -> bool:
    said = {key: str(plain(value)).lower() for key, value in values.items()}
    if any(said[key] in _PRIVATE_VALUES.get(key, ()) for key in said):
        return True
    filled = {key for key, value in values.items() if value is False or not is_missing(value)}
    if any(marks <= filled for marks in _MESSAGE_MARKS):
        return True
    if said.get(fold("$type"), "").startswith("chat.bsky.") or (
        "pubkey" in filled and said.get("kind") in _NOSTR_MESSAGES
    ):
        return True
    audience = "".join(
        str(values[key]) for key in ("to", "cc") if key in filled or str(values.get(key)) == "[]"
    )
    is_activitypub = (
        "attributedto" in filled or "/followers" in audience or ("actor" in filled and "://" in audience)
    )
    return bool(audience) and is_activitypub and not _PUBLIC.search(audience)
