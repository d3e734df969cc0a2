"""The types of the arguments that a `Classifier` takes, and the checks and conversions that they need."""

import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from polars import Expr

    from tweetlang.classifier.authors import Votes

Text = str | None
Texts = Iterable[Any]  # A list, array or Series. Whatever in it is not a string counts as missing.
Languages = str | Iterable[str] | None  # Several languages mean any of them.
Authors: TypeAlias = "Iterable[Hashable] | Votes | None"


def check_threshold(threshold: float) -> float:
    """Return the threshold as a float, or raise if it is no probability."""
    if not 0 < threshold <= 1:
        raise TweetlangError(f"The threshold is a probability above 0 and up to 1, not {threshold}.")
    return float(threshold)


def listed(languages: str | Iterable[str], where: str = "language=") -> tuple[str, ...]:
    """Return the names in a list, or in a string with commas between them. `where` is for the error."""
    names = tuple(languages.split(",") if isinstance(languages, str) else languages)
    if not names or not all(isinstance(each, str) for each in names):
        raise TweetlangError(f'{where} takes a language or a list of them, such as ["es", "gl"].')
    return names


def is_one(texts: Any) -> bool:
    """Say whether this is a single text, possibly a missing one, and not a collection."""
    if is_expression(texts):
        raise TypeError("Only detect, predict, probability, spans and composition take a polars expression.")
    return isinstance(texts, str) or not hasattr(texts, "__iter__")


def is_expression(texts: Any) -> bool:
    """Say whether this is a polars expression, without importing polars."""
    return isinstance(texts, getattr(sys.modules.get("polars"), "Expr", ()))


def map_expression(texts: "Expr", authors: "Expr | None", answer: Callable[..., Any], dtype: Any) -> "Expr":
    """Return a polars expression that calls `answer(texts, authors=authors)` on Series.

    Without authors it is evaluated a batch at a time. With authors it needs the whole column at once.
    """
    import polars as pl

    def mapped(columns: Sequence[pl.Series]) -> pl.Series:
        return pl.Series(answer(columns[0], authors=None if authors is None else columns[1]), dtype=dtype)

    columns = [texts] if authors is None else [texts, authors]
    return pl.map_batches(columns, mapped, dtype, is_elementwise=authors is None)
