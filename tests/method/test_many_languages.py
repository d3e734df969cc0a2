import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import evaluations, frame, kelcey, quick
from sentences import MARKED_UP, SENTENCES

import tweetlang
from tweetlang import TweetlangError
from tweetlang.demo import demo_posts
from tweetlang.evaluation.measure import macro_f1, measure
from tweetlang.evaluation.outcome import labels_table
from tweetlang.evaluation.truth import prepare
from tweetlang.languages import scored_as
from tweetlang.settings import Settings
from tweetlang.text.batch import pack

pytestmark = pytest.mark.slow

TEXTS = [text for texts in SENTENCES.values() for text in texts]
CODES = [code for code, texts in SENTENCES.items() for _ in texts]


@pytest.fixture(scope="module")
def starter():
    return tweetlang.load("starter")


@pytest.fixture(scope="module")
def run():
    """The demo's posts, and natural ones that all come from English profiles."""
    posts = pl.concat([demo_posts(3000), frame(TEXTS, ["en"] * len(TEXTS))], how="diagonal")
    study = prepare(posts, "all")
    return posts, study, evaluations(study, quick("all", rounds=1))


def scored(codes):
    return list(map(scored_as, codes))


def test_the_starter_names_natural_sentences(starter):
    assert dict(zip(TEXTS, scored(starter.detect(TEXTS)), strict=True)) == dict(
        zip(TEXTS, CODES, strict=True)
    )
    assert len(starter.languages) >= 300


def test_markup_is_not_language(starter):
    assert dict(zip(MARKED_UP, starter.detect(list(MARKED_UP)).tolist(), strict=True)) == MARKED_UP


def test_every_door_gives_the_same_answer(starter):
    texts = [*TEXTS, None, "", "@name 😂"]
    codes, probabilities = starter.classify(texts)
    assert codes[-3:].tolist() == ["und"] * 3
    assert probabilities[-3:].tolist() == [0] * 3
    assert list(zip(codes, probabilities, strict=True)) == list(map(starter.classify, texts))
    assert list(map(starter.detect, texts)) == codes.tolist()
    for column in (pl.Series(texts * 400), pl.Series(texts[::-1] * 400).to_pandas()[::-1]):
        assert starter.detect(column).tolist() == codes.tolist() * 400
    assert pickle.loads(pickle.dumps(starter)).detect(texts).tolist() == codes.tolist()


def test_one_language_is_picked_out_of_many(starter):
    assert starter.predict(TEXTS, language="Portuguese").tolist() == [code == "pt" for code in CODES]
    table = starter.probabilities([*TEXTS, ""])
    assert table.sum(axis=1) == pytest.approx([1] * len(TEXTS) + [0])
    assert table[:-1, starter.languages.index("pt")] == pytest.approx(
        starter.probability(TEXTS, "pt"), abs=0.02
    )
    for language, cause in [
        (None, "use detect"),
        ("liv", "does not know Livonian"),
        ("hi-Latn", "names a script"),
    ]:
        with pytest.raises(TweetlangError, match=cause):
            starter.predict("hello", language=language)


def test_a_lazy_frame_is_classified_by_expressions(starter):
    lazy = pl.LazyFrame({"text": [*TEXTS, None]})
    found = lazy.select(
        language=starter.detect(pl.col("text")),
        welsh=starter.predict(pl.col("text"), language="cy"),
        chance=starter.probability(pl.col("text")),
    ).collect(engine="streaming")
    assert scored(found["language"]) == [*CODES, "und"]
    assert found["welsh"].to_list() == [code == "cy" for code in [*CODES, "und"]]
    assert found["chance"].to_list() == starter.probability([*TEXTS, None]).tolist()


def test_leaving_unknown_words_unread_changes_no_answer_on_plain_sentences(starter):
    thorough = replace(starter.model, tempering=starter.model.tempering._replace(sure=999.0))
    assert replace(starter, model=thorough).detect(TEXTS).tolist() == starter.detect(TEXTS).tolist()


def test_an_explanation_adds_up_and_keeps_text_as_text(starter):
    text = "esqueci o Guarda-chuva #triste zxqvwk"
    explanation = starter.explain(text)
    assert [word for word, _ in explanation.words] == ["esqueci", "o", "guarda", "chuva", "triste", "zxqvwk"]
    thorough = replace(starter.model, tempering=starter.model.tempering._replace(sure=999.0))
    log_odds = dict(zip(starter.model.languages, thorough.log_odds(pack([text]))[0], strict=True))
    total = explanation.start + sum(added for _, added in explanation.words)
    assert total == pytest.approx(log_odds["pt"] - log_odds[explanation.rival], abs=0.1)
    assert "Portuguese" in repr(explanation)
    hostile = replace(explanation, words=[("<b>\x1b[2J", 1.0)])
    assert "<b>" not in hostile._repr_html_()
    assert "\x1b" not in repr(hostile)
    assert "no words" in repr(starter.explain(None))


def test_the_starter_is_used_only_when_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TweetlangError, match=r"no model.*starter"):
        tweetlang.load()


def test_a_model_loads_where_no_folder_can_be_written(model_folder):
    """Numba's locators all fail when none is configured that fits, as they do on a read-only disk."""
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator",
        "XDG_CACHE_HOME": os.devnull,
        "HOME": os.devnull,
    }
    script = "import sys, tweetlang; print(tweetlang.load(sys.argv[1]).predict(['good morning to you']))"
    done = subprocess.run(
        [sys.executable, "-c", script, model_folder], env=os.environ | nowhere, capture_output=True, text=True
    )
    assert done.stdout.strip() == "[ True]", done.stderr


def test_the_loop_corrects_labels_to_their_languages(run):
    _, study, steps = run
    table = labels_table(study, steps[-1].fit, steps[-1].labels, steps[2].mixture)
    assert scored(table["label"].tail(len(TEXTS))) == CODES
    assert (table["label"] == table["language"]).all()
    wordless = table.filter(pl.col("label").is_null())
    assert set(wordless["language"]) <= {"und"}
    first = measure(study, steps[0])
    last = measure(study, steps[-1], first).metrics
    assert first.metrics["accuracy"] < 0.8 < 0.92 < last["accuracy"]
    assert (last["macro_f1"] > 0.9, last["p_accuracy"] < 1e-6) == (True, True)


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_vw_learns_many_languages_from_scratch_and_rounds_flip_to_the_rival(loss, tmp_path):
    posts = demo_posts(12_000).filter(
        pl.col("text").str.len_chars() > 40, pl.col("planted").is_in(["en", "es", "ru", "tr"])
    )
    wrong = pl.Series(np.random.default_rng(0).random(len(posts)) < 0.03)
    posts = posts.with_columns(
        code=pl.when(wrong).then(pl.col("planted").shift(7, fill_value="en")).otherwise("planted")
    )
    settings = replace(kelcey(2, "", top_k=20, rounds=1, ranking="out_of_fold"), target="all")
    settings.train.loss = loss
    study = prepare(posts, "all")
    given, last = evaluations(study, settings)
    errors = [
        (study.posts.classes.column(step.fit.labels.values) != posts["planted"])
        .filter(study.posts.learnable)
        .sum()
        for step in (given, last)
    ]
    assert errors[1] < errors[0] * 2 / 3  # some right labels flip too, as the demo mixes English in
    measured = measure(study, last)
    assert measured.metrics["accuracy"] > 0.95
    assert measured.shuffles["accuracy"].mean() == pytest.approx(measured.metrics["accuracy"], abs=0.02)
    last.fit.classifier.save(tmp_path)
    assert tweetlang.load(tmp_path).detect(SENTENCES["es"][0]) == "es"
    assert sum(added for _, added in last.fit.classifier.explain(SENTENCES["ru"][0]).words) > 0


def test_a_target_needs_no_post_of_its_own():
    classifier = evaluations(prepare(demo_posts(500), "cy"), quick("cy"))[-1].fit.classifier
    assert classifier.predict(TEXTS).tolist() == [code == "cy" for code in CODES]
    assert classifier.detect([SENTENCES["cy"][0], SENTENCES["en"][0]]).tolist() == ["cy", "und"]
    with pytest.raises(TweetlangError, match="only Welsh"):
        classifier.predict("hello", language="en")


@pytest.mark.parametrize(
    ("target", "cause"),
    [("hi-Latn", "names a script"), ("zh-TW", "names a script"), ("und", "not a language")],
)
def test_a_target_that_would_silently_mean_something_else_is_refused(target, cause):
    with pytest.raises(TweetlangError, match=cause):
        Settings(target).check()


def test_macro_f1_leaves_out_languages_with_few_posts():
    true, found = ["en"] * 20 + ["es"] * 20 + ["gl"], ["en"] * 30 + ["es"] * 11
    assert macro_f1(true, found) == pytest.approx((40 / 50 + 20 / 31) / 2)


def test_what_a_verdict_or_the_prefilter_ruled_out_stays_out_and_a_code_without_a_variety_stays():
    texts = [SENTENCES["en"][0], "данас је леп дан и идемо у шетњу поред реке", "ᚠᛖᚺᚢ ᚢᚱᚢᛉ ᚦᚢᚱᛁᛋᚨᛉ"]
    odd = frame(texts, ["en", "hr", "non"], id=["judged", "cyrillic", "rare"])
    verdicts = pl.DataFrame({"id": "judged", "language": "not-en", "queue": "disagreements"})
    study = prepare(pl.concat([odd, demo_posts(500)], how="diagonal"), "all", verdicts=verdicts)
    values = evaluations(study, quick("all", rounds=2))[-1].fit.labels.values
    judged, cyrillic, rare = study.posts.classes.column(values[:3])
    assert (judged != "en", cyrillic, rare) == (True, "sr", "non")


def test_a_model_from_scratch_knows_only_the_languages_that_it_was_taught():
    study = prepare(frame(SENTENCES["en"] + SENTENCES["es"], ["en"] * 6 + ["es"] * 4), "all")
    classifier = evaluations(study, replace(kelcey(rounds=0), target="all"))[-1].fit.classifier
    assert classifier.languages == ["en", "es"]
    assert classifier.probabilities("hola").shape == (3,)


def test_a_text_gets_the_same_answer_whichever_others_are_in_hand(starter):
    rng = np.random.default_rng(0)
    made_up = ["".join(rng.choice(list("abdeiklmnorstu"), rng.integers(3, 30))) for _ in range(300)]
    texts = [" ".join(rng.choice(made_up, size)) for size in rng.choice([0, 1, 2, 9, 40, 900], 100)] + TEXTS
    rng.shuffle(texts)
    assert list(zip(*starter.classify(texts), strict=True)) == [starter.classify(text) for text in texts]


@pytest.mark.parametrize("threshold", [1e-9, 0.01, 0.5, 0.9999, 1])
def test_predict_agrees_with_the_probability_that_it_need_not_work_out(starter, threshold):
    texts = demo_posts(2000)["text"]
    for code in ("en", "es"):
        expected = starter.probability(texts, code) >= threshold
        assert np.array_equal(starter.predict(texts, threshold, code), expected)
