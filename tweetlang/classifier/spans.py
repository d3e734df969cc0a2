"""The implementation of `Classifier.spans` and `composition`, which say which words are in which language.

`code_switching.Tagger` finds the spans. This module prepares the texts for it, and turns its columns into
lists, dicts or polars expressions.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import Classifier, arguments
from tweetlang.classifier.arguments import Authors, Languages, Texts, is_expression, is_one
from tweetlang.classifier.authors import Votes
from tweetlang.classifier.code_switching import Tagger
from tweetlang.classifier.display import TextSpans
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.shares import Shares, SpanColumns
from tweetlang.languages import scored_as
from tweetlang.runtime.errors import TweetlangError

_KEPT = 8  # The number of taggers that are cached for each classifier.
_TAGGERS: WeakKeyDictionary[Classifier, dict[Any, tuple[Classifier | None, Tagger]]] = WeakKeyDictionary()

Finder = Callable[[Any, Authors], SpanColumns]
Fields = tuple[NDArray[np.integer], dict[str, NDArray[Any]]]  # Each entry's text, and its struct's fields.


def spans(
    classifier: Classifier, texts: Any, mixing: float | None, languages: Languages, authors: Any
) -> Any:
    """See `Classifier.spans`."""
    find = _finder(classifier, mixing, languages)
    if is_expression(texts):
        return _as_expression(texts, authors, find, _span_fields)
    if is_one(texts):
        text = texts if isinstance(texts, str) else ""
        return TextSpans(spans(classifier, [text], mixing, languages, None)[0], text)
    found = find(texts, authors)
    codes = found.codes.astype(object)[found.languages]
    each = list(zip(found.starts.tolist(), found.ends.tolist(), codes.tolist(), strict=True))
    return [each[start:end] for start, end in _bounds(found)]


def composition(
    classifier: Classifier, texts: Any, mixing: float | None, languages: Languages, authors: Any
) -> Any:
    """See `Classifier.composition`."""
    find = _finder(classifier, mixing, languages)
    if is_expression(texts):
        return _as_expression(texts, authors, find, _share_fields)
    if is_one(texts):
        return composition(classifier, [texts], mixing, languages, None)[0]
    found = find(texts, authors).shares()
    each = list(zip(found.codes.tolist(), found.shares.tolist(), strict=True))
    return [dict(each[start:end]) for start, end in _bounds(found)]


def shares(
    classifier: Classifier, texts: Texts, mixing: float | None = None, authors: Authors = None
) -> Shares:
    """Return `composition` for many texts, as columns."""
    return _finder(classifier, mixing, None)(texts, authors).shares()


def holds(classifier: Classifier, texts: Texts, codes: Iterable[str | None]) -> NDArray[np.bool_]:
    """Say whether a substantial part of each text is in the language that `codes` gives for it.

    A model that cannot tag words judges each text as a whole.
    """
    if can_tag(classifier):
        found = shares(classifier, texts)
    else:
        whole = classifier.detect(texts)
        found = Shares(len(whole), np.arange(len(whole)), whole, *np.ones((2, len(whole))))
    return np.bincount(found.texts, found.real & found.are_in(codes), found.count) > 0


def can_tag(classifier: Classifier) -> bool:
    """Say whether the model has scores for single words, which spans need."""
    return isinstance(classifier.model, Lexicon)


def _finder(classifier: Classifier, mixing: float | None, languages: Languages) -> Finder:
    """Check the options, and return a function that finds spans with them."""
    if not can_tag(classifier):
        raise TweetlangError(
            "This model was trained with mixture=none, so it has no scores for single words, and cannot say "
            'which are in which language. Train with the mixture, or use the model "starter".'
        )
    if mixing is not None and not (isinstance(mixing, Real) and 0 <= mixing <= 1):
        raise TweetlangError(f"mixing is the probability that a post is mixed, from 0 to 1, not {mixing!r}.")
    languages = None if languages is None else arguments.listed(languages, "languages=")
    return partial(_find, classifier, mixing, languages)


def _find(
    classifier: Classifier, mixing: float | None, languages: Languages, texts: Texts, authors: Authors
) -> SpanColumns:
    """Find the spans. A text that has only one gets the language that `detect` gives it."""
    kept = _TAGGERS.setdefault(classifier, {})
    key = (classifier.model, classifier.threshold, mixing, languages)
    if (ready := kept.get(key)) is None:
        limited = None if languages is None else classifier.using(languages=languages)
        ready = limited, Tagger((limited or classifier).model, mixing, classifier.wanted(None))  # type: ignore[arg-type]
        if len(kept) >= _KEPT:
            kept.clear()
        kept[key] = ready
    (limited, tagger), texts = ready, arguments.as_list(texts)
    found = tagger(texts)
    classifier, alone = limited or classifier, np.bincount(found.texts)[found.texts] == 1
    votes = None if authors is None else classifier.author_votes(texts, authors)
    rows = found.texts[alone]
    whole = classifier.detect([texts[row] for row in rows.tolist()], authors=votes and votes.take(rows))
    found.languages[alone] = found.codes.searchsorted(whole)
    if votes is not None:
        _choose_among_relatives(classifier, texts, votes, found, np.flatnonzero(~alone))
    return found


def _choose_among_relatives(
    classifier: Classifier, texts: list[Any], votes: Votes, found: SpanColumns, chosen: NDArray[np.intp]
) -> None:
    """Let the author's votes move each of the chosen spans to a close relative of its language."""
    pieces = [texts[found.texts[span]][found.starts[span] : found.ends[span]] for span in chosen]
    given = found.codes.searchsorted(classifier.detect(pieces, authors=votes.take(found.texts[chosen])))
    # In Latin letters, Hindi and Urdu are as hard to tell apart as the languages that are scored as one.
    groups = np.array(["hi" if code == "ur" else scored_as(code) for code in found.codes.tolist()])
    is_relative = groups[given] == groups[found.languages[chosen]]
    found.languages[chosen[is_relative]] = given[is_relative]


def _bounds(found: SpanColumns | Shares) -> Iterable[tuple[int, int]]:
    """Return where each text's entries start and end."""
    return pairwise(found.texts.searchsorted(np.arange(found.count + 1)).tolist())


def _span_fields(found: SpanColumns) -> Fields:
    places = {"start": found.starts.astype(np.int64), "end": found.ends.astype(np.int64)}
    return found.texts, places | {"language": found.codes[found.languages]}


def _share_fields(columns: SpanColumns) -> Fields:
    found = columns.shares()
    return found.texts, {"language": found.codes, "share": found.shares.astype(float)}


def _as_expression(texts: Any, authors: Any, find: Finder, fields: Callable[[SpanColumns], Fields]) -> Any:
    """Return a polars expression with a list of structs for each text."""
    import polars as pl

    def answer(batch: Any, authors: Authors = None) -> pl.Series:
        rows, columns = fields(find(batch, authors))
        entries = pl.DataFrame({"row": rows.astype(np.int64), "entry": pl.DataFrame(columns).to_struct()})
        lists = entries.group_by("row", maintain_order=True).agg("entry")
        every = pl.select(row=pl.int_range(len(batch))).join(lists, "row", how="left", maintain_order="left")
        return every["entry"].fill_null([])

    return arguments.map_expression(texts, authors, answer, answer([]).dtype)
