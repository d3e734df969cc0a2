"""The examples in the docstrings of the public calls."""

import doctest

import pytest

import tweetlang
import tweetlang.auditing.frames
import tweetlang.classifier
import tweetlang.notebook

SLOW = [pytest.param(module, marks=pytest.mark.slow) for module in (tweetlang, tweetlang.notebook)]


@pytest.mark.parametrize("module", [*SLOW, tweetlang.classifier, tweetlang.auditing.frames])
def test_the_examples_give_what_they_show(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed
