"""Expectation-maximisation over hidden languages.

A post's variety produces its code and each of its words, except that a word may be borrowed: a name, a
quotation, a phrase of another language. A borrowed word comes from all varieties together, so no single word
outweighs the rest of a post. A post is always judged by word counts that leave its own words out.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier.lexicon import Tempering
from tweetlang.mixture.estimate import Estimate
from tweetlang.mixture.expectation import (
    Matrix,
    Taught,
    WordChances,
    find_native,
    weigh,
)
from tweetlang.mixture.observations import Evidence
from tweetlang.mixture.select_varieties import DEFAULT_CODE
from tweetlang.runtime.progress import Progress
from tweetlang.settings import MixtureSettings
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Tokens

T = TypeVar("T")

# Each variety learns its own chance of borrowing, pulled to the usual one by so many words, up to a limit.
BORROWING_PULL, MOST_BORROWING = 2000, 0.3
WORDS_A_POST = 12  # of the posts that an earlier model learned
CODE_PULL = 10  # posts' worth of belief that a code names the post's language half of the time
VERDICT = 3.0  # how many posts' worth of words a verdict teaches
NEWCOMER = 0.02  # the share of the posts that a variety without a list is at first expected to have
TAUGHT = 0.5  # of its handicap, for such a variety that a person has vouched for
VOUCHED = 30  # log-odds against the unknown variety
RULED_OUT = 1000
GROWTH, MOST_ITERATIONS = 1.05, 20  # iterations go on for as long as such a variety grows by this factor
MOST_POSTS_JUDGED = 4_000_000  # in all, unless there are examples: in a large corpus something always grows
TEMPERING = Tempering(heat=1.35, power=0.28, sure=2.5, sure_a_letter=0.5)
_PART = 8192  # posts that are judged at once


class Beliefs(NamedTuple):
    """Of some posts in a row."""

    posts: slice
    by_words: Matrix  # post x variety: the evidence of the words alone, in log-odds
    free: Matrix  # the probabilities, given the code too
    limited: Matrix  # and given the varieties that are allowed


class HiddenLanguages:
    """The model's parameters, and each post's likeliest variety."""

    def __init__(
        self, evidence: Evidence, settings: MixtureSettings, workers: int, progress: Progress
    ) -> None:
        self.evidence, self._settings, self._workers, self._progress = evidence, settings, workers, progress
        self.varieties = varieties = evidence.varieties
        self._tokens, self._listed = evidence.tokens, varieties.listed_uses(evidence.vocabulary)
        self._weight_of_words = self._tokens.totals
        self._borrowing = np.full(len(varieties), settings.borrowing, np.float32)
        self._joint = np.zeros(evidence.names.shape)  # code x variety: posts
        codes = np.bincount(evidence.codes, evidence.weights, len(evidence.names))
        named = codes @ self._named(varieties.usual)
        shares = 0.7 * named / max(named.sum(), 1) + 0.3 * varieties.usual + NEWCOMER * self._learned
        self.shares = (shares / shares.sum()).astype(np.float32)

        by_verdicts = np.bincount(evidence.seeds[evidence.judged] + 1, minlength=len(varieties) + 1)[1:]
        self._is_taught = self._learned & (by_verdicts + evidence.remembered.sum(axis=0) > 0)
        self.likeliest = np.maximum(evidence.seeds, 0)
        self._confidence = (evidence.seeds >= 0).astype(np.float32)
        self._native = np.ones(len(self._tokens.words), np.float32)
        self._counts = np.zeros((evidence.vocabulary.size, len(varieties)), np.float32)
        self._learn_words(np.ones_like(self._native))

    def fit(self) -> None:
        """A language that starts from a few examples needs more iterations to gather its posts."""
        affordable = (
            MOST_ITERATIONS if self.evidence.judged.any() else MOST_POSTS_JUDGED // len(self.likeliest)
        )
        for iteration in range(max(min(affordable, MOST_ITERATIONS), self._settings.iterations)):
            before = self.estimate.posts
            self._expect(f"mixture: iteration {iteration + 1}")
            self._maximise()
            grows = self.estimate.posts > GROWTH * before + 1
            if iteration + 1 >= self._settings.iterations and not grows[~self.varieties.full][:-1].any():
                return

    def believe(self, doing: str, use: Callable[[Beliefs], T]) -> list[T]:
        """What `use` makes of each stretch of posts."""
        return self._judge(doing, lambda beliefs, _: use(beliefs))

    @property
    def _learned(self) -> NDArray[np.bool_]:
        return self.varieties.coverage == 0

    def _expect(self, doing: str) -> None:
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

    def _maximise(self) -> None:
        """Learn the varieties' shares, words and borrowing from the posts that each was given."""
        self._progress("mixture: counting words")
        tokens, variety = self._tokens, self._tokens.spread(self.likeliest)
        weight = tokens.spread(self.evidence.weights * self._confidence)
        words, native = (
            np.bincount(variety, each, len(self.varieties)) for each in (weight, weight * self._native)
        )
        earlier = WORDS_A_POST * self.evidence.remembered_posts
        borrowed = words - native + earlier * self.evidence.remembered_borrowing
        rate = (borrowed + BORROWING_PULL * self._settings.borrowing) / (words + earlier + BORROWING_PULL)
        self._borrowing = np.minimum(rate, MOST_BORROWING).astype(np.float32)

        # A listed language learns words only as far as they seem its own beforehand; else it drifts.
        prior = self._words.prior
        here, anywhere = prior[tokens.words, variety], (prior @ self.shares)[tokens.words]
        trusted = self._learned[variety] | tokens.spread(self.evidence.judged)
        own = np.where(trusted, np.float32(1), here / (here + anywhere)) * self._native
        del prior, here, anywhere, weight, trusted, variety, self._words
        self._learn_words(own)
        self.shares = self.estimate.shares
        self._weights = self.estimate.weights(self.shares)

    def _learn_words(self, own: Floats) -> None:
        """`own` is how far each token is taken for a word of its post's variety."""
        tokens, evidence, varieties = self._tokens, self.evidence, self.varieties
        teaches = self._confidence * (evidence.weights > 0) * np.where(evidence.judged, VERDICT, 1)
        if self._is_taught.any():  # else the unknown variety would learn its words, and keep its posts
            teaches *= self.likeliest != len(varieties) - 1
        self._own = own * tokens.spread(teaches.astype(np.float32))
        counts = evidence.remembered.toarray(out=self._counts)
        cells = tokens.words * np.int64(len(varieties)) + tokens.spread(self.likeliest)
        np.add.at(counts.reshape(-1), cells, self._own * tokens.spread(evidence.weights))
        posts = self._joint.sum(axis=0) + evidence.remembered_posts
        self.estimate = Estimate(
            varieties,
            evidence.vocabulary,
            evidence.shared,
            csr_array(counts),
            posts,
            self._borrowing,
            self._settings,
            self._workers,
        )
        prior, per_chance = varieties.prior(
            evidence.vocabulary, self._listed, self.estimate.spelling, self._workers
        )
        self._words = WordChances(prior, counts, per_chance, *evidence.vocabulary[3:])
        self._weights = self.estimate.weights(self.shares)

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
        log_prior -= (
            np.where(self._is_taught, TAUGHT, 1).astype("f") * self.estimate.handicap * ~evidence.names
        )
        anywhere = np.empty_like(self._native)
        vouched = evidence.names & ~self.varieties.named([DEFAULT_CODE])

        def judge(start: int) -> T:
            posts = slice(start, min(start + _PART, len(self.likeliest)))
            self._progress(f"{doing}, post {start:,} of {len(self.likeliest):,}")
            tokens, taught = self._part(posts)
            words = np.zeros((posts.stop - start, len(self.varieties)), np.float32)
            weigh(tokens, self._words, self._weights, taught, words[0].copy(), anywhere, words)
            words *= TEMPERING.scales_for(self._weight_of_words[posts])[:, None]
            log_odds = words + log_prior[evidence.codes[posts]]
            # Else a variety that starts from a few posts of mixed scripts would drift into their Latin half.
            log_odds[np.ix_(evidence.is_latin[posts], evidence.not_latin)] -= RULED_OUT
            # A post that fits badly, but best the language of its code, is that language spelled freely.
            log_odds[vouched[evidence.codes[posts], log_odds[:, :-1].argmax(axis=1)], -1] -= VOUCHED
            free = limited = softmax(log_odds)
            if len(some := np.flatnonzero(evidence.limits[posts])):
                limited = free.copy()
                allowed = evidence.allowed[evidence.limits[posts][some]]
                limited[some] = softmax(np.where(allowed, log_odds[some], -np.inf))
            return use(Beliefs(posts, words, free, limited), anywhere)

        with ThreadPoolExecutor(self._workers) as pool:
            return list(pool.map(judge, range(0, len(self.likeliest), _PART)))


def softmax(log_odds: Matrix) -> Matrix:
    odds = np.exp(np.maximum(log_odds - log_odds.max(axis=1, keepdims=True), -80))
    return odds / odds.sum(axis=1, keepdims=True)
