"""What a model remembers for `start=`, and what it must not."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import frame, invented_language, mixture_classifier, quick

from tweetlang import TweetlangError
from tweetlang.classifier import Classifier
from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.memory import Memory
from tweetlang.mixture.spelling import Grams
from tweetlang.text.vocabulary import tokenise

pytestmark = pytest.mark.slow

NAME = "qzorvjanthx"


def posts_of(count, seed):
    return demo_posts(count, seed=seed).select("id", "text", "code", "detected", "author")


def trained(corpus, start=None, examples=None):
    memory = start and Memory.of(start)
    return mixture_classifier(prepare(corpus, "all", examples=examples, memory=memory).posts, quick("all"))


@pytest.fixture(scope="module")
def livonian():
    """A language that no list has. Every word is spelled anew in each post, so only spelling can tell it."""
    rng, endings = np.random.default_rng(0), ["uk", "ezz", "ixo", "wa", "orr", "tji", "kux", "ajt"]
    lines = invented_language()["text"].head(260).str.extract_all(r"\b[a-z]{3,}\b")
    return [
        " ".join(word + "".join(rng.choice(endings, 2)) for word in line[:4]) for line in lines if len(line)
    ]


@pytest.fixture(scope="module")
def taught(livonian):
    """A model that knows that language only from examples, three of which hold a name."""
    texts = [f"{text} {NAME}" if row < 3 else text for row, text in enumerate(livonian[:60])]
    return trained(posts_of(800, 0), examples=frame(texts, ["liv"] * len(texts)))


def test_a_language_that_examples_taught_keeps_its_recall_over_two_updates(taught, livonian, tmp_path):
    classifier = taught
    for seed in (1, 2):
        classifier.save(tmp_path / f"{seed}.npz")
        classifier = trained(posts_of(800, seed), Classifier.load(tmp_path / f"{seed}.npz"))
    before, after = ((each.detect(livonian[60:]) == "liv").mean() for each in (taught, classifier))
    assert before > 0.8 and after > before - 0.05
    # The posts have tripled, and none of the new ones is in that language, but its prior has not fallen.
    assert Memory.of(classifier).shares["liv-Latn-x"] >= 0.999 * Memory.of(taught).shares["liv-Latn-x"] > 0.03


def test_a_name_in_the_examples_is_stored_neither_whole_nor_in_overlapping_pieces(taught):
    lexicon, memory = taught.model, Memory.of(taught)
    word = tokenise([NAME], lexicon.featuriser)[1]
    grams = Grams.of_scripts().extended(word, np.ones(1), 100, 4)
    assert word.keys[0] not in lexicon.word_keys and NAME not in memory.counts["word"]
    # A piece is remembered only if other words hold it too, as they hold "orv".
    assert np.isin(grams.keys[grams.orders > 2], memory.spelling["key"]).sum() <= 1
    assert np.isin(grams.keys[grams.orders == 4], lexicon.gram_keys).mean() < 0.5


def test_a_dump_that_is_reordered_is_refused_and_an_overlap_counts_once(taught):
    old, new = posts_of(800, 0), posts_of(400, 3)
    with pytest.raises(TweetlangError, match="these very posts"):
        trained(old.reverse(), taught)
    overlapping, disjoint = (Memory.of(trained(each, taught)) for each in (pl.concat([old[300:], new]), new))
    assert sum(overlapping.posts.values()) == pytest.approx(sum(disjoint.posts.values()), rel=0.01)
    assert overlapping.counts["count"].sum() == pytest.approx(disjoint.counts["count"].sum(), rel=0.02)


def test_an_outline_cannot_tell_two_guesses_at_a_name_apart():
    texts = ["we met Quellin today", "we met Quixote today", "we met Quellin at last"]
    first, guess, other = prepare(frame(texts, ["en"] * 3), "all").posts.outlines
    assert first == guess != other


def test_a_memory_without_the_newer_arrays_can_be_started_from(taught):
    newer = ("gram_", "dropped", "outlines", "without_author")
    arrays = {name: each for name, each in taught.model.memory.items() if not name.startswith(newer)}
    older = Classifier("all", replace(taught.model, memory=arrays))
    assert Memory.of(trained(posts_of(400, 3), older)).posts["liv-Latn-x"] >= 60
