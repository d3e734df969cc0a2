"""How language labels are chosen and turned into codes, and how texts and repeated ids are cleaned up."""

import json

import numpy as np
import pandas as pd
import pytest

from tweetlang.reading import Fields, corpus, read_gold, read_posts
from tweetlang.reading.frames import read_frame
from tweetlang.reading.texts import for_reading
from tweetlang.runtime.errors import TweetlangError

JAPANESE = "今日は 😂 l'été"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="posts.csv"):
        if not isinstance(content, str):
            content, name = "".join(json.dumps(record) + "\n" for record in content), name + ".jsonl"
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


def label_codes(labels, field="lang"):
    frame = pd.DataFrame({field: list(labels)}).assign(text="some words")
    return read_frame(frame, None, field)[0].select("code", "also")


LABELS = [
    ("English", "en", None),
    ("not-es", "not-es", None),
    (["pt-BR", "en", "pt", "ja"], "pt", "en ja"),
    ("__label__eng_Latn __label__de", "en", "de"),
    (np.array(["und", "de"]), "de", None),
    ("['fr' 'ar']", "fr", "ar"),
    ('c("ca", "es")', "ca", "es"),
    ("Chinese (Simplified, PRC)", "zh", None),
    *((nothing, None, None) for nothing in (None, float("nan"), [], "NA", "all")),
]


def test_a_column_of_labels():
    assert label_codes(label for label, *_ in LABELS).rows() == [tuple(codes) for _, *codes in LABELS]


def test_several_languages_are_labels_but_not_gold(saved):
    path = saved([{"text": "a", "langs": langs} for langs in (["de", "en"], ["en", "en-GB"])])
    assert read_posts(path).posts.select("code", "also").rows() == [("de", "en"), ("en", None)]
    gold = read_gold(path)
    assert gold.posts["code"].to_list() == [None, "en"]
    assert gold.report.omissions() == ["Left out 1 post with several languages."]


@pytest.mark.parametrize("classes", [["pos", "neg", "neu"], ["ham", "spam"], ["yes", "no"], ["NOT", "OFF"]])
def test_other_classes_are_not_languages(saved, classes):
    path = saved("text,label\n" + "".join(f"some words,{label}\n" for label in classes))
    found = read_posts(path)
    assert (found.posts["code"].count(), list(found.report.non_languages)) == (0, classes)
    for read in (
        read_gold,
        lambda path: read_posts(path, Fields(label="label")),
        lambda _: label_codes(classes, "label"),
    ):
        with pytest.raises(TweetlangError, match="do not look like languages"):
            read(path)


@pytest.mark.parametrize(
    ("field", "codes"), [("label", ["pcm", "ceb"]), ("label", ["en", "de", "jbo"]), ("lang", ["neg"])]
)
def test_rare_languages_are_still_languages(field, codes):
    assert label_codes(codes, field)["code"].to_list() == codes


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [("account_lang", "NA", ("es", None)), ("from_user_lang", "de", ("de", "es"))],
)
def test_a_profile_language_counts_where_it_is_filled(saved, column, cell, expected):
    posts = read_posts(saved(f"text,retweet_text,lang,{column}\nhola,NA,es,{cell}\n")).posts
    assert posts.select("text", "code", "detected").row(0) == ("hola", *expected)


@pytest.mark.parametrize("rival", ["label", "true_lang"])
@pytest.mark.parametrize("as_json", [False, True])
def test_gold_fields_that_disagree_must_be_chosen_between(saved, rival, as_json):
    tweet = {"id_str": "1", "user": {"id_str": "2"}, "text": "hola", "lang": "en", rival: "es"}
    path = saved([tweet] if as_json else f"text,lang,{rival}\nhola,en,es\nhello,en,en\n")
    with pytest.raises(TweetlangError, match=f"'lang' and '{rival}' disagree on 1 post.*eval.label"):
        read_gold(path)
    gold = read_gold(path, Fields(label=rival))
    assert (gold.posts["code"][0], gold.report.label_source) == ("es", f"the field '{rival}'")


@pytest.mark.parametrize(
    "labels", [("Spanish", "EN"), ("not-en", "en"), ("pos", "neg"), ("0", "1"), ("", "en")]
)
def test_a_second_gold_field_that_adds_nothing_is_no_obstacle(saved, labels):
    gold = read_gold(saved("text,lang,label\nhola,es,{}\nhello,en,{}\n".format(*labels)))
    assert gold.posts["code"].to_list() == ["es", "en"]
    assert gold.report.label_source.endswith("'lang'")


def test_hints_about_a_gold_file_name_its_own_keys(saved):
    with pytest.raises(TweetlangError, match=r"name it with eval\.text, such as 'Satz'"):
        read_gold(saved("Satz,lang\nGuten Tag,de\n"))
    with pytest.raises(TweetlangError, match=r"name it with --words, such as 'Satz'"):
        read_gold(saved("Satz,lang\nGuten Tag,de\n"), keys={"text": "--words"})


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (b"Satz,lang\nGuten Tag,de\n", "no text column among: Satz, lang."),
        (b"text,lang,label\nhola,en,es\n", "keep it alone, as lang."),
        (b"text,lang\ncaf\xe9,fr\n", "(save it as UTF-8)."),
    ],
)
def test_a_caller_without_keys_gets_no_hint_to_set_one(tmp_path, content, ending):
    (tmp_path / "examples.csv").write_bytes(content)
    with pytest.raises(TweetlangError) as refusal:
        read_gold(tmp_path / "examples.csv", keys=None)
    assert str(refusal.value).endswith(ending)


@pytest.mark.parametrize(
    "written",
    [
        "<U+4ECA><U+65E5><U+306F> <U+0001F602> l'été",
        "<e4><bb><8a>日は <ed><U+00A0><U+00BD><ed><U+00B8><U+0082> l'<U+00E9>té",
        json.dumps(JAPANESE),
        json.dumps(JAPANESE)[1:-1],
        repr(JAPANESE.encode()),
        repr(JAPANESE.encode())[2:-1],
        JAPANESE.encode("unicode_escape").decode(),
    ],
)
def test_escapes_are_undone(saved, written):
    cell = written.replace('"', '""')
    assert read_posts(saved(f'id,text\n1,"{cell}"\n')).posts["text"][0] == JAPANESE


def test_quotations_and_code_become_markdown():
    html = "<blockquote><p>one<br>two &amp; three</p></blockquote>"
    html += "<p>run <code>ls</code></p><pre><code>a</code></pre>"
    assert for_reading(html) == "> one\n> two & three\n\nrun `ls`\n\n\n```\na\n```"


def test_what_only_looks_escaped_is_left_alone():
    texts = [
        r"C:\new\users",
        r"¯\_(ツ)_/¯",
        '"a quotation"',
        "b'cause it's fun'",
        "<3 <be> <U+>",
        r"é is \u00e9",
    ]
    assert list(map(for_reading, texts)) == texts


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id,text\n1,"""one"""\n2,"""two"""\n3,"""a\\nb"""\n', ["one", "two", "a\nb"]),
        ('id,text\n1,"""one"""\n2,two\n3,a\\nb\n', ['"one"', "two", "a\\nb"]),
        ("id,text,__twarc.url\n1,a\\nb,x\n", ["a\nb"]),
    ],
)
def test_some_escapes_show_only_in_the_whole_table(saved, content, texts):
    assert read_posts(saved(content)).posts["text"].to_list() == texts


@pytest.mark.parametrize("at_once", [1, 100])
def test_a_shared_id_does_not_make_two_posts_one(saved, tmp_path, monkeypatch, at_once):
    monkeypatch.setattr("tweetlang.reading.repeats._AT_ONCE", at_once)
    saved(f"id,text\n1,one\n2,two\n{10**18},rounded\n", "a.csv")
    saved(f"id,text\n1,uno\n2,two\n{10**18},rounded too\n1,uno\n", "b.csv")
    found = read_posts(tmp_path)
    assert found.posts["id"].to_list() == ["1", "2", str(10**18), "b.csv:2", "b.csv:4"]
    assert (found.report.repeats, found.report.earlier_versions, found.report.shared_ids) == (2, 0, 2)


def test_a_mastodon_status_is_known_by_its_uri(saved):
    statuses = [("1", "https://a.example/1"), ("1", "https://b.example/1"), ("7", "https://a.example/1")]
    path = saved([{"id": key, "uri": uri, "content": "hi", "account": {}} for key, uri in statuses])
    assert read_posts(path).posts["id"].to_list() == ["1", "https://b.example/1"]


def test_parts_join_up_and_progress_is_reported(saved, tmp_path, monkeypatch):
    for name in "abc":
        saved([{"id": f"{name}{n}" if n else "all", "text": "x", "lang": "de"} for n in range(4)], name)
    whole, told = read_posts(tmp_path), []
    monkeypatch.setattr(corpus, "_PART_POSTS", 2)
    assert read_posts(tmp_path, progress=told.append).posts.equals(whole.posts)
    assert (told, whole.report.posts) == ([4, 8, 12], 10)
