"""Measure a pin for its card: its own answers, at its own threshold, on the truth of its run."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from experiments.compare.metrics import Yardstick
from experiments.pin.card import quality_from_metrics
from experiments.records import Run
from tweetlang.classifier import Classifier
from tweetlang.evaluation.measure import predict_truth
from tweetlang.evaluation.truth import Truth
from tweetlang.languages import ALL

COUNTS = "accuracy_by_language.csv"  # It holds counts and no text, so users may keep it longer.

_ANSWERS: dict[bool | str, str] = {True: "yes", False: "no"}
_METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1", "calibration_error")


def is_right(classifier: Classifier, truth: pl.DataFrame) -> NDArray[np.bool_]:
    return predict_truth(Truth(source="", posts=truth, fingerprint=""), classifier)["right"].to_numpy()


def quality_of(run: Run, classifier: Classifier) -> dict[str, Any] | None:
    """Return the card's `quality`. If the truth posts are deleted, it repeats the run's logged figures."""
    if run.truth_fingerprint is None:
        return None
    whole = {key: round(run.metrics[key], 6) for key in _METRICS if key in run.metrics}
    truth = run.truth()
    if len(truth) and (report := Yardstick.of(truth).half("report")).can_score:
        score = report.score(is_right(classifier, truth))
        return {
            "threshold": classifier.threshold,
            "metric": score.metric,
            "value": round(score.value, 6),
            "interval_95": [round(score.low, 6), round(score.high, 6)],
            "accuracy": round(score.accuracy, 6),
            "baseline": round(score.baseline, 6),
            "baseline_answer": _ANSWERS.get(report.commonest, report.commonest),
            "beats_baseline": bool(score.beats_baseline),
            "report_half_posts": int(report.rows.sum()),
            "whole_truth": whole,
        }
    quality = quality_from_metrics(whole)
    if run.target == ALL and run.has(COUNTS):
        counts = run.table(COUNTS).sort("posts")
        others = int(counts["posts"][:-1].sum())
        quality |= {"baseline_answer": counts["lang"][-1], "beats_baseline": counts["errors"].sum() < others}
    return quality
