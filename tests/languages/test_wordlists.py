"""Tests the table of languages, the shipped word lists, and the code that builds them."""

import lzma
import struct
import subprocess
import sys
from functools import cache

import numpy as np
import polars as pl
import pytest

import tweetlang
from tweetlang.languages import credits, lists, name, normalise
from tweetlang.languages.lists import DATA, FULL, WordList, encode_list, list_path, word_list
from tweetlang.languages.table import LISTED, VARIETIES, is_full, is_listed, listed_scripts
from tweetlang.mixture.listed import read_lists
from wordlists import korean
from wordlists.indic import romanise
from wordlists.tesseract import spell_graph


@cache
def shares(tag):
    """Return the frequency of each word in a shipped list."""
    listed = word_list(tag)
    return dict(zip(listed.words, listed.frequencies, strict=True))


@cache
def starter():
    return tweetlang.load("starter")


def test_a_list_survives_encoding(tmp_path, monkeypatch):
    words = ["mañana", "a" * 30 + "b", "a" * 30 + "c", "mañanas", "3aref", "𞤀𞤣", "n'en"]
    frequencies = 10.0 ** -np.arange(len(words))
    monkeypatch.setattr(lists, "DATA", tmp_path)
    list_path("xx").write_bytes(lzma.compress(encode_list(WordList(words, frequencies, 0.5))))
    read = word_list("xx")
    assert (read.words, read.coverage) == (words, 0.5)
    assert read.frequencies == pytest.approx(frequencies / frequencies.sum())


def test_the_table_and_the_files_agree():
    assert {path.stem for path in DATA.glob("*.xz")} == set(VARIETIES)
    assert {each.language for each in VARIETIES.values()} == {*LISTED, "und"}
    assert all(set(each.relatives) <= set(VARIETIES) for each in VARIETIES.values())
    assert len(LISTED) >= 300
    assert is_listed("cy") and not is_listed("tlh") and not is_listed("hi-Latn")
    assert is_full("en") and not is_full("cy") and not is_full("tlh")
    assert listed_scripts("ja") == {"Hani", "Hira", "Kana", "Latn"} and not listed_scripts("tlh")


def test_every_variety_keeps_its_language_through_its_tag_name_and_other_codes():
    for each in VARIETIES.values():
        language = each.language if is_listed(each.language) else None
        assert {normalise(code) for code in (each.tag, *each.other_codes)} == {language}
    named = [code for code in LISTED if len(name(code)) > 3]  # Ga, Gun and Mon are other languages' codes too
    assert [normalise(name(code)) for code in named] == named


def test_listed_languages_need_no_registry_of_codes():
    script = """
import sys
sys.modules["langcodes"] = None
from tweetlang.languages import name, normalise
print(*map(normalise, ["eng", "Deutsch", "fil", "Balinese", "tlh", "nonsense"]), name("ban"), name("tlh"))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["en", "de", "tl", "ban", "tlh", "None", "Balinese", "tlh"]


@pytest.mark.slow
def test_every_list_holds_enough_words_and_no_sentence():
    scripts = [each.script for each in VARIETIES.values()]
    for tag, variety in VARIETIES.items():
        words, frequencies, coverage = word_list(tag)
        is_named_by_its_script = scripts.count(variety.script) == 1
        assert len(words) == len(frequencies) >= (30 if is_named_by_its_script else 100), tag
        assert (np.diff(frequencies) <= 0).all() and frequencies.sum() == pytest.approx(1), tag
        assert max(map(len, words)) <= 80 and 0 < coverage < 0.9, tag
        assert tag not in LISTED or (coverage >= FULL) == is_full(tag), tag


@pytest.mark.parametrize(
    ("tag", "words"),
    [
        ("de", "weiß straße groß dass aussehen"),
        ("zh-Hant", "我們 什麼 這裡 技術 歷史"),
        ("sr-Cyrl", "није"),
        ("uz-Cyrl", "учун йўқ эмас"),
        ("cs", "může muze"),
        ("yo", "àwọn awon"),
        ("fa", "این اين"),
        ("ar", "كل ڪل"),
        ("hi-Latn", "bahut nahi sarkar"),
        ("ru-Latn", "kotoryy svoj chelovek"),
        ("el-Latn", "kyvernhsh kivernisi"),
        ("ja-Latn", "chanto shikashi"),
        ("gl", "información xente"),
        ("bg-Latn", "chovek 4ovek"),
        ("uk-Latn", "liudyna lyudyna"),
        ("be-Latn", "čałaviek calaviek"),
        ("zh-Latn", "zhōngguó zhongguo"),
    ],
)
def test_a_language_is_listed_in_the_ways_that_people_type_it(tag, words):
    assert [word for word in words.split() if shares(tag).get(word, 0) < 1e-5] == []


@pytest.mark.parametrize(
    ("tags", "others", "words"),
    [
        ("hr", "bs sr", "tisuća tjedna europe"),
        ("bs hr", "sr", "vrijeme djeca predsjednik mjesto"),
        ("bs sr", "hr", "hiljada tokom evrope"),
        ("sr", "bs hr", "vreme deca predsednik mesto"),
        ("nn", "no", "ikkje eg korleis elevane vanleg utdanninga"),
        ("no", "nn", "ikke jeg hvordan elevene vanlig"),
    ],
)
def test_a_word_of_one_standard_is_rare_in_its_close_relatives(tags, others, words):
    for word in words.split():
        lowest = min(shares(tag)[word] for tag in tags.split())
        assert all(shares(other).get(word, 0) < lowest / 4 for other in others.split()), word


@pytest.mark.parametrize(
    ("tags", "words"), [("bs hr sr", "voda kuća ruka danas ljudi"), ("no nn", "og hus barn fjell mat")]
)
def test_a_word_that_close_relatives_share_favours_none_of_them(tags, words):
    for word in words.split():
        found = [shares(tag)[word] for tag in tags.split()]
        assert max(found) < 2 * min(found), word


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("hr", "tvrtka je prošlog tjedna otvorila novu tvornicu"),
        ("bs", "prošle sedmice je hiljadu ljudi posjetilo historijski muzej"),
        ("sr", "deca su celo leto provela na selu"),
        ("nn", "eg veit ikkje kvifor ho reiste heim"),
        ("no", "jeg vet ikke hvorfor hun reiste hjem"),
        ("gl", "onte fixemos unha viaxe moi longa"),
        ("bg", "iskam da ti kaja neshto mnogo vajno"),
        ("uk", "ya ne znayu shcho tobi teper skazaty"),
        ("be", "ja chaču skazać tabie niešta važnaje"),
        ("kk", "men sagan bir narse aitqym keledi"),
        ("ka", "xval dilit shentan movdivar da mere gnaxav"),
        ("hy", "es uzum em qez mi karevor ban asel"),
        ("ko", "naneun maeil achime keopireul masyeoyo"),
        ("zh", "wo bu zhidao ta weishenme meiyou lai"),
    ],
)
def test_the_starter_names_close_relatives_and_romanised_languages(language, text):
    assert starter().detect(text) == language


@pytest.mark.parametrize("text", ["danas idemo na more", "det er godt og varmt her i dag", "kya kar rahe ho"])
def test_a_text_that_two_close_languages_write_alike_gets_no_confident_answer(text):
    assert starter().classify(text)[1] < 0.9


def test_a_word_of_hindi_alone_is_rare_but_possible_in_romanised_urdu():
    def ratio(word):
        return shares("ur-Latn").get(word, 0) / shares("hi-Latn")[word]

    assert 0.05 < ratio("rashtriy") < 0.15 < 1 < ratio("mushkil")


@pytest.mark.parametrize("tag", ["cy", "ig", "sw", "yo"])
def test_untranslated_english_and_markup_are_not_taken_for_the_language(tag):
    assert all(shares(tag).get(word, 0) < 1e-4 for word in ["the", "and", "password", "plural", "sitename"])


@pytest.mark.parametrize(
    ("word", "spelled"),
    [("ਪੰਜਾਬੀ", "panjabi"), ("తెలుగు", "telugu"), ("ගෙදර", "gedara"), ("ಕನ್ನಡ", "kannada"), ("അവൻ", "avan")],
)
def test_indic_scripts_are_romanised(word, spelled):
    assert romanise(word, drop_vowels=False) == spelled


def test_the_credits_name_the_licence_and_every_source():
    kinds = {source.partition(":")[0] for each in VARIETIES.values() for source in each.sources}
    assert all(kind in credits().lower() for kind in kinds - {"respelled", "keyboard"})
    assert "Attribution-ShareAlike 4.0" in credits()
    assert "Copyright (c) 2020 Gene Diaz" in credits() and "pypinyin" in credits()


@pytest.mark.slow
def test_some_of_the_lists_can_be_taken():
    listed = read_lists()
    some = listed.take(np.isin(listed.languages, ["cy", "sr"]))
    assert (some.tags, some.languages) == (["cy", "sr", "sr-Cyrl"], ["cy", "sr", "sr"])
    for place, tag in enumerate(some.tags):
        own, before = some.frequencies[[place]], listed.frequencies[[listed.tags.index(tag)]]
        assert np.array_equal(some.vocabulary.keys[own.indices], listed.vocabulary.keys[before.indices])
        assert own.sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("tag", ["de", "ru-Latn", "ko-Latn", "kac", "max"])
def test_building_gives_the_shipped_list(tag):
    """These lists are chosen because they need no source from Debian or npm."""
    pytest.importorskip("wordfreq", reason="needs wordlists/requirements.txt")
    from wordlists.build import list_contents

    assert list_contents(tag) == lzma.decompress(list_path(tag).read_bytes())


def test_hindi_is_romanised_without_its_silent_vowels():
    words = ["बहुत", "नहीं", "करना", "मिलते", "है"]
    assert list(map(romanise, words)) == ["bahut", "nahin", "karna", "milte", "hai"]


def test_korean_final_consonants_are_romanised_by_what_follows_them():
    words = pl.Series(["한국", "한국어", "감사합니다", "물", "물이", "좋아", "있다"])
    spelled = ["hanguk", "hangugeo", "gamsahamnida", "mul", "muri", "joa", "itda"]
    assert korean.romanise(words).to_list() == spelled


def test_every_word_of_a_tesseract_word_graph_is_read():
    """The graph spells `a`, `ab`, `ac`, `b`, `bb` and `bc`: both first letters lead to the same node."""
    last, word_end = 1, 4
    edges = [(0, word_end, 2), (1, word_end | last, 2), (1, word_end, 0), (2, word_end | last, 0)]
    packed = [letter | flags << 2 | node << 5 for letter, flags, node in edges]
    graph = struct.pack("<hii4q", 42, 3, len(edges), *packed)
    assert sorted(spell_graph(graph, pl.Series(list("abc")))) == ["a", "ab", "ac", "b", "bb", "bc"]


def test_the_starter_keeps_close_relatives_apart_in_real_sentences(real_data):
    """The limit on the error lies just above the measured 9.9%."""
    gold = pl.read_ndjson(real_data / "world" / "relatives.jsonl.gz")
    codes, probabilities = starter().classify(gold["text"])
    wrong = codes != gold["lang"].to_numpy()
    confident = np.isin(codes, ["bs", "hr", "sr", "no", "nn"]) & (probabilities >= 0.9)
    assert wrong.mean() < 0.103
    assert confident.sum() > 300 and wrong[confident].mean() < 0.1
