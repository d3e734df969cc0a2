"""Group near-duplicate posts, and compute intervals and tests in which each group counts as one post.

Retweets and a bot's templated posts are not independent, so counting each of them would overstate the
evidence. `groups` numbers the groups. The other functions take that array, and arrays with one value for each
post, such as whether a classifier got it `right`.
"""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from tweetlang.evaluation import stats
from tweetlang.text.words import words_of

# Two posts are from one template if they share this much of the longer one's words and word pairs, and at
# least this many of them, so that short posts are not grouped by chance.
MIN_SHARE, MIN_SHARED = 0.5, 7

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+"  # In scripts without spaces, each letter is a word.


def groups(texts: pl.Series | list[str]) -> NDArray[np.int64]:
    """Return each text's group number, counted from 0 without gaps."""
    return group_keys(texts).rank("dense").to_numpy().astype(np.int64) - 1


def group_keys(texts: pl.Series | list[str]) -> pl.Series:
    """Return a key for each text's group, which is the words of the group's shortest text.

    Unlike the group's number, the key does not depend on which other groups there are.
    """
    keys = words_of(pl.Series(texts, dtype=pl.String)).alias("key")
    if keys.is_empty():
        return keys
    distinct = keys.unique().to_frame().sort(pl.col("key").str.len_chars(), "key")["key"]
    original = _originals(distinct)
    # Follow each chain of matches to its first text.
    while not np.array_equal(original, original[original]):
        original = original[original]
    return keys.replace_strict(distinct, distinct.gather(original), return_dtype=pl.String)


def by_group(values: ArrayLike, groups: ArrayLike) -> NDArray[np.float64]:
    """Return the mean of the values in each group."""
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.bincount(places, np.asarray(values, float), len(sizes)) / sizes


def share(right: ArrayLike, groups: ArrayLike) -> float:
    """Return the share of posts that are right, with each group counted once."""
    return float(by_group(right, groups).mean())


def interval(right: ArrayLike, groups: ArrayLike) -> tuple[float, float]:
    """Return Wilson's 95% confidence interval for `share`."""
    means = by_group(right, groups)
    return stats.wilson_interval(round(means.sum()), len(means))


def paired_p(first_right: ArrayLike, second_right: ArrayLike, groups: ArrayLike) -> float:
    """Return the p-value of McNemar's exact two-sided test of two classifiers on the same posts.

    Each group is one win for the classifier that gets more of its posts right.
    """
    lead = by_group(first_right, groups) - by_group(second_right, groups)
    return stats.sign_p(int((lead > 0).sum()), int((lead < 0).sum()))


def _originals(keys: pl.Series) -> NDArray[np.int64]:
    """For each text, return the index of an earlier one from the same template, or else its own index.

    `keys` holds the words of distinct texts, sorted from short to long. A text's shingles are its words and
    its pairs of adjacent words. To avoid comparing all pairs of texts, each is compared with one candidate:
    the earlier text in which the most of its shingles first appeared.
    """
    text, word = pl.col("text"), pl.col("word")
    words = keys.str.extract_all(_WORD).to_frame("word").lazy().with_row_index("text")
    words = words.explode("word").drop_nulls().with_columns(word.hash())
    # Each word is paired with the one before it, or with null if it starts its text.
    pair = pl.struct(word, before=pl.when(text == text.shift()).then(word.shift())).hash()
    # A row for each text and each distinct shingle in it, which is identified by its hash.
    shingles = pl.concat([words.select(text, shingle=each) for each in (word, pair)]).unique().collect()

    # `first` is the earliest text that holds the shingle. Each shingle votes for that text, and the one with
    # the most votes becomes the candidate. A tie goes to the earlier text.
    seen = shingles.with_columns(first=text.min().over("shingle")).filter(pl.col("first") != text)
    votes = seen.group_by("text", "first").len().sort("len", "first", descending=[True, False])
    candidates = votes.unique("text", keep="first").select("text", "first")
    # Mark the shingles that the candidate also has. `is_shared` is null for the others, so `count()` counts
    # the shared ones, and `pl.len()` counts all of the text's shingles.
    in_candidate = shingles.select("shingle", first=text, is_shared=True)
    compared = shingles.join(candidates, "text").join(in_candidate, ["first", "shingle"], "left")
    is_enough = pl.col("is_shared").count() >= (MIN_SHARE * pl.len()).clip(MIN_SHARED)
    matches = compared.group_by("text", "first").agg(is_enough).filter("is_shared")
    return pl.int_range(len(keys), eager=True).scatter(matches["text"], matches["first"]).to_numpy()
