"""The figures and tables of an evaluation. Truth is used here, and nowhere in the method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.evaluation import stats
from tweetlang.evaluation.truth import Study, Truth
from tweetlang.learner.training import Fit
from tweetlang.method.mixture.stage import Mixture
from tweetlang.method.pipeline import Evaluation
from tweetlang.method.posts import UNLABELLED
from tweetlang.method.relabel import Ranking, rank_disagreements

RUNNERS_UP = 100  # disputed posts that a round's table shows below the flipped ones


@dataclass(eq=False)
class Measurement:
    step: int
    stage: str
    metrics: dict[str, float]
    shuffles: pl.DataFrame  # shuffle, agreement, agreement_original and, with truth, accuracy
    predictions: pl.DataFrame | None  # the truth posts, with probability, predicted and right


def measure(study: Study, evaluation: Evaluation, first: Measurement | None = None) -> Measurement:
    """Measure an evaluation; with the run's `first` measurement, also test the difference from it."""
    fit, given = evaluation.fit, study.posts.given
    decisions = fit.scores >= fit.boundary
    was_labelled = fit.trained & (given != UNLABELLED)
    shuffles = pl.DataFrame(
        {
            "shuffle": np.arange(1, len(decisions) + 1),
            "agreement": (decisions == fit.labels.values)[:, fit.trained].mean(axis=1),
            "agreement_original": (decisions == given)[:, was_labelled].mean(axis=1),
        }
    )
    metrics = {key: float(shuffles[key].to_numpy().mean()) for key in ("agreement", "agreement_original")}
    if first is not None:
        tests = {f"p_{key}": stats.welch_p(first.shuffles[key], shuffles[key]) for key in metrics}
        metrics |= {key: p for key, p in tests.items() if p is not None}
    metrics["labels_changed"] = int(((fit.labels.values != given) & (given != UNLABELLED)).sum())
    if evaluation.mixture is not None:
        metrics["estimated_wrong_share"] = evaluation.mixture.wrong_share

    predictions = None
    if study.truth is not None:
        predictions = predict_truth(study.truth, fit.classifier)
        metrics |= _quality(predictions)
        right = (fit.score(study.truth.features(fit.featuriser)) >= fit.boundary) == predictions[
            "is_target"
        ].to_numpy()
        shuffles = shuffles.with_columns(accuracy=right.mean(axis=1))
        if first is not None and first.predictions is not None:
            metrics["p_accuracy"] = stats.paired_p(first.predictions["right"], predictions["right"])
    return Measurement(evaluation.step, evaluation.stage, metrics, shuffles, predictions)


def predict_truth(truth: Truth, classifier: Classifier) -> pl.DataFrame:
    probability = pl.Series("probability", classifier.probability(truth.posts["text"]))
    predicted = probability >= classifier.threshold
    return truth.posts.with_columns(
        probability, predicted=predicted, right=predicted == truth.posts["is_target"]
    )


def _quality(predictions: pl.DataFrame) -> dict[str, float]:
    true, predicted = predictions["is_target"].to_numpy(), predictions["predicted"].to_numpy()
    found = (true & predicted).sum()
    return {
        "accuracy": float((true == predicted).mean()),
        "precision": float(found / max(predicted.sum(), 1)),
        "recall": float(found / max(true.sum(), 1)),
        "f1": float(2 * found / max(true.sum() + predicted.sum(), 1)),
        "calibration_error": stats.calibration_error(predictions["probability"], true),
    }


def accuracy_by_language(predictions: pl.DataFrame) -> pl.DataFrame:
    right = pl.col("right")
    table = predictions.group_by("lang").agg(posts=pl.len(), errors=(~right).sum(), accuracy=right.mean())
    return table.sort("errors", "posts", "lang", descending=[True, True, False])


def worst_errors(predictions: pl.DataFrame, most: int = 200) -> pl.DataFrame:
    """The truth posts that the classifier is surest and wrong about."""
    errors = predictions.filter(~pl.col("right")).select("id", "text", "lang", "probability")
    return errors.sort((pl.col("probability") - 0.5).abs(), descending=True, maintain_order=True).head(most)


def disagreement_table(study: Study, ranking: Ranking, top_k: int) -> pl.DataFrame:
    """What a round flipped, and the runners-up. `label` is the label before the round."""
    shown = slice(top_k + RUNNERS_UP)
    rows = ranking.rows[shown]
    return pl.DataFrame(
        {
            "id": study.ids.gather(rows),
            "text": study.posts.texts.gather(rows),
            "code": study.posts.codes.gather(rows),
            "label": ranking.labels[shown] == 1,
            "mean_raw": ranking.mean_raw[shown],
            "disagreement": ranking.disagreement[shown],
            "flipped": np.arange(len(rows)) < top_k,
            "truth": study.known.gather(rows),
        }
    )


def labels_table(study: Study, fit: Fit, mixture: Mixture | None) -> pl.DataFrame:
    """Every post, with its given and final label and the final classifier's opinion of it."""
    posts, scores = study.posts, fit.classifier.scores(study.posts.texts)
    disputed = rank_disagreements(fit, fit.scores)
    disagreement = np.full(len(posts), np.nan)
    disagreement[disputed.rows] = disputed.disagreement
    changed_by = fit.labels.changed_by.copy()
    changed_by[fit.labels.values == posts.given] = None
    return pl.DataFrame(
        {
            "id": study.ids,
            "text": posts.texts,
            "code": posts.codes,
            "given": pl.Series(posts.given).replace(UNLABELLED, None).cast(pl.Boolean),
            "label": pl.Series(fit.labels.values).replace(UNLABELLED, None).cast(pl.Boolean),
            "score": fit.classifier.probability_of(scores),
            "stage": pl.Series(changed_by.tolist(), dtype=pl.String),
            "language": mixture.languages
            if mixture
            else pl.repeat(None, len(posts), dtype=pl.String, eager=True),
            "disagreement": pl.Series(disagreement, nan_to_null=True),
            "held_out": posts.held_out,
        }
    )
