"""Learn a language classifier from the often wrong language field of posts."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier
    from tweetlang.notebook import Training

__all__ = ["TweetlangError", "load", "train"]


def load(
    source: str | PathLike[str] = "production", *, threshold: float | None = None, workers: int | None = None
) -> Classifier:
    """The classifier in a pinned folder, in a model file or at a `models:/` URI, or the "starter".

    `threshold` is the probability from which a text counts as a language; by default the model's own.
    `workers` limits the threads for large batches; by default there is one for each core.
    """
    from tweetlang.classifier import Classifier, check_threshold

    if source == "starter":
        from tweetlang.starter import load_starter

        classifier = load_starter()
    elif str(source).startswith("models:/"):
        from tweetlang.classifier.mlflow_model import load_registered

        classifier = load_registered(str(source))
    else:
        classifier = Classifier.load(source)
    classifier.workers = workers
    if threshold is not None:
        classifier.threshold = check_threshold(threshold)
    return classifier


def train(
    frame: Any,
    text: str | None = None,
    label: str | EllipsisType | None = ...,
    target: str = "en",
    *,
    gold: Any = None,
    workers: int | None = None,
    progress: bool | Callable[[str], None] = True,
    **settings: Any,
) -> Training:
    """Learn from a polars or pandas frame. The result has `.classifier`, and `.labels` for every row.

    `text` and `label` name columns, where the usual names will not do; `label=None` uses no labels.
    `target` is a language, or "all". `gold` is a frame or file of posts whose languages are known.
    Any setting can follow, as in `seed=1` or `relabel={"top_k": 50}`.
    """
    from tweetlang import notebook

    return notebook.train(frame, text, label, gold, workers, progress, {"target": target, **settings})
