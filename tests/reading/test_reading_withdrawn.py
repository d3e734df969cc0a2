"""Private, deleted and hidden posts are never read, by whichever way the same records arrive."""

import json
import os
import threading
import zipfile

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from tweetlang.reading import Fields, Options, read_posts, shapes
from tweetlang.reading.frames import read_frame
from tweetlang.reading.stream import PostStream
from tweetlang.runtime.errors import TweetlangError

GONE, KEPT = "gone", "kept"
PUBLIC = ["https://www.w3.org/ns/activitystreams#Public"]


def v1(key, text, user="7", **more):
    return {"id_str": key, "text": text, "user": {"id_str": user, "protected": False}} | more


def v2(key, text, user="7", **more):
    return {"id": key, "text": text, "author_id": user, "edit_history_tweet_ids": [key]} | more


def toot(key, text, **more):
    status = {"id": key, "uri": f"https://a.example/{key}", "content": text, "visibility": "public"}
    return status | {"account": {"id": "9"}} | more


def skeet(did, text):
    commit = {
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": "k",
        "record": {"text": text},
    }
    return {"did": did, "commit": commit}


def view(did, text, label=None):
    author = {"did": did, "labels": [{"val": label or "art"}]}
    return {"uri": f"at://{did}/app.bsky.feed.post/k", "author": author, "record": {"text": text}}


def note(user, text):
    actor = f"https://a.example/{user}"
    return {"id": f"{actor}/1", "type": "Note", "attributedTo": actor, "content": text, "to": PUBLIC}


def misskey(key, text, **more):
    return {
        "id": key,
        "createdAt": "2024",
        "userId": "u",
        "user": {"id": "u"},
        "visibility": "home",
        "text": text,
    } | more


def lemmy(number, text, **more):
    post = {"id": number, "ap_id": f"https://a.example/{number}", "creator_id": 5, "name": text}
    return {"post": post, "creator": {"deleted": False}, "community": {"visibility": "Public"}} | more


def reddit(key, text, **more):
    return {"id": key, "subreddit": "s", "title": text, "selftext": ""} | more


def nostr(key, author, kind, text, *tags):
    return {"id": key, "pubkey": author, "created_at": 1, "kind": kind, "content": text, "tags": list(tags)}


def comment(key, text, **more):
    return {"id": key, "snippet": {"textOriginal": text} | more}


def thread(text, is_public):
    top = {"isPublic": is_public, "topLevelComment": comment(text, text)}
    return {"snippet": top, "replies": {"comments": [] if is_public else [comment("reply", text)]}}


def gnip(key, text, user="7", **more):
    post = {"id": f"tag:search.twitter.com,2005:{key}", "verb": "post", "body": text}
    return post | {"actor": {"id": f"id:twitter.com:{user}"}} | more


def firehose(did, *operations):
    ops = [
        {"action": "create" if text else "delete", "path": f"app.bsky.feed.post/{key}"}
        | ({"record": {"text": text}} if text else {})
        for key, text in operations
    ]
    return {"seq": 1, "repo": did, "ops": ops}


def profile(did, *labels):
    record = {"labels": {"values": [{"val": label} for label in labels]}}
    return {"did": did, "commit": {"collection": "app.bsky.actor.profile", "rkey": "self", "record": record}}


def hiding(key, text, **limits):
    return misskey(key, text, createdAt="2024-05-29T00:00:00.000Z", user={"id": "u"} | limits)


def x_events(*events):
    return [v1("1", GONE), v2("2", KEPT, "8"), *events]


def by_column(name, hidden, public):
    return [{"id": "1", "text": GONE, name: hidden}, {"id": "2", "text": KEPT, name: public}]


CASES = {
    **{f"x v1 {name}": x_events({name: {"status": {"id_str": "1"}}}) for name in ("delete", "drop")},
    **{f"x v2 {name}": x_events({"data": {name: {"tweet": {"id": "1"}}}}) for name in ("drop", "withheld")},
    **{
        f"x v1 {name}": x_events({name: {"id": 7}})
        for name in ("user_delete", "user_protect", "user_suspend")
    },
    "x v2 user_withheld": x_events({"data": {"user_withheld": {"user": {"id": "7"}}}}),
    "x status_withheld": x_events({"status_withheld": {"id": 1, "withheld_in_countries": ["XY"]}}),
    "x batch of posts": x_events({"id": "1", "action": "delete", "reason": "protected"}),
    "x batch of users": x_events(
        {"id": "7", "action": "delete", "reason": "deactivated"},
        {"id": "2", "action": "delete", "reason": "scrub_geo"},
    ),
    "x failed look-up": x_events({"errors": [{"resource_id": "1", "resource_type": "tweet"}]}),
    "x unprotect undoes only protect": x_events(
        {"user_protect": {"id": 8}},
        {"user_unprotect": {"id": 8}},
        {"user_suspend": {"id": 7}},
        {"user_unprotect": {"id": 7}},
    ),
    "x edit": [
        v2("1", GONE),
        v2("2", KEPT, edit_history_tweet_ids=["1", "2"]),
        {"data": {"tweet_edit": {"tweet": {"id": "2"}, "edit_tweet_ids": ["1", "2"]}}},
    ],
    "x last version deleted": x_events(
        v2("3", GONE, edit_history_tweet_ids=["1", "3"]), {"delete": {"status": {"id": 3}}}
    ),
    "x retweet of deleted": x_events(
        v1("3", "RT", "5", retweeted_status=v1("1", GONE)), {"delete": {"status": {"id": 1}}}
    ),
    "x v2 retweet of deleted": x_events(
        v2("3", GONE, "5", referenced_tweets=[{"type": "retweeted", "id": "1"}]),
        {"delete": {"status": {"id": 1}}},
    ),
    "x retweet by deleted account": [
        v1("3", "RT", "5", retweeted_status=v1("1", GONE)),
        v1("2", KEPT),
        {"user_delete": {"id": 5}},
    ],
    "x v2 withheld field": [v2("1", GONE, withheld={"copyright": True}), v2("2", KEPT)],
    "x withheld field": [v1("1", GONE, withheld_in_countries=["XY"]), v1("2", KEPT)],
    "x v2 withheld in no country": [
        v2("1", GONE, withheld={"copyright": True, "country_codes": []}),
        v2("2", KEPT),
    ],
    "x account protected in a later tweet": x_events(
        v1("3", GONE) | {"user": {"id_str": "7", "protected": True}}
    ),
    "x retweet of a protected account hides not the retweeter": [
        v1("3", "RT", "8", retweeted_status=v1("1", GONE) | {"user": {"id_str": "7", "protected": True}}),
        v1("2", KEPT, "8"),
    ],
    "x account activity": [
        *({"for_user_id": "7", "tweet_create_events": [v1(*post)]} for post in (("1", GONE), ("2", KEPT))),
        {
            "for_user_id": "7",
            "tweet_delete_events": [{"status": {"id": "1", "user_id": "7"}, "timestamp_ms": "1"}],
        },
    ],
    "gnip delete": [
        gnip(1, GONE),
        gnip(3, "RT", "5", verb="share", object=gnip(1, GONE)),
        gnip(2, KEPT),
        {"verb": "delete", "object": {"id": gnip(1, "")["id"]}},
    ],
    "gnip with the compliance stream": [
        gnip(1, GONE),
        gnip(3, GONE, "5"),
        gnip(2, KEPT),
        {"delete": {"status": {"id": 1}}},
        {"user_protect": {"id": 5}},
    ],
    "bluesky firehose": [
        firehose("did:a", ("k", GONE)),
        firehose("did:b", ("k", KEPT)),
        firehose("did:c", ("k", GONE)),
        firehose("did:a", ("j", None), ("k", None)),
        firehose("did:c", ("k", None)),
    ],
    "bluesky profile": [
        *(skeet(did, text) for did, text in (("did:a", GONE), ("did:b", KEPT))),
        profile("did:a", "bot", "!no-unauthenticated"),
        profile("did:b", "bot"),
    ],
    "mastodon account deleted by activitypub": [
        toot("1", GONE, account={"id": "3", "uri": "https://a.example/a"}),
        toot("2", KEPT),
        {"type": "Delete", "actor": "https://a.example/a", "object": "https://a.example/a"},
    ],
    "pleroma expiry": [
        toot("1", GONE, pleroma={"expires_at": "2024-01-01"}),
        toot("2", KEPT, pleroma={"expires_at": None}, poll={"expires_at": "2024-01-01"}),
    ],
    "activitypub blind copy": [
        {"id": "n", "attributedTo": "a", "content": GONE, "bto": ["https://a.example/b"]},
        note("b", KEPT) | {"bcc": ["https://a.example/c"]},
    ],
    "misskey time limits": [
        hiding("a", GONE, makeNotesHiddenBefore=-3600),
        hiding("c", GONE, makeNotesFollowersOnlyBefore=1_800_000_000),
        misskey("d", None, renote=hiding("e", GONE, makeNotesHiddenBefore=0)),
        hiding("b", KEPT, makeNotesHiddenBefore=1_600_000_000, makeNotesFollowersOnlyBefore=None),
    ],
    "facebook unpublished": [
        {"message": GONE, "is_published": False},
        {"message": KEPT, "is_published": True, "published": False},
    ],
    "hacker news": [{"by": "a", "type": "comment", "text": t, "dead": t == GONE} for t in (GONE, KEPT)],
    "discourse": by_column("archetype", "private_message", "regular"),
    "bluesky deactivated, then active": [
        *(skeet(did, text) for did, text in (("did:a", GONE), ("did:b", KEPT))),
        *(
            {"did": did, "account": {"did": did, "active": False, "status": "deactivated"}}
            for did in ("did:a", "did:b")
        ),
        {"did": "did:b", "account": {"did": "did:b", "active": True}},
    ],
    "bluesky tap": [
        *(skeet(did, text) for did, text in (("did:a", GONE), ("did:b", KEPT))),
        {"type": "identity", "identity": {"did": "did:a", "is_active": False, "status": "suspended"}},
        {"type": "identity", "identity": {"did": "did:b", "is_active": False, "status": "throttled"}},
    ],
    "bluesky label event": [
        *(view(did, text) for did, text in (("did:a", GONE), ("did:b", KEPT))),
        {"seq": 1, "labels": [{"src": "did:m", "uri": "did:a", "val": "!takedown"}]},
    ],
    **{
        f"bluesky {v}": [view("did:a", GONE, v), view("did:b", KEPT)]
        for v in ("!hide", "!no-unauthenticated")
    },
    "mastodon made private": [toot("1", GONE), toot("2", KEPT), toot("1", GONE, visibility="private")],
    "mastodon boost of deleted": [
        toot("3", "", reblog=toot("1", GONE)),
        toot("2", KEPT),
        {"event": "delete", "payload": "1"},
    ],
    "mastodon boost of private": [
        toot("3", "", reblog=toot("1", GONE)),
        toot("2", KEPT),
        toot("1", GONE, visibility="direct"),
    ],
    "mastodon suspended": [toot("1", GONE, account={"id": "3", "suspended": True}), toot("2", KEPT)],
    "activitypub account": [
        note("a", GONE),
        note("b", KEPT),
        {"type": "Delete", "actor": "a", "object": "https://a.example/a"},
    ],
    "activitypub tombstone": [
        note("a", GONE),
        note("b", KEPT),
        {"type": "Tombstone", "id": "https://a.example/a/1"},
    ],
    "misskey deleted": [
        misskey("a", GONE),
        misskey("c", None, renote=misskey("a", GONE)),
        misskey("b", KEPT),
        {"type": "noteUpdated", "body": {"id": "a", "type": "deleted"}},
    ],
    "misskey hidden": [
        misskey("a", GONE, isHidden=True),
        misskey("c", GONE, deletedAt="2024"),
        misskey("b", KEPT),
    ],
    "misskey chat": [
        *({"id": to, "fromUserId": "u", to: "v", "text": GONE} for to in ("toUserId", "toRoomId")),
        misskey("b", KEPT),
    ],
    "lemmy community": [
        lemmy(1, GONE, community={"visibility": "local_only_private"}),
        lemmy(4, GONE, community={"visibility": "LocalOnly"}),
        lemmy(3, GONE, community={"removed": True}),
        lemmy(2, KEPT, community={"visibility": "local_only_public"}),
    ],
    "lemmy creator": [
        lemmy(1, GONE, creator={"actor_id": "https://a.example/u", "deleted": True}),
        lemmy(2, KEPT),
    ],
    "reddit marks": [
        reddit("a", GONE, _meta={"was_deleted_later": True}),
        reddit("g", GONE, _meta={"removal_type": "moderator"}),
        reddit("c", GONE, removed_by_category="moderator"),
        reddit("d", GONE, selftext="[deleted]"),
        reddit("e", GONE, selftext="[ Removed by Reddit on account of violating the content policy. ]"),
        reddit("f", GONE, subreddit_type="employees_only"),
        reddit(
            "b", KEPT, _meta={"was_initially_deleted": True, "removal_type": "automod"}, score_hidden=True
        ),
    ],
    "nostr": [
        nostr("1", "p", 1, GONE),
        nostr("2", "p", 62, ""),
        nostr("3", "q", 1, GONE, ["expiration", "1"]),
        nostr("4", "q", 1, KEPT),
    ],
    "youtube": [
        thread(GONE, False),
        comment("c", GONE, moderationStatus="heldForReview"),
        thread(KEPT, True),
    ],
    "columns that only look like events": [
        {"text": GONE, "type": "Flag"},
        {"text": KEPT, "resource_id": "1", "resource_type": "tweet", "account": {"did": "a", "active": True}},
    ],
    "column deleted": by_column("Deleted", "WAHR", "FALSCH"),
    "column author_is_private": by_column("author_is_private", 1, 0),
    "column status": by_column("status", "removed", "approved"),
    "column privacy": by_column("privacy", "Friends", "Public"),
    "column privacy object": by_column("privacy", {"value": "ALL_FRIENDS"}, {"value": "EVERYONE"}),
    "column printed object": by_column(
        "_meta", "{'was_deleted_later': True}", "{'was_deleted_later': False}"
    ),
    "unknown visibility": by_column("visibility", "members", "Unlisted"),
}


def saved(records, folder, name="a.jsonl"):
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / name


def streamed(path):
    stream = PostStream(path, Options(Fields(), texts_only=True))
    return [
        text for batch in stream.without_withdrawn(stream) for text in batch.column("text")
    ], stream.report


def frame_texts(frame):
    posts, _ = read_frame(frame, None, ...)
    assert len(posts) == len(frame) and (posts["private"] == (posts["text"] == "")).all()
    return posts.filter(~pl.col("private"))["text"].to_list()


@pytest.mark.parametrize("case", CASES)
def test_only_the_public_post_is_read(case, tmp_path, monkeypatch):
    path = saved(records := CASES[case], tmp_path)
    corpus = read_posts(path)
    assert (corpus.posts["text"].to_list(), corpus.report.unreadable) == ([KEPT], 0)
    if case in (
        "pleroma expiry",
        "misskey time limits",
        "hacker news",
    ):  # Each such post is its own deletion.
        assert corpus.report.deletions == len(records) - 1
    else:
        assert corpus.report.private + corpus.report.deleted + corpus.report.earlier_versions
    assert streamed(path)[0] == [KEPT]
    assert (
        frame_texts(pd.DataFrame(records))
        == frame_texts(pl.read_ndjson(path, infer_schema_length=None))
        == [KEPT]
    )
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    assert streamed(path)[0] == [KEPT]


def test_an_unknown_visibility_is_named(tmp_path):
    records = CASES["unknown visibility"]
    assert (
        "treated as private: 'visibility=members' (1)."
        in read_posts(saved(records, tmp_path)).report.omissions()[-1]
    )
    assert "'visibility=members'" in read_frame(pl.DataFrame(records), None, ...)[1]
    with pytest.raises(
        TweetlangError, match=r"only 1 private post\. Not known to be public.*'visibility=members'"
    ):
        read_posts(saved(records[:1], tmp_path))


def test_a_row_number_withdraws_nothing_in_another_file(tmp_path):
    saved([{"id": 1, "text": GONE}, {"id": 1, "text": GONE, "deleted": True}], tmp_path)
    saved([{"id": 1, "text": KEPT}], tmp_path, "b.jsonl")
    assert read_posts(tmp_path).posts["text"].to_list() == streamed(tmp_path)[0] == [KEPT]


def test_a_deletion_reaches_an_id_that_pandas_rounded(tmp_path):
    keys = ["1234567890123456789", "1234567890199999999"]
    path = saved(
        [v1(keys[0], GONE), v1(keys[1], KEPT), {"delete": {"status": {"id_str": keys[0]}}}], tmp_path
    )
    assert frame_texts(pd.read_json(path, lines=True)) == [KEPT]


def test_an_accounts_withdrawal_reaches_ids_that_pandas_rounded(tmp_path):
    users = [1534567890123456781, 1234567890123456789]
    records = [v2("1", GONE, str(users[0])), v2("2", KEPT, str(users[1])), {"user_protect": {"id": users[0]}}]
    frame = pd.read_json(saved(records, tmp_path), lines=True)  # The authors become floats.
    assert frame_texts(frame) == frame_texts(pd.json_normalize(records)) == [KEPT]  # So does the event's id.


@pytest.mark.parametrize("case", ["bluesky profile", "gnip delete", "pleroma expiry", "misskey time limits"])
def test_a_flattened_table_withdraws_the_same_posts(case, tmp_path):
    pd.json_normalize(CASES[case]).to_csv(tmp_path / "a.csv", index=False)
    assert streamed(tmp_path / "a.csv")[0] == [KEPT]


@pytest.mark.parametrize("smallest", [0, 2**20])
@pytest.mark.parametrize(
    "case", ["x v1 delete", "x v1 user_protect", "gnip with the compliance stream", "misskey deleted"]
)
def test_a_table_with_printed_events_is_refused(case, smallest, tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", smallest)
    pd.DataFrame(CASES[case] * 20).to_csv(path := tmp_path / "a.csv", index=False)
    for read in (streamed, lambda path: frame_texts(pd.read_csv(path))):
        with pytest.raises(TweetlangError, match="holds deletions as printed objects"):
            read(path)


def test_an_ordinary_column_named_delete_is_no_event(tmp_path):
    (tmp_path / "a.csv").write_text(f"id,text,delete\n1,{KEPT},no\n1,,no\n")
    assert streamed(tmp_path / "a.csv")[0] == [KEPT]


OTHER_SERVER = {"uri": "https://b.example/2", "account": {"id": "1", "url": "https://b.example/@b"}}
SELF_LABELLED = {"text": KEPT, "labels": {"values": [{"val": "graphic-media"}]}}
NOT_WITHDRAWN = {
    "a post with a self-label": [
        {"repo": "did:a", "collection": "app.bsky.feed.post", "rkey": "k", "record": SELF_LABELLED}
    ],
    "columns that an event also has": [
        {"seq": 1, "text": KEPT, "labels": "de", "removed_comments": 3, "repo": "a", "ops": "b"}
    ],
    "the same account id on another server": [
        toot("1", GONE, account={"id": "1", "url": "https://a.example/@a", "limited": True}),
        toot("2", KEPT) | OTHER_SERVER,
    ],
    "the author whom a protected account retweets": [
        {"id": "1", "text": GONE, "user_protected": True, "retweeted_user_id": "77"},
        {"id": "2", "text": KEPT, "user_id": "77"},
    ],
    "another anonymous author": [
        {"id": "a", "text": GONE, "author": {"id": 0, "deleted": True}},
        {"id": "b", "text": KEPT, "author": {"id": 0}},
    ],
    "an exact id beside a rounded one": [
        {"id": "1", "text": KEPT, "retweet_id": "1790000000000000100"},
        {"id": "2", "text": GONE, "retweet_id": "1.79E+18"},
        {"delete": {"status": {"id_str": "1790000000000000101"}}},
    ],
}


@pytest.mark.parametrize("case", NOT_WITHDRAWN)
def test_a_public_post_is_not_caught_by_what_withdraws_others(case, tmp_path):
    assert read_posts(saved(NOT_WITHDRAWN[case], tmp_path)).posts["text"].to_list() == [KEPT]


def test_a_firehose_post_has_its_account_and_uri(tmp_path):
    posts = read_posts(saved([firehose("did:a", ("k", KEPT))], tmp_path)).posts
    assert posts.select("id", "author").rows() == [("at://did:a/app.bsky.feed.post/k", "did:a")]


def test_a_public_reply_of_old_twitter_is_no_chat_message(tmp_path):
    assert streamed(saved([{"text": KEPT, "from_user_id": 1, "to_user_id": 2}], tmp_path))[0] == [KEPT]


@pytest.mark.parametrize("fields", [Fields(), Fields("messages.text")])
def test_an_encrypted_messenger_chat_is_refused_as_private(tmp_path, fields):
    chat = {"participants": ["A"], "threadName": "A", "messages": [{"senderName": "A", "text": GONE}]}
    with pytest.raises(TweetlangError, match="only 1 private post"):
        read_posts(saved([chat], tmp_path), fields)


def test_a_field_that_first_appears_late_in_a_large_file_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    late = [
        {"text": GONE, "a": {"b": 1, "is_private": True}},
        {"text": GONE, "a": {"b": {"visibility": "x"}}},
    ]
    assert streamed(saved([{"text": KEPT, "a": {"b": 1}}] * 200 + late, tmp_path))[0] == [KEPT] * 200


def test_a_mark_that_a_collector_added_to_some_v1_tweets_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    whole = {"retweet_count": 0, "favorited": False, "truncated": False}
    records = [v1("1", GONE, is_deleted=True, **whole), v1("2", KEPT, lang="en", **whole)]
    assert streamed(saved(records, tmp_path))[0] == [KEPT]


def test_a_pipe_drops_what_it_already_knows_to_be_deleted(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=saved, args=(CASES["x v1 delete"][::-1], tmp_path, "pipe")).start()
    texts, report = streamed(pipe)
    assert texts == [KEPT] and "could not be taken back" in report.omissions()[-1]


def test_parquet_rows_keep_their_schema_and_lose_a_private_quote(tmp_path):
    quotes = [{"text": GONE, "visibility": "direct"}, {"text": KEPT, "visibility": "public"}, None]
    table = pl.DataFrame(
        {"text": ["a", "b", "c"], "quote": quotes, "lang": ["en", "de", "en"], "n": [1, 2, 3]}
    )
    table.cast({"lang": pl.Categorical, "n": pl.Int8}).write_parquet(path := tmp_path / "a.parquet")
    [batch] = PostStream(path, Options(Fields(), texts_only=True, records=True))
    rows = batch.arrow_table([0, 1])
    assert rows.schema.equals(pq.read_schema(path)) and rows["quote"].to_pylist() == [None, quotes[1]]
    assert GONE.encode() not in b"".join(batch.records())


def test_each_export_has_one_author(tmp_path):
    tweets = [
        {"tweet": {"id_str": str(n), "full_text": text}} for n, text in enumerate(["a", "b", "RT @sam: c…"])
    ]
    facebook = [{"timestamp": 1, "data": [{"post": "d"}]}]
    for name in ("ann", "bob"):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("data/tweets.js", f"window.YTD.tweets.part0 = {json.dumps(tweets)}")
            archive.writestr("your_facebook_activity/posts/your_posts_1.json", json.dumps(facebook))
    authors = read_posts(tmp_path).posts["author"].to_list()
    assert authors[:4] == ["owner of ann.zip", "owner of ann.zip", "@sam", "owner of ann.zip"]
    assert set(authors) == {"owner of ann.zip", "owner of bob.zip", "@sam"}


@pytest.mark.parametrize(
    "record",
    [
        v2(
            "1",
            "RT…",
            referenced_tweets=[{"type": "retweeted", "id": "2"}],
            entities={"mentions": [{"id": "first"}]},
        ),
        {
            "data": v2("1", "RT…", referenced_tweets=[{"type": "retweeted", "id": "2"}]),
            "includes": {"tweets": [v2("2", "a", "first")]},
        },
        {
            "id": "1",
            "conversation_id": "1",
            "author_id": "7",
            "lang": "en",
            "text": "RT…",
            "retweeted_user_id": "first",
        },
        {"text": "RT…", "user.id": "7", "retweeted_status.user.id": "first"},
        {
            "rawContent": "RT…",
            "user": {"id": 7},
            "retweetedTweet": {"rawContent": "a", "user": {"id": "first"}},
        },
    ],
)
def test_a_retweet_has_the_author_of_its_original(tmp_path, record):
    assert read_posts(saved([record], tmp_path)).posts["author"].to_list() == ["first"]
