"""Posts whose language is known, from gold or from verdicts, and whether they are a random sample."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl

from tweetlang.auditing.tally import Tally, detached
from tweetlang.evaluation import evidence
from tweetlang.evaluation.question import Question
from tweetlang.labels.sampling import drawn, kept_posts, shuffled
from tweetlang.labels.verdicts import Verdict, apply_verdicts, bearing_on, read_verdicts, with_keys
from tweetlang.languages import ALL, NOT, name
from tweetlang.runtime.errors import TweetlangError

SUSPECT = 0.001  # the p-value below which posts are not taken for a random sample
LEAST_PRESENT = 0.95  # of the gold posts, which the dump must hold for them to be a sample of it
_UNEVEN = 0.1  # how far from evenly a sample may lie anyway, as a copied text has only its first place
_FEWEST_PLACES = 10  # for the approximate test of them
_LOOK_AHEAD = 20  # posts kept of a queue for each verdict, as copies take their turns too

NONE_JUDGED = pl.DataFrame(schema=dict.fromkeys(("text", "key", "truth"), pl.String))


def located(judged: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """A row for each kind of post that has a judged text, with its `truth` and how many `times`.

    `judged` has `text`, `key` and `truth`. Where it gives one text several truths, they share its posts.
    """
    judged = judged.with_columns(template=evidence.groups(judged["text"]), part=1 / pl.len().over("key"))
    texts = judged.group_by("key", "truth", maintain_order=True).agg(pl.first("template"), pl.sum("part"))
    texts = texts.with_columns(lot=pl.col("key").hash())
    rows = texts.join(tally.said.table(), "lot", "left", maintain_order="left_right")
    return rows.with_columns(times=pl.col("posts").fill_null(0) * pl.col("part"))


class Gold:
    def __init__(self, question: Question, posts: pl.DataFrame, is_random: bool) -> None:
        """`is_random` is the user's word that they were drawn at random from the same source as the dump."""
        posts = posts.drop_nulls("code")
        truth = question.answers(posts["code"])
        if truth.null_count():
            other = posts["code"].filter(truth.is_null())[0].removeprefix(NOT)
            remedy = f"Add --language {other}" if question.target == ALL else "Use other gold"
            raise TweetlangError(
                f"The gold says of {truth.null_count():,} of its posts only that they are not {name(other)}. "
                f"{remedy}."
            )
        if posts.is_empty():
            raise TweetlangError(
                "No gold post has a language. If a field holds one, name it with --gold-label."
            )
        self.posts = question.ask(with_keys(posts.select("text", truth=truth, claim=pl.lit(None, pl.String))))
        self.keys, self._is_random = self.posts["key"], is_random

    def sample(self, tally: Tally) -> tuple[pl.DataFrame, str | None]:
        """The `located` texts with words, and why they cannot be a random sample of the dump, if so."""
        posts = self.posts.filter("worded")
        rows = located(posts, tally)
        if posts.is_empty():
            return rows, "they have no words"
        present = posts["key"].is_in(rows.drop_nulls("answer")["key"].implode()).sum()
        if present >= LEAST_PRESENT * len(posts):
            rows = rows.drop_nulls("answer")
        elif self._is_random:  # what the dump holds of them are popular posts, whose labels are no sample
            answers = posts.unique("key", keep="first").select("key", "answer", "unsure")
            rows = rows.with_columns(pl.lit(None, pl.String).alias(each) for each in ("claim", "group"))
            rows = rows.update(answers, "key").with_columns(pl.col("tier").fill_null(0), place=None)
        else:
            advice = "if they were drawn at random from the same source, add --gold-is-random"
            return rows, f"these files hold {'only ' * bool(present)}{present:,} of them ({advice})"
        return rows, _unlike(rows, tally)


class Verdicts:
    """Keeps every score, the judged posts, and the first posts of the review page's two random queues."""

    def __init__(self, question: Question, verdicts: list[Verdict]) -> None:
        self._question, self.verdicts = question, verdicts
        self._judged = pl.DataFrame(
            [(each.id, each.text) for each in verdicts], {"id": pl.String, "text": pl.String}, orient="row"
        ).pipe(with_keys)
        self._posts, self.scores = pl.DataFrame(), pl.Series(dtype=pl.Float64)
        self.keys = self._judged["key"]

    @classmethod
    def read(cls, question: Question, path: Path) -> Verdicts | None:
        if not path.expanduser().exists():
            raise TweetlangError(f"There is no reviews file {path}.")
        verdicts = read_verdicts(path.expanduser())
        return cls(question, verdicts) if verdicts else None

    def notice(self, posts: pl.DataFrame) -> None:
        self.scores.append(posts["score"])
        posts = pl.concat([self._posts, posts]) if self._posts.width else posts
        own, most = posts.join(self._judged, ["id", "key"], "semi"), _LOOK_AHEAD * (len(self.verdicts) + 50)
        firsts = [queue.head(most).select(posts.columns) for queue in self._queues(posts)]
        self._posts = detached(pl.concat([own, *firsts]).unique("place").sort("place"))

    def sample(self, tally: Tally) -> tuple[pl.DataFrame, str | None]:
        """The `located` texts of the queue `sample`, and why they are no sample of this dump, if so."""
        rows = located(self.sampled(), tally)
        return rows, _unlike(rows, tally) if len(rows) else None

    def sampled(self) -> pl.DataFrame:
        return self._applied().filter(queue="sample")

    def kept(self) -> pl.DataFrame:
        """The judged posts that the queue of kept posts has reached."""
        posts, target = self._applied(), self._question.target
        if target == ALL:
            return posts.clear()
        done = pl.col("key").is_in(bearing_on(self.verdicts, self._posts, target)["key"].implode())
        return posts.join(drawn(self._queues(self._posts)[1], done), "place", "semi")

    def _queues(self, posts: pl.DataFrame) -> list[pl.DataFrame]:
        question = self._question
        return [shuffled(posts), *([] if question.target == ALL else [kept_posts(posts, question.threshold)])]

    def _applied(self) -> pl.DataFrame:
        posts = self._posts.join(apply_verdicts(self.verdicts, self._posts, self._question.target), "id")
        posts = posts.with_columns(truth=self._question.answers(posts["language"]))
        return posts.drop_nulls("truth").sort("place")


def _unlike(rows: pl.DataFrame, tally: Tally) -> str | None:
    """Randomness cannot be proved, but the usual ways of lacking it show.

    The judged texts are compared with other distinct texts that are copied about as often.
    """
    from scipy.stats import hypergeom, ks_2samp

    def differ(column: str, among: str = "answer") -> bool:
        """By Fisher's exact test for each of the column's values."""
        ours, theirs = (each.drop_nulls(among)[column] for each in (texts, others))
        if ours.is_empty():
            return False
        values = pl.concat([ours, theirs]).value_counts().rows()
        seen = np.array([(ours == value).sum() for value, _ in values])
        chance = hypergeom(len(ours) + len(theirs), np.array([count for _, count in values]), len(ours))
        return bool(2 * len(values) * min(chance.cdf(seen).min(), chance.sf(seen - 1).min()) < SUSPECT)

    texts = rows.unique("key", keep="first")
    usual = texts["tier"].mode().min()
    texts, others = texts.filter(tier=usual), tally.sample.filter(tier=usual).join(texts, "lot", "anti")
    if min(len(others), texts["place"].count()) >= _FEWEST_PLACES:
        test = ks_2samp(texts["place"], others["place"], method="asymp")
        if test.pvalue < SUSPECT and test.statistic > _UNEVEN:
            return "they come from only a part of these files"
    if differ("answer"):
        return "their mix of languages is not that of these files"
    if differ("unsure"):
        return "the model is unsure of too many or too few of them"
    return "the model disputes too many or too few of their labels" if differ("disagrees", "claim") else None
