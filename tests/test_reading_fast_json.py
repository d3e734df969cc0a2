"""Skimming gives what decoding gives."""

import gzip
import json
import mmap
import random
from copy import copy

import numpy as np
import pytest

from tweetlang.reading import Fields, containers, fast_json, tweet_lines
from tweetlang.reading.formats import Options
from tweetlang.reading.stream import PostStream
from tweetlang.text.packing import LONGEST_TEXT, pack

WITHHELD = "This Tweet has been withheld in Germany."
TEXTS = [
    "plain words",
    'a "b" \\ /\b\f\n\r\t\0',
    "é ж 今日 😀 \uffff \U0010ffff \x7f",
    "",
    WITHHELD,
    "x" * 70,
]
ODD = [
    None,
    "",
    "NA",
    "1.5E+17",
    0,
    7,
    -7,
    2**70,
    1.0,
    True,
    False,
    [],
    ["DE"],
    {},
    {"text": "inner"},
    "\ud83d",
]
SPLICES = [
    *(bytes([byte]) for byte in b'"\\{}[],: \t\r\n\0-+.0e1ux\x80\xc3\xff'),
    *(b"", b"\\u12", b"\\ud83d", b"\\ude00", b"\\u002b", b"null", b"tru", b"fals", b'"text":"again",'),
    *(b"\xc0\x80", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf0\x80\x80\x80", b"\xf4\x90\x80\x80", b"\xe4\xbb"),
]
OTHER_LINES = [
    b'{"id":1,"user":{"lang":"en"},"text":"new","extended_tweet":{"full_text":"old"},"extended_tweet":{}}',
    *(
        b'{"id":1,"user":{"lang":"en"},"text":"a","n":%b}' % number
        for number in b"- 01 1. 1e+ .5 -0 1E5".split()
    ),
    *(b"", b"17", b"[]", b"{}", b'{"limit":{"track":1}}', b'{"delete":{"status":{"id":1}}}'),
    *(b'{"delete":[]}', b'{"delete":{},"text":"no notice"}', b'{"delete":{},"delete":{}}'),
    b'{"id":1,"user":{"lang":"en"},"text":"deep","a":%b}' % (b"[" * 70 + b"]" * 70),
    b'{"id":1,"user":{"lang":"en"},"te\\u0078t":"an escaped name"}',
    b'{"id":1,"user":{"lang":"en"},"text":"%b"}' % (b"long, \\n" * 6000),
]
OTHER_POSTS = [
    b'{"statuses":[{"text":"one"},{"text":"two"}]}',
    b'{"id":"1","text":"v2","edit_history_tweet_ids":["1"]}',
    b'{"text":"for you","sender_id":1,"recipient_id":2}',
]


def tweet(chance, oddness, depth=0):
    number = chance.randrange(10**18)
    record = {
        "id": number,
        "id_str": str(number),
        "text": chance.choice(TEXTS),
        "user": {"id": 5, "id_str": "5", "lang": "en", "name": chance.choice(TEXTS), "text": "not this"},
        "entities": {"tags": [{"text": "nor this", "at": [0, -1.5e-7, 1e22]}], "user": {}, "urls": []},
        "test": [True, False, None],
    }
    extras = {"full_text": chance.choice(TEXTS), "extended_tweet": {"full_text": chance.choice(TEXTS)}}
    if depth < 2:
        extras["retweeted_status"] = tweet(chance, oddness, depth + 1)
    record |= {name: value for name, value in extras.items() if chance.random() < 0.3 - 0.25 * depth}
    while chance.random() < oddness:
        holder = chance.choice([part for part in (record, *record.values()) if isinstance(part, dict)])
        name = chance.choice([*holder, "lang", "withheld_scope", "withheld_in_countries", "delete"])
        holder[name] = copy(chance.choice(ODD))
        if chance.random() < 0.3:
            del holder[name]
    return dict(chance.sample(list(record.items()), len(record)))


def line(chance, oddness):
    if chance.random() < oddness / 5:
        return chance.choice(OTHER_POSTS if chance.random() < 0.1 else OTHER_LINES)
    style = {"ensure_ascii": chance.random() < 0.5, "separators": chance.choice([(",", ":"), (", ", ": ")])}
    data = json.dumps(tweet(chance, oddness), **style).encode(errors="surrogatepass")
    if chance.random() < oddness:
        at = chance.randrange(len(data))
        data = data[:at] + chance.choice(SPLICES) + data[at + chance.randrange(2) :]
    return data + chance.choice([b"", b"\r"])


def everything(path, **options):
    stream, posts, skimmed = PostStream(path, Options(Fields(), **options)), [], 0
    for batch in stream:
        texts = batch.texts()
        posts += zip(batch.ids(), texts, map(bytes, batch.records()), strict=True)
        if not isinstance(texts, list):
            skimmed += len(texts)
            ours, plain = texts.packed(), pack(list(texts))
            assert np.array_equal(ours.lengths, plain.lengths)
            assert np.array_equal(ours.points[: ours.lengths.sum()], plain.points)
    return (posts, stream.report), skimmed


@pytest.mark.parametrize("seed", range(12))
def test_fast_json_gives_the_same_posts_counts_and_messages(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(containers, "CHUNK_BYTES", mmap.ALLOCATIONGRANULARITY)
    monkeypatch.setattr(tweet_lines, "DECODED_BYTES", 1000)
    monkeypatch.setattr(fast_json, "_LINES_AT_ONCE", 1 + seed)
    chance = random.Random(seed)
    data = b"\n".join(line(chance, 0.3 * (number > 20)) for number in range(1500))
    path = tmp_path / "a.jsonl"
    path.write_bytes(gzip.compress(data, 1)[: -seed or None] if seed % 3 == 0 else data)
    found, skimmed = everything(path, texts_only=True, workers=1 + seed % 2)
    assert found == everything(path)[0]
    assert skimmed > len(found[0]) / 4 and found[1].unreadable and found[1].notices


def test_long_texts_and_lines_are_skimmed_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "CHUNK_BYTES", 2**18)
    texts = ["é" * LONGEST_TEXT, "short", "a b" * 3 * LONGEST_TEXT, "😀" * (LONGEST_TEXT + 1)] * 5
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"id": 1, "user": {"lang": "en"}, "text": t}) + "\n" for t in texts))
    (posts, _), skimmed = everything(path, texts_only=True)
    assert ([text for _, text, _ in posts], skimmed > 10) == (texts, True)


def test_the_real_stream_is_skimmed(real_data):
    path = real_data / "stream" / "2013-2018.jsonl.gz"
    found, skimmed = everything(path, texts_only=True, workers=2)
    assert found == everything(path)[0]
    assert skimmed > 0.9 * len(found[0])
