"""Build the table of precision and recall by threshold, with advice, for the review page and the terminal.

A post's *score* is the classifier's probability that it is in the target language. A filter *keeps* the posts
that score at least its threshold, and *drops* the others.

The figures come from the labels (*verdicts*) that a person gave on the review page. A post that has one is
*judged*. The page shows posts from two shuffled queues. The *sample* queue draws from all the posts, and the
*kept* queue only from those that score at least `Review.kept_from`. A queue's verdicts count only up to its
first unanswered post, so that they form a random sample. A `Review` holds the queues, and its `subject` holds
the model and the posts. `tweetlang.evaluation.thresholds` does the statistics.
"""

from dataclasses import dataclass

import polars as pl

from experiments.review.queues import Review
from tweetlang.evaluation import thresholds
from tweetlang.evaluation.thresholds import MIN_JUDGED, AtThreshold
from tweetlang.output.blocks import Items, Paragraph, Table
from tweetlang.output.phrases import counted
from tweetlang.output.terminal import as_text


@dataclass
class Summary:
    """What the Thresholds tab shows. `str` gives the same for the terminal."""

    caption: str
    table: list[list[str]]  # The first row holds the headings.
    advice: list[str]
    command: str  # Empty if no change is advised.

    def __str__(self) -> str:
        table = Table(self.table[0], self.table[1:], words=())
        words = as_text([Paragraph(self.caption), table, Items(self.advice)])
        return f"{words}\n    {self.command}".rstrip()


def summarise(review: Review) -> Summary:
    """Estimate precision, recall and F1 at each threshold from the verdicts, and recommend a threshold.

    Recall cannot be estimated until enough posts that score under `Review.kept_from` have verdicts. Until
    then the table shows relative recall and F1, which leave those posts out.
    """
    # `scores` has a value for every post. `judged` has a row for each judged post of the random samples.
    scores, judged, cut = review.posts["score"], review.judged_in_turn(review.kept_from), review.kept_from
    threshold = review.subject.threshold()
    caption = (
        f"{review.language} among {len(scores):,} posts with words, from {len(judged):,} that were "
        "drawn at random and judged. Brackets hold 95% intervals, and ? means too few verdicts."
    )
    notes, lowest, headings = [], 0.0, ["Threshold", "Keeps", "Judged", "Precision", "Recall", "F1"]
    if (uncounted := review.judged("sample") + review.judged("kept") - judged["key"].n_unique()) > 0:
        notes.append(
            f"Not counted: {counted(uncounted, 'verdict')} on posts that score under {cut:g}, "
            "or that the queues have not reached in their random order."
        )
    if not thresholds.measures_recall(scores, judged, cut):
        scores, judged = scores.filter(scores >= cut), judged.filter(pl.col("score") >= cut)
        lowest, headings = cut, [*headings[:-2], "Relative recall", "Relative F1"]
        notes.append(
            f"Relative recall and F1 count only the posts that score {cut:g} or more. "
            "To measure what the model misses below that, judge more of the random sample."
        )
    rows = [row for row in thresholds.by_threshold(scores, judged, cut, threshold) if row.threshold >= lowest]
    # The model's own threshold is marked "(default)" for a run that is not pinned (promoted to production),
    # and "(now)" otherwise.
    mark, table = " (default)" if review.subject.is_run and not review.subject.pin() else " (now)", [headings]
    for row in rows:
        label = f"{row.threshold:g}{mark if row.threshold == threshold else ''}"
        kept, judged_kept = f"{row.kept:,}", f"{(judged['score'] >= row.threshold).sum():,}"
        f1 = "?" if row.f1 is None else f"{row.f1:.1%}"
        table.append([label, kept, judged_kept, str(row.precision or "-"), str(row.recall), f1])
    advice, command = _advise(review, rows, threshold, scores, judged)
    return Summary(caption, table, notes + advice, command)


def _advise(
    review: Review, rows: list[AtThreshold], threshold: float, scores: pl.Series, judged: pl.DataFrame
) -> tuple[list[str], str]:
    """Return sentences of advice, and a command if the verdicts show that another threshold is better.

    `threshold` is the one that the model uses now. No threshold below `review.kept_from` is recommended. Only
    the sample queue covers those scores, so the estimates there rest on a few heavily weighted posts.
    """
    if threshold < review.kept_from:
        return [f"To compare these with the model's own {threshold:g}, review without --threshold."], ""
    candidates = [row for row in rows if row.threshold >= review.kept_from]
    # The lowest candidate keeps the whole kept queue, which may hold fewer than `MIN_JUDGED` posts.
    if (judged["score"] >= review.kept_from).sum() < (needed := min(MIN_JUDGED, candidates[0].kept)):
        return [f"Advice needs verdicts on {needed} posts of the kept queue."], ""
    current = next(row for row in rows if row.threshold == threshold)
    # The highest F1 wins, and a tie goes to the present threshold.
    best = max(candidates, key=lambda row: (round(row.f1 or 0, 9), row is current))
    advice = []
    # If any threshold beats the best candidate, it must lie below `kept_from`, so suggest a review that
    # covers it.
    if any((row.f1 or 0) > (best.f1 or 0) + 1e-9 for row in rows):
        advice.append(f"A lower threshold may be better: review with --threshold {rows[0].threshold:g}.")
    if not best.f1:
        return [*advice, f"None of the kept posts that you judged is {review.language}."], ""
    advice.append(f"From {review.kept_from:g} up, your verdicts give the highest F1 at {best.threshold:g}.")
    if best is current:
        return [*advice, "There is nothing to change."], ""
    if not thresholds.is_clear_gain(scores, judged, current, best):
        return [*advice, f"Its lead over {threshold:g} may be chance: judge more kept posts."], ""
    option = f"--threshold {best.threshold:g}"
    if (command := review.subject.pin_command()) is None:
        return [*advice, "To filter with it, add:"], option
    return [*advice, f"To store it for {review.language}:"], f"{command} {option} --language {review.target}"
