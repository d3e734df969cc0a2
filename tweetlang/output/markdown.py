"""Render a report's blocks as Markdown. Figures and folded sections are left out."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from tweetlang.output.blocks import Beside, Block, Command, Heading, Items, Paragraph, Table, Text, spans


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def inline(text: Text) -> str:
    """Escape the text, so that its only markup is its links and its bold spans."""
    parts = []
    for span in spans(text):
        part = re.sub(r"[][\\`*_<>&|~#$\n\r]", lambda match: f"&#{ord(match[0])};", span.text)
        part = f"**{part}**" if span.style == "strong" else part
        parts.append(f"[{part}]({quote(span.link, safe='%/:?#&=+,')})" if span.link else part)
    return "".join(parts)


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {inline(block.text)}"
        case Paragraph(style="warning"):
            return f"⚠ {inline(block.text)}"
        case Paragraph(style="lead"):
            return f"**{inline(block.text)}**"
        case Paragraph():
            return inline(block.text)
        case Items():
            return "\n".join(f"{'1.' if block.is_numbered else '-'} {inline(item)}" for item in block.items)
        case Command():
            return f"{inline(block.purpose)}:\n\n    " + "\n    ".join(block.command.splitlines())
        case Table():
            return "\n".join(_lines(block))
        case Beside():
            return as_markdown(block.blocks)
    return ""


def _lines(table: Table) -> Iterator[str]:
    shown = table.rows[: table.most]
    rule = ["---" if column in table.words else "--:" for column in range(len(table.headings))]
    for row in [table.headings, rule, *shown]:
        yield f"| {' | '.join(map(inline, row))} |"
    if hidden := len(table.rows) - len(shown):
        yield f"\nOther {inline(table.rest)}: {hidden:,}"
