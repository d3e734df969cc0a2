"""A summary as plain text."""

from __future__ import annotations

from experiments.compare import figures, wording
from experiments.compare.differences import spell
from experiments.compare.summary import Section, Summary


def as_text(summary: Summary) -> str:
    return "\n\n".join(
        filter(None, ["\n".join(summary.alerts + summary.failures), *map(_section, summary.sections)])
    )


def _section(section: Section) -> str:
    board = section.board
    paragraphs = [
        [wording.heading(board)],
        _table(section),
        [wording.verdict(board), *wording.reasons(board)],
        section.lessons,
        [f"{purpose}: {command}" for purpose, command in section.commands.items()],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _table(section: Section) -> list[str]:
    board, rows = section.board, []
    for entry, others in zip(board.entries, section.others, strict=True):
        row = {"run": entry.label, "id": entry.run.id[:8]}
        if board.winner is None:
            row["agreement"] = figures.percent(entry.run.metrics.get("agreement"))
        else:
            metric, report = board.scale.metric, entry.report
            row["select"] = figures.figure(metric, entry.select.value)
            row[f"{metric} (95% interval)"] = (
                f"{figures.figure(metric, report.value)} ({figures.interval(report)})"
            )
            row |= others | {"against the best": wording.against_best(entry)}
        row["labels changed"] = figures.count(entry.run.metrics.get("labels_changed"))
        row["time"] = f"{entry.run.seconds:.1f} s"
        if not board.names_say_all:
            row["what differs"] = spell(entry.choices, board.columns)
        rows.append(row)
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
