"""Fill in what runs in the oldest stored format, format 1, did not record.

Such a run has no record of the command-line overrides that made it, and its labels.parquet, the table of its
posts and their corrected labels, lacks some columns. Both are converted here, so that the other modules need
not know about that format. CHANGELOG.md lists the formats.
"""

import re
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from experiments.records.runs import Run
from tweetlang.labels.verdicts import apply_verdicts, read_verdicts


def choices_from_name(name: str, params: dict[str, str]) -> dict[str, str]:
    """Recover the command-line overrides from a run's name, such as `top_k=50 features=words`.

    A name shows only the last part of each key. The full key, such as `relabel.top_k`, is restored if exactly
    one of the run's `params` ends in that part.
    """
    choices = {}
    # A value may contain spaces. It ends at the next `key=`, at the suffix " retrained", or with the name.
    for short, value in re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=| retrained|$)", name):
        keys = [key for key in params if key.endswith(f".{short}") and short not in params]
        choices[keys[0] if len(keys) == 1 else short] = value
    return choices


def labels_of_format_1(labels: pl.DataFrame, run: Run, reviews: Path | None) -> pl.DataFrame:
    """Add the columns that a format 1 labels.parquet lacks, and remove the labels that a person gave.

    A label that a person gave on the review page is a *verdict*, and is logged in the file `reviews`.
    Verdicts can be withdrawn, so `experiments.export` starts from the labels that training inferred, and
    applies the current verdicts to them. Format 1 stored a reviewed post's verdict in place of its inferred
    label, so nobody knows what training would have made of that post.

    Every post that was reviewed before the run therefore gets a null `label` and the `stage` "withdrawn", as
    if its verdict had been withdrawn. The export fills both in again if the verdict still stands. The added
    column `locked` tells it which posts these are. A post without words also gets a null label and stage.

    `labels` must have the column `worded`, which says whether a post has any words. Its column `stage` names
    the step that last changed each label.
    """
    locked = pl.col("stage").eq_missing("review")
    # A verdict that confirmed a label left no trace in `stage`, but it kept training from changing that
    # label. Look those up among the verdicts that existed when the run started. `apply_verdicts` also returns
    # the duplicates of judged posts, with "copy" in the column `queue`. Those are left out.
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
