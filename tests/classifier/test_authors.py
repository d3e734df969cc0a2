"""`authors=`: using an author's other posts as a prior on the language of each post."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tweetlang
from tweetlang import AuthorHistory, TweetlangError
from tweetlang.classifier.authors import NONE, cast_votes, count_votes, reweight

PORTUGUESE = ["Hoje não vou sair de casa, estou muito cansada", "Amanhã vamos todos à praia com os miúdos"]
TEXTS = [*PORTUGUESE, "nada", "nada", "I really have to leave the office early today", None]
AUTHORS = ["ana", "ana", "ana", "rui", "ana", "ana"]


@pytest.fixture(scope="module")
def starter():
    return tweetlang.load("starter")


def dense(votes):
    counts = np.zeros((votes.size, 4), int)
    counts[votes.posts, votes.languages] = votes.counts
    return counts


def test_both_counts_equal_a_plain_python_version():
    rng = np.random.default_rng(0)
    authors, votes, copies = (
        rng.choice([*range(20), None], 150),
        rng.integers(NONE, 4, 150),
        rng.integers(0, 3, 150),
    )
    ballots, history = list(zip(authors, votes, copies, strict=True)), AuthorHistory()

    def expected(post, among):
        others = {each for each in among if each[0] == authors[post] is not None} - {ballots[post]}
        return np.bincount([vote for _, vote, _ in others if vote != NONE], minlength=4).tolist()

    assert dense(count_votes(authors, votes, copies)).tolist() == [expected(at, ballots) for at in range(150)]
    parts = [slice(0, 7), slice(7, 7), slice(7, 150)]
    streamed = np.concatenate(
        [dense(history.count_votes(authors[at], votes[at], copies[at])) for at in parts]
    )
    assert streamed.tolist() == [expected(at, ballots[:at]) for at in range(150)]


def test_a_history_forgets_the_longest_silent_author_and_the_oldest_votes():
    history, authors = AuthorHistory(authors=2, votes=2), [*"aaabacab"]
    counts = dense(history.count_votes(authors, np.zeros(8, int), range(8)))
    assert counts[:, 0].tolist() == [0, 1, 2, 0, 2, 0, 2, 0]


def test_candidate_columns_give_the_same_result_as_the_whole_matrix():
    rng = np.random.default_rng(1)
    whole, prior, authors = rng.dirichlet([0.2] * 4, 60), np.array([0.5, 0.3, 0.2, 0]), rng.integers(0, 9, 60)
    candidates = whole.argsort(axis=1)
    votes = count_votes(authors, cast_votes(whole.argmax(axis=1), whole.max(axis=1), prior))
    expected = reweight(whole, prior, votes)
    found = reweight(np.take_along_axis(whole, candidates, 1), prior, votes, candidates)
    assert found == pytest.approx(np.take_along_axis(expected, candidates, 1))
    assert expected.sum(axis=1) == pytest.approx(1) and (expected[:, 3] <= whole[:, 3] + 1e-12).all()


def test_a_doubtful_post_follows_its_author_and_a_clear_one_does_not(starter):
    assert starter.detect(TEXTS).tolist() == ["pt", "pt", "es", "es", "en", "und"]
    assert starter.detect(TEXTS, authors=AUTHORS).tolist() == ["pt", "pt", "pt", "es", "en", "und"]
    assert starter.detect(TEXTS, authors=[None] * 6).tolist() == starter.detect(TEXTS).tolist()


@pytest.mark.parametrize("missing", [None, "", float("nan"), pd.NA, pd.NaT])
def test_posts_without_an_author_do_not_share_one(starter, missing):
    assert starter.detect(TEXTS, authors=[missing] * 6)[2] == "es"


def test_every_answer_takes_authors(starter):
    texts, authors = pl.Series(TEXTS), pd.Series(AUTHORS)
    codes, probabilities = starter.classify(texts, authors=authors)
    assert codes[2] == "pt" and starter.predict(texts, language="pt", authors=authors)[2]
    assert starter.probabilities(texts, authors=authors).max(axis=1) == pytest.approx(probabilities, abs=0.01)
    assert starter.top(texts, 1, authors=authors)[2] == [("pt", pytest.approx(probabilities[2]))]
    assert starter.spans(texts, authors=authors)[2] == [(0, 4, "pt")]
    assert starter.using(languages=["es", "en"]).detect(texts, authors=authors)[2] == "und"
    assert tweetlang.Classifier("pt", starter.model).detect(texts, authors=authors)[2] == "pt"
    frame = pl.DataFrame({"text": TEXTS, "user": AUTHORS})
    assert frame.select(starter.detect(pl.col("text"), authors=pl.col("user")))["text"].to_list() == [*codes]
    with pytest.raises(TweetlangError, match="each of the 6 texts"):
        starter.detect(TEXTS, authors=["ana"])


def test_one_string_is_read_in_the_light_of_a_history_too(starter):
    history = AuthorHistory()
    starter.author_votes(PORTUGUESE[0], "ana", history)
    given = {"authors": starter.author_votes("nada", "ana", history)}
    probability = starter.probability(["nada"], **given)[0]
    assert (starter.detect("nada"), starter.detect("nada", **given)) == ("es", "pt")
    assert starter.classify("nada", **given) == ("pt", probability)
    assert starter.predict("nada", language="pt", **given) is True
    assert starter.top("nada", 1, **given) == [("pt", pytest.approx(probability))]
    assert starter.probabilities("nada", **given).max() == pytest.approx(probability)
    assert starter.spans("nada", **given) == [(0, 4, "pt")]
    assert starter.composition("nada", **given) == {"pt": 1}
    assert starter.detect("nada", authors="ana") == starter.detect("nada", authors=[7]) == "es"
    with pytest.raises(TweetlangError, match="not 2"):
        starter.detect("nada", authors=["ana", "rui"])


def test_a_history_is_refused_by_a_model_with_other_languages(starter):
    starter.author_votes(PORTUGUESE[0], "ana", history := AuthorHistory())
    assert starter.using(threshold=0.6).author_votes("nada", "ana", history).counts.tolist() == [1]
    with pytest.raises(TweetlangError, match="other languages"):
        starter.using(languages=["es", "pt"]).author_votes("nada", "ana", history)


def test_a_bots_near_copies_vote_once(starter):
    def given(texts):
        return starter.probability([*texts, "nada"], "pt", authors=[7] * (len(texts) + 1))[-1]

    assert (
        given([f"{PORTUGUESE[0]} às {hour} horas" for hour in range(9)])
        == given(PORTUGUESE[:1])
        < given(PORTUGUESE)
    )


def test_the_author_decides_between_hindi_and_urdu_in_a_mixed_post(starter):
    mixed = "mujhe nahi pata tum kya kar rahe ho, but they said that I really have to go"
    texts = [
        mixed,
        "आज मौसम बहुत अच्छा है और हम बाहर जा रहे हैं",
        mixed,
        "آج موسم بہت اچھا ہے اور ہم باہر جا رہے ہیں",
    ]
    found = starter.composition(texts, authors=[1, 1, 2, 2])
    assert (set(found[0]), set(found[2])) == ({"hi", "en"}, {"ur", "en"})


@pytest.mark.slow
def test_authors_cut_the_starters_errors_on_real_posts(starter, real_data):
    posts = pl.read_ndjson(real_data / "iberia" / "posts.jsonl.gz")
    found = starter.detect(posts["text"], authors=posts["user"].struct["id"])
    assert (found != posts["true_lang"].to_numpy()).mean() <= 0.042
