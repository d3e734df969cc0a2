"""Whether a run may replace the pin: not if it is a demo's and the pin is not, nor if it is clearly worse."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from experiments.compare.leaderboard import SIGNIFICANT
from experiments.compare.wording import p_clause, percent
from experiments.pin.folder import Pin
from experiments.records import Run, find_run
from tweetlang.classifier import Classifier
from tweetlang.errors import TweetlangError
from tweetlang.evaluation.stats import paired_p
from tweetlang.languages import name
from tweetlang.text.words import copy_keys


@dataclass
class Judgement:
    finding: str
    needs_force: bool = False


def judge(pinned: Pin, run: Run) -> Judgement:
    card = pinned.card
    if run.synthetic and not card.synthetic:
        return Judgement(
            f"{run.name} was trained on the synthetic demo, and the pinned {card.title} on real posts.", True
        )
    if run.target != card.target:
        return _unjudged(f"the pinned model finds {name(card.target)}, and this one {name(run.target)}")
    if not pinned.is_whole():
        return _unjudged("the pinned model is damaged")
    runs = [run]
    with suppress(TweetlangError):
        runs.append(find_run(run.client, card.run_id))
    judges = [
        each for each in runs if each.truth_fingerprint and (run.synthetic or not each.has_synthetic_truth)
    ]
    if not judges:
        return _unjudged("neither has truth to judge by" if runs[1:] else "no truth is left to judge by")
    posts = _unseen_truth(judges, runs)
    if posts.is_empty():
        return _unjudged("every truth post is one that one of them trained on")

    truths = " and ".join(dict.fromkeys(each.truth_description for each in judges))
    unseen = "neither trained on" if runs[1:] else "the pinned model, whose run is gone, may have trained on"
    return _test(pinned, run, posts, f"{len(posts):,} posts that {unseen}, from {truths}")


def _unjudged(reason: str) -> Judgement:
    return Judgement(f"Not compared with the pin that it replaces: {reason}.")


def _unseen_truth(judges: list[Run], learners: list[Run]) -> pl.DataFrame:
    """The judges' truth posts, without those that a learner trained on, or on a copy of."""
    parts: list[pl.DataFrame] = []
    for fingerprint, source in {each.truth_fingerprint: each for each in judges}.items():
        posts = source.table("truth.parquet").select("text", "is_target")
        for learner in learners:
            if learner.truth_fingerprint != fingerprint:
                posts = _without_copies(posts, learner.table("labels.parquet").filter(held_out=False))
        parts.append(_without_copies(posts, parts[0]) if parts else posts)
    return pl.concat(parts)


def _without_copies(posts: pl.DataFrame, of: pl.DataFrame) -> pl.DataFrame:
    originals = copy_keys(of["text"])
    return posts.filter(~copy_keys(posts["text"]).is_in(originals.implode()))


def _test(pinned: Pin, run: Run, posts: pl.DataFrame, described: str) -> Judgement:
    old, new = (
        Classifier.load(source).predict(posts["text"]) == posts["is_target"].to_numpy()
        for source in (pinned.folder, run.download("model/model.npz"))
    )
    p = paired_p(old, new)
    worse = p < SIGNIFICANT and new.sum() < old.sum()
    relation = "significantly worse than" if worse else "better than" if p < SIGNIFICANT else "tied with"
    return Judgement(
        f"{run.name} is {relation} the pinned {pinned.card.title}: "
        f"{percent(new.mean())} against {percent(old.mean())} ({p_clause(p)}) on {described}.",
        bool(worse),
    )
