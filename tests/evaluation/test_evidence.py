"""Tests the grouping of near-duplicate posts, and the statistics that count each group once."""

import numpy as np
import pytest

from tweetlang.evaluation import evidence, stats

TOWNS = ["Leeds", "Porto Alegre", "Oslo", "Kumasi", "San Luis Obispo", "Graz", "Perth", "Cork"]
SKIES = ["sunny", "light rain", "overcast", "fog"]
BOTS = {
    "weather": [
        f"Weather in {town}: {degrees} degrees and {sky}. Wind from the west, pressure is steady"
        for degrees, town in enumerate(TOWNS)
        for sky in SKIES
    ],
    "radio": [f"Now playing on Radio Nine: {town} by The {sky} Band" for town in TOWNS for sky in SKIES],
    "unspaced": [
        f"本日の{town}の天気をお知らせします。最高気温は12度です" for town in ["東京", "大阪", "札幌", "那覇"]
    ],
}
PEOPLE = [
    "I miss the sea",
    "I miss the old bakery",
    "The weather in Leeds is the reason why I own three umbrellas",
    "No sé si ir mañana a la playa o quedarme en casa",
    "Mañana voy a casa de mi abuela",
    "今日は友達と映画を見に行きました",
    "good morning",
    "good night",
]


def test_copies_are_one_group_whatever_their_markup():
    copies = ["See you at noon", "RT @ann: see you at NOON! https://example.org/1", "see you at noon 😀"]
    assert evidence.groups([*copies, "hasta luego"]).tolist() == [1, 1, 1, 0]


def test_each_bots_posts_are_one_group_and_peoples_posts_stay_apart():
    posts = [(name, text) for name, texts in BOTS.items() for text in texts] + [(t, t) for t in PEOPLE]
    sources, texts = zip(*posts, strict=True)
    found = evidence.groups(list(texts))
    assert len(set(zip(sources, found, strict=True))) == len(set(found)) == len(BOTS) + len(PEOPLE)
    assert evidence.groups(list(texts[::-1])).tolist() == found[::-1].tolist()


def test_no_texts_and_no_words():
    assert evidence.groups([]).tolist() == []
    assert evidence.groups(["", "😀", "hello"]).tolist() == [0, 0, 1]


def test_a_difference_on_two_texts_is_no_evidence_however_often_they_are_retweeted():
    groups = np.repeat(range(7), [24, 23, 5, 5, 5, 5, 4])
    assert evidence.paired_p(groups >= 0, groups >= 2, groups) == 0.5
    assert evidence.paired_p(groups >= 0, groups >= 2, range(71)) == pytest.approx(2 / 2**47)


def test_a_bot_weighs_as_much_as_one_post():
    groups, right = [0] * 900 + list(range(1, 100)), [True] * 950 + [False] * 49
    assert evidence.share(right, groups) == 0.51
    assert evidence.interval(right, groups) == stats.wilson_interval(51, 100)
