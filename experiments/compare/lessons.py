"""What a sweep shows: which keys and which stage made the difference, and what the verdicts bought."""

from __future__ import annotations

from itertools import pairwise

from experiments.compare.effects import effects
from experiments.compare.leaderboard import Board
from experiments.compare.number_format import figure, gap
from tweetlang.output.phrases import counted
from tweetlang.settings import MODEL

_STAGES = {"prefilter": "the prefilter", "mixture": "the mixture", "round": "the rounds"}
_BUDGET = {"relabel.top_k", "relabel.rounds"}
_HUNDRED = 100
_TEACH = "answer the Teach queue of `python -m experiments.review`, and run the sweep again"


def lessons(board: Board) -> list[str]:
    sentences, idle = [], set(board.columns)
    for effect in effects(board):
        sentence, matters = effect.finding()
        sentences.append(sentence)
        idle -= set(effect.keys if matters else [])
    gains = [*_last_hundred(board), _best_stage(board)] if board.winner else []
    return [*sentences, *gains, *_what_would_help(board, idle)]


def _best_stage(board: Board) -> str:
    """The stage that raised the winner's score most, if any did by more than the margin."""
    metric, margin = board.scale.metric, board.scale.margin
    scores = board.entries[0].stages.select("stage", metric.lower()).rows()
    ends = {stage.split()[0]: score for stage, score in scores}
    gains = [(end - start, stage, start) for (_, start), (stage, end) in pairwise(ends.items())]
    gain, stage, start = max((each for each in gains if each[1] in _STAGES), default=(0, "", 0))
    if gain <= margin:
        return f"None of the winner’s stages gained more than {gap(metric, margin)}."
    rise = f"{metric} went from {figure(metric, start)} to {figure(metric, ends[stage])}"
    return f"Of the winner’s stages, {_STAGES[stage]} gained most: {rise}."


def _last_hundred(board: Board) -> list[str]:
    """Of the run that asked most, over as many of its last rounds as hold a hundred verdicts."""
    entry, metric = max(board.entries, key=lambda entry: entry.run.verdicts), board.scale.metric
    points = entry.by_verdicts().select("verdicts", metric.lower()).rows()
    if len(points) < 2:
        return []
    (_, first), (most, last) = points[0], points[-1]
    start, before = max((each for each in points if each[0] <= most - _HUNDRED), default=points[0])
    rise = f"took {metric} from {figure(metric, first)} to {figure(metric, last)}"
    sentence = f"The rounds of {entry.label}, with {counted(most, 'verdict')}, {rise}."
    if most >= _HUNDRED:
        rate = f"at the average rate from {start:,} verdicts to {most:,}"
        sentence += (
            f" The last hundred bought {gap(metric, _HUNDRED * (last - before) / (most - start))}, {rate}."
        )
    return [sentence]


def _what_would_help(board: Board, idle: set[str]) -> list[str]:
    """Where the size of the rounds was swept to no effect, or every run gave the same answers."""
    are_same = board.winner and len({entry.right.tobytes() for entry in board.entries}) == 1
    if len(board.entries) < 2 or not (are_same or _BUDGET & idle):
        return []
    same = ["The runs gave the same answer on every truth post."] if are_same else []
    if any(entry.run.judge != MODEL for entry in board.entries):
        return [f"{each} To teach them what the judge did not, {_TEACH}." for each in same]
    why = "With relabel.judge=model, a round only flips labels to what the model already believes."
    how = f"To make the rounds count, give a judge (relabel.judge=FIELD or FILE.py:FUNCTION), or {_TEACH}."
    return [" ".join([*same, why, how])]
