"""Each short cut gives what the general path gives."""

import csv
import io
import json
import random

import pytest

from tweetlang.reading import Fields, containers, delimited, envelopes, events, platforms
from tweetlang.reading.columns import NESTED
from tweetlang.reading.formats import Options
from tweetlang.reading.stream import PostStream
from tweetlang.runtime.errors import TweetlangError

USUAL = ["id", "lang", "user.lang", "author", "body", "words", "likes", "Post Id"]
RARE = sorted(
    {*platforms.MARKS, *events.MARKS, *NESTED, "full_text", "content", "data", "columns", "author_id"}
)
STRINGS = [
    *(
        "good day",
        "12",
        "en",
        "",
        " ",
        "NA",
        "text",
        "direct",
        "1.5E+17",
        "'=1",
        "'@sam hi",
        '"quoted"',
        "é, ж",
    ),
    *(
        "a\nb",
        "a\rb",
        "a\tb\n1\t2",
        "<U+4ECA>",
        "\\u00e9",
        "<p>html</p>",
        "This Tweet has been withheld in X",
    ),
]
VALUES = [
    *STRINGS,
    None,
    5,
    1.0,
    1e18,
    True,
    [],
    ["en"],
    {},
    {"id": 1, "id_str": "1", "lang": "en", "text": "in"},
]
FIELDS = [Fields()] * 3 + [Fields("words"), Fields(id="likes"), Fields("text", id="id"), Fields(label="lang")]


def names(chance):
    chosen = [
        "text",
        *chance.sample(USUAL, chance.randrange(8)),
        *chance.sample(RARE, chance.choice([0, 0, 1, 2])),
    ]
    return chance.sample(chosen, len(chosen))


def spoiled(chance, data):
    """One time in ten, with a byte changed."""
    at = chance.randrange(len(data))
    splice = chance.choice([b"", b'"', b"\r", b"\n", b",", b"\t", b"\xff"])
    return data[:at] + splice + data[at + 1 :] if chance.random() < 0.1 else data


def json_lines(chance):
    records = ({name: chance.choice(VALUES) for name in names(chance)} for _ in range(100))
    return "a.jsonl", b"".join(json.dumps(record | {"words": "some"}).encode() + b"\n" for record in records)


def table(chance):
    def line(row):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter).writerow(row)
        return out.getvalue().encode()

    header, delimiter = names(chance), chance.choice(",\t")
    rows = [["é"] * len(header), *(chance.choices(STRINGS, k=len(header)) for _ in range(60)), header]
    return "a.csv", line(header) + b"".join(spoiled(chance, line(row)) for row in rows)


def jetstream(chance):
    def event():
        collection = f"app.bsky.feed.{chance.choice(['post', 'like'])}"
        record = {"$type": collection, "text": "hello", "subject": "at://a/app.bsky.feed.post/1"}
        commit = {"collection": collection, "rkey": "1", "record": record}
        event = {"did": "did:a", "time_us": 1, "kind": "commit", "commit": commit}
        if chance.random() < 0.3:
            holder = chance.choice([event, commit, record])
            holder[chance.choice([*holder, "text", "visibility"])] = chance.choice(
                [*VALUES, "app.bsky.feed.post"]
            )
        return spoiled(chance, json.dumps(event).encode())

    return "a.jsonl", b"\n".join(event() for _ in range(100))


def everything(path, fields):
    stream = PostStream(path, Options(fields))
    try:
        return [(batch.first_line, batch.posts, batch.fields_found) for batch in stream], stream.report
    except TweetlangError as error:
        return str(error)


@pytest.mark.parametrize(
    ("make", "owner", "short_cut"),
    [
        (json_lines, envelopes, "flat_reader"),
        (table, envelopes, "flat_reader"),
        (table, delimited, "_is_sound"),
        (jetstream, events, "is_jetstream_notice"),
    ],
)
def test_a_short_cut_changes_no_post_count_or_message(tmp_path, monkeypatch, make, owner, short_cut):
    def watched(*arguments):
        taken.append(original(*arguments))
        return taken[-1]

    monkeypatch.setattr(containers, "CHUNK_BYTES", 700)
    original, taken, files_read = getattr(owner, short_cut), [], 0
    for seed in range(150):
        chance = random.Random(seed)
        (name, data), fields = make(chance), chance.choice(FIELDS)
        (tmp_path / name).write_bytes(data)
        monkeypatch.setattr(owner, short_cut, lambda *_: None)
        expected = everything(tmp_path / name, fields)
        monkeypatch.setattr(owner, short_cut, watched)
        assert everything(tmp_path / name, fields) == expected, seed
        files_read += not isinstance(expected, str)
    assert files_read > 50 and sum(map(bool, taken)) > len(taken) / 5
