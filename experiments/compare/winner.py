"""Which run to take, and why, in words."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from experiments.command import say
from experiments.compare.cost import cost
from experiments.compare.leaderboard import Board, Entry, rank
from experiments.compare.metrics import Yardstick
from experiments.compare.number_format import gap, p_clause, percent, score
from experiments.records import Run
from tweetlang.languages import ALL, name
from tweetlang.runtime.errors import TweetlangError

GET_TRUTH = (
    "To get truth, run again with eval.gold=FILE (posts with text and lang), "
    "or label a random sample with `python -m experiments.review` and run again."
)
MOST_NAMED = 3


def best_run(runs: Sequence[Run]) -> Run:
    """The winner among the latest sweep's runs. Says why it won; without a sound one, it does not guess."""
    boards = rank(runs)
    if reason := objection(boards):
        raise TweetlangError(reason)
    say(explanation(boards[0]))
    return boards[0].entries[0].run


def select_score(run: Run) -> float:
    """The run's score on the select half alone, for a search to raise."""
    (board,) = rank([run])
    if board.winner is None:
        raise TweetlangError(explanation(board))
    return board.winner.select


def against_best(entry: Entry) -> str:
    return entry.standing + ("" if entry.p is None else f", {p_clause(entry.p)}")


def posts(yardstick: Yardstick) -> str:
    total, distinct = yardstick.rows.sum(), yardstick.distinct
    return f"{total:,} posts" + ("" if distinct == total else f" ({distinct:,} distinct)")


def constant_answer(yardstick: Yardstick) -> str:
    answer = yardstick.commonest
    return f"always answering {name(answer) if isinstance(answer, str) else 'yes' if answer else 'no'}"


def heading(board: Board) -> str:
    """Names the target and the truth, and says whether the runs learned from the demo."""
    run = board.entries[0].run
    gold = f", from {PurePath(path).name}" if (path := run.path("eval.gold")) else ""
    truth = f"Truth is {run.tags['truth']}{gold}." if run.truth_fingerprint else "There is no truth."
    demos = [entry for entry in board.entries if entry.run.synthetic]
    who = "" if len(demos) == len(board.entries) else f"{names(demos)}: "
    demo = f" {who}Trained on the synthetic demo corpus." if demos else ""
    task = "Every language" if run.target == ALL else f"{name(run.target)} or not"
    return f"{task}. {truth}{demo}"


def verdict(board: Board) -> str:
    """Which run to take, in a plain sentence."""
    winner = board.winner
    if winner is None:
        lack = _lack(board)
        return f"With {lack} there is no accuracy and no winner: agreement cannot tell which run is best."
    result = f"{'is' if winner.report.metric == 'accuracy' else 'has'} {score(winner.report)}"
    result += " on synthetic posts" if winner.run.has_synthetic_truth else ""
    who = f"The {'only' if len(board.entries) == 1 else 'top'} run, {names([winner])},"
    if not winner.report.beats_baseline:
        return f"{who} is no more accurate than {constant_answer(board.scale)}. It {result}."
    if len(board.entries) == 1:
        return f"{who} {result}."
    if board.standing("better"):
        return f"{who} {result}, but the two halves of the truth disagree on it."
    return f"The winner is {names([winner])}: it {result}."


def reasons(board: Board) -> list[str]:
    """Why the winner won, and what the half that had no say makes of it; or how to get a winner."""
    winner = board.winner
    if winner is None:
        is_deleted = board.entries[0].run.truth_fingerprint and not board.has_truth
        return ["Run the sweep again to make it anew." if is_deleted else GET_TRUTH]
    sentences = []
    if board.tied:
        cheapest = all(cost(winner.run) < cost(entry.run) for entry in board.tied)
        why = "the cheapest config" if cheapest else "the top scorer of the cheapest configs"
        within = gap(board.scale.metric, board.scale.margin)
        sentences.append(
            f"On the half of the truth that picks, it is a tie with {names(board.tied)}, "
            f"to within {within}. The tie goes to {why}."
        )
    if board.undecided:
        behind = any(entry.select > winner.select for entry in board.undecided)
        sentences.append(
            f"The half that picks has too little evidence to tell it from {names(board.undecided)}"
            + ("; a cheaper run wins only if it is shown to be about as good." if behind else ".")
        )
    return [*sentences, confirmation(board), baseline(board, winner)]


def explanation(board: Board) -> str:
    return " ".join([verdict(board), *reasons(board)])


def objection(boards: Sequence[Board]) -> str | None:
    """Why no run may be taken without being named, if that is so."""
    board, example = boards[0], boards[0].entries[0].run.id[:8]
    if len(boards) > 1:
        return (
            "The latest sweep's runs differ in target or truth, so no one of them is best. "
            f"See python -m experiments.compare, and name a run, such as {example}."
        )
    if board.winner is None:
        return f"{explanation(board)} Or name a run, such as {example}."
    if not board.winner.report.beats_baseline:
        return f"{explanation(board)} To take it all the same, name it: {example}."
    if better := board.standing("better"):
        return (
            f"The two halves of the truth disagree: one picks {names([board.winner])}, and on the other "
            f"{names(better[:1])} beats it. Name the run that you want: {example} or {better[0].run.id[:8]}."
        )
    return None


def confirmation(board: Board) -> str:
    phrases = {
        "worse": "beats",
        "tie": "ties with",
        "unclear": "cannot be told from",
        "better": "is beaten by",
    }
    findings = [f"{phrases[key]} {names(entries)}" for key in phrases if (entries := board.standing(key))]
    report = board.scale.half("report")
    if report.one_target:
        right, is_target = board.entries[0].right, report.answers.astype(bool)
        findings.append(
            f"finds {report.weigh(right & is_target):,} of the {report.weigh(is_target):,} in "
            f"{name(board.entries[0].run.target)} and takes {report.weigh(~right & ~is_target):,} others"
        )
    else:
        findings.append(f"gets {report.weigh(~board.entries[0].right):,} wrong")
    return f"On the report half, {posts(report)} that had no say in the choice, it {'; it '.join(findings)}."


def baseline(board: Board, entry: Entry) -> str:
    """Accuracy alone flatters a model of a rare language."""
    sentence = f"{constant_answer(board.scale)} is {percent(entry.report.baseline)} accurate"
    if entry.report.metric == "F1":
        sentence += f", and this run {percent(entry.report.accuracy)}. So rare a target is ranked by F1"
    return f"A{sentence[1:]}."


def names(entries: Sequence[Entry]) -> str:
    labels = [f"“{entry.label}”" if " " in entry.label else entry.label for entry in entries]
    if len(labels) > MOST_NAMED:
        labels[MOST_NAMED - 1 :] = [f"{len(labels) - MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))


def _lack(board: Board) -> str:
    run = board.entries[0].run
    if not board.has_truth:
        return "truth.parquet deleted" if run.truth_fingerprint else "no truth"
    return "too little truth" + (f" in {name(run.target)}" if board.scale.one_target else "")
