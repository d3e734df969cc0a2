"""The comparison as one HTML file that needs nothing else."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path

from experiments.compare import figures, findings, wording
from experiments.compare.curves import Scale, curves
from experiments.compare.differences import spell
from experiments.compare.leaderboard import Board
from experiments.compare.scoring import SIGNIFICANT
from experiments.compare.summary import Summary
from tweetlang.output.pages import render_page


def render(summary: Summary) -> str:
    return render_page(
        Path(__file__).with_name("templates"),
        summary=summary,
        made=datetime.now(UTC),
        say=wording,
        figures=figures,
        find=findings,
        curves=curves,
        spell=spell,
        interval_scale=_interval_scale,
        shared_settings=_shared_settings,
        SIGNIFICANT=SIGNIFICANT,
    )


def _interval_scale(board: Board) -> Scale:
    return Scale.around(
        [end for entry in board.entries for end in (entry.report.low, entry.report.high)], 0.001
    )


def _shared_settings(board: Board) -> list[tuple[str, str]]:
    return sorted(set.intersection(*(set(entry.run.params.items()) for entry in board.entries)))
