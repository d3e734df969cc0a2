"""`tweetlang.train`, which trains a language classifier on a data frame of posts with noisy language labels.

It runs the same pipeline as `python -m experiments.run`, but needs neither Hydra nor MLflow, so it suits a
notebook. The pipeline corrects the labels in *stages*, and trains and scores a classifier after each:

1. The *prefilter* rules out languages by a post's script.
2. The *mixture* is a mixture model that infers each post's language from its words and its label.
3. Each *round* of relabelling replaces the labels that the classifier contradicts most confidently. A round
   may also ask a *judge*, which is a slow or costly source of better labels, about the most doubtful posts.
"""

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

# The columns of `Training.labels`.
COLUMNS = ("text", "code", "given", "label", "language", "score", "stage")


@dataclass(eq=False, repr=False)
class Training:
    """The result of `tweetlang.train`. Its tables are pandas frames if the input was, and otherwise polars.

    Attributes
    ----------
    classifier : Classifier
        The trained classifier.
    labels : DataFrame
        One row for each row of the posts, in order. `code` is the language code that the post came with.
        `given` is the label that this code implies, and `label` is the corrected one. Both are booleans when
        one language is the target, and codes otherwise. `language` is the inferred language, `score` is the
        classifier's probability, and `stage` is the stage that changed the label, if one did. A pandas frame
        has the posts' index.
    evaluations : DataFrame
        The metrics after each stage.
    log : list of str
        The lines that training printed.
    """

    classifier: Classifier
    labels: Any  # These two are polars or pandas frames, as the posts were.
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
        their usual names, such as `text` and `lang`. The default of `label` is `...` (Python's Ellipsis) and
        not None, because `label=None` has a meaning of its own: to train without any language codes.
    target : str
        The one language to tell from the rest, or "all" to name every post's language.
    gold : DataFrame or path, optional
        Posts whose languages are known, with `text` and `lang`. They are used only for scoring.
    judge : str or callable, optional
        A source of better labels, which is asked only about the most doubtful posts. It is a column's name,
        or a function that takes a list of texts and returns a language code or None for each.
    examples : DataFrame or path, optional
        Further training posts with trusted labels, in `text` and `lang`, as for a language that the model
        does not know yet.
    words : dict of str to list of str, optional
        Extra vocabulary to learn from, as a list of words for each language code.
    start : Classifier, str or path, optional
        An earlier classifier to continue training from, or anything that `tweetlang.load` takes.
    workers : int, optional
        The most cores to use.
    progress : bool or callable
        Whether to print progress, or a function that is given each line.
    **settings
        Hyperparameters (see `tweetlang.settings`), as in `seed=1` or `relabel={"top_k": 50}`.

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
    config, log = settings_from({"target": target, **settings}), []
    check_options(config.train.options, config.train.loss)  # These are options for Vowpal Wabbit.
    if workers is not None:
        check_range("workers", workers, 1, 1024)
    start = load(start) if isinstance(start, str | PathLike) else start
    show = progress if callable(progress) else _print if progress else lambda _: None

    def say(line: str) -> None:
        log.append(line)
        show(line)

    judge = judge or config.relabel.judge
    with Progress(show, "reading the posts and finding their words"):
        # If `judge` names a column of the frame, that column is read too, and becomes `field:NAME` in
        # `corpus`. `remarks` is a clause on where the labels were found and which rows were left out.
        corpus, remarks = read_frame(frame, text, label, author=author, extra=judging_fields(judge))
        say(f"{len(corpus):,} posts, {corpus['code'].count():,} with a language label{remarks}.")
        chosen_judge = choose_judge(
            judge, lambda column: FieldJudge(corpus[f"field:{column}"], f"the column {column}"), config.llm
        )
        # The memory is what training starts from: an earlier classifier's word counts, and the user's words.
        memory = (Memory.of(start) if start else Memory()).with_words({} if words is None else words)
        gold = read_labelled("gold", gold, text, label)
        examples = read_labelled("examples", examples, text, label)
        # A study is the corpus, split into the posts to learn from and an evaluation set.
        study = prepare(corpus, config.target, gold, examples=examples, memory=memory)
    # `study.notes` holds sentences to show the user, such as a warning that no post has a label. They name
    # the command line's config keys `data.label` and `eval.gold`, which do not exist here, so reword those.
    for note in study.notes:
        say(note.replace("data.label", "label=").replace("in eval.gold", "given"))
    run = TrainingRun(study, config)
    # Iterating over `follow` runs the stages, and yields lines that report on them. Afterwards `run.fit` is
    # the result of the last training, which holds the final classifier.
    for line, _ in run.follow(chosen_judge, workers=workers, progress=show):
        say(line)
    with Progress(show, "labelling the posts"):
        labels = run.labels()
    say(count_to_quote(labels, config.target))  # A sentence on how many posts are in the target language.
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return Training(run.fit.classifier, labels.select(COLUMNS), run.evaluations(), log)

    # A post without words has no label, so pandas needs its nullable type for the boolean columns.
    nullable = {column: "boolean" for column in COLUMNS if labels[column].dtype == pl.Boolean}
    table = labels.select(COLUMNS).to_pandas().astype(nullable).set_axis(frame.index)
    return Training(run.fit.classifier, table, run.evaluations().to_pandas(), log)


def _print(line: str) -> None:
    """Print progress to standard error, except in a notebook, which would show that in red."""
    print(line, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)
