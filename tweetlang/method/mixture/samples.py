"""Texts that the classifier learns beside the posts.

Texts drawn from word lists teach it words and languages that the corpus lacks. Fragments of posts teach it
to judge by a few words: a long post is classified correctly before its rarer words have been learned.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from tweetlang.languages import same_language
from tweetlang.method.mixture.lexicon import starts_in
from tweetlang.method.mixture.wordlists import WordList, is_listed, join_words, separator_of
from tweetlang.method.posts import Samples

AS_IN_CORPUS, LEAST_TARGET, LEAST_UNLISTED = 0.4, 0.08, 0.3  # shares of the texts drawn from lists
OTHER_SCRIPT = 0.1  # texts for a language in another script, for each one for a language in the target's
FLATTENING = 0.85  # the power of a word's frequency by which it is drawn
INVENTED = 20_000  # words added to a list that is made from posts
LIST_WORDS, FRAGMENT_WORDS = 3.5, 2.5  # mean lengths


def draw_from_lists(sources: dict[WordList, int], target: str, scripts: list[str], count: int) -> Samples:
    """Texts from every list, each given with how many of the corpus's posts its language has.

    Some go by those numbers and the rest evenly, and most to languages that share the target's script.
    """
    rng = np.random.default_rng(0)
    lists, posts = list(sources), np.array(list(sources.values()))
    own = np.array([each.language in same_language(target) for each in lists])
    near = np.array([starts_in(each.words.head(200), scripts).mean() > 0.3 for each in lists])
    evenly = np.where(near | own, 1, OTHER_SCRIPT)
    as_in_corpus = evenly * (posts + 1)
    shares = AS_IN_CORPUS * as_in_corpus / as_in_corpus.sum() + (1 - AS_IN_CORPUS) * evenly / evenly.sum()
    least = LEAST_TARGET if is_listed(target) else LEAST_UNLISTED
    shares[own] = np.maximum(shares[own], least / max(own.sum(), 1))
    counts = np.ceil(count * shares).astype(int)
    texts = [_texts(each, number, rng) for each, number in zip(lists, counts, strict=True)]
    return Samples(pl.concat(texts), np.repeat(own, counts))


def _texts(listed: WordList, count: int, rng: np.random.Generator) -> pl.Series:
    lengths = rng.geometric(1 / LIST_WORDS, count)
    words = listed.draw(int(lengths.sum()), rng, FLATTENING)
    return join_words(words, lengths, separator_of(listed.language))


def with_invented_words(short: WordList) -> WordList:
    """A list so short would be learned by heart. Splicing its words adds new ones that are spelled alike."""
    rng = np.random.default_rng(0)
    starts, ends = (short.draw(INVENTED, rng, power=0) for _ in range(2))
    halves = pl.DataFrame({"start": starts, "end": ends})
    start, end = (pl.col(half).str.len_chars() for half in halves.columns)
    invented = halves.select(pl.col("start").str.head((start + 1) // 2) + pl.col("end").str.slice(end // 2))
    once_seen = (short.frequencies == 1).sum() + 1  # about as many of the next words will be new
    frequencies = np.r_[short.frequencies, np.full(INVENTED, once_seen / INVENTED)]
    return WordList(short.language, pl.concat([short.words, invented.to_series()]), frequencies)


def cut_fragments(texts: pl.Series, count: int) -> pl.Series:
    """A few words in a row from each of `count` texts picked at random."""
    rng = np.random.default_rng(0)
    words = texts.gather(rng.integers(len(texts), size=count)).str.split(" ")
    starts = (rng.random(count) * words.list.len().to_numpy()).astype(int)
    cuts = pl.DataFrame({"words": words, "start": starts, "length": rng.geometric(1 / FRAGMENT_WORDS, count)})
    return cuts.select(pl.col("words").list.slice("start", "length").list.join(" ")).to_series()
