"""Render a report's paragraphs and lists (see `blocks`) as Markdown.

This is for the summary of a hyperparameter sweep that is shown in MLflow's UI.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

from tweetlang.output.blocks import Block, Items, Paragraph, Text, spans
from tweetlang.output.phrases import printable

_PARAGRAPH_STYLES = {"warning": "⚠ {}", "lead": "**{}**"}


def as_markdown(blocks: Iterable[Block]) -> str:
    """Render the blocks, with a blank line between them."""
    return "\n\n".join(filter(None, map(_block, blocks)))


def inline(text: Text) -> str:
    """Escape a text, so that its only markup is its links, its bold spans and its commands."""
    parts = []
    for span in spans(text):
        # Each character that Markdown gives a meaning becomes a numeric HTML entity.
        escaped = re.sub(r"[][\\`*_<>&|~#$\n\r]", lambda match: f"&#{ord(match[0])};", span.text)
        # A shell command becomes an indented code block.
        styled = {"strong": f"**{escaped}**", "command": f"\n\n    {printable(span.text)}"}
        part = styled.get(span.style, escaped)
        parts.append(f"[{part}]({quote(span.link, safe='%/:?#&=+,')})" if span.link else part)
    return "".join(parts)


def _block(block: Block) -> str:
    """Render a paragraph or a list. Other kinds of block have no Markdown form."""
    if isinstance(block, Items):
        return "\n".join(f"{'1.' if block.is_numbered else '-'} {inline(item)}" for item in block.items)
    assert isinstance(block, Paragraph)
    return _PARAGRAPH_STYLES.get(block.style, "{}").format(inline(block.text))
