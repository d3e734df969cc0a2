"""The style and the helpers that a run's plots and a report's charts share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_TICKS = 12
_STYLE = {"font.sans-serif": "DejaVu Sans", "text.parse_math": False, "svg.fonttype": "none"}


@contextmanager
def drawing(**options: Any) -> Iterator[Figure]:
    """Yield a figure to draw and save within the block. An SVG file keeps its text selectable."""
    styles: list[Any] = ["seaborn-v0_8-whitegrid", "seaborn-v0_8-colorblind", _STYLE]
    with matplotlib.style.context(styles), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a run's name may hold letters that the font lacks
        yield Figure(**options)


def label_stages(axes: Axes, stages: list[str], **text: Any) -> None:
    """Label the x axis with the stages' names, skipping some if there are many."""
    every = -(-len(stages) // _MOST_TICKS)
    axes.set_xticks(range(0, len(stages), every), stages[::every], size=9, **text)
    axes.set_xlim(-0.5, len(stages) - 0.5)
