"""The mixture's E step and a lexicon's scoring in plain Python, for the kernels to be compared with."""

import math

import numpy as np

from tweetlang.text.weighing import ENGLISH

ONE_WORD = 6  # sixths


def chances(words, lanes, word, home, own):
    """The word's chance in each lane, without the `own` counts that its post added to the lane `home`."""
    counts = [count - own * (lane == home) for lane, count in enumerate(words.counts[word].tolist())]
    return [
        lanes.prior[lane] * words.prior[word, lane]
        + lanes.per_count[lane] * words.per_chance[word] * (count if count > 1e-3 else 0)
        for lane, count in enumerate(counts)
    ]


def evidence(tokens, words, lanes, taught, post):
    """The log-likelihood of the post's words in each lane, against that of words drawn from anywhere."""
    total = [0.0] * len(lanes.share)
    for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
        word = tokens.words[token]
        here = chances(words, lanes, word, taught.lanes[post], taught.counts[token])
        anywhere = sum(share * chance for share, chance in zip(lanes.share, here, strict=True))
        english = lanes.share[lanes.english] * here[lanes.english] / anywhere
        weight = tokens.weights[token] * words.trusts[word] * (1 - (1 - ENGLISH) * english)
        for lane, chance in enumerate(here):
            borrowed = lanes.borrowing[ONE_WORD, lane] ** words.spans[word]
            total[lane] += weight * math.log((1 - borrowed) * chance / anywhere + borrowed)
    return total


def native(tokens, words, lanes, taught, post, lane):
    """The chance that each of the post's words is not borrowed, if the post is in the lane."""
    for token in range(tokens.bounds[post], tokens.bounds[post + 1]):
        word = tokens.words[token]
        here = chances(words, lanes, word, taught.lanes[post], taught.counts[token])
        borrowed = lanes.borrowing[ONE_WORD, lane] ** words.spans[word]
        at_home = (1 - borrowed) * here[lane] / np.dot(lanes.share, here)
        yield at_home / (at_home + borrowed)


def probabilities(lexicon, text):
    """Of each lane, for a text whose words the lexicon knows."""
    _, rows, weights = lexicon.look_up([text])
    assert rows.all()
    log_odds = lexicon.numbers[0] + weights @ lexicon.rows[rows, : len(lexicon.languages)] / 8
    odds = np.exp(log_odds - log_odds.max())
    return odds / odds.sum()
