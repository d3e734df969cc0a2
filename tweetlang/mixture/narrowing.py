"""A lexicon for one language, which is smaller and faster: the languages least like it share varieties."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.lookup import PRIOR, SHARE, STEPS
from tweetlang.languages import UNKNOWN, same_language
from tweetlang.runtime.vectors import BLOCK

SHARED_LANES = 10
POWER = 1.3  # of the mean that a shared variety takes: above 1, as a post keeps to one of its languages
BY_SHARE = 0.5  # log-odds a word, by which a language counts as nearer for each factor of e in its share
_COMMON_WORDS = 100_000


def narrowed(lexicon: Lexicon, target: str) -> Lexicon:
    """A shared variety is a mean of languages that have similar shares."""
    languages, shares = np.array(lexicon.languages), lexicon.numbers[SHARE]
    own = np.isin(languages, same_language(target))
    common = lexicon.rows[1 : 1 + min(lexicon.words, _COMMON_WORDS), : len(languages)] / np.float32(STEPS)
    evidence = common[:, own].max(axis=1)
    use = np.exp(evidence) / np.arange(10, 10 + len(common))  # about each word's frequency in the target
    nearness = use @ np.minimum(common - evidence[:, None], 0) / use.sum() + BY_SHARE * shares
    order = np.argsort(-np.where(own | np.isin(languages, ["en", UNKNOWN]), np.inf, nearness), kind="stable")
    alone, rest = np.split(order, [BLOCK - SHARED_LANES])
    groups = [*alone[:, None], *np.array_split(rest[np.argsort(shares[rest], kind="stable")], SHARED_LANES)]

    by_variety, rows = np.ascontiguousarray(lexicon.rows.T), np.empty((len(lexicon.rows), BLOCK), np.int8)
    rows[:, : len(alone)] = by_variety[alone].T
    for variety, group in enumerate(groups[len(alone) :], len(alone)):
        odds = np.exp(by_variety[group] * np.float32(POWER / STEPS))
        rows[:, variety] = np.rint(np.log(odds.mean(axis=0)) * (STEPS / POWER))
    numbers = np.stack([lexicon.numbers[:, group].mean(axis=1) for group in groups], axis=1)
    numbers[PRIOR] = [np.logaddexp.reduce(lexicon.numbers[PRIOR, group]) for group in groups]
    named = [*languages[alone].tolist(), *[UNKNOWN] * SHARED_LANES]
    return replace(lexicon, languages=named, rows=Lexicon.padded(rows), numbers=numbers)
