"""Runs the rounds of label correction as active learning, with an oracle that may be unreliable.

The oracle, called the *judge*, is a field, function or language model that is asked for the languages of some
posts. Each answer becomes a *claim*, which is a code such as ``pt`` or a negation such as ``not-pt``. A
*verdict* is a claim that counts as a fact.

Each *round* flips the training labels that the model disputes most, asks the judge about some posts, decides
whether to trust the judge (see `trust.py`), and trains again. That decision is made afresh in each round, on
all the answers so far. While the judge is not trusted, the result is exactly that of a run without one.

The rounds follow the *mixture*, the stage that fits a mixture model over languages. If the judge names a
language that the mixture lacks, the earlier stages are run again, which gives the rounds a new `Start`.
"""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.labels.classes import admits
from tweetlang.labels.posts import Posts
from tweetlang.languages import NOT
from tweetlang.learner.context import Answered
from tweetlang.learner.fit import Fit
from tweetlang.method.judge_answers import Answers, interpret
from tweetlang.method.judges import Judge
from tweetlang.method.relabel import Ranking
from tweetlang.method.results import MIXTURE, Asked, Evaluation, Skipped
from tweetlang.method.rounds import Rounds
from tweetlang.method.trust import Beliefs, Trust, assess, is_borne_out, new_languages
from tweetlang.mixture.stage import Mixture
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings

Rows = NDArray[np.int64]


@dataclass(eq=False)
class Start:
    """The state before the first round. Rounds work on copies of `rounds`, which therefore never changes."""

    posts: Posts
    mixture: Mixture | None
    rounds: Rounds

    @cached_property
    def beliefs(self) -> Beliefs:
        """The posts' language probabilities before any round, against which the judge is tested."""
        return self.rounds.beliefs()

    @property
    def languages(self) -> list[str]:
        """The languages that can be learned without running the mixture again."""
        return self.mixture.varieties if self.mixture else self.beliefs.varieties


Restart = Callable[[Posts, Posts, str], Start]


class JudgedRounds:
    """Keeps the judge's answers and the current model from one round to the next.

    `restart` runs the stages before the rounds again. It takes the original posts, the posts with new
    verdicts, and the name of the round.
    """

    def __init__(
        self, judge: Judge, start: Start, restart: Restart, settings: Settings, progress: Progress
    ) -> None:
        self._judge, self._first, self._restart = judge, start, restart
        self._settings, self._progress, self._tokens_before = settings, progress, judge.tokens
        self._rows: Rows = np.zeros(0, np.int64)  # every post that the judge has been asked about
        self._given: list[object] = []  # its raw answer for each of those
        self._starts: dict[tuple[str, ...], Start] = {(): start}  # by the languages that the judge added
        self._start, self._posts, self._rounds = start, start.posts, copy(start.rounds)
        # The fallback is a copy of the learner that sees no answers. It is advanced only when it is needed.
        self._unjudged, self._unjudged_rounds = copy(start.rounds), 0

    def run(self, count: int) -> Iterator[Evaluation | Skipped]:
        """Run up to `count` rounds, stopping early if no post is left to ask about."""
        for number in range(1, count + 1):
            # `_flipped` holds the labels after this round's flips, which the round then trains on.
            ranking, self._flipped = self._rounds.flip(stage := f"round {number}")
            if not len(rows := self._ask(ranking, number)):
                yield Skipped(stage, "no post is left to ask the judge about")
                return
            yield self._learn(number, ranking, rows)

    def _learn(self, number: int, ranking: Ranking, rows: Rows) -> Evaluation:
        """Finish the round that has just asked about these rows."""
        stage, before = f"round {number}", self._rounds.fit
        start = self._start_with_new_languages(stage)
        expected = {*start.languages, *start.posts.classes.names}
        answers = interpret(self._given, self._settings.target, expected)
        if self._settings.relabel.trust == "always":
            trust = self._take_as_facts(*self._answered(answers), stage)
        else:
            trust = self._weigh(start, *self._answered(answers), number)
        trust.metrics |= {"judge_used": int(trust.used), "judge_abstentions": answers.abstentions}
        if self._judge.tokens:
            trust.metrics["judge_tokens"] = self._judge.tokens - self._tokens_before

        fit, latest = self._rounds.fit, answers.claims[-len(rows) :]
        ranking = ranking.renumbered(before.classes, fit.classes)
        note = self._note(before, ranking, Asked(rows, latest), trust.used) + self._rounds.note
        # These are the fields `verdicts`, `asked` and `trust` of the evaluation.
        judged = len(self._rows) - answers.abstentions, Asked(rows, latest), trust
        step = MIXTURE + number
        return Evaluation(step, stage, self._posts, fit, note, self._start.mixture, ranking, *judged)

    def _ask(self, ranking: Ranking, number: int) -> Rows:
        """Choose posts that nobody has judged yet, ask the judge about them, and return their rows."""
        posts = self._first.posts
        is_open = (posts.weights > 0) & posts.verdicts.is_null().to_numpy()
        # Leave out the posts that were asked about already, and their copies, which have the same words.
        is_open &= ~np.isin(posts.copies, posts.copies[self._rows])
        rows = self._rounds.questions(ranking, is_open, np.random.default_rng([self._settings.seed, number]))
        if len(rows):
            self._progress(f"round {number}: asking the judge about {len(rows):,} posts")
            self._given += self._judge.ask(rows, posts.texts.gather(rows).to_list())
            self._rows = np.r_[self._rows, rows]
        return rows

    def _answered(self, answers: Answers) -> tuple[Rows, list[str]]:
        """Return the posts for which the judge did not abstain, and its claims about them."""
        rows = self._rows[[each is not None for each in answers.claims]]
        return rows, [each for each in answers.claims if each is not None]

    def _take_as_facts(self, rows: Rows, claims: list[str], stage: str) -> Trust:
        """Make the answers verdicts. If they name a new language, the mixture is fitted again."""
        posts, start = self._first.posts.with_verdicts(rows, [*claims]), self._start
        named = {each for each in claims if not each.startswith(NOT)}
        is_known = not start.mixture or all(admits(each, start.languages).any() for each in named)
        if is_known and posts.classes == self._posts.classes:
            self._rounds.learn(self._flipped.judged(posts, stage), posts, stage)
        else:
            self._switch_to(self._restart(self._first.posts, posts, stage))
        self._posts = posts
        return Trust(True, "The judge was used: relabel.trust=always takes its answers as facts.")

    def _weigh(self, start: Start, rows: Rows, claims: list[str], number: int) -> Trust:
        """Test the judge, and either learn from its answers or fall back to the rounds without it."""
        stage, trust = f"round {number}", Trust(False, "The judge was not used: it answered no question.")
        if claims:
            trust, likelihood, upheld = assess(start.beliefs, rows, claims)
        if not trust.used:
            self._continue_unjudged(number)
            return trust
        if start is not self._start:
            self._switch_to(start)
        evidence = self._evidence(rows, claims, likelihood, upheld)
        self._rounds.learn(self._flipped, self._posts, stage, evidence)
        return trust

    def _start_with_new_languages(self, stage: str) -> Start:
        """Return a `Start` that includes the languages which the judge names and the model lacked.

        The answers that name such a language are taken as facts, since nothing else is known of it. All the
        new languages are tried first, and then only those whose posts resemble each other are kept.
        """

        def start_with(languages: list[str]) -> Start:
            """Return the `Start` in which the answers that name these languages are verdicts, cached."""
            if (key := tuple(languages)) not in self._starts:
                seeds = [each if each in languages else None for each in claims]
                self._starts[key] = self._restart(posts, posts.with_verdicts(rows, seeds), stage)
            return self._starts[key]

        posts = self._first.posts
        rows, claims = self._answered(interpret(self._given, self._settings.target))
        named = new_languages(claims, self._first.languages)
        beliefs = start_with(named).beliefs
        borne_out = [each for each in named if is_borne_out(beliefs, rows[np.equal(claims, each)], each)]
        return start_with(borne_out)

    def _continue_unjudged(self, number: int) -> None:
        """Fall back to the model that `number` rounds without a judge would have produced."""
        for done in range(self._unjudged_rounds + 1, number + 1):
            ranking, labels = self._unjudged.flip(f"round {done}")
            if len(ranking.rows):
                self._unjudged.learn(labels, self._first.posts, f"round {done}")
        self._unjudged_rounds = number
        self._start, self._posts, self._rounds = self._first, self._first.posts, copy(self._unjudged)

    def _switch_to(self, start: Start) -> None:
        """Continue from another `Start`, discarding the flips that have been made so far."""
        self._start, self._posts, self._rounds = start, start.posts, copy(start.rounds)
        self._flipped = start.rounds.fit.labels

    def _evidence(
        self, rows: Rows, claims: list[str], likelihood: NDArray[np.float64], upheld: NDArray[np.bool_]
    ) -> Answered:
        """Turn the judge's answers into evidence about every post, in the form that the learner takes.

        `likelihood` has a row of P(answer | language) for each answer, and `upheld` says whether the answer
        is more likely right than wrong. An answer also applies to the copies of its post, but not to a post
        that has a verdict.
        """
        # Give each post the index of its answer. The index `len(rows)` stands for no answer. `copies` holds
        # the row of each post's first copy, so the index is written there and then read by all the copies.
        numbers = np.full(len(self._posts), len(rows))
        numbers[self._posts.copies[rows]] = np.arange(len(rows))
        numbers = numbers[self._posts.copies]
        numbers[self._posts.verdicts.is_not_null().to_numpy()] = len(rows)
        # Append a row for no answer, whose likelihood is the same for every language.
        scaled = np.r_[likelihood / likelihood.max(axis=1, keepdims=True), np.ones_like(likelihood[:1])]
        every = pl.Series([*claims, None], dtype=pl.String)
        believed = every.clone().scatter(np.flatnonzero(~upheld), None)
        return Answered(every.gather(numbers), believed.gather(numbers), numbers, scaled.astype(np.float32))

    def _note(self, before: Fit, ranking: Ranking, asked: Asked, is_used: bool) -> str:
        """Count what became of the labels. Only an answer that was used gets the credit for a change."""
        # Compare labels by name, since a new language renumbers the classes. No label (-1) becomes "".
        fits, (rows, answers) = (before, self._rounds.fit), asked
        old, new = (np.array([*each.classes.names, ""])[each.labels.values] for each in fits)
        answered = rows[[each is not None for each in answers]]
        flipped = np.setdiff1d(ranking.rows[: self._settings.relabel.top_k], answered if is_used else [])
        effect = f"and {(old != new)[answered].sum():,} of those labels changed"
        said = f"the judge answered {len(answered):,} of {len(rows):,} questions"
        flips = f"flipped {(old != new)[flipped].sum():,}{' other' if is_used else ''} disputed labels"
        return f"{said}, {effect if is_used else 'but is not used'}; {flips}"
