"""The comparison as one HTML file that needs nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from experiments.compare import findings, wording
from experiments.compare.curves import Scale, curves
from experiments.compare.leaderboard import SIGNIFICANT, Board


def render(boards: Sequence[Board]) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        say=wording,
        find=findings,
        curves=curves,
        interval_scale=_interval_scale,
        shared_settings=_shared_settings,
        SIGNIFICANT=SIGNIFICANT,
    )
    return templates.get_template("report.html").render(boards=boards, made=datetime.now(UTC))


def _interval_scale(board: Board) -> Scale:
    return Scale.around([end for entry in board.entries for end in entry.interval], 0.001)


def _shared_settings(board: Board) -> list[tuple[str, str]]:
    swept = {key for keys in board.swept for key in keys}
    return sorted((key, value) for key, value in board.entries[0].run.params.items() if key not in swept)
