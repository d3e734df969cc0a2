"""Tests the review page's Teach queue (active learning), using the shipped classifier."""

import threading

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import tweetlang
from experiments.review.queues import Review
from experiments.review.server import open_server
from experiments.review.subjects import of_model
from tweetlang.demo import demo_posts
from tweetlang.labels.verdicts import load_verdicts
from tweetlang.method.teacher import Teacher
from tweetlang.reading import Fields

pytestmark = pytest.mark.slow

POSTS = demo_posts(120)


@pytest.fixture
def opened(tmp_path):
    POSTS.select("id", "text", lang="code").write_csv(tmp_path / "posts.csv")

    def opened(language=None, held_out=False):
        subject = of_model("starter", [str(tmp_path / "posts.csv")], Fields(), language)
        subject.posts = subject.posts.with_columns(held_out=held_out)
        review = Review(subject, tmp_path / "reviews.jsonl")
        review.open_teach_queue(subject.classifier)
        return review

    return opened


def teach(review, count, language="es"):
    asked = []
    while len(asked) < count and (post := review.view("teach")["post"]):
        assert review.record("teach", post["place"], "language", language)
        asked.append(post["place"])
    return review.posts[asked]


def test_it_asks_what_the_teacher_would_and_never_about_truth_or_a_copy(opened):
    review = opened(held_out=pl.int_range(pl.len()) >= 15)
    pool = review.posts.filter(~pl.col("held_out"))
    first = Teacher(tweetlang.load("starter"), pool["text"], pool["code"]).ask(1)[0]
    assert review.view("teach")["post"]["text"] == pool["text"][first]
    review.record("sample", pool["place"][first], "language", "de")
    asked = teach(review, 100)
    assert asked["key"].is_unique().all()
    assert set(asked["key"]) <= set(pool["key"]) - {pool["key"][first]}
    assert (len(asked) > 10, review.view("teach")["left"]) == (True, 0)


def test_the_guesses_learn_a_language_that_the_model_lacks_and_leave_other_posts_alone():
    posts = demo_posts(600)
    is_new = (posts["planted"] == "es").to_numpy()
    enciphered = posts["text"].str.replace_many(list("aeiosnrl"), list("uyeaxkzw"))
    teacher = Teacher(
        tweetlang.load("starter"), enciphered.zip_with(pl.Series(is_new), posts["text"]), posts["code"]
    )

    def guessed_new(rows):
        return np.mean([ranked[0][0] == "tlh" for row in rows if (ranked := teacher.guesses(row))])

    rows = np.flatnonzero(is_new).tolist()
    assert guessed_new(rows) == 0 and not teacher.changes
    teacher.learn(dict.fromkeys(rows[:20], "tlh"))
    assert guessed_new(rows[20:]) > 0.7 and guessed_new(np.flatnonzero(~is_new)) < 0.1
    assert max(teacher.changes, key=teacher.changes.get)[1] == "tlh"
    probabilities = [probability for _, probability in teacher.guesses(teacher.ask(1)[0])]
    assert probabilities == sorted(probabilities, reverse=True)


def test_names_and_hashtags_are_asked_about_after_sentences():
    texts = ["Ana Silva Costa Mora Lopes Vidal Pons Roca", "#sol #mar #foto #arte #natura #vida #luna #casa"]
    texts += ["vamos para a casa de tarde"]
    teacher = Teacher(tweetlang.load("starter"), pl.Series(texts), pl.Series([None] * 3, dtype=pl.String))
    assert teacher.ask(1) == [2]


def test_answers_are_learned_in_the_background_and_undone_or_sampled_ones_are_not(opened, monkeypatch):
    review, learned, may_finish = opened(), [], threading.Event()

    def learn(teacher, answers):
        may_finish.wait(30)
        learned.append(sorted(answers.values()))

    monkeypatch.setattr(Teacher, "learn", learn)
    asked = teach(review, 3)
    assert (len(asked), learned) == (3, [])
    last = review.view("teach")["last"]
    review.undo("teach", last["id"], last["time"])
    review.record("sample", asked["place"][0], "language", "de")
    teach(review, 1, "xtn")
    may_finish.set()
    while len(learned) < 2:
        review.view("teach")
    assert learned == [["es"], ["es", "xtn"]]
    opened()
    assert learned[-1] == ["es", "xtn"]


def test_a_teacher_that_fails_loses_no_verdict_and_says_so(opened, monkeypatch):
    def learn(teacher, answers):
        raise OSError("No space left on device")

    review = opened()
    monkeypatch.setattr(Teacher, "learn", learn)
    teach(review, 2)
    while not (view := review.view("teach"))["notice"]:
        pass
    assert (view["judged"], view["notice"].endswith("No space left on device")) == (2, True)


def test_with_gold_the_page_opens_on_teach_and_takes_any_name_or_just_a_no(opened, browser):
    review = opened("pt")
    review.subject.has_gold = True
    server, link = open_server(review)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.goto(link)
        expect(page.locator("#common button").first).to_have_text("1 Portuguese")
        expect(page.locator(".guess").first).to_contain_text("%")
        for done, keys in enumerate(["1", ".", "markweeta\n"], 1):
            expect(page.get_by_role("button", name="Not Portuguese")).to_be_enabled()
            page.keyboard.type(keys)
            expect(page.locator("#progress")).to_contain_text(f"{done} judged")
        expect(page.locator("#effect")).to_contain_text("Your answers")
        page.get_by_role("button", name="Random sample").click()
        expect(page.locator("#purpose")).to_contain_text("neither scores nor learns")
    server.shutdown()
    for target in ("pt", "all"):
        taught = load_verdicts(review.path, POSTS, target).filter(queue="teach")
        assert set(taught["language"]) == {"pt", "not-pt", "enb"}
