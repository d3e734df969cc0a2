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
from tweetlang.classifier.lookup import SHARE
from tweetlang.evaluation.question import Question
from tweetlang.text.vocabulary import places_in, tokenise
from tweetlang.text.words import slices, without_kinds

if TYPE_CHECKING:
    from tweetlang.evaluation.truth import Study

FORMAT = 1
EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)  # between the bands of scores
MOST_POSTS = 20_000
FEWEST_UNSEEN = 1000  # held-out posts, for a profile of those alone
FEWEST_FOR_HASHED = 100  # as a hashed model cannot forget what it learned

# "forgotten" posts were learned, and are scored without the words that only their author taught.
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
    seen = Question(replace(classifier, threshold=0.5)).ask(posts)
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
    posts, truth = study.posts, study.truth
    lots = pl.concat([without_kinds(part).hash() for part in slices(posts.words)])
    table = pl.DataFrame({"text": posts.texts, "claim": posts.codes, "lot": lots})
    table = table.with_columns(author=study.about["author"].fill_null(study.about["id"]))
    if truth is not None and truth.source != "gold":
        is_truth = study.about["id"].is_in(truth.posts["id"].implode())
        unseen = distinct_sample(table.filter(is_truth & pl.Series(posts.has_words)))
        if len(unseen) >= (FEWEST_UNSEEN if isinstance(classifier.model, Lexicon) else FEWEST_FOR_HASHED):
            return profile(classifier, unseen)
    learned = table.filter(posts.learnable).filter(pl.col("lot").is_first_distinct())
    if not isinstance(classifier.model, Lexicon):
        return profile(classifier, distinct_sample(learned), "learned")
    forgetful = replace(classifier, model=_without_own_words(classifier.model, learned))
    return profile(forgetful, distinct_sample(learned), "forgotten")


def _without_own_words(lexicon: Lexicon, posts: pl.DataFrame) -> Lexicon:
    """The lexicon much as it would be for each of these posts, had its author been left out of training."""
    words = lexicon.keys[1 : lexicon.words + 1]
    lowest, highest = np.full(len(words), 2**64 - 1, np.uint64), np.zeros(len(words), np.uint64)
    for texts, authors in zip(slices(posts["text"]), slices(posts["author"].hash()), strict=True):
        tokens, vocabulary = tokenise(texts, lexicon.featuriser)
        places = places_in(words, vocabulary.keys)[tokens.words]
        uses = places[places >= 0], tokens.spread(authors.to_numpy())[places >= 0]
        np.minimum.at(lowest, *uses)
        np.maximum.at(highest, *uses)
    own = np.flatnonzero((lowest == highest) & ~_in_by_lists(lexicon, unused=lowest > highest))
    keys, rows = np.delete(lexicon.keys, 1 + own), np.delete(lexicon.rows, 1 + own, axis=0)
    return replace(lexicon, keys=keys, rows=Lexicon.padded(rows), words=len(words) - len(own))


def _in_by_lists(lexicon: Lexicon, unused: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The words that the lists rate as highly as some that got into the lexicon with no post to use them."""
    from tweetlang.mixture.export import RARE_FAVOUR
    from tweetlang.mixture.listed import read_lists

    listed = read_lists()
    words, varieties, frequencies = listed.uses
    shares = dict(zip(lexicon.languages[::-1], lexicon.numbers[SHARE, ::-1], strict=True))
    lowest = lexicon.numbers[SHARE].min()  # for the languages that share varieties
    of_lists = np.array([shares.get(language, lowest) for language in listed.languages])
    favour = (np.exp(RARE_FAVOUR * of_lists) * listed.coverage)[varieties]
    places = places_in(listed.vocabulary.keys, lexicon.keys[1 : lexicon.words + 1])
    worth = np.r_[np.bincount(words, frequencies * favour, listed.vocabulary.size), 0][places]
    return worth >= worth[unused & (worth > 0)].min(initial=np.inf)
