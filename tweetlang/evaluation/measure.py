"""Compute a run's metrics after each stage of training, and the tables of a classifier's errors.

Training corrects the noisy language labels of posts in *stages*. After each stage, several models are trained
on the current labels, each on its own random order or fold of the posts (a *shuffle*). The stage's classifier
is their average. Two kinds of figure are measured:

- *Agreement* is the share of the training labels that those models predict. It is measured in-sample: each
  model is scored on all the training posts, including those that it learned from. It is not accuracy, because
  the labels may be wrong.
- Accuracy, F1 and calibration are measured on the *truth*, which is the held-out evaluation set.

A classifier recognises either one *target* language, and answers true or false, or all languages, and answers
with a language code. Functions that take `predictions` expect the table that `score_answers` returns.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence, stats
from tweetlang.evaluation.label_check import as_scored
from tweetlang.evaluation.truth import LabelTruth, Study, Truth
from tweetlang.labels.classes import UNLABELLED
from tweetlang.languages import ALL
from tweetlang.method.results import Evaluation

MIN_FOR_MACRO = 20  # A language needs this many evaluation posts to count in macro-F1.


@dataclass(eq=False)
class Measurement:
    """The metrics of one stage."""

    step: int  # The stage's position, for plotting.
    stage: str
    metrics: dict[str, float]
    shuffles: pl.DataFrame  # A row for each shuffle's model, with its agreement and accuracy.
    predictions: pl.DataFrame | None  # The result of `score_answers`, or None if there is no truth.


def measure(
    study: Study, result: Evaluation, first: Measurement | None = None, label_truth: LabelTruth | None = None
) -> Measurement:
    """Compute the metrics of one stage.

    Parameters
    ----------
    study
        The run's corpus. Only its evaluation set, `study.truth`, is used.
    result
        The stage's labels, and the models that were trained on them.
    first
        The measurement of the run's first stage. If it is given, the metrics include p-values, with the
        prefix `p_`, for the change since then: Welch's t-test over the shuffles for agreement, and McNemar's
        test over the evaluation posts for accuracy.
    label_truth
        The true labels of some posts of the corpus. With them, `label_accuracy` scores the corrected labels
        themselves, as opposed to the classifier.
    """
    fit, posts = result.fit, result.posts

    # Each model's agreement with the labels that it was trained on, and with the posts' original labels.
    # Labels are class numbers here, and `fit.rows` are the rows of the training posts. For each model and
    # post, `fit.standing` stores only the best class other than the label, and the label's margin over it. So
    # `answers` needs the labels to rebuild the predictions, which have the shape (model, training post).
    labels, original = fit.labels.values[fit.rows], posts.given[fit.rows]
    answers, was_labelled = fit.standing.answers(labels), original != UNLABELLED
    agreements = {"agreement": (answers == labels).mean(axis=1)}
    if was_labelled.any():
        agreements["agreement_original"] = (answers == original)[:, was_labelled].mean(axis=1)
    shuffles = pl.DataFrame({"shuffle": np.arange(1, len(answers) + 1), **agreements})
    metrics = {key: float(values.mean()) for key, values in agreements.items()}
    if first is not None:
        shared = [key for key in metrics if key in first.metrics]
        tests = {f"p_{key}": stats.welch_p(first.shuffles[key], shuffles[key]) for key in shared}
        metrics |= {key: p for key, p in tests.items() if p is not None}

    # Metrics of the corrected labels.
    final = result.labels.values
    dropped = (final == UNLABELLED) & (posts.given != UNLABELLED)
    # A label counts as changed if it contradicts the one that the post came with, or was removed.
    metrics["labels_changed"] = int((posts.classes.contradict(posts.codes, final) | dropped).sum())
    # A run may ask a judge (a field, function or language model) for some posts' languages. `verdicts` counts
    # its answers, and `trust` is the result of testing whether they are reliable enough to use.
    if result.verdicts is not None:
        metrics |= {"verdicts": result.verdicts} | (result.trust.metrics if result.trust else {})
    if label_truth is not None:
        # `column` turns class numbers into booleans or codes, and `as_scored` merges close relatives.
        corrected = as_scored(posts.classes.column(final[label_truth.rows]))
        metrics["label_accuracy"] = float(corrected.eq_missing(label_truth.answers).to_numpy().mean())
    # The mixture model of words and labels estimates what share of the original labels is wrong.
    if result.mixture is not None and result.mixture.wrong_share is not None:
        metrics["estimated_wrong_share"] = result.mixture.wrong_share

    # Accuracy on the evaluation set, of the averaged classifier and of each shuffle's model.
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
    return Measurement(result.step, result.stage, metrics, shuffles, predictions)


def classify(classifier: Classifier, texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the classifier's answers (true or false for one target, else codes) and its probabilities."""
    if classifier.target != ALL:
        probability = pl.Series(classifier.probability(texts))
        return probability >= classifier.threshold, probability
    codes, probabilities = classifier.classify(texts)
    return pl.Series(codes, dtype=pl.String), pl.Series(probabilities)


def predict_truth(truth: Truth, classifier: Classifier) -> pl.DataFrame:
    """Classify the evaluation set, and return the table of `score_answers`."""
    return score_answers(truth, *classify(classifier, truth.posts["text"]))


def score_answers(truth: Truth, answers: pl.Series, probability: pl.Series) -> pl.DataFrame:
    """Return the evaluation posts with a classifier's answers: `probability`, `predicted` and `right`.

    `predicted` and `right` count close relatives, such as Malay and Indonesian, as one language. For a
    classifier of all languages, the columns `exact_predicted` and `right_apart` tell such relatives apart.
    The true answer is in `lang`, or in the boolean `is_target` if there is one target language.
    """
    predicted = as_scored(answers)
    columns = {"probability": probability, "predicted": predicted, "right": predicted == truth.answers}
    if "exact_lang" in truth.posts.columns:
        columns |= {"exact_predicted": answers, "right_apart": answers == truth.posts["exact_lang"]}
    return truth.posts.with_columns(**columns)


def quality(predictions: pl.DataFrame) -> dict[str, float]:
    """Return accuracy, calibration error, and either the target's precision, recall and F1, or macro-F1."""
    metrics = {"accuracy": float(predictions["right"].to_numpy().mean())}
    if "right_apart" in predictions.columns:
        metrics["accuracy_apart"] = float(predictions["right_apart"].to_numpy().mean())
    if "is_target" in predictions.columns:
        # Here the "languages" are true and false, so filtering on `lang` keeps the target's row.
        table = per_language(predictions["is_target"], predictions["predicted"])
        metrics |= table.filter("lang").select("precision", "recall", "f1").row(0, named=True)
    else:
        metrics["macro_f1"] = macro_f1(predictions["lang"], predictions["predicted"])
    if predictions["probability"].count():
        metrics["calibration_error"] = stats.calibration_error(*_forecasts(predictions))
    return metrics


def reliability(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return the table behind a reliability diagram, which shows how well probabilities are calibrated."""
    return stats.reliability(*_forecasts(predictions))


def _forecasts(predictions: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Return each post's probability, and whether the event that it predicts came true."""
    # The probability is that of the target language or, with all languages, that of the exact answer.
    event = next(name for name in ("is_target", "right_apart", "right") if name in predictions)
    return predictions["probability"], predictions[event]


def confusion_counts(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return the confusion matrix as a long table: the `posts` for each true and predicted language."""
    return predictions.group_by("lang", "predicted").len("posts").sort("lang", "predicted")


def per_language(lang: ArrayLike, predicted: ArrayLike) -> pl.DataFrame:
    """Return lang, posts, precision, recall and f1 for each true language, the commonest first."""
    pairs = pl.DataFrame({"lang": lang, "predicted": predicted})
    true = pairs.group_by("lang").agg(posts=pl.len(), hits=(pl.col("lang") == pl.col("predicted")).sum())
    table = true.join(pairs.group_by(lang="predicted").len("answered"), "lang", "left").fill_null(0)
    hits, posts, answered = pl.col("hits"), pl.col("posts"), pl.col("answered")
    precision, recall, f1 = hits / answered.clip(1), hits / posts, 2 * hits / (posts + answered)
    table = table.select("lang", "posts", precision=precision, recall=recall, f1=f1)
    return table.sort("posts", "lang", descending=[True, False])


def macro_f1(lang: ArrayLike, predicted: ArrayLike) -> float:
    """Average the F1 of the languages that have enough posts, or of all if fewer than two have."""
    table = per_language(lang, predicted)
    enough = table.filter(pl.col("posts") >= MIN_FOR_MACRO)
    return float((enough if len(enough) > 1 else table)["f1"].to_numpy().mean())


def accuracy_by_language(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return the posts, errors and accuracy for each true language, the most errors first."""
    right = pl.col("right")
    table = predictions.group_by("lang").agg(posts=pl.len(), errors=(~right).sum(), accuracy=right.mean())
    return table.sort("errors", "posts", "lang", descending=[True, True, False])


def worst_errors(predictions: pl.DataFrame, most: int = 200) -> pl.DataFrame:
    """Return the evaluation posts that the classifier gets wrong most confidently."""
    # With one target, the probability is the target's, so confidence is its distance from a half.
    confidence = (pl.col("probability") - 0.5).abs() if "is_target" in predictions else pl.col("probability")
    errors = predictions.filter(~pl.col("right")).select("lang", "text", "predicted", "probability", "id")
    return errors.sort(confidence, descending=True, maintain_order=True).head(most)
