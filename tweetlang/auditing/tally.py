"""What is kept of the posts as they stream by: sums, and samples of a fixed size."""

from __future__ import annotations

from collections import Counter

import numpy as np
import polars as pl

from tweetlang.auditing.crosstab import Crosstab, Sums
from tweetlang.auditing.grouping import Grouping
from tweetlang.auditing.mix import Mix
from tweetlang.classifier.spans import can_tag, shares
from tweetlang.evaluation.profile import MOST_POSTS, bands, distinct_sample
from tweetlang.evaluation.question import Question
from tweetlang.evaluation.thresholds import THRESHOLDS
from tweetlang.labels.verdicts import with_keys

EXAMPLES = 30
TIER = 5  # how many times more a text is copied than those of the tier below
RIGHT, WRONG = "right", "wrong"

_UNITS = 2**16  # into which posts without an author are dealt, so that memory does not grow with them


class Tally:
    """Every count but `wordless` is of the posts with words."""

    def __init__(self, question: Question, grouping: Grouping) -> None:
        self.question, self.grouping = question, grouping
        self.posts = self.wordless = self.unsure = self.authored = self.mixed = self.partly_right = 0
        self.mixes: Counter[tuple[str, str]] = Counter()  # mixed posts, by their pair of languages
        self.languages, self.labels = Crosstab(), Crosstab()
        self.pairs = Sums()  # by `claim`, by the code `found`, which tells `ms` from `id`, and by `answer`
        self.expected = Sums()  # by group (`row`), language (`column`) and whether the label is `lacking`
        self.edges = tuple(sorted({*THRESHOLDS, question.threshold}))
        self.scores = np.zeros(len(self.edges) + 1, np.int64)
        self.sample = self.disagreements = self.doubts = pl.DataFrame()
        self.answers = question.answers(pl.Series(question.classifier.model.languages))  # of each variety
        self._some_authors: set[int] = set()

    def add(self, part: pl.DataFrame) -> pl.DataFrame:
        """Count a table like the reader's, and return its posts with words, as the classifier sees them."""
        claim = pl.coalesce(pl.concat_str("code", "also", separator=" "), "code")
        posts = with_keys(part.with_columns(claim=claim)).filter("worded")
        self.wordless += len(part) - len(posts)
        if posts.is_empty():
            return posts
        posts = self._with_units(self._seen(posts))
        self.posts += len(posts)
        self.authored += posts["author"].count()
        self.unsure += int(posts["unsure"].sum())
        self.scores += bands(posts["score"], self.edges)
        self.pairs.add(posts.select("claim", "found", "answer", posts=pl.lit(1, pl.Int64)))
        self._share_out(posts)
        self.sample = _merged(self.sample, posts.drop("id", "key", "group", "found"), MOST_POSTS)
        self.disagreements = _merged(self.disagreements, posts.filter("disagrees"), EXAMPLES)
        self.doubts = _merged(self.doubts, posts.filter("unsure"), EXAMPLES)
        return posts

    def count(self, column: str) -> Counter[str]:
        """Posts by `claim`, `found` or `answer`, the commonest first."""
        table = self.pairs.table().drop_nulls(column).group_by(column).agg(pl.sum("posts"))
        return Counter(dict(table.sort(-pl.col("posts"), column).rows()))

    @property
    def distinct(self) -> int:
        """Posts that are not copies. Beyond the sample's size, it is told by how low the lowest lots are."""
        if len(self.sample) < MOST_POSTS:
            return len(self.sample)
        return min(self.posts, round((MOST_POSTS - 1) * 2.0**64 / self.sample["lot"][-1]))

    def _seen(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A label is not disputed if the model lacks its language, or a part of the post is in it."""
        author = pl.when(pl.col("author").is_not_null()).then(pl.col("author").hash())
        posts = posts.select(
            "id", "text", "claim", "key", author=author, group=self.grouping.groups_of(posts)
        )
        lacking = [claim for claim in posts["claim"].drop_nulls().unique() if self.question.lacks(claim)]
        is_lacking = posts["claim"].is_in(lacking).fill_null(False)
        posts, is_partly_right = self.question.ask(posts), self._partly_right(posts)
        self.partly_right += int((posts["disagrees"] & is_partly_right & ~is_lacking).sum())
        excused = is_lacking | is_partly_right
        return posts.with_columns(
            place=pl.int_range(pl.len()) + self.posts,
            lot=pl.col("key").hash(),
            lacking=is_lacking,
            excused=excused,
            disagrees=pl.col("disagrees") & ~excused,
        )

    def _partly_right(self, posts: pl.DataFrame) -> pl.Series:
        """Count the mixed posts, and say which have a real part in their label's language."""
        question, is_right = self.question, np.zeros(len(posts), bool)
        if can_tag(question.classifier):
            parts = shares(question.classifier, posts["text"])
            self.mixed += int(parts.mixed.sum())
            self.mixes.update(parts.pairs())
            real = parts.real & parts.mixed[parts.texts]
            rows, answers = parts.texts[real], question.answers(pl.Series(parts.codes[real], dtype=pl.String))
            is_right[rows[~question.disputed(posts["claim"][rows], answers).to_numpy()]] = True
        return pl.Series(is_right)

    def _with_units(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Copies join one of their authors. Where one person wrote all, the source is that person."""
        self._some_authors.update(posts["author"].drop_nulls().unique().head(2))
        unit = pl.col("lot") % _UNITS
        if len(self._some_authors) > 1:
            unit = pl.min("author").over("lot").fill_null(unit)
        copies = pl.len().over("lot")
        return posts.with_columns(unit=unit, copies=copies, tier=(copies + 0.5).log(TIER).cast(pl.Int8))

    def _share_out(self, posts: pl.DataFrame) -> None:
        def named(shared_out: pl.DataFrame) -> pl.DataFrame:
            return shared_out.select("post", "posts", column=self.answers[shared_out["variety"]])

        mix = Mix(self.question.classifier, posts["text"], posts["copies"])
        overall = named(mix.overall())
        nothing = overall.clear()
        self.expected.add(posts.select("lacking", row="group")[overall["post"]].hstack(overall.drop("post")))
        by_group = named(mix.by_group(posts["group"])) if self.grouping.by else overall
        weights = posts.select(pl.col("author").is_not_null() / pl.len().over("group", "author")).to_series()
        for_authors = named(mix.by_group(posts["group"], weights.to_numpy())) if weights.sum() else nothing
        self.languages.add(posts.with_columns(row="group", column="answer"), by_group, for_authors)

        by_label = named(mix.by_label(posts["claim"])) if posts["claim"].count() else nothing
        own = posts.select("claim", "excused")[by_label["post"]]
        is_wrong = self.question.disputed(own["claim"], by_label["column"]) & ~own["excused"]
        by_label = by_label.with_columns(column=outcome(is_wrong))
        self.labels.add(
            posts.with_columns(row="claim", column=outcome(posts["disagrees"])), by_label, nothing
        )


def outcome(is_wrong: pl.Expr | pl.Series) -> pl.Expr:
    return pl.when(is_wrong).then(pl.lit(WRONG)).otherwise(pl.lit(RIGHT))


def _merged(sample: pl.DataFrame, more: pl.DataFrame, most: int) -> pl.DataFrame:
    return detached(distinct_sample(pl.concat([sample, more]) if sample.width else more, most))


def detached(posts: pl.DataFrame) -> pl.DataFrame:
    """A copy whose strings do not keep alive the larger table that they were taken from."""
    strings = posts.select(pl.col(pl.String))
    return posts.with_columns(pl.Series(each.name, each.to_list(), pl.String) for each in strings)
