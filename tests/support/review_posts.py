"""A run's labels with one post of each kind that the review treats differently."""

from pathlib import Path

import polars as pl

from experiments.review.queues import Review
from experiments.review.subjects import Subject
from tweetlang.labels.verdicts import read_verdicts

HOSTILE = '<img src=x onerror="document.title=1"></blockquote><script>document.title=1</script> \u202eevil'
ARABIC = "صباح الخير يا أصدقاء!"
LABELS = pl.DataFrame(
    [
        ("plain", "nothing to see here", "en", True, True, 0.99, None, None, False),
        ("overturned", ARABIC, "en", True, False, 0.01, "mixture", None, False),
        ("doubtful", "ok ya bro", "en", True, False, 0.4, "round 1", None, False),
        ("disputed", HOSTILE, "fr", False, False, 0.9, None, 0.8, False),
        ("copy", "RT @a: OK ya bro", "en", True, False, 0.3, "mixture", None, False),
        ("truth", "kept for scoring", "es", False, True, 0.1, "mixture", None, True),
        ("unlabelled", "came with no label", None, None, True, 0.8, "mixture", None, False),
        ("wordless", "😀 https://example.org", "en", True, False, 0.0, "prefilter", None, False),
    ],
    schema=["id", "text", "code", "given", "label", "score", "stage", "disagreement", "held_out"],
    orient="row",
).with_columns(predicted=pl.col("score") >= 0.5)
MANY = LABELS.with_columns(
    given="code",
    label=pl.Series(["en", "ar", "es", "en", "es", "en", "en", None]),
    predicted=pl.Series(["en", "ar", "en", "en", "es", "en", "en", "und"]),
)


def reviewing(labels, folder):
    target = "en" if labels["label"].dtype == pl.Boolean else "all"
    languages = pl.Series(["en", "en", "en", "es", "es", "ar"])
    return Review(Subject("Run test", target, labels, languages), folder / "reviews.jsonl")


def judge(review, queue, turn, *answer):
    return review.record(queue, review.queues[queue]["place"][turn], *answer)


def saved(review):
    return [(verdict.id, verdict.answer) for verdict in read_verdicts(review.path)]


SAMPLE = reviewing(LABELS, Path()).queues["sample"].join(LABELS, "id", maintain_order="left")
FIRST = SAMPLE["place"][0]
