"""The building blocks of a report. The modules `terminal`, `markdown` and `html` render lists of them.

Every string is treated as untrusted plain text, which each renderer escapes in its own way.
A `style` is the name of a CSS class, usually one in page.css. The terminal ignores styles.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct


class Span(Struct, frozen=True):
    """Text with a link or a style.

    The general styles are "strong", "code", "small", "badge", "good" and "bad". Besides those, "name" is for
    the name of a training run, "post" for the quoted text of a post, and "command" for a shell command, which
    is set apart so that it can be copied.
    """

    text: str
    style: str = ""
    link: str = ""


Text = str | Span | Sequence[str | Span]


def spans(text: Text) -> list[Span]:
    """Return any form of `Text` as a list of spans."""
    parts = [text] if isinstance(text, str | Span) else text
    return [Span(part) if isinstance(part, str) else part for part in parts]


class Heading(Struct):
    """A title. Level 1 is for the whole report."""

    text: str
    level: int = 2


class Paragraph(Struct):
    """A paragraph. Its style may be "lead" for a main result, "warning", or "note" for small print."""

    text: Text
    style: str = ""


class Items(Struct):
    """A list with bullets or numbers."""

    items: Sequence[Text]
    is_numbered: bool = False


class Table(Struct):
    """A table whose cells are already formatted."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Text]]
    words: Collection[int] = (0,)  # The indices of the text columns. The others are right-aligned.
    # The most rows to show. HTML puts the rest in a collapsed section, and the terminal prints their number.
    most: int | None = None
    rest: str = "rows"  # The plural noun for those rows, such as "languages".


class Figure(Struct):
    """A picture, which is shown only in HTML. `image` is a PNG file's bytes, or trusted markup such as SVG.

    The blocks in `beside` are shown in every format. HTML puts the picture to their right if there is room.
    """

    caption: Text
    image: bytes | str
    beside: Sequence["Block"] = ()


class Details(Struct):
    """A section that starts folded. It is shown only in HTML."""

    summary: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Items | Table | Figure | Details
