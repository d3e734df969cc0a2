"""Say in sentences which run won and why, and refuse to name a winner where the evidence supports none.

`leaderboard` does the ranking. A `Board` is a leaderboard of runs that were scored on the same held-out
posts, the *truth*. The truth is split into a *selection half*, which picks the best run, and a *report half*,
which gives the scores to quote. The commands `pin` and `export` call `best_run` when the user names no run.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import PurePath

from experiments.command import say
from experiments.compare.leaderboard import Board, Entry, rank
from experiments.compare.metrics import TruthSet, gap, p_clause, percent, score
from experiments.records import Run
from tweetlang.languages import ALL, name
from tweetlang.runtime.errors import TweetlangError

MOST_NAMED = 3  # a sentence names this many runs, and counts the rest

_VERBS = {"worse": "beats", "tie": "ties with"}  # by the other run's standing against the winner
_VERBS |= {"unclear": "is not significantly different from", "better": "is beaten by"}


def best_run(runs: Sequence[Run]) -> Run:
    """Return the winner among a sweep's runs and print why it won. Raise if there is no sound winner."""
    boards = rank(runs)
    if reason := objection(boards):
        raise TweetlangError(reason)
    say(explanation(boards[0]))
    return boards[0].entries[0].run


def select_score(run: Run) -> float:
    """Return the run's score on the selection half, which is what a search maximises."""
    (board,) = rank([run])
    if board.winner is None:
        raise TweetlangError(explanation(board))
    return board.winner.select


def against_best(entry: Entry) -> str:
    """Describe an entry's result against the winner, such as "worse, p = 0.01"."""
    return entry.standing + (f", {p_clause(entry.difference.p)}" if entry.difference else "")


def posts(truth: TruthSet) -> str:
    """Count the posts in words, and also the distinct ones if some are copies."""
    total, distinct = truth.rows.sum(), truth.distinct
    return f"{total:,} posts" + ("" if distinct == total else f" ({distinct:,} distinct)")


def constant_answer(truth: TruthSet) -> str:
    """Describe the majority-class baseline, such as "always answering no"."""
    answer = truth.commonest
    return f"always answering {name(answer) if isinstance(answer, str) else 'yes' if answer else 'no'}"


def heading(board: Board) -> str:
    """Name the language to recognise and the truth, and say which runs learned from generated posts."""
    run = board.entries[0].run
    gold = f", from {PurePath(path).name}" if (path := run.path("eval.gold")) else ""
    truth = f"Truth is {run.tags['truth']}{gold}." if run.truth_fingerprint else "There is no truth."
    demos = [entry for entry in board.entries if entry.run.synthetic]
    who = "" if len(demos) == len(board.entries) else f"{names(demos)}: "
    demo = f" {who}Trained on the synthetic demo corpus." if demos else ""
    task = "Every language" if run.target == ALL else f"{name(run.target)} or not"
    return f"{task}. {truth}{demo}"


def headline(board: Board) -> str:
    """Say in one sentence which run to take."""
    winner, run = board.winner, board.entries[0].run
    if winner is None:
        lack = "truth.parquet deleted" if run.truth_fingerprint else "no truth"
        if board.has_truth:
            lack = "too little truth" + f" in {name(run.target)}" * board.truth.one_target
        return f"With {lack} there is no accuracy and no winner: agreement cannot tell which run is best."
    result = score(winner.report) + " on synthetic posts" * run.has_synthetic_truth
    who = f"The {'only' if len(board.members) == 1 else 'top'} run, {names([winner])},"
    if not winner.report.beats_baseline:
        return f"{who} is no more accurate than {constant_answer(board.truth)}. It {result}."
    if len(board.members) == 1:
        return f"{who} {result}."
    if board.standing("better"):
        return f"{who} {result}, but the two halves of the truth disagree on which run is best."
    return f"The winner is {names([winner])}: it {result}."


def reasons(board: Board) -> Iterator[str]:
    """Explain why the winner won and how it does on the report half, or else how to get a winner."""
    if (winner := board.winner) is None:
        if board.entries[0].run.truth_fingerprint and not board.has_truth:
            yield "Run the sweep again to restore it."
        else:
            yield "To get truth, run again with eval.gold=FILE (posts with text and lang), or label"
            yield "a random sample with `python -m experiments.review` and run again."
        return
    if winner.twins:
        yield f"{names(winner.twins)} gave the same model, so the config nearest the defaults is named."
    if board.tied:
        margin = gap(board.truth.metric, board.truth.margin)
        yield f"On the selection half it ties with {names(board.tied)}, to within {margin}."
        yield "A tie goes to the cheapest config, and then to the top score."
    if board.undecided:
        yield f"On the selection half it is not significantly different from {names(board.undecided)}."
    if any(entry.select > winner.select for entry in board.undecided):
        yield "A cheaper run wins only if there is enough truth to show that it is about as good."
    yield f"On the report half, {posts(board.report)} not used for the choice, it {_findings(board)}."
    constant = f"{constant_answer(board.truth)} is {percent(winner.report.baseline)} accurate"
    rare = f", and this run {percent(winner.report.accuracy)}. A target this rare is ranked by F1"
    yield f"For comparison, {constant}{rare * (winner.report.metric == 'F1')}."


def explanation(board: Board) -> str:
    """Return the whole paragraph on the winner."""
    return " ".join([headline(board), *reasons(board)])


def objection(boards: Sequence[Board]) -> str | None:
    """Return the reason why `pin` and `export` may not pick a run by themselves, or None if they may."""
    board, example = boards[0], boards[0].entries[0].run.id[:8]
    if len(boards) > 1:
        advice = f"See python -m experiments.compare, and name a run, such as {example}."
        return f"The latest sweep's runs differ in target or truth, so no one of them is best. {advice}"
    if board.winner is None:
        return f"{explanation(board)} Or name a run, such as {example}."
    if not board.winner.report.beats_baseline:
        return f"{explanation(board)} To take it all the same, name it: {example}."
    if better := board.standing("better"):
        halves = f"one picks {names([board.winner])}, and on the other {names(better[:1])} beats it"
        advice = f"Name the run that you want: {example} or {better[0].run.id[:8]}."
        return f"The two halves of the truth disagree: {halves}. {advice}"
    return None


def names(entries: Sequence[Entry]) -> str:
    """List the entries' labels for use in a sentence."""
    labels = [f"“{entry.label}”" if " " in entry.label else entry.label for entry in entries]
    if len(labels) > MOST_NAMED:
        labels[MOST_NAMED - 1 :] = [f"{len(labels) - MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))


def _findings(board: Board) -> str:
    """List how the winner compares with the other runs and the baselines, and count its errors."""
    findings = []
    for family, standing in product([board.entries, board.baselines], _VERBS):
        if entries := [entry for entry in family if entry.standing == standing]:
            findings.append(f"{_VERBS[standing]} {names(entries)}")
    truth, right = board.report, board.entries[0].right
    errors = f"gets {truth.weigh(~right):,} wrong"
    if truth.one_target:
        is_target, language = truth.answers.astype(bool), name(board.entries[0].run.target)
        found = f"{truth.weigh(right & is_target):,} of the {truth.weigh(is_target):,} in {language}"
        errors = f"finds {found} and wrongly accepts {truth.weigh(~right & ~is_target):,} others"
    return "; it ".join([*findings, errors])
