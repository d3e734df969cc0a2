"""Posts whose language is known, from gold or from verdicts, and whether they are a random sample."""

from __future__ import annotations

import polars as pl

from tweetlang.auditing.tally import Tally, detached
from tweetlang.evaluation.question import Question
from tweetlang.labels.sampling import drawn, kept_posts, shuffled
from tweetlang.labels.verdicts import Verdict, apply_verdicts, bearing_on, with_keys
from tweetlang.languages import ALL, NOT, name
from tweetlang.runtime.errors import TweetlangError

SUSPECT = 0.001  # the p-value below which posts are not taken for a random sample
LEAST_PRESENT = 0.95  # of the gold posts, which the dump must hold for them to be a sample of it
_LOOK_AHEAD = 20  # posts kept of a queue for each verdict, as copies take their turns too


class Gold:
    def __init__(self, question: Question, posts: pl.DataFrame, is_random: bool) -> None:
        """`is_random` is the user's word that they were drawn at random from the same source as the dump."""
        posts = posts.drop_nulls("code")
        truth = question.answers(posts["code"])
        if truth.null_count():
            other = posts["code"].filter(truth.is_null())[0].removeprefix(NOT)
            remedy = f"Add --language {other}" if question.target == ALL else "Use other gold"
            raise TweetlangError(
                f"The gold says of {truth.null_count():,} posts only that they are not {name(other)}. "
                f"{remedy}."
            )
        if posts.is_empty():
            raise TweetlangError(
                "No gold post has a language. If a field holds one, name it with --gold-label."
            )
        self.posts = question.ask(with_keys(posts.select("text", truth=truth, claim=pl.lit(None, pl.String))))
        self._question, self._is_random = question, is_random
        self._met = pl.DataFrame(
            schema={"key": pl.String, "claim": pl.String, "place": pl.Int64, "times": pl.Int64}
        )

    def notice(self, posts: pl.DataFrame) -> None:
        met = posts.filter(pl.col("key").is_in(self.posts["key"].implode()))
        both = pl.concat([self._met, met.select("key", "claim", "place", times=pl.lit(1, pl.Int64))])
        # Copies may differ in their labels, and nothing says which of them the gold post is.
        claim = pl.when(pl.col("claim").n_unique() == 1).then(pl.col("claim").first())
        self._met = detached(both.group_by("key").agg(claim, pl.col("place").first(), pl.col("times").sum()))

    def sample(self, tally: Tally) -> tuple[pl.DataFrame, str | None]:
        """The posts with words, and why they cannot be a random sample of the dump, if so."""
        posts = (
            self.posts.filter("worded").drop("claim").join(self._met, "key", "left", maintain_order="left")
        )
        posts = posts.with_columns(
            place=pl.when(pl.col("times") == 1).then("place"),
            inside=pl.col("times").count() >= LEAST_PRESENT * len(posts),
            disagrees=self._question.disputed(posts["claim"], posts["answer"]),
        )
        if posts.is_empty():
            return posts, "they have no words"
        if not posts["inside"].all():
            if self._is_random:  # what the dump holds of them are the copies of popular posts
                posts = posts.with_columns(claim=None, place=None)
                return posts, _unlike(posts, tally)
            present = posts["times"].count()
            advice = "if they were drawn at random from the same source, add --gold-is-random"
            return posts, f"{'only ' * bool(present)}{present:,} of them are in these files ({advice})"
        return posts, _unlike(posts, tally)


class Verdicts:
    """Keeps the judged posts, and the first posts of the review page's two random queues."""

    def __init__(self, question: Question, verdicts: list[Verdict]) -> None:
        self._question, self.verdicts = question, verdicts
        self._judged = pl.DataFrame(
            [(each.id, each.text) for each in verdicts], {"id": pl.String, "text": pl.String}, orient="row"
        ).pipe(with_keys)
        self._posts = pl.DataFrame()

    def notice(self, posts: pl.DataFrame) -> None:
        posts = pl.concat([self._posts, posts]) if self._posts.width else posts
        own, most = posts.join(self._judged, ["id", "key"], "semi"), _LOOK_AHEAD * (len(self.verdicts) + 50)
        firsts = [queue.head(most).select(posts.columns) for queue in self._queues(posts)]
        self._posts = detached(pl.concat([own, *firsts]).unique("place").sort("place"))

    def sample(self, tally: Tally) -> tuple[pl.DataFrame, str | None]:
        """The posts judged in the queue `sample`, and why they are no sample of this dump, if so."""
        posts = self._applied().filter(queue="sample")
        return posts, _unlike(posts, tally) if len(posts) else None

    def kept(self) -> pl.DataFrame:
        """The judged posts that the queue of kept posts has reached."""
        posts, target = self._applied(), self._question.target
        if target == ALL:
            return posts.clear()
        done = pl.col("key").is_in(bearing_on(self.verdicts, self._posts, target)["key"].implode())
        return posts.join(drawn(self._queues(self._posts)[1], done), "place", "semi")

    def _queues(self, posts: pl.DataFrame) -> list[pl.DataFrame]:
        classifier = self._question.classifier
        return [
            shuffled(posts),
            *([] if classifier.target == ALL else [kept_posts(posts, classifier.threshold)]),
        ]

    def _applied(self) -> pl.DataFrame:
        posts = self._posts.join(apply_verdicts(self.verdicts, self._posts, self._question.target), "id")
        return posts.with_columns(truth=self._question.answers(posts["language"]), inside=True).sort("place")


def _unlike(sample: pl.DataFrame, tally: Tally) -> str | None:
    """Randomness cannot be proved, but the usual ways of lacking it show."""
    from scipy.stats import binom, kstest

    def differ(seen: list[int], of: int, shares: list[float]) -> bool:
        tail = min(binom.cdf(seen, of, shares).min(), binom.sf([n - 1 for n in seen], of, shares).min())
        return bool(2 * tail * len(seen) < SUSPECT)

    places = sample["place"].drop_nulls()
    if len(places):
        test = kstest((places + 0.5) / tally.posts, "uniform")
        # Gold posts that have copies have no one place, and without them the rest need not lie evenly.
        if test.pvalue < SUSPECT and test.statistic > 1 - len(places) / len(sample):
            return "they come from only a part of these files"
    found, drawn_by_answer = tally.found, dict(sample["answer"].value_counts().rows())
    shares = [posts / tally.posts for posts in found.values()]
    if differ([drawn_by_answer.get(answer, 0) for answer in found], len(sample), shares):
        return "their mix of languages is not that of these files"
    if differ([int(sample["unsure"].sum())], len(sample), [tally.unsure / tally.posts]):
        return "the model is unsure of too many or too few of them"
    labelled = sample.drop_nulls("claim")
    if len(labelled) and differ(
        [int(labelled["disagrees"].sum())], len(labelled), [tally.disagreeing / tally.labelled]
    ):
        return "the model disputes too many or too few of their labels"
    return None
