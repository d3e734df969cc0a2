"""Collect the posts whose true language is known, and check whether they are a random sample of the dump.

The *dump* is the collection of posts whose language shares an audit estimates. Posts with a known language
are called *judged*. They come from a file of gold labels or from *verdicts*. The verdicts used here are the
answers that a person gave on the review page, a local web page for labelling posts. Only a random sample may
correct the shares and their intervals. Any other judged posts only measure the model's accuracy.

A `Counts` holds the results of classifying the dump. Its `answers` table counts the posts by prediction,
label and group (such as a month), and keeps separate rows for each judged text. Its `sample` is a random
sample of the dump's distinct texts.

The model's *target* is the one language that it tells from the rest, or `ALL`. The tables have these columns:

- `key` is a text's normalised words, and `text_hash` is the key's hash. Posts with the same key are *copies*.
- `template` is a number that near duplicates share.
- `truth` is the text's true language, `answer` is the model's, and `score` is the model's probability.
- `label` is the language field that the post came with, and `disagrees` says that the answer contradicts it.
- `unsure` says that the answer has a probability under 0.9.
- `position` is where the text first occurs in the dump.
- `stratum` is a number that texts with about as many copies share.
"""

from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from tweetlang.auditing.counts import Counts, detached
from tweetlang.auditing.quality import Quality, score_judged
from tweetlang.evaluation import evidence
from tweetlang.evaluation.label_check import LabelChecker
from tweetlang.evaluation.thresholds import by_threshold
from tweetlang.labels.sampling import drawn, kept_posts, shuffled
from tweetlang.labels.verdicts import Verdict, apply_verdicts, bearing_on, read_verdicts, with_keys
from tweetlang.languages import ALL, NOT, name
from tweetlang.runtime.errors import TweetlangError

SIGNIFICANCE = 0.001  # The p-value below which posts are rejected as a random sample.
MIN_PRESENT = 0.95  # The dump must hold this share of the gold posts for them to be a sample of it.
# One test compares the judged texts' positions with those of the other texts. A text with copies is recorded
# only at its first position, so the two distributions differ a little even for a random sample. A
# Kolmogorov-Smirnov statistic up to this is therefore accepted, however small its p-value.
_MAX_KS_STATISTIC = 0.1
_MIN_POSITIONS = 10  # The asymptotic Kolmogorov-Smirnov test needs this many values.
# How many posts from the start of a review queue (see `Verdicts`) are kept in memory for each verdict. A
# verdict also settles the copies of its text, so n verdicts can cover far more than the first n posts.
_LOOK_AHEAD = 20

# The table of judged texts for an audit that has none.
NONE_JUDGED = pl.DataFrame(schema=dict.fromkeys(("text", "key", "truth"), pl.String))


def matched(judged: pl.DataFrame, counts: Counts) -> pl.DataFrame:
    """Look up judged texts (`text`, `key`, `truth`) in the dump, whose posts `counts.answers` has counted.

    The result has a row for each text, truth and row of `counts.answers`, so a text has several rows if its
    copies differ in label or group. `occurrences` is the number of the dump's posts that a row stands for. If
    one text was given several truths, its posts are divided among them. A text that is not in the dump has
    nulls in the columns that come from the dump, such as `answer`.
    """
    judged = judged.with_columns(template=evidence.groups(judged["text"]), weight=1 / pl.len().over("key"))
    texts = judged.group_by("key", "truth", maintain_order=True).agg(pl.first("template"), pl.sum("weight"))
    texts = texts.with_columns(text_hash=pl.col("key").hash())
    rows = texts.join(counts.answers.table(), "text_hash", "left", maintain_order="left_right")
    return rows.with_columns(occurrences=pl.col("posts").fill_null(0) * pl.col("weight"))


class Gold:
    """The posts of a gold file, whose true languages are in the column `code`, with the model's answers.

    `checker` wraps the model. `is_random` is the user's promise that the posts, even if they are not in the
    dump, were drawn at random from the same source.
    """

    description = "gold posts"

    def __init__(self, checker: LabelChecker, posts: pl.DataFrame, is_random: bool) -> None:
        posts = posts.drop_nulls("code")
        # Convert the gold codes to the model's classes, such as `en` and `not-en` for the target English. A
        # negative label such as `not-pt` fits no single class and becomes null, unless the target is `pt`.
        truth = checker.answers(posts["code"])
        if truth.null_count():
            other = posts["code"].filter(truth.is_null())[0].removeprefix(NOT)
            remedy = f"Add --language {other}" if checker.target == ALL else "Use another gold file"
            problem = f"{truth.null_count():,} gold posts are only labelled as not {name(other)}"
            raise TweetlangError(f"{problem}. {remedy}.")
        if posts.is_empty():
            raise TweetlangError("No gold post has a language. Name its field with --gold-label.")
        posts = with_keys(posts.select("text", truth=truth, label=pl.lit(None, pl.String)))
        self.posts = checker.classify(posts)
        self.keys, self._is_random = self.posts["key"], is_random

    def sample(self, counts: Counts) -> tuple[pl.DataFrame, str | None]:
        """Return the `matched` texts, and the reason why they are not a random sample, if there is one."""
        posts = self.posts.filter("worded")  # Posts without words have no language.
        rows = matched(posts, counts)
        if posts.is_empty():
            return rows, "they have no words"
        # Count the gold posts that also occur in the dump. `matched` gives the others a null `answer`.
        present = posts["key"].is_in(rows.drop_nulls("answer")["key"].implode()).sum()
        if present >= MIN_PRESENT * len(posts):
            rows = rows.drop_nulls("answer")
            return rows, _sign_of_bias(rows, counts)

        # The gold posts were not drawn from the dump, so use the answers from classifying them directly. Any
        # that do occur in the dump tend to be widely copied texts. Their labels, groups and positions in the
        # dump would be a biased sample, so those columns are cleared.
        answers = posts.unique("key", keep="first").select("key", "answer", "unsure")
        rows = rows.with_columns(pl.lit(None, pl.String).alias(each) for each in ("label", "group"))
        rows = rows.update(answers, "key").with_columns(pl.col("stratum").fill_null(0), position=None)
        bias = _sign_of_bias(rows, counts)
        if self._is_random:
            return rows, bias
        # The option is suggested only if the gold posts would then be accepted.
        advice = " (if they were drawn at random from the same source, add --gold-is-random)"
        held = f"these files hold only {present:,} of them" if present else "these files hold none of them"
        return rows, f"{held}, and {bias}" if bias else held + advice


class Verdicts:
    """The user's verdicts, and what is needed to tell which of them are a random sample.

    The review page asks about posts from several *queues*, of which two are in random order. The queue
    `sample` holds all the posts. The queue `kept` holds those that a filter for the target would keep, as
    their score reaches the threshold. The orders come from hashing the posts, so they can be rebuilt here. As
    the dump streams by, this class keeps every post's score, the judged posts, and the start of both queues.
    """

    description = "sampled verdicts"

    def __init__(self, checker: LabelChecker, verdicts: list[Verdict]) -> None:
        self._checker, self._verdicts = checker, verdicts
        self._target, self._threshold = checker.target, checker.classifier.threshold_for(None)
        self._judged = with_keys(pl.DataFrame({"id": each.id, "text": each.text} for each in verdicts))
        self.keys = self._judged["key"]
        self._posts, self._scores = pl.DataFrame(), pl.Series(dtype=pl.Float64)

    @classmethod
    def read(cls, checker: LabelChecker, path: Path) -> Self | None:
        """Read a reviews file. Return None if it holds no verdicts."""
        if not path.expanduser().exists():
            raise TweetlangError(f"There is no reviews file {path}.")
        verdicts = read_verdicts(path.expanduser())
        return cls(checker, verdicts) if verdicts else None

    def add(self, posts: pl.DataFrame) -> None:
        """Take in a batch of the dump's posts, as `Counts.add` returns it."""
        self._scores.append(posts["score"])
        posts = pl.concat([self._posts, posts]) if self._posts.width else posts
        # To bound the memory, keep only the judged posts and the first `size` posts of each queue.
        judged = posts.join(self._judged, ["id", "key"], "semi")
        size = _LOOK_AHEAD * (len(self._verdicts) + 50)
        heads = shuffled(posts).head(size), self._kept_queue(posts).head(size)
        self._posts = detached(pl.concat([judged, *heads]).unique("position").sort("position"))

    def sample(self, counts: Counts) -> tuple[pl.DataFrame, str | None]:
        """Return the `matched` texts, and the reason why they are not a random sample, if there is one."""
        rows = matched(self.sampled(), counts)
        return rows, _sign_of_bias(rows, counts) if len(rows) else None

    def sampled(self) -> pl.DataFrame:
        """Return the judged posts of the queue `sample`, which is a random draw from all posts."""
        return self._with_truth().filter(queue="sample")

    def kept(self) -> pl.DataFrame:
        """Return the judged posts of the queue `kept`, a random draw from those that the model accepts."""
        # A post is `done` if the reviewer skipped its text or said whether it is in the target. `drawn` takes
        # the queue up to the first post that is not done. A later post may have been judged because someone
        # chose it, so only this prefix is a random sample.
        done = pl.col("key").is_in(bearing_on(self._verdicts, self._posts, self._target)["key"].implode())
        return self._with_truth().join(drawn(self._kept_queue(self._posts), done), "position", "semi")

    def quality(self, is_random: bool, notes: list[str]) -> Quality | None:
        """Score the model on the verdicts of the two queues, or add to `notes` the reason why it cannot be.

        `is_random` says whether the verdicts of the queue `sample` passed as a random sample. For one target
        language, the precision and recall at each threshold are estimated for the whole dump.
        """
        sample, kept = self.sampled(), self.kept()
        quality = score_judged(self._checker.classifier, sample) if is_random else Quality(0)
        if self._target != ALL and (is_random or len(kept)):
            judged = pl.concat([sample, kept] if is_random else [kept]).unique("position").sort("position")
            judged = judged.select("score", "key", is_target=pl.col("truth") == self._target)
            rows = by_threshold(self._scores, judged, self._threshold)
            return Quality(len(judged), quality.accuracy, quality.baseline, thresholds=rows)
        if is_random:
            return quality
        # No verdict can be used. One possible cause is that this audit is of all languages, while the
        # reviewer was only asked whether posts are in one language. That language is the verdict's `target`.
        targets = {each.target for each in self._verdicts if each.queue in ("sample", "kept")} - {ALL}
        if self._target == ALL and targets:
            notes.append(f"To use your verdicts on one language, add --language {min(targets)}.")
        elif sample.is_empty():
            notes.append("None of your verdicts is from a random draw of these posts, so none is used.")
        return None

    def _kept_queue(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Return the posts of the queue `kept`, in its order. A model of all languages has no such queue."""
        return posts.clear() if self._target == ALL else kept_posts(posts, self._threshold)[posts.columns]

    def _with_truth(self) -> pl.DataFrame:
        """Return the posts that a verdict settles, with the verdict's `queue` and the answer as `truth`."""
        posts = self._posts.join(apply_verdicts(self._verdicts, self._posts, self._target), "id")
        posts = posts.with_columns(truth=self._checker.answers(posts["language"]))
        return posts.drop_nulls("truth").sort("position")


def _sign_of_bias(rows: pl.DataFrame, counts: Counts) -> str | None:
    """Test `matched` texts for the usual kinds of selection bias, and describe the first that is found.

    The judged texts are compared with unjudged texts of the dump that have about as many copies, which is to
    say the same stratum. Passing these tests does not prove that the judged texts are a random sample.
    """
    from scipy.stats import hypergeom, ks_2samp

    def differ(column: str, among: str = "answer") -> bool:
        """Tell whether the judged texts and the others differ significantly in a column.

        This is Fisher's exact test on each of the column's values, with a Bonferroni correction. Only the
        texts that have a value in the column `among` take part.
        """
        judged, rest = (each.drop_nulls(among)[column] for each in (texts, others))
        if judged.is_empty():
            return False
        values = pl.concat([judged, rest]).value_counts().rows()
        # `seen` counts each value among the judged texts. If they were drawn at random from both sets
        # together, that count is hypergeometric. The smallest tail is doubled for a two-sided test.
        seen = np.array([(judged == value).sum() for value, _ in values])
        null = hypergeom(len(judged) + len(rest), np.array([count for _, count in values]), len(judged))
        return bool(2 * len(values) * min(null.cdf(seen).min(), null.sf(seen - 1).min()) < SIGNIFICANCE)

    # `texts` are the judged texts, and `others` are the unjudged ones in a random sample of the dump. Only
    # the stratum that has the most judged texts is tested.
    texts = rows.unique("key", keep="first")
    stratum = texts["stratum"].mode().min()
    others = counts.sample.filter(stratum=stratum).join(texts, "text_hash", "anti")
    texts = texts.filter(stratum=stratum)
    # A two-sample Kolmogorov-Smirnov test checks that the judged texts are spread over the whole dump.
    if min(len(others), texts["position"].count()) >= _MIN_POSITIONS:
        test = ks_2samp(texts["position"], others["position"], method="asymp")
        if test.pvalue < SIGNIFICANCE and test.statistic > _MAX_KS_STATISTIC:
            return "they come from only a part of these files"
    if differ("answer"):
        return "their mix of languages differs from that of the audited posts"
    if differ("unsure"):
        return "the model is unsure of too many or too few of them"
    return "the model disputes too many or too few of their labels" if differ("disagrees", "label") else None
