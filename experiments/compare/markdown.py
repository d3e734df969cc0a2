"""A summary as Markdown for MLflow, which on a laptop leaves it some 75 characters by 25 lines.

The runs are a list, for MLflow gives a table's columns equal widths and cuts their titles.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from experiments.compare import figures, wording
from experiments.compare.differences import spell
from experiments.compare.leaderboard import Entry
from experiments.compare.summary import Section, Summary
from experiments.records import REPORT_ARTIFACT, Run

STEPS = "In a run’s charts, step 0 is the given labels, 1 the prefilter, 2 the mixture and 2 + n round n."


def as_markdown(summary: Summary, page_of: Callable[[Run], str], links: Mapping[str, str]) -> str:
    """`page_of` gives the address of a run's page, and `links` are further titles and addresses."""
    blocks = [f"⚠ {plain(warning)}" for warning in summary.alerts]
    for section in summary.sections:
        blocks += _ranking(section, page_of)
    report = f"More in {REPORT_ARTIFACT}, on the left"  # MLflow follows no link among one run's artifacts
    blocks.append(" · ".join([*(f"[{title}]({address})" for title, address in links.items()), report]))
    blocks += map(plain, summary.failures)
    for section in summary.sections:
        blocks += _explanation(section, summary)
    return "\n\n".join([*blocks, STEPS])


def plain(text: str) -> str:
    """Text in which nothing is markup."""
    return re.sub(r"[][\\`*_<>&|~#$\n]", lambda match: f"&#{ord(match[0])};", text)


def _ranking(section: Section, page_of: Callable[[Run], str]) -> list[str]:
    board = section.board
    if board.winner is None:
        title = "Agreement with the labels, unranked:"
    else:
        test = ", and its test against the best" if len(board.entries) > 1 else ""
        title = f"Each run’s {board.scale.metric}{test}:"
    lines = []
    for entry, others in zip(board.entries, section.others, strict=True):
        name = entry.label if board.names_say_all else spell(entry.choices, board.columns)
        link = f"[{plain(name)}]({page_of(entry.run)})"
        if board.winner is None:
            lines.append(f"- {figures.percent(entry.run.metrics.get('agreement'))} {link}")
        else:
            lines.append(f"1. {_figure(entry, others)} {link} · {plain(wording.against_best(entry))}")
    return [
        f"**{plain(wording.verdict(board))}**",
        plain(f"{wording.heading(board)} {title}"),
        "\n".join(lines),
    ]


def _figure(entry: Entry, others: Mapping[str, str]) -> str:
    figure = figures.figure(entry.report.metric, entry.report.value)
    return " ".join([f"**{figure}**", *(f"({title} {text})" for title, text in others.items())])


def _explanation(section: Section, summary: Summary) -> list[str]:
    board = section.board
    about = [f"**{plain(wording.heading(board))}**"] if len(summary.sections) > 1 else []
    commands = [f"{purpose}:\n\n    {command}" for purpose, command in section.commands.items()]
    return [*about, *map(plain, section.lessons), *commands, plain(" ".join(wording.reasons(board)))]
