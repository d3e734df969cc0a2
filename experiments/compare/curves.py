"""The report's line charts, as numbers for its template to draw in SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from experiments.compare.leaderboard import Board

MOST_LINES = 8
TITLES = {
    "accuracy": "Accuracy on the whole truth",
    "agreement": "Agreement with the current labels",
    "labels_changed": "Labels changed",
}


@dataclass
class Scale:
    """An axis that ends on round numbers."""

    ticks: list[float]
    digits: int  # the decimals that tell its ticks apart

    @classmethod
    def around(cls, values: Sequence[float], least_step: float) -> Scale:
        low, high = min(values), max(values)
        rough = max((high - low) / 4, least_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls([step * tick for tick in range(first, last + 1)], -math.floor(math.log10(step)))

    def place(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def percent(self, tick: float) -> str:
        return f"{tick:.{max(self.digits - 2, 0)}%}"


@dataclass
class Curves:
    title: str
    is_share: bool
    scale: Scale
    stages: list[str]
    lines: list[list[tuple[int, float]]]  # for each run: the place of a stage, and the value there


def curves(board: Board) -> list[Curves]:
    """A chart for each measure, with a line for each of the top runs."""
    tables = [entry.run.table("evaluations.csv") for entry in board.entries[:MOST_LINES]]
    stages = dict(sorted({row for table in tables for row in table.select("step", "stage").rows()}))
    return [_chart(metric, tables, stages) for metric in TITLES if metric in tables[0].columns]


def _chart(metric: str, tables: list[pl.DataFrame], stages: dict[int, str]) -> Curves:
    places = {step: place for place, step in enumerate(stages)}
    lines = [
        [(places[step], value) for step, value in table.select("step", metric).rows()] for table in tables
    ]
    is_share = metric != "labels_changed"
    scale = Scale.around([value for line in lines for _, value in line], 0.001 if is_share else 1)
    return Curves(TITLES[metric], is_share, scale, list(stages.values()), lines)
