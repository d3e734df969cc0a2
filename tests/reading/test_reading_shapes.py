"""Reading a large file quickly gives the same result as applying the rules to one record at a time.

The quick way groups the records by shape (see `tweetlang.reading.shapes`). The result is the posts, the bytes
that `filter` writes, the counts and the messages.
"""

import csv
import datetime
import gzip
import io
import json
import random
from copy import deepcopy

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tweetlang.reading import Fields, Options, read_posts, shapes
from tweetlang.reading.batch import Batch
from tweetlang.reading.platforms.descriptions import (
    CONDITIONS,
    ENVELOPES,
    PARTS,
    PLATFORMS,
    USUAL,
    paths_of,
)
from tweetlang.reading.sources import containers
from tweetlang.reading.stream import PostStream
from tweetlang.runtime.errors import TweetlangError

pytestmark = pytest.mark.slow

TEXTS = [
    "plain words",
    'a "b" \\ /\b\f\n\t, c',
    "é ж 今日 😀 \uffff \U0010ffff \x7f",
    "x" * 70,
    "@sam hi",
    "12",
]
ODD_TEXTS = [
    *(
        "",
        " ",
        "NA",
        "[removed]",
        "text",
        "1.5E+17",
        "12.0",
        "7 ",
        "'=1",
        "'@sam",
        '"quoted"',
        "a\rb",
        "a\r\nb",
    ),
    *("-1", "-1.5", "-1e5", "-x", "+", "=1", "\ta", "\0", "direct", "Private", "true", "delete", "update"),
    *("{'protected': True}", '{"text": "again"}', "This Tweet has been withheld in Germany.", "lang"),
]
ODD = [
    *ODD_TEXTS,
    None,
    0,
    7,
    -7,
    2**70,
    1.0,
    1e18,
    True,
    False,
    [],
    ["en", "de"],
    {},
    {"text": "in"},
    "\ud83d",
]
KEYS = sorted(
    {step for path in paths_of([*PLATFORMS, USUAL], [*PARTS, *CONDITIONS]) for step in path.split(".")}
    | {*ENVELOPES, "Full Text", "user.lang", "año", "limit", "error", "includes"}
)
PRIVACY = [
    "visibility",
    "Visibility",
    "protected",
    "user.protected",
    "quote.visibility",
    "is_deleted",
    "status",
]
SPLICES = [
    *(bytes([byte]) for byte in b'"\\{}[],: \t\r\n\0-+.0e1ux\x80\xc3\xff'),
    *(b"", b"\\u12", b"\\ud83d", b"\\ude00", b"\\u002b", b"null", b"tru", b"fals", b'"text":"again",'),
    *(b"\xc0\x80", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf0\x80\x80\x80", b"\xf4\x90\x80\x80", b"\xe4\xbb"),
]
OPTIONS = [
    Options(Fields(), texts_only=True, records=True),
    Options(Fields(time=True, extra=("place",), optional=True)),
    Options(Fields("place", id="likes"), texts_only=True, records=True, guard=False),
    Options(Fields(label="place", author="likes")),
]


def record(chance):
    key, text, other = str(chance.randrange(10**18)), *chance.choices(TEXTS, k=2)
    user = {
        "id": 5,
        "id_str": "5",
        "lang": "en",
        "protected": False,
        "tags": [{"text": other, "at": [-1.5e-7]}],
    }
    tweet = {"id": int(key), "id_str": key, "text": text, "user": user, "created_at": "2020-01-01"}
    status = {
        "id": key,
        "uri": f"https://a.example/{key}",
        "content": text,
        "visibility": "public",
        "account": {"id": "9"},
    }
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": key}
    kinds = [
        {"id": key, "text": text, "lang": "en"},
        tweet,
        tweet | {"retweeted_status": deepcopy(tweet) | {"text": other}},
        tweet | {"quoted_status": deepcopy(tweet)},
        {"data": {"id": key, "text": text, "referenced_tweets": [{"type": "retweeted", "text": other}]}},
        status | {"quote": deepcopy(status), "spoiler_text": other},
        {"did": "did:a", "time_us": 1, "commit": commit | {"record": {"text": text, "langs": ["en", "de"]}}},
        {"did": "did:a", "time_us": 1, "commit": commit | {"collection": "app.bsky.feed.like"}},
        {"id": key, "subreddit": "a", "title": other, "selftext": text},
        {"delete": {"status": {"id": int(key)}}},
    ]
    return chance.choice(kinds) | {"place": other, "likes": chance.randrange(1, 99)}


def objects_in(value):
    return [
        value,
        *(inner for part in value.values() if isinstance(part, dict) for inner in objects_in(part)),
    ]


def spoiled(chance, data, share=0.05):
    at = chance.randrange(len(data))
    return (
        data[:at] + chance.choice(SPLICES) + data[at + chance.randrange(2) :]
        if chance.random() < share
        else data
    )


def json_lines(chance):
    """Each oddity comes several times, so that its template is used for other records."""
    lines = []
    for _ in range(150):
        seed, odd = chance.random(), chance.random() < 0.7
        for _ in range(6):
            same, made = random.Random(seed), record(random.Random(seed))
            if odd:
                holder = same.choice(objects_in(made))
                name = same.choice(same.choice([list(holder), KEYS, PRIVACY]))
                holder[name] = deepcopy(chance.choice(same.sample(ODD + TEXTS, 2)))
            style = {
                "ensure_ascii": chance.random() < 0.5,
                "separators": chance.choice([(",", ":"), (", ", ": ")]),
            }
            data = json.dumps(made, **style).encode(errors="surrogatepass")
            # Bytes inside a field that nothing reads are not checked to be UTF-8.
            lines.append(
                spoiled(chance, data).decode(errors="replace").encode() + chance.choice([b"", b"\r"])
            )
    return "a.jsonl", b"\n".join([json.dumps(record(chance)).encode()] * 3 + lines)


def table(chance):
    def line(row):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, quoting=chance.choice([0, 0, 1])).writerow(row)
        return out.getvalue().encode()

    def cell():
        return chance.choice(ODD_TEXTS if chance.random() < 0.05 else TEXTS)

    header = [
        "id",
        "text",
        "place",
        "likes",
        "note",
        chance.choice(PRIVACY),
        chance.choice(["lang", "full_text"]),
    ]
    delimiter, other = chance.choice(",;\t"), chance.sample(header, len(header))
    rows = [[cell() for _ in header[:5]] + [chance.choice(["", "", "", cell()]), cell()] for _ in range(900)]
    rows[400:400], rows[800:800] = [header], [other]
    top = [header, *[["1", "é b", "c", "2", "d", "", "en"]] * 60]
    return "a.csv", b"".join([*map(line, top), *(spoiled(chance, line(row), 0.01) for row in rows)])


def everything(path, options):
    """Return all that was read, and how many posts were read by shape."""
    stream, posts, withdrawals, by_shape = PostStream(path, options), [], [], []
    finish = Batch.finish

    def counting(batch, options):
        by_shape.extend(len(group["line"]) for group in batch.groups)
        finish(batch, options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Batch, "finish", counting)
        try:
            for batch in stream:
                values = {role: [value or None for value in batch.column(role)] for role in options.roles}
                if "own" in values:  # A field's name matters only where the field has a value.
                    pairs = zip(values["own"], values["own_field"], strict=True)
                    values["own_field"] = [own and field for own, field in pairs]
                columns = list(values.values())
                if options.records:
                    columns.append(batch.records())
                posts += zip(batch.ids(), *columns, strict=True)
                withdrawals += sorted(batch.withdrawals, key=lambda each: each.line)
        except TweetlangError as error:
            posts.append(str(error))
    return (posts, withdrawals, stream.report), sum(by_shape)


def assert_same(path, options, share):
    found, by_shape = everything(path, options)
    expected = everything(path, Options(**vars(options) | {"one_by_one": True}))[0]
    for ours, theirs in zip(found[0], expected[0], strict=True):
        assert ours == theirs
    for ours, theirs in zip(found[1], expected[1], strict=True):
        assert ours == theirs
    assert found[2] == expected[2]
    assert by_shape > share * len(found[0])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("make", [json_lines, table])
def test_odd_and_broken_rows(tmp_path, monkeypatch, make, seed):
    monkeypatch.setattr(containers, "CHUNK_BYTES", 2 ** (13 + seed % 4))
    monkeypatch.setattr("tweetlang.reading.formats.delimited._SLOW_BYTES", 200)
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    name, data = make(random.Random(seed))
    (tmp_path / name).write_bytes(gzip.compress(data, 1)[:-9] if seed % 3 == 0 else data)
    assert_same(tmp_path / name, OPTIONS[seed % 4], 0.1)


@pytest.mark.parametrize("options", [OPTIONS[0], Options(Fields(time=True))])
def test_twitter_v1_with_retweets_and_quotes(tmp_path, monkeypatch, options):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    user = {"id_str": "5", "protected": False, "lang": "en"}
    tweet = {
        "id_str": "1",
        "text": "a",
        "user": user,
        "retweet_count": 0,
        "favorited": False,
        "truncated": False,
    }
    tweet |= {"lang": "de", "created_at": "2020-01-01"}
    changes = [
        {},
        {"lang": None, "user": user | {"lang": ""}},
        {"extended_tweet": {"full_text": "b"}},
        {"full_text": "c", "edit_history": {"initial_tweet_id": "0"}},
        {"user": user | {"protected": True}},
        {"withheld_in_countries": ["XY"]},
        {"visibility": "direct"},
        {"text": "This Tweet has been withheld in Germany."},
        {"text": None},
    ]
    tweets = [tweet | change for change in changes]
    records = [
        *tweets,
        {"delete": {"status": {"id_str": "1"}}},
        {"user_delete": {"id": 5}},
        record(random.Random(0)),
    ]
    records += [tweet | {key: each} for key in ("retweeted_status", "quoted_status") for each in tweets]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_same(tmp_path / "a.jsonl", options, 0.4)


@pytest.mark.parametrize("times", [1, 150])
@pytest.mark.parametrize(
    "added",
    [
        {"is_deleted": True},
        {"collector": {"privacy": "friends"}},
        {"user": {"id_str": "6", "is_suspended": True}},
        {"extended_tweet": {"full_text": "secret", "hidden": True}},
        {"user": "{'id': 6, 'protected': True}"},
        {"collector": [{"raw": '{"visibility": "direct"}'}]},
    ],
)
def test_a_collectors_privacy_field_counts_late_in_a_v1_file(tmp_path, monkeypatch, added, times):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    tweet = {"text": "a", "user": {"id_str": "5"}, "retweet_count": 0, "favorited": False, "truncated": False}
    tweets = [tweet] * 3 + [tweet | {"text": "secret"} | added] * times + [tweet | {"collected": 1}]
    lines = (json.dumps(each | {"id_str": str(number)}) for number, each in enumerate(tweets))
    (tmp_path / "a.jsonl").write_text("\n".join(lines) + "\n")
    assert read_posts(tmp_path / "a.jsonl").posts["text"].to_list() == ["a"] * 4


@pytest.mark.parametrize("options", OPTIONS[:2])
def test_parquet_with_nested_columns(tmp_path, options):
    rows = range(300)
    columns = {
        "id": [2**62 + n for n in rows],
        "text": [[*TEXTS, None, "\0\x1f\u2028"][n % 8] for n in rows],
        "created_at": pa.array(
            [[0, 10**3, 10**6, 1234567891, None][n % 5] for n in rows], pa.timestamp("us", "UTC")
        ),
        "day": [datetime.date(2020, 1, 1 + n % 9) for n in rows],
        "score": [[1.0, -0.25, float("nan"), 1 / 3][n % 4] for n in rows],
        "user": [{"langs": ["en"], "protected": n % 7 == 0} for n in rows],
        "langs": [[["en"], ["de", "en"], [], None][n % 4] for n in rows],
        "labels": [[{"val": "!hide" if n % 11 == 0 else "art"}] * (n % 3) for n in rows],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert_same(tmp_path / "a.parquet", options, 0.5)


@pytest.mark.parametrize("key", ['a "b"', "a\\b", "a\nb"])
def test_a_key_that_no_struct_can_have_slows_only_its_own_records(tmp_path, monkeypatch, key):
    monkeypatch.setattr(shapes, "SMALLEST_BYTES", 0)
    records = [{"text": "secret", key: {"visibility": "direct"}}, *[{"text": "a", "likes": 1}] * 9]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_same(tmp_path / "a.jsonl", OPTIONS[0], 0.9)


def test_keys_that_never_repeat_are_read_all_the_same(tmp_path):
    wide = {"text": "wide", "map": dict.fromkeys(range(40_000), 1)}
    records = [wide] * 3 + [{"text": f"post {n}", "likes": {f"user{n}": 1}} for n in range(2000)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_same(tmp_path / "a.jsonl", OPTIONS[0], 0.01)


@pytest.mark.parametrize("options", [*OPTIONS[:2], Options(Fields(time=True))])
def test_the_real_stream(real_data, tmp_path, options):
    with gzip.open(real_data / "stream" / "2013-2018.jsonl.gz") as stream:
        (tmp_path / "a.jsonl").write_bytes(b"".join(stream.readlines()[::10]))
    assert_same(tmp_path / "a.jsonl", options, 0.8)
