"""A lexicon's scoring in plain Python, for the kernels to be compared with."""

import numpy as np
from numba import njit

from tweetlang.classifier.index import gram_row
from tweetlang.classifier.word_rows import HEAD, HEIGHT_BITS, HEIGHT_STEPS, REST
from tweetlang.text.alphabet import SCRIPT_SHIFT
from tweetlang.text.vocabulary import tokenise


def known(lexicon, row):
    """A word's evidence for each variety, from its row."""
    rows, count = lexicon.word_rows, len(lexicon.languages)
    if row < len(rows.wide):
        return rows.wide[row, :count] / lexicon.scoring.word_steps
    steps = np.r_[rows.heads[row - len(rows.wide)], np.full(count, REST)]
    for entry in filter(None, rows.entries[row - len(rows.wide)].tolist()):
        variety, height = divmod(entry, 1 << HEIGHT_BITS)
        assert variety >= HEAD
        steps[variety] += height * HEIGHT_STEPS
    return steps[:count] / lexicon.scoring.word_steps


@njit
def _gram_row(buckets, letters, at, order):
    return gram_row(buckets, letters, at, order)


def grams_of(lexicon, word):
    """The longest known gram at each letter of the one word of a `Vocabulary`, and at its end."""
    return np.array(
        [
            _gram_row(lexicon.tables.grams, word.letters, at, lexicon.order)
            for at in range(len(word.letters) + 1)
        ]
    )


def spelled(lexicon, word):
    """The same for the one word of a `Vocabulary`, from its letters."""
    rows, scoring, (_, unlisted, share, floor) = lexicon.gram_rows, lexicon.scoring, lexicon.numbers
    script = word.scripts[0] >> SCRIPT_SHIFT
    first, count, start, width = rows.tables[script]
    table = rows.numbers[start : start + count * width].reshape(count, width)
    grams = [gram for gram in grams_of(lexicon, word) if first <= gram < first + count]
    sums = np.full(lexicon.width, -np.inf)
    sums[np.repeat(rows.blocks[script], 32)] = table[np.array(grams, int) - first].sum(axis=0)
    chances = sums[: len(share)] / scoring.gram_steps + unlisted
    chances -= chances.max()
    weight = scoring.rare * word.trusts[0] * (1 - (1 - scoring.english) * np.exp(chances[lexicon.english]))
    evidence = weight * np.maximum(chances - share, word.spans[0] * floor)
    if len(rows.corrections):
        evidence[:HEAD] += rows.corrections[grams].sum(axis=0)[: len(share)] / scoring.correction_steps
    return evidence


def log_odds(lexicon, text):
    """Of each variety against the likeliest, for a text that is not long and is read to its end."""
    tokens, vocabulary = tokenise([text], lexicon.featuriser, distinct=False)
    _, rows, weights = lexicon.look_up([text])
    totals = lexicon.numbers[0] + sum(
        weight * (known(lexicon, row) if row else spelled(lexicon, vocabulary.take(np.array([word]))))
        for word, row, weight in zip(tokens.words, rows, weights, strict=True)
    )
    return totals - totals.max()
