"""Learn a language classifier from the often wrong language field of posts.

`load` opens a classifier, `train` learns one from a data frame, and `audit` estimates a frame's mix of
languages. Importing this package is quick, because NumPy, Numba and polars are imported only when first used.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.auditing.frames import audit
    from tweetlang.classifier import AuthorHistory, Classifier
    from tweetlang.notebook import train

Source = str | PathLike[str]

__all__ = ["AuthorHistory", "Classifier", "TweetlangError", "__version__", "audit", "load", "train"]
__version__ = "0.5.0"


# The exports that are imported on first use, each with the module that defines it.
_LAZY = {
    "AuthorHistory": "classifier",
    "Classifier": "classifier",
    "audit": "auditing.frames",
    "train": "notebook",
}


def __getattr__(name: str) -> object:
    """Import one of the exports in `_LAZY`."""
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"tweetlang.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    """List the lazy exports too, so that tab completion and `help` find them."""
    return [*globals(), *_LAZY]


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
        A model's folder or file, an MLflow URI such as "models:/tweetlang@production", or "starter" for the
        model that ships with the package. The default is `./production`, the folder to which a trained model
        is promoted ("pinned").
    threshold : float, optional
        The lowest probability at which a text counts as being in a language. The default is the model's own.
    languages : list of str, optional
        The only languages that the classifier may name. A text in any other gets `und` (undetermined).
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
