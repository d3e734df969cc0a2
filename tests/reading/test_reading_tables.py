"""CSV files, workbooks and Parquet files are read as people really save them."""

import csv
import gzip
import io
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tweetlang.output.tables import unguarded
from tweetlang.reading import Fields, read_posts
from tweetlang.reading.sources import containers
from tweetlang.reading.texts import for_reading
from tweetlang.runtime.errors import TweetlangError

HEADER = ("id", "text", "lang")
ROWS = [
    ("1234567890123456789", 'She said "no", twice', "en"),
    ("002", "Zwei Zeilen;\nüber Äpfel", "de"),
    ("3", " 日本語", "ja"),
]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


CLEAN = as_csv([HEADER, *ROWS], lineterminator="\n")
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "semicolons": ("sep=;\r\n" + as_csv([HEADER, *ROWS], delimiter=";")).encode(),
    "title": as_csv([("Text", "", ""), ("Exported in May",), (), HEADER, *ROWS]).encode(),
    "empty rows": as_csv([HEADER, ("", "", ""), ROWS[0], (), *ROWS[1:], ()]).encode(),
    "other names": as_csv([("Tweet ID", " Full Text ", "LANGUAGE"), *ROWS]).encode(),
    "joined files": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]).encode(),
    "trailing commas": as_csv([HEADER, *((*row, "") for row in ROWS)]).encode(),
    "compressed": gzip.compress(CLEAN.encode()),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def read(folder, content, name="posts.csv", **fields):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_posts(folder / name, Fields(**fields))


def rows(corpus):
    return corpus.posts.select("id", "text", "code").rows()


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(content):
                sheet.write_row(number, 1, row)
    return out.getvalue()


@pytest.mark.parametrize("way", SAVED)
def test_csv_as_people_save_it(folder, way):
    corpus = read(folder, SAVED[way])
    assert (rows(corpus), corpus.report.unreadable) == (ROWS, 0)


def test_unquoted_tsv_may_hold_quotation_marks(folder):
    texts = ['"Never" - a poet', '"opened', 'closed"', '"left open', "last"]
    content = "id\ttext\tlang\n" + "".join(f"{n}\t{text}\ten\n" for n, text in enumerate(texts))
    assert read(folder, content, "posts.tsv").posts["text"].to_list() == texts


def test_a_broken_row_is_skipped_with_its_line(folder):
    corpus = read(folder, CLEAN + '4,unquoted, comma,en\n5,fine,en\n6,"cut o')
    assert rows(corpus) == [*ROWS, ("5", "fine", "en")]
    assert [entry.split(", ")[-1] for entry in corpus.report.skipped] == [
        "line 6: 4 cells under a header of 3",
        "line 8: a quotation mark out of place",
    ]


def test_ids_rounded_by_a_spreadsheet_do_not_merge_posts(folder):
    from_csv = read(folder, "id,text\n1.23457E+17,one\n1.23457E+17,two\n12.0,three\n")
    assert from_csv.posts["id"].to_list() == ["posts.csv:2", "posts.csv:3", "12"]
    from_xlsx = read(
        folder, workbook(a=[("id", "text"), (1.2e17, "one"), (1.2e17, "two"), (12, 3)]), "p.xlsx"
    )
    assert rows(from_xlsx) == [("p.xlsx:2", "one", None), ("p.xlsx:3", "two", None), ("12", "3", None)]
    assert from_csv.report.rounded_ids == from_xlsx.report.rounded_ids == 2


def test_flattened_exports_keep_their_meaning(folder):
    content = (
        "id,text,extended_tweet.full_text,lang,user_lang\n1,cut…,whole,es,en\n2,short,,\"['fr', 'en']\",\n"
    )
    assert read(folder, content).posts.rows() == [
        ("1", "whole", "en", "es", None, None),
        ("2", "short", "fr", None, None, "en"),
    ]


def test_named_columns(folder):
    corpus = read(folder, "Nr;Beitrag;Sprache\n1;Hallo;Deutsch\n", text="beitrag", label="Sprache", id="Nr")
    assert rows(corpus) == [("1", "Hallo", "de")]


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        ("Nr;Beitrag\n1;Hallo\n", {}, "no text column among: Nr, Beitrag.*--text"),
        ("id,lang\n1,en\n", {}, r"no text column among: id, lang\.$"),
        (CLEAN, {"label": "typo"}, "no column 'typo' among: id, text, lang"),
        ("text,text\na,b\n", {}, "two columns named 'text'"),
        ("id,text\n1,plain\n2,café\n".encode("cp1252"), {}, "line 3: not UTF-8"),
    ],
)
def test_an_ambiguous_table_names_the_cause(folder, content, fields, cause):
    with pytest.raises(TweetlangError, match=cause):
        read(folder, content, **fields)


def test_every_sheet_with_posts_is_read(folder):
    content = workbook(
        About=[("Notes",)], May=[("Posts of May",), (), HEADER, ROWS[0]], June=[HEADER, *ROWS[1:]]
    )
    corpus = read(folder, content, "download")
    assert rows(corpus) == ROWS
    assert "download/About" in corpus.report.passed_over[0]


def test_parquet_with_integer_ids_and_nested_users(folder):
    out = io.BytesIO()
    pl.DataFrame({"id": [2**62 + 1, 2], "text": ["hi", None], "user": [{"lang": "en"}, None]}).write_parquet(
        out
    )
    assert rows(read(folder, gzip.compress(out.getvalue()), "p")) == [
        (str(2**62 + 1), "hi", "en"),
        ("2", "", None),
    ]


def test_parquet_with_maps_and_huge_decimals(folder):
    columns = {"text": ["secret", "b"], "price": pa.array([1, None], pa.decimal256(50, 2))}
    columns["user"] = pa.array([[("protected", "true")], None], pa.map_(pa.string(), pa.string()))
    columns["votes"] = pa.array([[(1, [2])]] * 2, pa.map_(pa.int8(), pa.list_(pa.int8())))
    pq.write_table(pa.table(columns), folder / "maps.parquet")
    assert rows(read_posts(folder / "maps.parquet")) == [("maps.parquet:2", "b", None)]


TEXTS = st.lists(
    st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('",;\n\r\\{}[] '), max_size=20).filter(
        lambda text: for_reading(unguarded(text)) == text
    ),
    min_size=1,
    max_size=6,
)
WRITERS = {
    "a.csv": lambda records: as_csv([HEADER, *(record.values() for record in records)]),
    "b.csv": lambda records: as_csv([HEADER, *(r.values() for r in records)], delimiter=";", quoting=1),
    "a.jsonl": lambda records: "\r\n".join(json.dumps(record, ensure_ascii=False) for record in records),
    "a.json": lambda records: json.dumps(records, ensure_ascii=False),
    "b.json": lambda records: json.dumps({"data": records}, indent=1),
    "c.json": lambda records: "".join(json.dumps(record, indent="\t") for record in records),
    "a.txt": lambda records: "\n".join(map(repr, records)),
}


@pytest.mark.parametrize("name", WRITERS)
@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.integers(1, 200))
@pytest.mark.slow
def test_any_text_survives_however_the_bytes_arrive(folder, name, texts, encoding, chunk_bytes):
    expected = [(str(number), text, "en") for number, text in enumerate(texts)]
    content = WRITERS[name]([dict(zip(HEADER, row, strict=True)) for row in expected]).encode(encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(containers, "CHUNK_BYTES", chunk_bytes)
        assert rows(read(folder, content, name)) == expected


KEYS = (
    "text id user lang data includes tweets referenced_tweets content account event payload uri record commit"
)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "update", "en", "{"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)


@given(st.lists(JSON_VALUES.map(json.dumps).map(str.encode) | st.binary(max_size=30), max_size=5))
@pytest.mark.slow
def test_stray_lines_cost_no_good_post(folder, strays):
    good = [json.dumps({"id": f"good{number}", "text": "fine"}).encode() for number in range(100)]
    corpus = read(folder, b"\n".join([*good[:50], *strays, *good[50:]]), "a.jsonl")
    assert corpus.posts["id"].str.starts_with("good").sum() == 100
    assert corpus.posts["text"].null_count() == 0


def test_a_one_word_post_in_plain_text_is_not_taken_for_a_header(tmp_path):
    path = tmp_path / "posts.txt"
    path.write_text("first post here\nsecond one\nmessage\nlast post\n")
    with pytest.raises(TweetlangError, match="table with a text column"):
        read_posts(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("4,late again\n0,we lost\nmood,tweet\n4,a fine day\n", "lines 1 to 2 look like posts"),
        ("late again\ntweet\nwe lost\n", "line 1 looks like posts"),
        ("1,late again\n2,tweet\n3,we lost\n", "no header"),
        ("1,tweet\n2,we lost\n", "no header"),
    ],
)
def test_no_post_is_lost_to_a_header(folder, content, cause):
    with pytest.raises(TweetlangError, match=cause):
        read(folder, content)


def test_rows_above_a_header_are_counted(folder):
    assert read(folder, SAVED["title"]).report.omissions() == ["Skipped 2 rows above a header."]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('"0","1","Mon Apr 06","late, again"\n"4","2","Mon Apr 06","we lost"\n', "a.csv"),
        ("2\tlate, again\n1\twe lost\n", "a.tsv"),
        ("late, again;en\nwe lost;en\n", "a.csv"),
        (',0,1\n0,en,"late, again"\n1,en,we lost\n', "a.csv"),
        ("Post;Words Said;lang\n1;late, again;en\n2;we lost;en\n", "a.csv"),
        ("Tweet;Said\nhttps://a.example/1;late, again\nhttps://a.example/2;we lost\n", "a.csv"),
        (workbook(a=[(1, "late, again"), (2, "we lost")]), "a.xlsx"),
        ('{"post": 1, "said": "late, again"}\n{"post": 2, "said": "we lost"}\n', "a.jsonl"),
        (
            '{"name": "My news", "log": [{"text": "late, again"}, '
            '{"text": ["we ", {"type": "b", "text": "lost"}]}]}',
            "a.json",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_the_hint_for_a_missing_text_works(folder, content, name):
    with pytest.raises(TweetlangError, match="such as '") as refusal:
        read(folder, content, name)
    hinted = str(refusal.value).split("such as '")[1].split("'")[0]
    assert read(folder, content, name, text=hinted).posts["text"].to_list() == ["late, again", "we lost"]


@pytest.mark.parametrize("header", ["", "id,Sprache,Beitrag,lang\n", "Nr,Sprache,Beitrag,Ort\n"])
def test_columns_are_named_by_number(folder, header):
    assert rows(read(folder, header + "3,de,Hallo,x\n", text="3", label="2", id="1")) == [
        ("3", "Hallo", "de")
    ]


@pytest.mark.parametrize("header", [("Field", "Meaning"), ("Variable", "Comment")])
def test_a_codebook_holds_no_posts(folder, header):
    codebook = [header, ("text", "what was written"), ("id", "its number"), ("lang", "its language")]
    corpus = read(folder, workbook(Codebook=codebook, May=[HEADER, *ROWS]), "a.xlsx")
    assert (rows(corpus), corpus.report.files_passed_over) == (ROWS, 1)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("indexed", [False, True])
def test_a_data_frame_saved_as_json(folder, orient, indexed):
    expected = [(str(2**60 + n), *row[1:]) for n, row in enumerate(ROWS)]
    frame = pd.DataFrame(expected, columns=HEADER).astype({"id": "int64"})
    content = (frame.set_index("id") if indexed else frame).to_json(orient=orient)
    assert rows(read(folder, content, "a.json")) == expected
    assert rows(read(folder, content.replace('"text"', '"said"'), "a.json", text="said")) == expected


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('lang,text\nen,one\rtwo\nen,"a, b\rc"\n', ["one\rtwo", "a, b\rc"]),
        ('text,note\none\rtwo,"a, b"\n', ["one\rtwo"]),
        ('lang,text\ren,"one\ntwo"\ren,three\r', ["one\ntwo", "three"]),
        ("lang,text\nen,one\ren,two\n", ["one", "two"]),
    ],
)
def test_a_bare_carriage_return(folder, content, texts):
    assert read(folder, content).posts["text"].to_list() == texts


def test_a_header_may_be_long_or_take_two_lines(folder):
    names = [f"column {n}" for n in range(8000)]
    assert rows(read(folder, as_csv([[*names, *HEADER], [*names, *ROWS[0]]]))) == ROWS[:1]
    assert rows(read(folder, as_csv([["seen\nat", *HEADER], ["home", *ROWS[0]]]))) == ROWS[:1]


def test_a_named_encoding(folder):
    path = folder / "russian.csv"
    path.write_bytes("text\nПривет\n".encode("cp1251"))
    assert read_posts(path, encoding="cp1251").posts["text"].to_list() == ["Привет"]
    for encoding, cause in {"ascii": "it is not ascii text", "base64": "not a text encoding"}.items():
        with pytest.raises(TweetlangError, match=cause):
            read_posts(path, encoding=encoding)


@pytest.mark.slow
def test_parquet_that_repeats_a_huge_value_meets_a_limit(folder):
    column = pa.DictionaryArray.from_arrays([0] * 3000, ["a" * 2**20])
    pq.write_table(pa.table({"text": column}), folder / "a.parquet", compression="zstd", store_schema=False)
    with pytest.raises(TweetlangError, match="limit of 1,000 times its size"):
        read_posts(folder / "a.parquet")


def test_a_post_does_not_choose_the_delimiter_of_one_column(folder):
    assert read(folder, "tweet\nso it goes :|\n").posts["text"].to_list() == ["so it goes :|"]


@pytest.mark.parametrize("second", ["id,lang,text\n2,de,zwei", "\ufeffTweet ID,Full Text,Lang,x\n2,zwei,de,"])
@pytest.mark.parametrize("first", ["id,text\n1,one\n", "id,text,lang\n1,one,\n"])
def test_tables_that_were_joined_lose_no_row(folder, first, second):
    assert rows(read(folder, first + second)) == [("1", "one", None), ("2", "zwei", "de")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,thread_id,post_id,body,language_guess\n1,9,9,hej,sv\n", ("1", "hej", "sv")),
        ("uri,user_did,text,user_langs\nat://a/1,did:a,hej,sv|da\n", ("at://a/1", "hej", "sv")),
        ("id,title,selftext\n1,Hej,\n", ("1", "Hej", None)),
    ],
    ids=["4CAT", "minet", "Reddit"],
)
def test_collectors_tables(folder, content, expected):
    assert rows(read(folder, content)) == [expected]


@pytest.mark.parametrize("write", [pl.DataFrame.write_ipc, pl.DataFrame.write_ipc_stream])
def test_arrow_files(folder, write):
    frame = pl.DataFrame(ROWS, HEADER, orient="row").cast({"lang": pl.Categorical})
    assert rows(read(folder, write(frame, None, compression="zstd").getvalue(), "a")) == ROWS
