"""Say in sentences what a sweep shows: which keys and stages mattered, and what the verdicts bought."""

from collections.abc import Iterator
from itertools import pairwise

from experiments.compare.effects import Effect, effects
from experiments.compare.leaderboard import Board, Entry
from experiments.compare.number_format import figure, gap, percent
from experiments.compare.winner import names
from experiments.records.runs import JUDGE_TAG, LABEL_TRUTH_TAG
from tweetlang.output.phrases import counted
from tweetlang.settings import MODEL

_STAGES = {"prefilter": "the prefilter", "mixture": "the mixture", "round": "the rounds"}
_ROUND_SIZE_KEYS = {"relabel.top_k", "relabel.rounds"}


def lessons(board: Board) -> Iterator[str]:
    """Yield the sentences that go under "What this shows"."""
    idle_keys = set(board.columns)
    for effect in effects(board):
        yield " ".join([effect.finding(), *_redundant_prefilter(effect)])
        idle_keys -= set(effect.keys if effect.gains() else [])
    if forced := [entry for entry in board.members if entry.run.was_forced_from_scratch]:
        yield (
            f"In {names(forced)} the learner changed too: such settings need the from-scratch learner. To "
            "see the effect of the settings alone, add mixture.lexicon=false, so that every run uses it."
        )
    by_verdicts = sorted(board.members, key=lambda entry: (entry.run.verdicts, entry in board.entries))
    most_asked = {(each.run.judge, each.run.uses_judge): each for each in by_verdicts}  # the last one stays
    for entry in most_asked.values():
        if entry.run.verdicts or JUDGE_TAG in entry.run.tags:
            yield " ".join(_what_verdicts_bought(board, entry))
    if board.winner:
        yield _best_stage(board)
    if _ROUND_SIZE_KEYS & idle_keys and all(entry.run.judge == MODEL for entry in board.members):
        yield (
            "Without a judge, the rounds have nothing new to learn. To make them count, give a judge "
            "(relabel.judge=FIELD, FILE.py:FUNCTION or llm), or use the Teach queue of `experiments.review`."
        )


def _redundant_prefilter(effect: Effect) -> Iterator[str]:
    """Explain a swept prefilter that makes no difference in the runs that have the mixture."""

    def has_mixture(entry: Entry) -> bool:
        return entry.run.params["mixture.enabled"] == "True"

    board, gains = effect.board, effect.gains()
    mixed = [entry for runs in effect.groups for entry in runs.values() if has_mixture(entry)]
    is_prefilter = all(key.startswith("prefilter") for key in effect.keys)
    if is_prefilter and mixed and not any(has_mixture(better) for _, better, _ in gains):
        yield "The prefilter is redundant after the mixture, which corrects wrong labels in any script."
        scores = (dict(board.stages(entry).select("stage", "score").rows()) for entry in mixed)
        steps = [(each["given"], each["prefilter"]) for each in scores if "prefilter" in each]
        before, after = max(steps, key=lambda step: step[1] - step[0], default=(0, 0))
        if after - before > board.truth.margin and not gains:
            yield f"It matters with mixture=none: there, before any round, {_rise(board, before, after)}."
        else:
            yield "It matters only with mixture=none, on posts with the script or characters it looks for."


def _what_verdicts_bought(board: Board, entry: Entry) -> Iterator[str]:
    """Say whether a run used its judge, and what its classifier and corrected labels gained by that."""
    points, run = board.by_verdicts(entry).to_dicts(), entry.run
    first, last = points[0], points[-1]
    yield f"{names([entry])} got {counted(run.verdicts, 'verdict')}. {run.tags.get(JUDGE_TAG, '')}".strip()
    if not run.uses_judge:
        return
    if board.winner:
        yield f"For the classifier, {_rise(board, first['score'], last['score'])}."
        if earlier := [point for point in points if point["verdicts"] <= run.verdicts - 100]:
            start = earlier[-1]["verdicts"]
            rate = 100 * (last["score"] - earlier[-1]["score"]) / (run.verdicts - start)
            yield f"From {start:,} verdicts on, each hundred bought {gap(board.truth.metric, rate)}."
    if run.label_accuracy is None:
        yield "What they did for the corrected labels is unknown, as the posts themselves have no truth."
    else:
        rise = f"from {percent(first['label_accuracy'])} to {percent(run.label_accuracy)} right"
        yield f"The corrected labels went {rise}, by {run.tags[LABEL_TRUTH_TAG]}."


def _best_stage(board: Board) -> str:
    """Name the stage that raised the winner's score most, if any raised it by more than the margin."""
    ends = {row["stage"].split()[0]: row["score"] for row in board.stages(board.entries[0]).to_dicts()}
    gains = [(end - start, stage, start) for (_, start), (stage, end) in pairwise(ends.items())]
    gain, stage, start = max((each for each in gains if each[1] in _STAGES), default=(0, "", 0))
    if gain <= board.truth.margin:
        return f"None of the winner’s stages gained more than {gap(board.truth.metric, board.truth.margin)}."
    return f"Of the winner’s stages, {_STAGES[stage]} gained most: {_rise(board, start, ends[stage])}."


def _rise(board: Board, before: float, after: float) -> str:
    old, new = (figure(board.truth.metric, score) for score in (before, after))
    change = f"stayed at {new}" if old == new else f"went from {old} to {new}"
    return f"{board.truth.metric} on {board.stage_basis} {change}"
