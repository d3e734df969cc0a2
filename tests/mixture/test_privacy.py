"""Which words a model may store whole."""

import polars as pl
import pytest
from corpora import frame

from tweetlang.evaluation.truth import prepare
from tweetlang.mixture.privacy import shared_words
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import tokenise

NAME = "quellinby"
ORIGINAL = f"my neighbour {NAME} has been ill since the storm last week and nobody came"
UNRELATED = [ORIGINAL, f"lunch with {NAME} tomorrow", f"{NAME} won our chess tournament again"]
LONG = "honestly this is what I keep telling everyone who will listen to me at work"


def is_stored(texts, authors, examples=None):
    corpus = frame(texts, ["en"] * len(texts), author=authors)
    posts = prepare(corpus, "all", examples=examples).posts
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    tokens, vocabulary = tokenise(posts.texts, featuriser)
    key = tokenise([NAME], featuriser)[1].keys[0]
    return shared_words(posts, tokens, vocabulary.size)[vocabulary.keys == key].item()


@pytest.mark.parametrize(
    ("authors", "stored"), [("abc", True), ("aba", False), ("aaa", False), ([None] * 3, True)]
)
def test_a_word_needs_three_authors_and_an_unknown_author_counts_as_new(authors, stored):
    assert is_stored(UNRELATED, list(authors)) == stored


@pytest.mark.parametrize("original_comes", ["first", "last", "never"])
@pytest.mark.parametrize(
    "repeats",
    [
        [f"RT @a: {ORIGINAL}", f"so sad RT @a: {ORIGINAL}", f"{ORIGINAL} (via @a)"],
        [f"RT @a: {ORIGINAL[:size]}…" for size in (24, 33, 50)],
        [f"{ORIGINAL[:size]}…" for size in (26, 33, 50)],
        [f"> {ORIGINAL[:35]}\n\n{LONG}", f'{LONG[::-1]}: "{ORIGINAL[3:]}"', f"who wrote “{ORIGINAL}”?"],
        [ORIGINAL.replace(*change) for change in [("my", "our"), ("has", "had"), ("neighbour", "friend")]],
    ],
    ids=["retweeted", "retweeted and cut short", "cut short", "quoted", "edited"],
)
def test_a_repetition_of_one_text_is_no_further_author(repeats, original_comes):
    texts = {"first": [ORIGINAL, *repeats], "last": [*repeats, ORIGINAL], "never": repeats}[original_comes]
    assert not is_stored(texts, list("abcd")[: len(texts)])


@pytest.mark.parametrize("form", ["RT @{}: {}", "“@{}: {}” haha", 'so true "@{}: {}"', "«@{} {}»"])
def test_retweets_of_different_posts_of_one_account_are_one_author(form):
    assert not is_stored([form.format("a", text) for text in UNRELATED], list("xyz"))
    assert is_stored(list(map(form.format, "abc", UNRELATED)), list("xyz"))


def test_examples_count_as_one_author():
    examples = frame(UNRELATED, ["en"] * 3, author=list("abc"))
    assert not is_stored(["good morning"], ["x"], examples)
    assert is_stored([f"ask {NAME} first", f"where does {NAME} live"], list("xy"), examples)


def test_posts_without_an_author_are_counted_but_examples_are_not():
    corpus = frame(UNRELATED, ["en"] * 3, author=["a", None, None])
    examples = frame(["good morning"], ["en"]).with_columns(author=pl.lit(None, pl.String))
    assert prepare(corpus, "all", examples=examples).posts.without_author == 2
