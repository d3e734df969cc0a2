"""Estimate how often the posts' language labels are wrong, overall and for each label.

A *label* is the language field that a post came with. The estimate is made from the model's probabilities.
If some posts are *judged*, which means that their true language is known, it is corrected by those.
"""

from collections import Counter, defaultdict

import msgspec
import polars as pl

from tweetlang.auditing.counts import RIGHT, WRONG, Counts, right_or_wrong
from tweetlang.auditing.crosstab import estimate
from tweetlang.auditing.shares import codes_by_answer


class ErrorRate(msgspec.Struct, kw_only=True):
    """The share of some labels that are wrong, with its 95% interval."""

    wrong: float | None = None  # None if the model lacks the language and none of the posts is judged.
    low: float = 0.0
    high: float = 1.0
    dump_low: float | None = None  # The interval for these very posts, if some of them are judged.
    dump_high: float | None = None
    sampled: int = 0  # The number of judged texts behind the interval.
    partly_right: int = 0  # Labels that count as right because they name a smaller part of a mixed post.


class LabelErrors(ErrorRate, kw_only=True):
    """The figures for the posts that have one particular label."""

    posts: int
    found: dict[str, int]  # The classifier's uncorrected answers for these posts.


class FieldErrors(ErrorRate, kw_only=True):
    """The figures for the whole language field."""

    labelled: int  # The number of posts that have a label.
    checked: int  # The number of labels that `wrong` is a share of.
    disagreement: float  # The share of those that the classifier's uncorrected answers contradict.
    by_label: dict[str, LabelErrors]


def label_errors(counts: Counts, judged: pl.DataFrame) -> FieldErrors | None:
    """Return the error rates, or None if no post has a label. `judged` comes from `samples.matched`."""
    # `labels` counts the posts with each label. `codes` lists the codes that the classifier gave under each
    # scored language, commonest first, such as `ms` and `id` under `id`.
    checker, labels, codes = counts.checker, counts.posts_by("label"), codes_by_answer(counts)
    if not labels:
        return None

    # Cross-tabulate the labels against RIGHT and WRONG. A label in a language that the model lacks can be
    # checked only on its judged posts, and is left out if it has none.
    answers, judged = (
        each.drop_nulls("label").with_columns(row="label", column=right_or_wrong(pl.col("disagrees")))
        for each in (counts.answers.table(), judged)
    )
    judged = judged.with_columns(true=right_or_wrong(checker.disputed(judged["label"], judged["truth"])))
    judged_only = sorted(filter(checker.lacks, set(judged["label"])))
    rows = [label for label in labels if label in judged_only or not checker.lacks(label)]

    figures: dict[str | None, dict] = defaultdict(dict)  # By label. The key None has the total.
    checked, disputed, expected = sum(labels[each] for each in rows), 0.0, counts.by_label.table()
    if rows:
        table = estimate(answers, expected, judged, rows, [WRONG, RIGHT], 1, judged_only=judged_only)
        # The table's first line is the total of the column WRONG.
        disputed = table["counted"][0] / checked
        in_dump = pl.when(pl.col("sampled") > 0).then(pl.col("dump_low", "dump_high"))
        table = table.filter(column=WRONG).select("row", "low", "high", in_dump, "sampled", wrong="share")
        figures |= table.rows_by_key("row", named=True, unique=True)
    partly_right = expected.filter("partly_right").group_by("row").agg(pl.sum("posts").round().cast(int))
    for label, posts in [*partly_right.rows(), (None, partly_right["posts"].sum())]:
        figures[label]["partly_right"] = posts

    # Count the classifier's own answers for each label, to show what it finds instead.
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for label, answer, posts in answers.select("label", "answer", "posts").sort("answer").rows():
        found[label][codes.get(answer, [answer])[0]] += posts
    by_label = {
        label: LabelErrors(posts=labels[label], found=dict(found[label].most_common()), **figures[label])
        for label in sorted(labels, key=lambda label: label != checker.target)
    }
    return FieldErrors(
        labelled=labels.total(), checked=checked, disagreement=disputed, by_label=by_label, **figures[None]
    )
