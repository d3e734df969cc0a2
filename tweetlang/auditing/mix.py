"""Which language each post is in, given the mix of languages around it.

A model expects the mix that it learned from. Here its expectation is replaced by the mix that best explains
the posts at hand, by EM (Saerens, Latinne and Decaestecker, 2002), and then by that of each group or author.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.auditing.intervals import TINY, Floats
from tweetlang.classifier import Classifier
from tweetlang.labels.classes import admits, numbered
from tweetlang.languages import UNKNOWN
from tweetlang.text.batch import chunks

# The powers of a post's evidence and of the mix, once that is known: short posts seem too unsure.
OF_EVIDENCE, OF_MIX = 1.75, 1.5
ITERATIONS, _AUTHOR_ITERATIONS = 8, 2
BORROWED = 4  # posts' worth of belief that a group has the mix of the whole, and an author that of the group
CLAIMED = 2  # posts' worth of belief that a label is right, before reading the posts that have it
EVENNESS = 0.2  # how far a hashed model's expectation is taken to lie from these posts, towards an even mix

_LEAST_LOG_ODDS = -9  # against a text's likeliest variety, for another to be considered
_LEAST_TELLING = 0.25  # of a post, to count towards a mix: faint likenesses would add up to a language
_LEAST_SHARE = 0.005  # of a post, for a variety to be given it
_STEPS = 2**24  # in a post, so that sums are exact in whatever order threads take them


class Mix:
    """Holds an entry for each text and each of the few varieties that it may be in."""

    def __init__(self, classifier: Classifier, texts: pl.Series, copies: pl.Series) -> None:
        """Posts that are `copies` of each other teach as one."""
        self._languages, width = classifier.model.languages, len(classifier.model.languages)
        expected: Any = getattr(classifier.model, "shares", None)
        vague = np.equal(self._languages, UNKNOWN) & (expected is not None)
        parts = [_plausible(classifier.model.log_odds(packed), vague) for packed in chunks(texts)]
        lengths, self._varieties, odds = map(np.concatenate, zip(*parts, strict=True))
        self._posts, self._starts = np.repeat(np.arange(len(texts)), lengths), np.r_[0, lengths.cumsum()]
        self._weights = 1 / copies.to_numpy()[self._posts]
        if expected is None:  # a hashed model's file does not say
            found = np.bincount(self._varieties, self._shared_out(odds), width) / len(texts)
            expected = (1 - EVENNESS) * found + EVENNESS / width
        self._expected = np.maximum(expected, TINY, dtype=float)
        self._odds = odds / self._expected[self._varieties]
        mix = self._fit(self._varieties, self._expected)
        self._mix, self._evidence = (mix / mix.sum())[self._varieties], self._odds**OF_EVIDENCE

    def overall(self) -> pl.DataFrame:
        """The share of a post (`posts`) that each `variety` gets of each `post`, from its text alone."""
        return self._table(self._mix**OF_MIX)

    def by_group(self, groups: pl.Series) -> pl.DataFrame:
        """The same, where each group has the mix of its own posts."""
        return self._table(self._within(groups, BORROWED * self._mix) ** OF_MIX)

    def by_author(self, groups: pl.Series, authors: pl.Series) -> pl.DataFrame:
        """The same, where each post has the mix of its author's other posts in its group.

        `authors` tells apart one author's posts in two groups. The varieties keep their `overall` sums.
        """
        prior = BORROWED * self._mix
        if groups.n_unique() > 1:
            sizes = groups.to_frame().select(pl.len().over(groups.name)).to_series().to_numpy()
            prior = BORROWED * self._within(groups, prior) / (sizes + BORROWED)[self._posts]
        mix, cells = prior, self._cells(authors)
        for _ in range(_AUTHOR_ITERATIONS):
            own = self._shared_out(self._evidence * mix) * self._weights
            mix = np.bincount(cells, own)[cells] - own + prior
        overall = np.bincount(self._varieties, self._shared_out(self._evidence * self._mix**OF_MIX))
        for _ in range(ITERATIONS):  # raking, which moves the doubtful posts and leaves the sure ones
            found = np.bincount(self._varieties, self._shared_out(self._evidence * mix))
            mix = mix * ((overall + TINY) / (found + TINY))[self._varieties]
        return self._table(mix)

    def by_label(self, claims: pl.Series) -> pl.DataFrame:
        """The same, where the posts of each label have their own mix."""
        distinct, numbers = numbered(claims)
        named = np.array([0 * self._expected, *(admits(each, self._languages) for each in distinct)])
        named *= self._expected / np.maximum(named @ self._expected, TINY)[:, None]
        own = named[numbers[self._posts], self._varieties]
        return self._table(self._within(claims, (BORROWED - CLAIMED) * self._mix + CLAIMED * own) ** OF_MIX)

    def _cells(self, groups: pl.Series) -> NDArray[np.int64]:
        """A number for each entry's group and variety."""
        numbers = groups.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
        pairs = pl.Series(numbers[self._posts] * len(self._languages) + self._varieties)
        return pairs.rank("dense").to_numpy().astype(np.int64) - 1

    def _within(self, groups: pl.Series, priors: Floats) -> Floats:
        """For each entry, the posts of its variety in its group."""
        cells = self._cells(groups)
        prior = np.zeros(cells.max() + 1)
        prior[cells] = priors
        return self._fit(cells, prior)[cells]

    def _fit(self, cells: NDArray[Any], prior: Floats) -> Floats:
        """The posts in each cell. A post's entries all lie in one group, so a mix need not add up to 1.

        Each cell forfeits one post, so that a stray error cannot vouch for itself.
        """
        mix = prior
        for _ in range(ITERATIONS):
            shares = self._shared_out(self._odds * mix[cells])
            told = shares * (shares > _LEAST_TELLING) * self._weights
            mix = np.maximum(np.bincount(cells, told, len(prior)) - 1, 0) + prior
        return mix

    def _table(self, mix: Floats) -> pl.DataFrame:
        shares = self._shared_out(self._evidence * mix)
        likeliest = np.maximum.reduceat(shares, self._starts[:-1])[self._posts]
        kept = shares >= _LEAST_SHARE * likeliest
        shares = np.rint(self._shared_out(shares * kept)[kept] * _STEPS) / _STEPS
        return pl.DataFrame({"post": self._posts[kept], "variety": self._varieties[kept], "posts": shares})

    def _shared_out(self, odds: Floats) -> Floats:
        return odds / np.add.reduceat(odds, self._starts[:-1]).repeat(np.diff(self._starts))


def _plausible(log_odds: NDArray[Any], vague: NDArray[np.bool_]) -> tuple[NDArray[Any], ...]:
    """How many varieties each text may be in, which they are, and their odds.

    A `vague` variety fits any text a little, and would gather the odd ones, so it needs to be the likeliest.
    """
    log_odds = np.maximum(log_odds, -1e9)  # a text in which the model finds no word may be in any
    log_odds -= log_odds.max(axis=1, keepdims=True)
    log_odds[:, vague] = np.where(log_odds[:, vague] < 0, -np.inf, 0)
    places = np.flatnonzero(log_odds > _LEAST_LOG_ODDS)
    texts, varieties = np.divmod(places, log_odds.shape[1])
    return np.bincount(texts), varieties, np.exp(log_odds.take(places), dtype=float)
