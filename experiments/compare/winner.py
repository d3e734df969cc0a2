"""Explain in sentences which run won and why, and refuse to name a winner if the evidence supports none.

`leaderboard` does the ranking. Its `Board` is a leaderboard of runs that were scored on the same evaluation
set, which is called the *truth*, and an `Entry` is one row. The truth is split into a *selection half*, on
which the winner is picked, and a *report half*, which gives the scores to quote. A model's *target* is the
one language that it recognises, or `all`.

`board.truth` is the whole truth, and `board.report` is its report half. `entry.select` and `entry.report` are
a run's scores on the two halves. `entry.standing` compares it with the winner on the report half: better,
worse, tie or unclear. `board.members` has an entry for every run, whereas `board.entries` has one for each
distinct model, with any winner first.

The commands `pin` (promote a model to production) and `export` call `best_run` when the user names no run.
They pass the runs of the latest *sweep*, which is one `python -m experiments.run` command.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import PurePath

from experiments.command import say
from experiments.compare.leaderboard import Board, Entry, rank
from experiments.compare.metrics import TruthSet, gap, p_clause, percent, score
from experiments.records import Run
from tweetlang.languages import ALL, name
from tweetlang.output.phrases import counted
from tweetlang.runtime.errors import TweetlangError

MOST_NAMED = 3  # a sentence names this many runs, and counts the rest

# Maps another run's result against the winner to the verb in "the winner ... that run".
_VERBS = {"worse": "beats", "tie": "ties with"}
_VERBS |= {"unclear": "is not significantly different from", "better": "is beaten by"}


def best_run(runs: Sequence[Run]) -> Run:
    """Return the winner among a sweep's runs and print why it won. Raise if there is no sound winner."""
    boards = rank(runs)
    if reason := objection(boards):
        raise TweetlangError(reason)
    say(explanation(boards[0]))
    return boards[0].entries[0].run


def select_score(run: Run) -> float:
    """Return the run's score on the selection half, which a hyperparameter search maximises."""
    (board,) = rank([run])
    if board.winner is None:
        raise TweetlangError(explanation(board))
    return board.winner.select


def against_best(entry: Entry) -> str:
    """Describe an entry's result against the winner, such as "worse, p = 0.01"."""
    return entry.standing + (f", {p_clause(entry.difference.p)}" if entry.difference else "")


def count_posts(truth: TruthSet) -> str:
    """Describe the set's size, as "500 posts" or, if some are near-duplicates, "500 posts (480 distinct)"."""
    total, distinct = truth.included.sum(), truth.distinct
    return f"{total:,} posts" + ("" if distinct == total else f" ({distinct:,} distinct)")


def constant_answer(truth: TruthSet) -> str:
    """Describe the majority-class baseline, such as "always answering no"."""
    answer = truth.commonest
    return f"always answering {name(answer) if isinstance(answer, str) else 'yes' if answer else 'no'}"


def heading(board: Board) -> str:
    """Name the task and the evaluation set, and say which runs were trained on the generated demo posts."""
    run = board.entries[0].run
    # `eval.gold` is the user's own file of labelled posts, if there is one.
    source = f", from {PurePath(path).name}" if (path := run.path("eval.gold")) else ""
    truth = f"Truth is {run.tags['truth']}{source}." if run.truth_fingerprint else "There is no truth."
    demos = [entry for entry in board.entries if entry.run.synthetic]
    who = "" if len(demos) == len(board.entries) else f"{names(demos)}: "
    demo = f" {who}Trained on the synthetic demo corpus." if demos else ""
    task = "Every language" if run.target == ALL else f"{name(run.target)} or not"
    return f"{task}. {truth}{demo}"


def headline(board: Board) -> str:
    """Say in one sentence which run to take, or why there is no winner."""
    winner, run = board.winner, board.entries[0].run
    if winner is None:
        # A `truth_fingerprint` shows that the run had truth, even if the file that held it is gone.
        lack = "truth.parquet deleted" if run.truth_fingerprint else "no truth"
        if board.has_truth:
            lack = f"too little truth in {name(run.target)}" if board.truth.one_target else "too little truth"
        # Agreement is the share of its own training labels that a model predicts.
        return f"With {lack} there is no accuracy and no winner: agreement cannot tell which run is best."
    result = score(winner.report) + (" on synthetic posts" if run.has_synthetic_truth else "")
    who = f"The {'only' if len(board.members) == 1 else 'top'} run, {names([winner])},"
    # This baseline is the majority class, and not one of the existing detectors in `board.baselines`.
    if not winner.report.beats_baseline:
        return f"{who} is no more accurate than {constant_answer(board.truth)}. It {result}."
    if len(board.members) == 1:
        return f"{who} {result}."
    if board.with_standing("better"):
        return f"{who} {result}, but the two halves of the truth disagree on which run is best."
    return f"The winner is {names([winner])}: it {result}."


def reasons(board: Board) -> Iterator[str]:
    """Explain why the winner won and how it does on the report half, or else how to get a winner.

    The caller joins the pieces with spaces into one paragraph.
    """
    if (winner := board.winner) is None:
        if board.entries[0].run.truth_fingerprint and not board.has_truth:
            yield "Run the sweep again to restore it."
        else:
            yield "To get truth, run again with eval.gold=FILE (posts with text and lang), or label"
            yield "a random sample with `python -m experiments.review` and run again."
        return
    # `twins` are the other runs that gave an identical model. `tied` holds the runs that the selection half
    # shows to be about as good, and `undecided` those for which it has too few posts to tell.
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
    yield f"On the report half, {count_posts(board.report)} not used for the choice, it {_findings(board)}."
    constant = f"{constant_answer(board.truth)} is {percent(winner.report.baseline)} accurate"
    f1_note = f", and this run {percent(winner.report.accuracy)}. A target this rare is ranked by F1"
    yield f"For comparison, {constant}{f1_note if winner.report.metric == 'F1' else ''}."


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
    if better := board.with_standing("better"):
        halves = f"one picks {names([board.winner])}, and on the other {names(better[:1])} beats it"
        advice = f"Name the run that you want: {example} or {better[0].run.id[:8]}."
        return f"The two halves of the truth disagree: {halves}. {advice}"
    return None


def names(entries: Sequence[Entry]) -> str:
    """Join the entries' labels for use in a sentence, as "a, b and c" or "a, b and 5 more"."""
    labels = [f"“{entry.label}”" if " " in entry.label else entry.label for entry in entries]
    if len(labels) > MOST_NAMED:
        labels[MOST_NAMED - 1 :] = [f"{len(labels) - MOST_NAMED + 1} more"]
    return f"{', '.join(labels[:-1])} and {labels[-1]}" if len(labels) > 1 else "".join(labels)


def _findings(board: Board) -> str:
    """List how the winner compares with the other runs and with existing detectors, and count its errors."""
    findings = []
    for family, standing in product([board.entries, board.baselines], _VERBS):
        if entries := [entry for entry in family if entry.standing == standing]:
            findings.append(f"{_VERBS[standing]} {names(entries)}")
    truth, right = board.report, board.entries[0].right
    # `weigh` counts the posts of a mask, with each group of near-duplicates as one post.
    errors = f"gets {truth.weigh(~right):,} wrong"
    if truth.one_target:
        is_target, language = truth.labels.astype(bool), name(board.entries[0].run.target)
        found = f"{truth.weigh(right & is_target):,} of the {truth.weigh(is_target):,} in {language}"
        errors = f"finds {found} and wrongly accepts {counted(truth.weigh(~right & ~is_target), 'other')}"
    return "; it ".join([*findings, errors])
