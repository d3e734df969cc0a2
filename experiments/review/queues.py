"""Which posts a reviewer is shown, in what order, and what is said about them."""

from __future__ import annotations

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from experiments.review.subjects import Subject, differ
from experiments.review.teach_queue import TeachQueue
from tweetlang.classifier import Classifier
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

GOALS = {"sample": 300, "teach": 300, "disagreements": 100, "kept": 100}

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
    """A subject's queues. Progress is kept only in the reviews file, so tabs and restarts all agree.

    A post is known to the page by its `place` among the subject's posts, whichever queues hold it.
    """

    def __init__(self, subject: Subject, path: Path, kept_from: float | None = None) -> None:
        self.subject, self.target, self.path = subject, subject.target, path
        self.kept_from = kept_from or subject.threshold
        self.language = " or ".join(map(name, same_language(self.target)))
        self.posts = posts = with_keys(subject.posts).filter("worded").with_row_index("place")
        self._orders: dict[Queue, pl.DataFrame] = {
            "sample": shuffled(posts),
            "disagreements": strongest_disagreements(posts),
        }
        if self.target != ALL:
            self._orders["kept"] = kept_posts(posts, self.kept_from)
        self.queues = {queue: _once_each(order) for queue, order in self._orders.items()}
        self.present = _commonest_first(subject.languages)
        if self.target != ALL:
            self.present = list(dict.fromkeys([self.target, *self.present]))
        self._teach: TeachQueue | None = None
        self._matched: tuple[list[Verdict], pl.DataFrame] | None = None  # as last read, and with the posts
        self._lock = threading.Lock()

    def open_teach_queue(self, classifier: Classifier) -> None:
        """Takes seconds. Truth is never asked about."""
        posts = self.posts.filter(~pl.col("held_out"))
        self._teach = TeachQueue(
            replace(classifier, target=self.target), posts, _corrections(self._verdicts())
        )
        self.queues["teach"] = _once_each(posts)

    def asks_for_name(self, queue: Queue) -> bool:
        """Even a model of one language learns more from "Yoruba" than from "other"."""
        return self.target == ALL or queue == "teach"

    def record(self, queue: Queue, place: int, answer: Answer, language: str | None = None) -> bool:
        """Save a verdict, unless the post has one already: the tab that asks may be behind."""
        post = self.posts.row(place, named=True)
        with self._lock:
            verdicts = self._verdicts()
            if post["key"] in _done(verdicts if answer == "skip" else verdicts.drop_nulls("language"), queue):
                return False
            self._append(post, queue, answer, language=language)
        return True

    def undo(self, queue: Queue, post_id: str, time: str) -> int | None:
        """Withdraw that verdict, and return the place of its post or a copy. None if it no longer stands."""
        with self._lock:
            standing = self._verdicts().filter(id=post_id, time=time, queue=queue, target=self.target)
            if standing.is_empty():
                return None
            verdict = standing.row(-1, named=True)
            self._append(verdict, queue, "undo", undoes=time)
        return self.posts.filter(key=verdict["key"]).sort(pl.col("id") != post_id, "place")["place"][0]

    def view(self, queue: Queue, place: int | None = None) -> dict[str, Any]:
        """What the page shows: progress, the last verdict, and the next post or the one at `place`."""
        verdicts = self._verdicts()
        done = _done(verdicts, queue)
        left = self.queues[queue].filter(~pl.col("key").is_in(done.implode()))["place"]
        upcoming, notice = left.head(1), None
        if queue == "teach" and self._teach:
            with self._lock:
                self._teach.learn(_corrections(verdicts))
            upcoming = pl.concat([self._teach.next(done), upcoming])
            if self._teach.failure:
                notice = f"Your verdicts are saved, but this queue cannot learn them: {self._teach.failure}"
        if place is None and len(upcoming):
            place = upcoming[0]
        given = verdicts.filter(queue=queue)
        judged, own = given.drop_nulls("language")["key"].n_unique(), given.filter(target=self.target)
        return {
            "queue": queue,
            "judged": judged,
            "skipped": given["key"].n_unique() - judged,
            "left": len(left),
            "goal": min(GOALS[queue], judged + len(left)),
            "post": None if place is None else self._shown(place, queue),
            "last": _last(own.row(-1, named=True)) if len(own) else None,
            "notice": notice,
        }

    def judged(self, queue: Queue) -> int:
        return self._verdicts().filter(queue=queue).drop_nulls("language")["key"].n_unique()

    def judged_in_turn(self) -> pl.DataFrame:
        """The judged posts that the sample or the kept queue has reached: `score`, `key` and `is_target`."""
        verdicts = read_verdicts(self.path)
        done = pl.col("key").is_in(bearing_on(verdicts, self.posts, self.target)["key"].implode())
        reached = pl.concat(
            drawn(self._orders[queue], done).select("id", "key", "score") for queue in _RANDOM
        )
        judged = reached.unique("id").join(apply_verdicts(verdicts, self.posts, self.target), on="id")
        return judged.select("score", "key", is_target=pl.col("language").is_in(same_language(self.target)))

    def named(self) -> list[str]:
        """The languages that the verdicts name, the commonest first."""
        return _commonest_first(self._verdicts()["language"])

    def _verdicts(self) -> pl.DataFrame:
        verdicts, matched = read_verdicts(self.path), self._matched
        if matched is None or matched[0] != verdicts:
            matched = self._matched = verdicts, bearing_on(verdicts, self.posts, self.target)
        return matched[1]

    def _append(self, post: dict[str, Any], queue: Queue, answer: Answer, **more: Any) -> None:
        verdict = Verdict(
            id=post["id"], text=post["text"], target=self.target, queue=queue, answer=answer, **more
        )
        append_verdict(self.path, verdict)

    def _shown(self, place: int, queue: Queue) -> dict[str, Any]:
        """The random queues measure the model, so they say nothing that could sway the reviewer."""
        post = self.posts.row(place, named=True)
        shown = {"place": place, "text": post["text"]}
        if queue == "teach" and self._teach:
            return shown | {"guesses": list(filter(is_language, self._teach.guesses(place)))}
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


def is_language(code: str | None) -> bool:
    return code is not None and code != UNKNOWN and not code.startswith(NOT)


def _once_each(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select("place", "id", "key").filter(pl.col("key").is_first_distinct())


def _corrections(verdicts: pl.DataFrame) -> pl.DataFrame:
    """The `language` of each `key` that a run would learn. What the sample holds is truth."""
    verdicts = verdicts.drop_nulls("language")
    corrections = verdicts.join(verdicts.filter(queue="sample"), "key", "anti", maintain_order="left")
    return corrections.unique("key", keep="last").select("key", "language")


def _done(verdicts: pl.DataFrame, queue: Queue) -> pl.Series:
    """The keys that the queue does not ask about. The sample takes no verdict that was given outside it."""
    here = pl.col("queue") == queue
    return verdicts.filter(here if queue == "sample" else here | pl.col("language").is_not_null())["key"]


def _last(verdict: dict[str, Any]) -> dict[str, Any]:
    language = verdict["language"]
    said = "skipped" if language is None else "other" if language.startswith(NOT) else name(language)
    return {"id": verdict["id"], "time": verdict["time"], "text": verdict["text"], "answer": said}


def _commonest_first(codes: pl.Series) -> list[str]:
    counts = codes.value_counts().sort("count", codes.name, descending=[True, False])
    return list(filter(is_language, counts[codes.name]))
