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
    "f1": "F1 on the whole truth",
    "macro_f1": "Macro-F1 on the whole truth",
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


@dataclass
class Curves:
    title: str
    tick_format: str
    value_format: str
    scale: Scale
    stages: list[str]
    lines: list[list[tuple[int, float]]]  # for each run: the place of a stage, and the value there


def curves(board: Board) -> list[Curves]:
    """A chart for each measure, with a line for each of the top runs."""
    tables = [entry.run.table("evaluations.csv") for entry in board.entries[:MOST_LINES]]
    stages = dict(sorted({row for table in tables for row in table.select("step", "stage").rows()}))
    shown = [metric for metric in TITLES if all(metric in table.columns for table in tables)]
    by_f1 = board.yardstick is not None and board.yardstick.metric == "F1"
    return [_chart(metric, tables, stages) for metric in shown if metric != "f1" or by_f1]


def _chart(metric: str, tables: list[pl.DataFrame], stages: dict[int, str]) -> Curves:
    places = {step: place for place, step in enumerate(stages)}
    lines = [
        [(places[step], value) for step, value in table.select("step", metric).rows()] for table in tables
    ]
    is_count = metric == "labels_changed"
    scale = Scale.around([value for line in lines for _, value in line], 1 if is_count else 0.001)
    if is_count:
        formats = "{:,.0f}", "{:,.0f}"
    elif metric.endswith("f1"):
        formats = f"{{:.{scale.digits}f}}", "{:.3f}"
    else:
        formats = f"{{:.{max(scale.digits - 2, 0)}%}}", "{:.2%}"
    return Curves(TITLES[metric], *formats, scale, list(stages.values()), lines)
