"""Where each platform keeps a post's id, whole text, languages and author.

A shape lists only the fields that matter, so that decoding steps over the rest. Its `post` method gives None
for a record that merely resembles it, is private, or stands in for a withheld post.
"""

from typing import Any

from msgspec import Struct, ValidationError, convert

from tweetlang.reading.events import PRIVATE_VISIBILITIES, STAND_IN, has_private_audience
from tweetlang.reading.records import Post
from tweetlang.reading.values import exact_id, html_to_text, written_label

TWITTER_V1, TWITTER_V2 = "Twitter v1", "Twitter v2"
RETWEETED = ("retweeted", "reposted")
_BLUESKY_POSTS = "app.bsky.feed.post"


class Shape(Struct, gc=False):
    def post(self) -> Post | None:
        raise NotImplementedError


class TwitterUser(Struct, gc=False):
    id: Any = None
    id_str: str | None = None
    lang: str | None = None


class LongText(Struct, gc=False):
    full_text: str | None = None
    text: str | None = None


class TweetV1(Shape):
    text: str | None = None
    full_text: str | None = None
    id: Any = None
    id_str: str | None = None
    lang: str | None = None
    user: TwitterUser | None = None
    extended_tweet: LongText | None = None
    retweeted_status: "TweetV1 | None" = None
    withheld_scope: Any = None
    withheld_in_countries: Any = None

    def whole_text(self) -> str | None:
        if self.retweeted_status and (original := self.retweeted_status.whole_text()):
            return original
        return (self.extended_tweet and self.extended_tweet.full_text) or self.full_text or self.text

    def post(self) -> Post | None:
        text, user = self.whole_text(), self.user or _NO_USER
        key, author = self.id_str or exact_id(self.id), user.id_str or exact_id(user.id)
        is_tweet = (
            (key and user.lang) or (self.id_str and author) or self.retweeted_status or self.extended_tweet
        )
        if text is None or not is_tweet:
            return None
        if (self.withheld_scope or self.withheld_in_countries) and STAND_IN.fullmatch(text):
            return None
        return Post(key, text, self.lang, user.lang or None, author, TWITTER_V1)


_NO_USER = TwitterUser()


class TweetV2Text(Shape):
    type: str | None = None
    text: str | None = None
    note_tweet: LongText | None = None
    note_post: LongText | None = None

    def whole_text(self) -> str | None:
        note = self.note_tweet or self.note_post
        return (note and note.text) or self.text


class TweetV2(TweetV2Text):
    id: Any = None
    lang: str | None = None
    author_id: Any = None
    conversation_id: Any = None
    edit_history_tweet_ids: Any = None
    edit_history_post_ids: Any = None
    withheld: Any = None
    referenced_tweets: list[TweetV2Text] | None = None
    referenced_posts: list[TweetV2Text] | None = None

    def post(self) -> Post | None:
        references = self.referenced_tweets or self.referenced_posts or ()
        history = self.edit_history_tweet_ids or self.edit_history_post_ids
        is_tweet = references or history or self.note_tweet or self.note_post
        if self.text is None or not (is_tweet or (self.conversation_id and self.author_id and self.lang)):
            return None
        originals = (tweet.whole_text() for tweet in references if tweet.type in RETWEETED)
        text = next(originals, None) or self.whole_text() or ""
        if self.withheld and STAND_IN.fullmatch(text):
            return None
        return Post(exact_id(self.id), text, self.lang, None, exact_id(self.author_id), TWITTER_V2)


class WebResult(Struct, gc=False):
    result: "WebTweet | None" = None


class WebNote(Struct, gc=False):
    note_tweet_results: WebResult | None = None


class WebLegacy(Struct, gc=False):
    full_text: str | None = None
    lang: str | None = None
    user_id_str: str | None = None
    retweeted_status_result: WebResult | None = None


class WebTweet(Shape):
    """A tweet as x.com's own pages get it. The site nests long text and restricted tweets in the same way."""

    rest_id: str | None = None
    legacy: WebLegacy | None = None
    note_tweet: WebNote | None = None
    tweet: "WebTweet | None" = None
    text: str | None = None

    def whole_text(self) -> str | None:
        if self.legacy is None:
            return self.tweet.whole_text() if self.tweet else self.text
        fuller = self.legacy.retweeted_status_result or (
            self.note_tweet and self.note_tweet.note_tweet_results
        )
        return (fuller and fuller.result and fuller.result.whole_text()) or self.legacy.full_text

    def post(self) -> Post | None:
        if self.legacy is None or (text := self.whole_text()) is None:
            return None
        return Post(self.rest_id, text, self.legacy.lang, None, self.legacy.user_id_str, "Twitter web")


class BlueskyRecord(Struct, gc=False):
    text: str | None = None
    langs: Any = None

    def post(self, uri: str) -> Post | None:
        author, _, path = uri.removeprefix("at://").partition("/")
        if self.text is None or not path.startswith(f"{_BLUESKY_POSTS}/"):
            return None
        return Post(uri, self.text, written_label(self.langs), None, author, "Bluesky", own_field="langs")


class BlueskyView(Shape):
    uri: str
    record: BlueskyRecord | None = None
    value: BlueskyRecord | None = None

    def post(self) -> Post | None:
        record = self.record or self.value
        return record.post(self.uri) if record else None


class Commit(Shape):
    """Inside a Jetstream event, or alone as firehose tools write it."""

    collection: str
    rkey: str
    record: BlueskyRecord | None = None
    did: str | None = None
    repo: str | None = None

    def post(self, author: str | None = None) -> Post | None:
        author = author or self.did or self.repo
        if not (author and self.record):
            return None
        return self.record.post(f"at://{author}/{self.collection}/{self.rkey}")


class JetstreamEvent(Shape):
    did: str
    commit: Commit

    def post(self) -> Post | None:
        return self.commit.post(self.did)


class JetstreamFrame(Shape):
    payload: Commit

    def post(self) -> Post | None:
        return self.payload.post()


class TapEvent(Shape):
    record: Commit

    def post(self) -> Post | None:
        return self.record.post()


class MastodonAccount(Struct, gc=False):
    id: Any = None


class MastodonStatus(Shape):
    content: str | None
    id: Any = None
    uri: Any = None
    visibility: Any = None
    account: MastodonAccount | None = None
    language: str | None = None
    spoiler_text: str | None = None
    reblog: "MastodonStatus | None" = None

    def post(self) -> Post | None:
        if not (self.account or self.reblog) or str(self.visibility).lower() in PRIVATE_VISIBILITIES:
            return None
        status = self.reblog or self
        text = html_to_text(status.content or "") or status.spoiler_text or ""
        author = exact_id(status.account.id) if status.account else None
        post = Post(exact_id(self.id), text, status.language, None, author, "Mastodon", own_field="language")
        post.uri = exact_id(self.uri)
        return post


class ActivityPubNote(Shape, rename="camel"):
    attributed_to: Any
    id: Any = None
    content: str | None = None
    content_map: dict[str, str] | None = None
    summary: str | None = None
    to: Any = None
    cc: Any = None

    def post(self) -> Post | None:
        """`contentMap` may hold translations too, so the language is that of the entry equal to `content`."""
        versions = self.content_map or {}
        html = self.content or next(iter(versions.values()), self.content)
        if html is None or has_private_audience(self.to, self.cc):
            return None
        language = ",".join([code for code in versions if versions[code] == html] or versions) or None
        text = html_to_text(html) or html_to_text(self.summary or "")
        author = exact_id(self.attributed_to)
        return Post(exact_id(self.id), text, language, None, author, "ActivityPub", own_field="contentMap")


_SHAPE_BY_KEY: dict[str, type[Shape]] = {
    "user": TweetV1,
    "retweeted_status": TweetV1,
    "extended_tweet": TweetV1,
    "referenced_tweets": TweetV2,
    "note_tweet": TweetV2,
    "edit_history_tweet_ids": TweetV2,
    "referenced_posts": TweetV2,
    "note_post": TweetV2,
    "edit_history_post_ids": TweetV2,
    "conversation_id": TweetV2,
    "legacy": WebTweet,
    "commit": JetstreamEvent,
    "payload": JetstreamFrame,
    "rkey": Commit,
    "account": MastodonStatus,
    "reblog": MastodonStatus,
    "attributedTo": ActivityPubNote,
    "uri": BlueskyView,
    "record": TapEvent,
}
MARKS = frozenset(_SHAPE_BY_KEY)
MARKS_OF_FLAT_SHAPES = frozenset(key for key in MARKS if _SHAPE_BY_KEY[key] in (TweetV2, ActivityPubNote))
"""Every other shape gives a post only from a record that has an object in it."""


def recognise(record: dict[str, Any]) -> tuple[Post, type[Shape]] | None:
    """The post in a record of a known platform, and the shape that read it."""
    if MARKS.isdisjoint(record):
        return None
    for key, shape in _SHAPE_BY_KEY.items():
        if key in record:
            try:
                if post := convert(record, shape).post():
                    return post, shape
            except ValidationError:
                continue
    return None
