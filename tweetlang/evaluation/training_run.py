"""A run of the method, measured stage by stage. `tweetlang.train` and the harness both follow one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from tweetlang.evaluation.measure import Measurement, measure
from tweetlang.evaluation.outcome import disagreement_table, labels_table
from tweetlang.evaluation.truth import Study
from tweetlang.learner.fit import Fit
from tweetlang.method.judges import Judge
from tweetlang.method.pipeline import MIXTURE, Evaluation, Skipped, learn
from tweetlang.method.trust import Trust
from tweetlang.mixture.stage import Mixture
from tweetlang.settings import Settings

_SHOWN = ("agreement", "accuracy", "f1", "macro_f1")


class TrainingRun:
    """Keeps what is small of every evaluation, and the models of the last alone."""

    fit: Fit

    def __init__(self, study: Study, settings: Settings) -> None:
        self.study, self.settings = study, settings
        self.measurements: list[Measurement] = []
        self.disagreements: dict[int, pl.DataFrame] = {}  # by round
        self.mixture: Mixture | None = None
        self.trust: Trust | None = None

    def follow(self, judge: Judge | None = None, **options: Any) -> Iterator[tuple[str, Measurement | None]]:
        """Run the stages, with the options of `learn`. Gives a line on each, and its figures."""
        if judge and self.settings.relabel.rounds and self.settings.relabel.top_k:
            yield f"The judge is {judge.description}.", None
        for step in learn(self.study.posts, self.settings, judge=judge, **options):
            if isinstance(step, Skipped):
                yield f"{step.stage:<9}  skipped: {step.reason}", None
                continue
            measurement = self._add(step)
            figures = (
                f"{key} {measurement.metrics[key]:.4f}" for key in _SHOWN if key in measurement.metrics
            )
            yield "  ".join([f"{step.stage:<9}", *figures, step.note]).rstrip(), measurement
        if self.trust:
            yield self.trust.reason, None

    def labels(self) -> pl.DataFrame:
        return labels_table(self.study, self.fit, self._labels, self.mixture).head(self.study.size)

    def evaluations(self) -> pl.DataFrame:
        rows = [{"step": each.step, "stage": each.stage} | each.metrics for each in self.measurements]
        return pl.DataFrame(rows, infer_schema_length=None)

    def _add(self, evaluation: Evaluation) -> Measurement:
        self.study = replace(self.study, posts=evaluation.posts)
        measurement = measure(self.study, evaluation, next(iter(self.measurements), None))
        if len(self.measurements) > 1:  # the first's are tested against, and the last's are stored
            self.measurements[-1].predictions = None
        self.measurements.append(measurement)
        self.fit, self._labels = evaluation.fit, evaluation.labels
        self.mixture, self.trust = evaluation.mixture, evaluation.trust
        if evaluation.ranking is not None:
            table = disagreement_table(self.study, self.fit, evaluation.ranking, self.settings.relabel.top_k)
            self.disagreements[evaluation.step - MIXTURE] = table
        return measurement
