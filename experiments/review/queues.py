"""Which posts a reviewer is shown, in what order, and what is said about them."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

import polars as pl

from experiments.review.subjects import Subject, differ
from tweetlang.labels.sampling import drawn, kept_posts, shuffled
from tweetlang.labels.verdicts import (
    Answer,
    Queue,
    Verdict,
    append_verdict,
    apply_verdicts,
    bearing_on,
    read_verdicts,
    with_keys,
)
from tweetlang.languages import ALL, NOT, UNKNOWN, name, same_language

GOALS = {"sample": 300, "disagreements": 100, "kept": 100}

_RANDOM: tuple[Queue, ...] = ("sample", "kept")


def strongest_disagreements(labels: pl.DataFrame) -> pl.DataFrame:
    """The labels that a model disputes or a stage overturned, the likeliest wrong first.

    They are ranked by the classifier's distance from the final label. Its distance from the given label
    would put first the thousands of plain cases that the mixture has already put right.
    """
    score, disputed = pl.col("score"), differ(labels, "predicted", "label")
    if labels["label"].dtype == pl.Boolean:
        doubt = (score - pl.col("label").cast(pl.Float64)).abs()
    else:
        doubt = pl.when(disputed).then(1 + score).otherwise(1 - score)
    contested = (
        pl.col("disagreement").is_not_null()
        | differ(labels, "label", "given")
        | differ(labels, "predicted", "given")
    )
    return labels.filter(contested & ~pl.col("held_out")).sort(doubt, descending=True, maintain_order=True)


class Review:
    """A subject's queues. Progress is kept only in the reviews file, so tabs and restarts all agree."""

    def __init__(self, subject: Subject, path: Path) -> None:
        self.subject, self.target, self.path = subject, subject.target, path
        self.language = " or ".join(map(name, same_language(self.target)))
        self._posts = posts = with_keys(subject.posts).filter("worded")
        self.scores = posts["score"]
        self._orders: dict[Queue, pl.DataFrame] = {
            "sample": shuffled(posts),
            "disagreements": strongest_disagreements(posts),
        }
        if self.target != ALL:
            self._orders["kept"] = kept_posts(posts, subject.threshold)
        self.queues = {
            queue: order.filter(pl.col("key").is_first_distinct()).with_row_index("place")
            for queue, order in self._orders.items()
        }
        self.present = (
            _commonest_first(posts["label"].fill_null(posts["predicted"])) if self.target == ALL else []
        )
        self._writing = threading.Lock()

    def record(self, queue: Queue, place: int, answer: Answer, language: str | None = None) -> bool:
        """Save a verdict, unless the post has one already: the tab that asks may be behind."""
        post = self.queues[queue].row(place, named=True)
        with self._writing:
            verdicts = self._verdicts()
            if post["key"] in _done(verdicts if answer == "skip" else verdicts.drop_nulls("language"), queue):
                return False
            self._append(post, queue, answer, language=language)
        return True

    def undo(self, queue: Queue, post_id: str, time: str) -> str | None:
        """Withdraw that verdict, and return its post's key. None if it no longer stands."""
        with self._writing:
            standing = self._verdicts().filter(id=post_id, time=time, queue=queue, target=self.target)
            if standing.is_empty():
                return None
            verdict = standing.row(-1, named=True)
            self._append(verdict, queue, "undo", undoes=time)
        return verdict["key"]

    def view(self, queue: Queue, first: str | None = None) -> dict[str, Any]:
        """What the page shows: progress, the last verdict, and the next post or that with the key `first`."""
        verdicts = self._verdicts()
        left = self.queues[queue].filter(~pl.col("key").is_in(_done(verdicts, queue).implode()))
        upcoming = pl.concat([left.filter(pl.col("key") == pl.lit(first, pl.String)), left.head(1)])
        given = verdicts.filter(queue=queue)
        judged, own = given.drop_nulls("language")["key"].n_unique(), given.filter(target=self.target)
        return {
            "queue": queue,
            "judged": judged,
            "skipped": given["key"].n_unique() - judged,
            "left": len(left),
            "goal": min(GOALS[queue], judged + len(left)),
            "post": self._shown(upcoming.row(0, named=True), queue) if len(upcoming) else None,
            "last": _last(own.row(-1, named=True)) if len(own) else None,
        }

    def judged_in_turn(self) -> pl.DataFrame:
        """The judged posts that the sample or the kept queue has reached: `score`, `key` and `is_target`."""
        verdicts = read_verdicts(self.path)
        done = pl.col("key").is_in(bearing_on(verdicts, self._posts, self.target)["key"].implode())
        reached = pl.concat(
            drawn(self._orders[queue], done).select("id", "key", "score") for queue in _RANDOM
        )
        judged = reached.unique("id").join(apply_verdicts(verdicts, self._posts, self.target), on="id")
        return judged.select("score", "key", is_target=pl.col("language").is_in(same_language(self.target)))

    def _verdicts(self) -> pl.DataFrame:
        return bearing_on(read_verdicts(self.path), self._posts, self.target)

    def _append(self, post: dict[str, Any], queue: Queue, answer: Answer, **more: Any) -> None:
        verdict = Verdict(
            id=post["id"], text=post["text"], target=self.target, queue=queue, answer=answer, **more
        )
        append_verdict(self.path, verdict)

    def _shown(self, post: dict[str, Any], queue: Queue) -> dict[str, Any]:
        shown = {"place": post["place"], "text": post["text"]}
        return shown | {"opinion": self._opinion(post)} if queue == "disagreements" else shown

    def _opinion(self, post: dict[str, Any]) -> str:
        if self.target == ALL:
            label, answer = name(post["label"] or UNKNOWN), name(post["predicted"])
        else:
            label, answer = self.language if post["label"] else "other", self.language
        history = f"Came labelled {name(post['code'])}" if post["code"] else "Came without a label"
        if post["stage"]:
            history += f"; {post['stage']} made it {label}"
        if post["disagreement"] is not None:
            history += ", which a shuffle's model disputes"
        if post["predicted"] == UNKNOWN:
            return f"{history}. The classifier finds no language that fits."
        return f"{history}. The classifier says {post['score']:.0%} {answer}."


def _done(verdicts: pl.DataFrame, queue: Queue) -> pl.Series:
    """The keys that the queue does not ask about. The sample takes no verdict that was given outside it."""
    here = pl.col("queue") == queue
    return verdicts.filter(here if queue == "sample" else here | pl.col("language").is_not_null())["key"]


def _last(verdict: dict[str, Any]) -> dict[str, Any]:
    language = verdict["language"]
    said = "skipped" if language is None else "other" if language.startswith(NOT) else name(language)
    return {"id": verdict["id"], "time": verdict["time"], "text": verdict["text"], "answer": said}


def _commonest_first(codes: pl.Series) -> list[str]:
    counts = codes.filter((codes != UNKNOWN) & ~codes.str.starts_with(NOT)).value_counts()
    return counts.sort("count", codes.name, descending=[True, False])[codes.name].to_list()
