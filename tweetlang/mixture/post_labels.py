"""The mixture's posteriors about varieties, as labels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import UNLABELLED, Values, numbered
from tweetlang.labels.posts import Posts
from tweetlang.languages import count_alike
from tweetlang.mixture.em import MixtureModel, Posteriors, softmax
from tweetlang.mixture.expectation import Matrix
from tweetlang.text.tokenize import Floats

CANDIDATES = 6  # varieties that are kept in mind for each post


class Findings(NamedTuple):
    """Of each post."""

    values: Values
    certainty: Floats  # from 0 to 1
    unreviewed: Values  # its label, if neither a verdict nor the prefilter had a say
    other_varieties: Values  # its likeliest variety among those of the first class
    wrong_class: Floats  # the chance that its code rules out its class
    wrong_language: Floats  # or its language
    candidates: Values  # post x a few: the varieties that it could be in, the likeliest first
    log_odds: Matrix  # of those, as a lexicon would give them that had not learned from the post


def label_posts(model: MixtureModel, posts: Posts, limits: pl.Series, prior: Floats, heat: float) -> Findings:
    """The lexicon has this `prior` for each variety, and weighs words `heat` times as much as the mixture."""
    classes, data = posts.classes, model.data
    of_varieties = classes.of(model.varieties.languages)
    used = np.union1d(of_varieties, [0, 1])  # the classes that have a variety
    members = (of_varieties[:, None] == used).astype(np.float32)
    alike = np.array(count_alike(classes.names))
    admitted = np.array([np.ones(len(classes), bool), *map(classes.admitted, numbered(posts.codes)[0])])
    standing = np.where(classes.contradict(limits, posts.given), np.int16(UNLABELLED), posts.given)

    def choose(chances: Matrix, given: Values) -> tuple[Values, Floats]:
        """A code stays if it counts as the likeliest language, or if neither has a variety."""
        together = chances @ alike[np.ix_(used, used)].astype(np.float32)
        sure = together.max(axis=1)
        best = used[np.where(together == sure[:, None], chances, -1).argmax(axis=1)]
        stays = (given != UNLABELLED) & (alike[given, best] | ~np.isin(given, used) & (best == 0))
        return np.where(stays, given, best).astype(np.int16), np.clip(2 * sure - 1, 0, 1)

    def read(posteriors: Posteriors) -> tuple[NDArray[Any], ...]:
        part, limited = posteriors.posts, posteriors.limited @ members
        codes, by_words = data.codes[part], heat * posteriors.by_words + prior
        candidates = likeliest(np.maximum(softmax(by_words), posteriors.limited))
        return (
            *choose(limited, standing[part]),
            choose(posteriors.free @ members, posts.given[part])[0],
            np.where(of_varieties == 0, posteriors.limited, -1).argmax(axis=1).astype(np.int16),
            (limited * ~admitted[:, used][codes]).sum(axis=1),
            (posteriors.limited * ~data.names[codes]).sum(axis=1),
            candidates,
            np.take_along_axis(by_words, candidates, 1),
        )

    return Findings(*map(np.concatenate, zip(*model.map_posteriors("mixture: labelling", read), strict=True)))


def likeliest(scores: Matrix) -> Values:
    """Row x `CANDIDATES`: the columns with the highest scores, in order."""
    count = min(CANDIDATES, scores.shape[1])
    some = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, some, 1), axis=1, kind="stable")
    return np.take_along_axis(some, order, 1).astype(np.int16)
