"""How a classifier takes some posts, in a few numbers and no text. A pin's card keeps one, to audit against.

A profile is of distinct posts with words, and does not depend on the classifier's threshold.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.evaluation.question import Question

if TYPE_CHECKING:
    from tweetlang.evaluation.truth import Study

FORMAT = 1
EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)  # between the bands of scores
MOST_POSTS = 20_000
FEWEST_UNSEEN = 1000  # held-out posts, for a profile of those alone
FEWEST_FOR_HASHED = 100  # as a hashed model knows every word of the posts that it learned

# "forgotten" posts were learned, by a model that keeps no word that only their author taught.
Basis = Literal["unseen", "forgotten", "learned"]


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    basis: Basis
    posts: int
    scores: list[int]  # posts in each band: of the target's probability, or of the detected language's
    unknown_words: float | None  # the mean share of a post's words; none for a hashed model
    labelled: int
    disagreements: int  # labelled posts whose label rules out the model's answer


def profile(classifier: Classifier, posts: pl.DataFrame, basis: Basis = "unseen") -> Profile:
    """`posts` has `text` and `claim`."""
    seen = Question(replace(classifier, threshold=0.5, thresholds={})).ask(posts)
    unknown = classifier.model.unknown_words(posts["text"])
    return Profile(
        basis=basis,
        posts=len(posts),
        scores=bands(seen["score"]).tolist(),
        unknown_words=None if unknown is None else float(np.nanmean(unknown)),
        labelled=posts["claim"].count(),
        disagreements=int(seen["disagrees"].sum()),
    )


def bands(scores: pl.Series, edges: tuple[float, ...] = EDGES) -> NDArray[np.int64]:
    """How many scores lie below the first edge, and from each edge on."""
    return np.bincount(np.searchsorted(edges, scores, side="right"), minlength=len(edges) + 1)


def distinct_sample(posts: pl.DataFrame, most: int = MOST_POSTS) -> pl.DataFrame:
    """One post for each of the lowest values of `lot`, a hash that copies share."""
    return posts.unique("lot", keep="first").sort("lot").head(most)


def training_profile(study: Study, classifier: Classifier) -> Profile:
    """What to expect on new posts of the kind that the classifier learned from.

    Gold posts are of another kind, and the copies of truth that are held out are no fair sample.
    """
    posts, truth, is_lexicon = study.posts, study.truth, isinstance(classifier.model, Lexicon)
    table = pl.DataFrame({"text": posts.texts, "claim": posts.codes, "lot": posts.words.hash()})
    if truth is not None and truth.source != "gold":
        is_truth = study.about["id"].is_in(truth.posts["id"].implode())
        unseen = distinct_sample(table.filter(is_truth & pl.Series(posts.has_words)))
        if len(unseen) >= (FEWEST_UNSEEN if is_lexicon else FEWEST_FOR_HASHED):
            return profile(classifier, unseen)
    basis: Basis = "forgotten" if is_lexicon else "learned"
    return profile(classifier, distinct_sample(table.filter(posts.learnable)), basis)
