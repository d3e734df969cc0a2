"""Classify a dump part by part, and keep the sums and fixed-size samples that the audit is computed from.

A *dump* is the collection of posts under audit. A post's *claim* is the language label that it came with,
which may name several languages, and the post is *disputed* if the classifier contradicts it. A *judged* text
is one whose true language is known. For the confidence intervals, posts are grouped into *clusters* (usually
by author), and into *strata* by how often their text is copied.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tweetlang.auditing.crosstab import summed
from tweetlang.auditing.groups import Grouping
from tweetlang.auditing.posterior import Posterior
from tweetlang.classifier.spans import can_tag, shares
from tweetlang.evaluation.profile import MAX_POSTS, distinct_sample
from tweetlang.evaluation.question import Question
from tweetlang.labels.verdicts import with_keys

EXAMPLES = 30  # How many disputed posts, and how many uncertain ones, the page quotes.
STRATUM_RATIO = 5  # The texts of a stratum are copied this many times more often than those of the one below.
RIGHT, WRONG = "right", "wrong"

_MAX_CLUSTERS = 2**16  # Posts without an author are hashed into this many clusters, to bound the memory.
# `found` is the code that the classifier gave. `answer` is that code as it is scored, such as `id` for `ms`.
_ANSWER_KEYS = ("group", "claim", "stratum", "found", "answer", "unsure", "disagrees", "mixed")


class RunningSums:
    """Sums `posts` for each combination of the other columns, over all the tables that are added."""

    def __init__(self) -> None:
        self._tables: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        """Add a table. Merging the stored tables only when they have doubled keeps the work linear."""
        self._tables.append(summed(table.cast({pl.String: pl.Categorical})))
        if sum(map(len, self._tables)) > 2 * len(self._tables[0]):
            self._tables = [summed(pl.concat(self._tables))]

    def table(self) -> pl.DataFrame:
        return summed(pl.concat(self._tables)).cast({pl.Categorical: pl.String})


class Counts:
    """What an audit remembers of a dump. Everything but `wordless` is about the posts that have words.

    `judged` has the keys (the normalised words) of the texts whose true language is known.
    """

    def __init__(self, question: Question, grouping: Grouping, judged: pl.Series) -> None:
        self.question, self.grouping, self._judged = question, grouping, judged.implode()
        self.posts = self.wordless = 0
        self.mixed_pairs: Counter[tuple[str, str]] = Counter()
        # The classifier's answers, by `_ANSWER_KEYS`. Judged texts also keep `text_hash` and `position`.
        self.answers = RunningSums()
        # The expected posts in each language (`column`) and group (`row`), from the text alone.
        self.from_text = RunningSums()
        # Expected posts in the form that `crosstab.estimate` takes.
        self.by_cluster, self.by_author, self.by_label = RunningSums(), RunningSums(), RunningSums()
        # Random samples of distinct texts: of all posts, of the disputed ones and of the uncertain ones.
        self.sample = self.disputed = self.unsure = pl.DataFrame()
        self.variety_answers = question.answers(pl.Series(question.classifier.model.languages))
        self._some_authors: set[int] = set()  # Enough of them to tell whether there is more than one.

    def add(self, part: pl.DataFrame) -> pl.DataFrame:
        """Count a table from the reader. Return its posts that have words, with the classifier's answers."""
        claim = pl.coalesce(pl.concat_str("code", "also", separator=" "), "code")
        posts = with_keys(part.with_columns(claim=claim)).filter("worded")
        self.wordless += len(part) - len(posts)
        if posts.is_empty():
            return posts
        posts = self._with_clusters(self._classified(posts))
        self.posts += len(posts)
        if_judged = pl.when(pl.col("key").is_in(self._judged))
        of_judged = if_judged.then(pl.min("position").over("text_hash")), if_judged.then("text_hash")
        self.answers.add(posts.select(*_ANSWER_KEYS, *of_judged, posts=pl.lit(1, pl.Int64)))
        self._add_expected(posts)
        self.sample = _merged(self.sample, posts.drop("id", "key", "group", "found"), MAX_POSTS)
        self.disputed = _merged(self.disputed, posts.filter("disagrees"), EXAMPLES)
        self.unsure = _merged(self.unsure, posts.filter("unsure"), EXAMPLES)
        return posts

    def posts_by(self, column: str) -> Counter[Any]:
        """Count the posts by one of `_ANSWER_KEYS`, with the commonest value first."""
        table = summed(self.answers.table().select(column, "posts")).drop_nulls()
        return Counter(dict(table.sort(-pl.col("posts"), column).rows()))

    @property
    def distinct(self) -> int:
        """The number of distinct texts. Above the sample's size, a k-minimum-values sketch estimates it."""
        if len(self.sample) < MAX_POSTS:
            return len(self.sample)
        return min(self.posts, round((MAX_POSTS - 1) * 2.0**64 / self.sample["text_hash"][-1]))

    def _classified(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add the classifier's answers.

        A label is not disputed if the model does not know its language (the column `lacking`), or if it names
        the language of a substantial part of a mixed post (`names_a_part`).
        """
        author = pl.when(pl.col("author").is_not_null()).then(pl.col("author").hash())
        posts = posts.select(
            "id", "text", "claim", "key", "worded", author=author, group=self.grouping.keys_of(posts)
        )
        lacking = [claim for claim in posts["claim"].drop_nulls().unique() if self.question.lacks(claim)]
        is_lacking = pl.col("claim").is_in(lacking).fill_null(False)
        return self._with_parts(self.question.ask(posts)).with_columns(
            position=pl.int_range(pl.len()) + self.posts,
            text_hash=pl.col("key").hash(),
            lacking=is_lacking,
            disagrees=pl.col("disagrees") & ~is_lacking & ~pl.col("names_a_part"),
        )

    def _with_parts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add the columns `mixed` (the post is code-switched) and `names_a_part` (see `_classified`)."""
        question, is_named = self.question, np.zeros(len(posts), bool)
        if not can_tag(question.classifier):
            return posts.with_columns(mixed=False, names_a_part=False)
        parts = shares(question.classifier, posts["text"])
        self.mixed_pairs.update(parts.pairs())
        real = parts.real & parts.mixed[parts.texts]
        rows, answers = parts.texts[real], question.answers(pl.Series(parts.codes[real], dtype=pl.String))
        is_named[rows[~question.disputed(posts["claim"][rows], answers).to_numpy()]] = True
        return posts.with_columns(mixed=parts.mixed, names_a_part=is_named)

    def _with_clusters(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add each post's `cluster`, its number of `copies`, and the `stratum` that follows from that.

        A cluster is an author, and the copies of a text all join one of their authors. In one person's
        archive, and where the author is unknown, a cluster is a distinct text.
        """
        self._some_authors.update(posts["author"].drop_nulls().unique().head(2))
        cluster = pl.col("text_hash") % _MAX_CLUSTERS
        if len(self._some_authors) > 1:
            cluster = pl.min("author").over("text_hash").fill_null(cluster)
        copies = pl.len().over("text_hash")
        stratum = (copies + 0.5).log(STRATUM_RATIO).cast(pl.Int8)
        return posts.with_columns(cluster=cluster, copies=copies, stratum=stratum)

    def _add_expected(self, posts: pl.DataFrame) -> None:
        """Add the posts' language probabilities to the running sums."""

        def joined(entries: pl.DataFrame, *columns: str, row: str) -> pl.DataFrame:
            own = posts.select(*columns, row=row)[entries["post"]]
            return own.with_columns(entries["posts"], column=self.variety_answers[entries["variety"]])

        posterior = Posterior(self.question.classifier, posts["text"], posts["copies"])
        from_text, by_label, by_group = posterior.estimate(posts)
        self.from_text.add(joined(from_text, "lacking", row="group"))
        self.by_cluster.add(joined(by_group, "cluster", row="group"))
        self.by_author.add(joined(by_group, "author", row="group").drop_nulls())

        table = joined(by_label, "cluster", "lacking", "names_a_part", row="claim").drop_nulls("row")
        is_other = self.question.disputed(table["row"], table["column"]) & ~table["lacking"]
        column, partly = right_or_wrong(is_other & ~table["names_a_part"]), is_other & table["names_a_part"]
        self.by_label.add(table.select("row", "cluster", "posts", column=column, partly_right=partly))


def right_or_wrong(is_wrong: pl.Expr | pl.Series) -> pl.Expr:
    """Name the column of the table of labels that each post belongs in."""
    return pl.when(is_wrong).then(pl.lit(WRONG)).otherwise(pl.lit(RIGHT))


def _merged(sample: pl.DataFrame, more: pl.DataFrame, size: int) -> pl.DataFrame:
    return detached(distinct_sample(pl.concat([sample, more]) if sample.width else more, size))


def detached(posts: pl.DataFrame) -> pl.DataFrame:
    """Copy the strings, which as views would keep the buffers of a much larger table alive."""
    strings = posts.select(pl.col(pl.String))
    return posts.with_columns(pl.Series(each.name, each.to_list(), pl.String) for each in strings)
