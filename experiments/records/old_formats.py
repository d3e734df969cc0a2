"""Convert what earlier releases stored into today's form, so that no other module has to know about it.

Run format 1 (release 0.1.0) had no record of a sweep. Format 2 had no baselines, no fingerprint of the model
and no answers for each stage. CHANGELOG.md lists the formats of runs and configs.
"""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.records.runs import Run
from experiments.store import open_experiment
from tweetlang.settings import MODEL, RETIRED

if TYPE_CHECKING:
    import polars as pl
    from mlflow import MlflowClient

_STAND_IN_TAG = "tweetlang.page_of"


def upgrade_config(stored: dict[str, Any], version: int) -> None:
    """Update a stored config in place. Keys that it lacks take their defaults."""
    if version < 3:  # there was no judge yet
        stored.setdefault("relabel", {}).setdefault("judge", MODEL)
    if version == 3 and {"features", "mixture", "train"} <= stored.keys() and stored["mixture"]["enabled"]:
        # A config without words used the from-scratch learner, and the lexicon ignored the three keys below.
        features, mixture = stored["features"], stored["mixture"]
        mixture["lexicon"] &= features["word_weight"] > 0
        fits_lexicon = features["letters_only"] and not features["presence"]
        if mixture["lexicon"] and fits_lexicon and stored["train"]["loss"] == "logistic":
            features |= {"min_n": 2, "max_n": 4, "word_weight": 4.0}
    for group, key in (each.split(".") for each in RETIRED):
        stored.get(group, {}).pop(key, None)


def choices_from_name(name: str, params: dict[str, str]) -> dict[str, str]:
    """Recover a format 1 job's choices from a name such as `top_k=50 features=words`."""
    choices = {}
    for short, value in re.findall(r"([\w.]+)=(.*?)(?= [\w.]+=| retrained|$)", name):
        keys = [key for key in params if key.endswith(f".{short}") and short not in params]
        choices[keys[0] if len(keys) == 1 else short] = value
    return choices


def stand_in_record(client: "MlflowClient", sweep_id: str, experiment_name: str) -> Run:
    """Find or make an MLflow run to hold the result page of a format 1 sweep."""
    experiment = open_experiment(client, experiment_name)
    if found := client.search_runs([experiment], f"tags.`{_STAND_IN_TAG}` = '{sweep_id}'"):
        return Run.of(client, found[0])
    made = client.create_run(experiment, tags={_STAND_IN_TAG: sweep_id}, run_name=f"Sweep {sweep_id}")
    client.set_terminated(made.info.run_id)
    return Run.of(client, made)


def labels_of_format_1(labels: "pl.DataFrame", run: Run, reviews: Path | None) -> "pl.DataFrame":
    """Add the columns that a format 1 labels.parquet lacks, and take the reviewer's verdicts out of it.

    Such a run did not record the method's own label under a verdict, so those posts are left without one. Nor
    did it mark a verdict that confirmed the given label, so those are found in the reviews file.
    """
    import polars as pl

    from tweetlang.labels.verdicts import apply_verdicts, read_verdicts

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
        author=pl.lit(None, pl.String),
        detected=pl.lit(None, pl.String),
    )
