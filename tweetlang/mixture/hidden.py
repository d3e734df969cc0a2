"""Expectation-maximisation over hidden languages.

A post's variety produces its code and each of its words, except that a word may be borrowed: a name, a
quotation, a phrase of another language. A borrowed word comes from all varieties together, so no single word
outweighs the rest of a post. A post is always judged by word counts that leave its own words out.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier.lexicon import Tempering
from tweetlang.mixture.expectation import (
    Matrix,
    Taught,
    VarietyWeights,
    WordChances,
    by_span,
    find_native,
    weigh,
)
from tweetlang.mixture.spelling import Uses
from tweetlang.mixture.varieties import Varieties
from tweetlang.runtime.progress import Progress
from tweetlang.settings import MixtureSettings
from tweetlang.text.packing import Points
from tweetlang.text.splitting import PLAIN, Floats
from tweetlang.text.vocabulary import Tokens, Vocabulary

T = TypeVar("T")

TEACHES = (1.0, 0.2, 0.2, 0.0)  # how much a word of each kind teaches: plain, name, hashtag, place
# Each variety learns its own chance of borrowing, pulled to the usual one by so many words, up to a limit.
BORROWING_PULL, MOST_BORROWING = 2000, 0.3
CORPUS_HALF = 2000  # words at which a full list has given the corpus half of `corpus_share`
THIN_SHARE, THIN_HALF = 0.7, 1000
CODE_PULL = 10  # posts' worth of belief that a code names the post's language half of the time
USUAL_PULL = 100  # posts' worth of belief in the usual shares of the languages
RESPELLING = 2.0  # the weight of a word of the corpus in spelling, where one of a list has 1
TEMPERING = Tempering(heat=1.35, power=0.28, sure=2.5, sure_a_letter=0.5)
_PART = 8192  # posts that are judged at once


@dataclass(eq=False)
class Evidence:
    """What is observed of each post."""

    tokens: Tokens
    vocabulary: Vocabulary
    codes: Points  # a row of `names`
    names: NDArray[np.bool_]  # code x variety: whether the code names the variety's language
    limits: Points  # a row of `allowed`
    allowed: NDArray[np.bool_]  # limit x variety: whether a post may be in the variety
    weights: Floats  # how much is learned from the post
    shared: NDArray[np.bool_]  # of each word: whether enough authors use it for a model to store it


class Beliefs(NamedTuple):
    """Of some posts in a row."""

    posts: slice
    by_words: Matrix  # post x variety: the log-odds, by the words alone
    free: Matrix  # the probabilities, given the code too
    limited: Matrix  # and given the varieties that are allowed


class HiddenLanguages:
    """The model's parameters, and each post's likeliest variety."""

    def __init__(
        self,
        evidence: Evidence,
        varieties: Varieties,
        settings: MixtureSettings,
        workers: int,
        progress: Progress,
    ) -> None:
        self._progress = progress
        self.evidence, self.varieties, self._settings, self.workers = evidence, varieties, settings, workers
        self._tokens, self._listed = evidence.tokens, varieties.listed_uses(evidence.vocabulary)
        self._weight_of_words = self._tokens.totals
        self._plain = self._tokens.kinds == PLAIN
        self.borrowing = np.full(len(varieties), settings.borrowing, np.float32)
        self._joint = np.zeros(evidence.names.shape)
        named = np.bincount(evidence.codes, evidence.weights, len(evidence.names)) @ self._named(
            varieties.usual
        )
        self.shares = _normalised(0.7 * named / max(named.sum(), 1) + 0.3 * varieties.usual)
        self.posts = np.zeros(len(varieties))  # how many each variety has

        # A variety without a list starts from the posts that carry its code.
        learned = evidence.names & (varieties.coverage == 0) & ~evidence.names[:, -1:]
        self.likeliest = learned.argmax(axis=1).astype(np.int32)[evidence.codes]
        self._confidence = learned.any(axis=1).astype(np.float32)[evidence.codes]
        self._native = np.ones(len(self._tokens.words), np.float32)
        self.counts = np.zeros((evidence.vocabulary.size, len(varieties)), np.float32)
        self._own = np.ones_like(self._native)
        self._learn_words()

    def expect(self, doing: str) -> None:
        """Find each post's variety, and which of its words are not borrowed."""
        evidence, found = self.evidence, np.empty_like(self.likeliest)

        def note(beliefs: Beliefs, anywhere: Floats) -> NDArray[Any]:
            posts, limited = beliefs.posts, beliefs.limited
            found[posts], self._confidence[posts] = limited.argmax(axis=1), limited.max(axis=1)
            tokens, taught = self._part(posts)
            find_native(tokens, self._words, self._weights, taught, anywhere, found[posts], self._native)
            cells = evidence.codes[posts], np.arange(len(limited))
            return csr_array((evidence.weights[posts], cells), (len(evidence.names), len(limited))) @ limited

        self._joint = np.sum(self._judge(doing, note), axis=0, dtype=float)
        self.likeliest = found

    def maximise(self) -> None:
        """Learn the varieties' shares, words and borrowing from the posts that each was given."""
        self._progress("mixture: counting words")
        tokens, variety = self._tokens, self._tokens.spread(self.likeliest)
        self.posts = self._joint.sum(axis=0)
        self.shares = _normalised(self.posts + USUAL_PULL * self.varieties.usual)
        plain = tokens.spread(self.evidence.weights * self._confidence) * self._plain
        words, native = (
            np.bincount(variety, each, len(self.varieties)) for each in (plain, plain * self._native)
        )
        rate = (words - native + BORROWING_PULL * self._settings.borrowing) / (words + BORROWING_PULL)
        self.borrowing = np.minimum(rate, MOST_BORROWING).astype(np.float32)

        # A listed language learns words only as far as they seem its own beforehand; else it drifts.
        prior = self._words.prior
        here, anywhere = prior[tokens.words, variety], (prior @ self.shares)[tokens.words]
        self._own = np.where(self.varieties.coverage[variety] > 0, here / (here + anywhere), 1) * self._native
        del prior, here, anywhere, plain, self._words
        self._learn_words()

    def believe(self, doing: str, use: Callable[[Beliefs], T]) -> list[T]:
        """What `use` makes of each stretch of posts."""
        return self._judge(doing, lambda beliefs, _: use(beliefs))

    def weights(self, shares: Floats) -> VarietyWeights:
        totals, full = self.counts.sum(axis=0, dtype=float), self.varieties.full
        most, half = (
            np.where(full, self._settings.corpus_share, THIN_SHARE),
            np.where(full, CORPUS_HALF, THIN_HALF),
        )
        from_corpus = most * totals / (totals + half)
        prior, per_count = np.array([1 - from_corpus, from_corpus / np.maximum(totals, 1e-3)], np.float32)
        return VarietyWeights(
            prior,
            per_count,
            shares.astype(np.float32),
            by_span(self.borrowing),
            self.varieties.languages.index("en"),
        )

    def _learn_words(self) -> None:
        tokens, evidence, width = self._tokens, self.evidence, len(self.varieties)
        self._own *= np.array(TEACHES, np.float32)[tokens.kinds]
        self._own *= tokens.spread(self._confidence * (evidence.weights > 0))
        self.counts[:] = 0
        cells = tokens.words * np.int64(width) + tokens.spread(self.likeliest)
        np.add.at(self.counts.reshape(-1), cells, self._own * tokens.spread(evidence.weights))
        words, varieties = (each.astype(np.int32) for each in (self.counts > 0.05).nonzero())
        uses = Uses(words, varieties, np.float32(RESPELLING) * self.counts[words, varieties].clip(max=1))
        self.spelling = self.varieties.spelling(evidence.vocabulary, uses)
        prior, per_chance = self.varieties.prior(
            evidence.vocabulary, self._listed, self.spelling, self.workers
        )
        self._words = WordChances(prior, self.counts, per_chance, *evidence.vocabulary[3:])
        self._weights = self.weights(self.shares)

    def _named(self, shares: Floats) -> Matrix:
        """Code x variety: the varieties that each code names, by their shares."""
        named = self.evidence.names * shares
        return named / np.maximum(named.sum(axis=1, keepdims=True), 1e-30)

    def _part(self, posts: slice) -> tuple[Tokens, Taught]:
        return self._tokens._replace(bounds=self._tokens.bounds[posts.start :]), Taught(
            self.likeliest[posts], self._own
        )

    def _judge(self, doing: str, use: Callable[[Beliefs, Floats], T]) -> list[T]:
        evidence, trust = self.evidence, self._settings.code_trust
        given_code = self._joint + CODE_PULL * (self._named(self.shares) + self.shares) / 2
        log_shares = np.log(self.shares) - self.varieties.handicap
        log_prior = log_shares + trust * np.log(given_code / self.shares).astype(np.float32)
        anywhere = np.empty_like(self._native)

        def judge(start: int) -> T:
            posts = slice(start, min(start + _PART, len(self.likeliest)))
            self._progress(f"{doing}, post {start:,} of {len(self.likeliest):,}")
            tokens, taught = self._part(posts)
            words = np.zeros((posts.stop - start, len(self.varieties)), np.float32)
            weigh(tokens, self._words, self._weights, taught, words[0].copy(), anywhere, words)
            words *= TEMPERING.scales_for(self._weight_of_words[posts])[:, None]
            log_odds = words + log_prior[evidence.codes[posts]]
            free = limited = softmax(log_odds)
            if len(some := np.flatnonzero(evidence.limits[posts])):
                limited = free.copy()
                allowed = evidence.allowed[evidence.limits[posts][some]]
                limited[some] = softmax(np.where(allowed, log_odds[some], -np.inf))
            return use(Beliefs(posts, words + log_shares, free, limited), anywhere)

        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(judge, range(0, len(self.likeliest), _PART)))


def softmax(log_odds: Matrix) -> Matrix:
    odds = np.exp(np.maximum(log_odds - log_odds.max(axis=1, keepdims=True), -80))
    return odds / odds.sum(axis=1, keepdims=True)


def _normalised(weights: NDArray[Any]) -> Floats:
    return (weights / weights.sum()).astype(np.float32)
