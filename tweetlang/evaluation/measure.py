"""The figures and tables of an evaluation. Truth is used here, and nowhere in the method."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence, stats
from tweetlang.evaluation.truth import Study, Truth
from tweetlang.labels.classes import UNLABELLED
from tweetlang.languages import ALL, scored_as
from tweetlang.method.pipeline import Evaluation

FEWEST_FOR_MACRO = 20  # truth posts, for a language to count in macro-F1


@dataclass(eq=False)
class Measurement:
    step: int
    stage: str
    metrics: dict[str, float]
    shuffles: pl.DataFrame  # shuffle, agreement, agreement_original and, with truth, accuracy
    predictions: pl.DataFrame | None  # the truth posts, with probability, predicted and right


def measure(study: Study, evaluation: Evaluation, first: Measurement | None = None) -> Measurement:
    """Measure an evaluation; with the run's `first` measurement, also test the difference from it."""
    fit, posts = evaluation.fit, evaluation.posts
    labels = fit.labels.values[fit.rows]
    answers, was_labelled = fit.standing.answers(labels), posts.given[fit.rows] != UNLABELLED
    agreements = {"agreement": (answers == labels).mean(axis=1)}
    if was_labelled.any():
        agreements["agreement_original"] = (answers == posts.given[fit.rows])[:, was_labelled].mean(axis=1)
    shuffles = pl.DataFrame({"shuffle": np.arange(1, len(answers) + 1), **agreements})
    metrics = {key: float(values.mean()) for key, values in agreements.items()}
    if first is not None:
        tests = {
            f"p_{key}": stats.welch_p(first.shuffles[key], shuffles[key])
            for key in metrics
            if key in first.metrics
        }
        metrics |= {key: p for key, p in tests.items() if p is not None}
    final = evaluation.labels.values
    dropped = (final == UNLABELLED) & (posts.given != UNLABELLED)
    metrics["labels_changed"] = int((posts.classes.contradict(posts.codes, final) | dropped).sum())
    if evaluation.verdicts is not None:
        metrics["verdicts"] = evaluation.verdicts
    if evaluation.mixture is not None and evaluation.mixture.wrong_share is not None:
        metrics["estimated_wrong_share"] = evaluation.mixture.wrong_share

    predictions = None
    if (truth := study.truth) is not None:
        predictions = predict_truth(truth, fit.classifier)
        metrics |= _quality(predictions)
        by_shuffle = (as_scored(posts.classes.column(each)) for each in fit.answers(truth.posts["text"]))
        shuffles = shuffles.with_columns(
            accuracy=pl.Series([(each == truth.answers).mean() for each in by_shuffle])
        )
        if first is not None and first.predictions is not None:
            metrics["p_accuracy"] = evidence.paired_p(
                first.predictions["right"], predictions["right"], truth.groups
            )
    return Measurement(evaluation.step, evaluation.stage, metrics, shuffles, predictions)


def classify(classifier: Classifier, texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The classifier's answers as labels are written, and its probabilities."""
    if classifier.target != ALL:
        probability = pl.Series(classifier.probability(texts))
        return probability >= classifier.threshold, probability
    codes, probabilities = classifier.classify(texts)
    return pl.Series(codes, dtype=pl.String), pl.Series(probabilities)


def predict_truth(truth: Truth, classifier: Classifier) -> pl.DataFrame:
    answers, probability = classify(classifier, truth.posts["text"])
    predicted = as_scored(answers)
    return truth.posts.with_columns(
        probability=probability, predicted=predicted, right=predicted == truth.answers
    )


def as_scored(labels: pl.Series) -> pl.Series:
    return (
        labels.replace({code: scored_as(code) for code in labels.unique()})
        if labels.dtype == pl.String
        else labels
    )


def stated_event(predictions: pl.DataFrame) -> pl.Series:
    """Whether what `probability` is the probability of holds."""
    return predictions["is_target" if "is_target" in predictions.columns else "right"]


def _quality(predictions: pl.DataFrame) -> dict[str, float]:
    metrics = {"accuracy": float(predictions["right"].to_numpy().mean())}
    if "is_target" in predictions.columns:
        table = per_language(predictions["is_target"], predictions["predicted"])
        metrics |= table.filter("lang").select("precision", "recall", "f1").row(0, named=True)
    else:
        metrics["macro_f1"] = macro_f1(predictions["lang"], predictions["predicted"])
    return metrics | {
        "calibration_error": stats.calibration_error(predictions["probability"], stated_event(predictions))
    }


def per_language(lang: Any, predicted: Any) -> pl.DataFrame:
    """lang, posts, precision, recall, f1: for each true language, the commonest first."""
    pairs = pl.DataFrame({"lang": lang, "predicted": predicted})
    said = pairs.group_by(lang="predicted").len("said")
    table = pairs.group_by("lang").agg(posts=pl.len(), found=(pl.col("lang") == pl.col("predicted")).sum())
    found, posts, claimed = pl.col("found"), pl.col("posts"), pl.col("said").fill_null(0)
    shares = {
        "precision": found / claimed.clip(1),
        "recall": found / posts,
        "f1": 2 * found / (posts + claimed),
    }
    table = table.join(said, on="lang", how="left").select("lang", "posts", **shares)
    return table.sort("posts", "lang", descending=[True, False])


def macro_f1(lang: Any, predicted: Any) -> float:
    """The mean F1 of the languages with enough posts or, if fewer than two have, of all."""
    table = per_language(lang, predicted)
    enough = table.filter(pl.col("posts") >= FEWEST_FOR_MACRO)
    return float((enough if len(enough) > 1 else table)["f1"].to_numpy().mean())


def accuracy_by_language(predictions: pl.DataFrame) -> pl.DataFrame:
    right = pl.col("right")
    table = predictions.group_by("lang").agg(posts=pl.len(), errors=(~right).sum(), accuracy=right.mean())
    return table.sort("errors", "posts", "lang", descending=[True, True, False])


def worst_errors(predictions: pl.DataFrame, most: int = 200) -> pl.DataFrame:
    """The truth posts that the classifier is surest and wrong about."""
    sureness = (
        (pl.col("probability") - 0.5).abs() if "is_target" in predictions.columns else pl.col("probability")
    )
    errors = predictions.filter(~pl.col("right")).select("id", "text", "lang", "predicted", "probability")
    return errors.sort(sureness, descending=True, maintain_order=True).head(most)
