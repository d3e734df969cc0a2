"""Render a report as a self-contained HTML page, with no scripts and all text escaped.

A report is a list of *blocks*: the headings, paragraphs, tables and figures that `blocks` defines.
"""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from tweetlang.output.blocks import Block, Details, Figure, Heading, Items, Paragraph, Table, Text, spans

_FOLDER = Path(__file__).parent
VIEWER_CSS = (_FOLDER / "viewer.css").read_text("utf-8")  # For pages that must fit MLflow's artifact viewer.


def as_page(title: str, blocks: Iterable[Block], css: str = "") -> str:
    """Return a whole page. `css` is added after the rules of page.css."""
    template, base_css = ((_FOLDER / name).read_text("utf-8") for name in ("page.html", "page.css"))
    return template.format(title=escape(title), css=base_css + css, body=_blocks(blocks))


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    """Render one block."""
    match block:
        case Heading():
            return _tag(f"h{block.level}", escape(block.text))
        case Paragraph():
            return _tag("p", _inline(block.text), block.style)
        case Items():
            items = (_tag("li", _inline(item)) for item in block.items)
            return _tag("ol" if block.is_numbered else "ul", "".join(items))
        case Table():
            # Rows beyond the first `most` go into a second table, which starts collapsed.
            shown, hidden = block.rows[: block.most], block.rows[block.most or len(block.rows) :]
            rest = _folded(f"Other {block.rest}: {len(hidden):,}", _table(block, hidden)) if hidden else ""
            return _table(block, shown) + rest
        case Figure():
            image, beside = block.image, _blocks(block.beside)
            if isinstance(image, bytes):
                image = f'<img alt="" src="data:image/png;base64,{b64encode(image).decode()}">'
            figure = _tag("figure", _tag("figcaption", _inline(block.caption)) + str(image))
            return _tag("div", _tag("div", beside) + figure, "beside") if beside else figure
        case Details():
            return _folded(block.summary, _blocks(block.blocks))


def _tag(name: str, inside: str, style: str = "", heading: str = "") -> str:
    """Wrap the markup `inside` in the element `name`, with `style` as its CSS class.

    A table cell also carries its column's `heading`, which viewer.css shows beside it in a narrow window.
    """
    given = {"class": style, "data-heading": heading}
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in given.items() if value)
    return f"<{name}{attributes}>{inside}</{name}>"


def _inline(text: Text) -> str:
    """Escape a text. A styled span goes into <bdi>, so that right-to-left text cannot reorder its line."""
    parts = []
    for span in spans(text):
        part = _tag("bdi", escape(span.text), span.style) if span.style else escape(span.text)
        parts.append(f'<a href="{escape(span.link)}">{part}</a>' if span.link else part)
    return "".join(parts)


def _folded(summary: str, inside: str) -> str:
    """Wrap markup in a section that starts collapsed, and shows only `summary`."""
    return _tag("details", _tag("summary", escape(summary)) + inside)


def _table(table: Table, rows: Sequence[Sequence[Text]]) -> str:
    """Render some of a table's rows, under its headings."""

    def row(kind: str, cells: Sequence[Text]) -> str:
        # `table.words` has the indices of the text columns. All others hold numbers, and are right-aligned.
        tags = (
            _tag(kind, _inline(cell), "" if column in table.words else "number", table.headings[column])
            for column, cell in enumerate(cells)
        )
        return _tag("tr", "".join(tags))

    lines = [row("th", table.headings), *(row("td", cells) for cells in rows)]
    return _tag("div", _tag("table", "\n".join(lines)), "wide")
