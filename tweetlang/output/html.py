"""A report as a page that needs nothing else: it runs no script, fetches nothing, and keeps text as text."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from tweetlang.output.blocks import (
    Beside,
    Block,
    Command,
    Details,
    Figure,
    Heading,
    Items,
    Paragraph,
    Table,
    Text,
    spans,
)

_PAGE = """\
<!doctype html>
<!-- {title} -->
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>{css}</style>
<title>{title}</title>
</head>
<body>
{body}
</body>
</html>
"""


def as_page(title: str, blocks: Iterable[Block], css: str = "") -> str:
    """`css` is added to page.css."""
    css = Path(__file__).with_name("page.css").read_text("utf-8") + css
    return _PAGE.format(title=escape(title), css=css, body=as_html(blocks))


def as_html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading():
            return _tag(f"h{block.level}", escape(block.text))
        case Paragraph():
            return _tag("p", _inline(block.text), block.style)
        case Items():
            items = (_tag("li", _inline(item)) for item in block.items)
            return _tag("ol" if block.is_numbered else "ul", "".join(items))
        case Command():
            return _tag("p", f"{escape(block.purpose)}: {_tag('code', escape(block.command), 'command')}")
        case Table():
            shown, hidden = block.rows[: block.most], block.rows[block.most or len(block.rows) :]
            rest = _folded(f"Other {block.rest}: {len(hidden):,}", _table(block, hidden)) if hidden else ""
            return _table(block, shown) + rest
        case Figure(image=bytes() as png):
            image = f'<img alt="" src="data:image/png;base64,{b64encode(png).decode()}">'
            return _block(Figure(block.caption, image))
        case Figure():
            return _tag("figure", _tag("figcaption", _inline(block.caption)) + str(block.image))
        case Beside():
            return _tag("div", _tag("div", as_html(block.blocks)) + _block(block.figure), "beside")
        case Details():
            return _folded(block.summary, as_html(block.blocks))


def _tag(name: str, inside: str, style: str = "") -> str:
    attributes = f' class="{escape(style)}"' if style else ""
    return f"<{name}{attributes}>{inside}</{name}>"


def _inline(text: Text) -> str:
    parts = []
    for span in spans(text):
        part = _tag("bdi", escape(span.text), span.style) if span.style else escape(span.text)
        parts.append(f'<a href="{escape(span.link)}">{part}</a>' if span.link else part)
    return "".join(parts)


def _folded(summary: str, inside: str) -> str:
    return _tag("details", _tag("summary", escape(summary)) + inside)


def _table(table: Table, rows: Sequence[Sequence[Text]]) -> str:
    def row(kind: str, cells: Sequence[Text]) -> str:
        styles = ("" if column in table.words else "number" for column in range(len(cells)))
        return _tag("tr", "".join(_tag(kind, _inline(cell), next(styles)) for cell in cells))

    lines = [row("th", table.headings), *(row("td", cells) for cells in rows)]
    return _tag("div", _tag("table", "\n".join(lines)), "wide")
