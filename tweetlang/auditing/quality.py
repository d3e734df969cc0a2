"""How good the model's answers are, where the truth is known."""

from __future__ import annotations

import msgspec
import numpy as np
import polars as pl

from tweetlang.auditing.tally import Tally
from tweetlang.evaluation import evidence
from tweetlang.evaluation.profile import bands
from tweetlang.evaluation.question import Question
from tweetlang.evaluation.thresholds import by_threshold
from tweetlang.languages import ALL

_MOST_SCORES = 2**20


class Rate(msgspec.Struct):
    value: float | None  # none: too few judged posts
    low: float
    high: float


class AtThreshold(msgspec.Struct):
    threshold: float
    kept: int
    precision: Rate | None
    recall: Rate | None


class OfLanguage(msgspec.Struct):
    posts: int
    precision: Rate | None
    recall: Rate | None


class Quality(msgspec.Struct):
    posts: int  # that were judged
    accuracy: Rate | None
    baseline: float | None  # the accuracy of always giving the commonest answer
    languages: dict[str, OfLanguage]
    thresholds: list[AtThreshold]


def on_judged(question: Question, posts: pl.DataFrame, edges: tuple[float, ...]) -> Quality:
    """Of these very posts, which have `truth`. Copies and templates count once."""
    groups = evidence.groups(posts["text"])
    truth, answer, score = (posts[column].to_numpy() for column in ("truth", "answer", "score"))
    right, many = truth == answer, question.target == ALL

    def rate(holds: np.ndarray, among: np.ndarray | slice = slice(None)) -> Rate | None:
        if not len(judged := holds[among]):
            return None
        return Rate(evidence.share(judged, groups[among]), *evidence.interval(judged, groups[among]))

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
    return Quality(len(posts), rate(right), baseline, languages, list(map(at, edges)))


def on_verdicts(tally: Tally, sample: pl.DataFrame, kept: pl.DataFrame) -> Quality:
    """For one language, the thresholds are those of the whole dump, and the kept queue counts too."""
    question = tally.question
    quality = on_judged(question, sample, tally.edges) if len(sample) else Quality(0, None, None, {}, [])
    if question.target == ALL:
        return quality
    judged = pl.concat([sample, kept]).unique("place").sort("place")
    judged = judged.select("score", "key", is_target=pl.col("truth") == question.target)
    # A stand-in for all the scores, thinned where there are very many, but never to fewer than were judged.
    thinned = np.ceil(tally.scores * min(1, _MOST_SCORES / tally.posts)).astype(int)
    counts = np.maximum(thinned, bands(judged["score"], tally.edges))
    scores = pl.Series(np.repeat([0, *tally.edges], counts))
    rows = by_threshold(scores, judged, question.threshold)
    thresholds = [
        AtThreshold(
            row.threshold, kept_posts, Rate(*row.precision) if row.precision else None, Rate(*row.recall)
        )
        for row, kept_posts in zip(rows, (tally.posts - tally.scores.cumsum()[:-1]).tolist(), strict=True)
    ]
    return Quality(len(judged), quality.accuracy, quality.baseline, {}, thresholds)
