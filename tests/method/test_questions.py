"""The choice of the posts that a judge is asked about."""

import numpy as np
import polars as pl

from tweetlang.method.questions import choose, doubt


def test_doubt_is_between_classes_and_a_code_that_disputes_the_words_raises_it():
    classes, level, sure = np.array([[0, 0, 1]] * 3), [0.5, 0.5, 0], [0, 0, 1]
    found = doubt(
        classes, np.array([level, [0.25, 0.25, 0.5], level]), np.array([level, [0.25, 0.25, 0.5], sure])
    )
    assert found.tolist() == [0, 1, 1]


def test_questions_are_varied():
    rng = np.random.default_rng(0)
    template = [f"win a free phone today at our shop {letter} " for letter in "abcdefghij"]
    others = [" ".join(f"w{row}x{word}" for word in range(9)) + " " for row in range(20)]
    doubts, writers = np.r_[np.ones(20), np.full(9, 0.1), -1], np.r_[np.arange(10), [10] * 10, 20:30]
    chosen = choose(doubts, pl.Series(template + others), writers, 10, rng)
    assert np.bincount(chosen // 10).tolist() == [1, 3, 6]
    assert sorted(choose(doubts, pl.Series(template + others), writers, 99, rng)) == list(range(29))
