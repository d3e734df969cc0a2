"""Build an audit's main table: each language's share of the posts, overall and in each group.

`counts.Counts` has summed the classifier's output over the posts, and `crosstab.estimate` turns such sums
into shares with confidence intervals. This module connects the two, and decides which languages are listed,
in what order and under which codes. In the frames that those modules use, the field `row` holds a group (null
for the total) and the field `column` holds a language.

- A *group* holds the posts that share a value of the option `--by`, such as a month.
- The *target* is the one language that is audited against the rest, or `ALL` to audit every language.
- A post's *label* is the language field that it came with. `lacking` marks the posts whose label names a
  language that the model does not know.
- `found` is the language code that the classifier predicts for a post. The post's *answer* is that code after
  languages that are hard to tell apart have been merged. For example, if `found` is `ms` (Malay), the answer
  is `id` (Indonesian). With one target, such as English, the only answers are `en` and `not-en`.
- A *judged* text is one whose true language is known.
"""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import polars as pl

from tweetlang.auditing.counts import Counts
from tweetlang.auditing.crosstab import estimate
from tweetlang.languages import ALL, NOT, UNKNOWN, scored_as

MIN_JUDGED = 100  # A group with this many judged texts gets intervals from those texts alone.

# A language is dropped from the table if its corrected number of posts is no more than this. That happens
# when the judged sample shows that the model's predictions of the language are all mistakes.
_MIN_POSTS = 0.01


def share_tables(counts: Counts, judged: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a table with a row for each language, and one with a row for each group and language.

    `judged` is a random sample of judged texts from `samples.matched`, and may be empty. The columns of the
    tables are described in docs/audit.md.
    """
    # `from_text` has the expected numbers of posts (sums of probabilities), going by the texts alone.
    from_text, groups = counts.from_text.table(), counts.grouping.groups()
    posts, target = _expected_posts(counts, from_text), counts.checker.target

    # List the languages with at least half an expected post (or else the likeliest one), and those of the
    # judged texts. With a target, also list it and its complement, such as `en` and `not-en`.
    listed = {code for code in posts if posts[code] >= min(0.5, max(posts.values()))} | {*judged["truth"]}
    listed |= set() if target == ALL else {target, NOT + target}
    # The languages that the `lacking` posts are mistaken for need a column too, even if their total is 0.
    columns = sorted({*listed, *from_text.filter("lacking")["column"]})
    # `counts.answers` counts the classifier's hard predictions, and `counts.by_group` sums its probabilities.
    table = estimate(
        answers=counts.answers.table().with_columns(row="group", column="answer"),
        expected=counts.by_group.table(),
        judged=judged.with_columns(row="group", column="answer", true="truth"),
        rows=list(groups),
        columns=columns,
        min_judged=MIN_JUDGED,
        overall=np.array([posts[code] if code in listed else 0.0 for code in columns]),
        doubted=from_text.filter("lacking"),
    )

    # The total comes first in the table, so a language's first share is its share of all the posts.
    overall_share, language = pl.first("share").over("column"), pl.col("column")
    table = table.filter((overall_share * counts.posts > _MIN_POSTS) | (target != ALL))
    # Within each group, put the target first and then the other languages by their overall share. `rle_id`
    # numbers the runs of equal values, which keeps the groups in their order.
    table = table.sort(pl.col("row").rle_id(), language != target, -overall_share, maintain_order=True)
    # Where an answer merges several languages, name its row after the one that was predicted most often.
    # `dump_low` and `dump_high` bound the share in the audited posts themselves, while `low` and `high` also
    # allow for sampling error. The first pair is shown only if there is a judged sample.
    commonest_codes = {answer: codes[0] for answer, codes in codes_by_answer(counts).items()}
    hidden = ["column", "sampled"] if len(judged) else ["column", "sampled", "dump_low", "dump_high"]
    table = table.select(language.replace(commonest_codes).alias("language"), pl.exclude(hidden))
    # Replace the group's key by a column for each field of `--by`. `groups` maps a key to those values. A
    # field gets the prefix `by_` if the table already has a column of its name.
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

    Each row gets two more keys. `claimed` is the number of posts whose label names the language first.
    `includes` lists the codes of the close relatives that the row covers, its own among them.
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
    each language's share of the `lacking` posts is capped. The cap is the language's share of the other
    posts, or its prior probability in the model if that is larger. The excess counts as `und` (undetermined).
    """
    # By predicted language, `doubted` counts the `lacking` posts, and `posts` counts all the others.
    posts, doubted, prior = (defaultdict[str, float](float) for _ in range(3))
    for code, is_lacking, count in from_text.select("column", "lacking", "posts").rows():
        (doubted if is_lacking else posts)[code] += count
    # `model.shares` is the prior probability of each output class, and `class_answers` is the class's answer.
    for code, share in zip(counts.class_answers, counts.checker.classifier.model.shares, strict=True):
        prior[code] += share

    total_others, total_doubted = max(sum(posts.values()), 1), sum(doubted.values())
    caps = {code: total_doubted * max(posts[code] / total_others, prior[code]) for code in doubted}
    for code, count in doubted.items():
        posts[code] += min(count, caps[code])
        posts[UNKNOWN] += max(count - caps[code], 0)
    return posts


def codes_by_answer(counts: Counts) -> dict[str, list[str]]:
    """For each answer, list the codes that the classifier found under it, commonest first.

    `{"id": ["ms", "id"]}` says that most posts with the answer Indonesian were found to be Malay, so their
    row should be called `ms`. The result is empty in an audit of one language.
    """
    codes = defaultdict(list)
    for code in counts.posts_by("found") if counts.checker.target == ALL else ():
        codes[scored_as(code)].append(code)
    return dict(codes)
