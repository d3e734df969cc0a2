"""Find the posts in a decoded record, looking inside the pages, feeds and events that wrap them.

A *record* is one JSON value or table row, and a *wrapper* is an object that holds others, such as a page of
API results. Every record of every format goes through `Extractor.add`, either itself or, in a large file,
through an example with the same fields (see `tweetlang.reading.shapes`).

A *role* is one of the values that are read of a post, such as its text or id. The *named paths* are the
dotted field names that the user chose for some roles. A *notice* is an event that is not a post, such as a
like, and a *withdrawal* says that a post or an account is no longer public.

Two other modules judge each object. `fields.parse` returns its kind (post, edit, notice, deletion or
restoration), the entry of `platforms.toml` that fits it (`platform`), and its values by role (`post`).
`public_part` applies the privacy rules. It returns `Hidden` for a private or deleted post, a cleaned copy for
a post that quotes one, and otherwise the very same object.
"""

import re
from typing import Any

from tweetlang.reading.batch import Batch
from tweetlang.reading.limits import MAX_RECORD_BYTES, TOO_LONG
from tweetlang.reading.platforms import fields
from tweetlang.reading.platforms.descriptions import ENVELOPES
from tweetlang.reading.platforms.hints import likely_text_path, text_hint
from tweetlang.reading.platforms.lenient_json import decode
from tweetlang.reading.platforms.notices import is_notice, is_notice_with_text
from tweetlang.reading.platforms.pandas_json import frame_rows
from tweetlang.reading.platforms.paths import MISSING, listed, look_up
from tweetlang.reading.platforms.privacy import Hidden, public_part
from tweetlang.reading.platforms.values import is_rounded, objects_in
from tweetlang.reading.records import Options, Post, Unreadable, Withdrawal

RELAY_FRAMES = ("EVENT", "EOSE", "NOTICE", "OK", "CLOSED", "AUTH", "COUNT")
"""A Nostr relay sends lists that start with one of these."""

_RETWEET = re.compile(r"RT (@\w+):")
# The names of the fields that describe a post's author, such as `user`, `user.suspended` or `user_protected`.
_OF_THE_AUTHOR = re.compile(r"(?i)(?:user|author|account|creator)(?:$|\.|_?(?:is_?)?(?:protected|suspended))")
Paths = dict[str, str]


class Extractor:
    """Adds the posts, withdrawals and counts of each record to a batch."""

    def __init__(self, options: Options) -> None:
        self.options, self.roles = options, options.roles
        paths = options.fields.named() | options.fields.further()
        self.paths = {role: path for role, path in paths.items() if path}
        """The paths that the user named, by role."""

    def add_encoded(self, batch: Batch, line: int, data: bytes, is_whole_line: bool) -> None:
        """Decode JSON and add it. If it is a whole line, its bytes are kept for `filter` to write out."""
        try:
            values = decode(data)
        except Unreadable as reason:
            batch.unreadable.append((line, str(reason)))
            return
        value = values[0] if len(values) == 1 else values
        self.add(batch, line, value, data if is_whole_line and len(values) == 1 else value)

    def add(self, batch: Batch, line: int, value: Any, record: Any) -> None:
        """Add the posts in `value`.

        `record` is the original form of `value`, such as the bytes of its line. If `value` holds one post,
        `tweetlang filter` writes out `record`. If it holds several, each is written as its own JSON object.
        """
        start = len(batch.posts)
        # Each entry: an object, the outermost object that holds only it, its record, and the named paths.
        pending = [(value, value, record, self.paths)]
        while pending:
            item, outer, kept, paths = pending.pop()
            try:
                inner, paths = self._open(batch, {"line": line, "record": kept, "source": item}, outer, paths)
            except Unreadable as reason:
                batch.unreadable.append((line, str(reason)))
                continue
            # A wrapper of a single value passes its record on, so that `filter` writes the wrapper too.
            # Otherwise each value is a record of its own. They are stacked in reverse to keep their order.
            is_wrapper = isinstance(item, dict | str) or _is_relay_frame(item)
            if is_wrapper and len(inner) == 1 and not isinstance(inner[0], list):
                pending.append((inner[0], outer if isinstance(outer, dict) else inner[0], kept, paths))
            else:
                pending.extend((part, part, part, paths) for part in reversed(inner))
        if len(batch.posts) > start + 1:
            for part, post in enumerate(batch.posts[start:], 1):
                post["part"] = part

    def _open(self, batch: Batch, place: Post, outer: Any, paths: Paths) -> tuple[list[Any], Paths]:
        """Read one value. Return the values that it wraps, and the named paths from there on.

        `place` holds the value as `source`, with its `line` and `record`. `outer` is the outermost object
        that wraps only this value, and a named field may be there too.
        """
        item, text_path = place["source"], paths.get("text", "")
        if not isinstance(item, dict):
            return _unwrap_other(batch, item), paths
        # The user's text path may lead through a wrapper, as `messages.text` does. `step` is then its first
        # piece (`messages`), and the search goes on inside that field with the rest of the path (`text`).
        # If the field holds a list, we go there at once. Otherwise `item` itself is first tried as a pandas
        # frame saved as JSON, and then as a post.
        if not (step := _step_to_list(item, text_path)):
            if rows := frame_rows(item, text_path):
                return [rows], paths
            first, dot, _ = text_path.partition(".")
            step = first if dot and first in ENVELOPES and isinstance(item.get(first), dict) else None
            if self._read(batch, place, outer, paths, known_only=bool(step)):
                # A Reddit comment is a post and a wrapper at once, since it holds its replies.
                has_replies = "subreddit" in item and isinstance(item.get("replies"), dict)
                return [[item["replies"]]] if has_replies else [], paths
            if not step:
                return self._unwrap(batch, place, text_path), paths
        inner = [look_up(item, step)] if _is_public_wrapper(batch, item, [step.partition(".")[0]]) else []
        return inner, {role: path.removeprefix(f"{step}.") for role, path in paths.items()}

    def _read(self, batch: Batch, place: Post, outer: Any, paths: Paths, known_only: bool = False) -> bool:
        """Add `place["source"]` if it is a post or a platform's event, and say whether it was.

        With `known_only`, it must be the record of a known platform.
        """
        item = place["source"]
        if "text" not in paths and is_notice_with_text(item):
            batch.counts["notices"] += 1
            return True
        # The value of each field that the user named, from this object or else from its wrapper.
        named = {role: look_up(item, path) for role, path in paths.items()}
        named |= {role: look_up(outer, paths[role]) for role, value in named.items() if value is MISSING}
        parsed = fields.parse(item, self.roles, named)
        if parsed is None or (known_only and not parsed.platform.name):
            return False
        kind, platform, post = parsed
        is_post = kind in (fields.POST, fields.EDIT)
        if is_post and not (post["text"] or post["id"]) and (any(_wrapped(item).values()) or is_notice(item)):
            return False  # in a table, a wrapper or a notice has the posts' columns too, but they are empty
        # `shapes` cannot reuse this result for other records if it came from a platform's own Python function
        # (a *hook*) or from an account's export.
        batch.ran_hook |= bool(platform.hook or platform.is_export)
        # `platform.withdraws` is set for an event such as a deletion, to which the named paths do not apply.
        for role, value in named.items() if post and not platform.withdraws else ():
            if role != "text" and (is_post or value is not MISSING):
                fields.set_named(post, role, paths[role], value)
        # There are three outcomes. A hidden post or an event is counted, and may withdraw posts. A post is
        # added if the privacy rules changed nothing in it or in its wrapper. Otherwise the cleaned copies of
        # the post (`public`) and of the wrapper (`around`) are read instead.
        public = item if kind in (fields.DELETION, fields.RESTORATION) else public_part(item)
        if isinstance(public, Hidden) or not is_post:
            as_event = ["notices", *["deletions"] * (kind == fields.DELETION)]
            # The strings in a `Hidden` are the names of its counts.
            batch.counts.update(filter(None, public) if isinstance(public, Hidden) else as_event)
            batch.withdrawals += _withdrawals(parsed, item, place["line"])
        elif (around := public if outer is item else public_part(outer)) is outer and public is item:
            batch.roles_found.update(role for role, value in named.items() if value is not MISSING)
            self._add_post(batch, post | place, parsed)
        else:  # The values read so far cannot be used, since a named path may lead into the removed post.
            place = place | {"record": public, "source": public}
            if not self._read(batch, place, public if isinstance(around, Hidden) else around, paths):
                batch.counts["private"] += 1
        return True

    def _add_post(self, batch: Batch, post: Post, parsed: fields.Parsed) -> None:
        """Add a public post to the batch. In an account's own export, the author is the account's owner."""
        if len(post["text"]) > MAX_RECORD_BYTES:
            raise Unreadable(TOO_LONG)
        if not post.get("author") and (parsed.platform.is_export or self.options.is_export):
            post["author"] = retweet[1] if (retweet := _RETWEET.match(post["text"])) else self.options.owner
        if post.get("time"):
            batch.roles_found.add("time")
        if is_rounded(post["id"]):
            post["rounded_id"], post["id"] = post["id"], None
            batch.counts["rounded_ids"] += 1
        batch.counts["edits"] += parsed.kind == fields.EDIT
        batch.posts.append(post)

    def _unwrap(self, batch: Batch, place: Post, text_path: str) -> list[Any]:
        """Return what an object that is not itself a post wraps."""
        item = place["source"]
        inner = _wrapped(item)
        # Mastodon's stream sends a new or edited post as the `payload` of an event.
        if item.get("event") in ("update", "status.update") and item.get("payload"):
            inner = {"payload": item["payload"]}
            batch.counts["edits"] += item["event"] == "status.update"
        for event in objects_in(item.get("errors")) + objects_in(item.get("labels")):
            if "resource_id" in event or "val" in event:  # X's failed look-ups, and Bluesky's moderation
                self._read(batch, place | {"source": event}, event, {}, known_only=True)
        if not _is_public_wrapper(batch, item, inner):
            return []
        for operation in objects_in(item.get("ops")):  # Bluesky's firehose names the account only once.
            operation.setdefault("repo", item.get("repo"))
        if "includes" in item:
            _attach_included(item)
        # An object whose wrapping fields are all empty is an empty page, unless it seems to hold a text under
        # an unknown name. That case ends in the error below, which suggests the field.
        if any(inner.values()) or (inner and not likely_text_path(item)):
            return list(inner.values())
        if is_notice(item) and not (text_path and fields.parse(item, ("id",), {})):
            batch.counts["notices"] += 1
            return []
        wanted = f"field {text_path!r}" if text_path else "text field"
        hint = "" if text_path else text_hint(likely_text_path(item))
        raise Unreadable(f"no {wanted} with a string in it among: {listed(item)}{hint}")


def _withdrawals(parsed: fields.Parsed, item: dict[str, Any], line: int) -> list[Withdrawal]:
    """Return the withdrawals that `item` states. It is either an event, or a private or deleted post.

    Such a post withdraws its own copies and retweets. If the privacy mark is on its author, as with a
    protected account, it withdraws all the author's posts.
    """
    kind, platform, post = parsed
    # `keys` maps each identifier to its `Withdrawal.target`. Where a post has a URI, another server may use
    # the same id for another post, so the id serves only to find the post's retweets (Mastodon's boosts).
    keys = {post.get("id"): "original" if post.get("uri") else "post", post.get("uri"): "post"}
    if isinstance(public_part({name: item[name] for name in filter(_OF_THE_AUTHOR.match, item)}), Hidden):
        # The mark on a retweet is the sharer's. Many anonymous authors share an id of 0 or -1.
        account = post.get("sharer", post.get("author"))
        keys[None if account in ("0", "-1") else account] = "account"
    # Different posts may share a rounded id, so only an event withdraws by one.
    keys = {k: platform.withdraws or keys[k] for k in keys if k and (platform.withdraws or not is_rounded(k))}
    # `event` names the kind of event, so that a restoration undoes only its own kind. It is empty for a post
    # that is itself private or deleted.
    event, restores = platform.withdraws and (platform.event or platform.marks), kind == fields.RESTORATION
    return [Withdrawal(str(key), line, platform.name, keys[key], event, restores) for key in keys]


def _wrapped(item: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that may hold posts. polars saves ActivityPub's `object` as a string of JSON."""
    inner = {key: part for key, part in item.items() if key in ENVELOPES and isinstance(part, dict | list)}
    return inner | {"object": item["object"]} if _is_encoded_again(item.get("object")) else inner


def _step_to_list(item: dict[str, Any], path: str) -> str | None:
    """Return the start of a path, such as `messages` in `messages.text`, that leads to a list of records."""
    steps = path.split(".")
    starts = (".".join(steps[:length]) for length in range(1, len(steps)) if not steps[length].isdecimal())
    return next((start for start in starts if isinstance(look_up(item, start), list)), None)


def _is_public_wrapper(batch: Batch, item: dict[str, Any], wrapped: Any) -> bool:
    """Judge a wrapper without the posts that it wraps, since each of those is judged by itself."""
    rest = {key: value for key, value in item.items() if key not in wrapped and key != "includes"}
    if "snippet" in wrapped:  # a YouTube thread says here whether its replies are public
        rest["snippet"] = [{"isPublic": each.get("isPublic")} for each in objects_in(item["snippet"])]
    if isinstance(hidden := public_part(rest), Hidden):
        batch.counts.update(filter(None, hidden))
    return not isinstance(hidden, Hidden)


def _unwrap_other(batch: Batch, item: Any) -> list[Any]:
    """Return what a list, or a string that holds JSON, wraps."""
    if isinstance(item, list):
        parts = [part for part in item if isinstance(part, dict | list) or _is_encoded_again(part)]
        if _is_relay_frame(item):
            batch.counts["notices"] += item[0] != "EVENT"
            return parts if item[0] == "EVENT" else []
        return parts if len(parts) == len(item) else [*parts, None]  # None reports all bare values once
    if _is_encoded_again(item):
        return decode(item.encode())
    if isinstance(item, int):  # Twitter's stream can give the length of each record
        batch.counts["notices"] += 1
        return []
    raise Unreadable("a JSON value that is not an object")


def _is_relay_frame(item: Any) -> bool:
    """Tell whether a value is a message of a Nostr relay, such as `["EVENT", "id", {...}]`."""
    return isinstance(item, list) and bool(item) and item[0] in RELAY_FRAMES


def _is_encoded_again(item: Any) -> bool:
    """Tell whether a value is a JSON object that was saved inside a string."""
    return isinstance(item, str) and item.startswith('{"')


def _attach_included(page: dict[str, Any]) -> None:
    """Copy into a Twitter v2 page's tweets the originals of its retweets, and any author who is hidden."""
    tweets = objects_in(page.get("data"))
    included = objects_in(look_up(page, "includes.tweets")) + objects_in(look_up(page, "includes.posts"))
    users = objects_in(look_up(page, "includes.users"))
    hidden = {str(user.get("id")): user for user in users if isinstance(public_part(user), Hidden)}
    for tweet in tweets + included:
        if author := hidden.get(str(tweet.get("author_id"))):
            tweet["author"] = author
    originals = {str(tweet.get("id")): tweet for tweet in included}
    copied = ("text", "note_tweet", "note_post", "author", "author_id", "withheld")
    for tweet in tweets:
        for reference in objects_in(tweet.get("referenced_tweets") or tweet.get("referenced_posts")):
            if reference.get("type") in ("retweeted", "reposted"):
                original = originals.get(str(reference.get("id")), {})
                reference.update({key: original[key] for key in copied if key in original})
