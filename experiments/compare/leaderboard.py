"""Rank runs that were scored on the same posts, and pick a winner.

The *truth* is the held-out set of posts whose languages are known. It is split in two. The *selection half*
picks the winner. The *report half* gives every figure that is shown, so that picking the best of many runs
does not inflate its score. Among runs that are shown to be about as good, the cheapest wins.
docs/comparing.md states the rules in full.

A *baseline* is an existing detector that is listed for comparison, and never wins. *Verdicts* are the answers
that a run got from its *judge*, a labelling function or language model that may charge for each.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from experiments.compare.differences import differences
from experiments.compare.metrics import SIGNIFICANT, Difference, Score, TruthSet
from experiments.records.runs import MODEL_TAG, Run
from experiments.schema import DEFAULTS
from tweetlang.evaluation import RIGHT_AFTER, stats

LETTERS_PER_POST, WORDS_PER_POST = 80, 15  # typical of a tweet


@dataclass(eq=False)
class Entry:
    """A run or a baseline on a leaderboard. The fields from `right` on are set only if there is a winner."""

    run: Run
    label: str
    answers: pl.DataFrame  # the run's truth.parquet, or an empty frame
    choices: dict[str, str] = field(default_factory=dict)  # its values of the keys that differ on its board
    twins: list[Entry] = field(default_factory=list)  # runs with an identical model; they share its row
    right: NDArray[np.bool_] = field(init=False, repr=False)  # whether it is right, for each truth post
    select: float = field(init=False, repr=False)  # its score on the selection half
    report: Score = field(init=False, repr=False)  # its score on the report half
    standing: str = "best"  # or its result against the winner on the report half, from `standing`
    difference: Difference | None = None  # its score minus the winner's, on the report half

    @property
    def model(self) -> str:
        """A value that is equal for runs whose model files are identical."""
        return self.run.tags.get(MODEL_TAG, self.run.id)


@dataclass(eq=False)
class Board:
    """A leaderboard of runs with the same target language and truth. Any winner is its first entry."""

    entries: list[Entry]  # one for each distinct model
    members: list[Entry]  # one for each run, in the order of the jobs
    columns: dict[str, list[str]]  # each key that differs, with its value in each member
    baselines: list[Entry]
    winner: Entry | None = None
    tied: list[Entry] = field(default_factory=list)  # as good as the leader on the selection half
    undecided: list[Entry] = field(default_factory=list)  # that half is too small to tell if they tie

    @property
    def names_say_all(self) -> bool:
        """Whether the runs' names show everything that differs between them, as they do within one sweep."""
        # A name shows a choice as the last part of its key and its value, as `top_k=100` shows
        # `relabel.top_k`.
        choices = ((entry.label, *choice) for entry in self.members for choice in entry.choices.items())
        return all(f"{key.rpartition('.')[2]}={value} " in f"{label} " for label, key, value in choices)

    @property
    def has_truth(self) -> bool:
        """Whether the runs' answers for the truth posts are at hand."""
        return not self.entries[0].answers.is_empty()

    @cached_property
    def truth(self) -> TruthSet:
        """The whole truth, with the metric by which these runs are ranked."""
        return TruthSet.of(self.entries[0].answers)

    @cached_property
    def report(self) -> TruthSet:
        """The report half of the truth."""
        return self.truth.half("report")

    @property
    def stage_basis(self) -> str:
        """The posts that `stages` scores, in words. Runs before format 3 logged only overall scores."""
        # A column named `RIGHT_AFTER` plus a stage's name says which posts the model got right after that
        # stage. Without such columns, a stage cannot be scored on one half.
        is_stored = all(any(RIGHT_AFTER in name for name in each.answers.columns) for each in self.members)
        return "the report half" if is_stored else "the whole truth"

    def stages(self, entry: Entry) -> pl.DataFrame:
        """Return the metrics after each training stage, with the `score` and its interval `low` to `high`."""
        table = entry.run.table("evaluations.csv")
        if self.winner is None:
            return table
        if self.stage_basis == "the whole truth":
            return table.with_columns(**dict.fromkeys(["score", "low", "high"], self.truth.metric.lower()))
        scores = [self.report.score(entry.answers[RIGHT_AFTER + stage]) for stage in table["stage"]]
        return table.hstack(pl.DataFrame(scores).select("low", "high", score="value"))

    def by_verdicts(self, entry: Entry) -> pl.DataFrame:
        """Return the last row of `stages` for each number of verdicts spent."""
        table = self.stages(entry)
        spent = pl.col("verdicts").fill_null(0).cast(int) if "verdicts" in table else pl.lit(0)
        return table.with_columns(verdicts=spent).unique("verdicts", keep="last", maintain_order=True)

    def standing(self, which: str) -> list[Entry]:
        """Return the entries that have this standing against the winner."""
        return [entry for entry in self.entries if entry.standing == which]


def rank(runs: Sequence[Run], baselines: Sequence[Run] = ()) -> list[Board]:
    """Make a leaderboard for each target and truth. Runs whose truth.parquet is deleted get their own."""
    unique = {run.id: run for run in [*runs, *baselines]}.values()
    names = [run.name for run in unique]
    groups: dict[tuple[str, str | None, bool], list[Entry]] = {}
    for run in unique:
        # Runs that share a name are told apart by the start of their ids.
        entry = Entry(run, run.name + f" [{run.id[:8]}]" * (names.count(run.name) > 1), run.truth())
        groups.setdefault((run.target, run.truth_fingerprint, entry.answers.is_empty()), []).append(entry)
    return [_board(entries) for entries in groups.values() if not entries[0].run.is_baseline]


def corrected(truth: TruthSet, pairs: Sequence[tuple[Entry, Entry]]) -> list[Difference]:
    """Compare each pair of entries, and apply Holm's correction for multiple tests to the p-values."""
    found = [truth.compare(first.right, second.right) for first, second in pairs]
    return [replace(each, p=p) for each, p in zip(found, stats.holm([each.p for each in found]), strict=True)]


def standing(difference: Difference, margin: float) -> str:
    """Name the outcome of a comparison: better, worse, tie or unclear.

    It is a tie only if the confidence interval rules out a difference that is larger than `margin`.
    """
    if difference.p < SIGNIFICANT:
        return "worse" if difference.change < 0 else "better"
    return "tie" if difference.bound <= margin else "unclear"


def _board(entries: list[Entry]) -> Board:
    """Rank the entries of one target and truth, if both halves of that truth can be scored."""
    members = [entry for entry in entries if not entry.run.is_baseline]
    columns = differences([entry.run for entry in members])
    for place, entry in enumerate(members):
        entry.choices = {key: values[place] for key, values in columns.items()}
    board = Board(_merge_identical(members), members, columns, [])
    if not (board.has_truth and (select := board.truth.half("select")).can_score and board.report.can_score):
        return board
    for entry in entries:
        entry.right = entry.answers["right"].to_numpy()
        entry.select, entry.report = select.value(entry.right), board.report.score(entry.right)

    ordered = sorted(board.entries, key=_precedence)
    winner, board.tied = _pick(ordered, select)
    others = [entry for entry in ordered if entry is not winner]
    board.entries, board.winner = [winner, *others], winner
    board.baselines = [entry for entry in entries if entry.run.is_baseline]
    for family in (others, board.baselines):  # corrected apart, so that a baseline changes no run's p-value
        tests = corrected(board.report, [(each, winner) for each in family])
        for entry, found in zip(family, tests, strict=True):
            entry.standing, entry.difference = standing(found, select.margin), found
    # Test again on the selection half, to find the runs that it can neither tie with the winner nor separate
    # from it.
    for entry, found in zip(others, corrected(select, [(each, winner) for each in others]), strict=True):
        if entry not in board.tied and standing(found, select.margin) == "unclear":
            board.undecided.append(entry)
    return board


def _merge_identical(members: list[Entry]) -> list[Entry]:
    """Keep one entry for each distinct model: the one nearest the default config, with the rest as twins."""
    kept: dict[str, Entry] = {}
    for entry in sorted(members, key=lambda entry: (distance_from_defaults(entry.run), cost(entry.run))):
        if (first := kept.setdefault(entry.model, entry)) is not entry:
            first.twins.append(entry)
    return [entry for entry in members if entry in kept.values()]


def _pick(ordered: list[Entry], select: TruthSet) -> tuple[Entry, list[Entry]]:
    """Return the winner and the runs that tie with it, from entries in the order of `_precedence`.

    A run that is cheaper than the one nearest the default config takes part only if it is shown to be
    non-inferior to that run. The first remaining run leads, and the cheapest that is non-inferior to it wins.
    """

    def is_as_good(entry: Entry, other: Entry) -> bool:
        """Test for non-inferiority: `entry` is not significantly worse, nor possibly worse by the margin."""
        difference = select.compare(entry.right, other.right)
        return difference.low >= -select.margin and standing(difference, select.margin) != "worse"

    usual = min(ordered, key=lambda entry: distance_from_defaults(entry.run))
    eligible = [entry for entry in ordered if cost(entry.run) >= cost(usual.run) or is_as_good(entry, usual)]
    leader = eligible[0]
    tied = [entry for entry in eligible if entry is leader or is_as_good(entry, leader)]
    winner = min(tied, key=lambda entry: cost(entry.run))
    return winner, [entry for entry in tied if entry is not winner]


def _precedence(entry: Entry) -> tuple[float, int, list[float], str]:
    """Sort by selection score and then by nearness to the defaults. Being cheaper is no advantage here."""
    run = entry.run
    return -round(entry.select, 12), distance_from_defaults(run), [-each for each in cost(run)], entry.label


def cost(run: Run) -> tuple[float, ...]:
    """Return a sort key for a run's cost: verdicts, training work per post, model size, and label changes.

    The cost is estimated from the config. Measured time would not do, because it depends on what was cached.
    """

    def number(key: str) -> float:
        """Return a numeric param, or 0 if the run lacks it."""
        return float(run.params.get(key, 0))

    params = run.params
    rounds = number("relabel.rounds") if number("relabel.top_k") else 0
    prefilter = params["prefilter.rule"] != "none" or bool(params["prefilter.chars"])
    mixture = params["mixture.enabled"] == "True"
    # `models` counts the classifiers trained: one for each shuffle at the start and after each stage, plus
    # the out-of-fold models of each round. `passes` counts the passes over the posts.
    folds = number("relabel.folds") - 1 if params.get("relabel.ranking") == "out_of_fold" else 0
    models = number("train.shuffles") * (1 + prefilter + mixture + rounds) + folds * rounds
    passes = models * number("train.passes") + mixture * number("mixture.iterations")
    # `features` estimates the features of one post: a character n-gram of each length at each letter, plus
    # its words. `words` is the size of the mixture's vocabulary, and stands for the model's size.
    lengths = max(number("features.max_n") - number("features.min_n") + 1, 0)
    features = lengths * LETTERS_PER_POST + bool(number("features.word_weight")) * WORDS_PER_POST
    words = number("mixture.vocabulary") if mixture and params.get("mixture.lexicon") != "False" else 0
    return run.verdicts, passes * features, words, number("train.bits"), rounds * number("relabel.top_k")


def distance_from_defaults(run: Run) -> int:
    """Count the run's settings that differ from today's defaults, leaving out those that name inputs."""
    keys = (key for key in run.params.keys() & DEFAULTS if not key.startswith(("data.", "eval.")))
    return sum(run.params[key] != str(DEFAULTS[key]) for key in keys)
