"""Texts drawn from word lists, so that the classifier knows words and languages that the corpus lacks."""

from __future__ import annotations

import numpy as np
import polars as pl

from tweetlang.alphabet import scripts_of
from tweetlang.posts import Samples, same_language
from tweetlang.wordlists import WordList, all_word_lists, join_words, separator_of, word_list

P = dict(share=0.35, power=0.75, mean=4.0, borrowed=0.1, far=0.1)


def draw_samples(target: str, count: int, seed: int) -> Samples:
    rng = np.random.default_rng([seed, 1])
    lists = all_word_lists()
    own = np.array([each.language in same_language(target) for each in lists])
    if not own.any() or not count:
        return Samples()
    scripts = "".join(rf"\p{{Script={script}}}" for script in scripts_of(target))
    near = np.array([each.words.head(200).str.contains(f"[{scripts}]").mean() for each in lists]) > 0.5
    weights = np.where(own, 0, np.where(near, 1, P["far"]))
    shares = np.where(own, P["share"] / own.sum(), (1 - P["share"]) * weights / weights.sum())
    counts = np.ceil(count * shares).astype(int)
    texts = [_texts(each, number, rng) for each, number in zip(lists, counts, strict=True)]
    return Samples(pl.concat(texts), np.repeat(own, counts))


def _texts(listed: WordList, count: int, rng: np.random.Generator) -> pl.Series:
    lengths = 1 + rng.geometric(1 / P["mean"], count)
    total = int(lengths.sum())
    words = listed.draw(total, rng, P["power"])
    words = words.zip_with(
        pl.Series(rng.random(total) > P["borrowed"]), word_list("en").draw(total, rng, P["power"])
    )
    return join_words(words, lengths, separator_of(listed.language))
