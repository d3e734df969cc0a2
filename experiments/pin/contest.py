"""Paired significance tests of a model against the one in use, and against its own mixture stage."""

import re
from dataclasses import replace

import polars as pl

from experiments.compare.leaderboard import standing
from experiments.compare.metrics import SIGNIFICANT, Yardstick
from experiments.compare.number_format import figure, p_clause
from experiments.pin.card import USUAL_THRESHOLD
from experiments.pin.quality import COUNTS, is_right
from experiments.records import MissingArtifact, Run
from tweetlang.classifier import Classifier
from tweetlang.evaluation import RIGHT_AFTER
from tweetlang.evaluation.stats import sign_p
from tweetlang.text.words import words_of

AFTER_MIXTURE = RIGHT_AFTER + "mixture"  # A column of truth.parquet.
WORSE = "significantly worse than"
_RELATIONS = {"worse": WORSE, "better": "better than"}


def contest(new: Classifier, old: Classifier, runs: list[Run], is_demo: bool) -> tuple[str | None, str]:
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
    if posts.is_empty() or not (yardstick := Yardstick.of(posts)).can_score:
        return None, "one of them trained on every truth post that could tell them apart"

    # A stored threshold is the user's own trade of recall for precision, so both are tested at 0.5.
    rights = [is_right(replace(each, threshold=USUAL_THRESHOLD), posts) for each in (new, old)]
    difference = yardstick.compare(*rights)
    relation = _RELATIONS.get(standing(difference, yardstick.margin), "not shown to differ from")
    scores = " against ".join(figure(yardstick.metric, yardstick.value(right)) for right in rights)
    unseen = "neither trained on" if is_unseen and len(runs) == 2 else "one of them may have trained on"
    sources = " and ".join(dict.fromkeys(run.tags["truth"] for run, _ in truths.values()))
    evidence = f"({p_clause(difference.p)}) on {len(posts):,} posts that {unseen}, from {sources}"
    return relation, f"{yardstick.metric} {scores} {evidence}"


def worse_than_mixture(run: Run) -> str | None:
    """Return the evidence if a run's final model is significantly worse than it was before its rounds."""
    if AFTER_MIXTURE in (truth := run.truth()).columns:
        yardstick = Yardstick.of(truth)
        rights = truth["right"], truth[AFTER_MIXTURE]
        if standing(difference := yardstick.compare(*rights), yardstick.margin) != "worse":
            return None
        scores = " against ".join(figure(yardstick.metric, yardstick.value(right)) for right in rights)
        return f"{yardstick.metric} {scores} ({p_clause(difference.p)}) on {run.tags['truth']}"
    # Runs of format 2 logged only the accuracy of each stage.
    before = next(
        (value for key, value in run.metrics.items() if re.fullmatch("accuracy by .* mixture", key)), 0
    )
    errors = (round((1 - each) * len(truth)) for each in (run.metrics.get("accuracy", 1), before))
    return _more_errors(next(errors), next(errors), run)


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
    originals = words_of(of["text"])
    return posts.filter(~words_of(posts["text"]).is_in(originals.implode()))


def _far_more_errors(runs: list[Run]) -> str | None:
    """Compare two runs on the same truth by their counts of errors, which outlast the deleted posts."""
    if (
        len(runs) < 2
        or len({run.truth_fingerprint for run in runs}) > 1
        or not all(run.has(COUNTS) for run in runs)
    ):
        return None
    new, old = (int(run.table(COUNTS)["errors"].sum()) for run in runs)
    return _more_errors(new, old, runs[0])


def _more_errors(new: int, old: int, run: Run) -> str | None:
    """Test two counts of errors. This is conservative, as McNemar's p is highest if no error is shared."""
    is_worse = new > old and sign_p(new, old) < SIGNIFICANT
    return f"{new:,} errors against {old:,} on {run.tags['truth']}" if is_worse else None
