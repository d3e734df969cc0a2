"""Which posts a reviewer is shown, in what order, and what is said about them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import polars as pl

from tweetlang.evaluation.stats import stable_buckets
from tweetlang.evaluation.verdicts import Answer, Queue, Verdict, append_verdict, read_verdicts
from tweetlang.languages import name, same_language
from tweetlang.text.words import copy_keys, words_of

GOALS = {"sample": 300, "disagreements": 100}


def random_sample(posts: pl.DataFrame) -> pl.DataFrame:
    """The `id` and `text` of every post with a word, shuffled by nothing but those two.

    Any first part is a uniform sample, and is the same whichever run the posts come from.
    """
    worded = posts.select("id", "text").filter(words_of(posts["text"]) != "")
    keys = (f"{post_id}\0{text}" for post_id, text in worded.iter_rows())
    return worded.sort(pl.Series(stable_buckets(keys, 2**32, salt="review")), "id")


def strongest_disagreements(labels: pl.DataFrame) -> pl.DataFrame:
    """The labels that a run disputes or overturned, one of each set of copies, the likeliest wrong first.

    They are ranked by the classifier's distance from the final label. Its distance from the given label
    would put first the thousands of plain cases that the mixture has already put right.
    """
    contested = pl.col("disagreement").is_not_null() | (pl.col("label") != pl.col("given"))
    doubt = (pl.col("score") - pl.col("label").cast(pl.Float64)).abs()
    ranked = labels.filter(contested & ~pl.col("held_out")).sort(doubt, descending=True, maintain_order=True)
    words = copy_keys(ranked["text"])
    return ranked.filter(words.is_first_distinct() & (words != ""))


class Review:
    """Both queues of a run. Progress is kept only in the reviews file, so tabs and restarts all agree."""

    def __init__(self, labels: pl.DataFrame, target: str, path: Path) -> None:
        self.target, self.path = target, path
        self.language = " or ".join(map(name, same_language(target)))
        corrected = labels["id"].is_in([verdict.id for verdict in self._verdicts(labels, "disagreements")])
        disagreements = pl.concat([labels.filter(corrected), strongest_disagreements(labels)])
        self._queues = {
            "sample": random_sample(labels).with_row_index("place"),
            "disagreements": disagreements.unique("id", maintain_order=True).with_row_index("place"),
        }

    def size(self, queue: Queue) -> int:
        return len(self._queues[queue])

    def record(self, queue: Queue, place: int, answer: Answer) -> None:
        post = self._queues[queue].row(place, named=True)
        verdict = Verdict(id=post["id"], text=post["text"], target=self.target, queue=queue, answer=answer)
        append_verdict(self.path, verdict)

    def view(self, queue: Queue, first: int | None = None) -> dict[str, Any]:
        """What the page shows: progress, the last verdict, and the next post or the one at place `first`."""
        posts = self._queues[queue]
        verdicts = self._verdicts(posts, queue)
        done = [verdict.id for verdict in verdicts]
        done += [verdict.id for verdict in self._verdicts(posts, "sample") if verdict.answer != "skip"]
        left = posts.filter(~pl.col("id").is_in(done))
        upcoming = left if first is None else posts.slice(first, 1)
        skipped = sum(verdict.answer == "skip" for verdict in verdicts)
        judged = len(verdicts) - skipped
        return {
            "queue": queue,
            "language": self.language,
            "judged": judged,
            "skipped": skipped,
            "left": len(left),
            "goal": min(GOALS[queue], judged + len(left)),
            "post": self._shown(upcoming.row(0, named=True), queue) if len(upcoming) else None,
            "last": _last(posts, verdicts[-1]) if verdicts else None,
        }

    def _verdicts(self, posts: pl.DataFrame, queue: Queue) -> list[Verdict]:
        standing = read_verdicts(self.path)
        present = set(posts.select("id", "text").iter_rows())
        asked = (each for each in standing if (each.target, each.queue) == (self.target, queue))
        return [each for each in asked if (each.id, each.text) in present]

    def _shown(self, post: dict[str, Any], queue: Queue) -> dict[str, Any]:
        shown = {"place": post["place"], "text": post["text"]}
        return shown if queue == "sample" else shown | {"opinion": self._opinion(post)}

    def _opinion(self, post: dict[str, Any]) -> str:
        history = f"Came labelled {name(post['code'])}" if post["code"] else "Came without a label"
        if post["stage"]:
            history += f"; {post['stage']} made it {self.language if post['label'] else 'other'}"
        if post["disagreement"] is not None:
            history += ", which a shuffle's model disputes"
        return f"{history}. The classifier says {post['score']:.0%} {self.language}."


def _last(posts: pl.DataFrame, verdict: Verdict) -> dict[str, Any]:
    return {"place": posts["id"].index_of(verdict.id), "text": verdict.text, "answer": verdict.answer}
