"""Comparing runs. The ranking and the report are imported on use, so that `--help` answers at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from experiments.command import say
from experiments.records import Run, Sweep
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient

WINNER_TAG = "tweetlang.winner"  # of a sweep's record: the id of its `best_run`, if it has one


def compare(runs: Sequence[Run], sweeps: Sequence[Sweep] = ()) -> tuple[str, str]:
    """The leaderboard and verdict as text, and the report as HTML."""
    from experiments.compare.report import render
    from experiments.compare.summary import summarise
    from experiments.compare.terminal import as_text

    summary = summarise(runs, sweeps)
    return as_text(summary), render(summary)


def publish(client: MlflowClient, sweep: Sweep) -> str:
    """Store the report and the page of a sweep that has ended, and return its leaderboard and verdict."""
    from experiments.compare.page import write_page
    from experiments.compare.report import render
    from experiments.compare.summary import summarise
    from experiments.compare.terminal import as_text
    from experiments.compare.wording import objection

    summary = summarise(sweep.runs, [sweep])
    sweep.store_report(render(summary))
    assert sweep.record is not None
    write_page(client, sweep, summary, sweep.record)
    boards = [section.board for section in summary.sections]
    if not objection(boards):
        client.set_tag(sweep.record, WINNER_TAG, boards[0].entries[0].run.id)
    return as_text(summary)


def select_score(run: Run) -> float:
    """The run's score on the select half alone, for a search to raise."""
    from experiments.compare.leaderboard import rank
    from experiments.compare.wording import explanation

    (board,) = rank([run])
    if board.winner is None:
        raise TweetlangError(explanation(board))
    return board.winner.select.value


def best_run(runs: Sequence[Run]) -> Run:
    """The winner among the latest sweep's runs. Says why it won; without a sound one, it does not guess."""
    from experiments.compare.leaderboard import rank
    from experiments.compare.wording import explanation, objection

    boards = rank(runs)
    if reason := objection(boards):
        raise TweetlangError(reason)
    say(explanation(boards[0]))
    return boards[0].entries[0].run
