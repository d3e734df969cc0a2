"""Intervals and tests in which a post, its copies and the posts of its template are one piece of evidence."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from tweetlang.evaluation import stats
from tweetlang.text.words import words_of

LEAST_SHARE = 0.5  # of a post's words and word pairs, which another must hold to be of its template
FEWEST_SHARED = 7  # words and word pairs, so that short posts are not grouped by chance

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+"  # in scripts without spaces, each letter


def groups(texts: pl.Series | list[str]) -> NDArray[np.int64]:
    """A number for each text, from 0 up without gaps, that it shares with its copies and its template."""
    return group_keys(texts).rank("dense").to_numpy().astype(np.int64) - 1


def group_keys(texts: pl.Series | list[str]) -> pl.Series:
    """For each text, the words of the shortest text in its group, whatever the order of the texts."""
    keys = words_of(pl.Series(texts, dtype=pl.String)).alias("key")
    if keys.is_empty():
        return keys
    distinct = keys.unique().to_frame().sort(pl.col("key").str.len_chars(), "key")["key"]
    original = _originals(distinct)
    while not np.array_equal(original, original[original]):
        original = original[original]
    return keys.replace_strict(distinct, distinct.gather(original), return_dtype=pl.String)


def by_group(values: ArrayLike, groups: ArrayLike) -> NDArray[np.float64]:
    """The mean of each group's values: every group then weighs as much as one post."""
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.bincount(places, np.asarray(values, float), len(sizes)) / sizes


def share(right: ArrayLike, groups: ArrayLike) -> float:
    """The share that is right, with each group counted once."""
    return float(by_group(right, groups).mean())


def interval(right: ArrayLike, groups: ArrayLike) -> tuple[float, float]:
    """The 95% interval of `share`."""
    means = by_group(right, groups)
    return stats.wilson_interval(round(means.sum()), len(means))


def paired_p(first_right: ArrayLike, second_right: ArrayLike, groups: ArrayLike) -> float:
    """McNemar's exact two-sided test, in which a group is one win for whichever gets more of it right."""
    lead = by_group(first_right, groups) - by_group(second_right, groups)
    return stats.sign_p(int((lead > 0).sum()), int((lead < 0).sum()))


def _originals(keys: pl.Series) -> NDArray[np.int64]:
    """For each of these keys, which run from short to long, the earlier one that it varies, or itself.

    Only one candidate is checked: the text in which most of the key's pieces were first seen.
    """
    texts = np.uint64(1 << len(keys).bit_length())  # a piece and a text share one integer, to sort quickly
    parts = keys.to_frame().with_row_index("text").iter_slices()
    found = np.concatenate([_pieces(part, texts) for part in parts])
    found.sort()
    found = found[_firsts(found)]
    text = (found % texts).astype(np.uint32)
    sizes = np.bincount(text, minlength=len(keys))

    is_first = _firsts(found // texts)
    first_seen_in = text[is_first][np.cumsum(is_first, dtype=np.uint32) - 1]
    candidates = _commonest(text[~is_first], first_seen_in[~is_first], len(keys))

    wanted = found - text + candidates[text]
    is_shared = found[np.searchsorted(found, wanted)] == wanted
    shared = np.bincount(text[is_shared], minlength=len(keys))
    return np.where(
        shared >= np.maximum(LEAST_SHARE * sizes, FEWEST_SHARED), candidates, np.arange(len(keys))
    )


def _pieces(keys: pl.DataFrame, texts: np.uint64) -> NDArray[np.uint64]:
    """A hash of each word and of each pair of neighbours, times `texts`, plus the number of its text."""
    words = keys.select("text", word=pl.col("key").str.extract_all(_WORD)).explode("word").drop_nulls()
    words = words.with_columns(pl.col("word").hash())
    before = pl.when(pl.col("text") == pl.col("text").shift()).then(pl.col("word").shift())
    hashes = words.select("word", pair=pl.struct("word", before=before).hash()).to_numpy()
    return (hashes * texts + words.select("text").to_numpy()).ravel()


def _commonest(voters: NDArray[np.uint32], votes: NDArray[np.uint32], count: int) -> NDArray[np.uint32]:
    """For each number below `count`, its commonest vote (the lowest of equals), or itself if it has none."""
    pairs, times = np.unique(voters.astype(np.int64) * count + votes, return_counts=True)
    voter, vote = np.divmod(pairs, count)
    scores = np.arange(count, 0, -1) - 1
    np.maximum.at(scores, voter, times * count + (count - 1 - vote))
    return (count - 1 - scores % count).astype(np.uint32)


def _firsts(ordered: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Where each run of equal values starts."""
    return np.concatenate([np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1]])
