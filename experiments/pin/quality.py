"""Measure a model that is about to go into production, and test it against the model that it replaces.

The *truth* is a run's evaluation set: held-out posts whose languages are known. Its *report half* is the half
that played no part in choosing the run. Runs with the same truth have the same `truth_fingerprint`.

A run stores its truth in truth.parquet, and its training posts in labels.parquet. Users may delete those
files, because they hold posts' text. `quality_of` and `compare_models` then fall back on the error counts and
the metrics that the run logged.
"""

import re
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

# A run's numbers of posts and errors by language. It holds no text, so it may outlast the Parquet files.
COUNTS = "accuracy_by_language.csv"

_ANSWERS: dict[bool | str, str] = {True: "yes", False: "no"}
_METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1", "calibration_error")
# This column of truth.parquet says which posts the model got right after the mixture stage of training.
AFTER_MIXTURE = RIGHT_AFTER + "mixture"
WORSE = "significantly worse than"


def _is_right(classifier: Classifier, truth: pl.DataFrame) -> pl.Series:
    """Return whether the classifier answers each truth post correctly."""
    return predict_truth(Truth(source="", posts=truth, fingerprint=""), classifier)["right"]


def quality_of(run: Run, classifier: Classifier) -> dict[str, Any] | None:
    """Return the model card's `quality`: the classifier's scores at its own threshold, on the report half.

    It also says whether the model beats the baseline that always gives the commonest answer. If the report
    half is deleted or cannot be scored, the result has the metrics that the run logged, which are for the
    whole truth at a threshold of 0.5. It is None if the run had no truth.
    """
    if run.truth_fingerprint is None:
        return None
    logged = {key: round(run.metrics[key], 6) for key in _METRICS if key in run.metrics}
    quality, truth = quality_from_metrics(logged), run.truth()
    if len(truth) and (report := TruthSet.of(truth).half("report")).can_score:
        score = report.score(_is_right(classifier, truth))
        quality |= {key: round(getattr(score, key), 6) for key in ("value", "accuracy", "baseline")}
        quality |= {"metric": score.metric, "interval_95": [round(score.low, 6), round(score.high, 6)]}
        quality |= {"threshold": classifier.threshold, "report_half_posts": int(report.included.sum())}
        quality["baseline_answer"] = _ANSWERS.get(report.commonest, report.commonest)
        quality["beats_baseline"] = bool(score.beats_baseline)
    elif run.target == ALL and run.has(COUNTS):
        # The baseline answers the commonest language, which sorts last. It is wrong on all the other posts.
        counts = run.table(COUNTS).sort("posts")
        others = int(counts["posts"][:-1].sum())
        quality |= {"baseline_answer": counts["lang"][-1], "beats_baseline": counts["errors"].sum() < others}
    return quality


def compare_models(new: Classifier, old: Classifier, runs: list[Run], demo: bool) -> tuple[str | None, str]:
    """Compare two models with a paired test, on those of their runs' truth posts that neither trained on.

    `runs` holds the run of the new model and then that of the old one, leaving out any that has been deleted.
    A truth that consists of generated demo posts is used only if `demo` is set.

    Return how the new model relates to the old, such as "better than", and the evidence for that. If they
    cannot be compared, return None and the reason.
    """
    usable = [run for run in runs if demo or not run.has_synthetic_truth]
    # Keyed by fingerprint, so that a truth which both runs share is used once.
    truths = {run.truth_fingerprint: (run, table) for run in usable if len(table := run.truth())}
    if not truths:
        if errors := _compare_error_counts(usable):
            return WORSE, errors
        never_had_truth = len(runs) == 2 and not any(run.truth_fingerprint for run in usable)
        return None, f"{'neither has truth' if never_had_truth else 'no truth is left'} to judge by"
    posts, is_unseen = _unseen(list(truths.values()), runs)
    if posts.is_empty() or not (truth_set := TruthSet.of(posts)).can_score:
        return None, "one of them trained on every truth post that could tell them apart"

    # A model may store a threshold with which the user chose to trade recall for precision. That choice
    # should not count for or against the model, so both models are tested at the default of 0.5.
    rights = [_is_right(replace(each, threshold=USUAL_THRESHOLD), posts) for each in (new, old)]
    outcome, figures = _paired_test(truth_set, *rights)
    unseen = "neither trained on" if is_unseen and len(runs) == 2 else "one of them may have trained on"
    sources = " and ".join(dict.fromkeys(run.tags["truth"] for run, _ in truths.values()))
    relation = {"worse": WORSE, "better": "better than"}.get(outcome, "not shown to differ from")
    return relation, f"{figures} on {len(posts):,} posts that {unseen}, from {sources}"


def worse_than_mixture(run: Run) -> str | None:
    """Return the evidence if a run's last stage of training made its model significantly worse, else None.

    A run corrects its training labels with a mixture model, and then in rounds of relabelling. This compares
    the final classifier with the one that was trained after the mixture stage.
    """
    if AFTER_MIXTURE not in (truth := run.truth()).columns:
        # Without the per-post results, turn the two logged accuracies into counts of errors. A missing final
        # accuracy is taken as 1 and a missing mixture accuracy as 0, so such a run passes. If the truth's
        # posts have been deleted, the table of errors by language still says how many there were.
        size = sum(run.table(COUNTS)["posts"]) if truth.is_empty() and run.has(COUNTS) else len(truth)
        logged = [value for key, value in run.metrics.items() if re.fullmatch("accuracy by .* mixture", key)]
        accuracies = run.metrics.get("accuracy", 1), logged[0] if logged else 0
        final_errors, mixture_errors = (round((1 - each) * size) for each in accuracies)
        return _sign_test(final_errors, mixture_errors, run)
    outcome, evidence = _paired_test(TruthSet.of(truth), truth["right"], truth[AFTER_MIXTURE])
    return f"{evidence} on {run.tags['truth']}" if outcome == "worse" else None


def _paired_test(truth: TruthSet, *rights: ArrayLike) -> tuple[str, str]:
    """Test one model against another, given two arrays that say which posts each gets right.

    Return the first model's result (better, worse, tie or unclear), and the scores and p-value as text.
    """
    difference = truth.compare(*rights)
    scores = " against ".join(figure(truth.metric, truth.value(right)) for right in rights)
    return standing(difference, truth.margin), f"{truth.metric} {scores} ({p_clause(difference.p)})"


def _unseen(truths: list[tuple[Run, pl.DataFrame]], runs: list[Run]) -> tuple[pl.DataFrame, bool]:
    """Pool the posts of the `truths`, leaving out any that one of the `runs` trained on, even as a duplicate.

    Each truth comes with the run that stored it. Return the posts, and whether it is certain that no run
    trained on them. It is not certain if a run's list of training posts is deleted or incomplete.
    """
    parts: list[pl.DataFrame] = []
    # A run with `start=` continued from another model, whose training posts it does not list.
    is_known = all(each.params.get("start") in (None, "None") for each in runs)
    for source, truth in truths:
        posts = truth.select(name for name in ("text", "lang", "is_target") if name in truth.columns)
        for run in runs:
            # A run never trains on its own truth, so only the other run's training posts matter.
            if run.truth_fingerprint != source.truth_fingerprint:
                try:
                    posts = _without_copies(posts, run.table("labels.parquet").filter(held_out=False))
                except MissingArtifact:
                    is_known = False
        parts.append(_without_copies(posts, parts[0]) if parts else posts)
    return pl.concat(parts), is_known


def _without_copies(posts: pl.DataFrame, of: pl.DataFrame) -> pl.DataFrame:
    """Drop the posts that have the same words as a post in `of`."""
    return posts.filter(~words_of(posts["text"]).is_in(words_of(of["text"]).implode()))


def _compare_error_counts(runs: list[Run]) -> str | None:
    """Return the evidence if the first of two runs made significantly more errors on the same truth.

    This needs only the runs' stored counts, so it works after their posts have been deleted.
    """
    if len({run.truth_fingerprint for run in runs}) > 1 or sum(run.has(COUNTS) for run in runs) < 2:
        return None
    new, old = (int(run.table(COUNTS)["errors"].sum()) for run in runs)
    return _sign_test(new, old, runs[0])


def _sign_test(new: int, old: int, run: Run) -> str | None:
    """Return the evidence if the `new` count of errors is significantly above the `old`, else None.

    McNemar's test is a sign test on the errors that only one of the two models makes. Only the totals are
    known here, so this assumes that the models share no error. That assumption gives the highest p-value, so
    the test is conservative.
    """
    is_worse = new > old and sign_p(new, old) < SIGNIFICANT
    return f"{new:,} errors against {old:,} on {run.tags['truth']}" if is_worse else None
