"""Rank training runs that were scored on the same evaluation set, and pick a winner.

The *truth* is the evaluation set: held-out posts whose languages are known. It is split in two. The winner is
picked on the *selection half*. The scores to quote come from the *report half*, so that picking the best of
many runs does not inflate them. The winner is not simply the top scorer: a cheaper run wins if a
non-inferiority test shows that it is about as good. `_pick` has the rule.

Other terms:

- A run's *target* is the one language that its model recognises, or `all`.
- A *baseline* is an existing language detector that is listed for comparison, and never wins.
- A run corrects its noisy training labels in *stages*, and is evaluated after each. They are a *prefilter* by
  script, a *mixture* model over languages, and then *rounds* that relabel the most doubtful posts.
- In the rounds a run may ask a *judge*, such as a large language model, for a post's language. The judge's
  answers are the *verdicts* that are counted here, and each may cost money.
- The *margin* is the largest difference in score that counts as a tie.
"""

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
    """One run or baseline on a leaderboard. `right` and later fields are set only if there is a winner."""

    run: Run
    label: str  # the name that is shown for it
    answers: pl.DataFrame  # the truth posts with its predictions (truth.parquet), or an empty frame
    choices: dict[str, str] = field(default_factory=dict)  # its values of the keys in `Board.columns`
    twins: list["Entry"] = field(default_factory=list)  # runs with an identical model; they share its row
    right: NDArray[np.bool_] = field(init=False, repr=False)  # whether it is right, for each truth post
    select: float = field(init=False, repr=False)  # its score on the selection half
    report: Score = field(init=False, repr=False)  # its score on the report half
    standing: str = "best"  # or, against the winner on the report half: better, worse, tie or unclear
    difference: Difference | None = None  # its score minus the winner's, on the report half

    @property
    def model(self) -> str:
        """A value that is equal for runs whose model files are identical."""
        return self.run.tags.get(MODEL_TAG, self.run.id)


@dataclass(eq=False)
class Board:
    """A leaderboard of runs with the same target language and truth. Any winner is its first entry."""

    entries: list[Entry]  # one for each distinct model
    members: list[Entry]  # one for each run, including those whose models are identical
    columns: dict[str, list[str]]  # each config key that differs between the runs, with each member's value
    baselines: list[Entry]
    winner: Entry | None = None  # None if there is too little truth to rank the runs
    # These two lists compare the other runs with the winner on the selection half.
    tied: list[Entry] = field(default_factory=list)  # runs that are about as good, but were not picked
    undecided: list[Entry] = field(default_factory=list)  # runs shown neither to tie nor to differ

    @property
    def names_say_all(self) -> bool:
        """Whether the runs' names show every setting that differs between the runs."""
        # A name shows only the last part of a key: `relabel.top_k=100` appears as `top_k=100`.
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
        """The posts on which `stages` can score these runs: "the report half" or "the whole truth".

        Scoring a stage on one half takes a column such as "right after mixture", which says which posts the
        model got right at that point. A run that lacks those columns has only its logged overall scores.
        """
        is_stored = all(any(RIGHT_AFTER in name for name in each.answers.columns) for each in self.members)
        return "the report half" if is_stored else "the whole truth"

    def stages(self, entry: Entry) -> pl.DataFrame:
        """Return a table of the run's metrics, with a row for each training stage.

        If the board has a winner, the columns `score`, `low` and `high` are added. They hold the ranking
        metric and its 95% interval. With only a logged overall score there is no interval, and all three are
        equal.
        """
        table = entry.run.table("evaluations.csv")
        if self.winner is None:
            return table
        if self.stage_basis == "the whole truth":
            return table.with_columns(**dict.fromkeys(["score", "low", "high"], self.truth.metric.lower()))
        scores = [self.report.score(entry.answers[RIGHT_AFTER + stage]) for stage in table["stage"]]
        return table.hstack(pl.DataFrame(scores).select("low", "high", score="value"))

    def by_verdicts(self, entry: Entry) -> pl.DataFrame:
        """Return the last row of `stages` for each number of verdicts that the run had received so far."""
        table = self.stages(entry)
        spent = pl.col("verdicts").fill_null(0).cast(int) if "verdicts" in table else pl.lit(0)
        return table.with_columns(verdicts=spent).unique("verdicts", keep="last", maintain_order=True)

    def with_standing(self, which: str) -> list[Entry]:
        """Return the entries that have this standing against the winner."""
        return [entry for entry in self.entries if entry.standing == which]


def rank(runs: Sequence[Run], baselines: Sequence[Run] = ()) -> list[Board]:
    """Make a leaderboard for each combination of target and truth, since only such runs are comparable.

    Runs whose truth.parquet has been deleted cannot be scored, so they get a leaderboard of their own.
    """
    unique = {run.id: run for run in [*runs, *baselines]}.values()
    names = [run.name for run in unique]
    groups: dict[tuple[str, str | None, bool], list[Entry]] = {}
    for run in unique:
        # Runs that share a name are told apart by the start of their ids.
        label = f"{run.name} [{run.id[:8]}]" if names.count(run.name) > 1 else run.name
        entry = Entry(run, label, run.truth())
        groups.setdefault((run.target, run.truth_fingerprint, entry.answers.is_empty()), []).append(entry)
    return [_board(entries) for entries in groups.values() if not entries[0].run.is_baseline]


def compare_pairs(truth: TruthSet, pairs: Sequence[tuple[Entry, Entry]]) -> list[Difference]:
    """Compare each pair of entries, and apply Holm's correction for multiple tests to the p-values."""
    tests = [truth.compare(first.right, second.right) for first, second in pairs]
    return [replace(test, p=p) for test, p in zip(tests, stats.holm([test.p for test in tests]), strict=True)]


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
    for index, entry in enumerate(members):
        entry.choices = {key: values[index] for key, values in columns.items()}
    board = Board(_merge_identical(members), members, columns, baselines=[])
    if not (board.has_truth and board.truth.half("select").can_score and board.report.can_score):
        return board
    selection = board.truth.half("select")
    for entry in entries:
        entry.right = entry.answers["right"].to_numpy()
        entry.select, entry.report = selection.value(entry.right), board.report.score(entry.right)

    ordered = sorted(board.entries, key=_ranking_key)
    winner, board.tied = _pick(ordered, selection)
    others = [entry for entry in ordered if entry is not winner]
    board.entries, board.winner = [winner, *others], winner
    board.baselines = [entry for entry in entries if entry.run.is_baseline]
    # Test everything against the winner on the report half. Runs and baselines are separate families for
    # Holm's correction, so that adding a baseline changes no run's p-value.
    for family in (others, board.baselines):
        tests = compare_pairs(board.report, [(each, winner) for each in family])
        for entry, test in zip(family, tests, strict=True):
            entry.standing, entry.difference = standing(test, selection.margin), test
    # Test on the selection half too, to find the runs for which it had too few posts to decide.
    tests = compare_pairs(selection, [(each, winner) for each in others])
    outcomes = {entry: standing(test, selection.margin) for entry, test in zip(others, tests, strict=True)}
    board.undecided = [entry for entry in others if outcomes[entry] == "unclear" and entry not in board.tied]
    return board


def _merge_identical(members: list[Entry]) -> list[Entry]:
    """Keep one entry for each distinct model: the one nearest the default config, with the rest as twins."""
    kept: dict[str, Entry] = {}
    for entry in sorted(members, key=lambda entry: (distance_from_defaults(entry.run), cost(entry.run))):
        if (first := kept.setdefault(entry.model, entry)) is not entry:
            first.twins.append(entry)
    return [entry for entry in members if entry in kept.values()]


def _pick(ordered: list[Entry], select: TruthSet) -> tuple[Entry, list[Entry]]:
    """Return the winner and the runs that tie with it. `ordered` has the best selection score first.

    1. The *reference* is the run whose config is nearest the defaults. A run that is cheaper than the
       reference drops out, unless it is shown to be about as good.
    2. The *leader* is the remaining run with the best score.
    3. The winner is the cheapest of the leader and the remaining runs that are shown to be about as good.

    With a small evaluation set little can be shown, so a run cannot win merely by being cheap.
    """

    def is_as_good(entry: Entry, other: Entry) -> bool:
        """Test non-inferiority: `entry` is not significantly worse, and loses no more than the margin."""
        difference = select.compare(entry.right, other.right)
        return difference.low >= -select.margin and standing(difference, select.margin) != "worse"

    reference = min(ordered, key=lambda entry: distance_from_defaults(entry.run))
    eligible = [one for one in ordered if cost(one.run) >= cost(reference.run) or is_as_good(one, reference)]
    leader = eligible[0]
    tied = [entry for entry in eligible if entry is leader or is_as_good(entry, leader)]
    winner = min(tied, key=lambda entry: cost(entry.run))
    return winner, [entry for entry in tied if entry is not winner]


def _ranking_key(entry: Entry) -> tuple[float, int, list[float], str]:
    """Sort by selection score, best first, and then by nearness to the default config.

    Among runs that are still equal the costlier comes first. The first run may become `_pick`'s leader
    without a test, and a cheaper run should win only by passing the non-inferiority test.
    """
    run = entry.run
    return -round(entry.select, 12), distance_from_defaults(run), [-each for each in cost(run)], entry.label


def cost(run: Run) -> tuple[float, ...]:
    """Estimate a run's cost from its config, as a tuple that sorts the cheapest run first.

    In order of importance, the elements are the verdicts, the training work per post, the size of the
    vocabulary, the bits of the feature hash, and the number of labels that the rounds may change. Measured
    time is not used, because it depends on what was cached.
    """

    def number(key: str) -> float:
        """Return a numeric param, or 0 if the run lacks it."""
        return float(run.params.get(key, 0))

    params = run.params
    rounds = number("relabel.rounds") if number("relabel.top_k") else 0
    has_prefilter = params["prefilter.rule"] != "none" or bool(params["prefilter.chars"])
    has_mixture = params["mixture.enabled"] == "True"
    # A classifier is trained on each shuffle of the posts, once at the start and again after each stage. Each
    # round may also train cross-validation models, which together take the work of `folds - 1` classifiers.
    fold_models = number("relabel.folds") - 1 if params.get("relabel.ranking") == "out_of_fold" else 0
    models = number("train.shuffles") * (1 + has_prefilter + has_mixture + rounds) + fold_models * rounds
    passes = models * number("train.passes") + (number("mixture.iterations") if has_mixture else 0)
    # A post's features are a character n-gram of each length at each letter, and perhaps its words.
    ngram_lengths = max(number("features.max_n") - number("features.min_n") + 1, 0)
    features = ngram_lengths * LETTERS_PER_POST + (WORDS_PER_POST if number("features.word_weight") else 0)
    # The vocabulary counts only if the model keeps the mixture's table of word scores, the lexicon.
    words = number("mixture.vocabulary") if has_mixture and params.get("mixture.lexicon") != "False" else 0
    return run.verdicts, passes * features, words, number("train.bits"), rounds * number("relabel.top_k")


def distance_from_defaults(run: Run) -> int:
    """Count the run's settings that differ from the defaults, apart from the `data` and `eval` settings."""
    keys = (key for key in run.params.keys() & DEFAULTS if not key.startswith(("data.", "eval.")))
    return sum(run.params[key] != str(DEFAULTS[key]) for key in keys)
