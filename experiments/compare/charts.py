"""A board's charts, as SVG. Each shows the top runs, in the same colours."""

from __future__ import annotations

from io import StringIO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.compare.leaderboard import Board, Entry
from experiments.plot_style import drawing, label_stages

MOST_RUNS = 8
_LONGEST_NAME = 28
_COLOURS = ("#0b62a8", "#c4560a", "#0b8560", "#b0508a", "#8f7400", "#6b4fc0", "#208aa0", "#7a4a32")
_TITLES = {
    "accuracy": "Accuracy on the whole truth",
    "f1": "F1 on the whole truth",
    "macro_f1": "Macro-F1 on the whole truth",
    "agreement": "Agreement with the current labels",
    "labels_changed": "Labels changed",
}


def intervals(board: Board) -> str:
    runs = _shown(board)
    with drawing(figsize=(5.5, 0.7 + 0.3 * len(runs)), layout="constrained") as figure:
        axes = figure.add_subplot(ylim=(len(runs) - 0.5, -0.5))
        for place, (entry, _, colour) in enumerate(runs):
            score = entry.report
            axes.plot([score.low, score.value, score.high], [place] * 3, "o-", markevery=[1], color=colour)
        axes.set_yticks(range(len(runs)), [name for _, name, _ in runs])
        if board.scale.metric == "accuracy":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        return _as_svg(figure)


def by_verdicts(board: Board) -> str | None:
    """Each run's score after each of its rounds. None if no run asked a judge."""
    if board.winner is None or not any(entry.run.verdicts for entry in board.entries):
        return None
    metric = board.scale.metric
    with drawing(figsize=(5.5, 2.9), layout="constrained") as figure:
        axes = figure.add_subplot(xlabel="verdicts spent", ylabel=f"{metric}, whole truth")
        for entry, name, colour in _shown(board):
            points = entry.by_verdicts()
            scores = points[metric.lower()].to_numpy()
            ends = np.transpose([board.scale.interval_of(point) for point in points.to_dicts()])
            axes.errorbar(
                points["verdicts"],
                scores,
                abs(ends - scores),
                fmt="o-",
                elinewidth=1,
                color=colour,
                label=name,
            )
        if metric == "accuracy":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="lower right", fontsize=9)
        return _as_svg(figure)


def by_stage(board: Board) -> str:
    """A panel for each measure."""
    runs = _shown(board)
    stages = dict(
        sorted({row for entry, _, _ in runs for row in entry.stages.select("step", "stage").rows()})
    )
    hidden = () if board.has_truth and board.scale.metric == "F1" else ("f1",)
    shown = [key for key in _TITLES if key not in hidden and all(key in each.stages for each, _, _ in runs)]
    rows = -(-len(shown) // 2)
    with drawing(figsize=(7, 0.5 + 2.4 * rows), layout="constrained") as figure:
        for number, metric in enumerate(shown, 1):
            axes = figure.add_subplot(rows, 2, number)
            axes.set_title(_TITLES[metric], size=10)
            for rank, (entry, name, colour) in enumerate(runs):
                places = [list(stages).index(step) for step in entry.stages["step"]]
                axes.plot(places, entry.stages[metric], ".-", color=colour, label=name, zorder=20 - rank)
            label_stages(axes, list(stages.values()), rotation=35, ha="right")
            if metric in ("accuracy", "agreement"):
                axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(handles=axes.lines, loc="outside upper center", ncols=3, fontsize=9)
        return _as_svg(figure)


def _shown(board: Board) -> list[tuple[Entry, str, str]]:
    """The top runs, each with its numbered name and its colour."""
    names = [f"{place}. {entry.label}" for place, entry in enumerate(board.entries, 1)]
    short = [name[:_LONGEST_NAME] + "…" * (len(name) > _LONGEST_NAME) for name in names]
    return list(zip(board.entries[:MOST_RUNS], short, _COLOURS, strict=False))


def _as_svg(figure: Figure) -> str:
    figure.savefig(
        text := StringIO(), format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    return text.getvalue()[text.getvalue().index("<svg") :]
