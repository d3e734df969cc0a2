from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import evaluations, frame, kelcey, raw_scores

from tweetlang.demo import demo_posts
from tweetlang.evaluation.measure import measure
from tweetlang.evaluation.outcome import labels_table
from tweetlang.evaluation.rounds import round_table
from tweetlang.evaluation.truth import prepare
from tweetlang.learner.vw import Learner
from tweetlang.method.judges import FieldJudge
from tweetlang.method.pipeline import learn
from tweetlang.method.relabel import find_candidates, flip_top
from tweetlang.method.results import Skipped
from tweetlang.runtime.cache import Cache

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def noisy():
    """Long posts whose labels are right, but for one in twenty."""
    posts = demo_posts(30_000).filter(pl.col("text").str.len_chars() > 35)
    wrong = pl.Series(np.random.default_rng(0).random(len(posts)) < 0.05)
    return prepare(
        posts.with_columns(
            code=pl.when((pl.col("planted") == "en") ^ wrong).then(pl.lit("en")).otherwise(pl.lit("es"))
        ),
        "en",
    )


@pytest.mark.parametrize("ranking", ["in_sample", "out_of_fold"])
def test_planted_noise_is_recovered(noisy, ranking):
    steps = evaluations(noisy, kelcey(top_k=120, rounds=3, ranking=ranking, options=""))
    truth, learned = noisy.known.to_numpy(), ~noisy.posts.held_out
    wrong_before, wrong_after = (
        (step.fit.labels.values != truth)[learned].sum() for step in (steps[0], steps[-1])
    )
    assert wrong_before > 350
    assert wrong_after < wrong_before / 2
    assert [step.step for step in steps] == [0, 3, 4, 5]


def test_a_round_flips_the_top_k_by_mean_squared_disagreement(noisy):
    given, first = evaluations(noisy, kelcey(top_k=25, rounds=1))
    scores, labels, rows = raw_scores(given.fit).astype(float), given.fit.labels.values, given.fit.rows
    disputed = ((scores >= 0.5) != labels[rows]).any(axis=0)
    worst = rows[np.argsort(-np.where(disputed, ((scores - labels[rows]) ** 2).mean(axis=0), -1))[:25]]
    assert set(np.flatnonzero(first.fit.labels.values != labels)) == set(worst)

    table = round_table(noisy, given, first, 25)
    assert table.filter("flipped")["id"].to_list() == noisy.about["id"].gather(worst).to_list()
    assert (
        labels_table(noisy, first.fit, first.labels, None)["stage"].drop_nulls().to_list() == ["round 1"] * 25
    )


def test_a_judge_looks_at_the_top_of_the_list_and_may_uphold_a_label(noisy):
    upholding = FieldJudge(noisy.posts.codes, "the codes themselves")
    given, first = evaluations(noisy, kelcey(top_k=25, rounds=1, trust="always"), judge=upholding)
    assert set(np.flatnonzero(first.fit.labels.locked)) == set(first.ranking.rows[:25])
    assert np.array_equal(first.fit.labels.values, given.fit.labels.values)
    assert (given.verdicts, first.verdicts) == (0, 25)
    table = round_table(noisy, given, first, 25)
    assert table.filter("asked")["outcome"].to_list() == ["confirmed"] * 25 and not table["flipped"].any()


def test_labels_that_the_models_agree_with_are_never_flipped_and_the_loop_says_why_it_stops():
    texts = ["the weather is lovely"] * 200 + ["какая хорошая погода"] * 200
    study = prepare(frame(texts, ["en"] * 200 + ["ru"] * 197 + ["en"] * 3), "en")
    *_, last, stop = learn(study.posts, kelcey(top_k=100, rounds=5, options=""))
    assert last.fit.labels.values.tolist() == [1] * 200 + [0] * 200
    assert isinstance(stop, Skipped)
    assert (stop.stage, "nothing is left" in stop.reason) == ("round 2", True)


def test_the_models_do_not_overrule_a_surer_label(noisy):
    (given,) = evaluations(noisy, kelcey(rounds=0))
    disputed = find_candidates(given.fit, given.fit.standing)
    sure = np.full(len(noisy.posts), 0.8, np.float32)
    left = find_candidates(
        replace(given.fit, labels=replace(given.fit.labels, certainty=sure)), given.fit.standing
    )
    flipped = flip_top(replace(given.fit.labels, certainty=sure), left, 5, "round 1")
    assert 0 < len(left.rows) < len(disputed.rows)
    assert left.rows.tolist() == disputed.rows[disputed.disagreement > 0.9**2].tolist()
    assert np.flatnonzero(flipped.importance > sure).tolist() == sorted(left.rows[:5])


def test_flipping_raises_agreement_more_than_agreement_with_the_given_labels(noisy):
    given, flipped = evaluations(noisy, kelcey(5, top_k=400, rounds=1))
    first = measure(noisy, given)
    second = measure(noisy, flipped, first).metrics
    assert first.metrics["agreement"] == first.metrics["agreement_original"]
    assert second["agreement"] > second["agreement_original"] + 0.02
    assert second["p_agreement"] < 0.05
    assert second["labels_changed"] == 400


def test_runs_announced_to_an_earlier_one_need_no_pass_of_their_own(noisy, tmp_path, monkeypatch):
    alone = evaluations(noisy, kelcey(top_k=20, rounds=2))[-1]
    evaluations(noisy, kelcey(top_k=10, rounds=2), cache=Cache(tmp_path), other_top_k=[20, 30])
    monkeypatch.delattr(Learner, "learn")
    shared = evaluations(noisy, kelcey(top_k=20, rounds=2), cache=Cache(tmp_path))[-1]
    assert np.array_equal(shared.fit.classifier.model.weights, alone.fit.classifier.model.weights)
