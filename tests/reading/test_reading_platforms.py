"""Each platform's records give the right text, id, label and author, however they were saved."""

import dataclasses
import json
import zipfile

import pandas as pd
import polars as pl
import pytest

from tweetlang.reading import Fields, read_gold, read_posts
from tweetlang.reading.frames import read_frame
from tweetlang.runtime.errors import TweetlangError


def tweet(number, text, profile="en", **more):
    user = {"id_str": "7", "lang": profile}
    return {"id": number, "id_str": str(number), "text": text, "user": user} | more


def status(key, html, language="de", **more):
    return {"id": key, "content": html, "language": language, "account": {"id": "9"}, "reblog": None} | more


def sky(key, text):
    return {
        "uri": sky_uri(key),
        "author": {"did": "did:plc:a"},
        "record": {"text": text, "langs": ["pt-BR", "en"]},
    }


def sky_uri(key):
    return f"at://did:plc:a/app.bsky.feed.post/{key}"


def jetstream(operation, collection, key, **record):
    commit = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": key}
    return {"did": "did:plc:a", "time_us": 1, "commit": commit | ({"record": record} if record else {})}


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


LAYOUTS = {
    "lines": jsonl,
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=1),
    "objects in a row": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    "objects run together": lambda records: "".join(map(json.dumps, records)),
    "repr lines": lambda records: "\n".join(map(repr, records)),
}

V2_RETWEET = {
    "id": "2",
    "text": "RT @a: cut…",
    "lang": "fr",
    "referenced_tweets": [{"type": "retweeted", "id": "1"}],
}
V2_INCLUDES = {"tweets": [{"id": "1", "text": "cut…", "note_tweet": {"text": "tout le texte"}}]}
NOTE = {
    "id": "https://a.example/1",
    "type": "Note",
    "attributedTo": "https://a.example/me",
    "content": "<p>hei</p>",
}


def web(key, text, note=None, **legacy):
    record = {"rest_id": key, "legacy": {"full_text": text, "lang": "es", "user_id_str": "7"} | legacy}
    return record | ({"note_tweet": {"note_tweet_results": {"result": {"text": note}}}} if note else {})


def commit(collection, key, **record):
    return {"collection": f"app.bsky.feed.{collection}", "rkey": key, "record": record}


def listing(comment):
    return {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": comment}]}}


def nostr(key, kind, content, *tags, author="p"):
    return {
        "id": key,
        "pubkey": author,
        "created_at": 1717000000,
        "kind": kind,
        "tags": list(tags),
        "content": content,
    }


def lemmy(number, **more):
    return {"id": number, "ap_id": f"https://a.example/{number}", "creator_id": 5} | more


def misskey(key, text, **more):
    return {
        "id": key,
        "createdAt": "2024-05-29",
        "userId": "u",
        "user": {},
        "text": text,
        "visibility": "home",
    } | more


def youtube(key, text):
    return {"id": key, "snippet": {"textOriginal": text, "authorChannelId": {"value": "c"}}}


LEMMY_POST = lemmy(1, name="Titel", body="Text", language_id=32)
CASES = {
    "twitter web": (
        [
            {"item_id": "1", "data": web("1", "uno")},
            web("2", "d…", note="dos"),
            web("3", "RT @a: t…", retweeted_status_result={"result": {"tweet": web("9", "t…", note="tres")}}),
        ],
        [(k, t, "es", None, "7") for k, t in zip("123", ["uno", "dos", "tres"], strict=True)],
    ),
    "gnip and snscrape": (
        [
            {"id": "1", "body": "o…", "long_object": {"body": "one"}, "actor": {"languages": ["en"]}},
            {"id": "2", "body": "RT @a: t…", "object": {"body": "two"}},
            {"id": 3, "rawContent": "RT @a: t…", "retweetedTweet": {"rawContent": "three"}},
        ],
        [("1", "one", "en", None, None), ("2", "two", None, None, None), ("3", "three", None, None, None)],
    ),
    "bluesky firehose": (
        [
            commit("post", "a", text="um") | {"repo": "did:plc:a"},
            commit("like", "l") | {"repo": "did:plc:a"},
            {"id": 1, "type": "record", "record": commit("post", "b", text="dois") | {"did": "did:plc:a"}},
            {"id": 2, "type": "record", "record": commit("like", "m") | {"did": "did:plc:a"}},
            {
                "$type": "com.atproto.sync.subscribeRepos#commit",
                "ops": [
                    {
                        "action": "create",
                        "path": "p",
                        "uri": "u",
                        "record": {"text": "três", "langs": ["pt"]},
                    },
                    {"action": "delete", "path": "q"},
                ],
            },
        ],
        [
            (sky_uri("a"), "um", None, None, "did:plc:a"),
            (sky_uri("b"), "dois", None, None, "did:plc:a"),
            ("u", "três", "pt", None, None),
        ],
    ),
    "flattened mastodon": (
        [
            {"id": "1", "text": None, "content": "<span>@a</span> eins", "language": "de"},
            {
                "id": "2",
                "content": "",
                "language": "",
                "reblog.content": "<p>deux</p>",
                "reblog.language": "fr",
            },
        ],
        [("1", "@a eins", "de", None, None), ("2", "deux", "fr", None, None)],
    ),
    "v1 stream": (
        [
            tweet(1, "hello", "en-gb", lang="in"),
            {"delete": {"status": {"id": 55}}},
            tweet(2, "cut…", extended_tweet={"full_text": "all &amp; more"}),
            tweet(
                3, "RT @a: cut…", retweeted_status=tweet(9, "c…", "ja", extended_tweet={"full_text": "whole"})
            ),
            tweet(4, "no choice made", "Select Language...", lang="en"),
            tweet(5, "after 2019", None, lang="es"),
            tweet(6, "mine", quoted_status=tweet(8, "theirs")),
            tweet(1, "hello"),
        ],
        [
            ("1", "hello", "en", "id", "7"),
            ("2", "all &amp; more", "en", None, "7"),
            ("3", "whole", "en", None, "7"),
            ("4", "no choice made", None, "en", "7"),
            ("5", "after 2019", "es", None, "7"),
            ("6", "mine", "en", None, "7"),
        ],
    ),
    "v1 search": (
        [{"statuses": [tweet(2**63 + 1, None, full_text="long")], "search_metadata": {}}],
        [(str(2**63 + 1), "long", "en", None, "7")],
    ),
    "v2 pages": (
        [
            {"data": [V2_RETWEET, {"id": "3", "text": "bare"}], "includes": V2_INCLUDES, "meta": {}},
            {"meta": {"result_count": 0}},
        ],
        [("2", "tout le texte", "fr", None, None), ("3", "bare", None, None, None)],
    ),
    "v2 stream": (
        [
            {"data": V2_RETWEET, "includes": V2_INCLUDES},
            {"errors": [{"title": "operational-disconnect"}]},
            {
                "data": {
                    "id": "4",
                    "text": "c…",
                    "note_tweet": {"text": "note"},
                    "author_id": "8",
                    "lang": "qme",
                }
            },
        ],
        [("2", "tout le texte", "fr", None, None), ("4", "note", None, None, "8")],
    ),
    "v2 flattened": (
        [
            V2_RETWEET
            | {"referenced_tweets": [{"type": "quoted", "text": "no"}, {"type": "retweeted", "text": "oui"}]}
        ],
        [("2", "oui", "fr", None, None)],
    ),
    "jetstream": (
        [
            jetstream("create", "post", "k", text="olá", langs=["pt"]),
            jetstream("create", "like", "l", subject={}),
            jetstream("delete", "post", "m"),
            jetstream("update", "post", "n", text=""),
        ],
        [(sky_uri("k"), "olá", "pt", None, "did:plc:a"), (sky_uri("n"), "", None, None, "did:plc:a")],
    ),
    "jetstream frames": (
        [
            {"$type": "message", "payload": commit(kind, "k", text="olá") | {"did": "did:plc:a"}}
            for kind in ("post", "like")
        ],
        [(sky_uri("k"), "olá", None, None, "did:plc:a")],
    ),
    "x's names": (
        [
            {
                "data": [
                    {"id": "1", "text": "RT…", "referenced_posts": [{"type": "retweeted", "id": "9"}]},
                    {"id": "2", "text": "t…", "note_post": {"text": "two"}},
                ],
                "includes": {"posts": [{"id": "9", "text": "o…", "note_post": {"text": "one"}}]},
            }
        ],
        [("1", "one", None, None, None), ("2", "two", None, None, None)],
    ),
    "bluesky replies": (
        [
            {"feed": [{"post": sky("a", "um"), "reply": {"parent": sky("x", "context")}}], "cursor": "c"},
            {
                "thread": {
                    "post": sky("b", "dois"),
                    "parent": {"notFound": True},
                    "replies": [{"post": sky("c", "três")}],
                }
            },
            {"records": [{"uri": sky_uri("d"), "value": {"text": "quatro", "langs": ["pt"]}}]},
        ],
        [
            (sky_uri(k), t, "pt", None, "did:plc:a")
            for k, t in zip("abcd", ["um", "dois", "três", "quatro"], strict=True)
        ],
    ),
    "mastodon": (
        [
            status("1", '<p>Eins &amp; <a href="#">#<span>zwei</span></a><br />drei</p><p>&lt;b&gt;</p>'),
            status("2", "", None, reblog=status("8", "hin &amp; her")),
            {"event": "update", "payload": json.dumps(status("3", "<p>neu</p>", None))},
            {"event": "delete", "payload": "11"},
        ],
        [
            ("1", "Eins & #zwei\ndrei\n\n<b>", "de", None, "9"),
            ("2", "hin & her", "de", None, "9"),
            ("3", "neu", None, None, "9"),
        ],
    ),
    "activitypub outbox": (
        [
            {
                "orderedItems": [
                    {"type": "Create", "actor": "me", "object": NOTE | {"contentMap": {"nb": "<p>hei</p>"}}},
                    {"type": "Announce", "actor": "me", "object": "https://b.example/2"},
                ]
            }
        ],
        [("https://a.example/1", "hei", "no", None, "https://a.example/me")],
    ),
    "reddit": (
        [
            {"id": "a", "subreddit": "s", "author": "u", "title": "Titel", "selftext": "und Text"},
            {"id": "b", "subreddit": "s", "author": "[deleted]", "title": "Frage", "selftext": "[removed]"},
            {"id": "c", "subreddit": "s", "body": "[removed]"},
            listing(
                {"id": "d", "subreddit": "s", "body": "ja", "replies": listing({"id": "e", "body": "nein"})}
            ),
        ],
        [
            ("a", "Titel\n\nund Text", None, None, "u"),
            ("d", "ja", None, None, None),
            ("e", "nein", None, None, None),
        ],
    ),
    "nostr": (
        [
            [
                "EVENT",
                "sub",
                nostr("a", 1, "olá", ["L", "ISO-639-1"], ["l", "pt", "ISO-639-1"], ["l", "is", "other"]),
            ],
            ["EOSE", "sub"],
            nostr("b", 7, "+"),
            nostr("c", 0, '{"about": "me"}'),
            nostr("d", 1, "hi"),
        ],
        [("a", "olá", "pt", None, "p"), ("d", "hi", None, None, "p")],
    ),
    "lemmy": (
        [
            {"posts": [{"post": LEMMY_POST}, {"post": lemmy(2, name="Link", language_id=0)}]},
            {
                "comments": [
                    {"comment": lemmy(3, content="sí", path="0.3", language_id=39), "post": LEMMY_POST}
                ]
            },
            {"comment": lemmy(4, content="", path="0.4", deleted=True), "post": LEMMY_POST},
        ],
        [
            ("1", "Titel\n\nText", "de", None, "5"),
            ("2", "Link", None, None, "5"),
            ("3", "sí", "es", None, "5"),
        ],
    ),
    "misskey": (
        [
            misskey("a", None, renote=misskey("x", "geteilt") | {"userId": "other"}),
            {
                "type": "channel",
                "body": {"type": "note", "body": misskey("b", "mine", renote=misskey("y", "no"))},
            },
        ],
        [("a", "geteilt", None, None, "other"), ("b", "mine", None, None, "u")],
    ),
    "youtube": (
        [
            {
                "etag": "x",
                "items": [
                    {
                        "snippet": {"topLevelComment": youtube("a", "one")},
                        "replies": {"comments": [youtube("b", "two")]},
                    },
                    {
                        "id": {"videoId": "v"},
                        "snippet": {"channelId": "c", "title": "A", "description": "video"},
                    },
                ],
            }
        ],
        [("a", "one", None, None, "c"), ("b", "two", None, None, "c"), ("v", "A\n\nvideo", None, None, "c")],
    ),
    "database dumps": (
        [
            {"_id": {"$oid": "5f"}, "Text": "one", "Language": "English"},
            {"_id": "x", "id": {"$numberLong": "12"}, "text": "two", "user": {"lang": "es"}, "lang": "en"},
            {"_index": "tweets", "_source": tweet(13, "three")},
        ],
        [("5f", "one", "en", None, None), ("12", "two", "es", "en", None), ("13", "three", "en", None, "7")],
    ),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="posts"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", CASES)
def test_each_platform_in_each_layout(saved, case, layout):
    records, expected = CASES[case]
    corpus = read_posts(saved(LAYOUTS[layout](records)))
    assert corpus.posts.drop("also").rows() == expected
    assert corpus.report.unreadable == 0


def test_a_record_reads_the_same_whatever_came_before_it(saved):
    records = [record for records, _ in CASES.values() for record in records]
    for before in (tweet(99, "x"), V2_RETWEET | {"id": "99"}, status("99", "x"), sky("99", "x")):
        mixed = [each for record in records for each in (before, record)]
        one_by_one = read_posts(saved(json.dumps(mixed))).posts.drop("id")
        assert read_posts(saved(jsonl(mixed))).posts.drop("id").equals(one_by_one)


def test_the_report_says_what_was_used_and_left_out(saved):
    report = read_posts(saved(jsonl(CASES["v1 stream"][0]) + '{"text": "cut')).report
    assert (report.posts, report.labelled, report.notices, report.repeats, report.unreadable) == (
        6,
        5,
        1,
        1,
        1,
    )
    said = "\n".join(report.lines())
    assert (
        "profile language in 'user.lang' (4 posts), else the post's own language in 'lang' (1 post)" in said
    )
    assert "'Select Language...' (1)" in said
    assert "posts, line 9: JSON that is cut off" in said
    assert type(report)(**json.loads(json.dumps(dataclasses.asdict(report)))) == report


def test_gold_never_takes_the_profile_language(saved):
    path = saved(jsonl([tweet(1, "a", lang="es"), tweet(2, "b"), {"text": "c", "lang": "not-en"}]))
    assert read_gold(path).posts.select("code", "detected").rows() == [
        ("es", None),
        (None, None),
        ("not-en", None),
    ]


@pytest.mark.parametrize(
    ("labels", "codes", "left_out"),
    [
        (["English", "Other", "und"], ["en", "not-en", None], "1 post"),
        (["en", "es", "other"], ["en", "es", None], "1 post whose label names no language, such as 'other'"),
    ],
)
def test_other_in_gold_is_the_rest_only_beside_one_language(saved, labels, codes, left_out):
    gold = read_gold(saved(jsonl({"text": "a", "lang": label} for label in labels)))
    assert gold.posts["code"].to_list() == codes
    assert f"Left out {left_out}" in gold.report.omissions()[0]


def test_gold_of_yes_and_no_is_not_taken_for_norwegian(saved):
    with pytest.raises(TweetlangError, match=r"\(Yes, No\) do not look like languages"):
        read_gold(saved("text,label\nhello,Yes\nhola,No\n"))


def test_named_fields_take_dotted_paths(saved):
    path = saved(jsonl([{"key": 5, "doc": {"words": "hej", "tags": ["x", "sv"]}, "text": "other"}]))
    corpus = read_posts(path, Fields(text="doc.words", label="doc.tags.1", id="key"))
    assert corpus.posts.rows() == [("5", "hej", "sv", None, None, None)]
    assert corpus.report.label_source == "the field 'doc.tags.1'"


@pytest.mark.parametrize(
    ("label", "expected"), [("lang", ("es", None)), ("user.lang", ("en", "es")), ("checked", ("ca", "es"))]
)
def test_twitters_detector_is_kept_only_beside_another_label(saved, label, expected):
    path = saved(jsonl([tweet(1, "hola", lang="es", checked="ca"), {"limit": {"track": 1}}]))
    assert read_posts(path, Fields(label=label)).posts.select("code", "detected").row(0) == expected


@pytest.mark.parametrize("role", ["text", "label", "id"])
def test_a_mistyped_field_is_an_error(saved, role):
    with pytest.raises(TweetlangError, match="'typo'"):
        read_posts(saved(jsonl([tweet(1, "hello")])), Fields(**{role: "typo"}))


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (r'{"id": 1, "text": "half \ud83d"}', "half \ufffd"),
        ('{"id": 1, "text": "a\tb", "lang": NaN}', "a\tb"),
        (r"{u'id': 1L, u'text': u'2L \ud83d\ude00', u'at': datetime.datetime(2012, 1, 1)}", "2L 😀"),
        ('{"_id": ObjectId("5f"), "id": NumberLong(1), "text": "shell", "geo": null}', "shell"),
        (':)\nevent: update\ndata: {"id": 1, "text": "event"}\n\n:thump\nevent: delete\ndata: 4', "event"),
        (json.dumps('{"id": 1, "text": "twice é"}'), "twice é"),
        (repr('{"id": 1, "text": "bytes é"}'.encode()), "bytes é"),
        ('27\r\n{"id": 1, "text": "length"}\r\n', "length"),
    ],
)
def test_near_json(saved, line, text):
    corpus = read_posts(saved(line + "\n"))
    assert corpus.posts.select("id", "text").rows() == [("1", text)]
    assert corpus.report.unreadable == 0


def test_a_repr_line_is_never_run(saved, tmp_path):
    read_posts(saved(f"{{'text': open({str(tmp_path / 'made')!r}, 'w')}}\n"))
    assert not (tmp_path / "made").exists()


def test_an_account_archive_gives_its_tweets_and_nothing_private(tmp_path):
    whole = "Salt & pepper, " * 30 + "and the end."
    start = "@sam " + whole[:270].replace("&", "&amp;") + "… https://t.co/x"
    parts = {
        "direct-messages": ("direct_messages.part0", {"dmConversation": {"text": "private"}}),
        "deleted-tweets": ("deleted_tweets.part0", {"tweet": {"id_str": "3", "full_text": "regretted"}}),
        "like": ("like.part0", {"like": {"tweetId": "4", "fullText": "not mine"}}),
        "tweets": ("tweets.part0", {"tweet": {"id_str": "1", "full_text": start, "lang": "en"}}),
        "tweets-part1": ("tweets.part1", {"tweet": {"id_str": "2", "full_text": "short…", "lang": "en"}}),
        "community-tweet": ("community_tweet.part0", {"tweet": {"id_str": "5", "full_text": start}}),
        "note-tweet": ("note_tweet.part0", {"noteTweet": {"core": {"text": whole}}}),
    }
    with zipfile.ZipFile(tmp_path / "twitter.zip", "w") as archive:
        for name, (variable, record) in parts.items():
            archive.writestr(f"data/{name}.js", f"window.YTD.{variable} = {json.dumps([record], indent=2)}")
        archive.writestr("data/tweets_media/1.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF")
        archive.writestr("assets/js/main.js", "text,id\n(function(){})()")
        archive.writestr("Your archive.html", "<html>")
    corpus = read_posts(tmp_path / "twitter.zip")
    assert dict(corpus.posts.select("id", "text").rows()) == {"1": whole, "2": "short…", "5": whole}
    assert (corpus.report.files_passed_over, corpus.report.unreadable) == (7, 0)


def test_long_tweets_that_open_alike_each_get_their_own_ending(tmp_path):
    opening = "Here is the weekly report of everything that our little club has been doing. " * 2
    wholes = [f"{opening}{month} was a busy month, and there is much to tell." for month in ("May", "June")]
    tweets = [
        {"tweet": {"id_str": str(at), "full_text": whole[:170] + "…"}} for at, whole in enumerate(wholes)
    ]
    notes = [{"noteTweet": {"core": {"text": whole}}} for whole in wholes]
    (tmp_path / "tweets.js").write_text(f"window.YTD.tweets.part0 = {json.dumps(tweets)}")
    (tmp_path / "note-tweet.js").write_text(f"window.YTD.note_tweet.part0 = {json.dumps(notes)}")
    assert read_posts(tmp_path).posts["text"].to_list() == wholes


@pytest.mark.parametrize(
    ("name", "posts", "with_language", "unreadable"),
    [
        ("formats/twitter-v1-search.json", 15, 15, 0),
        ("formats/twitter-v1-2019-cut-short.json", 151, 151, 1),
        ("formats/twitter-v2-pages.jsonl", 100, 100, 0),
        ("formats/twitter-v2-flat.jsonl", 100, 100, 0),
        ("formats/twitter-v2-stream-broken-line.jsonl", 7, 7, 1),
        ("formats/twitter-archive.js", 300, 300, 0),
        ("formats/bluesky-jetstream.jsonl", 17, 16, 0),
        ("formats/bluesky-search.json", 50, 50, 0),
        ("formats/bluesky-timeline.json", 200, 0, 0),
        ("formats/mastodon.json", 1040, 960, 0),
        pytest.param("stream", 90145 - 618, 90145 - 618, 0, marks=pytest.mark.slow),
    ],
)
def test_real_files(real_data, name, posts, with_language, unreadable):
    report = read_posts(real_data / name).report
    assert (report.posts, report.with_language_field, report.unreadable) == (posts, with_language, unreadable)
    assert ("SOURCES.tsv" in "".join(report.lines())) == (name == "stream")


PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
PRIVATE = [
    status("2", "<p>secret</p>", visibility="direct"),
    status("2", "<p>secret</p>", visibility="private"),
    {"event": "update", "payload": json.dumps(status("2", "secret", visibility="direct"))},
    {"id": "2", "content": "secret", "visibility": "direct"},
    NOTE | {"id": "2", "to": ["https://b.example/bob"], "cc": []},
    {"type": "Create", "actor": "me", "object": NOTE | {"id": "2", "to": "https://a.example/me/followers"}},
    {"direct_message": {"text": "secret"}},
    {"id": 2, "text": "secret", "sender_id": 1, "recipient_id": 3},
    {"data": [{"id": "2", "event_type": "MessageCreate", "text": "secret"}]},
    {"content": "secret", "Visibility": "Direct"},
    {"content": "secret", "user_protected": "TRUE"},
    {"content": "secret", "user": "{'id': 1, 'protected': True}"},
    tweet(2, "RT", retweeted_status=tweet(3, "secret") | {"user": {"protected": True}}),
    {"data": {"text": "secret", "author_id": "4"}, "includes": {"users": [{"id": "4", "protected": True}]}},
    status("2", "", reblog=status("3", "secret", visibility="private")),
    ["EVENT", "sub", nostr("2", 4, "secret")],
    misskey("2", "secret", visibility="specified"),
    {"private_message": lemmy(2, content="secret")},
    {"participants": [], "messages": [{"sender_name": "a", "timestamp_ms": 1, "content": "secret"}]},
]


@pytest.mark.parametrize("private", PRIVATE)
@pytest.mark.parametrize("fields", [Fields(), Fields(text="content")])
def test_a_private_post_is_counted_and_never_read(saved, private, fields):
    unlisted = [status("1", "open", visibility="unlisted"), NOTE | {"to": ["followers"], "cc": [PUBLIC]}]
    corpus = read_posts(saved(jsonl([unlisted[0], private, unlisted[1], private])), fields)
    assert corpus.posts["text"].to_list() == ["open", "hei"]
    assert (corpus.report.private, corpus.report.unreadable) == (2, 0)


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ({"contentMap": {"en": "<p>hi</p>", "fi": "<p>hei</p>"}}, ("hei", "fi")),
        ({"content": "", "summary": "Warnung", "contentMap": {"de": ""}}, ("Warnung", "de")),
        ({"content": None, "contentMap": {"zhCn": "<p>好</p>"}}, ("好", "zh")),
    ],
)
def test_an_activitypub_note_says_what_its_author_wrote(saved, note, expected):
    assert read_posts(saved(jsonl([NOTE | note]))).posts.select("text", "code").row(0) == expected


@pytest.mark.parametrize(
    "line",
    [
        json.dumps(
            tweet(
                2, "@a's account has been withheld in India in response to a demand.", withheld_scope="user"
            )
        ),
        json.dumps(
            {"text": "This Post from @a has been withheld in Brazil based on local law(s). Learn more."}
        ),
        "event: announcement\ndata: "
        + json.dumps({"content": "Down today", "starts_at": None, "statuses": []}),
        "event: notification\ndata: "
        + json.dumps({"type": "mention", "account": {}, "status": status("5", "x")}),
        "event: filters_changed\ndata: undefined",
        "event: delete\ndata: 01HXYZ",
    ],
)
def test_a_platforms_own_words_are_notices(saved, line):
    report = read_posts(saved(jsonl([tweet(1, "my pay has been withheld in May")]) + line + "\n")).report
    assert (report.posts, report.notices, report.unreadable) == (1, 1, 0)


def test_a_post_in_an_unknown_wrapper_is_no_notice(saved):
    path = saved(jsonl([{"$type": "frame", "inside": {"$type": "app.bsky.feed.post", "text": "olá"}}]))
    with pytest.raises(TweetlangError, match=r"such as 'inside\.text'"):
        read_posts(path)


def test_a_named_path_does_not_reach_into_a_private_post(saved):
    mentions = [{"status": status("1", kind, visibility=kind)} for kind in ("direct", "public")]
    assert read_posts(saved(jsonl(mentions)), Fields("status.content")).posts["text"].to_list() == ["public"]


def test_a_public_post_outlives_the_private_ones_around_it(saved):
    protected = {"id": "4", "protected": True}
    records = [
        tweet(1, "one", quoted_status=tweet(8, "secret") | {"user": protected}),
        {"id": "2", "text": "two", "in_reply_to_user": protected, "entities": {"mentions": [protected]}},
        misskey("3", "three", reply=misskey("9", "secret", visibility="followers")),
    ]
    assert read_posts(saved(jsonl(records))).posts["text"].to_list() == ["one", "two", "three"]
    with pytest.raises(TweetlangError, match="only 1 private post"):
        read_posts(saved(jsonl(records[2:])), Fields("reply.text"))


def test_an_outbox_saved_as_a_table_keeps_its_audience(saved):
    table = f"attributedTo,to,cc,content\na,['{PUBLIC}'],[],open\na,['https://b.example/bob'],[],secret\n"
    corpus = read_posts(saved(table, "a.csv"))
    assert (corpus.posts["text"].to_list(), corpus.report.private) == (["open"], 1)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_private_row_of_a_frame_is_left_empty(library):
    records = [
        {"text": text, "Visibility": visibility, "user": {"id": user, "lang": "en", "protected": protected}}
        for text, visibility, user, protected in [
            ("a", "direct", 7, False),
            ("b", "public", 7, False),
            ("c", "public", 8, True),
        ]
    ]
    posts, clause = read_frame(library.DataFrame(records), None, ..., extra=("user.id",))
    empty = ("", None, None, None)
    assert posts.select("text", "code", "author", "field:user.id").rows() == [
        empty,
        ("b", "en", "7", "7"),
        empty,
    ]
    assert (
        clause
        == " (the profile language in 'user.lang'); 2 rows left unread as private, deleted or not posts"
    )


def test_metas_exports(saved):
    written = "Привет, é".encode().decode("latin-1")
    records = [
        {"timestamp": 1717000000, "data": [{"update_timestamp": 1}, {"post": written}], "title": "A posted."},
        {"timestamp": 1717000000, "data": [{"update_timestamp": 1}], "title": "A shared a link."},
        {"comments_v2": [{"timestamp": 1717000000, "data": [{"comment": {"comment": written}}]}]},
        {"media": [{"creation_timestamp": 1717000000, "title": written}]},
        {"title": written, "media": [{"creation_timestamp": 1717000000, "title": ""}]},
    ]
    posts = read_posts(saved(json.dumps(records)), Fields(time=True)).posts
    assert posts.select("text", pl.col("time").dt.year()).rows() == [("Привет, é", 2024)] * 4


@pytest.mark.parametrize(
    ("post", "deletion"),
    [
        (tweet(1, "gone"), {"delete": {"status": {"id": 1}}}),
        (tweet(10**17, "gone"), {"data": {"delete": {"tweet": {"id": str(10**17)}}}}),
        (jetstream("create", "post", "k", text="gone"), jetstream("delete", "post", "k")),
        (
            jetstream("create", "post", "k", text="gone"),
            {"did": "did:plc:a", "account": {"status": "deleted"}},
        ),
        (status("1", "gone"), {"event": "delete", "payload": "1"}),
        (NOTE, {"type": "Delete", "actor": "me", "object": {"id": NOTE["id"], "type": "Tombstone"}}),
        (nostr("1", 1, "gone"), nostr("2", 5, "oops", ["e", "0"], ["e", "1"])),
        ({"id": "1", "subreddit": "s", "body": "gone"}, {"id": "1", "subreddit": "s", "body": "[deleted]"}),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_deleted_post_is_dropped(saved, post, deletion, order):
    corpus = read_posts(saved(jsonl([{"id": "0", "text": "kept"}, *[post, deletion][::order]])))
    assert (corpus.posts["text"].to_list(), corpus.report.deleted) == (["kept"], 1)


def test_nobody_deletes_anothers_note(saved):
    path = saved(jsonl([nostr("1", 1, "mine"), nostr("2", 5, "", ["e", "1"], author="q")]))
    assert read_posts(path).posts["text"].to_list() == ["mine"]


@pytest.mark.parametrize(
    "versions",
    [
        [jetstream("create", "post", "k", text="old"), jetstream("update", "post", "k", text="new")],
        [status("1", "new", edited_at="2024-05-29"), status("1", "old", edited_at=None)],
        [status("1", "old"), {"event": "status.update", "payload": json.dumps(status("1", "new"))}],
        [
            {"id": key, "text": text, "edit_history_tweet_ids": ["1"]}
            for key, text in [("2", "new"), ("1", "old")]
        ],
    ],
)
def test_the_last_version_is_kept(saved, versions):
    corpus = read_posts(saved(jsonl(versions)))
    assert (corpus.posts["text"].to_list(), corpus.report.earlier_versions) == (["new"], 1)


def test_further_fields_and_the_time(saved):
    records = [
        tweet(1, "a", created_at="Wed May 29 16:26:40 +0000 2024", place={"name": "Vigo"}, by="x"),
        status("2", "b", created_at="2024-05-29T18:26:40.000+02:00"),
        nostr("3", 1, "c"),
    ]
    path = saved(jsonl(records))
    posts = read_posts(path, Fields(author="by", extra=("place.name",), time=True)).posts
    assert posts.select("author", "field:place.name").rows() == [("x", "Vigo"), (None, None), (None, None)]
    assert posts["time"].dt.epoch("s").to_list() == [1717000000] * 3
    with pytest.raises(TweetlangError, match="No post has the field 'region'"):
        read_posts(path, Fields(extra=("region",)))
    with pytest.raises(TweetlangError, match="what time '01/02/2024' is"):
        read_posts(saved("text,date\na,01/02/2024\n", "a.csv"), Fields(time=True))
    assert repr(Fields("a")) == "Fields(text='a', label=None, id=None)"  # stored runs hold a digest of it


@pytest.mark.parametrize(
    "record",
    [
        {"etag": "OhOzjSXPEMuZRoQjMxIZ", "kind": "listResponse"},
        {"when": "Wed May 29 16:26:40 +0000 2024", "user": {"description": "I grow tomatoes"}},
        {"question": "is it the one", "answer": "or is it the other"},
        {"words": "ok", "quoted": {"text": "what another wrote"}},
    ],
)
def test_no_hint_names_what_may_not_be_the_text(saved, record):
    with pytest.raises(TweetlangError, match=r"name it with --text or data\.text\)"):
        read_posts(saved(jsonl([record])))
