"""`spans` and `composition`, which say which words of a mixed post are in which language."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from disguises import DISGUISES, PIECES
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.classifier.candidates import PASSAGE
from tweetlang.classifier.code_switching import Mixing, learn_mixing
from tweetlang.classifier.evidence import FLOOR
from tweetlang.classifier.linear import Linear
from tweetlang.classifier.spans import holds, shares
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.batch import CHUNK, LONGEST_TEXT

SPANISH, ENGLISH = "Mañana no quiero ir a trabajar", "but they said that I really have to"
MIXED = f"{SPANISH}, {ENGLISH}"
TEXTS = [MIXED, None, "", ENGLISH, "@name 😀"]


@pytest.fixture(scope="module")
def starter():
    return tweetlang.load("starter")


def pieces(classifier, text, **options):
    return [(text[start:end], code) for start, end, code in classifier.spans(text, **options)]


@pytest.mark.parametrize(
    "parts",
    [
        [(SPANISH, "es"), (ENGLISH, "en")],
        [("Ich habe heute keine Zeit", "de"), ("çünkü yarın sınavım var", "tr"), ("aber danach gerne", "de")],
        [("Сегодня был тяжёлый день", "ru"), (ENGLISH, "en")],
        [("Tá an aimsir go hálainn inniu", "ga"), (ENGLISH, "en")],
        [("明日は友達と映画を見に行きます", "ja"), (ENGLISH, "en")],
        [(SPANISH, "es"), (ENGLISH, "en"), ("und danach gehe ich gleich nach Hause", "de")],
    ],
)
def test_each_stretch_gets_its_language(starter, parts):
    assert (
        pieces(starter, "@name 😀 " + " ".join(text for text, _ in parts) + " https://a.example/b") == parts
    )


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_offsets_are_into_the_text_as_given(starter, disguise):
    (spanish, first), (english, second) = pieces(starter, disguise(f"😀 {MIXED}"))
    assert (first, second) == ("es", "en")
    for found, plain in (spanish, SPANISH), (english, ENGLISH):
        assert found in disguise(plain) and len(found) >= len(disguise(plain)) - len(disguise(""))


@given(
    st.lists(st.lists(st.sampled_from([*PIECES, MIXED, " да нет "]), max_size=12).map("".join), max_size=4)
)
def test_any_texts_spans_are_in_order_and_its_own(texts):
    starter = tweetlang.load("starter")
    for text, spans, shares_of in zip(texts, starter.spans(texts), starter.composition(texts), strict=True):
        assert spans == starter.spans(text)
        assert (np.diff([0, *(at for span in spans for at in span[:2]), len(text)]) >= 0).all()
        assert set(shares_of) == {code for *_, code in spans}
        assert sum(shares_of.values()) == pytest.approx(1 if spans else 0)
        assert len(shares_of) != 1 or [*shares_of] == [starter.detect(text)]


def test_composition_is_the_share_of_words_with_the_largest_first(starter):
    found = starter.composition(TEXTS)
    assert found == [pytest.approx({"en": 8 / 14, "es": 6 / 14}), {}, {}, {"en": 1}, {}]
    assert list(found[0]) == ["en", "es"]
    assert (starter.composition(MIXED), starter.composition(None), starter.spans([])) == (found[0], {}, [])


def test_both_take_what_detect_takes(starter):
    spans, composition = starter.spans(TEXTS), starter.composition(TEXTS)
    for kind in pl.Series, pd.Series, np.array, tuple, iter:
        assert starter.spans(kind(TEXTS)) == spans
    assert starter.spans(TEXTS * CHUNK)[-len(TEXTS) :] == spans
    assert pickle.loads(pickle.dumps(starter)).spans(TEXTS) == spans
    text = pl.col("text")
    frame = pl.LazyFrame({"text": TEXTS}).select(a=starter.spans(text), b=starter.composition(text)).collect()
    assert [[tuple(span.values()) for span in row] for row in frame["a"].to_list()] == spans
    assert [{each["language"]: each["share"] for each in row} for row in frame["b"].to_list()] == composition


def test_a_long_text_is_tagged_to_its_end(starter):
    text = f"{SPANISH}. " * 3 * PASSAGE + f"{ENGLISH}. " * PASSAGE
    assert starter.spans(text) == [(0, text.index("but") - 2, "es"), (text.index("but"), len(text) - 2, "en")]


def test_a_text_beyond_the_tokenisers_limit_is_described_in_full(starter):
    times = 2 * LONGEST_TEXT // len(SPANISH)
    text = f"{SPANISH}. " * times + f"{ENGLISH}. " * times
    switch = text.index("but")
    before, found, after = starter.spans([ENGLISH, text, SPANISH])
    assert found == [(0, switch - 2, "es"), (switch, len(text) - 2, "en")]
    assert (before, after) == (starter.spans(ENGLISH), starter.spans(SPANISH))
    assert starter.composition(text) == pytest.approx({"en": 8 / 14, "es": 6 / 14})


def test_mixing_says_how_readily_a_post_is_called_mixed(starter):
    texts = [MIXED, f"{SPANISH} this weekend", f"{SPANISH} sorry", SPANISH]
    counts = [shares(starter, texts, mixing).mixed.sum() for mixing in (0, 0.001, None, 0.99)]
    assert counts == sorted(counts) and counts[0] == 0 < counts[1] < counts[3]
    for wrong in -0.1, 2, "often", float("nan"):
        with pytest.raises(TweetlangError, match="from 0 to 1"):
            starter.spans(MIXED, mixing=wrong)


def test_languages_limit_the_choice(starter):
    text = f"{MIXED} und danach gehe ich nach Hause"
    assert set(starter.composition(text, languages=["es", "en"])) == {"es", "en"}
    assert starter.using(languages="es,en").spans(text) == starter.spans(text, languages=["es", "en"])
    assert starter.composition("Сегодня был тяжёлый день", languages=["es", "en"]) == {"und": 1}


def test_a_model_of_one_language_tells_it_from_the_rest(starter):
    assert pieces(replace(starter, target="es"), MIXED) == [(SPANISH, "es"), (ENGLISH, "und")]


def test_a_model_learns_which_languages_mix(starter):
    def taught(texts):
        return replace(starter, model=learn_mixing(starter.model, texts))

    mixers, purists = (
        taught([MIXED] * 300 + [f"{SPANISH} {SPANISH}, so they said"] * 300),
        taught([SPANISH] * 600),
    )
    assert Mixing(**purists.model.mixing).rate < 0.05 and Mixing(**mixers.model.mixing).rate > 0.8
    endings = ["sorry", "please", "right now", "this weekend", "you know"]
    spanish, russian = ([f"{start} {end}" for end in endings] for start in (SPANISH, "Завтра я не хочу идти"))
    assert shares(mixers, spanish).mixed.sum() > shares(purists, spanish).mixed.sum()
    assert mixers.spans(russian) == purists.spans(russian)
    assert taught([]).spans(spanish) == starter.spans(spanish)


def test_languages_that_were_found_to_borrow_many_words_keep_their_spans(starter):
    numbers = starter.model.numbers.copy()
    numbers[FLOOR, np.isin(starter.model.languages, ["es", "en"])] = np.log(0.3)
    borrowers = replace(starter, model=replace(starter.model, numbers=numbers))
    assert pieces(borrowers, MIXED) == [(SPANISH, "es"), (ENGLISH, "en")]


def test_a_real_part_of_a_post_counts_as_its_language(starter):
    texts = [MIXED, MIXED, MIXED, f"{SPANISH} {SPANISH} {SPANISH}, so they said", "hello", None, MIXED]
    codes = ["es", "en", "fr", "en", "en", "en", None]
    assert holds(starter, texts, codes).tolist() == [True, True, False, False, True, False, False]
    found = shares(starter, TEXTS)
    assert found.pairs() == {("en", "es"): 1}


def test_a_linear_model_says_that_it_cannot_tag_words(starter):
    featuriser = type(starter.model.featuriser)(
        starter.model.featuriser.settings, 8, starter.model.featuriser.table
    )
    hashed = Classifier("en", Linear(featuriser, ["und", "en"], np.zeros(256, np.float32), np.ones(1)))
    with pytest.raises(TweetlangError, match="mixture=none"):
        hashed.spans(MIXED)
    assert holds(hashed, [MIXED, ""], ["en", "en"]).tolist() == [True, False]
    assert "Mixed" not in repr(hashed.explain(MIXED))


def test_damaged_knowledge_of_mixing_is_one_clear_error(starter):
    for mixing in {"costs": {"switch": [1]}}, {"together": {"en": 3}}, {"costs": {}}:
        with pytest.raises(TweetlangError, match="damaged"):
            replace(starter, model=replace(starter.model, mixing=mixing)).spans(MIXED)


def test_an_explanation_is_of_the_likeliest_language_whatever_the_threshold(starter):
    strict = replace(starter, threshold=0.999, strict=True)
    assert strict.detect("nada") == "und"
    assert repr(strict.explain("nada")) == repr(starter.explain("nada"))


def test_colours_show_the_spans_and_the_post_stays_text(starter, monkeypatch):
    text = f"{SPANISH} <img src=x onerror=alert(1)> \x1b[2J $x$ {ENGLISH}"
    page = LexborHTMLParser(starter.explain(text)._repr_html_())
    assert [span.attributes["title"] for span in page.css("span[title]")] == ["Spanish", "English"]
    assert not page.css("img") and "<img src=x" in page.text()
    assert f"[es] {SPANISH}" in repr(starter.explain(text)) and "\x1b" not in repr(starter.explain(text))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert f"\x1b[32m[es] {SPANISH}" in repr(starter.explain(text)) and "\x1b[2J" not in repr(
        starter.explain(text)
    )
