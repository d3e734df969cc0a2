"""Each language's share of the posts and of their authors, as a tidy table."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import polars as pl

from tweetlang.auditing.crosstab import estimate
from tweetlang.auditing.tally import Tally
from tweetlang.languages import ALL, NOT, UNKNOWN, scored_as

FEWEST_JUDGED = 100  # texts of a group, for its intervals to rest on those alone

_NONE = 0.01  # posts, of a language that the judged posts rule out


def share_tables(tally: Tally, judged: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each language, and a row for each group and language."""
    expected, groups = tally.expected.table(), tally.grouping.groups()
    posts, target = _overall(tally, expected), tally.question.target
    listed = {code for code in posts if posts[code] >= min(0.5, max(posts.values()))} | {*judged["truth"]}
    listed |= set() if target == ALL else {target, NOT + target}
    columns = sorted({*listed, *expected.filter("lacking")["column"]})
    found = estimate(
        tally.said.table().with_columns(row="group", column="answer"),
        tally.languages.table(),
        judged.with_columns(row="group", column="answer", true="truth"),
        list(groups),
        columns,
        FEWEST_JUDGED,
        overall=np.array([posts[code] * (code in listed) for code in columns]),
        doubted=expected.filter("lacking"),
        authored=tally.authors.table(),
    )
    share, language = pl.first("share").over("column"), pl.col("column")  # the whole's comes first
    table = found.filter((share * tally.posts > _NONE) | (target != ALL))
    table = table.sort(pl.col("row").rle_id(), language != target, -share, maintain_order=True).select(
        language.replace({answer: codes[0] for answer, codes in names(tally).items()}).alias("language"),
        pl.exclude("column", "sampled", *() if len(judged) else ("dump_low", "dump_high")),
    )
    values = (
        pl.col("row")
        .replace_strict({key: each[place] for key, each in groups.items()}, return_dtype=pl.String)
        .alias(f"by_{name}" if name in table.drop("row") else name)
        for place, name in enumerate(tally.grouping.by)
    )
    overall = table.filter(pl.col("row").is_null()).drop("row")
    return overall, table.drop_nulls("row").select(*values, pl.exclude("row"))


def _overall(tally: Tally, expected: pl.DataFrame) -> dict[str, float]:
    """The model's estimate of the posts in each language.

    Under a label that the model lacks, a language keeps only as many posts as it would have if those labels
    were all wrong. The rest merely look like it, and are in no language that the model knows.
    """
    posts, doubted, usual = (defaultdict[str, float](float) for _ in range(3))
    for code, is_lacking, count in expected.select("column", "lacking", "posts").rows():
        (doubted if is_lacking else posts)[code] += count
    for code, share in zip(
        tally.answers, getattr(tally.question.classifier.model, "shares", ()), strict=False
    ):
        usual[code] += share
    others, lacking = max(sum(posts.values()), 1), sum(doubted.values())
    kept = {code: min(n, lacking * max(posts[code] / others, usual[code])) for code, n in doubted.items()}
    for code, count in kept.items():
        posts[code] += count
        posts[UNKNOWN] += doubted[code] - count
    return posts


def names(tally: Tally) -> dict[str, list[str]]:
    """The codes that were found for each answer, the commonest first: a dump in Malay is not called `id`."""
    codes = defaultdict(list)
    for code in tally.count("found") if tally.question.target == ALL else ():
        codes[scored_as(code)].append(code)
    return dict(codes)
