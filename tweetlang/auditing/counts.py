"""Classify a collection of posts one table at a time, and keep the sums and samples that an audit needs.

An audit estimates each language's share of the collection (the *dump*), and how often its labels are wrong.
No post is kept beyond those small samples, so the dump may be larger than memory.

A post's *label* is the language field that it came with, which may name several languages. The label is
*disputed* if the classifier contradicts it. A *judged* text is one whose true language is known. A *group*
holds the posts that share a value of `--by`, such as a month. A *mixed* post is code-switched, and its
*parts* are what it has of each language.

For the confidence intervals, posts are divided in two ways. A *cluster* holds posts that are not independent,
usually those of one author. A *stratum* holds texts that are copied about equally often.
"""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from tweetlang.auditing.crosstab import summed
from tweetlang.auditing.groups import Grouping
from tweetlang.auditing.posterior import Posterior
from tweetlang.classifier import spans
from tweetlang.evaluation.label_check import ALL_CODES, LabelChecker
from tweetlang.evaluation.profile import MAX_POSTS, distinct_sample
from tweetlang.labels.verdicts import with_keys

EXAMPLES = 30  # How many disputed posts, and how many uncertain ones, the page quotes.
STRATUM_RATIO = 5  # The texts of a stratum are copied this many times more often than those of the one below.
RIGHT, WRONG = "right", "wrong"

_MAX_CLUSTERS = 2**16  # Posts without an author are hashed into this many clusters, to bound the memory.
# `found` is the code that the classifier gave. `answer` is that code as it is scored, such as `id` for `ms`.
_ANSWER_KEYS = ("group", "label", "stratum", "found", "answer", "unsure", "disagrees", "mixed")


class RunningSums:
    """Sums the column `posts` for each combination of the other columns, over all the added tables."""

    def __init__(self) -> None:
        self._tables: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        """Add a table. Merging the stored tables only when they have doubled keeps the work linear."""
        self._tables.append(summed(table.cast({pl.String: pl.Categorical})))
        if sum(map(len, self._tables)) > 2 * len(self._tables[0]):
            self._tables = [summed(pl.concat(self._tables))]

    def table(self) -> pl.DataFrame:
        """Return the sums so far."""
        return summed(pl.concat(self._tables)).cast({pl.Categorical: pl.String})


class Counts:
    """What an audit remembers of a dump. Everything but `wordless` is about the posts that have words.

    `judged` has the keys of the texts whose true language is known. A text's key is its normalised words.
    """

    def __init__(self, checker: LabelChecker, grouping: Grouping, judged: list[str]) -> None:
        self.checker, self.grouping, self._judged = checker, grouping, judged
        self.posts = self.wordless = 0
        self.mixed_pairs: Counter[str] = Counter()  # Code-switched posts, by a pair such as "en es".
        # The number of posts by `_ANSWER_KEYS`. Judged texts also keep their `text_hash` and `position`.
        self.answers = RunningSums()
        # These three hold expected numbers of posts, which are sums of probabilities, by `row` and `column`.
        # In the first two, a row is a group and a column a language. `from_text` ignores labels, authors and
        # groups, and `by_group` uses them. In `by_label`, a row is a label and a column is RIGHT or WRONG.
        self.from_text, self.by_group, self.by_label = RunningSums(), RunningSums(), RunningSums()
        # Random samples of distinct texts: of all posts, of the disputed ones and of the uncertain ones.
        self.sample = self.disputed = self.unsure = pl.DataFrame()
        # The answer for each of the model's classes. Several may be one language, as in different scripts.
        self.class_answers = checker.answers(pl.Series(checker.classifier.model.languages))
        self._some_authors: set[int] = set()  # Enough of them to tell whether there is more than one.

    def add(self, part: pl.DataFrame) -> pl.DataFrame:
        """Count a table from the reader. Return its posts that have words, with the classifier's answers."""
        posts = with_keys(part.with_columns(label=ALL_CODES)).filter("worded")
        self.wordless += len(part) - len(posts)
        if posts.is_empty():
            return posts
        posts = self._with_clusters(self._classified(posts))
        self.posts += len(posts)
        # Only judged texts keep their hash and first position. The others get nulls, so that their rows can
        # be summed.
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
        # The sample holds the k smallest 64-bit hashes, in order. The estimate is k - 1 divided by the last
        # of them, as a fraction of the range of hashes.
        return min(self.posts, round((MAX_POSTS - 1) * 2.0**64 / self.sample["text_hash"][-1]))

    def _classified(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add the classifier's answers.

        The column `disagrees` marks the disputed labels. A label is not disputed if the model does not know
        its language (the column `lacking`), or if it names the language of a substantial part of a mixed post
        (`names_a_part`). `position` is the post's index among all the dump's posts that have words.
        """
        author = pl.when(pl.col("author").is_not_null()).then(pl.col("author").hash())
        group = self.grouping.keys_of(posts)
        posts = posts.select("id", "text", "label", "key", "worded", author=author, group=group)
        lacking = [label for label in posts["label"].drop_nulls().unique() if self.checker.lacks(label)]
        is_lacking = pl.col("label").is_in(lacking).fill_null(False)
        return self._with_parts(self.checker.classify(posts)).with_columns(
            position=pl.int_range(pl.len()) + self.posts,
            text_hash=pl.col("key").hash(),
            lacking=is_lacking,
            disagrees=pl.col("disagrees") & ~is_lacking & ~pl.col("names_a_part"),
        )

    def _with_parts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add the columns `mixed` (the post is code-switched) and `names_a_part` (see `_classified`)."""
        checker, is_named = self.checker, np.zeros(len(posts), bool)
        parts = spans.parts(checker.classifier, posts["text"])
        self.mixed_pairs.update({" ".join(pair): count for pair, count in parts.pairs().items()})
        # Find the substantial parts of mixed posts, and then the posts whose label allows one of them.
        # `parts.texts` has each part's row in `posts`, and `parts.real` says whether the part is substantial.
        real = parts.real & parts.mixed[parts.texts]
        rows, answers = parts.texts[real], checker.answers(pl.Series(parts.codes[real], dtype=pl.String))
        is_named[rows[~checker.disputed(posts["label"][rows], answers).to_numpy()]] = True
        return posts.with_columns(mixed=parts.mixed, names_a_part=is_named)

    def _with_clusters(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add each post's `cluster`, its number of `copies`, and the `stratum` that follows from that.

        A cluster is normally an author. The copies of a text are not independent either, so they all go to
        the cluster of one of their authors. Where the author is unknown, or the dump has shown only one
        author so far, the text's hash decides the cluster. Copies are counted within this table only.
        """
        self._some_authors.update(posts["author"].drop_nulls().unique().head(2))
        cluster = pl.col("text_hash") % _MAX_CLUSTERS
        if len(self._some_authors) > 1:
            cluster = pl.min("author").over("text_hash").fill_null(cluster)
        copies = pl.len().over("text_hash")
        # The stratum is the logarithm rounded down. The 0.5 keeps exact powers clear of rounding errors.
        stratum = (copies + 0.5).log(STRATUM_RATIO).cast(pl.Int8)
        return posts.with_columns(cluster=cluster, copies=copies, stratum=stratum)

    def _add_expected(self, posts: pl.DataFrame) -> None:
        """Add the posts' language probabilities to the running sums."""

        def joined(entries: pl.DataFrame, *columns: str, row: str) -> pl.DataFrame:
            """Turn `Posterior`'s (post, class) probabilities into a table for `RunningSums`.

            `posts` is the probability, and `column` is the class's language. `row` and the other `columns`
            are copied from the post.
            """
            own = posts.select(*columns, row=row)[entries["post"]]
            return own.with_columns(entries["posts"], column=self.class_answers[entries["class"]])

        posterior = Posterior(self.checker.classifier, posts["text"], posts["copies"])
        from_text, by_label, by_group = posterior.estimate(posts)
        self.from_text.add(joined(from_text, "lacking", row="group"))
        self.by_group.add(joined(by_group, "cluster", "author", row="group"))

        # A label is wrong to the extent that the post is in a language which the label rules out.
        table = joined(by_label, "cluster", "lacking", "names_a_part", row="label").drop_nulls("row")
        is_other = self.checker.disputed(table["row"], table["column"]) & ~table["lacking"]
        # A label that names a substantial part of a mixed post counts as right, and is marked `partly_right`.
        column, partly = right_or_wrong(is_other & ~table["names_a_part"]), is_other & table["names_a_part"]
        self.by_label.add(table.select("row", "cluster", "posts", column=column, partly_right=partly))


def right_or_wrong(is_wrong: pl.Expr | pl.Series) -> pl.Expr:
    """Return WRONG where `is_wrong` is true, and RIGHT elsewhere."""
    return pl.when(is_wrong).then(pl.lit(WRONG)).otherwise(pl.lit(RIGHT))


def _merged(sample: pl.DataFrame, more: pl.DataFrame, size: int) -> pl.DataFrame:
    """Update a random sample of `size` distinct texts with more posts."""
    return detached(distinct_sample(pl.concat([sample, more]) if sample.width else more, size))


def detached(posts: pl.DataFrame) -> pl.DataFrame:
    """Copy the strings, which as views would keep the buffers of a much larger table alive."""
    strings = posts.select(pl.col(pl.String))
    return posts.with_columns(pl.Series(each.name, each.to_list(), pl.String) for each in strings)
