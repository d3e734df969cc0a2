import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tweetlang.languages import name, normalise

SPELLINGS = {
    "en": ["en", "EN", " en ", "en_GB", "en-gb", "eng", "English", "english.", "ｅｎ", "en_US.UTF-8"],
    "id": ["in", "id", "Indonesian"],
    "he": ["iw", "he"],
    "tl": ["fil", "tl", "Filipino", "Tagalog"],
    "ms": ["msa", "zsm"],
    "zh": ["zh-Hans", "zh-TW", "cmn", "zhCn"],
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
