"""Measure a model that is about to go into production, and test it against the model that it replaces.

The *truth* is the held-out set of posts whose languages are known. Each run stores its own, but users may
delete those files, because they hold posts' text. The functions here then fall back on the counts and metrics
that the run logged. The *report half* is the half of the truth that played no part in choosing the run.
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

COUNTS = "accuracy_by_language.csv"  # It holds counts and no text, so users may keep it longer.

_ANSWERS: dict[bool | str, str] = {True: "yes", False: "no"}
_METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1", "calibration_error")
AFTER_MIXTURE = RIGHT_AFTER + "mixture"  # A column of truth.parquet.
WORSE = "significantly worse than"


def _is_right(classifier: Classifier, truth: pl.DataFrame) -> pl.Series:
    """Return whether the classifier answers each truth post correctly."""
    return predict_truth(Truth(source="", posts=truth, fingerprint=""), classifier)["right"]


def quality_of(run: Run, classifier: Classifier) -> dict[str, Any] | None:
    """Return the model card's `quality`: the classifier's scores at its own threshold, on the report half."""
    if run.truth_fingerprint is None:
        return None
    logged = {key: round(run.metrics[key], 6) for key in _METRICS if key in run.metrics}
    quality, truth = quality_from_metrics(logged), run.truth()
    if len(truth) and (report := TruthSet.of(truth).half("report")).can_score:
        score = report.score(_is_right(classifier, truth))
        quality |= {key: round(getattr(score, key), 6) for key in ("value", "accuracy", "baseline")}
        quality |= {"metric": score.metric, "interval_95": [round(score.low, 6), round(score.high, 6)]}
        quality |= {"threshold": classifier.threshold, "report_half_posts": int(report.rows.sum())}
        quality["baseline_answer"] = _ANSWERS.get(report.commonest, report.commonest)
        quality["beats_baseline"] = bool(score.beats_baseline)
    elif run.target == ALL and run.has(COUNTS):
        counts = run.table(COUNTS).sort("posts")
        others = int(counts["posts"][:-1].sum())
        quality |= {"baseline_answer": counts["lang"][-1], "beats_baseline": counts["errors"].sum() < others}
    return quality


def compare_models(new: Classifier, old: Classifier, runs: list[Run], demo: bool) -> tuple[str | None, str]:
    """Compare two models on the truth that neither has trained on.

    `runs` are those of the new and the old model, in that order, as far as they still exist. The demo's
    truth is used only if `demo` is set. The result is a phrase such as "better than" with its
    evidence, or None with the reason why the models cannot be compared.
    """
    usable = [run for run in runs if demo or not run.has_synthetic_truth]
    truths = {run.truth_fingerprint: (run, table) for run in usable if len(table := run.truth())}
    if not truths:
        if errors := _far_more_errors(usable):
            return WORSE, errors
        was_none = len(runs) == 2 and not any(run.truth_fingerprint for run in usable)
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
    """Return the evidence if a run's last stage, its rounds of relabelling, made it significantly worse.

    The stage before is the mixture model. A run before format 3 stored only each stage's accuracy.
    """
    if AFTER_MIXTURE not in (truth := run.truth()).columns:
        of_mixture = (
            value for key, value in run.metrics.items() if re.fullmatch("accuracy by .* mixture", key)
        )
        accuracies = run.metrics.get("accuracy", 1), next(of_mixture, 0)
        new, old = (round((1 - each) * len(truth)) for each in accuracies)
        return _more_errors(new, old, run)
    outcome, evidence = _paired_test(TruthSet.of(truth), truth["right"], truth[AFTER_MIXTURE])
    return f"{evidence} on {run.tags['truth']}" if outcome == "worse" else None


def _paired_test(truth: TruthSet, *rights: ArrayLike) -> tuple[str, str]:
    """Test the first of two sets of answers against the second. Return its standing, and the figures."""
    difference = truth.compare(*rights)
    scores = " against ".join(figure(truth.metric, truth.value(right)) for right in rights)
    return standing(difference, truth.margin), f"{truth.metric} {scores} ({p_clause(difference.p)})"


def _unseen(truths: list[tuple[Run, pl.DataFrame]], learners: list[Run]) -> tuple[pl.DataFrame, bool]:
    """Pool the runs' truth posts, leaving out any that one of the `learners` trained on, even as a copy.

    Also returns whether that is certain, which it is not if a learner's list of training posts is incomplete.
    """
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
    """Drop the posts that have the same words as a post in `of`."""
    return posts.filter(~words_of(posts["text"]).is_in(words_of(of["text"]).implode()))


def _far_more_errors(runs: list[Run]) -> str | None:
    """Compare two runs on the same truth by their counts of errors, which outlast the deleted posts."""
    if len({run.truth_fingerprint for run in runs}) > 1 or sum(run.has(COUNTS) for run in runs) < 2:
        return None
    new, old = (int(run.table(COUNTS)["errors"].sum()) for run in runs)
    return _more_errors(new, old, runs[0])


def _more_errors(new: int, old: int, run: Run) -> str | None:
    """Return the evidence if the `new` count of errors is significantly above the `old`."""
    # The test is conservative, because McNemar's p is highest if the two models share no error.
    is_worse = new > old and sign_p(new, old) < SIGNIFICANT
    return f"{new:,} errors against {old:,} on {run.tags['truth']}" if is_worse else None
