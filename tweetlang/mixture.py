"""The mixture: each post has a hidden language, which produces both its words and its profile code.

Expectation-maximisation learns each language's words and the table of P(language | code). A language
starts from its word list, which keeps it from drifting into another.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray

from tweetlang.cache import Cache, digest
from tweetlang.lexicon import Tokens
from tweetlang.posts import UNLABELLED, Labels, Mask, Posts, same_language, without_kinds
from tweetlang.samples import draw_samples
from tweetlang.settings import MixtureSettings, Settings
from tweetlang.wordlists import all_word_lists

OTHER = "other"
P = dict(eps=[0.03, 0.4, 0.5, 0.9], gamma=0.5, half=2000, beta=10, other_order=2, imp=1)


@dataclass(eq=False)
class Mixture:
    languages: pl.Series  # each post's likeliest language; null for a post without words
    probability: NDArray[np.float32]  # that each post is in the target language
    table: pl.DataFrame  # code, language, posts: who writes what
    wrong_share: float  # of the given labels, expected


def estimate_mixture(
    posts: Posts, foreign: Mask, settings: MixtureSettings, workers: int, cache: Cache
) -> Mixture:
    key = digest("mixture", posts.key, foreign, settings.iterations)
    found = cache.remember(key, lambda: _estimate(posts, foreign, settings.iterations, workers))
    languages = (
        pl.Series("language", found["languages"])
        .gather(found["likeliest"])
        .scatter(np.flatnonzero(~posts.has_words), None)
    )
    table = pl.DataFrame({"code": posts.codes, "language": languages}).drop_nulls("language")
    table = table.group_by("code", "language").len("posts").sort("code", "language")
    judged = posts.has_words & (posts.given != UNLABELLED)
    wrong_share = float(np.abs(posts.given - found["probability"])[judged].mean())
    return Mixture(languages, found["probability"], table, wrong_share)


def apply_mixture(labels: Labels, mixture: Mixture, posts: Posts, settings: Settings, cache: Cache) -> Labels:
    labels = labels.change(np.ones(len(posts), bool), mixture.probability >= 0.5, "mixture")
    importance = np.where(labels.locked, 1, np.abs(2 * mixture.probability - 1) ** P["imp"]).astype(
        np.float32
    )
    return replace(
        labels,
        importance=importance,
        samples=draw_samples(posts.target, settings.mixture.samples, settings.seed),
    )


def _estimate(posts: Posts, foreign: Mask, iterations: int, workers: int) -> dict[str, NDArray[Any]]:
    tokens = Tokens.of(posts.words)
    learn = ~posts.held_out & posts.has_words
    lists = all_word_lists()
    names = [each.language for each in lists] + [OTHER]
    with ThreadPoolExecutor(workers) as pool:
        columns = list(pool.map(tokens.log_probability, lists))
    seen = tokens.vocabulary.gather(np.unique(tokens.used_by(learn)))
    columns.append(
        tokens.log_spelling(
            pl.concat([seen.sort()] + [each.words.head(1000) for each in lists]), P["other_order"]
        )
    )
    log_prior = np.stack(columns, axis=1)
    scale = log_prior.max(axis=1)
    prior = np.exp(log_prior - scale[:, None])
    scale = np.exp(scale.astype(float))

    codes = posts.codes.fill_null("").unique().sort()
    code_of = posts.codes.fill_null("").cast(pl.Enum(codes)).to_physical().to_numpy().astype(np.int64)
    matches = (codes.to_numpy()[:, None] == np.array(names)).astype(float)
    is_target = np.isin(names, same_language(posts.target))
    copies = (
        pl.DataFrame({"w": without_kinds(posts.words), "l": learn})
        .select(pl.col("l").sum().over("w"))
        .to_series()
        .to_numpy()
    )
    weight = learn / np.maximum(copies, 1)
    allowed = np.where(posts.locked != UNLABELLED, posts.locked, np.where(foreign, 0, -1)).astype(np.int8)

    unspaced = tokens.vocabulary.str.contains(r"^[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]").to_numpy()
    thai = tokens.vocabulary.str.contains(r"^[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]").to_numpy()
    n = tokens.vocabulary.str.len_chars().to_numpy()
    span = np.clip(np.where(unspaced, n / 3, np.where(thai, n / 6, 1)), 1, 8)
    borrowed = (np.array(P["eps"])[tokens.kinds] ** span[tokens.words]).astype(np.float32)

    shares = weight @ np.eye(len(codes))[code_of] @ matches
    shares = 0.7 * shares / max(shares.sum(), 1) + 0.3 / len(names)
    table = 0.5 * matches + 0.5 * shares
    counts = np.zeros_like(prior)
    own = np.zeros(len(tokens.words), np.float32)
    likeliest = np.zeros(len(posts), np.int64)
    for _ in range(iterations + 1):
        totals = counts.sum(axis=0, dtype=float)
        learned = P["gamma"] * totals / (totals + P["half"])
        posterior = np.empty((len(posts), len(names)), np.float32)
        native = np.empty_like(own)
        _expect(
            tokens.bounds,
            tokens.words,
            borrowed,
            prior,
            scale,
            counts,
            own,
            likeliest,
            1 - learned,
            learned / np.maximum(totals, 1),
            shares,
            table,
            code_of,
            allowed,
            is_target,
            posterior,
            native,
        )
        likeliest = posterior.argmax(axis=1)
        sizes = np.diff(tokens.bounds)
        amount = native * np.repeat(posterior.max(axis=1) * learn, sizes)
        own = amount.astype(np.float32)
        counts[:] = 0
        np.add.at(
            counts,
            (tokens.words, np.repeat(likeliest, sizes)),
            (amount * np.repeat(weight, sizes)).astype(np.float32),
        )
        joint = np.zeros((len(codes), len(names)))
        np.add.at(joint, code_of, posterior * weight[:, None])
        shares = (joint.sum(axis=0) + 1) / (joint.sum() + len(names))
        table = joint + P["beta"] * (0.5 * matches + 0.5 * shares)
        table /= table.sum(axis=1, keepdims=True)
    probability = posterior[:, is_target].sum(axis=1) * posts.has_words
    return {"languages": np.array(names), "likeliest": likeliest, "probability": probability}


@njit(cache=True, nogil=True, error_model="numpy")
def _expect(
    bounds,
    words,
    borrowed,
    prior,
    scale,
    counts,
    own,
    was,
    keep,
    per_count,
    shares,
    table,
    code_of,
    allowed,
    is_target,
    posterior,
    native,
):
    K = len(shares)
    longest = np.diff(bounds).max()
    ratio = np.empty((longest, K))
    belief = np.empty(K)
    for post in range(len(bounds) - 1):
        for k in range(K):
            belief[k] = table[code_of[post], k] * (
                1.0 if allowed[post] < 0 or allowed[post] == is_target[k] else 0.0
            )
        for t in range(bounds[post], bounds[post + 1]):
            w = words[t]
            r = ratio[t - bounds[post]]
            for k in range(K):
                r[k] = keep[k] * prior[w, k] * scale[w] + per_count[k] * counts[w, k]
            k = was[post]
            rest = counts[w, k] - own[t]
            r[k] = keep[k] * prior[w, k] * scale[w] + per_count[k] * (rest if rest > 1e-3 else 0.0)
            anywhere = 0.0
            for k in range(K):
                anywhere += shares[k] * r[k]
            f = (1 - borrowed[t]) / anywhere
            total = 0.0
            for k in range(K):
                r[k] *= f
                belief[k] *= r[k] + borrowed[t]
                total += belief[k]
            for k in range(K):
                belief[k] /= total
        total = belief.sum()
        best = belief.argmax()
        for k in range(K):
            posterior[post, k] = belief[k] / total
        for t in range(bounds[post], bounds[post + 1]):
            r = ratio[t - bounds[post]]
            native[t] = r[best] / (r[best] + borrowed[t])
