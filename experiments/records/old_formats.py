"""Convert what earlier releases stored into today's form, so that no other module has to know about it.

Run format 1 (release 0.1.0) had no record of a sweep. Format 2 had no baselines, no fingerprint of the model
and no answers for each stage. CHANGELOG.md lists the formats of runs and configs.
"""

import re
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from experiments.records.runs import Run
from tweetlang.labels.verdicts import apply_verdicts, read_verdicts


def choices_from_name(name: str, params: dict[str, str]) -> dict[str, str]:
    """Recover a format 1 job's choices from a name such as `top_k=50 features=words`."""
    choices = {}
    for short, value in re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=| retrained|$)", name):
        keys = [key for key in params if key.endswith(f".{short}") and short not in params]
        choices[keys[0] if len(keys) == 1 else short] = value
    return choices


def labels_of_format_1(labels: pl.DataFrame, run: Run, reviews: Path | None) -> pl.DataFrame:
    """Add the columns that a format 1 labels.parquet lacks, and take the reviewer's verdicts out of it.

    Such a run did not record the method's own label under a verdict, so those posts are left without one. Nor
    did it mark a verdict that confirmed the given label, so those are found in the reviews file.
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
