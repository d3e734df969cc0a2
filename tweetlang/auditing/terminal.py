"""The sections as plain text."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import fill

from tweetlang.auditing.sections import SHOWN, Section, Table

WIDTH = 100


def as_text(sections: list[Section]) -> str:
    return "\n\n".join(block for section in sections for block in _blocks(section))


def _blocks(section: Section) -> Iterator[str]:
    yield f"{section.title}\n{'-' * len(section.title)}\n{_wrapped(section.lead)}"
    for table in section.tables:
        yield "\n".join(_lines(table))
    if section.notes:
        yield "\n".join(map(_wrapped, section.notes))


def _wrapped(text: str) -> str:
    return fill(text, WIDTH, break_on_hyphens=False)


def _lines(table: Table) -> Iterator[str]:
    rows = [table.headings, *(table.rows[:SHOWN] if table.rest else table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            (cell.ljust if column in table.words else cell.rjust)(widths[column])
            for column, cell in enumerate(row)
        )
        yield f"  {'  '.join(cells)}".rstrip()
    if len(table.rows) >= len(rows):
        yield f"  Other {table.rest}: {len(table.rows) - SHOWN}. --json and --report list them all."
