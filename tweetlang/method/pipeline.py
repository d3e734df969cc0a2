"""Runs the method's stages in order, and yields an evaluation after each.

given labels -> prefilter -> mixture -> rounds (flip, ask the judge, learn) -> final labels
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.learner import vw
from tweetlang.learner.fit import Fit
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.lexicon_learner import Corrector
from tweetlang.method import prefilter
from tweetlang.method.input_checks import check_teaches, has_labels
from tweetlang.method.judged_rounds import JudgedRounds, Start
from tweetlang.method.judges import Judge
from tweetlang.method.relabel import Ranking
from tweetlang.method.rounds import CorrectingRounds, HashedRounds, Rounds
from tweetlang.method.trust import Trust
from tweetlang.mixture.stage import Mixture, estimate_mixture
from tweetlang.runtime.cache import Cache
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings

GIVEN, PREFILTER, MIXTURE = range(3)  # the steps of the first stages; round n is step MIXTURE + n
FINAL = "final"  # the name of the last stage


class Asked(NamedTuple):
    """The questions of one round."""

    rows: NDArray[np.int64]
    answers: list[str | None]  # a code, `not-` and a code, or None for an abstention


@dataclass(eq=False)
class Evaluation:
    """The result of one stage: its labels, and the models that were trained on them."""

    step: int
    stage: str
    posts: Posts  # Their verdicts include those of the judge's answers that count as facts.
    fit: Fit
    note: str = ""
    mixture: Mixture | None = None  # the mixture model under `fit`, from the mixture stage on
    ranking: Ranking | None = None  # the disputed labels, of which a round flipped the first `top_k`
    verdicts: int | None = None  # how many answers the judge has given so far, if there is a judge
    asked: Asked | None = None
    trust: Trust | None = None

    @cached_property
    def labels(self) -> Labels:
        """The final labels, if the run ends at this stage."""
        return final_labels(self.fit, self.posts)


@dataclass
class Skipped:
    """A stage that did not run."""

    stage: str
    reason: str


def learn(
    posts: Posts,
    settings: Settings,
    *,
    judge: Judge | None = None,
    workers: int | None = None,
    cache: Cache | None = None,
    other_top_k: Sequence[int] = (),
    progress: Callable[[str], None] | None = None,
) -> Iterator[Evaluation | Skipped]:
    """Run the stages. The last evaluation holds the classifier and the final labels.

    Without a `judge`, the rounds only flip labels. `other_top_k` names runs still to come that differ only in
    `relabel.top_k` (see `HashedRounds`). `progress` is given a line now and then while a stage takes long.
    """
    workers = workers or usable_cores()
    check_teaches(posts, Labels.given(posts), settings)
    with Progress(progress) as report, vw.Pool(workers) as pool:
        stages = _Stages(settings, pool, workers, cache or Cache(), report)
        labels, trainer = Labels.given(posts), stages.trainer(posts)
        no_answers = 0 if judge else None
        if has_labels(posts, labels):
            yield Evaluation(GIVEN, "given", posts, trainer.fit(labels), verdicts=no_answers)
        else:
            yield Skipped("given", "no post has a label")

        labels, outcome = stages.prefiltered(posts, labels)
        if isinstance(outcome, Skipped):
            yield outcome
        elif outcome:
            yield Evaluation(PREFILTER, "prefilter", posts, trainer.fit(labels), outcome, verdicts=no_answers)

        if settings.mixture.enabled:
            trainer = stages.trainer(posts)  # This frees the first trainer's features, which are large.
        start = stages.start_rounds(posts, labels, trainer, () if judge else other_top_k)
        if start.mixture:
            note = start.mixture.note + start.rounds.note
            yield Evaluation(
                MIXTURE, "mixture", posts, start.rounds.fit, note, start.mixture, None, no_answers
            )

        count = settings.relabel.rounds if settings.relabel.top_k else 0
        if judge:
            yield from _judged_rounds(JudgedRounds(judge, start, stages.restart, settings, report), count)
        elif start.mixture and settings.corrects_lexicon:
            # This learner learns nothing from its own flips, so one round only shows what it disputes.
            yield from _plain_rounds(start, settings.relabel.top_k, min(count, 1))
        else:
            yield from _plain_rounds(start, settings.relabel.top_k, count)


def final_labels(fit: Fit, posts: Posts) -> Labels:
    """Give each post its likeliest class by all the evidence. This is the last stage.

    The rounds flip only a few labels, but what the model has learned bears on every post, including those
    that were held out of training. A label that a verdict locked does not change.
    """
    return fit.labels.change(posts.has_words, fit.likeliest_labels(), FINAL)


def _plain_rounds(start: Start, top_k: int, count: int) -> Iterator[Evaluation | Skipped]:
    rounds = copy(start.rounds)
    for number in range(1, count + 1):
        ranking, labels = rounds.flip(stage := f"round {number}")
        if not len(ranking.rows):
            yield Skipped(
                stage, "the models agree with every label that may change, so nothing is left to flip"
            )
            return
        rounds.learn(labels, start.posts, stage)
        note = f"flipped {len(ranking.rows[:top_k]):,} of {len(ranking.rows):,} disputed labels{rounds.note}"
        yield Evaluation(MIXTURE + number, stage, start.posts, rounds.fit, note, start.mixture, ranking)


def _judged_rounds(rounds: JudgedRounds, count: int) -> Iterator[Evaluation | Skipped]:
    for number in range(1, count + 1):
        if (done := rounds.next(number)) is None:
            yield Skipped(f"round {number}", "no post is left to ask the judge about")
            return
        step = Evaluation(MIXTURE + number, f"round {number}", done.posts, done.fit, done.note, done.mixture)
        asked = Asked(done.rows, done.answers)
        yield replace(step, ranking=done.ranking, verdicts=done.verdicts, asked=asked, trust=done.trust)


@dataclass(eq=False)
class _Stages:
    """The stages before the rounds, and the resources that they share."""

    settings: Settings
    pool: vw.Pool
    workers: int
    cache: Cache
    progress: Progress

    def trainer(self, posts: Posts) -> Trainer:
        return Trainer(posts, self.settings, self.pool, self.cache, self.progress)

    def prefiltered(self, posts: Posts, labels: Labels) -> tuple[Labels, str | Skipped]:
        """Apply the prefilter. The note on what it did is empty if it is switched off."""
        if not prefilter.is_on(self.settings.prefilter):
            return labels, ""
        try:
            return prefilter.apply_prefilter(posts, labels, self.settings.prefilter)
        except prefilter.NotApplicable as reason:
            return labels, Skipped("prefilter", str(reason))

    def start_rounds(
        self, posts: Posts, labels: Labels, trainer: Trainer, other_top_k: Sequence[int]
    ) -> Start:
        """Run the mixture, if it is enabled, and fit the learner that the rounds will refit."""
        settings, mixture = self.settings, None
        rounds: Rounds
        if settings.mixture.enabled:
            mixture = estimate_mixture(posts, labels, settings, self.workers, self.cache, self.progress)
            labels = mixture.relabel(labels)
        if mixture and settings.corrects_lexicon:
            corrector = Corrector(mixture, settings, self.pool, self.progress)
            rounds = CorrectingRounds(corrector, labels, posts, settings.relabel)
        else:
            rounds = HashedRounds(trainer, labels, posts, settings.relabel, other_top_k)
        return Start(posts, mixture, rounds)

    def restart(self, before: Posts, posts: Posts, stage: str) -> Start:
        """Run the stages again, on posts that have gained verdicts which name a new language."""
        labels = Labels.given(posts)
        labels.changed_by[before.verdicts.is_null().to_numpy() & np.equal(labels.changed_by, "review")] = (
            stage
        )
        return self.start_rounds(posts, self.prefiltered(posts, labels)[0], self.trainer(posts), ())
