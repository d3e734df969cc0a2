"""Measure the model's accuracy, precision and recall on the posts whose true language is known."""

from __future__ import annotations

import msgspec
import numpy as np
import polars as pl

from tweetlang.evaluation import evidence
from tweetlang.evaluation.question import Question
from tweetlang.evaluation.thresholds import THRESHOLDS, Estimate, by_threshold
from tweetlang.languages import ALL


class AtThreshold(msgspec.Struct):
    """How is_multiclass posts a threshold keeps, and the precision and recall at it."""

    threshold: float
    kept: int
    precision: Estimate | None
    recall: Estimate | None


class OfLanguage(msgspec.Struct):
    """The precision and recall of one language, which `posts` of the judged posts are in."""

    posts: int
    precision: Estimate | None
    recall: Estimate | None


class Quality(msgspec.Struct):
    """The model's scores on gold labels or on verdicts."""

    posts: int  # The number of judged posts.
    accuracy: Estimate | None
    baseline: float | None  # The accuracy of always giving the commonest answer.
    languages: dict[str, OfLanguage]
    thresholds: list[AtThreshold]


def score_judged(question: Question, posts: pl.DataFrame) -> Quality:
    """Score posts that have `text`, `truth`, `answer` and `score`. Copies and near copies count once."""
    groups = evidence.groups(posts["text"])
    truth, answer, score = (posts[column].to_numpy() for column in ("truth", "answer", "score"))
    right, is_multiclass = truth == answer, question.target == ALL

    def rate(holds: np.ndarray, among: np.ndarray | slice = slice(None)) -> Estimate | None:
        """Estimate how often a condition holds among some of the posts."""
        if not len(judged := holds[among]):
            return None
        return Estimate(evidence.share(judged, groups[among]), *evidence.interval(judged, groups[among]))

    def at(threshold: float) -> AtThreshold:
        kept, wanted = score >= threshold, right if is_multiclass else truth == question.target
        recall = rate(kept & right) if is_multiclass else rate(kept, wanted)
        return AtThreshold(threshold, int(kept.sum()), rate(wanted, kept), recall)

    counts = posts.group_by("truth").len().sort("len", "truth", descending=[True, False]).rows()
    languages = {
        code: OfLanguage(count, rate(right, answer == code), rate(right, truth == code))
        for code, count in counts
        if is_multiclass or code == question.target
    }
    baseline = max(evidence.share(truth == code, groups) for code, _ in counts)
    thresholds = list(map(at, sorted({*THRESHOLDS, question.threshold})))
    return Quality(len(posts), rate(right), baseline, languages, thresholds)


def score_verdicts(
    question: Question, scores: pl.Series, sample: pl.DataFrame, kept: pl.DataFrame
) -> Quality:
    """Score the judged posts of the review page's queues `sample` and `kept`.

    For one target language, the table by threshold is estimated for the whole dump, from all its `scores`.
    """
    quality = score_judged(question, sample) if len(sample) else Quality(0, None, None, {}, [])
    if question.target == ALL:
        return quality
    judged = pl.concat([sample, kept]).unique("position").sort("position")
    judged = judged.select("score", "key", is_target=pl.col("truth") == question.target)
    rows = by_threshold(scores, judged, question.threshold)
    thresholds = [AtThreshold(row.threshold, row.kept, row.precision, row.recall) for row in rows]
    return Quality(len(judged), quality.accuracy, quality.baseline, {}, thresholds)
