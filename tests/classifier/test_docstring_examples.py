"""The examples in the docstrings of the public calls."""

import doctest

import pytest

import tweetlang
import tweetlang.classifier


@pytest.mark.parametrize("module", [pytest.param(tweetlang, marks=pytest.mark.slow), tweetlang.classifier])
def test_the_examples_give_what_they_show(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed
