"""Run the stages of training and measure each. `tweetlang.train` and the Hydra runs both use this.

The stages themselves are in `method.pipeline`. The first trains a classifier on the noisy language labels
that the posts came with. Each later one corrects some of those labels and trains again. The last stages are
*rounds*, each of which flips the `top_k` labels that the model disagrees with most. A round may also ask a
*judge* (a data field, a function or a language model) for the languages of doubtful posts.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from tweetlang.evaluation import RIGHT_AFTER
from tweetlang.evaluation.measure import Measurement, measure
from tweetlang.evaluation.outcome import labels_table
from tweetlang.evaluation.rounds import round_table
from tweetlang.evaluation.truth import LabelTruth, Study, choose_label_truth
from tweetlang.method.judges import Judge
from tweetlang.method.pipeline import learn
from tweetlang.method.results import MIXTURE, Evaluation, Skipped
from tweetlang.settings import Settings

_PRINTED_METRICS = ("agreement", "accuracy", "f1", "macro_f1", "label_accuracy")


class TrainingRun:
    """One training run. It keeps every stage's measurements, but only the last stage's models.

    `study` holds the posts to learn from and the evaluation set. Iterate over `follow` to the end before
    calling any other method.
    """

    last: Evaluation  # The labels and models of the latest stage.
    label_truth: LabelTruth | None  # The known answers by which the corrected labels are scored.

    def __init__(self, study: Study, settings: Settings) -> None:
        self.study, self.settings = study, settings
        self.measurements: list[Measurement] = []
        self.disagreements: dict[int, pl.DataFrame] = {}  # What each round did to the labels, by its number.

    def follow(self, judge: Judge | None = None, **options: Any) -> Iterator[tuple[str, Measurement | None]]:
        """Run the stages, and yield each line of the log with the stage's measurement, if it has one.

        The `judge` answers questions about doubtful posts. `options` are passed on to `pipeline.learn`.
        """
        self.label_truth = choose_label_truth(self.study, judge)
        if judge and self.settings.relabel.rounds and self.settings.relabel.top_k:
            yield f"The judge is {judge.description}.", None
        for step in learn(self.study.posts, self.settings, judge=judge, **options):
            if isinstance(step, Skipped):
                yield f"{step.stage:<9}  skipped: {step.reason}", None
                continue
            metrics = self._add(step).metrics
            figures = (f"{key} {metrics[key]:.4f}" for key in _PRINTED_METRICS if key in metrics)
            yield "  ".join([f"{step.stage:<9}", *figures, step.note]).rstrip(), self.measurements[-1]
        # `trust` is the result of testing the judge. Its `reason` says whether the answers were used and why.
        if self.last.trust:
            yield self.last.trust.reason, None

    def labels(self) -> pl.DataFrame:
        """Return every post of the corpus with its final label.

        Any extra labelled examples that the user gave follow the corpus in `study.posts`, and are left out.
        """
        return labels_table(self.study, self.fit, self.last.labels, self.last.mixture).head(self.study.size)

    def evaluations(self) -> pl.DataFrame:
        """Return a row of metrics for each stage."""
        rows = [{"step": each.step, "stage": each.stage} | each.metrics for each in self.measurements]
        return pl.DataFrame(rows, infer_schema_length=None)

    def predictions(self) -> pl.DataFrame | None:
        """Return the evaluation posts with the final answers, and whether each stage got them right."""
        stages = {RIGHT_AFTER + each.stage: each.predictions for each in self.measurements}
        right = {name: table["right"] for name, table in stages.items() if table is not None}
        final = self.measurements[-1].predictions
        return None if final is None else final.with_columns(**right)

    def _add(self, evaluation: Evaluation) -> Measurement:
        """Measure a stage, and make it the latest one."""
        # The stage's posts include any answers of the judge that training has accepted as facts.
        self.study = replace(self.study, posts=evaluation.posts)
        first = next(iter(self.measurements), None)
        self.measurements.append(measure(self.study, evaluation, first, self.label_truth))
        if evaluation.ranking is not None and first is not None:  # Only a round ranks the disputed labels.
            table = round_table(self.study, self.last, evaluation, self.settings.relabel.top_k)
            # The rounds follow the mixture model's stage, so round n has the step `MIXTURE + n`.
            self.disagreements[evaluation.step - MIXTURE] = table
        self.last, self.fit = evaluation, evaluation.fit
        return self.measurements[-1]
