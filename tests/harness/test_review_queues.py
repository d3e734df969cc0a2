import numpy as np
import polars as pl
import pytest
from review_posts import ARABIC, LABELS, MANY, SAMPLE, reviewing, saved

from experiments.review.naming import suggest
from experiments.review.summary import summarise
from tweetlang.evaluation.thresholds import best_threshold, by_threshold
from tweetlang.labels.sampling import kept_posts, shuffled


@pytest.fixture
def review(tmp_path):
    return reviewing(LABELS, tmp_path)


def test_labels_still_in_doubt_come_before_those_plainly_put_right(review, tmp_path):
    assert review.queues["disagreements"]["id"].to_list() == ["disputed", "doubtful", "overturned"]
    assert reviewing(MANY, tmp_path).queues["disagreements"]["id"][0] == "doubtful"


def test_the_sample_asks_once_about_every_worded_text_in_an_order_that_no_run_affects(tmp_path):
    assert set(LABELS["id"]) - set(SAMPLE["id"]) in ({"wordless", "copy"}, {"wordless", "doubtful"})
    assert reviewing(MANY.reverse(), tmp_path).queues["sample"]["id"].equals(SAMPLE["id"])


def test_the_sample_is_uniform():
    posts = pl.DataFrame({"id": [str(number) for number in range(10_000)], "text": "same words"})
    tenths = (shuffled(posts)["id"].head(1000).cast(int) // 1000).value_counts()["count"]
    assert len(tenths) == 10
    assert tenths.is_between(70, 130).all()


def test_corrected_posts_stay_in_the_sample_and_sampled_posts_are_not_corrected(review):
    review.record("disagreements", 0, "other")
    assert review.view("sample")["left"] == len(SAMPLE)
    review.record("sample", SAMPLE["key"].index_of(review.queues["disagreements"]["key"][1]), "other")
    assert review.view("disagreements")["post"]["text"] == ARABIC


def test_a_later_run_does_not_ask_about_the_copy_of_a_corrected_post(review, tmp_path):
    review.record("disagreements", 1, "target")
    later = reviewing(LABELS.filter(pl.col("id") != "doubtful"), tmp_path)
    assert later.view("disagreements")["left"] == 2


def test_a_correction_can_be_undone_after_a_later_run_stops_disputing_it(review, tmp_path):
    review.record("disagreements", 0, "other")
    later = reviewing(LABELS.with_columns(disagreement=pl.lit(None, float), predicted="given"), tmp_path)
    last = later.view("disagreements")["last"]
    later.undo("disagreements", last["id"], last["time"])
    assert saved(review) == []


def test_a_run_with_no_disagreements_has_an_empty_queue(tmp_path):
    view = reviewing(LABELS.head(1), tmp_path).view("disagreements")
    assert (view["post"], view["left"]) == (None, 0)


def test_a_post_whose_language_was_named_is_not_asked_about_for_one_language(review, tmp_path):
    reviewing(MANY, tmp_path).record("sample", 0, "language", "de")
    assert (review.view("sample")["judged"], review.view("sample")["post"]["place"]) == (1, 1)
    assert review.judged_in_turn()["is_target"].any() is False


def test_verdicts_given_out_of_turn_measure_nothing(review):
    review.record("kept", 2, "other")
    review.record("sample", 4, "other")
    assert review.judged_in_turn().is_empty()
    assert "count once a queue reaches them" in str(summarise(review))


def test_a_retrained_model_is_not_measured_on_just_the_posts_that_it_learned():
    posts = pl.DataFrame({"id": [str(number) for number in range(2000)], "text": "words", "score": 0.9})
    first, second = (
        kept_posts(each, 0.5)["id"].head(100) for each in (posts, posts.with_columns(score=0.91))
    )
    assert len(set(first) & set(second)) < 15


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("de", "de"),
        (" GER", "de"),
        ("deutsch", "de"),
        ("espanol", "es"),
        ("русс", "ru"),
        ("pt-BR", "pt"),
        ("malay", "ms"),
        ("mal", "ml"),
        ("pidgin", "pcm"),
        ("no", "no"),
        ("Kabyle", "kab"),
    ],
)
def test_the_first_suggestion_is_what_was_meant(typed, code):
    assert suggest(typed, ["en", "ml", "pcm"])[0] == code


def rare_language(random):
    """20,000 posts, of which about 300 are in the target, with scores that keep some others too."""
    is_target = random.random(20_000) < 0.015
    score = 1 / (1 + np.exp(-random.normal(np.where(is_target, 2.5, -5), 2)))
    return pl.DataFrame({"score": score, "is_target": is_target}).with_row_index("key")


def test_precision_and_recall_are_weighted_for_the_draw_and_their_intervals_cover(monkeypatch):
    monkeypatch.setattr("tweetlang.evaluation.thresholds.THRESHOLDS", (0.3, 0.9))
    posts = rare_language(np.random.default_rng(1))
    estimates = {(threshold, kind): [] for threshold in (0.3, 0.5, 0.9) for kind in ("precision", "recall")}
    for seed in range(40):
        draws = [posts.sample(1500, seed=seed), posts.filter(pl.col("score") >= 0.5).sample(100, seed=seed)]
        rows = {row.threshold: row for row in by_threshold(posts["score"], pl.concat(draws).unique(), 0.5)}
        for (threshold, kind), found in estimates.items():
            found.append(getattr(rows[threshold], kind))
    for (threshold, kind), found in estimates.items():
        kept = posts["score"] >= threshold
        true = (kept & posts["is_target"]).sum() / (kept if kind == "precision" else posts["is_target"]).sum()
        assert np.mean([each.value for each in found]) == pytest.approx(true, abs=0.03)
        assert np.mean([each.low <= true <= each.high for each in found]) >= 0.9
    assert np.mean([each.high - each.low for each in estimates[0.5, "precision"]]) < 0.2


def test_kept_posts_alone_give_no_recall_and_no_precision_below_their_threshold():
    posts = rare_language(np.random.default_rng(2))
    rows = by_threshold(posts["score"], posts.filter(pl.col("score") >= 0.5).head(100), 0.5)
    assert all(row.recall.value is None for row in rows)
    assert [row.precision.value is None for row in rows[:5]] == [True] * 3 + [False] * 2
    assert best_threshold(rows, 0.5) >= 0.5
    assert best_threshold(by_threshold(posts["score"], posts.clear(), 0.5), 0.5) is None


def test_the_advised_threshold_has_the_best_f1_that_the_kept_queue_can_show():
    kinds = [(0.15, True), (0.6, False), (0.85, True)]
    posts = pl.DataFrame(kinds * 40, ["score", "is_target"], orient="row").with_row_index("key")
    assert best_threshold(by_threshold(posts["score"], posts, 0.5), 0.5) == 0.7


def test_copies_are_one_piece_of_evidence():
    scores, judged = (
        pl.Series([0.9] * 10_000),
        pl.DataFrame({"key": range(50), "score": 0.9, "is_target": True}),
    )
    distinct, copies = (by_threshold(scores, each, 0.5)[0] for each in (judged, judged.with_columns(key=0)))
    assert distinct.precision.low == pytest.approx(0.025 ** (1 / 50), abs=0.01)
    assert copies.precision.low < 0.05
