import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sentences import SENTENCES

import tweetlang
from tweetlang import TweetlangError
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

QUICK = {
    "train": {"shuffles": 1},
    "mixture.vocabulary": 60_000,
    "mixture.every_language": False,
    "relabel__rounds": 1,
    "progress": False,
}
ODD_ROWS = [
    (SENTENCES["es"][0], "en-GB"),
    (SENTENCES["en"][0], ["de", "en"]),
    (SENTENCES["en"][1], np.nan),
    (None, "en"),
    ("😂 @name", "English"),
    ("cut in the middle of an emoji \ud83d", "und"),
]


@pytest.fixture(scope="module")
def posts():
    return demo_posts(1000).select("text", lang="code")


def test_a_pandas_frame_gets_a_label_for_every_row_and_leaves_no_file(posts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame([*ODD_ROWS, *posts.rows()], columns=["body text", "claimed"], dtype=object)
    frame.index = frame.index[::-1] * 2
    lines = []
    result = tweetlang.train(frame, text="body text", label="claimed", **QUICK | {"progress": lines.append})
    odd = result.labels.head(len(ODD_ROWS))
    assert result.labels.index.equals(frame.index)
    assert odd["label"].tolist() == [False, True, True, pd.NA, pd.NA, True]
    assert odd["language"].tolist() == ["es", "en", "en", "und", "und", "en"]
    assert odd["stage"].notna().tolist() == [True, False, True, False, False, True]
    assert any(line.startswith("mixture") for line in lines)
    assert not list(tmp_path.iterdir())

    result.classifier.threshold = 0.8
    result.classifier.save("mine.npz")
    loaded = tweetlang.load("mine.npz")
    assert loaded.threshold == 0.8
    assert loaded.probability(result.labels["text"]).tolist() == result.labels["score"].tolist()


def test_posts_without_any_label_train_and_gold_scores_them(posts):
    gold = pl.DataFrame(
        [(text, code) for code, texts in SENTENCES.items() for text in texts], ["text", "lang"], orient="row"
    )
    result = tweetlang.train(
        posts.drop("lang"), target="all", gold=gold, **QUICK | {"mixture.every_language": True}
    )
    assert result.evaluations["stage"][0] == "mixture"
    assert result.evaluations["accuracy"][-1] > 0.9
    assert (result.labels["language"] == demo_posts(1000)["planted"]).mean() > 0.85


def test_of_very_many_posts_vw_learns_a_sample_and_the_mixture_labels_all(posts):
    result = tweetlang.train(posts, **QUICK | {"train": {"shuffles": 1, "most_posts": 200}})
    assert (result.labels["label"] == (demo_posts(1000)["planted"] == "en")).mean() > 0.93


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": "tweet"}, "no column 'tweet' among: text, lang"),
        ({"judge": "checked"}, "no column 'checked'"),
        ({"words": "words.csv"}, "a list for each language"),
        ({"examples": pl.DataFrame({"text": ["hola", "Hola!"], "lang": ["es", "gl"]})}, "two languages"),
        ({"judge": 3}, "a column's name or a function"),
        ({"words": {"liv": ["123"]}}, "hold no word"),
        ({"examples": pl.DataFrame({"text": ["123"], "lang": ["liv"]})}, "None of the examples"),
        ({"top_k": 5}, "Did you mean relabel.top_k"),
        ({"relabel": {"top_k": "many"}}, "not of the type int"),
        ({"relabel": {"top_k": -1}}, "out of range"),
        ({"train": {"loss": "hing"}}, "Did you mean hinge"),
        ({"features": "kelcey"}, "not a dict of settings"),
        ({"gold": pl.DataFrame({"text": ["a"], "lang": ["en"], "label": ["es"]})}, "disagree"),
        ({"label": None, "mixture": "none"}, "None of the posts has a language label"),
    ],
)
def test_mistakes_are_named(posts, arguments, cause):
    with pytest.raises(TweetlangError, match=cause):
        tweetlang.train(posts, progress=False, **arguments)


def test_the_guides_code_runs(tmp_path, monkeypatch):
    guide = Path(__file__).parents[2] / "docs" / "notebook.md"
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in re.findall(r"```python\n(.*?)```", guide.read_text("utf-8"), re.DOTALL):
        exec(cell, names)
    assert names["table"]["language"][0] == "en"
    assert set(pl.read_parquet("portuguese.parquet")["planted"].mode()) == {"pt"}


def test_columns_may_be_numbered_and_few_labels_are_not_sampled_away(posts):
    frame = pd.DataFrame(
        [(code if row < 20 else None, text) for row, (text, code) in enumerate(posts.rows())]
    )
    plain = {"prefilter": "none", "mixture": "none", "relabel": "none", "progress": False}
    whole, sampled = (
        tweetlang.train(frame, text=1, label=0, **plain, train__most_posts=most) for most in (10**6, 100)
    )
    assert sampled.labels["label"].count() == 20
    assert sampled.classifier.probability(frame[1]) == pytest.approx(whole.classifier.probability(frame[1]))
