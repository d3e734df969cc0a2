"""Fill in what the runs of format 1, which release 0.1.0 wrote, did not record.

Such a run has no record of the command-line choices that made it, and its table of labels lacks some columns.
Converting both here spares the other modules from knowing about it. CHANGELOG.md lists the formats.
"""

import re
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from experiments.records.runs import Run
from tweetlang.labels.verdicts import apply_verdicts, read_verdicts


def choices_from_name(name: str, params: dict[str, str]) -> dict[str, str]:
    """Recover the command-line choices from a run's name, such as `top_k=50 features=words`."""
    choices = {}
    for short, value in re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=| retrained|$)", name):
        keys = [key for key in params if key.endswith(f".{short}") and short not in params]
        choices[keys[0] if len(keys) == 1 else short] = value
    return choices


def labels_of_format_1(labels: pl.DataFrame, run: Run, reviews: Path | None) -> pl.DataFrame:
    """Add the columns that a format 1 labels.parquet lacks, and remove the labels that a reviewer gave.

    A reviewer's label, or *verdict*, can be withdrawn later, so an export applies the current ones afresh.
    These runs did not keep the training's own label under a verdict, so such posts are left without a label.
    Nor did they mark a verdict that confirmed the existing label, so those are looked up in the file
    `reviews`. The input must have the column `worded`, which says whether a post has any words.
    """
    locked = pl.col("stage").eq_missing("review")
    if reviews and reviews.exists():
        started = datetime.fromtimestamp(run.info.start_time / 1000, UTC)
        used = apply_verdicts(read_verdicts(reviews, until=started), labels, run.target)
        locked |= pl.col("id").is_in(used.filter(pl.col("queue") != "copy")["id"].implode())
    return labels.with_columns(
        locked=locked,
        label=pl.when(pl.col("worded") & ~locked).then("label"),
        stage=pl.when(locked).then(pl.lit("withdrawn")).when("worded").then("stage"),
        predicted=pl.col("score") >= 0.5,
        **dict.fromkeys(["author", "detected"], pl.lit(None, pl.String)),
    )
