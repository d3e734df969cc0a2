"""Fits the mixture by expectation-maximisation (EM).

Each post has a hidden *variety* (one way of writing a language), which generates each of its words and its
*code* (the language field that it came with). A word may instead be *borrowed* (a name, a quotation, a phrase
of another language), and then comes from all varieties together, so no single word can outweigh the rest of a
post. Posts are scored leave-one-out: by word counts from which their own words are taken away.

A variety gives a word a probability from three sources: its shipped word *list*, its counts in the posts, and
its *spelling model*, which is a character n-gram model. A *learned* variety is one without a list. A list is
*full* if it covers most running words. The last variety is a catch-all for unknown languages.

A *verdict* is a reviewer's statement of a post's language. The *memory* holds the counts from an earlier
model or a user's words. A post's *seed* is the learned variety that it starts in, if it has one.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from tweetlang.classifier.lexicon import Tempering
from tweetlang.constants import CONSTANTS
from tweetlang.mixture.estimate import CorpusWords, Estimate
from tweetlang.mixture.expectation import Matrix, OwnCounts, WordProbabilities, add_evidence, find_native
from tweetlang.mixture.observations import Observations
from tweetlang.mixture.select_varieties import DEFAULT_CODE
from tweetlang.mixture.spelling import Costs, Uses
from tweetlang.mixture.varieties import word_priors
from tweetlang.runtime.parallel import in_threads
from tweetlang.runtime.progress import Progress
from tweetlang.settings import MixtureSettings
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Tokens

T = TypeVar("T")

# The last two values only let the scorer stop reading a text early. See `Tempering`.
TEMPERING = Tempering(CONSTANTS.inverse_temperature, CONSTANTS.length_power, sure=2.5, sure_a_letter=0.5)
MOST_ITERATIONS = 20  # The limit for the extra iterations of `MixtureModel.fit`.
MOST_POSTS_SCORED = 4_000_000  # Without verdicts, extra iterations stop once so many posts have been scored.
# A word with a smaller expected count in a variety is left out of its n-gram counts and of the memory.
LEAST_COUNT = 0.05
# The assumed number of words in a post. It converts an earlier model's count of posts into a count of words,
# which is the weight of that model's borrowing rate when it is averaged with the new one.
_WORDS_A_POST = 12
_RULED_OUT = 1000  # These log-odds stand for impossible, and keep the arithmetic finite.
_BATCH = 8192  # The number of posts that a thread scores at once.


class Posteriors(NamedTuple):
    """The E step's result for a batch of posts. The matrices are (post, variety)."""

    posts: slice
    by_words: Matrix  # The log-likelihood ratios of the words alone.
    free: Matrix  # The unconstrained posterior, P(variety | words, code).
    # The constrained posterior, which is renormalised over the varieties that are not ruled out for the post
    # by a verdict or by the prefilter (the stage that excludes languages by script or characters).
    limited: Matrix


class MixtureModel:
    """The state of EM: the current `estimate`, and each post's likeliest variety."""

    def __init__(self, data: Observations, settings: MixtureSettings, workers: int, progress: Progress):
        self.data, self._settings, self._workers, self._progress = data, settings, workers, progress
        self.varieties = varieties = data.varieties
        self._tempering = TEMPERING.scales_for(data.tokens.totals)  # (post,)
        self._borrowing = np.full(len(varieties), settings.borrowing, np.float32)
        self._joint = np.zeros(data.names.shape)  # (code, variety): the expected number of posts.
        shares = varieties.world_shares + CONSTANTS.new_share * varieties.is_learned
        self.shares = (shares / shares.sum()).astype(np.float32)

        # A learned variety is "taught" if a verdict, a user's word list or an earlier model vouches for it.
        # `data.seeds` is the variety that each post starts in, or -1. The shift by 1 drops the -1s.
        by_verdicts = np.bincount(data.seeds[data.posts.is_named] + 1, minlength=len(varieties) + 1)[1:]
        remembered = np.isin([*data.tags, ""], list(data.posts.memory.posts))
        self._is_taught = varieties.is_learned & (remembered | (by_verdicts > 0))
        self.likeliest = np.maximum(data.seeds, 0)
        # (post,): the posterior of the post's likeliest variety. At first only seeds count, with 1.
        self._confidence = (data.seeds >= 0).astype(np.float32)
        self._native = np.ones(len(data.tokens.words), np.float32)  # (token,): P(it is not borrowed).
        self._counts = np.zeros((data.vocabulary.size, len(varieties)), np.float32)
        self._learn_words(self._native)

    def fit(self) -> None:
        """Run `mixture.iterations` iterations, and more while a variety without a full list still grows.

        A language that starts from a few examples needs the extra iterations to gather its posts.
        """
        posts = self.data.posts
        affordable = MOST_ITERATIONS if posts.is_named.any() else MOST_POSTS_SCORED // len(posts)
        for iteration in range(max(min(affordable, MOST_ITERATIONS), self._settings.iterations)):
            before = self.estimate.posts
            self._expect(f"mixture: iteration {iteration + 1}")
            self._maximise()
            # The last variety is the catch-all for unknown languages, whose growth is ignored.
            grows = self.estimate.posts > CONSTANTS.growth * before + 1
            if iteration + 1 >= self._settings.iterations and not grows[~self.varieties.is_full][:-1].any():
                return

    def map_posteriors(self, doing: str, use: Callable[[Posteriors], T]) -> list[T]:
        """Score the posts in batches, and return the result of `use` for each. `doing` is a progress line."""
        return self._score(doing, lambda posteriors, _: use(posteriors))

    def _expect(self, doing: str) -> None:
        """Find each post's likeliest variety, and the probability that each of its words is not borrowed."""
        data, found = self.data, np.empty_like(self.likeliest)

        def record(posteriors: Posteriors, marginals: Floats) -> NDArray[np.float32]:
            """Store one batch's results, and return its (code, variety) expected numbers of posts."""
            posts, limited = posteriors.posts, posteriors.limited
            found[posts], self._confidence[posts] = limited.argmax(axis=1), limited.max(axis=1)
            tokens, own = self._batch(posts)
            find_native(tokens, self._words, self._weights, own, marginals, found[posts], self._native)
            # Sum the weighted posteriors by code, which gives this batch's part of `_joint`.
            cells = data.codes[posts], np.arange(len(limited))
            return csr_array((data.posts.weights[posts], cells), (len(data.names), len(limited))) @ limited

        self._joint = np.sum(self._score(doing, record), axis=0, dtype=float)
        self.likeliest = found

    def _maximise(self) -> None:
        """Re-estimate each variety's share, words and borrowing from the posts that it was given."""
        self._progress("mixture: counting words")
        data, tokens, memory = self.data, self.data.tokens, self.data.posts.memory
        # Both are (token,): `spread` repeats each post's value for each of its tokens.
        variety, weight = tokens.spread(self.likeliest), tokens.spread(data.posts.weights * self._confidence)
        words = np.bincount(variety, weight, len(self.varieties))
        borrowed = np.bincount(variety, weight * (1 - self._native), len(self.varieties)).astype(float)
        # The rate is smoothed towards `mixture.borrowing`, and towards what an earlier model found.
        earlier, prior = _WORDS_A_POST * data.by_variety(memory.posts), CONSTANTS.borrowing_prior
        borrowed += earlier * data.by_variety(memory.borrowing) + prior * self._settings.borrowing
        rates = borrowed / (words + earlier + prior)
        self._borrowing = rates.clip(max=CONSTANTS.most_borrowing).astype(np.float32)
        token_weights = self._native * self._plausibility(variety)
        del weight, variety, self._words  # In a large corpus these would double the peak memory.
        self._learn_words(token_weights)
        self.shares = self.estimate.shares
        self._weights = self.estimate.weights(self.shares)

    def _plausibility(self, variety: NDArray[np.int32]) -> Floats:
        """Return a (token,) weight that is low for a word that seems foreign to the token's `variety`.

        The weight is `p / (p + c * q)`. Here `p` is the word's probability in that variety, by its list and
        its spelling model, and `q` is its mean over all varieties, weighted by their shares. `c` is the
        square of the share of running words that the variety's list covers: the less a list knows, the less
        it may object, and a variety without a list learns all its words. `c` is 0 in a post with a verdict.

        Without this weight, a variety learns the foreign words of its mixed posts, and of the posts that it
        wrongly holds. In the benchmarks, a model for English then finds 0.9 points fewer of the wrong labels,
        and a model of mixed posts gives the wrong language to 0.6 points more of their words.
        """
        tokens, prior = self.data.tokens, self._words.prior
        here, anywhere = prior[tokens.words, variety], (prior @ self.shares)[tokens.words]
        strictness = self.varieties.coverage[variety] ** 2 * ~tokens.spread(self.data.posts.is_named)
        return here / (here + strictness * anywhere)

    def _learn_words(self, token_weights: Floats) -> None:
        """Count each token for its post's variety, with these weights, and update the `estimate`."""
        tokens, data, varieties, speller = self.data.tokens, self.data, self.varieties, self.data.speller
        # `post_weights` is each post's weight in the word counts: the posterior of its likeliest variety, or
        # 0 if the post may not be learned from. It is raised where a verdict names its language.
        post_weights = self._confidence * data.posts.learnable
        post_weights[data.posts.is_named] *= CONSTANTS.verdict_weight
        # While a language is being learned from examples, the catch-all variety (the last) counts no words.
        # Otherwise it would learn the new language's words, and keep the posts that belong to that language.
        if self._is_taught.any():
            post_weights *= self.likeliest != len(varieties) - 1
        # (token,): the count that leave-one-out scoring takes away from the token's word.
        self._own = token_weights * tokens.spread(post_weights)
        # The (word, variety) counts start from the memory's, and each token is added to its post's likeliest
        # variety.
        dense = data.remembered.toarray(out=self._counts)
        cells = tokens.words * np.int64(len(varieties)) + tokens.spread(self.likeliest)
        np.add.at(dense.reshape(-1), cells, self._own * tokens.spread(data.posts.weights))
        counts = csr_array(dense)

        # The spelling model is a character n-gram model for each variety. Its costs are negative
        # log-probabilities.
        def costs_of(some: slice) -> Costs:
            """Fit the spelling models of some varieties, and return their (n-gram, variety) costs."""
            uses = spelling_uses(counts[:, some])
            gram_counts = speller.count(data.vocabulary, uses, some.stop - some.start)
            gram_counts += data.prior_grams[:, some]
            return speller.costs(gram_counts, data.remembered_grams[:, some])

        # The varieties' spelling models are independent, so each thread fits some of them.
        bounds = np.unique(np.linspace(0, len(varieties), self._workers + 1, dtype=int))
        costs = np.hstack(in_threads(costs_of, map(slice, bounds[:-1], bounds[1:]), self._workers))
        speller.fit_unknown(costs, varieties.fits)
        words = counts.astype(float).sum(axis=0) + data.by_variety(data.posts.memory.dropped)
        posts = self._joint.sum(axis=0) + data.by_variety(data.posts.memory.posts)
        corpus = CorpusWords(data.vocabulary, data.shared, counts)
        settings, borrowing = self._settings, self._borrowing
        self.estimate = Estimate(varieties, settings, speller, costs, corpus, words, posts, borrowing)
        spelled = 1 - varieties.coverage
        prior, scales = word_priors(data.vocabulary, data.listed_probabilities, spelled, speller, costs)
        self._words = WordProbabilities(prior, dense, scales, data.vocabulary.spans, data.vocabulary.trusts)
        self._weights = self.estimate.weights(self.shares)

    def _batch(self, posts: slice) -> tuple[Tokens, OwnCounts]:
        """Return the tokens from the batch's first post on, and the counts to leave out in scoring it."""
        tokens = self.data.tokens._replace(bounds=self.data.tokens.bounds[posts.start :])
        return tokens, OwnCounts(self.likeliest[posts], self._own)

    def _score(self, doing: str, use: Callable[[Posteriors, Floats], T]) -> list[T]:
        """Compute the posteriors in parallel batches. `use` is also given each token's `P(word)`."""
        data = self.data
        # The prior of P(variety | code) says that a code names the post's language half of the time.
        named = data.names * self.shares
        named /= np.maximum(named.sum(axis=1, keepdims=True), 1e-30)
        given_code = self._joint + CONSTANTS.code_prior * (named + self.shares) / 2
        # A code's evidence is log(P(variety | code) / P(variety)), up to a constant, scaled by the trust in
        # codes.
        code_evidence = self._settings.code_trust * np.log(given_code / self.shares).astype(np.float32)
        log_prior = np.log(self.shares) - self.varieties.penalty + code_evidence  # (code, variety)
        # A learned variety is penalised while it has few words, except in the posts whose code names its
        # language.
        penalty = self.estimate.new_penalty * np.where(self._is_taught, CONSTANTS.taught_penalty, 1)
        log_prior -= penalty.astype(np.float32) * ~data.names
        # (code, variety): whether the code speaks for the variety. A platform's default code does not.
        vouches = data.names & ~self.varieties.named([DEFAULT_CODE])
        marginals = np.empty_like(self._native)

        def score(start: int) -> T:
            """Compute the posteriors of the batch that begins at this post, and pass them to `use`."""
            posts = slice(start, min(start + _BATCH, len(self.likeliest)))
            self._progress(f"{doing}, post {start:,} of {len(self.likeliest):,}")
            tokens, own = self._batch(posts)
            words = np.zeros((posts.stop - start, len(self.varieties)), np.float32)
            add_evidence(tokens, self._words, self._weights, own, words[0].copy(), marginals, words)
            words *= self._tempering[posts, None]
            log_odds = words + log_prior[data.codes[posts]]
            # Rule out the learned varieties of other scripts for posts in Latin letters. Such a variety may
            # start from a few posts in mixed scripts, and would otherwise drift towards their Latin words.
            log_odds[np.ix_(data.is_latin[posts], data.not_latin)] -= _RULED_OUT
            # If a post's code names its likeliest variety apart from the catch-all (the last), a poor fit is
            # put down to nonstandard spelling, and the catch-all is ruled out. Otherwise a tenth of romanised
            # Arabic is labelled `und`. It is ruled out in `words` too, from which the final labels are made.
            is_vouched = vouches[data.codes[posts], log_odds[:, :-1].argmax(axis=1)]
            log_odds[is_vouched, -1] = words[is_vouched, -1] = -_RULED_OUT
            free = limited = softmax(log_odds)
            if len(some := np.flatnonzero(data.limits[posts])):
                limited = free.copy()
                allowed = data.allowed[data.limits[posts][some]]
                limited[some] = softmax(np.where(allowed, log_odds[some], -np.inf))
            return use(Posteriors(posts, words, free, limited), marginals)

        return in_threads(score, range(0, len(self.likeliest), _BATCH), self._workers)


def spelling_uses(counts: csr_array | coo_array) -> Uses:
    """Return the training words of each variety's n-gram model, counted by type and not by token."""
    cells = counts.tocoo()
    kept = cells.data > LEAST_COUNT
    weights = np.float32(CONSTANTS.corpus_spelling_weight) * cells.data[kept].clip(max=1)
    return Uses(cells.row[kept].astype(np.int32), cells.col[kept].astype(np.int32), weights)


def softmax(log_odds: Matrix) -> Matrix:
    """Turn each row into probabilities, none of which is exactly 0."""
    odds = np.exp(np.maximum(log_odds - log_odds.max(axis=1, keepdims=True), -80))
    return odds / odds.sum(axis=1, keepdims=True)
