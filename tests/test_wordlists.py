import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from tweetlang.languages import normalise
from tweetlang.mixture.wordlists import LISTED, SOURCES, all_word_lists, is_listed, romanise, word_list


@pytest.fixture(scope="module")
def lists():
    return all_word_lists()


def share(lists, language, word):
    """The word's largest share of any list of the language."""
    own = [each for each in lists if each.language == language]
    return max(
        each.frequencies[(each.words == word).to_numpy()].sum() / each.frequencies.sum() for each in own
    )


def test_the_listed_languages_are_those_of_the_lists(lists):
    assert {each.language for each in lists} == set(LISTED)
    assert len(LISTED) >= 90
    assert all(normalise(language) == language == word_list(language).language for language in LISTED)
    assert is_listed("cy") and not is_listed("tlh")


def test_every_list_is_well_formed(lists):
    for each in lists:
        assert len(each.words) == len(each.frequencies) >= 100, each.language
        assert each.frequencies[-1] > 0 and (np.diff(each.frequencies) <= 0).all(), each.language
        assert 0 < each.coverage < 0.9, each.language


def test_thin_lists_say_so():
    assert word_list("dv").coverage < word_list("cy").coverage < word_list("en").coverage


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("de", "weiß straße groß dass aussehen"),
        ("zh", "我们 我們 什麼 這裡 技術 歷史"),
        ("sr", "није nije"),
        ("ku", "xwe بۆ"),
        ("cs", "může muze"),
        ("ro", "și si"),
        ("yo", "àwọn awon"),
        ("fa", "این اين"),
        ("hi", "बहुत bahut nahi"),
        ("ur", "بہت bohat"),
        ("bn", "হ\u09df হয\u09bc"),
        ("ar", "كل ڪل"),
    ],
)
def test_a_language_is_listed_in_the_ways_that_people_type_it(lists, language, words):
    assert all(share(lists, language, word) > 1e-5 for word in words.split())


@pytest.mark.parametrize("language", ["cy", "ig", "sw", "yo"])
def test_untranslated_english_is_not_taken_for_the_language(lists, language):
    assert all(share(lists, language, word) < 1e-4 for word in ["the", "and", "password"])


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("af", "ek weet nie wat hy vandag gaan doen nie"),
        ("gl", "hoxe non teño moitas ganas de traballar"),
        ("es", "hoy no tengo muchas ganas de trabajar"),
        ("ht", "mwen pa konn sa pou m fè ak sitiyasyon an"),
        ("ha", "ban san abin da zan yi ba yau"),
        ("mr", "मला आज काम करायचे नाही"),
        ("ne", "मलाई आज काम गर्न मन छैन"),
        ("hi", "मुझे आज काम नहीं करना है"),
        ("ps", "زه نن کور ته ځم"),
        ("sd", "مان اڄ گهر وڃان ٿو"),
        ("ti", "ሎሚ ናብ ገዛ ክኸይድ እየ"),
    ],
)
def test_a_sentence_fits_its_own_list_better_than_a_neighbours(lists, language, text):
    def fit(code):
        return sum(np.log(share(lists, code, word) + 1e-6) for word in text.split())

    assert max(LISTED, key=fit) == language


@pytest.mark.parametrize(
    ("word", "spelled"), [("ਪੰਜਾਬੀ", "panjabi"), ("తెలుగు", "telugu"), ("ගෙදර", "gedara"), ("ලංකාව", "lankava")]
)
def test_other_indic_scripts_are_romanised(word, spelled):
    assert romanise(word, drop_vowels=False) == spelled


def test_the_documented_languages_are_the_listed_ones():
    page = (Path(__file__).parents[1] / "docs" / "languages.md").read_text("utf-8")
    assert sorted(re.findall(r"`([a-z]{2,3})`", page)) == list(LISTED)
    assert f"knows {len(LISTED)} languages" in page
    assert all(f"| `{source}` |" in page for source in SOURCES)


def test_the_sources_are_installed_distributions():
    assert all(map(version, SOURCES))


def test_another_process_makes_the_same_lists_and_asking_loads_none(lists):
    script = """
import sys
from tweetlang.mixture.wordlists import *
assert is_listed("cy") and not set(SOURCES) & set(sys.modules)
for each in all_word_lists():
    print(each.words.implode().hash().item(), each.frequencies @ range(len(each.words)))
assert "django" not in sys.modules
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.splitlines() == [
        f"{each.words.implode().hash().item()} {each.frequencies @ range(len(each.words))}" for each in lists
    ]
