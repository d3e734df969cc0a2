"""Measure a model's accuracy, precision and recall on the posts whose true language is known.

These *judged* posts come from a file of gold labels, or were labelled by the user. The model's *target* is
the one language that it tells from the rest, or `ALL` if it names every post's language. A post's *score* is
the model's probability of the target or, with `ALL`, of the language that it named. Every `Estimate` is a
share with its 95% confidence interval.
"""

import msgspec
import numpy as np
import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence
from tweetlang.evaluation.thresholds import THRESHOLDS, AtThreshold, Estimate
from tweetlang.languages import ALL


class OfLanguage(msgspec.Struct):
    """The precision and recall of one language."""

    posts: int  # How many of the judged posts are in the language.
    precision: Estimate | None
    recall: Estimate | None


class Quality(msgspec.Struct):
    """The model's metrics on one set of judged posts."""

    posts: int  # How many posts are judged.
    accuracy: Estimate | None = None
    baseline: float | None = None  # The accuracy of always giving the commonest answer.
    languages: dict[str, OfLanguage] = {}  # By language code, the commonest first.
    thresholds: list[AtThreshold] = []  # The precision and recall at each threshold on the score.


def score_judged(classifier: Classifier, posts: pl.DataFrame) -> Quality:
    """Compute the model's metrics on judged posts, counting duplicates and near duplicates once.

    `posts` has the columns `text`, `truth` (the true language), `answer` (the predicted one) and `score`.

    A post is *kept* at a threshold if its score is at least that high. For a model of all languages, recall
    is then the number of posts that are both kept and correctly classified, divided by the number of posts.
    """
    # `groups` has a number for each post, which its duplicates and near duplicates share.
    groups, target = evidence.groups(posts["text"]), classifier.target
    truth, answer, score = (posts[column].to_numpy() for column in ("truth", "answer", "score"))
    right = truth == answer

    def rate(holds: np.ndarray, among: np.ndarray | slice = slice(None)) -> Estimate | None:
        """Estimate how often `holds` is true in the posts that `among` selects, or None if it has none."""
        some = holds[among], groups[among]
        return Estimate(evidence.share(*some), *evidence.interval(*some)) if len(some[0]) else None

    def at_threshold(threshold: float) -> AtThreshold:
        """Return the precision and recall when only the posts that score at least `threshold` are kept."""
        kept = score >= threshold
        precision = rate(right if target == ALL else truth == target, among=kept)
        recall = rate(kept & right) if target == ALL else rate(kept, among=truth == target)
        return AtThreshold(threshold, int(kept.sum()), precision, recall)

    counts = posts.group_by("truth").len().sort("len", "truth", descending=[True, False]).rows()
    languages = {
        code: OfLanguage(count, rate(right, among=answer == code), rate(right, among=truth == code))
        for code, count in counts
        if target in (ALL, code)
    }
    baseline = max(evidence.share(truth == code, groups) for code, _ in counts)
    # Report the standard thresholds and the classifier's own, which `threshold_for(None)` returns.
    thresholds = list(map(at_threshold, sorted({*THRESHOLDS, classifier.threshold_for(None)})))
    return Quality(len(posts), rate(right), baseline, languages, thresholds)
