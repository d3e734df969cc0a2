"""Draw the PNG plots of one training run with seaborn, from the tables that the run stores.

Posts come with a noisy language label, their *code*. A run corrects these labels in stages, and trains a
classifier after each. The stages are: "given" (no correction), the *prefilter* (rules on a post's script or
characters), the *mixture* (a mixture model that infers each post's language), and *rounds* of label flipping.

The plots show, for every stage, the classifier's *agreement* (the share of training labels that it predicts)
and its accuracy on held-out posts. A stage is measured on several *shuffles*, which are models that were
trained on different random orders or folds of the posts. `experiments.compare.charts` uses the same style.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = {"font.sans-serif": "DejaVu Sans", "text.parse_math": False, "svg.fonttype": "none"}
_BLUE, _ORANGE, _GREEN, _GREY = "#0173b2", "#de8f05", "#029e73", "#777777"
_CURVES = {  # each metric's legend and colour
    "agreement": ("agreement with the current labels", _BLUE),
    "agreement_original": ("agreement with the given labels", _ORANGE),
    "accuracy": ("true accuracy", _GREEN),
}
_MOST_TICKS = 12
_ROWS, _COLUMNS = 14, 18  # the largest size of a heat map


def draw_plots(tables: dict[str, pl.DataFrame], caption: str, folder: Path) -> None:
    """Save each plot whose table is in `tables`, which maps the names of a run's files to their contents."""
    # For each plot's file name: the function that draws it, the table that it shows, and its title.
    plots = {
        "agreement_by_round": (_boxes, "shuffles", "Agreement with the current labels, over the shuffles"),
        "agreement_and_accuracy": (_curves, "evaluations", "What each stage bought"),
        "prefilter": (_before_and_after, "shuffles", "Before and after the prefilter"),
        "mixture": (_mixture, "mixture", "What each code's posts are written in, in %"),
        "confusion": (draw_confusion, "confusion", "What each language's posts are taken for, in %"),
        "reliability": (_reliability, "reliability", "Reliability of the probabilities"),
    }
    folder.mkdir()
    for name, (draw, source, title) in plots.items():
        table = tables.get(f"{source}.csv")
        if table is not None and (name != "prefilter" or "prefilter" in table["stage"]):
            with drawing(figsize=(9, 5), dpi=100) as figure:  # automatic layout would draw it twice
                figure.text(0.1, 0.945, title, size=13, weight="bold")
                figure.text(0.1, 0.9, caption, size=9, color=_GREY)
                draw(figure.add_axes((0.14, 0.12, 0.83, 0.75)), table)
                figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})


@contextmanager
def drawing(**options: Any) -> Iterator[Figure]:
    """Yield a figure in the project's style. Save it within the block, as the style ends with the block."""
    styles: list[Any] = ["seaborn-v0_8-whitegrid", "seaborn-v0_8-colorblind", _STYLE]
    with matplotlib.style.context(styles), warnings.catch_warnings(action="ignore"):  # for missing glyphs
        yield Figure(**options)


def label_stages(axes: Axes, stages: list[str], **text: Any) -> None:
    """Label the x axis with the stages' names, skipping some if there are many."""
    every = (len(stages) + _MOST_TICKS - 1) // _MOST_TICKS  # the quotient, rounded up
    axes.set_xticks(range(0, len(stages), every), stages[::every], size=9, **text)
    axes.set_xlim(-0.5, len(stages) - 0.5)


def _boxes(axes: Axes, shuffles: pl.DataFrame) -> None:
    """Show how the agreement varies between the shuffles of each stage."""
    sns.boxplot(shuffles.to_pandas(), x="stage", y="agreement", color="#8fc1e0", width=0.5, ax=axes)
    label_stages(axes, shuffles["stage"].unique(maintain_order=True).to_list())
    axes.set(xlabel="labels after this stage", ylabel="agreement")


def _curves(axes: Axes, evaluations: pl.DataFrame) -> None:
    """Plot the agreement and the accuracy after each stage."""
    for metric, (label, colour) in _CURVES.items():
        if metric in evaluations:
            axes.plot(evaluations[metric], "o-", color=colour, markeredgecolor="white", label=label)
    label_stages(axes, evaluations["stage"].to_list())
    axes.set(xlabel="labels after this stage", ylabel="share of posts")
    axes.legend()


def _before_and_after(axes: Axes, shuffles: pl.DataFrame) -> None:
    """Compare the metrics before and after the prefilter, the stage that corrects labels by script."""
    labels = {metric: label for metric, (label, _) in _CURVES.items() if metric in shuffles}
    long = shuffles.filter(pl.col("stage").is_in(["given", "prefilter"])).unpivot(list(labels), index="stage")
    named = long.to_pandas().replace(labels | {"given": "before", "prefilter": "after"})
    sns.boxplot(named, x="variable", y="value", hue="stage", fill=False, gap=0.2, ax=axes)
    axes.set(xlabel="", ylabel="share of posts, over the shuffles")


def _mixture(axes: Axes, mixture: pl.DataFrame) -> None:
    """Show which languages the mixture model inferred for the posts that came with each language code."""
    _heat_map(axes, mixture.with_columns(pl.col("code").fill_null("none")))
    axes.set(xlabel="inferred language (und: none fits; …: all rarer ones)", ylabel="given code (posts)")


def draw_confusion(axes: Axes, confusion: pl.DataFrame) -> None:
    """Draw the rows of the confusion matrix for the languages with the most errors."""
    is_wrong = pl.col("lang") != pl.col("predicted")
    errors = confusion.group_by("lang").agg((pl.col("posts") * is_wrong).sum())
    worst = errors.sort("posts", "lang", descending=True).head(_ROWS)["lang"]
    shown = confusion.filter(pl.col("lang").is_in(worst.implode()))
    _heat_map(axes, shown.rename({"lang": "code", "predicted": "language"}))
    which = ": those with the most errors" if len(errors) > len(worst) else ""
    axes.set(xlabel="detected (und: none fits; …: all rarer ones)", ylabel=f"true language (posts){which}")


def shares_by_code(counts: pl.DataFrame) -> pd.DataFrame:
    """Turn rows of `code`, `language` and `posts` into percentages, with a row for each common code.

    The first columns are the codes' own languages, so that posts with a correct code lie on the diagonal.
    The other common languages follow, and the last column, "…", holds all the rest.
    """
    table = counts.to_pandas()
    posts = table.pivot_table(index="code", columns="language", values="posts", aggfunc="sum", fill_value=0)
    codes = posts.sum(axis=1).nlargest(_ROWS)
    # Codes such as `not-en`, `pt es` and "none" name no single language, so they get no column.
    own = [code for code in codes.index if code.isalpha() and code != "none"]
    # `dict.fromkeys` drops repeats and keeps the order.
    languages = list(dict.fromkeys([*own, *posts.loc[codes.index].sum().nlargest(_COLUMNS).index]))
    shares = 100 * posts.reindex(codes.index, columns=languages[:_COLUMNS], fill_value=0).div(codes, axis=0)
    shares["…"] = (100 - shares.sum(axis=1)).clip(lower=0)
    return shares.set_axis([f"{code} ({count:,})" for code, count in codes.items()])


def _heat_map(axes: Axes, counts: pl.DataFrame) -> None:
    """Draw `shares_by_code` as coloured cells with their numbers. A cell that rounds to 0% stays empty."""
    shares = shares_by_code(counts)
    colours = {"cmap": "Blues", "vmin": 0, "vmax": 100, "cbar": False, "linewidths": 0.5}
    labels = {"annot": True, "fmt": ".0f", "annot_kws": {"size": 8}, "xticklabels": 1, "yticklabels": 1}
    sns.heatmap(shares, mask=shares < 0.5, ax=axes, **colours, **labels)
    axes.tick_params(labelrotation=0, labelsize=9)
    axes.grid(False)


def _reliability(axes: Axes, bins: pl.DataFrame) -> None:
    """Draw the calibration curve, with the number of posts in each bin."""
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="perfect")
    axes.plot(bins["predicted"], bins["observed"], "o-", color=_BLUE, label="posts in a bin")
    for x, y, posts in bins.select("predicted", "observed", "posts").rows():
        axes.annotate(f"{posts:,.0f}", (x, y), (0, 7), textcoords="offset points", ha="center", size=8)
    axes.set(xlabel="stated probability", ylabel="share of the posts for which it holds", ylim=(-0.05, 1.08))
    axes.legend()
