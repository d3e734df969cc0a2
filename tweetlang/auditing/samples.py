"""Collect the posts whose true language is known, and check whether they are a random sample of the dump.

The *dump* is the collection of posts under audit. Posts with a known language are called *judged*. They come
from a gold file, or from the user's *verdicts*, which are the answers given on the review page. Only a random
sample may correct the shares and their intervals. Any other judged posts only measure the model's accuracy.

A text's `key` is its normalised words, which its copies share. `truth` is its true language, and `answer` is
the model's. Its `position` is where it first occurs in the dump, and its `stratum` holds the texts that are
copied about as often. Near copies share a `template`.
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
# A text with copies is recorded only at its first position, so the positions of even a random sample differ a
# little from the dump's. A Kolmogorov-Smirnov statistic up to this is therefore accepted.
_MAX_KS_STATISTIC = 0.1
_MIN_POSITIONS = 10  # The asymptotic Kolmogorov-Smirnov test needs this many values.
_LOOK_AHEAD = 20  # Posts kept from a queue for each verdict. One verdict also uses up its text's copies.

NONE_JUDGED = pl.DataFrame(schema=dict.fromkeys(("text", "key", "truth"), pl.String))


def matched(judged: pl.DataFrame, counts: Counts) -> pl.DataFrame:
    """Join judged texts (`text`, `key`, `truth`) to the rows of `Counts.answers` that have the same text.

    `occurrences` is the number of the dump's posts that a row stands for. If one text was given several
    truths, they divide its posts. A text that is not in the dump has nulls in the dump's columns.
    """
    judged = judged.with_columns(template=evidence.groups(judged["text"]), weight=1 / pl.len().over("key"))
    texts = judged.group_by("key", "truth", maintain_order=True).agg(pl.first("template"), pl.sum("weight"))
    texts = texts.with_columns(text_hash=pl.col("key").hash())
    rows = texts.join(counts.answers.table(), "text_hash", "left", maintain_order="left_right")
    return rows.with_columns(occurrences=pl.col("posts").fill_null(0) * pl.col("weight"))


class Gold:
    """Posts with true labels. `is_random` says that they were drawn at random from the dump's source."""

    description = "gold posts"

    def __init__(self, checker: LabelChecker, posts: pl.DataFrame, is_random: bool) -> None:
        posts = posts.drop_nulls("code")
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
        posts = self.posts.filter("worded")
        rows = matched(posts, counts)
        if posts.is_empty():
            return rows, "they have no words"
        # Count the gold posts that the dump holds. Only those have got an `answer` from the join.
        present = posts["key"].is_in(rows.drop_nulls("answer")["key"].implode()).sum()
        if present >= MIN_PRESENT * len(posts):
            rows = rows.drop_nulls("answer")
            return rows, _sign_of_bias(rows, counts)

        # The gold posts are not from the dump. The few that it does hold are popular texts, whose labels and
        # groups would be a biased sample, so those two columns are cleared.
        answers = posts.unique("key", keep="first").select("key", "answer", "unsure")
        rows = rows.with_columns(pl.lit(None, pl.String).alias(each) for each in ("label", "group"))
        rows = rows.update(answers, "key").with_columns(pl.col("stratum").fill_null(0), position=None)
        bias = _sign_of_bias(rows, counts)
        if self._is_random:
            return rows, bias
        # The option is suggested only if the gold posts would then be accepted.
        advice = " (if they were drawn at random from the same source, add --gold-is-random)"
        held = f"these files hold {f'only {present:,}' if present else 'none'} of them"
        return rows, f"{held}, and {bias}" if bias else held + advice


class Verdicts:
    """The user's verdicts, and what is needed to tell which of them came from the review page's random draws.

    The page has two queues in random order: `sample` holds all the posts, and `kept` those that the model
    takes for its target language. As the dump streams by, this class keeps every post's score, the judged
    posts, and the first posts of both queues.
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
        """Take in a part of the dump, as `Counts.add` returns it."""
        self._scores.append(posts["score"])
        posts = pl.concat([self._posts, posts]) if self._posts.width else posts
        # Keep only the judged posts (`own`) and the first `size` posts of each queue, to bound the memory.
        own, size = posts.join(self._judged, ["id", "key"], "semi"), _LOOK_AHEAD * (len(self._verdicts) + 50)
        heads = shuffled(posts).head(size), self._kept_queue(posts).head(size)
        self._posts = detached(pl.concat([own, *heads]).unique("position").sort("position"))

    def sample(self, counts: Counts) -> tuple[pl.DataFrame, str | None]:
        """Return the `matched` texts, and the reason why they are not a random sample, if there is one."""
        rows = matched(self.sampled(), counts)
        return rows, _sign_of_bias(rows, counts) if len(rows) else None

    def sampled(self) -> pl.DataFrame:
        """Return the judged posts of the queue `sample`, which is a random draw from all posts."""
        return self._with_truth().filter(queue="sample")

    def kept(self) -> pl.DataFrame:
        """Return the judged posts of the queue `kept`, a random draw from those that the model accepts."""
        # `done` is true for the posts whose text has a verdict that bears on the target language.
        done = pl.col("key").is_in(bearing_on(self._verdicts, self._posts, self._target)["key"].implode())
        return self._with_truth().join(drawn(self._kept_queue(self._posts), done), "position", "semi")

    def quality(self, is_random: bool, notes: list[str]) -> Quality | None:
        """Score the model on the verdicts of the two queues, or add to `notes` the reason why it cannot be.

        `is_random` says whether the verdicts of the queue `sample` passed as a random sample. For one target
        language, the table by threshold is estimated for the whole dump.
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

    They are compared with the dump's other distinct texts of the same stratum, which are those that are
    copied about as often. Passing these tests does not prove that they are random.
    """
    from scipy.stats import hypergeom, ks_2samp

    def differ(column: str, among: str = "answer") -> bool:
        """Compare a column in the two sets, on the texts that have a value in the column `among`.

        This is Fisher's exact test on each of the column's values, with a Bonferroni correction.
        """
        ours, theirs = (each.drop_nulls(among)[column] for each in (texts, others))
        if ours.is_empty():
            return False
        values = pl.concat([ours, theirs]).value_counts().rows()
        # `seen` counts each value among the judged texts. If they were drawn at random from both sets
        # together, that count is hypergeometric. The smallest tail is doubled for a two-sided test.
        seen = np.array([(ours == value).sum() for value, _ in values])
        null = hypergeom(len(ours) + len(theirs), np.array([count for _, count in values]), len(ours))
        return bool(2 * len(values) * min(null.cdf(seen).min(), null.sf(seen - 1).min()) < SIGNIFICANCE)

    texts = rows.unique("key", keep="first")
    # Only the stratum that has the most judged texts is tested.
    usual = texts["stratum"].mode().min()
    others = counts.sample.filter(stratum=usual).join(texts, "text_hash", "anti")
    texts = texts.filter(stratum=usual)
    if min(len(others), texts["position"].count()) >= _MIN_POSITIONS:
        test = ks_2samp(texts["position"], others["position"], method="asymp")
        if test.pvalue < SIGNIFICANCE and test.statistic > _MAX_KS_STATISTIC:
            return "they come from only a part of these files"
    if differ("answer"):
        return "their mix of languages differs from that of the audited posts"
    if differ("unsure"):
        return "the model is unsure of too many or too few of them"
    return "the model disputes too many or too few of their labels" if differ("disagrees", "label") else None
