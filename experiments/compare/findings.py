"""What the report shows beyond the leaderboard: each key's effect, pairwise tests and disputed posts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from experiments.compare.leaderboard import UNSET, Board, Entry, holm_paired, spell
from tweetlang.evaluation.stats import Z_95

MOST_PAIRED = 12
TOP_RUNS = 3
MOST_POSTS = 60
LONGEST_POST = 600


@dataclass
class Level:
    """One value of a swept key, beside the key's first value."""

    setting: str
    runs: int
    accuracy: float
    change: float | None = None  # over the runs that differ from a first-value run in this key alone
    reach: float = 0.0  # of the change's 95% interval, to either side


def effects(board: Board) -> list[list[Level]]:
    return [_levels(board, keys) for keys in board.swept]


def pairwise(board: Board) -> tuple[list[Entry], dict[tuple[int, int], float]]:
    """The top runs, and a p-value for each pair of their places, corrected for the number of pairs."""
    top = board.entries[:MOST_PAIRED]
    places = list(combinations(range(len(top)), 2))
    p_values = holm_paired([(top[first].report, top[second].report) for first, second in places])
    return top, dict(zip(places, p_values, strict=True))


def disputed(board: Board) -> tuple[list[Entry], int, list[dict[str, Any]]]:
    """The top runs, on how many truth posts they differ, and some of those: the top two's first."""
    assert board.truth is not None
    top = board.entries[:TOP_RUNS]
    rows = np.flatnonzero(np.ptp([entry.right.astype(int) for entry in top], axis=0))
    spread = np.ptp([entry.probability[rows] for entry in top], axis=0)
    top_two_agree = top[0].right[rows] == top[1].right[rows]
    posts = []
    for row in rows[np.lexsort([-spread, top_two_agree])][:MOST_POSTS].tolist():
        post = board.truth.row(row, named=True)
        text = post["text"][:LONGEST_POST] + "…" * (len(post["text"]) > LONGEST_POST)
        answers = [(entry.probability[row], entry.right[row]) for entry in top]
        posts.append(post | {"text": text, "answers": answers})
    return top, len(rows), posts


def _levels(board: Board, keys: list[str]) -> list[Level]:
    other_keys = [key for group in board.swept if group is not keys for key in group]
    by_setting: dict[str, list[Entry]] = {}
    for entry in sorted(board.entries, key=lambda each: _natural(each.run.params.get(keys[0], UNSET))):
        by_setting.setdefault(spell(entry.run.params, keys), []).append(entry)
    baseline = {spell(entry.run.params, other_keys): entry for entry in next(iter(by_setting.values()))}

    levels: list[Level] = []
    for setting, entries in by_setting.items():
        level = Level(setting, len(entries), float(np.mean([entry.accuracy for entry in entries])))
        gains = [
            entry.report.astype(float) - baseline[rest].report
            for entry in entries
            if (rest := spell(entry.run.params, other_keys)) in baseline
        ]
        if levels and gains:
            by_post = np.mean(gains, axis=0)
            level.change, level.reach = by_post.mean(), Z_95 * by_post.std() / math.sqrt(len(by_post))
        levels.append(level)
    return levels


def _natural(value: str) -> tuple[float, str]:
    """Numbers by size, and then words."""
    try:
        return float(value), ""
    except ValueError:
        return math.inf, value
