"""Learn a language classifier from the often wrong language field of posts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.auditing.frames import Audit
    from tweetlang.classifier import Classifier
    from tweetlang.notebook import Training

__all__ = ["TweetlangError", "__version__", "audit", "load", "train"]
__version__ = "0.4.0"


def load(
    source: str | PathLike[str] = "production",
    *,
    threshold: float | None = None,
    languages: Iterable[str] | None = None,
    workers: int | None = None,
) -> Classifier:
    """The classifier in a pinned folder, in a model file or at a `models:/` URI, or the "starter".

    `threshold` is the probability from which a text counts as a language; by default the model's own.
    `languages` are the only ones that it names: a text in any other is `und`.
    `workers` limits the threads for large batches; by default there is one for each core.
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
    frame: Any,
    text: str | None = None,
    label: str | EllipsisType | None = ...,
    target: str = "en",
    *,
    author: str | None = None,
    gold: Any = None,
    judge: str | Callable[[list[str]], Sequence[str | None]] | None = None,
    examples: Any = None,
    words: Mapping[str, Iterable[str]] | None = None,
    start: Classifier | str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool | Callable[[str], None] = True,
    **settings: Any,
) -> Training:
    """Learn from a polars or pandas frame. The result has `.classifier`, and `.labels` for every row.

    `text`, `label` and `author` name columns, where the usual names will not do; `label=None` uses none.
    `target` is a language, or "all". `gold` is a frame or file of posts whose languages are known.

    `judge` answers each round's questions: a column, or a function from a list of texts to a code or None for
    each. `examples` is a frame or file with `text` and `lang`, and `words` has a list for each code: both
    teach a language. `start` is a classifier, or what `load` takes, to learn on top of.

    Any setting can follow, as in `seed=1` or `relabel={"top_k": 50}`.
    """
    from tweetlang import notebook

    teaching = notebook.Teaching(
        judge, examples, words, load(start) if isinstance(start, str | PathLike) else start
    )
    choices = {"target": target, **settings}
    return notebook.train(frame, text, label, author, gold, teaching, workers, progress, choices)


def audit(
    frame: Any,
    model: Classifier | str | PathLike[str] = "production",
    by: str | Sequence[str] | None = None,
    author: str | None = None,
    **options: Any,
) -> Audit:
    """Each language's share of a polars or pandas frame, allowing for the model's errors: see `.shares`.

    `by` names columns, or "day", "week", "month" or "year". `author` names the column of the posts' authors.
    The `options` are `text`, `label`, `time`, `language`, `gold`, `gold_is_random` and `reviews`.
    """
    from tweetlang.auditing.frames import audit_frame

    return audit_frame(frame, model, by, author, **options)
