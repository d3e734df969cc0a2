"""Packing texts into arrays, and the hashed features, compared with a plain Python version."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import plain_features
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tweetlang.settings import FeatureSettings
from tweetlang.text.batch import CHUNK, FEW, LONGEST_TEXT, chunks, pack
from tweetlang.text.features import Featuriser

KELCEY = FeatureSettings(1, 3, 0, letters_only=False, fold_scripts=False, presence=True, hashtag_weight=0)
VARIANTS = {
    "default": FeatureSettings(),
    "unfolded": FeatureSettings(min_n=1, max_n=5, fold_scripts=False, hashtag_weight=0),
    "kelcey": KELCEY,
    "words": replace(KELCEY, max_n=0, word_weight=1, hashtag_weight=1),
}
PIECES = [
    *" @#/.:&;-_()$^+\n",
    "@ ",
    "http",
    "https://",
    "t.co/",
    "&amp;",
    "RT",
    "Ab",
    "AB",
    "sooo",
    "語",
    "ข",
    "1",
    "é",
    "we go on and on ",
    ":ab:",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec=None), max_size=3), max_size=30).map(
    "".join
)


@cache
def featuriser(variant):
    return Featuriser.for_scripts(VARIANTS[variant], 20, ["Latn"])


def row(text, variant="default"):
    matrix = featuriser(variant).matrix([text])
    return dict(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True))


@pytest.mark.parametrize("variant", VARIANTS)
@given(text=texts)
def test_it_equals_the_plain_python_version_on_arbitrary_unicode(variant, text):
    normalized = "".join(map(chr, featuriser(variant).normalize(pack([text])).points))
    assert row(text, variant) == pytest.approx(
        plain_features.features(normalized, VARIANTS[variant], 20), rel=1e-5
    )


@pytest.mark.parametrize("variant", VARIANTS)
@given(batch=st.lists(texts, max_size=5))
def test_scoring_a_batch_uses_the_features_of_each_text_alone(variant, batch):
    weights = np.sin(np.arange(1 << 20, dtype=np.float32))
    rows = [row(text, variant) for text in batch]
    expected = [
        sum(weights[index] * value for index, value in each.items()) if each else -np.inf for each in rows
    ]
    assert featuriser(variant).dot(pack(batch), weights)[:, 0] == pytest.approx(expected, abs=1e-4)


def test_the_2011_features_are_the_set_of_lower_case_one_to_three_grams():
    grams = {"a", "b", " ", "ab", "b ", " a", "ab ", "b a", " ab"}
    assert list(row("AB @name #tag http://t.co/x ab", "kelcey").values()) == [1] * len(grams)
    assert row("AB @name #tag http://t.co/x ab", "kelcey") == row("ab ab", "kelcey")


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("ＧＯＯＤ 𝐦𝐨𝐫𝐧𝐢𝐧𝐠 ᴀʟʟ", "good morning all"),
        ("RT @a_b: good&nbsp;mor\u200dning", "good morning"),
        ("goooood morning!!! 123 😀\ud83d", "good morning"),
        ("good @a.bsky.social @b@example.org morning example.org/a... HTTPS://X.Y/z", "good morning"),
        ("＠name ｸﾏ", "クマ"),
        ("#GoodMorning", "good morning"),
        ("good :sun_with_face::blob-wave: morning $TSLA (^o^)/ ( ͡ಠ_ಠ)", "good morning"),
        ("good first.last+news@mail.example.org morning", "good morning"),
        ("good https://example.org/wiki/Журнал_(издание) morning example.org/Köln", "good morning"),
        ("http://t.co/abcです", "です"),
        ("at 10:30:45 note: Ke$ha", "at note Ke ha"),
    ],
)
def test_spelling_that_does_not_bear_on_language_is_ignored(written, plain):
    assert row(written) == pytest.approx(row(plain), rel=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_text_without_words_has_no_features(variant):
    assert featuriser(variant).matrix(["", "@name https://example.org/a 😂 12:30 ℹ️"]).nnz == 0


def test_only_the_start_of_a_very_long_text_is_read():
    start = "aб" * (LONGEST_TEXT // 2)  # a word for every letter: the most that the buffers ever hold
    assert row(start + " more words") == row(start)


def test_rows_do_not_depend_on_their_chunk():
    matrix = featuriser("default").matrix(["first", "", "second one"] * CHUNK)
    assert (matrix[-3:] != matrix[:3]).nnz == 0 < matrix[-1:].nnz


@given(st.lists(st.text(max_size=40) | st.none(), max_size=20), st.integers(0, 2))
def test_arrow_columns_are_packed_as_their_strings_are(batch, skip):
    batch = [*batch, "é" * (LONGEST_TEXT + 1), "a" * (LONGEST_TEXT + 9), "a" + "😀" * 2 * LONGEST_TEXT, "end"]
    batch += ["é" * 20 + "a" * 40] * FEW  # A shorter column would be read as a list.
    points, lengths = pack(batch[skip:])
    for column in (
        pl.Series(batch),
        pd.Series(batch, dtype="string[pyarrow]"),
        pa.chunked_array([batch[:2], batch[2:]], pa.string()),
        pa.array(batch, pa.string_view()),
        pl.concat([pl.Series(batch[:2], dtype=pl.String), pl.Series(batch[2:])], rechunk=False),
    ):
        (packed,) = chunks(column[skip:])
        assert packed.lengths.tolist() == lengths.tolist()
        assert np.array_equal(packed.points[: len(points)], points)
