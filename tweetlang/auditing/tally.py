"""What is kept of the posts as they stream by: sums, and samples of a fixed size."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tweetlang.auditing.crosstab import summed
from tweetlang.auditing.groups import Grouping
from tweetlang.auditing.mix import Mix
from tweetlang.classifier.spans import can_tag, shares
from tweetlang.evaluation.profile import MOST_POSTS, distinct_sample
from tweetlang.evaluation.question import Question
from tweetlang.labels.verdicts import with_keys

EXAMPLES = 30
TIER = 5  # how many times more a text is copied than those of the tier below
RIGHT, WRONG = "right", "wrong"

_UNITS = 2**16  # into which posts without an author are dealt, so that memory does not grow with them
# What copies of a text may differ in. `found` is the code behind an `answer`, and tells `ms` from `id`.
_SAID = ("group", "claim", "tier", "found", "answer", "unsure", "disagrees", "mixed", "partly_right")


class Sums:
    """The sum of `posts` for each value of the other columns, over all the tables that were added."""

    def __init__(self) -> None:
        self._tables: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        self._tables.append(summed(table.cast({pl.String: pl.Categorical})))
        if sum(map(len, self._tables)) > 2 * len(self._tables[0]):
            self._tables = [summed(pl.concat(self._tables))]

    def table(self) -> pl.DataFrame:
        return summed(pl.concat(self._tables)).cast({pl.Categorical: pl.String})


class Tally:
    """Every count but `wordless` is of the posts with words."""

    def __init__(self, question: Question, grouping: Grouping, judged: pl.Series) -> None:
        """`judged` has the keys of the texts whose language is known."""
        self.question, self.grouping, self._judged = question, grouping, judged.implode()
        self.posts = self.wordless = 0
        self.mixes: Counter[tuple[str, str]] = Counter()  # mixed posts, by their pair of languages
        self.said = Sums()  # by `_SAID` and, for a judged text, its `lot` and first `place`
        self.expected = Sums()  # by group (`row`), language (`column`) and whether the label is `lacking`
        self.languages, self.authors, self.labels = Sums(), Sums(), Sums()  # for `crosstab.estimate`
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
        judged = pl.when(pl.col("key").is_in(self._judged))
        first_place = judged.then(pl.min("place").over("lot"))
        self.said.add(posts.select(*_SAID, first_place, lot=judged.then("lot"), posts=pl.lit(1, pl.Int64)))
        self._share_out(posts)
        self.sample = _merged(self.sample, posts.drop("id", "key", "group", "found"), MOST_POSTS)
        self.disagreements = _merged(self.disagreements, posts.filter("disagrees"), EXAMPLES)
        self.doubts = _merged(self.doubts, posts.filter("unsure"), EXAMPLES)
        return posts

    def count(self, column: str) -> Counter[Any]:
        """Posts by a column of `said`, the commonest first."""
        table = summed(self.said.table().select(column, "posts")).drop_nulls()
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
            "id", "text", "claim", "key", "worded", author=author, group=self.grouping.groups_of(posts)
        )
        lacking = [claim for claim in posts["claim"].drop_nulls().unique() if self.question.lacks(claim)]
        is_lacking = pl.col("claim").is_in(lacking).fill_null(False)
        excused = is_lacking | pl.col("has_part")
        return self._with_parts(self.question.ask(posts)).with_columns(
            place=pl.int_range(pl.len()) + self.posts,
            lot=pl.col("key").hash(),
            lacking=is_lacking,
            excused=excused,
            disagrees=pl.col("disagrees") & ~excused,
            partly_right=pl.col("disagrees") & excused & ~is_lacking,
        )

    def _with_parts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Whether each post is `mixed`, and `has_part` in its label's language that is a real one."""
        question, has_part = self.question, np.zeros(len(posts), bool)
        if not can_tag(question.classifier):
            return posts.with_columns(mixed=False, has_part=False)
        parts = shares(question.classifier, posts["text"])
        self.mixes.update(parts.pairs())
        real = parts.real & parts.mixed[parts.texts]
        rows, answers = parts.texts[real], question.answers(pl.Series(parts.codes[real], dtype=pl.String))
        has_part[rows[~question.disputed(posts["claim"][rows], answers).to_numpy()]] = True
        return posts.with_columns(mixed=parts.mixed, has_part=has_part)

    def _with_units(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Copies join one of their authors. Where one person wrote all, the source is that person."""
        self._some_authors.update(posts["author"].drop_nulls().unique().head(2))
        unit = pl.col("lot") % _UNITS
        if len(self._some_authors) > 1:
            unit = pl.min("author").over("lot").fill_null(unit)
        copies = pl.len().over("lot")
        return posts.with_columns(unit=unit, copies=copies, tier=(copies + 0.5).log(TIER).cast(pl.Int8))

    def _share_out(self, posts: pl.DataFrame) -> None:
        def cells(shared_out: pl.DataFrame, *columns: str, row: str) -> pl.DataFrame:
            own = posts.select(*columns, row=row)[shared_out["post"]]
            return own.with_columns(shared_out["posts"], column=self.answers[shared_out["variety"]])

        mix = Mix(self.question.classifier, posts["text"], posts["copies"])
        by_group = overall = mix.overall()
        self.expected.add(cells(overall, "lacking", row="group"))
        if len(self._some_authors) > 1:
            author = pl.struct("group", pl.coalesce("author", pl.col("place").hash())).hash()
            by_group = mix.by_author(posts["group"], posts.select(author).to_series())
        elif self.grouping.by:
            by_group = mix.by_group(posts["group"])
        self.languages.add(cells(by_group, "unit", row="group"))
        self.authors.add(cells(by_group, "author", row="group").drop_nulls())
        if posts["claim"].count():
            table = cells(mix.by_label(posts["claim"]), "unit", "excused", row="claim").drop_nulls("row")
            is_wrong = self.question.disputed(table["row"], table["column"]) & ~table["excused"]
            self.labels.add(table.select("row", "unit", "posts", column=outcome(is_wrong)))


def outcome(is_wrong: pl.Expr | pl.Series) -> pl.Expr:
    return pl.when(is_wrong).then(pl.lit(WRONG)).otherwise(pl.lit(RIGHT))


def _merged(sample: pl.DataFrame, more: pl.DataFrame, most: int) -> pl.DataFrame:
    return detached(distinct_sample(pl.concat([sample, more]) if sample.width else more, most))


def detached(posts: pl.DataFrame) -> pl.DataFrame:
    """A copy whose strings do not keep alive the larger table that they were taken from."""
    strings = posts.select(pl.col(pl.String))
    return posts.with_columns(pl.Series(each.name, each.to_list(), pl.String) for each in strings)
