"""Draw the charts of a comparison as SVG. A run has the same colour in all of them.

A `Board` is a leaderboard of runs that were scored on the same held-out posts, the *truth*. One half of those
posts picks the winner, and the other, the *report half*, gives the scores. A run corrects its training labels
in *stages*. *Verdicts* are the answers that it got from a *judge*, such as a language model, about doubtful
posts. *Agreement* is the share of the training labels that the model predicts.

Runs' names can be long, so they are written in full, on lines of their own, and never as tick labels.
"""

from io import StringIO
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.compare.leaderboard import Board, Entry
from experiments.plots import draw_confusion, drawing, label_stages
from tweetlang.evaluation.measure import confusion_counts

_COLOURS = ("#0b62a8", "#c4560a", "#0b8560", "#b0508a", "#8f7400", "#6b4fc0", "#208aa0", "#7a4a32")
_NAME_WIDTH = 64  # characters that fit across a chart
_WIDTH, _LINE = 5.5, 0.2  # inches: the width of a chart, and the height of a line of text


def intervals(board: Board) -> str:
    """Draw the score of the top runs and of the baselines on the report half, with 95% intervals."""
    runs = [each for each in _shown(board) if each[0] in board.entries]
    runs += [(entry, fill(entry.label, _NAME_WIDTH), "#59616e") for entry in board.baselines]
    # The height of one run's row in inches, which leaves room for the longest wrapped name.
    row = _LINE * (1.4 + max(name.count("\n") + 1 for _, name, _ in runs))
    with drawing(figsize=(_WIDTH, 0.5 + row * len(runs)), layout="constrained") as figure:
        axes = figure.add_subplot(ylim=(len(runs) - 0.7, -0.8), yticks=[])
        for place, (entry, name, colour) in enumerate(runs):
            score = entry.report
            axes.plot([score.low, score.value, score.high], [place] * 3, "o-", markevery=[1], color=colour)
            axes.annotate(name, (0, place), (4, 7), axes.get_yaxis_transform(), "offset points", size=9)
        axes.locator_params("x", nbins=5)
        if board.truth.metric == "accuracy":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        return _as_svg(figure)


def by_verdicts(board: Board) -> str | None:
    """Plot the classifier's score and the labels' accuracy by verdicts spent. Return None without a judge."""
    if board.winner is None or not any(entry.run.verdicts for entry in board.members):
        return None
    runs, metric = _shown(board), board.truth.metric
    has_labels = any(entry.run.label_accuracy is not None for entry, _, _ in runs)
    with drawing(figsize=(_WIDTH, 2.6 + _legend_height(runs)), layout="constrained") as figure:
        panels = figure.subplots(1, 1 + has_labels, squeeze=False)[0]
        for rank, (entry, name, colour) in enumerate(runs):
            style: dict[str, Any] = {"color": colour, "zorder": 20 - rank}
            points = board.by_verdicts(entry)
            panels[0].plot(points["verdicts"], points["score"], "o-", label=name, **style)
            panels[0].vlines(points["verdicts"], points["low"], points["high"], linewidth=1, **style)
            if entry.run.label_accuracy is not None:
                panels[1].plot(points["verdicts"], points["label_accuracy"], "o-", **style)
        for axes, title in zip(panels, [f"Classifier’s {metric}", "Labels’ accuracy"], strict=False):
            _set_title(axes, title)
            axes.set_xlabel("verdicts spent")
            axes.locator_params("x", nbins=4, integer=True)
        figure.legend(loc="outside lower left", fontsize=9)
        return _as_svg(figure)


def by_stage(board: Board) -> str:
    """Plot each measure after each stage of the top runs, one panel for each measure."""
    runs = _shown(board)
    tables = [board.stages(entry) for entry, _, _ in runs]
    # `stages` maps each step number that any run has to its stage's name, and gives the shared x axis.
    stages = dict(sorted({row for table in tables for row in table.select("step", "stage").rows()}))
    titles = {"score": f"{board.truth.metric} on {board.stage_basis}"} if board.winner else {}
    titles |= {"macro_f1": "macro-F1 on the whole truth", "label_accuracy": "accuracy of the labels"}
    titles |= {"agreement": "agreement with the labels", "labels_changed": "labels changed"}
    shown = [key for key in titles if all(key in table for table in tables)]
    # The panels stand two to a row, so divide by two and round up.
    rows = -(-len(shown) // 2)
    with drawing(figsize=(_WIDTH + 1, 2.3 * rows + _legend_height(runs)), layout="constrained") as figure:
        for number, metric in enumerate(shown, 1):
            axes = figure.add_subplot(rows, 2, number)
            for rank, (table, (_, name, colour)) in enumerate(zip(tables, runs, strict=True)):
                places = [list(stages).index(step) for step in table["step"]]
                axes.plot(places, table[metric], ".-", color=colour, label=name, zorder=20 - rank)
            _set_title(axes, titles[metric])
            label_stages(axes, list(stages.values()), rotation=45, ha="right")
        figure.legend(handles=axes.lines, loc="outside lower left", fontsize=9)
        return _as_svg(figure)


def confusion(board: Board) -> str:
    """Draw the winner's confusion matrix, for a model of every language."""
    with drawing(figsize=(_WIDTH + 1, 4.2), layout="constrained") as figure:
        # Take one post of each group of copies, so that a repeated post counts once.
        posts = board.entries[0].answers[board.truth.representatives]
        draw_confusion(figure.add_subplot(), confusion_counts(posts))
        return _as_svg(figure)


def _shown(board: Board) -> list[tuple[Entry, str, str]]:
    """Return the top runs, each with its name and colour. Runs that repeat another's model come last."""
    ordered = [*board.entries, *(twin for entry in board.entries for twin in entry.twins)]
    return [(one, fill(one.label, _NAME_WIDTH), hue) for one, hue in zip(ordered, _COLOURS, strict=False)]


def _legend_height(runs: list[tuple[Entry, str, str]]) -> float:
    """Return the inches that a legend of these runs takes."""
    return _LINE * sum(name.count("\n") + 1 for _, name, _ in runs)


def _set_title(axes: Axes, title: str) -> None:
    """Title a panel, and show its values as percentages if they are an accuracy or an agreement."""
    axes.set_title(title, size=10)
    if "accuracy" in title or "agreement" in title:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _as_svg(figure: Figure) -> str:
    """Return the figure as an `svg` element for a web page."""
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(text := StringIO(), format="svg", metadata=no_metadata)
    return text.getvalue()[text.getvalue().index("<svg") :]
