"""Two models for one target, tested on the truth that neither has trained on."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from experiments.compare.figures import figure, p_clause
from experiments.compare.scoring import SIGNIFICANT, Yardstick
from experiments.pin.card import USUAL_THRESHOLD, Identity
from experiments.pin.quality import COUNTS, is_right, stored_run
from experiments.records import MissingArtifact, Run
from tweetlang.classifier import Classifier
from tweetlang.evaluation.stats import sign_p
from tweetlang.text.words import copy_keys

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass
class Contender:
    identity: Identity
    classifier: Classifier | None  # None if its file is damaged


@dataclass
class Judgement:
    finding: str
    needs_force: bool = False


def contest(client: MlflowClient, new: Contender, old: Contender, old_title: str) -> Judgement:
    """Only a model that is significantly worse needs force."""

    def unjudged(reason: str) -> Judgement:
        return Judgement(f"Not compared with {old_title}: {reason}.")

    if new.classifier is None or old.classifier is None:
        return unjudged("its model is damaged")
    runs = [run for each in (new, old) if (run := stored_run(client, each.identity.run_id))]
    judges = [run for run in runs if new.identity.synthetic or not run.has_synthetic_truth]
    truths = {run.truth_fingerprint: (run, table) for run in judges if (table := run.truth()) is not None}
    if not truths:
        was_none = len(runs) == 2 and not any(run.truth_fingerprint for run in judges)
        return _by_errors(judges, old_title) or unjudged(
            "neither has truth to judge by" if was_none else "no truth is left to judge by"
        )
    posts, is_unseen = _unseen(list(truths.values()), runs)
    if posts.is_empty() or not (yardstick := Yardstick.of(posts)).can_score:
        return unjudged("one of them trained on every truth post that could tell them apart")

    rights = [_is_right_as_trained(each, posts) for each in (new.classifier, old.classifier)]
    difference = yardstick.compare(*rights)
    is_clear = difference.p < SIGNIFICANT
    worse = is_clear and difference.change < 0
    relation = (
        "significantly worse than" if worse else "better than" if is_clear else "not shown to differ from"
    )
    scores = " against ".join(figure(yardstick.metric, yardstick.value(right)) for right in rights)
    unseen = "neither trained on" if is_unseen and len(runs) == 2 else "one of them may have trained on"
    sources = " and ".join(dict.fromkeys(run.truth_description for run, _ in truths.values()))
    return Judgement(
        f"{new.identity.run_name} is {relation} {old_title}: {yardstick.metric} {scores} "
        f"({p_clause(difference.p)}) on {len(posts):,} posts that {unseen}, from {sources}.",
        worse,
    )


def _is_right_as_trained(classifier: Classifier, posts: pl.DataFrame) -> NDArray[np.bool_]:
    """A threshold is its user's trade of recall for precision, and makes no model worse than another."""
    classifier = copy(classifier)
    classifier.threshold = USUAL_THRESHOLD
    return is_right(classifier, posts)


def _unseen(truths: list[tuple[Run, pl.DataFrame]], learners: list[Run]) -> tuple[pl.DataFrame, bool]:
    """The truth posts that no learner trained on, or on a copy of, and whether each could tell."""
    parts: list[pl.DataFrame] = []
    is_known = True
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
    originals = copy_keys(of["text"])
    return posts.filter(~copy_keys(posts["text"]).is_in(originals.implode()))


def _by_errors(runs: list[Run], old_title: str) -> Judgement | None:
    """With the posts deleted, counts remain. McNemar's p is at its highest if the two share no error."""
    if len(runs) < 2 or runs[0].truth_fingerprint is None or len({run.truth_fingerprint for run in runs}) > 1:
        return None
    if not all(run.has(COUNTS) for run in runs):
        return None
    new, old = (int(run.table(COUNTS)["errors"].sum()) for run in runs)
    if new <= old or sign_p(new, old) >= SIGNIFICANT:
        return None
    return Judgement(
        f"{runs[0].name} is significantly worse than {old_title}: "
        f"{new:,} errors against {old:,} on {runs[0].truth_description}.",
        True,
    )
