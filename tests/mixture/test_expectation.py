import numpy as np
import plain_mixture
import pytest

from tweetlang.mixture.expectation import Taught, VarietyWeights, WordChances, by_span, find_native, weigh
from tweetlang.text.vocabulary import Tokens

POSTS, WORDS, LANES = 40, 25, 11


@pytest.mark.parametrize("seed", range(5))
def test_the_kernels_equal_the_plain_statement(seed):
    rng = np.random.default_rng(seed)

    def floats(*shape):
        return rng.random(shape, np.float32)

    bounds = np.r_[0, rng.integers(0, 6, POSTS).cumsum()]
    size = bounds[-1]
    tokens = Tokens(bounds, rng.integers(0, WORDS, size, np.int32), floats(size))
    taught = Taught(rng.integers(0, LANES, POSTS, np.int32), floats(size))
    counts = np.zeros((WORDS, LANES), np.float32)
    np.add.at(counts, (tokens.words, tokens.spread(taught.varieties)), taught.counts)
    spans = rng.choice([1, 1, 2.5, 8], WORDS).astype(np.float32)
    words = WordChances(floats(WORDS, LANES) ** 20, counts, 1e4 * floats(WORDS), spans, 2 * floats(WORDS))
    shares = rng.dirichlet(np.ones(LANES)).astype(np.float32)
    varieties = VarietyWeights(
        floats(LANES), floats(LANES) / 1e3, shares, by_span(0.01 + floats(LANES) / 4), 3
    )

    evidence, anywhere, native = np.zeros((POSTS, LANES), np.float32), floats(size), floats(size)
    weigh(tokens, words, varieties, taught, floats(LANES), anywhere, evidence)
    found = np.where(rng.random(POSTS) < 0.5, taught.varieties, np.int32(0))
    find_native(tokens, words, varieties, taught, anywhere, found, native)

    model = tokens, words, varieties, taught
    for post in range(POSTS):
        assert evidence[post] == pytest.approx(plain_mixture.evidence(*model, post), abs=0.01)
        expected = list(plain_mixture.native(*model, post, found[post]))
        assert native[bounds[post] : bounds[post + 1]] == pytest.approx(expected, abs=1e-3)
