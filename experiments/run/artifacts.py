"""Write the files of a finished training run, which then become the artifacts of its MLflow run."""

import time
from pathlib import Path

import msgspec
import polars as pl
from omegaconf import OmegaConf

from experiments.pin.card import TRAINING
from experiments.pin.provenance import describe_training
from experiments.run.inputs import SYNTHETIC, describe_truth, whole_corpus
from experiments.run.mlflow_run import Job
from experiments.run.round_page import round_page
from experiments.schema import CONFIG_FORMAT
from tweetlang.classifier import Classifier
from tweetlang.evaluation import measure, stats
from tweetlang.evaluation.outcome import count_to_quote
from tweetlang.evaluation.profile import training_profile
from tweetlang.evaluation.stream_labels import label_stream
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.output.tables import write_parts, write_table
from tweetlang.runtime.progress import Progress

TIMED_POSTS = 20_000

_READ_BY_PEOPLE = ("disagreements/", "worst_errors", "per_language", "accuracy_by_language")


def write_artifacts(job: Job, training: TrainingRun, log: list[str], folder: Path, progress: Progress) -> str:
    """Fill the folder, and return the last line of the log, which counts the posts in each language."""
    from experiments.run.plots import draw_plots  # seaborn is slow to import

    study, classifier = training.study, training.fit.classifier
    count = _write_labels(job, training, folder / "labels.parquet", progress)
    OmegaConf.save({"format": CONFIG_FORMAT, **job.config.stored()}, folder / "config.yaml")
    (folder / "log.txt").write_text("\n".join([*study.notes, *log, count, ""]), "utf-8")
    (folder / "model").mkdir()
    classifier.save(folder / "model")
    (folder / "model" / "profile.json").write_bytes(msgspec.json.encode(training_profile(study, classifier)))
    (folder / TRAINING).write_bytes(msgspec.json.encode(describe_training(job.config.data.path, study.posts)))
    write_tables(tables := _stage_tables(training) | truth_tables(training.predictions()), folder)
    for number, table in training.disagreements.items():
        page = round_page(number, table, job.config.target)
        (folder / f"disagreements/round_{number:02}.html").write_text(page, "utf-8")
    data = f"{len(study.posts):,} posts" if job.config.data.path else SYNTHETIC
    draw_plots(tables, f"{job.name}, {data}. Truth: {describe_truth(study, job.inputs)}.", folder / "plots")
    return count


def _write_labels(job: Job, training: TrainingRun, path: Path, progress: Progress) -> str:
    """Write a row for every post, streaming any that the sample left out. Return the count to quote."""
    parts = whole_corpus(job.config, job.inputs, progress)
    write_parts(label_stream(training, parts) if parts else [training.labels()], path)
    with path.open("rb") as file:
        counted = pl.scan_parquet(file).select("label", "language", "predicted")
        labels = counted.cast({pl.String: pl.Categorical}).collect(engine="streaming")
    return count_to_quote(labels, job.config.target)


def write_tables(tables: dict[str, pl.DataFrame], folder: Path) -> None:
    """Write tables by their file names. Those that people read in MLflow's preview are rounded.

    There, a text that a spreadsheet would run as a formula starts with a no-break space, which is invisible,
    and not with the apostrophe that `write_table` would add.
    """
    for name, table in tables.items():
        if name.startswith(_READ_BY_PEOPLE):
            guarded = pl.selectors.by_name("text", require_all=False).str.replace(r"^[-=+@\t\r]", "\u00a0$0")
            table = table.with_columns(pl.selectors.float().round(4), guarded)
        write_table(table, folder / name)


def truth_tables(predictions: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    """Return the tables on the truth posts by their file names, or none if there is no truth."""
    if predictions is None:
        return {}
    tables = {
        "truth.parquet": predictions,
        "accuracy_by_language.csv": measure.accuracy_by_language(predictions),
        "worst_errors.csv": measure.worst_errors(predictions),
    }
    if predictions["probability"].count():
        tables["reliability.csv"] = measure.reliability(predictions)
    if "is_target" not in predictions.columns:
        tables["per_language.csv"] = measure.per_language(predictions["lang"], predictions["predicted"])
        tables["confusion.csv"] = measure.confusion_counts(predictions)
    return tables


def posts_per_second(classifier: Classifier, texts: pl.Series) -> float:
    """Time the classifier on one core, in CPU time. The best of three tries leaves out the warm-up."""
    classifier, sample, seconds = classifier.using(workers=1), texts.head(TIMED_POSTS).to_list(), []
    for _ in range(3):
        start = time.thread_time()
        classifier.detect(sample)
        seconds.append(time.thread_time() - start)
    return round(len(sample) / max(min(seconds), 1e-6))


def _stage_tables(training: TrainingRun) -> dict[str, pl.DataFrame]:
    shuffles, summaries = [], []
    for each in training.measurements:
        where = {"step": each.step, "stage": each.stage}
        shuffles += [where | row for row in each.shuffles.to_dicts()]
        for column in each.shuffles.drop("shuffle"):
            summaries.append(where | {"metric": column.name} | stats.six_number_summary(column))
    return {
        "evaluations.csv": training.evaluations(),
        "shuffles.csv": pl.DataFrame(shuffles, infer_schema_length=None),
        "summary.csv": pl.DataFrame(summaries, infer_schema_length=None),
        **({"mixture.csv": training.last.mixture.table} if training.last.mixture else {}),
        **{f"disagreements/round_{number:02}.csv": table for number, table in training.disagreements.items()},
    }
