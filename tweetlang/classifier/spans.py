"""Which words of a text are in which language: `Classifier.spans`, `composition`, and their columns."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import Classifier, Languages, _is_expression, _is_one, _listed
from tweetlang.classifier.code_switching import Tagger
from tweetlang.classifier.display import TextSpans
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.shares import Shares, SpanColumns
from tweetlang.languages import ALL
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.batch import Strings, as_column, text_or_nothing

_KEPT = 8  # taggers for each classifier

_TAGGERS: WeakKeyDictionary[Classifier, dict[Any, tuple[Classifier | None, Tagger]]] = WeakKeyDictionary()


def spans(
    classifier: Classifier, texts: Any, mixing: float | None = None, languages: Languages = None
) -> Any:
    """For each text, `(start, end, code)` in order, in code points of the text as it was given."""
    find = _finder(classifier, mixing, languages)
    if _is_expression(texts):
        return _over(texts, find, _span_fields)
    text = text_or_nothing(texts) if _is_one(texts) else None
    found = find(texts if text is None else [text])
    codes = found.codes.astype(object)[found.languages]
    each = list(zip(found.starts.tolist(), found.ends.tolist(), codes.tolist(), strict=True))
    return [each[start:end] for start, end in _bounds(found)] if text is None else TextSpans(each, text)


def composition(
    classifier: Classifier, texts: Any, mixing: float | None = None, languages: Languages = None
) -> Any:
    """For each text, `{code: share of its words}`, with the largest share first."""
    find = _finder(classifier, mixing, languages)
    if _is_expression(texts):
        return _over(texts, find, _share_fields)
    if _is_one(texts):
        return composition(classifier, [texts], mixing, languages)[0]
    found = find(texts).shares()
    each = list(zip(found.codes.tolist(), found.shares.tolist(), strict=True))
    return [dict(each[start:end]) for start, end in _bounds(found)]


def shares(classifier: Classifier, texts: Any, mixing: float | None = None) -> Shares:
    """`composition` for many texts, as columns."""
    return _finder(classifier, mixing, None)(texts).shares()


def holds(classifier: Classifier, texts: Any, codes: Any) -> NDArray[np.bool_]:
    """Whether a real part of each text is in a language: the same one for all, or one for each.

    A model that cannot tag words judges each text as a whole.
    """
    if can_tag(classifier):
        found = shares(classifier, texts)
    else:
        whole = classifier.detect(texts)
        found = Shares(len(whole), np.arange(len(whole)), whole, *np.ones((2, len(whole))))
    return np.bincount(found.texts, found.real & found.are_in(codes), found.count) > 0


def can_tag(classifier: Classifier) -> bool:
    return isinstance(classifier.model, Lexicon)


def _finder(classifier: Classifier, mixing: float | None, languages: Languages) -> partial[SpanColumns]:
    if not can_tag(classifier):
        raise TweetlangError(
            "This model was trained with mixture=none, so it has no scores for single words, and cannot say "
            'which are in which language. Train with the mixture, or use the model "starter".'
        )
    if mixing is not None and not (isinstance(mixing, Real) and 0 <= mixing <= 1):
        raise TweetlangError(f"mixing is the chance that a post is mixed, from 0 to 1, not {mixing!r}.")
    return partial(_find, classifier, mixing, None if languages is None else _listed(languages, "languages="))


def _find(classifier: Classifier, mixing: float | None, languages: Languages, texts: Any) -> SpanColumns:
    """A text that is not mixed has the language that `detect` gives it."""
    kept = _TAGGERS.setdefault(classifier, {})
    key = (classifier.model, classifier.threshold, mixing, languages)
    if (ready := kept.get(key)) is None:
        limited = None if languages is None else classifier.using(languages=languages)
        model = (limited or classifier).model
        ready = limited, Tagger(model, mixing, None if classifier.target == ALL else classifier.target)  # type: ignore[arg-type]
        if len(kept) >= _KEPT:
            kept.clear()
        kept[key] = ready
    (limited, tagger), column = ready, as_column(texts)
    found = tagger(column)
    alone = np.bincount(found.texts)[found.texts] == 1
    whole = (limited or classifier).detect(_some(column, found.texts[alone]))
    found.languages[alone] = found.codes.searchsorted(whole)
    return found


def _some(column: Any, rows: NDArray[Any]) -> Any:
    if isinstance(column, Strings):
        return [column.texts[row] for row in (rows + column.rows.start).tolist()]
    return column.take(rows) if hasattr(type(column), "take") else column[rows]


def _bounds(found: SpanColumns | Shares) -> Iterable[tuple[int, int]]:
    """Where each text's entries start and end."""
    return pairwise(found.texts.searchsorted(np.arange(found.count + 1)).tolist())


def _span_fields(found: SpanColumns) -> tuple[Any, dict[str, Any]]:
    places = {"start": found.starts.astype(np.int64), "end": found.ends.astype(np.int64)}
    return found.texts, places | {"language": found.codes[found.languages]}


def _share_fields(columns: SpanColumns) -> tuple[Any, dict[str, Any]]:
    found = columns.shares()
    return found.texts, {"language": found.codes, "share": found.shares.astype(float)}


def _over(texts: Any, find: Any, fields: Any) -> Any:
    """A polars expression with a list of structs for each text."""
    import polars as pl

    def answer(batch: Any) -> pl.Series:
        rows, columns = fields(find(batch))
        entries = pl.DataFrame({"row": rows.astype(np.int64), "entry": pl.DataFrame(columns).to_struct()})
        lists = entries.group_by("row", maintain_order=True).agg("entry")
        every = pl.select(row=pl.int_range(len(batch))).join(lists, "row", how="left", maintain_order="left")
        return every["entry"].fill_null([])

    return texts.map_batches(answer, answer([]).dtype, is_elementwise=True)
