"""Tests reviewing a file of posts with a model of all languages, and how a run's pin is found."""

import json
from dataclasses import replace

import pytest
from forks import forked

import tweetlang
from experiments.pin.card import Card
from experiments.records import latest_runs
from experiments.review.queues import Review
from experiments.review.subjects import of_model, of_run
from tweetlang.reading import Fields
from tweetlang.runtime.errors import TweetlangError

pytestmark = pytest.mark.slow

POSTS = {
    "right": ("we are going to the beach this weekend with the children", ["en"]),
    "wrong": ("mañana vamos a la playa con los niños y sus amigos", ["en"]),
    "one of two": ("no tengo ganas de trabajar porque hace mucho calor", ["en", "es"]),
    "unlabelled": ("hoy es un buen día para salir con la familia", []),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    classifier = replace(tweetlang.load("starter"), thresholds={"es": 0.6})
    (folder / "production-many").mkdir()
    classifier.save(folder / "production-many/model.npz")
    card = Card("a1b2c3d4", "run", "all", False, thresholds=classifier.thresholds)
    (folder / "production-many/card.json").write_bytes(card.encode())
    records = ({"uri": key, "record": {"text": text, "langs": langs}} for key, (text, langs) in POSTS.items())
    (folder / "posts.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder


@pytest.fixture
def opened(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    return lambda language: Review(
        of_model("production-many", ["posts.jsonl"], Fields(), language), tmp_path / "reviews.jsonl"
    )


def test_every_language_has_no_kept_queue_and_disputes_only_wrong_labels(opened):
    review = opened(None)
    assert list(review.queues) == ["sample", "disagreements"]
    assert review.present == ["es", "en"]  # although most posts came labelled English
    view = review.view("disagreements")
    assert (view["left"], view["post"]["text"]) == (1, POSTS["wrong"][0])
    assert view["post"]["opinion"].startswith("Came labelled English")
    assert view["post"]["opinion"].endswith("% Spanish.")


def test_one_language_out_of_many_has_a_kept_queue_and_the_pins_threshold(opened):
    review = opened("Spanish")
    assert set(review.queues["kept"]["id"]) == {"wrong", "one of two", "unlabelled"}
    assert review.queues["disagreements"]["id"].to_list() == ["wrong"]
    assert (review.kept_from, review.subject.pin_command()) == (0.6, "python -m experiments.pin --name many")
    assert opened("English").kept_from == 0.5


@pytest.mark.parametrize(
    ("language", "cause"), [("xx", "is not a language"), ("tlh", "does not know Klingon")]
)
def test_a_language_that_cannot_be_kept_is_refused(opened, language, cause):
    with pytest.raises(TweetlangError, match=cause):
        opened(language)


def test_a_run_has_the_threshold_and_the_command_of_its_pin(swept, store):
    runs = latest_runs(store(swept))
    forked("pin", runs[0].id, "--name", "strict", "--threshold", "0.8", "--force", cwd=swept, check=True)
    pinned, other = (of_run(run, None) for run in runs[:2])
    assert (pinned.threshold(), pinned.pin_command()) == (0.8, "python -m experiments.pin --name strict")
    assert (other.pin(), other.pin_command()) == (None, f"python -m experiments.pin {runs[1].id[:8]}")
