"""Render a comparison of training runs as one self-contained HTML file.

A `Board` is a leaderboard of runs that were scored on the same evaluation set, the *truth*. The truth is
split into a *selection half*, on which the best run is picked, and a *report half*, which gives the scores to
quote. The HTML file has a section for each board, with the tables from `summary`, the sentences from `winner`
and the plots from `charts`.

`board.truth` is the whole truth, and `board.report` is its report half, which has nothing to do with the HTML
report. An *entry* is one run on a board. `board.members` has an entry for every run, whereas `board.entries`
has one for each distinct model, with any winner first. `board.winner` is None if there is too little truth to
rank the runs. `truth.one_target` is true if the models answer yes or no for one language, and false if they
name each post's language.

A run corrects its noisy training labels in stages. A *verdict* is a statement of a post's language, by a
person or by a *judge*, such as a large language model that a run consults. Only a judge's verdicts are
counted here. *Agreement* is the share of its own training labels that a model predicts. A *sweep* is one
command that trains several runs, and a *swept key* is a setting that it varies.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import combinations

import numpy as np

from experiments.compare import charts, summary, winner
from experiments.compare.effects import effects
from experiments.compare.leaderboard import Board, compare_pairs
from experiments.compare.metrics import SIGNIFICANT, gap, p_value
from experiments.records import Sweep
from tweetlang.languages import name
from tweetlang.output.blocks import Block, Details, Figure, Heading, Paragraph, Span, Table, Text
from tweetlang.output.html import VIEWER_CSS, as_page

MOST_PAIRED = 12  # runs in the table of pairwise p-values
MOST_COMPARED = 3  # runs in the table of posts on which they differ
MOST_POSTS = 60  # rows of that table
LONGEST_POST = 600  # characters of a post that it shows


def render(boards: Sequence[Board], sweeps: Sequence[Sweep] = ()) -> str:
    """Return the HTML report, which has a section for each leaderboard."""
    title = "Which run is best?"
    about = "Language classifiers that tweetlang learned from posts’ own, often wrong, language labels."
    made = Paragraph(f"{about} Made {datetime.now(UTC):%Y-%m-%d %H:%M} UTC.", "note")
    blocks = [Heading(title, 1), made, *summary.alerts(boards, sweeps)]
    return as_page(title, blocks + [block for board in boards for block in _section(board)], VIEWER_CSS)


def _section(board: Board) -> Iterator[Block]:
    """Yield the whole section for one leaderboard."""
    # The second block of `opening` is the paragraph that names the winner.
    yield from [Heading(winner.heading(board)), summary.opening(board)[1], summary.leaderboard(board)]
    if board.winner:
        yield Paragraph(_method(board), "note")
        if curve := charts.by_verdicts(board):
            # `stage_basis` names the posts on which the stages are scored. It is "the report half", or "the
            # whole truth" if some run did not store its per-post results for each stage.
            yield Figure(f"What the verdicts bought, on {board.stage_basis}, with 95% intervals", curve)
        yield Figure(f"Each run’s {board.truth.metric} on the report half", charts.intervals(board))
    yield from [Heading("What this shows", 3), *summary.conclusions(board), *summary.by_language(board)]
    if board.winner and not board.truth.one_target:
        yield Figure("What the winner takes each language’s posts for, in %", charts.confusion(board))
    yield from (Heading("Time, speed and size", 3), summary.costs(board), Heading("Stage by stage", 3))
    rising = "Agreement rises whenever a label is flipped to match the model, so it never picks a winner."
    yield Figure(Span(f"{rising} Where lines meet, the winner is on top.", "small"), charts.by_stage(board))
    if board.winner and len(board.entries) > 1:
        yield from [*_effects(board), *_pairwise(board), *_disputed(board)]
    # End with a collapsed table of the params that all runs share, followed by each run's id.
    shared = sorted(set.intersection(*(set(entry.run.params.items()) for entry in board.members)))
    runs = {entry.label: entry.run for entry in board.members}
    shared += [(label, f"run {run.id} on data {run.tags['data_fingerprint']}") for label, run in runs.items()]
    rows = [[Span(cell, "name") for cell in row] for row in shared]
    yield Details("Settings in common, and the runs’ ids", [Table(["", ""], rows, (0, 1))])


def _method(board: Board) -> str:
    """Explain to the reader how the runs were ranked and tested."""
    truth = board.truth
    return (
        f"The truth is split in two. The selection half, {winner.count_posts(truth.half('select'))}, picks "
        "the winner and orders the other runs. The other scores come from the report half, so the choice "
        "does not inflate them. Copies of a post, and posts from one template, count once. The test is "
        f"{'a permutation test' if truth.metric == 'F1' else 'McNemar’s'}, paired by post and "
        f"Holm-corrected, at a level of {SIGNIFICANT}. “Tie” means that the difference is shown to be within "
        f"{gap(truth.metric, truth.margin)}, and “unclear” that there is too little truth to say."
    )


def _effects(board: Board) -> Iterator[Block]:
    """Tabulate how much each value of each swept key changed the score."""
    metric = board.truth.metric
    levels = (level for effect in effects(board) for level in effect.levels())
    rows: list[list[Text]] = [[Span(old, "name"), Span(new, "name"), *rest] for old, new, *rest in levels]
    if rows:
        yield Heading("The effect of each swept key", 3)
        change = "change, in points" if metric == "accuracy" else "change"
        yield Table(["from", "to", "pairs of runs", metric, change, "95% interval"], rows, (0, 1))
        note = "Each row averages the pairs of runs that differ in that setting alone, on the report half."
        yield Paragraph(f"{note} The intervals are not corrected for multiple comparisons.", "note")


def _pairwise(board: Board) -> Iterator[Block]:
    """Tabulate the p-value of each pair of top runs, as the lower triangle of a matrix."""
    top = board.entries[:MOST_PAIRED]
    # In each pair, the second run is ranked lower.
    pairs = list(combinations(top, 2))
    # Each row starts with the run's name, and gets a cell for each run that is ranked above it.
    rows = {entry: list[Text]([Span(f"{n}. {entry.label}", "name")]) for n, entry in enumerate(top, 1)}
    for (_, lower), difference in zip(pairs, compare_pairs(board.report, pairs), strict=True):
        rows[lower].append(Span(p_value(difference.p), "strong" if difference.p < SIGNIFICANT else ""))
    yield Heading("Pairwise p-values", 3)
    yield Table(["", *map(str, range(1, len(top)))], list(rows.values()))
    note = "Holm’s correction counts every pair here, and on the leaderboard only the pairs with the winner."
    yield Paragraph(f"The top {len(top)} runs on the report half. Pairs in bold differ. {note}", "note")


def _disputed(board: Board) -> Iterator[Block]:
    """List distinct truth posts that some top runs get right and others get wrong.

    Posts that split the top two runs come first, and then those on which the probabilities differ most.
    """
    top, truth = board.entries[:MOST_COMPARED], board.truth
    right = np.array([entry.right for entry in top])  # shape (runs, posts)
    # Find the row numbers of the disputed posts, and keep the first of each group of near-duplicates.
    disputed = np.flatnonzero(right.any(axis=0) & ~right.all(axis=0))
    found = disputed[np.sort(np.unique(truth.groups[disputed], return_index=True)[1])]
    # `entry.answers` is a table of the truth posts with that run's predictions.
    spread = np.ptp([entry.answers["probability"].to_numpy()[found] for entry in top], axis=0)  # max - min
    rows: list[list[Text]] = []
    # `lexsort` sorts by its last key first, and False comes before True.
    for row in found[np.lexsort([-spread, right[0, found] == right[1, found]])][:MOST_POSTS].tolist():
        answers = [entry.answers.row(row, named=True) for entry in top]
        text, lang = answers[0]["text"], answers[0]["lang"]
        rows.append([Span(text if len(text) <= LONGEST_POST else f"{text[:LONGEST_POST]}…", "post"), lang])
        for answer in answers:
            cell = f"{'' if truth.one_target else answer['predicted']} {answer['probability']:.3f}"
            rows[-1].append(Span(f"{cell} ✓", "good") if answer["right"] else Span(f"{cell} ✗", "bad"))
    yield Heading("Posts on which the top runs differ", 3)
    yield Paragraph(f"The top {len(top)} differ on {len(found):,} of all {truth.distinct:,} distinct posts.")
    if rows:
        event = f"that the post is {name(top[0].run.target)}" if truth.one_target else "of its answer"
        note = f"Runs are numbered as above. A figure is the probability {event}: ✓ right, ✗ wrong."
        yield Paragraph(note, "note")
        yield Table(["post", "truth", *(f"run {index + 1}" for index in range(len(top)))], rows, (0, 1))
