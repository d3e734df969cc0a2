"""Implements `tweetlang.train`, which runs the whole method on a data frame and needs no MLflow store."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.evaluation.outcome import count_to_quote
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.memory import Memory
from tweetlang.learner.vw_process import check_options
from tweetlang.method.judges import FieldJudge, Function, choose_judge, judging_fields
from tweetlang.reading import read_gold
from tweetlang.reading.frames import read_frame, read_gold_frame
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress
from tweetlang.settings import check_range, settings_from

COLUMNS = ("text", "code", "given", "label", "language", "score", "stage")


@dataclass(eq=False, repr=False)
class Training:
    """The result of `tweetlang.train`. Its frames are pandas frames if the posts were one.

    Attributes
    ----------
    classifier : Classifier
        The trained classifier.
    labels : DataFrame
        One row for each row of the posts, in order, with its `given` and corrected `label`, its `language`,
        the classifier's `score`, and the `stage` that changed the label. A pandas frame has the posts' index.
    evaluations : DataFrame
        The metrics after each stage.
    log : list of str
        The lines that training printed.
    """

    classifier: Classifier
    labels: Any  # The type follows that of the posts.
    evaluations: Any
    log: list[str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.classifier), *self.log])


class Teaching(NamedTuple):
    """The arguments of `tweetlang.train` that supply knowledge beyond the posts."""

    judge: str | Function | None
    examples: Any
    words: Mapping[str, Iterable[str]] | None
    start: Classifier | None


def train(
    frame: Any,
    text: str | None,
    label: Any,
    author: str | None,
    gold: Any,
    teaching: Teaching,
    workers: int | None,
    progress: bool | Callable[[str], None],
    choices: dict[str, Any],
) -> Training:
    """Read the frame, run the stages and collect the result. `tweetlang.train` documents the arguments."""
    settings, log = settings_from(choices), []
    check_options(settings.train.options, settings.train.loss)
    if workers is not None:
        check_range("workers", workers, 1, 1024)
    show = progress if callable(progress) else _print if progress else lambda _: None

    def say(line: str) -> None:
        log.append(line)
        show(line)

    named = teaching.judge or settings.relabel.judge
    with Progress(show, "reading the posts and finding their words"):
        corpus, source = read_frame(frame, text, label, author=author, extra=judging_fields(named))
        say(f"{len(corpus):,} posts, {corpus['code'].count():,} with a language label{source}.")
        judge = choose_judge(
            named, lambda name: FieldJudge(corpus[f"field:{name}"], f"the column {name}"), settings.llm
        )
        memory = (Memory.of(teaching.start) if teaching.start else Memory()).with_words(
            {} if teaching.words is None else teaching.words
        )
        gold = _labelled("gold", gold, text, label)
        examples = _labelled("examples", teaching.examples, text, label)
        study = prepare(corpus, settings.target, gold, None, examples, memory)
    for note in study.notes:
        say(note.replace("data.label", "label=").replace("in eval.gold", "given"))
    run = TrainingRun(study, settings)
    for line, _ in run.follow(judge, workers=workers, progress=show):
        say(line)
    with Progress(show, "labelling the posts"):
        labels = run.labels()
    say(count_to_quote(labels, settings.target))
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return Training(run.fit.classifier, labels.select(COLUMNS), run.evaluations(), log)
    import pandas as pd
    import pyarrow as pa

    table = labels.select(COLUMNS).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    return Training(run.fit.classifier, table.set_axis(frame.index), run.evaluations().to_pandas(), log)


def _labelled(key: str, posts: Any, text: str | None, label: Any) -> pl.DataFrame | None:
    """Read posts whose languages are known from a frame or a file. An error names the argument `key`."""
    try:
        if isinstance(posts, str | PathLike):
            return read_gold(str(posts), keys=None).posts
        return None if posts is None else read_gold_frame(posts, text, label)
    except TweetlangError as error:
        raise TweetlangError(f"{key}=: {error}") from None


def _print(line: str) -> None:
    """Print progress to standard error, except in a notebook, which would show that in red."""
    print(line, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)
