"""What a sweep teaches: which keys and which stage made the difference, and what to try next."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from pathlib import Path

from experiments.compare.differences import departures, spell
from experiments.compare.effects import Effect
from experiments.compare.figures import figure, gap, gap_interval
from experiments.compare.leaderboard import Board
from experiments.records import Run
from experiments.schema import DEFAULTS, PATH_KEYS, TYPES

STAGES = {"prefilter": "the prefilter", "mixture": "the mixture", "round": "the top-k rounds"}
TRIALS = {  # for each stage, its keys in the order in which to try them, with values
    "prefilter": {"prefilter.rule": ["none", "script", "mined"]},
    "mixture": {
        "mixture.corpus_share": ["0.1", "0.4", "0.8"],
        "mixture.iterations": ["1", "4", "8"],
        "mixture.code_trust": ["0.4", "0.7", "1"],
        "mixture.borrowing": ["0.03", "0.1", "0.2"],
        "mixture.target_weight": ["1", "2", "4"],
    },
    "round": {"relabel.top_k": ["100", "400", "1600"], "relabel.ranking": ["in_sample", "out_of_fold"]},
    "classifier": {"features.max_n": ["3", "4", "5"], "train.passes": ["1", "2"]},
}


@dataclass
class Gain:
    """The winner's score before and after a stage, as its run logged them."""

    stage: str  # a key of STAGES
    before: float
    after: float


def lessons(board: Board, effects: list[Effect]) -> list[str]:
    sentences = [_of_key(board, effect) for effect in effects]
    metric = board.scale.metric
    if gain := greatest_gain(board):
        change = f"{metric} went from {figure(metric, gain.before)} to {figure(metric, gain.after)}"
        sentences.append(f"Of the winner’s stages, {STAGES[gain.stage]} gained most: {change}.")
    else:
        sentences.append(f"None of the winner’s stages gained more than {gap(metric, board.scale.margin)}.")
    return sentences


def greatest_gain(board: Board) -> Gain | None:
    """The stage that raised the winner's score most, if any did by more than the margin."""
    table = board.entries[0].run.table("evaluations.csv")
    ends = {
        stage.split()[0]: score for stage, score in table.select("stage", board.scale.metric.lower()).rows()
    }
    gains = [
        Gain(*each) for each in zip(list(ends)[1:], ends.values(), list(ends.values())[1:], strict=False)
    ]
    gains = [gain for gain in gains if gain.stage in STAGES and gain.after - gain.before > board.scale.margin]
    return max(gains, key=lambda gain: gain.after - gain.before, default=None)


def next_sweep(board: Board) -> str | None:
    """The command that varies the winner in one more key. It follows any that this sweep tried."""
    run, gain = board.entries[0].run, greatest_gain(board)
    trials = (TRIALS[gain.stage] if gain else {}) | TRIALS["classifier"]
    if all(entry.run.params["mixture.enabled"] == "False" for entry in board.entries):
        trials = {"mixture.enabled": ["false", "true"]} | trials
    keys = list(trials)
    done = [place for place, key in enumerate(keys) if key in board.columns]
    if not (left := keys[max(done, default=-1) + 1 :]):
        return None
    key, current = left[0], _as_typed(left[0], run.params.get(left[0], str(DEFAULTS[left[0]])))
    is_listed = any(_is_same(key, value, current) for value in trials[key])
    values = trials[key] if is_listed else [current, *trials[key]]
    return shlex.join(
        ["python", "-m", "experiments.run", "-m", f"{key}={','.join(values)}", *_repeat(run, key)]
    )


def _of_key(board: Board, effect: Effect) -> str:
    metric, name = board.scale.metric, " with ".join(effect.keys)
    if effect.outcome == "matters":
        better, worse = (spell(entry.choices, effect.keys) for entry in effect.between)
        others = [key for key in board.columns if key not in effect.keys]
        where = f", with {spell(effect.between[0].choices, others)}" if others else ""
        size = f"{gap(metric, effect.widest.change)} (95% interval {gap_interval(metric, effect.widest)})"
        return f"{name} matters: {better} beats {worse} by {size}{where}."
    posts = f"{effect.most_posts:,} of {board.scale.distinct:,} distinct posts"
    bound = f"{gap(metric, effect.widest.bound)} (95% bound)"
    if effect.outcome == "none":
        return f"{name} made no difference: it changes {posts}, and is worth at most {bound}."
    return (
        f"{name} made no difference that this truth can show: it changes {posts}, but may be worth {bound}."
    )


def _is_same(key: str, first: str, second: str) -> bool:
    return float(first) == float(second) if TYPES[key] in (int, float) else first == second


def _repeat(run: Run, but_for: str) -> list[str]:
    """The overrides that give this run, whatever presets or folders of configs it was made with."""
    values = {key: _as_typed(key, value) for key, value in departures(run).items() if key != but_for}
    reviews = Path(run.params["data.reviews"])
    if reviews.name == DEFAULTS["data.reviews"] and (reviews.parent == Path.cwd() or not reviews.exists()):
        values.pop("data.reviews", None)
    return [f"{key}={value}" for key, value in values.items()]


def _as_typed(key: str, stored: str) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    if stored == "None":
        return "null"
    if TYPES[key] is not str:
        return stored.lower()
    if key in PATH_KEYS and Path(stored).is_relative_to(Path.cwd()):
        stored = str(Path(stored).relative_to(Path.cwd()))
    needs_quotes = not stored or "," in stored or stored[0] in "'\""
    return QuotedString(stored, Quote.double).with_quotes() if needs_quotes else stored
