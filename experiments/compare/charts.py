"""Draw the charts that compare training runs, as SVG. A run has the same colour in all of them.

A `Board` is a leaderboard of runs that were scored on the same evaluation set, the *truth*, and an `Entry` is
one run on it. The winner is picked on one half of the truth. The other half, the *report half*, gives the
score that is quoted, `entry.report`. `board.members` has an entry for every run, whereas `board.entries` has
one for each distinct model, with any winner first. *Baselines* are existing language detectors that are shown
for comparison.

A run corrects its noisy training labels in *stages*, and is evaluated after each. It may ask a *judge*, such
as a large language model, for the languages of doubtful posts, and the judge's answers are the *verdicts*
that are counted here. *Agreement* is the share of its own training labels that a model predicts.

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
    runs = {entry: colour for entry, colour in _top_runs(board).items() if entry in board.entries}
    runs |= dict.fromkeys(board.baselines, "#59616e")  # grey
    # The height of one run's row in inches, which leaves room for the longest wrapped name.
    row_height = _LINE * (1.4 + max(_name(entry).count("\n") + 1 for entry in runs))
    with drawing(figsize=(_WIDTH, 0.5 + row_height * len(runs)), layout="constrained") as figure:
        axes = figure.add_subplot(ylim=(len(runs) - 0.7, -0.8), yticks=[])  # the first run is at the top
        for y, (entry, colour) in enumerate(runs.items()):
            score = entry.report
            # Draw the interval as a line with a dot at the score. The name goes above it, at the left edge.
            axes.plot([score.low, score.value, score.high], [y] * 3, "o-", markevery=[1], color=colour)
            axes.annotate(_name(entry), (0, y), (4, 7), axes.get_yaxis_transform(), "offset points", size=9)
        axes.locator_params("x", nbins=5)
        if board.truth.metric == "accuracy":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        return _as_svg(figure)


def by_verdicts(board: Board) -> str | None:
    """Plot the classifier's score against the number of verdicts. Return None without verdicts or a winner.

    A second panel shows the accuracy of the corrected training labels, if that is known for any run.
    """
    if board.winner is None or not any(entry.run.verdicts for entry in board.members):
        return None
    runs, metric = _top_runs(board), board.truth.metric
    has_labels = any(entry.run.label_accuracy is not None for entry in runs)
    with drawing(figsize=(_WIDTH, 2.6 + _legend_height(runs)), layout="constrained") as figure:
        panels = figure.subplots(1, 2 if has_labels else 1, squeeze=False)[0]
        for rank, (entry, colour) in enumerate(runs.items()):
            style: dict[str, Any] = {"color": colour, "zorder": 20 - rank}  # the winner is drawn on top
            # `points` has a row of scores for each number of verdicts that the run had received.
            points = board.by_verdicts(entry)
            panels[0].plot(points["verdicts"], points["score"], "o-", label=_name(entry), **style)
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
    """Plot how the top runs' metrics change from one training stage to the next, with a panel for each."""
    runs = _top_runs(board)
    tables = {entry: board.stages(entry) for entry in runs}
    # Runs may have different stages, and the x axis has them all. `stages` maps each step number to its name.
    stages = dict(sorted({row for table in tables.values() for row in table.select("step", "stage").rows()}))
    # `stage_basis` names the posts on which the stages are scored: "the report half" or "the whole truth".
    titles = {"score": f"{board.truth.metric} on {board.stage_basis}"} if board.winner else {}
    titles |= {"macro_f1": "macro-F1 on the whole truth", "label_accuracy": "accuracy of the labels"}
    titles |= {"agreement": "agreement with the labels", "labels_changed": "labels changed"}
    metrics = [key for key in titles if all(key in table for table in tables.values())]
    rows = (len(metrics) + 1) // 2  # two panels to a row
    with drawing(figsize=(_WIDTH + 1, 2.3 * rows + _legend_height(runs)), layout="constrained") as figure:
        for number, metric in enumerate(metrics, 1):
            axes = figure.add_subplot(rows, 2, number)
            for rank, (entry, table) in enumerate(tables.items()):
                x = [list(stages).index(step) for step in table["step"]]
                axes.plot(x, table[metric], ".-", color=runs[entry], label=_name(entry), zorder=20 - rank)
            _set_title(axes, titles[metric])
            label_stages(axes, list(stages.values()), rotation=45, ha="right")
        figure.legend(handles=axes.lines, loc="outside lower left", fontsize=9)
        return _as_svg(figure)


def confusion(board: Board) -> str:
    """Draw the winner's confusion matrix, for a model of every language."""
    with drawing(figsize=(_WIDTH + 1, 4.2), layout="constrained") as figure:
        # `answers` holds the truth posts with the winner's predictions. `representatives` selects one post
        # from each group of near-duplicates, so that a repeated post counts once.
        posts = board.entries[0].answers[board.truth.representatives]
        draw_confusion(figure.add_subplot(), confusion_counts(posts))
        return _as_svg(figure)


def _top_runs(board: Board) -> dict[Entry, str]:
    """Give a colour to each run, best first, until the colours run out.

    An entry's `twins` are the other runs that gave an identical model. They come last.
    """
    twins = [twin for entry in board.entries for twin in entry.twins]
    return dict(zip([*board.entries, *twins], _COLOURS, strict=False))


def _name(entry: Entry) -> str:
    """Return the run's name, wrapped to the width of a chart."""
    return fill(entry.label, _NAME_WIDTH)


def _legend_height(runs: dict[Entry, str]) -> float:
    """Return the inches that a legend of these runs takes."""
    return _LINE * sum(_name(entry).count("\n") + 1 for entry in runs)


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
