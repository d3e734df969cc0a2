"""Finding files, unpacking archives, surviving damage, and the limits on size."""

import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from backports import zstd

from tweetlang.reading import find_files, read_posts
from tweetlang.reading.limits import MAX_DEPTH, MAX_OBJECTS, MAX_RECORD_BYTES
from tweetlang.runtime.errors import TweetlangError

RECORDS = [{"id": str(n), "text": random.Random(n).randbytes(40).hex(), "lang": "en"} for n in range(200)]
ROWS = [(record["id"], record["text"]) for record in RECORDS]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


LINES = as_lines(RECORDS)


def tarred(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def in_parts(compress):
    return [compress(as_lines(RECORDS[start : start + 20])) for start in range(0, 200, 20)]


PACKED = {
    "gz": gzip.compress(LINES),
    "xz": lzma.compress(LINES),
    "joined gz": b"".join(in_parts(gzip.compress)),
    "joined bz2": b"".join(in_parts(bz2.compress)),
    "joined zst": b"".join(in_parts(zstd.compress)),
    "tar": tarred({"./a.json": LINES}),
    "tar.gz": gzip.compress(tarred({"a.json": LINES})),
    "tar of bz2": tarred({f"01/{n}.json.bz2": part for n, part in enumerate(in_parts(bz2.compress))}),
    "mac zip": zipped({"d/": b"", "__MACOSX/d/._a.json": b"\0\5\26\7", "d/a.json": LINES}),
    "zip in tar": tarred({"a.zip": zipped({"a.json.gz": gzip.compress(LINES)})}),
}


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="posts"):
        (tmp_path / name).write_bytes(content)
        return read_posts(tmp_path / name)

    return save_and_read


def rows(corpus):
    return corpus.posts.select("id", "text").rows()


@pytest.mark.parametrize("kind", PACKED)
def test_packing_is_recognised_by_content(read, kind):
    corpus = read(PACKED[kind])
    assert rows(corpus) == ROWS
    assert corpus.report.omissions() == []


@pytest.mark.parametrize("kind", PACKED)
def test_a_cut_off_archive_yields_what_it_has(read, kind):
    whole = PACKED[kind].rstrip(b"\0")
    corpus = read(whole[: len(whole) * 2 // 3])
    assert 100 < len(corpus.posts) < 200
    assert rows(corpus) == ROWS[: len(corpus.posts)]
    assert "is cut off" in corpus.report.damaged[0]


@pytest.mark.parametrize("kind", PACKED)
def test_damage_anywhere_is_reported_or_harmless(read, kind):
    chance = random.Random(kind)
    for _ in range(25):
        damaged = bytearray(PACKED[kind])
        place = chance.randrange(len(damaged))
        damaged[place : place + chance.choice([1, 50, 10**6])] = chance.randbytes(chance.choice([0, 1, 50]))
        try:
            corpus = read(bytes(damaged))
        except TweetlangError:
            continue
        assert len(corpus.posts) == 200 or corpus.report.omissions()


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document", [RECORDS, {"meta": {"data": []}, "statuses": RECORDS}], ids=["array", "reply"]
)
def test_a_cut_off_document_yields_what_it_has(read, document, indent):
    whole = json.dumps(document, indent=indent).encode()
    corpus = read(whole[: whole.index(RECORDS[150]["text"].encode()) + 5])
    assert rows(corpus) == ROWS[:150]
    assert corpus.report.unreadable == 1


def test_one_broken_object_in_an_indented_array_costs_only_itself(read):
    corpus = read(json.dumps(RECORDS, indent=2).replace('"id": "3",', '"id": oops').encode())
    assert rows(corpus) == ROWS[:3] + ROWS[4:]
    assert corpus.report.skipped[0].endswith("line 17: not valid JSON")


@pytest.mark.parametrize("first", [b'ext": "end of a cut record"}\n', b"Connected.\n", b'{"id": 1,\n'])
def test_a_broken_first_line_costs_only_itself(read, first):
    corpus = read(first + LINES)
    assert (rows(corpus), corpus.report.unreadable) == (ROWS, 1)


def test_a_note_above_a_document_costs_only_itself(read):
    corpus = read(b"// saved in May\n" + json.dumps(RECORDS, indent=2).encode(), "a.json")
    assert (rows(corpus), corpus.report.unreadable) == (ROWS, 1)


@pytest.mark.slow
def test_a_document_may_be_larger_than_a_record(read):
    records = [record | {"padding": "x" * (MAX_RECORD_BYTES // 150)} for record in RECORDS]
    corpus = read(json.dumps({"type": "outbox", "orderedItems": records, "next": {"page": [2]}}).encode())
    assert (rows(corpus), corpus.report.unreadable) == (ROWS, 0)


@pytest.mark.parametrize(("start", "end"), [(b"", b"\n"), (b"[\n", b",\n")], ids=["lines", "document"])
@pytest.mark.slow
def test_an_oversized_record_is_skipped_in_bounded_memory(read, start, end):
    giant = gzip.compress(b"a" * MAX_RECORD_BYTES, 1) * 10
    packed = gzip.compress(start + b'{"text": "') + giant + gzip.compress(b'"}' + end + LINES)
    read(LINES)
    tracemalloc.start()
    corpus = read(packed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows(corpus) == ROWS
    assert "limit of 16 MiB" in corpus.report.skipped[0]
    assert peak < 6 * MAX_RECORD_BYTES


@pytest.mark.parametrize(("depth", "unreadable"), [(MAX_DEPTH - 1, 0), (MAX_DEPTH, 1), (200_000, 1)])
@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_nesting_has_a_limit(read, depth, unreadable, opening, closing):
    report = read(LINES + b'{"text": "[[[", "a": ' + opening * depth + b"1" + closing * depth + b"}\n").report
    assert (report.posts, report.unreadable) == (201 - unreadable, unreadable)
    assert all("limit of 500 levels" in entry for entry in report.skipped)


def test_packing_has_a_limit(read):
    content = LINES
    for _ in range(12):
        content = gzip.compress(content)
    with pytest.raises(TweetlangError, match="limit of 8 layers"):
        read(content)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.jsonl", "No posts"),
        (b'{"delete": {}}\n', "a.jsonl", "only 1 notice"),
        (LINES[:1000] + b"\n{oops" * 50, "a.jsonl", "records are unreadable, the first at line"),
        (b'{"name": "x", "meta": 1}\n', "a.jsonl", "among: name, meta.*--text"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a.png", "binary"),
        (LINES.decode().encode("utf-16-le"), "a.jsonl", "UTF-16"),
        (b"<html>Not found</html>", "a.json", "neither JSON nor a table"),
        (b"[" * 100_000, "a.json", "limit of 500 levels"),
        (gzip.compress(b'[{"text": "') + gzip.compress(b"a" * 2**24, 1) * 20, "a.gz", "limit of 16 MiB"),
        (b"SQLite format 3\0", "a.db", "SQLite database .export"),
        (b":\xa2eroots\x81\xd8", "a.car", "CAR file"),
        (b"PAR1\x15 and no more", "a.parquet", "Parquet"),
        (zipped({"word/document.xml": b""}), "a.xlsx", "Excel"),
        (zipped({"a.md": b"# Notes"}), "a.zip", "None of the files holds posts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.slow
def test_what_is_not_posts_stops_with_its_cause(read, content, name, cause):
    with pytest.raises(TweetlangError, match=cause):
        read(content, name)


def test_a_folder_passes_over_its_readme_and_settings_and_ids_survive_a_move(tmp_path):
    folder = tmp_path / "here"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.jsonl").write_text('{"text": "one"}\n\n{"text": "two"}\n')
    (folder / "sub" / "a.jsonl").write_text('[{"text": "three"}, {"text": "four"}]')
    (folder / "README.md").write_text('{"text": "an example"}\n')
    (folder / "settings.json").write_text('{"query": "cats"}\n')
    corpus = read_posts(folder)
    assert corpus.posts["id"].to_list() == ["a.jsonl:1", "a.jsonl:3", "sub/a.jsonl:1", "sub/a.jsonl:1#2"]
    assert (corpus.report.files_passed_over, corpus.report.unreadable) == (2, 0)
    assert read_posts(folder.rename(tmp_path / "there")).posts.equals(corpus.posts)


def test_finding_files(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("b.json", "a.json", "[ab].json", ".DS_Store"):
        (tmp_path / name).touch()
    assert [path.name for path in find_files("~")] == ["[ab].json", "a.json", "b.json"]
    assert [path.name for path in find_files(["~/?.json", "~/a.json"])] == ["a.json", "b.json"]
    assert [path.name for path in find_files("~/[ab].json")] == ["[ab].json"]
    with pytest.raises(TweetlangError, match="No file or folder matches"):
        find_files("~/*.csv")


@pytest.mark.parametrize("source", [".", "**/*.jsonl"])
def test_a_working_folder_gives_its_posts_and_not_its_runs(tmp_path, source):
    posts = ["a.jsonl", "shop/reviews.jsonl", "shop/production/b.jsonl", "production-logs/c.jsonl"]
    named_pin = ["production-es/card.json", "production-es/model.npz"]
    for name in [
        *posts,
        *named_pin,
        "mlflow.db",
        "reviews.jsonl",
        "mlruns/1/labels.jsonl",
        "pins/1/card.jsonl",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_files(tmp_path / source) == sorted(tmp_path / name for name in posts)
    assert find_files(tmp_path / "mlruns") == [tmp_path / "mlruns/1/labels.jsonl"]


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("broken", [0, 3, 199])
def test_one_broken_object_in_a_one_line_array_costs_only_itself(read, broken, wrapped):
    records = [
        record | {"tags": [{"id": 1, "a": 2}, {"id": 3, "a": 4}], "x": "y" * 400} for record in RECORDS
    ]
    whole = json.dumps({"data": records, "meta": {}} if wrapped else records)
    corpus = read(whole.replace(RECORDS[broken]["text"], 'a "quote').encode())
    assert (rows(corpus), corpus.report.unreadable) == (ROWS[:broken] + ROWS[broken + 1 :], 1)


def test_records_lost_with_a_broken_one_are_reported(read):
    unlike = [{f"key{n}": n, "text": f"post {n}"} for n in range(9)]
    corpus = read(json.dumps(unlike).replace("post 3", 'a "quote').encode())
    assert "bytes were skipped, which may hold more records" in corpus.report.skipped[0]


def test_a_line_of_very_many_objects_is_not_decoded(read):
    report = read(LINES + b"[" + b"{}," * MAX_OBJECTS + b"{}]\n").report
    assert (report.posts, report.unreadable) == (200, 1)
    assert "limit of 500,000 objects" in report.skipped[0]


def test_links_are_followed_and_what_cannot_be_opened_is_reported(tmp_path, monkeypatch):
    for folder in ("posts/closed", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "elsewhere/a.jsonl").write_bytes(LINES)
    for link, target in {"linked": "../elsewhere", "loop": ".", "gone.jsonl": "nowhere"}.items():
        (tmp_path / "posts" / link).symlink_to(target)
    iterdir = Path.iterdir

    def refuse_one(folder):  # chmod would not stop root
        if folder.name == "closed":
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", refuse_one)
    corpus = read_posts(tmp_path / "posts")
    assert (rows(corpus), corpus.report.repeats) == (ROWS, 0)
    assert [entry.rpartition("/")[2] for entry in corpus.report.passed_over] == [
        "closed: Permission denied",
        "gone.jsonl: it is a link that leads nowhere",
    ]


@pytest.mark.parametrize("source", [".", "*.jsonl"])
def test_a_file_of_reviews_among_the_posts_is_not_read(tmp_path, source):
    (tmp_path / "a.jsonl").write_bytes(LINES)
    verdict = {"format": 1, "id": "1", "queue": "sample", "answer": "other", "text": "quoted"}
    (tmp_path / "mine.jsonl").write_bytes(as_lines([verdict]))
    assert find_files(tmp_path / source) == [tmp_path / "a.jsonl"]
