"""Tests how language codes and names are resolved to one code."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langcodes.data_dicts import MACROLANGUAGES

from tweetlang.languages import is_obscure, name, normalise, resolve
from tweetlang.languages.table import LISTED
from tweetlang.runtime.errors import TweetlangError

SPELLINGS = {
    "en": ["en", "EN", " en ", "en_GB", "en-gb", "eng", "English", "english.", "ｅｎ", "en_US.UTF-8"],
    "ar": ["arz", "ary_Arab", "__label__apc_Arab", "ar-arz", "darija", "Egyptian Arabic"],
    "ps": ["pbt", "__label__ps"],
    "yue": ["zh-yue", "yue_Hant", "Chinese (Cantonese)"],
    "nso": ["Sotho (Northern)", "Sotho, Northern"],
    "rom": ["romani"],
    "zu": ["isiZulu", "isizulu"],
    "pcm": ["naija", "Nigerian Pidgin"],
    "tpi": ["Tok-Pisin"],
    "ts": ["xitsonga"],
    "ur": ["Roman Urdu"],
    "fr": ["francais", "Französisch", "French language", "French Canada"],
    "id": ["in", "id", "Indonesian"],
    "he": ["iw", "he"],
    "tl": ["fil", "tl", "Filipino", "Tagalog"],
    "ms": ["msa", "zsm"],
    "zh": ["zh-Hans", "zh-TW", "cmn", "zhCn", "中文", "Chinese Simplified"],
    "tok": ["tok"],
    "ku": ["ku", "ckb", "kmr", "Kurdish"],
    "ak": ["ak", "tw", "twi", "Twi"],
    "no": ["nb", "no", "Norwegian"],
    "hi": ["hi-Latn"],
    "de": ["ger", "Deutsch"],
    "pt": ["pt-PT", "Portuguese (Brazil)"],
    "sr": ["sr"],
    "hr": ["hr"],
    "bs": ["bs"],
    "not-en": ["not-en", "NOT-EN", "non-English"],
    None: [
        *(None, "", "und", "zxx", "qme", "qam", "qct", "qht", "qst", "art", "xx-lc", "Select Language..."),
        *("NA", "nan", "null", "unknown", "not-und", "all", "-", "Ganache", "English is my language"),
        *("Pidgin", "Tonga", "Mon", "Germ", "Germanium", "Hindi English", "English, Arabic", "French Creole"),
    ],
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_spellings_of_one_language_share_a_code(code):
    assert {written: normalise(written) for written in SPELLINGS[code]} == dict.fromkeys(
        SPELLINGS[code], code
    )


@given(st.text(max_size=12) | st.from_regex(r"[a-z]{2,3}(-[A-Za-z]{2,4})?", fullmatch=True))
def test_normalising_twice_changes_nothing(written):
    code = normalise(written)
    assert normalise(code) == code


def test_every_member_of_a_listed_macrolanguage_is_a_listed_language():
    for member, macrolanguage in MACROLANGUAGES.items():
        if macrolanguage in LISTED:
            assert normalise(f"{member}_Latn") in LISTED
        if member in LISTED:
            assert normalise(member) == member


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("Pidgin", r"can mean Nigerian Pidgin \(pcm\), Tok Pisin \(tpi\)"),
        ("Serbo-Croatian", r"can mean Serbian \(sr\), Croatian \(hr\), Bosnian \(bs\)"),
        ("Germ", r"not a language. Did you mean German \(de\)"),
        ("not-en", "not a language"),
    ],
)
def test_resolve_asks_and_does_not_guess(written, message):
    with pytest.raises(TweetlangError, match=message):
        resolve(written)


def test_ordinary_words_are_no_language_or_an_obscure_one():
    codes = map(
        normalise, ["yes", "Yes.", "n/a", "sorry", "Error", "err", "not", "Label", "not sure", "none"]
    )
    assert [code for code in codes if code and not is_obscure(code)] == []


def test_a_short_word_is_a_code_among_marks_but_not_in_a_phrase():
    written = "(en)", "pt (Brazil)", "Lao language", "no language", "my language", "In text"
    assert [*map(normalise, written)] == ["en", "pt", "lo", None, None, None]


def test_names():
    assert [name(code) for code in ("en", "tl", "not-en", "und")] == [
        "English",
        "Tagalog",
        "not English",
        "no language",
    ]


def test_reading_and_a_known_code_load_nothing_heavy():
    script = (
        "import sys, tweetlang.reading, tweetlang.languages as l; l.normalise('en');"
        "print([m for m in ('language_data', 'polars', 'numpy', 'numba', 'pyarrow') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
