"""The method: given labels -> prefilter -> mixture -> top-k rounds, with an evaluation after each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tweetlang.cache import Cache
from tweetlang.cores import usable_cores
from tweetlang.learner import vw
from tweetlang.learner.training import Fit, Trainer
from tweetlang.method import prefilter
from tweetlang.method.mixture.stage import Mixture, apply_mixture, estimate_mixture
from tweetlang.method.posts import Labels, Posts
from tweetlang.method.relabel import Ranking, find_candidates, flip_top
from tweetlang.settings import Settings

GIVEN, PREFILTER, MIXTURE = range(3)  # steps; round n is step MIXTURE + n


@dataclass(eq=False)
class Evaluation:
    """The models trained on the labels that a stage returned."""

    step: int
    stage: str
    fit: Fit
    note: str = ""
    mixture: Mixture | None = None  # what the mixture stage learned
    ranking: Ranking | None = None  # what a round flipped the top of


@dataclass
class Skipped:
    stage: str
    reason: str


def learn(
    posts: Posts,
    settings: Settings,
    *,
    workers: int | None = None,
    cache: Cache | None = None,
    other_top_k: Sequence[int] = (),
) -> Iterator[Evaluation | Skipped]:
    """Run the stages. The last evaluation holds the result.

    `other_top_k` names runs still to come that differ only in `relabel.top_k`. Where VW can train their
    models in the same passes as ours, it does, and they find them in the cache.
    """
    workers, cache = workers or usable_cores(), cache or Cache()
    with Trainer(posts, settings, workers, cache) as trainer:
        labels = Labels.given(posts)
        fit = trainer.fit(labels)
        yield Evaluation(GIVEN, "given", fit)

        foreign = np.zeros(len(posts), bool)
        if prefilter.is_on(settings.prefilter):
            try:
                foreign, trait = prefilter.find_foreign(posts, settings.prefilter)
            except prefilter.NotApplicable as reason:
                yield Skipped("prefilter", str(reason))
            else:
                marked = foreign & (labels.values == 1) & ~labels.locked
                note = f"{foreign.sum():,} posts {trait}; {marked.sum():,} were labelled {posts.target}"
                labels = labels.change(foreign, 0, "prefilter")
                fit = trainer.fit(labels)
                yield Evaluation(PREFILTER, "prefilter", fit, note)

        if settings.mixture.enabled:
            trainer.forget_features()
            mixture = estimate_mixture(posts, foreign, settings.mixture, workers, cache)
            labels = apply_mixture(labels, mixture, settings.mixture.target_weight)
            fit = trainer.fit(labels)
            note = f"an estimated {mixture.wrong_share:.1%} of the given labels are wrong"
            yield Evaluation(MIXTURE, "mixture", fit, note, mixture=mixture)

        yield from _rounds(trainer, fit, settings, other_top_k if cache.folder else ())


def _rounds(
    trainer: Trainer, fit: Fit, settings: Settings, other_top_k: Sequence[int]
) -> Iterator[Evaluation | Skipped]:
    relabel = settings.relabel
    if relabel.top_k == 0:
        return
    in_sample = relabel.ranking == "in_sample"
    shared = in_sample and vw.can_share(settings.train) and fit.labels.certainty is None
    fits = dict.fromkeys([relabel.top_k, *(other_top_k[: vw.MOST_SHARED - 1] if shared else ())], fit)

    for number in range(1, relabel.rounds + 1):
        stage = f"round {number}"
        rankings = {
            top_k: find_candidates(
                fit, fit.scores if in_sample else trainer.out_of_fold(fit.labels, relabel.folds)
            )
            for top_k, fit in fits.items()
        }
        ranking = rankings[relabel.top_k]
        if not len(ranking.rows):
            yield Skipped(
                stage, "the models agree with every label that may change, so nothing is left to flip"
            )
            return
        flipped = [flip_top(fit.labels, rankings[top_k], top_k, stage) for top_k, fit in fits.items()]
        fits = dict(zip(fits, trainer.fit_together(flipped), strict=True))
        note = f"flipped {min(relabel.top_k, len(ranking.rows)):,} of {len(ranking.rows):,} disputed labels"
        yield Evaluation(MIXTURE + number, stage, fits[relabel.top_k], note, ranking=ranking)
