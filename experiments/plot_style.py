"""The look that all plots share."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_TICKS = 12
_STYLE = {"font.family": "sans-serif", "font.sans-serif": "DejaVu Sans", "text.parse_math": False}


@contextmanager
def drawing(**options: Any) -> Iterator[Figure]:
    """A figure to draw and save within the block. In an SVG file, its text stays text."""
    styles: list[Any] = [
        "seaborn-v0_8-whitegrid",
        "seaborn-v0_8-colorblind",
        _STYLE | {"svg.fonttype": "none"},
    ]
    with matplotlib.style.context(styles), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a run's name may hold letters that the font lacks
        yield Figure(**options)


def label_stages(axes: Axes, stages: list[str], **text: Any) -> None:
    every = -(-len(stages) // _MOST_TICKS)
    axes.set_xticks(range(0, len(stages), every), stages[::every], size=9, **text)
    axes.set_xlim(-0.5, len(stages) - 0.5)
