"""Prepare the data of the audit page's figures. The Jinja macros in charts.html draw them as inline SVG."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, StrictUndefined

from tweetlang.auditing.findings import Findings
from tweetlang.auditing.groups import PERIODS
from tweetlang.auditing.label_errors import FieldErrors
from tweetlang.auditing.quality import Quality
from tweetlang.evaluation.profile import EDGES
from tweetlang.languages import ALL, name
from tweetlang.output.blocks import Figure, Span
from tweetlang.output.phrases import percent

SHOWN = 15  # The rows of a figure, and the rows of a table before the rest are folded away.
MISSING = "(none)"

_COLOURS = ("first", "second", "third", "fourth")
_PERIOD = re.compile(r"(\d{4})(?:-W(\d\d)|-(\d\d)(?:-(\d\d))?)?")


def shares(findings: Findings) -> Figure:
    """Plot each language's estimated share, beside the share that the labels give it."""
    labelled = findings.field.labelled if findings.field else 0
    rows = [
        (code, each["share"], each["low"], each["high"], each["claimed"] / labelled if labelled else None)
        for code, each in findings.shares.items()
    ]
    caption = [Span("Share, with its interval"), Span("; ◆ share of the labels" * bool(labelled), "second")]
    return Figure(caption, _macros().whiskers(rows[:SHOWN]))


def groups(table: pl.DataFrame, by: list[str], languages: list[str]) -> Figure:
    """Plot a panel for each language: a time series if the groups are periods, else the largest groups."""
    time = next((each for each in by if each in PERIODS and all(map(_years, table[each].drop_nulls()))), None)
    if time is None or table[time].drop_nulls().n_unique() < 2:
        table = table.select(group_name(by), "language", "share", "low", "high", "total", mark=None)
        table = table.filter(pl.col("total").rank("ordinal", descending=True).over("language") <= SHOWN)
        panels = (
            _macros().whiskers(table.filter(language=code).drop("language", "total").rows(), name(code))
            for code in languages
        )
        return Figure("Each language's share in the largest groups, with its interval", "".join(panels))
    years = pl.col(time).replace_strict({each: _years(each) for each in table[time].drop_nulls().unique()})
    table = table.drop_nulls(time).with_columns(
        group_name([each for each in by if each != time]),
        _position=(years - years.min()) / (years.max() - years.min()),
    )
    sizes = table.group_by("_group").agg(pl.sum("total")).sort(-pl.col("total"), "_group")
    largest, points = sizes["_group"][: len(_COLOURS)], ("_position", time, "share", "low", "high")
    panels = (
        _macros().trend(
            [table.filter(language=code, _group=each).select(points).rows() for each in largest], name(code)
        )
        for code in languages
    )
    legend = [Span(f" ● {each}", colour) for each, colour in zip(largest, _COLOURS, strict=False) if each]
    return Figure([f"Each language's share by {time}, with its interval", *legend], "".join(panels))


def group_name(by: list[str]) -> pl.Expr:
    """Join a group's values into one string."""
    values = [pl.col(each).fill_null(MISSING) for each in by] or [pl.lit("")]
    return pl.concat_str(values, separator=", ").alias("_group")


def labels(field: FieldErrors) -> Figure:
    """Plot the error rate of each of the commonest labels."""
    rows = [
        (claim, of.wrong, of.low, of.high, None)
        for claim, of in field.by_label.items()
        if of.wrong is not None
    ]
    return Figure("Wrong labels, with intervals", _macros().whiskers(rows[:SHOWN], root=False))


def scores(findings: Findings, target: str) -> Figure:
    """Plot the histogram of the model's probabilities, beside that in the pin's card if there is one."""
    caption = [Span(f"Posts by the probability of {'the language found' if target == ALL else name(target)}")]
    profiles = [findings.profile]
    if findings.drift:
        caption += [Span(": "), Span("now", "first"), Span(" and "), Span("in the card", "second")]
        profiles.append(findings.drift.card)
    return Figure(caption, _macros().scores(profiles, [f"{a:g}–{b:g}" for a, b in pairwise([0, *EDGES, 1])]))


def thresholds(quality: Quality) -> Figure:
    """Plot precision and recall against the threshold."""
    caption = [Span("Precision", "first"), Span(" and "), Span("recall", "second"), Span(" by threshold")]
    return Figure(caption, _macros().thresholds(quality))


def _years(period: str) -> float:
    """Convert a period such as 2014-03 to a fractional year. Return 0 for any other value."""
    found = _PERIOD.fullmatch(period)
    parts = zip(found.groups("0"), (1, 53, 12, 12 * 31), strict=True) if found else ()
    return sum(int(part) / in_a_year for part, in_a_year in parts)


@cache
def _macros() -> Any:
    """Load charts.html, whose macros become the attributes of the result."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = Path(__file__).with_suffix(".html").read_text("utf-8")
    return environment.from_string(template, {"percent": percent, "colours": _COLOURS}).module
