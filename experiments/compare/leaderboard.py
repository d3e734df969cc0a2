"""Rank runs that share a truth: one half of it picks the winner, and the other half reports on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from experiments.compare.cost import cost
from experiments.compare.differences import differences
from experiments.compare.metrics import SIGNIFICANT, Difference, Score, Yardstick
from experiments.records import Run
from experiments.schema import DEFAULTS
from tweetlang.evaluation import stats


@dataclass(eq=False)
class Entry:
    """A run's row. The fields from `right` on are set only on a board that has a winner."""

    run: Run
    label: str
    answers: pl.DataFrame  # its truth.parquet, or empty
    choices: dict[str, str] = field(default_factory=dict)  # those that differ on its board
    right: NDArray[np.bool_] = field(init=False, repr=False)  # for every truth post
    select: float = field(init=False, repr=False)  # its score on that half
    report: Score = field(init=False, repr=False)
    standing: str = "best"  # beside the winner, on the report half; or worse, better, tie or unclear
    p: float | None = None  # of that test

    @cached_property
    def stages(self) -> pl.DataFrame:
        return self.run.table("evaluations.csv")

    def by_verdicts(self) -> pl.DataFrame:
        """The last of its evaluations at each number of verdicts spent."""
        spent = pl.col("verdicts").fill_null(0).cast(int) if "verdicts" in self.stages else pl.lit(0)
        return self.stages.with_columns(verdicts=spent).unique("verdicts", keep="last", maintain_order=True)


@dataclass(eq=False)
class Board:
    """Runs with the same target and truth. If it has a winner, that comes first."""

    entries: list[Entry]
    columns: dict[str, list[str]]  # each choice that differs, with its values in the order of the jobs
    winner: Entry | None = None
    tied: list[Entry] = field(default_factory=list)  # the select half shows them about as good as its leader
    undecided: list[Entry] = field(default_factory=list)  # it is too small to tell these from the winner

    @property
    def names_say_all(self) -> bool:
        """Whether the runs' names hold all that differs, as they do within one sweep."""
        return all(
            f"{key.rpartition('.')[2]}={value} " in f"{entry.label} "
            for entry in self.entries
            for key, value in entry.choices.items()
        )

    @property
    def has_truth(self) -> bool:
        return not self.entries[0].answers.is_empty()

    @cached_property
    def scale(self) -> Yardstick:
        return Yardstick.of(self.entries[0].answers)

    def standing(self, which: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.standing == which]


def rank(runs: Sequence[Run]) -> list[Board]:
    """A board for each target and truth among the runs. Runs that have lost their answers get their own."""
    unique = list({run.id: run for run in runs}.values())
    groups: dict[tuple[str, str | None, bool], list[Entry]] = {}
    for run, label in zip(unique, _labels(unique), strict=True):
        entry = Entry(run, label, run.truth())
        groups.setdefault((run.target, run.truth_fingerprint, entry.answers.is_empty()), []).append(entry)
    return [_board(entries) for entries in groups.values()]


def corrected(yardstick: Yardstick, pairs: Sequence[tuple[Entry, Entry]]) -> list[Difference]:
    """Each pair's difference, with p-values that are corrected for being several."""
    found = [yardstick.compare(first.right, second.right) for first, second in pairs]
    p_values = stats.holm([each.p for each in found]) if found else []
    return [replace(each, p=p) for each, p in zip(found, p_values, strict=True)]


def standing(difference: Difference, margin: float) -> str:
    """Failing to find a difference is a tie only if a large one is ruled out."""
    if difference.p < SIGNIFICANT:
        return "worse" if difference.change < 0 else "better"
    return "tie" if difference.bound <= margin else "unclear"


def _labels(runs: Sequence[Run]) -> list[str]:
    """Runs' names, with the start of the id where a name is taken twice."""
    names = [run.name for run in runs]
    return [run.name if names.count(run.name) == 1 else f"{run.name} [{run.id[:8]}]" for run in runs]


def _board(entries: list[Entry]) -> Board:
    board = Board(entries, differences([entry.run for entry in entries]))
    for place, entry in enumerate(entries):
        entry.choices = {key: values[place] for key, values in board.columns.items()}
    if not board.has_truth:
        return board
    select, report = board.scale.half("select"), board.scale.half("report")
    if not (select.can_score and report.can_score):
        return board
    for entry in entries:
        entry.right = entry.answers["right"].to_numpy()
        entry.select, entry.report = select.value(entry.right), report.score(entry.right)

    ordered = sorted(entries, key=_precedence)
    winner, board.tied = _pick(ordered, select)
    others = [entry for entry in ordered if entry is not winner]
    board.entries, board.winner = [winner, *others], winner
    pairs = [(entry, winner) for entry in others]
    for entry, picking, reporting in zip(
        others, corrected(select, pairs), corrected(report, pairs), strict=True
    ):
        entry.standing, entry.p = standing(reporting, report.margin), reporting.p
        if entry not in board.tied and standing(picking, select.margin) == "unclear":
            board.undecided.append(entry)
    return board


def _pick(ordered: list[Entry], select: Yardstick) -> tuple[Entry, list[Entry]]:
    """The winner, and the runs tied with it. A cheaper run must be shown to be about as good."""

    def is_as_good(entry: Entry, other: Entry) -> bool:
        difference = select.compare(entry.right, other.right)
        return difference.low >= -select.margin and standing(difference, select.margin) != "worse"

    usual = min(ordered, key=_distance)
    eligible = [entry for entry in ordered if cost(entry.run) >= cost(usual.run) or is_as_good(entry, usual)]
    leader = eligible[0]
    tied = [entry for entry in eligible if entry is leader or is_as_good(entry, leader)]
    winner = min(tied, key=lambda entry: cost(entry.run))
    return winner, [entry for entry in tied if entry is not winner]


def _precedence(entry: Entry) -> tuple[float, int, list[float], str]:
    """The top scorer first. An equal score alone does not put the cheaper run ahead."""
    return -round(entry.select, 12), _distance(entry), [-each for each in cost(entry.run)], entry.label


def _distance(entry: Entry) -> int:
    """How many of its settings are not today's defaults."""
    settings = [
        (key, value) for key, value in entry.run.params.items() if not key.startswith(("data.", "eval."))
    ]
    return sum(value != str(DEFAULTS.get(key, value)) for key, value in settings)
