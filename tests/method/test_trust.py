"""The test of a judge, on simulated probabilities and through the whole method."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import evaluations, quick

from tweetlang.constants import CONSTANTS
from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import prepare
from tweetlang.method.judges import FieldJudge
from tweetlang.method.trust import Beliefs, assess, new_languages
from tweetlang.runtime.cache import Cache

LANGUAGES = np.array(["es", "gl", "pt", "en"])
ROWS = np.arange(400)


def simulate(code_accuracy=0.7, doubt=0.5, code_power=1):
    """Return beliefs about doubtful posts, their true languages, and a guess from the text.

    The beliefs are calibrated, unless `code_power` counts each code more than once.
    """
    rng = np.random.default_rng(0)
    from_text = rng.dirichlet([doubt] * 4, len(ROWS))
    truth, guess = (np.array([rng.choice(4, p=each) for each in from_text]) for _ in range(2))
    confusion = code_accuracy * np.eye(4) + (1 - code_accuracy) / 4
    joint = from_text * confusion[[rng.choice(4, p=confusion[each]) for each in truth]] ** code_power
    candidates = np.tile(np.arange(4), (len(ROWS), 1))
    beliefs = Beliefs(ROWS, LANGUAGES.tolist(), candidates, from_text, joint / joint.sum(1, keepdims=True))
    return beliefs, LANGUAGES[truth], LANGUAGES[guess]


def test_a_perfect_judge_scores_one_and_is_believed():
    beliefs, truth, _ = simulate()
    trust, likelihood, upheld = assess(beliefs, ROWS, truth.tolist())
    assert trust.used and trust.metrics["judge_score"] == pytest.approx(1, abs=0.15)
    assert (LANGUAGES[likelihood.argmax(axis=1)] == truth).all() and upheld.mean() > 0.9


def test_a_judge_that_knows_no_more_than_the_text_scores_nothing():
    beliefs, _, guess = simulate()
    for answers in (guess.tolist(), ["es"] * len(ROWS)):
        trust = assess(beliefs, ROWS, answers)[0]
        assert not trust.used and trust.metrics["judge_score"] == pytest.approx(0, abs=0.15)
        assert "not used" in trust.reason and "relabel.trust=always" in trust.reason


@pytest.mark.parametrize("word", [lambda codes: codes, lambda codes: np.where(codes == "gl", "gl", "not-gl")])
def test_overconfident_codes_do_not_count_against_a_perfect_judge(word):
    beliefs, truth, _ = simulate(code_power=2.5)
    trust, likelihood, _ = assess(beliefs, ROWS, word(truth).tolist())
    assert trust.used and trust.metrics["judge_score"] == pytest.approx(1 / 2.5, abs=0.1)
    assert likelihood[truth == "gl", 0] == pytest.approx(CONSTANTS.surprise)


def test_a_liking_for_the_language_that_the_codes_favour_earns_no_score():
    beliefs, _, guess = simulate()
    favouring = beliefs.with_context * [1, 10, 1, 1]
    beliefs = beliefs._replace(with_context=favouring / favouring.sum(axis=1, keepdims=True))
    trust = assess(beliefs, ROWS, np.where(ROWS % 3 == 0, "gl", guess).tolist())[0]
    assert not trust.used and trust.metrics["judge_score"] == pytest.approx(0, abs=0.15)


def test_a_judge_that_lacks_a_language_cannot_rule_it_out():
    beliefs, truth, _ = simulate()
    answers = np.where(truth == "gl", "es", truth)
    spanish, galician, portuguese, _ = assess(beliefs, ROWS, answers.tolist())[1][answers == "es"].mean(
        axis=0
    )
    assert galician > 0.8 * spanish > 5 * portuguese


def test_nor_can_one_that_is_otherwise_so_accurate_that_it_overrules_the_model():
    beliefs, truth, _ = simulate(doubt=0.1)
    rows = ROWS[(truth != "gl") | (ROWS % 4 == 0)]
    answers = np.where(truth[rows] == "gl", "es", truth[rows])
    likelihood = assess(beliefs, rows, answers.tolist())[1]
    spanish, galician, portuguese, _ = likelihood[answers == "es"].mean(axis=0)
    assert (spanish, portuguese) == pytest.approx((1, 0.01)) and galician > 0.5


def test_yes_and_no_are_tested_like_languages():
    beliefs, truth, guess = simulate()
    good, bad = (
        assess(beliefs, ROWS, np.where(each == "gl", "gl", "not-gl").tolist())[0] for each in (truth, guess)
    )
    assert good.used and good.metrics["judge_score"] == pytest.approx(1, abs=0.25) and not bad.used


def test_without_useful_codes_only_a_plausible_judge_is_used():
    beliefs, truth, _ = simulate(code_accuracy=0)
    random = np.random.default_rng(1).choice(LANGUAGES, len(ROWS))
    good, bad = (assess(beliefs, ROWS, each.tolist())[0] for each in (truth, random))
    assert good.used and "cannot confirm" in good.reason and not bad.used


def test_a_judge_that_nothing_confirms_keeps_its_estimated_likelihoods():
    beliefs, truth, _ = simulate(code_accuracy=0, doubt=0.1)
    trust, likelihood, _ = assess(beliefs, ROWS, truth.tolist())
    assert trust.used and CONSTANTS.surprise not in likelihood


def test_a_stray_answer_starts_no_language():
    assert new_languages(["es"] * 100 + ["sco"] * 5 + ["gv"] * 6 + ["not-kw"] * 6, ["es"]) == ["gv"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run two rounds on the demo with these answers. All the runs share one mixture through the cache."""
    posts, cache = demo_posts(3000), Cache(tmp_path_factory.mktemp("cache"))
    study = prepare(posts, "en")

    def run(answers, **relabel):
        settings = quick(rounds=2)
        settings.relabel = replace(settings.relabel, **relabel)
        judge = None if answers is None else FieldJudge(posts.with_columns(a=answers)["a"], "")
        last = evaluations(study, settings, judge=judge, cache=cache)[-1]
        wrong = ((last.labels.values == 1) != (posts["planted"] == "en").to_numpy())[study.posts.has_words]
        return last, int(wrong.sum()), last.fit.classifier.probability(posts["text"])

    return run


@pytest.mark.slow
def test_a_bad_judge_gives_exactly_the_result_of_none_unless_it_is_always_trusted(run):
    contrary = pl.col("planted") != "en"
    (plain, wrong, scores), (judged, _, judged_scores) = run(None), run(contrary)
    assert judged.trust.metrics["judge_used"] == 0 and judged.verdicts == 200
    assert np.array_equal(judged.labels.values, plain.labels.values) and np.array_equal(judged_scores, scores)
    assert run(contrary, trust="always")[1] > wrong + 100


def test_a_judge_who_is_sometimes_wrong_still_corrects_labels(run):
    sometimes_wrong = (pl.col("planted") == "en") ^ (pl.int_range(pl.len()) % 10 == 0)
    judged, wrong, _ = run(sometimes_wrong)
    assert judged.trust.used and set(judged.asked.answers) == {"en", "not-en"}
    assert wrong < run(None)[1] and not judged.labels.locked.any()


@pytest.mark.slow
def test_an_outage_is_counted_and_changes_nothing(run):
    judged, wrong, _ = run(pl.lit(None, pl.String))
    assert judged.note.startswith("the judge answered 0 of 100 questions, but is not used; flipped ")
    assert (judged.trust.metrics["judge_abstentions"], judged.verdicts, wrong) == (200, 0, run(None)[1])
