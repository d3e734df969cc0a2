"""Texts that a classifier learns beside the posts, when it starts from scratch.

Texts drawn from word lists teach it words and languages that the corpus lacks. Fragments of posts teach it
to judge by a few words: a long post is classified correctly before its rarer words have been learned.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.labels import Samples
from tweetlang.labels.posts import Posts
from tweetlang.learner.matrix import FromLexicon
from tweetlang.mixture.wordlists import WordList, all_word_lists, join_words, separator_of
from tweetlang.settings import MixtureSettings

AS_IN_CORPUS, LEAST_TARGET = 0.4, 0.08  # shares of the texts drawn from lists
FLATTENING = 0.85  # the power of a word's frequency by which it is drawn
LIST_WORDS, FRAGMENT_WORDS = 3.5, 2.5  # mean lengths
FRAGMENTS_A_POST = 2  # at most
CLEAR = 0.85  # log-odds by which a fragment's class must lead for the classifier to learn it


def make_samples(posts: Posts, lexicon: Lexicon, order: np.ndarray, settings: MixtureSettings) -> Samples:
    rng, classes = np.random.default_rng(0), posts.classes
    lists = all_word_lists()
    of_lists, in_corpus = (
        classes.of([each.language for each in lists]),
        lexicon.shares[order.argsort()][: len(lists)],
    )
    shares = AS_IN_CORPUS * in_corpus + (1 - AS_IN_CORPUS) / len(lists)
    if classes.are_two and of_lists.any():
        shares[of_lists == 1] *= max(LEAST_TARGET / shares[of_lists == 1].sum(), 1)
    counts = np.ceil(settings.samples * shares).astype(int)
    drawn = [_draw(each, count, rng) for each, count in zip(lists, counts, strict=True) if count]

    texts = posts.texts.filter(posts.learnable)
    fragments = _cut(texts, max(min(settings.fragments, FRAGMENTS_A_POST * len(texts)), 1), rng)
    sheet = FromLexicon(classes, lexicon).sheet(fragments)
    clear = sheet.worded & (np.diff(np.sort(sheet.starts)[:, -2:])[:, 0] > CLEAR) & (settings.fragments > 0)
    found = np.take_along_axis(sheet.classes, sheet.starts.argmax(axis=1)[:, None], 1)[clear, 0]

    # The samples over-represent the rarer languages, which the weight makes up for.
    commonest = classes.are_two and classes.of([lexicon.languages[lexicon.shares.argmax()]])[0]
    made = pl.concat([*(each.alias("text") for each in drawn), fragments.filter(clear).alias("text")])
    return Samples(
        made, np.r_[np.repeat(of_lists, counts), found], settings.target_weight if commonest else 1.0
    )


def _draw(listed: WordList, count: int, rng: np.random.Generator) -> pl.Series:
    lengths = rng.geometric(1 / LIST_WORDS, count)
    words = listed.draw(int(lengths.sum()), rng, FLATTENING)
    return join_words(words, lengths, separator_of(listed.language))


def _cut(texts: pl.Series, count: int, rng: np.random.Generator) -> pl.Series:
    """A few words in a row from each of `count` texts picked at random."""
    words = texts.gather(rng.integers(len(texts), size=count)).str.split(" ")
    starts = (rng.random(count) * words.list.len().to_numpy()).astype(int)
    cuts = pl.DataFrame({"words": words, "start": starts, "length": rng.geometric(1 / FRAGMENT_WORDS, count)})
    return cuts.select(pl.col("words").list.slice("start", "length").list.join(" ")).to_series()
