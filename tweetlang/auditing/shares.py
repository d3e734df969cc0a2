"""Arrange each language's share of the posts, and of their authors, as the table that users get.

The figures come from `crosstab`. This module decides which languages are listed, in what order and under
which codes. A *judged* text is one whose true language is known. A *group* holds the posts that share a value
of `--by`, such as a month. The *target* is the one language that is audited against the rest, or `ALL`.

The *dump* is the audited collection, and a post's *label* is the language field that it came with. The code
that the classifier gives a post is its *found* code. Its *answer* is the language that this code is scored
as, which merges close relatives: the answer for `ms` (Malay) is `id` (Indonesian).

In the tables from `Counts` and `crosstab`, `row` is a group (null for the total) and `column` is a language.
`lacking` marks the posts that are labelled with a language that the model does not know.
"""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import polars as pl

from tweetlang.auditing.counts import Counts
from tweetlang.auditing.crosstab import estimate
from tweetlang.languages import ALL, NOT, UNKNOWN, scored_as

MIN_JUDGED = 100  # A group with this many judged texts gets intervals from those texts alone.

_MIN_POSTS = 0.01  # A language with fewer posts has been ruled out by the judged sample, and is not listed.


def share_tables(counts: Counts, judged: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a table with a row for each language, and one with a row for each group and language.

    `judged` comes from `samples.matched`. The columns of the tables are described in docs/audit.md.
    """
    # `from_text` has the expected numbers of posts (sums of probabilities), going by the texts alone.
    from_text, groups = counts.from_text.table(), counts.grouping.groups()
    posts, target = _expected_posts(counts, from_text), counts.checker.target

    # List the languages with at least half an expected post, and those of the judged texts. With a target,
    # also list it and its complement, such as `en` and `not-en`.
    listed = {code for code in posts if posts[code] >= min(0.5, max(posts.values()))} | {*judged["truth"]}
    listed |= set() if target == ALL else {target, NOT + target}
    columns = sorted({*listed, *from_text.filter("lacking")["column"]})
    table = estimate(
        counts.answers.table().with_columns(row="group", column="answer"),
        counts.by_group.table(),
        judged.with_columns(row="group", column="answer", true="truth"),
        list(groups),
        columns,
        MIN_JUDGED,
        overall=np.array([posts[code] * (code in listed) for code in columns]),
        doubted=from_text.filter("lacking"),
    )

    # Sort each group's languages by their overall share, and replace the group's key by its values.
    share, language = pl.first("share").over("column"), pl.col("column")  # The total's row comes first.
    commonest_codes = {answer: codes[0] for answer, codes in codes_by_answer(counts).items()}
    table = table.filter((share * counts.posts > _MIN_POSTS) | (target != ALL))
    # `rle_id` numbers the runs of equal values, which keeps the groups in order. The target comes first.
    table = table.sort(pl.col("row").rle_id(), language != target, -share, maintain_order=True).select(
        language.replace(commonest_codes).alias("language"),
        pl.exclude("column", "sampled", *() if len(judged) else ("dump_low", "dump_high")),
    )
    # One column for each field of `--by`. It gets the prefix `by_` if a figure has the same name.
    group_columns = (
        pl.col("row")
        .replace_strict({key: values[index] for key, values in groups.items()}, return_dtype=pl.String)
        .alias(f"by_{name}" if name in table.drop("row") else name)
        for index, name in enumerate(counts.grouping.by)
    )
    overall = table.filter(pl.col("row").is_null()).drop("row")
    return overall, table.drop_nulls("row").select(*group_columns, pl.exclude("row"))


def by_language(counts: Counts, overall: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Key the rows of the overall table by language, for the JSON output.

    Each row also gets the number of posts that are labelled with its language (`claimed`), and the codes of
    the close relatives that it `includes`.
    """
    answer, claimed, codes = counts.checker.answer, Counter[str | None](), codes_by_answer(counts)
    for label, posts in counts.posts_by("label").items():
        claimed[answer(label.split()[0])] += posts
    return {
        code: row | {"claimed": claimed[answer(code)], "includes": codes.get(answer(code) or code, [code])}
        for code, row in overall.rows_by_key("language", named=True, unique=True).items()
    }


def _expected_posts(counts: Counts, from_text: pl.DataFrame) -> dict[str, float]:
    """Return the model's estimate of the number of posts in each language.

    The model mistakes a language that it does not know for a similar one, whose count would be inflated. So
    among the posts that are labelled with such a language, each predicted language's share is capped. The
    posts above the cap are counted as `und` (undetermined).
    """
    # `doubted` counts the posts with such labels, and `posts` all the others.
    posts, doubted, prior = (defaultdict[str, float](float) for _ in range(3))
    for code, is_lacking, count in from_text.select("column", "lacking", "posts").rows():
        (doubted if is_lacking else posts)[code] += count
    for code, share in zip(counts.class_answers, counts.checker.classifier.model.shares, strict=True):
        prior[code] += share

    # A language's cap is its share of the other posts, or its share of the model's prior if that is larger.
    others, lacking = max(sum(posts.values()), 1), sum(doubted.values())
    kept = {code: min(n, lacking * max(posts[code] / others, prior[code])) for code, n in doubted.items()}
    for code, count in kept.items():
        posts[code] += count
        posts[UNKNOWN] += doubted[code] - count
    return posts


def codes_by_answer(counts: Counts) -> dict[str, list[str]]:
    """List the codes that were found for each scored language, commonest first.

    Malay is scored as Indonesian, for example, but the row of a dump in Malay should be called `ms`.
    """
    codes = defaultdict(list)
    for code in counts.posts_by("found") if counts.checker.target == ALL else ():
        codes[scored_as(code)].append(code)
    return dict(codes)
