"""Draw the plots of one run from its tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import seaborn as sns
from matplotlib.axes import Axes

from experiments.plot_style import drawing, label_stages

_BLUE, _ORANGE, _GREEN, _GREY = "#0173b2", "#de8f05", "#029e73", "#777777"
_CURVES = {
    "agreement": ("agreement with the current labels", _BLUE),
    "agreement_original": ("agreement with the given labels", _ORANGE),
    "accuracy": ("true accuracy", _GREEN),
}
_ROWS, _COLUMNS = 14, 18  # the largest size of a heat map


def draw_plots(tables: dict[str, pl.DataFrame], caption: str, folder: Path) -> None:
    """Save a PNG for each table that has a plot. Margins are fixed, as automatic layout draws twice."""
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
            with drawing(figsize=(9, 5), dpi=100) as figure:
                figure.text(0.1, 0.945, title, size=13, weight="bold")
                figure.text(0.1, 0.9, caption, size=9, color=_GREY)
                draw(figure.add_axes((0.14, 0.12, 0.83, 0.75)), table)
                figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})


def _boxes(axes: Axes, shuffles: pl.DataFrame) -> None:
    place = shuffles["stage"].rle_id().to_numpy()
    sns.boxplot(shuffles.to_pandas(), x=place, y="agreement", color="#8fc1e0", width=0.5, ax=axes)
    label_stages(axes, shuffles["stage"].unique(maintain_order=True).to_list())
    axes.set(xlabel="labels after this stage", ylabel="agreement")


def _curves(axes: Axes, evaluations: pl.DataFrame) -> None:
    place = np.arange(len(evaluations))
    for metric, (label, colour) in _CURVES.items():
        if metric in evaluations:
            values = evaluations[metric].to_numpy()
            sns.lineplot(x=place, y=values, estimator=None, marker="o", color=colour, label=label, ax=axes)
    label_stages(axes, evaluations["stage"].to_list())
    axes.set(xlabel="labels after this stage", ylabel="share of posts")


def _before_and_after(axes: Axes, shuffles: pl.DataFrame) -> None:
    labels = {metric: label for metric, (label, _) in _CURVES.items() if metric in shuffles}
    long = shuffles.filter(pl.col("stage").is_in(["given", "prefilter"])).unpivot(list(labels), index="stage")
    named = long.to_pandas().replace(labels | {"given": "before", "prefilter": "after"})
    sns.boxplot(named, x="variable", y="value", hue="stage", fill=False, gap=0.2, ax=axes)
    axes.set(xlabel="", ylabel="share of posts, over the shuffles")


def _mixture(axes: Axes, mixture: pl.DataFrame) -> None:
    _heat_map(axes, mixture.with_columns(pl.col("code").fill_null("none")))
    axes.set(xlabel="inferred language (und: none fits; …: all rarer ones)", ylabel="given code (posts)")


def draw_confusion(axes: Axes, confusion: pl.DataFrame) -> None:
    """Draw the rows of the confusion matrix for the languages with the most errors."""
    is_wrong = pl.col("lang") != pl.col("predicted")
    errors = confusion.group_by("lang").agg(pl.col("posts").filter(is_wrong).sum())
    worst = errors.sort("posts", "lang", descending=True).head(_ROWS)["lang"]
    shown = confusion.filter(pl.col("lang").is_in(worst.implode()))
    _heat_map(axes, shown.rename({"lang": "code", "predicted": "language"}))
    which = ": those with the most errors" if len(errors) > len(worst) else ""
    axes.set(xlabel="detected (und: none fits; …: all rarer ones)", ylabel=f"true language (posts){which}")


def shares_by_code(counts: pl.DataFrame) -> pd.DataFrame:
    """Return a code x language table in %, for the commonest codes. Their own languages are the diagonal."""
    table = counts.to_pandas()
    posts = table.pivot_table(index="code", columns="language", values="posts", aggfunc="sum", fill_value=0)
    codes = posts.sum(axis=1).nlargest(_ROWS)
    own = [code for code in codes.index if code.isalpha() and code != "none"]
    languages = list(dict.fromkeys([*own, *posts.loc[codes.index].sum().nlargest(_COLUMNS).index]))
    shares = 100 * posts.reindex(codes.index, columns=languages[:_COLUMNS], fill_value=0).div(codes, axis=0)
    shares["…"] = (100 - shares.sum(axis=1)).clip(lower=0)
    return shares.set_axis([f"{code} ({count:,})" for code, count in codes.items()])


def _heat_map(axes: Axes, counts: pl.DataFrame) -> None:
    shares = shares_by_code(counts)
    colours = {"cmap": "Blues", "vmin": 0, "vmax": 100, "cbar": False, "linewidths": 0.5}
    labels = {"annot": True, "fmt": ".0f", "annot_kws": {"size": 8}, "xticklabels": 1, "yticklabels": 1}
    sns.heatmap(shares, mask=shares < 0.5, ax=axes, **colours, **labels)
    axes.tick_params(labelrotation=0, labelsize=9)
    axes.grid(False)


def _reliability(axes: Axes, bins: pl.DataFrame) -> None:
    predicted, observed = bins["predicted"].to_numpy(), bins["observed"].to_numpy()
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="perfect")
    sns.lineplot(x=predicted, y=observed, marker="o", color=_BLUE, label="posts in a bin", ax=axes)
    for x, y, posts in zip(predicted, observed, bins["posts"], strict=True):
        axes.annotate(f"{posts:,.0f}", (x, y), (0, 7), textcoords="offset points", ha="center", size=8)
    axes.set(xlabel="stated probability", ylabel="share of the posts for which it holds", ylim=(-0.05, 1.08))
