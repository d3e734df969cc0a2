"""Decides which words of a corpus a model may store whole: those that three people wrote independently.

A model is meant to be shared, so it must not give back a name or any other rare word that one person wrote.
Other people often repeat that person's text, by quoting it or by retweeting it by hand, whole or cut short.
Such a repetition is not a further use of the word.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.posts import Mask, Posts
from tweetlang.runtime.jit import compiled, inner
from tweetlang.text.batch import Points
from tweetlang.text.vocabulary import Tokens

Indices = NDArray[np.int64]
Counts = NDArray[np.int8]

AUTHORS = 3  # A word may be stored once this many people have used it.
CONTEXT = 6  # The context of a word is itself and this many words on each side.
COPIED = 4  # Two contexts with this many words in common are taken for copies of one text.
# Captures the account in a retweet or quotation made by hand, as in RT @name, via: @name or “@name: text”.
_RETWEETED = r"""(?i)(?:\b(?:RT|MT|QT|via)\W{0,2}|["“„«] ?)@(\w+)"""


def shared_words(posts: Posts, tokens: Tokens, size: int) -> Mask:
    """Return whether each of the `size` words of the posts' vocabulary may be stored.

    Two uses of a word are independent unless the posts have the same author, retweet the same account, or
    have nearly the same words around it. The example posts that the user added all count as one author's.
    """
    is_example = np.arange(len(posts)) >= len(posts) - posts.examples
    authors = np.where(is_example, np.int32(-1), posts.author_numbers)
    account = posts.texts.str.extract(_RETWEETED).str.to_lowercase()
    # Number the retweeted accounts from 1. A post that retweets nobody gets 0.
    retweeted = account.rank("dense").cast(pl.Int32).fill_null(0).to_numpy(writable=True)
    found, witnesses = np.zeros(size, np.int8), np.empty((size, AUTHORS, 2), np.int64)
    _count_independent_uses(tokens, np.flatnonzero(posts.is_original), authors, retweeted, witnesses, found)
    return found == AUTHORS


@inner
def _context(tokens: Tokens, post: int, token: int) -> tuple[int, int]:
    """Return the start and end of the tokens around this one, within its post."""
    return max(token - CONTEXT, tokens.bounds[post]), min(token + CONTEXT + 1, tokens.bounds[post + 1])


@inner
def _are_copies(words: Points, one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Tell whether two contexts share `COPIED` words, or all words of the shorter if it has two or more."""
    common, shorter = 0, min(one[1] - one[0], other[1] - other[0])
    for word in words[one[0] : one[1]]:
        for each in words[other[0] : other[1]]:
            common += word == each
    return common >= min(max(shorter, 2), COPIED)


@compiled
def _count_independent_uses(
    tokens: Tokens, rows: Indices, authors: Points, retweeted: Points, witnesses: Indices, found: Counts
) -> None:
    """Count each word's independent uses in `found`, up to `AUTHORS`.

    `witnesses` is (word, use, 2), and holds the post and the token of each use that was counted.
    """
    for post in rows:
        for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
            word, context = tokens.words[token], _context(tokens, post, token)
            is_new = found[word] < AUTHORS
            # Compare with each use counted so far. A word that has enough uses already skips the loop.
            for use in range(found[word] * is_new):
                earlier, its_token = witnesses[word, use, 0], witnesses[word, use, 1]
                is_new &= authors[post] != authors[earlier]
                is_new &= retweeted[post] == 0 or retweeted[post] != retweeted[earlier]
                is_new &= not _are_copies(tokens.words, context, _context(tokens, earlier, its_token))
            if is_new:
                witnesses[word, found[word], 0], witnesses[word, found[word], 1] = post, token
                found[word] += 1
