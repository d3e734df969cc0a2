"""How many posts are in each language, allowing for the classifier's errors.

A model expects the mix of languages that it learned from. Here its expectation is replaced by the mix that
best explains the posts at hand, by EM (Saerens, Latinne and Decaestecker, 2002).
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier.file import Model
from tweetlang.classifier.lexicon import Lexicon, Tempering
from tweetlang.labels.classes import admits, numbered
from tweetlang.languages import UNKNOWN
from tweetlang.text.packing import chunks

# Evidence is weakened, so that a plausible slip into a neighbouring language is explained as one.
TEMPERING = Tempering(heat=0.88, power=0.28, sure=np.inf, sure_a_letter=0)
SHARPNESS = 2  # the power that takes the weakening back, once the mix is known
UNKNOWN_ODDS = 1e-3  # a variety of no language fits any odd text a little, and would gather them all
ITERATIONS = 30
DISCOUNT = 2  # posts that each variety forfeits in the mix, so that stray errors cannot vouch for each other
CLAIM_PRIOR = 4  # posts' worth of belief about the language under a label, before reading those that have it
EVENNESS = 0.2  # how far a hashed model's expectation is taken to lie from these posts, towards an even mix

_LEAST_ODDS = -30  # keeps products within float32

Odds = NDArray[np.float32]


class Mix:
    def __init__(self, model: Model) -> None:
        self._model = replace(model, tempering=TEMPERING) if isinstance(model, Lexicon) else model

    def count(
        self, posts: pl.DataFrame, classes: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
        """The expected posts in each class (variety x class): of all, and of those with each `claim`.

        The first count rests on `text` alone. Posts that share a `lot` are copies, and teach as one.
        """
        odds, expected = self._odds(posts["text"])
        weights = (1 / posts.select(pl.len().over("lot")).to_series().to_numpy()).astype(np.float32)
        mix = _fit(odds, weights, expected, expected, DISCOUNT)
        claims, numbers = numbered(posts["claim"])
        by_claim = {}
        for number, claim in enumerate(claims, 1):
            own, named = odds[numbers == number], admits(claim, self._model.languages) * expected
            prior = (mix + named / max(named.sum(), 1e-30)) * (CLAIM_PRIOR / 2)
            fitted = _fit(own, weights[numbers == number], mix, prior, 0)
            by_claim[claim] = _posts(own, fitted) @ classes
        return _posts(odds, mix) @ classes, by_claim

    def _odds(self, texts: pl.Series) -> tuple[Odds, Odds]:
        """How likely each text is in each variety, against its likeliest, and the model's own mix."""
        odds = np.concatenate([self._model.log_odds(packed) for packed in chunks(texts)], dtype=np.float32)
        np.exp(np.maximum(odds, _LEAST_ODDS, out=odds), out=odds)
        if isinstance(self._model, Lexicon):
            expected = self._model.shares
            odds[:, np.equal(self._model.languages, UNKNOWN)] *= UNKNOWN_ODDS
        else:  # its file does not say
            found = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0, dtype=float)
            expected = ((1 - EVENNESS) * found + EVENNESS / len(found)).astype(np.float32)
        odds /= expected
        odds /= odds.max(axis=1, keepdims=True)
        return odds, expected


def _fit(odds: Odds, weights: Odds, mix: Odds, prior: Odds, discount: float) -> Odds:
    for _ in range(ITERATIONS):
        mix = np.maximum(mix * ((weights / (odds @ mix)) @ odds) - discount, 0) + prior
        mix = np.maximum(mix / mix.sum(), 1e-12)
    return mix


def _posts(odds: Odds, mix: Odds) -> NDArray[np.float64]:
    odds, mix = odds**SHARPNESS, mix**SHARPNESS
    posts = (mix * ((1 / (odds @ mix)) @ odds)).astype(float)
    return posts * (len(odds) / posts.sum())
