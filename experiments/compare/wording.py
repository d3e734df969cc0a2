"""A leaderboard in words, for the terminal and the report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from experiments.compare.cost import cost
from experiments.compare.leaderboard import Board, Entry, spell
from tweetlang.languages import name

GET_TRUTH = (
    "To get truth, run again with eval.gold=FILE (posts with text and lang), "
    "or label a random sample with `python -m experiments.review` and run again."
)
SEPARATE = "These runs differ in target or truth, so they are ranked apart: do not compare across the tables."
MOST_NAMED = 4


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def count(number: float | None) -> str:
    return "-" if number is None else f"{number:,.0f}"


def p_value(p: float) -> str:
    return "<1e-99" if p < 1e-99 else f"{p:.2g}"


def p_clause(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "< ")


def interval(entry: Entry) -> str:
    return " to ".join(map(percent, entry.interval))


def differences(board: Board, entry: Entry) -> str:
    return " ".join(spell(entry.run.params, keys) for keys in board.swept)


def heading(board: Board) -> str:
    """Names the target and the truth, and says whether the runs learned from the demo."""
    run = board.entries[0].run
    gold = f", from {PurePath(path).name}" if (path := run.path("eval.gold")) else ""
    truth = "There is no truth." if board.truth is None else f"Truth is {run.truth_description}{gold}."
    demos = [entry for entry in board.entries if entry.run.synthetic]
    who = "" if len(demos) == len(board.entries) else f"{_names(demos)}: "
    demo = f" {who}Trained on the synthetic demo corpus." if demos else ""
    return f"{name(run.target)} or not. {truth}{demo}"


def verdict(board: Board) -> str:
    """Which run to take and why, in a plain sentence."""
    winner = board.winner
    if winner is None:
        lack = "no truth" if board.truth is None else "too little truth"
        return f"With {lack} there is no accuracy and no winner: agreement cannot tell which run is best."
    score = f"{percent(winner.accuracy)} accurate (95% interval {interval(winner)})"
    score += " on synthetic posts" if winner.run.has_synthetic_truth else ""
    if len(board.entries) == 1:
        return f"The only run, {_names([winner])}, is {score}."
    tied = [entry for entry in board.entries if entry.contender]
    if len(tied) == 1:
        return f"The best run is {_names([winner])}: it is {score}."
    cheapest = all(cost(winner.run.params) < cost(entry.run.params) for entry in tied[1:])
    why = "the cheapest config" if cheapest else "the top scorer of the cheapest configs"
    return (
        f"On the half of the truth that picks, it is a tie between {_names(tied)}. "
        f"It goes to {_names([winner])}, {why}, which is {score}."
    )


def confirmation(board: Board) -> str:
    """What the half that had no say in the choice makes of it, or how to get truth."""
    if board.winner is None:
        return GET_TRUTH
    phrases = {"worse": "beats", "tie": "cannot be told from", "better": "is beaten by"}
    groups = {key: [entry for entry in board.entries if board.standing(entry) == key] for key in phrases}
    findings = [f"{phrases[key]} {_names(entries)}" for key, entries in groups.items() if entries]
    findings.append(_found(board, board.winner))
    posts = len(board.winner.report)
    return f"On the report half, {posts:,} posts that had no say in the choice, it {'; it '.join(findings)}."


def _found(board: Board, entry: Entry) -> str:
    """Accuracy alone flatters a model of a rare language."""
    assert board.truth is not None
    is_target = board.truth.filter(half="report")["is_target"].to_numpy()
    found, wrongly = entry.report[is_target].sum(), (~entry.report[~is_target]).sum()
    return (
        f"finds {found:,} of the {is_target.sum():,} in {name(entry.run.target)} and takes {wrongly:,} others"
    )


def as_text(boards: Sequence[Board]) -> str:
    sections = [
        f"{heading(board)}\n\n{_table(board)}\n\n{verdict(board)}\n{confirmation(board)}".strip()
        for board in boards
    ]
    return "\n\n".join([SEPARATE, *sections] if len(boards) > 1 else sections)


def _names(entries: Sequence[Entry]) -> str:
    labels = [f"“{entry.label}”" if " " in entry.label else entry.label for entry in entries]
    if len(labels) > MOST_NAMED:
        labels[MOST_NAMED - 1 :] = [f"{len(labels) - MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))


def _row(board: Board, entry: Entry) -> dict[str, str]:
    run = entry.run
    row = {"run": entry.label, "id": run.id[:8]}
    if board.winner is None:
        row["agreement"] = percent(run.metrics.get("agreement"))
    else:
        row["select"] = percent(entry.select.mean())
        row["accuracy (95% interval)"] = f"{percent(entry.accuracy)} ({interval(entry)})"
        row["against the best"] = board.standing(entry) + (
            "" if entry.p is None else f", {p_clause(entry.p)}"
        )
    row["labels changed"] = count(run.metrics.get("labels_changed"))
    row["time"] = f"{run.seconds:.1f} s"
    if board.swept and len({each.run.tags["sweep"] for each in board.entries}) > 1:
        row["what differs"] = differences(board, entry)  # within one sweep, the names say it
    return row


def _table(board: Board) -> str:
    rows = [_row(board, entry) for entry in board.entries]
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
