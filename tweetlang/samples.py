"""Texts that the classifier learns beside the posts.

Texts drawn from word lists teach it the words and languages that the corpus lacks. Fragments of posts teach it
to judge by a few words: a long post is classified correctly before its rarer words have been learned.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from tweetlang.alphabet import scripts_of
from tweetlang.lexicon import starts_in
from tweetlang.posts import Samples, same_language
from tweetlang.wordlists import WordList, all_word_lists, join_words, separator_of

TARGET_SHARE = 0.35  # of the texts drawn from lists
OTHER_SCRIPT = 0.1  # texts for a language in another script, for each one for a language in the target's
FLATTENING = 0.85  # the power of a word's frequency by which it is drawn
LIST_WORDS, FRAGMENT_WORDS = 3.5, 2.5  # mean lengths
STRANGE_WORDS, STRANGE_NAMES = 0.03, 0.05  # shares of a drawn text's words


def draw_from_lists(target: str, count: int) -> Samples:
    """Texts in every listed language. Those that share a script with the target get the most."""
    rng = np.random.default_rng(0)
    lists = all_word_lists()
    own = np.array([each.language in same_language(target) for each in lists])
    near = np.array([starts_in(each.words.head(200), scripts_of(target)).mean() > 0.5 for each in lists])
    weights = np.where(own, 0, np.where(near, 1, OTHER_SCRIPT))
    shares = np.where(own, TARGET_SHARE / max(own.sum(), 1), (1 - TARGET_SHARE) * weights / weights.sum())
    counts = np.ceil(count * shares).astype(int)
    strangers = pl.concat([each.draw(3000, rng, power=0.5) for each in lists])
    texts = [_texts(each, number, strangers, rng) for each, number in zip(lists, counts, strict=True)]
    return Samples(pl.concat(texts), np.repeat(own, counts))


def _texts(listed: WordList, count: int, strangers: pl.Series, rng: np.random.Generator) -> pl.Series:
    """Texts of the list's words, with a foreign word or name here and there after the first."""
    lengths = rng.geometric(1 / LIST_WORDS, count)
    total = int(lengths.sum())
    position = np.arange(total) - np.repeat(lengths.cumsum() - lengths, lengths)
    words = listed.draw(total, rng, FLATTENING)
    strange = strangers.gather(rng.integers(len(strangers), size=total))
    words = strange.zip_with(pl.Series((rng.random(total) < STRANGE_WORDS) & (position > 1)), words)
    words = strange.str.to_titlecase().zip_with(
        pl.Series((rng.random(total) < STRANGE_NAMES) & (position > 0)), words
    )
    return join_words(words, lengths, separator_of(listed.language))


def cut_fragments(texts: pl.Series, count: int) -> pl.Series:
    """A few words in a row from each of `count` texts picked at random."""
    rng = np.random.default_rng(0)
    words = texts.gather(rng.integers(len(texts), size=count)).str.split(" ")
    starts = (rng.random(count) * words.list.len().to_numpy()).astype(int)
    cuts = pl.DataFrame({"words": words, "start": starts, "length": rng.geometric(1 / FRAGMENT_WORDS, count)})
    return cuts.select(pl.col("words").list.slice("start", "length").list.join(" ")).to_series()
