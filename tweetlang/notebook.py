"""`tweetlang.train`, which runs the whole method on a data frame. It needs neither Hydra nor MLflow."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from types import EllipsisType
from typing import Any

import polars as pl

from tweetlang import Source, load
from tweetlang.classifier import Classifier
from tweetlang.evaluation.outcome import count_to_quote
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.memory import Memory
from tweetlang.learner.vw_process import check_options
from tweetlang.method.judges import FieldJudge, choose_judge, judging_fields
from tweetlang.reading.frames import Frame, read_frame, read_labelled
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
    labels: Any  # The type of these two follows that of the posts.
    evaluations: Any
    log: list[str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.classifier), *self.log])


def train(
    frame: Frame,
    text: str | None = None,
    label: str | EllipsisType | None = ...,
    target: str = "en",
    *,
    author: str | None = None,
    gold: "Frame | Source | None" = None,
    judge: str | Callable[[list[str]], Sequence[str | None]] | None = None,
    examples: "Frame | Source | None" = None,
    words: Mapping[str, Iterable[str]] | None = None,
    start: Classifier | Source | None = None,
    workers: int | None = None,
    progress: bool | Callable[[str], None] = True,
    **settings: Any,
) -> Training:
    """Learn a classifier from a data frame of posts, and correct their labels.

    Parameters
    ----------
    frame : polars or pandas DataFrame
        The posts.
    text, label, author : str, optional
        The columns with the text, the noisy language code and the author's id. By default they are found by
        their usual names. `label=None` trains without codes.
    target : str
        The language to recognise, or "all".
    gold : DataFrame or path, optional
        Posts whose languages are known, with `text` and `lang`. They are used only for scoring.
    judge : str or callable, optional
        What answers each round's questions: a column, or a function that takes a list of texts and returns a
        code or None for each.
    examples : DataFrame or path, optional
        Posts with `text` and `lang` that teach a language.
    words : dict of str to list of str, optional
        Words that teach a language, by its code.
    start : Classifier, str or path, optional
        An earlier classifier, or a source for `load`, to continue from.
    workers : int, optional
        The most cores to use.
    progress : bool or callable
        Whether to print progress, or a function that is given each line.
    **settings
        Any key of the method, as in `seed=1` or `relabel={"top_k": 50}`.

    Returns
    -------
    Training
        It has the `.classifier`, the corrected `.labels` of every row, and the `.evaluations` of each stage.

    Examples
    --------
    >>> import tweetlang
    >>> from tweetlang.demo import demo_posts
    >>> posts = demo_posts(300)
    >>> result = tweetlang.train(posts, target="en", mixture="none", relabel="none", progress=False)
    >>> result.classifier.languages, len(result.labels)
    (['en'], 300)
    """
    chosen, log = settings_from({"target": target, **settings}), []
    check_options(chosen.train.options, chosen.train.loss)
    if workers is not None:
        check_range("workers", workers, 1, 1024)
    start = load(start) if isinstance(start, str | PathLike) else start
    show = progress if callable(progress) else _print if progress else lambda _: None

    def say(line: str) -> None:
        log.append(line)
        show(line)

    named = judge or chosen.relabel.judge
    with Progress(show, "reading the posts and finding their words"):
        corpus, source = read_frame(frame, text, label, author=author, extra=judging_fields(named))
        say(f"{len(corpus):,} posts, {corpus['code'].count():,} with a language label{source}.")
        asked = choose_judge(
            named, lambda column: FieldJudge(corpus[f"field:{column}"], f"the column {column}"), chosen.llm
        )
        memory = (Memory.of(start) if start else Memory()).with_words({} if words is None else words)
        gold = read_labelled("gold", gold, text, label)
        examples = read_labelled("examples", examples, text, label)
        study = prepare(corpus, chosen.target, gold, None, examples, memory)
    for note in study.notes:  # These name the keys of the Hydra config, which are arguments here.
        say(note.replace("data.label", "label=").replace("in eval.gold", "given"))
    run = TrainingRun(study, chosen)
    for line, _ in run.follow(asked, workers=workers, progress=show):
        say(line)
    with Progress(show, "labelling the posts"):
        labels = run.labels()
    say(count_to_quote(labels, chosen.target))
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return Training(run.fit.classifier, labels.select(COLUMNS), run.evaluations(), log)

    # Plain pandas booleans cannot be missing, as the label of a post without words is.
    nullable = {column: "boolean" for column in COLUMNS if labels[column].dtype == pl.Boolean}
    table = labels.select(COLUMNS).to_pandas().astype(nullable).set_axis(frame.index)
    return Training(run.fit.classifier, table, run.evaluations().to_pandas(), log)


def _print(line: str) -> None:
    """Print progress to standard error, except in a notebook, which would show that in red."""
    print(line, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)
