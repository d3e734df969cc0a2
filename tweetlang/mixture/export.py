"""Compile the mixture into a lexicon, which judges a text by its words alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.evidence import PRIOR, UNLISTED
from tweetlang.classifier.gram_rows import SCRIPTS, pack_grams
from tweetlang.classifier.index import ORDER
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.word_rows import HEAD, pack_words
from tweetlang.languages import ALL, UNKNOWN, same_language
from tweetlang.mixture.em import TEMPERING
from tweetlang.mixture.estimate import Estimate
from tweetlang.mixture.expectation import Matrix, Taught, VarietyWeights, WordChances, weigh
from tweetlang.mixture.spelling import STEPS, Speller, Uses
from tweetlang.runtime.columns import take
from tweetlang.settings import MixtureSettings
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Tokens, Vocabulary, places_in


class Leaning(NamedTuple):
    evenness: float  # unless `mixture.evenness` is set
    shares: float  # a factor for the log-odds of the languages' shares
    words: float  # and one for those of the words
    english: tuple[float, float]  # log-odds for English: before any word, and for each that it lacks


# Among all languages, a rare one must not take the short posts of a common one. Against one language, any
# other is as good an answer as the right one.
# Once posts have taught English their words, one that it still lacks is seldom English.
FOR_ALL, FOR_ONE = Leaning(0.4, 0.77, 0.62, (0, -1)), Leaning(1.5, 1.0, 1.0, (0.25, -2))
WITHOUT_POSTS = Leaning(0.0, 0.95, 0.82, (0, 0))  # the usual shares are more even than any corpus's
FLATTENING = 0.85  # the power of the usual shares, for the languages that the posts lack
RARE_FAVOUR = 0.25  # the power of a variety's share by which its words compete for the lexicon's rows
WRITES_IN = 0.1  # a variety's share of letters in a script, against the highest, from which it spells in it


class Exported(NamedTuple):
    lexicon: Lexicon
    words: Vocabulary  # of its rows, from row 1 on
    varieties: NDArray[np.int64]  # the mixture's number for each of its own


def export(model: Estimate, featuriser: Featuriser, settings: MixtureSettings, target: str) -> Exported:
    varieties, speller = model.varieties, model.varieties.speller
    leaning = FOR_ONE if target != ALL else FOR_ALL if model.posts.any() else WITHOUT_POSTS
    evenness = leaning.evenness if settings.evenness is None else settings.evenness
    # Tomorrow's posts hold languages that today's lack.
    others = varieties.usual**FLATTENING
    shares = (model.shares + evenness * others / others.sum()) / (1 + evenness)
    weights = model.weights(shares)
    favoured = varieties.named(same_language(target))
    scripts, used = _scripts(speller, model.spelling.rows)
    order = _order(np.where(favoured | varieties.named([UNKNOWN]), np.inf, model.shares), used)

    words, in_corpus, worth = _worthiest(model, weights, settings.vocabulary)
    listed = varieties.listed_uses(words)

    def evidence_of(some: NDArray[np.int64]) -> Matrix:
        own, places = words.take(some), in_corpus[some]
        prior, per_chance = varieties.prior(own, _uses_of(listed, some), model.spelling, model.workers)
        counts = np.zeros_like(prior)
        counts[places >= 0] = model.counts[places[places >= 0]].toarray()
        return _alone(WordChances(prior, counts, per_chance, own.spans, own.trusts), weights).take(
            order, axis=1
        )

    word_rows, kept = pack_words(evidence_of, worth, len(order))
    parents = np.where(scripts[speller.shorter] == scripts, speller.shorter, np.int32(0))
    gram_rows, grams = pack_grams(model.spelling.rows, STEPS, order, scripts, parents, used[:, order])

    unstored = model.counts.sum(axis=0) - model.counts[in_corpus[in_corpus >= 0]].sum(axis=0)
    spelled = weights.prior * (1 - varieties.coverage) + weights.per_count * np.maximum(unstored, 0)
    prior = leaning.shares * (
        np.log(shares * np.where(favoured, settings.target_weight, 1)) - varieties.handicap
    )
    numbers = np.stack([prior, *map(np.log, (spelled * shares, shares, model.borrowing))], dtype=np.float32)
    numbers[[PRIOR, UNLISTED], weights.english] += leaning.english
    lexicon = Lexicon(
        featuriser,
        [varieties.languages[each] for each in order],
        words.keys[kept],
        word_rows,
        speller.grams.keys[grams],
        gram_rows,
        numbers.take(order, axis=1),
        order.tolist().index(weights.english),
        TEMPERING._replace(heat=leaning.words * TEMPERING.heat),
        model.posts[order].astype(np.float32),
        unknown=int(order.argmax()),
    )
    return Exported(lexicon, words.take(kept), order)


def _scripts(speller: Speller, rows: NDArray[np.int8]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each gram's script, and which varieties write in each script (script x variety)."""
    bare = np.flatnonzero(speller.grams.orders == 0)[1:]  # a gram for each script, from script 0 on
    scripts, used = np.zeros(len(rows), np.int64), np.zeros((SCRIPTS, rows.shape[1]), bool)
    scripts[bare], used[1 : len(bare)] = np.arange(len(bare)), rows[bare[1:]] >= STEPS * np.log(WRITES_IN)
    for _ in range(ORDER):  # a word's end has the script of the letter before it
        scripts = np.maximum.reduce([scripts, scripts[speller.shorter], scripts[speller.history]])
    return scripts, used


def _order(shares: Floats, used: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The likeliest varieties, and then the others by script, so that a script needs few blocks of them."""
    head, others = np.split(np.argsort(-shares, kind="stable"), [HEAD])
    return np.r_[head, others[np.argsort(used[:, others].argmax(axis=0), kind="stable")]]


def _uses_of(listed: Uses, words: NDArray[np.int64]) -> Uses:
    """The uses of these words, which are in order, and are numbered anew."""
    near = take(listed, slice(*listed.words.searchsorted(np.array([words[0], words[-1] + 1], np.int32))))
    places = words.searchsorted(near.words).astype(np.int32)
    return take(near._replace(words=places), words[places] == near.words)


def _worthiest(
    model: Estimate, weights: VarietyWeights, most: int
) -> tuple[Vocabulary, np.ndarray, np.ndarray]:
    """The words that earn a row, where each is in the corpus's vocabulary, or -1, and what each is worth.

    Those that posts will use most often come first, which keeps them close together in memory.
    """
    varieties, corpus = model.varieties, model.vocabulary
    listed, uses = varieties.listed.vocabulary, varieties.listed.uses
    places, both = places_in(corpus.keys, listed.keys), corpus.join(listed)
    storable = model.shared.copy()  # no model may give back what one or two people wrote
    storable[places[places >= 0]] = True

    def frequencies(shares: Floats) -> np.ndarray:
        in_lists = np.bincount(
            uses.words, uses.weights * (shares * varieties.coverage)[uses.varieties], listed.size
        )
        counted = model.counts @ (weights.per_count * shares) * storable
        counted[places[places >= 0]] += in_lists[places >= 0]
        return np.r_[counted, np.where(places >= 0, 0, in_lists)]

    worth = frequencies(weights.share**RARE_FAVOUR)
    best = np.lexsort((both.keys, -worth))[: min(most, np.count_nonzero(worth))]
    best = best[np.argsort(-frequencies(model.shares)[best], kind="stable")]
    return both.take(best), np.where(best < corpus.size, best, -1), worth[best]


def _alone(words: WordChances, weights: VarietyWeights) -> Matrix:
    """What the E step makes of a post that is just this word."""
    count = len(words.prior)
    ones, numbers = np.ones(count, np.float32), np.arange(count, dtype=np.int32)
    alone = Tokens(np.arange(count + 1), numbers, ones)
    evidence = np.zeros_like(words.prior)
    weigh(alone, words, weights, Taught(0 * numbers, 0 * ones), evidence[0].copy(), ones.copy(), evidence)
    return evidence
