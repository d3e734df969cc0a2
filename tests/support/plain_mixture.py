"""The mixture's E step in plain Python, for the kernels to be compared with."""

import math

import numpy as np

from tweetlang.text.word_weights import ENGLISH

ONE_WORD = 6  # sixths


def probabilities(words, varieties, word, home, own):
    """The word's probability in each variety, without the `own` counts that its post added to `home`."""
    counts = [count - own * (variety == home) for variety, count in enumerate(words.counts[word].tolist())]
    return [
        varieties.prior[variety] * words.prior[word, variety]
        + varieties.per_count[variety] * words.scales[word] * (count if count > 1e-3 else 0)
        for variety, count in enumerate(counts)
    ]


def evidence(tokens, words, varieties, own_counts, post):
    """The log-likelihood ratio of the post's words in each variety."""
    total = [0.0] * len(varieties.share)
    for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
        word = tokens.words[token]
        here = probabilities(words, varieties, word, own_counts.varieties[post], own_counts.counts[token])
        marginal = sum(share * probability for share, probability in zip(varieties.share, here, strict=True))
        english = varieties.share[varieties.english] * here[varieties.english] / marginal
        weight = tokens.weights[token] * words.trusts[word] * (1 - (1 - ENGLISH) * english)
        for variety, probability in enumerate(here):
            borrowed = varieties.borrowing[ONE_WORD, variety] ** words.spans[word]
            total[variety] += weight * math.log((1 - borrowed) * probability / marginal + borrowed)
    return total


def native(tokens, words, varieties, own_counts, post, variety):
    """The probability that each of the post's words is not borrowed, if the post is in the variety."""
    for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
        word = tokens.words[token]
        here = probabilities(words, varieties, word, own_counts.varieties[post], own_counts.counts[token])
        borrowed = varieties.borrowing[ONE_WORD, variety] ** words.spans[word]
        at_home = (1 - borrowed) * here[variety] / np.dot(varieties.share, here)
        yield at_home / (at_home + borrowed)
