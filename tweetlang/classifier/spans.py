"""The implementation of `Classifier.spans` and `composition`, which say which words are in which language.

A *span* is a stretch of a text that is in one language. `code_switching.Tagger` finds the spans of many
texts, as columns. This module prepares the texts for it, and turns its columns into lists, dicts or polars
expressions. A *code* is a language's ISO code. `mixing` is the prior probability that a text is mixed.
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
from tweetlang.classifier.arguments import Authors, Languages, Texts, is_expression, is_one, listed
from tweetlang.classifier.authors import Votes
from tweetlang.classifier.code_switching import Tagger
from tweetlang.classifier.display import TextSpans
from tweetlang.classifier.shares import Shares, SpanColumns
from tweetlang.languages import scored_as
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.batch import as_list

_KEPT = 8  # The number of taggers that are cached for each classifier.
_TAGGERS: WeakKeyDictionary[Classifier, dict[Any, Any]] = WeakKeyDictionary()

Finder = Callable[[Any, Authors], SpanColumns]  # It takes texts and their authors.


def spans(classifier: Classifier, texts: Any, mixing: Any, languages: Languages, authors: Any) -> Any:
    """Do the work of `Classifier.spans`."""
    find = _finder(classifier, mixing, languages)
    if is_expression(texts):
        return _as_expression(texts, authors, lambda *batch: find(*batch).fields())
    found = find([texts] if is_one(texts) else texts, authors)
    codes = found.codes.astype(object)[found.languages]
    each = list(zip(found.starts.tolist(), found.ends.tolist(), codes.tolist(), strict=True))
    if is_one(texts):
        return TextSpans(each, texts if isinstance(texts, str) else "")
    return [each[start:end] for start, end in _bounds(found)]


def composition(classifier: Classifier, texts: Any, mixing: Any, languages: Languages, authors: Any) -> Any:
    """Do the work of `Classifier.composition`."""
    find = _finder(classifier, mixing, languages)
    if is_expression(texts):
        return _as_expression(texts, authors, lambda *batch: find(*batch).shares().fields())
    found = find([texts] if is_one(texts) else texts, authors).shares()
    each = list(zip(found.codes.tolist(), found.shares.tolist(), strict=True))
    return dict(each) if is_one(texts) else [dict(each[start:end]) for start, end in _bounds(found)]


def shares(classifier: Classifier, texts: Texts, mixing: Any = None, authors: Authors = None) -> Shares:
    """Return `composition` for many texts, as columns."""
    return _finder(classifier, mixing, None)(texts, authors).shares()


def parts(classifier: Classifier, texts: Texts) -> Shares:
    """Return `shares` for any model. If it cannot score single words, each text is wholly in one language."""
    if classifier.model.scores_words:
        return shares(classifier, texts)
    ones = np.ones(len(codes := classifier.detect(texts)))
    return Shares(len(codes), np.arange(len(codes)), codes, ones, ones)


def holds(classifier: Classifier, texts: Texts, codes: Iterable[str | None]) -> NDArray[np.bool_]:
    """Say whether a substantial part of each text is in the language that `codes` gives for it."""
    found = parts(classifier, texts)
    # `found` has an entry for each language of each text. `real` marks those with a large enough share.
    return np.bincount(found.texts, found.real & found.are_in(codes), found.count) > 0


def _finder(classifier: Classifier, mixing: float | None, languages: Languages) -> Finder:
    """Check a user's options, and return a function that finds spans with them."""
    if not classifier.model.scores_words:
        raise TweetlangError(
            "This model was trained with mixture=none, so it has no scores for single words, and cannot say "
            'which are in which language. Train with the mixture, or use the model "starter".'
        )
    if mixing is not None and not (isinstance(mixing, Real) and 0 <= mixing <= 1):
        raise TweetlangError(f"mixing is the probability that a post is mixed, from 0 to 1, not {mixing!r}.")
    return partial(_find, classifier, mixing, None if languages is None else listed(languages, "languages="))


def _find(classifier: Classifier, mixing: Any, languages: Any, texts: Texts, authors: Any) -> SpanColumns:
    """Find the spans. A text that has only one gets the language that `detect` gives it."""
    # Building a tagger is slow, so those for the latest options are cached.
    # Each cached value is a pair: the classifier limited to `languages` (or None), and its tagger.
    kept = _TAGGERS.setdefault(classifier, {})
    key = classifier.model, classifier.threshold, mixing, languages
    if (ready := kept.get(key)) is None:
        limited = None if languages is None else classifier.using(languages=languages)
        model: Any = (limited or classifier).model
        if len(kept) >= _KEPT:
            kept.clear()
        # `wanted(None)` has the codes that a one-language classifier looks for, and is otherwise empty.
        ready = kept[key] = limited, Tagger(model, mixing, classifier.wanted(None))
    classifier, found = ready[0] or classifier, ready[1](texts := as_list(texts))
    # `found` has an entry for each span: `found.texts` is the position of its text, and `found.languages` the
    # position of its language in `found.codes`. `alone` marks each span that is the only one of its text.
    alone = np.bincount(found.texts)[found.texts] == 1
    rows, votes = found.texts[alone], None if authors is None else classifier.author_votes(texts, authors)
    whole = classifier.detect([texts[row] for row in rows.tolist()], authors=votes and votes.take(rows))
    found.languages[alone] = found.codes.searchsorted(whole)
    if votes is not None:
        _choose_among_relatives(classifier, texts, votes, found, np.flatnonzero(~alone))
    return found


def _choose_among_relatives(
    classifier: Classifier, texts: list[Any], votes: Votes, found: SpanColumns, chosen: NDArray[np.intp]
) -> None:
    """Let the author's other posts move each of the `chosen` spans to a close relative of its language.

    Close relatives are languages that a few words cannot tell apart, such as Indonesian and Malay.
    """
    pieces = [texts[found.texts[span]][found.starts[span] : found.ends[span]] for span in chosen]
    given = found.codes.searchsorted(classifier.detect(pieces, authors=votes.take(found.texts[chosen])))
    # `scored_as` gives close relatives the same code. Hindi and Urdu are grouped too, because in Latin
    # letters they are just as hard to tell apart.
    groups = np.array(["hi" if code == "ur" else scored_as(code) for code in found.codes.tolist()])
    is_relative = groups[given] == groups[found.languages[chosen]]
    found.languages[chosen[is_relative]] = given[is_relative]


def _bounds(found: SpanColumns | Shares) -> Iterable[tuple[int, int]]:
    """Return where each text's entries start and end."""
    return pairwise(found.texts.searchsorted(np.arange(found.count + 1)).tolist())


def _as_expression(texts: Any, authors: Any, fields_of: Callable[[Any, Authors], dict[str, Any]]) -> Any:
    """Return a polars expression with a list of structs for each text.

    `fields_of` gives the structs' fields for a batch of texts and authors, with each struct's text as `row`.
    """
    import polars as pl

    def answer(batch: Any, authors: Authors = None) -> pl.Series:
        entries = pl.DataFrame(fields_of(batch, authors))
        # Collect each text's structs in a list. The left join restores the texts that have none.
        lists = entries.group_by("row", maintain_order=True).agg(entry=pl.struct(entries.columns[1:]))
        every = pl.select(row=pl.int_range(len(batch))).join(lists, "row", how="left", maintain_order="left")
        return every["entry"].fill_null([])

    return arguments.map_expression(texts, authors, answer, answer([]).dtype)
