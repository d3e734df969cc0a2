"""Summarise how a classifier responds to a set of posts, in a few numbers and no text.

Each run stores such a profile of its training posts. When the run's classifier is *pinned* (copied to
`./production`), the profile goes into its model card. `tweetlang audit` compares it with the profile of new
posts to detect drift.

Duplicates and posts without words are left out of a profile. It always uses a decision threshold of 0.5, so
that it does not change when the classifier's own threshold is tuned.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np
import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.evaluation.label_check import LabelChecker

if TYPE_CHECKING:  # An audit uses this module too, and should not have to import the training code.
    from tweetlang.evaluation.truth import Study

FORMAT = 1
# The edges between the bins of the histogram of scores. A score on an edge is in the upper bin.
EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
MAX_POSTS = 20_000
# How many held-out posts are needed to profile those instead of the training posts. A model that memorises
# its training posts says nothing useful about them, so for it far fewer will do.
MIN_HELD_OUT, MIN_HELD_OUT_IF_MEMORISED = 1000, 100

# Which posts a profile describes:
# - "unseen": posts that the model was not trained on.
# - "forgotten": the training posts of a model with a vocabulary. Such a model drops the words that too few
#   authors used, so it responds to its training posts much as it would to new ones.
# - "learned": the training posts of a model of hashed features, which may have memorised them.
Basis = Literal["unseen", "forgotten", "learned"]


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """The summary. Its fields are a stored format, whose version is `format`."""

    format: int = FORMAT
    basis: Basis
    posts: int
    # The posts in each bin of `EDGES`, by the probability of the classifier's one target language or, if it
    # has none, of the language that it detected.
    scores: list[int]
    unknown_words: float | None  # The mean share of a post's words that the model lacks, if it can tell.
    labelled: int  # Posts that came with a language label.
    disagreements: int  # Labelled posts whose label contradicts the model's answer.


def profile(classifier: Classifier, posts: pl.DataFrame, basis: Basis = "unseen") -> Profile:
    """Profile posts that have the columns `text` and `label`, the language label that the post came with."""
    # `seen` is the posts with the classifier's `score`, and whether its answer `disagrees` with the label.
    seen = LabelChecker(replace(classifier, threshold=0.5, thresholds={})).classify(posts)
    unknown = classifier.model.unknown_words(posts["text"])
    return Profile(
        basis=basis,
        posts=len(posts),
        scores=np.bincount(np.searchsorted(EDGES, seen["score"], "right"), minlength=len(EDGES) + 1).tolist(),
        unknown_words=None if unknown is None else float(np.nanmean(unknown)),
        labelled=posts["label"].count(),
        disagreements=int(seen["disagrees"].sum()),
    )


def distinct_sample(posts: pl.DataFrame, size: int = MAX_POSTS) -> pl.DataFrame:
    """Draw a random sample of distinct texts: one post for each of the lowest values of `text_hash`."""
    return posts.unique("text_hash", keep="first").sort("text_hash").head(size)


def training_profile(study: "Study", classifier: Classifier) -> Profile:
    """Return the profile to expect on new posts from the same source as the training posts.

    Held-out posts are profiled if the run's evaluation set (`study.truth`) was taken from its corpus and is
    large enough. Otherwise the training posts are. An evaluation set from a separate file of gold labels
    is never used, as its posts come from another source.
    """
    posts, truth = study.posts, study.truth
    has_vocabulary = classifier.model.unknown_words(posts.texts[:1]) is not None
    table = pl.DataFrame({"text": posts.texts, "label": posts.codes, "text_hash": posts.words.hash()})
    if truth is not None and truth.source != "gold":
        is_truth = study.about["id"].is_in(truth.posts["id"].implode())
        unseen = distinct_sample(table.filter(is_truth & pl.Series(posts.has_words)))
        if len(unseen) >= (MIN_HELD_OUT if has_vocabulary else MIN_HELD_OUT_IF_MEMORISED):
            return profile(classifier, unseen)
    basis: Basis = "forgotten" if has_vocabulary else "learned"
    return profile(classifier, distinct_sample(table.filter(posts.learnable)), basis)
