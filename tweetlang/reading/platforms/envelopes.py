"""Find the posts in a decoded value, through the pages, feeds and events that wrap them.

Every post of every file passes through `Extractor.add`, or is like one that has.
"""

from typing import Any

from tweetlang.reading.platforms import posts
from tweetlang.reading.platforms.decoding import decode
from tweetlang.reading.platforms.frames import frame_rows
from tweetlang.reading.platforms.hints import hint_for_record, likely_text_path
from tweetlang.reading.platforms.notices import is_notice, is_notice_with_text
from tweetlang.reading.platforms.paths import MISSING, listed, look_up
from tweetlang.reading.platforms.privacy import screened
from tweetlang.reading.platforms.values import is_rounded
from tweetlang.reading.records import MAX_RECORD_BYTES, TOO_LONG, Batch, Options, Post, Unreadable

ENVELOPES = (
    *("data", "statuses", "tweets", "tweet"),
    *("posts", "feed", "thread", "parent", "post", "replies", "records", "value", "notifications", "ops"),
    *("orderedItems", "object", "ancestors", "descendants"),
    *("results", "items", "hits", "_source", "doc"),
    *("children", "comments", "post_view", "comment_view", "snippet", "topLevelComment"),
    *("body", "notes", "event", "events"),
    *("comments_v2", "group_posts_v2", "group_comments_v2", "status_updates", "text_post_app_text_posts"),
    *("ig_reels_media", "ig_igtv_media", "comments_media_comments", "comments_reels_comments"),
)
RELAY_FRAMES = ("EVENT", "EOSE", "NOTICE", "OK", "CLOSED", "AUTH", "COUNT")
"""A Nostr relay sends lists that start with one of these."""

_ENVELOPE_KEYS = frozenset(ENVELOPES)
_COPIED_FROM_INCLUDES = ("text", "note_tweet", "note_post", "author")


class Extractor:
    """Adds to a batch what each record holds."""

    def __init__(self, options: Options) -> None:
        self.roles = options.roles
        self.paths = options.fields.named() | {
            r: path for r, path in options.fields.further().items() if path
        }
        """Those that the user named, by role."""

    def add_encoded(self, batch: Batch, line: int, data: bytes, is_whole_line: bool) -> None:
        try:
            values = decode(data)
        except Unreadable as reason:
            batch.unreadable.append((line, str(reason)))
            return
        if len(values) != 1:
            self.add(batch, line, values, values)
        else:
            self.add(batch, line, values[0], data if is_whole_line else values[0])

    def add(self, batch: Batch, line: int, value: Any, record: Any) -> None:
        """Add the posts in `value`. One that is alone in it stands for `record`, any other for itself."""
        start = len(batch.posts)
        pending = [(value, value, record, self.paths)]
        while pending:
            item, outer, kept, paths = pending.pop()
            try:
                inner, paths = self._open(batch, Post({}, line, 0, kept, item), outer, paths)
            except Unreadable as reason:
                batch.unreadable.append((line, str(reason)))
                continue
            if (
                len(inner) == 1
                and not isinstance(inner[0], list)
                and (isinstance(item, dict | str) or _is_frame(item))
            ):
                pending.append((inner[0], outer if isinstance(outer, dict) else inner[0], kept, paths))
            else:
                pending.extend((part, part, part, paths) for part in reversed(inner))
        if len(batch.posts) > start + 1:
            for part, post in enumerate(batch.posts[start:], 1):
                post.part = part

    def _open(
        self, batch: Batch, post: Post, outer: Any, paths: dict[str, str]
    ) -> tuple[list[Any], dict[str, str]]:
        """Deal with `post.source`. Returns what it wraps, and the named paths from there on."""
        item, text_path = post.source, paths.get("text", "")
        if not isinstance(item, dict):
            return _unwrap_other(batch, item), paths
        if not (step := _step_to_list(item, text_path)):
            if rows := frame_rows(item, text_path):
                return [rows], paths
            step = _step_to_envelope(item, text_path)
            if _takes(batch, post, outer, self.roles, paths, platforms_only=bool(step)):
                has_replies = "subreddit" in item and isinstance(item.get("replies"), dict)
                return [[item["replies"]]] if has_replies else [], paths
            if not step:
                return _unwrap(batch, item, text_path), paths
        inner = [look_up(item, step)] if _is_public_wrapper(batch, item, [step.partition(".")[0]]) else []
        return inner, {role: path.removeprefix(f"{step}.") for role, path in paths.items()}


def _takes(
    batch: Batch,
    post: Post,
    outer: Any,
    roles: tuple[str, ...],
    paths: dict[str, str],
    platforms_only: bool = False,
) -> bool:
    """Deal with `post.source` unless it has no text, and say whether it had."""
    item = post.source
    if "text" not in paths and is_notice_with_text(item):
        batch.counts["notices"] += 1
        return True
    named = {role: look_up(item, path) for role, path in paths.items()}
    named |= {role: look_up(outer, paths[role]) for role, value in named.items() if value is MISSING}
    reading = posts.read(item, roles, named)
    if reading is None or (platforms_only and not reading.platform.name):
        return False
    for role, value in named.items():
        if role != "text" and (value is not MISSING or reading.kind != posts.DELETION):
            posts.set_named(reading.values, role, paths[role], value)
    if (public := screened(item)) is None:
        batch.counts["private"] += 1
    elif reading.kind in (posts.NOTICE, posts.DELETION):
        batch.counts.update({"notices", reading.kind})
        batch.deletions += posts.deletions_in(reading)
    elif (around := public if outer is item else screened(outer)) is outer and public is item:
        batch.roles_found.update(role for role, value in named.items() if value is not MISSING)
        _add(batch, post, reading)
    elif not _takes(batch, Post({}, post.line, 0, public, public), around or public, roles, paths):
        batch.counts["private"] += 1  # the text that the user named was in the private part
    return True


def _add(batch: Batch, post: Post, reading: posts.Reading) -> None:
    values = post.values = reading.values
    post.is_mended = reading.platform.finish is not None
    if len(values["text"]) > MAX_RECORD_BYTES:
        raise Unreadable(TOO_LONG)
    if values.get("time"):
        batch.roles_found.add("time")
    if values["id"] and is_rounded(values["id"]):
        values["id"] = None
        batch.counts["rounded_ids"] += 1
    if reading.kind == posts.EDIT:
        batch.counts["edits"] += 1
    batch.posts.append(post)


def _step_to_list(item: dict[str, Any], path: str) -> str | None:
    """The start of a path such as `messages.text` that leads to a list of records and picks none of them."""
    steps = path.split(".")
    for length in range(1, len(steps)):
        start = ".".join(steps[:length])
        if not steps[length].isdecimal() and isinstance(look_up(item, start), list):
            return start
    return None


def _step_to_envelope(item: dict[str, Any], path: str) -> str | None:
    step, dot, _ = path.partition(".")
    return step if dot and step in _ENVELOPE_KEYS and isinstance(item.get(step), dict) else None


def _is_public_wrapper(batch: Batch, item: dict[str, Any], wrapped: Any) -> bool:
    """Judged without what it wraps, since each post in that is judged by itself."""
    rest = {key: value for key, value in item.items() if key not in wrapped and key != "includes"}
    batch.counts["private"] += (is_private := screened(rest) is None)
    return not is_private


def _unwrap_other(batch: Batch, item: Any) -> list[Any]:
    """What a value that is not an object wraps."""
    if isinstance(item, list):
        parts = [part for part in item if isinstance(part, dict | list) or _is_encoded_again(part)]
        if _is_frame(item):
            batch.counts["notices"] += item[0] != "EVENT"
            return parts if item[0] == "EVENT" else []
        return parts if len(parts) == len(item) else [*parts, None]  # None stands for all the bare values
    if _is_encoded_again(item):
        return decode(item.encode())
    if isinstance(item, int):  # Twitter's stream can give the length of each record
        batch.counts["notices"] += 1
        return []
    raise Unreadable("a JSON value that is not an object")


def _unwrap(batch: Batch, item: dict[str, Any], text_path: str) -> list[Any]:
    """What an object that is not itself a post wraps."""
    inner = {
        key: part for key, part in item.items() if key in _ENVELOPE_KEYS and isinstance(part, dict | list)
    }
    if item.get("event") in ("update", "status.update") and item.get("payload"):
        inner = {"payload": item["payload"]}
        batch.counts["edits"] += item["event"] == "status.update"
    if not _is_public_wrapper(batch, item, inner):
        return []
    if "includes" in item:
        _attach_included(item)
    if any(inner.values()) or (inner and not likely_text_path(item)):
        return list(inner.values())
    if is_notice(item) and not (text_path and posts.read(item, ("id",), {})):
        batch.counts["notices"] += 1
        return []
    if text_path:
        raise Unreadable(f"no field {text_path!r} with a string in it among: {listed(item)}")
    raise Unreadable(f"no text field with a string in it among: {listed(item)}{hint_for_record(item)}")


def _is_frame(item: Any) -> bool:
    return isinstance(item, list) and bool(item) and item[0] in RELAY_FRAMES


def _is_encoded_again(item: Any) -> bool:
    return isinstance(item, str) and item.startswith('{"')


def _attach_included(page: dict[str, Any]) -> None:
    """Copy from a v2 page's `includes` the originals of its retweets, and the authors who are protected."""
    tweets = _objects(page.get("data"))
    included = _objects(look_up(page, "includes.tweets")) + _objects(look_up(page, "includes.posts"))
    protected = {
        str(u.get("id")): u for u in _objects(look_up(page, "includes.users")) if screened(u) is None
    }
    for tweet in tweets + included:
        if author := protected.get(str(tweet.get("author_id"))):
            tweet["author"] = author
    originals = {str(tweet.get("id")): tweet for tweet in included}
    for tweet in tweets:
        for reference in _objects(tweet.get("referenced_tweets") or tweet.get("referenced_posts")):
            if reference.get("type") in ("retweeted", "reposted"):
                original = originals.get(str(reference.get("id")), {})
                reference.update({key: original[key] for key in _COPIED_FROM_INCLUDES if key in original})


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
