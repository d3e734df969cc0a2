"""How often the posts' language field is wrong, in all and for each label."""

from __future__ import annotations

from collections import Counter, defaultdict

import msgspec
import polars as pl

from tweetlang.auditing.crosstab import estimate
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
    said, judged = (
        each.drop_nulls("claim").with_columns(row="claim", column=outcome(pl.col("disagrees")))
        for each in (tally.said.table(), judged)
    )
    judged = judged.with_columns(true=outcome(question.disputed(judged["claim"], judged["truth"])))
    blind = sorted(filter(question.lacks, set(judged["claim"])))
    rows = [claim for claim in claims if claim in blind or not question.lacks(claim)]

    figures: dict[str | None, dict] = defaultdict(dict)
    checked, disputed = sum(claims[each] for each in rows), 0.0
    if rows:
        found = estimate(said, tally.labels.table(), judged, rows, [WRONG, RIGHT], 1, blind=blind)
        disputed = found["counted"][0] / checked
        in_dump = pl.when(pl.col("sampled") > 0).then(pl.col("dump_low", "dump_high"))
        table = found.filter(column=WRONG).select("row", "low", "high", in_dump, "sampled", wrong="share")
        figures |= table.rows_by_key("row", named=True, unique=True)

    answers: dict[str, Counter[str]] = defaultdict(Counter)
    for claim, answer, posts in said.select("claim", "answer", "posts").sort("answer").rows():
        answers[claim][named.get(answer, [answer])[0]] += posts
    by_label = {
        claim: Claimed(posts=claims[claim], found=dict(answers[claim].most_common()), **figures[claim])
        for claim in sorted(claims, key=lambda claim: claim != question.target)
    }
    return Field(
        labelled=claims.total(), checked=checked, disagreement=disputed, by_label=by_label, **figures[None]
    )
