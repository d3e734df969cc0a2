"""Measure the effect of each swept key, by comparing runs that differ in that key alone.

Everything is measured on the report half: the half of the truth that played no part in choosing the winner.
The leaderboard quotes the same half, so a gap here is the difference of two of its figures.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from experiments.compare.differences import as_typed, covarying
from experiments.compare.leaderboard import Board, Entry, corrected, standing
from experiments.compare.metrics import Difference
from experiments.compare.number_format import change, figure, gap, gap_interval, gap_with_interval


@dataclass
class Effect:
    """The runs that show what one key does."""

    board: Board
    keys: list[str]  # more than one if they only ever change together
    # Each group holds runs that agree on all other keys. It maps a setting of `keys` to the run that has it.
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
                means = [np.mean([runs[each].right for runs in paired], 0) for each in (reference, setting)]
                scores = " → ".join(figure(truth.metric, truth.value(each)) for each in means)
                found = truth.compare(means[1], means[0])
                size = change(truth.metric, found.change), gap_interval(truth.metric, found, "+")
                yield [reference, setting, str(len(paired)), scores, *size]

    def tests(self) -> list[tuple[Difference, Entry, Entry]]:
        """Compare the best run of each group with each other run of that group."""
        ranked = (sorted(runs.values(), key=lambda entry: -entry.report.value) for runs in self.groups)
        truth, pairs = self.board.report, [(best, other) for best, *rest in ranked for other in rest]
        return [(test, *pair) for test, pair in zip(corrected(truth, pairs), pairs, strict=True)]

    def gains(self) -> list[tuple[Difference, Entry, Entry]]:
        """Return the tests that found a significant difference."""
        return [each for each in self.tests() if standing(each[0], self.board.truth.margin) == "better"]

    def finding(self) -> str:
        """Say in a sentence whether the key matters.

        Of several significant differences it quotes the largest, preferring those in the winner's favour.
        """
        board, truth, name = self.board, self.board.report, " with ".join(self.keys)
        if gains := self.gains():
            found, better, worse = max(gains, key=lambda each: (each[1] is board.winner, each[0].change))
            others = as_typed(better.choices, [key for key in board.columns if key not in self.keys])
            pair = " beats ".join(as_typed(entry.choices, self.keys) for entry in (better, worse))
            learners_differ = better.run.was_forced_from_scratch != worse.run.was_forced_from_scratch
            size = gap_with_interval(truth.metric, found) + f", with {others}" * bool(others)
            matters = "and the learner together matter" if learners_differ else "matters"
            return f"{name} {matters}: {pair} by {size}."
        if all(len({entry.run.model_fingerprint for entry in runs.values()}) == 1 for runs in self.groups):
            return f"{name} had no effect on the model: its values gave identical models."
        most = max(truth.count(np.ptp([each.right * 1 for each in runs.values()], 0)) for runs in self.groups)
        changes = f"it changes {most:,} of {truth.distinct:,} answers"
        bound = max(found.bound for found, _, _ in self.tests())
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
        found: dict[str, dict[str, Entry]] = {}
        for each in board.members:
            group = found.setdefault(as_typed(each.choices, others), {})
            group.setdefault(as_typed(each.choices, keys), each)
        if groups := [runs for runs in found.values() if len(runs) > 1]:
            yield Effect(board, keys, groups)
