"""What each swept key does, between runs that differ in nothing else. This takes the whole truth."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from experiments.compare.differences import in_step, spell
from experiments.compare.leaderboard import Board, Entry, corrected, standing
from experiments.compare.number_format import change, figure, gap, gap_interval


@dataclass
class Effect:
    board: Board
    keys: list[str]  # several if they only change together
    alike: list[dict[str, Entry]]  # for each choice of the other keys, the run of each value of these

    def levels(self) -> Iterator[list[str]]:
        """A table's rows: each value beside the one with most partners, over the runs that pair up."""
        whole, keys = self.board.scale, self.keys
        typed = zip(*(self.board.columns[key] for key in keys), strict=True)
        settings = dict.fromkeys(spell(dict(zip(keys, values, strict=True)), keys) for values in typed)
        reference = max(settings, key=lambda setting: sum(setting in runs for runs in self.alike))
        for setting in settings:
            paired = [runs for runs in self.alike if setting in runs and reference in runs]
            if paired and setting != reference:
                means = [np.mean([runs[each].right for runs in paired], 0) for each in (reference, setting)]
                scores = " → ".join(figure(whole.metric, whole.value(each)) for each in means)
                found = whole.compare(means[1], means[0])
                size = change(whole.metric, found.change), gap_interval(whole.metric, found, "+")
                yield [reference, setting, str(len(paired)), scores, *size]

    def finding(self) -> tuple[str, bool]:
        """A sentence, and whether the key matters. Of differences that are found, it gives the winner's."""
        board, whole, name = self.board, self.board.scale, " with ".join(self.keys)
        pairs = []
        for runs in self.alike:
            best, *rest = sorted(runs.values(), key=lambda entry: -whole.value(entry.right))
            pairs += [(best, entry) for entry in rest]
        tested = list(zip(corrected(whole, pairs), pairs, strict=True))
        if shown := [each for each in tested if standing(each[0], whole.margin) == "better"]:
            widest, between = max(shown, key=lambda each: (board.winner in each[1], each[0].change))
            better, worse = (spell(entry.choices, self.keys) for entry in between)
            others = [key for key in board.columns if key not in self.keys]
            where = f", with {spell(between[0].choices, others)}" if others else ""
            size = f"{gap(whole.metric, widest.change)} (95% interval {gap_interval(whole.metric, widest)})"
            return f"{name} matters: {better} beats {worse} by {size}{where}.", True
        most = max(whole.count(np.ptp([each.right * 1 for each in runs.values()], 0)) for runs in self.alike)
        changes = f"it changes {most:,} of {whole.distinct:,} distinct posts"
        bound = max(difference.bound for difference, _ in tested)
        worth = f"{gap(whole.metric, bound)} (95% bound)"
        if bound <= whole.margin:
            return f"{name} made no difference: {changes}, and is worth at most {worth}.", False
        return (
            f"{name} made no difference that this truth can show: {changes}, but may be worth {worth}.",
            False,
        )


def effects(board: Board) -> Iterator[Effect]:
    """Those of the keys that have a pair of runs, which those of a random search may lack."""
    for keys in in_step(board.columns) if board.winner else []:
        others = [key for key in board.columns if key not in keys]
        found: dict[str, dict[str, Entry]] = {}
        for entry in board.entries:
            found.setdefault(spell(entry.choices, others), {}).setdefault(spell(entry.choices, keys), entry)
        if alike := [runs for runs in found.values() if len(runs) > 1]:
            yield Effect(board, keys, alike)
