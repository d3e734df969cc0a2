"""What the default learner takes from authors, close relatives and repetitive posts."""

from dataclasses import replace

import polars as pl
import pytest
from corpora import evaluations, frame, quick

from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.classes import Classes
from tweetlang.learner.lexicon_learner import _is_repetitive
from tweetlang.runtime.cache import Cache


def test_an_authors_other_posts_settle_a_post_that_fits_two_languages(tmp_path):
    demo = demo_posts(1500).filter(pl.col("text").str.len_chars() > 30)
    spanish, portuguese = (demo.filter(planted=each)["text"].head(30).to_list() for each in ("es", "pt"))
    texts = [*spanish, *portuguese, "nada de nada", "nada nada de", *demo.filter(planted="en")["text"][:100]]
    authors = ["ana"] * len(spanish) + ["rui"] * len(portuguese) + ["ana", "rui"] + [None] * 100
    study = prepare(frame(texts, [None] * len(texts), author=authors), "all")

    def labels(use):
        last = evaluations(study, replace(quick("all"), authors=use), cache=Cache(tmp_path))[-1]
        return study.posts.classes.column(last.labels.values)[-102:-100].to_list()

    assert labels(True) == ["es", "pt"]
    assert len(set(labels(False))) == 1


def test_a_target_is_one_language_and_not_its_relatives():
    classes = Classes.of_one("hr")
    claims = pl.Series(["hr", "bs", "sr", "not-hr", "not-bs", "hr bs"])
    assert classes.column(classes.settled_by(claims)).to_list() == [True, False, False, False, None, None]


@pytest.mark.parametrize(("openings", "is_repetitive"), [(26, False), (3, True)])
def test_a_corpus_of_templates_is_told_from_a_varied_one(openings, is_repetitive):
    letters = "abcdefghijklmnopqrstuvwxyz"
    texts = [f"win the z{letters[row % openings]}o prize at x{letters[row]}a" for row in range(26)]
    assert _is_repetitive(prepare(frame(texts, ["en"] * 26), "en").posts) == is_repetitive
