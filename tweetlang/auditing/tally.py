"""What is kept of the posts as they stream by: counts, and samples of a fixed size."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np
import polars as pl

from tweetlang.auditing.mix import Mix
from tweetlang.evaluation.profile import MOST_POSTS, bands, distinct_sample
from tweetlang.evaluation.question import Question
from tweetlang.evaluation.thresholds import THRESHOLDS
from tweetlang.labels.verdicts import with_keys

EXAMPLES = 30


class Tally:
    """Every count but `wordless` is of the posts with words."""

    def __init__(self, question: Question) -> None:
        self.question, classifier = question, question.classifier
        self._mix = Mix(classifier.model)
        self.posts = self.wordless = self.unsure = 0
        self.pairs: Counter[tuple[str | None, str]] = Counter()  # of a claim and the classifier's answer
        self.codes: Counter[str] = Counter()  # as the classifier gives them, which tells `ms` from `id`
        self.expected: defaultdict[str, float] = defaultdict(float)  # posts, by answer
        self.expected_wrong: defaultdict[str, float] = defaultdict(float)  # posts, by claim
        self.edges = tuple(sorted({*THRESHOLDS, classifier.threshold}))
        self.scores = np.zeros(len(self.edges) + 1, np.int64)
        self.sample = self.disagreements = self.doubts = pl.DataFrame()
        varieties = [str(question.answer(code)) for code in classifier.model.languages]
        self._answers = sorted(set(varieties))
        self._classes = np.array(varieties)[:, None] == self._answers

    def add(self, part: pl.DataFrame) -> pl.DataFrame:
        """Count a table like the reader's, and return its posts with words, as the classifier sees them."""
        posts = self._seen(part)
        self.wordless += len(part) - len(posts)
        if posts.is_empty():
            return posts
        self.posts += len(posts)
        self.unsure += int(posts["unsure"].sum())
        self.scores += bands(posts["score"], self.edges)
        self.codes.update(dict(posts["found"].value_counts().rows()))
        self.pairs.update({(claim, of): n for claim, of, n in posts.group_by("claim", "answer").len().rows()})
        self._add_expected(posts)
        self.sample = _merged(self.sample, posts.select("text", "claim", "lot"), MOST_POSTS)
        self.disagreements = _merged(self.disagreements, posts.filter("disagrees"), EXAMPLES)
        self.doubts = _merged(self.doubts, posts.filter("unsure"), EXAMPLES)
        return posts

    @property
    def found(self) -> Counter[str]:
        """Posts by the classifier's answer."""
        found: Counter[str] = Counter()
        for (_, answer), posts in self.pairs.items():
            found[answer] += posts
        return found

    @property
    def labelled(self) -> int:
        return sum(posts for (claim, _), posts in self.pairs.items() if claim)

    @property
    def disagreeing(self) -> int:
        agrees = self.question.agrees
        return sum(posts for (claim, of), posts in self.pairs.items() if claim and not agrees(claim, of))

    @property
    def distinct(self) -> int:
        """Posts that are not copies. Beyond the sample's size, it is told by how low the lowest lots are."""
        if len(self.sample) < MOST_POSTS:
            return len(self.sample)
        return min(self.posts, round((MOST_POSTS - 1) * 2.0**64 / self.sample["lot"][-1]))

    def _seen(self, part: pl.DataFrame) -> pl.DataFrame:
        claim = pl.coalesce(pl.concat_str("code", "also", separator=" "), "code")
        posts = with_keys(part.select("id", "text", claim=claim)).filter("worded")
        posts = self.question.ask(posts).with_row_index("place")
        return posts.with_columns(place=pl.col("place").cast(pl.Int64) + self.posts, lot=pl.col("key").hash())

    def _add_expected(self, posts: pl.DataFrame) -> None:
        overall, by_claim = self._mix.count(posts, self._classes)
        for answer, count in zip(self._answers, overall.tolist(), strict=True):
            self.expected[answer] += count
        for claim, counts in by_claim.items():
            wrong = [not self.question.agrees(claim, answer) for answer in self._answers]
            self.expected_wrong[claim] += float(counts[wrong].sum())


def _merged(sample: pl.DataFrame, more: pl.DataFrame, most: int) -> pl.DataFrame:
    return detached(distinct_sample(pl.concat([sample, more]) if sample.width else more, most))


def detached(posts: pl.DataFrame) -> pl.DataFrame:
    """A copy whose strings do not keep alive the larger table that they were taken from."""
    return pl.DataFrame(posts.to_dict(as_series=False), posts.schema)
