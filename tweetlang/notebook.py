"""`tweetlang.train`: the whole method on a data frame, with no store and no files."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.evaluation.outcome import count_to_quote
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.evaluation.truth import prepare
from tweetlang.reading import read_gold
from tweetlang.reading.in_memory import read_frame, read_gold_frame
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress
from tweetlang.settings import check_range, settings_from

COLUMNS = ("text", "code", "given", "label", "language", "score", "stage")


@dataclass(eq=False, repr=False)
class Training:
    """The frames are pandas if the posts were, and `labels` then has the posts' index."""

    classifier: Classifier
    labels: Any  # a row for each row of the posts, in order
    evaluations: Any  # the figures after each stage
    log: list[str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.classifier), *self.log])


def train(
    frame: Any,
    text: str | None,
    label: Any,
    gold: Any,
    workers: int | None,
    progress: bool | Callable[[str], None],
    choices: dict[str, Any],
) -> Training:
    settings, log = settings_from(choices), []
    if workers is not None:
        check_range("workers", workers, 1, 1024)
    show = progress if callable(progress) else _print if progress else lambda _: None

    def say(line: str) -> None:
        log.append(line)
        show(line)

    with Progress(show, "reading the posts and finding their words"):
        corpus, source = read_frame(frame, text, label)
        say(f"{len(corpus):,} posts, {corpus['code'].count():,} with a language label{source}.")
        study = prepare(corpus, settings.target, _gold(gold, text, label))
    for note in study.notes:
        say(note.replace("data.label", "label=").replace("in eval.gold", "given"))
    course = TrainingRun(study, settings)
    for line, _ in course.follow(workers=workers, progress=show):
        say(line)
    with Progress(show, "labelling the posts"):
        labels = course.labels()
    say(count_to_quote(labels, settings.target))
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return Training(course.fit.classifier, labels.select(COLUMNS), course.evaluations(), log)
    import pandas as pd
    import pyarrow as pa

    table = labels.select(COLUMNS).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    return Training(course.fit.classifier, table.set_axis(frame.index), course.evaluations().to_pandas(), log)


def _gold(gold: Any, text: str | None, label: Any) -> pl.DataFrame | None:
    if gold is None:
        return None
    if isinstance(gold, str | PathLike):
        return read_gold(str(gold)).posts
    try:
        return read_gold_frame(gold, text, label)
    except TweetlangError as error:
        raise TweetlangError(f"gold=: {error}") from None


def _print(line: str) -> None:
    """Notebooks show standard error in red, as if something were wrong."""
    print(line, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)
