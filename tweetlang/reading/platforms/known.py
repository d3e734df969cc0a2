"""Where each platform keeps the parts of a post. The first entry that fits a record reads it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

Values = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Platform:
    """A part is a row of paths, of which the first that is filled counts, or a template of `{paths}`.

    A condition is a row of `path` (filled), `!path` (not filled), `path?` (there) and `path=value`, with `|`
    between alternatives. A part that is left out is looked for under its usual names.
    """

    name: str
    marks: str
    """The condition by which its records are known."""
    text: str = ""
    title: str = ""
    id: str = ""
    uri: str = ""
    own: str = ""
    profile: str = ""
    author: str = ""
    time: str = ""
    version: str = ""
    post_if: str = ""
    """Any other record is a notice."""
    deleted_if: str = ""
    edited_if: str = ""
    uses: str = ""
    finish: Callable[[Values, dict[str, Any]], None] | None = None
    """Mends a post's values, given what was found at the paths in `uses`. The short cut cannot follow it."""


USUAL = Platform(
    "",
    marks="",
    text="retweeted_status.extended_tweet.full_text retweeted_status.full_text retweeted_status.text "
    "retweet_text extended_tweet.full_text note_tweet.text note_post.text object.body long_object.body "
    "retweeted_tweet.raw_content retweeted_tweet.content reblog.content full_text "
    "text tweet_text post_text record.text raw_content content tweet body message post toot comment caption "
    "sentence status_text comment_text text_original text_display",
    id="id_str tweet_id status_id id comment_id post_id uri _id",
    own="reblog.language lang language langs languages tweet_lang tweet_language post_lang post_language "
    "lang_code language_code record.langs twitter_lang iso_language_code language_guess locale code label",
    profile="user.lang user.language profile_lang profile_language account_lang account_language author.lang "
    "author.language actor.languages from_user_lang from_user_language user_lang_code user_locale",
    author="user.id_str user.id author.id account.id author.did from_user_id actor.id author_channel_id did "
    "user.screen_name screen_name username author.username author.name author.handle account.acct handle "
    "author user account",
    time="created_at created_utc record.created_at published published_at posted_time timestamp_utc "
    "unix_timestamp timestamp timestamp_ms create_time created datetime date time",
    version="edited_at",
)
"""For a record of no known platform. From `text` on, only the first name that it has counts."""

TWITTER_V1, TWITTER_V2 = "Twitter v1", "Twitter v2"
ALWAYS_HTML = ("Mastodon", "ActivityPub")
_V2_TEXT = ("note_tweet.text", "note_post.text", "text")
_V2_RETWEET = (
    "referenced_tweets.retweeted.",
    "referenced_posts.retweeted.",
    "referenced_posts.reposted.",
    "",
)
_WEB_TEXT = ("note_tweet.note_tweet_results.result.text", "legacy.full_text")
_WEB_RETWEET = "legacy.retweeted_status_result.result."
_LEMMY_LANGUAGES = (
    "aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz "
    "ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii "
    "ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi "
    "mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw "
    "sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk "
    "ur uz ve vi vo wa wo xh yi yo za zh zu "
)
_LEMMY_CODES = {str(number): code for number, code in enumerate(_LEMMY_LANGUAGES.split(), 1)}


def _under(prefixes: tuple[str, ...], paths: tuple[str, ...]) -> str:
    return " ".join(prefix + path for prefix in prefixes for path in paths)


def _bluesky_commit(at: str, author: str) -> Platform:
    is_post = f"{at}collection=app.bsky.feed.post"
    return Platform(
        "Bluesky",
        marks=f"{author} {at}collection {at}rkey",
        text=f"{at}record.text",
        id=f"at://{{{author}}}/{{{at}collection}}/{{{at}rkey}}",
        own=f"{at}record.langs",
        author=author,
        time=f"{at}record.created_at time_us",
        version=f"{at}rev",
        post_if=is_post,
        deleted_if=f"{is_post} {at}operation=delete | {is_post} {at}action=delete",
        edited_if=f"{at}operation=update | {at}action=update",
    )


def _bluesky_author(values: Values, _: Any) -> None:
    values["author"] = (values["id"] or "").removeprefix("at://").partition("/")[0] or None


def _activitypub(at: str) -> Platform:
    def finish(values: Values, found: dict[str, Any]) -> None:
        """`contentMap` may hold translations too, so the language is that of the entry equal to `content`."""
        if isinstance(versions := found.get(f"{at}contentMap"), dict) and versions:
            content = found.get(f"{at}content") or next(iter(versions.values()))
            values["text"] = str(content or values["text"])
            values["own"] = ",".join([code for code in versions if versions[code] == content] or versions)
            values["own_field"] = "contentMap"

    return Platform(
        "ActivityPub",
        marks=f"{at}attributedTo",
        text=f"{at}content {at}summary",
        id=f"{at}id",
        author=f"{at}attributedTo",
        time=f"{at}published",
        version=f"{at}updated",
        deleted_if="type=delete",
        edited_if="type=update",
        uses=f"{at}contentMap",
        finish=finish,
    )


def _lemmy(at: str, text: str, title: str = "") -> Platform:
    def finish(values: Values, found: dict[str, Any]) -> None:
        values["own"] = _LEMMY_CODES.get(str(found.get(f"{at}language_id")))
        values["own_field"] = "language_id"

    return Platform(
        "Lemmy",
        marks=f"{at}ap_id {at}creator_id {at}{title or 'path'}",
        text=at + text,
        title=title and at + title,
        id=f"{at}id",
        uri=f"{at}ap_id",
        author=f"creator.actor_id creator.ap_id {at}creator_id",
        time=f"{at}published {at}published_at",
        version=f"{at}updated {at}updated_at",
        deleted_if=f"{at}deleted=true | {at}removed=true",
        uses=f"{at}language_id",
        finish=finish,
    )


def _nostr_tags(values: Values, found: dict[str, Any]) -> None:
    """The `l` tags label a note, and the `e` tags of a request to delete name the notes."""
    tags = found["tags"] if isinstance(found.get("tags"), list) else []
    tags = [list(map(str, tag)) for tag in tags if isinstance(tag, list) and len(tag) > 1]
    codes = [tag[1] for tag in tags if tag[0] == "l" and "".join(tag[2:3]).upper().startswith("ISO-639")]
    if codes:
        values["own"], values["own_field"] = ",".join(codes), "tags"
    if str(found["kind"]) == "5":
        values["id"] = " ".join(tag[1] for tag in tags if tag[0] == "e") or values["id"]


def _meta_encoding(values: Values, _: Any) -> None:
    """Meta writes each byte of UTF-8 as a character of Latin-1."""
    with suppress(UnicodeError):
        values["text"] = values["text"].encode("latin-1").decode()


def _youtube_video(values: Values, found: dict[str, Any]) -> None:
    values["text"] = f"{values['text']}\n\n{found.get('snippet.description') or ''}".strip()


def _deletion(name: str, marks: str, id: str = "", author: str = "") -> Platform:
    return Platform(name, marks, id=id, author=author, deleted_if=marks)


_MISSKEY = Platform("Misskey", "userId user createdAt visibility", text="text cw", author="userId")
_BLUESKY_VIEW = Platform(
    "Bluesky", "uri author.did", text="record.text", id="uri", own="record.langs", time="record.created_at"
)

PLATFORMS = (
    Platform(
        TWITTER_V1,
        marks="user user.lang id | id_str user user.id_str | id_str user user.id "
        "| retweeted_status | extended_tweet",
        text=_under(("retweeted_status.", ""), ("extended_tweet.full_text", "full_text", "text")),
        id="id_str id",
        uri="edit_history.initial_tweet_id",
        own="lang",
        profile="user.lang",
        author=_under(("retweeted_status.", ""), ("user.id_str", "user.id")),
    ),
    Platform(
        TWITTER_V2,
        marks="referenced_tweets | referenced_posts | edit_history_tweet_ids | edit_history_post_ids "
        "| note_tweet | note_post | conversation_id author_id lang",
        text=_under(_V2_RETWEET, _V2_TEXT),
        uri="edit_history_tweet_ids.0 edit_history_post_ids.0",
        author=_under(_V2_RETWEET, ("author_id",)),
        version="id",
    ),
    Platform(
        "Twitter web",
        marks="legacy legacy.user_id_str | legacy rest_id",
        text=_under((f"{_WEB_RETWEET}tweet.", _WEB_RETWEET, ""), _WEB_TEXT),
        id="rest_id legacy.id_str",
        own="legacy.lang",
        author=_under((f"{_WEB_RETWEET}tweet.", _WEB_RETWEET, ""), ("legacy.user_id_str",)),
        time="legacy.created_at",
    ),
    _deletion(TWITTER_V1, "delete.status", id="delete.status.id_str delete.status.id"),
    _deletion(TWITTER_V2, "delete.tweet.id", id="delete.tweet.id"),
    _bluesky_commit("commit.", "did"),
    _bluesky_commit("", "did"),
    _bluesky_commit("", "repo"),
    _bluesky_commit("payload.", "payload.did"),
    _bluesky_commit("record.", "record.did"),
    _deletion("Bluesky", "did account.status=deleted", author="did"),
    _deletion("Bluesky", "action=delete path uri", id="uri"),
    _BLUESKY_VIEW,
    replace(
        _BLUESKY_VIEW,
        marks="uri value",
        text="value.text",
        own="value.langs",
        time="value.created_at",
        finish=_bluesky_author,
    ),
    Platform("minet", "uri user_did", text="text", id="uri", own="user_langs", author="user_did"),
    Platform(
        "Mastodon",
        marks="uri account | uri visibility | account account.id | reblog reblog.content",
        text="reblog.content reblog.spoiler_text content spoiler_text",
        id="id",
        uri="uri",
        own="reblog.language language",
        author="reblog.account.id account.id",
    ),
    _deletion("Mastodon", "event=delete payload", id="payload"),
    _activitypub(""),
    _activitypub("object."),
    _deletion("ActivityPub", "type=delete actor object", id="object.id object"),
    replace(_MISSKEY, marks="userId renote !text !cw", text="renote.text renote.cw", author="renote.userId"),
    _MISSKEY,
    _lemmy("comment.", "content"),
    _lemmy("post.", "body", "name"),
    _lemmy("", "content"),
    _lemmy("", "body", "name"),
    Platform(
        "Nostr",
        marks="pubkey kind created_at",
        text="content",
        author="pubkey",
        post_if="kind=1",
        deleted_if="kind=5",
        uses="tags",
        finish=_nostr_tags,
    ),
    Platform("4CAT", "thread_id id body?", text="body", title="subject", id="id"),
    Platform("Reddit comments", "subreddit | link_id parent_id", text="body", id="id", version="edited"),
    Platform("Reddit submissions", "selftext?", text="selftext", title="title", id="id", version="edited"),
    Platform(
        "YouTube",
        marks="snippet.textOriginal | snippet.textDisplay",
        text="snippet.textOriginal snippet.textDisplay",
        author="snippet.authorChannelId.value snippet.authorDisplayName",
        time="snippet.publishedAt",
        version="snippet.updatedAt",
    ),
    Platform(
        "YouTube",
        marks="snippet.title snippet.channelId",
        text="snippet.title",
        id="id.videoId id",
        own="snippet.defaultLanguage",
        author="snippet.channelId",
        time="snippet.publishedAt",
        uses="snippet.description",
        finish=_youtube_video,
    ),
    Platform(
        "Facebook",
        marks="timestamp data.post | timestamp data.comment.comment | timestamp data.update_timestamp "
        "| timestamp attachments.data",
        text="data.post data.comment.comment attachments.data.media.description",
        post_if="data.post | data.comment.comment | attachments.data.media.description",
        finish=_meta_encoding,
    ),
    Platform(
        "Instagram",
        marks="media.creation_timestamp | creation_timestamp uri | string_map_data.comment",
        text="title media.title string_map_data.comment.value",
        time="creation_timestamp media.creation_timestamp string_map_data.time.timestamp",
        finish=_meta_encoding,
    ),
)
