"""Find the posts in a decoded value, through the pages, feeds and events that wrap them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import msgspec

from tweetlang.reading import events
from tweetlang.reading.columns import MISSING, listed, look_up, plain_post
from tweetlang.reading.decoding import decode
from tweetlang.reading.flat import flat_reader
from tweetlang.reading.frames import frame_rows
from tweetlang.reading.hints import hint_for_record
from tweetlang.reading.platforms import RETWEETED, TWITTER_V1, TWITTER_V2, JetstreamEvent, Shape, recognise
from tweetlang.reading.records import MAX_RECORD_BYTES, TOO_LONG, Batch, Fields, Post, Unreadable
from tweetlang.reading.values import exact_id, is_rounded, written_label

ENVELOPES = (
    *("data", "statuses", "tweets", "tweet"),
    *("posts", "feed", "thread", "parent", "post", "replies", "records", "value"),
    *("notifications", "ops"),
    *("orderedItems", "object", "ancestors", "descendants"),
    *("results", "items", "hits", "_source", "doc"),
)
_ENVELOPE_KEYS = frozenset(ENVELOPES)
_TEXT_KEYS = ("text", "note_tweet", "note_post")
_STATUS_EVENTS = ("update", "status.update")


@dataclass
class Extractor:
    """Adds to a batch what each record holds."""

    fields: Fields
    shape: type[Shape] | None = None
    """The shape of the last record that was itself a post. The next one probably shares it."""
    named: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.named = self.fields.named()

    def add_line(self, batch: Batch, line: int, data: bytes) -> None:
        """Decode the line straight into the shape of the one before. Only a misfit is decoded in full."""
        if self.shape is JetstreamEvent and not self.named and events.is_jetstream_notice(bytes(data)):
            batch.notices += 1
            return
        post = None
        if self.shape and not self.named and len(data) <= MAX_RECORD_BYTES:
            try:  # noqa: SIM105 (`suppress` costs as much as a short line)
                post = _decoder(self.shape)(data).post()
            except (ValueError, RecursionError):
                pass
        if post is None or (post.id and "+" in post.id and is_rounded(post.id)):
            self.add_encoded(batch, line, bytes(data), is_whole_line=True)
        else:
            post.line = line
            batch.posts.append(post)

    def add_encoded(self, batch: Batch, line: int, data: bytes, is_whole_line: bool) -> None:
        try:
            values = decode(data)
        except Unreadable as reason:
            batch.unreadable.append((line, str(reason)))
            return
        if len(values) != 1:
            self.add(batch, line, values, values)
        else:
            self.add(batch, line, values[0], None if is_whole_line else values[0])

    def add(self, batch: Batch, line: int, value: Any, record: Any) -> None:
        """Add the posts in `value`. One that is alone in it stands for `record`, any other for itself."""
        if type(value) is dict and self.add_flat(batch, line, tuple(value), [*value.values()], record):
            return
        if events.is_length_or_deletion(value):
            batch.notices += 1
            return
        start = len(batch.posts)
        pending = [(value, value, record)]
        while pending:
            item, outer, kept = pending.pop()
            if isinstance(item, dict) and self._add_special(batch, line, item):
                continue
            try:
                post = self._post(item, outer, batch)
                inner = [] if post else _unwrap(item, self.named.get("text"))
            except Unreadable as reason:
                batch.unreadable.append((line, str(reason)))
                continue
            if post and not post.platform and events.STAND_IN.fullmatch(post.text):
                batch.notices += 1
            elif post:
                post.line, post.record = line, kept
                batch.posts.append(post)
            elif inner is None:
                batch.notices += 1
            elif len(inner) == 1 and not isinstance(item, list) and not isinstance(inner[0], list):
                pending.append((inner[0], outer, kept))
            else:
                pending.extend((part, part, part) for part in reversed(inner))
        if len(batch.posts) > start + 1:
            for part, post in enumerate(batch.posts[start:], 1):
                post.part = part

    def add_flat(
        self, batch: Batch, line: int, names: tuple[str, ...], values: list[Any], record: Any
    ) -> bool:
        """Add a record if it is beyond doubt a plain post, and say whether it was."""
        read = None if self.fields.label else flat_reader(names, self.named.get("text"), self.named.get("id"))
        if read is None or (post := read(values)) is None:
            return False
        post.line, post.record = line, record
        batch.posts.append(post)
        if self.named:
            batch.fields_found.update(self.named)
        return True

    def _add_special(self, batch: Batch, line: int, item: dict[str, Any]) -> bool:
        """Deal with an object that is no post whatever text it holds, and say whether it was one."""
        text_path = self.named.get("text")
        holder = look_up(item, text_path.rpartition(".")[0]) if text_path and "." in text_path else None
        if events.is_private(item) or (isinstance(holder, dict) and events.is_private(holder)):
            batch.private += 1
        elif events.is_notice_with_text(item) and not text_path:
            batch.notices += 1
        elif rows := frame_rows(item, text_path):
            self.add(batch, line, rows, rows)
        elif text_path and (step := _step_to_list(item, text_path)):
            inner = Fields(**{role: path.removeprefix(f"{step}.") for role, path in self.named.items()})
            Extractor(inner).add(batch, line, look_up(item, step), None)
        else:
            return False
        return True

    def _post(self, item: Any, outer: Any, batch: Batch) -> Post | None:
        if not isinstance(item, dict):
            return None
        post, shape = recognise(item) or (None, None)
        if post and item is outer:
            self.shape = shape
        if self.named:
            post = self._with_named_fields(post, item, outer, batch)
        elif post is None:
            post = plain_post(item)
        if post and len(post.text) > MAX_RECORD_BYTES:
            raise Unreadable(TOO_LONG)
        if post and post.id and "+" in post.id and is_rounded(post.id):
            post.id = None
            batch.rounded_ids += 1
        return post

    def _with_named_fields(self, post: Post | None, item: Any, outer: Any, batch: Batch) -> Post | None:
        found = {}
        for role, path in self.named.items():
            value = look_up(item, path)
            if value is not MISSING or (value := look_up(outer, path)) is not MISSING:
                found[role] = value
        if "text" in self.named:
            if "text" not in found or (not post and _leads_into_envelope(item, self.named["text"])):
                return None
            post = _with_text(post, plain_post(item, found["text"]))
        post = post or plain_post(item)
        if post:
            batch.fields_found.update(found)
            if "id" in self.named:
                post.id = exact_id(found.get("id"))
            if "label" in self.named:
                _set_label(post, self.named["label"], found.get("label"))
        return post


@cache
def _decoder(shape: type[Shape]) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(shape).decode


def _step_to_list(item: dict[str, Any], path: str) -> str | None:
    """The start of a path such as `messages.text` that leads to a list of records and picks none of them."""
    steps = path.split(".")
    for length in range(1, len(steps)):
        start = ".".join(steps[:length])
        if not steps[length].isdecimal() and isinstance(look_up(item, start), list):
            return start
    return None


def _with_text(post: Post | None, plain: Post | None) -> Post | None:
    if plain is None:
        raise Unreadable("its text field holds a list or an object, not text")
    if post:
        post.text = plain.text
    return post or plain


def _set_label(post: Post, path: str, value: Any) -> None:
    """Beside a named label, the post's own language is kept only as Twitter's separate opinion."""
    post.named_label = written_label(value)
    has_detector = post.platform in (TWITTER_V1, TWITTER_V2) or post.profile is not None
    steps = path.lower().split(".")
    names_own_language = steps[-1] in ("lang", "language") and not {"user", "author"} & set(steps)
    if names_own_language or not has_detector:
        post.own = None


def _leads_into_envelope(item: dict[str, Any], path: str) -> bool:
    step = path.partition(".")[0]
    return step in ENVELOPES and isinstance(item.get(step), dict)


def _unwrap(item: Any, text_path: str | None) -> list[Any] | None:
    """What a value that is not itself a post wraps, or None for a notice."""
    if isinstance(item, list):
        parts = [part for part in item if isinstance(part, dict | list) or _is_encoded_again(part)]
        return parts if len(parts) == len(item) else [*parts, None]  # None stands for all the bare values
    if _is_encoded_again(item):
        return decode(item.encode())
    if not isinstance(item, dict):
        raise Unreadable("a JSON value that is not an object")
    if item.get("event") in _STATUS_EVENTS and (payload := item.get("payload")):
        return [payload]
    if "includes" in item:
        _attach_retweeted(item)
    if inner := [
        part for key, part in item.items() if key in _ENVELOPE_KEYS and isinstance(part, dict | list)
    ]:
        return inner
    if not (text_path and recognise(item)) and events.is_notice(item):
        return None
    if text_path:
        raise Unreadable(f"no field {text_path!r} with a string in it among: {listed(item)}")
    raise Unreadable(f"no text field with a string in it among: {listed(item)}{hint_for_record(item)}")


def _is_encoded_again(item: Any) -> bool:
    return isinstance(item, str) and item.startswith('{"')


def _attach_retweeted(page: dict[str, Any]) -> None:
    """Copy into a v2 page's retweets the originals under `includes`, as twarc2 does when it flattens."""
    included = _objects(look_up(page, "includes.tweets")) + _objects(look_up(page, "includes.posts"))
    originals = {str(tweet.get("id")): tweet for tweet in included}
    for tweet in _objects(page.get("data")) if originals else ():
        for reference in _objects(tweet.get("referenced_tweets") or tweet.get("referenced_posts")):
            if reference.get("type") in RETWEETED:
                original = originals.get(str(reference.get("id")), {})
                reference.update({key: original[key] for key in _TEXT_KEYS if key in original})


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
