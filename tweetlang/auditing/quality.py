"""How good the model's answers are, where the truth is known."""

from __future__ import annotations

import msgspec
import numpy as np
import polars as pl

from tweetlang.evaluation import evidence
from tweetlang.evaluation.question import Question
from tweetlang.evaluation.thresholds import THRESHOLDS, Estimate, by_threshold
from tweetlang.languages import ALL


class AtThreshold(msgspec.Struct):
    threshold: float
    kept: int
    precision: Estimate | None
    recall: Estimate | None


class OfLanguage(msgspec.Struct):
    posts: int
    precision: Estimate | None
    recall: Estimate | None


class Quality(msgspec.Struct):
    posts: int  # that were judged
    accuracy: Estimate | None
    baseline: float | None  # the accuracy of always giving the commonest answer
    languages: dict[str, OfLanguage]
    thresholds: list[AtThreshold]


def on_judged(question: Question, posts: pl.DataFrame) -> Quality:
    """Of these very posts, which have `truth`. Copies and templates count once."""
    groups = evidence.groups(posts["text"])
    truth, answer, score = (posts[column].to_numpy() for column in ("truth", "answer", "score"))
    right, many = truth == answer, question.target == ALL

    def rate(holds: np.ndarray, among: np.ndarray | slice = slice(None)) -> Estimate | None:
        if not len(judged := holds[among]):
            return None
        return Estimate(evidence.share(judged, groups[among]), *evidence.interval(judged, groups[among]))

    def at(threshold: float) -> AtThreshold:
        kept, wanted = score >= threshold, right if many else truth == question.target
        recall = rate(kept & right) if many else rate(kept, wanted)
        return AtThreshold(threshold, int(kept.sum()), rate(wanted, kept), recall)

    counts = posts.group_by("truth").len().sort("len", "truth", descending=[True, False]).rows()
    languages = {
        code: OfLanguage(count, rate(right, answer == code), rate(right, truth == code))
        for code, count in counts
        if many or code == question.target
    }
    baseline = max(evidence.share(truth == code, groups) for code, _ in counts)
    thresholds = list(map(at, sorted({*THRESHOLDS, question.threshold})))
    return Quality(len(posts), rate(right), baseline, languages, thresholds)


def on_verdicts(question: Question, scores: pl.Series, sample: pl.DataFrame, kept: pl.DataFrame) -> Quality:
    """For one language, the thresholds are for the whole dump's `scores`, and the kept queue counts too."""
    quality = on_judged(question, sample) if len(sample) else Quality(0, None, None, {}, [])
    if question.target == ALL:
        return quality
    judged = pl.concat([sample, kept]).unique("place").sort("place")
    judged = judged.select("score", "key", is_target=pl.col("truth") == question.target)
    rows = by_threshold(scores, judged, question.threshold)
    thresholds = [AtThreshold(row.threshold, row.kept, row.precision, row.recall) for row in rows]
    return Quality(len(judged), quality.accuracy, quality.baseline, {}, thresholds)
