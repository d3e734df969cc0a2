"""Posts as the mixture's evidence, and the varieties that they call for."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import admits, numbered
from tweetlang.labels.posts import Posts, used_by_three
from tweetlang.languages import ALL, NOT, UNKNOWN, same_language
from tweetlang.mixture.hidden import Evidence
from tweetlang.mixture.listed import read_lists
from tweetlang.mixture.varieties import Varieties
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import tokenise

FEWEST_POSTS, MOST_LEARNED = 15, 60  # for a code without a word list to get a variety


def observe(posts: Posts, limits: pl.Series, featuriser: Featuriser) -> tuple[Evidence, Varieties]:
    tokens, vocabulary = tokenise(posts.texts, featuriser)
    weights = _once_for_all_copies(posts)
    uses = np.bincount(tokens.words, tokens.spread(weights), vocabulary.size).astype(np.float32)
    claims = pl.select(pl.coalesce(posts.verdicts, posts.codes)).to_series()
    varieties = Varieties(read_lists(), _learned_languages(posts, claims), vocabulary, uses)
    codes, names = _sets(posts.codes, varieties, False)
    limited, allowed = _sets(limits, varieties, True)
    allowed[~allowed.any(axis=1), -1] = True
    learned = tokens.spread(posts.learnable)
    shared = used_by_three(tokens.words[learned], tokens.spread(posts.writers)[learned], vocabulary.size)
    return Evidence(tokens, vocabulary, codes, names, limited, allowed, weights, shared), varieties


def _once_for_all_copies(posts: Posts) -> NDArray[np.float32]:
    copies = np.bincount(posts.copies, posts.learnable)[posts.copies]
    return (posts.learnable / np.maximum(copies, 1)).astype(np.float32)


def _sets(
    claims: pl.Series, varieties: Varieties, without: bool
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each post's row in a table of claim x variety, whose first row is for posts `without` a claim."""
    distinct, numbers = numbered(claims)
    return numbers, np.array(
        [np.full(len(varieties), without), *(admits(each, varieties.languages) for each in distinct)]
    )


def _learned_languages(posts: Posts, claims: pl.Series) -> list[str]:
    """The target and the commoner codes, where there is no list, or none in a script that their posts use."""
    listed, counts = (
        read_lists(),
        claims.filter(posts.learnable).drop_nulls().to_frame("code").group_by("code").len(),
    )
    common = counts.filter(pl.col("len") >= FEWEST_POSTS).sort("len", "code", descending=True)["code"]
    codes = dict.fromkeys([*([] if posts.target == ALL else [posts.target]), *common])

    def needs_a_variety(code: str) -> bool:
        if code in listed.languages:
            return not listed.is_full(code) and not set(posts.scripts_used(code)) <= listed.scripts(code) | {
                "Latn"
            }
        return not set(same_language(code)).intersection(listed.languages)

    named = (code for code in codes if not (code.startswith(NOT) or " " in code or code == UNKNOWN))
    return list(filter(needs_a_variety, named))[:MOST_LEARNED]
