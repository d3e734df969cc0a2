"""The comparison as one HTML file that needs nothing else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import combinations

import numpy as np

from experiments.compare import charts, number_format, summary, winner
from experiments.compare.effects import effects
from experiments.compare.leaderboard import Board, corrected
from experiments.compare.metrics import SIGNIFICANT
from experiments.records import Sweep
from tweetlang.languages import name
from tweetlang.output.blocks import Block, Details, Figure, Heading, Paragraph, Span, Table, Text
from tweetlang.output.html import as_page

MOST_PAIRED = 12
TOP_RUNS = 3
MOST_POSTS = 60
LONGEST_POST = 600

_TITLE = "Which run is best?"
_CSS = """
.name { overflow-wrap: anywhere; } td:has(.name) { min-width: 6em; } .lead { font-weight: 600; }
figure { display: inline-block; max-width: 100%; margin-right: 1rem; vertical-align: top; }
svg { height: auto; }
@media (max-width: 44rem) { /* as in MLflow's viewer */
  body { padding: .5rem; font-size: 13px; } figure { margin-right: 0; }
  td.number:has(+ td) { white-space: normal; }
  table, th, .small { font-size: 11px; } th, td { padding: .2rem; } td:has(.post) { width: 45%; }
}"""


def render(boards: Sequence[Board], sweeps: Sequence[Sweep] = ()) -> str:
    about = "Language classifiers that tweetlang learned from posts’ own, often wrong, language labels."
    made = Paragraph(f"{about} Made {datetime.now(UTC):%Y-%m-%d %H:%M} UTC.", "note")
    blocks = [Heading(_TITLE, 1), made, *summary.alerts(boards, sweeps)]
    return as_page(_TITLE, blocks + [block for board in boards for block in _section(board)], _CSS)


def _section(board: Board) -> Iterator[Block]:
    yield Heading(winner.heading(board))
    yield from summary.opening(board)[1:]
    yield summary.leaderboard(board)
    if board.winner:
        yield Paragraph(_method(board), "note")
        if curve := charts.by_verdicts(board):
            yield Figure("What the verdicts bought, round by round, with 95% intervals", curve)
        yield Figure(f"Each run’s {board.scale.metric} on the report half", charts.intervals(board))
    yield Heading("What this shows", 3)
    yield from summary.conclusions(board)
    yield from summary.by_language(board)
    yield Heading("Stage by stage", 3)
    rising = "Agreement rises whenever a label is flipped to match the model, so it never picks a winner."
    yield Figure(
        Span(f"{rising} Where lines coincide, the higher run is on top.", "small"), charts.by_stage(board)
    )
    if board.winner and len(board.entries) > 1:
        yield from [*_effects(board), *_pairwise(board), *_disputed(board)]
    shared = sorted(set.intersection(*(set(entry.run.params.items()) for entry in board.entries)))
    ids = [
        (each.label, f"run {each.run.id} on data {each.run.tags['data_fingerprint']}")
        for each in board.entries
    ]
    rows = [[Span(cell, "name") for cell in row] for row in shared + ids]
    yield Details("Settings in common, and the runs’ ids", [Table(["", ""], rows, (0, 1))])


def _method(board: Board) -> str:
    scale = board.scale
    return (
        f"The truth is split in two. The select half, {winner.posts(scale.half('select'))}, picks the winner "
        "and orders the rest. The other figures come from the report half, so the choice does not flatter "
        "them. Copies of a post, and one template’s posts, count once. The test is "
        f"{'a permutation test' if scale.metric == 'F1' else 'McNemar’s'}, paired by post and "
        f"Holm-corrected; below {SIGNIFICANT} counts as a difference. A tie is shown to be within "
        f"{number_format.gap(scale.metric, scale.margin)}; “unclear” means too little truth to say. "
        "Time depends on what was cached."
    )


def _effects(board: Board) -> Iterator[Block]:
    metric = board.scale.metric
    levels = (level for effect in effects(board) for level in effect.levels())
    rows: list[list[Text]] = [[Span(old, "name"), Span(new, "name"), *rest] for old, new, *rest in levels]
    if rows:
        yield Heading("The effect of each swept key", 3)
        change = "change, in points" if metric == "accuracy" else "change"
        yield Table(["from", "to", "pairs of runs", metric, change, "95% interval"], rows, (0, 1))
        yield Paragraph(
            "On the whole truth, post by post. Each row pools the pairs of runs that differ in that setting "
            "alone. These intervals are not corrected for being several.",
            "note",
        )


def _pairwise(board: Board) -> Iterator[Block]:
    top = board.entries[:MOST_PAIRED]
    pairs = list(combinations(top, 2))
    rows: dict[object, list[Text]] = {
        each: [Span(f"{n}. {each.label}", "name")] for n, each in enumerate(top, 1)
    }
    for (_, lower), difference in zip(pairs, corrected(board.scale.half("report"), pairs), strict=True):
        rows[lower].append(
            Span(number_format.p_value(difference.p), "strong" if difference.p < SIGNIFICANT else "")
        )
    yield Heading("Pairwise p-values", 3)
    yield Table(["", *map(str, range(1, len(top)))], list(rows.values()))
    yield Paragraph(
        f"The top {len(top)} runs, on the report half; pairs in bold differ. Holm’s correction here counts "
        "every pair shown, and the leaderboard’s only the pairs with the best run.",
        "note",
    )


def _disputed(board: Board) -> Iterator[Block]:
    """Distinct truth posts: first those that split the top two, and of those the most disputed."""
    top, scale = board.entries[:TOP_RUNS], board.scale
    differing = np.flatnonzero(np.ptp([entry.right.astype(int) for entry in top], axis=0))
    found = differing[np.sort(np.unique(scale.groups[differing], return_index=True)[1])]
    spread = np.ptp([entry.answers["probability"].to_numpy()[found] for entry in top], axis=0)
    rows: list[list[Text]] = []
    for row in found[np.lexsort([-spread, top[0].right[found] == top[1].right[found]])][:MOST_POSTS].tolist():
        answers = [entry.answers.row(row, named=True) for entry in top]
        text = answers[0]["text"]
        rows.append(
            [Span(text[:LONGEST_POST] + "…" * (len(text) > LONGEST_POST), "post"), answers[0]["lang"]]
        )
        for each in answers:
            said = f"{'' if scale.one_target else each['predicted']} {each['probability']:.3f}"
            rows[-1].append(Span(f"{said} ✓", "good") if each["right"] else Span(f"{said} ✗", "bad"))
    yield Heading("Posts on which the top runs differ", 3)
    yield Paragraph(
        f"The top {len(top)} differ on {len(found):,} of {scale.distinct:,} distinct truth posts."
    )
    if rows:
        event = f"that the post is {name(top[0].run.target)}" if scale.one_target else "of its answer"
        yield Paragraph(f"A figure is the run’s probability {event}: ✓ right, ✗ wrong.", "note")
        yield Table(["post", "truth", *(f"run {place + 1}" for place in range(len(top)))], rows, (0, 1))
