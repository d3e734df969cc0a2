"""`tweetlang filter` writes out the posts that are in some language, or that mix languages.

Each kept post is written as its *record*: the JSON line or table row that it came from.
"""

from argparse import Namespace
from contextlib import closing
from typing import Any

import numpy as np

from tweetlang.cli.batches import classified_batches, known_codes, load_model
from tweetlang.cli.output import write
from tweetlang.cli.records import RecordWriter, records_of
from tweetlang.languages import ALL
from tweetlang.reading.batch import Batch
from tweetlang.runtime.errors import TweetlangError


def run(arguments: Namespace) -> None:
    """Write the posts that meet every condition, or with `--invert` the others, to standard output."""
    classifier = load_model(arguments)
    language, contains = (known_codes(arguments, each, classifier) for each in ("language", "contains"))
    # `--mixed` and `--contains` look at the parts of a post, each of which is in one language.
    by_parts = arguments.mixed or contains
    # A model's `target` is the one language that it tells from the rest, or `ALL` for a multilingual model.
    if not (language or by_parts) and classifier.target == ALL:
        advice = "name the one to keep, as in --language en, or use tweetlang split"
        raise TweetlangError(f"This model knows many languages: {advice}.")

    def kept(batch: Batch, texts: Any, authors: Any) -> Batch:
        """Return those of the batch's posts that are to be written."""
        is_met = np.ones(batch.count, bool)  # Whether each post has met all the conditions so far.
        if by_parts:
            from tweetlang.classifier.spans import shares

            # `parts` has a row for each language found in each text. `parts.texts` holds the index of the
            # row's text, and `parts.codes` its language. `parts.mixed` has one boolean for each text.
            parts = shares(classifier, texts, arguments.mixing, authors)
            is_met &= parts.mixed | (not arguments.mixed)  # Without `--mixed`, every text passes this test.
        if contains:
            # A text passes if it has a substantial (`real`) part in a language of `--contains`.
            is_wanted = parts.real & np.isin(parts.codes, classifier.wanted(contains))
            is_met &= np.bincount(parts.texts, is_wanted, len(texts)) > 0
        if language or not by_parts:
            is_met &= classifier.predict(texts, language=language, authors=authors)
        return batch.take(np.flatnonzero(is_met != arguments.invert).tolist())

    as_parquet = arguments.format == "parquet"
    with closing(RecordWriter(write, as_parquet)) as output:
        for batch in classified_batches(arguments, classifier, kept):
            if batch.count or batch.header or (as_parquet and batch.schema):  # An empty table has columns.
                output.add(batch, *records_of(batch, [list(range(batch.count))], as_parquet))
