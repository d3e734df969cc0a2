"""The command `split`, and its care not to overwrite files. A draft is an unfinished `.part` file."""

import gzip
import signal
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import ENGLISH, NO, SPANISH, YES, many, run, start

import tweetlang

__all__ = ["many", "run", "start"]

WORDLESS = b' {"id": 3,  "text": "1234"}\r\n'
POSTS = YES + b"\n" + NO + b"\n" + WORDLESS + b'{"delete": {}}\n' + YES
SORTED = {"en.jsonl": (YES + b"\n") * 2, "es.jsonl": NO + b"\n", "und.jsonl": WORDLESS}


@pytest.fixture
def split(run, many):
    return lambda arguments, files={}: run(f"split --model {many} {arguments}", files)


def held_by(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_each_language_gets_its_records_intact(split, tmp_path):
    code, output, messages = split("a.gz --to new/out", {"a.gz": gzip.compress(POSTS)})
    assert (code, output, held_by(tmp_path / "new/out")) == (0, b"", SORTED)
    assert "1 notice" in messages
    assert "Wrote 4 posts to 3 files in new/out." in messages
    assert ["en.jsonl", "2", "50.0%"] in [line.split() for line in messages.splitlines()]


def test_each_table_has_its_header_once_and_formats_stay_apart(split, tmp_path):
    table = f"id\ttext\n1\t={ENGLISH}\n2\t{SPANISH}\n"
    split("a.tsv b.tsv c.txt --to out", {"a.tsv": table, "b.tsv": table, "c.txt": ENGLISH})
    assert {name: data.decode() for name, data in held_by(tmp_path / "out").items()} == {
        "en.tsv": "id\ttext\r\n" + f"1\t'={ENGLISH}\r\n" * 2,
        "es.tsv": "id\ttext\r\n" + f"2\t{SPANISH}\r\n" * 2,
        "en.txt": f"{ENGLISH}\n",
    }


def test_a_model_of_one_language_gives_two_files(run, tmp_path):
    run("split a.jsonl --to out", {"a.jsonl": POSTS})
    assert held_by(tmp_path / "out") == {"en.jsonl": SORTED["en.jsonl"], "und.jsonl": NO + b"\n" + WORDLESS}


def test_a_threshold_leaves_doubtful_posts_undetermined(split, many, tmp_path):
    language, probability = tweetlang.load(many).classify("a la")
    assert language != "und"
    split(f"a.txt --to out --threshold {(probability + 1) / 2}", {"a.txt": f"a la\n{ENGLISH}\n"})
    assert held_by(tmp_path / "out") == {"und.txt": b"a la\n", "en.txt": f"{ENGLISH}\n".encode()}


def test_a_draft_that_is_replaced_before_its_turn_is_not_read(split, tmp_path):
    (tmp_path / "out").mkdir()
    files = {"b.jsonl": YES, "out/en.jsonl.part": NO, "out/es.jsonl.part": YES, "c.jsonl": NO}
    code, _, messages = split(". --to out --overwrite --jobs 1", files)
    assert (code, held_by(tmp_path / "out")) == (0, {"en.jsonl": YES + b"\n", "es.jsonl": NO + b"\n"})
    assert "Passed over 2 files" in messages


def test_earlier_files_are_replaced_only_when_asked_and_never_read(split, tmp_path):
    split("b.jsonl --to out", {"b.jsonl": POSTS})
    mine = {"fr.jsonl": b"", "notes.md": b"mine"}
    (tmp_path / "b.jsonl").write_bytes(YES)
    code, _, messages = split(". --to out", {f"out/{name}": data for name, data in mine.items()})
    assert (code, held_by(tmp_path / "out")) == (1, SORTED | mine)
    assert "--overwrite" in messages
    assert split(". --to out --overwrite", {"out/en.jsonl.part": NO})[0] == 0
    assert held_by(tmp_path / "out") == {"en.jsonl": YES + b"\n"} | mine


def test_a_file_that_the_user_wrote_or_changed_is_never_replaced(split, tmp_path):
    split("a.jsonl --to out", {"a.jsonl": POSTS})
    code, _, messages = split("a.jsonl --to out --overwrite", {"out/es.jsonl": b"mine"})
    assert (code, held_by(tmp_path / "out")) == (1, SORTED | {"es.jsonl": b"mine"})
    assert "es.jsonl would be overwritten" in messages


@pytest.mark.parametrize("source", ["en.jsonl", ".", "*.jsonl"])
def test_an_input_is_never_overwritten(split, tmp_path, source):
    code, _, messages = split(f"{source} --to . --overwrite", {"en.jsonl": POSTS})
    assert (code, held_by(tmp_path)) == (1, {"en.jsonl": POSTS})
    assert "would be overwritten" in messages


def test_a_failure_leaves_the_folder_as_it_was(split, tmp_path):
    split("a.jsonl --to out", {"a.jsonl": POSTS})
    code, _, messages = split("b.jsonl c.png --to out --overwrite", {"b.jsonl": NO, "c.png": b"\x89PNG\0\0"})
    assert (code, messages.count("\n"), held_by(tmp_path / "out")) == (1, 1, SORTED)


def test_a_file_in_place_of_the_folder_is_one_error(split):
    code, _, messages = split("a.jsonl --to a.jsonl", {"a.jsonl": POSTS})
    assert (code, messages) == (1, "tweetlang: Cannot write to a.jsonl: Not a directory.\n")


@pytest.mark.slow
def test_ctrl_c_keeps_what_a_pipe_gave_under_a_drafts_name(start, many, tmp_path):
    process = start("split", "--model", many, "--to", tmp_path)
    process.stdin.write(NO + b"\n")
    deadline = time.monotonic() + 120
    while not any(held_by(tmp_path).values()) and time.monotonic() < deadline:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), held_by(tmp_path)) == (130, {"es.jsonl.part": NO + b"\n"})
    assert b"Stopped early" in process.stderr.read()


def test_parquet_is_written_back_with_its_schema_when_asked(run, tmp_path):
    columns = {
        "text": pa.array([ENGLISH, SPANISH, ENGLISH, ENGLISH]),
        "likes": pa.array([1, 2, None, 4], pa.int16()),
        "seen": pa.array([0, 1, 2, 3], pa.timestamp("ms", "Europe/Madrid")),
        "visibility": pa.array(["public", "public", "public", "direct"]).dictionary_encode(),
        "tags": pa.array([["a"], [], None, ["b"]]),
        "raw": pa.array([b"\xff", b"", None, b"x"]),
    }
    pq.write_table(pa.table(columns, metadata={"origin": "a test"}), tmp_path / "a.parquet")
    table, options = pq.read_table(tmp_path / "a.parquet"), "a.parquet --model starter --format parquet"

    def check(source, rows):
        written = pq.read_table(source)
        assert written.schema.equals(table.schema, check_metadata=True)
        assert written.to_pylist() == [table.to_pylist()[row] for row in rows]

    for language, rows in {"en": [0, 2], "fr": []}.items():
        check(pa.BufferReader(run(f"filter {options} --language {language}", {})[1]), rows)
    for again in "", "--overwrite":
        assert run(f"split {options} --to out {again}", {})[0] == 0
    assert set(held_by(tmp_path / "out")) == {"en.parquet", "es.parquet"}
    check(tmp_path / "out" / "en.parquet", [0, 2])
    check(tmp_path / "out" / "es.parquet", [1])

    pq.write_table(table[:0], tmp_path / "empty.parquet")
    with pa.ipc.new_file(tmp_path / "empty.arrow", table.schema):
        pass
    for empty in "empty.parquet", "empty.arrow":
        check(
            pa.BufferReader(run(f"filter {empty} --model starter --format parquet --language en", {})[1]), []
        )
        answers = pq.read_table(pa.BufferReader(run(f"predict {empty} --format parquet", {})[1]))
        assert (len(answers), answers.column_names) == (0, ["id", "decision", "probability"])

    pq.write_table(table.select(["text"]), tmp_path / "b.parquet")
    assert "b.parquet differs" in run(f"filter {options} b.parquet --language en", {})[2]
    code, output, messages = run(
        "filter c.jsonl --model starter --language en --format parquet", {"c.jsonl": YES}
    )
    assert (code, output) == (1, b"") and "c.jsonl is JSON lines" in messages


def test_bad_input_is_refused_before_anything_is_written(split, run, many, tmp_path):
    assert split("a.jsonl --encoding nope --to out", {"a.jsonl": POSTS})[0] == 1
    assert not (tmp_path / "out").exists()
    assert run(f"predict --model {many} missing.jsonl --format parquet", {})[:2] == (1, b"")
