"""The table of precision and recall by threshold, in words, for the page and the terminal."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from experiments.review.queues import Review
from tweetlang.evaluation.thresholds import FEWEST, Row, by_threshold, is_clear_gain
from tweetlang.languages import name
from tweetlang.output.blocks import Items, Paragraph, Table
from tweetlang.output.terminal import as_text

_HEADINGS = ["Threshold", "Keeps", "Judged", "Precision", "Recall", "F1"]


@dataclass
class Summary:
    caption: str
    table: list[list[str]]
    advice: list[str]
    command: str  # empty where none is advised

    def __str__(self) -> str:
        table = Table(self.table[0], self.table[1:], words=())
        words = as_text([Paragraph(self.caption), table, Items(self.advice)])
        return f"{words}\n    {self.command}".rstrip()


def summarise(review: Review) -> Summary:
    subject, scores, judged = review.subject, review.posts["score"], review.judged_in_turn()
    rows = by_threshold(scores, judged, review.kept_from, subject.threshold)
    mark = " (now)" if subject.in_use else " (default)"
    table = [
        [
            f"{row.threshold:g}{mark * (row.threshold == subject.threshold)}",
            f"{row.kept:,}",
            f"{row.judged:,}",
            str(row.precision or "-"),
            str(row.recall),
            f"{row.f1:.1%}" if row.is_measured else "?",
        ]
        for row in rows
    ]
    notes = []
    if any(row.recall.value is None for row in rows) and any(row.judged for row in rows):
        notes.append("Recall needs more verdicts on the random sample, which alone holds dropped posts.")
    waiting = review.judged("sample") + review.judged("kept") - judged["key"].n_unique()
    if waiting > 0:
        notes.append("Verdicts drawn for other data or another model count once a queue reaches them.")
    advice, command = _advise(review, rows, judged)
    caption = (
        f"{review.language} among {len(scores):,} posts with words, from {len(judged):,} that were "
        "drawn at random and judged. In brackets: 95% intervals. ?: too few verdicts."
    )
    return Summary(caption, [_HEADINGS, *table], notes + advice, command)


def _advise(review: Review, rows: list[Row], judged: pl.DataFrame) -> tuple[list[str], str]:
    """Sentences, and a command only if the verdicts show that another threshold is better.

    None below the kept queue's is advised: there a few sampled posts, each standing for many, would decide.
    """
    subject = review.subject
    now = next(row for row in rows if row.threshold == subject.threshold)
    if now.threshold < review.kept_from:
        return [f"To compare these with the model's own {now.threshold:g}, review without --threshold."], ""
    covered = [row for row in rows if row.threshold >= review.kept_from]
    if covered[0].judged < min(FEWEST, covered[0].kept):
        return [f"Advice needs verdicts on {min(FEWEST, covered[0].kept)} posts of the kept queue."], ""
    best = max(covered, key=lambda row: (round(row.f1, 9), row is now))
    advice = []
    if any(row.is_measured and row.f1 > best.f1 + 1e-9 for row in rows):
        advice.append(
            f"A lower threshold may be better: to find out, review with --threshold {rows[0].threshold:g}."
        )
    if not best.f1:
        return [*advice, f"None of the kept posts that you judged is {name(subject.target)}."], ""
    advice.append(f"From {review.kept_from:g} up, your verdicts give the highest F1 at {best.threshold:g}.")
    if best is now:
        return [*advice, "There is nothing to change."], ""
    if not is_clear_gain(review.posts["score"], judged, now, best):
        return [*advice, f"Its lead over {now.threshold:g} may be chance: judge more kept posts."], ""
    option = f"--threshold {best.threshold:g}"
    if subject.pin is None:
        return [*advice, "To filter with it, add:"], option
    command = f"{subject.pin} {option} --language {subject.target}"
    return [*advice, f"To store it for {name(subject.target)}:"], command
