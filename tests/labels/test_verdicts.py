import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import polars as pl
import pytest

from tweetlang.labels.sampling import shuffled
from tweetlang.labels.verdicts import Verdict, append_verdict, load_verdicts, read_verdicts, sample_reach
from tweetlang.runtime.errors import TweetlangError

POSTS = pl.DataFrame({"id": ["1", "2", "3"], "text": ["good day", "buen\u2028día\r\n", "يوم جيد"]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "reviews.jsonl"


def judge(path, row, answer, queue="disagreements", target="en", posts=POSTS, **more):
    verdict = Verdict(**posts.row(row, named=True), target=target, queue=queue, answer=answer, **more)
    append_verdict(path, verdict)
    return verdict


def format_1(*answers, minute=0):
    lines = [
        {"format": 1, "id": "1", "target": "en", "queue": "sample", "answer": answer}
        | {"time": f"2027-01-01T06:{minute:02}:{second:02}+00:00", "text": "good day"}
        for second, answer in enumerate(answers)
    ]
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def loaded(path, target="en", posts=POSTS):
    return load_verdicts(path, posts, target).rows()


def test_no_file_means_no_verdicts(path):
    assert loaded(path) == loaded(None) == []
    assert load_verdicts(path, POSTS, "en").columns == ["id", "language", "queue"]


def test_format_1_stays_readable(path):
    path.write_text(
        '{"format":1,"id":"1","target":"en","queue":"sample","answer":"target",'
        '"time":"2027-01-01T06:22:21+00:00","text":"good day"}\n'
    )
    assert loaded(path) == [("1", "en", "sample")]


def test_format_2_stays_readable_beside_the_teach_queue(path):
    path.write_text(
        '{"format":2,"id":"1","target":"all","queue":"kept","answer":"language","language":"de",'
        '"undoes":null,"time":"2027-01-01T06:22:21.000001+00:00","text":"good day"}\n'
    )
    assert judge(path, 1, "language", "teach", language="es").format == 4
    assert loaded(path) == [("1", "de", "kept"), ("2", "es", "teach")]


def test_the_last_answer_stands_and_undo_only_adds_a_line(path):
    for row, answer in [(0, "other"), (0, "target"), (1, "other"), (2, "skip")]:
        judge(path, row, answer)
    assert loaded(path) == [("1", "en", "disagreements"), ("2", "not-en", "disagreements")]
    before = path.read_bytes()
    judge(path, 0, "undo")
    judge(path, 0, "undo")
    assert loaded(path) == [("2", "not-en", "disagreements")]
    assert path.read_bytes().startswith(before)


def test_a_correction_does_not_take_a_post_out_of_the_sample(path):
    judge(path, 0, "target", "sample")
    judge(path, 0, "other")
    assert loaded(path) == [("1", "en", "sample")]


def test_the_same_id_in_another_file_is_another_post(path):
    elsewhere = pl.DataFrame({"id": ["1"], "text": ["guten Tag"]})
    judge(path, 0, "target")
    assert loaded(path, posts=elsewhere) == []
    append_verdict(
        path, Verdict(id="1", text="guten Tag", target="en", queue="disagreements", answer="other")
    )
    assert loaded(path, posts=elsewhere) == [("1", "not-en", "disagreements")]
    assert loaded(path) == [("1", "en", "disagreements")]


@pytest.mark.parametrize(
    ("asked", "answer", "queue", "wanted", "expected"),
    [
        ("en", "target", "disagreements", "es", ["en"]),
        ("en", "other", "disagreements", "es", []),
        ("en", "target", "sample", "es", []),
        ("id", "target", "sample", "ms", []),
        ("hr", "target", "disagreements", "sr", ["hr"]),
        ("sr", "target", "disagreements", "hr", ["sr"]),
        ("sr", "other", "disagreements", "hr", []),
        ("en", "target", "kept", "all", ["en"]),
        ("en", "other", "kept", "all", ["not-en"]),
        ("en", "other", "sample", "all", []),
        ("en", "target", "sample", "all", []),
    ],
)
def test_a_verdict_says_only_what_it_can_about_another_target(path, asked, answer, queue, wanted, expected):
    judge(path, 0, answer, queue, asked)
    assert [language for _, language, _ in loaded(path, wanted)] == expected


@pytest.mark.parametrize("target", ["all", "de", "en"])
def test_a_named_language_answers_every_question(path, target):
    judge(path, 0, "language", "sample", "all", language="en")
    judge(path, 1, "language", "disagreements", "all", language="es")
    assert loaded(path, target) == [("1", "en", "sample"), ("2", "es", "disagreements")]


@pytest.mark.parametrize(
    "second", [["skip"], ["other", "undo"], ["skip", "undo"], ["target", "undo", "skip"]]
)
def test_joined_files_keep_a_verdict_that_the_other_person_skipped_or_undid(path, second):
    files = [format_1("target"), format_1(*second, minute=1)]
    for joined in ("".join(files), "".join(reversed(files))):
        path.write_text(joined)
        assert loaded(path) == [("1", "en", "sample")]


def test_an_undo_withdraws_its_own_line_wherever_and_however_often_that_stands(path):
    path.write_text(format_1("target"))
    mistake = judge(path, 0, "other", "sample")
    earlier_copy = path.read_text()
    for _ in range(2):
        judge(path, 0, "undo", "sample", undoes=mistake.time)
    path.write_text(path.read_text() + earlier_copy)
    assert loaded(path) == [("1", "en", "sample")]
    judge(path, 0, "undo", "sample", undoes=read_verdicts(path)[0].time)
    assert loaded(path) == []


def test_files_that_an_editor_saved_can_be_joined(path):
    path.write_text("\ufeff" + format_1("skip").replace("\n", "\r\n\n") + format_1("other", minute=1).strip())
    path.write_text(path.read_text() + format_1("target", minute=2))
    assert loaded(path) == [("1", "en", "sample")]


def test_a_correction_covers_its_copies_in_any_file(path):
    texts = ["RT @a: Good day", "good day https://example.org/1", "good day to you", "😀"]
    boosts = pl.DataFrame({"id": list("abcd"), "text": texts})
    judge(path, 0, "target", "kept")
    assert loaded(path, posts=boosts) == [("a", "en", "copy"), ("b", "en", "copy")]
    assert loaded(path, posts=pl.concat([POSTS, boosts]))[0] == ("1", "en", "kept")


def test_copies_join_the_sample_only_in_their_turn(path):
    texts = [
        "a much boosted post",
        *(f"post {first}{second}" for first in "abcdefghij" for second in "klmnopqrst"),
    ]
    order = shuffled(pl.DataFrame({"text": texts + texts[:1] * 99}).with_row_index("id").cast(pl.String))
    last = order["text"].head(40).is_first_distinct().arg_true().to_list()
    for row in last:
        judge(path, row, "target", "sample", posts=order)
    verdicts = load_verdicts(path, order, "en")
    assert set(verdicts.filter(queue="sample")["id"]) == set(order["id"].head(last[-1] + 1))
    assert set(verdicts["id"]) >= set(order.filter(text=texts[0])["id"])
    assert loaded(path, posts=order.tail(100)) == []


def test_a_sample_does_not_reach_added_posts_until_they_have_their_share(path):
    texts = ["😀", *(" ".join(letters) for letters in product("bcdfghjklm", repeat=3))] * 2
    grown = pl.DataFrame({"text": texts}).with_row_index("id").cast(pl.String)
    first = grown.filter(pl.col("text") < "g")

    def review(posts, count):
        queue = shuffled(posts.filter(pl.col("text") != "😀")).unique("text", maintain_order=True)
        for row in range(count):
            judge(path, row, "target" if row % 5 else "skip", "sample", posts=queue)

    assert sample_reach(path, grown, "en") == 1
    review(first, 60)
    assert sample_reach(path, first, "en") == sample_reach(path, grown, "es") == 1
    assert sample_reach(path, grown, "en") == pytest.approx(0.4, abs=0.1)
    review(grown, 250)
    assert sample_reach(path, grown, "en") == 1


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
        ('{"format":5,"anything":[]}', "line 2, is in reviews format 5: upgrade"),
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
    assert loaded(path) == [("1", "en", "disagreements")]


def test_simultaneous_writers_lose_nothing(path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: judge(path, number % 3, "skip"), range(60)))
    assert len([json.loads(line) for line in path.read_bytes().splitlines()]) == 60
