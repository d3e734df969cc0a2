"""Estimate how often the posts' language labels are wrong, overall and for each label.

A *label* is the language field that a post came with, such as its author's profile language. Counting the
labels that the classifier contradicts would include the classifier's own errors. So the estimate adds up, for
each post, the probability that it is in a language that its label rules out. If a random sample of the posts
is *judged*, which means that their true languages are known, the estimate is corrected by that sample.

`counts.Counts` has already summed the probabilities, and `crosstab.estimate` does the statistics. This module
passes the sums from the first to the second, and arranges the result for the audit's JSON output.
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
    low: float = 0.0  # `low` and `high` say what to expect of other posts from the same source.
    high: float = 1.0
    dump_low: float | None = None  # These two bound the share in the audited posts, if some are judged.
    dump_high: float | None = None
    sampled: int = 0  # The number of judged texts behind the interval.
    partly_right: int = 0  # How many labels name a code-switched post's second language. They count as right.


class LabelErrors(ErrorRate, kw_only=True):
    """The figures for the posts that have one particular label."""

    posts: int
    found: dict[str, int]  # How many of these posts the classifier assigns to each language, uncorrected.


class FieldErrors(ErrorRate, kw_only=True):
    """The figures for all labels together."""

    labelled: int  # The number of posts that have a label.
    checked: int  # The denominator of `wrong`. It leaves out the labels that cannot be checked.
    disagreement: float  # The share of the checked labels that the classifier's raw predictions contradict.
    by_label: dict[str, LabelErrors]


def label_errors(counts: Counts, judged: pl.DataFrame) -> FieldErrors | None:
    """Return the error rates, or None if no post has a label. `judged` comes from `samples.matched`."""
    # `checker` compares labels with languages, and `label_sizes` has the number of posts with each label.
    checker, label_sizes = counts.checker, counts.posts_by("label")
    if not label_sizes:
        return None

    # Cross-tabulate the labelled posts. `row` is the label, and `column` says whether it is RIGHT or WRONG
    # according to the classifier. For a judged post, `true` says which of the two it really is.
    # `counts.answers` holds counts of the classifier's predictions, where `disagrees` marks those that
    # contradict the label.
    predicted = right_or_wrong(pl.col("disagrees"))
    answers = counts.answers.table().drop_nulls("label").with_columns(row="label", column=predicted)
    judged = judged.drop_nulls("label").with_columns(row="label", column=predicted)
    judged = judged.with_columns(true=right_or_wrong(checker.disputed(judged["label"], judged["truth"])))
    # The model cannot check a label in a language that it does not know (`checker.lacks`). Such a label gets
    # a row only if some of its posts are judged, and is then estimated from those posts alone.
    judged_only = sorted(filter(checker.lacks, set(judged["label"])))
    rows = [label for label in label_sizes if label in judged_only or not checker.lacks(label)]

    # `figures` collects the fields of an `ErrorRate` for each label. The key None is for all labels together.
    figures: dict[str | None, dict] = defaultdict(dict)
    # `expected` has, for each label, the summed probabilities that it is RIGHT and that it is WRONG.
    checked, disputed, expected = sum(label_sizes[each] for each in rows), 0.0, counts.by_label.table()
    if rows:
        # The 1 is `min_judged`: a label is corrected by its own judged texts as soon as it has any.
        table = estimate(answers, expected, judged, rows, [WRONG, RIGHT], 1, judged_only=judged_only)
        # The table's first line is for all labels and the column WRONG, and `counted` is the raw count.
        disputed = table["counted"][0] / checked
        in_dump = pl.when(pl.col("sampled") > 0).then(pl.col("dump_low", "dump_high"))
        table = table.filter(column=WRONG).select("row", "low", "high", in_dump, "sampled", wrong="share")
        figures |= table.rows_by_key("row", named=True, unique=True)
    partly_right = expected.filter("partly_right").group_by("row").agg(pl.sum("posts").round().cast(int))
    for label, posts in [*partly_right.rows(), (None, partly_right["posts"].sum())]:
        figures[label]["partly_right"] = posts

    # Count the classifier's answers for each label, to show what it finds instead. One answer may cover close
    # relatives, such as Indonesian and Malay, and is then reported under the code that was found most often.
    codes = codes_by_answer(counts)
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for label, answer, posts in answers.select("label", "answer", "posts").sort("answer").rows():
        found[label][codes.get(answer, [answer])[0]] += posts
    # In an audit of one language (the target), that language's label comes first.
    by_label = {
        label: LabelErrors(posts=label_sizes[label], found=dict(found[label].most_common()), **figures[label])
        for label in sorted(label_sizes, key=lambda label: label != checker.target)
    }
    figures[None] |= {"labelled": label_sizes.total(), "checked": checked, "disagreement": disputed}
    return FieldErrors(by_label=by_label, **figures[None])
