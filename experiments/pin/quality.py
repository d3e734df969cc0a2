"""Measure a pin for its card: its own answers, at its own threshold, on the truth of its run."""

from dataclasses import replace
from typing import Any

import polars as pl
from numpy.typing import ArrayLike

from experiments.compare.leaderboard import standing
from experiments.compare.metrics import SIGNIFICANT, TruthSet, figure, p_clause
from experiments.pin.card import USUAL_THRESHOLD, quality_from_metrics
from experiments.records import MissingArtifact, Run
from tweetlang.classifier import Classifier
from tweetlang.evaluation import RIGHT_AFTER
from tweetlang.evaluation.measure import predict_truth
from tweetlang.evaluation.stats import sign_p
from tweetlang.evaluation.truth import Truth
from tweetlang.languages import ALL
from tweetlang.text.words import words_of

COUNTS = "accuracy_by_language.csv"  # It holds counts and no text, so users may keep it longer.

_ANSWERS: dict[bool | str, str] = {True: "yes", False: "no"}
_METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1", "calibration_error")
AFTER_MIXTURE = RIGHT_AFTER + "mixture"  # A column of truth.parquet.
WORSE = "significantly worse than"


def _is_right(classifier: Classifier, truth: pl.DataFrame) -> pl.Series:
    return predict_truth(Truth(source="", posts=truth, fingerprint=""), classifier)["right"]


def quality_of(run: Run, classifier: Classifier) -> dict[str, Any] | None:
    """Return the card's `quality`. If the truth posts are deleted, it repeats the run's logged figures."""
    if run.truth_fingerprint is None:
        return None
    whole = {key: round(run.metrics[key], 6) for key in _METRICS if key in run.metrics}
    truth = run.truth()
    if len(truth) and (report := TruthSet.of(truth).half("report")).can_score:
        score = report.score(_is_right(classifier, truth))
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


def compare_models(
    new: Classifier, old: Classifier, runs: list[Run], is_demo: bool
) -> tuple[str | None, str]:
    """Compare two models on the truth that neither has trained on.

    `runs` are those of the new and the old model, in that order, as far as they still exist. The demo's
    truth is used only for a model of the demo. The result is a phrase such as "better than" with its
    evidence, or None with the reason why the models cannot be compared.
    """
    judges = [run for run in runs if is_demo or not run.has_synthetic_truth]
    truths = {run.truth_fingerprint: (run, table) for run in judges if len(table := run.truth())}
    if not truths:
        if errors := _far_more_errors(judges):
            return WORSE, errors
        was_none = len(runs) == 2 and not any(run.truth_fingerprint for run in judges)
        return None, f"{'neither has truth' if was_none else 'no truth is left'} to judge by"
    posts, is_unseen = _unseen(list(truths.values()), runs)
    if posts.is_empty() or not (truth_set := TruthSet.of(posts)).can_score:
        return None, "one of them trained on every truth post that could tell them apart"

    # A stored threshold is the user's own trade of recall for precision, so both are tested at 0.5.
    rights = [_is_right(replace(each, threshold=USUAL_THRESHOLD), posts) for each in (new, old)]
    outcome, figures = _paired_test(truth_set, *rights)
    unseen = "neither trained on" if is_unseen and len(runs) == 2 else "one of them may have trained on"
    sources = " and ".join(dict.fromkeys(run.tags["truth"] for run, _ in truths.values()))
    relation = {"worse": WORSE, "better": "better than"}.get(outcome, "not shown to differ from")
    return relation, f"{figures} on {len(posts):,} posts that {unseen}, from {sources}"


def worse_than_mixture(run: Run) -> str | None:
    """Return the evidence if a run's final model is significantly worse than it was before its rounds."""
    if AFTER_MIXTURE not in (truth := run.truth()).columns:
        return None
    outcome, evidence = _paired_test(TruthSet.of(truth), truth["right"], truth[AFTER_MIXTURE])
    return f"{evidence} on {run.tags['truth']}" if outcome == "worse" else None


def _paired_test(truth: TruthSet, *rights: ArrayLike) -> tuple[str, str]:
    """Test the first of two sets of answers against the second. Return its standing, and the figures."""
    difference = truth.compare(*rights)
    scores = " against ".join(figure(truth.metric, truth.value(right)) for right in rights)
    return standing(difference, truth.margin), f"{truth.metric} {scores} ({p_clause(difference.p)})"


def _unseen(truths: list[tuple[Run, pl.DataFrame]], learners: list[Run]) -> tuple[pl.DataFrame, bool]:
    """Return the truth posts that no learner has trained on, even as a copy, and whether that is certain."""
    parts: list[pl.DataFrame] = []
    # A run with `start=` has also learned from posts that it does not list.
    is_known = all(each.params.get("start") in (None, "None") for each in learners)
    for source, truth in truths:
        posts = truth.select(name for name in ("text", "lang", "is_target") if name in truth.columns)
        for learner in learners:
            if learner.truth_fingerprint != source.truth_fingerprint:
                try:
                    posts = _without_copies(posts, learner.table("labels.parquet").filter(held_out=False))
                except MissingArtifact:
                    is_known = False
        parts.append(_without_copies(posts, parts[0]) if parts else posts)
    return pl.concat(parts), is_known


def _without_copies(posts: pl.DataFrame, of: pl.DataFrame) -> pl.DataFrame:
    return posts.filter(~words_of(posts["text"]).is_in(words_of(of["text"]).implode()))


def _far_more_errors(runs: list[Run]) -> str | None:
    """Compare two runs on the same truth by their counts of errors, which outlast the deleted posts."""
    if len({run.truth_fingerprint for run in runs}) > 1 or sum(run.has(COUNTS) for run in runs) < 2:
        return None
    new, old = (int(run.table(COUNTS)["errors"].sum()) for run in runs)
    # The test is conservative, because McNemar's p is highest if the two runs share no error.
    is_worse = new > old and sign_p(new, old) < SIGNIFICANT
    return f"{new:,} errors against {old:,} on {runs[0].tags['truth']}" if is_worse else None
