"""What the report shows beyond the leaderboard: pairwise tests and disputed posts."""

from __future__ import annotations

from itertools import combinations
from typing import Any

import numpy as np

from experiments.compare.leaderboard import Board, Entry, corrected

MOST_PAIRED = 12
TOP_RUNS = 3
MOST_POSTS = 60
LONGEST_POST = 600


def pairwise(board: Board) -> tuple[list[Entry], dict[tuple[int, int], float]]:
    """The top runs, and a p-value for each pair of their places, corrected for the number of pairs."""
    top = board.entries[:MOST_PAIRED]
    places = list(combinations(range(len(top)), 2))
    found = corrected(board.scale.half("report"), [(top[first], top[second]) for first, second in places])
    return top, {place: difference.p for place, difference in zip(places, found, strict=True)}


def disputed(board: Board) -> tuple[list[Entry], int, list[dict[str, Any]]]:
    """The top runs, on how many distinct truth posts they differ, and some of those: the top two's first."""
    assert board.truth is not None
    top = board.entries[:TOP_RUNS]
    tables = [entry.answers for entry in top if entry.answers is not None]
    rows = np.flatnonzero(np.ptp([entry.right.astype(int) for entry in top], axis=0))
    rows = rows[np.sort(np.unique(board.scale.groups[rows], return_index=True)[1])]
    spread = np.ptp([table["probability"].to_numpy()[rows] for table in tables], axis=0)
    top_two_agree = top[0].right[rows] == top[1].right[rows]
    posts = []
    for row in rows[np.lexsort([-spread, top_two_agree])][:MOST_POSTS].tolist():
        post = board.truth.row(row, named=True)
        text = post["text"][:LONGEST_POST] + "…" * (len(post["text"]) > LONGEST_POST)
        posts.append(post | {"text": text, "answers": [table.row(row, named=True) for table in tables]})
    return top, len(rows), posts
