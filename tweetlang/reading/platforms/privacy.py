"""Decide whether a record is public, from the fields by which platforms mark private and deleted posts.

The same rules apply to every platform, at any depth of a record, and to flattened column names such as
`user.protected`. They fail safe: a visibility that is not known to be public counts as private.
Events that withdraw an earlier post are a separate matter, described in `platforms.toml`.
"""

import operator
import re
from functools import lru_cache
from typing import Any, NamedTuple

from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.platforms.values import is_missing, plain


class Hidden(NamedTuple):
    """Why a record must not be read."""

    reason: str
    """`private` or `deleted`, which is the name of its count in the report."""
    unknown: str = ""
    """The field and value, as in `visibility=members`, if the value is not one that we know."""


PRIVATE, DELETED = Hidden("private"), Hidden("deleted")


def _words(words: str) -> frozenset[str]:
    return frozenset(map(fold, words.split()))


# Flags. Any value but an empty or a false one sets the flag. Spreadsheets translate the word FALSE.
_FALSE = _words("false f no n 0 falsch faux falso onwaar falskt usann falsk epätosi fałsz ложь")
_DELETED_FLAGS = _words(
    "deleted removed deleted_at removed_at deleted_later removed_by removed_by_category removal_reason "
    "banned_by suspended deactivated takendown withheld withheld_in_countries withheld_copyright"
)
_PRIVATE_FLAGS = _words("protected private hidden limited draft require_signin_to_view_contents")
_PUBLIC_FLAGS = _words("public visible robot_indexable")

# Settings. Only the values listed here are public.
_OPEN = "public everyone anyone anybody all open visible true "
_PUBLIC_VALUES = {
    "visibility": _words(_OPEN + "1 unlisted home quiet_public public_unlisted local_only local_only_public"),
    "privacy": _words(_OPEN),
    "privacystatus": _words("public"),
    "subreddittype": _words("public restricted user archived gold_restricted"),
    "moderationstatus": _words("published approved"),
}
_PRIVATE_VALUES = _words(
    "private direct followers followers_only friends all_friends only_me self mutuals mutuals_only mutual "
    "specified limited list circle personal local_only_private draft hidden protected"
)

# Fields with many uses. Only the values listed here hide a post.
_STATE = dict.fromkeys(_PRIVATE_VALUES - {"personal", "list", "limited", "self", "direct"}, PRIVATE)
_STATE |= dict.fromkeys(_words("deleted removed trash trashed suspended deactivated takendown"), DELETED)
_CHATS = (
    "personal_chat private_group private_supergroup private_channel saved_messages ChatMessage DirectTextChat"
)
_HIDING_VALUES = dict.fromkeys(
    ("status", "state", "uploadstatus", "hidestatus", "scope", "audience"), _STATE
) | {
    "type": dict.fromkeys(_words(_CHATS), PRIVATE),
    "eventtype": dict.fromkeys(_words("MessageCreate ParticipantsJoin ParticipantsLeave"), PRIVATE),
    "val": dict.fromkeys(_words("!takedown !suspend"), DELETED)
    | {"hide": PRIVATE, "nounauthenticated": PRIVATE},
}

# An object that has all the fields of one of these sets is a direct message, or a post for a closed circle.
_MESSAGE_FIELDS = [
    _words(keys)
    for keys in (  # noqa: SIM905
        "direct_message, dmConversation, dm_conversation_id, message_create, trusted_friends_info_result, "
        "exclusive_tweet_info, sender_id recipient_id, user_id recipient_id, last_status, private_message, "
        "convoId, sender_name timestamp_ms, sender_name isUnsent, participants threadName, dest was_comment, "
        "permalink from to, conversation_type channel_url, toRoomId"
    ).split(",")
]
_MISSKEY_CHAT = "toUserId"  # matched exactly, because public replies on Twitter had `to_user_id`
_NOSTR_MESSAGES = ("4", "13", "14", "15", "445", "1059", "21059")

_BY_VALUE = {"to", "cc", "kind", fold("$type"), *_PUBLIC_VALUES, *_HIDING_VALUES}
_BY_VALUE |= _DELETED_FLAGS | _PRIVATE_FLAGS | _PUBLIC_FLAGS
_KEYS = _BY_VALUE.union(*_MESSAGE_FIELDS, ("attributedto", "actor", "pubkey"))
# These keys also count after a prefix, as in `author_is_private`. Short and common words do not.
_AMBIGUOUS = {"to", "cc", "kind", "type", "val", "state", "scope", "limited"}
_HOLDERS = (
    r"user|author|account|creator|owner|post|tweet|status|comment|video|community|(?:retweet|quot)[a-z]*?"
)
_PREFIXED = re.compile(
    rf".*(visibility|protected|deletedlater)_?|(?:{_HOLDERS})*(?:is|was)?({'|'.join(_BY_VALUE - _AMBIGUOUS)})"
)
_INNER_VALUES = ("value", "label", "view", "country_codes")  # as in {"privacy": {"value": "EVERYONE"}}

_CONTEXT = re.compile(r".*?(?:quot|repl|parent|root|pinned|embed)[a-z]*", re.IGNORECASE)
"""Names of fields that hold another post, which the record only quotes or answers."""
NOT_OF_THE_POST = re.compile(
    r"mentions|in_?reply_?to_?user|(?:follow(?:ers|ing)|ff)_?visibility|(?:^|\.)(?:(?:extended_)?entities|facets"
    r"|emojis|fields|tags|media_attachments|card|poll|viewer|source|moved|geo|place|coordinates|reactions"
    r"|reactionEmojis|gildings|preview|all_awardings|media_metadata|(?:secure_)?media_embed)(?:\.|$)",
    re.IGNORECASE,
)
"""Names of fields that say nothing about who may see the post. Nothing inside them is examined."""
MAY_BE_PRINTED = re.compile(
    r"(?:user|author|account|creator|owner|actor|community|meta|data|json|raw|status|tweet|post|reblog|object|quote)$",
    re.IGNORECASE,
)
"""Names of fields in which a string such as `{'protected': True}` is an object that a program printed."""
_PRINTED_PAIR = re.compile(r"""['"](\w+)['"]: ?u?['"]?([^'",{}[\]]*)""")


@lru_cache(maxsize=4096)
def privacy_key(name: str) -> str | None:
    """Return the rule's key for a field name, such as `deleted` for `user.is_deleted`, or None."""
    *holders, last = name.split(".")
    if NOT_OF_THE_POST.search(name) or last == _MISSKEY_CHAT:
        return "toroomid" if last == _MISSKEY_CHAT else None
    if holders and last in _INNER_VALUES:
        return privacy_key(".".join(holders))
    if (key := fold(last)) in _KEYS:
        return key
    match = _PREFIXED.fullmatch(key)
    return match and (match[1] or match[2])


def is_judged_by_value(name: str) -> bool:
    """Tell whether the rules read this field's value, and not only whether it has one."""
    return privacy_key(name) in _BY_VALUE


def public_part(value: Any) -> Any:
    """Return what may be read of a record, or `Hidden` if it is private or deleted or shares such a post.

    A record that only quotes or answers a hidden post is returned as a copy without that post. Any other
    record is returned as it is. The loops are written out so that a level of nesting costs one frame.
    """
    if isinstance(value, str):
        pairs = _PRINTED_PAIR.findall(value)
        return next(filter(None, (_judge_field(privacy_key(key), said) for key, said in pairs)), value)
    if isinstance(value, list):
        kept = []
        for item in value:
            inner = item if isinstance(item, str) else public_part(item)
            if not isinstance(inner, Hidden):
                kept.append(inner)
            elif not (isinstance(item, dict) and _CONTEXT.match(str(item.get("type")))):
                return inner
        return value if len(kept) == len(value) and all(map(operator.is_, kept, value)) else kept
    if not isinstance(value, dict):
        return value
    changes: dict[str, Any] = {}
    for names in _fields_by_object(tuple(value)):
        for name, hidden in _judge_object(value, names):
            if not (context := _CONTEXT.match(name)):
                return hidden
            changes |= {other: None for other in value if other.startswith(context[0])}
    for name, item in value.items():
        is_printed = type(item) is str and item[:1] == "{" and MAY_BE_PRINTED.search(name)
        if not (is_printed or (type(item) in (dict, list) and item)):
            continue
        if _is_skipped(name) or (inner := public_part(item)) is item:
            continue
        if isinstance(inner, Hidden) and not _is_context(name, value):
            return inner
        changes.setdefault(name, None if isinstance(inner, Hidden) else inner)
    return value | changes if changes else value


_is_skipped = lru_cache(maxsize=4096)(NOT_OF_THE_POST.search)


def _is_context(name: str, record: dict[str, Any]) -> bool:
    """Misskey's `renote` is a quotation if the note has a text. Lemmy gives a comment with its `post`."""
    is_lemmy_parent = name == "post" and record.get("comment")
    return bool(_CONTEXT.match(name) or is_lemmy_parent or (name == "renote" and record.get("text")))


@lru_cache(maxsize=4096)
def _fields_by_object(names: tuple[str, ...]) -> list[dict[str, str]]:
    """Group the names that have a rule by the object that they were in before it was flattened."""
    groups: dict[str, dict[str, str]] = {}
    for name in names:
        if key := privacy_key(name):
            groups.setdefault(name.rpartition(".")[0], {})[name] = key
    return list(groups.values())


def _judge_object(record: dict[str, Any], keys: dict[str, str]) -> list[tuple[str, Hidden]]:
    """Return each field of one object that hides it, with the reason. `keys` maps names to their rules."""
    found = [(name, why) for name, key in keys.items() if (why := _judge_field(key, record[name]))]
    filled = {
        key: record[name]
        for name, key in keys.items()
        if record[name] is False or not is_missing(record[name])
    }
    audience = "".join(
        str(record[name])
        for name, key in keys.items()
        if key in ("to", "cc") and (key in filled or str(record[name]) == "[]")
    )
    is_activitypub = (
        "attributedto" in filled or "/followers" in audience or ("actor" in filled and "://" in audience)
    )
    is_message = (
        any(fields.issubset(filled) for fields in _MESSAGE_FIELDS)
        or str(filled.get(fold("$type"))).startswith("chat.bsky.")
        or ("pubkey" in filled and plain(filled.get("kind")) in _NOSTR_MESSAGES)
        or (audience and is_activitypub and not re.search(r"\bPublic\b", audience))
    )
    return [*found, (next(iter(keys)), PRIVATE)] if is_message else found


def _judge_field(key: str | None, value: Any) -> Hidden | None:
    """Apply the rule for one field."""
    if key not in _BY_VALUE or value is None:
        return None
    if isinstance(value, dict):
        value = next((value[inner] for inner in _INNER_VALUES if inner in value), None)
    if (written := plain(value)) is None:
        return None
    word = fold(written)
    if key in _PUBLIC_VALUES and word not in _PUBLIC_VALUES[key]:
        is_known = word in _PRIVATE_VALUES or word in _FALSE or word == "unlisted"
        return PRIVATE if is_known else Hidden("private", f"{key}={written[:40]}")
    if key in _PUBLIC_FLAGS if word in _FALSE else key in _PRIVATE_FLAGS:
        return PRIVATE
    return DELETED if key in _DELETED_FLAGS and word not in _FALSE else _HIDING_VALUES.get(key, {}).get(word)
