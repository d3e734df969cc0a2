import numpy as np
import plain_mixture
import pytest

from tweetlang.mixture.expectation import (
    OwnCounts,
    VarietyWeights,
    WordProbabilities,
    add_evidence,
    borrowing_by_span,
    find_native,
)
from tweetlang.text.vocabulary import Tokens

POSTS, WORDS, VARIETIES = 40, 25, 11


@pytest.mark.parametrize("seed", range(5))
def test_the_kernels_equal_the_plain_python_versions(seed):
    rng = np.random.default_rng(seed)

    def floats(*shape):
        return rng.random(shape, np.float32)

    bounds = np.r_[0, rng.integers(0, 6, POSTS).cumsum()]
    size = bounds[-1]
    tokens = Tokens(bounds, rng.integers(0, WORDS, size, np.int32), floats(size))
    own = OwnCounts(rng.integers(0, VARIETIES, POSTS, np.int32), floats(size))
    counts = np.zeros((WORDS, VARIETIES), np.float32)
    np.add.at(counts, (tokens.words, tokens.spread(own.varieties)), own.counts)
    spans = rng.choice([1, 1, 2.5, 8], WORDS).astype(np.float32)
    words = WordProbabilities(
        floats(WORDS, VARIETIES) ** 20, counts, 1e4 * floats(WORDS), spans, 2 * floats(WORDS)
    )
    shares = rng.dirichlet(np.ones(VARIETIES)).astype(np.float32)
    varieties = VarietyWeights(
        floats(VARIETIES), floats(VARIETIES) / 1e3, shares, borrowing_by_span(0.01 + floats(VARIETIES) / 4), 3
    )

    evidence, anywhere, native = np.zeros((POSTS, VARIETIES), np.float32), floats(size), floats(size)
    add_evidence(tokens, words, varieties, own, floats(VARIETIES), anywhere, evidence)
    found = np.where(rng.random(POSTS) < 0.5, own.varieties, np.int32(0))
    find_native(tokens, words, varieties, own, anywhere, found, native)

    model = tokens, words, varieties, own
    for post in range(POSTS):
        assert evidence[post] == pytest.approx(plain_mixture.evidence(*model, post), abs=0.01)
        expected = list(plain_mixture.native(*model, post, found[post]))
        assert native[bounds[post] : bounds[post + 1]] == pytest.approx(expected, abs=1e-3)
