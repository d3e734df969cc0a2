"""The files of annotation tools and published data sets, and the ways in which tables write times."""

import json

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tweetlang.reading import Fields, read_gold, read_posts
from tweetlang.reading.labels import codes_in
from tweetlang.reading.times import parsed_times
from tweetlang.runtime.errors import TweetlangError


@pytest.fixture
def saved(tmp_path):
    def save(content, name):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return tmp_path / name

    return save


def labelled(corpus):
    return corpus.posts.select("text", "code", "also").rows()


def test_fasttext_labels_are_not_part_of_the_text(saved):
    path = saved(
        "__label__eng_Latn well, hello\n__label__de __label__fr hallo, salut\nhola __label__es\n", "a.train"
    )
    assert labelled(read_posts(path)) == [
        ("well, hello", "en", None),
        ("hallo, salut", "de", "fr"),
        ("hola", "es", None),
    ]


def test_label_studio_gives_the_annotation_and_not_the_imported_label(saved):
    def task(text, *answers, cancelled=False):
        results = [
            [
                {"from_name": "mood", "value": {"choices": ["pos"]}},
                {"from_name": "Language", "value": {"choices": [a]}},
            ]
            for a in answers
        ]
        return {
            "data": {"text": text, "lang": "en"},
            "annotations": [{"result": r, "was_cancelled": cancelled} for r in results],
        }

    tasks = [task("a", "German", "de"), task("b", "es", "gl"), task("c"), task("d", "fr", cancelled=True)]
    gold = read_gold(saved(tasks, "export.json"))
    assert (gold.posts["code"].to_list(), gold.report.gold_with_several) == (["de", None, None, None], 1)


@pytest.mark.parametrize(("column", "named"), [("label", None), ("label", "label"), ("labels", "labels")])
def test_hugging_face_class_numbers_get_their_names(tmp_path, column, named):
    features = {"text": {"_type": "Value"}, column: {"names": ["sv", "Finnish"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(
        pa.table({"text": ["a", "b", "c"], column: [1, 0, -1]}, metadata=metadata), tmp_path / "a.parquet"
    )
    for read in (read_posts, read_gold):
        assert read(tmp_path / "a.parquet", Fields(label=named)).posts["code"].to_list() == ["fi", "sv", None]


def test_of_ranked_guesses_only_the_first_is_the_label(saved):
    record = {"text": "a", "lang": ["fin_Latn", "est_Latn"]}
    path = saved([record | {"prob": [0.7, 0.3]}, record], "a.json")
    assert labelled(read_posts(path)) == [("a", "fi", None), ("a", "fi", "et")]


def test_hplt_saved_as_csv_keeps_only_the_first_guess(saved):
    table = """u,text,lang,prob\nx,a,"['fin_Latn', 'est_Latn']","[0.7, 0.3]"\n"""
    assert labelled(read_posts(saved(table, "a.csv"))) == [("a", "fi", None)]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "a", "iso_639_3": "ktu", "iso_15924": "Latn"},
        {"content": "a", "metadata": {"identification": {"label": "ktu", "prob": 0.9}}},
    ],
)
def test_the_labels_of_flores_and_oscar_are_found(saved, record):
    assert labelled(read_posts(saved(record, "a.jsonl"))) == [("a", "ktu", None)]


def test_gold_in_label_studios_flat_export_asks_which_field_is_the_annotation(saved):
    task = {"text": "a", "lang": "es", "id": 1, "language": "English", "annotator": 1, "annotation_id": 1}
    with pytest.raises(TweetlangError, match="'lang' and 'language' disagree"):
        read_gold(saved([task], "a.json"))


@pytest.mark.parametrize(
    ("label", "codes"),
    [
        ("Norwegian (Nynorsk)", "nn"),
        ("Sotho, Northern", "nso"),
        ("Sotho (Northern)", "nso"),
        ("Greek, Ancient (to 1453)", "grc"),
        ("['Chinese (Cantonese)', 'English (US)']", "yue en"),
        ('c("Chinese (Cantonese)", "fr")', "yue fr"),
        ("('en', 'fr')", "en fr"),
        ("English (US, UK), French (Canada)", "en fr"),
        ("English, Arabic", "en ar"),
        ("Spanish, Arabic", "es ar"),  # "Arabic Spanish" is also a language's name, and so is "Ende".
        ("en,de", "en de"),
        ("Urdu/Hindi", "ur hi"),
        ("Arabic (Spanish)", "ar"),
        ("(en)", "en"),
        *((label, "sr hr bs") for label in ("Serbo-Croatian", "sh", "hbs_Latn")),
        ("Creole", ""),
    ],
)
def test_a_label_is_a_list_unless_it_only_makes_sense_as_one_name(label, codes):
    assert codes_in(label) == tuple(codes.split())


def test_a_wet_file_is_refused_by_name(saved):
    with pytest.raises(TweetlangError, match="WARC or WET file"):
        read_posts(saved("WARC/1.0\r\nWARC-Type: warcinfo\r\n\r\n", "a.wet"))


@pytest.mark.parametrize(
    "table",
    [
        "uri,user_did,text,original_text\na,b,ganz genau « @b: so true — https://b »,ganz genau\n",
        "id,timestamp_utc,text,quoted_id,quoted_user\n1,1,ganz genau « b: so true — https://b »,2,b\n",
    ],
)
def test_minets_pasted_quote_is_not_the_post(saved, table):
    assert read_posts(saved(table, "a.csv")).posts["text"].to_list() == ["ganz genau"]


def test_an_authors_own_guillemets_are_not_minets_quote(saved):
    own = "« Attention: danger » dit-il."
    pasted = "« b: un « mot » et » plus — https://b »"
    table = f"id,timestamp_utc,text,quoted_id,quoted_user\n1,1,{own} {pasted},2,b\n"
    assert read_posts(saved(table, "a.csv")).posts["text"].to_list() == [own]


def test_a_named_path_ignores_case_at_every_step(saved):
    record = '{"text": "hola", "Doc": {"Tongue": "es"}}'
    assert read_posts(saved(record, "a.jsonl"), Fields(label="doc.tongue")).posts["code"].to_list() == ["es"]
    record = '{"text": "hola", "Doc": {"size": 1}, "doc_tongue": "es"}'
    assert read_posts(saved(record, "a.jsonl"), Fields(label="doc.tongue")).posts["code"].to_list() == ["es"]


@pytest.mark.parametrize(
    "written",
    [
        *(
            "202105291626",
            "20210529162600",
            "20210529T162600Z",
            "2021/5/29 16:26",
            "2021-05-29T18:26:00+02:00",
        ),
        *("29.05.21 16:26", "29.5.2021, 16:26:00", "29/05/2021 16:26", "5/29/21 4:26 PM", "29-May-21 16:26"),
        *("May 29, 2021 4:26 PM", "Sat, 29 May 2021 16:26:00 GMT", "Sat May 29 16:26:00 +0000 2021"),
        *("Sat May 29 16:26:00 UTC 2021", "Sat May 29 09:26:00 PDT 2021", "2021-05-29 18:26:00 CEST"),
        *("1622305560", "1622305560000", "44345.6847223"),
    ],
)
def test_one_time_written_in_many_ways(written):
    assert parsed_times(pl.Series([written, None])).dt.strftime("%F %R").to_list() == [
        "2021-05-29 16:26",
        None,
    ]


@pytest.mark.parametrize("written", ["29.05.99", "29.05.1999", "29-May-99", "29/05/1999", "5/29/99"])
def test_a_date_of_the_last_century(written):
    assert parsed_times(pl.Series([written])).dt.strftime("%F").to_list() == ["1999-05-29"]


@pytest.mark.parametrize("written", ["24.05.68", "24-May-68", "2068-05-24", "3100000000"])
def test_a_time_in_the_future_is_refused(written):
    with pytest.raises(TweetlangError, match="none in the future"):
        parsed_times(pl.Series([written]))


def test_the_order_of_a_short_date_is_taken_from_the_whole_column():
    assert parsed_times(pl.Series(["05/31/21", "06/01/21"])).dt.strftime("%F").to_list() == [
        "2021-05-31",
        "2021-06-01",
    ]
    for ambiguous in (["01/02/2021", "03/02/2021"], ["13-05-21", "14-05-21"]):
        with pytest.raises(TweetlangError, match="could be in another order"):
            parsed_times(pl.Series(ambiguous))


def test_unreadable_times_are_counted(saved):
    corpus = read_posts(
        saved("text,date\na,20210529\nb,2021-05-30\nc,last week\nd,\n", "a.csv"), Fields(time=True)
    )
    assert corpus.posts["time"].dt.day().to_list() == [29, 30, None, None]
    assert corpus.report.omissions()[0].startswith("The time of 1 post could not be read.")
