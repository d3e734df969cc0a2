"""The method: given labels -> prefilter -> mixture -> top-k rounds, with an evaluation after each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.learner.fit import Fit
from tweetlang.learner.training import Trainer
from tweetlang.method import prefilter
from tweetlang.method.relabel import Ranking, Rounds
from tweetlang.method.teaching import check_teaches, has_labels
from tweetlang.mixture.stage import Mixture, estimate_mixture
from tweetlang.runtime.cache import Cache
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.progress import Progress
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
    progress: Callable[[str], None] | None = None,
) -> Iterator[Evaluation | Skipped]:
    """Run the stages. The last evaluation holds the result.

    `other_top_k` names runs still to come that differ only in `relabel.top_k` (see `Rounds`).
    `progress` is given a line now and then while a stage takes long.
    """
    workers, cache = workers or usable_cores(), cache or Cache()
    labels = Labels.given(posts)
    check_teaches(posts, labels, settings)
    with Progress(progress) as report, Trainer(posts, settings, workers, cache, report) as trainer:
        if has_labels(posts, labels):
            yield Evaluation(GIVEN, "given", fit := trainer.fit(labels))
        else:
            yield Skipped("given", "no post has a label")

        if prefilter.is_on(settings.prefilter):
            try:
                labels, note = prefilter.apply_prefilter(posts, labels, settings.prefilter)
                yield Evaluation(PREFILTER, "prefilter", fit := trainer.fit(labels), note)
            except prefilter.NotApplicable as reason:
                yield Skipped("prefilter", str(reason))

        if settings.mixture.enabled:
            trainer.forget_features()
            mixture = estimate_mixture(posts, labels, settings, workers, cache, report)
            fit = trainer.fit(mixture.relabel(labels))
            yield Evaluation(MIXTURE, "mixture", fit, mixture.note, mixture=mixture)

        top_k = settings.relabel.top_k
        rounds = Rounds(trainer, fit, settings, other_top_k)
        for number in range(1, settings.relabel.rounds + 1 if top_k else 0):
            stage, ranking = f"round {number}", rounds.rank()
            if not len(ranking.rows):
                yield Skipped(
                    stage, "the models agree with every label that may change, so nothing is left to flip"
                )
                return
            note = f"flipped {len(ranking.rows[:top_k]):,} of {len(ranking.rows):,} disputed labels"
            yield Evaluation(MIXTURE + number, stage, rounds.flip(stage), note, ranking=ranking)
