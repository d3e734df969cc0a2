"""What each swept key does, between runs that differ in nothing else. This takes the whole truth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from experiments.compare.differences import in_step, spell
from experiments.compare.leaderboard import Board, Entry, corrected, standing
from experiments.compare.scoring import Difference


@dataclass
class Level:
    """One value of a key beside the key's reference value, over the runs that pair up."""

    setting: str
    pairs: int
    before: float
    after: float
    difference: Difference


@dataclass
class Effect:
    keys: list[str]  # several if they only change together
    reference: str
    levels: list[Level]
    outcome: str  # "matters", "none", or "unclear" for want of truth
    widest: Difference  # the largest that is found, the winner's first; if none is, the largest that may be
    between: tuple[Entry, Entry]  # the better and the worse run of `widest`
    most_posts: int  # on which two runs differ that differ in this key alone


def effects(board: Board) -> list[Effect]:
    """The effects of the keys that have a pair of runs, which those of a random search may lack."""
    if board.winner is None:
        return []
    found = [(keys, _settings(board, keys)) for keys in in_step(board.columns)]
    return [_effect(board, keys, alike) for keys, alike in found if alike]


def _settings(board: Board, keys: list[str]) -> list[dict[str, Entry]]:
    """For each choice of the other keys under which these vary: the run of each of their values."""
    others = [key for key in board.columns if key not in keys]
    found: dict[str, dict[str, Entry]] = {}
    for entry in board.entries:
        found.setdefault(spell(entry.choices, others), {}).setdefault(spell(entry.choices, keys), entry)
    return [runs for runs in found.values() if len(runs) > 1]


def _effect(board: Board, keys: list[str], alike: list[dict[str, Entry]]) -> Effect:
    whole = board.scale
    typed = zip(*(board.columns[key] for key in keys), strict=True)
    settings = list(dict.fromkeys(spell(dict(zip(keys, values, strict=True)), keys) for values in typed))
    reference = max(settings, key=lambda setting: sum(setting in runs for runs in alike))
    levels = []
    for setting in settings:
        paired = [runs for runs in alike if setting in runs and reference in runs]
        if paired and setting != reference:
            before, after = (
                np.mean([runs[each].right for runs in paired], 0) for each in (reference, setting)
            )
            difference = whole.compare(after, before)
            levels.append(Level(setting, len(paired), whole.value(before), whole.value(after), difference))

    pairs = []
    for runs in alike:
        best, *rest = sorted(runs.values(), key=lambda entry: -whole.value(entry.right))
        pairs += [(best, entry) for entry in rest]
    tested = list(zip(corrected(whole, pairs), pairs, strict=True))
    if shown := [each for each in tested if standing(each[0], whole.margin) == "better"]:
        outcome, (widest, between) = (
            "matters",
            max(shown, key=lambda each: (board.winner in each[1], each[0].change)),
        )
    else:
        widest, between = max(tested, key=lambda each: each[0].bound)
        outcome = "none" if widest.bound <= whole.margin else "unclear"
    most_posts = max(whole.count(np.ptp([each.right * 1 for each in runs.values()], 0)) for runs in alike)
    return Effect(keys, reference, levels, outcome, widest, between, most_posts)
