"""Tests how a run's evaluation set (the truth) is chosen and kept out of training."""

import polars as pl
import pytest
from corpora import evaluations, frame, kelcey

from tweetlang import TweetlangError
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.labels import Labels

WORDS = [a + b + c for a in "bcdfghklmn" for b in "aeiou" for c in "bcdfghklmnpqrstvwxyz"]


def stream(**columns):
    return frame([f"about {word}" for word in WORDS], ["en", "es"] * 500, **columns)


def verdicts(count, queue):
    return pl.DataFrame(
        {
            "id": list(map(str, range(count))),
            "language": (["not-en", "pt", "en"] * count)[:count],
            "queue": queue,
        }
    )


def test_copies_of_gold_posts_are_held_out_whatever_their_case_and_markup():
    posts = frame(
        ["RT @a: Good Morning all! http://t.co/1", "good morning", "hola", "😂"], ["en", "en", "es", "es"]
    )
    study = prepare(posts, "en", gold=frame(["good morning all", "👍"], ["en", "not-en"]))
    assert study.posts.held_out.tolist() == [True, False, False, False]
    assert (study.truth.source, study.truth.posts["is_target"].to_list()) == ("gold", [True, False])


def test_detected_languages_are_truth_on_whole_authors_only():
    authors = [str(row // 4) for row in range(1000)]
    study = prepare(stream(detected=["en", "en", "pt", None] * 250, author=authors), "en")
    held_out = study.posts.held_out.reshape(250, 4)
    assert study.truth.source == "detected"
    assert (held_out == held_out[:, :1]).all()
    assert 10 < held_out[:, 0].sum() == len(study.truth.posts) / 3 < 45
    assert set(study.truth.posts["half"]) == {"select", "report"}


def test_without_truth_nothing_is_held_out_and_the_notes_say_so():
    study = prepare(stream(), "en")
    assert (study.truth, study.posts.held_out.any()) == (None, False)
    assert "no truth" in study.notes[0]


def test_gold_comes_before_verdicts_and_enough_verdicts_before_the_detector():
    posts, gold = stream(detected=["en", "es"] * 500), frame(["hello", "hola"], ["en", "es"])
    few, enough = (prepare(posts, "en", verdicts=verdicts(count, "sample")) for count in (5, 30))
    with_gold = prepare(posts, "en", gold, verdicts(30, "sample"))
    assert [study.truth.source for study in (few, enough, with_gold)] == ["detected", "reviewed", "gold"]
    assert few.posts.held_out[:5].all()
    assert with_gold.posts.held_out[:30].all()


def test_corrections_are_locked_and_trained_on():
    study = prepare(stream(), "en", verdicts=verdicts(2, "disagreements"))
    assert Labels.given(study.posts).locked[:3].tolist() == [True, True, False]
    assert Labels.given(study.posts).values[:3].tolist() == [0, 0, 1]
    assert not study.posts.held_out.any()


def test_a_post_without_a_label_is_unlabelled_and_malay_is_not_indonesian():
    given = prepare(frame(["a", "b", "c", "d"], ["id", "ms", "en", None]), "id").posts.given
    assert given.tolist() == [1, 0, 0, -1]


def test_gold_with_a_single_answer_is_refused():
    with pytest.raises(TweetlangError, match="marks every post as English"):
        prepare(stream(), "en", gold=frame(["hello"], ["en"]))


def test_not_english_says_nothing_about_another_target():
    with pytest.raises(TweetlangError, match="marks no post as Spanish"):
        prepare(stream(), "es", gold=frame(["hello", "hola"], ["en", "not-en"]))


def test_truth_without_a_post_of_the_target_scores_nothing():
    study = prepare(stream(detected=["en", "es"] * 500), "ca")
    assert (study.truth, study.posts.held_out.any()) == (None, False)
    assert "no post as Catalan" in " ".join(study.notes)


def test_a_label_is_a_set_of_languages():
    posts = frame(list("abcde"), ["not-es", "not-en", "de", "de", "en"], also=[None, None, "en", "fr", None])
    assert prepare(posts, "en").posts.given.tolist() == [-1, 0, -1, 0, 1]
    every = prepare(posts, "all").posts
    assert every.classes.column(every.given).to_list() == [None, None, None, None, "en"]


def test_gold_that_does_not_name_languages_cannot_score_them_all():
    with pytest.raises(TweetlangError, match="only what they are not"):
        prepare(stream(), "all", gold=frame(["hello", "hola"], ["en", "not-en"]))


def test_a_language_without_a_list_or_a_post_is_refused():
    with pytest.raises(TweetlangError, match="give some posts the code liv"):
        prepare(stream(), "liv")


@pytest.mark.parametrize(
    ("texts", "codes", "cause"),
    [
        (["one", "two"], ["en", "en"], "Every post is labelled English"),
        (["uno", "dos"], ["es", None], "No post is labelled English"),
        (["one", "dos"], [None, None], "data.label"),
        (["1", "@two"], ["en", "es"], "holds a word"),
    ],
)
def test_labels_that_cannot_teach_without_the_mixture_are_refused(texts, codes, cause):
    with pytest.raises(TweetlangError, match=cause):
        evaluations(prepare(frame(texts, codes), "en"), kelcey())
