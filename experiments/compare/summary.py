"""Build the tables and paragraphs of a comparison that the terminal, MLflow and the HTML report share.

A `Board` is a leaderboard of runs that were scored on the same held-out posts, the *truth*. The truth is
split into a *selection half*, which picks the best run, and a *report half*, which gives the scores to quote.
`board.truth` is the whole truth, and `board.report` is its report half. Their `representatives` are the row
numbers of one post from each group of near-duplicates. `one_target` is true if the models answer yes or no
for one language, and false if they name each post's language.

An `Entry` is one row of a board, and its *twins* are other runs that gave an identical model. `entry.select`
and `entry.report` are its scores on the two halves, and `entry.answers` is a table of the truth posts with
its predictions. If there is too little truth, `board.winner` is None and the tables show *agreement*, the
share of its own training labels that a model predicts.

A run corrects its noisy training labels, and may use verdicts to do so. A *verdict* is a statement of a
post's language, by a person or by a *judge*, such as a large language model that a run consults. Only a
judge's verdicts are counted here.

A *sweep* is one `python -m experiments.run` command, and each config that it trains is a *job*. A *baseline*
is an existing language detector that is listed for comparison.
"""

from collections.abc import Iterator, Sequence

from experiments.compare import winner
from experiments.compare.differences import as_typed
from experiments.compare.effects import findings
from experiments.compare.leaderboard import Board, Entry
from experiments.compare.metrics import figure, interval, percent
from experiments.records import Sweep
from tweetlang.evaluation.measure import macro_f1, per_language
from tweetlang.languages import name
from tweetlang.output import terminal
from tweetlang.output.blocks import Block, Items, Paragraph, Span, Table, Text

MOST_LANGUAGES = 15  # the table by language folds the rest away

_UNFINISHED = {"killed": "was stopped", "running": "is still running"}
_TEXT_COLUMNS = ("run", "against the best", "same model", "what differs")


def as_text(boards: Sequence[Board], sweeps: Sequence[Sweep] = ()) -> str:
    """Render the whole comparison for the terminal."""
    blocks = list(alerts(boards, sweeps))
    for board in boards:
        blocks += [*opening(board), leaderboard(board), costs(board), *by_language(board)]
        blocks += conclusions(board)
    return terminal.as_text(blocks, width=None)


def alerts(boards: Sequence[Board], sweeps: Sequence[Sweep]) -> Iterator[Block]:
    """Warn of jobs that gave no run, of keys that had no effect, and of runs that cannot be compared."""
    for sweep in sweeps:
        jobs, finished, failed = len(sweep.jobs), len(sweep.runs), len(sweep.failed)
        if state := _UNFINISHED.get(sweep.status):
            yield Paragraph(f"Sweep {sweep.id} {state}: {finished} of {jobs} jobs finished.", "warning")
        elif deleted := jobs - finished - failed:
            yield Paragraph(f"Deleted since the sweep: {deleted} of its {jobs} runs.", "warning")
        if failed:
            yield Paragraph(f"{failed} of {jobs} jobs failed. Only the others are ranked.", "warning")
            yield Items([f"{job} failed: {error}" for job, error in sweep.failed])
        yield from (Paragraph(warning, "warning") for warning in sweep.warnings)
    if len(boards) > 1:
        yield Paragraph("These runs differ in target or truth, so they are ranked apart.", "warning")


def opening(board: Board) -> list[Block]:
    """Return the paragraph that names the task and the truth, and the one that names the winner."""
    return [Paragraph(winner.heading(board)), Paragraph(winner.headline(board), "lead")]


def conclusions(board: Board) -> list[Block]:
    """Return the reasons for the winner, the findings, and the command that puts the winner in production."""
    blocks: list[Block] = [Paragraph(" ".join(winner.reasons(board))), Items(list(findings(board)))]
    # An objection is a reason not to pick a run automatically, such as too little truth.
    if not winner.objection([board]):
        command = Span(f"python -m experiments.pin {board.entries[0].run.id[:8]}", "command")
        blocks.append(Paragraph(["Pin the winner: ", command]))
    return blocks


def leaderboard(board: Board) -> Table:
    """Tabulate the quality of each distinct model, followed by the baselines."""
    rows = []
    for entry in [*board.entries, *board.baselines]:
        row: dict[str, Text] = {"run": Span(entry.label, "name")}
        if board.winner:
            report = entry.report
            row["selection"] = figure(report.metric, entry.select)
            score = Span(figure(report.metric, report.value), "strong")
            row[f"{report.metric} (95% interval)"] = score, Span(f" ({interval(report)})", "small")
            row |= other_figures(board, entry) | {"against the best": winner.against_best(entry)}
        else:
            row["agreement"] = percent(entry.run.metrics["agreement"])
        twins = ", ".join(twin.label for twin in entry.twins)
        rows.append(row | label_figures(entry) | {"same model": twins})
    return _table(rows)


def costs(board: Board) -> Table:
    """Tabulate what each run did to the labels, and its time, speed and size."""
    rows = []
    for entry in (each for first in board.entries for each in [first, *first.twins]):
        run = entry.run
        row: dict[str, Text] = {"run": Span(entry.label, "name"), "id": run.id[:8]}
        seconds = (run.info.end_time - run.info.start_time) / 1000
        row |= {"time": f"{seconds:.1f} s", "labels changed": f"{run.metrics['labels_changed']:,.0f}"}
        if "model_mb" in run.metrics:
            row["posts/s"] = f"{run.metrics['posts_per_second']:,.0f}"
            row["model MB"] = f"{run.metrics['model_mb']:.1f}"
        if any(each.twins for each in board.entries):  # the leaderboard has no row for a twin
            row |= label_figures(entry)
        # Spell out the settings that differ between the runs, unless the runs' names already show them all.
        if not board.names_say_all:
            row["what differs"] = Span(as_typed(entry.choices, board.columns), "name")
        rows.append(row)
    return _table(rows)


def other_figures(board: Board, entry: Entry) -> dict[str, str]:
    """Return the secondary scores on the report half, keyed by their column titles.

    The main accuracy counts close relatives, such as Croatian and Serbian, as one language. "relatives apart"
    is the accuracy when they must be told apart. It is shown only if that changes some run's results. It
    comes from the column `right_apart`, the stricter version of the column `right`.
    """
    if board.truth.one_target:
        return {"accuracy": percent(entry.report.accuracy)} if board.truth.metric == "F1" else {}
    posts = entry.answers[board.report.representatives]
    figures = {"macro-F1": figure("F1", macro_f1(posts["lang"], posts["predicted"]))}
    tables = [each.answers for each in [*board.entries, *board.baselines] if "right_apart" in each.answers]
    if "right_apart" in entry.answers and any((one["right_apart"] != one["right"]).any() for one in tables):
        figures["relatives apart"] = percent(board.report.value(entry.answers["right_apart"]))
    return figures


def label_figures(entry: Entry) -> dict[str, str]:
    """Return the verdicts that a run asked for, and the accuracy of its corrected labels if that is known."""
    run, figures = entry.run, {}
    if run.verdicts:
        figures["verdicts"] = f"{run.verdicts:,}" if run.uses_judge else f"{run.verdicts:,} not used"
    if run.label_accuracy is not None:
        figures["labels right"] = percent(run.label_accuracy)
    return figures


def by_language(board: Board) -> list[Block]:
    """Tabulate the winner's scores by language. Both halves are used, as most languages have few posts."""
    if board.winner is None or board.truth.one_target:
        return []
    posts = board.winner.answers[board.truth.representatives]
    rows = []
    for code, count, *shares in per_language(posts["lang"], posts["predicted"]).rows():
        rows.append([f"{name(code)} ({code})", f"{count:,}", *(f"{share:.3f}" for share in shares)])
    table = Table(["language", "posts", "precision", "recall", "F1"], rows, (0,), MOST_LANGUAGES, "languages")
    return [Paragraph(f"By language, {board.winner.label} on the whole truth:"), table]


def _table(rows: list[dict[str, Text]]) -> Table:
    """Make a table with a column for each title that has a value in some row."""
    titles = list(dict.fromkeys(title for row in rows for title, cell in row.items() if cell))
    text_columns = [index for index, title in enumerate(titles) if title in _TEXT_COLUMNS]
    return Table(titles, [[row.get(title, "") for title in titles] for row in rows], text_columns)
