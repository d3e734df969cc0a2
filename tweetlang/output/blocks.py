"""The building blocks of a report. The modules `terminal`, `markdown` and `html` each render a list of them.

Every string is treated as untrusted plain text, which each renderer escapes in its own way.
A `style` is the name of a CSS class in page.css. The terminal ignores it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """Text with a link or a style. The styles are strong, code, small, badge, good, bad, name and post."""

    text: str
    style: str = ""
    link: str = ""


Text = str | Span | Sequence[str | Span]


def spans(text: Text) -> list[Span]:
    """Return any form of `Text` as a list of spans."""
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
    """A shell command with its purpose. It is never wrapped, so that it can be copied."""

    purpose: str
    command: str


@dataclass
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[Text]]
    words: Collection[int] = (0,)  # the indices of the text columns; the others are right-aligned numbers
    most: int | None = None  # rows beyond this many are folded away in HTML, and only counted elsewhere
    rest: str = "rows"  # the plural noun for those rows, such as "languages"


@dataclass
class Figure:
    """A picture, shown only in HTML. `image` is a PNG file's bytes, or trusted markup such as SVG."""

    caption: Text
    image: bytes | str


@dataclass
class Beside:
    """Some blocks with a figure, which HTML puts to their right if there is room."""

    blocks: Sequence[Block]
    figure: Figure


@dataclass
class Details:
    """A section that starts folded. It is shown only in HTML."""

    summary: str
    blocks: Sequence[Block]


Block = Heading | Paragraph | Items | Command | Table | Figure | Beside | Details
