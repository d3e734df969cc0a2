"""`tweetlang filter` writes the records of the posts that are in some language, or that mix languages."""

from __future__ import annotations

from argparse import Namespace
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.cli.batches import classifier_inputs, known_codes, load_model, read_batches
from tweetlang.cli.output import write
from tweetlang.cli.records import RecordWriter, records_of
from tweetlang.languages import ALL
from tweetlang.reading.batch import Batch
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier


def run(arguments: Namespace) -> None:
    """Write the posts that meet every condition, or with `--invert` the others, to standard output."""
    classifier = load_model(arguments)
    language, contains = (known_codes(arguments, each, classifier) for each in ("language", "contains"))
    inputs, by_parts = classifier_inputs(arguments, classifier), arguments.mixed or contains
    if not (language or by_parts) and classifier.target == ALL:
        raise TweetlangError(
            "This model knows many languages: name the one to keep, as in --language en, "
            "or use tweetlang split."
        )

    def kept_rows(batch: Batch) -> NDArray[np.intp]:
        texts, authors = inputs(batch)
        is_kept = np.ones(batch.count, bool)
        if by_parts:
            is_kept &= _has_parts(classifier, texts, authors, contains, arguments)
        if language or not by_parts:
            is_kept &= classifier.predict(texts, language=language, authors=authors)
        return np.flatnonzero(is_kept != arguments.invert)

    as_parquet = arguments.format == "parquet"
    with closing(RecordWriter(write, as_parquet)) as output:
        for batch in read_batches(arguments, select=kept_rows):
            if batch.count or batch.header or as_parquet:  # An empty table still has its columns.
                output.add(batch, *records_of(batch, [np.arange(batch.count)], as_parquet))


def _has_parts(
    classifier: Classifier, texts: Any, authors: Any, codes: list[str] | None, arguments: Namespace
) -> NDArray[np.bool_]:
    """Say which texts meet `--mixed`, and have a substantial part in one of the `codes` of `--contains`."""
    from tweetlang.classifier.spans import shares

    parts = shares(classifier, texts, arguments.mixing, authors)
    is_met = parts.mixed | (not arguments.mixed)
    if codes:
        is_wanted = parts.real & np.isin(parts.codes, classifier.wanted(codes))
        is_met &= np.bincount(parts.texts, is_wanted, len(texts)) > 0
    return is_met
