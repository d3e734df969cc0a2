"""Expectation-maximisation over hidden languages.

A post's language produces its code and each of its words, except that a word may be borrowed: a name, a
quotation, a phrase of another language. A borrowed word comes from all languages together, so no single word
outweighs the rest of a post. A post is always judged by word counts that leave its own words out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tweetlang.method.mixture.lexicon import Tokens
from tweetlang.text.kernels import PLAIN, compiled

# By kind of word (plain, name, hashtag, place): the chance that it is borrowed, and how much it teaches.
BORROWED = (0.03, 0.4, 0.5, 0.9)
TEACHES = (1.0, 0.2, 0.2, 0.0)
# Each language learns its own chance for plain words, pulled to a usual one by so many words, up to a limit.
USUAL_BORROWING, BORROWING_PULL, MOST_BORROWING = 0.1, 200, 0.3
# The corpus's word counts make up to this share of a language, half of it once it has so many words.
CORPUS_SHARE, CORPUS_HALF = 0.4, 2000
CODE_PULL = 10  # posts' worth of belief that a code names the post's language half of the time
CODE_TRUST = 0.85  # the power to which a code's evidence is raised


@dataclass(eq=False)
class Evidence:
    """What is observed of each post."""

    tokens: Tokens
    codes: NDArray[np.int64]  # a row of `names`
    names: NDArray[np.bool_]  # code x language: whether the code names the language
    weights: NDArray[np.float64]  # how much is learned from the post
    required: NDArray[np.int8]  # 1: the post is in the target language; 0: it is not; -1: it may be in any
    is_target: NDArray[np.bool_]  # of each language
    listed: NDArray[np.bool_]  # of each language: whether a word list anchors it


class HiddenLanguages:
    """The model's parameters, and each post's `likeliest` language and `probability` of being the target."""

    def __init__(self, evidence: Evidence, log_words: NDArray[np.float32], first: NDArray[np.int64]) -> None:
        """`log_words` (word x language) is taken over. `first` gives some posts a language, the others -1."""
        self._evidence, self._tokens = evidence, evidence.tokens
        languages = log_words.shape[1]
        self._log_scale = log_words.max(axis=1)  # of each word, whose probabilities would underflow
        log_words -= self._log_scale[:, None]
        self._prior = np.exp(log_words, out=log_words)
        self._counts = np.zeros(log_words.shape, np.float32)
        self._native = np.ones(len(self._tokens.words), np.float32)
        self._borrowing = np.repeat(np.array(BORROWED)[:, None], languages, axis=1)

        named = np.bincount(evidence.codes, evidence.weights, len(evidence.names)) @ evidence.names
        self._shares = 0.7 * named / max(named.sum(), 1) + 0.3 / languages
        self._joint = np.zeros(evidence.names.shape)
        self.likeliest, self._confidence = np.maximum(first, 0), (first >= 0).astype(np.float32)
        self.probability = np.zeros(len(first), np.float32)
        self._count_words()

    def add_spelling(self, language: int, log_words: NDArray[np.float32]) -> None:
        """Add probability to each of the language's words."""
        self._prior[:, language] += np.exp(np.minimum(log_words - self._log_scale, 60))

    def expect(self) -> None:
        evidence, tokens = self._evidence, self._tokens
        totals = self._counts.sum(axis=0, dtype=float)
        from_corpus = CORPUS_SHARE * totals / (totals + CORPUS_HALF)
        given_code = self._joint + CODE_PULL * (evidence.names + self._shares) / 2
        given_code = given_code**CODE_TRUST * self._shares ** (1 - CODE_TRUST)
        self._joint = np.zeros_like(self._joint)
        _expect(
            (tokens.bounds, tokens.words, tokens.kinds, tokens.spans, self._own),
            (evidence.codes, evidence.required, evidence.weights, evidence.is_target),
            (self._prior, np.exp(np.maximum(self._log_scale, -600), dtype=float), self._counts),
            (1 - from_corpus, from_corpus / np.maximum(totals, 1), self._shares, self._borrowing, given_code),
            (self.likeliest, self._confidence, self.probability, self._native, self._joint),
            np.empty((np.diff(tokens.bounds).max() + 1, len(self._shares))),
        )

    def maximise(self) -> None:
        self._count_words()
        posts = self._joint.sum(axis=0) + 1
        self._shares = posts / posts.sum()
        tokens = self._tokens
        plain = tokens.spread(self._evidence.weights * self._confidence) * (tokens.kinds == PLAIN)
        language = tokens.spread(self.likeliest)
        borrowed, words = (
            np.bincount(language, each, len(posts)) for each in (plain * (1 - self._native), plain)
        )
        rate = (borrowed + BORROWING_PULL * USUAL_BORROWING) / (words + BORROWING_PULL)
        self._borrowing[PLAIN] = np.minimum(rate, MOST_BORROWING)

    def _count_words(self) -> None:
        """A listed language learns words only as far as the lists make them its own; else it drifts."""
        tokens, weights = self._tokens, self._evidence.weights.astype(np.float32)
        language = tokens.spread(self.likeliest)
        here = self._prior[tokens.words, language]
        anywhere = np.einsum("wl,l->w", self._prior, self._shares.astype(np.float32))[tokens.words]
        own_word = np.where(self._evidence.listed[language], here / (here + anywhere), 1)
        self._own = np.array(TEACHES, np.float32)[tokens.kinds] * own_word * self._native
        self._own *= tokens.spread(self._confidence * (weights > 0))
        self._counts[:] = 0
        cells = tokens.words * np.int64(len(self._shares)) + language
        np.add.at(self._counts.reshape(-1), cells, self._own * tokens.spread(weights))


@compiled
def _expect(
    tokens: tuple, posts: tuple, vocabulary: tuple, languages: tuple, out: tuple, scratch: NDArray[np.float64]
) -> None:
    bounds, words, kinds, spans, own = tokens
    codes, required, weights, is_target = posts
    prior, scale, counts = vocabulary
    from_prior, per_count, shares, borrowing, given_code = languages
    likeliest, confidence, probability, native, joint = out
    belief, count = scratch[-1], len(shares)

    for post in range(len(codes)):
        total = 0.0
        for k in range(count):
            belief[k] = given_code[codes[post], k] if required[post] in (-1, int(is_target[k])) else 0.0
            total += belief[k]
        for token in range(bounds[post], bounds[post + 1]):
            word, row = words[token], scratch[token - bounds[post]]
            anywhere = 0.0
            for k in range(count):
                others = counts[word, k] - (own[token] if k == likeliest[post] else 0)
                row[k] = from_prior[k] * prior[word, k] * scale[word] + per_count[k] * others * (
                    others > 1e-3
                )
                anywhere += shares[k] * row[k]
            previous, total = total, 0.0
            for k in range(count):
                borrowed = borrowing[kinds[token], k]
                if spans[word] > 1:
                    borrowed **= spans[word]
                at_home = (1 - borrowed) * row[k] / anywhere
                row[k] = at_home / (at_home + borrowed)
                belief[k] *= (at_home + borrowed) / previous
                total += belief[k]

        best, probability[post] = 0, 0
        for k in range(count):
            belief[k] /= total
            joint[codes[post], k] += belief[k] * weights[post]
            probability[post] += belief[k] * is_target[k]
            best = k if belief[k] > belief[best] else best
        likeliest[post], confidence[post] = best, belief[best]
        for token in range(bounds[post], bounds[post + 1]):
            native[token] = scratch[token - bounds[post], best]
