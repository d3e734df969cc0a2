"""A run's plots, drawn from its tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_BLUE, _ORANGE, _GREEN, _GREY = "#0173b2", "#de8f05", "#029e73", "#777777"
_CURVES = {
    "agreement": ("agreement with the current labels", _BLUE),
    "agreement_original": ("agreement with the given labels", _ORANGE),
    "accuracy": ("true accuracy", _GREEN),
}
_MOST_TICKS = 12
_HEAT_MAP_SIDE = 14


def draw_plots(tables: dict[str, pl.DataFrame], caption: str, folder: Path) -> None:
    folder.mkdir()
    shuffles = tables["shuffles.csv"]
    plots = [
        ("agreement_by_round", _boxes, shuffles, "Agreement with the current labels, over the shuffles"),
        ("agreement_and_accuracy", _curves, tables["evaluations.csv"], "What each stage bought"),
    ]
    if "prefilter" in shuffles["stage"]:
        compared = shuffles.filter(pl.col("stage").is_in(["given", "prefilter"]))
        plots.append(("prefilter", _before_and_after, compared, "Before and after the prefilter"))
    if "mixture.csv" in tables:
        plots.append(
            ("mixture", _mixture, tables["mixture.csv"], "What each code's posts are written in, in %")
        )
    if "confusion.csv" in tables:
        plots.append(
            (
                "confusion",
                _confusion,
                tables["confusion.csv"],
                "What each language's posts are taken for, in %",
            )
        )
    if "reliability.csv" in tables:
        plots.append(
            ("reliability", _reliability, tables["reliability.csv"], "Reliability of the probabilities")
        )
    for name, draw, table, title in plots:
        with _plot(folder / f"{name}.png", title, caption) as axes:
            draw(axes, table)


@contextmanager
def _plot(path: Path, title: str, caption: str) -> Iterator[Axes]:
    """Margins are fixed, because an automatic layout draws every figure twice."""
    style = {**sns.axes_style("whitegrid"), "font.family": "DejaVu Sans", "text.parse_math": False}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a run's name may hold letters that the font lacks
        figure = Figure(figsize=(9, 5), dpi=100)
        figure.text(0.1, 0.945, title, size=13, weight="bold")
        figure.text(0.1, 0.9, caption, size=9, color=_GREY)
        yield figure.add_axes((0.1, 0.12, 0.87, 0.75))
        figure.savefig(path, pil_kwargs={"compress_level": 3})


def _label_stages(axes: Axes, stages: list[str]) -> None:
    every = -(-len(stages) // _MOST_TICKS)
    axes.set_xticks(range(0, len(stages), every), stages[::every], size=9)
    axes.set(xlim=(-0.5, len(stages) - 0.5), xlabel="labels after this stage")


def _boxes(axes: Axes, shuffles: pl.DataFrame) -> None:
    place = shuffles["stage"].rle_id().to_numpy()
    sns.boxplot(
        x=place, y=shuffles["agreement"].to_numpy(), native_scale=True, color="#8fc1e0", width=0.5, ax=axes
    )
    _label_stages(axes, shuffles["stage"].unique(maintain_order=True).to_list())
    axes.set_ylabel("agreement")


def _curves(axes: Axes, evaluations: pl.DataFrame) -> None:
    place = np.arange(len(evaluations))
    for metric, (label, colour) in _CURVES.items():
        if metric in evaluations:
            values = evaluations[metric].to_numpy()
            sns.lineplot(x=place, y=values, estimator=None, marker="o", color=colour, label=label, ax=axes)
    _label_stages(axes, evaluations["stage"].to_list())
    axes.set_ylabel("share of posts")


def _before_and_after(axes: Axes, shuffles: pl.DataFrame) -> None:
    labels = {metric: label for metric, (label, _) in _CURVES.items() if metric in shuffles}
    long = shuffles.unpivot(list(labels), index="stage")
    sns.boxplot(
        x=long["variable"].replace(labels).to_numpy(),
        y=long["value"].to_numpy(),
        hue=long["stage"].replace({"given": "before", "prefilter": "after"}).to_numpy(),
        palette=[_ORANGE, _BLUE],
        fill=False,
        gap=0.2,
        ax=axes,
    )
    axes.set_ylabel("share of posts, over the shuffles")


def _mixture(axes: Axes, mixture: pl.DataFrame) -> None:
    _heat_map(axes, mixture.with_columns(pl.col("code").fill_null("none")))
    axes.set(xlabel="inferred language (und: none fits; …: all rarer ones)", ylabel="given code (posts)")


def _confusion(axes: Axes, confusion: pl.DataFrame) -> None:
    """Of the languages with the most errors."""
    errors = confusion.group_by("lang").agg(
        pl.col("posts").filter(pl.col("lang") != pl.col("predicted")).sum()
    )
    worst = errors.sort("posts", "lang", descending=True).head(_HEAT_MAP_SIDE)["lang"]
    shown = confusion.filter(pl.col("lang").is_in(worst.implode()))
    _heat_map(axes, shown.rename({"lang": "code", "predicted": "language"}))
    which = ": those with the most errors" if len(errors) > len(worst) else ""
    axes.set(xlabel="detected (und: none fits; …: all rarer ones)", ylabel=f"true language (posts){which}")


def _heat_map(axes: Axes, counts: pl.DataFrame) -> None:
    table = counts.to_pandas()
    posts = table.pivot_table(index="code", columns="language", values="posts", aggfunc="sum", fill_value=0)
    codes = posts.sum(axis=1).nlargest(_HEAT_MAP_SIDE)
    languages = posts.sum().nlargest(_HEAT_MAP_SIDE + 4).index
    in_order = sorted(languages, key=lambda each: codes.index.get_loc(each) if each in codes else len(codes))
    shares = 100 * posts.loc[codes.index, in_order].div(codes, axis=0)
    shares["…"] = (100 - shares.sum(axis=1)).clip(lower=0)
    shares.index = [f"{code} ({count:,})" for code, count in codes.items()]
    axes.set_position((0.15, 0.12, 0.82, 0.75))
    style = {
        "cmap": "Blues",
        "vmin": 0,
        "vmax": 100,
        "cbar": False,
        "linewidths": 0.5,
        "annot_kws": {"size": 8},
    }
    sns.heatmap(
        shares, mask=shares < 0.5, annot=True, fmt=".0f", xticklabels=1, yticklabels=1, ax=axes, **style
    )
    axes.grid(False)


def _reliability(axes: Axes, bins: pl.DataFrame) -> None:
    predicted, observed = bins["predicted"].to_numpy(), bins["observed"].to_numpy()
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="perfect")
    sns.lineplot(
        x=predicted, y=observed, estimator=None, marker="o", color=_BLUE, label="posts in a bin", ax=axes
    )
    for x, y, posts in zip(predicted, observed, bins["posts"], strict=True):
        axes.annotate(f"{posts:,.0f}", (x, y), (0, 7), textcoords="offset points", ha="center", size=8)
    axes.set(xlabel="stated probability", ylabel="share of the posts for which it holds", ylim=(-0.05, 1.08))
