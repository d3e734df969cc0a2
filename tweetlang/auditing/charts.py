"""Draw the figures of an audit's HTML report as inline SVG.

An audit estimates each language's share of a collection of posts, with a confidence interval.

The Jinja macros in charts.html do the drawing, and are called as the attributes of `draw`: `whiskers` is a
dot plot with error bars, and `trend` is a time series with confidence bands. Only the figure that compares
*groups* of posts, such as months or countries, needs its data prepared, which `by_group` does.
"""

import re
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, StrictUndefined

from tweetlang.auditing.groups import PERIODS
from tweetlang.languages import name
from tweetlang.output.blocks import Figure, Span
from tweetlang.output.phrases import percent

SHOWN = 15  # The most rows in a dot plot. A table shows this many too, and collapses the rest.

_COLOURS = ("first", "second", "third", "fourth")  # These are classes in charts.css.
# Matches 2014, 2014-W10, 2014-03 or 2014-03-09. Its groups are the year, week, month and day.
_PERIOD = re.compile(r"(\d{4})(?:-W(\d\d)|-(\d\d)(?:-(\d\d))?)?")
_JINJA = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_MACROS = Path(__file__).with_suffix(".html").read_text("utf-8")

draw: Any = _JINJA.from_string(_MACROS, {"percent": percent, "colours": _COLOURS}).module


def by_group(table: pl.DataFrame, by: list[str], languages: list[str]) -> Figure:
    """Plot a panel for each language: a time series if the groups are periods, else the largest groups.

    `table` has a row for each group and `language`, with the language's `share`, the bounds `low` and `high`,
    and the group's `total` number of posts. `by` names the columns that define the groups.
    """
    # `time` is the first column called day, week, month or year whose values can all be read as dates.
    time = next((each for each in by if each in PERIODS and all(map(_years, table[each].drop_nulls()))), None)
    if time is not None and table[time].drop_nulls().n_unique() > 1:
        return _over_time(table.drop_nulls(time), time, [each for each in by if each != time], languages)
    # Keep the SHOWN largest groups.
    table = table.filter(pl.col("total").rank("ordinal", descending=True).over("language") <= SHOWN)
    # A row of the plot has a name, an estimate, its bounds, and a second value to mark, which is unused here.
    row = group_name(by), "share", "low", "high", None
    panels = (draw.whiskers(table.filter(language=code).select(row).rows(), name(code)) for code in languages)
    return Figure("Each language's share in the largest groups, with its interval", "".join(panels))


def group_name(by: list[str]) -> pl.Expr:
    """Join a group's values into one string, in the column `_group`."""
    values = [pl.col(each).fill_null("(none)") for each in by] or [pl.lit("")]
    return pl.concat_str(values, separator=", ").alias("_group")


def _over_time(table: pl.DataFrame, time: str, others: list[str], languages: list[str]) -> Figure:
    """Plot each language's share against the column `time`, with a line for each of the largest groups."""
    # `_x` is the position on the time axis, from 0 to 1. `others` are the grouping columns besides the time,
    # such as a country. `_group` joins their values, and the `largest` such groups get a line each.
    years = pl.col(time).replace_strict({each: _years(each) for each in table[time].unique()})
    table = table.with_columns(group_name(others), _x=(years - years.min()) / (years.max() - years.min()))
    sizes = table.group_by("_group").agg(pl.sum("total")).sort(-pl.col("total"), "_group")
    largest, point, panels = sizes["_group"][: len(_COLOURS)], ("_x", time, "share", "low", "high"), []
    for code in languages:
        lines = [table.filter(language=code, _group=each).select(point).rows() for each in largest]
        panels.append(draw.trend(lines, name(code)))
    legend = [Span(f" ● {each}", colour) for each, colour in zip(largest, _COLOURS, strict=False) if each]
    return Figure([f"Each language's share by {time}, with its interval", *legend], "".join(panels))


def _years(period: str) -> float:
    """Convert a period such as 2014-03 or 2014-W10 to a fractional year. Return 0 for any other value."""
    found = _PERIOD.fullmatch(period)
    # Divide the year, week, month and day (0 if absent) by how many of each a year has.
    parts = zip(found.groups("0"), (1, 53, 12, 12 * 31), strict=True) if found else ()
    return sum(int(part) / in_a_year for part, in_a_year in parts)
