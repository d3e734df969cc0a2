"""Learn a language classifier from the often wrong language field of posts.

`load` opens a classifier, `train` learns one from a data frame, and `audit` estimates a frame's mix of
languages. Importing this package is quick, because NumPy, Numba and polars are imported only when first used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from os import PathLike
from types import EllipsisType
from typing import TYPE_CHECKING, Any, TypeAlias

from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import pandas
    import polars

    from tweetlang.auditing.frames import Audit
    from tweetlang.classifier import AuthorHistory, Classifier
    from tweetlang.notebook import Training

    Frame: TypeAlias = polars.DataFrame | pandas.DataFrame

Source = str | PathLike[str]

__all__ = ["AuthorHistory", "Classifier", "TweetlangError", "__version__", "audit", "load", "train"]
__version__ = "0.5.0"


def __getattr__(name: str) -> type:
    """Import the exported classes on first use."""
    if name not in ("AuthorHistory", "Classifier"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("tweetlang.classifier"), name)


def load(
    source: Source = "production",
    *,
    threshold: float | None = None,
    languages: Iterable[str] | None = None,
    workers: int | None = None,
) -> Classifier:
    """Open a trained classifier.

    Parameters
    ----------
    source : str or path
        A pinned folder, a model file, an MLflow URI such as "models:/tweetlang@production", or "starter" for
        the model that ships with the package.
    threshold : float, optional
        The probability from which a text counts as a language. The default is the model's own.
    languages : list of str, optional
        The only languages that it may name. A text in any other is `und`.
    workers : int, optional
        The most threads for a large batch. The default is one for each core.

    Returns
    -------
    Classifier

    Raises
    ------
    TweetlangError
        If the model is missing, damaged, or written by a newer release.

    Examples
    --------
    >>> import tweetlang
    >>> tweetlang.load("starter").detect(["good morning everyone", "buenos días a todos"]).tolist()
    ['en', 'es']
    """
    from tweetlang.classifier import Classifier

    if source == "starter":
        from tweetlang.starter import load_starter

        classifier = load_starter()
    elif str(source).startswith("models:/"):
        from tweetlang.classifier.mlflow_model import load_registered

        classifier = load_registered(str(source))
    else:
        classifier = Classifier.load(source)
    return classifier.using(threshold, languages, workers)


def train(
    frame: Frame,
    text: str | None = None,
    label: str | EllipsisType | None = ...,
    target: str = "en",
    *,
    author: str | None = None,
    gold: Frame | Source | None = None,
    judge: str | Callable[[list[str]], Sequence[str | None]] | None = None,
    examples: Frame | Source | None = None,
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
    from tweetlang import notebook

    teaching = notebook.Teaching(
        judge, examples, words, load(start) if isinstance(start, str | PathLike) else start
    )
    choices = {"target": target, **settings}
    return notebook.train(frame, text, label, author, gold, teaching, workers, progress, choices)


def audit(
    frame: Frame,
    model: Classifier | Source = "production",
    by: str | Sequence[str] | None = None,
    author: str | None = None,
    **options: Any,
) -> Audit:
    """Estimate each language's share of a data frame of posts, allowing for the model's errors.

    Parameters
    ----------
    frame : polars or pandas DataFrame
        The posts.
    model : Classifier, str or path
        A classifier, or a source for `load`.
    by : str or list of str, optional
        Columns to group by, or "day", "week", "month" or "year".
    author : str, optional
        The column with the author's id.
    **options
        `text`, `label` and `time` name columns. `language` audits one language against the rest. `gold`,
        `gold_is_random` and `reviews` give posts whose languages are known.

    Returns
    -------
    Audit
        Its `.shares` is a frame with each language's estimated share and an interval.

    Examples
    --------
    >>> import polars as pl, tweetlang
    >>> posts = pl.DataFrame({"text": ["see you all at the station tomorrow", "what a lovely day it is"]})
    >>> tweetlang.audit(posts, "starter").shares["language"][0]
    'en'
    """
    from tweetlang.auditing.frames import audit_frame

    return audit_frame(frame, model, by, author, **options)
