"""Comparing runs. The ranking and the report are imported on use, so that `--help` answers at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from experiments.command import say
from experiments.records import Run
from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

REPORT_ARTIFACT = "report.html"


def compare(runs: Sequence[Run]) -> tuple[str, str]:
    """The leaderboard and verdict as text, and the report as HTML."""
    from experiments.compare.leaderboard import rank
    from experiments.compare.report import render
    from experiments.compare.wording import as_text

    boards = rank(runs)
    return as_text(boards), render(boards)


def publish(client: MlflowClient, runs: Sequence[Run]) -> str:
    """Log the report to each of the runs, and return the leaderboard and verdict."""
    text, page = compare(runs)
    for run in runs:
        client.log_text(run.id, page, REPORT_ARTIFACT)
    return text


def best_run(runs: Sequence[Run]) -> Run:
    """The winner among the latest sweep's runs. Says why it won; without one, it does not guess."""
    from experiments.compare.leaderboard import rank
    from experiments.compare.wording import GET_TRUTH, confirmation, verdict

    boards = rank(runs)
    board, example = boards[0], boards[0].entries[0].run.id[:8]
    if len(boards) > 1:
        raise TweetlangError(
            "The latest sweep's runs differ in target or truth, so no one of them is best. "
            f"See python -m experiments.compare, and name a run, such as {example}."
        )
    if board.winner is None:
        raise TweetlangError(f"{verdict(board)} {GET_TRUTH} Or name a run, such as {example}.")
    say(f"{verdict(board)} {confirmation(board)}".strip())
    return board.winner.run
