"""Uncertainty sampling: choose the posts whose answers would teach the model most.

A training run uses this to question its *judge* (a field, a function or a language model), and the review
page uses it to question a person. A post's *code* is the noisy language label that it came with.
"""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import Values
from tweetlang.text.tokenize import Floats

ENOUGH_WORDS = 8  # A shorter post has less to teach, and may not be in any one language.
NOISE = 0.2  # The scale of the Gumbel noise on a post's log-uncertainty, which varies the questions.
UNKNOWN_DOUBT = 0.5  # The least uncertainty of a post that no language fits.
MOST_OF_ONE_AUTHOR = 3  # An author's further posts are asked about last.
NEAR_COPY = 0.6  # A post is a near copy if one that is already chosen holds over this share of its words.
_CONSIDERED = 20  # How many posts are considered for each question that is wanted.


def doubt(classes: Values, by_text: Floats, with_code: Floats, unknown: int = -1) -> Floats:
    """Return each post's uncertainty from 0 to 1: one minus the margin between its two likeliest classes.

    The arrays have shape (posts, candidates): a post's candidates are its few likeliest languages. They hold
    each candidate's class, its probability from the text alone, and its probability given the post's code
    too. The two are averaged, so a post is also uncertain if its text contradicts its code.

    A post whose likeliest class is `unknown` may be in a language that the model lacks, so its uncertainty is
    at least `UNKNOWN_DOUBT`.
    """
    # `same` is (post, candidate, candidate): whether two candidates of a post are in one class.
    mean, same = (by_text + with_code) / 2, classes[:, :, None] == classes[:, None, :]
    of_classes = np.einsum("pc,pcd->pd", mean, same)  # Each candidate gets the total of its whole class.
    first = np.take_along_axis(classes, of_classes.argmax(axis=1)[:, None], 1)
    margin = of_classes.max(axis=1) - np.where(classes == first, 0, of_classes).max(axis=1)
    return np.maximum(1 - margin, UNKNOWN_DOUBT * (first[:, 0] == unknown))


def choose(
    doubts: Floats, words: pl.Series, authors: NDArray[np.int32], count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Return the rows of up to `count` posts, the most useful first. A negative doubt rules a post out.

    `doubts` come from `doubt`, `words` has each post's words joined by spaces, and `authors` their numbers.
    Near copies of a chosen post, and further posts of a frequent author, are used only to fill up the count.
    """
    # `length` scales down the uncertainty of a post with fewer than ENOUGH_WORDS words.
    length = np.minimum(words.str.count_matches(" ", literal=True).to_numpy() / ENOUGH_WORDS, 1)
    priority = np.log(np.maximum(doubts * length, 1e-9)) + NOISE * rng.gumbel(size=len(doubts))
    rows = np.flatnonzero(doubts >= 0)
    rows = rows[np.argsort(-priority[rows])[: _CONSIDERED * count]]
    chosen: list[int] = []
    repeats: list[int] = []
    holders: dict[str, list[int]] = {}  # For each word, the chosen posts that hold it.
    by_author: Counter[int] = Counter()
    for row, line in zip(rows.tolist(), words.gather(rows), strict=True):
        if len(chosen) == count:
            break
        own = set(line.split())
        # Count the words shared with each chosen post. For speed, only a word's last 50 holders count.
        shared = Counter(holder for word in own for holder in holders.get(word, [])[-50:])
        is_copy = max(shared.values(), default=0) > NEAR_COPY * len(own)
        if is_copy or by_author[authors[row]] >= MOST_OF_ONE_AUTHOR:
            repeats.append(row)
            continue
        chosen.append(row)
        by_author[authors[row]] += 1
        for word in own:
            holders.setdefault(word, []).append(row)
    return np.array([*chosen, *repeats][:count], np.int64)
