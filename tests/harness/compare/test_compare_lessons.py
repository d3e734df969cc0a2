import re

import numpy as np
import polars as pl
import pytest
from compare_runs import HALF, planted_run, said

from experiments.compare.charts import by_verdicts
from experiments.compare.differences import differences
from experiments.compare.effects import effects
from experiments.compare.leaderboard import rank
from experiments.compare.report import render
from experiments.records import Sweep
from experiments.records.runs import JUDGE_TAG, LABEL_TRUTH_TAG, LEARNER_TAG
from tweetlang.evaluation import RIGHT_AFTER

FEATURES = {
    "default": {},
    "kelcey": {"features.min_n": 1, "features.max_n": 3, "features.presence": True},
    "words": {"features.max_n": 0, "features.word_weight": 1.0},
}
MIXTURES = {"default": {}, "none": {"mixture.enabled": False}}
STAGES = {"given": 0.7, "prefilter": 0.75, "mixture": 0.97, "round 1": 0.96, "round 2": 0.98}


def with_stage_answers(run):
    """Add each stage's answers: the logged score on the report half, and no errors on the other."""
    posts = np.arange(2 * HALF) - HALF
    scores = run.table("evaluations.csv").select("stage", "accuracy").rows()
    right = {RIGHT_AFTER + stage: (posts < 0) | (posts >= round((1 - each) * HALF)) for stage, each in scores}
    run.tables["truth.parquet"] = run.truth().with_columns(**right)
    return run


def top_k_sweep(**options):
    errors = {50: [], 100: [], 200: [1]}
    return [
        planted_run(f"top_k={k}", errors[k], errors[k], changes={"relabel.top_k": k}, **options)
        for k in errors
    ]


def test_config_groups_are_shown_as_typed_and_every_run_is_paired():
    runs = [
        planted_run(
            f"features={features} mixture={mixture}",
            *[range(10 * place + 100 * (mixture == "none"))] * 2,
            changes=FEATURES[features] | MIXTURES[mixture],
            choices={"features": features, "mixture": mixture},
        )
        for place, features in enumerate(FEATURES)
        for mixture in MIXTURES
    ]
    levels = [level for effect in effects(rank(runs)[0]) for level in effect.levels()]
    assert [(setting, pairs, change) for _, setting, pairs, _, change, _ in levels] == [
        ("features=kelcey", "2", "-1.00"),
        ("features=words", "2", "-2.00"),
        ("mixture=none", "3", "-10.00"),
    ]
    assert "features matters: features=default beats features=words by 2.00 points" in said(*runs)
    assert "features.min_n" not in said(*runs) + render(rank(runs))


def test_a_run_without_a_partner_is_left_out_of_a_keys_effect():
    runs = [
        planted_run(f"{k} {bits}", [], range(wrong), {"relabel.top_k": k, "train.bits": bits})
        for k, bits, wrong in [(50, 18, 0), (100, 18, 4), (100, 8, 404)]
    ]
    (top_k,), (bits,) = (effect.levels() for effect in effects(rank(runs)[0]))
    assert top_k[2:4] == ["1", f"100.00% → {1 - 4 / HALF:.2%}"]
    assert (bits[2], float(bits[4])) == ("1", -100 * 400 / HALF)


def test_moved_posts_are_no_difference_but_other_posts_and_other_code_are():
    runs = [
        planted_run("a", changes={"data.path": "/old/posts"}),
        planted_run("b", changes={"data.path": "/new"}),
    ]
    assert differences(runs) == {}
    runs[1].tags |= {"data_fingerprint": "other", "code_version": "2"}
    assert differences(runs) == {"data.path": ["/old/posts", "/new"], "code": ["1", "2"]}


def test_between_sweeps_untyped_differences_are_shown_and_keys_that_a_release_lacked_are_not():
    old = planted_run("old", changes={"train.bits": 12}, choices={})
    new = planted_run("new", changes=FEATURES["words"], choices={"features": "words", "workers": "1"})
    del old.params["mixture.iterations"]
    assert differences([old, new]) == {
        "features": ["default", "words"],
        "train.bits": ["12", new.params["train.bits"]],
    }


def test_a_key_that_made_no_difference_gets_a_bound_and_the_stage_that_did_is_named():
    text = said(*top_k_sweep(stages=STAGES))
    assert (
        "relabel.top_k made no difference: it changes 1 of 1,000 answers, and is worth at most 0.44" in text
    )
    assert "the mixture gained most: accuracy on the whole truth went from 75.00% to 97.00%" in text


def test_little_truth_does_not_show_that_a_key_is_idle():
    text = said(*top_k_sweep(half=15))
    assert "no difference that this truth can show" in text
    assert "None of the winner’s stages gained" in text


def judged(top_k, wrong, **options):
    """Three rounds of a judge, the last of which leaves this many posts wrong in each half."""
    changes = {"relabel.top_k": top_k, "relabel.judge": "true_lang"}
    stages = {"given": 0.7, "mixture": 0.9, "round 1": 0.92, "round 2": 0.93, "round 3": 1 - wrong / HALF}
    spent = [0, 0, top_k, 2 * top_k, 3 * top_k]
    wrong = [range(wrong // 2), range(wrong)]
    return with_stage_answers(
        planted_run(f"top_k={top_k}", *wrong, changes, stages=stages, spent=spent, **options)
    )


def test_the_last_hundred_verdicts_are_those_of_the_run_that_asked_most():
    text = said(judged(50, 80), judged(100, 60), judged(200, 30))
    assert (
        "top_k=200 got 600 verdicts. For the classifier, accuracy on the report half went from 90.00%" in text
    )
    assert "From 400 verdicts on, each hundred bought 2.00 points" in text
    assert "From 50 verdicts on, each hundred bought 3.00 points" in said(judged(50, 50))
    assert "each hundred" not in said(judged(20, 50)) and "Teach" not in text


def test_one_gap_has_one_size_although_the_halves_of_the_truth_differ():
    runs = [judged(50, 80), judged(200, 30)]
    text, ((*_, scores, change, _),) = said(*runs), next(effects(rank(runs)[0])).levels()
    assert re.findall(r"([\d.]+%) \(\d", text) == ["97.00%", "92.00%"]
    assert "by 5.00 points" in text and "from 90.00% to 97.00%" in text
    assert (scores, change) == ("92.00% → 97.00%", "+5.00")


@pytest.mark.parametrize("every", [2, 10], ids=["accuracy", "F1"])
def test_the_curve_starts_before_the_first_verdict_and_ends_at_the_leaderboards_score(every):
    (board,) = rank([judged(100, 60, every=every)])
    points, report = board.by_verdicts(board.winner), board.winner.report
    assert points.select("verdicts", "accuracy").rows() == [(0, 0.9), (100, 0.92), (200, 0.93), (300, 0.94)]
    assert points.select("low", "score", "high").row(-1) == (report.low, report.value, report.high)
    assert "verdicts spent" in by_verdicts(board) and by_verdicts(rank(top_k_sweep())[0]) is None


def test_the_result_shows_what_verdicts_bought_for_the_labels_and_whether_the_judge_was_used():
    run = judged(100, 60)
    assert "for the corrected labels is unknown" in said(run) and "labels right" not in said(run)
    labels = pl.Series([0.5, 0.968, 0.98, 0.99, 0.991])
    run.tables["evaluations.csv"] = run.table("evaluations.csv").with_columns(label_accuracy=labels)
    run.metrics |= {"label_accuracy": 0.991, "judge_used": 1}
    run.tags |= {LABEL_TRUTH_TAG: "the judge (the field x)", JUDGE_TAG: "The judge was used: so."}
    for words in ["labels right", "from 96.80% to 99.10% right, by the judge", "The judge was used: so."]:
        assert words in said(run)
    run.metrics["judge_used"], run.tags[JUDGE_TAG] = 0, "The judge was ignored: so."
    assert "300 not used" in said(run) and "was ignored: so." in said(run) and "99.10%" not in said(run)


def test_features_that_need_the_other_learner_are_said_to_change_both():
    plain = planted_run("features=default", choices={"features": "default"})
    other = planted_run(
        "features=kelcey", range(60), range(60), FEATURES["kelcey"], choices={"features": "kelcey"}
    )
    assert "learner" not in said(plain, other)
    other.tags[LEARNER_TAG] = "The chosen features need the from-scratch learner."
    assert "features and the learner together matter: features=default beats" in said(plain, other)
    assert "In features=kelcey the learner changed too" in said(plain, other)


def test_a_prefilter_that_the_mixture_makes_redundant_is_said_to_matter_without_it():
    def run(rule, wrong=0, mixture=True):
        stages = {stage: score for stage, score in STAGES.items() if stage != "prefilter" or rule != "none"}
        changes = {"prefilter.rule": rule, "mixture.enabled": mixture}
        return with_stage_answers(planted_run(f"{rule} {mixture}", [], range(wrong), changes, stages=stages))

    text = said(run("script"), run("none"))
    assert "The prefilter is redundant after the mixture" in text
    assert "It matters with mixture=none: there, before any round, accuracy on the report half went" in text
    assert "from 70.00% to 75.00%" in text
    text = said(run("script"), run("none"), run("script", 100, False), run("none", 200, False))
    assert "with mixture.enabled=False. The prefilter is redundant after the mixture" in text
    assert "redundant" not in said(run("script"), run("none", 100))


def test_of_runs_that_are_about_as_good_the_one_that_asked_least_wins():
    thrifty, lavish = judged(50, 31), judged(200, 30)
    thrifty.params["train.shuffles"] = "50"
    assert rank([lavish, thrifty])[0].winner.run is thrifty


@pytest.mark.parametrize("truth", ["A", None])
def test_rounds_that_the_model_judged_to_no_effect_point_to_a_judge_and_the_teach_queue(truth):
    runs = [planted_run(f"top_k={k}", changes={"relabel.top_k": k}, truth=truth) for k in (50, 100)]
    assert "give a judge (relabel.judge=" in said(*runs) and "Teach queue" in said(*runs)
    assert ("it changes 0 of 1,000 answers" in said(*runs)) == bool(truth)
    assert "Teach" not in said(runs[0])


def test_failed_unfinished_and_deleted_jobs_are_named_as_text():
    runs = top_k_sweep()
    sweep = Sweep(
        "S", "killed", runs, [("top_k=9", "no room for <img src=x>")], jobs={n: {} for n in range(5)}
    )
    page = render(rank(runs), [sweep])
    for text in (said(*runs, sweeps=[sweep]), page):
        assert "Sweep S was stopped: 3 of 5 jobs finished" in text and "1 of 5 jobs failed" in text
        assert "top_k=9 failed: no room for" in text
    assert "<img" not in page
    sweep.status = "finished"
    assert "Deleted since the sweep: 1 of its 5 runs" in said(*runs, sweeps=[sweep])
