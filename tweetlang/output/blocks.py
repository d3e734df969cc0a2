"""The parts of a report, described once. `terminal`, `markdown` and `html` each show a list of them.

Every string is plain text, whoever wrote it: each of the three escapes it in its own way.
A `style` is a class of page.css, and the terminal ignores it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """Text with a link or a style: strong, code, small, badge, good, bad, or post for a post's own text."""

    text: str
    style: str = ""
    link: str = ""


Text = str | Span | Sequence[str | Span]


def spans(text: Text) -> list[Span]:
    parts = [text] if isinstance(text, str | Span) else text
    return [Span(part) if isinstance(part, str) else part for part in parts]


@dataclass
class Heading:
    text: str
    level: int = 2


@dataclass
class Paragraph:
    text: Text
    style: str = ""  # lead, warning or note


@dataclass
class Items:
    items: Sequence[Text]
    is_numbered: bool = False


@dataclass
class Command:
    """Never wrapped, so that it can be copied."""

    purpose: str
    command: str


@dataclass
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[Text]]
    words: Collection[int] = (0,)  # the columns that do not hold numbers
    most: int | None = None  # a page folds further rows away, and the others only count them
    rest: str = "rows"  # what those are called


@dataclass
class Figure:
    """For pages alone. `image` is a PNG file's bytes, or markup such as SVG, which is not escaped."""

    caption: Text
    image: bytes | str


@dataclass
class Beside:
    """On a page, the figure stands to the right of the blocks where there is room."""

    blocks: Sequence[Block]
    figure: Figure


@dataclass
class Details:
    """For pages alone, where it starts folded."""

    summary: str
    blocks: Sequence[Block]


Block = Heading | Paragraph | Items | Command | Table | Figure | Beside | Details
