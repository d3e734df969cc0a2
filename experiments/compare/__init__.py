"""Comparing runs. The ranking and the report are imported on use, so that `--help` answers at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from experiments.command import say
from experiments.records import Run, Sweep
from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    from mlflow import MlflowClient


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

    summary = summarise(sweep.runs, [sweep])
    sweep.store_report(render(summary))
    assert sweep.record is not None
    write_page(client, sweep, summary, sweep.record)
    return as_text(summary)


def select_score(run: Run) -> float:
    """The run's score on the select half alone, for a search to raise."""
    from experiments.compare.leaderboard import rank
    from experiments.compare.wording import reasons, verdict

    (board,) = rank([run])
    if board.winner is None:
        raise TweetlangError(" ".join([verdict(board), *reasons(board)]))
    return board.winner.select.value


def best_run(runs: Sequence[Run]) -> Run:
    """The winner among the latest sweep's runs. Says why it won; without a sound one, it does not guess."""
    from experiments.compare.leaderboard import rank
    from experiments.compare.wording import names, reasons, verdict

    boards = rank(runs)
    board, example = boards[0], boards[0].entries[0].run.id[:8]
    if len(boards) > 1:
        raise TweetlangError(
            "The latest sweep's runs differ in target or truth, so no one of them is best. "
            f"See python -m experiments.compare, and name a run, such as {example}."
        )
    explanation = " ".join([verdict(board), *reasons(board)])
    if board.winner is None:
        raise TweetlangError(f"{explanation} Or name a run, such as {example}.")
    if not board.winner.report.beats_baseline:
        raise TweetlangError(f"{explanation} To take it all the same, name it: {example}.")
    if better := board.standing("better"):
        raise TweetlangError(
            f"The two halves of the truth disagree: one picks {names([board.winner])}, and on the other "
            f"{names(better[:1])} beats it. Name the run that you want: {example} or {better[0].run.id[:8]}."
        )
    say(explanation)
    return board.winner.run
