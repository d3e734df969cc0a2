"""Runs the method's stages in order, and yields an evaluation after each.

1. *Given*: a baseline is trained on the labels that the posts came with.
2. *Prefilter*: languages are ruled out by each post's script or characters, and the baseline is trained
   again.
3. *Mixture*: a mixture model infers each post's language from its words and its noisy label.
4. *Rounds*: each flips the most disputed labels, asks the *judge* (a field, function or language model) about
   some posts if there is one, and learns again.
5. *Final*: each post gets its likeliest label. See `results.final_labels`.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.learner import vw
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.lexicon_learner import Corrector
from tweetlang.method import prefilter
from tweetlang.method.input_checks import check_teaches, has_labels
from tweetlang.method.judged_rounds import JudgedRounds, Start
from tweetlang.method.judges import Judge
from tweetlang.method.results import GIVEN, MIXTURE, PREFILTER, Evaluation, Skipped
from tweetlang.method.rounds import CorrectingRounds, HashedRounds, Rounds
from tweetlang.mixture.stage import estimate_mixture
from tweetlang.runtime.cache import Cache
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings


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
        labels, trainer = Labels.given(posts), stages.trainer(posts, is_baseline=settings.mixture.enabled)
        # The number of the judge's answers before the rounds, or None if there is no judge.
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
            fit, note = start.rounds.fit, start.mixture.note + start.rounds.note
            yield Evaluation(MIXTURE, "mixture", posts, fit, note, start.mixture, verdicts=no_answers)

        count = settings.relabel.rounds if settings.relabel.top_k else 0
        if judge:
            yield from JudgedRounds(judge, start, stages.restart, settings, report).run(count)
        else:
            # The default learner learns nothing from its own flips, so one round shows all that it disputes.
            most = 1 if start.mixture and settings.corrects_lexicon else count
            yield from _plain_rounds(start, settings.relabel.top_k, min(count, most))


def _plain_rounds(start: Start, top_k: int, count: int) -> Iterator[Evaluation | Skipped]:
    """Run up to `count` rounds without a judge. Each flips the most disputed labels and learns again."""
    rounds = copy(start.rounds)
    for number in range(1, count + 1):
        ranking, labels = rounds.flip(stage := f"round {number}")
        if not len(ranking.rows):
            yield Skipped(stage, "no label that may change is disputed, so nothing is left to flip")
            return
        rounds.learn(labels, start.posts, stage)
        note = f"flipped {len(ranking.rows[:top_k]):,} of {len(ranking.rows):,} disputed labels{rounds.note}"
        yield Evaluation(MIXTURE + number, stage, start.posts, rounds.fit, note, start.mixture, ranking)


@dataclass(eq=False)
class _Stages:
    """The stages before the rounds, and the resources that they share."""

    settings: Settings
    pool: vw.Pool
    workers: int
    cache: Cache
    progress: Progress

    def trainer(self, posts: Posts, is_baseline: bool = False) -> Trainer:
        """Return a trainer of hashed linear models. A baseline may be trained with less effort."""
        return Trainer(posts, self.settings, self.pool, self.cache, self.progress, is_baseline)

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
        """Run the stages again, on posts that have gained verdicts which name a new language.

        A *verdict* is a label that counts as a fact. `before` is the same posts without the judge's verdicts.
        """
        labels = Labels.given(posts)
        # `Labels.given` credits every verdict to a person's review. Credit the judge's to this round instead.
        by_judge = before.verdicts.is_null().to_numpy() & np.equal(labels.changed_by, "review")
        labels.changed_by[by_judge] = stage
        return self.start_rounds(posts, self.prefiltered(posts, labels)[0], self.trainer(posts), ())
