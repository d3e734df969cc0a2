"""Measure a stage of the method: its agreement with the labels, and its accuracy on the truth."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence, stats
from tweetlang.evaluation.truth import LabelTruth, Study, Truth
from tweetlang.labels.classes import UNLABELLED
from tweetlang.languages import ALL, scored_as
from tweetlang.method.pipeline import Evaluation

FEWEST_FOR_MACRO = 20  # a language needs this many truth posts to count in macro-F1


@dataclass(eq=False)
class Measurement:
    """The metrics of one stage."""

    step: int
    stage: str
    metrics: dict[str, float]
    shuffles: pl.DataFrame  # shuffle, agreement, agreement_original and, with truth, accuracy
    predictions: pl.DataFrame | None  # the truth posts, with probability, predicted and right


def measure(
    study: Study,
    evaluation: Evaluation,
    first: Measurement | None = None,
    label_truth: LabelTruth | None = None,
) -> Measurement:
    """Measure a stage. Given the run's `first` measurement, also test how this one differs from it."""
    fit, posts = evaluation.fit, evaluation.posts
    labels = fit.labels.values[fit.rows]
    answers, was_labelled = fit.standing.answers(labels), posts.given[fit.rows] != UNLABELLED
    agreements = {"agreement": (answers == labels).mean(axis=1)}
    if was_labelled.any():
        agreements["agreement_original"] = (answers == posts.given[fit.rows])[:, was_labelled].mean(axis=1)
    shuffles = pl.DataFrame({"shuffle": np.arange(1, len(answers) + 1), **agreements})
    metrics = {key: float(values.mean()) for key, values in agreements.items()}
    if first is not None:
        shared = [key for key in metrics if key in first.metrics]
        tests = {f"p_{key}": stats.welch_p(first.shuffles[key], shuffles[key]) for key in shared}
        metrics |= {key: p for key, p in tests.items() if p is not None}
    final = evaluation.labels.values
    dropped = (final == UNLABELLED) & (posts.given != UNLABELLED)
    metrics["labels_changed"] = int((posts.classes.contradict(posts.codes, final) | dropped).sum())
    if evaluation.verdicts is not None:
        metrics |= {"verdicts": evaluation.verdicts} | (evaluation.trust.metrics if evaluation.trust else {})
    if label_truth is not None:
        is_right = as_scored(posts.classes.column(final[label_truth.rows])).eq_missing(label_truth.answers)
        metrics["label_accuracy"] = float(is_right.to_numpy().mean())
    if evaluation.mixture is not None and evaluation.mixture.wrong_share is not None:
        metrics["estimated_wrong_share"] = evaluation.mixture.wrong_share

    predictions = None
    if (truth := study.truth) is not None:
        predictions = predict_truth(truth, fit.classifier)
        metrics |= quality(predictions)
        by_shuffle = (as_scored(posts.classes.column(each)) for each in fit.answers(truth.posts["text"]))
        accuracies = pl.Series([(each == truth.answers).mean() for each in by_shuffle])
        shuffles = shuffles.with_columns(accuracy=accuracies)
        if first is not None and first.predictions is not None:
            before, now = first.predictions["right"], predictions["right"]
            metrics["p_accuracy"] = evidence.paired_p(before, now, truth.groups)
    return Measurement(evaluation.step, evaluation.stage, metrics, shuffles, predictions)


def classify(classifier: Classifier, texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the classifier's answers (true or false for one target, else codes) and its probabilities."""
    if classifier.target != ALL:
        probability = pl.Series(classifier.probability(texts))
        return probability >= classifier.threshold, probability
    codes, probabilities = classifier.classify(texts)
    return pl.Series(codes, dtype=pl.String), pl.Series(probabilities)


def predict_truth(truth: Truth, classifier: Classifier) -> pl.DataFrame:
    return score_answers(truth, *classify(classifier, truth.posts["text"]))


def score_answers(truth: Truth, answers: pl.Series, probability: pl.Series) -> pl.DataFrame:
    """Add answers to the truth posts. `right` merges close relatives, and `right_apart` tells them apart."""
    predicted = as_scored(answers)
    columns = {"probability": probability, "predicted": predicted, "right": predicted == truth.answers}
    if "exact_lang" in truth.posts.columns:
        columns |= {"exact_predicted": answers, "right_apart": answers == truth.posts["exact_lang"]}
    return truth.posts.with_columns(**columns)


def as_scored(labels: pl.Series) -> pl.Series:
    """Replace each code by that of its group of close relatives. True and false stay as they are."""
    if labels.dtype != pl.String:
        return labels
    return labels.replace({code: scored_as(code) for code in labels.drop_nulls().unique()})


def quality(predictions: pl.DataFrame) -> dict[str, float]:
    """Return the metrics of a table from `score_answers`, over all its posts."""
    metrics = {"accuracy": float(predictions["right"].to_numpy().mean())}
    if "right_apart" in predictions.columns:
        metrics["accuracy_apart"] = float(predictions["right_apart"].to_numpy().mean())
    if "is_target" in predictions.columns:
        table = per_language(predictions["is_target"], predictions["predicted"])
        metrics |= table.filter("lang").select("precision", "recall", "f1").row(0, named=True)
    else:
        metrics["macro_f1"] = macro_f1(predictions["lang"], predictions["predicted"])
    if predictions["probability"].count():
        metrics["calibration_error"] = stats.calibration_error(*_forecasts(predictions))
    return metrics


def reliability(predictions: pl.DataFrame) -> pl.DataFrame:
    return stats.reliability(*_forecasts(predictions))


def _forecasts(predictions: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Return each post's probability, and whether the event that it predicts came true."""
    event = next(name for name in ("is_target", "right_apart", "right") if name in predictions)
    return predictions["probability"], predictions[event]


def confusion_counts(predictions: pl.DataFrame) -> pl.DataFrame:
    return predictions.group_by("lang", "predicted").len("posts").sort("lang", "predicted")


def per_language(lang: ArrayLike, predicted: ArrayLike) -> pl.DataFrame:
    """Return lang, posts, precision, recall and f1 for each true language, the commonest first."""
    pairs = pl.DataFrame({"lang": lang, "predicted": predicted})
    said = pairs.group_by(lang="predicted").len("said")
    table = pairs.group_by("lang").agg(posts=pl.len(), found=(pl.col("lang") == pl.col("predicted")).sum())
    found, posts, claimed = pl.col("found"), pl.col("posts"), pl.col("said").fill_null(0)
    f1 = 2 * found / (posts + claimed)
    shares = {"precision": found / claimed.clip(1), "recall": found / posts, "f1": f1}
    table = table.join(said, "lang", "left").select("lang", "posts", **shares)
    return table.sort("posts", "lang", descending=[True, False])


def macro_f1(lang: ArrayLike, predicted: ArrayLike) -> float:
    """Average the F1 of the languages that have enough posts, or of all if fewer than two have."""
    table = per_language(lang, predicted)
    enough = table.filter(pl.col("posts") >= FEWEST_FOR_MACRO)
    return float((enough if len(enough) > 1 else table)["f1"].to_numpy().mean())


def accuracy_by_language(predictions: pl.DataFrame) -> pl.DataFrame:
    right = pl.col("right")
    table = predictions.group_by("lang").agg(posts=pl.len(), errors=(~right).sum(), accuracy=right.mean())
    return table.sort("errors", "posts", "lang", descending=[True, True, False])


def worst_errors(predictions: pl.DataFrame, most: int = 200) -> pl.DataFrame:
    """Return the truth posts that the classifier gets wrong most confidently."""
    confidence = (pl.col("probability") - 0.5 * ("is_target" in predictions.columns)).abs()
    errors = predictions.filter(~pl.col("right")).select("lang", "text", "predicted", "probability", "id")
    return errors.sort(confidence, descending=True, maintain_order=True).head(most)
