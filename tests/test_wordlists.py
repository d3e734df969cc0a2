import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest

from tweetlang.languages import normalise
from tweetlang.method.mixture.wordlists import LISTED, SOURCES, all_word_lists, is_listed, word_list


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
        ("de", "weiß straße groß dass"),
        ("zh", "我们 我們 什麼 這裡"),
        ("sr", "није nije"),
        ("ku", "xwe بۆ"),
        ("cs", "může muze"),
        ("ro", "și si"),
        ("yo", "àwọn awon"),
        ("fa", "این اين"),
        ("hi", "बहुत bahut"),
    ],
)
def test_a_language_is_listed_in_the_ways_that_people_type_it(lists, language, words):
    assert all(share(lists, language, word) > 1e-5 for word in words.split())


@pytest.mark.parametrize("language", ["cy", "ig", "sw", "yo"])
def test_untranslated_english_is_not_taken_for_the_language(lists, language):
    assert all(share(lists, language, word) < 1e-4 for word in ["the", "and", "password"])


def test_the_sources_are_installed_distributions():
    assert all(map(version, SOURCES))


def test_another_process_makes_the_same_lists_and_asking_loads_none(lists):
    script = """
import sys
from tweetlang.method.mixture.wordlists import *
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
