"""`tweetlang predict` writes an answer for each post, as JSON lines, CSV or Parquet.

An answer has the post's id, a yes-or-no decision and a probability. For a model that tells one *target*
language from the rest, they say whether the post is in that language. A model of many languages adds the
likeliest language, and the decision and probability are about that one unless `--language` names others.
`--spans` adds which part of the text is in which language.
"""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import Classifier
from tweetlang.cli.batches import classified_batches, known_codes, load_model
from tweetlang.cli.output import write
from tweetlang.languages import ALL, UNKNOWN
from tweetlang.output.tables import csv_lines
from tweetlang.reading.batch import Batch

Columns = list[Any]  # The answers for one batch: a list of values for each output column.


def run(arguments: Namespace) -> None:
    """Write the answers to standard output, in the order of the posts."""
    classifier = replace(load_model(arguments), strict=False)  # An unsure post still gets its best language.
    wanted = known_codes(arguments, "language", classifier)
    # These are the output's columns. The target `ALL` marks a model of many languages.
    names = ["id", "decision", "probability", *["language"] * (classifier.target == ALL)]
    names += ["spans", "text"] * arguments.spans

    def answered(batch: Batch, texts: Any, authors: Any) -> Batch:
        """Give the batch a column for each of `names` after the id."""
        answers: list[Any] = [each.tolist() for each in _answers(classifier, texts, authors, wanted)]
        if arguments.spans:
            answers += [classifier.spans(texts, arguments.mixing, authors=authors), list(texts)]
        batch.columns.update(zip(names[1:], answers, strict=True))
        return batch

    writers = {"jsonl": _write_json_lines, "csv": _write_csv, "parquet": _write_parquet}
    batches = classified_batches(arguments, classifier, answered)
    writers[arguments.format](names, ([batch.ids(), *map(batch.column, names[1:])] for batch in batches))


def _answers(classifier: Classifier, texts: Any, authors: Any, wanted: list[str] | None) -> list[NDArray]:
    """Return the decisions, the probabilities and, from a model of many languages, the best language.

    `wanted` holds the codes of `--language`. The decision and the probability are then about those.
    """
    codes, probabilities = classifier.classify(texts, authors=authors)
    if classifier.target != ALL:
        return [codes != UNKNOWN, probabilities]
    if wanted:
        probabilities = classifier.probability(texts, wanted, authors=authors)
        return [probabilities >= classifier.threshold_for(wanted), probabilities, codes]
    # Without `--language`, the decision says whether the best language reaches its own threshold.
    thresholds = np.full(len(codes), classifier.threshold)
    for code, threshold in classifier.thresholds.items():
        thresholds[codes == code] = threshold
    return [(probabilities >= thresholds) & (codes != UNKNOWN), probabilities, codes]


def _write_json_lines(names: list[str], batches: Iterable[Columns]) -> None:
    """Write one JSON object a line, with these names as its keys."""
    answer, encoder = msgspec.defstruct("Answer", names, gc=False), msgspec.json.Encoder()
    for columns in batches:
        write(encoder.encode_lines(list(map(answer, *columns))))


def _write_csv(names: list[str], batches: Iterable[Columns]) -> None:
    """Write CSV, in which a post's spans are a JSON string."""
    for number, columns in enumerate(batches):
        if "spans" in names:
            columns[-2] = [msgspec.json.encode(each).decode() for each in columns[-2]]
        rows = [names] * (number == 0) + [*zip(*columns, strict=True)]
        write(csv_lines(rows, text_column=len(names) - 1, id_column=0))


def _write_parquet(names: list[str], batches: Iterable[Columns]) -> None:
    """Write Parquet, in which a post's spans are a list of structs."""
    import polars as pl  # pyarrow would import pandas to convert lists, which takes longer.
    import pyarrow as pa

    from tweetlang.cli.parquet import ParquetStream

    span = pa.struct({"start": pa.int32(), "end": pa.int32(), "language": pa.string()})
    types = {"decision": pa.bool_(), "probability": pa.float64(), "spans": pa.list_(span)}
    schema = pa.schema({name: types.get(name, pa.string()) for name in names})
    with closing(ParquetStream(write, schema)) as output:
        for columns in batches:
            output.add(pl.DataFrame(columns, pl.Schema(schema), orient="col").to_arrow().cast(schema))
