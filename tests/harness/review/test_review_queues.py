"""Tests the order of the review queues, the search for a language, and the advice on thresholds."""

from dataclasses import replace
from itertools import islice, product

import msgspec
import numpy as np
import polars as pl
import pytest
from review_posts import ARABIC, HOSTILE, LABELS, MANY, SAMPLE, judge, reviewing, saved

import tweetlang
from experiments.pin.card import Card
from experiments.pin.place import Place
from experiments.review.language_search import suggest
from experiments.review.queues import Review
from experiments.review.subjects import Subject
from experiments.review.summary import summarise
from tweetlang.evaluation.thresholds import by_threshold
from tweetlang.labels.sampling import kept_posts, shuffled
from tweetlang.labels.verdicts import Verdict
from tweetlang.languages import name, normalise
from tweetlang.languages.table import LISTED


@pytest.fixture
def review(tmp_path):
    return reviewing(LABELS, tmp_path)


def test_labels_still_in_doubt_come_before_those_that_were_clearly_corrected(review, tmp_path):
    assert review.queues["disagreements"]["id"].to_list() == ["disputed", "doubtful", "overturned"]
    assert reviewing(MANY, tmp_path).queues["disagreements"]["id"][0] == "doubtful"


def test_the_sample_asks_once_about_every_text_with_words_in_an_order_that_no_run_affects(tmp_path):
    assert set(LABELS["id"]) - set(SAMPLE["id"]) in ({"wordless", "copy"}, {"wordless", "doubtful"})
    assert reviewing(MANY.reverse(), tmp_path).queues["sample"]["id"].equals(SAMPLE["id"])


def test_the_sample_is_uniform():
    posts = pl.DataFrame({"id": [str(number) for number in range(10_000)], "text": "same words"})
    tenths = (shuffled(posts)["id"].head(1000).cast(int) // 1000).value_counts()["count"]
    assert len(tenths) == 10
    assert tenths.is_between(70, 130).all()


def test_corrected_posts_stay_in_the_sample_and_sampled_posts_are_not_corrected(review):
    judge(review, "disagreements", 0, "other")
    assert review.view("sample")["left"] == len(SAMPLE)
    review.record("sample", review.queues["disagreements"]["place"][1], "other")
    assert review.view("disagreements")["post"]["text"] == ARABIC


def test_a_later_run_does_not_ask_about_the_copy_of_a_corrected_post(review, tmp_path):
    judge(review, "disagreements", 1, "target")
    later = reviewing(LABELS.filter(pl.col("id") != "doubtful"), tmp_path)
    assert later.view("disagreements")["left"] == 2


def test_a_correction_can_be_undone_after_a_later_run_stops_disputing_it(review, tmp_path):
    judge(review, "disagreements", 0, "other")
    later = reviewing(LABELS.with_columns(disagreement=pl.lit(None, float), predicted="given"), tmp_path)
    last = later.view("disagreements")["last"]
    place = later.undo("disagreements", last["id"], last["time"])
    assert saved(review) == []
    assert later.view("disagreements", place)["post"]["text"] == last["text"] == HOSTILE
    assert later.record("disagreements", place, "target")
    assert saved(review) == [("disputed", "target")]


def test_a_run_with_no_disagreements_has_an_empty_queue(tmp_path):
    view = reviewing(LABELS.head(1), tmp_path).view("disagreements")
    assert (view["post"], view["left"]) == (None, 0)


def test_a_post_whose_language_was_named_is_not_asked_about_for_one_language(review, tmp_path):
    judge(reviewing(MANY, tmp_path), "sample", 0, "language", "de")
    assert (review.view("sample")["judged"], review.view("sample")["post"]["text"]) == (1, SAMPLE["text"][1])
    assert review.judged_in_turn(0.5)["is_target"].any() is False


def test_verdicts_outside_the_random_order_are_not_used_for_measuring(review):
    judge(review, "kept", 2, "other")
    judge(review, "sample", 4, "other")
    assert review.judged_in_turn(0.5).is_empty()
    assert "Not counted: 2 verdicts" in str(summarise(review))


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
        ("русский", "ru"),
        ("darija", "ar"),
        ("isiZulu", "zu"),
        ("中文", "zh"),
        ("pt-BR", "pt"),
        ("malay", "ms"),
        ("farsi", "fa"),
        ("no", "no"),
        ("Kabyle", "kab"),
        ("Markweeta", "enb"),
    ],
)
def test_what_can_mean_one_language_only_is_certain(typed, code):
    found = suggest(typed, ["en", "ml", "pcm"])
    assert (found.codes[0], found.is_certain) == (code, True)


@pytest.mark.parametrize(
    ("typed", "codes"),
    [
        ("nor", {"no"}),
        ("germ", {"de"}),
        ("romani", {"rom", "ro"}),
        ("русс", {"ru"}),
        ("mal", {"ml", "ms", "mt"}),
        ("sin", {"si", "sd"}),
        ("pidgin", {"pcm"}),
        ("ndebele", {"nd", "nr"}),
        ("tonga", {"to", "toi"}),
        ("dan", {"da", "dnj"}),
        ("enb", {"enb"}),
        ("ěš", {"es"}),
    ],
)
def test_what_could_mean_another_language_offers_a_choice(typed, codes):
    found = suggest(typed, ["en", "ml", "pcm"])
    assert codes <= set(found.codes)
    assert not found.is_certain


@pytest.mark.slow
def test_each_listed_language_is_found_by_its_name_and_code_and_no_start_of_them_saves_another():
    for code in LISTED:
        typed = name(code).lower()
        for start in {code, typed, typed[:3]}:
            found = suggest(start, [])
            assert code in found.codes or start not in (code, typed)
            assert not found.is_certain or found.codes[0] == normalise(start), start


def rare_language(random):
    """20,000 posts, of which about 300 are in the target, with scores that keep some others too."""
    is_target = random.random(20_000) < 0.015
    score = 1 / (1 + np.exp(-random.normal(np.where(is_target, 2.5, -5), 2)))
    return pl.DataFrame({"score": score, "is_target": is_target}).with_row_index("key")


@pytest.mark.slow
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


def advice(folder, kinds, judged=None, kept_from=None, in_use=None, then=None):
    """The summary once the kept queue is judged. `kinds` counts posts by score and by being Basque."""
    rows = [(score, is_basque) for (score, is_basque), posts in kinds.items() for _ in range(posts)]
    texts = [" ".join(letters) for letters in islice(product("bcdfghjklm", repeat=3), len(rows))]
    posts = (
        LABELS.head(1)
        .drop("id", "text", "score")
        .join(
            pl.DataFrame(rows, ["score", "truth"], orient="row").with_columns(
                id=pl.Series(texts), text=pl.Series(texts)
            ),
            how="cross",
        )
    )
    subject = Subject("", "eu", posts, posts["code"], in_use, run_id="a1b2c3d4", is_run=in_use is None)
    review = Review(subject, folder / "reviews.jsonl", kept_from)
    asked = review.posts[review.queues["kept"]["place"][:judged]]
    verdicts = (
        Verdict(id=text, text=text, target="eu", queue="kept", answer="target" if truth else "other")
        for text, truth in asked.select("text", "truth").rows()
    )
    review.path.write_bytes(msgspec.json.Encoder().encode_lines(verdicts))
    return summarise(review) if then is None else summarise(then(review))


def test_the_best_threshold_is_advised_for_its_language_however_few_posts_it_keeps(tmp_path):
    summary = advice(tmp_path, {(0.15, True): 40, (0.6, False): 30, (0.85, True): 20})
    assert "From 0.5 up, your verdicts give the highest F1 at 0.7." in summary.advice
    assert summary.command == "python -m experiments.pin a1b2c3d4 --threshold 0.7 --language eu"


@pytest.mark.parametrize(
    ("kinds", "judged", "said"),
    [
        ({(0.6, False): 30, (0.85, True): 20}, 10, "Advice needs verdicts on 30 posts"),
        ({(0.6, True): 30, (0.85, True): 20}, None, "nothing to change"),
        ({(0.6, False): 40}, None, "None of the kept posts that you judged is Basque"),
        ({(0.6, False): 40, (0.85, True): 760}, 30, "may be chance"),
    ],
)
def test_there_is_no_command_without_advice(tmp_path, kinds, judged, said):
    summary = advice(tmp_path, kinds, judged)
    assert said in str(summary)
    assert "--threshold" not in str(summary)


@pytest.mark.slow
def test_only_the_threshold_in_use_for_the_language_is_marked_as_now(tmp_path):
    def marked(**options):
        (tmp_path / "reviews.jsonl").unlink(missing_ok=True)
        summary = advice(tmp_path, {(0.2, True): 40, (0.85, True): 20}, **options)
        return [row[0] for row in summary.table if "(" in row[0]], summary.command.partition(" --")[2]

    pinned = replace(tweetlang.load("starter"), thresholds={"eu": 0.6, "es": 0.9})
    assert marked() == (["0.5 (default)"], "")
    assert marked(in_use=pinned) == (["0.6 (now)"], "")
    assert marked(in_use=pinned, kept_from=0.8) == ([], "")
    assert marked(in_use=pinned, kept_from=0.1) == (["0.6 (now)"], "threshold 0.1 --language eu")


@pytest.mark.slow
@pytest.mark.parametrize("restart", [False, True])
def test_a_stored_threshold_is_not_advised_again_and_loses_no_verdict(tmp_path, monkeypatch, restart):
    monkeypatch.chdir(tmp_path)

    def store_the_advice(review):
        assert summarise(review).command.endswith("--threshold 0.7 --language eu")
        review.subject.places = [Place()]
        Place().production.mkdir()
        card = Card("a1b2c3d4", "run", "all", False, thresholds={"eu": 0.7})
        (Place().production / "card.json").write_bytes(card.encode())
        return Review(review.subject, review.path) if restart else review

    kinds = {(0.15, True): 40, (0.6, False): 90, (0.85, True): 30}
    summary = advice(tmp_path, kinds, 30, in_use=tweetlang.load("starter"), then=store_the_advice)
    assert (summary.command, summary.advice[-1]) == ("", "There is nothing to change.")
    assert "from 30 that were" in summary.caption and "Not counted" not in str(summary)
    assert summary.table[0][-2:] == ["Relative recall", "Relative F1"]
    assert {row[0]: row[-1] for row in summary.table}["0.7 (now)"] == "100.0%"


def test_copies_are_one_piece_of_evidence():
    scores, judged = (
        pl.Series([0.9] * 10_000),
        pl.DataFrame({"key": range(50), "score": 0.9, "is_target": True}),
    )
    distinct, copies = (by_threshold(scores, each, 0.5)[0] for each in (judged, judged.with_columns(key=0)))
    assert distinct.precision.low == pytest.approx(0.025 ** (1 / 50), abs=0.01)
    assert copies.precision.low < 0.05
