"""Rank runs that share a truth: one half of it picks the winner, and the other half reports on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from experiments.compare.cost import cost
from tweetlang.evaluation import stats

if TYPE_CHECKING:
    from experiments.records import Run

SIGNIFICANT = 0.05
UNSET = "unset"


@dataclass(eq=False)
class Entry:
    """A run's row. Without truth it has only `run` and `label`."""

    run: Run
    label: str
    probability: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # of every truth post
    right: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))
    select: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))  # `right`, on that half
    report: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, bool))
    contender: bool = False  # the select half cannot tell it from the leader there
    p: float | None = None  # against the winner, on the report half

    @property
    def accuracy(self) -> float:
        return float(self.report.mean())

    @property
    def interval(self) -> tuple[float, float]:
        return stats.wilson_interval(int(self.report.sum()), len(self.report))


@dataclass(eq=False)
class Board:
    """Runs with the same target and truth. If it has a winner, that comes first."""

    entries: list[Entry]
    swept: list[list[str]]  # the keys that differ; keys that only change together share a list
    truth: pl.DataFrame | None = None  # text, lang, is_target, half
    winner: Entry | None = None

    def standing(self, entry: Entry) -> str:
        """What the report half says of an entry beside the winner: best, tie, worse or better."""
        if self.winner is None or entry.p is None:
            return "best"
        if entry.p >= SIGNIFICANT:
            return "tie"
        return "worse" if entry.accuracy < self.winner.accuracy else "better"


def rank(runs: Sequence[Run]) -> list[Board]:
    """A board for each target and truth among the runs."""
    unique = list({run.id: run for run in runs}.values())
    groups: dict[tuple[str, str | None], list[Entry]] = {}
    for run, label in zip(unique, _labels(unique), strict=True):
        groups.setdefault((run.target, run.truth_fingerprint), []).append(Entry(run, label))
    return [_board(entries) for entries in groups.values()]


def holm_paired(pairs: Sequence[tuple[NDArray[np.bool_], NDArray[np.bool_]]]) -> list[float]:
    return stats.holm([stats.paired_p(first, second) for first, second in pairs]) if pairs else []


def swept_keys(runs: Sequence[Run]) -> list[list[str]]:
    """The keys that differ between runs. Those that change in step, as a config group's do, go together."""
    by_split: dict[tuple[int, ...], list[str]] = {}
    for key in sorted({key for run in runs for key in run.params}):
        values = [run.params.get(key, UNSET) for run in runs]
        if len(set(values)) > 1:
            by_split.setdefault(tuple(map(values.index, values)), []).append(key)
    return list(by_split.values())


def spell(params: Mapping[str, str], keys: Sequence[str]) -> str:
    return " ".join(f"{key}={params.get(key, UNSET) or repr('')}" for key in keys)


def _labels(runs: Sequence[Run]) -> list[str]:
    """Runs' names, with the start of the id where a name is taken twice."""
    names = [run.name for run in runs]
    return [run.name if names.count(run.name) == 1 else f"{run.name} [{run.id[:8]}]" for run in runs]


def _board(entries: list[Entry]) -> Board:
    swept = swept_keys([entry.run for entry in entries])
    if entries[0].run.truth_fingerprint is None:
        return Board(entries, swept)
    tables = [entry.run.table("truth.parquet") for entry in entries]
    truth = tables[0].select("text", "lang", "is_target", "half")
    selects = (truth["half"] == "select").to_numpy()
    if selects.all() or not selects.any():
        return Board(entries, swept, truth)
    for entry, table in zip(entries, tables, strict=True):
        entry.probability, entry.right = table["probability"].to_numpy(), table["right"].to_numpy()
        entry.select, entry.report = entry.right[selects], entry.right[~selects]

    ordered = sorted(entries, key=lambda each: (-each.select.sum(), cost(each.run.params), each.label))
    winner = _pick(ordered)
    others = [entry for entry in ordered if entry is not winner]
    for entry, p in zip(others, holm_paired([(winner.report, each.report) for each in others]), strict=True):
        entry.p = p
    return Board([winner, *others], swept, truth, winner)


def _pick(ordered: list[Entry]) -> Entry:
    """The cheapest of the runs that the select half cannot tell from its leader."""
    leader, *rest = ordered
    leader.contender = True
    for entry, p in zip(rest, holm_paired([(leader.select, each.select) for each in rest]), strict=True):
        entry.contender = p >= SIGNIFICANT
    return min((entry for entry in ordered if entry.contender), key=lambda entry: cost(entry.run.params))
