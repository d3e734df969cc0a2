"""A summary as the Markdown of a sweep's page in MLflow, where it must fit a laptop's screen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from experiments.compare import wording
from experiments.compare.summary import Section, Summary
from experiments.records import Run

LONGEST_NOTE = 5000  # that MLflow's databases hold
MOST_ROWS = 12


def as_note(summary: Summary, page_of: Callable[[Run], str], footer: str) -> str:
    """`page_of` gives the address of a run's page. What does not fit is left to the report."""
    blocks = [f"**{_plain(warning)}**" for warning in summary.warnings]
    for section in summary.sections:
        blocks += _blocks(section, page_of)
    kept = [footer]
    for block in blocks:
        if len("\n\n".join([*kept, block])) <= LONGEST_NOTE:
            kept.insert(-1, block)
    return "\n\n".join(kept)


def _blocks(section: Section, page_of: Callable[[Run], str]) -> list[str]:
    board = section.board
    rows = [
        _row(
            [
                f"[{entry.run.id[:8]}]({page_of(entry.run)})",
                *map(_plain, [*entry.choices.values(), *figures.values()]),
            ]
        )
        for entry, figures in zip(board.entries[:MOST_ROWS], section.figures, strict=False)
    ]
    titles = ["run", *board.columns, *section.figures[0]]
    return [
        f"**{_plain(wording.verdict(board))}**",
        "\n".join([_row(map(_plain, titles)), _row("---" for _ in titles), *rows]),
        _plain(" ".join([wording.heading(board), *wording.reasons(board)])),
        _plain(" ".join(section.lessons)),
        *(f"{purpose}: <code>{_plain(command)}</code>" for purpose, command in section.commands.items()),
    ]


def _row(cells: Iterable[str]) -> str:
    return f"|{'|'.join(cells)}|"


def _plain(text: str) -> str:
    return re.sub(r"[][\\`*_<>&|~#$\n]", lambda match: f"&#{ord(match[0])};", text)
