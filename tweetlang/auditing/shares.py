"""Each language's share of the posts and of their authors, as a tidy table."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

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
    found = tally.languages.estimate(
        list(groups),
        columns,
        judged.with_columns(row="group", column="answer", true="truth"),
        FEWEST_JUDGED,
        overall=np.array([posts[code] * (code in listed) for code in columns]),
        doubted=expected.filter("lacking"),
    )
    sizes, named = found.posts[:, None], names(tally)
    arrays: dict[str, Any] = {
        "language": np.array([named.get(code, [code])[0] for code in columns]),
        **found.source._asdict(),
        "posts": np.rint(found.source.share * sizes).astype(int),
        "counted": found.counted.astype(int),
        "total": sizes.astype(int),
    }
    if len(judged):
        arrays |= {"dump_low": found.dump.low, "dump_high": found.dump.high}
    if tally.authored:
        authors = found.authors[:, None]
        for figure, values in found.of_authors._asdict().items():
            arrays[f"author_{figure}"] = np.where(authors, values, np.nan)
        arrays["authors"] = authors
    order = np.lexsort([-found.source.share[0], np.not_equal(columns, target)])
    order = order[(found.source.share[0, order] * tally.posts > _NONE) | (target != ALL)]
    flat = {
        name: np.broadcast_to(each, found.counted.shape)[:, order].ravel() for name, each in arrays.items()
    }
    table = pl.DataFrame(flat, nan_to_null=True)
    values = [
        pl.Series(f"by_{name}" if name in table else name, each, pl.String)
        for name, each in zip(tally.grouping.by, zip(*groups.values(), strict=True), strict=True)
    ]
    rows = np.repeat(np.arange(len(groups)), len(order))
    return table.head(len(order)), table[len(order) :].select(*(each[rows] for each in values), pl.all())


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
