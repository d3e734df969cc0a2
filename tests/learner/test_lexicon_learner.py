"""What the default learner takes from authors, close relatives and repetitive posts."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import evaluations, frame, quick

from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.classes import Classes
from tweetlang.learner.codes import ContextEvidence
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


def strength_of_a_correction(helped, right_codes):
    """Choose the strength for 20,000 posts in two languages, which the lexicon cannot tell apart.

    The correction points to the true language in the share `helped` of them. Each author writes one language.
    """
    rng, count = np.random.default_rng(0), 20_000
    truth = rng.integers(2, size=count)
    codes = np.where(rng.random(count) < right_codes, truth, 1 - truth).astype(np.int32)
    is_true, everywhere = np.eye(2, dtype=np.float32)[truth], np.ones((count, 2), bool)
    candidates, weights = np.tile(np.arange(2, dtype=np.int16), (count, 1)), np.ones(count, np.float32)
    evidence = ContextEvidence(
        codes, np.eye(2, dtype=bool), candidates, everywhere, ~everywhere[:, 0], weights, 1.0
    )
    added = 2 * is_true * (rng.random((count, 1)) < helped)
    return replace(evidence, by_author=1 + 9 * is_true).strength(False, 0 * is_true, added)


def test_a_correction_is_used_only_if_it_predicts_the_codes_of_many_doubtful_posts():
    assert strength_of_a_correction(helped=1, right_codes=0.9) > 0
    assert strength_of_a_correction(helped=0.02, right_codes=0.9) == 0


def test_a_correction_gets_no_credit_for_predicting_only_the_authors():
    assert strength_of_a_correction(helped=1, right_codes=0.5) == 0


def test_a_target_is_one_language_and_not_its_relatives():
    classes = Classes.of_one("hr")
    claims = pl.Series(["hr", "bs", "sr", "not-hr", "not-bs", "hr bs"])
    assert classes.column(classes.settled_by(claims)).to_list() == [True, False, False, False, None, None]


@pytest.mark.parametrize(("openings", "is_repetitive"), [(26, False), (3, True)])
def test_a_corpus_of_templates_is_told_from_a_varied_one(openings, is_repetitive):
    letters = "abcdefghijklmnopqrstuvwxyz"
    texts = [f"win the z{letters[row % openings]}o prize at x{letters[row]}a" for row in range(26)]
    assert _is_repetitive(prepare(frame(texts, ["en"] * 26), "en").posts) == is_repetitive
