"""The method: given labels -> prefilter -> mixture -> rounds, with an evaluation after each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Posts
from tweetlang.learner import vw
from tweetlang.learner.fit import Fit
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.lexicon_learner import Corrector
from tweetlang.method import prefilter
from tweetlang.method.input_checks import check_teaches, has_labels
from tweetlang.method.judges import Judge
from tweetlang.method.relabel import CorrectingRounds, HashedRounds, Ranking, Rounds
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
    posts: Posts  # with the judge's verdicts so far
    fit: Fit
    note: str = ""
    mixture: Mixture | None = None  # what the mixture learned, if this stage ran it
    ranking: Ranking | None = None  # what a round flipped the top of
    verdicts: int | None = None  # the judge's so far, if there is one

    @cached_property
    def labels(self) -> Labels:
        """Those to report, if no stage follows."""
        return self.fit.final_labels(self.stage)


@dataclass
class Skipped:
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
    """Run the stages. The last evaluation holds the result.

    Without a `judge`, the rounds trust the model. `other_top_k` names runs still to come that differ only in
    `relabel.top_k` (see `HashedRounds`). `progress` is given a line now and then while a stage takes long.
    """
    workers = workers or usable_cores()
    check_teaches(posts, Labels.given(posts), settings)
    with Progress(progress) as report, vw.Pool(workers) as pool:
        run = _Run(posts, settings, judge, pool, workers, cache or Cache(), report)
        yield from run.before_rounds(() if judge else other_top_k)
        for number in range(1, settings.relabel.rounds + 1 if settings.relabel.top_k else 0):
            yield (step := run.round(number))
            if isinstance(step, Skipped):
                return


@dataclass(eq=False)
class _Run:
    posts: Posts
    settings: Settings
    judge: Judge | None
    pool: vw.Pool
    workers: int
    cache: Cache
    progress: Progress

    def before_rounds(self, other_top_k: Sequence[int]) -> Iterator[Evaluation | Skipped]:
        self._asked, self._verdicts = np.zeros(len(self.posts), bool), 0
        labels, trainer = Labels.given(self.posts), self._new_trainer()
        if has_labels(self.posts, labels):
            yield self._evaluation(GIVEN, "given", trainer.fit(labels))
        else:
            yield Skipped("given", "no post has a label")

        labels, outcome = self._prefiltered(labels)
        if isinstance(outcome, Skipped):
            yield outcome
        elif outcome:
            yield self._evaluation(PREFILTER, "prefilter", trainer.fit(labels), outcome)

        if self.settings.mixture.enabled:
            trainer = self._new_trainer()  # the first one's features are large
        if mixture := self._start_rounds(labels, trainer, other_top_k):
            step = self._evaluation(MIXTURE, "mixture", self._rounds.fit, mixture.note + self._rounds.note)
            yield replace(step, mixture=mixture)

    def round(self, number: int) -> Evaluation | Skipped:
        """Flip the most disputed labels, ask the judge about the most useful posts, and learn again."""
        stage, top_k, rounds, mixture = f"round {number}", self.settings.relabel.top_k, self._rounds, None
        ranking, labels = rounds.flip(stage)
        note = f"flipped {len(ranking.rows[:top_k]):,} of {len(ranking.rows):,} disputed labels"
        if self.judge is None:
            if not len(ranking.rows):
                return Skipped(
                    stage, "the models agree with every label that may change, so nothing is left to flip"
                )
            rounds.learn(labels, self.posts)
        else:
            open_to_ask = self.posts.weights > 0
            open_to_ask &= self.posts.verdicts.is_null().to_numpy() & ~self._asked
            rows = rounds.questions(ranking, open_to_ask, np.random.default_rng([self.settings.seed, number]))
            if not len(rows):
                return Skipped(stage, "no post is left to ask the judge about")
            self.progress(f"{stage}: asking the judge about {len(rows):,} posts")
            answers = self.judge.ask(rows, self.posts.texts.gather(rows).to_list())
            self._asked |= np.isin(self.posts.copies, self.posts.copies[rows])
            self._verdicts += (answered := sum(map(bool, answers)))
            before, self.posts = self.posts, self.posts.with_verdicts(rows, answers)
            note = f"the judge answered {answered:,} of {len(rows):,} questions; {note}"
            if before.classes == self.posts.classes and rounds.knows(answers):
                rounds.learn(labels.judged(self.posts, stage), self.posts)
            else:
                mixture = self._start_again(stage)
                ranking = ranking.renumbered(before.classes, self.posts.classes)
                note += "; learned anew, for a language that was not among the posts'"
        step = self._evaluation(MIXTURE + number, stage, self._rounds.fit, note + self._rounds.note)
        return replace(step, mixture=mixture, ranking=ranking)

    def _start_again(self, stage: str) -> Mixture | None:
        labels = Labels.given(self.posts)
        labels.changed_by[self._asked & np.equal(labels.changed_by, "review")] = stage
        return self._start_rounds(self._prefiltered(labels)[0], self._new_trainer(), ())

    def _prefiltered(self, labels: Labels) -> tuple[Labels, str | Skipped]:
        """With a note on what was done, which is empty if the prefilter is off."""
        if not prefilter.is_on(self.settings.prefilter):
            return labels, ""
        try:
            return prefilter.apply_prefilter(self.posts, labels, self.settings.prefilter)
        except prefilter.NotApplicable as reason:
            return labels, Skipped("prefilter", str(reason))

    def _start_rounds(self, labels: Labels, trainer: Trainer, other_top_k: Sequence[int]) -> Mixture | None:
        settings, mixture = self.settings, None
        self._rounds: Rounds
        if settings.mixture.enabled:
            mixture = estimate_mixture(self.posts, labels, settings, self.workers, self.cache, self.progress)
            labels = mixture.relabel(labels)
        if mixture and settings.corrects_lexicon:
            corrector = Corrector(mixture, settings, self.pool, self.progress)
            self._rounds = CorrectingRounds(corrector, labels, self.posts, settings.relabel)
        else:
            self._rounds = HashedRounds(trainer, labels, self.posts, settings.relabel, other_top_k)
        return mixture

    def _new_trainer(self) -> Trainer:
        return Trainer(self.posts, self.settings, self.pool, self.cache, self.progress)

    def _evaluation(self, step: int, stage: str, fit: Fit, note: str = "") -> Evaluation:
        return Evaluation(step, stage, self.posts, fit, note, verdicts=self._verdicts if self.judge else None)
