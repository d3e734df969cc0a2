"""Tests the writing of tables, and that no cell of a CSV file can run as a formula."""

import csv

import polars as pl
import pytest

from tweetlang.output.tables import write_parts, write_table
from tweetlang.reading import read_posts
from tweetlang.runtime.errors import TweetlangError

FRAME = pl.DataFrame(
    {
        "id": ["1234567890123456789", "-42", "-Nx3", "=cmd|' /C calc'!A0", "007", "at://did:plc:a/b"],
        "text": ["=1+1", "+1", "-5", "@sam hi", "\tindented", 'a "b",\nc'],
        "score": [-1.5, 3e-12, 0.0, None, 1.0, 2.0],
        "label": [True, False, None, True, True, True],
    }
)


def test_csv_keeps_text_from_running_and_leaves_numbers_and_ids(tmp_path):
    write_table(FRAME, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        ids, texts, scores, labels = zip(*list(csv.reader(file))[1:], strict=True)
    assert texts == ("'=1+1", "'+1", "'-5", "'@sam hi", "'\tindented", 'a "b",\nc')
    assert ids == ("1234567890123456789", "-42", "-Nx3", "'=cmd|' /C calc'!A0", "007", "at://did:plc:a/b")
    assert scores[:4] == ("-1.5", "3e-12", "0.0", "")
    assert labels[:3] == ("true", "false", "")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_an_export_reads_back_as_the_same_posts(tmp_path, suffix):
    path = tmp_path / "new folder" / f"t{suffix}"
    write_table(FRAME, path)
    assert read_posts(path).posts.select("id", "text").equals(FRAME.select("id", "text"))


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    def parts():
        yield FRAME
        raise OSError(28, "No space left on device")

    (tmp_path / "t.parquet").write_bytes(b"old")
    with pytest.raises(TweetlangError, match="No space left"):
        write_parts(parts(), tmp_path / "t.parquet")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_an_unknown_suffix_lists_the_known_ones(tmp_path):
    with pytest.raises(TweetlangError, match=r"\.parquet.*\.csv"):
        write_table(FRAME, tmp_path / "t.doc")
