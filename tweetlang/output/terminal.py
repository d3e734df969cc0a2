"""Render a report's blocks (see `blocks`) as plain text. Pictures and folded sections are left out."""

from collections.abc import Iterable, Iterator
from textwrap import fill

from tweetlang.output.blocks import Block, Figure, Heading, Items, Paragraph, Table, Text, spans
from tweetlang.output.phrases import printable

WIDTH = 100


def as_text(blocks: Iterable[Block], width: int | None = WIDTH) -> str:
    """Render the blocks, wrapping paragraphs at `width` unless it is None."""
    return "\n\n".join(filter(None, (_block(block, width) for block in blocks)))


def _block(block: Block, width: int | None) -> str:
    """Render one block, or return "" if the terminal does not show it."""

    def wrapped(text: str, indent: str = "") -> str:
        return fill(text, width, subsequent_indent=indent, break_on_hyphens=False) if width else text

    match block:
        case Heading():
            underline = "-" if block.level > 1 else "="
            return f"{_plain(block.text)}\n{underline * len(block.text)}"
        case Paragraph():
            return wrapped(_plain(block.text))
        case Items():
            marks = (f"{place + 1}." if block.is_numbered else "-" for place in range(len(block.items)))
            return "\n".join(wrapped(f"{next(marks)} {_plain(item)}", "  ") for item in block.items)
        case Table():
            return "\n".join(_lines(block))
        case Figure():
            return as_text(block.beside, width)
    return ""


def _plain(text: Text) -> str:
    """Drop the links and styles, and escape any control characters."""
    return printable("".join(span.text for span in spans(text)))


def _lines(table: Table) -> Iterator[str]:
    """Yield the table's lines, with its columns padded to equal widths."""
    rows = [list(map(_plain, row)) for row in [table.headings, *table.rows[: table.most]]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = [str.ljust if column in table.words else str.rjust for column in range(len(widths))]
    for row in rows:
        cells = (align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True))
        yield f"  {'  '.join(cells)}".rstrip()
    # Say how many rows were left out beyond the first `table.most`. The 1 is for the line of headings.
    if hidden := len(table.rows) - (len(rows) - 1):
        yield f"  Other {table.rest}: {hidden:,}"
