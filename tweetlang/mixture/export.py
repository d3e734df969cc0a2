"""Compile the mixture into a lexicon, which judges a text by its words alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.lookup import STEPS
from tweetlang.languages import ALL, same_language
from tweetlang.mixture.expectation import Taught, VarietyWeights, WordChances, weigh
from tweetlang.mixture.hidden import TEMPERING, HiddenLanguages
from tweetlang.settings import MixtureSettings
from tweetlang.text.features import Featuriser
from tweetlang.text.packing import stretches
from tweetlang.text.splitting import Floats
from tweetlang.text.vocabulary import Tokens, Vocabulary, places_in


class Leaning(NamedTuple):
    evenness: float  # unless `mixture.evenness` is set
    shares: float  # a factor for the log-odds of the languages' shares
    words: float  # and one for those of the words


# Among all languages, a rare one must not take the short posts of a common one. Against one language, any
# other is as good an answer as the right one.
FOR_ALL, FOR_ONE = Leaning(0.03, 0.77, 0.62), Leaning(1.5, 1.0, 1.0)
WITHOUT_POSTS = Leaning(0.0, 0.95, 0.75)  # the usual shares are more even than any corpus's
RARE_FAVOUR = 0.25  # the power of a variety's share by which its words compete for the lexicon's rows
MOST_BYTES = 62 * 10**6
_PART = 32768


def export(model: HiddenLanguages, featuriser: Featuriser, settings: MixtureSettings, target: str) -> Lexicon:
    varieties, grams = model.varieties, model.varieties.speller.grams
    leaning = FOR_ONE if target != ALL else FOR_ALL if model.posts.any() else WITHOUT_POSTS
    evenness = leaning.evenness if settings.evenness is None else settings.evenness
    # Tomorrow's posts hold languages that today's lack.
    shares = (model.shares + evenness * (varieties.usual + 1 / len(varieties)) / 2) / (1 + evenness)
    weights = model.weights(shares)
    room = MOST_BYTES // (len(varieties) + 8) - len(grams.keys)
    words, in_corpus = _worthiest(model, weights, min(settings.vocabulary, room))
    prior, per_chance = varieties.prior(words, varieties.listed_uses(words), model.spelling, model.workers)
    rows = np.zeros(prior.shape, np.int8)
    for part in stretches(rows, _PART):
        counts, places = np.zeros_like(prior[part]), in_corpus[part]
        counts[places >= 0] = model.counts[places[places >= 0]]
        rows[part] = _rows(
            WordChances(prior[part], counts, per_chance[part], words.spans[part], words.trusts[part]), weights
        )

    unstored = model.counts.sum(axis=0) - model.counts[in_corpus[in_corpus >= 0]].sum(axis=0)
    spelled = weights.prior * (1 - varieties.coverage) + weights.per_count * np.maximum(unstored, 0)
    unlisted = np.log(spelled * shares)
    favoured = varieties.named(
        same_language(varieties.languages[model.shares.argmax()] if target == ALL else target)
    )
    prior = leaning.shares * (
        np.log(shares * np.where(favoured, settings.target_weight, 1)) - varieties.handicap
    )
    tempering = TEMPERING._replace(heat=leaning.words * TEMPERING.heat)
    numbers = np.stack([prior, unlisted, np.log(shares), np.log(model.borrowing)], dtype=np.float32)
    keys = np.r_[grams.keys[:1], words.keys, grams.keys[1:]]
    rows = np.concatenate([model.spelling.rows[:1], rows, model.spelling.rows[1:]])
    return Lexicon(
        featuriser, varieties.languages, keys, Lexicon.padded(rows), numbers, words.size, tempering
    )


def _worthiest(model: HiddenLanguages, weights: VarietyWeights, most: int) -> tuple[Vocabulary, np.ndarray]:
    """The words that earn a row, and where each is in the corpus's vocabulary, or -1.

    Those that posts will use most often come first, which keeps them close together in memory.
    """
    varieties, corpus = model.varieties, model.evidence.vocabulary
    listed, uses = varieties.listed.vocabulary, varieties.listed.uses
    places, both = places_in(corpus.keys, listed.keys), corpus.join(listed)
    storable = model.evidence.shared.copy()  # no model may give back what one or two people wrote
    storable[places[places >= 0]] = True

    def frequencies(shares: Floats) -> np.ndarray:
        in_lists = np.bincount(
            uses.words, uses.weights * (shares * varieties.coverage)[uses.varieties], listed.size
        )
        counted = np.einsum("wl,l->w", model.counts, weights.per_count * shares) * storable
        counted[places[places >= 0]] += in_lists[places >= 0]
        return np.r_[counted, np.where(places >= 0, 0, in_lists)]

    worth = frequencies(weights.share**RARE_FAVOUR)
    best = np.lexsort((both.keys, -worth))[: min(most, np.count_nonzero(worth))]
    best = best[np.argsort(-frequencies(model.shares)[best], kind="stable")]
    return both.take(best), np.where(best < corpus.size, best, -1)


def _rows(words: WordChances, weights: VarietyWeights) -> np.ndarray:
    """What the E step makes of a post that is just this word."""
    count = len(words.prior)
    ones, numbers = np.ones(count, np.float32), np.arange(count, dtype=np.int32)
    alone = Tokens(np.arange(count + 1), numbers, np.zeros(count, np.int8), ones)
    evidence = np.zeros_like(words.prior)
    weigh(alone, words, weights, Taught(0 * numbers, 0 * ones), evidence[0].copy(), ones.copy(), evidence)
    evidence *= STEPS
    evidence -= np.maximum(evidence.max(axis=1, keepdims=True) - 112, 0)
    return np.rint(np.maximum(evidence, -112)).astype(np.int8)
