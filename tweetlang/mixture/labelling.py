"""The mixture's beliefs about varieties, as labels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import UNLABELLED, Values, numbered
from tweetlang.labels.posts import Posts
from tweetlang.languages import count_alike
from tweetlang.learner.matrix import candidates
from tweetlang.mixture.expectation import Matrix
from tweetlang.mixture.hidden import Beliefs, HiddenLanguages, softmax
from tweetlang.text.splitting import Floats


class Findings(NamedTuple):
    """Of each post."""

    values: Values
    certainty: Floats  # from 0 to 1
    unreviewed: Values  # its label, if neither a verdict nor the prefilter had a say
    other_varieties: Values  # its likeliest variety among those of the first class
    wrong_class: Floats  # the chance that its code rules out its class
    wrong_language: Floats  # or its language
    candidates: Values  # see `Start`
    log_odds: Matrix


def read_off(model: HiddenLanguages, posts: Posts, limits: pl.Series) -> Findings:
    classes, evidence = posts.classes, model.evidence
    of_varieties = classes.of(model.varieties.languages)
    members = np.eye(len(classes), dtype=np.float32)[of_varieties]
    alike = np.array(count_alike(classes.names))
    has_no_variety = ~np.isin(np.arange(len(classes)), of_varieties)
    admitted = np.array([np.ones(len(classes), bool), *map(classes.admitted, numbered(posts.codes)[0])])
    standing = np.where(classes.contradict(limits, posts.given), np.int16(UNLABELLED), posts.given)

    def choose(chances: Matrix, given: Values) -> tuple[Values, Floats]:
        """A code stays if it counts as the likeliest language, or if neither has a variety."""
        together = chances @ alike.astype(np.float32)
        sure = together.max(axis=1)
        best = np.where(together == sure[:, None], chances, -1).argmax(axis=1)
        stays = (given != UNLABELLED) & (alike[given, best] | has_no_variety[given] & (best == 0))
        return np.where(stays, given, best).astype(np.int16), np.clip(2 * sure - 1, 0, 1)

    def read(beliefs: Beliefs) -> tuple[NDArray[Any], ...]:
        part, limited = beliefs.posts, beliefs.limited @ members
        given, codes = posts.given[part], evidence.codes[part]
        by_words = softmax(beliefs.by_words) @ members
        return (
            *choose(limited, standing[part]),
            choose(beliefs.free @ members, given)[0],
            np.where(of_varieties == 0, beliefs.limited, -1).argmax(axis=1).astype(np.int16),
            (limited * ~admitted[codes]).sum(axis=1),
            (beliefs.limited * ~evidence.names[codes]).sum(axis=1),
            *candidates(by_words, np.maximum(by_words, limited)),
        )

    return Findings(*map(np.concatenate, zip(*model.believe("mixture: labelling", read), strict=True)))
