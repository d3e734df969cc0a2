"""The options and answers of `Classifier`: chosen languages, relatives, rankings, thresholds, long texts."""

import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import tweetlang
from tweetlang import TweetlangError
from tweetlang.text.batch import FEW, LONGEST_TEXT, STRETCH

# Model-written.
SAID = {
    "en": "The neighbours have painted their door again and nobody likes the colour.",
    "es": "Los vecinos han vuelto a pintar la puerta y a nadie le gusta el color.",
    "gl": "Os veciños volveron pintar a porta e a ninguén lle gusta a cor.",
    "pt": "Os vizinhos pintaram a porta outra vez e ninguém gosta da cor.",
    "ru": "Соседи снова покрасили свою дверь и этот цвет совсем никому не нравится.",
}
TEXTS = [*SAID.values(), "no", "🎉", None]


@pytest.fixture(scope="module")
def starter():
    return tweetlang.load("starter")


def test_other_languages_are_unknown_and_not_their_nearest_neighbour():
    chosen = tweetlang.load("starter", languages=["es", "Galician"])
    assert chosen.languages == ["es", "gl"]
    assert chosen.detect([*SAID.values()]).tolist() == ["und", "es", "gl", "und", "und"]
    assert chosen.probabilities(SAID["pt"]) == pytest.approx([0, 0, 1], abs=0.05)
    assert {code for code, _ in chosen.top(SAID["pt"], 5)} == {"es", "gl", "und"}
    with pytest.raises(TweetlangError, match="does not know Portuguese"):
        chosen.predict("olá", language="pt")


def test_a_chosen_language_is_expected_more_often(starter):
    chosen = starter.using(languages="gl")
    assert chosen.probability("a porta", "gl") > 2 * starter.probability("a porta", "gl")


@pytest.mark.parametrize(
    ("text", "code", "relative"),
    [
        ("Ko hoće sa mnom u bioskop sledeće nedelje, lepo je vreme", "sr", "hr"),
        ("Eg veit ikkje kva eg skal gjere i helga", "nn", "no"),
        ("besok aku harus bangun pagi banget", "id", "ms"),
    ],
)
def test_a_language_means_itself_and_not_its_close_relatives(starter, text, code, relative):
    found, probability = starter.classify(text)
    assert found == code and starter.probability(text, code) == pytest.approx(probability, abs=0.02)
    assert not starter.predict(text, language=relative) and starter.predict(text, language=[relative, code])
    assert starter.using(languages=relative).detect(text) == "und"
    assert replace(starter, target=relative).detect(text) == "und"
    assert starter.top(text, 1) == [(code, pytest.approx(probability, abs=0.02))]


def test_a_model_that_was_stored_with_relatives_merged_keeps_them_so(starter):
    merged, text = replace(starter, includes={"id": ["ms"], "ms": ["id"]}), "terima kasih"
    both = pytest.approx(starter.probability(text, ["id", "ms"]), rel=1e-3)
    assert merged.probability(text) == both == merged.probability(text, "ms") != starter.probability(text)
    assert merged.top(text, 1)[0][1] == both
    assert merged.using(languages="ms").detect("besok aku harus bangun pagi banget") == "ms"


def test_duckdb_accepts_detect_as_a_function(starter):
    connection = pytest.importorskip("duckdb").connect()
    for kind in ("native", "arrow"):
        connection.create_function(f"by_{kind}", starter.detect, type=kind)
        assert connection.execute(f"select by_{kind}(?)", [SAID["gl"]]).fetchall() == [("gl",)]


@pytest.mark.parametrize("languages", [[], [3], ["klingon"], "es,"])
def test_what_names_no_known_language_is_refused(starter, languages):
    with pytest.raises(TweetlangError):
        starter.using(languages=languages)
    with pytest.raises(TweetlangError):
        starter.predict(TEXTS, language=languages)


def test_a_list_of_languages_means_any_of_them(starter):
    assert starter.predict(TEXTS[:5], language=["es", "gl"]).tolist() == [False, True, True, False, False]
    apart = sum(starter.probability("no", code) for code in ("en", "es"))
    assert starter.probability("no", {"en", "es"}) == pytest.approx(apart, rel=1e-3)


def test_top_ranks_the_languages_and_starts_with_the_answer(starter):
    codes, probabilities = starter.classify(TEXTS)
    rankings = starter.top(pl.Series(TEXTS), k=4)
    assert rankings[-2:] == [[], []] and starter.top("no", 4) == rankings[5]
    for ranking, code, probability in zip(rankings[:-2], codes, probabilities, strict=False):
        chances = [chance for _, chance in ranking]
        assert ranking[0] == (code, pytest.approx(probability, abs=0.01))
        assert len(dict(ranking)) == 4 and chances == sorted(chances, reverse=True) and sum(chances) < 1.001
    with pytest.raises(TweetlangError, match="whole number"):
        starter.top(TEXTS, 0)


def test_detect_keeps_to_a_threshold_only_when_it_is_given_one(starter):
    sure = [*SAID, "und", "und", "und"]
    assert replace(starter, threshold=0.8).detect("no") != "und"
    assert starter.detect(TEXTS, threshold=0.8).tolist() == sure
    strict = tweetlang.load("starter", threshold=0.8)
    assert [*map(strict.detect, TEXTS)] == strict.classify(TEXTS)[0].tolist() == sure
    assert pl.DataFrame({"text": TEXTS}).select(strict.detect(pl.col("text")))["text"].to_list() == sure


def test_a_language_can_have_a_threshold_of_its_own(starter):
    own = replace(starter, threshold=0.001, thresholds={"es": 0.999})
    assert (own.predict("no", language="en"), own.predict("no", language="es")) == (True, False)
    assert own.using(threshold=0.001).predict("no", language="es")


@pytest.mark.parametrize(("most", "rest"), [("en", "es"), ("en", "ru"), ("es", "en"), ("pt", "es")])
@pytest.mark.parametrize("times", [1, 100])
def test_a_long_text_is_in_the_language_of_most_of_its_words(starter, most, rest, times):
    sentences = [SAID[rest]] * 3 * times + [SAID[most]] * 7 * times
    shuffled = np.random.default_rng(0).permutation(sentences)
    assert starter.detect([" ".join(sentences), " ".join(shuffled)]).tolist() == [most, most]


def test_a_text_gets_one_answer_however_it_is_passed(starter):
    texts = [*SAID.values(), "nada", "xyzzyq plughy", "🎉", "> quoted\nbom dia", "DÃ©jÃ\xa0 vu", "ha " * 200]
    codes, probabilities = starter.classify(texts * FEW)
    assert [*map(starter.classify, texts)] * FEW == [*zip(codes, probabilities, strict=True)]
    assert [*map(starter.detect, texts)] * FEW == starter.detect(pl.Series(texts * FEW)).tolist() == [*codes]
    assert starter.detect(texts[:6]).tolist() == codes[:6].tolist()


def test_what_lies_beyond_the_limit_is_not_read(starter):
    assert starter.detect(SAID["es"].ljust(LONGEST_TEXT) + SAID["en"] * 50) == "es"


def test_the_starter_is_pickled_by_name(starter):
    for classifier in (starter, starter.using(languages=["es"])):
        pickled = pickle.dumps(classifier)
        assert len(pickled) < 100_000
        assert pickle.loads(pickled).detect(TEXTS).tolist() == classifier.detect(TEXTS).tolist()


def test_a_few_english_words_do_not_leave_those_of_another_script_unread(starter):
    thorough = replace(starter.model, tempering=starter.model.tempering._replace(sure=999.0))
    texts = [f"happy new year to you {word}" for word in ("សួស្តីឆ្នាំថ្មីអ្នកទាំងអស់គ្នា", "สวัสดีปีใหม่ทุกคนเลยนะ")]
    assert (
        starter.detect(texts).tolist()
        == replace(starter, model=thorough).detect(texts).tolist()
        == ["km", "th"]
    )


@pytest.mark.parametrize("context", ["> {}\n\n", "<blockquote><p>{}</p></blockquote>", "```\n{}\n```\n"])
def test_a_short_reply_keeps_its_language_under_a_long_quotation_or_code(starter, context):
    quoted = context.format(SAID["en"])
    assert starter.detect([quoted + "No me lo creo", quoted]).tolist() == ["es", "en"]


def test_a_large_batch_gets_the_same_answers_from_several_threads():
    starter, texts = tweetlang.load("starter", workers=2), ["bom dia a todos", None, "good morning"]
    many = texts * (STRETCH // 2)
    assert starter.detect(many).tolist() == ["pt", "und", "en"] * (STRETCH // 2)
    assert starter.top(many) == starter.top(texts) * (STRETCH // 2)
    assert (starter.probabilities(many)[-3:] == starter.probabilities(texts)).all()
