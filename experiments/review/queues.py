"""The review page's queues: which posts a reviewer sees, in what order, and what the page says about each.

A *verdict* is the reviewer's answer for one post, and is appended to the reviews file. The *target* is the
language that the page asks about with yes or no, or "all" if it asks for each post's language. There are four
queues:

- `sample` is a uniform random sample. Its verdicts become the evaluation set that later runs are scored on.
- `teach` is active learning: it asks about the posts that would teach the model most.
- `disagreements` holds the posts whose labels are doubtful.
- `kept` holds the posts that a filter for the target language would keep, in random order.

Verdicts from the last three are *corrections*, which later runs train on.

The tables of posts have these columns, among others:

- `code` is the language code that the post came with, and `given` is the training label made from it.
- `label` is that label after training has corrected it, and `stage` is the step of training that changed it.
  The labels are booleans for one target language, and language codes for "all".
- `predicted` is the classifier's answer, and `score` is the probability of the target language or, for "all",
  of the predicted one.
- `disagreement` is null unless a model disputed the label during training.
- `held_out` marks the posts that were held out of training for evaluation.
- `key` is the post's normalised words, which its duplicates (*copies*) share.
"""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from experiments.review.subjects import Subject
from experiments.review.teach_queue import TeachQueue
from tweetlang.classifier import Classifier
from tweetlang.evaluation.label_check import differ
from tweetlang.evaluation.thresholds import THRESHOLDS
from tweetlang.labels import verdicts as reviews
from tweetlang.labels.sampling import drawn, kept_posts, shuffled
from tweetlang.labels.verdicts import Answer, Queue, Verdict
from tweetlang.languages import ALL, NOT, UNKNOWN, name
from tweetlang.text.escapes import readable

GOALS = {"sample": 300, "teach": 300, "disagreements": 100, "kept": 100}  # Verdicts to aim for.


def strongest_disagreements(labels: pl.DataFrame) -> pl.DataFrame:
    """Return the posts whose label a model disputes or training changed, the likeliest wrong first.

    The posts are ranked by how strongly the classifier contradicts their corrected `label`. Ranking by the
    `given` label would start with thousands of obvious cases that the run has already corrected.
    """
    # With a boolean label, `doubt` is the distance between score and label. With language codes, it puts
    # confident contradictions first (1 to 2), and then unsure agreements (0 to 1).
    score = pl.col("score")
    if labels["label"].dtype == pl.Boolean:  # The score is the probability of the target language.
        doubt = (score - pl.col("label").cast(pl.Float64)).abs()
    else:  # The score is the probability of the predicted language.
        doubt = pl.when(differ("predicted", "label")).then(1 + score).otherwise(1 - score)
    contested = pl.col("disagreement").is_not_null() | differ("label", "given") | differ("predicted", "given")
    return labels.filter(contested & ~pl.col("held_out")).sort(doubt, descending=True, maintain_order=True)


class Review:
    """The queues for one `Subject`, which is a run or a model together with the posts to review.

    Progress is stored only in the reviews file, so it is the same in every browser tab and after a restart.

    The page identifies a post by its `place`, which is its row number in `posts`. `path` is the reviews file.
    `kept_from` is the lowest score in the kept queue, and is by default the model's threshold. `present`
    lists the posts' languages, with any target first and then the commonest.
    """

    def __init__(self, subject: Subject, path: Path, kept_from: float | None = None) -> None:
        self.subject, self.target, self.path = subject, subject.target, path
        self.language = name(self.target)
        # Posts without any words are never shown.
        self.posts = posts = reviews.with_keys(subject.posts).filter("worded").with_row_index("place")
        self._sample = shuffled(posts)
        self.queues: dict[Queue, pl.DataFrame] = {"sample": _as_queue(self._sample)}
        self.queues["disagreements"] = _as_queue(strongest_disagreements(posts))
        self.present = _commonest_first(subject.languages)
        self.kept_from = kept_from or subject.threshold()
        if self.target != ALL:
            # Shuffle once at the lowest threshold. The queue for any higher threshold is a subsequence of it.
            self._kept = kept_posts(posts, min(self.kept_from, *THRESHOLDS))
            if kept_from is None:
                # The model's threshold may have risen since the last review. A different threshold gives a
                # different queue, in which fewer of the earlier verdicts would count (see `judged_in_turn`).
                # To resume the earlier queue, take the threshold at which the most verdicts count.
                cuts = [self.kept_from, *(each for each in reversed(THRESHOLDS) if each < self.kept_from)]
                self.kept_from = max(cuts, key=lambda cut: len(self.judged_in_turn(cut)))
            self.queues["kept"] = _as_queue(self._kept.filter(pl.col("score") >= self.kept_from))
            self.present = list(dict.fromkeys([self.target, *self.present]))
        self._teach: TeachQueue | None = None
        self._cache: tuple[list[Verdict], pl.DataFrame] | None = None  # A cache for `_verdicts`.
        self._lock = threading.Lock()

    def open_teach_queue(self, classifier: Classifier) -> None:
        """Add the Teach queue, which takes a few seconds. It never asks about the evaluation set."""
        posts = self.posts.filter(~pl.col("held_out"))
        classifier = replace(classifier, target=self.target)
        self._teach = TeachQueue(classifier, posts, _corrections(self._verdicts()))
        self.queues["teach"] = _as_queue(posts)

    def asks_for_name(self, queue: Queue) -> bool:
        """Tell whether the queue asks which language a post is in, and not just for yes or no.

        Teach always does, because even a one-language model learns more from "Yoruba" than from "no".
        """
        return self.target == ALL or queue == "teach"

    def record(self, queue: Queue, place: int, answer: Answer, language: str | None = None) -> bool:
        """Save a verdict. Return False if the post has one already, as when a browser tab is out of date."""
        post = self.posts.row(place, named=True)
        with self._lock:
            # A skip has a null `language`. An earlier skip blocks another skip, but not a real answer.
            blocking = self._verdicts() if answer == "skip" else self._verdicts().drop_nulls("language")
            if post["key"] in _done_keys(blocking, queue):
                return False
            self._append(post, queue, answer, language=language)
        return True

    def undo(self, queue: Queue, post_id: str, time: str) -> int | None:
        """Withdraw a verdict, and return the place of its post or a copy, or None if it is already undone."""
        with self._lock:
            matching = self._verdicts().filter(id=post_id, time=time, queue=queue, target=self.target)
            if matching.is_empty():
                return None
            verdict = matching.row(-1, named=True)
            self._append(verdict, queue, "undo", undoes=time)
        # Prefer the very post that was judged, and otherwise its first copy.
        return self.posts.filter(key=verdict["key"]).sort(pl.col("id") != post_id, "place")["place"][0]

    def view(self, queue: Queue, place: int | None = None, notice: str | None = None) -> dict[str, Any]:
        """Return what the page shows: progress, the last verdict, and the next post or that at `place`."""
        verdicts = self._verdicts()
        done = _done_keys(verdicts, queue)
        # `left` holds the places of the queue's unanswered posts. The Teach queue puts its own choice before
        # them. That queue's `effect` is a sentence on what the answers have changed so far.
        left = self.queues[queue].filter(~pl.col("key").is_in(done.implode()))["place"]
        upcoming, effect = left.head(1), None
        if queue == "teach" and self._teach:
            with self._lock:
                self._teach.learn(_corrections(verdicts))
            upcoming, effect = pl.concat([self._teach.next(done), upcoming]), self._teach.effect()
            if self._teach.failure:
                notice = f"Your verdicts are saved, but this queue cannot learn them: {self._teach.failure}"
        if place is None and len(upcoming):
            place = upcoming[0]
        # A skip has a null `language`. `own` leaves out verdicts that were given for another target language,
        # which cannot be undone from this page.
        answers = verdicts.filter(queue=queue)
        judged, own = answers.drop_nulls("language")["key"].n_unique(), answers.filter(target=self.target)
        return {
            "queue": queue,
            "judged": judged,
            "skipped": answers["key"].n_unique() - judged,
            "left": len(left),
            "goal": min(GOALS[queue], judged + len(left)),
            "post": None if place is None else self._post_view(place, queue),
            "last": _verdict_view(own.row(-1, named=True)) if len(own) else None,
            "notice": notice,
            "effect": effect,
        }

    def judged(self, queue: Queue) -> int:
        """Count the distinct posts that have a verdict from this queue. Skips do not count."""
        return self._verdicts().filter(queue=queue).drop_nulls("language")["key"].n_unique()

    def judged_in_turn(self, kept_from: float) -> pl.DataFrame:
        """Return the judged posts that were sampled at random, with columns `score`, `key` and `is_target`.

        They come from two shuffled queues: the sample, and the posts that score at least `kept_from`. Each
        queue counts only up to its first unanswered post. A post further down may have a verdict only because
        someone chose it, for example in another queue, and so would bias the sample.
        """
        verdicts = reviews.read_verdicts(self.path)
        done = pl.col("key").is_in(reviews.bearing_on(verdicts, self.posts, self.target)["key"].implode())
        queues = self._sample, self._kept.filter(pl.col("score") >= kept_from)
        reached = pl.concat(drawn(queue, done).select("id", "key", "score") for queue in queues)
        judged = reached.unique("id").join(reviews.apply_verdicts(verdicts, self.posts, self.target), "id")
        return judged.select("score", "key", is_target=pl.col("language") == self.target)

    def named(self) -> list[str]:
        """Return the languages that the verdicts name, the commonest first."""
        return _commonest_first(self._verdicts()["language"])

    def _verdicts(self) -> pl.DataFrame:
        """Read the reviews file again, and return the verdicts that apply to these posts, as a table.

        The table has each verdict's `id`, `text`, `key`, `target`, `queue`, `time` and `language`. The
        `language` is null for a skip, and is a negation such as `not-en` for the answer "no".
        """
        # Matching verdicts to posts is slow, so `_cache` holds the last list of verdicts and its table.
        verdicts, cache = reviews.read_verdicts(self.path), self._cache
        if cache is None or cache[0] != verdicts:
            cache = self._cache = verdicts, reviews.bearing_on(verdicts, self.posts, self.target)
        return cache[1]

    def _append(self, post: dict[str, Any], queue: Queue, answer: Answer, **more: Any) -> None:
        """Append a line to the reviews file. `more` are further fields of `Verdict`."""
        about = {"id": post["id"], "text": post["text"], "target": self.target}
        reviews.append_verdict(self.path, Verdict(**about, queue=queue, answer=answer, **more))

    def _post_view(self, place: int, queue: Queue) -> dict[str, Any]:
        """Return what the page shows of a post.

        The sample and kept queues measure the model, so they hide its prediction to avoid biasing answers.
        """
        post = self.posts.row(place, named=True)
        shown = {"place": place, "text": post["text"]}
        if (text := readable(post["text"])) != post["text"]:  # HTML and escapes are decoded for display.
            shown["readable"] = text
        if queue == "teach" and self._teach:
            return shown | {"guesses": self._teach.guesses(place)}
        return shown | {"opinion": self._opinion(post)} if queue == "disagreements" else shown

    def _opinion(self, post: dict[str, Any]) -> str:
        """Say where the post's label came from, and what the classifier makes of the post."""
        if self.target == ALL:
            label, answer = name(post["label"] or UNKNOWN), name(post["predicted"])
        else:
            label, answer = self.language if post["label"] else "other", self.language
        history = f"Came labelled {name(post['code'])}" if post["code"] else "Came without a label"
        if post["stage"]:
            history += f"; {post['stage']} made it {label}"
        if post["disagreement"] is not None:
            history += ", which a model disputed in training"
        if post["predicted"] == UNKNOWN:
            return f"{history}. The classifier finds no language that fits."
        return f"{history}. The classifier says {post['score']:.0%} {answer}."


def _as_queue(posts: pl.DataFrame) -> pl.DataFrame:
    """Make a queue of these posts, in which each text appears once."""
    return posts.select("place", "id", "key").filter(pl.col("key").is_first_distinct())


def _corrections(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Return the verdicts that a run would train on, with columns `key` and `language`.

    Posts that were judged in the random sample are left out, because they are held out for evaluation.
    """
    verdicts = verdicts.drop_nulls("language")
    corrections = verdicts.join(verdicts.filter(queue="sample"), "key", "anti", maintain_order="left")
    return corrections.unique("key", keep="last").select("key", "language")


def _done_keys(verdicts: pl.DataFrame, queue: Queue) -> pl.Series:
    """Return the keys of the posts that a queue no longer asks about.

    An answer in any queue settles a post, but a skip (a null `language`) counts only in its own queue. The
    sample ignores the other queues altogether, because leaving out their posts would bias it.
    """
    here = pl.col("queue") == queue
    return verdicts.filter(here if queue == "sample" else here | pl.col("language").is_not_null())["key"]


def _verdict_view(verdict: dict[str, Any]) -> dict[str, Any]:
    """Describe the latest verdict, which the page shows under its buttons."""
    language = verdict["language"]
    said = "skipped" if language is None else "other" if language.startswith(NOT) else name(language)
    return {"id": verdict["id"], "time": verdict["time"], "text": readable(verdict["text"]), "answer": said}


def _commonest_first(codes: pl.Series) -> list[str]:
    """List the languages that occur in a column of codes, the commonest first."""
    counts = codes.value_counts().sort("count", codes.name, descending=[True, False])
    return [code for code in counts[codes.name] if code and code != UNKNOWN and not code.startswith(NOT)]
