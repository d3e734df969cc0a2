"""Learn a language classifier from the often wrong language field of posts."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier

__all__ = ["TweetlangError", "load"]


def load(
    source: str | PathLike[str] = "production", *, threshold: float | None = None, workers: int | None = None
) -> Classifier:
    """The classifier in a pinned folder, in a model file, or at a `models:/` URI.

    `threshold` is the probability from which a text counts as a language; by default the model's own.
    `workers` limits the threads for large batches; by default there is one for each core.
    """
    from tweetlang.classifier import Classifier, check_threshold

    if str(source).startswith("models:/"):
        from tweetlang.mlflow_model import load_registered

        classifier = load_registered(str(source))
    else:
        classifier = Classifier.load(source)
    classifier.workers = workers
    if threshold is not None:
        classifier.threshold = check_threshold(threshold)
    return classifier
