"""How often the posts' language field is wrong, in all and for each label."""

from __future__ import annotations

from collections import Counter, defaultdict

import msgspec
import polars as pl

from tweetlang.auditing.shares import names
from tweetlang.auditing.tally import RIGHT, WRONG, Tally, outcome


class Wrong(msgspec.Struct, kw_only=True):
    wrong: float | None = None  # none: the model lacks the language, and no such post is judged
    low: float = 0.0
    high: float = 1.0
    dump_low: float | None = None  # about these posts alone, where some are judged
    dump_high: float | None = None
    sampled: int = 0  # the judged texts that the interval rests on


class Claimed(Wrong, kw_only=True):
    posts: int
    found: dict[str, int]  # by the classifier's plain answers


class Field(Wrong, kw_only=True):
    labelled: int
    checked: int  # the labels that `wrong` is of
    disagreement: float  # the share of those that the classifier's plain answers rule out
    by_label: dict[str, Claimed]


def field(tally: Tally, judged: pl.DataFrame) -> Field | None:
    question, claims, named = tally.question, tally.count("claim"), names(tally)
    if not claims:
        return None
    judged = judged.drop_nulls("claim")
    is_wrong = question.disputed(judged["claim"], judged["truth"])
    judged = judged.with_columns(row="claim", column=outcome(pl.col("disagrees")), true=outcome(is_wrong))
    blind = sorted(filter(question.lacks, set(judged["claim"])))
    rows = [claim for claim in claims if claim in blind or not question.lacks(claim)]

    figures: dict[str | None, dict] = defaultdict(dict)
    checked, disputed = sum(claims[each] for each in rows), 0.0
    if rows:
        found = tally.labels.estimate(rows, [WRONG, RIGHT], judged, 1, blind=blind)
        disputed = found.counted.item(0) / checked
        for row, claim in enumerate([None, *rows]):
            wrong, low, high = (each.item(row, 0) for each in found.source)
            figures[claim] = {"wrong": wrong, "low": low, "high": high, "sampled": found.sampled.item(row)}
            if found.sampled[row]:
                figures[claim] |= {
                    "dump_low": found.dump.low.item(row, 0),
                    "dump_high": found.dump.high.item(row, 0),
                }

    answers: dict[str, Counter[str]] = defaultdict(Counter)
    for claim, _, answer, posts in tally.pairs.table().sort("answer").rows():
        answers[claim][named.get(answer, [answer])[0]] += posts
    by_label = {
        claim: Claimed(posts=claims[claim], found=dict(answers[claim].most_common()), **figures[claim])
        for claim in sorted(claims, key=lambda claim: claim != question.target)
    }
    return Field(
        labelled=claims.total(), checked=checked, disagreement=disputed, by_label=by_label, **figures[None]
    )
