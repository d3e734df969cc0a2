"""Posts as the mixture's evidence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.labels.classes import admitting
from tweetlang.labels.memory import language_of
from tweetlang.labels.posts import Mask, Posts, used_by_three
from tweetlang.mixture.listed import Listed
from tweetlang.mixture.select_varieties import Choice
from tweetlang.mixture.varieties import Varieties
from tweetlang.text.batch import Points
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Tokens, Vocabulary, tokenise


@dataclass(eq=False)
class Evidence:
    varieties: Varieties
    vocabulary: Vocabulary
    uses: Floats  # of each word, in the posts that may be learned from
    shared: Mask  # of each word: whether a model may store it
    remembered: csr_array  # word x variety: counts from before these posts
    remembered_posts: NDArray[np.float64]  # of each variety
    remembered_borrowing: NDArray[np.float64]
    names: Mask  # code x variety: whether the code names the variety's language
    allowed: Mask  # limit x variety: whether a post may be in the variety
    not_latin: Mask  # of each variety: whether it is learned from posts in another script
    # The rest is of each post.
    tokens: Tokens
    codes: Points  # a row of `names`
    limits: Points  # a row of `allowed`
    seeds: Points  # the variety that it starts in, or -1
    is_latin: Mask
    judged: Mask  # whether a person or a judge named its language
    weights: Floats  # how much is learned from it


def observe(
    posts: Posts, limits: pl.Series, listed: Listed, choice: Choice, featuriser: Featuriser
) -> Evidence:
    memory, tags = posts.memory, [*np.array(listed.tags)[choice.listed].tolist(), *choice.learned]
    together, vocabulary = tokenise(pl.concat([posts.texts, memory.counts["word"]]), featuriser)
    end = together.bounds[len(posts)]
    tokens = Tokens(together.bounds[: len(posts) + 1], together.words[:end], together.weights[:end])
    recalled = together._replace(bounds=together.bounds[len(posts) :])
    places = memory.counts["variety"].cast(pl.Enum(tags)).to_physical().to_numpy()
    cells = (
        recalled.spread(memory.counts["count"].to_numpy()),
        (together.words[end:], recalled.spread(places)),
    )
    remembered = csr_array(cells, (vocabulary.size, len(tags) + 1), np.float32)

    uses = np.bincount(tokens.words, tokens.spread(posts.weights), vocabulary.size) + remembered.sum(axis=1)
    uses, learnable = uses.astype(np.float32), tokens.spread(posts.learnable)
    shared = used_by_three(tokens.words[learnable], tokens.spread(posts.writers)[learnable], vocabulary.size)
    shared[together.words[end:]] = True
    varieties = Varieties(
        listed.take(choice.listed), list(map(language_of, choice.learned)), vocabulary, uses
    )
    codes, names = admitting(posts.codes, varieties.languages, False)
    limited, allowed = admitting(limits, varieties.languages, True)
    allowed[~allowed.any(axis=1), -1] = True
    seeds = np.where(choice.seeds < 0, np.int32(-1), choice.seeds + np.int32(varieties.lists))
    return Evidence(
        varieties=varieties,
        vocabulary=vocabulary,
        uses=uses,
        shared=shared,
        remembered=remembered,
        remembered_posts=np.array([*(memory.posts.get(tag, 0) for tag in tags), 0], float),
        remembered_borrowing=np.array([*(memory.borrowing.get(tag, 0) for tag in tags), 0], float),
        names=names,
        allowed=allowed,
        not_latin=np.array([*(tag in choice.learned and "-Latn-" not in tag for tag in tags), False]),
        tokens=tokens,
        codes=codes,
        limits=limited,
        seeds=seeds,
        is_latin=choice.is_latin,
        judged=posts.is_named,
        weights=posts.weights,
    )
