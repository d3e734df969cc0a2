import json
import os
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from experiments.verdicts import Verdict, append_verdict, load_verdicts, read_verdicts
from tweetlang.errors import TweetlangError

POSTS = pl.DataFrame({"id": ["1", "2", "3"], "text": ["good day", "buen\u2028día\r\n", "يوم جيد"]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "reviews.jsonl"


def judge(path, row, answer, queue="disagreements", target="en"):
    append_verdict(path, Verdict(**POSTS.row(row, named=True), target=target, queue=queue, answer=answer))


def loaded(path, target="en", posts=POSTS):
    return load_verdicts(path, posts, target).rows()


def test_no_file_means_no_verdicts(path):
    assert loaded(path) == loaded(None) == []
    assert load_verdicts(path, POSTS, "en").columns == ["id", "is_target", "queue"]


def test_format_1_stays_readable(path):
    path.write_text(
        '{"format":1,"id":"1","target":"en","queue":"sample","answer":"target",'
        '"time":"2027-01-01T06:22:21+00:00","text":"good day"}\n'
    )
    assert loaded(path) == [("1", True, "sample")]


def test_the_last_answer_stands_and_undo_only_adds_a_line(path):
    for row, answer in [(0, "other"), (0, "target"), (1, "other"), (2, "skip")]:
        judge(path, row, answer)
    assert loaded(path) == [("1", True, "disagreements"), ("2", False, "disagreements")]
    before = path.read_bytes()
    judge(path, 0, "undo")
    assert loaded(path) == [("2", False, "disagreements")]
    assert path.read_bytes().startswith(before)


def test_a_correction_does_not_take_a_post_out_of_the_sample(path):
    judge(path, 0, "target", "sample")
    judge(path, 0, "other")
    assert loaded(path) == [("1", True, "sample")]


def test_the_same_id_in_another_file_is_another_post(path):
    elsewhere = pl.DataFrame({"id": ["1"], "text": ["guten Tag"]})
    judge(path, 0, "target")
    assert loaded(path, posts=elsewhere) == []
    append_verdict(
        path, Verdict(id="1", text="guten Tag", target="en", queue="disagreements", answer="other")
    )
    assert loaded(path, posts=elsewhere) == [("1", False, "disagreements")]
    assert loaded(path) == [("1", True, "disagreements")]


@pytest.mark.parametrize(
    ("asked", "answer", "queue", "wanted", "expected"),
    [
        ("en", "target", "disagreements", "es", [False]),
        ("en", "other", "disagreements", "es", []),
        ("en", "target", "sample", "es", []),
        ("id", "target", "sample", "ms", [True]),
        ("hr", "target", "disagreements", "sr", [True]),
        ("sr", "target", "disagreements", "hr", []),
        ("sr", "other", "disagreements", "hr", [False]),
    ],
)
def test_a_verdict_says_only_what_it_can_about_another_target(path, asked, answer, queue, wanted, expected):
    judge(path, 0, answer, queue, asked)
    assert [is_target for _, is_target, _ in loaded(path, wanted)] == expected


def test_a_line_torn_at_any_byte_loses_no_other_verdict(path):
    judge(path, 0, "target")
    first = len(path.read_bytes())
    judge(path, 2, "other")
    whole = path.read_bytes()
    for torn in [*(whole[:end] for end in range(first, len(whole) - 1)), whole[:first] + b"\0" * 9]:
        path.write_bytes(torn)
        assert [verdict.id for verdict in read_verdicts(path)] == ["1"]
        judge(path, 1, "other")
        assert [verdict.id for verdict in read_verdicts(path)] == ["1", "2"]


def test_a_whole_last_line_needs_no_newline(path):
    judge(path, 0, "target")
    path.write_bytes(path.read_bytes().rstrip())
    judge(path, 1, "other")
    assert len(loaded(path)) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"format":2,"anything":[]}', "line 2, is in reviews format 2: upgrade"),
        ('{"format":1,"id":\n', "line 2, is not a verdict"),
        ("id,text", "line 2, is not a verdict"),
    ],
)
def test_newer_or_damaged_lines_are_refused(path, line, message):
    judge(path, 0, "target")
    path.write_text(path.read_text() + line)
    with pytest.raises(TweetlangError, match=message):
        loaded(path)


def test_a_verdict_that_cannot_be_synced_is_reported_and_not_kept(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    judge(path, 0, "target")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TweetlangError, match="No space left"):
        judge(path, 1, "other")
    assert loaded(path) == [("1", True, "disagreements")]


def test_simultaneous_writers_lose_nothing(path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: judge(path, number % 3, "skip"), range(60)))
    assert len([json.loads(line) for line in path.read_bytes().splitlines()]) == 60
