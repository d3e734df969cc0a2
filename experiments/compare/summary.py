"""What is said of some runs, in the terminal, on MLflow's page and at the top of the report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from experiments.compare import number_format, winner
from experiments.compare.differences import spell
from experiments.compare.leaderboard import Board, Entry
from experiments.compare.lessons import lessons
from experiments.records import Sweep
from tweetlang.evaluation.measure import macro_f1, per_language
from tweetlang.languages import name
from tweetlang.output import terminal
from tweetlang.output.blocks import Block, Command, Items, Paragraph, Span, Table, Text

MOST_LANGUAGES = 15

_UNENDED = {"killed": "was stopped", "running": "is still running"}
_SEPARATE = (
    "These runs differ in target or truth, so they are ranked apart: do not compare across the tables."
)


def as_text(boards: Sequence[Board], sweeps: Sequence[Sweep] = ()) -> str:
    blocks = list(alerts(boards, sweeps))
    for board in boards:
        blocks += [*opening(board), leaderboard(board), *by_language(board), *conclusions(board)]
    return terminal.as_text(blocks, width=None)


def alerts(boards: Sequence[Board], sweeps: Sequence[Sweep]) -> Iterator[Block]:
    """`sweeps` are those that the runs came from, whose jobs may not all have given one."""
    for sweep in sweeps:
        jobs, finished, failed = len(sweep.jobs), len(sweep.runs), len(sweep.failed)
        if state := _UNENDED.get(sweep.status):
            yield Paragraph(f"Sweep {sweep.id} {state}: {finished} of {jobs} jobs finished.", "warning")
        elif deleted := jobs - finished - failed:
            yield Paragraph(f"Deleted since the sweep: {deleted} of its {jobs} runs.", "warning")
        if failed:
            yield Paragraph(f"{failed} of {jobs} jobs failed. Only the others are ranked.", "warning")
            yield Items([f"{job} failed: {error}" for job, error in sweep.failed])
    if len(boards) > 1:
        yield Paragraph(_SEPARATE, "warning")


def opening(board: Board) -> list[Block]:
    return [Paragraph(winner.heading(board)), Paragraph(winner.verdict(board), "lead")]


def conclusions(board: Board) -> list[Block]:
    blocks: list[Block] = [Paragraph(" ".join(winner.reasons(board))), Items(lessons(board))]
    if not winner.objection([board]):
        blocks.append(Command("Pin the winner", f"python -m experiments.pin {board.entries[0].run.id[:8]}"))
    return blocks


def leaderboard(board: Board) -> Table:
    rows, width = [], max(len(entry.label) for entry in board.entries)
    for entry in board.entries:
        run = entry.run
        row: dict[str, Text] = {
            "run": [Span(f"{entry.label:{width}}", "name"), Span(f"  {run.id[:8]}", "small")]
        }
        if board.winner:
            report = entry.report
            row["select"] = number_format.figure(report.metric, entry.select)
            score = Span(number_format.figure(report.metric, report.value), "strong")
            row[f"{report.metric} (95% interval)"] = [
                score,
                Span(f" ({number_format.interval(report)})", "small"),
            ]
            row |= other_figures(board, entry) | {"against the best": winner.against_best(entry)}
        else:
            row["agreement"] = number_format.percent(run.metrics["agreement"])
        if any(each.run.verdicts for each in board.entries):
            row["verdicts"] = f"{run.verdicts:,}"
        row |= {"labels changed": f"{run.metrics['labels_changed']:,.0f}", "time": f"{run.seconds:.1f} s"}
        if not board.names_say_all:
            row["what differs"] = Span(spell(entry.choices, board.columns), "name")
        rows.append(row)
    words = [place for place, key in enumerate(rows[0]) if key in ("run", "against the best", "what differs")]
    return Table(list(rows[0]), [list(row.values()) for row in rows], words)


def other_figures(board: Board, entry: Entry) -> dict[str, str]:
    """Those that do not rank the run."""
    if not board.scale.one_target:
        posts = entry.answers[board.scale.half("report").representatives]
        return {"macro-F1": number_format.figure("F1", macro_f1(posts["lang"], posts["predicted"]))}
    return {"accuracy": number_format.percent(entry.report.accuracy)} if board.scale.metric == "F1" else {}


def by_language(board: Board) -> list[Block]:
    """For `target=all`. It takes both halves, since a half holds few posts of most languages."""
    if board.winner is None or board.scale.one_target:
        return []
    posts = board.winner.answers[board.scale.representatives]
    rows = [
        [f"{name(code)} ({code})", f"{count:,}", *(f"{share:.3f}" for share in shares)]
        for code, count, *shares in per_language(posts["lang"], posts["predicted"]).rows()
    ]
    return [
        Paragraph(f"By language, {board.winner.label} on the whole truth:"),
        Table(
            ["language", "posts", "precision", "recall", "F1"], rows, most=MOST_LANGUAGES, rest="languages"
        ),
    ]
