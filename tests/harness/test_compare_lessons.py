import shlex

import pytest
from compare_runs import HALF, planted_run, said

from experiments.compare.differences import differences
from experiments.compare.effects import effects
from experiments.compare.leaderboard import rank
from experiments.compare.lessons import TRIALS, next_sweep
from experiments.compare.markdown import as_markdown
from experiments.compare.report import render
from experiments.compare.summary import summarise
from experiments.records import Failure, Sweep
from experiments.run.composing import plan_sweep
from experiments.schema import flatten

FEATURES = {
    "default": {},
    "kelcey": {"features.min_n": 1, "features.max_n": 3, "features.presence": True},
    "words": {"features.max_n": 0, "features.word_weight": 1.0},
}
MIXTURES = {"default": {}, "none": {"mixture.enabled": False}}
STAGES = {"given": 0.7, "prefilter": 0.75, "mixture": 0.97, "round 1": 0.96, "round 2": 0.98}


def top_k_sweep(**options):
    errors = {50: [], 100: [1], 200: [1, 2]}
    return [planted_run(f"top_k={k}", errors[k], changes={"relabel.top_k": k}, **options) for k in errors]


def test_config_groups_are_shown_as_typed_and_every_run_is_paired():
    runs = [
        planted_run(
            f"features={features} mixture={mixture}",
            range(20 * place + 200 * (mixture == "none")),
            changes=FEATURES[features] | MIXTURES[mixture],
            choices={"features": features, "mixture": mixture},
        )
        for place, features in enumerate(FEATURES)
        for mixture in MIXTURES
    ]
    levels = [level for effect in effects(rank(runs)[0]) for level in effect.levels]
    assert [(level.setting, level.pairs, round(level.difference.change, 6)) for level in levels] == [
        ("features=kelcey", 2, -0.01),
        ("features=words", 2, -0.02),
        ("mixture=none", 3, -0.1),
    ]
    assert "features matters: features=default beats features=words by 2.00 points" in said(*runs)
    assert "features.min_n" not in said(*runs) + render(summarise(runs))


def test_a_run_without_a_partner_is_left_out_of_a_keys_effect():
    runs = [
        planted_run(f"{k} {bits}", range(wrong), changes={"relabel.top_k": k, "train.bits": bits})
        for k, bits, wrong in [(50, 18, 0), (100, 18, 4), (100, 8, 404)]
    ]
    (top_k,), (bits,) = (effect.levels for effect in effects(rank(runs)[0]))
    assert (top_k.pairs, top_k.before, top_k.after) == (1, 1, 1 - 4 / (2 * HALF))
    assert (bits.pairs, bits.difference.change) == (1, pytest.approx(-400 / (2 * HALF)))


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
        "relabel.top_k made no difference: it changes 2 of 2,000 distinct posts, and is worth at most 0.30"
        in text
    )
    assert "the mixture gained most: accuracy went from 75.00% to 97.00%" in text
    assert f"Try next: python -m experiments.run -m {next(iter(TRIALS['mixture']))}=" in text


def test_little_truth_does_not_show_that_a_key_is_idle():
    text = said(*top_k_sweep(half=15))
    assert "no difference that this truth can show" in text
    assert "None of the winner’s stages gained" in text


@pytest.mark.parametrize("stage", ["prefilter", "mixture", "round 1"])
def test_following_the_advice_varies_the_winner_in_one_new_key_each_time(stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = {"data.path": str(tmp_path / "my posts, 'é' $HOME"), "prefilter.chars": "и,の", "target": "no"}
    odd |= {"data.reviews": str(tmp_path / "reviews.jsonl"), "train.options": "", "features.presence": True}
    stages = {"given": 0.5, stage: 0.9}
    runs, tried = [planted_run("first", changes=odd, stages=stages)], []
    while command := next_sweep(board := rank(runs)[0]):
        variants = plan_sweep(shlex.split(command)[4:], multirun=True).variants
        runs = [
            planted_run(str(n), changes=flatten(v.config.stored()), stages=stages)
            for n, v in enumerate(variants)
        ]
        assert board.winner.run.params in [run.params for run in runs]
        (key,) = differences(runs)
        assert key not in tried
        tried.append(key)
    assert tried == [*TRIALS[stage.split()[0]], *TRIALS["classifier"]]


def test_failed_and_unfinished_jobs_are_named_everywhere_as_text():
    runs = top_k_sweep()
    failure = Failure("top_k=9", {}, "no room for <img src=x> or ![a](b)")
    sweep = Sweep("S", "killed", runs, [failure], jobs=[{}] * 5)
    summary = summarise(runs, [sweep])
    markdown = as_markdown(summary, lambda run: "#", {})
    for text in (said(*runs, sweeps=[sweep]), render(summary), markdown.replace("&#95;", "_")):
        assert "Sweep S was stopped: 3 of 5 jobs finished" in text and "1 of 5 jobs failed" in text
        assert "top_k=9 failed: no room for" in text
    assert "<img" not in render(summary) + markdown and "![" not in markdown
