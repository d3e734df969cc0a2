"""The types of the arguments that a `Classifier` takes, and the checks and conversions that they need."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from polars import Expr

    from tweetlang.classifier.authors import Votes

Text = str | None
Texts = Iterable[Any]  # A list, array or Series. Whatever in it is not a string counts as missing.
Languages = str | Iterable[str] | None  # Several languages mean any of them.
Authors: TypeAlias = "Iterable[Hashable] | Votes | None"

_ONE, _MANY, _EXPRESSION = range(3)


def check_threshold(threshold: float) -> float:
    """Return the threshold as a float, or raise if it is no probability."""
    if not 0 < threshold <= 1:
        raise TweetlangError(f"The threshold is a probability above 0 and up to 1, not {threshold}.")
    return float(threshold)


def listed(languages: str | Iterable[str], where: str = "language=") -> tuple[str, ...]:
    """Return the names in a list, or in a string with commas between them."""
    names = tuple(languages.split(",") if isinstance(languages, str) else languages)
    if not names or not all(isinstance(each, str) for each in names):
        raise TweetlangError(f'{where} takes a language or a list of them, such as ["es", "gl"].')
    return names


def is_one(texts: Any) -> bool:
    """Say whether this is a single text, possibly a missing one, and not a collection."""
    if (shape := _shape(texts.__class__)) == _EXPRESSION:
        raise TypeError("Only detect, predict, probability, spans and composition take a polars expression.")
    return shape == _ONE


def is_expression(texts: Any) -> bool:
    """Say whether this is a polars expression, without importing polars."""
    return _shape(texts.__class__) == _EXPRESSION


@lru_cache(maxsize=256)
def _shape(kind: type) -> int:
    """Classify a type. The result is cached, as `hasattr` on a Series takes as long as scoring two texts."""
    if hasattr(kind, "map_batches") and not hasattr(kind, "columns"):
        return _EXPRESSION
    return _MANY if issubclass(kind, Iterable) and not issubclass(kind, str) else _ONE


def as_list(values: Any) -> list[Any]:
    """Return the plain Python values of a list, a NumPy or Arrow array, or a polars or pandas Series."""
    if is_one(values) or isinstance(values, bytes | dict) or hasattr(values, "columns"):
        raise TypeError(f"Expected a list or Series with a value for each text, not {type(values).__name__}.")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def map_expression(texts: Expr, authors: Expr | None, answer: Callable[..., Any], dtype: Any) -> Expr:
    """Return a polars expression that calls `answer(texts, authors=authors)` on Series.

    Without authors it is evaluated a batch at a time. With authors it needs the whole column at once.
    """
    import polars as pl

    if authors is None:
        return texts.map_batches(
            lambda batch: pl.Series(answer(batch, authors=None), dtype=dtype), dtype, is_elementwise=True
        )
    return pl.map_batches(
        [texts, authors], lambda both: pl.Series(answer(both[0], authors=both[1]), dtype=dtype), dtype
    )
