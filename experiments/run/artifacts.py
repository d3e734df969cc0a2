"""The files of a run, gathered from its evaluations."""

from __future__ import annotations

from pathlib import Path

import msgspec
import polars as pl
from omegaconf import OmegaConf

from experiments.run.inputs import SYNTHETIC
from experiments.run.tracking import Job
from experiments.schema import CONFIG_FORMAT
from tweetlang.evaluation import stats
from tweetlang.evaluation.measure import (
    Measurement,
    accuracy_by_language,
    measure,
    per_language,
    stated_event,
    worst_errors,
)
from tweetlang.evaluation.outcome import count_to_quote, disagreement_table, labels_table
from tweetlang.evaluation.profile import training_profile
from tweetlang.evaluation.truth import Study
from tweetlang.learner.fit import Fit
from tweetlang.method.mixture.stage import Mixture
from tweetlang.method.pipeline import Evaluation
from tweetlang.tables import write_table


class Artifacts:
    """Keeps what is small of every evaluation, and the models of the last alone."""

    _fit: Fit

    def __init__(self, job: Job, study: Study) -> None:
        self.progress: list[str] = []
        self._job, self._study = job, study
        self._measurements: list[Measurement] = []
        self._tables: dict[str, pl.DataFrame] = {}
        self._mixture: Mixture | None = None

    def add(self, evaluation: Evaluation) -> Measurement:
        measurement = measure(self._study, evaluation, next(iter(self._measurements), None))
        if len(self._measurements) > 1:  # the first's are tested against, and the last's are stored
            self._measurements[-1].predictions = None
        self._measurements.append(measurement)
        self._fit, self._mixture = evaluation.fit, evaluation.mixture or self._mixture
        if evaluation.ranking is not None:
            table = disagreement_table(
                self._study, self._fit, evaluation.ranking, self._job.config.relabel.top_k
            )
            number = int(evaluation.stage.split()[-1])
            self._tables[f"disagreements/round_{number:02}.csv"] = table
        return measurement

    def write(self, folder: Path) -> None:
        from experiments.run.plots import draw_plots

        OmegaConf.save({"format": CONFIG_FORMAT, **self._job.config.stored()}, folder / "config.yaml")
        labels = labels_table(self._study, self._fit, self._mixture)
        self.progress.append(count_to_quote(labels, self._job.config.target))
        (folder / "log.txt").write_text("\n".join([*self._study.notes, *self.progress, ""]), "utf-8")
        (folder / "model").mkdir()
        self._fit.classifier.save(folder / "model" / "model.npz")
        profile = training_profile(self._study, self._fit.classifier)
        (folder / "model" / "profile.json").write_bytes(msgspec.json.encode(profile))
        write_table(labels, folder / "labels.parquet")
        tables = self._tables | _evaluation_tables(self._measurements) | self._result_tables()
        for name, table in tables.items():
            write_table(table, folder / name)
        draw_plots(tables, self._caption(), folder / "plots")

    def _result_tables(self) -> dict[str, pl.DataFrame]:
        tables = {"mixture.csv": self._mixture.table} if self._mixture else {}
        if (predictions := self._measurements[-1].predictions) is not None:
            bins = stats.reliability(predictions["probability"], stated_event(predictions))
            tables |= {
                "truth.parquet": predictions,
                "accuracy_by_language.csv": accuracy_by_language(predictions),
                "worst_errors.csv": worst_errors(predictions),
                "reliability.csv": pl.DataFrame(bins),
            }
            if "is_target" not in predictions.columns:
                tables["per_language.csv"] = per_language(predictions["lang"], predictions["predicted"])
                confusion = predictions.group_by("lang", "predicted").len("posts")
                tables["confusion.csv"] = confusion.sort("lang", "predicted")
        return tables

    def _caption(self) -> str:
        truth = self._study.truth
        data = f"{len(self._study.posts):,} posts" if self._job.config.data.path else SYNTHETIC
        return f"{self._job.name}, {data}. " + (f"Truth: {truth.description}." if truth else "No truth.")


def _evaluation_tables(measurements: list[Measurement]) -> dict[str, pl.DataFrame]:
    evaluations, shuffles, summaries = [], [], []
    for each in measurements:
        where = {"step": each.step, "stage": each.stage}
        evaluations.append(where | each.metrics)
        shuffles += [where | row for row in each.shuffles.to_dicts()]
        summaries += [
            where | {"metric": column.name} | stats.six_number_summary(column)
            for column in each.shuffles.drop("shuffle")
        ]
    rows = {"evaluations.csv": evaluations, "shuffles.csv": shuffles, "summary.csv": summaries}
    return {name: pl.DataFrame(table, infer_schema_length=None) for name, table in rows.items()}
