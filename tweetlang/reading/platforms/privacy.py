"""Decide whether a record is public, from the fields by which platforms mark private and deleted posts.

A *record* is one JSON object or table row. The fields and values are listed as rules in `privacy.toml`. The
same rules apply to every platform, at any depth of a record, and to flattened column names such as
`user.protected`. They fail safe: a visibility that is not known to be public counts as private. A rule's
*key* is its field's name, folded to lower case without punctuation.

A rule says that it `hides` a record as private or as deleted, either `if` the field has one of the listed
values or `unless` it has. For example, `visibility` hides a record unless it is `public`, `everyone` or the
like. `public_part` is the entry point.

Events that delete an earlier post are a separate matter, described in `platforms.toml`.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.platforms.values import is_missing, plain


class Hidden(NamedTuple):
    """Why a record must not be read."""

    reason: str
    """`private` or `deleted`, which is the name of its count in the report."""
    unknown: str = ""
    """The field and value, as in `visibility=members`, if the value is not one that we know."""


def _words(words: str) -> frozenset[str]:
    """Return the folded words of a list in `privacy.toml`, where `false` stands for all its spellings."""
    return frozenset(map(fold, re.sub(r"^false$", _LISTS["false"], words).split()))


def _any_of(words: Iterable[str]) -> str:
    """Return a regular expression that matches any one of these words."""
    return f"(?:{'|'.join(words)})"


_LISTS = tomllib.loads(Path(__file__).with_name("privacy.toml").read_text("utf-8"))
# Each rule as (its keys, the values of its `if` or `unless`, the rule as it is written).
_RULES = [(_words(rule["fields"]), _words(rule.get("if") or rule["unless"]), rule) for rule in _LISTS["rule"]]
# Sets of keys. An object that fills all the keys of one set is a direct message, or is otherwise not public.
_MESSAGE_FIELDS = list(map(_words, _LISTS["messages"]))
_KNOWN_PRIVATE = _words(_LISTS["known_private"]) | _words("false")

# The keys whose values are examined. The other `_KEYS` matter only by being filled.
_BY_VALUE = _words("to cc bto bcc kind $type").union(*(fields for fields, _, _ in _RULES))
_KEYS = _BY_VALUE.union(*_MESSAGE_FIELDS, _words("attributedTo actor pubkey"))
# In a flat table, a rule's field may have a prefix. A *holder* is a prefix that names the object that the
# field belongs to, such as `author` in `author_is_private`. The keys `visibility`, `protected` and
# `deleted_later` match after any prefix. The others match only after a holder, and everyday words such as
# `type` match after none.
_AFTER_A_HOLDER = _any_of(_BY_VALUE - _words("to cc bto bcc kind type val state scope limited"))
_HOLDER = _any_of(_LISTS["holders"].split())
_PREFIXED = re.compile(rf".*(visibility|protected|deletedlater)_?|{_HOLDER}*(?:is|was)?({_AFTER_A_HOLDER})")

CONTEXT = re.compile(r"(?i).*?(?:quot|repl|parent|root|pinned|embed)[a-z]*")
"""Names of fields that hold another post, which the record only quotes or answers."""
# `NOT_OF_THE_POST` matches the fields that the rules skip with all that they hold, because they describe
# other people, or say nothing about who may see the post.
_OF_OTHER_PEOPLE = r"mentions|in_?reply_?to_?user|(?:follow(?:ers|ing)|ff)_?visibility"
NOT_OF_THE_POST = re.compile(rf"(?i){_OF_OTHER_PEOPLE}|(?:^|\.){_any_of(_LISTS['skipped'].split())}(?:\.|$)")
# A *printed* object is a nested object that was saved as a string, such as "{'protected': True}". The first
# pattern matches the names of the fields that may hold one, and the second finds its keys and values.
MAY_BE_PRINTED = re.compile(f"(?i){_any_of(_LISTS['printed'].split())}$")
_PRINTED_PAIR = re.compile(r"""['"](\w+)['"]: ?u?['"]?([^'",{}[\]]*)""")
is_skipped = lru_cache(maxsize=4096)(NOT_OF_THE_POST.search)


@lru_cache(maxsize=4096)
def privacy_key(name: str) -> str | None:
    """Return the rule's key for a field name, such as `deleted` for `user.is_deleted`, or None."""
    # In this function, `holders` are the steps of the dotted name before its last.
    *holders, last = name.split(".")
    if is_skipped(name):
        return None
    # `toUserId` marks a chat message on Misskey, as `toRoomId` does, so it takes that field's key. It is
    # compared without folding, because old public tweets have a field `to_user_id`.
    if last == "toUserId":
        return fold("toRoomId")
    # A setting may be wrapped in an object, so a name such as `privacy.value` is judged as `privacy`.
    if holders and last in _LISTS["inner_values"]:
        return privacy_key(".".join(holders))
    if (key := fold(last)) in _KEYS:
        return key
    match = _PREFIXED.fullmatch(key)
    return match and (match[1] or match[2])


def is_judged_by_value(name: str) -> bool:
    """Tell whether the rules read this field's value, and not only whether it has one."""
    return privacy_key(name) in _BY_VALUE


def public_part(value: Any) -> Any:
    """Return what may be read of a record, or `Hidden` if it is private or deleted, or reposts such a post.

    A record that only quotes or answers a hidden post is returned as a copy without that post. Any other
    record is returned as it is. The loops are written out so that a level of nesting costs one stack frame.
    """
    if isinstance(value, str):
        # The string is a printed object.
        pairs = _PRINTED_PAIR.findall(value)
        return next(filter(None, (_judge_field(privacy_key(key), said) for key, said in pairs)), value)
    if isinstance(value, list):
        # A hidden item hides the whole list, unless its `type` says that it is only quoted or answered.
        kept = []
        for item in value:
            inner = item if isinstance(item, str) else public_part(item)
            if not isinstance(inner, Hidden):
                kept.append(inner)
            elif not (isinstance(item, dict) and CONTEXT.match(str(item.get("type")))):
                return inner
        # Return the very same list if nothing changed, because callers detect a change by identity.
        return value if list(map(id, kept)) == list(map(id, value)) else kept
    if not isinstance(value, dict):
        return value
    # The new value of each field that must change, which is None for one that is blanked.
    changes: dict[str, Any] = {}
    # First judge the object's own fields. If the hidden one is a flattened field of a quoted or answered
    # post, such as `quoted_status.user.protected`, only the fields with that post's prefix are blanked.
    for names in _fields_by_object(tuple(value)):
        for name, hidden in _judge_object(value, names):
            if not (context := CONTEXT.match(name)):
                return hidden
            changes |= {other: None for other in value if other.startswith(context[0])}
    # Then recurse into its nested objects, lists and printed objects.
    for name, item in value.items():
        is_printed = type(item) is str and item[:1] == "{" and MAY_BE_PRINTED.search(str(name))
        if not (is_printed or (type(item) in (dict, list) and item)):
            continue
        if is_skipped(str(name)) or (inner := public_part(item)) is item:
            continue
        if isinstance(inner, Hidden) and not _is_context(str(name), value):
            return inner
        changes.setdefault(name, None if isinstance(inner, Hidden) else inner)
    return value | changes if changes else value


def _is_context(name: str, record: dict[str, Any]) -> bool:
    """Tell whether a field holds a post that the record only quotes or answers.

    Misskey's `renote` is a quotation if the note has a text of its own. Lemmy gives each comment with its
    `post`.
    """
    is_lemmy_parent = name == "post" and record.get("comment")
    return bool(CONTEXT.match(name) or is_lemmy_parent or (name == "renote" and record.get("text")))


@lru_cache(maxsize=4096)
def _fields_by_object(names: tuple[str, ...]) -> list[dict[str, str]]:
    """Group the names that have a rule by the object that they were in before it was flattened."""
    groups: dict[str, dict[str, str]] = {}
    for name in names:
        if key := isinstance(name, str) and privacy_key(name):
            groups.setdefault(name.rpartition(".")[0], {})[name] = key
    return list(groups.values())


def _judge_object(record: dict[str, Any], keys: dict[str, str]) -> list[tuple[str, Hidden]]:
    """Return each field of one object that hides it, with the reason. `keys` maps names to rules' keys."""
    found = [(name, why) for name, key in keys.items() if (why := _judge_field(key, record[name]))]
    filled = {key: record[name] for name, key in keys.items() if not is_missing(record[name])}
    # A direct message has no privacy flag. It is known by its fields, by Bluesky's chat types, by Nostr's
    # kinds of message, or by ActivityPub's addressees. It is reported under the object's first field.
    is_message = (
        any(fields.issubset(filled) for fields in _MESSAGE_FIELDS)
        or str(filled.get(fold("$type"))).startswith("chat.bsky.")
        or ("pubkey" in filled and plain(filled.get("kind")) in _LISTS["nostr_messages"])
        or _leaves_out_the_public([record[n] for n in keys if keys[n] in ("to", "cc", "bto", "bcc")], filled)
    )
    return [*found, (next(iter(keys)), Hidden("private"))] if is_message else found


def _leaves_out_the_public(addressees: list[Any], filled: dict[str, Any]) -> bool:
    """Tell whether these are the addressees of an ActivityPub object that is not addressed to everyone."""
    # An empty list counts as an audience of nobody. Other formats have `to` and `cc` as well, so some sign of
    # ActivityPub is needed: a followers collection, an `actor` with addresses that are URIs, or
    # `attributedTo`.
    audience = "".join(str(each) for each in addressees if str(each) == "[]" or not is_missing(each))
    is_activity = "/followers" in audience or ("actor" in filled and "://" in audience)
    is_addressed = bool(audience) and (is_activity or "attributedto" in filled)
    return is_addressed and not re.search(r"\bPublic\b", audience)


def _judge_field(key: str | None, value: Any) -> Hidden | None:
    """Apply the rules for one field, and return why it hides its record, or None."""
    if isinstance(value, dict):
        value = next((value[inner] for inner in _LISTS["inner_values"] if plain(value.get(inner))), None)
    return _judge_value(key, written) if key in _BY_VALUE and (written := plain(value)) else None


@lru_cache(maxsize=4096)
def _judge_value(key: str, written: str) -> Hidden | None:
    """Return why this value of a field hides its record, or None if it does not."""
    for fields, values, rule in _RULES:
        # An `if` rule applies when the value is listed, and an `unless` rule when it is not.
        if key in fields and (fold(written) in values) == ("if" in rule):
            # A value that is hidden only because it is missing from a list of public ones may be a setting
            # that we do not know. It is then named in the report.
            is_known = rule.get("unless", "false") == "false" or fold(written) in _KNOWN_PRIVATE
            return Hidden(rule["hides"], "" if is_known else f"{key}={written[:40]}")
    return None
