"""Two models for one target, tested on the truth that neither has trained on."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from experiments.compare.leaderboard import standing
from experiments.compare.metrics import SIGNIFICANT, Yardstick
from experiments.compare.number_format import figure, p_clause
from experiments.pin.card import USUAL_THRESHOLD
from experiments.pin.quality import COUNTS, is_right
from experiments.records import MissingArtifact, Run
from tweetlang.classifier import Classifier
from tweetlang.evaluation.stats import sign_p
from tweetlang.text.words import words_of

WORSE = "significantly worse than"
_RELATIONS = {"worse": WORSE, "better": "better than"}


def contest(new: Classifier, old: Classifier, runs: list[Run], is_demo: bool) -> tuple[str | None, str]:
    """What the new model is beside the old, and the evidence; or None, and why they cannot be compared.

    `runs` are theirs, in that order, as far as those are left. The demo's truth judges only a demo.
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

    # A threshold is its user's trade of recall for precision, and makes no model worse than another.
    rights = [is_right(replace(each, threshold=USUAL_THRESHOLD), posts) for each in (new, old)]
    difference = yardstick.compare(*rights)
    relation = _RELATIONS.get(standing(difference, yardstick.margin), "not shown to differ from")
    scores = " against ".join(figure(yardstick.metric, yardstick.value(right)) for right in rights)
    unseen = "neither trained on" if is_unseen and len(runs) == 2 else "one of them may have trained on"
    sources = " and ".join(dict.fromkeys(run.tags["truth"] for run, _ in truths.values()))
    evidence = f"({p_clause(difference.p)}) on {len(posts):,} posts that {unseen}, from {sources}"
    return relation, f"{yardstick.metric} {scores} {evidence}"


def _unseen(truths: list[tuple[Run, pl.DataFrame]], learners: list[Run]) -> tuple[pl.DataFrame, bool]:
    """The truth posts that no learner trained on, or on a copy of, and whether each could tell."""
    parts: list[pl.DataFrame] = []
    is_known = all(each.params.get("start") in (None, "None") for each in learners)  # else more was learned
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
    """With the posts deleted, counts remain. McNemar's p is at its highest if the two share no error."""
    if (
        len(runs) < 2
        or len({run.truth_fingerprint for run in runs}) > 1
        or not all(run.has(COUNTS) for run in runs)
    ):
        return None
    new, old = (int(run.table(COUNTS)["errors"].sum()) for run in runs)
    is_worse = new > old and sign_p(new, old) < SIGNIFICANT
    return f"{new:,} errors against {old:,} on {runs[0].tags['truth']}" if is_worse else None
