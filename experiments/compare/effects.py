"""Measure which settings and which training stages mattered in a sweep, and describe that in sentences.

A *sweep* trains several runs with different settings. A `Board` is a leaderboard of runs that were scored on
the same evaluation set, the *truth*, and an `Entry` is one run on it. The effect of a config key is measured
as in an ablation, between runs that differ in that key alone. The figures come from the *report half*, which
is the half of the truth that played no part in choosing the winner. Differences up to the truth's `margin`
count as ties.

`board.truth` is the whole truth, and `board.report` is its report half. `entry.report` is a run's score on
that half. `board.members` has an entry for every run, whereas `board.entries` has one for each distinct
model, with any winner first. `board.columns` holds the config keys that differ between the runs, and
`entry.choices` holds one run's values of them. `entry.right` says for each truth post whether the run
answered it correctly.

A run corrects its noisy training labels in three stages:

1. The *prefilter* corrects labels by the script that a post is written in.
2. The *mixture* corrects them with a mixture model over languages.
3. The *rounds* relabel the most doubtful posts. They may ask a *judge*, such as a large language model, for
   their languages. The judge's answers are the *verdicts* that are counted here.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from experiments.compare.differences import as_typed, covarying
from experiments.compare.leaderboard import Board, Entry, compare_pairs
from experiments.compare.metrics import SIGNIFICANT, Difference, change, figure, gap, percent
from experiments.compare.winner import names
from experiments.records.runs import JUDGE_TAG, LABEL_TRUTH_TAG, LEARNER_TAG
from tweetlang.output.phrases import counted
from tweetlang.settings import MODEL

_STAGES = {"prefilter": "the prefilter", "mixture": "the mixture", "round": "the rounds"}
_ROUND_SIZE_KEYS = {"relabel.top_k", "relabel.rounds"}


@dataclass
class Effect:
    """The runs that show what one config key does."""

    board: Board
    keys: list[str]  # the key, or several keys if they only ever change together
    # Each group holds runs that agree on all other keys, and maps a setting such as "top_k=50" to its run.
    groups: list[dict[str, Entry]]

    def levels(self) -> Iterator[list[str]]:
        """Yield the rows of the effects table, each of which compares a value with the reference value.

        The reference is the value that occurs in the most groups. A row averages over the groups that have
        both values. Its cells are the reference, the value, the number of those groups, the two scores, their
        difference and its confidence interval.
        """
        truth, members = self.board.report, self.board.members
        settings = dict.fromkeys(as_typed(entry.choices, self.keys) for entry in members)
        reference = max(settings, key=lambda setting: sum(setting in runs for runs in self.groups))
        for setting in settings:
            paired = [runs for runs in self.groups if setting in runs and reference in runs]
            if paired and setting != reference:
                # For the reference and for this value, the share of the paired runs that got each post right.
                # Both arrays have the shape (posts,).
                old, new = (np.mean([runs[key].right for runs in paired], 0) for key in (reference, setting))
                scores = " → ".join(figure(truth.metric, truth.value(each)) for each in (old, new))
                test = truth.compare(new, old)
                size, interval = change(truth.metric, test.change), _interval(truth.metric, test, "+")
                yield [reference, setting, str(len(paired)), scores, size, interval]

    def tests(self) -> list[tuple[Difference, Entry, Entry]]:
        """Compare the best run of each group with each other run of that group, with Holm's correction.

        Each result is a tuple (difference in score, better run, worse run).
        """
        ranked = (sorted(runs.values(), key=lambda entry: -entry.report.value) for runs in self.groups)
        truth, pairs = self.board.report, [(best, other) for best, *rest in ranked for other in rest]
        return [(test, *pair) for test, pair in zip(compare_pairs(truth, pairs), pairs, strict=True)]

    def significant(self) -> list[tuple[Difference, Entry, Entry]]:
        """Return those of the `tests` that found a significant difference."""
        return [(test, better, worse) for test, better, worse in self.tests() if test.p < SIGNIFICANT]

    def finding(self) -> str:
        """Say in a sentence whether the key matters.

        Of several significant differences it quotes the largest, preferring those in the winner's favour.
        """
        board, truth, name = self.board, self.board.report, " with ".join(self.keys)
        if gains := self.significant():
            found, better, worse = max(gains, key=lambda gain: (gain[1] is board.winner, gain[0].change))
            others = as_typed(better.choices, [key for key in board.columns if key not in self.keys])
            pair = " beats ".join(as_typed(entry.choices, self.keys) for entry in (better, worse))
            # Some settings force another learning algorithm, and such a run has `LEARNER_TAG`. If only one of
            # the two runs has it, the effects of the setting and of the algorithm are confounded.
            learners_differ = (LEARNER_TAG in better.run.tags) != (LEARNER_TAG in worse.run.tags)
            size = f"{gap(truth.metric, found.change)} (95% interval {_interval(truth.metric, found, '')})"
            matters = "and the learner together matter" if learners_differ else "matters"
            return f"{name} {matters}: {pair} by {size}" + (f", with {others}." if others else ".")
        if all(len({entry.model for entry in runs.values()}) == 1 for runs in self.groups):
            return f"{name} had no effect on the model: its values gave identical models."
        # The largest number of posts that some runs of a group get right and others get wrong.
        rights = (np.array([entry.right for entry in runs.values()]) for runs in self.groups)
        most = max(truth.count(right.any(axis=0) & ~right.all(axis=0)) for right in rights)
        changes = f"it changes {most:,} of {truth.distinct:,} answers"
        # The largest difference that lies within any of the confidence intervals.
        bound = max(test.bound for test, _, _ in self.tests())
        worth = f"{gap(truth.metric, bound)} (95% bound)"
        if bound <= truth.margin:
            return f"{name} made no difference: {changes}, and is worth at most {worth}."
        return f"{name} made no difference that this truth can show: {changes}, but may be worth {worth}."


def effects(board: Board) -> Iterator[Effect]:
    """Yield the effect of each key for which two runs differ in nothing else.

    A hyperparameter search may have no such pair of runs.
    """
    for keys in covarying(board.columns) if board.winner else []:
        others = [key for key in board.columns if key not in keys]
        # The runs, indexed by their values of the other keys and then by their values of `keys`.
        found: dict[str, dict[str, Entry]] = {}
        for each in board.members:
            group = found.setdefault(as_typed(each.choices, others), {})
            group.setdefault(as_typed(each.choices, keys), each)
        if groups := [runs for runs in found.values() if len(runs) > 1]:
            yield Effect(board, keys, groups)


def findings(board: Board) -> Iterator[str]:
    """Yield the sentences under "What this shows": on each key, on the judges, and on the winner's stages."""
    idle_keys = set(board.columns)  # the swept keys that have shown no significant effect
    for effect in effects(board):
        yield " ".join([effect.finding(), *_redundant_prefilter(effect)])
        idle_keys -= set(effect.keys if effect.significant() else [])
    if forced := [entry for entry in board.members if LEARNER_TAG in entry.run.tags]:
        yield (
            f"In {names(forced)} the learner changed too: such settings need the from-scratch learner. To "
            "see the effect of the settings alone, add mixture.lexicon=false, so that every run uses it."
        )
    # For each judge, describe only the run that got the most verdicts from it. That run sorts last, so it
    # overwrites the others in the dict. Runs that found the judge too unreliable to use (`uses_judge` is
    # false), or that took its answers as facts, are described separately.
    by_verdicts = sorted(board.members, key=lambda entry: (entry.run.verdicts, entry in board.entries))
    most_asked = {(e.run.judge, e.run.uses_judge, e.run.params.get("relabel.trust")): e for e in by_verdicts}
    for entry in most_asked.values():
        if entry.run.verdicts or JUDGE_TAG in entry.run.tags:
            yield " ".join(_what_verdicts_bought(board, entry))
    if board.winner:
        yield _best_stage(board)
    # The judge `MODEL` is the run's own model, which means that the run has no outside judge.
    if _ROUND_SIZE_KEYS & idle_keys and all(entry.run.judge == MODEL for entry in board.members):
        yield (
            "Without a judge, the rounds have nothing new to learn. To make them count, give a judge "
            "(relabel.judge=FIELD, FILE.py:FUNCTION or llm), or use the Teach queue of `experiments.review`."
        )


def _redundant_prefilter(effect: Effect) -> Iterator[str]:
    """Explain why a prefilter setting made no difference in the runs that have the mixture, if that is so."""

    def has_mixture(entry: Entry) -> bool:
        return entry.run.params["mixture.enabled"] == "True"

    board, gains = effect.board, effect.significant()
    mixed = [entry for runs in effect.groups for entry in runs.values() if has_mixture(entry)]
    is_prefilter = all(key.startswith("prefilter") for key in effect.keys)
    if is_prefilter and mixed and not any(has_mixture(better) for _, better, _ in gains):
        yield "The prefilter is redundant after the mixture, which corrects wrong labels in any script."
        # `steps` holds each run's scores with the original labels and after the prefilter. The mixture comes
        # later, so these show what the prefilter does without it.
        scores = (dict(board.stages(entry).select("stage", "score").rows()) for entry in mixed)
        steps = [(each["given"], each["prefilter"]) for each in scores if "prefilter" in each]
        before, after = max(steps, key=lambda step: step[1] - step[0], default=(0, 0))
        if after - before > board.truth.margin and not gains:
            yield f"It matters with mixture=none: there, before any round, {_rise(board, before, after)}."
        else:
            yield "It matters only with mixture=none, on posts with the script or characters it looks for."


def _what_verdicts_bought(board: Board, entry: Entry) -> Iterator[str]:
    """Say whether a run used its judge's answers, and how much they improved its classifier and labels."""
    # `points` has a row of scores for each number of verdicts spent, in the order of the stages.
    points, run = board.by_verdicts(entry).to_dicts(), entry.run
    first, last = points[0], points[-1]
    yield f"{names([entry])} got {counted(run.verdicts, 'verdict')}. {run.tags.get(JUDGE_TAG, '')}".strip()
    if not run.uses_judge:
        return
    if board.winner:
        yield f"For the classifier, {_rise(board, first['score'], last['score'])}."
        # Report the marginal gain per 100 verdicts, from the last stage that was 100 or more verdicts ago.
        if earlier := [point for point in points if point["verdicts"] <= run.verdicts - 100]:
            start = earlier[-1]["verdicts"]
            rate = 100 * (last["score"] - earlier[-1]["score"]) / (run.verdicts - start)
            yield f"From {start:,} verdicts on, each hundred bought {gap(board.truth.metric, rate)}."
    if run.label_accuracy is None:
        yield "What they did for the corrected labels is unknown, as the posts themselves have no truth."
    else:
        rise = f"from {percent(first['label_accuracy'])} to {percent(run.label_accuracy)} right"
        yield f"The corrected labels went {rise}, by {run.tags[LABEL_TRUTH_TAG]}."


def _best_stage(board: Board) -> str:
    """Name the stage that raised the winner's score most, if any raised it by more than the margin."""
    # "round 1", "round 2" and so on count as one stage, which ends with the last round's score.
    after = {row["stage"].split()[0]: row["score"] for row in board.stages(board.entries[0]).to_dicts()}
    before = {stage: after[previous] for previous, stage in pairwise(after) if stage in _STAGES}
    gain, top = max(((after[stage] - before[stage], stage) for stage in before), default=(0, ""))
    if gain <= board.truth.margin:
        return f"None of the winner’s stages gained more than {gap(board.truth.metric, board.truth.margin)}."
    return f"Of the winner’s stages, {_STAGES[top]} gained most: {_rise(board, before[top], after[top])}."


def _interval(metric: str, difference: Difference, sign: str) -> str:
    """Format the confidence interval of a difference. With `sign="+"`, positive ends get a plus sign."""
    return f"{change(metric, difference.low, sign)} to {change(metric, difference.high, sign)}"


def _rise(board: Board, before: float, after: float) -> str:
    """Return a clause such as "accuracy on the report half went from 90.00% to 95.00%"."""
    old, new = (figure(board.truth.metric, score) for score in (before, after))
    change = f"stayed at {new}" if old == new else f"went from {old} to {new}"
    # `stage_basis` names the posts on which the stages are scored: "the report half" or "the whole truth".
    return f"{board.truth.metric} on {board.stage_basis} {change}"
