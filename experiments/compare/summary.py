"""All that is said of some runs, gathered once for the terminal, the report and MLflow's page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from experiments.compare import wording
from experiments.compare.effects import Effect, effects
from experiments.compare.leaderboard import Board, Entry, rank
from experiments.compare.lessons import lessons, next_sweep
from experiments.records import Run, Sweep

_UNENDED = {"killed": "was stopped", "running": "is still running"}


@dataclass
class Section:
    board: Board
    others: list[dict[str, str]] = field(default_factory=list)  # each entry's figures that do not rank it
    effects: list[Effect] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # what each is for, and the command

    @property
    def figures(self) -> list[dict[str, str]]:
        """For each entry, the titles and texts of its result's columns."""
        entries = self.board.entries
        if self.board.winner is None:
            return [{"agreement": wording.percent(entry.run.metrics.get("agreement"))} for entry in entries]
        return [_figures(entry, others) for entry, others in zip(entries, self.others, strict=True)]


@dataclass
class Summary:
    sections: list[Section]
    warnings: list[str]


def summarise(runs: Sequence[Run], sweeps: Sequence[Sweep] = ()) -> Summary:
    """`sweeps` are those that the runs came from, whose jobs may not all have given one."""
    boards = rank(runs)
    warnings = [warning for sweep in sweeps for warning in _missing_jobs(sweep)]
    return Summary(list(map(_section, boards)), warnings + [wording.SEPARATE] * (len(boards) > 1))


def _missing_jobs(sweep: Sweep) -> list[str]:
    warnings = [f"The job {job.name} failed, and is not ranked: {job.error}" for job in sweep.failed]
    if sweep.status in _UNENDED:
        done = f"{len(sweep.runs)} of its {len(sweep.jobs)} jobs finished"
        warnings.insert(0, f"Sweep {sweep.id} {_UNENDED[sweep.status]}: {done}.")
    return warnings


def _section(board: Board) -> Section:
    section = Section(board)
    if board.winner is not None:
        section.others = [_other_figures(board, entry) for entry in board.entries]
        section.effects = effects(board)
        section.lessons = lessons(board, section.effects)
        if board.winner.report.beats_baseline:
            section.commands["Pin the winner"] = f"python -m experiments.pin {board.winner.run.id[:8]}"
        if command := next_sweep(board):
            section.commands["Try next"] = command
    return section


def _other_figures(board: Board, entry: Entry) -> dict[str, str]:
    return {"accuracy": wording.percent(entry.report.accuracy)} if board.scale.metric == "F1" else {}


def _figures(entry: Entry, others: dict[str, str]) -> dict[str, str]:
    report, test = entry.report, "" if entry.p is None else f", {wording.p_clause(entry.p)}"
    result = f"{wording.figure(report.metric, report.value)} ({wording.interval(report)})"
    return {f"{report.metric} (95% interval)": result, **others, "against the best": entry.standing + test}
