"""The files of a run, gathered from its evaluations."""

from __future__ import annotations

from pathlib import Path

import msgspec
import polars as pl
from omegaconf import OmegaConf

from experiments.pin.card import TRAINING
from experiments.pin.provenance import describe_training
from experiments.run.inputs import SYNTHETIC, describe_truth
from experiments.run.mlflow_run import Job
from experiments.schema import CONFIG_FORMAT
from tweetlang.evaluation import stats
from tweetlang.evaluation.measure import (
    accuracy_by_language,
    per_language,
    stated_event,
    worst_errors,
)
from tweetlang.evaluation.outcome import count_to_quote
from tweetlang.evaluation.profile import training_profile
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.evaluation.truth import Study
from tweetlang.output.tables import write_table

_READ_BY_EYE = ("disagreements/", "worst_errors", "per_language", "accuracy_by_language")


def write_artifacts(job: Job, course: TrainingRun, lines: list[str], folder: Path) -> str:
    """`lines` are what the stages said. Returns the last line of the log: the count to quote."""
    from experiments.run.plots import draw_plots, for_preview

    study, classifier, labels = course.study, course.fit.classifier, course.labels()
    count = count_to_quote(labels, job.config.target)
    OmegaConf.save({"format": CONFIG_FORMAT, **job.config.stored()}, folder / "config.yaml")
    (folder / "log.txt").write_text("\n".join([*study.notes, *lines, count, ""]), "utf-8")
    (folder / "model").mkdir()
    classifier.save(folder / "model")
    (folder / "model" / "profile.json").write_bytes(msgspec.json.encode(training_profile(study, classifier)))
    (folder / TRAINING).write_bytes(msgspec.json.encode(describe_training(job.config.data.path, study.posts)))
    write_table(labels, folder / "labels.parquet")
    tables = _stage_tables(course) | _truth_tables(course.measurements[-1].predictions)
    for name, table in tables.items():
        write_table(for_preview(table) if name.startswith(_READ_BY_EYE) else table, folder / name)
    draw_plots(tables, _caption(job, study), folder / "plots")
    return count


def _stage_tables(course: TrainingRun) -> dict[str, pl.DataFrame]:
    shuffles, summaries = [], []
    for each in course.measurements:
        where = {"step": each.step, "stage": each.stage}
        shuffles += [where | row for row in each.shuffles.to_dicts()]
        summaries += [
            where | {"metric": column.name} | stats.six_number_summary(column)
            for column in each.shuffles.drop("shuffle")
        ]
    return {
        "evaluations.csv": course.evaluations(),
        "shuffles.csv": pl.DataFrame(shuffles, infer_schema_length=None),
        "summary.csv": pl.DataFrame(summaries, infer_schema_length=None),
        **({"mixture.csv": course.mixture.table} if course.mixture else {}),
        **{f"disagreements/round_{number:02}.csv": table for number, table in course.disagreements.items()},
    }


def _truth_tables(predictions: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    if predictions is None:
        return {}
    tables = {
        "truth.parquet": predictions,
        "accuracy_by_language.csv": accuracy_by_language(predictions),
        "worst_errors.csv": worst_errors(predictions),
        "reliability.csv": pl.DataFrame(
            stats.reliability(predictions["probability"], stated_event(predictions))
        ),
    }
    if "is_target" not in predictions.columns:
        tables["per_language.csv"] = per_language(predictions["lang"], predictions["predicted"])
        tables["confusion.csv"] = (
            predictions.group_by("lang", "predicted").len("posts").sort("lang", "predicted")
        )
    return tables


def _caption(job: Job, study: Study) -> str:
    data = f"{len(study.posts):,} posts" if job.config.data.path else SYNTHETIC
    truth = describe_truth(study, job.inputs)
    return f"{job.name}, {data}. " + (f"Truth: {truth}." if truth else "No truth.")
