"""Compile the mixture into a lexicon, which judges a text by its words alone."""

from __future__ import annotations

import numpy as np

from tweetlang.columns import take
from tweetlang.method.mixture.expectation import LaneWeights, Taught, WordChances, weigh
from tweetlang.method.mixture.hidden import HiddenLanguages
from tweetlang.models.lexicon import Lexicon, Tempering
from tweetlang.models.lookup import STEPS
from tweetlang.settings import MixtureSettings
from tweetlang.text.features import Featuriser
from tweetlang.text.splitting import Floats
from tweetlang.text.vocabulary import Tokens, Vocabulary, places_in

RARE_FAVOUR = 0.25  # the power of a lane's share by which its words compete for the lexicon's rows
TEMPERING = Tempering(heat=1.0, power=0.0, sure=5.0, sure_a_word=2.0)
MOST_BYTES = 62 * 10**6
_PART = 32768


def served_shares(model: HiddenLanguages, evenness: float) -> Floats:
    """Tomorrow's posts hold languages that today's lack, so the shares are drawn towards the usual ones."""
    shares = model.shares + evenness * (model.lanes.usual + 1 / len(model.lanes)) / 2
    return (shares / shares.sum()).astype(np.float32)


def export(model: HiddenLanguages, featuriser: Featuriser, settings: MixtureSettings) -> Lexicon:
    shares = served_shares(model, settings.evenness)
    lanes, weights, grams = model.lanes, model.weights(shares), model.lanes.speller.grams
    room = MOST_BYTES // (len(lanes) + 8) - len(grams.keys)
    words, in_corpus = _worthiest(model, weights, min(settings.vocabulary, room))
    listed = lanes.listed_uses(words)
    rows = np.zeros((words.size, len(lanes)), np.int8)
    for start in range(0, words.size, _PART):
        part = np.arange(start, min(start + _PART, words.size))
        uses = take(listed, slice(*np.searchsorted(listed.words, [start, part[-1] + 1])))
        some = words.take(part)
        prior, per_chance = lanes.prior(some, uses._replace(words=uses.words - start), model.spelling)
        counts = np.zeros_like(prior)
        counts[in_corpus[part] >= 0] = model.counts[in_corpus[part][in_corpus[part] >= 0]]
        rows[part] = _rows(WordChances(prior, counts, per_chance, some.spans), weights)

    unlisted = np.log(weights.prior * (1 - lanes.coverage) * shares)
    numbers = np.stack([np.log(shares), unlisted, np.log(shares), np.log(weights.borrowing)])
    keys = np.r_[grams.keys[:1], words.keys, grams.keys[1:]]
    rows = np.concatenate([model.spelling.rows[:1], rows, model.spelling.rows[1:]])
    return Lexicon(featuriser, lanes.languages, keys, Lexicon.padded(rows), numbers, words.size, TEMPERING)


def _worthiest(model: HiddenLanguages, weights: LaneWeights, most: int) -> tuple[Vocabulary, np.ndarray]:
    """The words that posts will use most often, and where each is in the corpus's vocabulary, or -1."""
    lanes, corpus, favour = model.lanes, model.evidence.vocabulary, weights.share**RARE_FAVOUR
    listed, uses = lanes.listed.vocabulary, lanes.listed.uses
    worth = np.bincount(uses.words, uses.weights * (favour * lanes.coverage)[uses.lanes], listed.size)
    counted = np.einsum("wl,l->w", model.counts, weights.per_count * favour)
    places = places_in(corpus.keys, listed.keys)
    counted[places[places >= 0]] += worth[places >= 0]
    worth = np.r_[counted, np.where(places >= 0, 0, worth)]
    both = corpus.join(listed)
    best = np.lexsort((both.keys, -worth))[: min(most, np.count_nonzero(worth))]
    return both.take(best), np.where(best < corpus.size, best, -1)


def _rows(words: WordChances, weights: LaneWeights) -> np.ndarray:
    """What the E step makes of a post that is just this word."""
    count = len(words.prior)
    ones, numbers = np.ones(count, np.float32), np.arange(count, dtype=np.int32)
    alone = Tokens(np.arange(count + 1), numbers, np.zeros(count, np.int8), ones)
    evidence = np.zeros_like(words.prior)
    weigh(alone, words, weights, Taught(0 * numbers, 0 * ones), evidence[0].copy(), ones.copy(), evidence)
    evidence *= STEPS
    evidence -= np.maximum(evidence.max(axis=1, keepdims=True) - 112, 0)
    return np.rint(np.maximum(evidence, -112)).astype(np.int8)
