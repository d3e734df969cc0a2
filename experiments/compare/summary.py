"""All that is said of some runs, gathered once for the terminal, the report and MLflow's page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from experiments.compare import figures, wording
from experiments.compare.effects import Effect, effects
from experiments.compare.leaderboard import Board, Entry, rank
from experiments.compare.lessons import lessons, next_sweep
from experiments.records import Run, Sweep
from tweetlang.evaluation.measure import macro_f1

_UNENDED = {"killed": "was stopped", "running": "is still running"}


@dataclass
class Section:
    board: Board
    others: list[dict[str, str]]  # each entry's figures that do not rank it
    effects: list[Effect] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # what each is for, and the command


@dataclass
class Summary:
    sections: list[Section]
    alerts: list[str]  # short, to be read before the result
    failures: list[str]  # each failed job, and why


def summarise(runs: Sequence[Run], sweeps: Sequence[Sweep] = ()) -> Summary:
    """`sweeps` are those that the runs came from, whose jobs may not all have given one."""
    boards = rank(runs)
    alerts = [alert for sweep in sweeps for alert in _missing_jobs(sweep)]
    alerts += [wording.SEPARATE] * (len(boards) > 1)
    failures = [f"{job.name} failed: {job.error}" for sweep in sweeps for job in sweep.failed]
    return Summary(list(map(_section, boards)), alerts, failures)


def _missing_jobs(sweep: Sweep) -> list[str]:
    alerts, jobs = [], len(sweep.jobs)
    if sweep.status in _UNENDED:
        alerts.append(
            f"Sweep {sweep.id} {_UNENDED[sweep.status]}: {len(sweep.runs)} of {jobs} jobs finished."
        )
    if sweep.failed:
        alerts.append(f"{len(sweep.failed)} of {jobs} jobs failed. Only the others are ranked.")
    return alerts


def _section(board: Board) -> Section:
    section = Section(board, [_other_figures(board, entry) for entry in board.entries])
    if board.winner is not None:
        section.effects = effects(board)
        section.lessons = lessons(board, section.effects)
        if not wording.objection([board]):
            section.commands["Pin the winner"] = f"python -m experiments.pin {board.winner.run.id[:8]}"
        if command := next_sweep(board):
            section.commands["Try next"] = command
    return section


def _other_figures(board: Board, entry: Entry) -> dict[str, str]:
    if board.winner is None:
        return {}
    if not board.scale.one_target:
        assert entry.answers is not None
        posts = entry.answers[board.scale.half("report").representatives]
        return {"macro-F1": figures.figure("F1", macro_f1(posts["lang"], posts["predicted"]))}
    return {"accuracy": figures.percent(entry.report.accuracy)} if board.scale.metric == "F1" else {}
