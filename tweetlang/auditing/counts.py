"""Classify a collection of posts one batch at a time, and keep the sums and samples that an audit needs.

An audit estimates each language's share of the collection (the *dump*), and how often the posts' labels are
wrong. Only running sums and a few small samples are kept, so the dump may be larger than memory.

- A post's *label* is the language field that it came with, which may name several languages. The label is
  *disputed* if the classifier contradicts it.
- A *group* holds the posts that share a value of the option `--by`, such as a month.
- A text's *key* is its normalised words. Posts with the same key are *copies*, as retweets are.
- A *judged* text is one whose true language is known, from a gold file or from a person's review.
- A *mixed* post is code-switched. A *part* of it is all of its words in one language. A part is *substantial*
  if it is long enough to be more than a loan word (see `classifier.shares`).
- A *cluster* holds posts that are not independent, usually those of one author. The confidence intervals
  treat the dump as a cluster sample.
- A *stratum* holds texts with about the same number of copies. The classifier's error rates are measured
  within each stratum, because much-copied texts are not typical of the rest.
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

EXAMPLES = 30  # How many disputed posts, and how many uncertain ones, the audit's HTML report quotes.
STRATUM_RATIO = 5  # The strata hold the texts with 1 to 4 copies, 5 to 24, 25 to 124, and so on.
RIGHT, WRONG = "right", "wrong"  # The two outcomes for a label.

_MAX_CLUSTERS = 2**16  # Posts without an author are hashed into this many clusters, to bound the memory.
# The columns by which the posts are counted. `found` is the language code that the classifier gave. `answer`
# is that code as it is scored: close relatives are merged, as Malay is with Indonesian, and an audit of
# English alone has just `en` and `not-en`. `unsure` marks an answer with a probability under 0.9, and
# `disagrees` a disputed label.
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
    """The sums and samples of a dump. Posts without words are counted in `wordless`, and nowhere else.

    `checker` wraps the classifier, and compares its answers with labels. `grouping` assigns posts to groups.
    `judged` has the keys of the judged texts.
    """

    def __init__(self, checker: LabelChecker, grouping: Grouping, judged: list[str]) -> None:
        self.checker, self.grouping, self._judged = checker, grouping, judged
        self.posts = self.wordless = 0
        self.mixed_pairs: Counter[str] = Counter()  # Mixed posts by their pair of languages, such as "en es".
        # The number of posts by `_ANSWER_KEYS`. Judged texts also keep their `text_hash` and `position`.
        self.answers = RunningSums()
        # These three hold expected numbers of posts, which are sums of the probabilities from `Posterior`.
        # Each is a cross-tabulation in long form, whose fields `row` and `column` name a cell:
        # - `from_text`: groups by languages, with probabilities from the texts alone.
        # - `by_group`: groups by languages, with probabilities that also use labels, authors and groups.
        # - `by_label`: labels by RIGHT or WRONG, with probabilities that also use labels and authors.
        self.from_text, self.by_group, self.by_label = RunningSums(), RunningSums(), RunningSums()
        # Random samples of distinct texts: of all posts, of the disputed ones and of the uncertain ones.
        self.sample = self.disputed = self.unsure = pl.DataFrame()
        # The `answer` for each of the model's output classes. A language may have a class for each script.
        self.class_answers = checker.answers(pl.Series(checker.classifier.model.languages))
        self._some_authors: set[int] = set()  # Enough of them to tell whether there is more than one.

    def add(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Count a batch of posts. Return those that have words, with the classifier's answers added."""
        # The label joins all the language codes that the post came with. `with_keys` adds `key` and `worded`.
        posts = with_keys(batch.with_columns(label=ALL_CODES)).filter("worded")
        self.wordless += len(batch) - len(posts)
        if posts.is_empty():
            return posts
        posts = self._with_clusters(self._classified(posts))
        self.posts += len(posts)
        # Judged texts keep their hash and first position, so that they can be looked up later. For all other
        # texts these two columns are null, so that summing merges their rows and the table stays small.
        if_judged = pl.when(pl.col("key").is_in(self._judged))
        identity = if_judged.then(pl.min("position").over("text_hash")), if_judged.then("text_hash")
        self.answers.add(posts.select(*_ANSWER_KEYS, *identity, posts=pl.lit(1, pl.Int64)))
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
        """Add the classifier's answers (see `LabelChecker.classify`), each post's `group`, and these columns.

        - `author` is replaced by its hash.
        - `position` is the post's index among all the dump's posts that have words.
        - `text_hash` is the hash of its key.
        - `lacking` says that its label names a language that the model does not know.
        - `names_a_part` says that the post is mixed, and its label names the language of a substantial part.
        - `disagrees` marks a disputed label. It is false if `lacking` or `names_a_part` is true.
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
        # Find the substantial parts of mixed posts, and then the posts whose label allows one of them. For
        # each part, `parts.texts` has its row in `posts`, `parts.codes` its language, and `parts.real` says
        # whether it is substantial. `parts.mixed` has a value for each post.
        real = parts.real & parts.mixed[parts.texts]
        rows, answers = parts.texts[real], checker.answers(pl.Series(parts.codes[real], dtype=pl.String))
        is_named[rows[~checker.disputed(posts["label"][rows], answers).to_numpy()]] = True
        return posts.with_columns(mixed=parts.mixed, names_a_part=is_named)

    def _with_clusters(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Add each post's `cluster`, its number of `copies`, and the `stratum` that follows from that.

        A cluster is normally an author. The copies of a text are not independent either, so they all go to
        the cluster of one of their authors. Where the author is unknown, or the dump has shown only one
        author so far, the text's hash decides the cluster. Copies are counted within this batch only.
        """
        self._some_authors.update(posts["author"].drop_nulls().unique().head(2))
        cluster = pl.col("text_hash") % _MAX_CLUSTERS
        if len(self._some_authors) > 1:
            cluster = pl.min("author").over("text_hash").fill_null(cluster)
        copies = pl.len().over("text_hash")
        # The stratum is the logarithm of `copies`, rounded down. Adding 0.5 ensures that floating-point error
        # cannot put an exact power, such as 125, into the stratum below.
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

        # `table` has a row for each labelled post and each language that it may be in. A row's probability
        # counts as WRONG if the label rules out that language, unless the model lacks the label's language.
        table = joined(by_label, "cluster", "lacking", "names_a_part", row="label").drop_nulls("row")
        is_other = self.checker.disputed(table["row"], table["column"]) & ~table["lacking"]
        # A label that names a substantial part of a mixed post counts as right, and is marked `partly_right`.
        column, partly = right_or_wrong(is_other & ~table["names_a_part"]), is_other & table["names_a_part"]
        self.by_label.add(table.select("row", "cluster", "posts", column=column, partly_right=partly))


def right_or_wrong(is_wrong: pl.Expr | pl.Series) -> pl.Expr:
    """Return WRONG where `is_wrong` is true, and RIGHT elsewhere."""
    return pl.when(is_wrong).then(pl.lit(WRONG)).otherwise(pl.lit(RIGHT))


def _merged(sample: pl.DataFrame, more: pl.DataFrame, size: int) -> pl.DataFrame:
    """Update a random sample of `size` distinct texts with more posts, by keeping the lowest hashes."""
    return detached(distinct_sample(pl.concat([sample, more]) if sample.width else more, size))


def detached(posts: pl.DataFrame) -> pl.DataFrame:
    """Return the table with its strings copied, so that keeping it does not keep its source alive.

    In polars, the strings of a filtered table are views that keep the whole original's buffers in memory.
    """
    strings = posts.select(pl.col(pl.String))
    return posts.with_columns(pl.Series(each.name, each.to_list(), pl.String) for each in strings)
