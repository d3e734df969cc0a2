"""`filter` and `split` do not write the text of a quoted post that the input withdraws."""

import csv
import io
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import ENGLISH, run

from tweetlang.reading import shapes

__all__ = ["run"]

GONE, STAYS = "withdrawn words", "public words"


def tweet(key, text, user="7", **more):
    return {"id_str": key, "text": text, "user": {"id_str": user, "lang": "en"}} | more


def toot(key, text, **more):
    return {"id": key, "uri": f"https://a.example/{key}", "content": text, "visibility": "public"} | more


def skeet(did, text, **more):
    return {
        "uri": f"at://{did}/app.bsky.feed.post/k",
        "author": {"did": did},
        "record": {"text": text},
    } | more


def v2(key, text, **more):
    return {"id": key, "text": text, "author_id": f"9{key}", "edit_history_tweet_ids": [key]} | more


def note(key, text, **more):
    return {
        "id": key,
        "createdAt": "2024",
        "userId": "u",
        "user": {},
        "visibility": "home",
        "text": text,
    } | more


def lemmy(number, **fields):
    return {"id": number, "ap_id": f"https://a.example/{number}", "creator_id": 500} | fields


def deletion(key):
    return {"delete": {"status": {"id_str": key}}}


# Each case has a function that makes a post which holds another with the given id and text, and a record that
# withdraws the one whose id is 11.
CASES = {
    "deleted tweet": (lambda key, text: tweet("1", ENGLISH, quoted_status=tweet(key, text)), deletion("11")),
    "protected account": (
        lambda key, text: tweet("1", ENGLISH, quoted_status=tweet("2", text, user=key)),
        {"user_protect": {"id": 11}},
    ),
    "retweet of a quotation": (
        lambda key, text: tweet(
            "1", "RT", retweeted_status=tweet("2", ENGLISH, quoted_status=tweet(key, text))
        ),
        deletion("11"),
    ),
    "answered tweet": (
        lambda key, text: tweet("1", ENGLISH, in_reply_to_status=tweet(key, text)),
        deletion("11"),
    ),
    "printed object": (
        lambda key, text: tweet("1", ENGLISH, quoted_status=str(tweet(key, text))),
        deletion("11"),
    ),
    "flat fields": (lambda key, text: tweet("1", ENGLISH, quoted_id=key, quoted_text=text), deletion("11")),
    "flattened with underscores": (
        lambda key, text: tweet("1", ENGLISH, quoted_status_id=key, quoted_status_full_text=text),
        deletion("11"),
    ),
    "camel case": (lambda key, text: tweet("1", ENGLISH, quotedId=key, quotedText=text), deletion("11")),
    "another name for the text": (
        lambda key, text: tweet("1", ENGLISH, quoted={"id": key, "message": text}),
        deletion("11"),
    ),
    "encoded twice": (
        lambda key, text: json.dumps(tweet("1", ENGLISH, quoted_status=tweet(key, text))),
        deletion("11"),
    ),
    "encoded in a wrapper": (
        lambda key, text: {"object": json.dumps(tweet("1", ENGLISH, quoted_status=tweet(key, text)))},
        deletion("11"),
    ),
    "included tweet": (
        lambda key, text: {"data": v2("1", ENGLISH), "includes": {"tweets": [v2(key, text)]}},
        deletion("11"),
    ),
    "referenced tweet": (
        lambda key, text: v2("1", ENGLISH, referenced_tweets=[v2(key, text, type="quoted")]),
        deletion("11"),
    ),
    "mastodon stream": (
        lambda key, text: {
            "event": "update",
            "payload": json.dumps(toot("1", ENGLISH, quote={"quoted_status": toot(key, text)})),
        },
        {"event": "delete", "payload": "11"},
    ),
    "bluesky reply": (
        lambda key, text: {"post": skeet("did:1", ENGLISH), "reply": {"parent": skeet(f"did:{key}", text)}},
        {"did": "did:11", "account": {"did": "did:11", "active": False}},
    ),
    "misskey quotation": (
        lambda key, text: note("1", ENGLISH, renote=note(key, text)),
        {"type": "noteUpdated", "body": {"id": "11", "type": "deleted"}},
    ),
    "lemmy comment": (
        lambda key, text: {
            "comment": lemmy(1, content=ENGLISH, path="0.1"),
            "post": lemmy(int(key), name=text),
        },
        {"post": lemmy(11, name="a title", deleted=True)},
    ),
}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("by_shape", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_only_the_withdrawn_quotation_is_removed(run, monkeypatch, case, by_shape):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0 if by_shape else 2**20)
    quoting, withdrawal = CASES[case]
    untouched = quoting("12", STAYS)
    output = run("filter a.jsonl", {"a.jsonl": lines([quoting("11", GONE), untouched, withdrawal])})[1]
    first, second = output.decode().splitlines()
    assert ENGLISH in first and GONE not in first
    assert second == json.dumps(untouched)


def test_a_post_that_only_points_at_a_deleted_one_is_unchanged(run):
    mention = {"entities": {"user_mentions": [{"id_str": "11"}]}}
    quoted = tweet("2", STAYS, in_reply_to_status_id_str="11", **mention)
    posts = lines([tweet("1", ENGLISH, quoted_status_id_str="11"), tweet("3", ENGLISH, quoted_status=quoted)])
    assert run("filter a.jsonl", {"a.jsonl": posts + lines([deletion("11")])})[1].decode() == posts


def test_the_public_neighbours_of_a_withdrawn_quotation_stay(run):
    reply = {"root": skeet("did:11", GONE), "parent": skeet("did:12", STAYS)}
    records = [{"post": skeet("did:1", ENGLISH), "reply": reply}, CASES["bluesky reply"][1]]
    assert json.loads(run("filter a.jsonl", {"a.jsonl": lines(records)})[1])["reply"] == reply | {
        "root": None
    }


def test_an_author_is_not_taken_for_a_deleted_post_with_the_same_number(run):
    header, kept = "id,text,quoted_text,quoted_user_id,status\r\n", f"8,{ENGLISH},{STAYS},7,ok\r\n"
    assert (
        run("filter a.csv", {"a.csv": f"{header}7,{GONE},,,deleted\r\n{kept}"})[1].decode() == header + kept
    )


def test_a_table_without_ids_waits_for_the_deletions_in_a_later_file(run):
    header, key = "text,quoted_id,quoted_text\r\n", str(10**18)
    files = {"a.csv": f"{header}{ENGLISH},{key},{GONE}\r\n", "b.jsonl": lines([deletion(key)])}
    assert run("filter a.csv b.jsonl", files)[1].decode() == f"{header}{ENGLISH},,\r\n"


def test_a_required_column_cannot_be_emptied(run, tmp_path):
    row = {"id": "1", "text": ENGLISH, "quoted_id": "11", "quoted_text": GONE}
    schema = pa.schema([pa.field(name, pa.string(), nullable=False) for name in row])
    pq.write_table(pa.Table.from_pylist([row], schema), tmp_path / "a.parquet")
    code, output, message = run(
        "filter a.parquet b.jsonl --format parquet", {"b.jsonl": lines([deletion("11")])}
    )
    assert (code, output) == (1, b"") and "a required column" in message


@pytest.mark.parametrize("rows", [2, 200])  # polars reads only the larger table.
def test_a_table_keeps_its_columns(run, tmp_path, rows):
    quoting = CASES["deleted tweet"][0]
    posts = [quoting("11", GONE), *[quoting("12", STAYS)] * (rows - 1)]
    table = pd.json_normalize(posts).to_csv(index=False)
    pl.DataFrame(posts).write_parquet(tmp_path / "a.parquet")
    files = {"a.csv": table, "events.jsonl": lines([deletion("11")])}

    expected = list(csv.reader(io.StringIO(table)))
    expected[1] = ["" if "quoted" in name else cell for name, cell in zip(*expected[:2], strict=True)]
    assert list(csv.reader(io.StringIO(run("filter a.csv events.jsonl", files)[1].decode()))) == expected

    code, output, _ = run("filter a.parquet events.jsonl --format parquet", {})
    assert code == 0
    assert pl.read_parquet(output).to_dicts() == [posts[0] | {"quoted_status": None}, *posts[1:]]
