"""The table of precision and recall by threshold, in words, for the page and the terminal."""

from __future__ import annotations

from dataclasses import dataclass

from experiments.review.queues import Review
from tweetlang.evaluation.thresholds import best_threshold, by_threshold

_HEADINGS = ["Threshold", "Keeps", "Judged", "Precision", "Recall"]


@dataclass
class Summary:
    caption: str
    table: list[list[str]]
    advice: list[str]
    command: str

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in self.table]
        return "\n".join([self.caption, "", *lines, "", *self.advice, f"    {self.command}"])


def summarise(review: Review) -> Summary:
    subject, judged = review.subject, review.judged_in_turn()
    rows = by_threshold(review.scores, judged, subject.threshold)
    table = [
        [
            f"{row.threshold:g}{' (now)' if row.threshold == subject.threshold else ''}",
            f"{row.kept:,}",
            f"{row.judged:,}",
            str(row.precision or "-"),
            str(row.recall),
        ]
        for row in rows
    ]
    advice = []
    if any(row.recall.value is None for row in rows) and any(row.judged for row in rows):
        advice.append("Recall needs more verdicts on the random sample, which alone holds dropped posts.")
    waiting = review.view("sample")["judged"] + review.view("kept")["judged"] - judged["key"].n_unique()
    if waiting > 0:
        advice.append("Verdicts drawn for other data or another model count once a queue reaches them.")
    best = best_threshold(rows, subject.threshold)
    if best is not None:
        advice.append(f"From {subject.threshold:g} up, your verdicts give the highest F1 at {best:g}.")
    option = f"--threshold {best or subject.threshold:g}"
    advice.append("To store a threshold with the pin:" if subject.pin else "To filter with a threshold, add:")
    caption = (
        f"{review.language} among {len(review.scores):,} posts with words, from {len(judged):,} that were "
        "drawn at random and judged. In brackets: 95% intervals. ?: too few verdicts."
    )
    return Summary(caption, [_HEADINGS, *table], advice, f"{subject.pin or ''} {option}".strip())
